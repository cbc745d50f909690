use std::fmt;
use std::time::Duration;

/// The result of a call to QueueFlow.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What a caller can do about an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input is malformed or too large. Nothing was stored.
    Invalid,
    /// The token is missing or unknown.
    Unauthorized,
    /// The token may not do this.
    Forbidden,
    NotFound,
    /// The resource's state rules the call out.
    Conflict,
    /// No usable answer came. The call may or may not have taken effect.
    Unavailable,
    /// What was waited for had not ended in time.
    TimedOut,
    /// Any other refusal, such as a 500.
    Other,
}

/// A call that failed.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    status: Option<u16>,
    pub(crate) message: String,
    pub(crate) retry_after: Duration,
}

impl Error {
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The HTTP status, if the server or a proxy refused the call.
    pub fn status(&self) -> Option<u16> {
        self.status
    }

    /// Whether the server turned the call away before it did anything.
    pub(crate) fn is_overload(&self) -> bool {
        self.status == Some(503) && self.message.starts_with("overloaded:")
    }

    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, status: None, message: message.to_string(), retry_after: Duration::ZERO }
    }

    pub(crate) fn invalid(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub(crate) fn unavailable(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Unavailable, message)
    }

    pub(crate) fn refusal(status: u16, message: impl fmt::Display) -> Self {
        let kind = match status {
            400 | 413 => ErrorKind::Invalid,
            401 => ErrorKind::Unauthorized,
            403 => ErrorKind::Forbidden,
            404 => ErrorKind::NotFound,
            409 => ErrorKind::Conflict,
            429 | 502..=504 => ErrorKind::Unavailable,
            _ => ErrorKind::Other,
        };
        Self { status: Some(status), ..Self::new(kind, message) }
    }

    pub(crate) fn within(self, context: impl fmt::Display) -> Self {
        Self { message: format!("{context}: {}", self.message), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.status {
            Some(status) => write!(f, "{} (HTTP {status})", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}

/// A batch that failed, perhaps after its first parts were created.
#[derive(Clone, Debug)]
pub struct BatchError {
    /// The ids of the leading jobs, which do exist.
    pub created: Vec<String>,
    pub error: Error,
}

impl fmt::Display for BatchError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "after creating {} jobs: {}", self.created.len(), self.error)
    }
}

impl std::error::Error for BatchError {}

impl From<BatchError> for Error {
    fn from(batch: BatchError) -> Self {
        batch.error.within(format_args!("after creating {} jobs", batch.created.len()))
    }
}

/// Guards the routes that answer each item of a request by position.
pub(crate) fn check_answers(answers: usize, items: usize) -> Result<()> {
    if answers == items { Ok(()) } else { Err(Error::unavailable(format_args!("{answers} answers to {items} items"))) }
}
