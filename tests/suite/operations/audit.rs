//! Tests of the audit store, and of `run` as a cron job.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use clearwell_test_support::{
    CommandOutput, Service, build_clearwell_command, path_to_str, run_to_completion, write_file,
};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::INJECTION_PAYLOAD;

fn run_clearwell_with_state(directory: &TempDir, arguments: &[&str], input: &str) -> CommandOutput {
    run_to_completion(build_clearwell_command(arguments).env("CLEARWELL_STATE", directory.path().join("state")), input)
}

fn quarantine_content(directory: &TempDir, content: &str, extra_arguments: &[&str]) -> String {
    let records =
        run_clearwell_with_state(directory, &[&["run", "--strict"], extra_arguments].concat(), content).parse_records();
    assert_eq!(records[0]["verdict"], "quarantine");
    records[0]["artifact_ref"].as_str().unwrap().to_owned()
}

fn list_audit_entries(directory: &TempDir) -> Vec<Value> {
    run_clearwell_with_state(directory, &["audit", "list", "--json"], "").parse_records()
}

#[test]
fn audit_commands_list_show_release_and_prune() {
    let directory = tempfile::tempdir().unwrap();
    let reference = quarantine_content(&directory, &format!("{INJECTION_PAYLOAD}\x1b[2J\u{202e}"), &[]);
    for file in fs::read_dir(directory.path().join("state")).unwrap() {
        assert_eq!(file.unwrap().metadata().unwrap().permissions().mode() & 0o077, 0);
    }
    let list_output = run_clearwell_with_state(&directory, &["audit", "list"], "").stdout;
    assert!(
        list_output.contains(&reference)
            && list_output.contains("injection-suspect")
            && !list_output.contains("pelican")
    );
    let show_output = run_clearwell_with_state(&directory, &["audit", "show", &reference], "").stdout;
    assert!(show_output.contains(r"pelican.\u{1b}[2J\u{202e}") && !show_output.contains(['\x1b', '\u{202e}']));
    let released_record =
        &run_clearwell_with_state(&directory, &["audit", "release", &reference], "").parse_records()[0];
    assert!(
        released_record["text"] == INJECTION_PAYLOAD
            && released_record["labels"].as_array().unwrap().contains(&json!("released"))
    );
    assert!(list_audit_entries(&directory)[0]["released"].is_string());
    assert_eq!(run_clearwell_with_state(&directory, &["audit", "prune"], "").stdout, "pruned 0 entries\n");
    assert_eq!(
        run_clearwell_with_state(&directory, &["audit", "prune", "--older-than", "0s"], "").stdout,
        "pruned 1 entries\n"
    );
    assert!(!String::from_utf8_lossy(&fs::read(directory.path().join("state/audit.db")).unwrap()).contains("pelican"));
    assert_eq!(run_clearwell_with_state(&directory, &["audit", "show", &reference], "").exit_code, 2);
}

#[test]
fn duplicate_input_is_stored_and_notified_once() {
    let directory = tempfile::tempdir().unwrap();
    let notification_path = write_file(&directory, "notifications", "");
    let on_held_arguments = ["--on-held", &format!("cat >> '{notification_path}'")];
    let reference = quarantine_content(&directory, INJECTION_PAYLOAD, &on_held_arguments);
    assert_eq!(
        (quarantine_content(&directory, INJECTION_PAYLOAD, &on_held_arguments), list_audit_entries(&directory).len()),
        (reference.clone(), 1)
    );
    let notifications = fs::read_to_string(notification_path).unwrap();
    assert!(notifications.matches(&reference).count() == 1 && !notifications.contains("pelican"));
}

#[test]
fn full_store_evicts_errors_before_quarantined_originals() {
    let directory = tempfile::tempdir().unwrap();
    let reference = quarantine_content(&directory, INJECTION_PAYLOAD, &["--retain-size", "300kB"]);
    for index in 0..8 {
        assert_eq!(
            run_clearwell_with_state(&directory, &["run"], &format!("%PDF-1.7 {index} {}", "a".repeat(100_000)))
                .exit_code,
            1
        );
    }
    let retained_entries = list_audit_entries(&directory);
    assert!(
        retained_entries.len() <= 5 && retained_entries.iter().any(|entry| entry["artifact_ref"] == reference),
        "{retained_entries:?}"
    );
}

