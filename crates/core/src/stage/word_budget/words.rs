//! Splits text into the words that a model could read in it, however they are separated.

use clearwell_types::is_invisible;

/// The weight of one word. An ideograph or a symbol weighs 1.
pub(super) const WORD_WEIGHT: usize = 2;
/// A longer run of letters is weighed as several words without separators.
const MAX_WORD_LETTERS: usize = 13;
const LETTERS_PER_JOINED_WORD: usize = 6;
/// Words in a token of mixed case and digits have at least this mean length. The runs in random data are shorter.
const MIN_MEAN_RUN_LENGTH: usize = 3;
/// A random token that is shorter than this could be one word in mixed case or with digits for letters.
const MIN_RANDOM_DATA_BYTES: usize = 16;
/// Shorter runs of letters occur too often in random data to count as words there.
const MIN_EMBEDDED_WORD_LETTERS: usize = 5;
/// Random data contains pronounceable runs by chance. Each sequence of this length exempts one of them.
const RANDOM_BYTES_PER_EXEMPTION: usize = 48;
const MAX_SAVED_EXEMPTIONS: usize = 8;
/// Irregular case and digits make words resemble random data. Windows of this many letters are tested for that.
const WINDOW_LETTERS: usize = 24;
/// These letters are a third of random data, and less than a tenth of English text.
const RARE_LETTERS: &[u8] = b"bjkqvwxyz";
const MAX_RARE_LETTERS_PER_WINDOW: usize = 3;
/// Distinguishes words from hexadecimal numbers and from the padding of encoded data.
const MIN_DISTINCT_CONSONANTS_AFTER_F: usize = 4;

/// One occurrence of a word.
#[derive(Clone, Copy)]
pub(super) struct Word {
    /// Identifies the word regardless of case.
    pub hash: u64,
    pub weight: usize,
    pub is_single_letter: bool,
    pub exemption: Option<Exemption>,
}

/// The reason that a word is not charged. Its repetitions are still limited.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Exemption {
    /// The word follows enough random data to have occurred by chance.
    RandomData,
    /// An earlier link has the same target.
    RepeatedLink,
    /// The word must be kept however often it occurs, as in a directory that many links share.
    Retained,
}

/// The random data that precedes a token.
#[derive(Default)]
struct RandomData {
    /// The length that has not yet exempted a word.
    byte_count: usize,
    /// The last letters in lowercase. Digits that resemble vowels are replaced by them.
    window: [u8; WINDOW_LETTERS],
    window_length: usize,
}

impl RandomData {
    fn create_word(&mut self, letters: &[u8]) -> Word {
        let is_exempt = self.byte_count >= RANDOM_BYTES_PER_EXEMPTION && letters.len() <= MAX_WORD_LETTERS;
        self.byte_count -= if is_exempt { RANDOM_BYTES_PER_EXEMPTION } else { 0 };
        Word { exemption: is_exempt.then_some(Exemption::RandomData), ..Word::from_ascii(letters) }
    }

    /// Appends `byte`. If it completes a window with the letter frequencies of prose, visits the window as words.
    fn push_byte(&mut self, byte: u8, visit: &mut impl FnMut(Word)) {
        self.byte_count = (self.byte_count + 1).min(MAX_SAVED_EXEMPTIONS * RANDOM_BYTES_PER_EXEMPTION);
        self.window[self.window_length] = match byte {
            b'0' => b'o',
            b'1' => b'i',
            b'3' => b'e',
            b'4' => b'a',
            _ if byte.is_ascii_digit() => return,
            _ => byte.to_ascii_lowercase(),
        };
        self.window_length = (self.window_length + 1) % WINDOW_LETTERS;
        if self.window_length == 0 && resembles_prose(&self.window) {
            self.byte_count = self.byte_count.saturating_sub(WINDOW_LETTERS);
            let window = self.window;
            window.chunks(LETTERS_PER_JOINED_WORD).for_each(|letters| visit(self.create_word(letters)));
        }
    }
}

fn resembles_prose(letters: &[u8]) -> bool {
    letters.iter().filter(|letter| RARE_LETTERS.contains(letter)).count() <= MAX_RARE_LETTERS_PER_WINDOW
        && is_pronounceable(letters)
        && b"ghlmnprst".iter().filter(|letter| letters.contains(letter)).count() >= MIN_DISTINCT_CONSONANTS_AFTER_F
}

impl Word {
    fn from_characters(characters: impl Iterator<Item = char>) -> Self {
        // The parameters of 64-bit FNV-1a.
        let (mut hash, mut length) = (0xcbf2_9ce4_8422_2325_u64, 0_usize);
        for c in characters {
            (hash, length) = ((hash ^ u64::from(c)).wrapping_mul(0x100_0000_01b3), length + 1);
        }
        let word_count = if length > MAX_WORD_LETTERS { length.div_ceil(LETTERS_PER_JOINED_WORD) } else { 1 };
        Self { hash, weight: word_count * WORD_WEIGHT, is_single_letter: length == 1, exemption: None }
    }

    pub fn from_ascii(letters: &[u8]) -> Self {
        Self::from_characters(letters.iter().map(|byte| char::from(byte | 0x20)))
    }
}

pub(super) fn collect_words(text: &str) -> Vec<Word> {
    let mut words = Vec::new();
    for_each_word(text, |word| words.push(word));
    words
}

