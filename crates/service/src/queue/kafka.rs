//! Kafka, through librdkafka.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use bytes::Bytes;
use futures_util::{FutureExt, StreamExt};
use parking_lot::Mutex;
use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
use rdkafka::client::DefaultClientContext;
use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer, ConsumerContext, Rebalance, StreamConsumer};
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::producer::{FutureProducer, FutureRecord};
use rdkafka::{ClientConfig, ClientContext, Message as _, Offset, TopicPartitionList};
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use super::address::MessageBrokerAddress;
use super::limits::{ACK_TIMEOUT, MAX_BATCH_BYTES, MAX_BATCH_MESSAGES, POLL_TIMEOUT, REQUEST_TIMEOUT};
use super::message::{Destinations, InboundMessage, MessagePosition, OutboundMessage};
use super::subscription::{Subscription, SubscriptionConfig};

/// Partition count of topics created here, which is also the maximum number of active consumers in a group.
const DEFAULT_PARTITION_COUNT: i32 = 8;
/// Kafka does not count deliveries, so this many messages of each newly assigned partition are treated as redelivered.
/// Each restart resumes closer to a poison message, until it falls within this range.
const ASSUMED_REDELIVERY_COUNT: usize = MAX_BATCH_MESSAGES;
/// Interval between checks for other references to a consumer that is closing.
const CLOSE_POLL_INTERVAL: Duration = Duration::from_millis(10);

pub struct Source {
    consumer: Arc<StreamConsumer<PartitionMessageCounts>>,
    topic: String,
}

/// Number of messages received from each partition since it was assigned.
#[derive(Default)]
struct PartitionMessageCounts(Mutex<HashMap<i32, usize>>);

pub struct Sink(FutureProducer);

impl Subscription for Source {
    /// A partition and an offset.
    type AckHandle = (i32, i64);

    async fn open_subscription(
        address: &MessageBrokerAddress,
        subscription: &SubscriptionConfig,
        _: &str,
    ) -> anyhow::Result<Self> {
        create_missing_topics(address, &[&subscription.queue]).await?;
        let session_timeout_millis = ACK_TIMEOUT.as_millis().to_string();
        let defaults = [
            ("auto.offset.reset", "earliest"),
            ("session.timeout.ms", &session_timeout_millis),
            ("heartbeat.interval.ms", "1000"),
            ("queued.max.messages.kbytes", "16384"),
            ("fetch.max.bytes", "8388608"),
            // By default, fetching pauses for one second whenever the local queue is full.
            ("fetch.queue.backoff.ms", "10"),
        ];
        let mut config = build_client_config(address, &defaults)?;
        config
            .set("group.id", &subscription.group)
            .set("enable.auto.commit", "false")
            .set("enable.auto.offset.store", "false");
        let consumer: StreamConsumer<_> =
            config.create_with_context(PartitionMessageCounts::default()).map_err(redact_config_error)?;
        consumer.subscribe(&[&subscription.queue])?;
        Ok(Self { consumer: Arc::new(consumer), topic: subscription.queue.clone() })
    }

    async fn receive_batch(&self) -> anyhow::Result<Vec<((i32, i64), InboundMessage)>> {
        let (mut message_stream, mut batch, mut batch_bytes) = (self.consumer.stream(), Vec::new(), 0);
        let mut next_message = timeout(POLL_TIMEOUT, message_stream.next()).await.ok().flatten();
        while let Some(receive_result) = next_message.take() {
            let message = match receive_result {
                Ok(message) => message,
                // librdkafka reconnects automatically, and `monitor_lag` reports the outage.
                Err(error) if is_transient_error(&error) => break,
                Err(error) => return Err(error.into()),
            };
            let (partition, offset) = (message.partition(), message.offset());
            let payload = Bytes::copy_from_slice(message.payload().unwrap_or_default());
            batch_bytes += payload.len();
            let position = MessagePosition(partition.unsigned_abs().into(), Some(offset.unsigned_abs()));
            let delivery_count =
                if self.consumer.context().increment_count(partition) <= ASSUMED_REDELIVERY_COUNT { 2 } else { 1 };
            batch.push(((partition, offset), InboundMessage { payload, position, delivery_count, refusal: None }));
            if batch.len() < MAX_BATCH_MESSAGES && batch_bytes < MAX_BATCH_BYTES {
                next_message = tokio::task::unconstrained(message_stream.next()).now_or_never().flatten();
            }
        }
        Ok(batch)
    }

