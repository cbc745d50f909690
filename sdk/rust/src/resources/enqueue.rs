use std::borrow::Borrow;

use serde::{Deserialize, Serialize};

use super::Jobs;
use crate::limits::fitting;
use crate::types::Enqueued;
use crate::{BatchError, Error, ErrorKind, Json, NewJob, Result};

/// The body of a request that creates several jobs.
#[derive(Serialize)]
struct Batch<'a, T> {
    jobs: &'a [T],
}

impl Jobs<'_> {
    /// Creates a job, and returns its id once it is committed.
    ///
    /// A lone call is sent at once. Calls that threads make while others are in flight share the next request, and
    /// each still succeeds or fails by itself.
    pub fn enqueue(self, job: impl Borrow<NewJob>) -> Result<String> {
        Ok(self.submit(job)?.id)
    }

    /// Is [`Jobs::enqueue`] for callers who need to know whether the job is new.
    pub fn submit(self, job: impl Borrow<NewJob>) -> Result<Enqueued> {
        let encoded = Json::new(job.borrow())?;
        self.api.retry(job.borrow().is_repeatable(), || self.grouper.enqueue(self.api, encoded.clone()))
    }

    /// Creates jobs, and returns their ids in order.
    ///
    /// Up to 1000 jobs and 2 MiB are created all or not at all. A larger batch is split into such parts.
    pub fn enqueue_batch(self, jobs: impl IntoIterator<Item = impl Borrow<NewJob>>) -> Result<Vec<String>, BatchError> {
        self.batch(None, jobs)
    }

    /// Is [`Jobs::enqueue_batch`] under an idempotency key, which must be ASCII. Repeating the call with the same
    /// jobs returns the same ids, and creates only the parts that were missing.
    pub fn enqueue_batch_once(
        self,
        key: &str,
        jobs: impl IntoIterator<Item = impl Borrow<NewJob>>,
    ) -> Result<Vec<String>, BatchError> {
        match key.trim() {
            "" => Err(unsent(Error::invalid("the idempotency key must not be blank"))),
            key => self.batch(Some(key), jobs),
        }
    }

    fn batch(
        self,
        key: Option<&str>,
        jobs: impl IntoIterator<Item = impl Borrow<NewJob>>,
    ) -> Result<Vec<String>, BatchError> {
        let (mut encoded, mut repeatable) = (Vec::new(), true);
        for (index, job) in jobs.into_iter().enumerate() {
            encoded.push(Json::new(job.borrow()).map_err(|error| unsent(error.within(format_args!("jobs[{index}]"))))?);
            repeatable &= job.borrow().is_repeatable();
        }

        let mut created = Vec::with_capacity(encoded.len());
        while let rest @ [_, ..] = &encoded[created.len()..] {
            let part = &rest[..fitting(rest.iter().map(|job| (1, job.as_str().len())))];
            let key = key.map(|key| if created.is_empty() { key.into() } else { format!("{key}#{}", created.len()) });
            match self.create_part(part, key.as_deref(), repeatable) {
                Ok(ids) => created.extend(ids),
                Err(error) => return Err(BatchError { created, error }),
            }
        }
        Ok(created)
    }

    fn create_part(self, jobs: &[Json], key: Option<&str>, repeatable: bool) -> Result<Vec<String>> {
        #[derive(Deserialize)]
        struct Reply {
            job_ids: Vec<String>,
        }
        let call = self.api.post(&["jobs", "batch"]).body(Batch { jobs }).repeatable(repeatable).keyed(key);
        let Reply { job_ids } = call.fetch()?;
        if job_ids.len() != jobs.len() {
            let cause = format!("the key belongs to a batch of {} jobs, not {}", job_ids.len(), jobs.len());
            return Err(Error::new(ErrorKind::Conflict, cause));
        }
        Ok(job_ids)
    }
}

fn unsent(error: Error) -> BatchError {
    BatchError { created: Vec::new(), error }
}
