use std::borrow::Borrow;

use super::Created;
use crate::http::{Api, random_id};
use crate::types::{Cron, UpcomingRuns};
use crate::{Filter, NewCron, Pages, Result};

/// A tenant's schedules.
#[derive(Clone, Copy)]
pub struct Crons<'a> {
    pub(crate) api: &'a Api,
}

impl<'a> Crons<'a> {
    /// Creates or redefines the schedule of that name. Every replica of a program may call it on starting.
    pub fn put(self, cron: impl Borrow<NewCron>) -> Result<Cron> {
        self.api.put(&["cron", "by-name", &cron.borrow().name]).body(cron.borrow()).fetch()
    }

    /// Creates a schedule whose name is free, and returns its id.
    pub fn create(self, cron: impl Borrow<NewCron>) -> Result<String> {
        Ok(self.api.post(&["cron"]).body(cron.borrow()).fetch::<Created>()?.id)
    }

    pub fn get(self, id: &str) -> Result<Cron> {
        self.api.get(&["cron", id]).fetch()
    }

    /// Returns a schedule with all of its definition.
    pub fn get_by_name(self, name: &str) -> Result<Cron> {
        self.api.get(&["cron", "by-name", name]).fetch()
    }

    pub fn list(self, filter: Filter<Cron>) -> Pages<'a, Cron> {
        Pages::new(filter.in_query(self.api.get(&["cron"])))
    }

    pub fn next_runs(self, id: &str, count: u32) -> Result<UpcomingRuns> {
        self.api.get(&["cron", id, "next"]).query("count", count).fetch()
    }

    /// Creates the schedule's job now, and returns the job's id.
    pub fn run(self, id: &str) -> Result<String> {
        Ok(self.api.post(&["cron", id, "run"]).keyed(Some(&random_id())).fetch::<Created>()?.id)
    }

    pub fn pause(self, id: &str) -> Result<()> {
        self.api.post(&["cron", id, "pause"]).repeatable(true).send()
    }

    /// Resumes a schedule from now.
    pub fn resume(self, id: &str) -> Result<()> {
        self.api.post(&["cron", id, "resume"]).repeatable(true).send()
    }

    pub fn delete(self, id: &str) -> Result<()> {
        self.api.delete(&["cron", id]).send()
    }

    pub fn delete_by_name(self, name: &str) -> Result<()> {
        self.api.delete(&["cron", "by-name", name]).send()
    }
}
