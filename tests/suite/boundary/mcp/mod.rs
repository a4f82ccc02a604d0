//! Tests of the MCP proxy between a minimal client and a scripted mock server.

mod failures;
mod policy;
mod sanitization;

use serde_json::{Value, json};

fn build_text_result(text: &str) -> Value {
    json!({ "content": [{ "type": "text", "text": text }] })
}
