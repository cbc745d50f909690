use std::any::Any;
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{ActiveJob, Failure, Interruption, Verdict};
use crate::Report;

type Handler = Box<dyn Fn(&ActiveJob) -> Result<Report, Failure> + Send + Sync>;

/// A worker's handlers, and what becomes of each way that one can end.
#[derive(Default)]
pub(super) struct Handlers {
    by_task: HashMap<String, Handler>,
    pub unknown_task_delay: Duration,
}

impl Handlers {
    pub fn is_empty(&self) -> bool {
        self.by_task.is_empty()
    }

    pub fn add<P: DeserializeOwned, R: Serialize>(
        &mut self,
        task: String,
        handler: impl Fn(&ActiveJob, P) -> Result<R, Failure> + Send + Sync + 'static,
    ) {
        assert!(!self.by_task.contains_key(&task), "task {task:?} already has a handler");
        // Another attempt would get the same payload, or make the same result.
        let untyped = move |job: &ActiveJob| {
            let payload = job.payload.parse().map_err(|error| error.within("the payload does not fit the handler"));
            let result = handler(job, payload.map_err(Failure::permanent)?)?;
            Report::complete(&job.lease, result).map_err(Failure::permanent)
        };
        self.by_task.insert(task, Box::new(untyped));
    }

    /// Runs the job, and returns its outcome.
    pub fn run(&self, job: &ActiveJob) -> Report {
        if job.token().check().is_err() {
            return job.abandoned(); // while it was prefetched
        }
        let Some(handler) = self.by_task.get(&job.task_name) else {
            return Report::fail(&job.lease, self.unknown_task(&job.task_name));
        };
        match catch_unwind(AssertUnwindSafe(|| handler(job))).unwrap_or_else(|panic| Err(panicked(&*panic))) {
            Ok(mut completion) => {
                completion.enqueue = job.take_follow_ups();
                completion
            }
            Err(failure) => Report::fail(&job.lease, judge(failure, job.token().check().err())),
        }
    }

    fn unknown_task(&self, task: &str) -> Failure {
        match self.unknown_task_delay {
            Duration::ZERO => Failure::new(Verdict::NoHandler, format_args!("no handler for task {task:?}")),
            delay => Failure::snooze(delay),
        }
    }
}

fn panicked(panic: &(dyn Any + Send)) -> Failure {
    let text = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref::<&str>().copied());
    format!("panic: {}", text.unwrap_or("not a string")).into()
}

/// Weighs a failure against the interruption that may have caused it.
fn judge(failure: Failure, interruption: Option<Interruption>) -> Failure {
    match (interruption, failure.verdict) {
        (Some(cause @ Interruption::TimedOut), Verdict::Snooze(_)) => cause.into(),
        (Some(cause @ Interruption::TimedOut), verdict) if failure != cause.into() => {
            Failure::new(verdict, format_args!("{cause}: {failure}"))
        }
        (None | Some(Interruption::TimedOut), _) | (_, Verdict::Permanent | Verdict::Snooze(_)) => failure,
        _ => Failure::snooze(Duration::ZERO), // we interrupted it, so the job is not to blame
    }
}
