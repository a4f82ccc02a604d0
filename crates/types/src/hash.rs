//! A fast, non-cryptographic hash for short names.

/// Hashes `name` case-insensitively, as quirks mode compares classes and IDs. Equal hashes do not imply equal names.
#[inline]
pub const fn hash_name(name: &str) -> u32 {
    const fn mix_word(state: u64, word: u64) -> u64 {
        (state.rotate_left(23) ^ (word | 0x2020_2020_2020_2020)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }
    let (bytes, mut state) = (name.as_bytes(), (name.len() as u64) << 38);
    let mut remaining_bytes = bytes;
    while let Some((word, tail @ [_, ..])) = remaining_bytes.split_first_chunk() {
        (state, remaining_bytes) = (mix_word(state, u64::from_le_bytes(*word)), tail);
    }
    let last_word = match (bytes.last_chunk(), bytes.first_chunk(), bytes.last_chunk(), bytes) {
        (Some(word), ..) => u64::from_le_bytes(*word),
        (_, Some(start), Some(end), _) => u32::from_le_bytes(*start) as u64 | (u32::from_le_bytes(*end) as u64) << 32,
        (.., []) => 0,
        _ => bytes[0] as u64 | (bytes[bytes.len() / 2] as u64) << 8 | (bytes[bytes.len() - 1] as u64) << 16,
    };
    let state = mix_word(state, last_word);
    ((state ^ state >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32
}
