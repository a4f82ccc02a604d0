//! Connects Clearwell's core, which performs no I/O, to files, SQLite, the network and child processes.
//!
//! A [`Sanitizer`], built from a [`SanitizerConfig`], owns the pipelines and the audit store. It runs an item through
//! its pipeline and stores the original of each withheld record. [`Sanitizer::sanitize_item`] blocks until that write
//! is durable. [`Sanitizer::sanitize_without_commit`] returns [`UncommittedRecords`] instead, so that a caller can
//! commit the entries of many items together. [`discover_input_files`] finds the files, Maildir messages and mbox files
//! to read.
//!
//! The audit [`Store`] writes each [`Entry`] to SQLite on a background thread and returns its `artifact_ref`. A
//! [`StoreReader`] lists, reads and prunes the entries, and [`release_entry`] delivers a quarantined record after
//! review. Stored content is untrusted, so pass it through [`escape_text`] before printing it.
//!
//! [`PipelineMetrics`] and [`SqliteLedger`] implement the traits through which the core and the action broker access
//! metrics and storage. [`open_action_broker`] and [`Sanitizer::into_tool_adapter`] connect the boundary to the audit
//! store. [`ToolInvocation`] runs a tool through the tool adapter, and [`RewriteGuard`] runs an agent through the gate,
//! each as a child process with a timeout and an output size limit.
//!
//! The feature `fetch` adds `Fetch`, which downloads a page and its style sheets. The feature `async` adds
//! `Store::commit_entries`.

mod audit;
mod boundary;
mod config_file;
mod discovery;
#[cfg(feature = "fetch")]
mod fetch;
mod line_reader;
mod pipeline_metrics;
mod process;
mod release;
mod sanitizer;
#[cfg(feature = "fetch")]
mod tls;

pub use audit::{
    DeliveryLog, Entry, EntryFilter, Original, PendingWrite, Retention, Settings, Store, StoreError, StoreReader,
    StoredEntry, Topic, escape_line, escape_text, parse_replica_name, run_notification_command,
};
pub use boundary::{
    RewriteFailure, RewriteFailureCode, RewriteGuard, RewriteReport, RewriteStatus, RunHandle, SqliteLedger,
    ToolInvocation, ToolOutcome, collect_markdown_files, open_action_broker, read_gate_file, read_gate_input,
    replace_file_atomically,
};
pub use config_file::read_config_file;
pub use discovery::{DiscoveryError, InputFile, InputFormat, discover_input_files};
#[cfg(feature = "fetch")]
pub use fetch::{Chooser, Fetch, FetchError, create_client_builder, fetch_user_url, parse_url_argument};
pub use line_reader::read_nonblank_line;
pub use pipeline_metrics::PipelineMetrics;
pub use process::{append_to_log_tail, for_each_chunk};
pub use release::{ReleaseError, ReleaseOutcome, release_entry};
pub use sanitizer::{Sanitizer, SanitizerConfig, SanitizerError, UncommittedRecords};
#[cfg(feature = "fetch")]
pub use tls::install_crypto_provider;
