//! `clearwell check`: runs the examples of each pipeline.

use std::fs;

use clearwell_test_support::run_clearwell;

#[test]
fn every_builtin_pipeline_passes_its_examples() {
    let output = run_clearwell(&["check"], "");
    assert_eq!(output.exit_code, 0, "{}", output.stdout);
}

#[test]
fn check_exits_1_when_an_example_fails() {
    let directory = tempfile::tempdir().unwrap();
    let pipeline_path = directory.path().join("custom.toml");
    fs::write(&pipeline_path, "extends = 'text'").unwrap();
    fs::write(
        directory.path().join("custom.examples.jsonl"),
        r#"{"id":"leaky","input":"a pelican","drop":["pelican"]}"#,
    )
    .unwrap();
    let output = run_clearwell(&["check", pipeline_path.to_str().unwrap()], "");
    assert_eq!(output.exit_code, 1);
    assert!(output.stdout.contains(r#""leaky": leaked "pelican""#), "{}", output.stdout);
}
