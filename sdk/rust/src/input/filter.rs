use std::collections::BTreeMap;
use std::marker::PhantomData;

use serde::Serialize;
use serde_json::{Value, json};

use crate::Timestamp;
use crate::http::Call;
use crate::types::{DeadLetter, Job, JobStatus, Workflow, WorkflowStatus};

/// Picks the jobs, dead letters, workflows or schedules that match all of its terms. Each kind has the terms that
/// the server applies to it.
#[derive(Clone, Debug)]
#[must_use]
pub struct Filter<T> {
    terms: BTreeMap<&'static str, Value>,
    of: PhantomData<fn() -> T>,
}

/// What is filtered by the fields of a job.
pub trait OfJob {}

impl OfJob for Job {}

impl OfJob for DeadLetter {}

/// What is filtered by a status.
pub trait HasStatus {
    type Status: Serialize;
}

impl HasStatus for Job {
    type Status = JobStatus;
}

impl HasStatus for Workflow {
    type Status = WorkflowStatus;
}

impl<T> Filter<T> {
    /// Matches everything, until it is given terms.
    pub fn all() -> Self {
        Self { terms: BTreeMap::new(), of: PhantomData }
    }

    pub fn created_after(self, time: impl Into<Timestamp>) -> Self {
        self.with("created_after", time.into())
    }

    pub fn created_before(self, time: impl Into<Timestamp>) -> Self {
        self.with("created_before", time.into())
    }

    pub(crate) fn with(mut self, name: &'static str, value: impl Serialize) -> Self {
        self.terms.insert(name, json!(value));
        self
    }

    pub(crate) fn in_query(self, call: Call<'_>) -> Call<'_> {
        self.terms.into_iter().fold(call, |call, (name, value)| match value {
            Value::String(text) => call.query(name, text),
            other => call.query(name, other),
        })
    }

    pub(crate) fn in_body(self, call: Call<'_>) -> Call<'_> {
        call.body(self.terms)
    }
}

impl<T: HasStatus> Filter<T> {
    pub fn status(self, status: T::Status) -> Self {
        self.with("status", status)
    }
}

impl<T: OfJob> Filter<T> {
    pub fn queue(self, queue: &str) -> Self {
        self.with("queue", queue)
    }

    pub fn task(self, task: &str) -> Self {
        self.with("task_name", task)
    }

    pub fn key(self, key: &str) -> Self {
        self.with("key", key)
    }

    pub fn tag(self, tag: &str) -> Self {
        self.with("tag", tag)
    }

    pub fn workflow_id(self, id: &str) -> Self {
        self.with("workflow_id", id)
    }

    pub fn idempotency_key(self, key: &str) -> Self {
        self.with("idempotency_key", key)
    }
}

impl Filter<DeadLetter> {
    /// Matches [`DeadLetter::reason`].
    pub fn reason(self, reason: &str) -> Self {
        self.with("reason", reason)
    }

    pub fn error_contains(self, text: &str) -> Self {
        self.with("error_contains", text)
    }

    pub fn error_equals(self, text: &str) -> Self {
        self.with("error_equals", text)
    }

    /// Is for lists and groups. A bulk replay takes only those not yet replayed.
    pub fn replayed(self, replayed: bool) -> Self {
        self.with("replayed", replayed)
    }
}
