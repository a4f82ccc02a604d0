use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Determines whether a record's content is delivered. If labels map to different verdicts, the later variant takes
/// precedence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Delivered.
    Pass,
    /// Delivered with a warning label.
    Flag,
    /// Withheld for review.
    Quarantine,
    /// Withheld without requiring review.
    Filtered,
    /// Withheld because it could not be processed.
    #[serde(skip_deserializing)]
    Error,
}

impl Verdict {
    /// All verdicts.
    pub const ALL: [Self; 5] = [Self::Pass, Self::Flag, Self::Quarantine, Self::Filtered, Self::Error];

    /// Returns whether a record with this verdict includes its text and fields.
    pub fn is_delivered(self) -> bool {
        self <= Self::Flag
    }

    /// Returns the name used in records.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Flag => "flag",
            Self::Quarantine => "quarantine",
            Self::Filtered => "filtered",
            Self::Error => "error",
        }
    }
}
