use std::collections::HashMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::{RawValue, to_raw_value};

use crate::{Error, Result};

/// An application's JSON, kept as text until it is [parsed](Json::parse).
///
/// It holds whatever the server accepts, including what `serde_json::Value` cannot: a lone surrogate, a number beyond
/// `f64`, nesting 128 deep. So one odd payload never spoils the reply that it came in.
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Json(Box<RawValue>);

impl Json {
    pub fn new(value: impl Serialize) -> Result<Self> {
        to_raw_value(&value).map(Self).map_err(Error::invalid)
    }

    pub fn as_str(&self) -> &str {
        self.0.get()
    }

    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        decode(&self.0)
    }

    /// Parses a handler's result, given the type that the handler returned.
    pub fn parse_result<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        decode_result(&self.0)
    }

    pub(crate) fn as_raw(&self) -> &RawValue {
        &self.0
    }

    /// Makes the object that a result must be. The empty one is `None`, as it need not be sent.
    pub(crate) fn into_result(self) -> Result<Option<Self>> {
        match self.as_str() {
            "null" | "{}" => Ok(None),
            text if text.starts_with('{') => Ok(Some(self)),
            _ => Self::new(Wrapped { value: Some(self) }).map(Some),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Wrapped<T> {
    value: Option<T>,
}

fn decode<'a, T: Deserialize<'a>>(raw: &'a RawValue) -> Result<T> {
    serde_json::from_str(raw.get()).map_err(Error::invalid)
}

/// Undoes [`Json::into_result`]. Nothing marks a wrapped value, so an object counts as one only if it has that shape
/// and does not fit `T` as it is.
fn decode_result<'a, T: Deserialize<'a>>(raw: &'a RawValue) -> Result<T> {
    decode(raw).or_else(|misfit| match decode::<Wrapped<&RawValue>>(raw) {
        Ok(Wrapped { value: Some(value) }) => decode(value),
        Ok(Wrapped { value: None }) => serde_json::from_str("null").map_err(|_| misfit),
        Err(_) => Err(misfit),
    })
}

/// Finds one member of an object without parsing the others.
pub(crate) fn member<'a>(object: &'a RawValue, name: &str) -> Result<Option<&'a RawValue>> {
    Ok(decode::<HashMap<String, &RawValue>>(object)?.remove(name))
}

/// Parses a step's result in a workflow's context, if there is a context.
pub(crate) fn step_result<'a, T: Deserialize<'a>>(context: Option<&'a RawValue>, step: &str) -> Result<T> {
    let found = context.map(|context| member(context, step)).transpose()?.flatten();
    let result = found.ok_or_else(|| Error::invalid(format_args!("no result from step {step:?}")))?;
    decode_result(result).map_err(|error| error.within(format_args!("the result of step {step:?}")))
}

impl Default for Json {
    /// The empty object.
    fn default() -> Self {
        "{}".parse().expect("valid JSON")
    }
}

impl FromStr for Json {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        serde_json::from_str(text).map_err(Error::invalid)
    }
}

impl PartialEq for Json {
    /// Compares the text.
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A value that a builder was given. If it could not be encoded, the call that sends it fails.
#[derive(Clone, Debug)]
pub(crate) struct Encoded(Result<Json>);

impl Encoded {
    pub(crate) fn new(field: &str, value: impl Serialize) -> Self {
        Self(Json::new(value).map_err(|error| error.within(field)))
    }
}

impl Serialize for Encoded {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.as_ref().map_err(serde::ser::Error::custom)?.serialize(serializer)
    }
}
