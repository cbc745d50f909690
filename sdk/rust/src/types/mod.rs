//! What the server answers with. Names and fields are those of its OpenAPI document.

mod cron;
mod dead_letter;
mod job;
mod lease;
mod queue;
mod system;
mod workflow;

pub use cron::*;
pub use dead_letter::*;
pub use job::*;
pub use lease::*;
pub use queue::*;
pub use system::*;
pub use workflow::*;
