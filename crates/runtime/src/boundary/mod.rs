//! The I/O for the tool adapter, the action broker and the gate: storage, files and child processes.

mod action_broker;
mod audit_sink;
mod exec;
mod gate_files;
mod guard;
mod sqlite_ledger;

pub use action_broker::open_action_broker;
pub(crate) use audit_sink::StoreAuditSink;
pub use exec::{RunHandle, ToolInvocation, ToolOutcome};
pub use gate_files::{collect_markdown_files, read_gate_file, read_gate_input, replace_file_atomically};
pub use guard::{RewriteFailure, RewriteFailureCode, RewriteGuard, RewriteReport, RewriteStatus};
pub use sqlite_ledger::SqliteLedger;
