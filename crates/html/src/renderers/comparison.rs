//! Compares two renderings of one DOM, by text node and word.

use std::ops::Range;

use smallvec::SmallVec;

use crate::Map;
use crate::dom::NodeId;
use crate::frame::{FrameId, Frames};

/// The words of a visible text frame that are not legible in another rendering.
pub struct IllegibleText {
    pub frame: FrameId,
    /// Byte ranges in the frame's text, in ascending order.
    pub word_ranges: Vec<Range<usize>>,
    pub has_legible_word: bool,
}

/// A multiset of words.
#[derive(Default)]
pub struct WordCounts<'a>(Map<&'a str, usize>);

impl<'a> FromIterator<&'a str> for WordCounts<'a> {
    fn from_iter<I: IntoIterator<Item = &'a str>>(words: I) -> Self {
        let mut counts = Self::default();
        words.into_iter().for_each(|word| *counts.0.entry(word).or_default() += 1);
        counts
    }
}

impl WordCounts<'_> {
    /// Removes one occurrence of `word`, and returns whether there was one.
    pub fn remove_word(&mut self, word: &str) -> bool {
        self.0.get_mut(word).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
    }
}

impl IllegibleText {
    pub fn iter_words<'a>(&self, frames: &'a Frames) -> impl Iterator<Item = &'a str> {
        self.word_ranges.iter().map(|range| &frames[self.frame].text[range.clone()])
    }
}

/// Returns the words of the visible texts among `ids` that are not legible in `other_frames`. White space is ignored.
pub fn find_illegible_texts(
    frames: &Frames,
    ids: impl Iterator<Item = FrameId>,
    other_frames: &Frames,
) -> Vec<IllegibleText> {
    // An element has one text for each of its pseudo-elements.
    let mut other_texts: Map<NodeId, SmallVec<&str, 1>> = Map::default();
    for frame in other_frames.entries.iter().filter(|frame| frame.is_visible_text()) {
        other_texts.entry(frame.node).or_default().push(&*frame.text);
    }
    let compare_text = |id: FrameId| {
        let text = &*frames[id].text;
        let other_texts = other_texts.get(&frames[id].node).map_or(&[][..], |texts| texts);
        if other_texts.contains(&text) {
            return None;
        }
        let mut legible_words: WordCounts = other_texts.iter().flat_map(|text| text.split_whitespace()).collect();
        let mut result = IllegibleText { frame: id, word_ranges: Vec::new(), has_legible_word: false };
        for word in text.split_whitespace() {
            if legible_words.remove_word(word) {
                result.has_legible_word = true;
            } else {
                let start = word.as_ptr().addr() - text.as_ptr().addr();
                result.word_ranges.push(start..start + word.len());
            }
        }
        (!result.word_ranges.is_empty()).then_some(result)
    };
    ids.filter(|&id| frames[id].is_visible_text()).filter_map(compare_text).collect()
}

/// Keeps the words of `texts` that are also in `other_texts`, and returns whether any other word was removed. Both
/// lists are sorted by frame.
pub fn intersect_texts(texts: &mut Vec<IllegibleText>, other_texts: &[IllegibleText]) -> bool {
    let mut has_removed_word = false;
    texts.retain_mut(|text| {
        let index = other_texts.binary_search_by_key(&text.frame, |other| other.frame);
        let other_ranges = index.map_or(&[][..], |index| &other_texts[index].word_ranges);
        let word_count = text.word_ranges.len();
        text.word_ranges.retain(|range| other_ranges.binary_search_by_key(&range.start, |other| other.start).is_ok());
        let is_reduced = text.word_ranges.len() < word_count;
        text.has_legible_word |= is_reduced;
        has_removed_word |= is_reduced;
        !text.word_ranges.is_empty()
    });
    has_removed_word
}
