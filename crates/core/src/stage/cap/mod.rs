//! The `cap` stage.

mod boundary;
mod field;
mod tokens;

use std::num::NonZeroUsize;

use clearwell_types::{Label, Refusal};
use schemars::JsonSchema;
use serde::Deserialize;
use tokens::{TokenLimit, Tokenizer};

use super::{Phase, Stage};
use crate::context::Context;
use crate::document::{Document, Field};

/// Removes: text and field content beyond a size limit, truncating at a paragraph, word or grapheme boundary.
/// Why: less text means a smaller attack surface and a lower token cost.
/// Keeps: the remaining text, available to an item that passes the record's `next_offset` as its `offset`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Cap {
    /// The maximum size of a record's text in bytes; 64 KiB by default. `--max-bytes` and an item's `max_bytes`
    /// override it. The same limit applies to each field that is a list or an object.
    max_bytes: NonZeroUsize,
    /// The maximum size in bytes of a string field, such as a title; 8 KiB by default.
    max_field_bytes: NonZeroUsize,
    /// The maximum number of tokens in a record's text. Unlimited by default.
    #[schemars(with = "Option<NonZeroUsize>")]
    max_tokens: Option<TokenLimit>,
    /// The tokenizer that counts tokens for `max_tokens`.
    tokenizer: Tokenizer,
}

impl Default for Cap {
    fn default() -> Self {
        let from_kibibytes = |count: usize| NonZeroUsize::new(count << 10).expect("the default limits are non-zero");
        Self {
            max_bytes: from_kibibytes(64),
            max_field_bytes: from_kibibytes(8),
            max_tokens: None,
            tokenizer: Tokenizer::default(),
        }
    }
}

impl Stage for Cap {
    fn apply(&self, document: &mut Document, context: &Context) -> Result<(), Refusal> {
        let max_bytes = context.item.max_bytes.or(context.options.max_bytes).unwrap_or(self.max_bytes.get());
        let Document { text, fields, next_offset, report, .. } = document;

        let start = text.floor_char_boundary(context.item.offset);
        let find_length = |limit| boundary::find_truncation_offset(&text[start..], limit, text.markup);
        let mut length = find_length(max_bytes);
        while let Some(token_limit) = self.max_tokens
            && let Some(limit) = token_limit.find_overflow_offset(&text[start..start + length], self.tokenizer)
            && find_length(limit) < length
        {
            length = find_length(limit);
        }
        let end = start + length;
        if end < text.len() {
            report.add_label(Label::TRUNCATED);
            report.find("text-cut", &text[end..]);
            *next_offset = Some(end);
        }
        text.retain_range(start..end);

        for (_, value) in fields {
            match value {
                Field::Text(text) => field::truncate_string(text, self.max_field_bytes.get(), report),
                _ => field::truncate_structure(value, max_bytes.max(self.max_field_bytes.get()), report),
            }
        }
        Ok(())
    }

    fn get_phase(&self) -> Phase {
        Phase::Truncate
    }
}
