//! When the coordinator starts an exchange, and what goes in it.

use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::{Duration, Instant};

use super::coordinator::{Coordinator, Event};
use super::courier::{Courier, PollEnd};
use super::held::{Entry, Ticket};
use super::shutdown::Phase;
use crate::limits::{MAX_ITEMS, fitting};
use crate::types::ExchangeReply;
use crate::{Report, Result};

/// Outcomes are gathered for as long as they come less than the gap apart, up to the limit.
const GATHER_GAP: Duration = Duration::from_micros(50);
const GATHER_LIMIT: Duration = Duration::from_millis(5);

/// The purpose of an exchange. Lanes never wait for each other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lane {
    /// Outcomes, and a claim for the room that they freed.
    Outcomes,
    /// A claim that waits for work.
    Poll,
    Heartbeats,
    /// Heartbeats with progress and logs.
    Notes,
}

/// An exchange on its way.
pub(super) struct Flight {
    pub lane: Lane,
    pub tickets: Vec<Ticket>,
    pub reports: Vec<Report>,
    pub max_jobs: usize,
}

/// What is in flight.
#[derive(Default)]
pub(super) struct Traffic {
    outcomes: usize,
    poll: Option<Sender<PollEnd>>,
    /// The room that is promised to claims.
    claiming: usize,
}

impl Traffic {
    pub fn landed(&mut self, flight: &Flight) {
        self.claiming -= flight.max_jobs;
        match flight.lane {
            Lane::Outcomes => self.outcomes -= 1,
            Lane::Poll => self.poll = None,
            Lane::Heartbeats | Lane::Notes => {}
        }
    }

    pub fn interrupt_poll(&self) {
        if let Some(poll) = &self.poll {
            _ = poll.send(PollEnd::Interrupted);
        }
    }

    /// Says that no outcome or claim awaits an answer.
    pub fn is_settled(&self) -> bool {
        self.outcomes == 0 && self.poll.is_none()
    }
}

impl Coordinator {
    fn capacity(&self) -> usize {
        self.setup.concurrency.saturating_add(self.prefetch)
    }

    /// Is how many jobs the next exchange may claim. A job gives up its place as soon as its outcome is on its way.
    fn room(&self) -> usize {
        let taken = self.runners.active + self.held.outcomes() + self.traffic.claiming;
        if self.phase == Phase::Working { self.capacity().saturating_sub(taken).min(MAX_ITEMS) } else { 0 }
    }

    /// Outcomes go at once if none are in flight. Otherwise they wait for that answer, as in a group commit, unless
    /// they fill an exchange of their own: then one is committed while the next is on its way.
    fn may_report(&self) -> bool {
        match self.traffic.outcomes {
            0 => self.held.outcomes() > 0,
            1 => self.held.outcomes() >= (self.capacity() / 2).clamp(1, MAX_ITEMS),
            _ => false,
        }
    }

    /// The claiming is left to the next outcomes, if there are any.
    fn may_poll(&self) -> bool {
        self.traffic.poll.is_none() && self.held.outcomes() == 0 && self.room() > 0
    }

    /// Takes the events that have come, and waits for more while the runners keep finishing jobs. An exchange costs
    /// about the same whatever it carries, so sending one for the first of a burst would waste it.
    pub(super) fn gather(&mut self) {
        let began = Instant::now();
        while began.elapsed() < GATHER_LIMIT {
            let in_burst = self.runners.active > 0 && self.held.outcomes() < MAX_ITEMS;
            let gap = if in_burst && (self.may_report() || self.may_poll()) { GATHER_GAP } else { Duration::ZERO };
            let Ok(event) = self.inbox.recv_timeout(gap) else { return };
            self.handle(event);
        }
    }

    pub(super) fn send_outcomes(&mut self) {
        while self.may_report() {
            let outcomes = self.held.take_outcomes();
            self.traffic.outcomes += 1;
            self.launch(Lane::Outcomes, outcomes, self.room(), Courier::carry);
        }
    }

    pub(super) fn poll(&mut self) {
        if self.may_poll() {
            let (end, ended) = mpsc::channel();
            self.traffic.poll = Some(end.clone());
            self.launch(Lane::Poll, Vec::new(), self.room(), |courier, flight| {
                courier.poll(flight.max_jobs, end, ended)
            });
        }
    }

    pub(super) fn send_all(&mut self, lane: Lane, mut entries: Vec<Entry>) {
        while !entries.is_empty() {
            let count = fitting(entries.iter().map(|(_, report)| (1, report.size())));
            self.launch(lane, entries.drain(..count).collect(), 0, Courier::carry);
        }
    }

    fn launch(
        &mut self,
        lane: Lane,
        entries: Vec<Entry>,
        max_jobs: usize,
        fly: impl FnOnce(&Courier, &Flight) -> Result<ExchangeReply> + Send + 'static,
    ) {
        self.traffic.claiming += max_jobs;
        let (tickets, reports) = entries.into_iter().unzip();
        let (flight, courier, events) =
            (Flight { lane, tickets, reports, max_jobs }, self.courier.clone(), self.events.clone());
        thread::spawn(move || {
            let reply = fly(&courier, &flight);
            _ = events.send(Event::Landed(flight, reply));
        });
    }
}
