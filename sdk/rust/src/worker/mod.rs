//! The worker. A coordinator on the caller's thread owns its state, and never blocks on a handler or the network:
//! runners call the handlers, couriers make the exchanges, and both answer it with events.
//!
//! A job goes from a reply to the runners, then with its outcome through the outbox into an exchange. It is held, and
//! gets heartbeats, until that exchange is answered.

mod active_job;
mod cancel;
mod coordinator;
mod courier;
mod dispatch;
mod failure;
mod handlers;
mod held;
mod runners;
mod shutdown;

use std::fmt;
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use active_job::ActiveJob;
pub use cancel::{CancelToken, Interruption};
use coordinator::{Coordinator, Event};
pub use failure::Failure;
pub(crate) use failure::Verdict;
use handlers::Handlers;

use crate::http::FOREVER;
use crate::{Client, Error, Result};

/// Runs the jobs of one queue, for all tenants, on threads of its own.
#[must_use = "a worker does nothing until it is run"]
pub struct Worker {
    setup: Setup,
    events: Sender<Event>,
    inbox: Receiver<Event>,
}

/// What all of a worker's threads share.
struct Setup {
    client: Client,
    queue: String,
    handlers: Handlers,
    concurrency: usize,
    prefetch: usize,
    lease_term: Duration,
    drain_timeout: Duration,
    on_warning: Box<dyn Fn(&str) + Send + Sync>,
}

impl Setup {
    fn warn(&self, warning: fmt::Arguments<'_>) {
        (self.on_warning)(&format!("queue {}: {warning}", self.queue));
    }

    /// Leaves room for one heartbeat to go missing.
    fn heartbeat_interval(&self) -> Duration {
        self.lease_term / 3
    }

    fn check(&self) -> Result<()> {
        let fault = if self.queue.trim().is_empty() {
            "the worker's queue has no name"
        } else if self.handlers.is_empty() {
            "the worker has no handlers"
        } else if !self.client.worker.has_token() {
            "no worker token: set QUEUEFLOW_WORKER_TOKEN, or give the client one"
        } else if self.concurrency == 0 {
            "the concurrency must be at least 1"
        } else if !(Duration::from_secs(1)..=Duration::from_secs(3600)).contains(&self.lease_term) {
            "the lease term must be from a second to an hour"
        } else {
            return Ok(());
        };
        Err(Error::invalid(fault))
    }
}

impl Worker {
    pub fn new(client: &Client, queue: impl Into<String>) -> Self {
        let (events, inbox) = mpsc::channel();
        let setup = Setup {
            client: client.clone(),
            queue: queue.into(),
            handlers: Handlers::default(),
            concurrency: 1,
            prefetch: 0,
            lease_term: Duration::from_secs(30),
            drain_timeout: Duration::from_secs(30),
            // A closed standard error is no reason to stop working.
            on_warning: Box::new(|warning| _ = writeln!(io::stderr(), "queueflow: {warning}")),
        };
        Self { setup, events, inbox }
    }

    /// Sets the handler of a task. A payload that does not fit `P` fails its job for good; [`Json`](crate::Json) fits
    /// any. An error or a panic fails the attempt.
    ///
    /// # Panics
    ///
    /// If the task already has a handler.
    pub fn handle<P: DeserializeOwned, R: Serialize>(
        mut self,
        task: impl Into<String>,
        handler: impl Fn(&ActiveJob, P) -> Result<R, Failure> + Send + Sync + 'static,
    ) -> Self {
        self.setup.handlers.add(task.into(), handler);
        self
    }

    /// How many handlers run at once. The default is 1.
    pub fn concurrency(mut self, handlers: usize) -> Self {
        self.setup.concurrency = handlers;
        self
    }

    /// How many more jobs are claimed ahead of a free handler. It speeds up short jobs, but a prefetched job waits
    /// behind slow ones. The default is none, and it is suspended while jobs have enforced timeouts.
    pub fn prefetch(mut self, jobs: usize) -> Self {
        self.setup.prefetch = jobs;
        self
    }

    /// How long the server waits for a heartbeat before it gives a job to another worker. The default is 30 seconds.
    pub fn lease_term(mut self, term: Duration) -> Self {
        self.setup.lease_term = term;
        self
    }

    /// How long running handlers get once the worker is told to stop. The default is 30 seconds.
    pub fn drain_timeout(mut self, timeout: Duration) -> Self {
        self.setup.drain_timeout = timeout.min(FOREVER);
        self
    }

    /// Hands a job with no handler back for this long, so that in a rolling deploy it finds a newer worker. At zero,
    /// the default, such a job is dead-lettered.
    pub fn unknown_task_delay(mut self, delay: Duration) -> Self {
        self.setup.handlers.unknown_task_delay = delay;
        self
    }

    /// Takes the news of outages and lost leases, in place of standard error. It must not block or panic.
    pub fn on_warning(mut self, log: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.setup.on_warning = Box::new(log);
        self
    }

    pub fn stopper(&self) -> Stopper {
        Stopper(self.events.clone())
    }

    /// Works until it is [stopped](Stopper), then drains: it stops claiming, hands back the jobs that it has not
    /// started, and gives running handlers the drain timeout. Those still running are then interrupted, and their
    /// jobs handed back, which spends no attempt. It returns at most six seconds later, and leaves behind the thread
    /// of any handler that has not returned.
    ///
    /// While the server is unreachable, handlers keep running and their outcomes are resent. It is an error if the
    /// settings are invalid, if the server refuses the token or the queue's name, or if jobs were left unreported.
    pub fn run(self) -> Result<()> {
        self.setup.check()?;
        Coordinator::new(Arc::new(self.setup), self.events, self.inbox).run()
    }
}

/// Tells a [`Worker`] to drain, from any thread.
#[derive(Clone, Debug)]
pub struct Stopper(Sender<Event>);

impl Stopper {
    /// Does not wait. It may be called before the worker runs, or after it has ended.
    pub fn stop(&self) {
        _ = self.0.send(Event::Stop);
    }
}
