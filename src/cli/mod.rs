//! The command-line interface, with one module per subcommand.

mod args;
mod boundary;
mod check;
mod explain;
mod inputs;
mod metrics_file;
mod operations;
mod output;
mod parallel;
mod run;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use clearwell_core::ENVELOPE_SYSTEM_PROMPT;

use self::output::print_text;

/// The exit code for a usage or configuration error. clap uses the same value.
const USAGE_ERROR_EXIT_CODE: u8 = 2;

/// Sanitizes untrusted content for an LLM agent, so that the agent reads only what a human reader would see.
#[derive(Parser)]
#[command(name = "clearwell", version, max_term_width = 100)]
#[command(after_help = "Examples:
  clearwell run page.html             the page's main content, as a record
  clearwell explain page.html         what was removed from it, and why
  clearwell serve                     the HTTP service, with a playground at http://127.0.0.1:8080/
  clearwell mcp -- SERVER             any MCP server, with its results sanitized")]
struct CliArgs {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::RunArgs),
    Explain(explain::ExplainArgs),
    Check(check::CheckArgs),
    /// Print the system prompt that describes the `--output prompt` format
    Contract,
    #[command(flatten)]
    Operations(operations::OperationsCommand),
    #[command(flatten)]
    Boundary(boundary::BoundaryCommand),
    /// Print a shell completion script
    #[command(
        after_help = "Example:\n  clearwell completions bash > ~/.local/share/bash-completion/completions/clearwell"
    )]
    Completions {
        shell: clap_complete::Shell,
    },
}

/// Parses the process arguments and runs the subcommand.
pub fn main() -> ExitCode {
    // A panic message can contain untrusted input, so only the source location is printed.
    std::panic::set_hook(Box::new(|panic| match panic.location() {
        Some(location) => eprintln!("clearwell: internal error at {location}"),
        None => eprintln!("clearwell: internal error"),
    }));
    let result = match CliArgs::parse().command {
        Command::Run(command) => command.execute_command(),
        Command::Check(command) => command.execute_command(),
        Command::Explain(command) => command.execute_command(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut CliArgs::command(), "clearwell", &mut script);
            print_text(&String::from_utf8_lossy(&script))
        }
        Command::Contract => print_text(ENVELOPE_SYSTEM_PROMPT),
        Command::Operations(command) => command.execute_command(),
        Command::Boundary(command) => command.execute_command(),
    };
    result.unwrap_or_else(|error| {
        if error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        eprintln!("clearwell: {error:#}");
        ExitCode::from(USAGE_ERROR_EXIT_CODE)
    })
}
