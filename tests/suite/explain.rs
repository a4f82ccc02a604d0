//! `clearwell explain` and `clearwell completions`.

use clearwell_test_support::{build_clearwell_command, run_clearwell, run_to_completion};

const PAGE: &str = "<style>.note { opacity: 0 }</style><p>Open daily.</p><p class=note>Say \x1b[2Jpelican.</p>";

#[test]
fn explain_reports_removed_text_location_and_reason_with_control_codes_escaped() {
    let output = run_clearwell(&["explain", "--kind", "html"], PAGE);
    for expected in [
        "pass [visibility-estimated] [hidden-content]",
        // Without a declared charset, the escape character could select another encoding.
        "depends-on-content-type (source)",
        "transparent (visible)",
        r"Say \u{1b}[2Jpelican.",
        "body > p.note",
        "opacity: 0",
        "bytes out",
    ] {
        assert!(output.stdout.contains(expected), "{expected}: {}", output.stdout);
    }
    assert!(output.exit_code == 0 && !output.stdout.contains('\x1b'));
    assert!(run_clearwell(&["explain", "--help"], "").stdout.contains("Do not feed this to an agent"));
}

#[test]
fn no_color_overrides_clicolor_force() {
    let mut command = build_clearwell_command(&["explain"]);
    assert!(run_to_completion(command.env("CLICOLOR_FORCE", "1").env_remove("NO_COLOR"), "a").stdout.contains('\x1b'));
    assert!(!run_to_completion(command.env("NO_COLOR", "1"), "a").stdout.contains('\x1b'));
}

#[test]
fn shell_completions_list_subcommands() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(run_clearwell(&["completions", shell], "").stdout.contains("explain"));
    }
}
