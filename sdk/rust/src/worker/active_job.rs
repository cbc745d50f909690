use std::borrow::Borrow;
use std::collections::VecDeque;
use std::fmt::{self, Display};
use std::mem;
use std::ops::Deref;
use std::sync::Mutex;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::coordinator::Event;
use super::{CancelToken, Failure, Interruption};
use crate::limits::{MAX_FOLLOW_UPS, MAX_LOG_LINE_BYTES, MAX_LOG_LINES, MAX_PROGRESS_BYTES, cut};
use crate::types::{Job, Lease};
use crate::{Error, Json, NewJob, Report, Result, json};

/// Ends a handler just before the server ends its lease, so that its error and its last logs can still be reported.
const TIMEOUT_MARGIN: Duration = Duration::from_millis(100);

/// A job as its handler sees it. It dereferences to the [`Job`].
pub struct ActiveJob {
    pub(super) lease: Lease,
    token: CancelToken,
    notes: Mutex<Option<Notes>>,
    follow_ups: Mutex<Vec<Json>>,
    events: Option<Sender<Event>>,
}

/// What has yet to travel in a heartbeat.
#[derive(Default)]
struct Notes {
    progress: Option<Json>,
    logs: VecDeque<String>,
}

impl ActiveJob {
    pub(super) fn new(lease: Lease, events: Option<Sender<Event>>) -> Self {
        let (job, mut token) = (&lease.job, CancelToken::default());
        // Searching is far cheaper than parsing, and few jobs have one.
        if job.metadata.as_str().contains("\"enforce_timeout\"") && job.extras().enforce_timeout {
            let timeout = Duration::from_secs(job.config.timeout_secs.into());
            token.deadline = Some(Instant::now() + timeout.saturating_sub(TIMEOUT_MARGIN));
        }
        Self { lease, token, notes: Mutex::default(), follow_ups: Mutex::default(), events }
    }

    /// Says when the handler should stop. A thread cannot be made to, so a long handler must ask.
    pub fn token(&self) -> &CancelToken {
        &self.token
    }

    /// Records how far the job has come, in up to 16 KiB of JSON. It does not wait for the server, and a later value
    /// replaces one not yet sent, so it may be called often.
    pub fn progress(&self, value: impl Serialize) -> Result<()> {
        let progress = Json::new(value).map_err(|error| error.within("the progress cannot be encoded"))?;
        let size = progress.as_str().len();
        if size > MAX_PROGRESS_BYTES {
            return Err(Error::invalid(format_args!("the progress is {size} bytes, over the limit of 16 KiB")));
        }
        self.note(|notes| notes.progress = Some(progress));
        Ok(())
    }

    /// Adds a line, cut to 1 KiB, to the attempt's log. It does not wait for the server. A job keeps its newest 1000.
    pub fn log(&self, line: impl Display) {
        let line = cut(line.to_string(), MAX_LOG_LINE_BYTES);
        self.note(|notes| {
            if notes.logs.len() == MAX_LOG_LINES {
                notes.logs.pop_front();
            }
            notes.logs.push_back(line);
        });
    }

    /// Has a job created, for the same tenant, in the commit that completes this one and not otherwise. There may be
    /// 100. One that the server refuses fails this job for good.
    pub fn follow_up(&self, job: impl Borrow<NewJob>) -> Result<()> {
        let job = Json::new(job.borrow())?;
        let mut follow_ups = self.follow_ups.lock().unwrap();
        if follow_ups.len() == MAX_FOLLOW_UPS {
            return Err(Error::invalid(format_args!("a job may have at most {MAX_FOLLOW_UPS} follow-ups")));
        }
        follow_ups.push(job);
        Ok(())
    }

    /// Parses the result of an upstream step, given the type that its handler returned, or an entry that the
    /// workflow's context began with. A failure is permanent, since a retry would see the same context.
    pub fn step_result<'a, T: Deserialize<'a>>(&'a self, step: &str) -> Result<T, Failure> {
        let context = json::member(self.payload.as_raw(), "_context");
        context.and_then(|context| json::step_result(context, step)).map_err(Failure::permanent)
    }

    /// Is [`ActiveJob::step_result`] for a fan-out. The results are in the order of the items.
    pub fn fan_out_results<T: DeserializeOwned>(&self, step: &str) -> Result<Vec<T>, Failure> {
        #[derive(Deserialize)]
        struct FanOut {
            results: Vec<Json>,
        }
        let FanOut { results } = self.step_result(step)?;
        let parsed: Result<_> = results.iter().map(Json::parse_result).collect();
        parsed.map_err(|error| Failure::permanent(format_args!("a result of step {step:?}: {error}")))
    }

    fn note(&self, edit: impl FnOnce(&mut Notes)) {
        let mut notes = self.notes.lock().unwrap();
        if let (None, Some(events)) = (&*notes, &self.events) {
            _ = events.send(Event::Noted);
        }
        edit(notes.get_or_insert_default());
    }

    /// Returns a heartbeat with the unsent notes, if there are any.
    pub(super) fn take_notes(&self, term: Duration) -> Option<Report> {
        let notes = self.notes.lock().unwrap().take()?;
        let mut report = Report::heartbeat(&self.lease, term);
        (report.progress, report.logs) = (notes.progress, notes.logs.into());
        Some(report)
    }

    pub(super) fn take_follow_ups(&self) -> Vec<Json> {
        mem::take(&mut self.follow_ups.lock().unwrap())
    }

    pub(super) fn is_timed(&self) -> bool {
        self.token.deadline.is_some()
    }

    /// Is the outcome of a job that the worker gives up on. Only its own timeout is held against it.
    pub(super) fn abandoned(&self) -> Report {
        match self.token.check() {
            Err(cause @ Interruption::TimedOut) => Report::fail(&self.lease, cause),
            _ => Report::release(&self.lease, Duration::ZERO),
        }
    }
}

/// Is for calling a handler in a unit test.
impl From<Job> for ActiveJob {
    fn from(job: Job) -> Self {
        Self::new(Lease { job, lease_token: String::new() }, None)
    }
}

impl Deref for ActiveJob {
    type Target = Job;

    fn deref(&self) -> &Job {
        &self.lease.job
    }
}

impl fmt::Debug for ActiveJob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.lease.job, f) // without the lease's token
    }
}
