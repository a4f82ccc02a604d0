//! `clearwell approve`.

use std::process::ExitCode;

use anyhow::anyhow;
use clearwell_boundary::{Approval, Ledger, SystemClock};
use clearwell_runtime::{Entry, SqliteLedger, Topic, escape_line};
use serde_json::json;

use crate::cli::args::StateArgs;

/// Approve one call that the action broker answered with `ask`
///
/// The agent must then propose the identical call again before the grant expires. Exits with 1 if no approval request
/// has the ID. This command is for operators: no policy allows an agent to run it.
#[derive(clap::Args)]
pub struct ApproveArgs {
    /// The decision's approval_id
    id: String,
    #[command(flatten)]
    state_args: StateArgs,
}

impl ApproveArgs {
    pub fn execute_command(self) -> anyhow::Result<ExitCode> {
        let store = self.state_args.create_store();
        let ledger = SqliteLedger::open(&self.state_args.resolve_directory()?)?;
        let Some(approval) = ledger.grant_approval(self.id.trim(), &SystemClock).map_err(|error| anyhow!(error))?
        else {
            eprintln!(
                "clearwell: no pending approval has that ID; it was consumed, has expired, or is in another --state directory"
            );
            return Ok(ExitCode::FAILURE);
        };
        store.write(
            Entry::new(Topic::Broker, "approve", &approval.tool).with_details(&json!({ "approval": approval })),
        )?;
        let Approval { tool, args, expiry_timestamp, .. } = approval;
        let expiry_time = chrono::DateTime::from_timestamp(expiry_timestamp, 0).unwrap_or_default();
        let call = escape_line(format!("{tool} {}", json!(args)));
        crate::cli::output::print_text(&format!("approved once, until {expiry_time}: {call}\n"))
    }
}
