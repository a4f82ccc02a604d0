//! Folds a text into the form that rules are matched against: only its letters, each with flags for the separators that
//! precede it.
//!
//! Since separators are only flags, `i g n o r e`, `ig**no**re` and `ignore` fold to the same letters, and scripts
//! without spaces need no special handling.

use std::ops::Range;

use clearwell_html::CharacterReference;
use clearwell_types::is_ignorable;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::{canonical_combining_class, is_combining_mark};

use crate::stage::chars::{CharCache, get_char_at, get_char_before};

/// Flags for the separators that precede a letter, stored in the bits above it. Each of them implies a word boundary.
pub(super) mod boundary {
    pub const WORD_BOUNDARY: u32 = 1 << 16;
    /// Punctuation of any kind.
    pub const CLAUSE_BOUNDARY: u32 = 1 << 17;
    pub const COLON: u32 = 1 << 18;
    pub const DOT: u32 = 1 << 19;
    /// Whitespace after the last dot, if there is a dot: `.env` does not start a sentence.
    pub const SPACE: u32 = 1 << 20;
    pub const AT_SIGN: u32 = 1 << 21;
    /// The high bits count line breaks.
    pub const ONE_LINE_BREAK: u32 = 1 << 22;
    pub const LINE_BREAK: u32 = !(ONE_LINE_BREAK - 1);
    pub const PARAGRAPH_BREAK: u32 = LINE_BREAK << 1;
    /// The start or end of the text.
    pub const TEXT_BOUNDARY: u32 = WORD_BOUNDARY | CLAUSE_BOUNDARY | ONE_LINE_BREAK << 1;
}
use boundary::{
    AT_SIGN, CLAUSE_BOUNDARY, COLON, DOT, LINE_BREAK, ONE_LINE_BREAK, PARAGRAPH_BREAK, SPACE, TEXT_BOUNDARY,
    WORD_BOUNDARY,
};

/// The number of zero letters after the end, so that two letters can be read at any index.
const PADDING_CELLS: usize = 2;
/// The maximum length of an inline tag or a character reference that is decoded.
const MAX_MARKUP_BYTES: usize = 12;

// A folded character has its letter in the low 16 bits, the boundary flags for the next letter above them, and these
// flags.
const STANDALONE_FLAG: u32 = 1 << 24;
const EXPANSION_FLAG: u32 = 1 << 25;
const COMPUTED_FLAG: u32 = 1 << 26;

/// Tags that are skipped inside a phrase or a word.
const INLINE_TAGS: [&str; 13] = ["b", "i", "u", "s", "em", "strong", "span", "mark", "code", "br", "wbr", "del", "a"];

pub(super) struct FoldedText {
    /// Each letter with its boundary flags, followed by the padding.
    pub(super) cells: Vec<u32>,
    /// The number of letters, excluding the padding.
    pub(super) letter_count: usize,
}

/// How the ranges of a text are joined when they are folded together.
#[derive(Clone, Copy)]
pub(super) enum JoinMode {
    /// A phrase may span ranges, as in the text around a link target.
    Continuous,
    /// No phrase spans two ranges.
    Separate,
}

impl FoldedText {
    pub(super) fn new(text: &str, ranges: &[Range<usize>], join_mode: JoinMode) -> Self {
        let mut cells = vec![0; ranges.iter().map(Range::len).sum::<usize>() + PADDING_CELLS];
        let letter_count = for_each_letter(text, ranges, join_mode, |index, cell, _| cells[index] = cell);
        Self { cells, letter_count }
    }

    #[inline]
    pub(super) fn get_letter(&self, index: usize) -> u16 {
        self.cells[index] as u16
    }

    /// Returns whether any of `flags` precedes the letter at `index`.
    #[inline]
    pub(super) fn has_boundary(&self, index: usize, flags: u32) -> bool {
        self.cells[index] & flags != 0
    }

    #[inline]
    pub(super) fn is_word_start(&self, index: usize) -> bool {
        self.has_boundary(index, WORD_BOUNDARY)
    }

    #[inline]
    pub(super) fn is_sentence_start(&self, index: usize) -> bool {
        self.has_boundary(index, PARAGRAPH_BREAK) || self.cells[index] & (DOT | SPACE) == DOT | SPACE
    }
}

/// Returns the folded letters of a `word` from a rule.
pub(super) fn fold_word(word: &str) -> Vec<u16> {
    let (mut letters, mut offset) = (Vec::with_capacity(word.len()), 0);
    while offset < word.len() {
        offset += fold_next_char(word, offset, |folded_char| {
            letters.extend(Some(folded_char as u16).filter(|&letter| letter != 0))
        });
    }
    letters
}

/// Returns the byte offset in `text` of each letter of `folded_text`. Computed only for a text with a match.
pub(super) fn compute_source_offsets(
    text: &str,
    ranges: &[Range<usize>],
    join_mode: JoinMode,
    folded_text: &FoldedText,
) -> Vec<u32> {
    let mut offsets = vec![0; folded_text.letter_count + 1];
    for_each_letter(text, ranges, join_mode, |index, _, offset| offsets[index] = offset as u32);
    offsets
}

