//! Prefix sums and scaling functions for feature extraction.

use std::ops::Range;

/// Prefix sums of a per-block value, which give the sum over any range of blocks in constant time.
pub struct PrefixSums(Vec<f32>);

impl PrefixSums {
    pub fn from_values(values: impl ExactSizeIterator<Item = f32>) -> Self {
        let (mut totals, mut total) = (Vec::with_capacity(values.len() + 1), 0.0);
        totals.extend([0.0].into_iter().chain(values).map(|value| {
            total += value;
            total
        }));
        Self(totals)
    }

    pub fn sum_range(&self, blocks: &Range<usize>) -> f32 {
        self.0[blocks.end.min(self.0.len() - 1)] - self.0[blocks.start]
    }

    pub fn get_total(&self) -> f32 {
        self.0[self.0.len() - 1].max(1.0)
    }
}

/// Maps a non-negative `value` to the range from 0 to 1. The result is 0.5 when `value` equals `midpoint`.
pub fn scale_to_unit_interval(value: f32, midpoint: f32) -> f32 {
    value / (value + midpoint)
}

pub fn encode_bool(condition: bool) -> f32 {
    f32::from(condition)
}
