//! The interface through which a transport reports to the proxy.

use std::sync::Arc;

use clearwell_boundary::ToolError;

use crate::mcp::pending::Request;
use crate::mcp::session::Session;

/// Receives the messages and failures of a transport, on the transport's threads.
pub(in crate::mcp) trait TransportHandler: Send + Sync + 'static {
    fn get_session(&self) -> &Session;

    /// Handles one `line` of server output, which may be invalid JSON.
    fn handle_server_message(self: &Arc<Self>, line: &[u8]);

    /// Fails `request` with `error`, because the server cannot respond.
    fn abort_request(self: &Arc<Self>, request: &Request, error: &ToolError);
}
