//! Redis Streams, version 6.2 or later. Input entries have an `item` field, and output entries a `record` field.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use anyhow::Context;
use clearwell_types::Refusal;
use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, Client, ClientTlsConfig, IntoConnectionInfo, TlsCertificates, Value, cmd};
use tokio::sync::Mutex;

use super::address::MessageBrokerAddress;
use super::limits::{ACK_TIMEOUT, MAX_BATCH_BYTES, MAX_BATCH_MESSAGES, POLL_TIMEOUT, REQUEST_TIMEOUT};
use super::message::{Destinations, InboundMessage, MessagePosition, OutboundMessage};
use super::subscription::{Subscription, SubscriptionConfig};

/// Interval between checks for pending entries of a crashed consumer.
const CLAIM_INTERVAL: Duration = Duration::from_secs(1);
/// Entry count of the first read. It is small, because the entry sizes are still unknown.
const INITIAL_BATCH_SIZE: usize = 4;
/// Limits how quickly the entry count grows after a batch of small entries.
const BATCH_GROWTH_FACTOR: usize = 4;
/// Size of a read if each entry is as large as the largest of the previous batch. Most entries are much smaller.
const MAX_READ_BYTES: usize = 4 * MAX_BATCH_BYTES;

pub struct Source {
    stream: String,
    group: String,
    consumer_name: String,
    command_connection: MultiplexedConnection,
    reader: Mutex<StreamReader>,
}

/// `XREADGROUP` blocks its connection, so reads use a dedicated one.
struct StreamReader {
    connection: MultiplexedConnection,
    /// Redis limits a read only by entry count, so this adapts to the entry sizes of the previous batch.
    batch_size: usize,
    next_claim_time: Instant,
}

pub struct Sink(MultiplexedConnection);

impl Subscription for Source {
    type AckHandle = Vec<u8>;

    async fn open_subscription(
        address: &MessageBrokerAddress,
        subscription: &SubscriptionConfig,
        replica_name: &str,
    ) -> anyhow::Result<Self> {
        let (stream, group) = (subscription.queue.clone(), subscription.group.clone());
        let mut command_connection = connect_to_redis(address).await?;
        match cmd("XGROUP").arg(("CREATE", &stream, &group, 0, "MKSTREAM")).exec_async(&mut command_connection).await {
            Err(error) if error.code() == Some("BUSYGROUP") => {}
            result => result?,
        }
        let reader = Mutex::new(StreamReader {
            connection: connect_to_redis(address).await?,
            batch_size: INITIAL_BATCH_SIZE,
            next_claim_time: Instant::now(),
        });
        Ok(Self { stream, group, consumer_name: replica_name.to_owned(), command_connection, reader })
    }

    async fn receive_batch(&self) -> anyhow::Result<Vec<(Vec<u8>, InboundMessage)>> {
        let reader = &mut *self.reader.lock().await;
        let mut batch = Vec::new();
        if Instant::now() >= reader.next_claim_time {
            batch = self.claim_idle_entries(reader).await?;
            reader.next_claim_time = Instant::now() + if batch.is_empty() { CLAIM_INTERVAL } else { Duration::ZERO };
        }
        if batch.is_empty() {
            let mut read_command = cmd("XREADGROUP");
            read_command.arg((
                "GROUP",
                &self.group,
                &self.consumer_name,
                "COUNT",
                reader.batch_size,
                "BLOCK",
                POLL_TIMEOUT.as_millis() as u64,
            ));
            let streams: Value =
                read_command.arg(("STREAMS", &self.stream, ">")).query_async(&mut reader.connection).await?;
            let entries =
                into_elements(streams).filter_map(|stream| into_elements(stream).nth(1)).flat_map(into_elements);
            batch = entries.filter_map(parse_entry).collect();
        }
        if let Some(max_payload_bytes) = batch.iter().map(|(_, message)| message.payload.len().max(1)).max() {
            reader.batch_size = (MAX_READ_BYTES / max_payload_bytes)
                .min(BATCH_GROWTH_FACTOR * reader.batch_size)
                .clamp(1, MAX_BATCH_MESSAGES);
        }
        Ok(batch)
    }

    /// Sends the acknowledgement with `XACK`. <https://redis.io/docs/latest/commands/xack/>
    async fn acknowledge_messages(&self, ids: &[Vec<u8>]) -> anyhow::Result<()> {
        Ok(cmd("XACK").arg((&self.stream, &self.group, ids)).exec_async(&mut self.command_connection.clone()).await?)
    }

    /// With `JUSTID`, `XCLAIM` resets an entry's idle time without incrementing its delivery count.
    async fn extend_ack_deadline(&self, ids: &[Vec<u8>]) -> anyhow::Result<()> {
        let claim_args = (&self.stream, &self.group, &self.consumer_name, 0, ids, "JUSTID");
        Ok(cmd("XCLAIM").arg(claim_args).exec_async(&mut self.command_connection.clone()).await?)
    }

    /// `XINFO GROUPS` reports `lag` only from Redis 7, and not after entries are deleted from the unread range.
    async fn get_lag(&self) -> anyhow::Result<u64> {
        let groups: Vec<HashMap<String, Option<String>>> =
            cmd("XINFO").arg(("GROUPS", &self.stream)).query_async(&mut self.command_connection.clone()).await?;
        let group = groups.iter().find(|group| group.get("name").and_then(Option::as_ref) == Some(&self.group));
        let group = group.context("the consumer group no longer exists")?;
        Ok(["lag", "pending"].iter().filter_map(|name| group.get(*name)?.as_ref()?.parse::<u64>().ok()).sum())
    }

