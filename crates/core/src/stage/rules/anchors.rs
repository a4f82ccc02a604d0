//! A prefilter that finds the few ranges of a text where a pattern could match, so that only those are folded.
//!
//! Every match of a pattern contains one of its anchors: the terms of its least frequent step. A single scan keeps the
//! most recent letters in a shift register and looks them up.

use std::ops::Range;

use foldhash::HashMap;

use super::fold;
use super::pattern::Pattern;
use super::suffix::{KEY_BITS, LETTER_BITS, LetterCode, Suffix};

const KEY_FILTER_BITS: u32 = 17;
const SUFFIX_FILTER_BITS: u32 = 19;
/// The interval at which the scan saves its state.
const CHECKPOINT_INTERVAL_BYTES: usize = 64;

/// A pattern, and the number of letters before and after the end of its anchor that a match may depend on.
#[derive(Clone, Copy)]
struct AnchoredPattern {
    pattern_index: usize,
    context_lengths: (usize, usize),
}

pub(super) struct AnchorIndex {
    anchors_by_key: HashMap<u32, Vec<(Suffix, Vec<AnchoredPattern>)>>,
    /// For each key hash, one bit per length of the suffixes that end in that key. Rejects most positions.
    key_filter: Box<[u8; 1 << KEY_FILTER_BITS]>,
    /// One bit per hash of a full suffix, since many ordinary words end in the key of some anchor.
    suffix_filter: Box<[u8; 1 << (SUFFIX_FILTER_BITS - 3)]>,
    /// Indices of the patterns that have only short words, which are tried at every position.
    pub(super) unanchored_patterns: Vec<usize>,
}

/// A range of a text that may contain a match and must be folded.
pub(super) struct SearchWindow {
    pub(super) byte_range: Range<usize>,
    /// Pattern indices, each with the range of letters in the window at which a match could start.
    pub(super) candidates: Vec<(usize, Range<usize>)>,
}

/// A range of letters in which a pattern could match, starting before `anchor_end`, the end of its last anchor.
struct MatchCandidate {
    pattern_index: usize,
    letter_range: Range<usize>,
    anchor_end: usize,
}

/// The progress of the scan.
#[derive(Clone, Copy, Default)]
struct ScanState {
    offset: usize,
    letter_count: usize,
    register: u64,
}

impl AnchorIndex {
    pub(super) fn new() -> Self {
        Self {
            anchors_by_key: <_>::default(),
            key_filter: vec![0; 1 << KEY_FILTER_BITS].try_into().expect("the lengths are equal"),
            suffix_filter: vec![0; 1 << (SUFFIX_FILTER_BITS - 3)].try_into().expect("the lengths are equal"),
            unanchored_patterns: Vec::new(),
        }
    }

    pub(super) fn add_pattern(&mut self, pattern_index: usize, pattern: &Pattern) {
        let steps = pattern.iter_required_steps().map(|step| (step.collect_suffixes(), step.context_lengths));
        let rarest_step =
            steps.min_by_key(|(suffixes, _)| suffixes.iter().map(|suffix| suffix.estimate_frequency()).sum::<u64>());
        let Some((suffixes, context_lengths)) =
            rarest_step.filter(|(suffixes, _)| !suffixes.iter().any(|suffix| suffix.is_below_min_anchor_width()))
        else {
            return self.unanchored_patterns.push(pattern_index);
        };
        for suffix in suffixes.into_iter().flat_map(Suffix::pad_to_key_length) {
            self.key_filter[hash_key(suffix.bits)] |= 1 << suffix.count_extra_letters();
            let bit_index = hash_suffix(suffix.bits, suffix.count_extra_letters());
            self.suffix_filter[bit_index / 8] |= 1 << (bit_index % 8);
            let (anchors, anchored_pattern) = (
                self.anchors_by_key.entry(suffix.get_key()).or_default(),
                AnchoredPattern { pattern_index, context_lengths },
            );
            match anchors.iter_mut().find(|(existing_suffix, _)| *existing_suffix == suffix) {
                Some((_, patterns)) => patterns.push(anchored_pattern),
                None => anchors.push((suffix, vec![anchored_pattern])),
            }
        }
    }

