//! `clearwell broker`.

use std::io::BufReader;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::ensure;
use clearwell_boundary::{Broker, MAX_PROPOSAL_BYTES, Policy};
use clearwell_runtime::{Store, read_nonblank_line};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::output::print_json;
use crate::cli::args::StateArgs;

/// Authorize proposed tool calls, one JSON object per line
///
/// For each input line {"workflow","run","tool","args"}, prints {"decision":"allow"|"deny"|"ask","code"}. Anything that
/// the policy does not list is denied.
#[derive(clap::Args)]
#[command(mut_group("rules", |group| group.required(true)))]
#[command(after_help = "Examples:
  clearwell broker --policy policy.toml < proposals.jsonl
  clearwell broker --observe draft.toml < proposals.jsonl")]
pub struct BrokerCommandArgs {
    #[command(flatten)]
    broker_args: BrokerArgs,
    #[command(flatten)]
    state_args: StateArgs,
}

/// Flags that configure the action broker.
#[derive(clap::Args)]
#[group(id = "rules", multiple = true)]
pub struct BrokerArgs {
    /// TOML policy file that lists the allowed calls
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Write a draft policy that allows the observed calls to a new file. Without --policy, calls are not restricted
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "policy.draft.toml")]
    observe: Option<PathBuf>,
}

impl BrokerArgs {
    /// Opens the action broker, or returns `None` if neither `--policy` nor `--observe` is set.
    pub fn open_action_broker(&self, state_args: &StateArgs, store: Arc<Store>) -> anyhow::Result<Option<Broker>> {
        let policy = match (&self.policy, &self.observe) {
            (Some(file), _) => Policy::from_config_file(&clearwell_runtime::read_config_file(file)?, file)?,
            (None, Some(_)) => Policy::new_permissive(),
            (None, None) => return Ok(None),
        };
        let broker = clearwell_runtime::open_action_broker(policy, &state_args.resolve_directory()?, store)?;
        let Some(draft_path) = self.observe.clone() else { return Ok(Some(broker)) };
        ensure!(!draft_path.exists(), "{draft_path:?} exists already; pass a new path to --observe");
        Ok(Some(broker.with_draft_observer(move |draft| {
            if let Err(error) = std::fs::write(&draft_path, draft.to_toml()) {
                eprintln!("clearwell: cannot write {draft_path:?}: {error}");
            }
        })))
    }
}

impl BrokerCommandArgs {
    pub fn execute_command(self) -> anyhow::Result<ExitCode> {
        let broker = self
            .broker_args
            .open_action_broker(&self.state_args, Arc::new(self.state_args.create_store()))?
            .expect("clap requires a flag");
        let input = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(std::io::stdin());
        let mut input = BufReader::new(input);
        while let Some(line) = read_nonblank_line(&mut input, MAX_PROPOSAL_BYTES)? {
            print_json(&broker.decide_json(&line))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
