//! A JSON tree for reading a few members. Unlike `serde_json::Value`, it borrows from the input and does not hash keys.

use std::borrow::Cow;
use std::ops::Index;
use std::sync::LazyLock;

use clearwell_types::Refusal;
use regex::{Captures, Regex};
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

/// The recursion limit of serde_json.
const MAX_DEPTH: usize = 127;
/// Avoids reallocation for small objects.
const INITIAL_MEMBER_CAPACITY: usize = 8;

/// A JSON value. Indexing a missing member returns `Null`.
#[derive(Debug, PartialEq)]
pub(crate) enum Json<'a> {
    /// Also represents non-integer numbers, which no source reads.
    Null,
    Bool(bool),
    Integer(i64),
    String(Cow<'a, str>),
    Array(Vec<Json<'a>>),
    Object(Vec<(Cow<'a, str>, Json<'a>)>),
}

static NULL: Json<'static> = Json::Null;

/// Whether `text` starts like a JSON object or an array of objects, which prose never does.
pub(crate) fn is_payload(text: &str) -> bool {
    let mut bytes = text.bytes().filter(|byte| !byte.is_ascii_whitespace());
    match (bytes.next(), bytes.next()) {
        (Some(b'{'), Some(b'"' | b'}')) => true,
        (Some(b'['), Some(b'{')) => matches!(bytes.next(), Some(b'"' | b'}')),
        (Some(b'['), Some(b']')) => bytes.next().is_none(),
        _ => false,
    }
}

/// Parses one JSON value, or a sequence of values as in JSON Lines.
pub(crate) fn parse_values<'a, T: Deserialize<'a>>(text: &'a str) -> Result<Vec<T>, Refusal> {
    serde_json::Deserializer::from_str(text).into_iter().collect::<Result<_, _>>().map_err(|error| {
        match error.to_string().starts_with("recursion limit") {
            true => Refusal::TooDeep { limit: MAX_DEPTH },
            false => Refusal::Malformed { expected: "valid JSON" },
        }
    })
}

/// Replaces lone surrogate escapes with U+FFFD. JavaScript emits them when it truncates a string inside an emoji, and
/// serde_json rejects them.
pub(crate) fn replace_lone_surrogates(text: &str) -> Cow<'_, str> {
    static ESCAPE_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})")
            .expect("a valid pattern")
    });
    let is_surrogate = |offset: usize| matches!(text.as_bytes()[offset..], [_, b'u', b'd' | b'D', ..]);
    if !memchr::memchr_iter(b'\\', text.as_bytes()).any(is_surrogate) {
        return text.into();
    }
    ESCAPE_PATTERN.replace_all(text, |escape: &Captures| escape.get(1).map_or(&escape[0], |_| r"\ufffd").to_owned())
}

impl<'a> Json<'a> {
    /// Returns the string, or `""` for any other type.
    pub fn as_str(&self) -> &str {
        if let Self::String(string) = self { string } else { "" }
    }

    pub fn as_integer(&self) -> Option<i64> {
        if let Self::Integer(integer) = self { Some(*integer) } else { None }
    }

    /// Returns a string or an integer as a string, because ids use both types.
    pub fn to_id_string(&self) -> Cow<'_, str> {
        self.as_integer().map_or(self.as_str().into(), |integer| integer.to_string().into())
    }

    /// Returns the array's items, or an empty slice for any other type.
    pub fn as_array(&self) -> &[Self] {
        if let Self::Array(items) = self { items } else { &[] }
    }

    /// Returns the object's members, or an empty slice for any other type.
    pub fn as_object(&self) -> &[(Cow<'a, str>, Self)] {
        if let Self::Object(members) = self { members } else { &[] }
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Self::Bool(true))
    }

    pub fn is_object(&self) -> bool {
        matches!(self, Self::Object(_))
    }

    pub fn is_array(&self) -> bool {
        matches!(self, Self::Array(_))
    }

    /// Whether the value is neither `Null` nor an empty string.
    pub fn is_set(&self) -> bool {
        match self {
            Self::Null => false,
            Self::String(string) => !string.is_empty(),
            _ => true,
        }
    }

    /// Returns `self` if it is set, else `other`.
    pub fn or<'b>(&'b self, other: &'b Self) -> &'b Self {
        if self.is_set() { self } else { other }
    }

    /// Returns the first member in `names` that is set, or `Null`.
    pub fn get_first_set(&self, names: &[&str]) -> &Self {
        names.iter().map(|name| &self[name]).find(|value| value.is_set()).unwrap_or(&NULL)
    }

    /// Calls `visit` on every string value, recursively.
    pub fn for_each_string(&self, visit: &mut impl FnMut(&str)) {
        match self {
            Self::String(string) => visit(string),
            Self::Array(items) => items.iter().for_each(|item| item.for_each_string(visit)),
            Self::Object(members) => members.iter().for_each(|(_, value)| value.for_each_string(visit)),
            _ => {}
        }
    }
}

impl Index<&str> for Json<'_> {
    type Output = Self;

    /// For duplicate member names the last value is used, as in `JSON.parse`.
    fn index(&self, name: &str) -> &Self {
        self.as_object().iter().rev().find(|(key, _)| key == name).map_or(&NULL, |(_, value)| value)
    }
}

impl<'de> Deserialize<'de> for Json<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(JsonVisitor)
    }
}

#[derive(serde::Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

struct JsonVisitor;

impl<'de> Visitor<'de> for JsonVisitor {
    type Value = Json<'de>;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Self::Value, E> {
        Ok(Json::Bool(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Self::Value, E> {
        Ok(Json::Integer(value))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Self::Value, E> {
        Ok(value.try_into().map_or(Json::Null, Json::Integer))
    }

    fn visit_f64<E>(self, _: f64) -> Result<Self::Value, E> {
        Ok(Json::Null)
    }

    fn visit_borrowed_str<E>(self, value: &'de str) -> Result<Self::Value, E> {
        Ok(Json::String(value.into()))
    }

    fn visit_str<E>(self, value: &str) -> Result<Self::Value, E> {
        Ok(Json::String(value.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| sequence.next_element().transpose()).collect::<Result<_, _>>().map(Json::Array)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::new();
        while let Some((Key(key), value)) = object.next_entry()? {
            if members.is_empty() {
                members.reserve_exact(INITIAL_MEMBER_CAPACITY);
            }
            members.push((key, value));
        }
        Ok(Json::Object(members))
    }
}
