use std::time::Duration;

use serde::Serialize;

use crate::limits::{MAX_ERROR_BYTES, MAX_RESULT_BYTES, cut, whole_secs};
use crate::types::Lease;
use crate::worker::Verdict;
use crate::{Error, Failure, Json, Result};

/// What an [exchange](crate::resources::Leases::exchange) tells the server about a leased job.
#[derive(Clone, Debug, Default, Serialize)]
#[must_use]
pub struct Report {
    pub(crate) job_id: String,
    lease_token: String,
    pub(crate) action: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<Json>,
    /// Jobs to create in the commit that completes this one, each a [`NewJob`](crate::NewJob).
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub enqueue: Vec<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    retryable: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    retry_after_secs: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    delay_secs: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    extend_secs: Option<u64>,
    /// For a heartbeat to record.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub progress: Option<Json>,
    /// For a heartbeat to record.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub logs: Vec<String>,
}

impl Report {
    /// A success. A result of `()` or `None` is stored as `{}`, and any other that is not an object as
    /// `{"value": ...}`. It is an error if the result cannot be encoded, or is over 1 MiB.
    pub fn complete(lease: &Lease, result: impl Serialize) -> Result<Self> {
        let result = Json::new(result).map_err(|error| error.within("the result cannot be encoded"))?.into_result()?;
        match result.as_ref().map_or(0, |result| result.as_str().len()) {
            ..=MAX_RESULT_BYTES => Ok(Self { result, ..Self::new(lease, "complete") }),
            size => Err(Error::invalid(format_args!("the result is {size} bytes, over the limit of 1 MiB"))),
        }
    }

    /// A failure, with its message cut to 8 KiB. A [snooze](Failure::snooze) is a release.
    pub fn fail(lease: &Lease, failure: impl Into<Failure>) -> Self {
        let Failure { message, verdict } = failure.into();
        let error = if message.trim().is_empty() { "failed with no message".into() } else { message };
        let report = Self { error: Some(cut(error, MAX_ERROR_BYTES)), ..Self::new(lease, "fail") };
        match verdict {
            Verdict::Retry => report,
            Verdict::RetryAfter(delay) => Self { retry_after_secs: Some(delay.as_secs_f64()), ..report },
            Verdict::Permanent => Self { retryable: Some(false), ..report },
            Verdict::NoHandler => Self { retryable: Some(false), reason: Some("handler_not_found"), ..report },
            Verdict::Snooze(delay) => Self::release(lease, delay),
        }
    }

    /// Makes the lease last for `term` from now.
    pub fn heartbeat(lease: &Lease, term: Duration) -> Self {
        Self { extend_secs: Some(whole_secs(term)), ..Self::new(lease, "heartbeat") }
    }

    /// Hands the job back, to run after `delay`, without spending an attempt.
    pub fn release(lease: &Lease, delay: Duration) -> Self {
        Self { delay_secs: Some(delay.as_secs_f64()), ..Self::new(lease, "release") }
    }

    fn new(lease: &Lease, action: &'static str) -> Self {
        Self { job_id: lease.job.id.clone(), lease_token: lease.lease_token.clone(), action, ..Self::default() }
    }

    /// Is an upper bound on the report's length as JSON.
    pub(crate) fn size(&self) -> usize {
        const NAMES_AND_NUMBERS: usize = 192;
        const WORST_ESCAPE: usize = r"\u0000".len();
        let json = self.result.iter().chain(&self.progress).chain(&self.enqueue).map(|json| json.as_str().len() + 1);
        let text = self.error.iter().chain(&self.logs).map(|text| WORST_ESCAPE * text.len() + 3);
        NAMES_AND_NUMBERS + self.job_id.len() + self.lease_token.len() + json.chain(text).sum::<usize>()
    }
}
