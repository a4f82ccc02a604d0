//! Error responses, crashes, timeouts and malformed output of the upstream server.

use clearwell_test_support::TestDirectory;
use serde_json::json;

use super::build_text_result;
use crate::boundary::mcp_session::{McpSession, get_result_text, parse_tool_error};
use crate::boundary::mock_site::{MockSite, build_response};

#[test]
fn tool_error_is_typed_and_stored() {
    let directory = TestDirectory::new();
    let mut session = McpSession::with_mock_server(&directory, &[], json!([]));
    let mut failure = build_text_result("ENOENT: pelican");
    (failure["isError"], failure["structuredContent"]) = (json!(true), json!({ "why": "pelican" }));
    let result = session.relay_result("tools/call", failure);
    assert!(parse_tool_error(&result)["error_code"] == "NOT_FOUND" && !result.to_string().contains("pelican"));
    assert!(directory.read_audit_entry(&parse_tool_error(&result)["artifact_ref"]).contains("pelican"));
}

#[test]
fn protocol_error_keeps_only_its_code_and_version_negotiation_data() {
    let directory = TestDirectory::new();
    let mut session = McpSession::with_mock_server(&directory, &[], json!([]));
    let mut relay_error = |code: i64, data| {
        let step = json!({ "error": { "code": code, "message": "pelican", "data": data } });
        session.run_mock_steps("resources/read", json!([step]))["error"].take()
    };
    let typed_error = relay_error(-32002, json!("pelican"));
    assert!(
        typed_error["code"] == -32002
            && typed_error["data"]["ok"] == false
            && !typed_error.to_string().contains("pelican")
    );
    let versions = json!({ "supported": ["2026-07-28"], "requested": "2030-01-01" });
    assert_eq!(relay_error(-32022, versions.clone())["data"], versions);
}

#[test]
fn server_crash_fails_pending_and_subsequent_requests() {
    let directory = TestDirectory::new();
    let mut session = McpSession::with_mock_server(&directory, &[], json!([]));
    let result = session.run_mock_steps("tools/call", json!([{ "exit": "Traceback: pelican" }]))["result"].take();
    assert!(parse_tool_error(&result)["error_code"] == "SERVER_EXITED" && !result.to_string().contains("pelican"));
    assert!(directory.read_audit_entry(&parse_tool_error(&result)["artifact_ref"]).contains("pelican"));
    assert_eq!(session.send_request("tools/list", json!({}))["error"]["data"]["error_code"], "SERVER_EXITED");
}

#[test]
fn unresponsive_server_times_out_and_is_stopped_on_exit() {
    let directory = TestDirectory::new();
    let mut session = McpSession::start_proxy(&directory, &["--timeout", "200ms", "--", "sleep", "600"]);
    assert_eq!(parse_tool_error(&session.call_tool("t", json!({ "a": "x".repeat(1 << 20) })))["error_code"], "TIMEOUT");
}

#[test]
fn malformed_output_fails_a_call_only_if_no_response_follows() {
    let directory = TestDirectory::new();
    let mut session = McpSession::with_mock_server(&directory, &[], json!([]));
    let unmatched_response = json!({ "id": 99, "result": build_text_result("pelican") });
    let response = session.run_mock_steps(
        "tools/call",
        json!(["pelican", "[1]", unmatched_response, { "result": build_text_result("Open daily.") }]),
    );
    assert_eq!(get_result_text(&response["result"]), "Open daily.");
    for malformed_message in [json!("{\"pelican"), json!({ "result": "pelican" }), json!({ "pelican": 1 })] {
        let result = session.run_mock_steps("tools/call", json!([malformed_message]))["result"].take();
        assert!(parse_tool_error(&result)["error_code"] == "BAD_RESPONSE" && !result.to_string().contains("pelican"));
    }
}

#[test]
fn lone_surrogate_is_replaced() {
    let directory = TestDirectory::new();
    let line = r#"{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"Open \ud83d"}]}}"#;
    let response = McpSession::with_mock_server(&directory, &[], json!([])).run_mock_steps("tools/call", json!([line]));
    assert_eq!(get_result_text(&response["result"]), "Open \u{fffd}");
}

#[test]
fn pending_request_id_cannot_be_reused() {
    let directory = TestDirectory::new();
    let mut session = McpSession::with_mock_server(&directory, &[], json!([]));
    session
        .send_message(json!({ "jsonrpc": "2.0", "id": 1, "method": "ping", "params": { "_meta": { "steps": [] } } }));
    assert_eq!(session.send_request("ping", json!({}))["error"]["data"]["error_code"], "BUSY");
    session
        .send_message(json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": 1 } }));
    assert!(session.send_request("ping", json!({}))["result"].is_object());
}

#[test]
fn pending_requests_complete_after_stdin_closes() {
    let call = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": { "name": "t" } });
    let arguments = ["mcp", "--", "python3", &crate::boundary::get_script_path("mock_mcp_server.py"), "[]"];
    let responses = TestDirectory::new().run_clearwell(&arguments, format!("pelican\n{call}\n")).parse_records();
    assert_eq!((&responses[0]["error"]["code"], &responses[1]["result"]["content"]), (&json!(-32700), &json!([])));
}

#[test]
fn http_failure_is_typed() {
    let directory = TestDirectory::new();
    for (status, expected) in [(500, "HTTP_ERROR"), (200, "BAD_RESPONSE")] {
        let site = MockSite::new(move |_| build_response(status, "text/html", "pelican"));
        let result = McpSession::start_proxy(&directory, &["--url", &site.build_url("/mcp")]).call_tool("t", json!({}));
        assert!(
            parse_tool_error(&result)["error_code"] == expected && !result.to_string().contains("pelican"),
            "{result}"
        );
    }
}
