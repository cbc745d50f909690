use std::ops::Not;

use serde::Serialize;
use serde_json::{Value, json};

/// A test of a workflow's context. Make one from a [`Path`], and negate it with `!`.
#[derive(Clone, Debug, Serialize)]
#[must_use]
pub struct Condition(Value);

impl Condition {
    pub fn all(conditions: impl IntoIterator<Item = Self>) -> Self {
        Self(json!({"all": Vec::from_iter(conditions)}))
    }

    pub fn any(conditions: impl IntoIterator<Item = Self>) -> Self {
        Self(json!({"any": Vec::from_iter(conditions)}))
    }
}

impl Not for Condition {
    type Output = Self;

    fn not(self) -> Self {
        Self(json!({"not": self}))
    }
}

/// A place in a workflow's context: keys and array indexes, joined by dots.
#[derive(Clone, Copy, Debug)]
pub struct Path<'a>(pub &'a str);

impl Path<'_> {
    /// Is present, and not null.
    pub fn exists(self) -> Condition {
        Condition(json!({"path": self.0, "op": "exists"}))
    }

    pub fn equals(self, value: impl Into<Value>) -> Condition {
        self.compare("eq", value.into())
    }

    pub fn differs_from(self, value: impl Into<Value>) -> Condition {
        self.compare("ne", value.into())
    }

    pub fn above(self, value: impl Into<Value>) -> Condition {
        self.compare("gt", value.into())
    }

    pub fn at_least(self, value: impl Into<Value>) -> Condition {
        self.compare("gte", value.into())
    }

    pub fn below(self, value: impl Into<Value>) -> Condition {
        self.compare("lt", value.into())
    }

    pub fn at_most(self, value: impl Into<Value>) -> Condition {
        self.compare("lte", value.into())
    }

    /// Is an array with that element, a string with that substring or an object with that key.
    pub fn contains(self, value: impl Into<Value>) -> Condition {
        self.compare("contains", value.into())
    }

    pub fn is_in(self, values: impl IntoIterator<Item = impl Into<Value>>) -> Condition {
        self.compare("in", Value::from_iter(values))
    }

    fn compare(self, op: &str, value: Value) -> Condition {
        Condition(json!({"path": self.0, "op": op, "value": value}))
    }
}
