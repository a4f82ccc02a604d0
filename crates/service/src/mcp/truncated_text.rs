//! Cache of truncated texts for the `read_more` tool.

use std::collections::VecDeque;
use std::sync::Arc;

use clearwell_core::Item;
use parking_lot::Mutex;
use serde_json::{Value, json};

/// The oldest entries are evicted when this limit or `MAX_CACHE_ENTRIES` is exceeded.
const MAX_CACHE_BYTES: usize = 64 << 20;
const MAX_CACHE_ENTRIES: usize = 1024;

#[derive(Default)]
pub(super) struct TruncatedTextCache(Mutex<VecDeque<Arc<TruncatedText>>>);

pub(super) struct TruncatedText {
    id: u32,
    pub tool_name: String,
    pub item: Item,
}

impl TruncatedTextCache {
    pub fn insert_text(&self, tool_name: &str, item: Item) -> Arc<TruncatedText> {
        let mut entries = self.0.lock();
        // The ID is random so that a cursor from an earlier session does not resolve.
        let entry = Arc::new(TruncatedText { id: fastrand::u32(..), tool_name: tool_name.to_owned(), item });
        let mut total_bytes =
            entry.item.get_byte_count() + entries.iter().map(|entry| entry.item.get_byte_count()).sum::<usize>();
        while (total_bytes > MAX_CACHE_BYTES || entries.len() >= MAX_CACHE_ENTRIES)
            && let Some(oldest_entry) = entries.pop_front()
        {
            total_bytes -= oldest_entry.item.get_byte_count();
        }
        entries.push_back(entry.clone());
        entry
    }

    /// Returns the text and the byte offset that `cursor` identifies.
    pub fn resolve_cursor(&self, cursor: &str) -> Option<(Arc<TruncatedText>, usize)> {
        let (id, offset) = cursor.split_once(':')?;
        let id = u32::from_str_radix(id, 16).ok()?;
        Some((self.0.lock().iter().rfind(|entry| entry.id == id)?.clone(), offset.parse().ok()?))
    }
}

impl TruncatedText {
    pub fn format_cursor(&self, offset: usize) -> String {
        format!("{:08x}:{offset}", self.id)
    }
}

/// Returns the `read_more` tool definition for `tools/list`.
pub(super) fn build_read_more_tool(name: &str) -> Value {
    json!({
        "name": name,
        "description": "Reads on in a result that was cut short.",
        "inputSchema": {
            "type": "object",
            "properties": { "cursor": { "type": "string", "description": "The cursor that the cut result gave." } },
            "required": ["cursor"]
        },
        "annotations": { "readOnlyHint": true, "openWorldHint": false }
    })
}
