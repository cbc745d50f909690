use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use super::dispatch::{Flight, Lane};
use super::{CancelToken, Setup};
use crate::http::{FOREVER, pause, random_id};
use crate::limits::LONG_POLL;
use crate::resources::Claim;
use crate::types::{ExchangeReply, ReportResult};
use crate::{Error, ErrorKind, Report, Result};

/// Sends an exchange until it is answered, in such a way that a lost reply loses no job.
#[derive(Clone)]
pub(super) struct Courier {
    setup: Arc<Setup>,
    /// Is cancelled once the worker has ended.
    pub closed: CancelToken,
}

pub(super) enum PollEnd {
    Returned(Result<ExchangeReply>),
    Interrupted,
}

/// Says whether an exchange failed in a way that resending cannot change.
pub(super) fn is_refusal(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Invalid | ErrorKind::Unauthorized | ErrorKind::Forbidden)
}

impl Courier {
    pub fn new(setup: Arc<Setup>) -> Self {
        Self { setup, closed: CancelToken::default() }
    }

    pub fn carry(&self, flight: &Flight) -> Result<ExchangeReply> {
        // After a term, newer heartbeats have taken over.
        let worthwhile = if flight.lane == Lane::Heartbeats { self.setup.lease_term } else { FOREVER };
        self.deliver(&flight.reports, flight.max_jobs, Instant::now() + worthwhile)
    }

    /// Waits for work. A blocked request cannot be recalled, so it gets a thread of its own, and an interrupted poll
    /// leaves it behind: the resend closes its claim, and returns whatever it took.
    pub fn poll(&self, max_jobs: usize, end: Sender<PollEnd>, ended: Receiver<PollEnd>) -> Result<ExchangeReply> {
        let claim = Claim { wait: self.patience(), ..self.claim(max_jobs) };
        let (courier, sent) = (self.clone(), claim.clone());
        thread::spawn(move || _ = end.send(PollEnd::Returned(courier.claim_once(&[], &sent))));
        match ended.recv() {
            Ok(PollEnd::Returned(reply)) => self.settle(&[], claim, reply),
            _ => self.resend(&[], claim),
        }
    }

    fn deliver(&self, reports: &[Report], max_jobs: usize, until: Instant) -> Result<ExchangeReply> {
        let reply = if max_jobs == 0 {
            self.insist(reports, &Claim::default(), until)
        } else {
            let claim = self.claim(max_jobs);
            let reply = self.claim_once(reports, &claim);
            self.settle(reports, claim, reply)
        };
        match reply {
            Err(error) if error.kind() == ErrorKind::Invalid => self.split(reports, &error, until),
            reply => reply,
        }
    }

    /// Finds the report at fault in a request that was refused whole, by a proxy's size limit perhaps.
    fn split(&self, reports: &[Report], refusal: &Error, until: Instant) -> Result<ExchangeReply> {
        let mut reply = ExchangeReply::default();
        if let [Report { job_id, .. }] = reports {
            let (code, error) = (refusal.status().unwrap_or(400), Some(refusal.message.clone()));
            reply.reports.push(ReportResult { job_id: job_id.clone(), code, status: None, error });
            return Ok(reply);
        }
        for half in reports.chunks(reports.len().div_ceil(2)) {
            reply.reports.extend(self.deliver(half, 0, until)?.reports);
        }
        Ok(reply)
    }

    fn claim(&self, max_jobs: usize) -> Claim {
        Claim { max_jobs, term: self.setup.lease_term, id: Some(random_id()), ..Claim::default() }
    }

    fn claim_once(&self, reports: &[Report], claim: &Claim) -> Result<ExchangeReply> {
        self.setup.client.leases().exchange_once(&self.setup.queue, reports, claim, claim.wait + self.patience())
    }

    /// Asks what became of a claim that got no answer.
    fn settle(&self, reports: &[Report], claim: Claim, reply: Result<ExchangeReply>) -> Result<ExchangeReply> {
        match reply {
            Err(error) if !is_refusal(&error) => {
                self.setup.warn(format_args!("claim failed: {error}"));
                self.pause(0, error)?; // or a server that fails claims but answers resends would be hammered
                self.resend(reports, claim)
            }
            answer => answer,
        }
    }

    fn resend(&self, reports: &[Report], claim: Claim) -> Result<ExchangeReply> {
        self.insist(reports, &Claim { resend: true, wait: Duration::ZERO, ..claim }, Instant::now() + FOREVER)
    }

    fn insist(&self, reports: &[Report], claim: &Claim, until: Instant) -> Result<ExchangeReply> {
        let Setup { client, queue, .. } = &*self.setup;
        let mut failures = 0;
        loop {
            let timeout = client.worker.timeout.min(until.saturating_duration_since(Instant::now()));
            match client.leases().exchange_once(queue, reports, claim, timeout) {
                Err(error) if !is_refusal(&error) && Instant::now() < until => {
                    if failures % 60 == 0 {
                        self.setup.warn(format_args!("no answer from the server, still trying: {error}"));
                    }
                    self.pause(failures, error)?;
                    failures += 1;
                }
                answer => return answer,
            }
        }
    }

    /// Stays well within the one term of grace that leases get after an outage. If the worker ends, the error stands.
    fn pause(&self, failures: u32, error: Error) -> Result<()> {
        let limit = (self.setup.lease_term / 5).min(Duration::from_secs(1));
        self.closed.sleep(pause(failures, &error, limit)).map_err(|_| error)
    }

    /// Is how long a poll waits for work, and how much longer any claim may take before we ask what became of it.
    /// Twice that is still within the term of a lease whose reply vanished without a trace.
    fn patience(&self) -> Duration {
        Duration::from_secs(self.setup.heartbeat_interval().as_secs().max(1)).min(LONG_POLL)
    }
}
