use serde::{Deserialize, Serialize};

use super::{Job, JobStatus};
use crate::Error;

/// A claimed job, and the token that proves the claim.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lease {
    pub job: Job,
    pub lease_token: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ExchangeReply {
    /// One for each report, in order.
    pub reports: Vec<ReportResult>,
    pub jobs: Vec<Lease>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReportResult {
    pub job_id: String,
    /// The HTTP status that the one-job route would give.
    pub code: u16,
    /// The job's, after a heartbeat.
    pub status: Option<JobStatus>,
    pub error: Option<String>,
}

impl ReportResult {
    /// Says why the report was refused, if it was.
    pub fn refusal(&self) -> Option<Error> {
        (self.code >= 300).then(|| Error::refusal(self.code, self.error.as_deref().unwrap_or("refused")))
    }
}
