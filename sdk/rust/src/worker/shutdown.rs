//! How the coordinator stops.

use std::time::{Duration, Instant};

use super::Interruption;
use super::coordinator::Coordinator;
use super::courier::is_refusal;
use crate::{Error, ErrorKind, Report};

/// How long each phase after the drain may last.
const GRACE: Duration = Duration::from_secs(3);

/// How far a worker is on its way to stopping. It moves on when its time is up, or it has nothing left to wait for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Phase {
    Working,
    /// Nothing new starts, and handlers may finish.
    Draining,
    /// Handlers are interrupted, and may return.
    Interrupting,
    /// Every job has an outcome, and the server may answer.
    Closing,
    Stopped,
}

impl Phase {
    pub fn next(self) -> Self {
        match self {
            Self::Working => Self::Draining,
            Self::Draining => Self::Interrupting,
            Self::Interrupting => Self::Closing,
            Self::Closing | Self::Stopped => Self::Stopped,
        }
    }
}

impl Coordinator {
    /// Enters each phase up to the target.
    pub(super) fn advance_to(&mut self, target: Phase) {
        while self.phase < target {
            self.phase = self.phase.next();
            self.phase_ends = Instant::now() + GRACE;
            match self.phase {
                Phase::Draining => {
                    self.phase_ends = Instant::now() + self.setup.drain_timeout;
                    self.traffic.interrupt_poll();
                    for (ticket, job) in self.runners.recall() {
                        self.held.conclude(ticket, Report::release(&job.lease, Duration::ZERO));
                    }
                }
                Phase::Interrupting => self.held.iter().for_each(|(_, job)| job.token().cancel(Interruption::Stopped)),
                Phase::Closing => {
                    let abandoned: Vec<_> = self.held.iter().map(|(ticket, job)| (ticket, job.abandoned())).collect();
                    for (ticket, outcome) in abandoned {
                        self.held.conclude(ticket, outcome);
                    }
                }
                Phase::Working | Phase::Stopped => {}
            }
        }
    }

    pub(super) fn skip_idle_phases(&mut self) {
        // After a refusal, nothing that is held can be reported.
        let reported = self.held.count() == 0 || self.refusal.is_some();
        if self.phase > Phase::Working && self.runners.active == 0 && (reported || self.phase == Phase::Interrupting) {
            self.advance_to(Phase::Closing);
        }
        if self.phase == Phase::Closing && reported && self.traffic.is_settled() {
            self.advance_to(Phase::Stopped);
        }
    }

    /// Stops a worker that the server will not serve. There is no drain, since its leases can no longer be kept.
    pub(super) fn abort_if_refused(&mut self, error: Error) {
        if is_refusal(&error) {
            let blames_token = error.kind() != ErrorKind::Invalid;
            self.refusal.get_or_insert(if blames_token { error.within("check the worker token") } else { error });
            self.advance_to(Phase::Interrupting);
        }
    }
}
