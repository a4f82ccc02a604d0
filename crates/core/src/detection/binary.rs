//! Detects binary data, which no source can read.

use clearwell_types::Refusal;
use encoding_rs::Encoding;

use crate::record::{Content, Item};

const BINARY_SAMPLE_BYTES: usize = 1024;
/// A sample is binary if it has at least `MIN_CONTROL_COUNT` control codes, and more than one per
/// `BYTES_PER_CONTROL_CODE` bytes.
const MIN_CONTROL_COUNT: u16 = 8;
const BYTES_PER_CONTROL_CODE: usize = 25;

pub(super) fn has_binary_signature(bytes: &[u8]) -> bool {
    const SIGNATURES: [&[u8]; 9] = [
        b"%PDF-",
        b"\x89PNG",
        b"\xff\xd8\xff",
        b"GIF87a",
        b"GIF89a",
        b"PK\x03\x04",
        b"\x1f\x8b",
        b"\x7fELF",
        b"\xd0\xcf\x11\xe0",
    ];
    SIGNATURES.iter().any(|signature| bytes.starts_with(signature))
}

/// Isolated control codes are left to the `unicode` stage; a high density indicates binary data.
pub(super) fn has_dense_control_codes(bytes: &[u8]) -> bool {
    let sample = &bytes[..bytes.len().min(BINARY_SAMPLE_BYTES)];
    let control_count =
        sample.iter().map(|&byte| u16::from((byte <= 6) | (byte & 0xf0 == 0x10) & (byte != 0x1b))).sum::<u16>();
    control_count >= MIN_CONTROL_COUNT && usize::from(control_count) * BYTES_PER_CONTROL_CODE > sample.len()
}

/// Returns `Refusal::UnsupportedType` if `item` is binary data rather than text in any encoding.
pub(crate) fn reject_binary_content(item: &Item) -> Result<(), Refusal> {
    const BINARY_TYPE_PREFIXES: [&str; 6] =
        ["application/pdf", "application/zip", "image/", "audio/", "video/", "font/"];

    let bytes = item.content.as_bytes();
    let has_binary_type = item.content_type.as_deref().map(str::to_ascii_lowercase).is_some_and(|content_type| {
        BINARY_TYPE_PREFIXES.iter().any(|prefix| content_type.starts_with(prefix)) && !content_type.contains("svg")
    });
    let has_binary_content = matches!(item.content, Content::Bytes(_))
        && Encoding::for_bom(bytes).is_none()
        && has_dense_control_codes(bytes);
    match has_binary_type || has_binary_content || has_binary_signature(bytes) {
        true => Err(Refusal::UnsupportedType),
        false => Ok(()),
    }
}

/// Returns `bytes` as text if they are UTF-8, contain no NUL and are not a PDF, which can be entirely ASCII.
pub fn detect_utf8_text(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes).ok().filter(|text| !text.contains('\0') && !text.starts_with("%PDF-"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_utf8_without_nul_or_a_pdf_signature_is_text() {
        assert_eq!(detect_utf8_text("café".as_bytes()), Some("café"));
        for bytes in [b"caf\xe9".as_slice(), b"a\0b", b"%PDF-1.7"] {
            assert_eq!(detect_utf8_text(bytes), None, "{bytes:?}");
        }
    }
}
