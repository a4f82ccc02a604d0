//! Tests of `clearwell guard`, which runs an agent on each file and validates its output with the gate.

use clearwell_test_support::TestDirectory;
use serde_json::{Value, json};

/// Rewords the heading. It edits out of scope for `transient` until its instruction reports a rejection, and always for
/// `poisoned`.
const AGENT_SCRIPT: &str = r#"
instruction=$(cat)
echo "$instruction $1 $(stat -c %a "$1")" >> agent.log
case "$(cat "$1") $instruction" in
  *transient*rejected*) sed 's/## a/## A/' "$1" ;;
  *transient* | *poisoned*) echo pelican ;;
  *broken*) echo pelican >&2; exit 1 ;;
  *) sed 's/## a/## A/' "$1" > "$CLEARWELL_OUTPUT" ;;
esac
"#;

#[test]
fn each_file_is_accepted_retried_or_held() {
    let names = ["broken", "plain", "poisoned", "transient"];
    let directory = TestDirectory::with_files(&[("agent.sh", AGENT_SCRIPT), ("docs/logo.png", "")]);
    names.iter().for_each(|name| directory.write_file(&format!("docs/{name}.md"), format!("## a\n\n{name}\n")));
    let flags = ["guard", "--scope", "headings", "--instruction", "Capitalize.", "--notify", "cat >> notices", "docs"];
    let output = directory.run_clearwell(&[&flags[..], &["--", "sh", "agent.sh", "{input}"]].concat(), "");

    let records = output.parse_records();
    assert_eq!((output.exit_code, &records[4]), (1, &json!({ "accepted": 2, "retried": 3, "held": 2 })));
    let error_codes: Vec<_> = records[..4].iter().map(|record| record["error_code"].clone()).collect();
    assert_eq!(error_codes, [json!("AGENT_FAILED"), Value::Null, json!("OUT_OF_SCOPE"), Value::Null]);
    let headings =
        names.map(|name| directory.read_file(&format!("docs/{name}.md")).replace(&format!("\n\n{name}\n"), ""));
    assert_eq!(headings, ["## a", "## A", "## a", "## A"]);

    assert_eq!(directory.read_file("notices"), format!("{}\n{}\n", records[0], records[2]));
    assert!(!(output.stdout + &output.stderr).contains("pelican"));
    assert!(directory.read_audit_entry(&records[2]["artifact_ref"]).contains("pelican"));
    let agent_log = directory.read_file("agent.log");
    assert_eq!(agent_log.matches("input.md 400").count(), 7);
    assert!(names.iter().all(|name| !agent_log.contains(name)), "{agent_log}");
}

#[test]
fn empty_output_is_not_a_candidate_and_a_modified_original_is_held() {
    let directory = TestDirectory::with_files(&[("a.md", "text\n"), ("scope.toml", "no_new_links = true")]);
    let run_guard = |agent_script| {
        directory.run_clearwell(
            &["guard", "--scope", "scope.toml", "--instruction", "Edit.", "a.md", "--", "sh", "-c", agent_script],
            "",
        )
    };
    assert_eq!(run_guard("true").parse_records()[0]["error_code"], "NO_CANDIDATE");
    assert_eq!(directory.read_file("a.md"), "text\n");
    let held_record = run_guard("echo other > a.md; echo fine").parse_records().remove(0);
    assert_eq!(held_record["error_code"], "ORIGINAL_CHANGED");
    assert!(directory.read_audit_entry(&held_record["artifact_ref"]).contains("text"));
}
