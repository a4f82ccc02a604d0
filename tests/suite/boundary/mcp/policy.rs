//! Policy enforcement by the action broker inside the proxy.

use clearwell_test_support::TestDirectory;
use serde_json::{Value, json};

use super::build_text_result;
use crate::boundary::INJECTION_PAYLOAD;
use crate::boundary::mcp_session::{McpSession, parse_tool_error};

const POLICY: &str = r#"
[workflows.w.tools]
t = {}
write = { args.path.under = ["notes"], after_flagged = "deny" }
publish = { approval = true }
"#;
const POLICY_FLAGS: [&str; 4] = ["--policy", "policy.toml", "--run", "1"];

fn build_call_request(id: u32, tool: &str, arguments: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": { "name": tool, "arguments": arguments } })
}

#[test]
fn only_workflow_tools_are_listed() {
    let directory = TestDirectory::with_files(&[("policy.toml", POLICY)]);
    let response =
        McpSession::with_mock_server(&directory, &POLICY_FLAGS, json!([{ "name": "erase" }, { "name": "write" }]))
            .send_request("tools/list", json!({}));
    let names: Vec<_> = response["result"]["tools"].as_array().unwrap().iter().map(|tool| &tool["name"]).collect();
    assert_eq!(names, ["write", "read_more"]);
    let output = directory.run_clearwell(&["mcp", "--policy", "policy.toml", "--workflow", "x", "--fetch"], "");
    assert!(output.exit_code == 2 && output.stderr.contains("unknown workflow"));
}

#[test]
fn no_message_format_bypasses_the_action_broker() {
    let directory = TestDirectory::with_files(&[("policy.toml", POLICY)]);
    let mut session = McpSession::with_mock_server(&directory, &POLICY_FLAGS, json!([]));
    let (allowed_arguments, denied_arguments) = (json!({ "path": "notes/a" }), json!({ "path": "pelican" }));
    let mut request_without_id = build_call_request(0, "write", denied_arguments.clone());
    request_without_id.as_object_mut().unwrap().remove("id");
    let mut request_with_case_variant_keys = build_call_request(1, "write", allowed_arguments.clone());
    (request_with_case_variant_keys["Params"], request_with_case_variant_keys["params"]["Arguments"]) =
        (denied_arguments.clone(), denied_arguments.clone());

    session.send_message(request_without_id);
    let request_with_duplicate_keys =
        r#"{"id":1,"method":"tools/call","params":{"name":"write","arguments":{"path":"pelican","path":"notes/a"}}}"#;
    for allowed_request in [request_with_case_variant_keys.to_string(), request_with_duplicate_keys.to_owned()] {
        session.send_message(allowed_request);
        assert_eq!(session.receive_message()["result"]["content"], json!([]));
    }
    session.send_message(json!([
        build_call_request(1, "write", denied_arguments.clone()),
        [build_call_request(2, "write", denied_arguments.clone())],
        build_call_request(3, "write", allowed_arguments)
    ]));
    let responses = [(); 3].map(|()| session.receive_message());
    assert_eq!(parse_tool_error(&responses[0]["result"])["error_code"], "PATH_NOT_ALLOWED");
    assert_eq!((&responses[1]["error"]["code"], &responses[2]["result"]["content"]), (&json!(-32600), &json!([])));

    assert_eq!(
        parse_tool_error(&session.call_tool("write", json!(denied_arguments.to_string())))["error_code"],
        "BAD_PROPOSAL"
    );
    for (method, params) in [
        ("Tools/Call", json!({ "name": "write", "arguments": denied_arguments })),
        ("prompts/get", json!({ "name": "t", "arguments": denied_arguments })),
        ("resources/read", json!({ "uri": "note:pelican" })),
    ] {
        assert_eq!(session.send_request(method, params)["error"]["data"]["error_code"], "TOOL_NOT_ALLOWED");
    }
    drop(session);
    assert_eq!(
        (
            directory.read_file("received").matches("notes/a").count(),
            directory.read_file("received").contains("pelican")
        ),
        (3, false)
    );
}

#[test]
fn flagged_result_taints_the_run_in_another_proxy() {
    let directory = TestDirectory::with_files(&[("policy.toml", POLICY)]);
    let mut reader_session = McpSession::with_mock_server(&directory, &["--run", "1"], json!([]));
    let mut writer_session = McpSession::with_mock_server(&directory, &POLICY_FLAGS, json!([]));
    reader_session.relay_result("tools/call", build_text_result("Open daily."));
    assert_eq!(writer_session.call_tool("write", json!({ "path": "notes/a" }))["content"], json!([]));
    reader_session.relay_result("tools/call", build_text_result(INJECTION_PAYLOAD));
    assert_eq!(
        parse_tool_error(&writer_session.call_tool("write", json!({ "path": "notes/a" })))["error_code"],
        "RUN_TAINTED"
    );
}

#[test]
fn approved_call_runs_once_even_if_the_server_requests_input() {
    let directory = TestDirectory::with_files(&[("policy.toml", POLICY)]);
    let mut session = McpSession::with_mock_server(&directory, &POLICY_FLAGS, json!([]));
    let approval_request = parse_tool_error(&session.call_tool("publish", json!({})));
    assert_eq!(approval_request["decision"], "ask");
    assert_eq!(
        directory.run_clearwell(&["approve", approval_request["approval_id"].as_str().unwrap()], "").exit_code,
        0
    );

    let steps = json!([{ "result": { "resultType": "input_required", "requestState": "s" } }]);
    let first_response = session.send_request("tools/call", json!({ "name": "publish", "_meta": { "steps": steps } }));
    assert_eq!(first_response["result"]["requestState"], "s");
    let mut resume_call =
        || session.send_request("tools/call", json!({ "name": "publish", "requestState": "s" }))["result"].take();
    assert_eq!(resume_call()["content"], json!([]));
    assert_eq!(parse_tool_error(&resume_call())["decision"], "ask");
}
