//! Persists run state in a SQLite database in the state directory, shared by all processes that use the directory.

use std::path::Path;

use clearwell_boundary::{Ledger, RunState, StorageError};
use parking_lot::Mutex;
use rusqlite::{Connection, OptionalExtension, TransactionBehavior, params};

use crate::audit::open_database;

const DATABASE_FILE_NAME: &str = "runs.db";

/// Released migrations are immutable. A new field of `RunState` also needs a migration, even an empty one, or an older
/// release would drop the field when it writes the row back.
const MIGRATIONS: &[&str] = &["
    CREATE TABLE runs (
        name TEXT PRIMARY KEY,
        changed INTEGER NOT NULL, -- Unix milliseconds
        state TEXT NOT NULL       -- JSON: taint, denials, ended, used and approvals
    ) STRICT;
"];

/// A [`Ledger`] that is shared by all processes that use the same state directory.
pub struct SqliteLedger {
    connection: Mutex<Connection>,
}

impl SqliteLedger {
    /// Opens or creates the run database in `state_directory`.
    pub fn open(state_directory: &Path) -> anyhow::Result<Self> {
        Ok(Self { connection: Mutex::new(open_database(state_directory, DATABASE_FILE_NAME, MIGRATIONS)?) })
    }
}

impl Ledger for SqliteLedger {
    fn update_run(&self, run_name: &str, modify: &mut dyn FnMut(&mut RunState)) -> Result<(), StorageError> {
        let mut connection = self.connection.lock();
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let stored_json: Option<String> = transaction
            .prepare_cached("SELECT state FROM runs WHERE name = ?")?
            .query_row([run_name], |row| row.get(0))
            .optional()?;
        let old_state: RunState = stored_json.as_deref().map(serde_json::from_str).transpose()?.unwrap_or_default();
        let mut new_state = old_state.clone();
        modify(&mut new_state);
        if new_state != old_state {
            let row = params![run_name, chrono::Utc::now().timestamp_millis(), serde_json::to_string(&new_state)?];
            transaction
                .prepare_cached("INSERT OR REPLACE INTO runs (name, changed, state) VALUES (?, ?, ?)")?
                .execute(row)?;
        }
        Ok(transaction.commit()?)
    }

    fn find_run_by_approval(&self, approval_id: &str) -> Result<Option<String>, StorageError> {
        let query = "SELECT name FROM runs, json_each(state, '$.approvals') WHERE value ->> 'id' = ?";
        Ok(self.connection.lock().query_row(query, [approval_id], |row| row.get(0)).optional()?)
    }
}
