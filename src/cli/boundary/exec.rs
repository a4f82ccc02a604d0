//! `clearwell exec`.

use std::ffi::OsString;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, anyhow};
use clearwell_core::Record;
use clearwell_runtime::{RunHandle, SqliteLedger, ToolInvocation, ToolOutcome};
use serde::Serialize;

use super::adapter_args::ToolAdapterArgs;
use super::duration::parse_duration;
use super::output::{print_json, report_result};

/// Run a tool, and print its sanitized output or a typed error
///
/// On success, prints a record with "tool" and "ok":true. On failure, prints
/// {"tool","ok":false,"error_code","safe_message","artifact_ref"}, writes the tool's output only to the audit store,
/// and exits with 1.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  clearwell exec -- git log -5
  clearwell exec --tools tools.toml --run job-42 -- xmllint --html page.html")]
pub struct ExecArgs {
    /// The action broker run that is tainted by the output
    #[arg(long, env = "CLEARWELL_RUN", value_name = "ID")]
    run: Option<String>,
    /// Kill the tool after this timeout
    #[arg(long, value_name = "TIME", default_value = "10m", value_parser = parse_duration)]
    timeout: Duration,
    /// Offset at which to resume truncated output: the next_offset of an earlier result
    #[arg(long, value_name = "N", default_value_t = 0)]
    offset: usize,
    #[command(flatten)]
    adapter_args: ToolAdapterArgs,
    /// The program and its arguments; not interpreted by a shell
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

#[derive(Serialize)]
struct ExecOutput<'a> {
    tool: &'a str,
    ok: bool,
    #[serde(flatten)]
    record: &'a Record,
}

impl ExecArgs {
    pub fn execute_command(self) -> anyhow::Result<ExitCode> {
        let (adapter, _) = self.adapter_args.build_adapter()?;
        let open_ledger = || SqliteLedger::open(&self.adapter_args.audit_args.state_args.resolve_directory()?);
        let ledger = self.run.is_some().then(open_ledger).transpose()?;
        let run = ledger.as_ref().zip(self.run.as_deref()).map(|(ledger, name)| RunHandle { ledger, name });
        let (program, arguments) = self.command.split_first().context("COMMAND is empty")?;
        let invocation = ToolInvocation { program, arguments, timeout: self.timeout, offset: self.offset };
        match invocation.execute_tool(&adapter, run).map_err(|error| anyhow!(error))? {
            ToolOutcome::Succeeded { tool, records } => {
                records.iter().try_for_each(|record| print_json(&ExecOutput { tool: &tool, ok: true, record }))?;
                Ok(ExitCode::SUCCESS)
            }
            ToolOutcome::Failed(error) => Ok(report_result(&error, false)),
        }
    }
}
