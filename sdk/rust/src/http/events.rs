use std::io::{BufRead, BufReader, Read};
use std::thread;
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;

use super::call::foreign;
use super::retry::{FIRST_PAUSE, MAX_PAUSE};
use super::{Call, FOREVER, pause};
use crate::{Error, ErrorKind, Result};

/// A stream is reopened this often, which bounds how long a dead connection goes unnoticed.
const CONNECTION_LIFE: Duration = Duration::from_secs(60);

type Connection = BufReader<Box<dyn Read + Send + Sync>>;

/// A stream of server-sent events, which reconnects when it needs to and ends after an error.
#[must_use = "a stream yields nothing until it is iterated"]
pub struct Events<'a, T> {
    call: Call<'a>,
    connection: Option<Connection>,
    /// Where to resume, on a stream that numbers its events.
    last_id: Option<String>,
    /// A reopened watch starts by repeating the current state.
    last_data: String,
    unread: Option<String>,
    is_final: fn(&T) -> bool,
    retries: u32,
    deadline: Instant,
    ended: bool,
}

impl<'a, T: DeserializeOwned> Events<'a, T> {
    /// Follows a job or a workflow up to a final state, for at most `timeout`.
    pub(crate) fn watch(call: Call<'a>, is_final: fn(&T) -> bool, timeout: Duration) -> Self {
        Self {
            retries: call.api.retries,
            call: call.streaming(),
            connection: None,
            last_id: None,
            last_data: String::new(),
            unread: None,
            is_final,
            deadline: Instant::now() + timeout.min(FOREVER),
            ended: false,
        }
    }

    /// Connects to a feed, which from then on outlasts any outage.
    pub(crate) fn feed(call: Call<'a>, after: Option<u64>) -> Result<Self> {
        let mut feed = Self { last_id: after.map(|id| id.to_string()), ..Self::watch(call, |_| false, FOREVER) };
        feed.advance()?; // the first frame says where the feed stands
        Ok(Self { retries: u32::MAX, ..feed })
    }

    fn next_event(&mut self) -> Result<T> {
        loop {
            match self.unread.take() {
                Some(data) if data != self.last_data => {
                    self.last_data = data;
                    return serde_json::from_str(&self.last_data).map_err(foreign);
                }
                _ => self.advance()?,
            }
        }
    }

    /// Reads one frame, on a new connection if need be.
    fn advance(&mut self) -> Result<()> {
        if let Some(connection) = self.connection.take() {
            if self.read_frame(connection).is_ok() {
                return Ok(());
            }
            thread::sleep(FIRST_PAUSE); // the server ends long streams by design, so this is no failure
        }
        let mut failures = 0;
        loop {
            if self.time_left().is_zero() {
                return Err(Error::new(ErrorKind::TimedOut, "the wait is over"));
            }
            match self.connect().and_then(|connection| self.read_frame(connection)) {
                Err(error) if error.kind() != ErrorKind::Unavailable => return Err(error),
                Err(error) if failures < self.retries || self.time_left().is_zero() => {
                    thread::sleep(pause(failures, &error, MAX_PAUSE).min(self.time_left()));
                }
                outcome => return outcome,
            }
            failures += 1;
        }
    }

    fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    fn connect(&self) -> Result<Connection> {
        let mut call = self.call.clone().timeout(self.time_left().min(CONNECTION_LIFE));
        if let Some(id) = &self.last_id {
            call = call.query("after", id);
        }
        Ok(BufReader::new(call.open()?.into_reader()))
    }

    /// A frame counts only once it is whole, so resuming never skips one that was cut short. Its data is one line.
    fn read_frame(&mut self, mut connection: Connection) -> Result<()> {
        let (mut id, mut data, mut is_status) = (None, None, false);
        for line in connection.by_ref().lines() {
            let line = line.map_err(Error::unavailable)?;
            match line.split_once(':').map(|(field, value)| (field, value.trim())) {
                Some(("id", value)) => id = Some(value.to_owned()),
                Some(("data", value)) => data = Some(value.to_owned()),
                Some(("event", value)) => is_status = value == "status",
                Some(("" | "retry", _)) => {}
                None if line.is_empty() => {
                    self.last_id = id.or(self.last_id.take());
                    self.unread = data.filter(|_| is_status);
                    self.connection = Some(connection);
                    return Ok(());
                }
                _ => return Err(foreign("not a stream of events")),
            }
        }
        Err(Error::unavailable("the stream of events ended early"))
    }
}

impl<T: DeserializeOwned> Iterator for Events<'_, T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        if self.ended {
            return None;
        }
        let event = self.next_event();
        self.ended = event.as_ref().map_or(true, self.is_final);
        Some(event)
    }
}
