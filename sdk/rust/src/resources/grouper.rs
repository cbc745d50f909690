use std::collections::{BTreeMap, VecDeque};
use std::sync::{Mutex, mpsc};

use serde::Deserialize;

use crate::error::check_answers;
use crate::http::Api;
use crate::limits::fitting;
use crate::types::Enqueued;
use crate::{Error, ErrorKind, Json, Result};

/// Lets one group be committed while the next is on its way. More would only make the groups smaller.
const GROUPS_IN_FLIGHT: usize = 2;

/// Turns concurrent creates into shared requests, with no thread of its own: one of each group's callers sends it.
pub(crate) struct Grouper {
    /// "jobs" or "workflows".
    collection: &'static str,
    line: Mutex<Line>,
}

#[derive(Default)]
struct Line {
    waiting: VecDeque<Caller>,
    in_flight: usize,
}

struct Caller {
    item: Json,
    inbox: mpsc::Sender<Turn>,
}

enum Turn {
    Lead(Vec<Caller>),
    Answered(Result<Enqueued>),
}

impl Grouper {
    pub(crate) fn new(collection: &'static str) -> Self {
        Self { collection, line: Mutex::default() }
    }

    pub(super) fn enqueue(&self, api: &Api, item: Json) -> Result<Enqueued> {
        let (inbox, turns) = mpsc::channel();
        self.update(|line| line.waiting.push_back(Caller { item, inbox }));
        for turn in turns {
            match turn {
                Turn::Answered(answer) => return answer,
                Turn::Lead(group) => {
                    let _flight = Flight(self);
                    send(api, self.collection, &group);
                }
            }
        }
        Err(Error::unavailable("the thread that was sending the request panicked"))
    }

    /// Changes the line, then gives any free slot to the callers at its head.
    fn update(&self, change: impl FnOnce(&mut Line)) {
        let mut line = self.line.lock().unwrap();
        change(&mut line);
        while line.in_flight < GROUPS_IN_FLIGHT && !line.waiting.is_empty() {
            let size = fitting(line.waiting.iter().map(|caller| (1, caller.item.as_str().len())));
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

fn send(api: &Api, collection: &str, group: &[Caller]) {
    let answers = match create_each(api, collection, group) {
        Ok(answers) => answers,
        // Nothing was stored. Halving finds the item at fault, or a size that the server takes.
        Err(error) if error.kind() == ErrorKind::Invalid && group.len() > 1 => {
            return group.chunks(group.len().div_ceil(2)).for_each(|half| send(api, collection, half));
        }
        Err(error) => vec![Err(error); group.len()],
    };
    for (caller, answer) in group.iter().zip(answers) {
        caller.inbox.send(Turn::Answered(answer)).expect("a caller waits until it is answered");
    }
}

fn create_each(api: &Api, collection: &str, group: &[Caller]) -> Result<Vec<Result<Enqueued>>> {
    #[derive(Deserialize)]
    struct Reply {
        results: Vec<Answer>,
    }
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Answer {
        #[serde(alias = "job_id", alias = "workflow_id")]
        id: Option<String>,
        duplicate: bool,
        error: String,
    }
    let items: Vec<_> = group.iter().map(|caller| &caller.item).collect();
    let Reply { results } = api.post(&[collection, "each"]).body(BTreeMap::from([(collection, items)])).fetch_once()?;
    check_answers(results.len(), group.len())?;
    let outcome = |Answer { id, duplicate, error }| match id {
        Some(id) => Ok(Enqueued { id, duplicate }),
        None => Err(Error::refusal(400, error)),
    };
    Ok(results.into_iter().map(outcome).collect())
}