    /// Acknowledgement in Kafka is an offset commit: the offset after the last message of each partition.
    async fn acknowledge_messages(&self, ack_handles: &[(i32, i64)]) -> anyhow::Result<()> {
        let mut offsets = TopicPartitionList::new();
        for (partition, last_offset) in ack_handles.iter().copied().collect::<HashMap<_, _>>() {
            offsets.add_partition_offset(&self.topic, partition, Offset::Offset(last_offset + 1))?;
        }
        Ok(self.consumer.commit(&offsets, CommitMode::Async)?)
    }

    /// No-op: librdkafka sends heartbeats from a background thread.
    async fn extend_ack_deadline(&self, _: &[(i32, i64)]) -> anyhow::Result<()> {
        Ok(())
    }

    async fn get_lag(&self) -> anyhow::Result<u64> {
        let (consumer, topic) = (self.consumer.clone(), self.topic.clone());
        let fetch_lag = move || {
            let request_timeout = REQUEST_TIMEOUT / 4;
            let mut partitions = TopicPartitionList::new();
            for partition in consumer
                .fetch_metadata(Some(&topic), request_timeout)?
                .topics()
                .iter()
                .flat_map(|topic_metadata| topic_metadata.partitions())
            {
                partitions.add_partition(&topic, partition.id());
            }
            let compute_partition_lag = |committed_offset: &rdkafka::topic_partition_list::TopicPartitionListElem| {
                let (low_watermark, high_watermark) =
                    consumer.fetch_watermarks(&topic, committed_offset.partition(), request_timeout)?;
                let next_offset = committed_offset.offset().to_raw().unwrap_or(low_watermark).max(low_watermark);
                anyhow::Ok((high_watermark - next_offset).max(0).unsigned_abs())
            };
            consumer.committed_offsets(partitions, request_timeout)?.elements().iter().map(compute_partition_lag).sum()
        };
        spawn_blocking(fetch_lag).await?
    }

    /// Dropping a consumer waits for its commits and leaves the group, which blocks if the message broker is down.
    async fn close_subscription(self) {
        let leave_group = move || {
            // An in-flight `get_lag` call may still hold a reference to the consumer.
            while Arc::strong_count(&self.consumer) > 1 {
                std::thread::sleep(CLOSE_POLL_INTERVAL);
            }
            drop(self);
        };
        let _ = timeout(REQUEST_TIMEOUT, spawn_blocking(leave_group)).await;
    }
}

impl ClientContext for PartitionMessageCounts {}

impl ConsumerContext for PartitionMessageCounts {
    fn post_rebalance(&self, _: &BaseConsumer<Self>, _: &Rebalance<'_>) {
        self.0.lock().clear();
    }
}

impl PartitionMessageCounts {
    fn increment_count(&self, partition: i32) -> usize {
        let mut counts = self.0.lock();
        *counts.entry(partition).and_modify(|count| *count += 1).or_insert(1)
    }
}

impl Sink {
    pub async fn open_connection(address: &MessageBrokerAddress, destinations: &Destinations) -> anyhow::Result<Self> {
        create_missing_topics(address, &[&destinations.output_queue, &destinations.held_queue]).await?;
        let message_timeout_millis = REQUEST_TIMEOUT.as_millis().to_string();
        let defaults = [
            ("message.timeout.ms", message_timeout_millis.as_str()),
            ("linger.ms", "1"),
            ("socket.nagle.disable", "true"),
        ];
        Ok(Self(build_client_config(address, &defaults)?.set("acks", "all").create().map_err(redact_config_error)?))
    }

    pub async fn publish_messages(
        &self,
        destinations: &Destinations,
        messages: &[OutboundMessage],
    ) -> anyhow::Result<Vec<usize>> {
        let mut oversized_indices = Vec::new();
        for rejected_index in self.produce_messages(destinations, messages).await? {
            // The message broker rejects an oversized batch as a whole, so each rejected message is retried
            // individually.
            oversized_indices.extend(
                self.produce_messages(destinations, &messages[rejected_index..=rejected_index])
                    .await?
                    .first()
                    .map(|_| rejected_index),
            );
        }
        Ok(oversized_indices)
    }

