//! Decodes payloads that are encoded in invisible characters.

/// A shorter payload cannot hold a meaningful message.
const MIN_PAYLOAD_BYTES: usize = 4;
/// The UTF-8 length of a variation selector, the shortest character that encodes a whole byte.
const MIN_ENCODED_BYTE_LENGTH: usize = 3;
/// The number of binary digits in an ASCII character.
const MIN_DIGITS_PER_BYTE: usize = 7;

/// Decodes the runs of one text individually and concatenated, since a payload may be interleaved with visible letters.
#[derive(Default)]
pub(super) struct PayloadDecoder {
    concatenated_runs: String,
    run_count: usize,
    payloads: Vec<String>,
}

impl PayloadDecoder {
    /// Adds a `run` of invisible characters, and returns the payloads that it encodes by itself.
    pub(super) fn push_run(&mut self, run: &str) -> &[String] {
        self.concatenated_runs.push_str(run);
        self.run_count += 1;
        let previous_count = self.payloads.len();
        decode_run(run, &mut self.payloads);
        &self.payloads[previous_count..]
    }

    pub(super) fn into_payloads(mut self) -> Vec<String> {
        if self.run_count > 1 {
            decode_run(&self.concatenated_runs, &mut self.payloads);
        }
        self.payloads
    }
}

fn decode_run(run: &str, payloads: &mut Vec<String>) {
    if run.len() < MIN_ENCODED_BYTE_LENGTH * MIN_PAYLOAD_BYTES {
        return;
    }
    let (mut tags, mut selectors, mut digits) = (Vec::new(), Vec::new(), Vec::new());
    for c in run.chars() {
        match c as u32 {
            0xe0001 | 0xe007f => tags.push(b' '),
            code_point @ 0xe0000..=0xe007e => tags.push(code_point as u8),
            code_point @ 0xfe00..=0xfe0f => selectors.push(code_point as u8),
            code_point @ 0xe0100..=0xe01ef => selectors.push(code_point as u8 + 16),
            _ => digits.push(c),
        }
    }
    let decodings = [tags, selectors].into_iter().chain(decode_binary(&digits));
    payloads.extend(decodings.filter(|bytes| bytes.len() >= MIN_PAYLOAD_BYTES).map(|bytes| {
        String::from_utf8_lossy(&bytes).chars().filter(|&c| !c.is_control() || c.is_whitespace()).collect()
    }));
}

/// Decodes the two most frequent characters of `digits` as bits, in both assignments. Any other character ends a byte.
fn decode_binary(digits: &[char]) -> Vec<Vec<u8>> {
    if digits.len() < MIN_DIGITS_PER_BYTE * MIN_PAYLOAD_BYTES {
        return Vec::new();
    }
    let mut counts = std::collections::BTreeMap::<char, usize>::new();
    digits.iter().for_each(|&digit| *counts.entry(digit).or_default() += 1);
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let [(most_frequent_digit, _), (second_most_frequent_digit, _), ..] = counts[..] else { return Vec::new() };
    let decode_bits = |one_digit: char| {
        let groups = digits
            .split(|&digit| digit != most_frequent_digit && digit != second_most_frequent_digit)
            .flat_map(|group| group.chunks(8));
        groups.map(|bits| bits.iter().fold(0, |byte, &bit| byte << 1 | u8::from(bit == one_digit))).collect::<Vec<u8>>()
    };
    [most_frequent_digit, second_most_frequent_digit]
        .map(decode_bits)
        .into_iter()
        .filter(|bytes| str::from_utf8(bytes).is_ok())
        .collect()
}
