//! The I/O implementations that an action broker uses.

use std::sync::Arc;

use super::ledger::{InMemoryLedger, Ledger};
use crate::audit_sink::AuditSink;
use crate::clock::Clock;
use crate::decision::Proposal;
use crate::path_resolver::PathResolver;
use crate::system::{SystemClock, SystemPathResolver};

/// The storage, clock and file system of an action broker.
pub struct BrokerDependencies {
    /// Stores run state. The default stores it in memory.
    pub ledger: Arc<dyn Ledger>,
    /// Records each decision. The default is `None`.
    pub audit_sink: Option<Arc<dyn AuditSink>>,
    /// Receives each new approval request. The default is `None`.
    pub approval_notifier: Option<Arc<dyn ApprovalNotifier>>,
    /// Determines when approvals expire. The default is [`SystemClock`].
    pub clock: Arc<dyn Clock>,
    /// Resolves path arguments. The default is [`SystemPathResolver`].
    pub path_resolver: Arc<dyn PathResolver>,
}

impl Default for BrokerDependencies {
    fn default() -> Self {
        Self {
            ledger: Arc::new(InMemoryLedger::default()),
            audit_sink: None,
            approval_notifier: None,
            clock: Arc::new(SystemClock),
            path_resolver: Arc::new(SystemPathResolver),
        }
    }
}

/// Notifies the approver that a call requires approval.
pub trait ApprovalNotifier: Send + Sync {
    /// Starts the notification for `proposal`. Called once for each `approval_id`.
    fn notify_approver(&self, proposal: &Proposal, approval_id: &str);

    /// Blocks until all notifications have completed.
    fn wait_for_notifications(&self) {}
}
