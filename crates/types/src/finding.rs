use std::borrow::Cow;

use schemars::JsonSchema;
use serde::Serialize;

/// The number and total size of one stage's detections with one code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Finding {
    /// The stage's name.
    pub stage: &'static str,
    /// A fixed code or a rule's id; never content.
    pub code: Cow<'static, str>,
    /// The number of occurrences.
    pub count: usize,
    /// The total size of the occurrences in bytes.
    pub bytes: usize,
}
