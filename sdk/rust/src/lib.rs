//! A client and a worker for QueueFlow, a job queue and workflow engine on PostgreSQL.
//!
//! A [`Client`] creates and reads jobs, workflows and schedules. A [`Worker`] runs the jobs of one queue on threads.
//! Every call blocks, and none needs an async runtime.

mod client;
mod error;
mod http;
mod input;
mod json;
mod limits;
pub mod resources;
mod timestamp;
pub mod types;
mod worker;

pub use client::{Client, ClientBuilder};
pub use error::{BatchError, Error, ErrorKind, Result};
pub use http::{Events, Pages};
pub use input::{Condition, Filter, NewCron, NewJob, NewStep, NewWorkflow, Path, Report};
pub use json::Json;
pub use timestamp::Timestamp;
pub use worker::{ActiveJob, CancelToken, Failure, Interruption, Stopper, Worker};
