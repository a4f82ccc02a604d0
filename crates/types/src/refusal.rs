use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

/// The error for which content was withheld. Agents read errors too, so the type is `Copy`, which prevents it from
/// containing input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant is documented by its error message")]
pub enum Refusal {
    #[error("the input exceeds {limit} bytes")]
    TooLarge { limit: usize },
    #[error("the input nests deeper than {limit} levels")]
    TooDeep { limit: usize },
    #[error("a tag has more than {limit} attributes")]
    TooManyAttributes { limit: usize },
    #[error("the page has more than {limit} nodes")]
    TooManyNodes { limit: usize },
    #[error("the input needs far more work than its size warrants")]
    TooComplex,
    #[error("the input is a PDF, an image, other binary data, or UTF-16 without a byte order mark")]
    UnsupportedType,
    #[error("the input contains markup; add `visible` to the pipeline's `stages`, or set `pass_markup = true`")]
    UnsanitizedMarkup,
    #[error("the item is not valid: {reason}")]
    BadItem { reason: &'static str },
    #[error("the input is not {expected}")]
    Malformed { expected: &'static str },
    #[error("the input could not be read: {reason}")]
    ReadFailed { reason: &'static str },
    #[error("no pipeline of that name is loaded")]
    UnknownPipeline,
    #[error("a required field is missing")]
    FieldMissing,
    #[error("a required field does not have its declared type")]
    FieldInvalid,
    #[error("the message keeps stopping the worker")]
    TooManyDeliveries,
    #[error("the record exceeds the broker's size limit")]
    RecordTooLarge,
    #[error("processing failed unexpectedly")]
    Internal,
}

impl Refusal {
    /// Returns the record's `error_code`.
    pub fn get_code(self) -> &'static str {
        match self {
            Self::TooLarge { .. } => "TOO_LARGE",
            Self::TooDeep { .. } => "TOO_DEEP",
            Self::TooManyAttributes { .. } => "TOO_MANY_ATTRIBUTES",
            Self::TooManyNodes { .. } => "TOO_MANY_NODES",
            Self::TooComplex => "TOO_COMPLEX",
            Self::UnsupportedType | Self::UnsanitizedMarkup => "UNSUPPORTED_TYPE",
            Self::BadItem { .. } => "BAD_ITEM",
            Self::Malformed { .. } => "MALFORMED",
            Self::ReadFailed { .. } => "READ_FAILED",
            Self::UnknownPipeline => "UNKNOWN_PIPELINE",
            Self::FieldMissing => "FIELD_MISSING",
            Self::FieldInvalid => "FIELD_INVALID",
            Self::TooManyDeliveries => "TOO_MANY_DELIVERIES",
            Self::RecordTooLarge => "RECORD_TOO_LARGE",
            Self::Internal => "INTERNAL",
        }
    }
}

impl Serialize for Refusal {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(2))?;
        map.serialize_entry("error_code", self.get_code())?;
        map.serialize_entry("safe_message", &self.to_string())?;
        map.end()
    }
}

impl JsonSchema for Refusal {
    fn schema_name() -> Cow<'static, str> {
        "Refusal".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": "object",
            "properties": {
                "error_code": { "type": "string", "description": "A fixed code, such as `TOO_LARGE`." },
                "safe_message": { "type": "string", "description": "A fixed message that quotes no input." }
            },
            "required": ["error_code", "safe_message"]
        })
    }
}
