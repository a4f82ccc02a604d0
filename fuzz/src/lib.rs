//! Helpers shared by the fuzz targets.

use std::sync::LazyLock;

use clearwell_core::{Content, Item, Kind, Pipelines, Record};
use clearwell_types::Refusal;

/// Converts `bytes` to text, replacing each byte above 127 with a token from the `¦`-separated `dictionary`. The fuzzer
/// then does not have to discover keywords, and needs no seed corpus.
pub fn expand_tokens(bytes: &[u8], dictionary: &str) -> String {
    let tokens: Vec<_> = dictionary.split('¦').collect();
    let mut text = String::new();
    for &byte in bytes {
        match byte.checked_sub(128) {
            Some(index) => text.push_str(tokens[usize::from(index) % tokens.len()]),
            None => text.push(byte.into()),
        }
    }
    text
}

/// Sanitizes `content` and asserts that no record has an internal error or a forbidden character.
pub fn sanitize_and_check_records(kind: Kind, content: impl Into<Content>) -> Vec<Record> {
    static BUILTIN_PIPELINES: LazyLock<Pipelines> = LazyLock::new(Pipelines::builtin);
    let records = BUILTIN_PIPELINES.run(&Item::new(kind, content));
    for record in &records {
        assert_ne!(record.error, Some(Refusal::Internal));
        assert!(!record.format_content().contains(['\0', '\x1b', '\u{202e}', '\u{e0041}']));
    }
    records
}
