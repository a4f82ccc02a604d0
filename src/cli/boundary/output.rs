//! Prints results as JSON Lines.

use std::io::Write;
use std::process::ExitCode;

/// Prints `value` as one line of JSON.
pub fn print_json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    Ok(std::io::stdout().write_all(&line)?)
}

/// Prints `result` and returns exit code 0 if `is_success`, otherwise 1. Write errors are ignored, so that a broken
/// pipe cannot turn a failure into success.
pub fn report_result(result: &impl serde::Serialize, is_success: bool) -> ExitCode {
    let _ = print_json(result);
    ExitCode::from(u8::from(!is_success))
}
