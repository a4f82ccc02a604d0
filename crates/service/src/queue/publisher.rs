//! Publishes records and waits for the message broker's confirmation.

use std::sync::Arc;

use anyhow::{Context, ensure};
use clearwell_core::{Item, ItemParseError, Record};
use clearwell_runtime::{Entry, UncommittedRecords};
use clearwell_types::Refusal;
use tokio::sync::Mutex;
use tokio::time::timeout;

use super::address::{MessageBrokerAddress, MessageBrokerConfig, Protocol};
use super::limits::REQUEST_TIMEOUT;
use super::message::{Destinations, OutboundMessage};
use super::{nats, redis};
use crate::output::Output;
use crate::sanitizer_service::SanitizerService;

/// A publishing connection, opened lazily and reopened after a failure.
pub struct Publisher {
    pub(super) address: MessageBrokerAddress,
    pub(super) destinations: Destinations,
    pub(super) output: Output,
    sink: Mutex<Option<Arc<Sink>>>,
}

enum Sink {
    Nats(Box<nats::Sink>),
    Redis(redis::Sink),
    #[cfg(feature = "kafka")]
    Kafka(super::kafka::Sink),
}

/// Pending output of a batch of inputs: audit entries to commit, then messages to publish.
#[derive(Default)]
pub(super) struct PublishBatch {
    audit_entries: Vec<Entry>,
    messages: Vec<OutboundMessage>,
}

/// Reloads a batch's input by index, for the rare case that an oversized record must be replaced.
pub(super) type InputLoader = Arc<dyn Fn(usize) -> Result<Item, ItemParseError> + Send + Sync>;

impl Publisher {
    /// Validates `config` and creates a publisher without connecting.
    pub fn new(config: &MessageBrokerConfig, destinations: Destinations, output: Output) -> anyhow::Result<Self> {
        let address = config.parse_address()?;
        #[cfg(feature = "kafka")]
        if address.protocol == Protocol::Kafka {
            super::kafka::validate_options(&address)?;
        }
        Ok(Self { address, destinations, output, sink: Mutex::default() })
    }

    /// Sanitizes `item` and publishes its records. Returns the record count.
    pub(crate) async fn sanitize_and_publish_item(
        &self,
        service: &Arc<SanitizerService>,
        item: Item,
    ) -> anyhow::Result<usize> {
        let item_bytes = item.get_byte_count();
        let input_loader: InputLoader = Arc::new(move |_| Ok(item.clone()));
        let (task_service, load_input, output) = (service.clone(), input_loader.clone(), self.output);
        let sanitized_records = service
            .run_blocking_task(item_bytes, move || {
                task_service.sanitize_input(&task_service.get_sanitizer(), load_input(0), output)
            })
            .await;
        let mut batch = PublishBatch::default();
        batch.add_records(0, sanitized_records.context("sanitization task panicked")?);
        let record_count = batch.messages.len();
        self.commit_and_publish_batch(service, &mut batch, &input_loader).await.map(|()| record_count)
    }

    /// Publishes `record` without writing an audit entry.
    pub async fn publish_record(&self, record: Record) -> anyhow::Result<()> {
        let record = if self.output == Output::Prompt { record.into_enveloped() } else { record };
        ensure!(
            self.publish_messages_with_reconnect(&[OutboundMessage::new(&record, 0)]).await?.is_empty(),
            Refusal::RecordTooLarge
        );
        Ok(())
    }

    /// Commits the audit entries of `batch`, then publishes its messages. After a failure, retry with the same `batch`.
    pub(super) async fn commit_and_publish_batch(
        &self,
        service: &Arc<SanitizerService>,
        batch: &mut PublishBatch,
        input_loader: &InputLoader,
    ) -> anyhow::Result<()> {
        for should_replace_oversized_records in [true, false] {
            service.commit_audit_entries(batch.audit_entries.clone()).await?;
            batch.audit_entries.clear();
            let oversized_indices = self.publish_messages_with_reconnect(&batch.messages).await?;
            let confirmed_messages =
                batch.messages.iter().enumerate().filter(|(index, _)| oversized_indices.binary_search(index).is_err());
            confirmed_messages.for_each(|(_, message)| service.published_counters[usize::from(message.is_held)].inc());
            if oversized_indices.is_empty() {
                return Ok(());
            }
            if should_replace_oversized_records {
                let origins =
                    oversized_indices.into_iter().map(|index| batch.messages[index].input_and_part_index).collect();
                let (task_service, input_loader, output) = (service.clone(), input_loader.clone(), self.output);
                let replace_oversized_records =
                    move || PublishBatch::from_oversized_records(&task_service, &input_loader, origins, output);
                *batch = service
                    .run_blocking_task(usize::MAX, replace_oversized_records)
                    .await
                    .context("sanitization task panicked")?;
            }
        }
        anyhow::bail!("the size limit of {:?} is below the size of an error record", self.destinations.held_queue)
    }

