//! The conformance suite's worker for this SDK. tests/conformance/doc.go is its contract.

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;
use std::{env, thread};

use queueflow::{ActiveJob, Client, Failure, Interruption, Json, NewJob, Worker};
use serde::Deserialize;
use serde_json::json;
use signal_hook::consts::SIGTERM;
use signal_hook::iterator::Signals;

const GLANCE: Duration = Duration::from_millis(20);

/// The fields of every task.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    value: Option<Json>,
    bytes: usize,
    message: String,
    times: usize,
    permanent: bool,
    retry_after: Option<u64>,
    secs: u64,
    gate: PathBuf,
    stubborn: bool,
    lines: Vec<String>,
    progress: Json,
    queue: String,
    payloads: Vec<Json>,
    fail: bool,
}

fn fail(job: &ActiveJob, payload: Payload) -> Result<(), Failure> {
    job.log("failing");
    let message = payload.message.repeat(payload.times);
    Err(match payload.retry_after {
        _ if payload.permanent => Failure::permanent(message),
        Some(secs) => Failure::retry_after(Duration::from_secs(secs), message),
        None => message.into(),
    })
}

fn hold(job: &ActiveJob, payload: Payload) -> Result<(), Failure> {
    println!("started {}", job.id);
    while !payload.gate.exists() {
        if payload.stubborn {
            thread::sleep(GLANCE);
        } else {
            job.token().sleep(GLANCE).inspect_err(|&cause| println!("interrupted {} {}", job.id, why(cause)))?;
        }
    }
    Ok(())
}

fn why(cause: Interruption) -> &'static str {
    match cause {
        Interruption::Cancelled => "cancelled",
        Interruption::Lost => "lost",
        Interruption::TimedOut => "timeout",
        Interruption::Stopped => "stopped",
    }
}

fn note(job: &ActiveJob, payload: Payload) -> Result<(), Failure> {
    payload.lines.iter().for_each(|line| job.log(line));
    job.progress(&payload.progress)?;
    hold(job, payload)?;
    job.log("last");
    Ok(job.progress("done")?)
}

fn follow(job: &ActiveJob, payload: Payload) -> Result<(), Failure> {
    for next in payload.payloads {
        job.follow_up(NewJob::new("next").queue(&payload.queue).payload(next))?;
    }
    if payload.fail { Err("told to fail".into()) } else { Ok(()) }
}

fn run() -> Result<(), Box<dyn Error>> {
    let secs = |name| Ok::<_, Box<dyn Error>>(Duration::from_secs(env::var(name)?.parse()?));
    let worker = Worker::new(&Client::from_env()?, env::var("WORKER_QUEUE")?)
        .concurrency(env::var("WORKER_CONCURRENCY")?.parse()?)
        .prefetch(env::var("WORKER_PREFETCH")?.parse()?)
        .lease_term(secs("WORKER_LEASE_SECS")?)
        .drain_timeout(secs("WORKER_DRAIN_SECS")?)
        .unknown_task_delay(secs("WORKER_UNKNOWN_TASK_SECS")?)
        .handle("return", |_, payload: Payload| Ok(payload.value))
        .handle("large", |_, payload: Payload| Ok(json!({"text": "x".repeat(payload.bytes)})))
        .handle("panic", |_, payload: Payload| -> Result<(), _> { panic!("{}", payload.message) })
        .handle("snooze", |_, payload: Payload| Err::<(), _>(Failure::snooze(Duration::from_secs(payload.secs))))
        .handle("fail", fail)
        .handle("hold", hold)
        .handle("note", note)
        .handle("follow", follow);

    let (stopper, mut signals) = (worker.stopper(), Signals::new([SIGTERM])?);
    thread::spawn(move || signals.forever().for_each(|_| stopper.stop()));
    Ok(worker.run()?)
}

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
