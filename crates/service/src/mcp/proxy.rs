//! Authorizes requests and forwards them to the upstream server.

use std::sync::Arc;
use std::time::Duration;

use clearwell_boundary::ToolError;
use serde_json::Value;

use super::client;
use super::pending::Request;
use super::protocol::{TOOLS_CALL_METHOD, TOOLS_LIST_METHOD, build_message};
use super::sanitize::MessageSanitizer;
use super::session::Session;
use super::upstream::Upstream;

/// Maximum time that a tool call waits for the proxy's internal `tools/list` request.
const TOOL_LIST_TIMEOUT: Duration = Duration::from_secs(5);

pub(super) struct Proxy {
    pub session: Arc<Session>,
    pub upstream: Upstream,
    /// Maximum time to wait for a response or progress notification.
    pub timeout: Duration,
}

impl Proxy {
    /// Reports `error` to the client. For the internal `tools/list` request, forwards the deferred calls instead.
    pub(super) fn fail_request(self: &Arc<Self>, request: &Request, error: &ToolError) {
        if request.is_internal { self.finish_listing() } else { client::send_error(request, error) }
    }

    pub(super) fn request_tool_list(self: &Arc<Self>, params: Value) {
        let id = format!("clearwell-{:016x}", fastrand::u64(..));
        let mut request = self.session.pending_requests.create_request(id.into(), TOOLS_LIST_METHOD.to_owned(), params);
        request.is_internal = true;
        self.send_upstream_request(request, TOOL_LIST_TIMEOUT.min(self.timeout));
    }

    pub(super) fn finish_listing(self: &Arc<Self>) {
        let calls = self.session.catalog.lock().finish_listing();
        calls.into_iter().for_each(|call| self.forward_request(call));
    }

    pub(super) fn forward_request(self: &Arc<Self>, mut request: Request) {
        if request.method == TOOLS_CALL_METHOD
            && request.get_tool_or_method_name() == self.session.catalog.lock().get_read_more_tool_name()
        {
            return self.handle_read_more(&request);
        }
        match (self.session.policy_enforcer.authorize_request(&mut request), &self.upstream) {
            (Err(error), _) => self.fail_request(&request, &error),
            (Ok(()), Upstream::Fetch(fetch_server)) => fetch_server.handle_request(&self.session, request),
            (Ok(()), _) => self.send_upstream_request(request, self.timeout),
        }
    }

    fn send_upstream_request(self: &Arc<Self>, request: Request, timeout: Duration) {
        let message = build_message(Some(&request.id), &request.method, request.params.clone());
        match self.session.pending_requests.insert_request(request, timeout) {
            Ok(()) => self.upstream.send_message(self, message),
            Err(request) => self.fail_request(&request, &request.build_busy_error()),
        }
    }

    /// Skips the action broker, since it only returns more of a result that the policy already allowed.
    fn handle_read_more(self: &Arc<Self>, request: &Request) {
        let cursor = request.params["arguments"]["cursor"].as_str().unwrap_or_default();
        let Some((truncated_text, offset)) = self.session.truncated_texts.resolve_cursor(cursor) else {
            let message = "the cursor is wrong or too old; repeat the call that gave it";
            return self
                .fail_request(request, &ToolError::new(request.get_tool_or_method_name(), "UNKNOWN_CURSOR", message));
        };
        match MessageSanitizer::from_tool(&self.session, &truncated_text.tool_name)
            .build_continuation_result(&truncated_text, offset)
        {
            Ok(result) => client::send_result(request, result),
            Err(error) => self.fail_request(request, &error),
        }
    }
}
