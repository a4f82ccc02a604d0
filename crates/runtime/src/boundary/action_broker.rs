//! Assembles an action broker with persistent run state, auditing and approval notifications.

use std::path::Path;
use std::sync::Arc;
use std::thread::JoinHandle;

use clearwell_boundary::{ApprovalNotifier, Broker, BrokerDependencies, Policy, Proposal};
use parking_lot::Mutex;
use serde_json::json;

use super::audit_sink::StoreAuditSink;
use super::sqlite_ledger::SqliteLedger;
use crate::audit::{RerunSettings, Store, escape_line, run_notification_command};

/// Creates an action broker that shares run state with all processes that use `state_directory`, and writes each
/// decision to `store`. Tools are denied access to that directory. Dropping it waits for pending notifications.
pub fn open_action_broker(policy: Policy, state_directory: &Path, store: Arc<Store>) -> anyhow::Result<Broker> {
    let notifier =
        CommandNotifier { command: policy.get_notify_command().map(str::to_owned), threads: Mutex::default() };
    let dependencies = BrokerDependencies {
        ledger: Arc::new(SqliteLedger::open(state_directory)?),
        audit_sink: Some(Arc::new(StoreAuditSink::new(store, &RerunSettings::default()))),
        approval_notifier: Some(Arc::new(notifier)),
        ..BrokerDependencies::default()
    };
    Ok(Broker::with_dependencies(policy, dependencies).with_protected_directory(state_directory))
}

/// Logs each approval request to standard error, and passes it to the policy's `notify` command.
struct CommandNotifier {
    command: Option<String>,
    threads: Mutex<Vec<JoinHandle<()>>>,
}

impl ApprovalNotifier for CommandNotifier {
    fn notify_approver(&self, proposal: &Proposal, approval_id: &str) {
        let Proposal { workflow, run, tool, args, .. } = proposal;
        eprintln!("clearwell: a call to `{}` requires `clearwell approve {approval_id}`", escape_line(tool));
        let Some(command) = self.command.clone() else { return };
        let notification =
            json!({ "approval_id": approval_id, "workflow": workflow, "run": run, "tool": tool, "args": args });
        let mut threads = self.threads.lock();
        threads.retain(|thread| !thread.is_finished());
        threads.push(std::thread::spawn(move || {
            if let Err(error) = run_notification_command(&command, format!("{notification}\n").as_bytes()) {
                eprintln!("clearwell: the policy's `notify` command failed: {error}");
            }
        }));
    }

    fn wait_for_notifications(&self) {
        self.threads.lock().drain(..).for_each(|thread| drop(thread.join()));
    }
}

impl Drop for CommandNotifier {
    fn drop(&mut self) {
        self.wait_for_notifications();
    }
}
