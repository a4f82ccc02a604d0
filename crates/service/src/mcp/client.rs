//! Writes messages to the client.

use std::io::Write;

use clearwell_boundary::ToolError;
use serde_json::{Value, json};

use super::pending::Request;
use super::protocol::{INTERNAL_ERROR, build_error_response, build_text_block, serialize_line};

pub(super) fn send_to_client(message: &Value) {
    // Write errors are ignored: a client that stopped reading has also closed the proxy's stdin, which ends the
    // session.
    let _ = std::io::stdout().lock().write_all(&serialize_line(message));
}

pub(super) fn send_result(request: &Request, mut result: Value) {
    if request.is_stateless && result.get("resultType").is_none() {
        result["resultType"] = "complete".into();
    }
    send_to_client(&json!({ "jsonrpc": "2.0", "id": request.id, "result": result }));
}

/// Reports `error` as a result for a tool call, so that the model receives it, and as a JSON-RPC error otherwise.
pub(super) fn send_error(request: &Request, error: &ToolError) {
    if request.is_tool_call() {
        send_result(request, json!({ "content": [build_text_block(json!(error).to_string())], "isError": true }));
    } else {
        send_to_client(&build_error_response(&request.id, INTERNAL_ERROR, &error.safe_message, Some(json!(error))));
    }
}
