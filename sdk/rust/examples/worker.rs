//! Serves the default queue with three tasks: greet succeeds, flaky succeeds on its second attempt, and charge fails
//! for good on a bad amount.
//!
//! It reads `QUEUEFLOW_SERVER_URL` and `QUEUEFLOW_WORKER_TOKEN`, and finishes its running jobs before it exits on
//! SIGINT or SIGTERM.

use std::error::Error;
use std::thread;

use queueflow::{ActiveJob, Client, Failure, Json, Worker};
use serde::Deserialize;
use serde_json::{Value, json};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

#[derive(Deserialize)]
struct Person {
    name: String,
}

#[derive(Deserialize)]
struct Payment {
    cents: i64,
}

fn greet(_: &ActiveJob, Person { name }: Person) -> Result<Value, Failure> {
    Ok(json!({"greeting": format!("Hello, {name}!")}))
}

fn flaky(job: &ActiveJob, _: Json) -> Result<(), Failure> {
    if job.delivery_count == 1 {
        return Err("the first attempt always fails".into()); // retried after the job's backoff
    }
    Ok(())
}

fn charge(_: &ActiveJob, Payment { cents }: Payment) -> Result<Value, Failure> {
    if cents <= 0 {
        return Err(Failure::permanent(format!("cannot charge {cents} cents"))); // dead-lettered at once
    }
    Ok(json!({"charged": cents}))
}

fn main() -> Result<(), Box<dyn Error>> {
    let worker = Worker::new(&Client::from_env()?, "default")
        .concurrency(8)
        .handle("greet", greet)
        .handle("flaky", flaky)
        .handle("charge", charge);

    let (stopper, mut signals) = (worker.stopper(), Signals::new([SIGINT, SIGTERM])?);
    thread::spawn(move || signals.forever().for_each(|_| stopper.stop()));
    Ok(worker.run()?)
}
