//! Message queues: one delivery loop, in [`Consumer`], over NATS JetStream, Redis Streams and Kafka.
//!
//! Each message broker's module has a `Source` to consume from and a `Sink` to publish to, and contains all of its
//! protocol-specific code. Acknowledgement is sequenced by `Consumer::publish_and_acknowledge_batches` and
//! implemented by each `Subscription::acknowledge_messages`.

mod address;
mod consumer;
mod crash_tracker;
#[cfg(feature = "kafka")]
mod kafka;
mod limits;
mod message;
mod nats;
mod publisher;
mod redis;
mod subscription;

pub use address::MessageBrokerConfig;
pub use consumer::Consumer;
pub use message::Destinations;
pub use publisher::Publisher;
pub use subscription::SubscriptionConfig;
