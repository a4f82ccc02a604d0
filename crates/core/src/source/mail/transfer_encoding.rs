//! Decodes `Content-Transfer-Encoding`. mail-parser's decoders are not used, because their output differs on the inputs
//! that each function describes. <https://www.rfc-editor.org/rfc/rfc2045#section-6>

/// Decodes base64, skipping invalid characters. Stops at the first padding character, where mail-parser continues and
/// returns text that some mail clients do not display.
pub(super) fn decode_base64(encoded: &[u8]) -> Vec<u8> {
    base64_simd::forgiving_decode_to_vec(encoded).unwrap_or_else(|_| {
        let unpadded_bytes = encoded.iter().take_while(|&&byte| byte != b'=');
        let mut digits: Vec<u8> =
            unpadded_bytes.filter(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(byte)).copied().collect();
        digits.truncate(digits.len() - usize::from(digits.len() % 4 == 1));
        base64_simd::forgiving_decode_to_vec(&digits).unwrap_or_default()
    })
}

/// Returns the decoded size of `encoded` in bytes, or an upper bound if it is malformed. mail-parser measures malformed
/// input by decoding it.
pub(super) fn compute_base64_decoded_size(encoded: &[u8]) -> usize {
    /// Small enough for a `u8` count, which the compiler vectorizes.
    const CHUNK_BYTES: usize = 128;
    let count_digits = |chunk: &[u8]| chunk.iter().map(|&byte| u8::from(byte > b' ' && byte != b'=')).sum::<u8>();
    encoded.chunks(CHUNK_BYTES).map(|chunk| usize::from(count_digits(chunk))).sum::<usize>() * 3 / 4
}

/// Decodes quoted-printable, keeping a `=` that starts no escape. mail-parser also deletes a bare CR, which joins two
/// words, and leaves the escape in `==41` undecoded.
pub(super) fn decode_quoted_printable(mut encoded: &[u8]) -> Vec<u8> {
    let parse_hex_digit = |byte: &u8| char::from(*byte).to_digit(16).map(|digit| digit as u8);
    let mut decoded_bytes = Vec::with_capacity(encoded.len());
    while let Some(offset) = memchr::memchr(b'=', encoded) {
        decoded_bytes.extend_from_slice(&encoded[..offset]);
        encoded = &encoded[offset + 1..];
        let padding_length = encoded.iter().take_while(|byte| b" \t\r".contains(byte)).count();
        if let [high, low, ..] = encoded
            && let (Some(high), Some(low)) = (parse_hex_digit(high), parse_hex_digit(low))
        {
            decoded_bytes.push(high << 4 | low);
            encoded = &encoded[2..];
        } else if matches!(encoded.get(padding_length), Some(b'\n') | None) {
            encoded = encoded.get(padding_length + 1..).unwrap_or_default();
        } else {
            decoded_bytes.push(b'=');
        }
    }
    decoded_bytes.extend_from_slice(encoded);
    decoded_bytes
}

#[cfg(test)]
mod tests {
    use mail_parser::Encoding;

    use super::*;

    #[test]
    fn base64_stops_at_padding_unlike_mail_parser() {
        let encoded = b"YQ==\nYg==";
        assert_eq!(decode_base64(encoded), b"a");
        assert_eq!(*Encoding::Base64.decode(encoded), *b"ab");
    }

    #[test]
    fn quoted_printable_keeps_bare_carriage_returns_unlike_mail_parser() {
        let encoded = b"a\rb ==41 =c3=A9";
        assert_eq!(decode_quoted_printable(encoded), "a\rb =A é".as_bytes());
        assert_eq!(Encoding::QuotedPrintable.decode(encoded), "ab ==41 é".as_bytes());
    }
}
