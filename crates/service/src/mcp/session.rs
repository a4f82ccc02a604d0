//! The state that all threads of one MCP session share.

use clearwell_boundary::ToolAdapter;
use parking_lot::Mutex;

use super::catalog::ToolCatalog;
use super::pending::PendingRequests;
use super::policy_enforcer::PolicyEnforcer;
use super::truncated_text::TruncatedTextCache;

pub(super) struct Session {
    pub adapter: ToolAdapter,
    pub policy_enforcer: PolicyEnforcer,
    /// Whether to wrap texts in the prompt envelope.
    pub uses_envelope: bool,
    pub pending_requests: PendingRequests,
    pub catalog: Mutex<ToolCatalog>,
    pub truncated_texts: TruncatedTextCache,
}

impl Session {
    pub fn new(adapter: ToolAdapter, policy_enforcer: PolicyEnforcer, uses_envelope: bool) -> Self {
        Self {
            adapter,
            policy_enforcer,
            uses_envelope,
            pending_requests: PendingRequests::default(),
            catalog: Mutex::default(),
            truncated_texts: TruncatedTextCache::default(),
        }
    }
}
