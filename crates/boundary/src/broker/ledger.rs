//! Storage for the action broker's run state.

use std::collections::HashMap;

use parking_lot::Mutex;

use super::run_state::{Approval, RunState};
use crate::audit_sink::StorageError;
use crate::clock::Clock;
use crate::taint::Taint;

/// Storage for run state.
pub trait Ledger: Send + Sync {
    /// Atomically calls `modify` once on the state of `run_name` and stores the result. An unknown run starts from the
    /// default state.
    fn update_run(&self, run_name: &str, modify: &mut dyn FnMut(&mut RunState)) -> Result<(), StorageError>;

    /// Returns the name of the run that requested `approval_id`.
    fn find_run_by_approval(&self, approval_id: &str) -> Result<Option<String>, StorageError>;

    /// Raises the taint of `run_name` to at least `taint`.
    fn raise_taint(&self, run_name: &str, taint: Taint) -> Result<(), StorageError> {
        self.update_run(run_name, &mut |run| run.taint = run.taint.max(taint))
    }

    /// Grants and returns the request with `approval_id`. Granting it again does not extend its expiry.
    fn grant_approval(&self, approval_id: &str, clock: &dyn Clock) -> Result<Option<Approval>, StorageError> {
        let Some(run_name) = self.find_run_by_approval(approval_id)? else { return Ok(None) };
        let mut granted_approval = None;
        self.update_run(&run_name, &mut |run| {
            granted_approval = run.grant_approval(approval_id, clock.get_unix_seconds())
        })?;
        Ok(granted_approval)
    }
}

/// Stores run state in memory for the lifetime of the process.
#[derive(Default)]
pub(super) struct InMemoryLedger(Mutex<HashMap<String, RunState>>);

impl Ledger for InMemoryLedger {
    fn update_run(&self, run_name: &str, modify: &mut dyn FnMut(&mut RunState)) -> Result<(), StorageError> {
        modify(self.0.lock().entry(run_name.to_owned()).or_default());
        Ok(())
    }

    fn find_run_by_approval(&self, approval_id: &str) -> Result<Option<String>, StorageError> {
        let runs = self.0.lock();
        let matching_run = runs.iter().find(|(_, run)| run.approvals.iter().any(|approval| approval.id == approval_id));
        Ok(matching_run.map(|(name, _)| name.clone()))
    }
}
