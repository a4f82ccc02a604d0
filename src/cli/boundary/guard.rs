//! `clearwell guard`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clearwell_boundary::{FileSystemLoader, Scope};
use clearwell_runtime::{
    RewriteGuard, RewriteReport, RewriteStatus, collect_markdown_files, read_config_file, run_notification_command,
};
use serde_json::json;

use super::duration::parse_duration;
use super::output::{print_json, report_result};
use crate::cli::args::StateArgs;

/// Run an agent on each file, and apply only the rewrites that the gate accepts
///
/// For each file, the agent receives the instruction on standard input and the path of a read-only copy in
/// $CLEARWELL_INPUT. It prints its candidate, or writes it to $CLEARWELL_OUTPUT. The arguments {instruction}, {input}
/// and {output} are replaced with the same values. A rejected file is retried once, then left unchanged and reported as
/// held. Exits with 1 if any file is held.
#[derive(clap::Args)]
#[command(after_help = "Example:
  clearwell guard --scope headings --instruction 'Put headings in sentence case.' articles/ -- my-agent {input}")]
pub struct GuardArgs {
    /// `headings` or a TOML file, as for `gate`
    #[arg(long, value_name = "NAME|FILE")]
    scope: String,
    /// The instruction to apply to each file
    #[arg(
        long,
        value_name = "TEXT",
        required_unless_present = "instruction_file",
        conflicts_with = "instruction_file"
    )]
    instruction: Option<String>,
    /// Read the instruction from a file
    #[arg(long, value_name = "FILE")]
    instruction_file: Option<PathBuf>,
    /// A shell command that receives the JSON result of each held file on standard input
    #[arg(long, value_name = "COMMAND")]
    notify: Option<String>,
    /// Kill an attempt after this timeout
    #[arg(long, value_name = "TIME", default_value = "10m", value_parser = parse_duration)]
    timeout: Duration,
    #[command(flatten)]
    state_args: StateArgs,
    /// Files, or directories of Markdown files
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The agent's program and arguments; not interpreted by a shell
    #[arg(last = true, required = true, value_name = "AGENT")]
    agent: Vec<OsString>,
}

impl GuardArgs {
    pub fn execute_command(self) -> anyhow::Result<ExitCode> {
        let file_instruction =
            self.instruction_file.as_deref().map(read_config_file).transpose()?.map(|file| file.text);
        let instruction = file_instruction.or_else(|| self.instruction.clone()).unwrap_or_default();
        let guard = RewriteGuard {
            scope: Scope::from_name_or_path(&self.scope, &FileSystemLoader)?,
            instruction,
            agent_command: self.agent.clone(),
            timeout: self.timeout,
            store: self.state_args.create_store(),
            log_warning: |message| eprintln!("clearwell: {message}"),
        };
        let (mut accepted_count, mut retried_count, mut held_count) = (0, 0, 0);
        for file in collect_markdown_files(&self.paths)? {
            let report = guard.rewrite_file(&file)?;
            // Continue even if standard output is closed.
            let _ = print_json(&report);
            retried_count += usize::from(report.attempt_count > 1);
            match report.status {
                RewriteStatus::Accepted => accepted_count += 1,
                RewriteStatus::Held(_) => {
                    held_count += 1;
                    self.notify_held_file(&report);
                }
            }
        }
        Ok(report_result(
            &json!({ "accepted": accepted_count, "retried": retried_count, "held": held_count }),
            held_count == 0,
        ))
    }

    fn notify_held_file(&self, report: &RewriteReport) {
        if let Some(command) = &self.notify
            && let Err(error) = run_notification_command(command, format!("{}\n", json!(report)).as_bytes())
        {
            eprintln!("clearwell: the --notify command failed: {error}");
        }
    }
}
