use std::fmt;
use std::str::FromStr;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Error, Result};

const NANOS_PER_SEC: i128 = 1_000_000_000;
const SECS_PER_DAY: i64 = 86_400;

/// An instant, which converts to and from [`SystemTime`] and RFC 3339 text.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp {
    unix_nanos: i128,
}

impl From<SystemTime> for Timestamp {
    fn from(time: SystemTime) -> Self {
        let unix_nanos = match time.duration_since(UNIX_EPOCH) {
            Ok(after) => after.as_nanos() as i128,
            Err(before) => -(before.duration().as_nanos() as i128),
        };
        Self { unix_nanos }
    }
}

impl From<Timestamp> for SystemTime {
    fn from(Timestamp { unix_nanos }: Timestamp) -> Self {
        let (secs, nanos) = (unix_nanos.abs() / NANOS_PER_SEC, unix_nanos.abs() % NANOS_PER_SEC);
        let distance = Duration::new(secs as u64, nanos as u32);
        if unix_nanos < 0 { UNIX_EPOCH - distance } else { UNIX_EPOCH + distance }
    }
}

/// Days from 1970 to the start of a month. Month 13 is the next January.
fn days_before(year: i64, month: i64) -> i64 {
    // A year that starts in March ends with its leap day.
    let (year, month) = if month < 3 { (year - 1, month + 9) } else { (year, month - 3) };
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    365 * year + leap_days + (153 * month + 2) / 5 - 719_468
}

fn date(days: i64) -> (i64, i64, i64) {
    let guess = 1970 + (days * 400).div_euclid(146_097);
    let year = [guess + 1, guess].into_iter().find(|&year| days_before(year, 1) <= days).unwrap_or(guess - 1);
    let month = (2..=12).rfind(|&month| days_before(year, month) <= days).unwrap_or(1);
    (year, month, days - days_before(year, month) + 1)
}

fn number(digits: &str, below: i64) -> Option<i64> {
    digits.parse().ok().filter(|&number| number < below && digits.bytes().all(|byte| byte.is_ascii_digit()))
}

fn parse_date(text: &str) -> Option<i64> {
    let mut parts = text.rsplitn(3, '-');
    let (day, month) = (number(parts.next()?, 32)?, number(parts.next()?, 13)?);
    let year = i64::from(parts.next()?.parse::<i16>().ok()?);
    let days = days_before(year, month) + day - 1;
    (month > 0 && day > 0 && days < days_before(year, month + 1)).then_some(days)
}

fn parse_hours_and_minutes(text: &str) -> Option<i64> {
    let (hours, minutes) = text.split_once(':')?;
    Some(number(hours, 24)? * 3600 + number(minutes, 60)? * 60)
}

fn parse(text: &str) -> Option<Timestamp> {
    let (date, time) = text.split_once(['T', 't', ' '])?;
    let (clock, zone) = time.split_at(time.find(['Z', 'z', '+', '-'])?);
    let offset = match zone.split_at(1) {
        ("Z" | "z", "") => 0,
        ("+", ahead) => parse_hours_and_minutes(ahead)?,
        ("-", behind) => -parse_hours_and_minutes(behind)?,
        _ => return None,
    };
    let (clock, fraction) = clock.split_once('.').unwrap_or((clock, "0"));
    let (clock, seconds) = clock.rsplit_once(':')?;
    let secs = parse_date(date)? * SECS_PER_DAY + parse_hours_and_minutes(clock)? + number(seconds, 61)? - offset;
    let nanos = number(fraction, i64::MAX)? * 10_i64.pow(9_usize.checked_sub(fraction.len())? as u32);
    Some(Timestamp { unix_nanos: i128::from(secs) * NANOS_PER_SEC + i128::from(nanos) })
}

impl FromStr for Timestamp {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse(text.trim()).ok_or_else(|| Error::invalid(format_args!("{text:?} is not an RFC 3339 time")))
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let secs = self.unix_nanos.div_euclid(NANOS_PER_SEC) as i64;
        let (year, month, day) = date(secs.div_euclid(SECS_PER_DAY));
        let clock = secs.rem_euclid(SECS_PER_DAY);
        write!(f, "{year:04}-{month:02}-{day:02}T{:02}:{:02}:{:02}", clock / 3600, clock / 60 % 60, clock % 60)?;
        match self.unix_nanos.rem_euclid(NANOS_PER_SEC) {
            0 => f.write_str("Z"),
            nanos => write!(f, ".{}Z", format!("{nanos:09}").trim_end_matches('0')),
        }
    }
}

impl fmt::Debug for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
