//! A short seeded run of the differential test in `tools/chromium`. It needs the packages that `tests/run` installs.

use std::fs;
use std::path::Path;
use std::process::Command;

use clearwell_test_support::{TestDirectory, run_to_completion};

const PAGE_COUNT: u64 = 150;
/// Only unlabelled pages test the guarantee, and only those with hidden words can leak.
const MIN_UNLABELLED_PAGE_COUNT: u64 = 60;
const MIN_UNLABELLED_HIDING_PAGE_COUNT: u64 = 12;

/// Runs `script_name` in `directory`, asserts that it succeeds, and returns its stdout.
fn run_script(directory: &TestDirectory, script_name: &str, arguments: &[&str]) -> String {
    let mut command = Command::new("python3");
    command.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tools/chromium").join(script_name)).args(arguments);
    let output = run_to_completion(command.current_dir(directory.get_path()).env("PYTHONDONTWRITEBYTECODE", "1"), "");
    assert_eq!(output.exit_code, 0, "{script_name} failed:\n{}\n{}", output.stdout, output.stderr);
    output.stdout
}

#[test]
fn generated_pages_have_no_silent_leak() {
    let directory = TestDirectory::new();
    run_script(&directory, "generate.py", &["--seed=1", &format!("--count={PAGE_COUNT}"), "pages"]);
    let binary_option = concat!("--binary=", env!("CARGO_BIN_EXE_clearwell"));
    let report = run_script(
        &directory,
        "compare.py",
        &[binary_option, "--markers=unlabelled", "--fail-on-silent-leak", "--totals-file=totals.json", "pages"],
    );

    let totals: serde_json::Value =
        serde_json::from_slice(&fs::read(directory.get_path().join("totals.json")).unwrap()).unwrap();
    let get_total = |name: &str| totals[name].as_u64().unwrap_or(0);
    assert_eq!(get_total("pages"), PAGE_COUNT, "{report}");
    assert_eq!(get_total("error_pages"), 0, "{report}");
    assert!(get_total("unlabelled_pages") >= MIN_UNLABELLED_PAGE_COUNT, "{report}");
    assert!(get_total("unlabelled_hiding_pages") >= MIN_UNLABELLED_HIDING_PAGE_COUNT, "{report}");
}
