//! Transports to the upstream server.

mod event_stream;
mod fetch;
mod handler;
mod http;
mod stdio;
mod threads;

use std::sync::Arc;

pub use fetch::FetchServer;
pub(super) use handler::TransportHandler;
pub use http::HttpTransport;
use serde_json::Value;
pub use stdio::StdioTransport;
pub(super) use threads::spawn_pipeline_thread;

/// The MCP server behind the proxy.
pub enum Upstream {
    /// A child process.
    Stdio(StdioTransport),
    /// A remote server.
    Http(HttpTransport),
    /// The proxy itself acts as the server.
    Fetch(FetchServer),
}

impl Upstream {
    pub(super) fn start_readers(&self, handler: &Arc<impl TransportHandler>) {
        if let Self::Stdio(transport) = self {
            transport.start_readers(handler);
        }
    }

    /// Sends `message` without waiting for a response. A request that cannot be sent gets an error response.
    pub(super) fn send_message(&self, handler: &Arc<impl TransportHandler>, message: Value) {
        match self {
            Self::Stdio(transport) => transport.send_message(handler, &message),
            Self::Http(transport) => transport.send_message(handler, message),
            Self::Fetch(_) => {}
        }
    }

    pub(super) fn close_transport(&self) {
        match self {
            Self::Stdio(transport) => transport.stop_server(),
            Self::Http(transport) => transport.close_session(),
            Self::Fetch(_) => {}
        }
    }
}
