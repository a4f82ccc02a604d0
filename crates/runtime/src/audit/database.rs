//! Opens and migrates the SQLite databases in the state directory.

use std::fs::{self, DirBuilder, OpenOptions, Permissions};
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};

const BUSY_TIMEOUT: Duration = Duration::from_secs(20);
/// Range of the random delay before retrying a locked database, which avoids repeated collisions between processes.
const RETRY_DELAY_MILLISECONDS: Range<u64> = 1..10;
/// The size to which SQLite truncates the write-ahead log, so that one large transaction does not leave it large.
const MAX_JOURNAL_BYTES: i64 = 8 << 20;

pub(super) const AUDIT_FILE: &str = "audit.db";

/// Released migrations are immutable; a schema change appends a new one.
const AUDIT_MIGRATIONS: &[&str] = &["
    CREATE TABLE settings (name TEXT PRIMARY KEY, value ANY NOT NULL) STRICT;

    CREATE TABLE originals (
        id INTEGER PRIMARY KEY,
        digest BLOB NOT NULL UNIQUE, -- the entries of one feed share one copy
        item TEXT,                   -- the item as JSON with empty content; NULL if the body is no item's
        body BLOB NOT NULL
    ) STRICT;

    CREATE TABLE entries (
        id INTEGER PRIMARY KEY,
        reference TEXT NOT NULL UNIQUE, -- an artifact_ref without its replica
        replica TEXT NOT NULL,
        time INTEGER NOT NULL,          -- Unix milliseconds
        topic TEXT NOT NULL,
        outcome TEXT NOT NULL,
        subject TEXT NOT NULL,
        reasons TEXT NOT NULL,          -- a JSON list of codes
        details TEXT NOT NULL,          -- JSON: the record, or the proposal and decision
        rerun TEXT,                     -- JSON: the settings under which the record was made
        original INTEGER,
        released INTEGER                -- Unix milliseconds
    ) STRICT;
    CREATE INDEX entries_by_time ON entries (time);
    CREATE INDEX entries_by_original ON entries (original) WHERE original IS NOT NULL;

    CREATE TRIGGER drop_unused_original AFTER DELETE ON entries
    WHEN old.original IS NOT NULL AND NOT EXISTS (SELECT 1 FROM entries WHERE original = old.original)
    BEGIN DELETE FROM originals WHERE id = old.original; END;
"];

pub(super) fn open_audit_database(directory: &Path) -> anyhow::Result<Connection> {
    open_database(directory, AUDIT_FILE, AUDIT_MIGRATIONS)
}

/// Opens or creates the database `file_name` in `directory`. Only its owner can read it, and several processes can
/// share it.
///
/// The schema version is the number of `migrations` applied. Pending ones are applied in one transaction, and a file
/// from a newer release is rejected. Each commit is durable when it returns.
pub fn open_database(directory: &Path, file_name: &str, migrations: &[&str]) -> anyhow::Result<Connection> {
    let path = directory.join(file_name);
    let open_connection = || {
        create_private_file(directory, &path)?;
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let mut connection = Connection::open_with_flags(std::path::absolute(&path)?, flags)?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        configure_connection(&connection)?;
        apply_migrations(&mut connection, migrations)?;
        anyhow::Ok(connection)
    };
    open_connection().with_context(|| format!("cannot open {path:?}"))
}

/// Creates `directory` and `path` with owner-only permissions. SQLite's journal files inherit the mode of the database.
fn create_private_file(directory: &Path, path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(directory)?;
    // An existing file is never opened here: closing it would release this process's POSIX locks on it.
    match OpenOptions::new().write(true).create_new(true).mode(0o600).open(path) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
        Err(_) if path.metadata()?.permissions().mode() & 0o077 != 0 => {
            fs::set_permissions(path, Permissions::from_mode(0o600))
        }
        _ => Ok(()),
    }
}

fn configure_connection(connection: &Connection) -> rusqlite::Result<()> {
    let start_time = Instant::now();
    let apply_pragmas = || {
        if connection.pragma_query_value(None, "page_count", |row| row.get::<_, i64>(0))? == 0 {
            connection.pragma_update(None, "auto_vacuum", "INCREMENTAL")?;
        }
        connection.execute_batch(&format!(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = {MAX_JOURNAL_BYTES}"
        ))
    };
    loop {
        match apply_pragmas() {
            // Switching to WAL ignores the busy timeout if two processes create the file concurrently.
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && start_time.elapsed() < BUSY_TIMEOUT =>
            {
                std::thread::sleep(Duration::from_millis(fastrand::u64(RETRY_DELAY_MILLISECONDS)));
            }
            result => return result,
        }
    }
}

fn apply_migrations(connection: &mut Connection, migrations: &[&str]) -> anyhow::Result<()> {
    let read_version =
        |connection: &Connection| connection.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0));
    let latest_version = migrations.len() as u32;
    if read_version(connection)? == latest_version {
        return Ok(());
    }
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let version = read_version(&transaction)?;
    ensure!(
        version <= latest_version,
        "the database has schema version {version}, but this release supports at most {latest_version}; upgrade Clearwell"
    );
    for migration in &migrations[version as usize..] {
        transaction.execute_batch(migration)?;
    }
    transaction.pragma_update(None, "user_version", latest_version)?;
    Ok(transaction.commit()?)
}

pub(super) fn get_unix_millis() -> i64 {
    chrono::Utc::now().timestamp_millis()
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIGRATIONS: [&str; 2] = ["CREATE TABLE a (x); INSERT INTO a VALUES (7)", "ALTER TABLE a ADD y DEFAULT 8"];

    #[test]
    fn older_schema_is_migrated_and_newer_schema_is_rejected() {
        let directory = tempfile::tempdir().unwrap();
        open_database(directory.path(), "t.db", &MIGRATIONS[..1]).unwrap();
        let connection_after_migration = open_database(directory.path(), "t.db", &MIGRATIONS).unwrap();
        assert_eq!(
            connection_after_migration.query_row("SELECT x + y FROM a", [], |row| row.get::<_, i64>(0)).unwrap(),
            15
        );
        let error = open_database(directory.path(), "t.db", &MIGRATIONS[..1]).unwrap_err();
        assert!(format!("{error:#}").contains("schema version 2"));
    }

    #[test]
    fn concurrent_database_creation_succeeds() {
        let directory = tempfile::tempdir().unwrap();
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| open_database(directory.path(), "t.db", &MIGRATIONS).unwrap());
            }
        });
    }
}
