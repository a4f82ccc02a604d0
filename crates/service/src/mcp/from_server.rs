//! Handles messages from the server, and request timeouts.

use std::sync::Arc;

use clearwell_boundary::{ToolError, sanitize_tool_name};
use serde_json::{Value, json};

use super::client::send_to_client;
use super::pending::Request;
use super::protocol::{
    INTERNAL_ERROR, INVALID_PARAMS, METHOD_NOT_FOUND, TOOLS_LIST_METHOD, build_error_response, build_message,
    parse_message, split_batch,
};
use super::proxy::Proxy;
use super::sanitize::MessageSanitizer;
use super::session::Session;
use super::truncated_text;
use super::upstream::TransportHandler;

/// Error codes whose `data` the client acts on: missing capability, unsupported version, URL elicitation required.
const NEGOTIATION_ERROR_CODES: [i64; 3] = [-32021, -32022, -32042];

impl TransportHandler for Proxy {
    fn get_session(&self) -> &Session {
        &self.session
    }

    fn handle_server_message(self: &Arc<Self>, line: &[u8]) {
        let Some(value) = parse_message(line) else { return self.session.pending_requests.record_invalid_output(line) };
        for mut message in split_batch(value) {
            let id = message.get("id").filter(|id| id.is_string() || id.is_number()).cloned();
            match (message["method"].as_str().map(str::to_owned), id) {
                (Some(method), id) => self.relay_server_message(id, &method, message["params"].take()),
                (None, Some(id)) => match self.session.pending_requests.remove_request(&id) {
                    Some(request) => self.handle_server_response(&request, message),
                    // The request already timed out, but a late tool list from a slow-starting server is still useful.
                    None => self.session.catalog.lock().register_tools(&message["result"]),
                },
                (None, None) => self.session.pending_requests.record_invalid_output(line),
            }
        }
    }

    fn abort_request(self: &Arc<Self>, request: &Request, error: &ToolError) {
        self.fail_request(
            request,
            &ToolError { tool: sanitize_tool_name(request.get_tool_or_method_name()).to_owned(), ..error.clone() },
        );
    }
}

impl Proxy {
    pub(super) fn abort_timed_out_requests(self: &Arc<Self>) {
        for (request, invalid_output) in self.session.pending_requests.remove_timed_out_requests() {
            self.upstream
                .send_message(self, build_message(None, "notifications/cancelled", json!({ "requestId": request.id })));
            let error = match invalid_output {
                Some(invalid_output) => self.build_bad_response_error(&request, invalid_output.to_vec()),
                None => {
                    ToolError::new(request.get_tool_or_method_name(), "TIMEOUT", "the server did not answer in time")
                }
            };
            self.fail_request(&request, &error);
        }
    }

    fn build_bad_response_error(&self, request: &Request, invalid_output: Vec<u8>) -> ToolError {
        let message = "the server's answer is not an MCP message of at most 32 MiB";
        self.session.adapter.store_error_output(
            ToolError::new(request.get_tool_or_method_name(), "BAD_RESPONSE", message),
            invalid_output,
        )
    }

    /// Sanitizes a server request or notification and forwards it to the client.
    fn relay_server_message(self: &Arc<Self>, id: Option<Value>, method: &str, mut params: Value) {
        match method {
            "notifications/progress" => self.session.pending_requests.record_progress(&params["progressToken"]),
            "notifications/cancelled" => self.session.pending_requests.unregister_server_request(&params["requestId"]),
            "notifications/tools/list_changed" => self.session.catalog.lock().invalidate_tool_list(),
            _ => {}
        }
        let mut sanitizer = MessageSanitizer::from_method(&self.session, method);
        let is_sanitized = sanitize_tool_name(method) == method && sanitizer.sanitize_params(&mut params).is_ok();
        if is_sanitized && id.as_ref().is_none_or(|id| self.session.pending_requests.register_server_request(id)) {
            send_to_client(&build_message(id.as_ref(), method, params));
        } else if let Some(id) = id {
            self.upstream
                .send_message(self, build_error_response(&id, INTERNAL_ERROR, "Clearwell withheld the request", None));
        }
    }

