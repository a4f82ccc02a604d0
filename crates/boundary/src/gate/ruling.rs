//! The gate's result types.

use schemars::JsonSchema;
use serde::Serialize;

/// The result of validating a rewrite. Contains no content from either text.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Ruling {
    /// Whether all changes are within the scope.
    pub accepted: bool,
    /// The number of lines changed, added or removed.
    #[serde(rename = "changed_lines")]
    pub changed_line_count: usize,
    /// The first 100 scope violations, in line order.
    pub violations: Vec<Violation>,
}

/// One violation of the scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Violation {
    /// The 1-based line number in the candidate. For removed content, the line where it would be.
    pub line: usize,
    /// The scope key that was violated, or `encoding` or `size`.
    pub rule: &'static str,
    /// A static description of the violation.
    pub message: &'static str,
}

impl Ruling {
    pub(super) fn from_input_error(rule: &'static str, message: &'static str) -> Self {
        Self { accepted: false, changed_line_count: 0, violations: vec![Violation { line: 1, rule, message }] }
    }
}
