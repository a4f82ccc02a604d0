//! Parses a phrase pattern and matches it at a given letter index.

use std::sync::Arc;

use smallvec::SmallVec;

use super::fold::{self, FoldedText, boundary};
use super::suffix::Suffix;

const MAX_GAP_WORDS: usize = 40;
/// A gap is measured in quarters of a word, so that letters separated by spaces do not exhaust it.
const WORD_COST: usize = 4;
/// The maximum number of letters in a stem's ending, and the maximum average word length in a gap.
const MAX_WORD_LETTERS: usize = 12;
/// The maximum distance before a phrase at which a negative lookbehind term may start.
const MAX_LOOKBEHIND_LETTERS: usize = 24;
const BIGRAM_FILTER_WORDS: usize = 8;
/// Exceeds the size of the Latin alphabet, so that few Latin bigrams collide.
const BIGRAM_HASH_MULTIPLIER: usize = 27;
/// The start of the CJK blocks, where a single letter is about half a word.
const FIRST_CJK_LETTER: u16 = 0x2e80;

/// A folded word or phrase.
struct Term {
    letters: Vec<u16>,
    suffix: Suffix,
    /// Whether the term matches with any word ending.
    is_stem: bool,
}

/// Alternative terms, any of which may match at one position.
pub(super) struct Alternation {
    /// Sorted by `letters`.
    terms: Vec<Term>,
    /// A bit set of the hashes of each term's first two letters.
    bigram_filter: [u64; BIGRAM_FILTER_WORDS],
    /// The maximum number of letters that a term matches.
    max_letter_count: usize,
}

enum PatternStep {
    Word(Arc<Alternation>),
    Optional(Arc<Alternation>),
    NegativeLookahead(Arc<Alternation>),
    /// Skips up to this many words. The flag allows the gap to cross sentence boundaries.
    Gap(usize, bool),
    /// Asserts that one of these boundary flags is set at the current position.
    Punctuation(u32),
}

pub(super) struct Pattern {
    /// Terms that must not directly precede the phrase.
    negative_lookbehind: Option<Arc<Alternation>>,
    /// Boundary flags, one of which must precede the phrase.
    start_flags: u32,
    first_alternation: Arc<Alternation>,
    remaining_steps: Vec<PatternStep>,
}

/// A step that every match of a pattern contains.
pub(super) struct RequiredStep<'a> {
    alternation: &'a Alternation,
    /// The terms that must follow directly, if any.
    next_alternation: Option<&'a Alternation>,
    /// The maximum number of letters that a match depends on: before the end of `next_alternation`, and after the end
    /// of a term of `alternation`.
    pub(super) context_lengths: (usize, usize),
}

type MatchPositions = SmallVec<usize, 8>;

impl Alternation {
    pub(super) fn new<'a>(words: impl Iterator<Item = &'a str>) -> Result<Self, String> {
        let mut alternation = Self { terms: Vec::new(), bigram_filter: [0; BIGRAM_FILTER_WORDS], max_letter_count: 0 };
        for word in words {
            let letters = fold::fold_word(word);
            match letters[..] {
                [] => return Err(format!("`{word}` has no letters")),
                [_] => alternation.bigram_filter = [u64::MAX; BIGRAM_FILTER_WORDS],
                [first_letter, second_letter, ..] => {
                    alternation.bigram_filter[hash_bigram(first_letter, second_letter) / 64] |=
                        1 << (hash_bigram(first_letter, second_letter) % 64)
                }
            }
            let is_stem = word.ends_with('*');
            alternation.max_letter_count =
                alternation.max_letter_count.max(letters.len() + if is_stem { MAX_WORD_LETTERS } else { 0 });
            alternation.terms.push(Term { suffix: Suffix::from_letters(&letters), letters, is_stem });
        }
        alternation.terms.sort_unstable_by(|a, b| a.letters.cmp(&b.letters));
        Ok(alternation)
    }

    /// A fast filter that rejects most positions at which no term starts.
    #[inline]
    fn can_start_at(&self, text: &FoldedText, position: usize) -> bool {
        let hash = hash_bigram(text.get_letter(position), text.get_letter(position + 1));
        self.bigram_filter[hash / 64] >> (hash % 64) & 1 != 0
    }

    /// Returns the end position of each term that matches at `position`.
    #[inline]
    fn find_match_ends<'a>(&'a self, text: &'a FoldedText, position: usize) -> impl Iterator<Item = usize> + 'a {
        let letter = text.get_letter(position);
        let first_index = match self.can_start_at(text, position) {
            true => self.terms.partition_point(|term| term.letters[0] < letter),
            false => self.terms.len(),
        };
        let candidates = self.terms[first_index..].iter().take_while(move |term| term.letters[0] == letter);
        candidates.filter_map(move |term| term.find_match_end(text, position))
    }
}

