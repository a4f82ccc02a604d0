//! Limits the total bytes held by all requests.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use bytes::Bytes;
use prometheus::IntGauge;

use super::problem::Problem;
use crate::sanitizer_service::MAX_SMALL_TASK_BYTES;

pub struct ByteBudget {
    max_bytes: usize,
    used_bytes: AtomicUsize,
    gauge: IntGauge,
}

/// A reservation in a [`ByteBudget`], released on drop.
pub struct ByteLease {
    budget: Arc<ByteBudget>,
    leased_bytes: usize,
}

impl ByteBudget {
    pub fn new(max_bytes: usize, gauge: IntGauge) -> Arc<Self> {
        Arc::new(Self { max_bytes, used_bytes: AtomicUsize::new(0), gauge })
    }

    pub fn create_lease(self: &Arc<Self>) -> ByteLease {
        ByteLease { budget: self.clone(), leased_bytes: 0 }
    }
}

impl ByteLease {
    /// Checks that the lease can grow to `total_bytes`. Small leases may exceed `max_bytes` by 25%, so that large
    /// requests cannot starve them. A sole lease always fits, so that a retry can succeed.
    pub fn check_capacity(&self, total_bytes: usize) -> Result<(), Problem> {
        let ByteBudget { max_bytes, used_bytes, .. } = &*self.budget;
        let max_bytes =
            if total_bytes <= MAX_SMALL_TASK_BYTES { max_bytes.saturating_add(max_bytes / 4) } else { *max_bytes };
        let other_leased_bytes = used_bytes.load(Relaxed) - self.leased_bytes;
        if other_leased_bytes == 0 || other_leased_bytes + total_bytes <= max_bytes {
            Ok(())
        } else {
            Err(Problem::OVERLOADED)
        }
    }

    pub fn try_reserve_bytes(&mut self, additional_bytes: usize) -> Result<(), Problem> {
        self.check_capacity(self.leased_bytes + additional_bytes)
            .map(|()| self.set_leased_bytes(self.leased_bytes + additional_bytes))
    }

    /// Sets the lease to `leased_bytes` without a capacity check, for memory that is already allocated.
    pub fn set_leased_bytes(&mut self, leased_bytes: usize) {
        // Wrapping addition of `delta` handles both growth and shrinkage.
        let delta = leased_bytes.wrapping_sub(std::mem::replace(&mut self.leased_bytes, leased_bytes));
        self.budget.used_bytes.fetch_add(delta, Relaxed);
        self.budget.gauge.add(delta.cast_signed() as i64);
    }

    /// Resizes the lease to the response `body` and holds it until the body has been written to the socket.
    pub fn attach_to_body(mut self, body: Vec<u8>) -> Bytes {
        struct LeasedBody {
            body: Vec<u8>,
            _lease: ByteLease,
        }
        impl AsRef<[u8]> for LeasedBody {
            fn as_ref(&self) -> &[u8] {
                &self.body
            }
        }
        self.set_leased_bytes(body.len());
        Bytes::from_owner(LeasedBody { body, _lease: self })
    }
}

impl Drop for ByteLease {
    fn drop(&mut self) {
        self.set_leased_bytes(0);
    }
}
