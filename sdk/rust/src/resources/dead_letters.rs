use std::time::Duration;

use serde::Deserialize;

use super::Created;
use crate::http::Api;
use crate::types::{DeadLetter, DeadLetterGroups, ReplayResult};
use crate::{Filter, Pages, Result};

/// A tenant's jobs that failed for good.
#[derive(Clone, Copy)]
pub struct DeadLetters<'a> {
    pub(crate) api: &'a Api,
}

impl<'a> DeadLetters<'a> {
    pub fn get(self, id: u64) -> Result<DeadLetter> {
        self.api.get(&["dlq", &id.to_string()]).fetch()
    }

    pub fn list(self, filter: Filter<DeadLetter>) -> Pages<'a, DeadLetter> {
        Pages::new(filter.in_query(self.api.get(&["dlq"])))
    }

    /// Counts those that match by task and error, in up to `limit` groups.
    pub fn groups(self, filter: Filter<DeadLetter>, limit: u32) -> Result<DeadLetterGroups> {
        filter.with("limit", limit).in_query(self.api.get(&["dlq", "groups"])).fetch()
    }

    /// Runs a dead letter again, and returns the new job's id.
    pub fn replay(self, id: u64) -> Result<String> {
        Ok(self.api.post(&["dlq", &id.to_string(), "replay"]).fetch::<Created>()?.id)
    }

    /// Replays up to `limit` of the oldest that match, with their starts spread over `spread`.
    pub fn replay_many(self, filter: Filter<DeadLetter>, limit: u32, spread: Duration) -> Result<Vec<ReplayResult>> {
        #[derive(Deserialize)]
        struct Reply {
            results: Vec<ReplayResult>,
        }
        let request = filter.with("limit", limit).with("spread_secs", spread.as_secs_f64());
        Ok(request.in_body(self.api.post(&["dlq", "replay"])).fetch::<Reply>()?.results)
    }

    /// Deletes a dead letter and its job.
    pub fn delete(self, id: u64) -> Result<()> {
        self.api.delete(&["dlq", &id.to_string()]).send()
    }
}
