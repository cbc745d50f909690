use std::collections::VecDeque;
use std::sync::mpsc::Sender;
use std::sync::{Arc, Condvar, Mutex};
use std::{mem, thread};

use super::coordinator::Event;
use super::held::Ticket;
use super::{ActiveJob, Setup};

type Todo = (Ticket, Arc<ActiveJob>);

/// The threads that call handlers. They start as they are needed, and end once this is dropped.
pub(super) struct Runners {
    setup: Arc<Setup>,
    events: Sender<Event>,
    line: Arc<Line>,
    threads: usize,
    /// The jobs that are in line or running.
    pub active: usize,
}

#[derive(Default)]
struct Line {
    state: Mutex<LineState>,
    changed: Condvar,
}

#[derive(Default)]
struct LineState {
    jobs: VecDeque<Todo>,
    closed: bool,
}

impl Runners {
    pub fn new(setup: Arc<Setup>, events: Sender<Event>) -> Self {
        Self { setup, events, line: Arc::default(), threads: 0, active: 0 }
    }

    pub fn start(&mut self, jobs: Vec<Todo>) {
        let count = jobs.len();
        self.active += count;
        self.line.state.lock().unwrap().jobs.extend(jobs);
        for _ in 0..count.min(self.threads) {
            self.line.changed.notify_one();
        }
        while self.threads < self.active.min(self.setup.concurrency) {
            self.threads += 1;
            let (setup, events, line) = (self.setup.clone(), self.events.clone(), self.line.clone());
            thread::spawn(move || {
                while let Some((ticket, job)) = line.next() {
                    _ = events.send(Event::Finished(ticket, setup.handlers.run(&job)));
                }
            });
        }
    }

    /// Takes back the jobs that no thread has started.
    pub fn recall(&mut self) -> VecDeque<Todo> {
        let jobs = mem::take(&mut self.line.state.lock().unwrap().jobs);
        self.active -= jobs.len();
        jobs
    }
}

impl Drop for Runners {
    fn drop(&mut self) {
        *self.line.state.lock().unwrap() = LineState { jobs: VecDeque::new(), closed: true };
        self.line.changed.notify_all();
    }
}

impl Line {
    fn next(&self) -> Option<Todo> {
        let idle = |state: &mut LineState| state.jobs.is_empty() && !state.closed;
        self.changed.wait_while(self.state.lock().unwrap(), idle).unwrap().jobs.pop_front()
    }
}
