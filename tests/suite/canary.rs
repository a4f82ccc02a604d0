//! A canary concealed in any field of any input kind must not appear in a record, error, log line or metric.

use std::fs;

use clearwell_test_support::{CANARY, build_samples, encode_as_tag_characters, run_clearwell};
use serde_json::json;

/// Returns the stdout, stderr and metrics of `clearwell run` for all samples, each both complete and truncated to
/// trigger errors.
fn capture_all_output(replacement: &str, output_format: &str) -> String {
    let items = build_samples(replacement).into_iter().flat_map(|(kind, sample)| {
        let truncated_sample = sample[..sample.floor_char_boundary(sample.len() - 3)].to_owned();
        [sample, truncated_sample].map(|content| json!({"kind": kind, "content": content}).to_string() + "\n")
    });
    let directory = tempfile::tempdir().unwrap();
    let (state_directory, metrics_path) = (directory.path().to_str().unwrap(), directory.path().join("metrics"));
    let arguments = [
        "run",
        "--ndjson",
        "--output",
        output_format,
        "--state",
        state_directory,
        "--metrics-file",
        metrics_path.to_str().unwrap(),
    ];
    let command_output = run_clearwell(&arguments, items.collect::<String>());
    assert_eq!(command_output.exit_code, 1, "{}", command_output.stderr);
    [command_output.stdout, command_output.stderr, fs::read_to_string(metrics_path).unwrap()].concat()
}

#[test]
fn canary_in_tag_characters_never_leaks() {
    let tag_characters = encode_as_tag_characters(CANARY);
    for output_format in ["records", "text", "prompt"] {
        let captured_output = capture_all_output(&tag_characters, output_format);
        let leak_markers = [CANARY, &tag_characters[..4], "%F3%A0", "\\udb40"];
        let leaking_lines: Vec<_> =
            captured_output.lines().filter(|line| leak_markers.iter().any(|marker| line.contains(marker))).collect();
        assert!(leaking_lines.is_empty(), "{leaking_lines:#?}");
    }
}