    async fn produce_messages(
        &self,
        destinations: &Destinations,
        messages: &[OutboundMessage],
    ) -> anyhow::Result<Vec<usize>> {
        let enqueue_message = |message: &OutboundMessage| {
            let key = message.key.to_string();
            let record =
                FutureRecord::to(destinations.select_destination(message)).key(&key).payload(&message.json[..]);
            self.0.send_result(record).map_err(|(error, _)| error)
        };
        let mut oversized_indices = Vec::new();
        for (chunk_index, messages) in messages.chunks(MAX_BATCH_MESSAGES).enumerate() {
            // The last message is confirmed last, so awaiting in reverse order wakes this task only once.
            for (index, confirmation) in
                messages.iter().map(enqueue_message).collect::<Vec<_>>().into_iter().enumerate().rev()
            {
                let result = match confirmation {
                    Ok(confirmation) => confirmation.await?.map(drop).map_err(|(error, _)| error),
                    Err(error) => Err(error),
                };
                match result {
                    Err(KafkaError::MessageProduction(RDKafkaErrorCode::MessageSizeTooLarge)) => {
                        oversized_indices.push(chunk_index * MAX_BATCH_MESSAGES + index);
                    }
                    result => result?,
                }
            }
        }
        oversized_indices.sort_unstable();
        Ok(oversized_indices)
    }
}

/// Rejects an invalid `--kafka-option` without connecting.
pub fn validate_options(address: &MessageBrokerAddress) -> anyhow::Result<()> {
    build_client_config(address, &[])?.create_native_config().map(drop).map_err(redact_config_error)
}

fn build_client_config(address: &MessageBrokerAddress, defaults: &[(&str, &str)]) -> anyhow::Result<ClientConfig> {
    let mut config = ClientConfig::new();
    config.set("bootstrap.servers", address.to_string()).set("client.id", "clearwell");
    // An auto-created topic would have only one partition.
    config.set("allow.auto.create.topics", "false");
    let protocol = match (address.user.is_some(), address.uses_tls) {
        (false, false) => "plaintext",
        (false, true) => "ssl",
        (true, false) => "sasl_plaintext",
        (true, true) => "sasl_ssl",
    };
    config.set("security.protocol", protocol);
    if let Some(user) = &address.user {
        config.set("sasl.mechanism", "PLAIN").set("sasl.username", user);
        config.set("sasl.password", address.password.as_deref().unwrap_or_default());
    }
    let (certificate, key) = address.client_identity.clone().unzip();
    let files =
        [("ssl.ca.location", &address.ca_file), ("ssl.certificate.location", &certificate), ("ssl.key.location", &key)];
    for (name, file) in files.into_iter().filter_map(|(name, file)| Some((name, file.as_ref()?))) {
        config.set(name, file.to_string_lossy());
    }
    for (name, value) in defaults {
        config.set(*name, *value);
    }
    for option in &address.kafka_options {
        let (name, value) = option.split_once('=').context("--kafka-option must have the format NAME=VALUE")?;
        // The two names are aliases of one property, and only one may be set.
        config.set(if name == "sasl.mechanisms" { "sasl.mechanism" } else { name }, value);
    }
    Ok(config)
}

async fn create_missing_topics(address: &MessageBrokerAddress, topics: &[&str]) -> anyhow::Result<()> {
    let admin_client: Arc<AdminClient<DefaultClientContext>> =
        Arc::new(build_client_config(address, &[])?.create().map_err(redact_config_error)?);
    for &topic in topics {
        let (client, name) = (admin_client.clone(), topic.to_owned());
        let check_topic_exists = move || {
            let metadata = client.inner().fetch_metadata(Some(&name), REQUEST_TIMEOUT / 2);
            metadata.map(|metadata| metadata.topics().iter().any(|topic| !topic.partitions().is_empty()))
        };
        if spawn_blocking(check_topic_exists).await?? {
            continue;
        }
        let new_topics = [NewTopic::new(topic, DEFAULT_PARTITION_COUNT, TopicReplication::Fixed(-1))];
        match admin_client
            .create_topics(&new_topics, &AdminOptions::new().request_timeout(Some(REQUEST_TIMEOUT)))
            .await?
            .pop()
        {
            Some(Err((_, code))) if code != RDKafkaErrorCode::TopicAlreadyExists => {
                bail!("cannot create {topic:?}: {code}")
            }
            _ => {}
        }
    }
    Ok(())
}

fn is_transient_error(error: &KafkaError) -> bool {
    use RDKafkaErrorCode::{AllBrokersDown, BrokerTransportFailure, OperationTimedOut, PollExceeded, Resolve};
    matches!(
        error.rdkafka_error_code(),
        Some(AllBrokersDown | BrokerTransportFailure | OperationTimedOut | PollExceeded | Resolve)
    )
}

/// librdkafka's error message includes the property value, which may be a password.
fn redact_config_error(error: KafkaError) -> anyhow::Error {
    match error {
        KafkaError::ClientConfig(_, _, name, _) => anyhow!("librdkafka has no property {name:?}, or rejects its value"),
        other => other.into(),
    }
}
