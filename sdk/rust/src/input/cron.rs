use serde::Serialize;

use crate::NewJob;

/// A schedule to create or redefine.
#[derive(Clone, Debug, Serialize)]
#[must_use]
pub struct NewCron {
    pub(crate) name: String,
    cron_expr: String,
    timezone: Option<String>,
    #[serde(flatten)]
    job: NewJob,
}

impl NewCron {
    /// The expression is a crontab line, or like `@every 90s`.
    pub fn new(name: impl Into<String>, expression: impl Into<String>, job: NewJob) -> Self {
        Self { name: name.into(), cron_expr: expression.into(), timezone: None, job }
    }

    /// An IANA name, such as `Europe/Paris`. The default is UTC.
    pub fn timezone(self, timezone: impl Into<String>) -> Self {
        Self { timezone: Some(timezone.into()), ..self }
    }
}