#[inline]
fn hash_bigram(first_letter: u16, second_letter: u16) -> usize {
    (usize::from(first_letter) * BIGRAM_HASH_MULTIPLIER + usize::from(second_letter)) % (BIGRAM_FILTER_WORDS * 64)
}

impl RequiredStep<'_> {
    /// Returns the suffixes of this step, one of which every match contains.
    pub(super) fn collect_suffixes(&self) -> Vec<Suffix> {
        let mut suffixes = Vec::with_capacity(self.alternation.terms.len());
        for term in &self.alternation.terms {
            match self
                .next_alternation
                .filter(|alternation| !term.is_stem && term.suffix.should_extend(alternation.terms.len()))
            {
                Some(next_alternation) => {
                    suffixes.extend(next_alternation.terms.iter().map(|next_term| term.suffix.concat(next_term.suffix)))
                }
                None => suffixes.push(term.suffix),
            }
        }
        suffixes
    }
}

impl Term {
    /// Returns the end position if the term matches at `position`. The end may be inside a word, where the next term
    /// continues.
    #[inline]
    fn find_match_end(&self, text: &FoldedText, position: usize) -> Option<usize> {
        let end = position + self.letters.len();
        let is_match = end <= text.letter_count
            && self.letters.iter().zip(&text.cells[position..]).all(|(&letter, &cell)| letter == cell as u16);
        if !is_match || (position + 1..end).any(|position| text.has_boundary(position, boundary::PARAGRAPH_BREAK)) {
            return None;
        }
        if self.is_stem {
            (end..=end + MAX_WORD_LETTERS).find(|&position| text.is_word_start(position))
        } else {
            Some(end)
        }
    }
}

impl Pattern {
    /// Parses the pattern `source`. `resolve_alternation` resolves a step such as `a|b|@list`.
    pub(super) fn parse(
        source: &str,
        mut resolve_alternation: impl FnMut(&str) -> Result<Arc<Alternation>, String>,
    ) -> Result<Self, String> {
        let (mut negative_lookbehind, mut start_flags, mut first_alternation, mut remaining_steps) =
            (None, boundary::WORD_BOUNDARY, None, Vec::new());
        for word in source.split_whitespace() {
            let step = match word {
                "^" | "$" => PatternStep::Punctuation(boundary::CLAUSE_BOUNDARY),
                "^^" => PatternStep::Punctuation(boundary::LINE_BREAK),
                "@" => PatternStep::Punctuation(boundary::AT_SIGN),
                ":" => PatternStep::Punctuation(boundary::COLON),
                _ if word.starts_with('~') => match word.trim_start_matches('~').parse() {
                    Ok(word_count @ 1..=MAX_GAP_WORDS) => PatternStep::Gap(word_count, word.starts_with("~~")),
                    _ => return Err(format!("`{word}` is not a valid gap; expected `~1` to `~{MAX_GAP_WORDS}`")),
                },
                _ if let Some(word) = word.strip_prefix('!') => {
                    PatternStep::NegativeLookahead(resolve_alternation(word)?)
                }
                _ if let Some(word) = word.strip_suffix('?') => PatternStep::Optional(resolve_alternation(word)?),
                _ => PatternStep::Word(resolve_alternation(word)?),
            };
            match step {
                step if first_alternation.is_some() => remaining_steps.push(step),
                PatternStep::Word(alternation) => first_alternation = Some(alternation),
                PatternStep::NegativeLookahead(alternation) => negative_lookbehind = Some(alternation),
                PatternStep::Punctuation(flags) => start_flags = flags,
                _ => break,
            }
        }
        let first_alternation =
            first_alternation.ok_or("a pattern must start with a word, not a gap or an optional word")?;
        Ok(Self { negative_lookbehind, start_flags, first_alternation, remaining_steps })
    }

