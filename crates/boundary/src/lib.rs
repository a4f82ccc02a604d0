//! Validates an agent's actions. Sanitization cannot remove a visible instruction, so these checks run outside the
//! model.
//!
//! The [`ToolAdapter`] sanitizes a tool's output with the settings in a [`ToolsConfig`], and converts each failure to a
//! [`ToolError`] that does not quote the tool. Reading that output raises the [`Taint`] of the agent's run.
//!
//! The action broker, [`Broker`], checks each tool call that the agent proposes (a [`Proposal`]) against a [`Policy`]
//! and returns a [`Decision`]. The decision also depends on the [`RunState`]: the run's taint, usage counters and
//! [`Approval`]s.
//!
//! The gate, [`Scope::judge`], compares an agent's rewrite of a Markdown file with the original, and returns a
//! [`Ruling`] that lists each [`Violation`] of the [`Scope`].
//!
//! The caller supplies all I/O: a [`Ledger`] stores run state, an [`AuditSink`] records decisions and withheld content,
//! an [`ApprovalNotifier`] reports approval requests, a [`Clock`] determines when approvals expire, and a
//! [`PathResolver`] follows symbolic links. The default [`BrokerDependencies`] keep run state in memory and use
//! [`SystemClock`] and [`SystemPathResolver`]. `clearwell-runtime` has the persistent implementations.

mod audit_sink;
mod broker;
mod clock;
mod decision;
#[cfg(test)]
mod fakes;
mod gate;
mod json;
mod path_resolver;
mod system;
mod taint;
mod tool;

pub use audit_sink::{AuditSink, StorageError};
pub use broker::{Approval, ApprovalNotifier, Broker, BrokerDependencies, Ledger, Policy, PolicyDraft, RunState};
pub use clock::Clock;
pub use decision::{Answer, Decision, DecisionCode, MAX_PROPOSAL_BYTES, Proposal};
pub use gate::{GateRequest, Ruling, Scope, ScopeInvariants, Violation};
pub use path_resolver::PathResolver;
pub use system::{FileSystemLoader, SystemClock, SystemPathResolver};
pub use taint::Taint;
pub use tool::{ToolAdapter, ToolError, ToolOutputConfig, ToolSettings, ToolsConfig, is_withheld, sanitize_tool_name};
