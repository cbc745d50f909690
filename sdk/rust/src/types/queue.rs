use serde::{Deserialize, Serialize};

use super::JobStatus;
use crate::Timestamp;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct QueueStats {
    pub queue: String,
    pub paused: bool,
    pub pending: u64,
    pub scheduled: u64,
    pub running: u64,
    pub oldest_pending_age_secs: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct QueueState {
    pub queue: String,
    pub paused: bool,
    pub pending: u64,
    pub running: u64,
}

/// A queue's limits. The default is none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct QueueSettings {
    pub concurrency: Option<u32>,
    pub rate: Option<Rate>,
    pub key_concurrency: Option<u32>,
    pub key_rate: Option<Rate>,
    /// Runs each key's jobs one at a time, in order.
    pub fifo: Option<Fifo>,
    /// Keeps a [feed](crate::resources::Queues::events).
    pub events: bool,
}

/// One key's own limits.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KeySettings {
    pub concurrency: Option<u32>,
    pub rate: Option<Rate>,
    pub paused_until: Option<Timestamp>,
}

/// At most `limit` starts in any `per_secs`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rate {
    pub limit: u32,
    pub per_secs: f64,
}

/// What a dead job does to the later jobs of its key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fifo {
    Skip,
    Hold,
}

/// One change of a job's status.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// Rises along a queue's feed.
    pub id: u64,
    pub job_id: String,
    pub task_name: String,
    pub status: JobStatus,
    pub at: Timestamp,
}
