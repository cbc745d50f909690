use std::collections::VecDeque;
use std::sync::{Mutex, mpsc};

use serde::Deserialize;

use super::enqueue::Batch;
use crate::error::check_answers;
use crate::http::Api;
use crate::limits::fitting;
use crate::types::Enqueued;
use crate::{Error, ErrorKind, Json, Result};

/// Lets one group be committed while the next is on its way. More would only make the groups smaller.
const GROUPS_IN_FLIGHT: usize = 2;

/// Turns concurrent enqueues into shared requests, with no thread of its own: one of each group's callers sends it.
#[derive(Default)]
pub(crate) struct Grouper(Mutex<Line>);

#[derive(Default)]
struct Line {
    waiting: VecDeque<Caller>,
    in_flight: usize,
}

struct Caller {
    job: Json,
    inbox: mpsc::Sender<Turn>,
}

enum Turn {
    Lead(Vec<Caller>),
    Answered(Result<Enqueued>),
}

impl Grouper {
    pub(super) fn enqueue(&self, api: &Api, job: Json) -> Result<Enqueued> {
        let (inbox, turns) = mpsc::channel();
        self.update(|line| line.waiting.push_back(Caller { job, inbox }));
        for turn in turns {
            match turn {
                Turn::Answered(answer) => return answer,
                Turn::Lead(group) => {
                    let _flight = Flight(self);
                    send(api, &group);
                }
            }
        }
        Err(Error::unavailable("the thread that was sending the job panicked"))
    }

    /// Changes the line, then gives any free slot to the callers at its head.
    fn update(&self, change: impl FnOnce(&mut Line)) {
        let mut line = self.0.lock().unwrap();
        change(&mut line);
        while line.in_flight < GROUPS_IN_FLIGHT && !line.waiting.is_empty() {
            let size = fitting(line.waiting.iter().map(|caller| (1, caller.job.as_str().len())));
            let group: Vec<_> = line.waiting.drain(..size).collect();
            line.in_flight += 1;
            group[0].inbox.clone().send(Turn::Lead(group)).expect("a caller waits until it is answered");
        }
    }
}

/// Frees its slot even if an HTTP middleware panics.
struct Flight<'a>(&'a Grouper);

impl Drop for Flight<'_> {
    fn drop(&mut self) {
        self.0.update(|line| line.in_flight -= 1);
    }
}

fn send(api: &Api, group: &[Caller]) {
    let answers = match create_each(api, group) {
        Ok(answers) => answers,
        // Nothing was stored. Halving finds the job at fault, or a size that the server takes.
        Err(error) if error.kind() == ErrorKind::Invalid && group.len() > 1 => {
            return group.chunks(group.len().div_ceil(2)).for_each(|half| send(api, half));
        }
        Err(error) => vec![Err(error); group.len()],
    };
    for (caller, answer) in group.iter().zip(answers) {
        caller.inbox.send(Turn::Answered(answer)).expect("a caller waits until it is answered");
    }
}

fn create_each(api: &Api, group: &[Caller]) -> Result<Vec<Result<Enqueued>>> {
    #[derive(Deserialize)]
    struct Reply {
        results: Vec<Answer>,
    }
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Answer {
        job_id: Option<String>,
        duplicate: bool,
        error: String,
    }
    let jobs: Vec<_> = group.iter().map(|caller| &caller.job).collect();
    let Reply { results } = api.post(&["jobs", "each"]).body(Batch { jobs: &jobs }).fetch_once()?;
    check_answers(results.len(), jobs.len())?;
    let outcome = |Answer { job_id, duplicate, error }| match job_id {
        Some(id) => Ok(Enqueued { id, duplicate }),
        None => Err(Error::refusal(400, error)),
    };
    Ok(results.into_iter().map(outcome).collect())
}