    /// Connects, and creates the destination queues if they do not exist.
    pub(super) async fn ensure_connection(&self) -> anyhow::Result<()> {
        self.get_or_connect_sink().await.map(drop)
    }

    async fn get_or_connect_sink(&self) -> anyhow::Result<Arc<Sink>> {
        let mut cached_sink = self.sink.lock().await;
        if let Some(sink) = &*cached_sink {
            return Ok(sink.clone());
        }
        let Self { address, destinations, .. } = self;
        let open_sink = async {
            anyhow::Ok(match address.protocol {
                Protocol::Nats => Sink::Nats(Box::new(nats::Sink::open_connection(address, destinations).await?)),
                Protocol::Redis => Sink::Redis(redis::Sink::open_connection(address).await?),
                #[cfg(feature = "kafka")]
                Protocol::Kafka => Sink::Kafka(super::kafka::Sink::open_connection(address, destinations).await?),
            })
        };
        let sink = timeout(2 * REQUEST_TIMEOUT, open_sink).await.context("connection timed out").flatten();
        Ok(cached_sink.insert(Arc::new(sink.with_context(|| format!("cannot publish to {address}"))?)).clone())
    }

    /// Returns the indices of the `messages` that the message broker rejected as oversized. All others are confirmed.
    async fn publish_messages_with_reconnect(&self, messages: &[OutboundMessage]) -> anyhow::Result<Vec<usize>> {
        let was_connected = self.sink.lock().await.is_some();
        match self.try_publish_messages(messages).await {
            // The cached connection may have dropped while idle, so retry once on a new connection.
            Err(_) if was_connected => self.try_publish_messages(messages).await,
            result => result,
        }
    }

    async fn try_publish_messages(&self, messages: &[OutboundMessage]) -> anyhow::Result<Vec<usize>> {
        let sink = self.get_or_connect_sink().await?;
        let result = match &*sink {
            Sink::Nats(sink) => sink.publish_messages(messages).await,
            Sink::Redis(sink) => sink.publish_messages(&self.destinations, messages).await,
            #[cfg(feature = "kafka")]
            Sink::Kafka(sink) => sink.publish_messages(&self.destinations, messages).await,
        };
        if result.is_err() {
            self.sink.lock().await.take_if(|cached_sink| Arc::ptr_eq(cached_sink, &sink));
        }
        result.with_context(|| format!("cannot publish to {}", self.address))
    }
}

impl PublishBatch {
    pub fn add_records(&mut self, input_index: usize, sanitized_records: UncommittedRecords) {
        self.messages.extend(sanitized_records.records.iter().map(|record| OutboundMessage::new(record, input_index)));
        self.audit_entries.extend(sanitized_records.audit_entries);
    }

    /// Appends `other`, adding `input_offset` to its input indices.
    pub fn append_batch(&mut self, other: Self, input_offset: usize) {
        let shift_origin = |message: OutboundMessage| OutboundMessage {
            input_and_part_index: (input_offset + message.input_and_part_index.0, message.input_and_part_index.1),
            ..message
        };
        self.messages.extend(other.messages.into_iter().map(shift_origin));
        self.audit_entries.extend(other.audit_entries);
    }

    /// Builds error records to replace oversized records, and stores the originals for `audit release`.
    fn from_oversized_records(
        service: &SanitizerService,
        input_loader: &InputLoader,
        origins: Vec<(usize, usize)>,
        output: Output,
    ) -> Self {
        let (sanitizer, mut batch) = (service.get_sanitizer(), Self::default());
        for input_origins in origins.chunk_by(|left, right| left.0 == right.0) {
            let input_index = input_origins[0].0;
            let (item, records) = sanitizer.run_pipeline(input_loader(input_index), None);
            let build_error_record = |&(_, record_index): &(usize, usize)| {
                let record = records.get(record_index).cloned();
                let mut record = record.unwrap_or_else(|| Record::from_refusal(&item, Refusal::RecordTooLarge));
                record.findings.clear();
                record.into_error(Refusal::RecordTooLarge)
            };
            let error_records = input_origins.iter().map(build_error_record).collect();
            batch.add_records(input_index, service.withhold_records(&sanitizer, item, error_records, output));
        }
        batch
    }
}
