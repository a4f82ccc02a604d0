//! The interface between the delivery loop and a message broker.

use super::address::MessageBrokerAddress;
use super::message::InboundMessage;

/// The queue and consumer group to consume from.
#[derive(Clone, Debug)]
pub struct SubscriptionConfig {
    /// The NATS subject, Redis stream or Kafka topic. It must not be empty.
    pub queue: String,
    /// The consumer group, whose members share the messages. A new group starts from the oldest message.
    pub group: String,
    /// The maximum delivery count. A message that exceeds it is withheld without being sanitized.
    pub max_deliveries: u64,
    /// Whether each message is a raw body instead of a JSON item.
    pub is_raw_payload: bool,
}

impl Default for SubscriptionConfig {
    fn default() -> Self {
        Self { queue: String::new(), group: "clearwell".to_owned(), max_deliveries: 10, is_raw_payload: false }
    }
}

/// One consumer's subscription to a queue, as a member of a consumer group.
pub trait Subscription: Send + Sync + Sized + 'static {
    /// Identifies a delivery in an acknowledgement.
    type AckHandle: Send + Sync + 'static;

    /// Connects, and creates the queue and the consumer group if they do not exist.
    fn open_subscription(
        address: &MessageBrokerAddress,
        subscription: &SubscriptionConfig,
        replica_name: &str,
    ) -> impl Future<Output = anyhow::Result<Self>> + Send;

    /// Returns the next batch, which is empty if no message arrives within about `POLL_TIMEOUT`.
    fn receive_batch(&self) -> impl Future<Output = anyhow::Result<Vec<(Self::AckHandle, InboundMessage)>>> + Send;

    /// Sends the acknowledgement for each of `ack_handles`. Batches are acknowledged in the order received.
    fn acknowledge_messages(&self, ack_handles: &[Self::AckHandle]) -> impl Future<Output = anyhow::Result<()>> + Send;

    /// Marks the messages of `ack_handles` as in progress, which restarts their `ACK_TIMEOUT`.
    fn extend_ack_deadline(&self, ack_handles: &[Self::AckHandle]) -> impl Future<Output = anyhow::Result<()>> + Send;

    /// Returns the number of messages that the consumer group has not acknowledged.
    fn get_lag(&self) -> impl Future<Output = anyhow::Result<u64>> + Send;

    /// Disconnects gracefully.
    fn close_subscription(self) -> impl Future<Output = ()> + Send;
}
