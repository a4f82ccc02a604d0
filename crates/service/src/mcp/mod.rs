//! MCP proxy: a stdio server that either wraps an upstream server or fetches pages itself.
//!
//! Messages are relayed individually, so the client and the server negotiate the protocol version with each other. Each
//! message is parsed and re-serialized, so the receiver reads exactly what was validated.

mod catalog;
mod client;
mod from_client;
mod from_server;
mod pending;
mod policy_enforcer;
mod protocol;
mod proxy;
mod sanitize;
mod session;
mod truncated_text;
mod upstream;

use std::sync::Arc;
use std::time::Duration;

use clearwell_boundary::ToolAdapter;
use clearwell_runtime::read_nonblank_line;
use clearwell_types::MAX_LINE_BYTES;
use pending::POLL_INTERVAL;
pub use policy_enforcer::PolicyEnforcer;
use proxy::Proxy;
use session::Session;
pub use upstream::{FetchServer, HttpTransport, StdioTransport, Upstream};

/// The configuration of [`run_proxy`].
pub struct ProxySettings {
    /// Sanitizes the server's messages.
    pub adapter: ToolAdapter,
    /// Authorizes the client's calls.
    pub policy_enforcer: PolicyEnforcer,
    /// The server to relay messages to.
    pub upstream: Upstream,
    /// Maximum time to wait for a response or progress notification.
    pub timeout: Duration,
    /// Whether to wrap texts in the prompt envelope.
    pub uses_envelope: bool,
}

/// Serves one MCP client until it closes stdin and every pending request has a response.
pub fn run_proxy(settings: ProxySettings) -> std::io::Result<()> {
    let ProxySettings { adapter, policy_enforcer, upstream, timeout, uses_envelope } = settings;
    let session = Arc::new(Session::new(adapter, policy_enforcer, uses_envelope));
    let proxy = Arc::new(Proxy { session: session.clone(), upstream, timeout });
    proxy.upstream.start_readers(&proxy);
    let shared_proxy = proxy.clone();
    upstream::spawn_pipeline_thread(move || {
        loop {
            std::thread::sleep(POLL_INTERVAL);
            shared_proxy.abort_timed_out_requests();
        }
    });

    let mut stdin = std::io::stdin().lock();
    while let Some(line) = read_nonblank_line(&mut stdin, MAX_LINE_BYTES)? {
        proxy.handle_client_message(&line);
    }
    session.pending_requests.wait_until_drained();
    proxy.upstream.close_transport();
    session.policy_enforcer.flush_notifications();
    session.adapter.audit_sink.flush_writes();
    Ok(())
}