/// Calls `visit` on each word of `text`. Numbers, hashes and random identifiers are not words.
pub(super) fn for_each_word(text: &str, mut visit: impl FnMut(Word)) {
    let (bytes, mut offset, mut random_data) = (text.as_bytes(), 0, RandomData::default());
    while let Some(&first_byte) = bytes.get(offset) {
        if first_byte.is_ascii_alphanumeric() {
            let length = bytes[offset..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
            if bytes.get(offset + length).is_none_or(u8::is_ascii) || !text[offset + length..].starts_with(is_letter) {
                visit_ascii_token(&bytes[offset..offset + length], &mut random_data, &mut visit);
                offset += length;
                continue;
            }
        } else if first_byte.is_ascii() {
            offset += 1;
            continue;
        }
        offset += visit_unicode_token(&text[offset..], &mut visit);
    }
}

/// Returns whether `c` is a letter of a script that separates its words. Ideographs and syllables follow U+2E80.
fn is_letter(c: char) -> bool {
    c < '\u{2e80}' && c.is_alphabetic() && !is_invisible(c)
}

/// Visits the word, ideograph or symbol at the start of `text`, and returns its length in bytes.
fn visit_unicode_token(text: &str, visit: &mut impl FnMut(Word)) -> usize {
    let length = text.find(|c: char| !is_letter(c) && !c.is_ascii_digit()).unwrap_or(text.len());
    if length > 0 {
        visit(Word::from_characters(text[..length].chars().flat_map(char::to_lowercase)));
        return length;
    }
    let c = text.chars().next().unwrap_or_default();
    if !c.is_whitespace() && !is_invisible(c) {
        visit(Word { weight: 1, is_single_letter: false, ..Word::from_characters(std::iter::once(c)) });
    }
    c.len_utf8()
}

/// Visits the words of an alphanumeric `token`, and appends the rest of it to `random_data`.
fn visit_ascii_token(token: &[u8], random_data: &mut RandomData, visit: &mut impl FnMut(Word)) {
    if token[0].is_ascii_alphabetic() && token[1..].iter().all(u8::is_ascii_lowercase) {
        return visit(random_data.create_word(token));
    }
    if token.iter().all(u8::is_ascii_hexdigit) && token.iter().any(u8::is_ascii_digit) {
        return;
    }
    // A run ends where digits start or end, and before the capital of a camel case word.
    let iter_runs = || {
        token.chunk_by(|left, right| {
            left.is_ascii_digit() == right.is_ascii_digit()
                && !(left.is_ascii_lowercase() && right.is_ascii_uppercase())
        })
    };
    let letter_runs = iter_runs().filter(|run| !run[0].is_ascii_digit());
    let case_change_count =
        token.array_windows().filter(|[left, right]| left.is_ascii_uppercase() && right.is_ascii_lowercase()).count();
    let letter_count: usize = letter_runs.clone().map(<[u8]>::len).sum();
    let pronounceable_letter_count: usize = letter_runs
        .clone()
        .filter(|run| run.len() >= MIN_MEAN_RUN_LENGTH && is_pronounceable(run))
        .map(<[u8]>::len)
        .sum();
    let run_count = letter_runs.clone().count().max(case_change_count);
    if run_count == 1
        || letter_count >= run_count * MIN_MEAN_RUN_LENGTH && pronounceable_letter_count * 3 >= letter_count * 2
    {
        return letter_runs.for_each(|run| visit(random_data.create_word(run)));
    }
    if token.len() < MIN_RANDOM_DATA_BYTES && is_pronounceable(token) {
        return visit(random_data.create_word(token));
    }
    for run in iter_runs() {
        let has_regular_case = run[1..].iter().all(u8::is_ascii_lowercase) || run.iter().all(u8::is_ascii_uppercase);
        if run.len() >= MIN_EMBEDDED_WORD_LETTERS && has_regular_case && is_pronounceable(run) {
            visit(random_data.create_word(run));
        } else {
            run.iter().for_each(|&byte| random_data.push_byte(byte, visit));
        }
    }
}

/// Returns whether at least a quarter of `letters` are vowels, or digits that resemble vowels.
fn is_pronounceable(letters: &[u8]) -> bool {
    letters.iter().filter(|&&byte| b"aeiouy0134".contains(&(byte | 0x20))).count() * 4 >= letters.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count_words(text: &str) -> usize {
        collect_words(text).iter().map(|word| word.weight).sum::<usize>() / WORD_WEIGHT
    }

    #[test]
    fn word_count_is_independent_of_the_separator() {
        for text in [
            "heron pelican heron pelican",
            "heronPelicanHeronPelican",
            "heron1pelican22heron3pelican",
            "HERON_PELICAN_HERON_PELICAN",
            "heronpelicanheronpelican",
            "h3r0n-p3l1c4n-hErOn-pElIcAn",
            "цапля-пеликан-цапля-пеликан",
            "苍鹭鹈鹕苍鹭鹈鹕",
        ] {
            assert_eq!(count_words(text), 4, "{text}");
        }
    }

    #[test]
    fn numbers_and_hashes_are_not_words() {
        assert_eq!(count_words("2024/05/06/26a5c67f-1a30-486b-bb90-b523ad38d5a0/x7Kq2Zp9Lm4Vb8Nc1Rt6"), 0);
    }
}
