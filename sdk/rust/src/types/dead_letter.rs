use serde::{Deserialize, Serialize};

use crate::Timestamp;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeadLetter {
    pub id: u64,
    pub job_id: String,
    pub queue_name: Option<String>,
    pub task_name: Option<String>,
    /// One of `max_attempts_exceeded`, `non_retryable` and `handler_not_found`.
    pub reason: String,
    pub error_message: Option<String>,
    pub created_at: Timestamp,
    pub replayed_at: Option<Timestamp>,
    pub replay_job_id: Option<String>,
    pub tenant_id: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeadLetterGroups {
    pub groups: Vec<LetterGroup>,
    pub has_more: bool,
}

/// The dead letters that have the same task and error.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LetterGroup {
    pub task_name: String,
    pub error_message: String,
    pub count: u64,
    pub oldest_at: Timestamp,
    pub newest_at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReplayResult {
    pub dead_letter_id: u64,
    pub job_id: String,
}
