//! Tests of `clearwell gate`.

use std::os::unix::fs::PermissionsExt;

use clearwell_test_support::{MARKDOWN_ARTICLE, TestDirectory};
use serde_json::json;

#[test]
fn apply_replaces_the_file_only_if_the_candidate_is_accepted() {
    let (valid_candidate, invalid_candidate) =
        (MARKDOWN_ARTICLE.replace("first part", "First"), MARKDOWN_ARTICLE.replace("twice", "pelican"));
    let directory = TestDirectory::with_files(&[("a.md", MARKDOWN_ARTICLE), ("bad.md", &invalid_candidate)]);
    std::fs::set_permissions(directory.join_path("a.md"), PermissionsExt::from_mode(0o640)).unwrap();
    std::os::unix::fs::symlink("a.md", directory.join_path("link.md")).unwrap();

    let rejected_output = directory.run_clearwell(&["gate", "--scope", "headings", "a.md", "bad.md", "--apply"], "");
    assert_eq!(
        (rejected_output.exit_code, &rejected_output.parse_records()[0]["violations"][0]["line"]),
        (1, &json!(9))
    );
    assert!(rejected_output.stderr.starts_with("bad.md:9: ") && !rejected_output.stdout.contains("pelican"));
    assert_eq!(directory.run_clearwell(&["gate", "--scope", "headings", "a.md", "-"], &valid_candidate).exit_code, 0);
    assert_eq!(directory.read_file("a.md"), MARKDOWN_ARTICLE);

    assert_eq!(
        directory
            .run_clearwell(&["gate", "--scope", "headings", "link.md", "-", "--apply"], &valid_candidate)
            .exit_code,
        0
    );
    assert_eq!(directory.read_file("a.md"), valid_candidate);
    assert_eq!(directory.join_path("a.md").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn invalid_scope_is_a_usage_error() {
    let directory = TestDirectory::with_files(&[
        ("a.md", MARKDOWN_ARTICLE),
        ("typo.toml", "\nno_new_link = true"),
        ("empty.toml", ""),
    ]);
    for (scope, expected_message) in
        [("heading", "did you mean `headings`"), ("typo.toml", "typo.toml:2"), ("empty.toml", "anything")]
    {
        let output = directory.run_clearwell(&["gate", "--scope", scope, "a.md", "a.md"], "");
        assert!(output.exit_code == 2 && output.stderr.contains(expected_message), "{}", output.stderr);
    }
}
