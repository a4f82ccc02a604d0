use std::process::ExitCode;

use clearwell_service::{Consumer, Destinations, Output, Publisher, Server, SubscriptionConfig};

use super::daemon::DaemonArgs;
use super::layered_args::LayeredArgs;
use crate::cli::args::{ListenerArgs, MessageBrokerArgs};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  clearwell consume --broker nats://127.0.0.1:4222 --from raw --to clean
  clearwell consume --broker redis://127.0.0.1:6379 --from mail --to inbox --kind mail --output prompt")]
pub struct ConsumeArgs {
    #[command(flatten)]
    subscription_args: SubscriptionArgs,
    /// Destination queue for records
    #[arg(long, value_name = "NAME")]
    to: String,
    /// Destination queue for quarantined and failed records [default: the --to name plus -held]
    #[arg(long, value_name = "NAME")]
    held: Option<String>,
    /// Output format of the records
    #[arg(long, short, value_enum, default_value_t = OutputArg::Records)]
    output: OutputArg,
    #[command(flatten, next_help_heading = "Message broker")]
    message_broker_args: MessageBrokerArgs,
    #[command(flatten, next_help_heading = "Health checks and metrics")]
    listener_args: ListenerArgs,
    #[command(flatten)]
    daemon_args: DaemonArgs,
}

/// The queue and consumer group to consume from.
#[derive(clap::Args)]
struct SubscriptionArgs {
    /// Subject, stream or topic to consume items from, or raw bodies if --kind is given
    #[arg(long, value_name = "NAME")]
    from: String,
    /// Consumer group, whose members share the messages; a new group starts from the oldest message
    #[arg(long, value_name = "NAME", default_value_t = SubscriptionConfig::default().group)]
    group: String,
    /// Maximum deliveries of a message; after that, it goes to --held without being sanitized
    #[arg(long, value_name = "N", default_value_t = SubscriptionConfig::default().max_deliveries)]
    #[arg(value_parser = clap::value_parser!(u64).range(2..))]
    max_deliveries: u64,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum OutputArg {
    /// Records with text and fields
    Records,
    /// Records with `prompt` instead: text and fields wrapped in the prompt envelope
    Prompt,
}

pub fn execute_command(args: &LayeredArgs<ConsumeArgs>) -> anyhow::Result<ExitCode> {
    let (args, _) = args.resolve_args("consume", &[])?;
    let ConsumeArgs { subscription_args, listener_args, daemon_args, .. } = args;
    let output = match args.output {
        OutputArg::Records => Output::Records,
        OutputArg::Prompt => Output::Prompt,
    };
    let destinations = Destinations::new(&args.to, args.held.as_deref())?;
    let publisher = Publisher::new(&args.message_broker_args.to_config(), destinations, output)?;
    let SubscriptionArgs { from: queue, group, max_deliveries } = subscription_args;
    let is_raw_payload = daemon_args.sanitizer_args.kind.is_some();
    let subscription = SubscriptionConfig { queue, group, max_deliveries, is_raw_payload };
    let daemon = daemon_args.start_daemon()?;
    let state_directory = daemon_args.audit_args.state_args.resolve_directory()?;
    let consumer = Consumer::new(daemon.service.clone(), subscription, publisher, &state_directory)?;
    let server = listener_args.listen.map(|_| daemon.bind_server(listener_args, None)).transpose()?;
    daemon.run_until_shutdown(server.as_ref().map(Server::create_reloader), async {
        if let Some(server) = server {
            tokio::spawn(server.run_until_shutdown());
        }
        consumer.run_until_shutdown().await;
    })
}
