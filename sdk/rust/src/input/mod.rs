//! Builders of requests. The server checks what they hold.

mod condition;
mod cron;
mod filter;
mod job;
mod report;
mod workflow;

pub use condition::{Condition, Path};
pub use cron::NewCron;
pub use filter::Filter;
pub use job::NewJob;
pub use report::Report;
pub use workflow::{NewStep, NewWorkflow};

/// Whether the server will treat this as an idempotency key: it ignores blanks.
fn is_key(key: Option<&str>) -> bool {
    key.is_some_and(|key| !key.trim().is_empty())
}
