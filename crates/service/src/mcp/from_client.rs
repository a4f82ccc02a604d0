//! Handles messages from the client.

use std::sync::Arc;

use serde_json::{Value, json};

use super::catalog::CallDispatch;
use super::client::send_to_client;
use super::pending::Request;
use super::protocol::{
    INVALID_REQUEST, PARSE_ERROR, TOOLS_CALL_METHOD, build_error_response, build_message, parse_message, split_batch,
};
use super::proxy::Proxy;
use super::upstream::Upstream;

impl Proxy {
    pub(super) fn handle_client_message(self: &Arc<Self>, line: &[u8]) {
        match parse_message(line) {
            Some(value) => split_batch(value).into_iter().for_each(|message| self.dispatch_client_message(message)),
            None => {
                send_to_client(&build_error_response(&Value::Null, PARSE_ERROR, "not JSON of at most 32 MiB", None))
            }
        }
    }

    /// Forwards only the members that JSON-RPC defines, so that a server cannot parse a second method from `message`.
    fn dispatch_client_message(self: &Arc<Self>, mut message: Value) {
        let mut take_member = |name| message.get_mut(name).map(Value::take);
        let (id, params) = (take_member("id"), take_member("params").unwrap_or_default());
        let has_valid_params = params.is_object() || params.is_null();
        match (id, take_member("method"), take_member("result"), take_member("error")) {
            (Some(id @ (Value::String(_) | Value::Number(_))), Some(Value::String(method)), ..) if has_valid_params => {
                self.handle_client_request(self.session.pending_requests.create_request(id, method, params));
            }
            (None, Some(Value::String(method)), ..) => self.handle_client_notification(&method, params),
            (Some(id), None, Some(result), None) => self.forward_client_response(id, "result", result),
            (Some(id), None, None, Some(error)) => self.forward_client_response(id, "error", error),
            (id, ..) => {
                send_to_client(&build_error_response(
                    &id.unwrap_or_default(),
                    INVALID_REQUEST,
                    "not a JSON-RPC message",
                    None,
                ));
            }
        }
    }

    fn forward_client_response(self: &Arc<Self>, id: Value, member: &str, value: Value) {
        self.session.pending_requests.unregister_server_request(&id);
        self.upstream.send_message(self, json!({ "jsonrpc": "2.0", "id": id, member: value }));
    }

    fn handle_client_notification(self: &Arc<Self>, method: &str, params: Value) {
        if method == "notifications/cancelled" {
            self.session.pending_requests.remove_request(&params["requestId"]);
            self.session.catalog.lock().cancel_deferred_call(&params["requestId"]);
        }
        // Some servers execute a call that has no ID, which would bypass the action broker.
        if method.starts_with("notifications/") {
            self.upstream.send_message(self, build_message(None, method, params));
        }
    }

    fn handle_client_request(self: &Arc<Self>, request: Request) {
        if request.method != TOOLS_CALL_METHOD || matches!(self.upstream, Upstream::Fetch(_)) {
            return self.forward_request(request);
        }
        // The stateless protocol requires the client's version and capabilities in every request.
        let mut meta = request.params["_meta"].as_object().cloned().unwrap_or_default();
        meta.retain(|key, _| key.starts_with("io.modelcontextprotocol/"));
        let dispatch = self.session.catalog.lock().schedule_call(request);
        match dispatch {
            CallDispatch::Immediate(request) => self.forward_request(request),
            CallDispatch::Deferred => {}
            CallDispatch::DeferredNeedsListing => {
                self.request_tool_list(if meta.is_empty() { json!({}) } else { json!({ "_meta": meta }) })
            }
        }
    }
}
