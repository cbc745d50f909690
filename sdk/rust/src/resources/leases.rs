use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::error::check_answers;
use crate::http::{Api, Call};
use crate::limits::whole_secs;
use crate::types::{ExchangeReply, JobStatus, Lease};
use crate::{Error, Failure, Report, Result};

/// The calls made with the worker token. Most programs want a [`Worker`](crate::Worker), which makes them itself.
#[derive(Clone, Copy)]
pub struct Leases<'a> {
    pub(crate) api: &'a Api,
}

/// A request for jobs. The default asks for none. Durations round up to whole seconds.
#[derive(Clone, Debug)]
pub struct Claim {
    pub max_jobs: usize,
    /// How long the leases last without a heartbeat. The default is 30 seconds.
    pub term: Duration,
    /// How long to wait for a job, up to 30 seconds. An exchange with reports does not wait.
    pub wait: Duration,
    /// Names an exchange's claim, and must be new for each.
    pub id: Option<String>,
    /// Asks what became of the claim with this id: it returns the leases that it holds, and takes no more.
    pub resend: bool,
}

impl Default for Claim {
    fn default() -> Self {
        Self { max_jobs: 0, term: Duration::from_secs(30), wait: Duration::ZERO, id: None, resend: false }
    }
}

#[derive(Serialize)]
struct Request<'a> {
    reports: &'a [Report],
    max_jobs: usize,
    lease_secs: u64,
    wait_secs: u64,
    claim_id: Option<&'a str>,
    resend: bool,
}

impl<'a> Leases<'a> {
    /// Claims from 1 to 100 jobs. If the answer is lost, so are they until their leases expire; an
    /// [exchange](Leases::exchange) can avoid that.
    pub fn acquire(self, queue: &str, claim: &Claim) -> Result<Vec<Lease>> {
        #[derive(Deserialize)]
        struct Reply {
            jobs: Vec<Lease>,
        }
        Ok(self.claim(queue, "lease", &[], claim).fetch::<Reply>()?.jobs)
    }

    /// Makes the lease last for `term` from now, and says whether the job is running or was cancelled.
    pub fn heartbeat(self, lease: &Lease, term: Duration) -> Result<JobStatus> {
        #[derive(Deserialize)]
        struct Reply {
            status: JobStatus,
        }
        Ok(self.report(&Report::heartbeat(lease, term)).fetch::<Reply>()?.status)
    }

    /// Sends a [`Report::complete`].
    pub fn complete(self, lease: &Lease, result: impl Serialize) -> Result<()> {
        self.report(&Report::complete(lease, result)?).send()
    }

    /// Sends a [`Report::fail`].
    pub fn fail(self, lease: &Lease, failure: impl Into<Failure>) -> Result<()> {
        match Report::fail(lease, failure) {
            report if report.action == "fail" => self.report(&report).send(),
            _ => Err(Error::invalid("only an exchange can snooze a job")),
        }
    }

    /// Reports on some jobs and claims others, in one commit. A bad report fails alone.
    pub fn exchange(self, queue: &str, reports: &[Report], claim: &Claim) -> Result<ExchangeReply> {
        let timeout = self.api.timeout.saturating_add(claim.wait);
        self.api.retry(claim.max_jobs == 0 || claim.resend, || self.exchange_once(queue, reports, claim, timeout))
    }

    pub(crate) fn exchange_once(
        self,
        queue: &str,
        reports: &[Report],
        claim: &Claim,
        timeout: Duration,
    ) -> Result<ExchangeReply> {
        let reply: ExchangeReply = self.claim(queue, "exchange", reports, claim).timeout(timeout).fetch()?;
        check_answers(reply.reports.len(), reports.len())?;
        Ok(reply)
    }

    fn claim(self, queue: &str, route: &str, reports: &[Report], claim: &Claim) -> Call<'a> {
        self.api.post(&["queues", queue, route]).waiting(claim.wait).body(Request {
            reports,
            max_jobs: claim.max_jobs,
            lease_secs: whole_secs(claim.term),
            wait_secs: whole_secs(claim.wait),
            claim_id: claim.id.as_deref(),
            resend: claim.resend,
        })
    }

    fn report(self, report: &Report) -> Call<'a> {
        self.api.post(&["jobs", &report.job_id, report.action]).body(report).repeatable(true)
    }
}
