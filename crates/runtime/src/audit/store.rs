//! Writes entries on a dedicated thread, which commits all queued requests in one transaction.

use std::sync::mpsc::{Receiver, Sender, channel, sync_channel};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use clearwell_core::{Item, Record};
use parking_lot::Mutex;
use rusqlite::{Connection, OptionalExtension, Transaction, TransactionBehavior, params};

use super::database::{get_unix_millis, open_audit_database};
use super::entry::{Entry, Original};
use super::notify::Notifier;
use super::retention::Retention;
use super::settings::Settings;

/// Maximum number of queued requests that join one commit.
const MAX_BATCH_REQUESTS: usize = 1024;
/// Interval between checks of the age limit. The size limit is checked on every commit.
const AGE_CHECK_INTERVAL: Duration = Duration::from_secs(60);

/// The audit store. The database and the writer thread are initialized on the first write. Dropping it waits for
/// pending writes and notifications.
pub struct Store {
    settings: Settings,
    replica: OnceLock<String>,
    writer: Mutex<Option<(Sender<WriteRequest>, JoinHandle<()>)>>,
}

/// A failure to store entries. The message never quotes content.
#[derive(Clone, Debug, thiserror::Error)]
#[error("the audit store could not be written: {0}")]
pub struct StoreError(Arc<str>);

/// A handle to a submitted write.
#[must_use]
pub struct PendingWrite(Receiver<Result<(), StoreError>>);

struct WriteRequest {
    entries: Vec<Entry>,
    on_complete: Box<dyn FnOnce(Result<(), StoreError>) + Send>,
}

impl Store {
    /// Creates a store without opening its database.
    pub fn new(settings: Settings) -> Self {
        Self { settings, replica: OnceLock::new(), writer: Mutex::default() }
    }

    /// Opens the store immediately, for a service that must not start without it.
    pub fn ensure_open(&self) -> Result<(), StoreError> {
        self.submit_entries(Vec::new()).wait_for_commit()
    }

    /// Stores `entry` and returns its `artifact_ref` once it is durable.
    pub fn write(&self, entry: Entry) -> Result<String, StoreError> {
        let artifact_ref = self.format_artifact_ref(&entry);
        self.submit_entries(vec![entry]).wait_for_commit().map(|()| artifact_ref)
    }

    /// Creates an entry for each of `records` that is withheld, with `item` as its original, and sets the record's
    /// `artifact_ref`.
    pub(crate) fn prepare_record_entries(
        &self,
        item: Item,
        records: &mut [Record],
        rerun_settings_json: &Arc<str>,
    ) -> Vec<Entry> {
        let mut withheld_records = records.iter_mut().filter(|record| !record.verdict.is_delivered()).peekable();
        let original = withheld_records.peek().and_then(|record| Original::from_item(item, record)).map(Arc::new);
        let create_entry = |record: &mut Record| {
            let entry = Entry::from_record(record, original.clone(), rerun_settings_json.clone());
            record.artifact_ref = original.is_some().then(|| self.format_artifact_ref(&entry));
            entry.with_record_details(record)
        };
        withheld_records.map(create_entry).collect()
    }

    /// Queues `entries` for writing.
    pub fn submit_entries(&self, entries: Vec<Entry>) -> PendingWrite {
        let (sender, receiver) = sync_channel(1);
        self.send_request(WriteRequest { entries, on_complete: Box::new(move |result| drop(sender.send(result))) });
        PendingWrite(receiver)
    }

    /// Writes `entries` asynchronously. Completes once they are durable.
    #[cfg(feature = "async")]
    pub async fn commit_entries(&self, entries: Vec<Entry>) -> Result<(), StoreError> {
        let (sender, receiver) = tokio::sync::oneshot::channel();
        self.send_request(WriteRequest { entries, on_complete: Box::new(move |result| drop(sender.send(result))) });
        receiver.await.unwrap_or_else(|_| Err(StoreError::from_stopped_writer()))
    }

    /// Returns the `artifact_ref` of `entry` in this store.
    pub fn format_artifact_ref(&self, entry: &Entry) -> String {
        format!("{}:{}", self.get_replica_name(), entry.reference)
    }

    /// Returns the name of this replica.
    pub fn get_replica_name(&self) -> &str {
        self.replica.get_or_init(|| self.settings.resolve_replica_name())
    }

    /// Waits for pending writes and notifications, then closes the store until the next write.
    pub fn flush_and_close(&self) {
        let writer = self.writer.lock().take();
        if let Some((sender, writer)) = writer {
            drop(sender);
            let _ = writer.join();
        }
    }

    fn send_request(&self, request: WriteRequest) {
        let mut writer = self.writer.lock();
        let (request_sender, _) = writer.get_or_insert_with(|| {
            let (sender, request_receiver) = channel();
            let writer = StoreWriter {
                notifier: self
                    .settings
                    .on_held_command
                    .clone()
                    .map(|command| Notifier::spawn_worker(command, self.settings.log_warning)),
                settings: self.settings.clone(),
                replica: self.get_replica_name().to_owned(),
                connection: None,
                last_age_check: None,
            };
            (sender, thread::spawn(move || writer.process_requests(&request_receiver)))
        });
        // If the writer thread has exited, the request is dropped and its `PendingWrite` returns an error.
        let _ = request_sender.send(request);
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.flush_and_close();
    }
}

