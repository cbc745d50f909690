use std::hash::{BuildHasher, RandomState};
use std::thread;
use std::time::{Duration, SystemTime};

use super::Api;
use crate::{Error, ErrorKind, Result};

pub(super) const FIRST_PAUSE: Duration = Duration::from_millis(100);
pub(super) const MAX_PAUSE: Duration = Duration::from_secs(5);

impl Api {
    /// Calls `attempt`, and again while the server is unavailable, repeating it is safe and the retries last.
    pub(crate) fn retry<T>(&self, repeatable: bool, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        for failures in 0..self.retries {
            match attempt() {
                Err(error) if error.kind() == ErrorKind::Unavailable && (repeatable || error.is_overload()) => {
                    thread::sleep(pause(failures, &error, MAX_PAUSE))
                }
                answer => return answer,
            }
        }
        attempt()
    }
}

/// Doubles with each earlier failure, varies so that clients spread out, and respects `Retry-After` up to `limit`.
pub(crate) fn pause(failures: u32, error: &Error, limit: Duration) -> Duration {
    let longest = limit.min(FIRST_PAUSE * (1 << failures.min(10)));
    longest.mul_f64(0.5 + (random() % 500) as f64 / 1000.0).max(error.retry_after.min(limit))
}

pub(crate) fn random_id() -> String {
    format!("{:016x}{:016x}", random(), random())
}

/// Every `RandomState` has keys of its own, seeded by the operating system.
fn random() -> u64 {
    RandomState::new().hash_one(SystemTime::now())
}
