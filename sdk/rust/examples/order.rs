//! Handles the last step of the workflow that sdk/go/examples/order creates.

use std::error::Error;
use std::thread;

use queueflow::{ActiveJob, Client, Failure, Json, Worker};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

fn invoice(job: &ActiveJob, _: Json) -> Result<String, Failure> {
    let cents = job.step_result::<u64>("discount")? + job.step_result::<u64>("tax")?;
    Ok(format!("{}.{:02} to pay", cents / 100, cents % 100))
}

fn main() -> Result<(), Box<dyn Error>> {
    let worker = Worker::new(&Client::from_env()?, "rust").handle("invoice", invoice);
    let (stopper, mut signals) = (worker.stopper(), Signals::new([SIGINT, SIGTERM])?);
    thread::spawn(move || signals.forever().for_each(|_| stopper.stop()));
    Ok(worker.run()?)
}
