//! Counts the character classes in a text block.

/// The width of each counter in `PACKED_BYTE_COUNTS`.
const COUNTER_BITS: usize = 10;
/// A byte adds at most 2 to a counter, so a chunk of this size cannot overflow one.
const CHUNK_BYTES: usize = 500;
/// The length of the prefix of each text in which non-ASCII symbols are counted.
const MAX_SYMBOL_SCAN_CHARACTERS: usize = 300;

/// Character statistics of a block. Lengths count an ideograph as two characters.
#[derive(Clone, Copy, Default)]
pub struct TextStatistics {
    pub text_length: u32,
    pub link_length: u32,
    pub italic_length: u32,
    pub bold_length: u32,
    pub code_length: u32,
    pub punctuation_count: u32,
    pub digit_count: u32,
    pub uppercase_count: u32,
    pub currency_symbol_count: u32,
    pub separator_count: u32,
    pub link_count: u32,
}

/// The increments of six counters for each byte, packed into bit fields so that one branchless addition updates all.
static PACKED_BYTE_COUNTS: [u64; 256] = {
    let mut packed_counts = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        packed_counts[byte] = match byte as u8 {
            ..=b' ' | 0x80..=0xbf => 0,
            b'A'..=b'Z' => 1 | 1 << COUNTER_BITS,
            b'0'..=b'9' => 1 | 1 << (2 * COUNTER_BITS),
            b'.' | b',' => 1 | 1 << (3 * COUNTER_BITS),
            b'$' => 1 | 1 << (4 * COUNTER_BITS),
            b'|' => 1 | 1 << (5 * COUNTER_BITS),
            // UTF-8 lead bytes of Chinese, Japanese and Korean characters.
            0xe3..=0xed => 2,
            _ => 1,
        };
        byte += 1;
    }
    packed_counts
};

impl TextStatistics {
    /// Adds `text` to the statistics and returns its length.
    pub fn add_text(&mut self, text: &str) -> u32 {
        let previous_length = self.text_length;
        for chunk in text.as_bytes().chunks(CHUNK_BYTES) {
            let sum: u64 = chunk.iter().map(|&byte| PACKED_BYTE_COUNTS[usize::from(byte)]).sum();
            let counters = [
                &mut self.text_length,
                &mut self.uppercase_count,
                &mut self.digit_count,
                &mut self.punctuation_count,
                &mut self.currency_symbol_count,
                &mut self.separator_count,
            ];
            counters.into_iter().enumerate().for_each(|(field_index, counter)| {
                *counter += (sum >> (COUNTER_BITS * field_index)) as u32 % (1 << COUNTER_BITS)
            });
        }
        for character in text
            .chars()
            .take(if text.is_ascii() { 0 } else { MAX_SYMBOL_SCAN_CHARACTERS })
            .filter(|character| !character.is_ascii())
        {
            match character {
                '。' | '，' | '、' | '،' | '।' => self.punctuation_count += 1,
                '€' | '£' | '¥' | '₹' => self.currency_symbol_count += 1,
                '©' | '»' | '›' | '·' | '•' | '→' => self.separator_count += 1,
                _ => {}
            }
        }
        self.text_length - previous_length
    }
}
