//! The token limit. The vocabulary is loaded lazily, when a text is first long enough to require counting.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::Deserialize;

/// Exceeds the average token length of prose, so that the first window usually contains enough tokens.
#[cfg(feature = "tokens")]
const INITIAL_WINDOW_BYTES_PER_TOKEN: usize = 6;

/// A tokenizer vocabulary.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Tokenizer {
    /// The vocabulary of GPT-4o and later OpenAI models.
    #[default]
    O200kBase,
    /// The vocabulary of GPT-4 and GPT-3.5.
    Cl100kBase,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "NonZeroUsize")]
pub(super) struct TokenLimit(usize);

impl TryFrom<NonZeroUsize> for TokenLimit {
    type Error = &'static str;

    fn try_from(count: NonZeroUsize) -> Result<Self, Self::Error> {
        match cfg!(feature = "tokens") {
            true => Ok(Self(count.get())),
            false => Err("`max_tokens` requires a build with the `tokens` feature; use `max_bytes`, or rebuild"),
        }
    }
}

impl TokenLimit {
    /// If `text` exceeds the limit, returns the byte length of the tokens within the limit.
    #[cfg(feature = "tokens")]
    pub(super) fn find_overflow_offset(self, text: &str, tokenizer: Tokenizer) -> Option<usize> {
        if text.len() <= self.0 {
            return None;
        }
        let vocabulary = match tokenizer {
            Tokenizer::O200kBase => tiktoken_rs::o200k_base_singleton(),
            Tokenizer::Cl100kBase => tiktoken_rs::cl100k_base_singleton(),
        };
        let mut window_bytes = INITIAL_WINDOW_BYTES_PER_TOKEN * self.0;
        loop {
            let tokens = vocabulary.encode_ordinary(&text[..text.floor_char_boundary(window_bytes)]);
            if tokens.len() > self.0 {
                return Some(vocabulary.decode_bytes(&tokens[..self.0]).map_or(self.0, |bytes| bytes.len()));
            }
            if window_bytes >= text.len() {
                return None;
            }
            window_bytes *= 2;
        }
    }

    /// Uses the byte length as an upper bound, since no token is shorter than a byte.
    #[cfg(not(feature = "tokens"))]
    pub(super) fn find_overflow_offset(self, text: &str, _: Tokenizer) -> Option<usize> {
        (text.len() > self.0).then_some(self.0)
    }
}
