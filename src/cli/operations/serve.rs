use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clearwell_boundary::Policy;
use clearwell_service::{ApiConfig, HookRegistry, HookSettings, HttpLimits};

use super::daemon::DaemonArgs;
use super::layered_args::LayeredArgs;
use crate::cli::args::{ByteSize, ListenerArgs, MessageBrokerArgs};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  clearwell serve
  curl --data-binary @page.html 'http://127.0.0.1:8080/v1/sanitize?kind=html'
  CLEARWELL_TOKEN=secret clearwell serve --listen 0.0.0.0:8080 --pipelines pipelines/")]
pub struct ServeArgs {
    #[command(flatten)]
    listener_args: ListenerArgs,
    /// TOML policy file that lists the tool calls allowed at /v1/broker
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Message broker, for the webhooks in --config")]
    message_broker_args: MessageBrokerArgs,
    #[command(flatten, next_help_heading = "Limits")]
    limits_args: HttpLimitsArgs,
    #[command(flatten)]
    daemon_args: DaemonArgs,
}

/// Limits on the memory, connections and time that clients can consume.
#[derive(clap::Args)]
struct HttpLimitsArgs {
    /// Maximum bytes of requests and responses in memory; further requests get 503
    #[arg(long, value_name = "SIZE", default_value_t = ByteSize(HttpLimits::default().max_in_flight_bytes))]
    max_in_flight: ByteSize,
    /// Maximum open connections; further connections get 503
    #[arg(long, value_name = "N", default_value_t = HttpLimits::default().max_connections)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    max_connections: u32,
    /// Timeout for a new connection's headers, and for the next chunk of a request body
    #[arg(long, value_name = "TIME", default_value_t = HttpLimits::default().timeout.into())]
    timeout: humantime::Duration,
}

impl From<HttpLimitsArgs> for HttpLimits {
    fn from(HttpLimitsArgs { max_in_flight, max_connections, timeout }: HttpLimitsArgs) -> Self {
        Self { max_in_flight_bytes: max_in_flight.0, max_connections, timeout: timeout.into() }
    }
}

#[derive(serde::Deserialize)]
struct SettingsTables {
    #[serde(default)]
    hooks: BTreeMap<String, HookSettings>,
}

pub fn execute_command(args: &LayeredArgs<ServeArgs>) -> anyhow::Result<ExitCode> {
    let (ServeArgs { listener_args, policy, message_broker_args, limits_args, daemon_args }, settings) =
        args.resolve_args("serve", &["hooks"])?;
    let hooks = match settings {
        Some(settings) => HookRegistry::from_settings(
            settings.file.parse::<SettingsTables>()?.hooks,
            &settings.base_directory,
            &message_broker_args.to_config(),
        )?,
        None => HookRegistry::default(),
    };
    let policy = policy
        .as_deref()
        .map(|path| Policy::from_config_file(&clearwell_runtime::read_config_file(path)?, path))
        .transpose()?;
    let daemon = daemon_args.start_daemon()?;
    let (state_directory, store) =
        (daemon_args.audit_args.state_args.resolve_directory()?, daemon.service.store.clone());
    let action_broker = policy
        .map(|policy| clearwell_runtime::open_action_broker(policy, &state_directory, store))
        .transpose()?
        .map(Arc::new);
    let server =
        daemon.bind_server(listener_args, Some(ApiConfig { limits: limits_args.into(), hooks, action_broker }))?;
    daemon.run_until_shutdown(Some(server.create_reloader()), server.run_until_shutdown())
}
