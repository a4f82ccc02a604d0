//! Converts a tool's output to pipeline input.

use clearwell_core::{Content, Item, Kind, Record};
use serde_json::{Value, json};

use crate::taint::Taint;

/// Specifies how one tool's output is sanitized.
#[derive(Clone, Debug, Default)]
pub struct ToolOutputConfig {
    /// If `None` or `Kind::Tool`, the kind of each text is detected from its content.
    pub kind: Option<Kind>,
    /// The pipeline's name. If `None`, the default pipeline for the kind is used.
    pub pipeline: Option<String>,
    /// The operation that the agent may perform on the content.
    pub operation: Option<String>,
    /// Whether the tool reads local files that the agent may write back.
    pub is_local: bool,
}

impl ToolOutputConfig {
    /// Creates the input item for one `text`.
    pub fn create_text_item(&self, text: &str, media_type: Option<&str>) -> Item {
        match self.kind {
            None | Some(Kind::Tool) => self.create_result_item(&json!({
                "content": [{ "type": "text", "text": text, "mimeType": media_type }]
            })),
            Some(kind) => self.create_item(kind, text.into()),
        }
    }

    /// Creates the input item for an MCP tool `result`.
    pub fn create_result_item(&self, result: &Value) -> Item {
        self.create_item(Kind::Tool, result.to_string().into())
    }

    /// Returns the taint that a run acquires by reading `record`. Local files are trusted unless a detector flags them.
    pub fn compute_taint(&self, record: &Record) -> Taint {
        Some(Taint::from_record(record)).filter(|&taint| taint == Taint::Flagged || !self.is_local).unwrap_or_default()
    }

    /// Creates the input item for `content` of `kind`.
    pub fn create_item(&self, kind: Kind, content: Content) -> Item {
        Item { pipeline: self.pipeline.clone(), operation: self.operation.clone(), ..Item::new(kind, content) }
    }
}