    fn handle_server_response(self: &Arc<Self>, request: &Request, mut response: Value) {
        if request.is_internal {
            return self.handle_internal_tool_list(request, &response["result"]);
        }
        if response["error"].is_object() {
            return self.handle_server_error(request, &response["error"]);
        }
        if !response["result"].is_object() {
            return self
                .fail_request(request, &self.build_bad_response_error(request, response.to_string().into_bytes()));
        }
        let mut result = response["result"].take();
        if !matches!(result["isError"], Value::Null | Value::Bool(false)) {
            let texts = result["content"].as_array().into_iter().flatten().filter_map(|block| block["text"].as_str());
            let fallback_error =
                ToolError::new(request.get_tool_or_method_name(), "TOOL_FAILED", "the tool reported an error");
            let error =
                self.classify_tool_error(request, None, &texts.collect::<Vec<_>>().join("\n"), fallback_error, &result);
            return self.fail_request(request, &error);
        }
        if request.method == TOOLS_LIST_METHOD {
            self.session.catalog.lock().register_tools(&result);
        }
        if let Err(error) = MessageSanitizer::from_request(&self.session, request).sanitize_result(&mut result) {
            return self.fail_request(request, &error);
        }
        if result["resultType"] == "input_required" {
            self.session.policy_enforcer.register_incomplete_call(request);
        }
        let is_last_page = result["nextCursor"].as_str().is_none_or(str::is_empty);
        if let Some(Value::Array(tools)) = result.get_mut("tools").filter(|_| request.method == TOOLS_LIST_METHOD) {
            tools.retain(|tool| {
                tool["name"].as_str().is_some_and(|name| self.session.policy_enforcer.should_list_tool(name))
            });
            tools.extend(
                is_last_page.then(|| {
                    truncated_text::build_read_more_tool(self.session.catalog.lock().get_read_more_tool_name())
                }),
            );
        }
        send_to_client(&json!({ "jsonrpc": "2.0", "id": request.id, "result": result }));
    }

    fn handle_internal_tool_list(self: &Arc<Self>, request: &Request, result: &Value) {
        self.session.catalog.lock().register_tools(result);
        let cursor = result["nextCursor"].as_str().filter(|cursor| !cursor.is_empty());
        let Some(cursor) = cursor.filter(|_| self.session.catalog.lock().try_advance_page()) else {
            return self.finish_listing();
        };
        let mut params = request.params.clone();
        params["cursor"] = cursor.into();
        self.request_tool_list(params);
    }

    /// Forwards `error` as a JSON-RPC error with the same code, because clients branch on the code.
    fn handle_server_error(&self, request: &Request, error: &Value) {
        let (operation_name, code) =
            (request.get_tool_or_method_name(), error["code"].as_i64().unwrap_or(INTERNAL_ERROR));
        let tool_error = match code {
            // Clients probe for supported methods, so this error is not written to the audit store.
            METHOD_NOT_FOUND => ToolError::new(operation_name, "METHOD_NOT_FOUND", "the server has no such method"),
            _ => {
                let fallback_error = match code {
                    INVALID_PARAMS => {
                        ToolError::new(operation_name, "INVALID_ARGUMENTS", "the server refused the parameters")
                    }
                    _ => ToolError::new(operation_name, "SERVER_ERROR", "the server reported an error"),
                };
                self.classify_tool_error(
                    request,
                    Some(code),
                    error["message"].as_str().unwrap_or_default(),
                    fallback_error,
                    error,
                )
            }
        };
        let mut data = error["data"].clone();
        if !NEGOTIATION_ERROR_CODES.contains(&code)
            || MessageSanitizer::from_method(&self.session, operation_name).sanitize_params(&mut data).is_err()
        {
            data = json!(tool_error);
        }
        send_to_client(&build_error_response(&request.id, code, &tool_error.safe_message, Some(data)));
    }

    fn classify_tool_error(
        &self,
        request: &Request,
        code: Option<i64>,
        error_message: &str,
        fallback_error: ToolError,
        raw_response: &Value,
    ) -> ToolError {
        let error = self.session.adapter.classify_failure(
            request.get_tool_or_method_name(),
            code,
            error_message,
            fallback_error,
            raw_response.to_string().into_bytes(),
        );
        self.session
            .policy_enforcer
            .record_taint(request.get_tool_or_method_name(), error.taint)
            .map_or_else(|failure| *failure, |()| error)
    }
}
