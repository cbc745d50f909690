use std::time::Duration;

use serde::Serialize;

use crate::json::Encoded;
use crate::limits::whole_secs;
use crate::types::{FanOut, OnFailure};
use crate::{Condition, NewJob};

/// A workflow to create. Durations round up to whole seconds.
#[derive(Clone, Debug, Default, Serialize)]
#[must_use]
pub struct NewWorkflow {
    name: String,
    steps: Vec<NewStep>,
    #[serde(skip_serializing_if = "Option::is_none")]
    context: Option<Encoded>,
    #[serde(skip_serializing_if = "Option::is_none")]
    metadata: Option<Encoded>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tags: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    timeout_secs: Option<u64>,
    #[serde(skip)]
    origin: Origin,
}

/// What a sub-workflow has no use for.
#[derive(Clone, Debug, Default, Serialize)]
struct Origin {
    #[serde(skip_serializing_if = "Option::is_none")]
    idempotency_key: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    traceparent: Option<String>,
}

/// A workflow in a request's list.
#[derive(Serialize)]
struct Item<'a> {
    #[serde(flatten)]
    workflow: &'a NewWorkflow,
    #[serde(flatten)]
    origin: &'a Origin,
}

impl NewWorkflow {
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub fn step(mut self, step: NewStep) -> Self {
        self.steps.push(step);
        self
    }

    /// What the context starts as: a JSON object.
    pub fn context(self, context: impl Serialize) -> Self {
        Self { context: Some(Encoded::new("context", context)), ..self }
    }

    /// Your own annotations, as a JSON object.
    pub fn metadata(self, metadata: impl Serialize) -> Self {
        Self { metadata: Some(Encoded::new("metadata", metadata)), ..self }
    }

    /// Adds a tag, which the steps' jobs inherit.
    pub fn tag(mut self, tag: impl Into<String>) -> Self {
        self.tags.get_or_insert_default().push(tag.into());
        self
    }

    /// Fails the workflow if it has not ended in time.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout_secs: Some(whole_secs(timeout)), ..self }
    }

    /// Makes a repeat return the first workflow's id, and so lets the client resend the call.
    pub fn idempotency_key(mut self, key: impl Into<String>) -> Self {
        self.origin.idempotency_key = Some(key.into());
        self
    }

    /// The producer's span, in W3C form.
    pub fn traceparent(mut self, traceparent: impl Into<String>) -> Self {
        self.origin.traceparent = Some(traceparent.into());
        self
    }

    pub(crate) fn as_item(&self) -> impl Serialize + '_ {
        Item { workflow: self, origin: &self.origin }
    }

    pub(crate) fn is_repeatable(&self) -> bool {
        super::is_key(self.origin.idempotency_key.as_deref())
    }
}

/// A step of a [`NewWorkflow`].
#[derive(Clone, Debug, Serialize)]
#[must_use]
pub struct NewStep {
    name: String,
    #[serde(flatten)]
    work: Work,
    depends_on: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    when: Option<Condition>,
    #[serde(skip_serializing_if = "Option::is_none")]
    on_failure: Option<OnFailure>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fan_out: Option<FanOut>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
enum Work {
    Task(NewJob),
    Child { workflow: NewWorkflow },
    Signal { signal: String, signal_timeout_secs: Option<u64> },
    Sleep { sleep_secs: u64 },
}

impl NewStep {
    /// Runs a job. The server refuses one with a time to run at, an idempotency or dedupe key, tags or a trace.
    pub fn task(name: impl Into<String>, job: NewJob) -> Self {
        Self::new(name.into(), Work::Task(job))
    }

    /// Runs another workflow, whose final context is the step's result.
    pub fn child(name: impl Into<String>, workflow: NewWorkflow) -> Self {
        Self::new(name.into(), Work::Child { workflow })
    }

    /// Waits for a [signal](crate::resources::Workflows::signal), or until the timeout, when it completes with
    /// `{"timed_out": true}`.
    pub fn signal(name: impl Into<String>, signal: impl Into<String>, timeout: Option<Duration>) -> Self {
        Self::new(name.into(), Work::Signal { signal: signal.into(), signal_timeout_secs: timeout.map(whole_secs) })
    }

    pub fn sleep(name: impl Into<String>, duration: Duration) -> Self {
        Self::new(name.into(), Work::Sleep { sleep_secs: whole_secs(duration) })
    }

    /// Adds a step to wait for.
    pub fn after(mut self, step: impl Into<String>) -> Self {
        self.depends_on.push(step.into());
        self
    }

    /// Skips the step unless the condition holds once it is ready. The steps after it run either way.
    pub fn when(self, condition: Condition) -> Self {
        Self { when: Some(condition), ..self }
    }

    pub fn on_failure(self, policy: OnFailure) -> Self {
        Self { on_failure: Some(policy), ..self }
    }

    /// Runs the job once for each item of an array in the context.
    pub fn fan_out(self, fan_out: impl Into<FanOut>) -> Self {
        Self { fan_out: Some(fan_out.into()), ..self }
    }

    fn new(name: String, work: Work) -> Self {
        Self { name, work, depends_on: Vec::new(), when: None, on_failure: None, fan_out: None }
    }
}
