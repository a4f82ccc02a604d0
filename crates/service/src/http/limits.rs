//! Limits on the memory, connections and time that clients can consume.

use std::time::Duration;

use clearwell_types::MAX_ITEM_BYTES;

/// Maximum time that a stream may be idle between lines, or its response unread.
pub const STREAM_IDLE_TIMEOUT: Duration = Duration::from_secs(300);
/// Maximum total size of the spooled responses of all streams.
pub const MAX_SPOOL_BYTES: usize = 1 << 30;

/// The configurable limits of a [`Server`](crate::Server).
#[derive(Clone, Copy, Debug)]
pub struct HttpLimits {
    /// Maximum bytes of requests and responses in memory. Further requests get status 503.
    pub max_in_flight_bytes: u64,
    /// Maximum number of open connections. Further connections get status 503.
    pub max_connections: u32,
    /// Timeout for a new connection's headers, and for the next chunk of a request body.
    pub timeout: Duration,
}

impl HttpLimits {
    /// Returns the limits of a server that serves only health checks and metrics.
    pub(super) fn for_monitoring() -> Self {
        Self { max_in_flight_bytes: MAX_ITEM_BYTES as u64, max_connections: 100, ..Self::default() }
    }
}

impl Default for HttpLimits {
    fn default() -> Self {
        Self { max_in_flight_bytes: 48 << 20, max_connections: 1000, timeout: Duration::from_secs(10) }
    }
}
