use serde::{Deserialize, Serialize};

use super::Config;
use crate::{Json, Timestamp};

/// A schedule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cron {
    pub id: String,
    pub name: String,
    pub cron_expr: String,
    pub enabled: bool,
    pub task_name: String,
    pub queue_name: Option<String>,
    pub payload: Json,
    pub config: Option<Config>,
    pub created_at: Timestamp,
    pub next_run_at: Timestamp,
    pub last_enqueued_at: Option<Timestamp>,
    pub tenant_id: Option<String>,
    /// Is given only when the schedule is put or read by name.
    pub timezone: Option<String>,
    /// Is given only when the schedule is put or read by name.
    pub metadata: Option<Json>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UpcomingRuns {
    pub timezone: String,
    pub times: Vec<Timestamp>,
}
