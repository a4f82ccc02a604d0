//! The output format of the service's records.

/// Estimated JSON size of a record without its text, used to preallocate buffers.
pub const RECORD_OVERHEAD_BYTES: usize = 512;

/// Output format of records.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Output {
    /// Records with text and fields
    #[default]
    Records,
    /// Records with `prompt` instead: text and fields wrapped in the prompt envelope
    Prompt,
}
