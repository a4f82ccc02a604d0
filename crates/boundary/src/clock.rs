//! The time source for approval expiry.

/// A source of wall-clock time. Expiry times are shared between processes, so a monotonic clock is unsuitable.
pub trait Clock: Send + Sync {
    /// Returns the current Unix timestamp in seconds.
    fn get_unix_seconds(&self) -> i64;
}
