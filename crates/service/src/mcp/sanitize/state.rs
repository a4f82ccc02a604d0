//! The state of sanitizing one message.

use clearwell_boundary::{Taint, ToolError, ToolOutputConfig};
use clearwell_core::{Item, Verdict};
use clearwell_types::Label;

use crate::mcp::pending::Request;
use crate::mcp::session::Session;

/// Methods other than tool calls that deliver external content to the model.
const CONTENT_METHODS: [&str; 3] = ["prompts/get", "resources/read", "sampling/createMessage"];

pub(super) type SanitizeResult<T> = Result<T, Box<ToolError>>;

/// Sanitizes one message, and accumulates the verdict, labels and cursors for its report.
pub(in crate::mcp) struct MessageSanitizer<'a> {
    pub(super) session: &'a Session,
    pub(super) operation_name: &'a str,
    pub(super) output_config: ToolOutputConfig,
    pub(super) is_tool_call: bool,
    pub(super) has_external_content: bool,
    pub(super) verdict: Verdict,
    pub(super) labels: Vec<Label>,
    /// One `read_more` cursor per truncated text.
    pub(super) cursors: Vec<String>,
    /// The original `structuredContent`, if it was truncated.
    pub(super) truncated_structured_content: Option<Item>,
    /// Whether sanitization changed the text of a local file.
    pub(super) is_file_text_modified: bool,
}

impl<'a> MessageSanitizer<'a> {
    pub fn from_request(session: &'a Session, request: &'a Request) -> Self {
        if request.is_tool_call() {
            Self::from_tool(session, request.get_tool_or_method_name())
        } else {
            Self::from_method(session, &request.method)
        }
    }

    pub fn from_tool(session: &'a Session, tool_name: &'a str) -> Self {
        let is_local_hint = session.catalog.lock().is_local_tool(tool_name);
        Self { is_tool_call: true, has_external_content: true, ..Self::new(session, tool_name, is_local_hint) }
    }

    pub fn from_method(session: &'a Session, method: &'a str) -> Self {
        Self { has_external_content: CONTENT_METHODS.contains(&method), ..Self::new(session, method, false) }
    }

    fn new(session: &'a Session, operation_name: &'a str, is_local_hint: bool) -> Self {
        Self {
            session,
            operation_name,
            output_config: session.adapter.resolve_output_config(operation_name, is_local_hint),
            is_tool_call: false,
            has_external_content: false,
            verdict: Verdict::Pass,
            labels: Vec::new(),
            cursors: Vec::new(),
            truncated_structured_content: None,
            is_file_text_modified: false,
        }
    }

    pub(super) fn record_run_taint(&self) -> SanitizeResult<()> {
        let taint = match self.verdict {
            _ if !self.has_external_content => Taint::Clean,
            Verdict::Pass if self.output_config.is_local => Taint::Clean,
            Verdict::Pass => Taint::Untrusted,
            _ => Taint::Flagged,
        };
        self.session.policy_enforcer.record_taint(self.operation_name, taint)
    }

    pub(super) fn format_truncation_notice(&self, cursor: &str) -> String {
        let tool_name = self.session.catalog.lock().get_read_more_tool_name();
        format!("[Clearwell cut this result short. For the rest, call {tool_name} with {{\"cursor\":\"{cursor}\"}}.]")
    }
}
