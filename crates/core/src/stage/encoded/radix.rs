//! Decodes radix encodings: base64, base32, hex, and lists of hex, decimal or binary numbers.

use std::ops::Range;

use super::plaintext;
use super::run::{ContentKind, EncodedRun, MIN_RUN_BYTES};
use crate::stage::chars::find_byte;

/// The line widths at which common tools wrap base64. Lines of another width are more likely a list of ids.
const WRAP_WIDTHS: [usize; 6] = [60, 64, 70, 72, 76, 80];
/// A shorter run of binary data is never a blob.
const MIN_BLOB_BYTES: usize = 64;
/// A shorter run of numbers or groups cannot hold a meaningful message.
const MIN_SEPARATED_RUN_BYTES: usize = 29;
/// The longest `=` padding, which occurs in base32.
const MAX_PADDING_BYTES: usize = 6;
/// The maximum length of the line break, indentation and quote markers between two lines of a wrapped run.
const MAX_LINE_SEPARATOR_BYTES: usize = 16;
/// Base64 has at least one uppercase letter per this many digits; words, paths and slugs have fewer.
const MAX_DIGITS_PER_UPPERCASE: usize = 6;
/// Caps the required uppercase count, so that appending lowercase letters cannot disguise a long run.
const MAX_UPPERCASE_SAMPLE_BYTES: usize = 1024;
/// Hex and base32 have at least one numeral per this many digits.
const MAX_DIGITS_PER_NUMERAL: usize = 20;
/// The length of a byte written in binary, which is the longest element of a number list.
const MAX_NUMBER_DIGITS: usize = 8;
const INVALID_DIGIT: u8 = 0xff;

/// The value of each byte in the standard or URL-safe base64 alphabet.
static BASE64_VALUES: [u8; 256] = {
    let alphabet = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/-_";
    let (mut table, mut index) = ([INVALID_DIGIT; 256], 0);
    while index < alphabet.len() {
        table[alphabet[index] as usize] = if index < 64 { index as u8 } else { index as u8 - 2 };
        index += 1;
    }
    table
};

fn is_base64_digit(byte: u8) -> bool {
    BASE64_VALUES[usize::from(byte)] != INVALID_DIGIT
}

fn count_base64_digits(bytes: &[u8], offset: usize) -> usize {
    bytes[offset..].iter().position(|&byte| !is_base64_digit(byte)).unwrap_or(bytes.len() - offset)
}

fn count_padding(bytes: &[u8], offset: usize) -> usize {
    bytes[offset..].iter().take(MAX_PADDING_BYTES).take_while(|&&byte| byte == b'=').count()
}

/// Appends to `runs` the runs of `text` that are contiguous or line-wrapped.
pub(super) fn find_contiguous_runs(text: &str, runs: &mut Vec<EncodedRun>) {
    // Any run of 14 digits (16 with padding) contains one of the sampled blocks.
    const BLOCK_BYTES: usize = 8;
    const STRIDE: usize = MIN_RUN_BYTES - 2 - BLOCK_BYTES + 1;
    let (bytes, mut offset, mut scanned_offset) = (text.as_bytes(), 0, 0);
    while let Some(block) = bytes.get(offset..).and_then(<[u8]>::first_chunk::<BLOCK_BYTES>) {
        if block.iter().fold(0, |combined_bits, &byte| combined_bits | BASE64_VALUES[usize::from(byte)])
            == INVALID_DIGIT
        {
            offset += STRIDE;
            continue;
        }
        let start =
            offset - bytes[scanned_offset..offset].iter().rev().take_while(|&&byte| is_base64_digit(byte)).count();
        let start = if bytes[start.saturating_sub(1)..].starts_with(b"://") { start + 2 } else { start };
        let line = start..offset + BLOCK_BYTES + count_base64_digits(bytes, offset + BLOCK_BYTES);
        scanned_offset = line.end;
        if line.len() + count_padding(bytes, line.end) >= MIN_RUN_BYTES {
            scanned_offset = find_wrapped_end(bytes, line.clone());
            scanned_offset += count_padding(bytes, scanned_offset);
            runs.extend(decode_run(text, start..scanned_offset, line.len()));
        }
        offset = scanned_offset;
    }
}

/// Returns the end offset of a run that continues in further lines, or groups, as wide as `first_line`.
fn find_wrapped_end(bytes: &[u8], first_line: Range<usize>) -> usize {
    let mut end = first_line.end;
    loop {
        let separator = bytes[end..]
            .iter()
            .take(MAX_LINE_SEPARATOR_BYTES)
            .take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r' | b'\n' | b'>'));
        let newline_count = separator.clone().filter(|&&byte| byte == b'\n').count();
        let start = end + separator.count();
        if start == end || newline_count > 1 || newline_count == 0 && start > end + 1 {
            return end;
        }
        let line = &bytes[start..start + count_base64_digits(bytes, start)];
        let line_end = start + line.len();
        if line.len() == first_line.len() {
            end = line_end;
            continue;
        }
        let is_word = line.iter().skip(1).all(u8::is_ascii_lowercase);
        let is_full_line = matches!(bytes.get(line_end), None | Some(b'\r' | b'\n'));
        let is_wrapped_line =
            newline_count == 1 && !is_word && (is_full_line || WRAP_WIDTHS.contains(&first_line.len()));
        let is_last_line = line.len() < first_line.len() && (count_padding(bytes, line_end) > 0 || is_wrapped_line);
        return if is_last_line && (end > first_line.end || first_line.len().is_multiple_of(4)) {
            line_end
        } else {
            end
        };
    }
}

