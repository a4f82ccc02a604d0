//! Tests of `clearwell broker` and `approve`: run state that processes share through the state directory.

use clearwell_test_support::TestDirectory;
use serde_json::{Value, json};

use super::INJECTION_PAYLOAD;

const POLICY: &str = r#"
notify = "cat >> notices"

[workflows.w]
max_denials = 2
[workflows.w.tools]
pay.args.amount = { budget = 30 }
publish = { approval = true, args.title = { max_bytes = 20 } }
browse.args.url = { hosts = ["vendor.example"] }
send = { after_untrusted = "deny" }
save = { after_flagged = "ask" }
"#;

fn format_proposal(run_id: &str, tool: &str, args: Value) -> String {
    format!("{}\n", json!({ "workflow": "w", "run": run_id, "tool": tool, "args": args }))
}

fn run_action_broker(directory: &TestDirectory, lines: &str) -> Vec<Value> {
    let output = directory.run_clearwell(&["broker", "--policy", "policy.toml"], lines);
    assert_eq!(output.exit_code, 0, "{}", output.stderr);
    output.parse_records()
}

fn collect_decision_codes(directory: &TestDirectory, lines: &[String]) -> Vec<String> {
    run_action_broker(directory, &lines.concat())
        .iter()
        .map(|decision| decision["code"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn each_proposal_gets_a_decision_and_an_audit_entry() {
    let directory = TestDirectory::with_files(&[("policy.toml", POLICY)]);
    let denied_proposal = format_proposal("1", "browse", json!({ "url": "https://pelican.example" }));
    let decisions = run_action_broker(
        &directory,
        &format!("\u{feff}{}\r\n\r\npelican\n{denied_proposal}", format_proposal("1", "send", json!({}))),
    );
    assert_eq!(decisions.iter().map(|decision| &decision["decision"]).collect::<Vec<_>>(), ["allow", "deny", "deny"]);
    assert!(!json!(decisions).to_string().contains("pelican"));
    let audit_list = directory.run_clearwell(&["audit", "list"], "").stdout;
    assert!(
        ["ALLOWED", "BAD_PROPOSAL", "HOST_NOT_ALLOWED"].iter().all(|code| audit_list.contains(code)),
        "{audit_list}"
    );
    assert_eq!(directory.run_clearwell(&["broker"], "").exit_code, 2);
}

#[test]
fn processes_share_one_budget() {
    let directory = TestDirectory::with_files(&[("policy.toml", POLICY)]);
    let lines = vec![format_proposal("1", "pay", json!({ "amount": 1 })); 20];
    let codes = std::thread::scope(|scope| {
        [(); 4]
            .map(|()| scope.spawn(|| collect_decision_codes(&directory, &lines)))
            .map(|thread| thread.join().unwrap())
            .concat()
    });
    assert_eq!(codes.iter().filter(|code| *code == "ALLOWED").count(), 30);
}

#[test]
fn approval_allows_one_matching_call_once() {
    let directory = TestDirectory::with_files(&[("policy.toml", POLICY)]);
    let format_publish_call = |run_id, title: &str| format_proposal(run_id, "publish", json!({ "title": title }));
    // Three `ask` decisions exceed `max_denials` (2), but must not end the run.
    let decisions = run_action_broker(&directory, &format_publish_call("1", "A").repeat(3));
    assert!(decisions.iter().all(|decision| decision["decision"] == "ask" && *decision == decisions[0]));
    let approval_id = decisions[0]["approval_id"].as_str().unwrap();
    assert_eq!(directory.read_file("notices").matches(approval_id).count(), 1);

    assert_eq!(directory.run_clearwell(&["approve", "unknown"], "").exit_code, 1);
    assert_eq!(directory.run_clearwell(&["approve", approval_id], "").exit_code, 0);
    let calls = [
        format_publish_call("1", "B"),
        format_publish_call("2", "A"),
        format_publish_call("1", "A"),
        format_publish_call("1", "A"),
    ];
    assert_eq!(
        collect_decision_codes(&directory, &calls),
        ["APPROVAL_REQUIRED", "APPROVAL_REQUIRED", "APPROVED", "APPROVAL_REQUIRED"]
    );
    assert_eq!(directory.run_clearwell(&["approve", approval_id], "").exit_code, 1);
}

#[test]
fn approval_expires() {
    let directory = TestDirectory::with_files(&[(
        "policy.toml",
        "[workflows.w]\napproval_seconds = 1\ntools.publish.approval = true",
    )]);
    let call = format_proposal("1", "publish", json!({}));
    assert_eq!(
        directory
            .run_clearwell(&["approve", run_action_broker(&directory, &call)[0]["approval_id"].as_str().unwrap()], "")
            .exit_code,
        0
    );
    std::thread::sleep(std::time::Duration::from_millis(2100));
    assert_eq!(collect_decision_codes(&directory, &[call]), ["APPROVAL_REQUIRED"]);
}

#[test]
fn run_taint_applies_in_every_process() {
    let directory = TestDirectory::with_files(&[("policy.toml", POLICY)]);
    let decide_actions = |run_id| {
        collect_decision_codes(
            &directory,
            &[format_proposal(run_id, "save", json!({})), format_proposal(run_id, "send", json!({}))],
        )
    };
    run_action_broker(&directory, &format_proposal("browsed", "browse", json!({ "url": "https://vendor.example" })));
    directory.run_clearwell(&["exec", "--run", "read", "--", "echo", "Open daily."], "");
    directory.run_clearwell(&["exec", "--run", "poisoned", "--", "echo", INJECTION_PAYLOAD], "");
    assert_eq!(decide_actions("clean"), ["ALLOWED", "ALLOWED"]);
    assert_eq!(decide_actions("browsed"), ["ALLOWED", "RUN_TAINTED"]);
    assert_eq!(decide_actions("read"), ["ALLOWED", "RUN_TAINTED"]);
    assert_eq!(decide_actions("poisoned"), ["TAINTED_APPROVAL_REQUIRED", "RUN_TAINTED"]);
}

#[test]
fn state_directory_and_policy_file_are_always_protected() {
    let policy =
        "[workflows.w.tools]\nwrite.args.path.under = ['.']\nshell.args.command.commands = ['*']\nx.args.a.any = true";
    let directory = TestDirectory::with_files(&[("policy.toml", policy)]);
    std::os::unix::fs::symlink("state", directory.join_path("alias")).unwrap();
    let mut calls = vec![format_proposal("1", "x", json!({ "a": { "files": ["state/audit.db"] } }))];
    calls.extend(
        ["state/runs.db", "alias/new", "a/../state", "policy.toml", "."]
            .map(|path| format_proposal("1", "write", json!({ "path": path }))),
    );
    calls.extend(
        ["cat state/audit.db", "grep x .", "dd of=state/runs.db"]
            .map(|command| format_proposal("1", "shell", json!({ "command": command }))),
    );
    assert_eq!(collect_decision_codes(&directory, &calls), vec!["PROTECTED"; calls.len()]);
    assert_eq!(
        collect_decision_codes(&directory, &[format_proposal("1", "write", json!({ "path": "statement.md" }))]),
        ["ALLOWED"]
    );
}

#[test]
fn generated_policy_allows_only_observed_calls() {
    let directory = TestDirectory::new();
    let format_calls = |url: &str, path: &str, command: &str| {
        [("browse", "url", url), ("my \"write\"", "path", path), ("shell", "command", command)]
            .map(|(tool, name, value)| format_proposal("1", tool, json!({ name: value })))
    };
    let observed_calls = format_calls("https://vendor.example/a", "notes/a.md", "git status");
    assert_eq!(directory.run_clearwell(&["broker", "--observe", "policy.toml"], observed_calls.concat()).exit_code, 0);
    assert_eq!(collect_decision_codes(&directory, &observed_calls), ["ALLOWED"; 3]);
    let unobserved_calls = format_calls("https://evil.example/a", "a.md", "git push");
    assert_eq!(
        collect_decision_codes(&directory, &unobserved_calls),
        ["HOST_NOT_ALLOWED", "PATH_NOT_ALLOWED", "COMMAND_NOT_ALLOWED"]
    );
    assert_eq!(directory.run_clearwell(&["broker", "--observe", "policy.toml"], "").exit_code, 2);
}
