use std::error::Error;
use std::fmt::{self, Display};
use std::iter;
use std::time::Duration;

/// How a handler ends without a result. `?` makes one from any error or text, to be retried after the job's backoff.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub(crate) message: String,
    pub(crate) verdict: Verdict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Retry,
    RetryAfter(Duration),
    Permanent,
    NoHandler,
    Snooze(Duration),
}

impl Failure {
    /// Dead-letters the job at once.
    pub fn permanent(cause: impl Display) -> Self {
        Self::new(Verdict::Permanent, cause)
    }

    /// Spends the attempt, and has the next wait for `delay` in place of the backoff.
    pub fn retry_after(delay: Duration, cause: impl Display) -> Self {
        Self::new(Verdict::RetryAfter(delay), cause)
    }

    /// Has the job run again after `delay`, and spends no attempt.
    pub fn snooze(delay: Duration) -> Self {
        Self::new(Verdict::Snooze(delay), "snoozed")
    }

    pub(super) fn new(verdict: Verdict, cause: impl Display) -> Self {
        Self { message: cause.to_string(), verdict }
    }
}

/// This is why a `Failure` is not itself an [`Error`].
impl<E: Into<Box<dyn Error>>> From<E> for Failure {
    fn from(error: E) -> Self {
        let error = error.into();
        let chain = iter::successors(Some(error.as_ref()), |&error| error.source());
        Self::new(Verdict::Retry, chain.map(ToString::to_string).collect::<Vec<_>>().join(": "))
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}