fn decode_run(text: &str, range: Range<usize>, line_width: usize) -> Option<EncodedRun> {
    let encoded_bytes = &text.as_bytes()[range.clone()];
    let (mut uppercase_count, mut lowercase_count, mut numeral_count) = (0, 0, 0);
    for byte in encoded_bytes {
        uppercase_count += usize::from(byte.is_ascii_uppercase());
        lowercase_count += usize::from(byte.is_ascii_lowercase());
        numeral_count += usize::from(byte.is_ascii_digit());
    }
    // Ordinary words, paths and slugs are rejected here.
    let is_base64_candidate = uppercase_count * MAX_DIGITS_PER_UPPERCASE
        >= encoded_bytes.len().min(MAX_UPPERCASE_SAMPLE_BYTES)
        && lowercase_count > 0;
    if !is_base64_candidate && numeral_count * MAX_DIGITS_PER_NUMERAL < encoded_bytes.len() {
        return None;
    }
    let build_run =
        |encoding, (payload, content_kind)| EncodedRun { range: range.clone(), payload, encoding, content_kind };
    let iter_digits = || encoded_bytes.iter().copied().filter(|&byte| is_base64_digit(byte));
    let is_one_line = line_width + MAX_PADDING_BYTES >= encoded_bytes.len();
    let is_blob = encoded_bytes.len() >= MIN_BLOB_BYTES && numeral_count > 0;

    let iter_hex_digits = || {
        iter_digits()
            .skip(if encoded_bytes.starts_with(b"0x") { 2 } else { 0 })
            .map(|byte| char::from(byte).to_digit(16))
    };
    if iter_hex_digits().all(|digit| digit.is_some()) {
        let values = iter_hex_digits().flatten().map(|digit| digit as u8);
        let (encoding, bits_per_digit) =
            if iter_digits().all(|byte| byte <= b'1') { ("binary", 1) } else { ("hex", 4) };
        let blob = (is_blob && is_one_line && uppercase_count + lowercase_count > 0)
            .then(|| (String::new(), ContentKind::Binary));
        // A long decimal number, such as a message id, is also valid hex.
        let is_encoded_text = |(text, _): &(String, _)| {
            uppercase_count + lowercase_count > 0 || bits_per_digit == 1 || plaintext::is_prose(text)
        };
        return decode_alignments(values, bits_per_digit, 2)
            .filter(is_encoded_text)
            .or(blob)
            .map(|decoded_content| build_run(encoding, decoded_content));
    }
    if (uppercase_count == 0 || lowercase_count == 0)
        && iter_digits().all(|byte| matches!(byte, b'A'..=b'Z' | b'a'..=b'z' | b'2'..=b'7'))
    {
        let values = iter_digits().map(|byte| if byte <= b'7' { byte - b'2' + 26 } else { (byte & 31) - 1 });
        if let Some(decoded_content) = decode_alignments(values, 5, 1) {
            return Some(build_run("base32", decoded_content));
        }
    }
    if !is_base64_candidate {
        return None;
    }
    // An SSH public key is long, but it is shared in order to be used.
    let is_blob =
        is_blob && (is_one_line || WRAP_WIDTHS.contains(&line_width)) && !encoded_bytes.starts_with(b"AAAAB3Nza");
    let decoded_content = decode_alignments(iter_digits().map(|byte| BASE64_VALUES[usize::from(byte)]), 6, 4);
    decoded_content
        .or(is_blob.then(|| (String::new(), ContentKind::Binary)))
        .map(|decoded_content| build_run("base64", decoded_content))
}

/// Decodes `digits` from each of the first `alignment_count` positions, since a prefix attached to a run misaligns all
/// following digits.
fn decode_alignments(
    digits: impl Iterator<Item = u8> + Clone,
    bits_per_digit: u32,
    alignment_count: usize,
) -> Option<(String, ContentKind)> {
    let mut bytes = Vec::with_capacity(digits.size_hint().1.unwrap_or(0));
    let mut combined_content: Option<(String, ContentKind)> = None;
    for skip_count in 0..alignment_count {
        bytes.clear();
        let (mut bit_buffer, mut bit_count) = (0u32, 0);
        for digit in digits.clone().skip(skip_count) {
            (bit_buffer, bit_count) = (bit_buffer << bits_per_digit | u32::from(digit), bit_count + bits_per_digit);
            if bit_count >= 8 {
                bit_count -= 8;
                bytes.push((bit_buffer >> bit_count) as u8);
            }
        }
        let Some((text, content_kind)) = plaintext::extract_text(&bytes) else { continue };
        match &mut combined_content {
            None if text.len() >= bytes.len() => return Some((text, content_kind)),
            None => combined_content = Some((text, content_kind)),
            Some((combined_text, combined_kind)) => {
                combined_text.extend(["\n\n", &text]);
                *combined_kind = if content_kind == ContentKind::Message { content_kind } else { *combined_kind };
            }
        }
    }
    combined_content
}

