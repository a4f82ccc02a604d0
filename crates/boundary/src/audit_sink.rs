//! The interface to the audit store.

use clearwell_core::{Item, Record};

use crate::decision::{Decision, Proposal};

/// An error from an [`AuditSink`] or a [`Ledger`](crate::Ledger). The action broker denies the call when one occurs.
pub type StorageError = Box<dyn std::error::Error + Send + Sync>;

/// Records the action broker's decisions and the content that the tool adapter withholds from the agent.
///
/// Content remains withheld even if it cannot be stored, so the `store_` methods log a failure instead of returning it.
pub trait AuditSink: Send + Sync {
    /// Records `decision` before it is returned to the caller. If this fails, the call is denied.
    fn record_decision(&self, proposal: &Proposal, decision: &Decision) -> Result<(), StorageError>;

    /// Records the denial of `json`, which is not a valid proposal.
    fn record_invalid_proposal(&self, json: &[u8], decision: &Decision) -> Result<(), StorageError>;

    /// Stores `item`, and on success sets the `artifact_ref` of each withheld element of `records`.
    fn store_withheld_item(&self, item: &Item, records: &mut [Record]);

    /// Stores the `raw_output` of a failed `tool`, and on success returns its `artifact_ref`.
    fn store_error_output(&self, tool: &str, error_code: &str, raw_output: Vec<u8>) -> Option<String>;

    /// Blocks until background work started by earlier calls has completed.
    fn flush_writes(&self) {}
}