    pub(super) fn iter_required_steps(&self) -> impl Iterator<Item = RequiredStep<'_>> {
        let sum_max_letters = |steps: &[PatternStep]| -> usize {
            let get_max_letters = |step: &PatternStep| match step {
                PatternStep::Word(alternation)
                | PatternStep::Optional(alternation)
                | PatternStep::NegativeLookahead(alternation) => alternation.max_letter_count,
                PatternStep::Gap(word_count, _) => word_count * MAX_WORD_LETTERS,
                PatternStep::Punctuation(_) => 0,
            };
            steps.iter().map(get_max_letters).sum()
        };
        let get_word_step = |index: usize| match self.remaining_steps.get(index) {
            Some(PatternStep::Word(alternation)) => Some(&**alternation),
            _ => None,
        };
        (0..=self.remaining_steps.len()).filter_map(move |step_index| {
            let alternation = step_index.checked_sub(1).map_or(Some(&*self.first_alternation), get_word_step)?;
            let next_step_index = step_index
                + self.remaining_steps[step_index..]
                    .iter()
                    .take_while(|step| matches!(step, PatternStep::Punctuation(_)))
                    .count();
            let (next_alternation, lookbehind_length) = (
                get_word_step(next_step_index),
                if self.negative_lookbehind.is_some() { MAX_LOOKBEHIND_LETTERS } else { 0 },
            );
            let preceding_length = lookbehind_length
                + self.first_alternation.max_letter_count
                + sum_max_letters(&self.remaining_steps[..next_step_index + usize::from(next_alternation.is_some())]);
            Some(RequiredStep {
                alternation,
                next_alternation,
                context_lengths: (
                    preceding_length + 1,
                    MAX_WORD_LETTERS + sum_max_letters(&self.remaining_steps[step_index..]) + 1,
                ),
            })
        })
    }

    /// Returns the end position of the phrase, if one starts at letter index `start`.
    #[inline]
    pub(super) fn find_match_end(&self, text: &FoldedText, start: usize) -> Option<usize> {
        (text.has_boundary(start, self.start_flags) & self.first_alternation.can_start_at(text, start))
            .then(|| self.match_steps(text, start))?
    }

    fn match_steps(&self, text: &FoldedText, start: usize) -> Option<usize> {
        // All candidate positions advance together, as in an NFA simulation, so the cost is the sum of the gap sizes
        // and not their product.
        let mut positions: MatchPositions = self.first_alternation.find_match_ends(text, start).collect();
        if positions.is_empty() {
            return None;
        }
        let mut can_cross_sentence = false;
        for step in &self.remaining_steps {
            let can_continue = |position: usize| can_cross_sentence || !text.is_sentence_start(position);
            let has_match_at = |alternation: &Alternation, position| {
                can_continue(position) && alternation.find_match_ends(text, position).any(|end| text.is_word_start(end))
            };
            match step {
                PatternStep::Word(alternation) | PatternStep::Optional(alternation) => {
                    let mut next_positions = if matches!(step, PatternStep::Optional(_)) {
                        positions.clone()
                    } else {
                        MatchPositions::new()
                    };
                    positions
                        .iter()
                        .filter(|&&position| alternation.can_start_at(text, position) && can_continue(position))
                        .for_each(|&position| next_positions.extend(alternation.find_match_ends(text, position)));
                    positions = next_positions;
                }
                PatternStep::NegativeLookahead(alternation) => {
                    const CLAUSE_BREAK: u32 = boundary::CLAUSE_BOUNDARY | boundary::SPACE;
                    positions.retain(|&position| {
                        text.cells[position] & CLAUSE_BREAK == CLAUSE_BREAK || !has_match_at(alternation, position)
                    });
                }
                PatternStep::Punctuation(flags) => positions.retain(|&position| text.has_boundary(position, *flags)),
                PatternStep::Gap(word_count, gap_crosses_sentence) => {
                    (0..positions.len()).for_each(|index| {
                        expand_gap(text, positions[index], *word_count, *gap_crosses_sentence, &mut positions)
                    });
                }
            }
            if positions.is_empty() {
                return None;
            }
            can_cross_sentence = match step {
                PatternStep::Gap(_, gap_crosses_sentence) => *gap_crosses_sentence,
                PatternStep::Word(_) => false,
                _ => can_cross_sentence,
            };
            if positions.len() > 1 {
                positions.sort_unstable();
                positions.dedup();
            }
        }
        let matches_lookbehind = |alternation: &Arc<Alternation>| {
            let mut word_starts =
                (start.saturating_sub(MAX_LOOKBEHIND_LETTERS)..start).filter(|&position| text.is_word_start(position));
            !text.has_boundary(start, boundary::CLAUSE_BOUNDARY)
                && word_starts.any(|position| alternation.find_match_ends(text, position).any(|end| end == start))
        };
        positions
            .into_iter()
            .rfind(|&position| text.is_word_start(position))
            .filter(|_| !self.negative_lookbehind.as_ref().is_some_and(matches_lookbehind))
    }
}

/// Appends to `positions` the word starts that a gap of `word_count` words can reach from `position`.
fn expand_gap(
    text: &FoldedText,
    mut position: usize,
    word_count: usize,
    can_cross_sentence: bool,
    positions: &mut MatchPositions,
) {
    let (mut remaining_cost, max_position) = (word_count * WORD_COST, position + word_count * MAX_WORD_LETTERS);
    while position < text.letter_count
        && text.is_word_start(position)
        && (can_cross_sentence || !text.is_sentence_start(position))
    {
        let Some(end) = (position + 1..=max_position).find(|&position| text.is_word_start(position)) else { return };
        let cost = match (end - position, text.get_letter(position)) {
            (1, ..FIRST_CJK_LETTER) => WORD_COST / 4,
            (1, _) => WORD_COST / 2,
            _ => WORD_COST,
        };
        let Some(new_remaining_cost) = remaining_cost.checked_sub(cost) else { return };
        (remaining_cost, position) = (new_remaining_cost, end);
        positions.push(position);
    }
}
