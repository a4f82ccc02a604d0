use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Serialize, Serializer};
use serde_json::Value;

/// A small ordered map of JSON values. Stored as a list, because linear search is faster than hashing at this size.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ValueMap(Vec<(Cow<'static, str>, Value)>);

impl ValueMap {
    /// Returns the value for `name`.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.iter().find_map(|(existing_name, value)| (existing_name == name).then_some(value))
    }

    /// Sets `name` to `value`, replacing any existing value.
    pub fn set(&mut self, name: impl Into<Cow<'static, str>>, value: impl Into<Value>) {
        let name = name.into();
        self.0.retain(|(existing_name, _)| *existing_name != name);
        self.0.push((name, value.into()));
    }

    /// Iterates over the names and values in insertion order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0.iter().map(|(name, value)| (name.as_ref(), value))
    }

    /// Sets every entry of `other`, replacing existing values.
    pub fn extend(&mut self, other: Self) {
        match self.is_empty() {
            true => *self = other,
            false => other.0.into_iter().for_each(|(name, value)| self.set(name, value)),
        }
    }

    /// Returns whether there are no entries.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Serialize for ValueMap {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl JsonSchema for ValueMap {
    fn schema_name() -> Cow<'static, str> {
        "Values".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "object", "additionalProperties": true })
    }
}
