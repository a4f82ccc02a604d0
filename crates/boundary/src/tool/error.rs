//! Typed tool errors.

use clearwell_core::Record;
use serde::Serialize;

use crate::decision::{Answer, Decision};
use crate::taint::Taint;

/// A longer tool name could contain an instruction.
const MAX_TOOL_NAME_BYTES: usize = 64;

/// A tool failure as reported to the agent. Only `detail` contains tool output, and only if the operator enabled it.
#[derive(Clone, Debug, Serialize)]
pub struct ToolError {
    /// The tool's name, after [`sanitize_tool_name`].
    pub tool: String,
    /// Always `false`.
    pub ok: bool,
    /// A stable code such as `TIMEOUT`.
    pub error_code: String,
    /// A description that contains no tool output.
    pub safe_message: String,
    /// The reference to the tool's raw output in the audit store.
    pub artifact_ref: Option<String>,
    /// The sanitized error text, if the tool has `detail_bytes` set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// The action broker's answer, if it blocked the call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision: Option<Answer>,
    /// The argument that the action broker rejected.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub argument: Option<String>,
    /// The ID of the approval request, if the call requires approval.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval_id: Option<String>,
    /// The taint that a run acquires by reading `detail`.
    #[serde(skip)]
    pub taint: Taint,
}

impl ToolError {
    /// Creates an error for `tool`. `message` must not contain tool output.
    pub fn new(tool: &str, code: &str, message: impl Into<String>) -> Self {
        Self {
            tool: sanitize_tool_name(tool).to_owned(),
            ok: false,
            error_code: code.to_owned(),
            safe_message: message.into(),
            artifact_ref: None,
            detail: None,
            decision: None,
            argument: None,
            approval_id: None,
            taint: Taint::Clean,
        }
    }

    /// Creates the error for a call that the action broker did not allow.
    pub fn from_decision(tool: &str, decision: Decision) -> Self {
        let error = Self::new(tool, decision.code.as_str(), decision.safe_message);
        Self {
            decision: Some(decision.decision),
            argument: decision.argument,
            approval_id: decision.approval_id,
            ..error
        }
    }

    /// Creates the error that replaces a withheld `record`.
    pub fn from_withheld_record(tool: &str, record: &Record) -> Self {
        let error = match record.error {
            Some(refusal) => Self::new(tool, refusal.get_code(), refusal.to_string()),
            None => Self::new(tool, "WITHHELD", format!("the result's verdict is {}", record.verdict.as_str())),
        };
        Self { artifact_ref: record.artifact_ref.clone(), ..error }
    }
}

/// Returns `tool` if it is a short identifier, otherwise `"tool"`. The name is untrusted: it comes from a file name or
/// an MCP server.
pub fn sanitize_tool_name(tool: &str) -> &str {
    let is_allowed_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.+/".contains(&byte);
    if tool.len() <= MAX_TOOL_NAME_BYTES && tool.bytes().all(is_allowed_byte) { tool } else { "tool" }
}