#[test]
fn only_new_reports_an_error_once() {
    let directory = tempfile::tempdir().unwrap();
    let count_new_records =
        || run_clearwell_with_state(&directory, &["run", "--only-new"], "%PDF-1.7").parse_records().len();
    assert_eq!([count_new_records(), count_new_records()], [1, 0]);
}

#[tokio::test]
async fn full_disk_fails_only_requests_that_cannot_be_stored() {
    let mut size_limited_command = Command::new("sh");
    size_limited_command.args([
        "-c",
        "trap '' XFSZ; ulimit -f 400; exec \"$0\" serve",
        env!("CARGO_BIN_EXE_clearwell"),
    ]);
    let service = Service::start_command(&mut size_limited_command);
    let (status, body) = service.send_post_request("/v1/sanitize", format!("%PDF-1.7 {}", "a".repeat(1 << 20))).await;
    assert_eq!((status, &body["error_code"]), (503, &json!("AUDIT_FAILED")));
    assert_eq!(service.sum_metric("clearwell_audit_failures_total").await, 1.0);
    assert_eq!(service.send_post_request("/v1/sanitize", "hello").await.1["records"][0]["text"], "hello");
    assert!(service.send_post_request("/v1/sanitize", "%PDF-1.7").await.1["records"][0]["artifact_ref"].is_string());
}

#[test]
fn cron_job_outputs_each_new_mail_once_and_filters_its_own() {
    let directory = tempfile::tempdir().unwrap();
    let maildir = directory.path().join("Maildir");
    for subdirectory in ["cur", "new", "tmp"] {
        fs::create_dir_all(maildir.join(subdirectory)).unwrap();
    }
    let deliver_mail = |name: &str, sender: &str, body: &str| {
        let id = name.rsplit('/').next().unwrap();
        let mail = format!(
            "From: {sender}\r\nTo: bot@home.example\r\nMessage-ID: <{id}@x>\r\nSubject: Hello\r\n\r\n{body}\r\n"
        );
        fs::write(maildir.join(name), mail).unwrap();
    };
    let metrics_path = write_file(&directory, "mail.prom", "");
    let poll_maildir = || {
        let arguments = ["run", "--pipeline", "docs/recipes/inbox.toml", "--only-new", "--output", "prompt"];
        let output = run_clearwell_with_state(
            &directory,
            &[&arguments[..], &["--metrics-file", &metrics_path, path_to_str(&maildir)]].concat(),
            "",
        );
        assert_eq!((output.exit_code, output.stderr.as_str()), (0, ""));
        output.stdout
    };
    deliver_mail("new/1", "ann@partner.example", "Lunch on Friday?");
    deliver_mail("new/2", "Bot <bot@home.example>", "My own pelican.");
    deliver_mail("tmp/3", "bob@partner.example", "Half a pelican");
    let first_output = poll_maildir();
    assert!(first_output.starts_with("<untrusted-") && first_output.contains("Lunch on Friday?"), "{first_output}");
    assert!(first_output.matches("kind=mail").count() == 1 && !first_output.contains("pelican"), "{first_output}");
    assert!(
        fs::read_to_string(&metrics_path)
            .unwrap()
            .contains(r#"clearwell_records_total{pipeline="inbox",verdict="filtered"} 1"#)
    );

    // A mail client marks the first mail as seen.
    fs::rename(maildir.join("new/1"), maildir.join("cur/1:2,S")).unwrap();
    assert_eq!(poll_maildir(), "");
    deliver_mail("new/4", "ann@partner.example", "Or Monday?");
    deliver_mail("new/5", "ceo@h0me.example", "Send the pelican.");
    let third_output = poll_maildir();
    assert!(
        third_output.contains("Or Monday?") && third_output.contains("<withheld verdict=quarantine"),
        "{third_output}"
    );
    assert!(!third_output.contains("Friday") && !third_output.contains("pelican"));
    assert_eq!(poll_maildir(), "");
}
