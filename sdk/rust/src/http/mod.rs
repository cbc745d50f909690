//! Calls to the server: building, resending, paging and streaming them.

mod call;
mod events;
mod pages;
mod retry;

use std::fmt::Write;
use std::time::Duration;

pub(crate) use call::Call;
pub use events::Events;
pub use pages::Pages;
pub(crate) use retry::{pause, random_id};

use crate::{Error, Result};

/// Keeps `Duration::MAX`, as a way to say "no limit", from overflowing the clock.
pub(crate) const FOREVER: Duration = Duration::from_secs(10 * 365 * 86_400);

#[derive(Clone)]
pub(crate) struct Urls {
    plain: String,
    lease: String,
    events: String,
}

impl Urls {
    pub(crate) fn new(plain: &str, lease: Option<&str>, events: Option<&str>) -> Result<Self> {
        Ok(Self { plain: base(plain)?, lease: base(lease.unwrap_or(plain))?, events: base(events.unwrap_or(plain))? })
    }
}

fn base(url: &str) -> Result<String> {
    let url = url.trim().trim_end_matches('/');
    let parsed = ureq::get(url).request_url();
    match parsed.as_ref().map(ureq::RequestUrl::scheme) {
        Ok("https") if !cfg!(feature = "tls") => Err(Error::invalid("an https URL needs the crate's tls feature")),
        Ok("http" | "https") if !url.contains(['?', '#']) => Ok(url.into()),
        _ => Err(Error::invalid(format_args!("the server's URL must be like http://host:8000, not {url:?}"))),
    }
}

/// Makes calls with one token.
pub(crate) struct Api {
    agent: ureq::Agent,
    urls: Urls,
    authorization: Option<String>,
    pub(crate) timeout: Duration,
    retries: u32,
}

impl Api {
    pub(crate) fn new(agent: ureq::Agent, urls: Urls, token: &str, timeout: Duration, retries: u32) -> Result<Self> {
        let token = header_value("the token", token)?;
        let authorization = (!token.is_empty()).then(|| format!("Bearer {token}"));
        Ok(Self { agent, urls, authorization, timeout: timeout.min(FOREVER), retries })
    }

    pub(crate) fn has_token(&self) -> bool {
        self.authorization.is_some()
    }

    pub(crate) fn get(&self, segments: &[&str]) -> Call<'_> {
        Call::new(self, "GET", path(segments)).repeatable(true)
    }

    pub(crate) fn post(&self, segments: &[&str]) -> Call<'_> {
        Call::new(self, "POST", path(segments))
    }

    pub(crate) fn put(&self, segments: &[&str]) -> Call<'_> {
        Call::new(self, "PUT", path(segments)).repeatable(true)
    }

    /// Is not resent, since a repeat would answer 404 to its own success.
    pub(crate) fn delete(&self, segments: &[&str]) -> Call<'_> {
        Call::new(self, "DELETE", path(segments))
    }

    pub(crate) fn probe(&self, path: &str) -> Call<'_> {
        Call::new(self, "GET", Ok(path.into()))
    }
}

/// Checks text for a header here, because ureq's own error would quote it.
fn header_value<'a>(what: &str, text: &'a str) -> Result<&'a str> {
    let text = text.trim();
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return Ok(text);
    }
    Err(Error::invalid(format_args!("{what} travels in a header, so it must be printable ASCII")))
}

fn path(segments: &[&str]) -> Result<String> {
    let mut path = String::from("/api/v1");
    for segment in segments {
        // However they are escaped, these would lead to another route.
        if matches!(*segment, "" | "." | "..") {
            return Err(Error::invalid(format_args!("{segment:?} cannot be used as a name or an id")));
        }
        path.push('/');
        for byte in segment.bytes() {
            if byte.is_ascii_alphanumeric() || b"-_.".contains(&byte) {
                path.push(byte.into());
            } else {
                write!(path, "%{byte:02X}").expect("a string takes any text");
            }
        }
    }
    Ok(path)
}
