//! Subcommands that run and administer the service.

mod audit;
#[cfg(feature = "service")]
mod consume;
#[cfg(feature = "service")]
mod daemon;
#[cfg(feature = "service")]
mod health;
#[cfg(feature = "service")]
mod layered_args;
#[cfg(feature = "service")]
mod serve;

use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum OperationsCommand {
    /// Serve the HTTP API
    #[cfg(feature = "service")]
    Serve(layered_args::LayeredArgs<serve::ServeArgs>),
    /// Sanitize messages from a NATS, Redis or Kafka queue and publish them to another
    #[cfg(feature = "service")]
    Consume(layered_args::LayeredArgs<consume::ConsumeArgs>),
    #[cfg(feature = "service")]
    Health(health::HealthArgs),
    Audit(audit::AuditCommandArgs),
}

impl OperationsCommand {
    pub fn execute_command(self) -> anyhow::Result<ExitCode> {
        match self {
            #[cfg(feature = "service")]
            Self::Serve(args) => serve::execute_command(&args),
            #[cfg(feature = "service")]
            Self::Consume(args) => consume::execute_command(&args),
            #[cfg(feature = "service")]
            Self::Health(command) => command.execute_command(),
            Self::Audit(command) => command.execute_command(),
        }
    }
}
