//! Detects idle connections.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tokio::time::sleep;

/// Held by each task that handles one of a connection's requests. The connection is idle when no task holds a clone.
#[derive(Clone, Default)]
pub struct ActivityGuard(Arc<AtomicBool>);

impl ActivityGuard {
    /// Records that a request has started.
    pub fn record_request_start(&self) {
        self.0.store(true, Relaxed);
    }

    /// Returns when no request has started within `initial_timeout`, or none has been active for `idle_timeout`.
    pub async fn wait_until_idle(&self, initial_timeout: Duration, idle_timeout: Duration) {
        sleep(initial_timeout).await;
        while self.0.swap(false, Relaxed) || Arc::strong_count(&self.0) > 1 {
            // A request that completes just before the next check still gets a full `idle_timeout` to send its
            // response.
            self.0.fetch_or(Arc::strong_count(&self.0) > 1, Relaxed);
            sleep(idle_timeout).await;
        }
    }
}
