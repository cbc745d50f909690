//! The parts of the API, as the methods of a [`Client`](crate::Client) return them.

mod cron;
mod dead_letters;
mod enqueue;
mod grouper;
mod jobs;
mod leases;
mod queues;
mod workflows;

pub use cron::Crons;
pub use dead_letters::DeadLetters;
pub(crate) use grouper::Grouper;
pub use jobs::Jobs;
pub use leases::{Claim, Leases};
pub use queues::Queues;
pub use workflows::Workflows;

/// The answer of a route that creates one thing.
#[derive(serde::Deserialize)]
struct Created {
    #[serde(alias = "job_id", alias = "cron_id")]
    id: String,
}
