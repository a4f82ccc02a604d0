//! A minimal MCP client for `clearwell mcp`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use clearwell_test_support::TestDirectory;
use serde_json::{Value, json};

use super::get_script_path;

/// Upper bound on the wait for one message, so that a hung proxy fails the test.
const RECEIVE_TIMEOUT: Duration = Duration::from_secs(60);

/// A running proxy. On drop, closes its stdin and asserts that it exits successfully.
pub struct McpSession {
    child: Child,
    stdout_lines: Receiver<String>,
}

impl McpSession {
    pub fn start_proxy(directory: &TestDirectory, arguments: &[&str]) -> Self {
        let mut command = directory.build_command(&[&["mcp"], arguments].concat());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let (stdout, (sender, stdout_lines)) = (BufReader::new(child.stdout.take().unwrap()), channel());
        std::thread::spawn(move || stdout.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self { child, stdout_lines }
    }

    /// Starts the proxy in front of `mock_mcp_server.py`, which lists `tools` and logs its input to the file
    /// `received`.
    pub fn with_mock_server(directory: &TestDirectory, flags: &[&str], tools: Value) -> Self {
        Self::start_proxy(
            directory,
            &[flags, &["--", "python3", &get_script_path("mock_mcp_server.py"), &tools.to_string()]].concat(),
        )
    }

    pub fn send_message(&mut self, line: impl std::fmt::Display) {
        self.child.stdin.as_mut().unwrap().write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    pub fn receive_message(&mut self) -> Value {
        serde_json::from_str(&self.stdout_lines.recv_timeout(RECEIVE_TIMEOUT).unwrap()).unwrap()
    }

    pub fn send_request(&mut self, method: &str, params: Value) -> Value {
        self.send_message(json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }));
        self.receive_message()
    }

    pub fn call_tool(&mut self, tool: &str, arguments: Value) -> Value {
        self.send_request("tools/call", json!({ "name": tool, "arguments": arguments }))["result"].take()
    }

    /// Sends a `method` request that makes the mock server execute `steps`, and returns the first message received.
    pub fn run_mock_steps(&mut self, method: &str, steps: Value) -> Value {
        self.send_request(method, json!({ "name": "t", "_meta": { "steps": steps } }))
    }

    /// Makes the mock server respond to `method` with `result`, and returns the result that the client receives.
    pub fn relay_result(&mut self, method: &str, result: Value) -> Value {
        self.run_mock_steps(method, json!([{ "result": result }]))["result"].take()
    }
}

impl Drop for McpSession {
    fn drop(&mut self) {
        self.child.stdin.take();
        let status = self.child.wait().unwrap();
        assert!(status.success() || std::thread::panicking());
    }
}

pub fn get_result_text(result: &Value) -> &str {
    result["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{result}"))
}

/// Parses the typed error in the tool result `result`.
pub fn parse_tool_error(result: &Value) -> Value {
    assert_eq!(result["isError"], true, "{result}");
    serde_json::from_str(get_result_text(result)).unwrap()
}
