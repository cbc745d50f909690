//! Does this SDK's part of a benchmark. tests/bench/driver.go has the orders that it takes.

use std::error::Error;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::{env, io};

use queueflow::{Client, NewJob, NewStep, NewWorkflow, Stopper, Worker};
use serde::{Deserialize, Serialize};

const TASK: &str = "noop";
const BATCH_SIZE: usize = 1000;
const FLOW_STEPS: usize = 4;

#[derive(Serialize, Deserialize)]
struct Payload {
    n: usize,
    to: String,
    body: String,
}

fn new_job(n: usize) -> NewJob {
    NewJob::new(TASK).payload(Payload { n, to: "user@example.com".into(), body: "x".repeat(56) })
}

fn new_flow(n: usize) -> NewWorkflow {
    let step = |name| NewStep::task(name, new_job(n));
    let parent = step("parent").after("a").after("b").after("c");
    NewWorkflow::new("flow").step(step("a")).step(step("b")).step(step("c")).step(parent)
}

/// Calls `create` with each number below `count`, from that many threads.
fn produce<T>(threads: usize, count: usize, create: impl Fn(usize) -> queueflow::Result<T> + Sync) {
    let next = AtomicUsize::new(0);
    thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| {
                while let Some(n) = Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&n| n < count) {
                    create(n).expect("creating");
                }
            });
        }
    });
}

/// A worker that is to run a known number of jobs.
struct Crew {
    jobs: usize,
    runs: Arc<AtomicUsize>,
    stopper: Stopper,
    running: JoinHandle<queueflow::Result<()>>,
}

impl Crew {
    /// Starts the worker, calls `meanwhile`, and returns once the handler has run for all the jobs.
    fn work(client: &Client, jobs: usize, meanwhile: impl FnOnce()) -> Result<Self, Box<dyn Error>> {
        let (runs, (finish, finished)) = (Arc::new(AtomicUsize::new(0)), mpsc::channel());
        let counter = runs.clone();
        let worker = Worker::new(client, "default")
            .concurrency(env::var("BENCH_CONCURRENCY")?.parse()?)
            .prefetch(env::var("BENCH_PREFETCH")?.parse()?)
            .handle(TASK, move |_, _: Payload| {
                if counter.fetch_add(1, Ordering::Relaxed) + 1 == jobs {
                    finish.send(())?;
                }
                Ok(())
            });
        let crew = Self { jobs, runs, stopper: worker.stopper(), running: thread::spawn(|| worker.run()) };
        meanwhile();
        _ = finished.recv(); // if the worker ended early, stop says why
        Ok(crew)
    }

    fn stop(self) {
        self.stopper.stop();
        self.running.join().unwrap().expect("working");
        assert_eq!(self.runs.load(Ordering::Relaxed), self.jobs, "runs of the handler");
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let (client, mut crews) = (Client::from_env()?, Vec::new());
    println!("ready");
    for line in io::stdin().lines() {
        let line = line?;
        let (order, count) = line.split_once(' ').ok_or("an order has two words")?;
        let count: usize = count.parse()?;
        match order {
            "enqueue" => produce(64, count, |n| client.jobs().enqueue(new_job(n))),
            "batch" => produce(2, count.div_ceil(BATCH_SIZE), |batch| {
                Ok(client.jobs().enqueue_batch((batch * BATCH_SIZE..count).take(BATCH_SIZE).map(new_job))?)
            }),
            "work" => crews.push(Crew::work(&client, count, || ())?),
            "flow" => crews.push(Crew::work(&client, count * FLOW_STEPS, || {
                produce(64, count, |n| client.workflows().create(new_flow(n)));
            })?),
            _ => return Err(format!("unknown order {order:?}").into()),
        }
        println!("done");
    }
    crews.into_iter().for_each(Crew::stop);
    Ok(())
}
