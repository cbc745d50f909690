use std::sync::Arc;
use std::time::Duration;
use std::{env, fmt};

use serde::Deserialize;
use ureq::AgentBuilder;

use crate::http::{Api, Urls};
use crate::resources::{Crons, DeadLetters, Grouper, Jobs, Leases, Queues, Workflows};
use crate::types::{Health, Stats, WhoAmI};
use crate::{Error, Result};

/// A connection to QueueFlow. Threads may share one, and its clones share its connections.
#[derive(Clone)]
pub struct Client {
    pub(crate) tenant: Arc<Api>,
    pub(crate) worker: Arc<Api>,
    job_grouper: Arc<Grouper>,
    workflow_grouper: Arc<Grouper>,
}

impl Client {
    /// Makes a client from `QUEUEFLOW_SERVER_URL`, `QUEUEFLOW_TOKEN` and `QUEUEFLOW_WORKER_TOKEN`.
    pub fn from_env() -> Result<Self> {
        Self::builder().build()
    }

    /// Starts from the same variables as [`Client::from_env`].
    pub fn builder() -> ClientBuilder {
        let variable = |name| env::var(name).ok().filter(|value| !value.trim().is_empty());
        ClientBuilder {
            url: variable("QUEUEFLOW_SERVER_URL").unwrap_or_else(|| "http://localhost:8000".into()),
            lease_url: variable("QUEUEFLOW_LEASE_URL"),
            events_url: variable("QUEUEFLOW_EVENTS_URL"),
            token: variable("QUEUEFLOW_TOKEN").unwrap_or_default(),
            worker_token: variable("QUEUEFLOW_WORKER_TOKEN").unwrap_or_default(),
            timeout: Duration::from_secs(30),
            retries: 3,
            http: AgentBuilder::new().timeout_connect(Duration::from_secs(10)).max_idle_connections_per_host(64),
        }
    }

    pub fn jobs(&self) -> Jobs<'_> {
        Jobs { api: &self.tenant, grouper: &self.job_grouper }
    }

    pub fn workflows(&self) -> Workflows<'_> {
        Workflows { api: &self.tenant, grouper: &self.workflow_grouper }
    }

    pub fn cron(&self) -> Crons<'_> {
        Crons { api: &self.tenant }
    }

    pub fn dead_letters(&self) -> DeadLetters<'_> {
        DeadLetters { api: &self.tenant }
    }

    pub fn queues(&self) -> Queues<'_> {
        Queues { api: &self.tenant }
    }

    pub fn leases(&self) -> Leases<'_> {
        Leases { api: &self.worker }
    }

    /// Counts what the tenant has stored.
    pub fn stats(&self) -> Result<Stats> {
        self.tenant.get(&["stats"]).fetch()
    }

    /// Lists the tasks that the server itself runs.
    pub fn tasks(&self) -> Result<Vec<String>> {
        #[derive(Deserialize)]
        struct Reply {
            tasks: Vec<String>,
        }
        Ok(self.tenant.get(&["tasks"]).fetch::<Reply>()?.tasks)
    }

    pub fn whoami(&self) -> Result<WhoAmI> {
        self.tenant.get(&["whoami"]).fetch()
    }

    /// Checks the server and its database, once.
    pub fn health(&self) -> Result<Health> {
        self.tenant.probe("/health").fetch()
    }

    /// Checks, once, that the server should get traffic.
    pub fn ready(&self) -> Result<()> {
        #[derive(Deserialize)]
        #[serde(tag = "status", rename_all = "snake_case")]
        enum Reply {
            Ready,
        }
        self.tenant.probe("/ready").fetch().map(|Reply::Ready| ())
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").finish_non_exhaustive() // it holds tokens
    }
}

/// The settings of a [`Client`].
#[must_use]
pub struct ClientBuilder {
    url: String,
    lease_url: Option<String>,
    events_url: Option<String>,
    token: String,
    worker_token: String,
    timeout: Duration,
    retries: u32,
    http: AgentBuilder,
}

impl ClientBuilder {
    /// Sends every call to this server, until `lease_url` or `events_url` says otherwise.
    pub fn url(self, url: impl Into<String>) -> Self {
        Self { url: url.into(), lease_url: None, events_url: None, ..self }
    }

    /// Where long polls go, on Lambda.
    pub fn lease_url(self, url: impl Into<String>) -> Self {
        Self { lease_url: Some(url.into()), ..self }
    }

    /// Where streams go, on Lambda.
    pub fn events_url(self, url: impl Into<String>) -> Self {
        Self { events_url: Some(url.into()), ..self }
    }

    /// A tenant's API key or JWT.
    pub fn token(self, token: impl Into<String>) -> Self {
        Self { token: token.into(), ..self }
    }

    /// The token for workers and [`Client::leases`].
    pub fn worker_token(self, token: impl Into<String>) -> Self {
        Self { worker_token: token.into(), ..self }
    }

    /// How long one request may take, on top of any long poll. The default is 30 seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// How often a call that is safe to repeat is resent. The default is 3.
    pub fn retries(self, retries: u32) -> Self {
        Self { retries, ..self }
    }

    /// Adjusts the HTTP agent, to give it a proxy or certificates for example.
    pub fn http(self, adjust: impl FnOnce(AgentBuilder) -> AgentBuilder) -> Self {
        Self { http: adjust(self.http), ..self }
    }

    /// Checks the settings. It does not call the server.
    pub fn build(self) -> Result<Client> {
        if self.timeout.is_zero() {
            return Err(Error::invalid("the timeout must not be zero"));
        }
        let urls = Urls::new(&self.url, self.lease_url.as_deref(), self.events_url.as_deref())?;
        let agent = self.http.redirects(0).build(); // following one would turn a POST into a GET
        let api = |token| Api::new(agent.clone(), urls.clone(), token, self.timeout, self.retries).map(Arc::new);
        Ok(Client {
            tenant: api(&self.token)?,
            worker: api(&self.worker_token)?,
            job_grouper: Arc::new(Grouper::new("jobs")),
            workflow_grouper: Arc::new(Grouper::new("workflows")),
        })
    }
}
