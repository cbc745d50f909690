use serde::Deserialize;
use serde_json::json;

use crate::http::Api;
use crate::types::{Event, KeySettings, QueueSettings, QueueState, QueueStats};
use crate::{Events, Result, Timestamp};

/// A tenant's queues.
#[derive(Clone, Copy)]
pub struct Queues<'a> {
    pub(crate) api: &'a Api,
}

impl<'a> Queues<'a> {
    pub fn list(self) -> Result<Vec<QueueStats>> {
        #[derive(Deserialize)]
        struct Reply {
            queues: Vec<QueueStats>,
        }
        Ok(self.api.get(&["queues"]).fetch::<Reply>()?.queues)
    }

    /// Stops the queue's jobs from being leased, until that time or until it is resumed.
    pub fn pause(self, queue: &str, until: Option<Timestamp>) -> Result<QueueState> {
        self.api.post(&["queues", queue, "pause"]).body(json!({"until": until})).repeatable(true).fetch()
    }

    pub fn resume(self, queue: &str) -> Result<QueueState> {
        self.api.post(&["queues", queue, "resume"]).repeatable(true).fetch()
    }

    pub fn settings(self, queue: &str) -> Result<QueueSettings> {
        self.api.get(&["queues", queue, "settings"]).fetch()
    }

    /// Replaces all of the queue's settings.
    pub fn set_settings(self, queue: &str, settings: &QueueSettings) -> Result<QueueSettings> {
        self.api.put(&["queues", queue, "settings"]).body(settings).fetch()
    }

    pub fn key_settings(self, queue: &str, key: &str) -> Result<KeySettings> {
        self.api.get(&["queues", queue, "keys", key]).fetch()
    }

    /// Replaces all of the key's own limits.
    pub fn set_key_settings(self, queue: &str, key: &str, settings: &KeySettings) -> Result<KeySettings> {
        self.api.put(&["queues", queue, "keys", key]).body(settings).fetch()
    }

    pub fn delete_key_settings(self, queue: &str, key: &str) -> Result<()> {
        self.api.delete(&["queues", queue, "keys", key]).send()
    }

    /// Connects to the queue's feed, which [`QueueSettings::events`] turns on. It yields every change of status from
    /// now, or `after` an event's id, where 0 is all that is kept. It outlasts any outage, and misses nothing.
    pub fn events(self, queue: &str, after: Option<u64>) -> Result<Events<'a, Event>> {
        Events::feed(self.api.get(&["queues", queue, "events"]), after)
    }
}
