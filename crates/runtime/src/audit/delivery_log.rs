//! Deduplicates records across runs.

use std::path::Path;

use clearwell_core::Record;
use clearwell_types::Refusal;
use rusqlite::{Connection, TransactionBehavior};

use super::database::{get_unix_millis, open_database};

/// Longer than a year, so that an annual job still deduplicates against its previous run.
const RETENTION_MILLISECONDS: i64 = 400 * 24 * 60 * 60 * 1000;

const MIGRATIONS: &[&str] = &["
    CREATE TABLE delivered (
        key BLOB NOT NULL,
        pipeline TEXT NOT NULL, -- its name, a slash, and any error code
        seen INTEGER NOT NULL, -- Unix milliseconds
        PRIMARY KEY (key, pipeline)
    ) STRICT, WITHOUT ROWID;
    CREATE INDEX delivered_by_time ON delivered (seen);
"];

/// The keys of the records that `run --only-new` has printed.
pub struct DeliveryLog(Connection);

impl DeliveryLog {
    /// Opens the log in the state directory `directory` and deletes expired keys.
    pub fn open(directory: &Path) -> anyhow::Result<Self> {
        let connection = open_database(directory, "delivered.db", MIGRATIONS)?;
        // A commit lost in a power failure only causes a duplicate record.
        connection.pragma_update(None, "synchronous", "NORMAL")?;
        connection.execute("DELETE FROM delivered WHERE seen < ?", [get_unix_millis() - RETENTION_MILLISECONDS])?;
        Ok(Self(connection))
    }

    /// Passes the `records` that were not delivered before to `deliver_records`, and stores their keys only if it
    /// succeeds. A read failure always counts as new, and an error never suppresses a later success.
    pub fn deliver_new_records(
        &mut self,
        records: Vec<Record>,
        deliver_records: impl FnOnce(Vec<Record>) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let mut batch_keys = std::collections::HashSet::new();
        let mut new_records = Vec::new();
        // No lock is held while `deliver_records` runs, because it may block on a slow consumer.
        let mut lookup_statement = self.0.prepare_cached("SELECT 1 FROM delivered WHERE key = ? AND pipeline = ?")?;
        for record in records {
            let (pipeline_name, error_code) =
                (record.pipeline.as_deref().unwrap_or_default(), record.error.map(Refusal::get_code));
            let (key, pipeline) = (record.key.0, format!("{pipeline_name}/{}", error_code.unwrap_or_default()));
            if matches!(record.error, Some(Refusal::ReadFailed { .. }))
                || batch_keys.insert((key, pipeline.clone())) && !lookup_statement.exists((key, &*pipeline))?
            {
                new_records.push(record);
            }
        }
        drop(lookup_statement);
        deliver_records(new_records)?;
        let transaction = self.0.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let time = get_unix_millis();
        for (key, pipeline) in batch_keys {
            transaction.prepare_cached("REPLACE INTO delivered VALUES (?, ?, ?)")?.execute((key, &*pipeline, time))?;
        }
        Ok(transaction.commit()?)
    }
}
