//! Age and size limits of the audit store, and eviction.

use std::time::Duration;

use rusqlite::{Connection, OptionalExtension};

use super::database::get_unix_millis;

const DEFAULT_MAX_AGE: Duration = Duration::from_secs(30 * 24 * 60 * 60);
const DEFAULT_MAX_BYTES: u64 = 1 << 30;

/// Retention limits of the store. They are persisted in it, so that a command that sets none cannot prune entries that
/// a service was configured to keep.
#[derive(Clone, Copy, Debug, Default)]
pub struct Retention {
    /// The age at which an entry is deleted. `None` keeps the persisted limit, which is initially 30 days.
    pub max_age: Option<Duration>,
    /// The size in bytes above which entries are evicted. `None` keeps the persisted limit, which is initially 1 GiB.
    pub max_bytes: Option<u64>,
}

impl Retention {
    pub(super) fn save_limits(&self, connection: &Connection) -> rusqlite::Result<()> {
        for (name, value) in
            [("retain_seconds", self.max_age.map(|age| age.as_secs())), ("retain_bytes", self.max_bytes)]
        {
            if let Some(value) = value {
                connection.execute("REPLACE INTO settings VALUES (?, ?)", (name, saturate_to_i64(value.into())))?;
            }
        }
        Ok(())
    }

    pub(super) fn load_limits(connection: &Connection) -> rusqlite::Result<Self> {
        let mut statement = connection.prepare_cached("SELECT value FROM settings WHERE name = ?")?;
        let mut read_setting = |name| statement.query_row([name], |row| row.get(0).map(i64::unsigned_abs)).optional();
        Ok(Self {
            max_age: Some(read_setting("retain_seconds")?.map_or(DEFAULT_MAX_AGE, Duration::from_secs)),
            max_bytes: Some(read_setting("retain_bytes")?.unwrap_or(DEFAULT_MAX_BYTES)),
        })
    }

    /// Deletes the entries that exceed the limits, and returns their count.
    pub(super) fn enforce_limits(&self, connection: &Connection) -> rusqlite::Result<usize> {
        let mut deleted_count = 0;
        if let Some(max_age) = self.max_age {
            deleted_count += connection.execute(
                "DELETE FROM entries WHERE time <= ?",
                [get_unix_millis() - saturate_to_i64(max_age.as_millis())],
            )?;
        }
        match self.max_bytes {
            // Evicts down to 90% of `max_bytes`, so that a full store does not run eviction on every write.
            Some(max_bytes) if query_used_bytes(connection)? > max_bytes => {
                Ok(deleted_count + evict_entries(connection, max_bytes - max_bytes / 10)?)
            }
            _ => Ok(deleted_count),
        }
    }
}

/// Deletes entries until the store uses at most `target_bytes` bytes. Entries that need no review are evicted first, so
/// that a large volume of them cannot evict a quarantined original.
fn evict_entries(connection: &Connection, target_bytes: u64) -> rusqlite::Result<usize> {
    let mut select_statement = connection.prepare(
        "SELECT id FROM entries ORDER BY
             CASE WHEN outcome IN ('filtered', 'allow') OR released IS NOT NULL THEN 0
                  WHEN outcome = 'quarantine' THEN 2 ELSE 1 END,
             time, id",
    )?;
    let candidate_ids: Vec<i64> = select_statement.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
    let mut delete_statement = connection.prepare("DELETE FROM entries WHERE id = ?")?;
    let mut deleted_count = 0;
    for id in candidate_ids {
        if query_used_bytes(connection)? <= target_bytes {
            break;
        }
        deleted_count += delete_statement.execute([id])?;
    }
    Ok(deleted_count)
}

fn query_used_bytes(connection: &Connection) -> rusqlite::Result<u64> {
    let read_pragma = |pragma| connection.prepare_cached(pragma)?.query_row([], |row| row.get::<_, i64>(0));
    Ok(((read_pragma("PRAGMA page_count")? - read_pragma("PRAGMA freelist_count")?) * read_pragma("PRAGMA page_size")?)
        .unsigned_abs())
}

fn saturate_to_i64(value: u128) -> i64 {
    value.try_into().unwrap_or(i64::MAX)
}
