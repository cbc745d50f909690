use std::time::{Duration, Instant};

use serde::Deserialize;

use super::Grouper;
use crate::http::Api;
use crate::limits::{LONG_POLL, whole_secs};
use crate::types::{Explanation, History, Job};
use crate::{Error, ErrorKind, Events, Filter, Pages, Result};

/// A tenant's jobs.
#[derive(Clone, Copy)]
pub struct Jobs<'a> {
    pub(crate) api: &'a Api,
    pub(crate) grouper: &'a Grouper,
}

#[derive(Deserialize)]
struct Affected {
    #[serde(alias = "cancelled", alias = "deleted")]
    count: u64,
}

impl<'a> Jobs<'a> {
    pub fn get(self, id: &str) -> Result<Job> {
        self.api.get(&["jobs", id]).fetch()
    }

    pub fn list(self, filter: Filter<Job>) -> Pages<'a, Job> {
        Pages::new(filter.in_query(self.api.get(&["jobs"])))
    }

    pub fn history(self, id: &str) -> Result<History> {
        self.api.get(&["jobs", id, "attempts"]).fetch()
    }

    pub fn explain(self, id: &str) -> Result<Explanation> {
        self.api.get(&["jobs", id, "explain"]).fetch()
    }

    /// Returns the job once it has ended, in whatever way, or [`ErrorKind::TimedOut`] up to a second after `timeout`.
    pub fn wait(self, id: &str, timeout: Duration) -> Result<Job> {
        let began = Instant::now();
        loop {
            let wait = timeout.saturating_sub(began.elapsed()).min(LONG_POLL);
            let call = self.api.get(&["jobs", id, "wait"]).query("wait_secs", whole_secs(wait)).waiting(wait);
            let job: Job = call.fetch()?;
            if job.status.is_final() {
                return Ok(job);
            }
            if began.elapsed() >= timeout {
                return Err(Error::new(ErrorKind::TimedOut, format_args!("job {id} has not ended in {timeout:?}")));
            }
        }
    }

    /// Yields the job as it stands, then at each change of status up to a final one. A short-lived one may be missed.
    pub fn watch(self, id: &str) -> Events<'a, Job> {
        Events::watch(self.api.get(&["jobs", id, "events"]), |job| job.status.is_final(), Duration::MAX)
    }

    /// Makes a waiting job due now.
    pub fn promote(self, id: &str) -> Result<()> {
        self.api.post(&["jobs", id, "promote"]).send()
    }

    /// Cancels a job that has not ended. A worker that is running it finds out at its next heartbeat.
    pub fn cancel(self, id: &str) -> Result<()> {
        self.api.post(&["jobs", id, "cancel"]).send()
    }

    /// Cancels up to `limit` of the oldest jobs that match, and counts them.
    pub fn cancel_many(self, filter: Filter<Job>, limit: u32) -> Result<u64> {
        self.in_bulk("cancel", filter, limit)
    }

    /// Deletes a job that has ended.
    pub fn delete(self, id: &str) -> Result<()> {
        self.api.delete(&["jobs", id]).send()
    }

    /// Deletes up to `limit` of the oldest ended jobs that match, and counts them. The filter must have a term.
    pub fn delete_many(self, filter: Filter<Job>, limit: u32) -> Result<u64> {
        self.in_bulk("delete", filter, limit)
    }

    fn in_bulk(self, action: &str, filter: Filter<Job>, limit: u32) -> Result<u64> {
        Ok(filter.with("limit", limit).in_body(self.api.post(&["jobs", action])).fetch::<Affected>()?.count)
    }
}
