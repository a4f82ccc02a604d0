//! Escapes page text that would be parsed as Markdown, using as few backslashes as possible.

use super::{SpanRole, Text};

// Each escape decision scans a bounded number of bytes, so that escaping takes linear time.
/// The maximum distance to a closing `~`.
const MAX_STRIKETHROUGH_BYTES: usize = 500;
/// Exceeds the length of the longest character reference name.
const MAX_REFERENCE_NAME_BYTES: usize = 40;
/// The length of the line prefix that is checked for a thematic break or a table delimiter row.
const MAX_RULE_LINE_BYTES: usize = 80;
/// The maximum total length of the list and block quote markers before a block marker.
const MAX_CONTAINER_MARKER_BYTES: usize = 200;

impl Text {
    /// Escapes every character that could start markup in the [`SpanRole::Literal`] spans.
    pub fn escape_literals(&mut self) {
        let literal_ranges = self.take_ranges(SpanRole::Literal);
        let punctuation_offsets =
            literal_ranges.into_iter().flatten().filter(|&offset| self.as_bytes()[offset].is_ascii_punctuation());
        let escape_offsets: Vec<_> = punctuation_offsets
            .filter(|&offset| is_markup(&self[..offset], self.as_bytes()[offset], &self[offset + 1..]))
            .collect();
        self.replace(escape_offsets.into_iter().map(|offset| (offset..offset, "\\")));
    }
}

fn is_markup(text_before: &str, punctuation: u8, text_after: &str) -> bool {
    let next_character = text_after.chars().next().unwrap_or('\n');
    let can_open = !next_character.is_whitespace();
    let is_inline = match punctuation {
        b'`' => true,
        b'\\' => next_character.is_ascii_punctuation() || next_character == '\n',
        b'*' => can_open,
        b'_' => can_open && !text_before.ends_with(char::is_alphanumeric),
        b'~' => {
            next_character == '~'
                || text_before.ends_with('~')
                || (can_open && text_after.bytes().take(MAX_STRIKETHROUGH_BYTES).any(|byte| byte == b'~'))
        }
        b'<' => next_character.is_ascii_alphabetic() || matches!(next_character, '/' | '!' | '?'),
        b'!' => next_character == '[',
        b']' => matches!(next_character, '(' | ':'),
        b'&' => {
            let name_length = text_after
                .bytes()
                .take(MAX_REFERENCE_NAME_BYTES)
                .take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'#')
                .count();
            name_length > 1 && text_after[name_length..].starts_with(';')
        }
        _ => false,
    };
    is_inline || is_block_marker(text_before, punctuation, text_after)
}

fn is_block_marker(text_before: &str, punctuation: u8, text_after: &str) -> bool {
    let is_marker_end = |remainder: &str| remainder.is_empty() || remainder.starts_with([' ', '\n']);
    let is_rule_line = || {
        text_after
            .bytes()
            .take_while(|&byte| byte != b'\n')
            .take(MAX_RULE_LINE_BYTES)
            .all(|byte| b"-=_*:| ".contains(&byte))
    };
    let (is_candidate, text_before) = match punctuation {
        b'>' => (true, text_before),
        b'#' => (is_marker_end(text_after.trim_start_matches('#')), text_before),
        b'-' | b'+' | b'*' if is_marker_end(text_after) => (true, text_before),
        b'-' | b'=' | b'_' | b':' | b'|' => (is_rule_line(), text_before),
        b'.' | b')' if text_before.ends_with(|c: char| c.is_ascii_digit()) => {
            (is_marker_end(text_after), text_before.trim_end_matches(|c: char| c.is_ascii_digit()))
        }
        _ => (false, text_before),
    };
    // Only list and block quote markers may precede a block marker on its line.
    let is_marker_byte = |byte: &u8| b" >-.".contains(byte) || byte.is_ascii_digit();
    let count_marker_bytes =
        || text_before.bytes().rev().take(MAX_CONTAINER_MARKER_BYTES).take_while(is_marker_byte).count();
    is_candidate && (text_before.is_empty() || text_before.ends_with([' ', '\n'])) && {
        let (preceding_text, markers) = text_before.split_at(text_before.len() - count_marker_bytes());
        let is_container_marker =
            |marker: &str| matches!(marker, ">" | "-") || (marker.len() > 1 && marker.ends_with('.'));
        (preceding_text.is_empty() || preceding_text.ends_with('\n'))
            && markers.split_ascii_whitespace().all(is_container_marker)
    }
}
