//! Reviewer operations on the audit store: list, read and prune.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, anyhow};
use chrono::{DateTime, Utc};
use clearwell_core::{Content, Item};
use rusqlite::{Connection, OptionalExtension, Row, TransactionBehavior, params};
use serde::Serialize;
use serde_json::Value;

use super::database::{AUDIT_FILE, get_unix_millis, open_audit_database};
use super::entry::{RerunSettings, Topic};
use super::retention::Retention;
use super::terminal::escape_line;

const ENTRY_COLUMNS: &str =
    "id, replica || ':' || reference, time, topic, outcome, subject, reasons, details, rerun, released";

/// A connection to an existing audit store.
pub struct StoreReader(Connection);

/// An entry read from the store. `subject` and `details` may contain untrusted strings.
#[derive(Debug, Serialize)]
pub struct StoredEntry {
    #[serde(skip)]
    row_id: i64,
    /// The entry's reference, prefixed with its replica name.
    pub artifact_ref: String,
    /// The time of the most recent decision.
    pub time: DateTime<Utc>,
    /// The component that made the decision.
    pub topic: String,
    /// The verdict or decision.
    pub outcome: String,
    /// The item's id or the tool's name.
    pub subject: String,
    /// The labels and error codes that explain `outcome`.
    pub reasons: Vec<String>,
    /// The time at which a reviewer released the entry.
    #[serde(skip_serializing_if = "Option::is_none", rename = "released")]
    pub release_time: Option<DateTime<Utc>>,
    /// The record, or the proposal and decision.
    pub details: Value,
    /// The settings that produced the record.
    #[serde(skip)]
    pub(crate) rerun_settings: RerunSettings,
}

/// Criteria for listing entries.
#[derive(Debug, Default)]
pub struct EntryFilter {
    /// Matches only entries with this topic.
    pub topic: Option<Topic>,
    /// Matches only entries with this verdict or decision, ignoring case.
    pub outcome: Option<String>,
    /// Matches only entries of at most this age.
    pub max_age: Option<Duration>,
    /// The maximum number of entries.
    pub max_entries: Option<u32>,
}

impl StoreReader {
    /// Opens the store in `directory`. Returns `None` if it has no database.
    pub fn open(directory: &Path) -> anyhow::Result<Option<Self>> {
        let store_exists =
            directory.join(AUDIT_FILE).try_exists().with_context(|| format!("cannot read {directory:?}"))?;
        store_exists.then(|| open_audit_database(directory).map(Self)).transpose()
    }

    /// Calls `visit_entry` on each entry that matches `filter`, newest first.
    pub fn for_each_entry(
        &self,
        filter: &EntryFilter,
        mut visit_entry: impl FnMut(StoredEntry) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let mut statement = self.0.prepare(&format!(
            "SELECT {ENTRY_COLUMNS} FROM entries WHERE topic = coalesce(?, topic) AND outcome = coalesce(lower(?), outcome)
             AND time >= ? ORDER BY time DESC, id DESC LIMIT ?"
        ))?;
        let min_time =
            filter.max_age.map_or(0, |age| get_unix_millis() - i64::try_from(age.as_millis()).unwrap_or(i64::MAX));
        let (topic, max_entries) = (filter.topic.map(Topic::as_str), filter.max_entries.map_or(-1, i64::from));
        statement
            .query_and_then(params![topic, filter.outcome, min_time, max_entries], parse_entry_row)?
            .try_for_each(|entry| visit_entry(entry?))
    }

    /// Returns the entry for `artifact_ref`. The replica prefix is optional.
    pub fn get_entry(&self, artifact_ref: &str) -> anyhow::Result<StoredEntry> {
        let (replica, reference) = artifact_ref.trim().rsplit_once(':').unwrap_or(("", artifact_ref.trim()));
        let mut statement =
            self.0.prepare(&format!("SELECT {ENTRY_COLUMNS} FROM entries WHERE reference = lower(?)"))?;
        statement.query_and_then([reference], parse_entry_row)?.next().unwrap_or_else(|| {
            Err(match replica {
                "" => anyhow!("the audit store has no entry with this reference"),
                _ => anyhow!(
                    "the audit store has no entry with this reference; replica {} stored it, or it was pruned",
                    escape_line(replica)
                ),
            })
        })
    }

    /// Returns the original bytes of `entry`, if they were stored.
    pub fn read_original(&self, entry: &StoredEntry) -> anyhow::Result<Option<Vec<u8>>> {
        Ok(self.query_item_and_body(entry)?.map(|(_, body)| body))
    }

    /// Returns the original item of `entry`, if the original is an item and was stored.
    pub(crate) fn read_item(&self, entry: &StoredEntry) -> anyhow::Result<Option<Item>> {
        let Some((Some(item), body)) = self.query_item_and_body(entry)? else { return Ok(None) };
        let item = Item::from_json(item.as_bytes()).map_err(|parse_error| parse_error.refusal)?;
        let content = match item.content {
            Content::Text(_) => Content::Text(String::from_utf8(body)?),
            Content::Bytes(_) => Content::Bytes(body),
        };
        Ok(Some(Item { content, ..item }))
    }

    /// Records that a reviewer released `entry`.
    pub(crate) fn mark_entry_released(&self, entry: &StoredEntry) -> anyhow::Result<()> {
        self.0.execute("UPDATE entries SET released = ? WHERE id = ?", [get_unix_millis(), entry.row_id])?;
        Ok(())
    }

    /// Deletes the entries that exceed `limits`, or the stored limits if none is set, and reclaims their disk space.
    /// Returns the number of deleted entries.
    pub fn prune_entries(&mut self, limits: Retention) -> anyhow::Result<usize> {
        let transaction = self.0.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let has_limits = limits.max_age.is_some() || limits.max_bytes.is_some();
        transaction.pragma_update(None, "secure_delete", "FAST")?;
        let deleted_count =
            if has_limits { limits } else { Retention::load_limits(&transaction)? }.enforce_limits(&transaction)?;
        // Each step of this statement frees one page.
        transaction.prepare("PRAGMA incremental_vacuum")?.query_map([], |_| Ok(()))?.try_for_each(|step| step)?;
        transaction.commit()?;
        self.0.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))?;
        Ok(deleted_count)
    }

    fn query_item_and_body(&self, entry: &StoredEntry) -> rusqlite::Result<Option<(Option<String>, Vec<u8>)>> {
        let query = "SELECT item, body FROM originals WHERE id = (SELECT original FROM entries WHERE id = ?)";
        self.0.query_row(query, [entry.row_id], |row| row.try_into()).optional()
    }
}

fn parse_entry_row(row: &Row) -> anyhow::Result<StoredEntry> {
    let to_datetime = |milliseconds| DateTime::from_timestamp_millis(milliseconds).unwrap_or_default();
    let details: String = row.get(7)?;
    Ok(StoredEntry {
        row_id: row.get(0)?,
        artifact_ref: row.get(1)?,
        time: to_datetime(row.get(2)?),
        topic: row.get(3)?,
        outcome: row.get(4)?,
        subject: row.get(5)?,
        reasons: serde_json::from_str(row.get_ref(6)?.as_str()?)?,
        // A caller's `meta` can exceed the parser's recursion limit, which must not make listing fail.
        details: serde_json::from_str(&details).unwrap_or(Value::String(details)),
        rerun_settings: row.get_ref(8)?.as_str_or_null()?.map(serde_json::from_str).transpose()?.unwrap_or_default(),
        release_time: row.get::<_, Option<i64>>(9)?.map(to_datetime),
    })
}
