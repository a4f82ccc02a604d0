//! Subcommands that validate an agent's actions.

mod adapter_args;
mod approve;
mod broker;
mod duration;
mod exec;
mod gate;
mod guard;
#[cfg(feature = "service")]
mod mcp;
mod output;

use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum BoundaryCommand {
    Exec(exec::ExecArgs),
    Broker(broker::BrokerCommandArgs),
    Approve(approve::ApproveArgs),
    Gate(gate::GateArgs),
    Guard(guard::GuardArgs),
    #[cfg(feature = "service")]
    Mcp(mcp::McpArgs),
}

impl BoundaryCommand {
    pub fn execute_command(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Exec(command) => command.execute_command(),
            Self::Broker(command) => command.execute_command(),
            Self::Approve(command) => command.execute_command(),
            Self::Gate(command) => command.execute_command(),
            Self::Guard(command) => command.execute_command(),
            #[cfg(feature = "service")]
            Self::Mcp(command) => command.execute_command(),
        }
    }
}