/// Appends to `runs` the runs of `text` that are split into short groups, starting from a word that contains a numeral.
pub(super) fn find_separated_runs(text: &str, runs: &mut Vec<EncodedRun>) {
    let (bytes, mut scanned_offset) = (text.as_bytes(), 0);
    loop {
        let numeral_offset = find_byte(bytes, scanned_offset, |byte| byte.is_ascii_digit());
        if numeral_offset == bytes.len() {
            return;
        }
        let start = numeral_offset
            - bytes[scanned_offset..numeral_offset]
                .iter()
                .rev()
                .take_while(|byte| byte.is_ascii_alphanumeric())
                .count();
        let word = start
            ..numeral_offset + bytes[numeral_offset..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
        if !bytes.get(word.end).is_some_and(is_separator) && !bytes[..start].ends_with(b" ") {
            scanned_offset = word.end;
            continue;
        }
        let (numbers, groups) =
            (find_number_list(bytes, start), find_digit_groups(bytes, scanned_offset, word.clone()));
        let has_min_run_length = |range: &&Range<usize>| range.len() >= MIN_SEPARATED_RUN_BYTES;
        let run = Some(&numbers).filter(has_min_run_length).and_then(|range| decode_number_list(text, range.clone()));
        runs.extend(run.or_else(|| decode_run(text, Some(&groups).filter(has_min_run_length)?.clone(), word.len())));
        scanned_offset = word.end.max(numbers.end).max(groups.end);
    }
}

fn is_separator(byte: &u8) -> bool {
    matches!(byte, b' ' | b',' | b':' | b'-' | b'=' | b'\n')
}

/// Returns the range of the byte list at `start`, such as `49 67`, `0x49, 0x67`, `73 103` or `01001001 01100111`.
fn find_number_list(bytes: &[u8], start: usize) -> Range<usize> {
    let (mut end, mut next_start) = (start, start);
    loop {
        let number = &bytes[next_start
            ..next_start
                + bytes[next_start..]
                    .iter()
                    .take(MAX_NUMBER_DIGITS + 1)
                    .take_while(|byte| byte.is_ascii_alphanumeric())
                    .count()];
        let digits = number.strip_prefix(b"0x").unwrap_or(number);
        if !matches!(digits.len(), 2 | 3 | 7 | 8) || !digits.iter().all(u8::is_ascii_hexdigit) {
            return start..end;
        }
        end = next_start + number.len();
        next_start = end + bytes[end..].iter().take(2).take_while(|byte| is_separator(byte)).count();
    }
}

fn decode_number_list(text: &str, range: Range<usize>) -> Option<EncodedRun> {
    let numbers = text[range.clone()].split(|c: char| !c.is_ascii_alphanumeric()).filter(|number| !number.is_empty());
    [("binary", 2), ("hex", 16), ("decimal", 10)].into_iter().find_map(|(encoding, radix)| {
        let parse_byte = |number: &str| u8::from_str_radix(number.trim_start_matches("0x"), radix).unwrap_or(0);
        let (payload, content_kind) = plaintext::extract_text(&numbers.clone().map(parse_byte).collect::<Vec<_>>())?;
        plaintext::is_prose(&payload).then_some(EncodedRun { range: range.clone(), payload, encoding, content_kind })
    })
}

/// Returns the range of the groups as wide as `word` on both sides of it, such as `SWdu b3Jl IGFs`. The range starts at
/// or after `min_start`.
fn find_digit_groups(bytes: &[u8], min_start: usize, word: Range<usize>) -> Range<usize> {
    let width = word.len();
    let is_space = |offset: usize| matches!(bytes.get(offset), Some(b' ' | b'\n'));
    if !(4..MIN_RUN_BYTES).contains(&width)
        || !is_space(word.end + width + 1) && !is_space(word.start.wrapping_sub(width + 2))
    {
        return word;
    }
    let is_group = |offset: usize| {
        bytes[offset..].iter().take(width + 1).take_while(|&&byte| is_base64_digit(byte)).count() == width
    };
    let mut start = word.start;
    while let Some(previous_start) = start.checked_sub(width + 1).filter(|&previous_start| previous_start >= min_start)
        && is_space(start - 1)
        && is_group(previous_start)
        && (previous_start == 0 || !is_base64_digit(bytes[previous_start - 1]))
    {
        start = previous_start;
    }
    let end = find_wrapped_end(bytes, word);
    start..end + count_padding(bytes, end)
}