    async fn close_subscription(self) {}
}

impl Source {
    /// Uses `XPENDING` and `XCLAIM`, because `XAUTOCLAIM` does not return delivery counts.
    async fn claim_idle_entries(&self, reader: &mut StreamReader) -> anyhow::Result<Vec<(Vec<u8>, InboundMessage)>> {
        let min_idle_millis = ACK_TIMEOUT.as_millis() as u64;
        let pending_args = (&self.stream, &self.group, "IDLE", min_idle_millis, "-", "+", reader.batch_size);
        let pending_entries: Vec<(String, Value, Value, u64)> =
            cmd("XPENDING").arg(pending_args).query_async(&mut reader.connection).await?;
        if pending_entries.is_empty() {
            return Ok(Vec::new());
        }
        let ids: Vec<_> = pending_entries.iter().map(|(id, ..)| id).collect();
        let claim_args = (&self.stream, &self.group, &self.consumer_name, min_idle_millis, ids);
        let entries: Value = cmd("XCLAIM").arg(claim_args).query_async(&mut reader.connection).await?;
        let delivery_counts: HashMap<_, _> =
            pending_entries.iter().map(|(id, _, _, count)| (id.as_bytes(), count + 1)).collect();
        let set_delivery_count = |(id, message): (Vec<u8>, InboundMessage)| {
            let delivery_count = delivery_counts.get(id.as_slice()).copied().unwrap_or(2);
            (id, InboundMessage { delivery_count, ..message })
        };
        Ok(into_elements(entries).filter_map(parse_entry).map(set_delivery_count).collect())
    }
}

impl Sink {
    pub async fn open_connection(address: &MessageBrokerAddress) -> anyhow::Result<Self> {
        connect_to_redis(address).await.map(Self)
    }

    /// Redis accepts values of up to 512 MB, so the returned list of oversized indices is always empty.
    pub async fn publish_messages(
        &self,
        destinations: &Destinations,
        messages: &[OutboundMessage],
    ) -> anyhow::Result<Vec<usize>> {
        let mut pipeline = redis::Pipeline::with_capacity(messages.len());
        for message in messages {
            let stream = destinations.select_destination(message);
            let mut command = redis::Cmd::with_capacity(5, stream.len() + message.json.len() + "XADD*record".len());
            command.arg("XADD").arg(stream).arg("*").arg("record").arg(&message.json[..]);
            pipeline.add_command(command);
        }
        pipeline.exec_async(&mut self.0.clone()).await?;
        Ok(Vec::new())
    }
}

async fn connect_to_redis(address: &MessageBrokerAddress) -> anyhow::Result<MultiplexedConnection> {
    let scheme = if address.uses_tls { "rediss" } else { "redis" };
    let connection_info = format!("{scheme}://{address}/{}", address.database).into_connection_info()?;
    let mut settings = connection_info.redis_settings().clone();
    if let Some(user) = &address.user {
        settings = settings.set_username(user);
    }
    if let Some(password) = &address.password {
        settings = settings.set_password(password);
    }
    let tcp_settings = connection_info.tcp_settings().clone().set_nodelay(true);
    let connection_info = connection_info.set_redis_settings(settings).set_tcp_settings(tcp_settings);
    let client = if address.uses_tls {
        let load_client_identity = |(certificate, key): &(_, _)| {
            std::io::Result::Ok(ClientTlsConfig {
                client_cert: std::fs::read(certificate)?,
                client_key: std::fs::read(key)?,
            })
        };
        let client_tls = address.client_identity.as_ref().map(load_client_identity).transpose()?;
        let root_cert = address.ca_file.as_ref().map(std::fs::read).transpose()?;
        Client::build_with_tls(connection_info, TlsCertificates { client_tls, root_cert })?
    } else {
        Client::open(connection_info)?
    };
    let connection_config = AsyncConnectionConfig::new()
        .set_connection_timeout(Some(REQUEST_TIMEOUT))
        .set_response_timeout(Some(REQUEST_TIMEOUT));
    Ok(client.get_multiplexed_async_connection_with_config(&connection_config).await?)
}

/// If `entry` has no `item` field, its fields become the payload, one per line, for operator review.
fn parse_entry(entry: Value) -> Option<(Vec<u8>, InboundMessage)> {
    let mut entry_elements = into_elements(entry);
    let id = into_bytes(entry_elements.next()?)?;
    let (timestamp, sequence) = str::from_utf8(&id).ok()?.split_once('-')?;
    let position = MessagePosition(timestamp.parse().ok()?, sequence.parse().ok());
    let mut fields: Vec<_> = into_elements(entry_elements.next()?).filter_map(into_bytes).collect();
    let (payload, refusal) = match fields.as_chunks::<2>().0.iter().position(|[name, _]| name == b"item") {
        Some(index) => (fields.swap_remove(2 * index + 1), None),
        None => (fields.join(&b'\n'), Some(Refusal::BadItem { reason: "the entry has no field `item`" })),
    };
    Some((id, InboundMessage { payload: payload.into(), position, delivery_count: 1, refusal }))
}

fn into_elements(value: Value) -> std::vec::IntoIter<Value> {
    value.into_sequence().unwrap_or_default().into_iter()
}

fn into_bytes(value: Value) -> Option<Vec<u8>> {
    if let Value::BulkString(bytes) = value { Some(bytes) } else { None }
}
