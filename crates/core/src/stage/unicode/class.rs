//! Classifies characters by the processing that they require.

use std::ops::Range;

use clearwell_types::is_ignorable;
use unicode_normalization::char::{canonical_combining_class, compose, is_combining_mark};
use unicode_normalization::{IsNormalized, is_nfc_quick};

use crate::stage::chars::{CharCache, find_byte, find_run_end};

/// The maximum number of consecutive combining marks that need no further check.
pub(super) const MAX_UNCHECKED_MARKS: usize = 5;
/// The number of bytes that are decoded as characters before the block search resumes.
const CLASSIFICATION_CHUNK_BYTES: usize = 64;
const RUN_SEARCH_CHUNK_BYTES: usize = 48;
/// The UTF-8 lead byte of typographic punctuation, which usually occurs alone in ASCII text.
const PUNCTUATION_LEAD_BYTE: u8 = 0xe2;

/// Bit flags that describe a character or a text. For a character, the low byte is its canonical combining class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct CharClass(u32);

impl CharClass {
    pub(super) const PLAIN: Self = Self(1 << 8);
    pub(super) const CONTROL: Self = Self(1 << 9);
    pub(super) const INVISIBLE: Self = Self(1 << 10);
    /// For a character: a combining mark. For a text: more than `MAX_UNCHECKED_MARKS` consecutive marks.
    pub(super) const COMBINING_MARK: Self = Self(1 << 11);
    /// NFC normalization may change the character or text.
    pub(super) const NFC_UNSTABLE: Self = Self(1 << 12);
    /// Unstable only if the character composes with the previous one, as many Indic vowel signs can.
    const COMPOSES_WITH_PREVIOUS: Self = Self(1 << 13);
    /// For a text: it contains carriage returns, each followed by a line feed.
    pub(super) const CRLF: Self = Self(1 << 14);

    #[inline]
    pub(super) fn from_char(c: char) -> Self {
        static CACHE: CharCache = CharCache::new();
        Self(CACHE.get(c, classify_char))
    }

    pub(super) fn has_any_flag(self, flags: Self) -> bool {
        self.0 & flags.0 != 0
    }

    pub(super) const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[cold]
fn classify_char(c: char) -> u32 {
    if c.is_control() && !matches!(c, '\n' | '\r' | '\t') {
        return CharClass::CONTROL.0;
    }
    if is_ignorable(c) {
        return CharClass::INVISIBLE.0;
    }
    let combining_class = canonical_combining_class(c);
    let stability_flags = match is_nfc_quick(std::iter::once(c)) {
        IsNormalized::Yes => 0,
        // Nuktas and viramas are ordered before any accent, so they also compose only with the previous character.
        IsNormalized::Maybe if matches!(combining_class, 0 | 7 | 9) && c <= '\u{ffff}' => {
            CharClass::NFC_UNSTABLE.0 | CharClass::COMPOSES_WITH_PREVIOUS.0
        }
        _ => CharClass::NFC_UNSTABLE.0,
    };
    match stability_flags
        | u32::from(combining_class)
        | if is_combining_mark(c) { CharClass::COMBINING_MARK.0 } else { 0 }
    {
        0 => CharClass::PLAIN.0,
        flags => flags,
    }
}

/// Returns the flags of `text`; only `PLAIN` if it requires no processing.
pub(super) fn classify_text(text: &str) -> CharClass {
    let needs_inspection =
        |byte: u8| (byte >= 0x7f) | ((byte < b' ') & (byte != b'\n') & (byte != b'\r') & (byte != b'\t'));
    let carriage_returns = memchr::memchr_iter(b'\r', text.as_bytes());
    let classify_carriage_return =
        |offset: usize| if text[offset + 1..].starts_with('\n') { CharClass::CRLF } else { CharClass::CONTROL };
    let (mut text_class, mut offset) =
        (carriage_returns.map(classify_carriage_return).fold(CharClass::PLAIN, CharClass::union), 0);
    loop {
        offset = find_byte(text.as_bytes(), offset, needs_inspection);
        if offset == text.len() {
            return text_class;
        }
        // Process a chunk at a time, so that each space in non-Latin text does not restart the block search.
        let mut end = text.ceil_char_boundary(
            offset + if text.as_bytes()[offset] == PUNCTUATION_LEAD_BYTE { 1 } else { CLASSIFICATION_CHUNK_BYTES },
        );
        end = find_run_end(text, end, |c| !c.is_ascii());
        let (mut previous_char, mut previous_combining_class, mut mark_count) = ('a', 0, 0);
        for c in text[offset..end].chars() {
            let class = CharClass::from_char(c);
            if class == CharClass::PLAIN {
                (previous_combining_class, mark_count) = (0, 0);
            } else {
                let combining_class = class.0 as u8;
                mark_count = if class.has_any_flag(CharClass::COMBINING_MARK) { mark_count + 1 } else { 0 };
                text_class.0 |= class.0 & (CharClass::CONTROL.0 | CharClass::INVISIBLE.0);
                if mark_count > MAX_UNCHECKED_MARKS {
                    text_class = text_class.union(CharClass::COMBINING_MARK);
                }
                let is_nfc_unstable = class.has_any_flag(CharClass::NFC_UNSTABLE)
                    && (!class.has_any_flag(CharClass::COMPOSES_WITH_PREVIOUS)
                        || combining_class != 0 && previous_combining_class != 0
                        || compose(previous_char, c).is_some());
                if is_nfc_unstable || (combining_class != 0 && combining_class < previous_combining_class) {
                    text_class = text_class.union(CharClass::NFC_UNSTABLE);
                }
                previous_combining_class = combining_class;
            }
            previous_char = c;
        }
        offset = end;
    }
}

/// Returns the next run, at or after `offset`, of non-ASCII characters that each have one of `flags`.
pub(super) fn find_next_run(text: &str, mut offset: usize, flags: CharClass) -> Option<Range<usize>> {
    while offset < text.len() {
        offset = find_byte(text.as_bytes(), offset, |byte| byte >= 0x80);
        let end = text.ceil_char_boundary(offset + RUN_SEARCH_CHUNK_BYTES);
        if let Some(relative_offset) = text[offset..end].find(|c| CharClass::from_char(c).has_any_flag(flags)) {
            return Some(
                offset + relative_offset..find_run_end(text, offset + relative_offset, |c| {
                    CharClass::from_char(c).has_any_flag(flags)
                }),
            );
        }
        offset = end;
    }
    None
}
