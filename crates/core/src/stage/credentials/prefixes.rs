//! Finds the offsets at which a credential may start. The prefixes are too numerous and too similar to ordinary words
//! for a vectorized search to help, and a table built at compile time has no startup cost.

use std::ops::Range;

use super::formats::SECRET_FORMATS;

const SLOT_BITS: u32 = 14;
const BLOCK_BYTES: usize = 16;
const BUCKET_COUNT: usize = u8::BITS as usize;

/// Maps the hash of three bytes to a mask with one bit for each bucket of formats that has a prefix starting with them.
static BUCKET_MASKS: [u8; 1 << SLOT_BITS] = {
    let (mut table, mut format_index) = ([0; _], 0);
    while format_index < SECRET_FORMATS.len() {
        let mut prefixes = SECRET_FORMATS[format_index].prefixes;
        while let [prefix, remaining_prefixes @ ..] = prefixes {
            let bytes = prefix.as_bytes();
            table[hash_trigram([bytes[0], bytes[1], bytes[2], 0])] |= 1 << (format_index % BUCKET_COUNT);
            prefixes = remaining_prefixes;
        }
        format_index += 1;
    }
    table
};

/// Fibonacci hashing of the first three `bytes`. The multiplier is shifted so that the fourth byte has no effect.
#[inline]
const fn hash_trigram(bytes: [u8; 4]) -> usize {
    (u32::from_le_bytes(bytes).wrapping_mul(0x9e37_79b1 << 8) >> (32 - SLOT_BITS)) as usize
}

/// Returns the first offset at or after `offset` whose three bytes may start a prefix.
#[inline(never)]
fn find_next_candidate(bytes: &[u8], mut offset: usize) -> Option<usize> {
    let get_bucket_mask = |&window| BUCKET_MASKS[hash_trigram(window)];
    while let Some(block) = bytes[offset..].first_chunk::<{ BLOCK_BYTES + 3 }>()
        && block.array_windows().map(get_bucket_mask).fold(0, |combined_mask, mask| combined_mask | mask) == 0
    {
        offset += BLOCK_BYTES;
    }
    Some(offset + bytes[offset..].array_windows().position(|window| get_bucket_mask(window) != 0)?)
}

/// Returns the range of each prefix in `text`, with the index of its format.
pub(super) fn find_prefixes(text: &str) -> impl Iterator<Item = (Range<usize>, usize)> {
    let bytes = text.as_bytes();
    std::iter::successors(find_next_candidate(bytes, 0), |offset| find_next_candidate(bytes, offset + 1)).filter_map(
        |offset| {
            let bucket_mask = BUCKET_MASKS[hash_trigram(*bytes[offset..].first_chunk()?)];
            let mut format_indices = (0..BUCKET_COUNT)
                .filter(|bucket| bucket_mask >> bucket & 1 != 0)
                .flat_map(|bucket| (bucket..SECRET_FORMATS.len()).step_by(BUCKET_COUNT));
            let is_match = |prefix: &&&str| {
                prefix.as_bytes()[0] == bytes[offset] && bytes[offset..].starts_with(prefix.as_bytes())
            };
            format_indices.find_map(|index| {
                Some((offset..offset + SECRET_FORMATS[index].prefixes.iter().find(is_match)?.len(), index))
            })
        },
    )
}
