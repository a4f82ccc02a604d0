//! Timeouts and batch sizes that apply to every message broker.

use std::time::Duration;

/// Acknowledgement timeout: after this time, an unresponsive consumer's messages are redelivered to another consumer.
pub const ACK_TIMEOUT: Duration = Duration::from_secs(10);
/// Timeout for a request to the message broker.
pub const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
/// Maximum time that a read waits for its first message.
pub const POLL_TIMEOUT: Duration = Duration::from_millis(500);
pub const MAX_BATCH_MESSAGES: usize = 512;
/// A batch exceeds this by at most one message, if the message broker supports a byte limit.
pub const MAX_BATCH_BYTES: usize = 4 << 20;
