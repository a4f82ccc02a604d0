//! Setup shared by `serve` and `consume`: the sanitizer service, logging and signal handling.

use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use clearwell_service::{ApiConfig, SanitizerService, Server, ServerReloader};
use clearwell_types::STACK_BYTES;
use tokio::runtime::Runtime;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::cli::args::{AuditArgs, ListenerArgs, SanitizerArgs};

#[derive(clap::Args)]
pub struct DaemonArgs {
    #[command(flatten, next_help_heading = "Sanitization")]
    pub sanitizer_args: SanitizerArgs,
    #[command(flatten, next_help_heading = "Audit")]
    pub audit_args: AuditArgs,
    /// Number of worker threads [default: all cores]
    #[arg(long, short, value_name = "N", help_heading = "Process")]
    jobs: Option<NonZeroUsize>,
    /// How long to wait for in-flight work after SIGTERM
    #[arg(long, value_name = "TIME", default_value = "25s", value_parser = humantime::parse_duration, help_heading = "Process")]
    drain_timeout: Duration,
    /// Log level: error, warn, info or debug; debug logs each request
    #[arg(long, value_name = "LEVEL", default_value = "info", help_heading = "Process")]
    log_level: LevelFilter,
    /// Format of the logs on standard error [default: text on a terminal, else json]
    #[arg(long, value_enum, value_name = "FORMAT", help_heading = "Process")]
    log_format: Option<LogFormat>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

/// A process that runs until it receives SIGTERM or SIGINT.
pub struct Daemon {
    pub service: Arc<SanitizerService>,
    runtime: Runtime,
    drain_timeout: Duration,
    sigterm: Signal,
    sigint: Signal,
    sighup: Signal,
}

impl DaemonArgs {
    pub fn start_daemon(&self) -> anyhow::Result<Daemon> {
        self.init_logging();
        let thread_count = self.jobs.map_or_else(std::thread::available_parallelism, Ok)?;
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder.worker_threads(thread_count.get()).thread_stack_size(STACK_BYTES).enable_all().build()?;
        let _runtime_guard = runtime.enter();
        Ok(Daemon {
            sigterm: signal(SignalKind::terminate())?,
            sigint: signal(SignalKind::interrupt())?,
            sighup: signal(SignalKind::hangup())?,
            service: SanitizerService::new(self.sanitizer_args.to_config(self.audit_args.to_settings()), thread_count)?,
            drain_timeout: self.drain_timeout,
            runtime,
        })
    }

    fn init_logging(&self) {
        let is_terminal = std::io::stderr().is_terminal();
        let should_use_color = anstream::AutoStream::choice(&std::io::stderr()) != anstream::ColorChoice::Never;
        let format_layer = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
        let format_layer = match self.log_format.map_or(is_terminal, |format| format == LogFormat::Text) {
            true => format_layer.with_ansi(should_use_color).boxed(),
            false => format_layer.json().flatten_event(true).boxed(),
        };
        // Dependencies log the data that they send and receive, which is untrusted, so their logs are disabled.
        // librdkafka is the exception: its logs contain no content and are the only source of connection failure
        // reasons.
        // A target matches by prefix, so the crate name also covers the other workspace crates.
        let target_filter = Targets::new().with_target(env!("CARGO_CRATE_NAME"), self.log_level);
        let target_filter = target_filter.with_target("librdkafka", self.log_level);
        tracing_subscriber::registry().with(format_layer).with(target_filter).init();
    }
}

impl Daemon {
    /// Binds the HTTP server. If `api_config` is `None`, it serves only health checks and metrics.
    pub fn bind_server(&self, listener_args: ListenerArgs, api_config: Option<ApiConfig>) -> anyhow::Result<Server> {
        let _runtime_guard = self.runtime.enter();
        Server::bind_listener(self.service.clone(), listener_args.into(), api_config)
    }

    /// Runs `main_task`, which must complete promptly once shutdown starts. SIGHUP reloads the configuration.
    pub fn run_until_shutdown(
        mut self,
        reloader: Option<ServerReloader>,
        main_task: impl Future<Output = ()> + Send + 'static,
    ) -> anyhow::Result<ExitCode> {
        let service = self.service.clone();
        self.runtime.spawn(async move {
            while self.sighup.recv().await.is_some() {
                let (service, reloader) = (service.clone(), reloader.clone());
                let reload_config = move || {
                    service.reload_config(|sanitizer| {
                        reloader.map_or(Ok(()), |reloader| reloader.reload_access_control(sanitizer))
                    })
                };
                let _ = tokio::task::spawn_blocking(reload_config).await;
            }
        });
        let main_task = self.runtime.spawn(main_task);
        let drain_deadline = async {
            let mut wait_for_stop_signal = async || {
                tokio::select! {
                    _ = self.sigterm.recv() => {}
                    _ = self.sigint.recv() => {}
                }
            };
            wait_for_stop_signal().await;
            tracing::info!("stopping");
            self.service.shutdown_token.cancel();
            let _ = tokio::time::timeout(self.drain_timeout, wait_for_stop_signal()).await;
        };
        let is_drained = self.runtime.block_on(async {
            tokio::select! {
                join_result = main_task => join_result.is_ok(),
                () = drain_deadline => false,
            }
        });
        self.runtime.shutdown_background();
        if !is_drained {
            tracing::error!("stopped before in-flight work completed");
            return Ok(ExitCode::FAILURE);
        }
        self.service.store.flush_and_close();
        tracing::info!("stopped");
        Ok(ExitCode::SUCCESS)
    }
}
