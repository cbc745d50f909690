use serde::{Deserialize, Serialize};

use super::Config;
use crate::{Json, Result, Timestamp, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WorkflowStatus {
    Created,
    Running,
    Completed,
    Failed,
    PartiallyFailed,
    Cancelled,
}

impl WorkflowStatus {
    pub fn is_final(self) -> bool {
        !matches!(self, Self::Created | Self::Running)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Workflow {
    pub id: String,
    pub name: String,
    pub status: WorkflowStatus,
    pub steps: Vec<Step>,
    pub context: Json,
    pub metadata: Json,
    pub created_at: Timestamp,
    pub started_at: Option<Timestamp>,
    pub completed_at: Option<Timestamp>,
    pub deadline_at: Option<Timestamp>,
    pub timeout_secs: Option<u32>,
    pub retry_count: u32,
    pub error_message: Option<String>,
    pub parent_workflow_id: Option<String>,
    pub parent_step_name: Option<String>,
    pub tenant_id: Option<String>,
}

impl Workflow {
    /// Parses a step's result, given the type that its handler returned.
    pub fn step_result<'a, T: Deserialize<'a>>(&'a self, step: &str) -> Result<T> {
        json::step_result(Some(self.context.as_raw()), step)
    }
}

/// A step's definition.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub name: String,
    /// Is empty unless the step runs jobs.
    pub task_name: String,
    pub payload: Json,
    pub metadata: Json,
    pub config: Option<Config>,
    pub queue: Option<String>,
    pub depends_on: Vec<String>,
    pub when: Option<Json>,
    pub fan_out: Option<FanOut>,
    pub workflow: Option<SubWorkflow>,
    pub on_failure: OnFailure,
    pub on_success: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SubWorkflow {
    pub name: String,
    pub steps: Vec<Step>,
    pub context: Json,
    pub metadata: Json,
    pub timeout_secs: Option<u32>,
}

/// What a step's failure does to its workflow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OnFailure {
    Halt,
    Skip,
    Continue,
}

/// A job for each item of the array at `path` in the context. A path alone converts to one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FanOut {
    pub path: String,
    /// Where each payload gets its item. The default is `item`.
    pub item_key: Option<String>,
    pub max_items: Option<u32>,
}

impl From<&str> for FanOut {
    fn from(path: &str) -> Self {
        Self { path: path.into(), ..Self::default() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StepState {
    pub name: String,
    pub status: StepStatus,
    pub job_id: Option<String>,
    pub child_workflow_id: Option<String>,
    pub fan_out: Option<FanOutProgress>,
    pub started_at: Option<Timestamp>,
    pub completed_at: Option<Timestamp>,
    pub error: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepStatus {
    Pending,
    Running,
    Completed,
    Failed,
    Cancelled,
    Skipped,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FanOutProgress {
    pub total: u32,
    pub completed: u32,
    pub failed: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WorkflowEvent {
    pub workflow_id: String,
    pub status: WorkflowStatus,
    pub steps: Vec<StepState>,
    pub error_message: Option<String>,
}
