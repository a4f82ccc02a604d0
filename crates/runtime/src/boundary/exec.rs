//! Runs a command-line tool through the tool adapter.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use clearwell_boundary::{
    Ledger, StorageError, ToolAdapter, ToolError, ToolOutputConfig, is_withheld, sanitize_tool_name,
};
use clearwell_core::{Item, Kind, Provenance, Record, detect_utf8_text};

use crate::process::{ProcessOutput, Termination, run_command};

/// One invocation of a command-line tool.
pub struct ToolInvocation<'a> {
    /// The program to run. Its file name selects the tool's settings.
    pub program: &'a OsStr,
    /// The program's arguments, which are not interpreted by a shell.
    pub arguments: &'a [OsString],
    /// The tool is killed after this timeout.
    pub timeout: Duration,
    /// The byte offset at which to resume truncated output.
    pub offset: usize,
}

/// Identifies an action broker run.
#[derive(Clone, Copy)]
pub struct RunHandle<'a> {
    /// The ledger that stores the run's state.
    pub ledger: &'a dyn Ledger,
    /// The run's name.
    pub name: &'a str,
}

/// The result of a [`ToolInvocation`], as reported to the agent.
pub enum ToolOutcome {
    /// The tool succeeded, and not all of its output is withheld.
    Succeeded {
        /// The tool's sanitized name.
        tool: String,
        /// The sanitized standard output.
        records: Vec<Record>,
    },
    /// The tool failed, or all of its output is withheld.
    Failed(Box<ToolError>),
}

impl ToolInvocation<'_> {
    /// Runs the tool and sanitizes its output with `adapter`.
    ///
    /// The outcome is returned only after the taint of `run` is stored, so that the agent cannot act on the output
    /// while the run is untainted. If the ledger fails, the output is discarded.
    pub fn execute_tool(&self, adapter: &ToolAdapter, run: Option<RunHandle>) -> Result<ToolOutcome, StorageError> {
        let raise_taint = |taint| run.map_or(Ok(()), |run| run.ledger.raise_taint(run.name, taint));
        let tool = Path::new(self.program).file_name().unwrap_or_default().to_string_lossy();
        let output_config = adapter.resolve_output_config(&tool, false);
        let records = match self.run_process(&tool, adapter) {
            Ok(stdout) => self.sanitize_output(stdout, &output_config, adapter),
            Err(error) => return raise_taint(error.taint).map(|()| ToolOutcome::Failed(error)),
        };
        raise_taint(records.iter().map(|record| output_config.compute_taint(record)).max().unwrap_or_default())?;
        if records.iter().all(is_withheld) {
            return Ok(ToolOutcome::Failed(Box::new(ToolError::from_withheld_record(&tool, &records[0]))));
        }
        Ok(ToolOutcome::Succeeded { tool: sanitize_tool_name(&tool).to_owned(), records })
    }

    fn sanitize_output(&self, stdout: Vec<u8>, output_config: &ToolOutputConfig, adapter: &ToolAdapter) -> Vec<Record> {
        let kind = output_config.kind.unwrap_or(Kind::Tool);
        let stdout_item = Item { offset: self.offset, ..output_config.create_item(kind, stdout.into()) };
        // Wrap the output as one text block, so that output that only starts like JSON is neither rejected nor split
        // into one record per line.
        let Some(text) = detect_utf8_text(stdout_item.content.as_bytes()).filter(|_| kind == Kind::Tool) else {
            return adapter.sanitize_item(&stdout_item);
        };
        let mut records =
            adapter.sanitize_item(&Item { offset: self.offset, ..output_config.create_text_item(text, None) });
        records.iter_mut().for_each(|record| record.source = Provenance::from_item(&stdout_item));
        records
    }

    /// Returns the tool's standard output. On failure, stores its output and returns a typed error.
    fn run_process(&self, tool: &str, adapter: &ToolAdapter) -> Result<Vec<u8>, Box<ToolError>> {
        let run_result = run_command(Command::new(self.program).args(self.arguments), None, self.timeout);
        let ProcessOutput { termination, stdout, stderr } = run_result.map_err(|error| {
            let tool_error = ToolError::new(tool, "NOT_STARTED", "the program does not exist or could not be started");
            adapter.store_error_output(tool_error, error.to_string().into_bytes())
        })?;
        if matches!(termination, Termination::Exited(status) if status.success()) {
            return Ok(stdout);
        }
        let separator: &[u8] = if stdout.is_empty() { b"" } else { b"\n--- standard output ---\n" };
        let raw_output = [&stderr, separator, &stdout].concat();
        let create_error = |code, message: &str| ToolError::new(tool, code, message);
        Err(Box::new(match termination {
            Termination::TimedOut => {
                adapter.store_error_output(create_error("TIMEOUT", "the tool did not end in time"), raw_output)
            }
            Termination::OutputLimitExceeded => {
                adapter.store_error_output(create_error("TOO_LARGE", "the tool printed more than 16 MiB"), stderr)
            }
            Termination::Exited(status) => {
                let fallback_error = match status.code() {
                    Some(code) => create_error("TOOL_FAILED", &format!("the tool exited with status {code}")),
                    None => create_error("TOOL_KILLED", "a signal ended the tool"),
                };
                let error_text = String::from_utf8_lossy(if stderr.is_empty() { &stdout } else { &stderr });
                adapter.classify_failure(tool, status.code().map(i64::from), &error_text, fallback_error, raw_output)
            }
        }))
    }
}

