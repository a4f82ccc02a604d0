//! Clearwell's long-running interfaces: the HTTP server, the queue consumer and the MCP proxy.
//!
//! A [`SanitizerService`] wraps the runtime's `Sanitizer` with a bounded worker pool, asynchronous audit commits,
//! reloading, metrics and a shutdown token. A process creates one and shares it between its interfaces.
//!
//! A [`Server`] binds the address in a [`ListenerConfig`]. With an [`ApiConfig`] it serves the `/v1` routes and the
//! playground; without one it serves only health checks and metrics. Its [`HookRegistry`] verifies signed webhooks.
//!
//! A [`Consumer`] reads the queue in a [`SubscriptionConfig`] from NATS, Redis or Kafka, and passes the records to a
//! [`Publisher`], which sends them to their [`Destinations`]. It acknowledges a message only after the audit entries
//! are durable and the message broker has confirmed the records, so delivery is at least once.
//!
//! [`run_proxy`] serves MCP on standard input and output, and sanitizes every message from its [`Upstream`].

mod http;
mod mcp;
mod metrics_registry;
mod output;
mod queue;
mod sanitizer_service;

pub use http::{
    ApiConfig, DEFAULT_LISTEN_ADDRESS, HookRegistry, HookSettings, HttpLimits, ListenerConfig, Server, ServerReloader,
};
pub use mcp::{FetchServer, HttpTransport, PolicyEnforcer, ProxySettings, StdioTransport, Upstream, run_proxy};
pub use output::Output;
pub use queue::{Consumer, Destinations, MessageBrokerConfig, Publisher, SubscriptionConfig};
pub use sanitizer_service::SanitizerService;
