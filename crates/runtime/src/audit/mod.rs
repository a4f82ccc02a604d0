//! The audit store, which keeps decisions and the original content of withheld records.

mod database;
mod delivery_log;
mod entry;
mod notify;
mod reader;
mod retention;
mod settings;
mod store;
mod terminal;

pub use database::open_database;
pub use delivery_log::DeliveryLog;
pub use entry::{Entry, Original, RerunSettings, Topic};
pub use notify::run_notification_command;
pub use reader::{EntryFilter, StoreReader, StoredEntry};
pub use retention::Retention;
pub use settings::{Settings, parse_replica_name};
pub use store::{PendingWrite, Store, StoreError};
pub use terminal::{escape_line, escape_text};