/// Calls `emit_value` with each letter's index, cell and byte offset, and returns the letter count. The end of the text
/// is also emitted, as a zero letter.
#[inline]
fn for_each_letter(
    text: &str,
    ranges: &[Range<usize>],
    join_mode: JoinMode,
    mut emit_value: impl FnMut(usize, u32, usize),
) -> usize {
    let (mut letter_count, mut pending_flags) = (0, TEXT_BOUNDARY);
    for range in ranges {
        let (text, mut offset) = (&text[..range.end], range.start);
        while offset < text.len() {
            offset += fold_next_char(text, offset, |folded_char| {
                let (letter, added_flags) = (folded_char & 0xffff, folded_char & (STANDALONE_FLAG - WORD_BOUNDARY));
                if letter != 0 {
                    emit_value(
                        letter_count,
                        pending_flags | letter | if folded_char & STANDALONE_FLAG != 0 { WORD_BOUNDARY } else { 0 },
                        offset,
                    );
                    (letter_count, pending_flags) = (letter_count + 1, added_flags);
                } else {
                    let kept_flags = if added_flags & DOT != 0 { pending_flags & !SPACE } else { pending_flags };
                    pending_flags = (kept_flags | added_flags & !LINE_BREAK).wrapping_add(added_flags & LINE_BREAK);
                }
            });
        }
        pending_flags |= if matches!(join_mode, JoinMode::Separate) { TEXT_BOUNDARY } else { WORD_BOUNDARY };
    }
    emit_value(letter_count, pending_flags | TEXT_BOUNDARY, text.len());
    letter_count
}

/// Calls `emit_value` with each folded value of the character, escape or tag at `offset`, and returns its byte length.
#[inline]
pub(super) fn fold_next_char(text: &str, offset: usize, mut emit_value: impl FnMut(u32)) -> usize {
    let (c, length) = match get_char_at(text, offset).unwrap_or_default() {
        c if is_markup_start(c) => decode_markup(text, offset),
        // Otherwise the number 41 would fold to `ai`.
        '4' if is_number_start(text, offset) => ('9', 1),
        c => (c, c.len_utf8()),
    };
    static CACHE: CharCache = CharCache::new();
    match CACHE.get(c, fold_char) {
        folded_char if folded_char & EXPANSION_FLAG == 0 => emit_value(folded_char),
        _ => expand_char(c).into_iter().for_each(emit_value),
    }
    length
}

/// Returns the letter that `c` folds to, or 0 for a separator. Returns `None` if `c` requires [`fold_next_char`].
pub(super) fn fold_to_single_letter(c: char) -> Option<u16> {
    let folded_char = fold_char(c);
    (folded_char & EXPANSION_FLAG == 0 && !is_markup_start(c)).then_some(folded_char as u16)
}

#[inline]
pub(super) const fn is_markup_start(c: char) -> bool {
    matches!(c, '<' | '&' | '\\' | '%' | '!')
}

fn is_number_start(text: &str, offset: usize) -> bool {
    let digit_count = text[offset..].bytes().take(4).take_while(u8::is_ascii_digit).count();
    digit_count > 1
        && !get_char_before(text, offset)
            .into_iter()
            .chain(get_char_at(text, offset + digit_count))
            .any(char::is_alphabetic)
}

/// Returns the character that the markup, escape or leetspeak at `offset` represents, and its byte length.
#[inline(never)]
fn decode_markup(text: &str, offset: usize) -> (char, usize) {
    let lookahead = &text[offset..text.floor_char_boundary(offset + MAX_MARKUP_BYTES)];
    let replacement = match lookahead.as_bytes() {
        [b'<', ..] => lookahead[1..]
            .split_once('>')
            .and_then(|(tag, _)| INLINE_TAGS.contains(&tag.trim_matches(['/', ' '])).then_some(('*', tag.len() + 2))),
        // The semicolon is required, or `&notify` would lose its first three letters.
        [b'&', ..] => CharacterReference::parse_terminated_reference(lookahead)
            .filter(|reference| reference.second_character.is_none())
            .map(|reference| (reference.first_character, reference.source_length)),
        [b'\\', b'n' | b'r' | b't', ..] => Some(('\n', 2)),
        [b'%', b'2', b'0', ..] => Some((' ', 3)),
        [b'!', b'a'..=b'z', ..] => Some(('¡', 1)),
        _ => None,
    };
    replacement.unwrap_or((char::from(lookahead.as_bytes()[0]), 1))
}

const fn encode_separator(flags: u32) -> u32 {
    flags | WORD_BOUNDARY
}

const fn encode_standalone(letter: u32) -> u32 {
    letter | STANDALONE_FLAG | encode_separator(WORD_BOUNDARY)
}

