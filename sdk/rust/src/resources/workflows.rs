use std::borrow::Borrow;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::Grouper;
use crate::http::Api;
use crate::types::{StepState, Workflow, WorkflowEvent};
use crate::{Error, ErrorKind, Events, Filter, Json, NewWorkflow, Pages, Result};

/// A tenant's workflows.
#[derive(Clone, Copy)]
pub struct Workflows<'a> {
    pub(crate) api: &'a Api,
    pub(crate) grouper: &'a Grouper,
}

impl<'a> Workflows<'a> {
    /// Creates and starts a workflow, and returns its id. Threads that call this at once share requests.
    pub fn create(self, workflow: impl Borrow<NewWorkflow>) -> Result<String> {
        let workflow = workflow.borrow();
        let encoded = Json::new(workflow.as_item())?;
        Ok(self.api.retry(workflow.is_repeatable(), || self.grouper.enqueue(self.api, encoded.clone()))?.id)
    }

    pub fn get(self, id: &str) -> Result<Workflow> {
        self.api.get(&["workflows", id]).fetch()
    }

    pub fn list(self, filter: Filter<Workflow>) -> Pages<'a, Workflow> {
        Pages::new(filter.in_query(self.api.get(&["workflows"])))
    }

    /// Returns each step's state, in the order of their declaration.
    pub fn steps(self, id: &str) -> Result<Vec<StepState>> {
        #[derive(Deserialize)]
        struct Reply {
            steps: Vec<StepState>,
        }
        Ok(self.api.get(&["workflows", id, "steps"]).fetch::<Reply>()?.steps)
    }

    /// Draws the graph in Mermaid.
    pub fn diagram(self, id: &str) -> Result<String> {
        #[derive(Deserialize)]
        struct Reply {
            diagram: String,
        }
        Ok(self.api.get(&["workflows", id, "diagram"]).fetch::<Reply>()?.diagram)
    }

    /// Returns the workflow once it has ended, in whatever way, or [`ErrorKind::TimedOut`] after `timeout`.
    pub fn wait(self, id: &str, timeout: Duration) -> Result<Workflow> {
        let began = Instant::now();
        loop {
            match self.watch_for(id, timeout.saturating_sub(began.elapsed())).find_map(Result::err) {
                Some(error) if error.kind() != ErrorKind::TimedOut => return Err(error),
                _ => {}
            }
            let workflow = self.get(id)?; // it may have been retried since the last event
            if workflow.status.is_final() {
                return Ok(workflow);
            }
            if began.elapsed() >= timeout {
                let cause = format!("workflow {id} has not ended in {timeout:?}");
                return Err(Error::new(ErrorKind::TimedOut, cause));
            }
        }
    }

    /// Yields the workflow's progress as it stands, then at each change up to a final status.
    pub fn watch(self, id: &str) -> Events<'a, WorkflowEvent> {
        self.watch_for(id, Duration::MAX)
    }

    /// Completes the step that waits for the signal, with `result`, a JSON object. Only the first signal counts.
    pub fn signal(self, id: &str, signal: &str, result: impl Serialize) -> Result<()> {
        self.api.post(&["workflows", id, "signals", signal]).body(result).send()
    }

    pub fn cancel(self, id: &str) -> Result<()> {
        self.api.post(&["workflows", id, "cancel"]).send()
    }

    /// Resumes a workflow that ended without completing. The steps that succeeded keep their results.
    pub fn retry(self, id: &str) -> Result<()> {
        self.api.post(&["workflows", id, "retry"]).send()
    }

    /// Deletes a workflow that has ended, with its jobs.
    pub fn delete(self, id: &str) -> Result<()> {
        self.api.delete(&["workflows", id]).send()
    }

    fn watch_for(self, id: &str, timeout: Duration) -> Events<'a, WorkflowEvent> {
        Events::watch(self.api.get(&["workflows", id, "events"]), |event| event.status.is_final(), timeout)
    }
}
