//! Constants and message helpers for JSON-RPC and MCP.

use clearwell_core::{decode_string_literal, iter_string_literals};
use clearwell_types::{MAX_LINE_BYTES, Text};
use serde_json::{Value, json};

// JSON-RPC error codes: <https://www.jsonrpc.org/specification#error_object>
pub(super) const PARSE_ERROR: i64 = -32700;
pub(super) const INVALID_REQUEST: i64 = -32600;
pub(super) const METHOD_NOT_FOUND: i64 = -32601;
pub(super) const INVALID_PARAMS: i64 = -32602;
pub(super) const INTERNAL_ERROR: i64 = -32603;

pub(super) const TOOLS_CALL_METHOD: &str = "tools/call";
pub(super) const TOOLS_LIST_METHOD: &str = "tools/list";
/// `_meta` key that holds the protocol version in a stateless request.
pub(super) const PROTOCOL_VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
/// `_meta` key that holds the sanitization report in a result.
pub(super) const REPORT_KEY: &str = "clearwell";

/// Parses an MCP message. Invalid UTF-8 and lone surrogates are replaced with U+FFFD, as MCP clients do.
pub(super) fn parse_message(json: &[u8]) -> Option<Value> {
    let json = Some(json).filter(|json| json.len() <= MAX_LINE_BYTES)?;
    serde_json::from_slice(json).ok().or_else(|| {
        let json = String::from_utf8_lossy(json);
        let replacements =
            iter_string_literals(&json).map(|range| (range.clone(), decode_string_literal(&json[range])));
        let replacements = replacements.filter(|(_, text)| text.contains('\u{fffd}'));
        let mut text = Text::from_plain(&*json);
        text.replace(replacements.map(|(range, text)| (range, Value::from(text).to_string())));
        serde_json::from_str(&text).ok()
    })
}

pub(super) fn serialize_line(message: &Value) -> Vec<u8> {
    let mut line = serde_json::to_vec(message).expect("JSON values have only string keys");
    line.push(b'\n');
    line
}

pub(super) fn build_error_response(id: &Value, code: i64, message: &str, data: Option<Value>) -> Value {
    let mut error = json!({ "code": code, "message": message });
    data.into_iter().for_each(|data| error["data"] = data);
    json!({ "jsonrpc": "2.0", "id": id, "error": error })
}

pub(super) fn build_text_block(text: String) -> Value {
    json!({ "type": "text", "text": text })
}

/// Returns the messages of a JSON-RPC batch, or `value` itself if it is not a batch.
pub(super) fn split_batch(value: Value) -> Vec<Value> {
    match value {
        Value::Array(batch) if !batch.is_empty() => batch,
        message => vec![message],
    }
}

/// Returns the ID of `message` if it is a request.
pub(super) fn get_request_id(message: &Value) -> Option<&Value> {
    message.get("method").and(message.get("id"))
}

/// Builds a request, or a notification if `id` is `None`.
pub(super) fn build_message(id: Option<&Value>, method: &str, params: Value) -> Value {
    let mut message = json!({ "jsonrpc": "2.0", "method": method });
    id.into_iter().for_each(|id| message["id"] = id.clone());
    if !params.is_null() {
        message["params"] = params;
    }
    message
}
