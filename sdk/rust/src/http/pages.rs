use std::vec;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::Call;
use crate::Result;

const PAGE_SIZE: usize = 100;

#[derive(Deserialize)]
struct Page<T> {
    #[serde(alias = "jobs", alias = "workflows", alias = "crons", alias = "dead_letters")]
    items: Vec<T>,
    next_cursor: Option<String>,
}

/// The items of a list, newest first. It fetches pages as they are needed, and ends after an error.
#[must_use = "a list fetches nothing until it is iterated"]
pub struct Pages<'a, T> {
    call: Call<'a>,
    items: vec::IntoIter<T>,
    /// Is empty for the first page, and `None` after the last.
    cursor: Option<String>,
}

impl<'a, T> Pages<'a, T> {
    pub(crate) fn new(call: Call<'a>) -> Self {
        Self { call, items: Vec::new().into_iter(), cursor: Some(String::new()) }
    }

    /// Starts again, from the oldest.
    pub fn oldest_first(self) -> Self {
        Self::new(self.call.query("order_by", "created_at ASC"))
    }

    /// Has the server count the whole list.
    pub fn total(&self) -> Result<u64> {
        #[derive(Deserialize)]
        struct Reply {
            total: u64,
        }
        Ok(self.call.clone().query("limit", 1).query("include_total", true).fetch::<Reply>()?.total)
    }
}

impl<T: DeserializeOwned> Iterator for Pages<'_, T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        while self.items.as_slice().is_empty() {
            let call = self.call.clone().query("limit", PAGE_SIZE).query("cursor", self.cursor.take()?);
            match call.fetch::<Page<T>>() {
                Ok(page) => (self.items, self.cursor) = (page.items.into_iter(), page.next_cursor),
                Err(error) => return Some(Err(error)),
            }
        }
        self.items.next().map(Ok)
    }
}
