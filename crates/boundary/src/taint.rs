//! Tracks whether a run has read external content.

use clearwell_core::{Record, Verdict};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The highest risk level of the content that a run has read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Taint {
    /// No external content.
    #[default]
    Clean,
    /// External content.
    Untrusted,
    /// Content whose verdict was `flag` or `quarantine`.
    Flagged,
}

impl Taint {
    /// Returns the taint that a run acquires by reading `record`.
    pub fn from_record(record: &Record) -> Self {
        if matches!(record.verdict, Verdict::Flag | Verdict::Quarantine) { Self::Flagged } else { Self::Untrusted }
    }
}
