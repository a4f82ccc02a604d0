//! Helpers that run the binary and parse its output.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;

/// Exit code and captured output of a process.
pub struct CommandOutput {
    /// The exit code.
    pub exit_code: i32,
    /// Standard output, decoded as UTF-8.
    pub stdout: String,
    /// Standard error, decoded as UTF-8.
    pub stderr: String,
}

impl CommandOutput {
    /// Parses `stdout` as JSON Lines.
    pub fn parse_records(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// Returns the path of the `clearwell` binary. Cargo passes it in the environment of the root package's integration
/// tests and benchmarks.
fn get_clearwell_path() -> PathBuf {
    std::env::var_os("CARGO_BIN_EXE_clearwell")
        .expect("CARGO_BIN_EXE_clearwell should be set by `cargo test` or `cargo bench`")
        .into()
}

/// Builds a `clearwell` command. Overrides `XDG_STATE_HOME` so that tests never write to the user's state directory.
pub fn build_clearwell_command(arguments: &[&str]) -> Command {
    let binary_path = get_clearwell_path();
    let mut command = Command::new(&binary_path);
    command.args(arguments).env("XDG_STATE_HOME", binary_path.with_file_name("test-state"));
    command
}

/// Runs `command` with `input` on stdin and waits for it to exit.
pub fn run_to_completion(command: &mut Command, input: impl AsRef<[u8]>) -> CommandOutput {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
    let output = std::thread::scope(|scope| {
        // Write errors are ignored: a process that rejects its arguments closes the pipe without reading it.
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    CommandOutput {
        exit_code: output.status.code().expect("process should not be terminated by a signal"),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

/// Runs `clearwell` with `arguments`, and with `input` on stdin.
pub fn run_clearwell(arguments: &[&str], input: impl AsRef<[u8]>) -> CommandOutput {
    run_to_completion(&mut build_clearwell_command(arguments), input)
}
