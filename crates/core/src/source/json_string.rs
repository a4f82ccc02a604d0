//! Finds, decodes and escapes the string literals of serialized JSON.

use std::ops::Range;

use clearwell_types::Text;

/// Returns the byte range of each string literal in `json`, including its quotes. `json` must be valid.
pub fn iter_string_literals(json: &str) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut offset) = (json.as_bytes(), 0);
    std::iter::from_fn(move || {
        let start = offset + memchr::memchr(b'"', &bytes[offset..])?;
        offset = start + 1;
        loop {
            offset += memchr::memchr2(b'"', b'\\', bytes.get(offset..)?)? + 1;
            if bytes[offset - 1] == b'"' {
                return Some(start..offset);
            }
            offset += 1;
        }
    })
}

/// Decodes a JSON string literal. Returns an empty string if `literal` is invalid.
pub fn decode_string_literal(literal: &str) -> String {
    serde_json::from_str(&super::json::replace_lone_surrogates(literal)).unwrap_or_default()
}

/// Escapes `text` for use inside a JSON string literal. Other control codes are left for the `unicode` stage to remove.
pub(crate) fn escape_json_string(text: &mut Text) {
    let escapes = text.bytes().enumerate().filter_map(|(offset, byte)| {
        let escape = match byte {
            b'"' => "\\\"",
            b'\\' => "\\\\",
            b'\n' => "\\n",
            b'\r' => "\\r",
            b'\t' => "\\t",
            b'\x0c' => "\\f",
            _ => return None,
        };
        Some((offset..offset + 1, escape))
    });
    let escapes: Vec<_> = escapes.collect();
    text.replace(escapes);
}
