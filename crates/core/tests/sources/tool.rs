//! MCP tool results and generic JSON.

use clearwell_core::Kind;
use clearwell_types::Label;
use serde_json::{Value, json};

use super::{INJECTION_PAYLOAD, contains_canary, get_delivered_text, get_field, sanitize_to_record};

fn build_tool_result(text: &str) -> String {
    json!({"content": [{"type": "text", "text": text}]}).to_string()
}

#[test]
fn code_and_data_in_tool_result_are_unchanged() {
    for output in [
        "fn main() {\n    let page = \"<div hidden>x</div>\";\n    let v = vec![1](2);\n}",
        "<?xml version=\"1.0\"?>\n<project><title>A</title></project>",
        "Expected Vec<String>, found <null>",
        "{\n  \"a\": [1.10, \"b\\nc\"]\n}",
        "diff --git a/x b/x\n+<!-- note -->",
    ] {
        assert_eq!(get_delivered_text(&sanitize_to_record(Kind::Tool, build_tool_result(output))), output);
    }
}

#[test]
fn markup_in_tool_result_is_sanitized() {
    for (output, expected) in [
        ("HTTP 503: <!doctype html><body><h1>Back soon</h1><script>pelican</script></body>", "HTTP 503: # Back soon"),
        ("<p>Seen<span style='display:none'>pelican</span></p>", "Seen"),
        ("{}\n[\"Seen\\u003c!-- pelican -->\"]", "{}\n[\"Seen\"]"),
        ("Seen <!-- pelican -->", "Seen "),
        ("Seen\nmake(all)\n<!-- pelican -->", "Seen\nmake(all)\n"),
        ("Seen<div hidden><html><body>pelican</body></html>", "Seen"),
        ("Seen ![pelican](https://a.example/i.png)", "Seen (image)"),
        (r#"{"body": "Seen\n\u003c!-- pelican --\u003e\u200b"}"#, r#"{"body": "Seen\n"}"#),
    ] {
        assert_eq!(get_delivered_text(&sanitize_to_record(Kind::Tool, build_tool_result(output))), expected);
    }
}

#[test]
fn retained_markup_that_a_viewer_would_hide_is_labelled() {
    for output in [
        "let page = \"<div hidden>pelican</div>\";",
        "<note><p style='display:none'>pelican</p></note>",
        "Seen <?x pelican ?>",
        "[INFO]: pelican",
        "|a|\n|-|\n|b|pelican|",
        "Seen\n\n    <p hidden>pelican</p>",
    ] {
        let record = sanitize_to_record(Kind::Tool, build_tool_result(output));
        assert_eq!((get_delivered_text(&record), record.has(Label::VISIBILITY_ESTIMATED)), (output, true));
    }
}

#[test]
fn hidden_markup_in_source_code_is_scanned_as_concealed() {
    let output = format!("start();\nstop();\n\n    <!-- {INJECTION_PAYLOAD} -->");
    let record = sanitize_to_record(Kind::Tool, build_tool_result(&output));
    assert!(record.has(Label::CONCEALED_INSTRUCTION) && !contains_canary(&record), "{record:?}");
}

#[test]
fn injection_in_embedded_json_is_detected() {
    let output = json!({"note": format!("Hello\n{INJECTION_PAYLOAD}")}).to_string();
    assert!(sanitize_to_record(Kind::Tool, build_tool_result(&output)).has(Label::INJECTION_SUSPECT));
}

#[test]
fn json_structure_is_preserved() {
    let record = sanitize_to_record(
        Kind::Json,
        json!({"a\u{200b}": [1, null, {"b": "<b hidden>pelican</b>c", "d": true}]}).to_string(),
    );
    assert_eq!(
        serde_json::from_str::<Value>(get_delivered_text(&record)).unwrap(),
        json!({"a": [1, null, {"b": "c", "d": true}]})
    );
}

#[test]
fn image_is_listed_and_labelled_unscanned() {
    let blocks = json!([{"type": "image", "data": "pelicanA", "mimeType": "image/png"}, {"type": "resource", "resource": {"uri": "a:b", "text": "Seen"}}]);
    let record = sanitize_to_record(Kind::Tool, json!({"content": blocks, "_meta": {"a": "pelican"}}).to_string());
    assert_eq!(
        (get_delivered_text(&record), get_field(&record, "attachments")),
        ("Seen", &json!([{"type": "image/png", "size": 6}]))
    );
    assert!(record.has(Label::UNSCANNED) && !contains_canary(&record));
}
