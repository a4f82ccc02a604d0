//! The messages that are received and published, and their destination queues.

use anyhow::ensure;
use bytes::Bytes;
use clearwell_core::{Digest, Record, Verdict};
use clearwell_types::Refusal;

use crate::output::RECORD_OVERHEAD_BYTES;

/// Names of the queues that records are published to.
#[derive(Clone)]
pub struct Destinations {
    pub(super) output_queue: String,
    /// Destination of quarantined and failed records.
    pub(super) held_queue: String,
}

/// A message received from the queue.
pub struct InboundMessage {
    /// Untrusted input.
    pub payload: Bytes,
    /// Position in the queue, which is stable across redeliveries.
    pub position: MessagePosition,
    /// Starts at 1. If the message broker does not count deliveries, it is 2 for any possible redelivery.
    pub delivery_count: u64,
    /// Set if the message is malformed and `payload` must not be parsed.
    pub refusal: Option<Refusal>,
}

/// A NATS sequence number, a Redis entry ID, or a Kafka partition and offset.
#[derive(Clone, Copy)]
pub struct MessagePosition(pub u64, pub Option<u64>);

/// A serialized record, ready to publish.
pub struct OutboundMessage {
    pub is_held: bool,
    pub json: Bytes,
    #[cfg_attr(not(feature = "kafka"), expect(dead_code, reason = "only Kafka's messages have a key"))]
    pub key: Digest<16>,
    /// Index of the input within its batch, and index of the record within that input.
    pub input_and_part_index: (usize, usize),
}

impl std::fmt::Display for MessagePosition {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self(major, Some(minor)) => write!(formatter, "{major}-{minor}"),
            Self(sequence, None) => write!(formatter, "{sequence}"),
        }
    }
}

impl OutboundMessage {
    pub fn new(record: &Record, input_index: usize) -> Self {
        let mut json = Vec::with_capacity(
            record.text.as_ref().or(record.prompt.as_ref()).map_or(0, String::len) + RECORD_OVERHEAD_BYTES,
        );
        record.write_line(&mut json);
        json.pop();
        let is_held = matches!(record.verdict, Verdict::Quarantine | Verdict::Error);
        Self { is_held, json: json.into(), key: record.key, input_and_part_index: (input_index, record.part) }
    }
}

impl Destinations {
    /// `held_queue` defaults to `output_queue` with the suffix `-held`.
    pub fn new(output_queue: &str, held_queue: Option<&str>) -> anyhow::Result<Self> {
        let held_queue = held_queue.map_or_else(|| format!("{output_queue}-held"), str::to_owned);
        for name in [output_queue, &held_queue] {
            let is_valid_name = !name.is_empty() && !name.contains(|c: char| c <= ' ' || "*>".contains(c));
            ensure!(
                is_valid_name,
                "{name:?} is not a valid destination: it is empty or contains a space or a wildcard"
            );
        }
        Ok(Self { output_queue: output_queue.to_owned(), held_queue })
    }

    pub(super) fn select_destination(&self, message: &OutboundMessage) -> &str {
        if message.is_held { &self.held_queue } else { &self.output_queue }
    }
}
