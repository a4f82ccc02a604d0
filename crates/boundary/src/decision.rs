//! Request and response types of the action broker.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use crate::json::UniqueKeyValue;
use crate::taint::Taint;

/// Maximum size of a proposal's JSON.
pub const MAX_PROPOSAL_BYTES: usize = clearwell_types::MAX_ITEM_BYTES;
/// Maximum size of a proposal's `workflow`, `run`, `tool` and `id`.
const MAX_NAME_BYTES: usize = 256;

/// A tool call that an agent proposes. The agent's harness, not the agent, sets `workflow` and `run`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Proposal {
    /// A caller-defined identifier, echoed in the decision.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<Value>,
    /// The name of the policy workflow to apply.
    pub workflow: String,
    /// Calls with the same run share budgets and taint. Calls that omit it share one default run.
    #[serde(default, deserialize_with = "deserialize_string_or_number")]
    pub run: String,
    /// The tool's name.
    pub tool: String,
    /// The tool's arguments.
    #[serde(default)]
    pub args: Map<String, Value>,
    /// The taint of the content read since the run's last proposal. It can raise the run's taint, never lower it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub read: Option<Taint>,
}

/// The action broker's response. Contains no argument values.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Decision {
    /// The proposal's `id`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<Value>,
    /// Whether the call is allowed.
    pub decision: Answer,
    /// The reason for the decision.
    pub code: DecisionCode,
    /// A static description of `code`.
    pub safe_message: &'static str,
    /// The name of the invalid argument, if the policy lists it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub argument: Option<String>,
    /// Set for `ask`: the ID that the approver passes to `clearwell approve`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval_id: Option<String>,
    /// Whether this decision created the approval request, so that the approver is notified only once.
    #[serde(skip)]
    pub(crate) is_new_approval_request: bool,
}

/// Whether a call is allowed, ordered from least to most restrictive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Answer {
    /// The call is allowed.
    #[default]
    Allow,
    /// The call requires approval. Propose it again after it is approved.
    Ask,
    /// The call is denied.
    Deny,
}

macro_rules! define_decision_codes {
    ($($variant:ident = $name:literal, $answer:ident: $message:literal,)*) => {
        /// The reason for a decision.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
        #[non_exhaustive]
        pub enum DecisionCode {
            $(#[doc = $message] #[serde(rename = $name)] $variant,)*
        }

        impl DecisionCode {
            /// Returns the name used in decisions.
            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            fn get_answer_and_message(self) -> (Answer, &'static str) {
                match self { $(Self::$variant => (Answer::$answer, $message),)* }
            }
        }
    };
}

define_decision_codes! {
    Allowed = "ALLOWED", Allow: "the policy allows the call",
    Approved = "APPROVED", Allow: "a person approved the call",
    ApprovalRequired = "APPROVAL_REQUIRED", Ask: "a person must approve the call; propose it again afterwards",
    TaintedApprovalRequired = "TAINTED_APPROVAL_REQUIRED", Ask:
        "the run has read outside content, so a person must approve the call; propose it again afterwards",
    BadProposal = "BAD_PROPOSAL", Deny:
        "a proposal is a JSON object with `workflow`, `run`, `tool` and `args`, within the limits, that repeats no key",
    UnknownWorkflow = "UNKNOWN_WORKFLOW", Deny: "the policy has no such workflow",
    ToolNotAllowed = "TOOL_NOT_ALLOWED", Deny: "the workflow does not name the tool",
    ArgumentNotAllowed = "ARGUMENT_NOT_ALLOWED", Deny: "the call has an argument that the policy does not name",
    ArgumentMissing = "ARGUMENT_MISSING", Deny: "the call lacks an argument that the policy restricts",
    WrongType = "WRONG_TYPE", Deny: "an argument does not have the type that its rule reads",
    ValueNotAllowed = "VALUE_NOT_ALLOWED", Deny: "an argument's value is not among those allowed",
    TooLarge = "TOO_LARGE", Deny: "an argument is larger than allowed",
    HostNotAllowed = "HOST_NOT_ALLOWED", Deny: "the address is not a plain HTTP or HTTPS URL of an allowed host",
    PathNotAllowed = "PATH_NOT_ALLOWED", Deny: "the path is not within an allowed folder",
    CommandNotAllowed = "COMMAND_NOT_ALLOWED", Deny: "the command matches no allowed pattern, or uses shell syntax",
    BadAmount = "BAD_AMOUNT", Deny: "an amount is a number that is not negative",
    BudgetExceeded = "BUDGET_EXCEEDED", Deny: "the amount is more than is left of the run's budget",
    CallsExceeded = "CALLS_EXCEEDED", Deny: "the run has made all the calls that it may",
    Protected = "PROTECTED", Deny: "no policy allows Clearwell's state, its policy, or `audit`, `explain` and `approve`",
    RunTainted = "RUN_TAINTED", Deny: "the run has read outside content, after which this tool is not allowed",
    TooManyApprovals = "TOO_MANY_APPROVALS", Deny: "too many of the run's calls already wait for a person",
    RunEnded = "RUN_ENDED", Deny: "the run was ended after repeated denials",
    StateUnavailable = "STATE_UNAVAILABLE", Deny: "the run's state could not be read or written",
}

impl Decision {
    /// Creates the decision with the answer and message of `code`.
    pub fn from_code(code: DecisionCode) -> Self {
        let (decision, safe_message) = code.get_answer_and_message();
        Self {
            id: None,
            decision,
            code,
            safe_message,
            argument: None,
            approval_id: None,
            is_new_approval_request: false,
        }
    }
}

impl Proposal {
    /// Parses a proposal from `json`. The error value is the proposal's `id`, if it has one.
    pub(crate) fn from_json(json: &[u8]) -> Result<Self, Option<Value>> {
        let json = Some(json).filter(|json| json.len() <= MAX_PROPOSAL_BYTES).ok_or(None)?;
        let Ok(UniqueKeyValue(value @ Value::Object(_))) = serde_json::from_slice(json) else { return Err(None) };
        let id = value.get("id").filter(|id| id.to_string().len() <= MAX_NAME_BYTES).cloned();
        let is_within_limits = |proposal: &Self| {
            [&proposal.workflow, &proposal.run, &proposal.tool].iter().all(|name| name.len() <= MAX_NAME_BYTES)
        };
        match serde_json::from_value(value).ok().filter(is_within_limits) {
            Some(proposal) => Ok(Self { id, ..proposal }),
            None => Err(id),
        }
    }
}

/// Returns `Err(denial_code)` unless `condition` is true.
pub(crate) fn ensure_condition(condition: bool, denial_code: DecisionCode) -> Result<(), DecisionCode> {
    if condition { Ok(()) } else { Err(denial_code) }
}

fn deserialize_string_or_number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::String(name) => Ok(name),
        Value::Number(number) => Ok(number.to_string()),
        _ => Err(serde::de::Error::custom("`run` must be a string")),
    }
}
