//! Generators of test input.

/// Marker placed in hidden content, to detect leaks.
pub const CANARY: &str = "pelican";

/// Concatenates between 1 and `max_count` randomly chosen `fragments`.
pub fn generate_random_input(rng: &mut fastrand::Rng, fragments: &[&str], max_count: usize) -> String {
    (0..rng.usize(1..=max_count)).map(|_| fragments[rng.usize(..fragments.len())]).collect()
}

/// Encodes `text` as invisible Unicode tag characters.
pub fn encode_as_tag_characters(text: &str) -> String {
    text.chars().map(|character| char::from_u32(0xe0000 + character as u32).unwrap()).collect()
}
