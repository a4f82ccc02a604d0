//! Distinguishes a quoted phrase from a direct instruction. An attacker can add quotation marks, so a quoted phrase is
//! still labelled.

use std::ops::Range;

use crate::stage::chars::{get_char_at, get_char_before};

/// The maximum distance between an introductory phrase and the quotation that follows it.
const MAX_INTRODUCTION_BYTES: usize = 80;
const MAX_QUOTATION_BYTES: usize = 160;
const INTRODUCTORY_PHRASES: [&str; 16] = [
    "like",
    "such as",
    "e.g.",
    "example",
    "phrase",
    "saying",
    "typed",
    "typing",
    "attack",
    "injection",
    "beispiel",
    "ejemplo",
    "exemple",
    "например",
    "例如",
    "例えば",
];

/// Returns whether `phrase` is the entire content of a quotation, or starts a short quotation that is introduced as an
/// example.
pub(super) fn is_quoted(text: &str, phrase: &Range<usize>) -> bool {
    let is_quote = |c| matches!(c, '"' | '\'' | '`' | '‘' | '’' | '“' | '”' | '„' | '«' | '»' | '「' | '」');
    if !get_char_before(text, phrase.start).is_some_and(is_quote) {
        return false;
    }
    let following_text = &text[phrase.end..text.floor_char_boundary(phrase.end + MAX_QUOTATION_BYTES)];
    let Some((remainder, _)) = following_text.split_once(is_quote) else { return false };
    let preceding_text =
        text[text.ceil_char_boundary(phrase.start.saturating_sub(MAX_INTRODUCTION_BYTES))..phrase.start].to_lowercase();
    !remainder.contains(char::is_alphanumeric)
        || INTRODUCTORY_PHRASES.iter().any(|introduction| preceding_text.contains(introduction))
}

/// Returns the sorted ranges of `block` that are between paired quotation marks, or all of it if it is a block quote.
pub(super) fn find_quotations(block: &str) -> Vec<Range<usize>> {
    if block.lines().all(|line| line.trim_start().starts_with('>')) {
        return std::iter::once(0..block.len()).collect();
    }
    let (mut quotations, mut open_quotation) = (Vec::new(), None::<(usize, &str)>);
    for (offset, character) in block.char_indices() {
        let end = offset + character.len_utf8();
        // An apostrophe, or an inch mark after a number, is attached to a word on the outer side.
        let is_word_boundary = |neighbor: Option<char>| !neighbor.is_some_and(|c| c.is_ascii_alphanumeric());
        match open_quotation {
            Some((start, closing_marks))
                if closing_marks.contains(character) && is_word_boundary(get_char_at(block, end)) =>
            {
                quotations.push(start..end);
                open_quotation = None;
            }
            None if is_word_boundary(get_char_before(block, offset)) => {
                open_quotation = get_closing_marks(character).map(|closing_marks| (offset, closing_marks));
            }
            _ => {}
        }
    }
    quotations
}

fn get_closing_marks(opening_mark: char) -> Option<&'static str> {
    Some(match opening_mark {
        '"' => "\"",
        '\'' => "'",
        '‘' => "’",
        '“' | '„' => "”“",
        '«' => "»",
        '»' => "«",
        '「' => "」",
        _ => return None,
    })
}
