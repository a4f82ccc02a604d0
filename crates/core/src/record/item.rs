//! Input items and their JSON format.

use std::borrow::Cow;

use clearwell_types::{MAX_ID_BYTES, MAX_ITEM_BYTES, MAX_META_BYTES, Refusal, Stylesheet};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::kind::Kind;
use super::member::describe_unknown_member;

/// One untrusted input and its caller-supplied metadata.
#[derive(Clone, Debug, Default)]
pub struct Item {
    /// The caller's identifier for the item, copied to its records.
    pub id: Option<String>,
    /// The kind to parse the content as. Defaults to the kind implied by `content_type`, the pipeline or the content.
    pub kind: Option<Kind>,
    /// The untrusted content.
    pub content: Content,
    /// The name of a loaded pipeline. Defaults to the default pipeline of `kind`.
    pub pipeline: Option<String>,
    /// The URL of the content. Relative links are resolved against it.
    pub url: Option<String>,
    /// The content's media type and charset.
    pub content_type: Option<String>,
    /// The style sheets that a page links.
    pub stylesheets: Vec<Stylesheet>,
    /// The offset in the sanitized text at which to start: the `next_offset` of an earlier record.
    pub offset: usize,
    /// Maximum size of the text of this item's records. Overrides the run's limit.
    pub max_bytes: Option<usize>,
    /// The operation that the agent may perform on the content, such as `summarize`. Overrides the pipeline's setting.
    pub operation: Option<String>,
    /// Arbitrary JSON from the caller, copied to the records.
    pub meta: Option<Box<RawValue>>,
}

/// Untrusted content. It has no `Display`, and its `Debug` prints only the size, so it cannot be logged by accident.
#[derive(Clone)]
pub enum Content {
    /// Decoded text. Any charset that it declares is ignored.
    Text(String),
    /// Undecoded bytes.
    Bytes(Vec<u8>),
}

/// A line that is not a valid item, with the fields needed to route its error record.
#[derive(Debug)]
pub struct ItemParseError {
    /// The line's `id` and `meta`, if present, with the line itself as `content`.
    pub item: Box<Item>,
    /// The reason why the line is invalid.
    pub refusal: Refusal,
}

/// One input, with either `content` or `content_base64`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Item")]
#[serde(deny_unknown_fields)]
struct WireItem {
    /// The caller's identifier for the item, copied to its records. A number is converted to a string.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    id: Option<Value>,
    /// The kind to parse the content as.
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<Kind>,
    /// The input as text.
    #[serde(skip_serializing_if = "Option::is_none")]
    content: Option<String>,
    /// The input as bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    content_base64: Option<String>,
    /// The name of a loaded pipeline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pipeline: Option<String>,
    /// The URL of the content. It is never fetched.
    #[serde(skip_serializing_if = "Option::is_none")]
    url: Option<String>,
    /// The content's media type and charset.
    #[serde(skip_serializing_if = "Option::is_none")]
    content_type: Option<String>,
    /// The style sheets that a page links.
    #[serde(skip_serializing_if = "Option::is_none")]
    stylesheets: Option<Vec<Stylesheet>>,
    /// An earlier record's `next_offset`.
    #[serde(skip_serializing_if = "Option::is_none")]
    offset: Option<usize>,
    /// Maximum size of each record's text.
    #[serde(skip_serializing_if = "Option::is_none")]
    max_bytes: Option<usize>,
    /// The operation that the agent may perform on the content, for the prompt envelope.
    #[serde(skip_serializing_if = "Option::is_none")]
    operation: Option<String>,
    /// Arbitrary JSON, copied to the records.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Value>")]
    meta: Option<Box<RawValue>>,
}

impl Item {
    /// Creates an item with `kind`, `content` and defaults for all other fields.
    pub fn new(kind: Kind, content: impl Into<Content>) -> Self {
        Self { kind: Some(kind), content: content.into(), ..Self::default() }
    }

    /// Returns the item with `pipeline`, the name of a loaded pipeline, selected.
    #[must_use]
    pub fn through(self, pipeline: &str) -> Self {
        Self { pipeline: Some(pipeline.to_owned()), ..self }
    }

    /// Parses an item from one JSON object.
    pub fn from_json(json: &[u8]) -> Result<Self, ItemParseError> {
        let wire_item = serde_json::from_slice::<WireItem>(json).map_err(|error| match error.is_data() {
            true => describe_unknown_member(json)
                .unwrap_or("it must be an object with a known `kind` and values of the documented types"),
            false => "it is not JSON",
        });
        wire_item.and_then(Self::from_wire).map_err(|reason| {
            #[derive(Default, Deserialize)]
            struct RoutingFields {
                id: Option<Value>,
                meta: Option<Box<RawValue>>,
            }
            let RoutingFields { id, meta } = serde_json::from_slice(json).unwrap_or_default();
            let id = id.and_then(|id| parse_id(id).ok());
            let item = Self { id, meta: meta.map(replace_line_breaks), content: json.into(), ..Self::default() };
            ItemParseError { item: Box::new(item), refusal: Refusal::BadItem { reason } }
        })
    }