#[cfg(test)]
mod tests {
    use clearwell_boundary::{RunState, Taint};
    use parking_lot::Mutex;

    use super::*;
    use crate::{Sanitizer, SanitizerConfig, Settings};

    /// Stores the state of a single run. Fails every update if `is_failing`.
    #[derive(Default)]
    struct FakeLedger {
        state: Mutex<RunState>,
        is_failing: bool,
    }

    impl Ledger for FakeLedger {
        fn update_run(&self, _: &str, modify: &mut dyn FnMut(&mut RunState)) -> Result<(), StorageError> {
            if self.is_failing {
                return Err("simulated write failure".into());
            }
            modify(&mut self.state.lock());
            Ok(())
        }

        fn find_run_by_approval(&self, _: &str) -> Result<Option<String>, StorageError> {
            Ok(None)
        }
    }

    fn execute_script(script: &str, ledger: &FakeLedger) -> Result<ToolOutcome, StorageError> {
        let state_directory = tempfile::tempdir().unwrap();
        let config =
            SanitizerConfig { audit: Settings::in_folder(state_directory.path().into()), ..Default::default() };
        let adapter = Sanitizer::new(config).unwrap().into_tool_adapter(None).unwrap();
        let arguments = &["-c".into(), script.into()];
        ToolInvocation { program: "sh".as_ref(), arguments, timeout: Duration::from_secs(60), offset: 0 }
            .execute_tool(&adapter, Some(RunHandle { ledger, name: "job" }))
    }

    #[test]
    fn output_taints_the_run() {
        let ledger = FakeLedger::default();
        let Ok(ToolOutcome::Succeeded { records, .. }) = execute_script("printf 'Open daily.'", &ledger) else {
            panic!("the tool failed")
        };
        assert_eq!(records[0].text.as_deref(), Some("Open daily."));
        assert_eq!(ledger.state.lock().taint, Taint::Untrusted);
    }

    #[test]
    fn output_is_discarded_if_the_taint_cannot_be_stored() {
        assert!(execute_script("echo Open daily.", &FakeLedger { is_failing: true, ..Default::default() }).is_err());
    }

    #[test]
    fn error_without_detail_does_not_taint_the_run() {
        let ledger = FakeLedger::default();
        let Ok(ToolOutcome::Failed(error)) = execute_script("echo Open daily.; exit 3", &ledger) else {
            panic!("the tool did not return a typed error")
        };
        assert_eq!((error.error_code.as_str(), error.detail), ("TOOL_FAILED", None));
        assert_eq!(ledger.state.lock().taint, Taint::Clean);
    }
}
