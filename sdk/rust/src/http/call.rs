use std::io::Read;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Api, header_value};
use crate::{Error, Result};

const NO_CONTENT: u16 = 204;

/// A body of this size fits in a socket's buffer, so writing it never waits for the peer.
const SMALL_BODY_BYTES: usize = 8 << 10;

/// A request that is being put together. Any fault in it is returned when it is sent.
#[derive(Clone)]
#[must_use]
pub(crate) struct Call<'a> {
    pub(super) api: &'a Api,
    base: &'a str,
    method: &'static str,
    path: Result<String>,
    query: Vec<(&'static str, String)>,
    headers: Vec<(&'static str, String)>,
    body: Option<Result<Arc<Vec<u8>>>>,
    timeout: Duration,
    repeatable: bool,
}

impl<'a> Call<'a> {
    pub(super) fn new(api: &'a Api, method: &'static str, path: Result<String>) -> Self {
        let (query, headers) = (Vec::new(), Vec::new());
        Self {
            api,
            base: &api.urls.plain,
            method,
            path,
            query,
            headers,
            body: None,
            timeout: api.timeout,
            repeatable: false,
        }
    }

    pub(crate) fn query(mut self, name: &'static str, value: impl ToString) -> Self {
        self.query.push((name, value.to_string()));
        self
    }

    pub(crate) fn header(mut self, name: &'static str, value: Option<&str>) -> Self {
        self.headers.extend(value.map(|value| (name, value.into())));
        self
    }

    pub(crate) fn body(self, body: impl Serialize) -> Self {
        Self { body: Some(serde_json::to_vec(&body).map(Arc::new).map_err(Error::invalid)), ..self }
    }

    /// Says whether sending it twice does no harm.
    pub(crate) fn repeatable(self, repeatable: bool) -> Self {
        Self { repeatable, ..self }
    }

    /// Makes a create safe to repeat, if there is a key. The server ignores a blank one.
    pub(crate) fn keyed(self, key: Option<&str>) -> Self {
        match key.filter(|key| !key.trim().is_empty()) {
            Some(key) => self.header("Idempotency-Key", Some(key)).repeatable(true),
            None => self,
        }
    }

    /// Says how long the server may hold the request.
    pub(crate) fn waiting(self, wait: Duration) -> Self {
        let base = if wait.is_zero() { self.base } else { &self.api.urls.lease };
        Self { base, timeout: self.timeout.saturating_add(wait), ..self }
    }

    pub(crate) fn streaming(self) -> Self {
        Self { base: &self.api.urls.events, ..self }
    }

    pub(crate) fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Sends the request, again if that is safe and needed, and decodes the answer.
    pub(crate) fn fetch<T: DeserializeOwned>(&self) -> Result<T> {
        self.api.retry(self.repeatable, || self.fetch_once())
    }

    /// Is [`Call::fetch`] for a caller that does its own resending.
    pub(crate) fn fetch_once<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.read()?).map_err(foreign)
    }

    /// Is [`Call::fetch`] for a route that answers with nothing.
    pub(crate) fn send(&self) -> Result<()> {
        self.api.retry(self.repeatable, || match self.open()?.status() {
            NO_CONTENT => Ok(()),
            status => Err(foreign(format_args!("HTTP {status}"))),
        })
    }

    fn read(&self) -> Result<Vec<u8>> {
        let mut body = Vec::new();
        self.open()?.into_reader().read_to_end(&mut body).map_err(Error::unavailable)?;
        Ok(body)
    }

    /// Sends the request once, and returns the response if it is a success.
    pub(super) fn open(&self) -> Result<ureq::Response> {
        let url = format!("{}{}", self.base, self.path.clone()?);
        let mut request = self.api.agent.request(self.method, &url).timeout(self.timeout.min(super::FOREVER));
        for (name, value) in &self.query {
            request = request.query(name, value);
        }
        for (name, value) in &self.headers {
            request = request.set(name, header_value(name, value)?);
        }
        if let Some(authorization) = &self.api.authorization {
            request = request.set("Authorization", authorization);
        }
        match &self.body {
            Some(body) => upload(request.set("Content-Type", "application/json"), body.clone()?, self.timeout),
            None if self.method == "POST" => success(request.send_bytes(&[])), // some proxies insist on a length
            None => success(request.call()),
        }
    }
}

/// ureq applies no timeout while it writes to a reused connection, so a large body is sent by a thread that can be
/// left behind.
fn upload(request: ureq::Request, body: Arc<Vec<u8>>, timeout: Duration) -> Result<ureq::Response> {
    if body.len() <= SMALL_BODY_BYTES {
        return success(request.send_bytes(&body));
    }
    let (answer, answered) = mpsc::channel();
    thread::spawn(move || _ = answer.send(success(request.send_bytes(&body))));
    answered.recv_timeout(timeout).map_err(|_| Error::unavailable("the request timed out"))?
}

fn success(sent: Result<ureq::Response, ureq::Error>) -> Result<ureq::Response> {
    match sent {
        Ok(response) if response.status() < 300 => Ok(response),
        Ok(response) | Err(ureq::Error::Status(_, response)) => Err(refusal(response)),
        Err(ureq::Error::Transport(cause)) => Err(Error::unavailable(cause)),
    }
}

pub(super) fn foreign(cause: impl std::fmt::Display) -> Error {
    Error::unavailable(cause).within("the answer is not QueueFlow's")
}

fn refusal(response: ureq::Response) -> Error {
    #[derive(Deserialize)]
    struct Body {
        error: String,
    }
    let mut error = Error::refusal(response.status(), response.status_text());
    let retry_after = response.header("Retry-After").and_then(|secs| secs.parse().ok());
    error.retry_after = Duration::from_secs(retry_after.unwrap_or(0));
    // A proxy's error page is not JSON. The status text then stands.
    if let Ok(body) = serde_json::from_reader::<_, Body>(response.into_reader().take(64 << 10)) {
        error.message = body.error;
    }
    error
}