    /// Returns the sorted, disjoint windows of `text` outside which no pattern that satisfies `is_pattern_enabled`
    /// matches in `ranges`.
    pub(super) fn find_windows(
        &self,
        text: &str,
        ranges: &[Range<usize>],
        is_pattern_enabled: impl Fn(usize) -> bool,
    ) -> Vec<SearchWindow> {
        let (mut candidates, mut last_candidate_indices) = (Vec::<MatchCandidate>::new(), HashMap::default());
        let checkpoints = self.scan_ranges(text, ranges, |ScanState { letter_count, register, .. }| {
            let anchors = self.anchors_by_key.get(&Suffix::extract_key(register)).into_iter().flatten();
            for &AnchoredPattern { pattern_index, context_lengths } in
                anchors.filter(|(suffix, _)| suffix.is_suffix_of(register)).flat_map(|(_, patterns)| patterns)
            {
                let letter_range = letter_count.saturating_sub(context_lengths.0)..letter_count + context_lengths.1;
                // Merge overlapping candidates, so that a text with many anchors does not allocate for each one.
                match last_candidate_indices.get(&pattern_index).and_then(|&index: &usize| candidates.get_mut(index)) {
                    Some(previous_candidate) if letter_range.start <= previous_candidate.anchor_end => {
                        (previous_candidate.letter_range.end, previous_candidate.anchor_end) =
                            (letter_range.end, letter_count)
                    }
                    _ if is_pattern_enabled(pattern_index) => {
                        last_candidate_indices.insert(pattern_index, candidates.len());
                        candidates.push(MatchCandidate { pattern_index, letter_range, anchor_end: letter_count });
                    }
                    _ => {}
                }
            }
        });
        let unanchored_indices =
            self.unanchored_patterns.iter().filter(|&&pattern_index| is_pattern_enabled(pattern_index));
        candidates.extend(unanchored_indices.map(|&pattern_index| MatchCandidate {
            pattern_index,
            letter_range: 0..text.len(),
            anchor_end: text.len(),
        }));
        candidates.sort_unstable_by_key(|candidate| candidate.letter_range.start);

        let (mut windows, mut window_start_letter) = (Vec::<SearchWindow>::new(), 0);
        for MatchCandidate { pattern_index, letter_range, anchor_end } in candidates {
            let start_checkpoint = checkpoints
                [..checkpoints.partition_point(|checkpoint| checkpoint.letter_count < letter_range.start)]
                .last()
                .copied()
                .unwrap_or_default();
            let end = checkpoints
                .get(checkpoints.partition_point(|checkpoint| checkpoint.letter_count <= letter_range.end))
                .map_or(text.len(), |checkpoint| checkpoint.offset);
            if windows.last().is_none_or(|window| window.byte_range.end < start_checkpoint.offset) {
                windows.push(SearchWindow { byte_range: start_checkpoint.offset..end, candidates: Vec::new() });
                window_start_letter = start_checkpoint.letter_count;
            }
            let window = windows.last_mut().expect("`windows` is not empty");
            window.byte_range.end = window.byte_range.end.max(end);
            window
                .candidates
                .push((pattern_index, letter_range.start - window_start_letter..anchor_end - window_start_letter));
        }
        windows
    }

    /// Calls `on_filter_match` after each letter that passes the filters, and returns periodic checkpoints of the scan
    /// state.
    fn scan_ranges(
        &self,
        text: &str,
        ranges: &[Range<usize>],
        mut on_filter_match: impl FnMut(ScanState),
    ) -> Vec<ScanState> {
        let (mut state, mut checkpoints, mut next_checkpoint) =
            (ScanState::default(), Vec::new(), CHECKPOINT_INTERVAL_BYTES);
        for range in ranges {
            let text = &text[..range.end];
            state.offset = range.start;
            while state.offset < text.len() {
                if state.offset >= next_checkpoint {
                    checkpoints.push(state);
                    next_checkpoint = state.offset + CHECKPOINT_INTERVAL_BYTES;
                }
                let end = text.ceil_char_boundary(next_checkpoint);
                self.skip_nonmatching_bytes(&text[..end], &mut state);
                if state.offset < end {
                    state.offset += fold::fold_next_char(text, state.offset, |folded_char| {
                        let code = LetterCode::from_letter(folded_char as u16);
                        (state.register, state.letter_count) =
                            (code.shift_into_register(state.register), state.letter_count + code.get_letter_count());
                        if self.is_filter_match(state.register, code) {
                            on_filter_match(state);
                        }
                    });
                }
            }
        }
        checkpoints
    }

    /// Advances `state` to the next character that needs the slow path. Not inlined, so that its variables stay in
    /// registers.
    #[inline(never)]
    fn skip_nonmatching_bytes(&self, text: &str, state: &mut ScanState) {
        let (mut letter_count, mut register) = (state.letter_count, state.register);
        let mut try_advance_register = |code: LetterCode| {
            let next_register = code.shift_into_register(register);
            let can_skip_letter = !code.requires_full_fold() && !self.is_filter_match(next_register, code);
            if can_skip_letter {
                (register, letter_count) = (next_register, letter_count + code.get_letter_count());
            }
            can_skip_letter
        };
        let mut offset = state.offset
            + text.as_bytes()[state.offset..]
                .iter()
                .take_while(|&&byte| try_advance_register(LetterCode::from_byte(byte)))
                .count();
        if text.as_bytes().get(offset).is_some_and(|byte| !byte.is_ascii()) {
            offset = text[offset..]
                .find(|c| !try_advance_register(LetterCode::from_char(c)))
                .map_or(text.len(), |length| offset + length);
        }
        *state = ScanState { offset, letter_count, register };
    }

    /// Returns whether a suffix may end at `code`. Word boundaries are unpredictable, so separators are masked instead
    /// of branched on.
    #[inline]
    fn is_filter_match(&self, register: u64, code: LetterCode) -> bool {
        let mut length_mask = self.key_filter[hash_key(register)] & code.get_letter_mask();
        while length_mask != 0 {
            let bit_index = hash_suffix(register, length_mask.trailing_zeros());
            if self.suffix_filter[bit_index / 8] >> (bit_index % 8) & 1 != 0 {
                return true;
            }
            length_mask &= length_mask - 1;
        }
        false
    }
}

/// Hashes the key in `register`. The multiplier shifts older letters out.
#[inline]
fn hash_key(register: u64) -> usize {
    ((register as u32).wrapping_mul(0x0137_79b1 << (32 - KEY_BITS)) >> (32 - KEY_FILTER_BITS)) as usize
}

/// Hashes the key in `register` and the `extra_letter_count` letters before it.
#[inline]
fn hash_suffix(register: u64, extra_letter_count: u32) -> usize {
    let suffix = register << (u64::BITS - KEY_BITS - LETTER_BITS * extra_letter_count);
    ((suffix ^ suffix >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - SUFFIX_FILTER_BITS)) as usize
}
