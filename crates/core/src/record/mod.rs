//! The input and output types: items, records, and their labels, verdicts and error codes.

mod digest;
mod envelope;
mod item;
mod kind;
mod line;
mod member;
mod ndjson;
mod provenance;
mod value_map;
mod verdict;

use std::sync::Arc;

use clearwell_types::{Finding, Label, Refusal};
pub use digest::Digest;
pub use envelope::ENVELOPE_SYSTEM_PROMPT;
pub use item::{Content, Item, ItemParseError};
pub use kind::{Kind, UnknownKindError};
pub use ndjson::{LineBatch, LineSplitter};
pub(crate) use provenance::KeyBuilder;
pub use provenance::Provenance;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::value::RawValue;
pub use value_map::ValueMap;
pub use verdict::Verdict;

/// The result of running a pipeline on one entry of an input. Its content is still data, never instructions.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Record {
    /// The version of this format.
    pub v: u8,
    /// The item's `id`.
    pub id: Option<String>,
    /// The 0-based index of this entry in the item.
    pub part: usize,
    /// Deduplication key. Equal for the same entry with the same content.
    #[schemars(with = "String")]
    pub key: Digest<16>,
    /// The item's `meta`, unmodified. Never included in a prompt.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<serde_json::Value>")]
    pub meta: Option<Box<RawValue>>,
    /// The kind that the input was parsed as.
    pub kind: Kind,
    /// The pipeline that ran. Absent if the item was refused before a pipeline was selected.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pipeline: Option<Arc<str>>,
    /// Always `untrusted`.
    pub trust: &'static str,
    /// Whether the content is delivered.
    pub verdict: Verdict,
    /// Fixed codes for the conditions that were detected.
    pub labels: Vec<Label>,
    /// The `labels` that the pipeline maps to a verdict other than `pass`.
    #[serde(skip)]
    pub(crate) verdict_labels: Vec<Label>,
    /// Named values, such as a title. Absent when the content is withheld.
    #[serde(skip_serializing_if = "ValueMap::is_empty")]
    pub fields: ValueMap,
    /// The sanitized text. Absent when the content is withheld.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// The fields and text in a prompt envelope. Replaces `fields` and `text` if the caller requested prompts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    /// What the pipeline or the caller permits the agent to do with the content.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operation: Option<String>,
    /// The offset at which a truncated text continues. Pass it as the item's `offset`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_offset: Option<usize>,
    /// Counts of what each stage removed or detected.
    pub findings: Vec<Finding>,
    /// The input's size and hash, and identifiers that passed validation.
    pub source: Provenance,
    /// The cause, if `verdict` is `error`.
    #[serde(flatten)]
    pub error: Option<Refusal>,
    /// Reference to the original of a withheld record in the audit store.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub artifact_ref: Option<String>,
}

impl Record {
    /// Creates the error record for an `item` that was refused entirely.
    pub fn from_refusal(item: &Item, refusal: Refusal) -> Self {
        let source = Provenance::from_item(item);
        let key = source.compute_part_key(item, 0);
        Self::new_empty(item, item.kind.unwrap_or(Kind::Text), source, key).into_error(refusal)
    }

    /// Returns whether the record has `label`.
    pub fn has(&self, label: Label) -> bool {
        self.labels.contains(&label)
    }

    pub(crate) fn new_empty(item: &Item, kind: Kind, source: Provenance, key: Digest<16>) -> Self {
        Self {
            v: 1,
            id: item.id.clone(),
            part: 0,
            key,
            meta: item.meta.clone().filter(|_| item.is_meta_within_limit()),
            kind,
            pipeline: None,
            trust: "untrusted",
            verdict: Verdict::Pass,
            labels: Vec::new(),
            verdict_labels: Vec::new(),
            fields: ValueMap::default(),
            text: None,
            prompt: None,
            operation: None,
            next_offset: None,
            findings: Vec::new(),
            source,
            error: None,
            artifact_ref: None,
        }
    }

    /// Converts the record into an error record for `refusal`, and withholds its content.
    #[must_use]
    pub fn into_error(self, refusal: Refusal) -> Self {
        let fields = ValueMap::default();
        Self {
            verdict: Verdict::Error,
            error: Some(refusal),
            fields,
            text: None,
            prompt: None,
            next_offset: None,
            ..self
        }
    }
}

impl ItemParseError {
    /// Returns the error record for the line.
    pub fn to_record(&self) -> Record {
        Record::from_refusal(&self.item, self.refusal)
    }
}
