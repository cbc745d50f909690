//! The SDK's tests, in one program since each costs a link. tests/rust starts their server.

mod fixture;
mod jobs;
mod openapi;
mod queues;
mod timestamp;
mod transport;
mod worker;
mod workflows;
