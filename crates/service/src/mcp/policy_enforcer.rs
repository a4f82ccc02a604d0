//! Submits requests to the action broker and records the run's taint level.

use std::collections::VecDeque;

use clearwell_boundary::{Answer, Broker, Decision, DecisionCode, Ledger, Policy, Proposal, Taint, ToolError};
use parking_lot::Mutex;
use serde_json::{Map, Value};

use super::pending::Request;
use super::protocol::TOOLS_CALL_METHOD;

/// Methods that only return server metadata or continue a call that was already allowed.
const EXEMPT_METHODS: [&str; 15] = [
    "completion/complete",
    "initialize",
    "logging/setLevel",
    "ping",
    "prompts/list",
    "resources/list",
    "resources/templates/list",
    "resources/unsubscribe",
    "server/discover",
    "subscriptions/listen",
    "tasks/cancel",
    "tasks/get",
    "tasks/list",
    "tasks/result",
    "tools/list",
];
/// Protocol-level parameters, which are not tool arguments.
const PROTOCOL_PARAMS: [&str; 4] = ["_meta", "inputResponses", "requestState", "task"];
/// The oldest incomplete call is evicted when this limit is exceeded.
const MAX_INCOMPLETE_CALLS: usize = 64;

/// A tool name and its arguments.
type ToolCall = (String, Map<String, Value>);

/// The policy and run that apply to a proxy. The default has neither.
#[derive(Default)]
pub struct PolicyEnforcer {
    action_broker: Option<Broker>,
    ledger: Option<Box<dyn Ledger>>,
    workflow: String,
    run_name: String,
    /// Last taint level written to `ledger`, cached to avoid a write per result.
    cached_taint: Mutex<Taint>,
    /// Allowed calls that returned `input_required`. The client retries them, and a retry is not counted again.
    incomplete_calls: Mutex<VecDeque<ToolCall>>,
}

impl PolicyEnforcer {
    /// Creates an enforcer that submits calls to `action_broker`, if any, and stores the taint of `run_name` in
    /// `ledger`.
    pub fn new(
        action_broker: Option<Broker>,
        ledger: impl Ledger + 'static,
        workflow: String,
        run_name: String,
    ) -> Self {
        Self { action_broker, ledger: Some(Box::new(ledger)), workflow, run_name, ..Self::default() }
    }

    /// Checks `request` against the policy, and strips parameters that the action broker does not inspect.
    pub(super) fn authorize_request(&self, request: &mut Request) -> Result<(), Box<ToolError>> {
        let Some(action_broker) =
            self.action_broker.as_ref().filter(|_| !EXEMPT_METHODS.contains(&request.method.as_str()))
        else {
            return Ok(());
        };
        if let Some(params) = request.params.as_object_mut().filter(|_| has_name_param(&request.method)) {
            // Some servers match keys case-insensitively, and would read `Name` as `name`.
            params.retain(|key, _| {
                ["name", "arguments"].iter().chain(&PROTOCOL_PARAMS).any(|allowed_key| allowed_key == key)
            });
        }
        let decision = match extract_tool_call(request) {
            None => Decision::from_code(DecisionCode::BadProposal),
            Some(call) if self.take_incomplete_call(request, &call) => return Ok(()),
            Some((tool, args)) => {
                let (workflow, run_name) = (self.workflow.clone(), self.run_name.clone());
                action_broker.decide_proposal(&Proposal { workflow, run: run_name, tool, args, ..Proposal::default() })
            }
        };
        match decision.decision {
            Answer::Allow => Ok(()),
            Answer::Ask | Answer::Deny => {
                Err(Box::new(ToolError::from_decision(request.get_tool_or_method_name(), decision)))
            }
        }
    }

    /// Records that `request` returned `input_required`, so that its retry is allowed.
    pub(super) fn register_incomplete_call(&self, request: &Request) {
        let mut incomplete_calls = self.incomplete_calls.lock();
        incomplete_calls.extend(extract_tool_call(request));
        if incomplete_calls.len() > MAX_INCOMPLETE_CALLS {
            incomplete_calls.pop_front();
        }
    }

    /// Must succeed before the content is delivered, or the agent could act on it in a run that is still untainted.
    pub(super) fn record_taint(&self, tool_name: &str, taint: Taint) -> Result<(), Box<ToolError>> {
        let has_trusted_results =
            || self.query_policy(|policy, workflow| policy.has_trusted_results(workflow, tool_name)) == Some(true);
        let mut cached_taint = self.cached_taint.lock();
        let Some(ledger) = self.ledger.as_ref().filter(|_| taint > *cached_taint) else { return Ok(()) };
        if taint == Taint::Flagged || !has_trusted_results() {
            let to_tool_error =
                |_| Box::new(ToolError::from_decision(tool_name, Decision::from_code(DecisionCode::StateUnavailable)));
            ledger.raise_taint(&self.run_name, taint).map_err(to_tool_error)?;
            *cached_taint = taint;
        }
        Ok(())
    }

    /// Returns whether `tool_name` is included in the `tools/list` result sent to the client.
    pub(super) fn should_list_tool(&self, tool_name: &str) -> bool {
        self.query_policy(|policy, workflow| policy.has_tool(workflow, tool_name)).unwrap_or(true)
    }

    pub(super) fn is_url_allowed(&self, tool_name: &str, argument_name: &str, url: &str) -> bool {
        self.query_policy(|policy, workflow| policy.is_url_allowed(workflow, tool_name, argument_name, url))
            .unwrap_or(true)
    }

    /// Waits for in-flight notifications to complete.
    pub(super) fn flush_notifications(&self) {
        self.action_broker.iter().for_each(Broker::wait_for_notifications);
    }

    fn query_policy(&self, predicate: impl FnOnce(&Policy, &str) -> bool) -> Option<bool> {
        self.action_broker.as_ref().map(|action_broker| predicate(action_broker.get_policy(), &self.workflow))
    }

    /// Returns whether `request` retries an incomplete `call`, and removes that call from `incomplete_calls`.
    fn take_incomplete_call(&self, request: &Request, call: &ToolCall) -> bool {
        let is_continuation = ["inputResponses", "requestState"].iter().any(|key| request.params.get(key).is_some());
        let mut incomplete_calls = self.incomplete_calls.lock();
        let index = incomplete_calls.iter().position(|incomplete_call| is_continuation && incomplete_call == call);
        index.and_then(|index| incomplete_calls.remove(index)).is_some()
    }
}

fn has_name_param(method: &str) -> bool {
    method == TOOLS_CALL_METHOD || method == "prompts/get"
}

/// Maps `request` to a tool name and arguments. Prompts and resources are included, since they can also fetch or read
/// content.
fn extract_tool_call(request: &Request) -> Option<ToolCall> {
    let Request { method, params, .. } = request;
    if !has_name_param(method) {
        let mut args = params.as_object().cloned().unwrap_or_default();
        args.retain(|key, _| !PROTOCOL_PARAMS.contains(&key.as_str()));
        return Some((method.clone(), args));
    }
    let name = params["name"].as_str()?;
    let args = if params["arguments"].is_null() { Map::new() } else { params["arguments"].as_object()?.clone() };
    Some((if method == TOOLS_CALL_METHOD { name.to_owned() } else { format!("prompts/{name}") }, args))
}
