//! Character scanning and range utilities shared by the text stages.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};

/// Covers the Basic and the Supplementary Multilingual Plane. Characters above them are rare, and are not cached.
const CACHED_CHAR_COUNT: usize = 0x2_0000;
/// The width of a 128-bit SIMD register.
const SEARCH_BLOCK_BYTES: usize = 16;

/// Lazily caches one value per character, so that no table is built at startup.
pub(super) struct CharCache([AtomicU32; CACHED_CHAR_COUNT]);

impl CharCache {
    pub(super) const fn new() -> Self {
        Self([const { AtomicU32::new(0) }; _])
    }

    /// Returns the cached result of `compute_value(c)`. `compute_value` must never return 0, which marks an empty slot.
    #[inline]
    pub(super) fn get(&self, c: char, compute_value: fn(char) -> u32) -> u32 {
        let Some(slot) = self.0.get(c as usize) else { return compute_value(c) };
        match slot.load(Ordering::Relaxed) {
            0 => {
                let value = compute_value(c);
                slot.store(value, Ordering::Relaxed);
                value
            }
            value => value,
        }
    }
}

/// Returns the offset of the first byte at or after `start` that satisfies `predicate`, or `bytes.len()`. If
/// `predicate` is branch-free, the compiler vectorizes the search.
#[inline]
pub(super) fn find_byte(bytes: &[u8], start: usize, predicate: impl Fn(u8) -> bool) -> usize {
    let blocks = bytes[start..].as_chunks::<SEARCH_BLOCK_BYTES>().0;
    let skipped_block_count = blocks
        .iter()
        .take_while(|block| !block.iter().fold(false, |has_match, &byte| has_match | predicate(byte)))
        .count();
    let start = start + SEARCH_BLOCK_BYTES * skipped_block_count;
    start + bytes[start..].iter().take_while(|&&byte| !predicate(byte)).count()
}

/// Returns the character that ends at byte `offset`.
pub(super) fn get_char_before(text: &str, offset: usize) -> Option<char> {
    text[..offset].chars().next_back()
}

/// Returns the character that starts at byte `offset`.
pub(super) fn get_char_at(text: &str, offset: usize) -> Option<char> {
    text[offset..].chars().next()
}

/// Returns the end offset of the run of characters from `start` that satisfy `predicate`.
pub(super) fn find_run_end(text: &str, start: usize, predicate: impl Fn(char) -> bool) -> usize {
    text[start..].find(|c| !predicate(c)).map_or(text.len(), |length| start + length)
}

/// Returns whether `range` overlaps any of `ranges`, which must be sorted and disjoint.
pub(super) fn has_overlap(ranges: &[Range<usize>], range: &Range<usize>) -> bool {
    ranges.get(ranges.partition_point(|other| other.end <= range.start)).is_some_and(|other| other.start < range.end)
}

/// Returns the element of `ranges` that contains all of `range`. `ranges` must be sorted and disjoint.
pub(super) fn find_enclosing_range<'a>(ranges: &'a [Range<usize>], range: &Range<usize>) -> Option<&'a Range<usize>> {
    ranges.get(ranges.partition_point(|other| other.end < range.end)).filter(|other| other.start <= range.start)
}

/// Returns the ranges of `0..length` that `spans` do not cover.
pub(super) fn complement_ranges(spans: &[Range<usize>], length: usize) -> Vec<Range<usize>> {
    let starts = std::iter::once(0).chain(spans.iter().map(|span| span.end));
    starts.zip(spans.iter().map(|span| span.start).chain([length])).map(|(start, end)| start..end).collect()
}
