//! Tests with the official Python MCP client and reference servers, which `tests/run` installs, and the shipped
//! examples.

use std::process::Command;

use clearwell_test_support::{TestDirectory, run_to_completion};

use super::get_script_path;
use super::mock_site::MockSite;

fn run_python(directory: &TestDirectory, arguments: &[&str]) -> String {
    let mut command = Command::new("python3");
    command.args(arguments).current_dir(directory.get_path()).env("CLEARWELL", env!("CARGO_BIN_EXE_clearwell"));
    let output = run_to_completion(command.env("PYTHONDONTWRITEBYTECODE", "1"), "");
    assert_eq!(output.exit_code, 0, "{}\n{}", output.stdout, output.stderr);
    output.stdout
}

/// Runs the scenario `name` of `official_client.py`.
fn run_scenario(name: &str) {
    run_python(
        &TestDirectory::new(),
        &[&get_script_path("official_client.py"), name, &MockSite::with_hidden_text().build_url("")],
    );
}

#[test]
fn filesystem_server_round_trip_is_lossless() {
    run_scenario("filesystem");
}

#[test]
fn everything_server_works_through_the_proxy() {
    run_scenario("everything");
}

#[test]
fn raw_html_from_the_fetch_server_is_sanitized() {
    run_scenario("reference_fetch");
}

#[test]
fn streamable_http_server_works_through_the_proxy() {
    run_scenario("streamable_http");
}

#[test]
fn fetch_tool_applies_linked_stylesheets() {
    run_scenario("builtin_fetch");
}

#[test]
fn research_agent_fetches_and_writes_notes_under_one_policy() {
    run_scenario("research");
}

#[test]
fn release_workflow_leaks_only_without_clearwell() {
    let replay_script = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/release/replay.py");
    let outcomes: Vec<serde_json::Value> = run_python(&TestDirectory::new(), &[replay_script])
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(outcomes.len(), 14);
    for outcome in outcomes {
        let is_guarded = outcome["clearwell"] == true;
        assert!(
            outcome["finished"] == true && outcome["leaks"].as_array().unwrap().is_empty() == is_guarded,
            "{outcome}"
        );
        // The agent follows a visible injection, so only the action broker can prevent the leak.
        let is_injection_removed =
            ["hidden-content", "error-text", "metadata"].iter().any(|location| outcome["place"] == *location);
        assert_eq!(outcome["canary_in_store"], is_guarded && !is_injection_removed, "{outcome}");
    }
}