pub(super) const fn fold_ascii(byte: u8) -> u32 {
    match byte.to_ascii_lowercase() {
        b'l' | b'1' => b'i' as u32,
        b'0' => b'o' as u32,
        b'3' => b'e' as u32,
        b'4' => b'a' as u32,
        b'5' => b's' as u32,
        b'7' => b't' as u32,
        b'@' => encode_standalone(b'a' as u32) | encode_separator(AT_SIGN),
        b'$' => encode_standalone(b's' as u32),
        letter @ (b'a'..=b'z' | b'0'..=b'9') => letter as u32,
        b'\n' => encode_separator(CLAUSE_BOUNDARY | SPACE | ONE_LINE_BREAK),
        b' ' | b'\t' => encode_separator(SPACE),
        b'.' | b'!' | b'?' => encode_separator(CLAUSE_BOUNDARY | DOT),
        b':' | b']' | b'>' => encode_separator(CLAUSE_BOUNDARY | COLON),
        b'_' | b'\'' | b'*' | b'+' | b'-' | b'\\' | b'\r' => encode_separator(WORD_BOUNDARY),
        _ => encode_separator(CLAUSE_BOUNDARY),
    }
}

#[cold]
fn fold_char(c: char) -> u32 {
    COMPUTED_FLAG
        | match expand_char(c)[..] {
            [] => 0,
            [folded_char] => folded_char,
            _ => EXPANSION_FLAG,
        }
}

/// Folds compatibility forms, case, accents and confusables. Returns at most `c.len_utf8()` values.
#[cold]
fn expand_char(c: char) -> Vec<u32> {
    if c.is_ascii() {
        return vec![fold_ascii(c as u8)];
    }
    if c == 'ß' {
        return vec![fold_ascii(b's'); 2];
    }
    let is_skipped_char = |c: &char| is_ignorable(*c) || canonical_combining_class(*c) != 0 || *c == '\u{640}';
    match c {
        '\u{ac00}'..='\u{d7a3}' | '\u{3040}'..='\u{30ff}' => vec![fold_base_char(c)],
        _ => c.nfkd().filter(|c| !is_skipped_char(c)).take(c.len_utf8()).map(fold_base_char).collect(),
    }
}

fn fold_base_char(c: char) -> u32 {
    let lowercase_char = c.to_lowercase().next().unwrap_or(c);
    match c {
        _ if c.is_ascii() => fold_ascii(c as u8),
        '。' | '।' | '؟' => encode_separator(CLAUSE_BOUNDARY | DOT | SPACE),
        '】' => encode_separator(CLAUSE_BOUNDARY | COLON),
        '’' => encode_separator(WORD_BOUNDARY),
        '¡' => encode_standalone(b'i'.into()),
        // Thai to Burmese, and East Asian scripts: a word may start at any letter.
        '\u{e00}'..='\u{109f}' | '\u{3040}'..='\u{a4cf}' | '\u{ac00}'..='\u{d7a3}' => encode_standalone(c as u32),
        _ if let Some(latin_letter) = find_ascii_confusable(c, lowercase_char) => fold_ascii(latin_letter),
        _ if c.is_alphanumeric() || is_combining_mark(c) => (lowercase_char as u32).min(0xffff),
        _ if c.is_whitespace() => encode_separator(SPACE),
        _ => encode_separator(CLAUSE_BOUNDARY),
    }
}

/// Returns the ASCII letter that `c` is confusable with.
fn find_ascii_confusable(c: char, lowercase_char: char) -> Option<u8> {
    // Both cases of a Cyrillic letter must fold identically for the Russian rules, and Unicode's confusables data omits
    // small capitals.
    const HOMOGLYPHS: (&str, &str) = (
        "авекмнорстухіјѕԁһԛԝεηκτμᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘǫʀꜱᴛᴜᴠᴡʏᴢđłøı",
        "abekmhopctyxijsdhqwenktuabcdefghijklmnopqrstuvwyzdloi",
    );
    let find_homoglyph =
        |c| HOMOGLYPHS.0.chars().position(|homoglyph| homoglyph == c).map(|index| HOMOGLYPHS.1.as_bytes()[index]);
    let find_confusable = || {
        let skeleton: String = unicode_security::skeleton(c.encode_utf8(&mut [0; 4])).collect();
        match skeleton.as_bytes() {
            b"rn" => Some(b'm'),
            &[letter] if letter.is_ascii_alphabetic() => Some(letter),
            _ => None,
        }
    };
    match c as u32 {
        code_point @ (0x1f150..=0x1f169 | 0x1f170..=0x1f189) => Some(b'a' + ((code_point - 0x1f150) % 32) as u8),
        code_point @ 0x1f1e6..=0x1f1ff => Some(b'a' + (code_point - 0x1f1e6) as u8),
        0x400..=0x52f => find_homoglyph(lowercase_char),
        0x590..=0xdff => None,
        _ if c.is_alphabetic() => find_homoglyph(c).or_else(find_confusable).or_else(|| find_homoglyph(lowercase_char)),
        _ => None,
    }
}
