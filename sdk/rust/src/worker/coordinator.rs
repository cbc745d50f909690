use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

use super::courier::Courier;
use super::dispatch::{Flight, Lane, Traffic};
use super::held::{Held, Ticket};
use super::runners::Runners;
use super::shutdown::Phase;
use super::{ActiveJob, Interruption, Setup};
use crate::http::FOREVER;
use crate::types::{ExchangeReply, Lease};
use crate::{Error, Report, Result};

/// How long progress and logs wait for more to join them.
const NOTES_DELAY: Duration = Duration::from_millis(100);

pub(super) enum Event {
    Finished(Ticket, Report),
    Landed(Flight, Result<ExchangeReply>),
    /// A handler has progress or logs to send.
    Noted,
    Stop,
}

/// The state of a running worker.
pub(super) struct Coordinator {
    pub setup: Arc<Setup>,
    pub events: Sender<Event>,
    pub inbox: Receiver<Event>,
    pub held: Held,
    pub runners: Runners,
    pub courier: Courier,
    pub traffic: Traffic,
    /// The setting's, or none while jobs have enforced timeouts.
    pub prefetch: usize,
    pub phase: Phase,
    pub phase_ends: Instant,
    pub refusal: Option<Error>,
    heartbeats_due: Instant,
    notes_due: Option<Instant>,
}

impl Coordinator {
    pub fn new(setup: Arc<Setup>, events: Sender<Event>, inbox: Receiver<Event>) -> Self {
        Self {
            held: Held::new(setup.clone()),
            runners: Runners::new(setup.clone(), events.clone()),
            courier: Courier::new(setup.clone()),
            traffic: Traffic::default(),
            prefetch: setup.prefetch,
            phase: Phase::Working,
            phase_ends: Instant::now() + FOREVER,
            refusal: None,
            heartbeats_due: Instant::now() + setup.heartbeat_interval(),
            notes_due: None,
            setup,
            events,
            inbox,
        }
    }

    pub fn run(mut self) -> Result<()> {
        loop {
            self.gather();
            self.keep_time();
            self.skip_idle_phases();
            if self.phase == Phase::Stopped {
                break;
            }
            self.send_outcomes();
            self.poll();

            let next = self.heartbeats_due.min(self.phase_ends).min(self.notes_due.unwrap_or(self.phase_ends));
            if let Ok(event) = self.inbox.recv_timeout(next.saturating_duration_since(Instant::now())) {
                self.handle(event);
            }
        }
        self.courier.closed.cancel(Interruption::Stopped);
        match (self.refusal, self.held.count()) {
            (Some(refusal), _) => Err(refusal),
            (None, 0) => Ok(()),
            (None, left) => {
                Err(Error::unavailable(format!("{left} jobs were left unreported until their leases expire")))
            }
        }
    }

    pub fn handle(&mut self, event: Event) {
        match event {
            Event::Finished(ticket, outcome) => {
                self.runners.active -= 1;
                self.held.conclude(ticket, outcome);
            }
            Event::Landed(flight, reply) => self.land(flight, reply),
            Event::Noted => self.expect_notes(),
            Event::Stop => self.advance_to(Phase::Draining),
        }
    }

    fn expect_notes(&mut self) {
        self.notes_due.get_or_insert_with(|| Instant::now() + NOTES_DELAY);
    }

    fn keep_time(&mut self) {
        let now = Instant::now();
        if now >= self.heartbeats_due {
            self.heartbeats_due = now + self.setup.heartbeat_interval();
            self.send_all(Lane::Heartbeats, self.held.heartbeats());
            if !self.held.iter().any(|(_, job)| job.is_timed()) {
                self.prefetch = self.setup.prefetch;
            }
        }
        if self.notes_due.take_if(|due| now >= *due).is_some() {
            let notes = self.held.take_notes();
            self.send_all(Lane::Notes, notes);
        }
        if now >= self.phase_ends {
            self.advance_to(self.phase.next());
        }
    }

    fn land(&mut self, flight: Flight, reply: Result<ExchangeReply>) {
        self.traffic.landed(&flight);
        let reply = match reply {
            Ok(reply) => reply,
            Err(error) => return self.abort_if_refused(error),
        };
        self.admit(reply.jobs);
        for ((&ticket, report), answer) in flight.tickets.iter().zip(&flight.reports).zip(&reply.reports) {
            self.held.answered(ticket, report, answer);
            if flight.lane == Lane::Notes {
                self.held.notes_answered(ticket);
                self.expect_notes(); // any that were made meanwhile
            }
        }
    }

    fn admit(&mut self, leases: Vec<Lease>) {
        let mut admitted = Vec::with_capacity(leases.len());
        for lease in leases {
            let job = Arc::new(ActiveJob::new(lease, Some(self.events.clone())));
            let ticket = self.held.add(job.clone());
            // Its time runs from the claim, so it starts now or goes back. Claiming ahead would only fetch it again.
            let would_wait = job.is_timed() && self.runners.active + admitted.len() >= self.setup.concurrency;
            if job.is_timed() {
                self.prefetch = 0;
            }
            if self.phase == Phase::Working && !would_wait {
                admitted.push((ticket, job));
            } else {
                self.held.conclude(ticket, Report::release(&job.lease, Duration::ZERO));
            }
        }
        self.runners.start(admitted);
    }
}
