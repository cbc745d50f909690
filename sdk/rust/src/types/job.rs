use serde::{Deserialize, Serialize};

use crate::{Json, Timestamp};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JobStatus {
    #[default]
    Pending,
    Running,
    Retrying,
    Completed,
    Failed,
    Cancelled,
}

impl JobStatus {
    pub fn is_final(self) -> bool {
        matches!(self, Self::Completed | Self::Failed | Self::Cancelled)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub id: String,
    pub queue_name: String,
    pub task_name: String,
    pub payload: Json,
    pub config: Config,
    pub status: JobStatus,
    pub created_at: Timestamp,
    pub scheduled_at: Timestamp,
    pub started_at: Option<Timestamp>,
    pub completed_at: Option<Timestamp>,
    pub next_retry_at: Option<Timestamp>,
    /// The attempts begun. In a handler, it is the number of this one.
    pub delivery_count: u32,
    pub retry_count: u32,
    pub result: Option<Json>,
    pub error_message: Option<String>,
    pub idempotency_key: Option<String>,
    /// The application's annotations, and the job's [extras](Job::extras).
    pub metadata: Json,
    pub tenant_id: Option<String>,
    pub workflow_id: Option<String>,
    /// The step's name.
    pub workflow_step_id: Option<String>,
}

impl Job {
    pub fn extras(&self) -> Extras {
        #[derive(Deserialize)]
        struct Metadata {
            queueflow: Extras,
        }
        // Only the server writes under that key, so an error means that there are none.
        self.metadata.parse().map(|Metadata { queueflow }| queueflow).unwrap_or_default()
    }
}

/// The settings that the server shows in a job's metadata, under the key `queueflow`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Extras {
    pub key: Option<String>,
    pub tags: Vec<String>,
    pub dedupe: Option<Dedupe>,
    pub start_by: Option<Timestamp>,
    pub enforce_timeout: bool,
    /// The producer's span, in W3C form.
    pub traceparent: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Config {
    pub priority: i32,
    pub max_retries: u32,
    pub retry_backoff: Backoff,
    pub retry_delay_secs: u32,
    pub retry_max_delay_secs: u32,
    pub jitter_factor: Option<f64>,
    pub timeout_secs: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Backoff {
    Fixed,
    Linear,
    #[default]
    Exponential,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dedupe {
    pub key: String,
    #[serde(default)]
    pub mode: DedupeMode,
    pub secs: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DedupeMode {
    #[default]
    Unique,
    Throttle,
    Debounce,
}

/// The answer to [`Jobs::submit`](crate::resources::Jobs::submit).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Enqueued {
    pub id: String,
    /// No job was created: `id` is that of the one that holds the idempotency or dedupe key. If the call had to be
    /// resent, that may be the job of its own first try.
    pub duplicate: bool,
}

/// A job's deliveries, oldest first, and its latest progress.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct History {
    pub attempts: Vec<Attempt>,
    pub progress: Option<Json>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub number: u32,
    pub outcome: AttemptOutcome,
    pub started_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    pub error: Option<String>,
    #[serde(default)]
    pub logs: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AttemptOutcome {
    Running,
    Completed,
    Failed,
    Expired,
    Released,
    Cancelled,
}

/// Why a job is not running.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Explanation {
    pub reason: WaitReason,
    pub detail: String,
    pub until: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WaitReason {
    Scheduled,
    Backoff,
    Paused,
    RateLimit,
    Concurrency,
    KeyBusy,
    NoWorker,
    WaitingTurn,
    Running,
    Finished,
}
