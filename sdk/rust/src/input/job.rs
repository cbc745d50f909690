use std::time::{Duration, SystemTime};

use serde::Serialize;

use crate::Timestamp;

use crate::json::Encoded;
use crate::limits::whole_secs;
use crate::types::{Backoff, Dedupe, DedupeMode};

/// A job to create: now, as a follow-up, as a workflow's step or on a schedule.
///
/// Durations round up to whole seconds, except those of `delay`, `throttle` and `debounce`.
#[derive(Clone, Debug, Default, Serialize)]
#[must_use]
pub struct NewJob {
    task_name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    payload: Option<Encoded>,
    #[serde(skip_serializing_if = "Option::is_none")]
    metadata: Option<Encoded>,
    #[serde(skip_serializing_if = "Option::is_none")]
    config: Option<Box<Config>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    run_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    idempotency_key: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dedupe: Option<Dedupe>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tags: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    traceparent: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize)]
struct Config {
    #[serde(skip_serializing_if = "Option::is_none")]
    queue: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    key: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    priority: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_retries: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    retry_backoff: Option<Backoff>,
    #[serde(skip_serializing_if = "Option::is_none")]
    retry_delay_secs: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    retry_max_delay_secs: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    jitter_factor: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    timeout_secs: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    enforce_timeout: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    start_by: Option<Timestamp>,
}

impl NewJob {
    pub fn new(task: impl Into<String>) -> Self {
        Self { task_name: task.into(), ..Self::default() }
    }

    /// What the handler gets. It must encode as a JSON object.
    pub fn payload(self, payload: impl Serialize) -> Self {
        Self { payload: Some(Encoded::new("payload", payload)), ..self }
    }

    /// Your own annotations, as a JSON object.
    pub fn metadata(self, metadata: impl Serialize) -> Self {
        Self { metadata: Some(Encoded::new("metadata", metadata)), ..self }
    }

    pub fn queue(self, queue: impl Into<String>) -> Self {
        self.configure(|config| config.queue = Some(queue.into()))
    }

    /// What the queue's per-key limits apply to.
    pub fn key(self, key: impl Into<String>) -> Self {
        self.configure(|config| config.key = Some(key.into()))
    }

    pub fn priority(self, priority: i32) -> Self {
        self.configure(|config| config.priority = Some(priority))
    }

    pub fn max_retries(self, max_retries: u32) -> Self {
        self.configure(|config| config.max_retries = Some(max_retries))
    }

    pub fn retry_backoff(self, backoff: Backoff) -> Self {
        self.configure(|config| config.retry_backoff = Some(backoff))
    }

    pub fn retry_delay(self, delay: Duration) -> Self {
        self.configure(|config| config.retry_delay_secs = Some(whole_secs(delay)))
    }

    pub fn retry_max_delay(self, delay: Duration) -> Self {
        self.configure(|config| config.retry_max_delay_secs = Some(whole_secs(delay)))
    }

    pub fn jitter_factor(self, factor: f64) -> Self {
        self.configure(|config| config.jitter_factor = Some(factor))
    }

    /// How long an attempt should take at most. Nothing applies it without [`NewJob::enforce_timeout`].
    pub fn timeout(self, timeout: Duration) -> Self {
        self.configure(|config| config.timeout_secs = Some(whole_secs(timeout)))
    }

    /// Interrupts and fails an attempt that outlasts the timeout.
    pub fn enforce_timeout(self) -> Self {
        self.configure(|config| config.enforce_timeout = Some(true))
    }

    /// Cancels the job if it has not started by then.
    pub fn start_by(self, time: impl Into<Timestamp>) -> Self {
        self.configure(|config| config.start_by = Some(time.into()))
    }

    pub fn run_at(self, time: impl Into<Timestamp>) -> Self {
        Self { run_at: Some(time.into()), ..self }
    }

    /// Is [`NewJob::run_at`], counted from now on this machine's clock. It panics if the sum overflows.
    pub fn delay(self, delay: Duration) -> Self {
        self.run_at(SystemTime::now() + delay)
    }

    /// Makes a repeat return the first job's id, and so lets the client resend the call.
    pub fn idempotency_key(self, key: impl Into<String>) -> Self {
        Self { idempotency_key: Some(key.into()), ..self }
    }

    /// Allows one unfinished job with the key. A repeat gets that job's id.
    pub fn unique(self, key: impl Into<String>) -> Self {
        self.dedupe(key.into(), DedupeMode::Unique, None)
    }

    /// Allows one job with the key in each period. A repeat gets that job's id.
    pub fn throttle(self, key: impl Into<String>, period: Duration) -> Self {
        self.dedupe(key.into(), DedupeMode::Throttle, Some(period))
    }

    /// Runs the job after the delay, and cancels the one with the key that was still waiting.
    pub fn debounce(self, key: impl Into<String>, delay: Duration) -> Self {
        self.dedupe(key.into(), DedupeMode::Debounce, Some(delay))
    }

    /// Adds a tag to filter by.
    pub fn tag(mut self, tag: impl Into<String>) -> Self {
        self.tags.get_or_insert_default().push(tag.into());
        self
    }

    /// The producer's span, in W3C form.
    pub fn traceparent(self, traceparent: impl Into<String>) -> Self {
        Self { traceparent: Some(traceparent.into()), ..self }
    }

    /// The server ignores a blank key.
    pub(crate) fn is_repeatable(&self) -> bool {
        super::is_key(self.idempotency_key.as_deref())
    }

    fn configure(mut self, change: impl FnOnce(&mut Config)) -> Self {
        change(self.config.get_or_insert_default());
        self
    }

    fn dedupe(self, key: String, mode: DedupeMode, span: Option<Duration>) -> Self {
        Self { dedupe: Some(Dedupe { key, mode, secs: span.map(|span| span.as_secs_f64()) }), ..self }
    }
}
