//! Tracks requests that await a response from the server.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use clearwell_boundary::ToolError;
use parking_lot::Mutex;
use serde_json::Value;

use super::protocol::{PROTOCOL_VERSION_KEY, TOOLS_CALL_METHOD};

/// Bounds the memory that a client or server can consume with unanswered requests.
pub(super) const MAX_PENDING_REQUESTS: usize = 4096;
/// Interval between checks for timed-out or completed requests.
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// Shorter than `POLL_INTERVAL`, because it delays the proxy's exit.
const DRAIN_POLL_INTERVAL: Duration = Duration::from_millis(2);
/// Some servers print banners or log lines between messages, so a valid response may still follow invalid output.
const INVALID_OUTPUT_GRACE_PERIOD: Duration = Duration::from_secs(3);
/// Methods whose requests stay open by design, and time out only when the session closes.
const LONG_LIVED_METHODS: [&str; 2] = ["subscriptions/listen", "tasks/result"];
const HANDSHAKE_METHODS: [&str; 2] = ["initialize", "server/discover"];

/// A JSON-RPC request from the client or, if `is_internal`, from the proxy.
pub(super) struct Request {
    pub id: Value,
    pub method: String,
    /// A JSON object or null.
    pub params: Value,
    pub is_stateless: bool,
    pub is_internal: bool,
    /// The session stays open until every guard is dropped.
    _in_flight_guard: Arc<()>,
}

#[derive(Default)]
pub(super) struct PendingRequests {
    state: Mutex<PendingState>,
    in_flight_counter: Arc<()>,
}

#[derive(Default)]
struct PendingState {
    entries: HashMap<Value, PendingEntry>,
    /// IDs of the server's requests to the client. Timeouts are suspended while any is outstanding, because the server
    /// is waiting for the client.
    server_request_ids: HashSet<Value>,
    is_closing: bool,
}

struct PendingEntry {
    request: Request,
    last_activity: Instant,
    timeout: Duration,
    /// Arrival time and bytes of invalid output received instead of a response.
    invalid_output: Option<(Instant, Arc<[u8]>)>,
}

impl Request {
    /// Returns whether the response is a tool result.
    pub fn is_tool_call(&self) -> bool {
        self.method == TOOLS_CALL_METHOD || self.method == "tasks/result"
    }

    /// Returns the tool name for `tools/call`, and the method name otherwise.
    pub fn get_tool_or_method_name(&self) -> &str {
        self.params["name"].as_str().filter(|_| self.method == TOOLS_CALL_METHOD).unwrap_or(&self.method)
    }

    /// Returns the error for a request that [`PendingRequests::insert_request`] rejected.
    pub fn build_busy_error(&self) -> ToolError {
        let message = "the request's id is in use, or too many requests are open";
        ToolError::new(self.get_tool_or_method_name(), "BUSY", message)
    }
}

impl PendingRequests {
    pub fn create_request(&self, id: Value, method: String, params: Value) -> Request {
        let is_stateless = params["_meta"][PROTOCOL_VERSION_KEY].is_string();
        Request {
            id,
            method,
            params,
            is_stateless,
            is_internal: false,
            _in_flight_guard: self.in_flight_counter.clone(),
        }
    }

    /// Returns `request` as the error if the table is full or its ID is in use, since responses would then be
    /// ambiguous.
    pub fn insert_request(&self, request: Request, timeout: Duration) -> Result<(), Box<Request>> {
        let entries = &mut self.state.lock().entries;
        if entries.len() >= MAX_PENDING_REQUESTS || entries.contains_key(&request.id) {
            return Err(Box::new(request));
        }
        entries.insert(
            request.id.clone(),
            PendingEntry { request, last_activity: Instant::now(), timeout, invalid_output: None },
        );
        Ok(())
    }

    pub fn contains_request(&self, id: &Value) -> bool {
        self.state.lock().entries.contains_key(id)
    }

    pub fn remove_request(&self, id: &Value) -> Option<Request> {
        self.state.lock().entries.remove(id).map(|entry| entry.request)
    }

    pub fn remove_all_requests(&self) -> Vec<Request> {
        self.state.lock().entries.drain().map(|(_, entry)| entry.request).collect()
    }

    /// Removes and returns each timed-out request, with any invalid output received instead of its response.
    pub fn remove_timed_out_requests(&self) -> Vec<(Request, Option<Arc<[u8]>>)> {
        let PendingState { entries, server_request_ids, is_closing } = &mut *self.state.lock();
        if !server_request_ids.is_empty() && !*is_closing {
            entries.values_mut().for_each(|entry| entry.last_activity = Instant::now());
        }
        let timed_out_entries = entries.extract_if(|_, entry| match &entry.invalid_output {
            _ if LONG_LIVED_METHODS.contains(&entry.request.method.as_str()) => *is_closing,
            Some((received_at, _)) if received_at.elapsed() > INVALID_OUTPUT_GRACE_PERIOD => true,
            _ => entry.last_activity.elapsed() > entry.timeout,
        });
        timed_out_entries
            .map(|(_, entry)| (entry.request, entry.invalid_output.map(|(_, invalid_output)| invalid_output)))
            .collect()
    }

    pub fn record_progress(&self, progress_token: &Value) {
        for entry in self.state.lock().entries.values_mut() {
            if !progress_token.is_null() && entry.request.params["_meta"]["progressToken"] == *progress_token {
                (entry.last_activity, entry.invalid_output) = (Instant::now(), None);
            }
        }
    }

    /// Handshake requests are exempt, because a server may start slowly after printing a banner.
    pub fn record_invalid_output(&self, invalid_output: &[u8]) {
        let invalid_output = Arc::<[u8]>::from(invalid_output);
        for entry in self.state.lock().entries.values_mut() {
            if !HANDSHAKE_METHODS.contains(&entry.request.method.as_str()) {
                entry.invalid_output.get_or_insert_with(|| (Instant::now(), invalid_output.clone()));
            }
        }
    }

    /// Returns `false` if `id` is already registered or `MAX_PENDING_REQUESTS` is reached.
    pub fn register_server_request(&self, id: &Value) -> bool {
        let server_request_ids = &mut self.state.lock().server_request_ids;
        server_request_ids.len() < MAX_PENDING_REQUESTS && server_request_ids.insert(id.clone())
    }

    pub fn unregister_server_request(&self, id: &Value) {
        self.state.lock().server_request_ids.remove(id);
    }

    /// Blocks until every request has a response.
    pub fn wait_until_drained(&self) {
        self.state.lock().is_closing = true;
        while Arc::strong_count(&self.in_flight_counter) > 1 {
            std::thread::sleep(DRAIN_POLL_INTERVAL);
        }
    }
}
