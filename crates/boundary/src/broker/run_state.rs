//! Per-run state of the action broker: taint, usage counters and approvals.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::decision::{Decision, DecisionCode, Proposal};
use crate::taint::Taint;

/// Prevents an agent from overloading the approver with requests.
const MAX_PENDING_APPROVALS: usize = 32;
/// How long an approval request stays pending before it expires.
pub(super) const APPROVAL_REQUEST_TTL_SECONDS: i64 = 24 * 60 * 60;

/// The state of one run. Persisted as JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RunState {
    /// The highest risk level of the content that the run has read.
    pub taint: Taint,
    /// The number of denied calls.
    #[serde(rename = "denials")]
    pub denial_count: u64,
    /// Whether the run has reached `max_denials`.
    #[serde(rename = "ended")]
    pub has_ended: bool,
    /// Usage counters: call counts under `["workflow"]` and `["workflow","tool"]`, and amounts in millionths under
    /// `["workflow","tool","argument"]`. Only counters that have a limit are tracked.
    #[serde(rename = "used")]
    pub usage_counters: BTreeMap<String, u64>,
    /// Approval requests that are pending, or granted and not yet consumed.
    pub approvals: Vec<Approval>,
}

/// An approval request for one tool call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Approval {
    /// The ID that the approver passes to `clearwell approve`.
    pub id: String,
    /// The call's workflow.
    pub workflow: String,
    /// The tool's name.
    pub tool: String,
    /// The arguments, exactly as the agent proposed them.
    pub args: Map<String, Value>,
    /// Whether the approver has granted the request.
    #[serde(rename = "granted")]
    pub is_granted: bool,
    /// The lifetime of the grant, in seconds.
    #[serde(rename = "seconds")]
    pub grant_seconds: u32,
    /// When the request or the grant expires, as a Unix timestamp in seconds.
    #[serde(rename = "expires")]
    pub expiry_timestamp: i64,
}

impl RunState {
    /// Consumes the grant that matches `call` exactly and returns `None`. Without a grant, returns the decision for
    /// `call`, creating an approval request if none is pending.
    pub(super) fn consume_or_request_approval(
        &mut self,
        call: &Proposal,
        grant_seconds: u32,
        code: DecisionCode,
        current_time: i64,
    ) -> Option<Decision> {
        self.remove_expired_approvals(current_time);
        let is_for_call = |approval: &Approval| {
            (&approval.workflow, &approval.tool, &approval.args) == (&call.workflow, &call.tool, &call.args)
        };
        let existing_index = self.approvals.iter().position(is_for_call);
        let id = match existing_index {
            Some(index) if self.approvals[index].is_granted => {
                self.approvals.remove(index);
                return None;
            }
            Some(index) => self.approvals[index].id.clone(),
            None if self.approvals.len() >= MAX_PENDING_APPROVALS => {
                return Some(Decision::from_code(DecisionCode::TooManyApprovals));
            }
            None => {
                // The ID is returned to the agent, so it must be unique but not secret.
                let id =
                    format!("{:016x}", std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), current_time));
                let Proposal { workflow, tool, args, .. } = call.clone();
                let expiry_timestamp = current_time + APPROVAL_REQUEST_TTL_SECONDS;
                self.approvals.push(Approval {
                    id: id.clone(),
                    workflow,
                    tool,
                    args,
                    is_granted: false,
                    grant_seconds,
                    expiry_timestamp,
                });
                id
            }
        };
        Some(Decision {
            approval_id: Some(id),
            is_new_approval_request: existing_index.is_none(),
            ..Decision::from_code(code)
        })
    }

    /// Grants and returns the request with `approval_id`, unless it expired before `current_time`.
    pub(super) fn grant_approval(&mut self, approval_id: &str, current_time: i64) -> Option<Approval> {
        self.remove_expired_approvals(current_time);
        let approval = self.approvals.iter_mut().find(|approval| approval.id == approval_id)?;
        if !approval.is_granted {
            approval.is_granted = true;
            approval.expiry_timestamp = current_time.saturating_add(approval.grant_seconds.into());
        }
        Some(approval.clone())
    }

    fn remove_expired_approvals(&mut self, current_time: i64) {
        self.approvals.retain(|approval| approval.expiry_timestamp >= current_time);
    }
}
