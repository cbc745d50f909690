use std::fmt;
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

/// Why a handler should stop. Returning it with `?` is the right way to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interruption {
    /// The job was cancelled. Its outcome is ignored.
    Cancelled,
    /// The job's lease is no longer this worker's. Its outcome is ignored.
    Lost,
    /// The job's enforced timeout is up. A prompt success counts, and anything else spends the attempt.
    TimedOut,
    /// The worker is stopping. A success or a permanent failure counts, and otherwise the job is handed back.
    Stopped,
}

impl fmt::Display for Interruption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cancelled => "the job was cancelled",
            Self::Lost => "the job's lease was lost",
            Self::TimedOut => "the job timed out",
            Self::Stopped => "the worker stopped",
        })
    }
}

impl std::error::Error for Interruption {}

/// Tells a handler, and any thread that it gives a clone to, when to stop.
#[derive(Clone, Debug, Default)]
pub struct CancelToken {
    shared: Arc<(Mutex<Option<Interruption>>, Condvar)>,
    pub(super) deadline: Option<Instant>,
}

impl CancelToken {
    /// Returns the interruption, if there has been one.
    pub fn check(&self) -> Result<(), Interruption> {
        self.shared.0.lock().unwrap().or_else(|| self.expiry()).map_or(Ok(()), Err)
    }

    /// Sleeps, but wakes at an interruption and returns it.
    pub fn sleep(&self, duration: Duration) -> Result<(), Interruption> {
        let time_left = self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let duration = time_left.map_or(duration, |time_left| time_left.min(duration));
        let (cause, changed) = &*self.shared;
        drop(changed.wait_timeout_while(cause.lock().unwrap(), duration, |cause| cause.is_none()));
        self.check()
    }

    /// Interrupts the holders of the token, as the worker does. The first cause stays.
    pub fn cancel(&self, cause: Interruption) {
        self.shared.0.lock().unwrap().get_or_insert_with(|| self.expiry().unwrap_or(cause));
        self.shared.1.notify_all();
    }

    fn expiry(&self) -> Option<Interruption> {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline).then_some(Interruption::TimedOut)
    }
}