impl PendingWrite {
    /// Blocks until the entries are durable.
    pub fn wait_for_commit(self) -> Result<(), StoreError> {
        self.0.recv().unwrap_or_else(|_| Err(StoreError::from_stopped_writer()))
    }
}

impl StoreError {
    fn from_stopped_writer() -> Self {
        Self("the writer thread stopped".into())
    }
}

struct StoreWriter {
    settings: Settings,
    replica: String,
    notifier: Option<Notifier>,
    connection: Option<Connection>,
    last_age_check: Option<Instant>,
}

impl StoreWriter {
    fn process_requests(mut self, requests: &Receiver<WriteRequest>) {
        loop {
            match requests.recv_timeout(AGE_CHECK_INTERVAL) {
                Ok(first_request) => self.process_batch(
                    std::iter::once(first_request).chain(requests.try_iter().take(MAX_BATCH_REQUESTS)).collect(),
                ),
                // An idle service must also delete expired entries.
                Err(std::sync::mpsc::RecvTimeoutError::Timeout) => self.process_batch(Vec::new()),
                Err(_) => return,
            }
        }
    }

    fn process_batch(&mut self, mut batch: Vec<WriteRequest>) {
        let result = self.commit_batch(&mut batch).map_err(|error| StoreError(format!("{error:#}").into()));
        for WriteRequest { entries, on_complete } in batch {
            if let (Ok(()), Some(notifier)) = (&result, &self.notifier) {
                entries
                    .iter()
                    .filter(|entry| entry.should_notify)
                    .for_each(|entry| notifier.enqueue_line(&entry.details));
            }
            drop(entries);
            on_complete(result.clone());
        }
    }

    /// Writes `batch` in one transaction. On failure the connection is dropped, so that the next write reopens it.
    fn commit_batch(&mut self, batch: &mut [WriteRequest]) -> anyhow::Result<()> {
        let mut connection = match self.connection.take() {
            Some(connection) => connection,
            None => {
                let connection = open_audit_database(self.settings.get_directory()?)?;
                self.settings.retention.save_limits(&connection)?;
                connection
            }
        };
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        // Retention runs before the inserts, so that a new entry is not evicted before its reference is returned.
        let mut retention = Retention::load_limits(&transaction)?;
        match self.last_age_check {
            Some(check_time) if check_time.elapsed() < AGE_CHECK_INTERVAL => retention.max_age = None,
            _ => self.last_age_check = Some(Instant::now()),
        }
        retention.enforce_limits(&transaction)?;
        let time = get_unix_millis();
        for entry in batch.iter_mut().flat_map(|request| &mut request.entries) {
            // A cron job processes the same mail on every run, and the operator should be notified only once.
            entry.should_notify &= self.notifier.is_some()
                && !transaction
                    .prepare_cached("SELECT 1 FROM entries WHERE reference = ?")?
                    .exists([&entry.reference])?;
            insert_entry(&transaction, entry, &self.replica, time)?;
        }
        transaction.commit()?;
        self.connection = Some(connection);
        Ok(())
    }
}

fn insert_entry(transaction: &Transaction, entry: &Entry, replica: &str, time: i64) -> anyhow::Result<()> {
    let original_id = entry.original.as_deref().map(|original| insert_original(transaction, original)).transpose()?;
    let mut statement = transaction.prepare_cached(
        "INSERT INTO entries (reference, replica, time, topic, outcome, subject, reasons, details, rerun, original)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
         ON CONFLICT (reference) DO UPDATE SET (replica, time, reasons, details, rerun) =
             (excluded.replica, excluded.time, excluded.reasons, excluded.details, excluded.rerun)",
    )?;
    let Entry { reference, topic, outcome, subject, reasons, details, rerun_settings, .. } = entry;
    let (topic, reasons, rerun_settings) = (topic.as_str(), serde_json::to_string(reasons)?, rerun_settings.as_deref());
    statement.execute(params![
        reference,
        replica,
        time,
        topic,
        outcome,
        subject,
        reasons,
        details,
        rerun_settings,
        original_id
    ])?;
    Ok(())
}

fn insert_original(transaction: &Transaction, original: &Original) -> rusqlite::Result<i64> {
    let Original { digest, item_json, body } = original;
    let mut select_statement = transaction.prepare_cached("SELECT id FROM originals WHERE digest = ?")?;
    match select_statement.query_row([digest], |row| row.get(0)).optional()? {
        Some(id) => Ok(id),
        None => transaction
            .prepare_cached("INSERT INTO originals (digest, item, body) VALUES (?, ?, ?)")?
            .insert(params![digest, item_json, body.as_bytes()]),
    }
}
