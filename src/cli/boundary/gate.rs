//! `clearwell gate`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use clearwell_boundary::{FileSystemLoader, Scope};
use clearwell_runtime::{escape_line, read_gate_file, read_gate_input, replace_file_atomically};

use super::output::report_result;
use crate::cli::inputs::STDIN_PATH;

/// Accept a rewritten Markdown file only if its changes are within a scope
///
/// Prints the result as JSON. Exits with 0 if the rewrite is accepted; otherwise prints the line numbers of the
/// violations and exits with 1.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  clearwell gate --scope headings article.md rewritten.md
  my-agent < article.md | clearwell gate --scope scope.toml article.md - --apply")]
pub struct GateArgs {
    /// `headings`, which allows changes only to H2 and H3 lines, or a TOML file
    #[arg(long, value_name = "NAME|FILE")]
    scope: String,
    /// The file that the agent received
    original: PathBuf,
    /// The file that the agent returned; - for standard input
    candidate: PathBuf,
    /// Atomically replace the original if the candidate is accepted
    #[arg(long)]
    apply: bool,
}

impl GateArgs {
    pub fn execute_command(self) -> anyhow::Result<ExitCode> {
        let scope = Scope::from_name_or_path(&self.scope, &FileSystemLoader)?;
        ensure!(self.original != Path::new(STDIN_PATH), "only the candidate can come from standard input");
        let (original, candidate) = (read_gate_file(&self.original)?, read_file_or_stdin(&self.candidate)?);
        let ruling = scope.judge(&original, &candidate);
        if ruling.accepted && self.apply {
            replace_file_atomically(&self.original, &original, &candidate)?;
        }
        let name = escape_line(self.candidate.as_os_str().as_encoded_bytes());
        ruling.violations.iter().for_each(|violation| eprintln!("{name}:{}: {}", violation.line, violation.message));
        Ok(report_result(&ruling, ruling.accepted))
    }
}

fn read_file_or_stdin(path: &Path) -> anyhow::Result<Vec<u8>> {
    if path == STDIN_PATH {
        read_gate_input(std::io::stdin()).with_context(|| format!("cannot read {path:?}"))
    } else {
        read_gate_file(path)
    }
}
