use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use super::{ActiveJob, Failure, Interruption, Setup};
use crate::limits::fitting;
use crate::types::{JobStatus, ReportResult};
use crate::{ErrorKind, Report};

/// Names one delivery. A job that was lost may come back while its first handler still runs.
pub(super) type Ticket = u64;

/// A report, and the delivery that it is about.
pub(super) type Entry = (Ticket, Report);

/// Every job from its claim until the server acknowledges its outcome.
pub(super) struct Held {
    setup: Arc<Setup>,
    jobs: HashMap<Ticket, Holding>,
    last_ticket: Ticket,
    outbox: VecDeque<Farewell>,
}

struct Holding {
    job: Arc<ActiveJob>,
    concluded: bool,
    /// A job has one report of its own in flight at a time, so its lines stay in order and precede its outcome.
    noting: bool,
    behind_notes: Option<Box<Farewell>>,
}

/// A job's last reports, which travel together.
struct Farewell {
    ticket: Ticket,
    notes: Option<Report>,
    outcome: Report,
}

impl Held {
    pub fn new(setup: Arc<Setup>) -> Self {
        Self { setup, jobs: HashMap::new(), last_ticket: 0, outbox: VecDeque::new() }
    }

    pub fn add(&mut self, job: Arc<ActiveJob>) -> Ticket {
        self.last_ticket += 1;
        self.jobs.insert(self.last_ticket, Holding { job, concluded: false, noting: false, behind_notes: None });
        self.last_ticket
    }

    pub fn count(&self) -> usize {
        self.jobs.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Ticket, &ActiveJob)> {
        self.jobs.iter().map(|(&ticket, holding)| (ticket, &*holding.job))
    }

    /// Counts the outcomes that are ready to go.
    pub fn outcomes(&self) -> usize {
        self.outbox.len()
    }

    /// Queues a job's outcome, unless the job is lost or already has one.
    pub fn conclude(&mut self, ticket: Ticket, outcome: Report) {
        let Some(holding) = self.jobs.get_mut(&ticket).filter(|holding| !holding.concluded) else { return };
        holding.concluded = true;
        let farewell = Farewell { ticket, notes: holding.job.take_notes(self.setup.lease_term), outcome };
        if holding.noting {
            holding.behind_notes = Some(Box::new(farewell));
        } else {
            self.outbox.push_back(farewell);
        }
    }

    /// Takes what one exchange can carry from the outbox.
    pub fn take_outcomes(&mut self) -> Vec<Entry> {
        let count = fitting(self.outbox.iter().map(|Farewell { notes, outcome, .. }| match notes {
            Some(notes) => (2, notes.size() + outcome.size()),
            None => (1, outcome.size()),
        }));
        let entries = |Farewell { ticket, notes, outcome }| {
            notes.into_iter().chain([outcome]).map(move |report| (ticket, report))
        };
        self.outbox.drain(..count).flat_map(entries).collect()
    }

    pub fn heartbeats(&self) -> Vec<Entry> {
        self.iter().map(|(ticket, job)| (ticket, Report::heartbeat(&job.lease, self.setup.lease_term))).collect()
    }

    /// Takes the notes that may go now. Each must be followed by [`Held::notes_answered`].
    pub fn take_notes(&mut self) -> Vec<Entry> {
        let free = self.jobs.iter_mut().filter(|(_, holding)| !holding.concluded && !holding.noting);
        free.filter_map(|(&ticket, holding)| {
            let notes = holding.job.take_notes(self.setup.lease_term)?;
            holding.noting = true;
            Some((ticket, notes))
        })
        .collect()
    }

    pub fn notes_answered(&mut self, ticket: Ticket) {
        if let Some(holding) = self.jobs.get_mut(&ticket) {
            holding.noting = false;
            self.outbox.extend(holding.behind_notes.take().map(|farewell| *farewell));
        }
    }

    pub fn answered(&mut self, ticket: Ticket, report: &Report, answer: &ReportResult) {
        match report.action {
            "heartbeat" => self.heartbeat_answered(ticket, answer),
            action => self.outcome_answered(ticket, action, answer),
        }
    }

    fn heartbeat_answered(&mut self, ticket: Ticket, answer: &ReportResult) {
        let Some(Holding { job, concluded, .. }) = self.jobs.get(&ticket) else { return };
        let cause = match answer.refusal() {
            Some(error) if error.kind() == ErrorKind::Invalid => {
                return self.setup.warn(format_args!("heartbeat for job {} refused: {error}", job.id));
            }
            _ if *concluded => return, // the heartbeat crossed the job's own report
            Some(error) if matches!(error.kind(), ErrorKind::Conflict | ErrorKind::NotFound) => {
                self.setup.warn(format_args!("lease on job {} lost: {error}", job.id));
                Interruption::Lost
            }
            _ if answer.status == Some(JobStatus::Cancelled) => Interruption::Cancelled,
            _ => return,
        };
        job.token().cancel(cause);
        self.jobs.remove(&ticket);
    }

    fn outcome_answered(&mut self, ticket: Ticket, action: &str, answer: &ReportResult) {
        match (answer.refusal(), self.jobs.get(&ticket)) {
            // Running the job again would only make the same report.
            (Some(error), Some(Holding { job, .. })) if error.kind() == ErrorKind::Invalid && action != "fail" => {
                let failure = Failure::permanent(format_args!("the server refused to {action} the job: {error}"));
                let outcome = Report::fail(&job.lease, failure);
                return self.outbox.push_back(Farewell { ticket, notes: None, outcome });
            }
            (Some(error), _) => self.setup.warn(format_args!("outcome of job {} discarded: {error}", answer.job_id)),
            (None, _) => {}
        }
        self.jobs.remove(&ticket);
    }
}
