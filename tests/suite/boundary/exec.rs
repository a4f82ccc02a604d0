//! Tests of `clearwell exec`, the tool adapter.

use clearwell_test_support::{TestDirectory, encode_as_tag_characters};
use serde_json::{Value, json};

use super::INJECTION_PAYLOAD;

const TOOLS_CONFIG: &str = r#"
[tools.sh]
detail_bytes = 40
errors = [{ status = 4, matches = "mismatch", code = "BAD_HTML", message = "the page is not well formed" }]

[tools.cat]
local = true
"#;

fn run_exec(directory: &TestDirectory, arguments: &[&str]) -> (i32, Value) {
    let output = directory.run_clearwell(&[&["exec"], arguments].concat(), "");
    assert_eq!((output.stderr.as_str(), output.parse_records().len()), ("", 1));
    (output.exit_code, output.parse_records().remove(0))
}

#[test]
fn output_is_sanitized() {
    let (exit_code, result) = run_exec(
        &TestDirectory::new(),
        &["--", "printf", &format!("\x1b[1mOpen\x1b[0m{}", encode_as_tag_characters("pelican"))],
    );
    assert_eq!(
        (exit_code, &result["tool"], &result["ok"], &result["text"]),
        (0, &json!("printf"), &json!(true), &json!("Open"))
    );
}

#[test]
fn html_is_sanitized_unless_the_tool_reads_local_files() {
    let page = "<html><body><p>Open daily.</p><p hidden>pelican</p></body></html>\r\n";
    let directory = TestDirectory::with_files(&[("page.html", page), ("tools.toml", TOOLS_CONFIG)]);
    assert_eq!(run_exec(&directory, &["--", "cat", "page.html"]).1["text"].as_str().unwrap().trim(), "Open daily.");
    assert_eq!(run_exec(&directory, &["--tools", "tools.toml", "--", "cat", "page.html"]).1["text"], page);
}

#[test]
fn arbitrary_output_produces_one_result() {
    for output in ["{\"cut\": [1, ", "{\"a\":1}\n{\"a\":2}\n"] {
        assert_eq!(run_exec(&TestDirectory::new(), &["--", "printf", output]).1["text"], output);
    }
    let (exit_code, empty_result) = run_exec(&TestDirectory::new(), &["--", "true"]);
    assert_eq!((exit_code, &empty_result["ok"]), (0, &json!(true)));
}

#[test]
fn failure_output_is_stored_and_omitted_from_the_error() {
    let directory = TestDirectory::new();
    let (exit_code, error) = run_exec(&directory, &["--", "sh", "-c", "echo pelican >&2; echo heron; exit 3"]);
    let expected = json!({
        "tool": "sh", "ok": false, "error_code": "TOOL_FAILED", "safe_message": "the tool exited with status 3",
        "artifact_ref": error["artifact_ref"]
    });
    assert_eq!((exit_code, &error), (1, &expected));
    let audit_entry = directory.read_audit_entry(&error["artifact_ref"]);
    assert!(audit_entry.contains("pelican") && audit_entry.contains("heron"));
}

#[test]
fn each_failure_type_has_its_own_error_code() {
    let directory = TestDirectory::with_files(&[("tools.toml", TOOLS_CONFIG)]);
    for (arguments, expected) in [
        (&["--", "./say pelican"][..], "NOT_STARTED"),
        (&["--", "cat", "pelican"], "NOT_FOUND"),
        (&["--timeout", "100ms", "--", "sh", "-c", "echo pelican; sleep 30"], "TIMEOUT"),
        (&["--", "sh", "-c", "kill -9 $$"], "TOOL_KILLED"),
        (&["--", "yes", "pelican"], "TOO_LARGE"),
        (&["--", "printf", "%%PDF-1.4 pelican"], "UNSUPPORTED_TYPE"),
        (&["--strict", "--", "echo", INJECTION_PAYLOAD], "WITHHELD"),
        (&["--tools", "tools.toml", "--", "sh", "-c", "echo tag mismatch >&2; exit 4"], "BAD_HTML"),
    ] {
        let (exit_code, error) = run_exec(&directory, arguments);
        assert_eq!((exit_code, &error["error_code"]), (1, &json!(expected)));
        assert!(!error.to_string().contains("pelican"), "{error}");
    }
}

#[test]
fn error_detail_is_truncated_sanitized_and_enveloped() {
    let directory = TestDirectory::with_files(&[("tools.toml", TOOLS_CONFIG)]);
    let get_detail = |stderr_text: &str| {
        run_exec(&directory, &["--tools", "tools.toml", "--", "sh", "-c", "echo \"$0\" >&2; false", stderr_text]).1["detail"]
            .take()
    };
    let detail =
        get_detail(&format!("line 7 is{} wrong, and {}pelican", encode_as_tag_characters("x"), "so on ".repeat(20)));
    let detail = detail.as_str().unwrap();
    assert!(detail.starts_with("<untrusted-") && detail.contains("line 7 is wrong") && !detail.contains("pelican"));
    assert_eq!(get_detail(INJECTION_PAYLOAD), Value::Null);
}
