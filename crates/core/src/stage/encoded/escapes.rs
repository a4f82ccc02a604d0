//! Decodes escaped characters: `%49`, `\x49`, `\u0049` and `&#73;`.

use clearwell_types::is_ignorable;

use super::plaintext;
use super::run::{ContentKind, EncodedRun, MIN_RUN_BYTES};

/// A word with at least this many unnecessarily escaped letters is considered obfuscated.
const MIN_UNNECESSARY_ESCAPES: usize = 6;
/// Natural-language text with fewer percent escapes is not considered obfuscated.
const MIN_PERCENT_ESCAPES: usize = 3;
/// The number of percent escapes that counts as a sentence in a script without spaces: six 3-byte characters.
const MIN_SENTENCE_PERCENT_ESCAPES: usize = 18;
const MAX_FILE_EXTENSION_BYTES: usize = 4;
/// The maximum length of a numeric character reference after its `&#`.
const MAX_CHARACTER_REFERENCE_BYTES: usize = 10;

enum EscapedValue {
    Byte(u8),
    Char(char),
}

/// Appends to `runs` each word of `text` that contains escapes.
pub(super) fn find_escaped_runs(text: &str, runs: &mut Vec<EncodedRun>) {
    let is_word_byte = |byte: &&u8| {
        byte.is_ascii_graphic()
            && !matches!(byte, b'"' | b'\'' | b'`' | b'<' | b'>' | b'(' | b')' | b'[' | b']' | b'{'..=b'}')
    };
    let (bytes, mut offset) = (text.as_bytes(), 0);
    while let Some(relative_offset) = memchr::memchr3(b'%', b'\\', b'&', &bytes[offset..]) {
        let escape_offset = offset + relative_offset;
        if parse_escape(&text[escape_offset..]).is_none() {
            offset = escape_offset + 1;
            continue;
        }
        let start = escape_offset - bytes[..escape_offset].iter().rev().take_while(is_word_byte).count();
        offset = escape_offset + bytes[escape_offset..].iter().take_while(is_word_byte).count();
        let word = text[start..offset].trim_end_matches(['.', ',']);
        if word.len() >= MIN_RUN_BYTES
            && let Some((payload, content_kind)) = decode_word(word)
        {
            let encoding = if bytes[escape_offset] == b'%' { "percent" } else { "escapes" };
            runs.push(EncodedRun { range: start..start + word.len(), payload, encoding, content_kind });
        }
    }
}

fn decode_word(word: &str) -> Option<(String, ContentKind)> {
    let (mut bytes, mut offset, mut unnecessary_escape_count, mut percent_count) =
        (Vec::with_capacity(word.len()), 0, 0, 0);
    while let Some(&byte) = word.as_bytes().get(offset) {
        let Some((value, length)) = parse_escape(&word[offset..]) else {
            bytes.push(byte);
            offset += 1;
            continue;
        };
        unnecessary_escape_count += usize::from(match value {
            EscapedValue::Byte(byte) => byte.is_ascii_alphabetic(),
            EscapedValue::Char(c) => c.is_ascii_alphabetic() || is_ignorable(c),
        });
        match value {
            EscapedValue::Byte(byte) => bytes.push(byte),
            EscapedValue::Char(c) => bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
        }
        percent_count += usize::from(byte == b'%');
        offset += length;
    }
    let (payload, content_kind) = plaintext::extract_text(&bytes)?;
    // A path, a query string or a file name legitimately escapes its spaces.
    let has_extension = word.rsplit_once('.').is_some_and(|(_, extension)| extension.len() <= MAX_FILE_EXTENSION_BYTES);
    let is_path_or_query = word.contains(['/', '=']) || has_extension;
    let is_sentence = plaintext::count_word_separators(&payload) >= 2 || percent_count >= MIN_SENTENCE_PERCENT_ESCAPES;
    let is_obfuscated_word = unnecessary_escape_count >= MIN_UNNECESSARY_ESCAPES
        || percent_count >= MIN_PERCENT_ESCAPES
            && !is_path_or_query
            && is_sentence
            && content_kind == ContentKind::Message;
    Some((payload, if is_obfuscated_word { ContentKind::Message } else { ContentKind::Identifier }))
}

/// Parses the escape at the start of `text`, and returns its value and byte length.
fn parse_escape(text: &str) -> Option<(EscapedValue, usize)> {
    let parse_number = |range: std::ops::Range<usize>, radix| {
        let digits = text.get(range).filter(|digits| !digits.starts_with('+'))?;
        u32::from_str_radix(digits, radix).ok()
    };
    let (code_point, length) = match text.as_bytes() {
        [b'%', ..] => return Some((EscapedValue::Byte(parse_number(1..3, 16)? as u8), 3)),
        [b'\\', b'x', ..] => return Some((EscapedValue::Byte(parse_number(2..4, 16)? as u8), 4)),
        [b'\\', b'U', ..] => (parse_number(2..10, 16)?, 10),
        [b'\\', b'u', ..] => match parse_number(2..6, 16)? {
            high_surrogate @ 0xd800..=0xdbff => {
                (0x1_0000 + ((high_surrogate & 0x3ff) << 10) + (parse_number(8..12, 16)? & 0x3ff), 12)
            }
            code_point => (code_point, 6),
        },
        [b'&', b'#', remainder @ ..] => {
            let end = 2 + remainder.iter().take(MAX_CHARACTER_REFERENCE_BYTES).position(|&byte| byte == b';')?;
            (
                if matches!(remainder[0], b'x' | b'X') { parse_number(3..end, 16)? } else { parse_number(2..end, 10)? },
                end + 1,
            )
        }
        _ => return None,
    };
    Some((EscapedValue::Char(char::from_u32(code_point)?), length))
}
