//! Cache of the tool definitions from the server's `tools/list` results.

use std::collections::HashMap;

use serde_json::Value;

use super::pending::{MAX_PENDING_REQUESTS, Request};

/// Bounds the memory that a server's tool list can consume.
const MAX_TOOLS: usize = 10_000;
/// Ends the listing if a server returns `nextCursor` indefinitely.
const MAX_LIST_PAGES: usize = 100;
/// Substrings of a tool or parameter name that indicate file access. `director` matches both singular and plural.
const FILE_KEYWORDS: [&str; 4] = ["file", "path", "director", "folder"];

#[derive(Default)]
pub(super) struct ToolCatalog {
    tools: HashMap<String, ToolMetadata>,
    is_listed: bool,
    is_stale: bool,
    /// Calls deferred while the proxy's internal `tools/list` request is in flight.
    deferred_calls: Option<Vec<Request>>,
    page_count: usize,
}

struct ToolMetadata {
    is_local: bool,
    /// JSON pointer and header name of each argument that the HTTP transport mirrors in a header.
    header_mappings: Vec<(String, String)>,
}

/// When to forward a tool call.
pub(super) enum CallDispatch {
    Immediate(Request),
    Deferred,
    /// Deferred, and the caller must send `tools/list`.
    DeferredNeedsListing,
}

impl ToolCatalog {
    /// Records the tools in a `tools/list` result.
    pub fn register_tools(&mut self, result: &Value) {
        for tool in result["tools"].as_array().into_iter().flatten() {
            let Some(name) = tool["name"].as_str() else { continue };
            if self.tools.len() < MAX_TOOLS || self.tools.contains_key(name) {
                let mut header_mappings = Vec::new();
                collect_header_mappings(&tool["inputSchema"], "", &mut header_mappings);
                self.tools.insert(
                    name.to_owned(),
                    ToolMetadata { is_local: is_local_file_tool(name, tool), header_mappings },
                );
            }
        }
    }

    /// Marks the cache as stale after `notifications/tools/list_changed`. Entries are retained for in-flight calls.
    pub fn invalidate_tool_list(&mut self) {
        (self.is_listed, self.is_stale) = (false, true);
    }

    /// Defers `call` if the tool list must be fetched first. A client may call a tool without listing it, but the
    /// tool's definition determines how its result is sanitized.
    pub fn schedule_call(&mut self, call: Request) -> CallDispatch {
        match &mut self.deferred_calls {
            Some(deferred_calls) if deferred_calls.len() < MAX_PENDING_REQUESTS => {
                deferred_calls.push(call);
                CallDispatch::Deferred
            }
            None if self.is_stale || !self.is_listed && !self.tools.contains_key(call.get_tool_or_method_name()) => {
                (self.deferred_calls, self.page_count) = (Some(vec![call]), 0);
                CallDispatch::DeferredNeedsListing
            }
            _ => CallDispatch::Immediate(call),
        }
    }

    /// Counts one `tools/list` page. Returns `false` once `MAX_LIST_PAGES` is reached.
    pub fn try_advance_page(&mut self) -> bool {
        self.page_count += 1;
        self.page_count < MAX_LIST_PAGES
    }

    /// Marks the tool list as current and returns the deferred calls.
    pub fn finish_listing(&mut self) -> Vec<Request> {
        (self.is_listed, self.is_stale) = (true, false);
        self.deferred_calls.take().unwrap_or_default()
    }

    pub fn cancel_deferred_call(&mut self, id: &Value) {
        self.deferred_calls.iter_mut().for_each(|deferred_calls| deferred_calls.retain(|call| call.id != *id));
    }

    pub fn is_local_tool(&self, tool_name: &str) -> bool {
        self.tools.get(tool_name).is_some_and(|tool| tool.is_local)
    }

    pub fn get_header_mappings(&self, tool_name: &str) -> &[(String, String)] {
        self.tools.get(tool_name).map_or(&[], |tool| &tool.header_mappings)
    }

    /// Returns the name of the proxy's `read_more` tool, which is prefixed if the server has a tool of that name.
    pub fn get_read_more_tool_name(&self) -> &'static str {
        if self.tools.contains_key("read_more") { "clearwell_read_more" } else { "read_more" }
    }
}

/// `openWorldHint: false` is insufficient: a mail archive or a database also sets it, and contains third-party HTML.
fn is_local_file_tool(name: &str, tool: &Value) -> bool {
    let parameters = tool["inputSchema"]["properties"].as_object().into_iter().flat_map(|properties| properties.keys());
    let mut names = parameters.map(String::as_str).chain([name]).map(|name| name.to_lowercase().replace("profile", ""));
    tool["annotations"]["openWorldHint"] == false
        && names.any(|name| FILE_KEYWORDS.iter().any(|keyword| name.contains(keyword)))
}

fn collect_header_mappings(schema: &Value, pointer: &str, header_mappings: &mut Vec<(String, String)>) {
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        let pointer = format!("{pointer}/{}", name.replace('~', "~0").replace('/', "~1"));
        collect_header_mappings(property, &pointer, header_mappings);
        header_mappings.extend(property["x-mcp-header"].as_str().map(|header| (pointer, header.to_owned())));
    }
}
