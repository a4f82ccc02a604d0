//! Action broker: authorizes an agent's proposed tool calls by workflow, tool and arguments. Anything that the policy
//! does not list is denied.

mod commands;
mod dependencies;
mod draft;
mod hosts;
mod ledger;
mod paths;
mod policy;
mod rule;
mod run_state;
#[cfg(test)]
mod tests;

use std::path::Path;

pub use dependencies::{ApprovalNotifier, BrokerDependencies};
pub use draft::PolicyDraft;
pub use ledger::Ledger;
use parking_lot::Mutex;
use paths::ProtectedPaths;
use policy::CallRequirements;
pub use policy::Policy;
pub use run_state::{Approval, RunState};

use crate::audit_sink::StorageError;
use crate::clock::Clock;
use crate::decision::{Answer, Decision, DecisionCode, Proposal};

/// An action broker: a policy and the state of its runs. Can be shared between threads.
pub struct Broker {
    policy: Policy,
    protected_paths: ProtectedPaths,
    dependencies: BrokerDependencies,
    observer: Option<ProposalObserver>,
}

type ProposalObserver = Box<dyn Fn(&Proposal) + Send + Sync>;

impl Broker {
    /// Creates an action broker that stores run state in memory and uses the system's clock and file system.
    pub fn new(policy: Policy) -> Self {
        Self::with_dependencies(policy, BrokerDependencies::default())
    }

    /// Creates an action broker that performs all I/O through `dependencies`.
    pub fn with_dependencies(policy: Policy, dependencies: BrokerDependencies) -> Self {
        let mut protected_paths = ProtectedPaths::default();
        if let Some(file) = &policy.file {
            protected_paths.add_file(file, &*dependencies.path_resolver);
        }
        Self { policy, protected_paths, dependencies, observer: None }
    }

    /// Denies all tools access to `directory`, regardless of the policy.
    #[must_use]
    pub fn with_protected_directory(mut self, directory: &Path) -> Self {
        self.protected_paths.add_directory(directory, &*self.dependencies.path_resolver);
        self
    }

    /// Builds a draft policy from the proposals, and calls `on_update` with the draft after each proposal.
    #[must_use]
    pub fn with_draft_observer(self, on_update: impl Fn(&PolicyDraft) + Send + Sync + 'static) -> Self {
        let draft = Mutex::new(PolicyDraft::default());
        let path_resolver = self.dependencies.path_resolver.clone();
        let observer = move |proposal: &Proposal| {
            let mut draft = draft.lock();
            draft.record_call(proposal, &*path_resolver);
            on_update(&draft);
        };
        Self { observer: Some(Box::new(observer)), ..self }
    }

    /// Decides on the proposal in `json`. Input that is not a valid proposal object is denied.
    pub fn decide_json(&self, json: &[u8]) -> Decision {
        match Proposal::from_json(json) {
            Ok(proposal) => self.decide_proposal(&proposal),
            Err(id) => {
                let decision = Decision { id, ..Decision::from_code(DecisionCode::BadProposal) };
                if let Some(audit_sink) = &self.dependencies.audit_sink {
                    // The call is denied even if recording it fails.
                    let _ = audit_sink.record_invalid_proposal(json, &decision);
                }
                decision
            }
        }
    }

    /// Decides on `proposal`. An allowed call is charged to the run's call limits and budgets immediately.
    pub fn decide_proposal(&self, proposal: &Proposal) -> Decision {
        let decision =
            self.evaluate_proposal(proposal).unwrap_or_else(|_| Decision::from_code(DecisionCode::StateUnavailable));
        if let Some(observer) = self.observer.as_ref().filter(|_| decision.code != DecisionCode::Protected) {
            observer(proposal);
        }
        Decision { id: proposal.id.clone(), ..decision }
    }

    /// Returns the policy.
    pub fn get_policy(&self) -> &Policy {
        &self.policy
    }

    /// Grants and returns the request with `approval_id`, or returns `None` if there is no such request.
    pub fn grant_approval(&self, approval_id: &str) -> Result<Option<Approval>, StorageError> {
        self.dependencies.ledger.grant_approval(approval_id, &*self.dependencies.clock)
    }

    /// Blocks until all approval notifications have completed.
    pub fn wait_for_notifications(&self) {
        if let Some(notifier) = &self.dependencies.approval_notifier {
            notifier.wait_for_notifications();
        }
    }

    fn evaluate_proposal(&self, proposal: &Proposal) -> Result<Decision, StorageError> {
        let BrokerDependencies { ledger, audit_sink, approval_notifier, clock, path_resolver } = &self.dependencies;
        let requirements = self.policy.compute_requirements(proposal, &self.protected_paths, &**path_resolver);
        let max_denials = self.policy.get_max_denials(&proposal.workflow);
        let mut decision = Decision::from_code(DecisionCode::StateUnavailable);
        ledger.update_run(&proposal.run, &mut |run| {
            run.taint = run.taint.max(proposal.read.unwrap_or_default());
            decision = match &requirements {
                _ if run.has_ended => Decision::from_code(DecisionCode::RunEnded),
                Ok(requirements) => authorize_call(run, proposal, requirements, &**clock),
                Err((code, argument)) => {
                    Decision { argument: argument.map(str::to_owned), ..Decision::from_code(*code) }
                }
            };
            if decision.decision == Answer::Deny && !run.has_ended {
                run.denial_count += 1;
                run.has_ended = max_denials.is_some_and(|limit| run.denial_count >= limit);
            }
        })?;
        let audit_result = audit_sink.as_ref().map_or(Ok(()), |sink| sink.record_decision(proposal, &decision));
        // The request is already in the ledger, so the approver is notified even if the audit write failed.
        if decision.is_new_approval_request
            && let (Some(notifier), Some(approval_id)) = (approval_notifier, &decision.approval_id)
        {
            notifier.notify_approver(proposal, approval_id);
        }
        audit_result.map(|()| decision)
    }
}

/// Decides on a call with valid arguments, based on the taint, counters and approvals of `run`.
fn authorize_call(
    run: &mut RunState,
    proposal: &Proposal,
    requirements: &CallRequirements,
    clock: &dyn Clock,
) -> Decision {
    let (restriction, is_due_to_taint) = requirements.compute_restriction(run.taint);
    if restriction == Answer::Deny {
        return Decision::from_code(DecisionCode::RunTainted);
    }
    for charge in &requirements.charges {
        if run.usage_counters.get(&charge.counter_key).copied().unwrap_or(0).saturating_add(charge.amount)
            > charge.limit
        {
            return Decision::from_code(charge.denial_code);
        }
    }
    let mut code = DecisionCode::Allowed;
    if restriction == Answer::Ask {
        code = if is_due_to_taint { DecisionCode::TaintedApprovalRequired } else { DecisionCode::ApprovalRequired };
        match run.consume_or_request_approval(proposal, requirements.approval_seconds, code, clock.get_unix_seconds()) {
            Some(approval_decision) => return approval_decision,
            None => code = DecisionCode::Approved,
        }
    }
    for charge in &requirements.charges {
        *run.usage_counters.entry(charge.counter_key.clone()).or_default() += charge.amount;
    }
    run.taint = run.taint.max(requirements.taint);
    Decision::from_code(code)
}
