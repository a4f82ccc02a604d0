//! Writes the action broker's decisions and withheld tool output to the audit store.

use std::sync::Arc;

use clearwell_boundary::{AuditSink, Decision, Proposal, StorageError};
use clearwell_core::{Item, Record};
use serde_json::json;

use crate::audit::{Entry, Original, RerunSettings, Store, Topic};

/// The [`AuditSink`] for a [`Store`].
pub(crate) struct StoreAuditSink {
    store: Arc<Store>,
    rerun_settings_json: Arc<str>,
}

impl StoreAuditSink {
    /// Creates a sink that stores `rerun_settings` with each withheld record.
    pub fn new(store: Arc<Store>, rerun_settings: &RerunSettings) -> Self {
        Self { store, rerun_settings_json: rerun_settings.to_json() }
    }
}

impl AuditSink for StoreAuditSink {
    fn record_decision(&self, proposal: &Proposal, decision: &Decision) -> Result<(), StorageError> {
        let details = json!({ "proposal": proposal, "decision": decision });
        self.store.write(create_decision_entry(decision, &proposal.tool).with_details(&details))?;
        Ok(())
    }

    fn record_invalid_proposal(&self, json: &[u8], decision: &Decision) -> Result<(), StorageError> {
        self.store.write(create_decision_entry(decision, "").with_original(Original::of_bytes(json.to_vec())))?;
        Ok(())
    }

    fn store_withheld_item(&self, item: &Item, records: &mut [Record]) {
        let entries = self.store.prepare_record_entries(item.clone(), records, &self.rerun_settings_json);
        if let Err(error) = self.store.submit_entries(entries).wait_for_commit() {
            records.iter_mut().for_each(|record| record.artifact_ref = None);
            eprintln!("clearwell: {error}");
        }
    }

    fn store_error_output(&self, tool: &str, error_code: &str, raw_output: Vec<u8>) -> Option<String> {
        let entry = Entry::new(Topic::Tool, "error", tool).with_reason(error_code);
        let write_result = self.store.write(entry.with_original(Original::of_bytes(raw_output)));
        write_result.inspect_err(|error| eprintln!("clearwell: {error}")).ok()
    }

    fn flush_writes(&self) {
        self.store.flush_and_close();
    }
}

fn create_decision_entry(decision: &Decision, tool: &str) -> Entry {
    Entry::new(Topic::Broker, json!(decision.decision).as_str().unwrap_or_default(), tool)
        .with_reason(decision.code.as_str())
}
