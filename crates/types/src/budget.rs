use std::cell::Cell;

use crate::refusal::Refusal;

/// Steps allowed for any item, in addition to `STEPS_PER_BYTE` for each input byte. A step is a few nanoseconds of
/// work.
const BASE_STEPS: u64 = 20_000_000;
const STEPS_PER_BYTE: u64 = 40;

/// The remaining work allowed for an item, in steps. Any operation that can cost more than a linear pass consumes it.
#[derive(Debug)]
pub struct Budget(Cell<u64>);

impl Budget {
    /// Returns the budget for an item of `byte_count` bytes.
    pub fn from_input_size(byte_count: usize) -> Self {
        Self(Cell::new(BASE_STEPS + STEPS_PER_BYTE * byte_count as u64))
    }

    /// Deducts `step_count`, and fails with [`Refusal::TooComplex`] if the budget is exhausted.
    #[inline]
    pub fn consume_steps(&self, step_count: usize) -> Result<(), Refusal> {
        self.deduct_steps(step_count);
        self.check_remaining_steps()
    }

    /// Deducts `step_count` without failing. The caller must call [`Budget::check_remaining_steps`] later.
    #[inline]
    pub fn deduct_steps(&self, step_count: usize) {
        self.0.set(self.0.get().saturating_sub(step_count as u64));
    }

    /// Sets the budget to zero, for work that is known to exceed it.
    pub fn mark_exhausted(&self) {
        self.0.set(0);
    }

    /// Fails with [`Refusal::TooComplex`] if the budget is exhausted. For code that deducts steps where it cannot
    /// return an error.
    #[inline]
    pub fn check_remaining_steps(&self) -> Result<(), Refusal> {
        if self.0.get() == 0 { Err(Refusal::TooComplex) } else { Ok(()) }
    }
}