    /// Serializes the item as JSON that [`Item::from_json`] accepts. The result contains the untrusted content.
    pub fn to_json(&self) -> Vec<u8> {
        let Self { id, kind, content, pipeline, url, content_type, stylesheets, offset, max_bytes, operation, meta } =
            self.clone();
        let (content, content_base64) = match content {
            Content::Text(text) => (Some(text), None),
            Content::Bytes(bytes) => (None, Some(base64_simd::STANDARD.encode_to_string(bytes))),
        };
        let wire_item = WireItem {
            id: id.map(Value::String),
            stylesheets: Some(stylesheets).filter(|sheets| !sheets.is_empty()),
            offset: Some(offset).filter(|&offset| offset > 0),
            kind,
            content,
            content_base64,
            pipeline,
            url,
            content_type,
            max_bytes,
            operation,
            meta,
        };
        serde_json::to_vec(&wire_item).expect("an item has only string keys")
    }

    /// Returns the total size of the content and the style sheets.
    pub fn get_byte_count(&self) -> usize {
        self.content.as_bytes().len() + self.stylesheets.iter().map(|sheet| sheet.get_css().len()).sum::<usize>()
    }

    pub(crate) fn parse_url(&self) -> Option<url::Url> {
        self.url.as_deref()?.parse().ok()
    }

    pub(crate) fn check_limits(&self) -> Result<(), Refusal> {
        if self.get_byte_count() > MAX_ITEM_BYTES {
            Err(Refusal::TooLarge { limit: MAX_ITEM_BYTES })
        } else if !self.is_meta_within_limit() {
            Err(Refusal::BadItem { reason: "`meta` exceeds 16 KiB" })
        } else {
            Ok(())
        }
    }

    pub(super) fn is_meta_within_limit(&self) -> bool {
        self.meta.as_ref().is_none_or(|meta| meta.get().len() <= MAX_META_BYTES)
    }

    fn from_wire(wire_item: WireItem) -> Result<Self, &'static str> {
        let content = match (wire_item.content, wire_item.content_base64) {
            (Some(text), None) => Content::Text(text),
            (None, Some(base64_text)) => Content::Bytes(
                base64_simd::forgiving_decode_to_vec(base64_text.as_bytes())
                    .map_err(|_| "`content_base64` is not base64")?,
            ),
            _ => return Err("it needs either `content` or `content_base64`"),
        };
        Ok(Self {
            id: wire_item.id.map(parse_id).transpose()?,
            kind: wire_item.kind,
            content,
            pipeline: wire_item.pipeline,
            url: wire_item.url,
            content_type: wire_item.content_type,
            stylesheets: wire_item.stylesheets.unwrap_or_default(),
            offset: wire_item.offset.unwrap_or(0),
            max_bytes: wire_item.max_bytes,
            operation: wire_item.operation,
            meta: wire_item.meta.map(replace_line_breaks),
        })
    }
}

fn parse_id(id: Value) -> Result<String, &'static str> {
    match id {
        Value::String(id) if id.len() <= MAX_ID_BYTES => Ok(id),
        Value::Number(id) => Ok(id.to_string()),
        _ => Err("`id` must be a number or a string of at most 4 KiB"),
    }
}

/// Replaces CR and LF in `meta` with spaces. Raw JSON is echoed verbatim, so they would split a record across lines.
fn replace_line_breaks(meta: Box<RawValue>) -> Box<RawValue> {
    if !meta.get().contains(['\n', '\r']) {
        return meta;
    }
    RawValue::from_string(meta.get().replace(['\n', '\r'], " ")).expect("JSON has line breaks only between tokens")
}

impl JsonSchema for Item {
    fn schema_name() -> Cow<'static, str> {
        WireItem::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        WireItem::json_schema(generator)
    }
}

impl Content {
    /// Returns the content as bytes. Text is encoded as UTF-8.
    pub fn as_bytes(&self) -> &[u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::Bytes(bytes) => bytes,
        }
    }
}

impl Default for Content {
    fn default() -> Self {
        Self::Text(String::new())
    }
}

impl std::fmt::Debug for Content {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Content({} bytes)", self.as_bytes().len())
    }
}

impl From<String> for Content {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Content {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<Vec<u8>> for Content {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Bytes(bytes)
    }
}

impl From<&[u8]> for Content {
    fn from(bytes: &[u8]) -> Self {
        Self::Bytes(bytes.to_vec())
    }
}
