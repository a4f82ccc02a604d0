//! The entries of the audit store, and the originals that they reference.

use std::path::PathBuf;
use std::sync::Arc;

use clearwell_core::{Content, Item, Record, Verdict};
use clearwell_types::{MAX_ITEM_BYTES, Refusal};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// Length of an entry's reference before hex encoding. 96 bits make a collision improbable.
const REFERENCE_BYTES: usize = 12;

/// One decision to store.
#[derive(Clone)]
pub struct Entry {
    pub(super) reference: String,
    pub(super) topic: Topic,
    pub(super) outcome: String,
    pub(super) subject: String,
    pub(super) reasons: Vec<String>,
    pub(super) details: String,
    pub(super) rerun_settings: Option<Arc<str>>,
    pub(super) original: Option<Arc<Original>>,
    /// Whether the entry is sent to the `--on-held` command.
    pub(super) should_notify: bool,
}

/// The component that made a decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    /// A pipeline withheld a record.
    Record,
    /// A tool failed.
    Tool,
    /// The action broker decided on a proposed call.
    Broker,
    /// The gate evaluated a rewrite.
    Gate,
}

/// Untrusted bytes, stored for a reviewer.
pub struct Original {
    pub(super) digest: [u8; 32],
    pub(super) item_json: Option<String>,
    pub(super) body: Content,
}

/// The settings that `audit release` needs, in addition to the item, to reproduce a record.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RerunSettings {
    /// The absolute paths of the loaded pipeline files.
    pub pipeline_files: Vec<PathBuf>,
    /// The run's limit on text size, in bytes.
    pub max_bytes: Option<usize>,
    /// Whether the run used `--strict`.
    pub strict: bool,
}

impl RerunSettings {
    /// Returns the value stored in the `rerun` column.
    pub(crate) fn to_json(&self) -> Arc<str> {
        // A non-UTF-8 path cannot be serialized to JSON; `release --pipeline` can still specify it.
        serde_json::to_string(self).unwrap_or_else(|_| "{}".to_owned()).into()
    }
}

impl Topic {
    /// Returns the value stored in the `topic` column.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Record => "record",
            Self::Tool => "tool",
            Self::Broker => "broker",
            Self::Gate => "gate",
        }
    }
}

impl Entry {
    /// Creates an entry with an `outcome` such as `deny` and a `subject` such as a tool name.
    pub fn new(topic: Topic, outcome: &str, subject: &str) -> Self {
        Self {
            reference: encode_reference(&fastrand::u128(..).to_le_bytes()),
            topic,
            outcome: outcome.to_owned(),
            subject: subject.to_owned(),
            reasons: Vec::new(),
            details: "{}".to_owned(),
            rerun_settings: None,
            original: None,
            should_notify: false,
        }
    }

    /// Adds the fixed reason code `code`.
    #[must_use]
    pub fn with_reason(mut self, code: &str) -> Self {
        self.reasons.push(code.to_owned());
        self
    }

    /// Sets the `details` that `audit show` prints with the original. They may contain untrusted strings.
    #[must_use]
    pub fn with_details(self, details: &serde_json::Value) -> Self {
        Self { details: details.to_string(), ..self }
    }

    /// Sets the original content that the entry's reference resolves to.
    #[must_use]
    pub fn with_original(self, original: Original) -> Self {
        Self { original: Some(Arc::new(original)), ..self }
    }

    /// Creates the entry for a withheld `record`. The reference is a hash of the input and the decision, so a
    /// redelivered message is stored once.
    pub(crate) fn from_record(record: &Record, original: Option<Arc<Original>>, rerun_settings: Arc<str>) -> Self {
        let mut hasher = Sha256::new_with_prefix(record.key.0);
        hasher.update(original.as_ref().map_or([0; 32], |original| original.digest));
        hasher.update((record.part as u64).to_le_bytes());
        hasher.update(record.verdict.as_str());
        hasher.update(record.pipeline.as_deref().unwrap_or_default());
        let labels = record.labels.iter().map(|label| label.as_str());
        Self {
            reference: encode_reference(&hasher.finalize()),
            topic: Topic::Record,
            outcome: record.verdict.as_str().to_owned(),
            subject: record.id.clone().unwrap_or_default(),
            reasons: record.error.map(Refusal::get_code).into_iter().chain(labels).map(str::to_owned).collect(),
            details: String::new(),
            rerun_settings: Some(rerun_settings),
            original,
            should_notify: record.verdict != Verdict::Filtered,
        }
    }

    /// Sets the details to `record`, which by now contains the `artifact_ref` of this entry.
    pub(crate) fn with_record_details(self, record: &Record) -> Self {
        Self { details: serde_json::to_string(record).expect("a record has only string keys"), ..self }
    }
}

impl Original {
    /// Wraps `bytes` that are not an item, such as a tool's standard error. They can be displayed but not released.
    pub fn of_bytes(bytes: Vec<u8>) -> Self {
        Self { digest: Sha256::digest(&bytes).into(), item_json: None, body: bytes.into() }
    }

    /// Returns `None` if `item` is empty, or exceeds `MAX_ITEM_BYTES` and so was not read completely.
    pub(crate) fn from_item(mut item: Item, record: &Record) -> Option<Self> {
        if !(1..=MAX_ITEM_BYTES).contains(&item.get_byte_count()) {
            return None;
        }
        let empty_content = match item.content {
            Content::Text(_) => Content::Text(String::new()),
            Content::Bytes(_) => Content::Bytes(Vec::new()),
        };
        let body = std::mem::replace(&mut item.content, empty_content);
        let is_item = !matches!(record.error, Some(Refusal::BadItem { .. }));
        let item_json = is_item.then(|| String::from_utf8_lossy(&item.to_json()).into_owned());
        let digest =
            Sha256::new_with_prefix(record.source.sha256.0).chain_update(item_json.as_deref().unwrap_or_default());
        Some(Self { digest: digest.finalize().into(), item_json, body })
    }
}

fn encode_reference(hash: &[u8]) -> String {
    data_encoding::HEXLOWER.encode(&hash[..REFERENCE_BYTES])
}
