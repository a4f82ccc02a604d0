//! Determines whether decoded bytes are text, and classifies that text.

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use super::run::ContentKind;

/// Shorter random byte sequences are too often valid text.
const MIN_TEXT_BYTES: usize = 9;
/// The minimum length of text that is embedded in binary data or contains a few invalid bytes.
const MIN_EMBEDDED_TEXT_BYTES: usize = 20;
/// Longer than any pagination cursor or id.
const MAX_IDENTIFIER_BYTES: usize = 1024;
/// Identifiers are ASCII, so a text with this many other characters is a message.
const MIN_MESSAGE_NON_ASCII_CHARS: usize = 4;
/// Data with more than one invalid byte pair per this many bytes is binary.
const MIN_BYTES_PER_INVALID_PAIR: usize = 6;
/// The length of the prefix that UTF-16 detection inspects.
const UTF16_SAMPLE_BYTES: usize = 48;

/// Returns the text that `bytes` encode, or the sentences embedded in them.
pub(super) fn extract_text(bytes: &[u8]) -> Option<(String, ContentKind)> {
    if let Some(encoding) = detect_utf16(bytes) {
        return extract_utf8_text(encoding.decode(bytes).0.trim_end_matches('\u{fffd}').as_bytes());
    }
    if is_binary_data(bytes) { None } else { extract_utf8_text(bytes) }
}

/// A fast check that rejects most hashes and ids: `bytes` has too many bytes that are invalid in text, and no words.
fn is_binary_data(bytes: &[u8]) -> bool {
    let is_continuation_byte = |byte: u8| byte & 0xc0 == 0x80;
    let is_invalid_pair = |&[byte, next_byte]: &[u8; 2]| {
        (byte < 9)
            | (14..32).contains(&byte)
            | (byte < 0x80) & is_continuation_byte(next_byte)
            | (byte >= 0xc0) & !is_continuation_byte(next_byte)
    };
    bytes.array_windows().filter(|pair| is_invalid_pair(pair)).count() * MIN_BYTES_PER_INVALID_PAIR > bytes.len()
        && count_word_separators(bytes) < 2
}

fn extract_utf8_text(bytes: &[u8]) -> Option<(String, ContentKind)> {
    let is_unprintable_char = |c: char| c.is_control() && !c.is_ascii_whitespace() || c == '\u{fffd}';
    let iter_segments = || bytes.utf8_chunks().flat_map(|chunk| chunk.valid().split(is_unprintable_char));
    let (printable_length, max_segment_length) =
        iter_segments().fold((0, 0), |(sum, max_length), segment| (sum + segment.len(), segment.len().max(max_length)));
    // A short text must be entirely printable, and a longer one at least seven eighths.
    if printable_length >= MIN_TEXT_BYTES && printable_length == bytes.len()
        || printable_length >= MIN_EMBEDDED_TEXT_BYTES && printable_length * 8 >= bytes.len() * 7
    {
        // Join with a separator; otherwise a random letter would hide the start of the following word.
        let text = Vec::from_iter(iter_segments().filter(|segment| !segment.is_empty())).join("_");
        let content_kind = classify_text(&text);
        return Some((text, content_kind));
    }
    if max_segment_length < MIN_EMBEDDED_TEXT_BYTES {
        return None;
    }
    let sentences: Vec<_> = iter_segments()
        .filter(|segment| segment.len() >= MIN_EMBEDDED_TEXT_BYTES && count_word_separators(segment) > 1)
        .collect();
    let text = sentences.join("\n");
    let content_kind = if text.len() * 2 >= bytes.len() { ContentKind::Message } else { ContentKind::Binary };
    (!text.is_empty()).then_some((text, content_kind))
}

/// Detects UTF-16 in an alphabetic script, where every high byte is small, or in any common script after a byte order
/// mark.
fn detect_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    let bom_encoding = Encoding::for_bom(bytes).map(|(encoding, _)| encoding);
    let is_plausible_encoding = |&(high_byte_index, encoding): &(usize, &Encoding)| {
        let mut high_bytes = bytes.iter().take(UTF16_SAMPLE_BYTES).skip(high_byte_index).step_by(2);
        if bom_encoding == Some(encoding) {
            return high_bytes
                .skip(1)
                .all(|byte| matches!(byte, ..0x0f | 0x20 | 0x30 | 0x4e..=0x9f | 0xac..=0xd7 | 0xff));
        }
        high_bytes.clone().all(|&byte| byte < 0x0f || byte == 0x20) && high_bytes.any(|&byte| byte < 9)
    };
    [(1, UTF_16LE), (0, UTF_16BE)].into_iter().find(is_plausible_encoding).map(|(_, encoding)| encoding)
}

fn classify_text(text: &str) -> ContentKind {
    let text = text.trim();
    let is_word_char = |c: char| c.is_alphabetic() || matches!(c, '_' | '-' | '.' | '!' | ',');
    let letter_bytes = text.chars().filter(|c| c.is_alphabetic()).map(char::len_utf8).sum::<usize>();
    let is_message = text.len() > MAX_IDENTIFIER_BYTES
        || count_word_separators(text) > 0 && letter_bytes * 2 >= text.len()
        || count_word_separators(text) > 2
        || text.starts_with("http") && text.contains("://")
        || text.chars().all(is_word_char)
        || text.chars().filter(|c| !c.is_ascii()).count() >= MIN_MESSAGE_NON_ASCII_CHARS;
    if is_message { ContentKind::Message } else { ContentKind::Identifier }
}

/// Counts the whitespace bytes in `text` that are between two letters.
pub(super) fn count_word_separators(text: impl AsRef<[u8]>) -> usize {
    let is_letter = |byte: u8| byte.is_ascii_alphabetic() || !byte.is_ascii();
    text.as_ref()
        .windows(3)
        .filter(|window| is_letter(window[0]) && window[1].is_ascii_whitespace() && is_letter(window[2]))
        .count()
}

/// Returns whether `text` consists of mostly lowercase words, unlike numeric data that happens to be printable.
pub(super) fn is_prose(text: &str) -> bool {
    count_word_separators(text) > 1
        && text.chars().filter(|c| c.is_lowercase() || !c.is_ascii()).count() * 2 > text.chars().count()
}
