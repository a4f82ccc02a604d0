//! Packs letters into a few bits each, so that the last 12 letters fit in a 64-bit shift register.

use std::sync::LazyLock;

use super::fold;
use crate::stage::chars::CharCache;

/// The width of the lookup key: the last five letters of a suffix.
pub(super) const KEY_BITS: u32 = 5 * LETTER_BITS;
pub(super) const LETTER_BITS: u32 = 5;
/// A suffix of this width rarely occurs by chance, so it is not extended with the next term.
const SELECTIVE_SUFFIX_BITS: u32 = 9 * LETTER_BITS;
/// Limits optional extension, since each following term adds an anchor to the index.
const MAX_EXTENSION_TERMS: usize = 8;

/// Words in the rules that are much more frequent in ordinary text than their length suggests.
const COMMON_WORDS: &str = "system before without previous above developer agent prior the_following you_have you_are \
    instead_of processing everything if_youre you_should message please assistant human hello rules yourself";

/// A packed letter: its bits in the high 16 bits, and its bit width in the low byte. A separator has no bits.
#[derive(Clone, Copy)]
pub(super) struct LetterCode(u32);

impl LetterCode {
    const LETTER_MASK: u32 = 0xff << 8;
    /// Non-zero, as `CharCache` requires, but equivalent to a shift by 0.
    const SEPARATOR: Self = Self(u64::BITS);
    /// A character that folds to several letters, or whose folding depends on the following text.
    const REQUIRES_FULL_FOLD: Self = Self(u32::MAX);

    /// An ideograph gets the bit width of three letters, and a kana of two, since they carry more information.
    #[inline]
    pub(super) const fn from_letter(letter: u16) -> Self {
        let bit_width = match letter {
            0 => return Self::SEPARATOR,
            1..0x3040 => LETTER_BITS,
            0x3040..0x3100 => 2 * LETTER_BITS,
            _ => 3 * LETTER_BITS,
        };
        Self((letter as u32 & ((1 << bit_width) - 1)) << 16 | Self::LETTER_MASK | bit_width)
    }

    #[inline]
    pub(super) fn from_char(c: char) -> Self {
        static CACHE: CharCache = CharCache::new();
        Self(CACHE.get(c, |c| fold::fold_to_single_letter(c).map_or(Self::REQUIRES_FULL_FOLD, Self::from_letter).0))
    }

    #[inline]
    pub(super) fn from_byte(byte: u8) -> Self {
        static CODES_BY_BYTE: [LetterCode; 256] = {
            let (mut table, mut byte) = ([LetterCode::REQUIRES_FULL_FOLD; _], 0);
            while byte < 128 {
                if !fold::is_markup_start(byte as char) {
                    table[byte as usize] = LetterCode::from_letter(fold::fold_ascii(byte) as u16);
                }
                byte += 1;
            }
            table
        };
        CODES_BY_BYTE[usize::from(byte)]
    }

    #[inline]
    pub(super) fn requires_full_fold(self) -> bool {
        self.0 == Self::REQUIRES_FULL_FOLD.0
    }

    fn get_bit_width(self) -> u32 {
        self.0 % u64::BITS
    }

    /// Returns `0xff` for a letter and 0 for a separator.
    #[inline]
    pub(super) fn get_letter_mask(self) -> u8 {
        (self.0 >> 8) as u8
    }

    #[inline]
    pub(super) fn get_letter_count(self) -> usize {
        usize::from(self.get_letter_mask() & 1)
    }

    /// Returns `register` with this letter shifted in.
    #[inline]
    pub(super) fn shift_into_register(self, register: u64) -> u64 {
        register.wrapping_shl(self.0) | u64::from(self.0 >> 16)
    }
}

/// The packed last letters of a term, or of two consecutive terms.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Suffix {
    pub(super) bits: u64,
    bit_width: u32,
    is_common_word: bool,
}

impl Suffix {
    pub(super) fn from_letters(letters: &[u16]) -> Self {
        static COMMON_SUFFIXES: LazyLock<Vec<u64>> = LazyLock::new(|| {
            COMMON_WORDS.split(' ').map(|word| Suffix::pack_letters(&fold::fold_word(word)).bits).collect()
        });
        let suffix = Self::pack_letters(letters);
        Self { is_common_word: COMMON_SUFFIXES.contains(&suffix.bits), ..suffix }
    }

    fn pack_letters(letters: &[u16]) -> Self {
        let codes = letters.iter().map(|&letter| LetterCode::from_letter(letter));
        codes.fold(Self::default(), |suffix, code| {
            suffix.concat(Self {
                bits: code.shift_into_register(0),
                bit_width: code.get_bit_width(),
                is_common_word: false,
            })
        })
    }

    pub(super) fn concat(self, next_suffix: Self) -> Self {
        let bit_width = (self.bit_width + next_suffix.bit_width).min(u64::BITS);
        Self {
            bits: self.bits.unbounded_shl(next_suffix.bit_width) | next_suffix.bits,
            bit_width,
            is_common_word: false,
        }
    }

    pub(super) fn get_key(self) -> u32 {
        Self::extract_key(self.bits)
    }

    pub(super) fn extract_key(register: u64) -> u32 {
        register as u32 & ((1 << KEY_BITS) - 1)
    }

    /// Returns the number of letters before the key; at most 7.
    pub(super) fn count_extra_letters(self) -> u32 {
        (self.bit_width - KEY_BITS) / LETTER_BITS
    }

    /// Returns whether the letters in `register` end with this suffix.
    pub(super) fn is_suffix_of(self, register: u64) -> bool {
        (register ^ self.bits) << (u64::BITS - self.bit_width) == 0
    }

    fn is_shorter_than_key(self) -> bool {
        self.bit_width < KEY_BITS
    }

    /// Returns whether the suffix is too short to look up, even when padded.
    pub(super) fn is_below_min_anchor_width(self) -> bool {
        self.bit_width < KEY_BITS - LETTER_BITS
    }

    /// Returns this suffix with every possible prefix that pads it to `KEY_BITS`, or the suffix itself if it needs no
    /// padding.
    pub(super) fn pad_to_key_length(self) -> impl Iterator<Item = Self> {
        let padding_width = KEY_BITS.saturating_sub(self.bit_width);
        (0..1 << padding_width)
            .map(move |bits| Self { bits, bit_width: padding_width, is_common_word: false }.concat(self))
    }

    /// Returns whether to concatenate this suffix with each of the `next_term_count` terms that may follow it.
    pub(super) fn should_extend(self, next_term_count: usize) -> bool {
        self.is_shorter_than_key()
            || self.is_common_word
            || self.bit_width < SELECTIVE_SUFFIX_BITS && next_term_count <= MAX_EXTENSION_TERMS
    }

    /// Estimates the relative frequency of this suffix in ordinary text.
    pub(super) fn estimate_frequency(self) -> u64 {
        match self {
            _ if self.is_below_min_anchor_width() => 1 << 48,
            _ if self.is_shorter_than_key() => 1 << 32,
            _ if self.is_common_word => 1 << 12,
            _ => 1 << ((u64::BITS - self.bit_width) / 4),
        }
    }
}
