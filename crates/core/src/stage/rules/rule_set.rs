//! Compiles rule packs and searches text for their phrases.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;
use serde::Deserialize;
use toml::Spanned;

use super::anchors::{AnchorIndex, SearchWindow};
use super::fold::{self, FoldedText, JoinMode};
use super::pattern::{Alternation, Pattern};
use crate::config::{ConfigError, ConfigFile};
use crate::file_loader::FileLoader;

/// The contents of a rule pack file. `docs/detectors.md` describes the format.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RulePack {
    #[serde(default)]
    words: BTreeMap<String, String>,
    rules: BTreeMap<Spanned<String>, RuleDefinition>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RuleDefinition {
    #[serde(default)]
    description: String,
    #[serde(default)]
    patterns: Vec<Spanned<String>>,
    /// Broader patterns that apply only to concealed text.
    #[serde(default, rename = "concealed")]
    concealed_patterns: Vec<Spanned<String>>,
}

pub(crate) struct Rule {
    pub(crate) id: String,
    pub(crate) description: String,
}

/// A phrase that matches a rule.
pub(crate) struct RuleMatch<'a> {
    pub(crate) rule: &'a Rule,
    pub(crate) range: Range<usize>,
}

/// Whether the searched text is visible to a user.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum TextVisibility {
    Visible,
    Concealed,
}

/// Compiled rule packs.
pub(crate) struct RuleSet {
    rules: Vec<Rule>,
    /// Each pattern with the index of its rule, and the minimum `TextVisibility` at which it applies.
    patterns: Vec<(Pattern, usize, TextVisibility)>,
    anchor_index: AnchorIndex,
}

impl RuleSet {
    /// Compiles `packs`. Compilation is slow, so cache the built-in packs in a `LazyLock`.
    pub(crate) fn compile(packs: impl IntoIterator<Item = ConfigFile>) -> Result<Self, ConfigError> {
        let mut rules = Self { rules: Vec::new(), patterns: Vec::new(), anchor_index: AnchorIndex::new() };
        packs.into_iter().try_for_each(|file| rules.add_pack(&file))?;
        Ok(rules)
    }

    /// Loads and compiles the packs at `paths`. Returns `None` if `paths` is empty.
    pub(crate) fn load_packs(file_loader: &dyn FileLoader, paths: &[PathBuf]) -> Result<Option<Self>, ConfigError> {
        let packs = paths.iter().map(|path| ConfigFile::load(file_loader, path)).collect::<Result<Vec<_>, _>>()?;
        (!packs.is_empty()).then(|| Self::compile(packs)).transpose()
    }

    fn add_pack(&mut self, file: &ConfigFile) -> Result<(), ConfigError> {
        let pack: RulePack = file.parse()?;
        let mut alternation_cache = HashMap::<String, Arc<Alternation>>::default();
        let mut resolve_alternation = |source: &str| {
            if let Some(cached_alternation) = alternation_cache.get(source) {
                return Ok(cached_alternation.clone());
            }
            let lists = source.split('|').map(|word| match word.strip_prefix('@') {
                Some(name) => pack.words.get(name).map(String::as_str).ok_or(format!("`[words]` has no list `{name}`")),
                None if word.is_empty() => Err(format!("`{source}` has an empty alternative")),
                None => Ok(word),
            });
            let words = lists.collect::<Result<Vec<_>, _>>()?.into_iter().flat_map(str::split_whitespace);
            let alternation = Arc::new(Alternation::new(words)?);
            alternation_cache.insert(source.to_owned(), alternation.clone());
            Ok(alternation)
        };
        for (id, rule) in &pack.rules {
            if self.iter_ids().any(|existing_id| existing_id == id.get_ref()) {
                return Err(file.create_error(Some(id.span()), format!("duplicate rule id `{id}`; rename this rule")));
            }
            let visible_patterns = rule.patterns.iter().map(|source| (source, TextVisibility::Visible));
            for (source, visibility) in
                visible_patterns.chain(rule.concealed_patterns.iter().map(|source| (source, TextVisibility::Concealed)))
            {
                let pattern = Pattern::parse(source.get_ref(), &mut resolve_alternation)
                    .map_err(|error| file.create_error(Some(source.span()), error))?;
                self.anchor_index.add_pattern(self.patterns.len(), &pattern);
                self.patterns.push((pattern, self.rules.len(), visibility));
            }
            self.rules.push(Rule { id: id.get_ref().clone(), description: rule.description.clone() });
        }
        Ok(())
    }

    pub(crate) fn iter_ids(&self) -> impl Iterator<Item = &str> {
        self.rules.iter().map(|rule| rule.id.as_str())
    }

    /// Returns the matches in `text`, sorted by start offset. Matches of the same rule do not overlap.
    pub(crate) fn find_matches(&self, text: &str, visibility: TextVisibility) -> Vec<RuleMatch<'_>> {
        self.find_matches_in_ranges(text, std::slice::from_ref(&(0..text.len())), visibility)
    }

    /// Returns the matches in `ranges` of `text`. A match may span visible ranges, but not concealed ones.
    pub(crate) fn find_matches_in_ranges(
        &self,
        text: &str,
        ranges: &[Range<usize>],
        visibility: TextVisibility,
    ) -> Vec<RuleMatch<'_>> {
        let join_mode = if visibility == TextVisibility::Visible { JoinMode::Continuous } else { JoinMode::Separate };
        let mut matches = Vec::new();
        for SearchWindow { byte_range, candidates } in
            self.anchor_index.find_windows(text, ranges, |index| self.patterns[index].2 <= visibility)
        {
            let remaining_ranges = ranges[ranges.partition_point(|range| range.end <= byte_range.start)..].iter();
            let window_ranges = remaining_ranges.take_while(|range| range.start < byte_range.end);
            let window_ranges: Vec<_> = window_ranges
                .map(|window_range| window_range.start.max(byte_range.start)..window_range.end.min(byte_range.end))
                .collect();
            let folded_text = FoldedText::new(text, &window_ranges, join_mode);
            let verified_matches = self.verify_candidates(&folded_text, candidates);
            if !verified_matches.is_empty() {
                let offsets = fold::compute_source_offsets(text, &window_ranges, join_mode, &folded_text);
                matches.extend(verified_matches.into_iter().map(|(rule_index, letter_range)| RuleMatch {
                    rule: &self.rules[rule_index],
                    range: offsets[letter_range.start] as usize
                        ..text.ceil_char_boundary(offsets[letter_range.end - 1] as usize + 1),
                }));
            }
        }
        matches
    }

    /// Returns the rule index and letter range of each match that starts within one of `candidates`, sorted by start.
    fn verify_candidates(
        &self,
        text: &FoldedText,
        mut candidates: Vec<(usize, Range<usize>)>,
    ) -> Vec<(usize, Range<usize>)> {
        candidates.sort_unstable_by_key(|(pattern_index, start_range)| (*pattern_index, start_range.start));
        merge_overlapping_ranges(&mut candidates);
        let mut matches = Vec::new();
        for (pattern_index, start_range) in candidates {
            let (pattern, rule_index, _) = &self.patterns[pattern_index];
            matches.extend(
                (start_range.start..start_range.end.min(text.letter_count))
                    .filter_map(|position| Some((*rule_index, position..pattern.find_match_end(text, position)?))),
            );
        }
        matches.sort_unstable_by_key(|(rule_index, letter_range)| (*rule_index, letter_range.start));
        merge_overlapping_ranges(&mut matches);
        matches.sort_by_key(|(_, letter_range)| letter_range.start);
        matches
    }
}

/// Merges consecutive elements of `ranges` that have the same index and overlap.
fn merge_overlapping_ranges(ranges: &mut Vec<(usize, Range<usize>)>) {
    ranges.dedup_by(|(index, next_range), (previous_index, previous_range)| {
        let has_range_overlap = index == previous_index && next_range.start < previous_range.end;
        if has_range_overlap {
            previous_range.end = previous_range.end.max(next_range.end);
        }
        has_range_overlap
    });
}

impl std::fmt::Debug for RuleSet {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_list().entries(self.iter_ids()).finish()
    }
}

#[cfg(test)]
mod tests {
    use clearwell_test_support::{BENIGN_PHRASES, INJECTION_PHRASES};

    use super::*;
    use crate::stage::rules::{INJECTION_RULES, SOCIAL_ENGINEERING_RULES};

    #[test]
    fn every_builtin_pattern_has_an_anchor() {
        for rules in [&INJECTION_RULES, &SOCIAL_ENGINEERING_RULES] {
            let unanchored_patterns = rules
                .anchor_index
                .unanchored_patterns
                .iter()
                .map(|&index| (index, &rules.rules[rules.patterns[index].1].id));
            assert_eq!(Vec::from_iter(unanchored_patterns), []);
        }
    }

    #[test]
    fn anchored_search_matches_exhaustive_search() {
        let phrases: Vec<_> = INJECTION_PHRASES.lines().chain(BENIGN_PHRASES.lines()).collect();
        let mut rng = fastrand::Rng::with_seed(6);
        for _ in 0..300 {
            let separator = [" ", " ** ", " 🙂🙂🙂🙂🙂🙂🙂🙂 ", "&#32;"][rng.usize(..4)];
            let generate_filler = |length| "lorem ipsum dolor sit amet ".repeat(20)[..length].to_owned();
            let text = [
                generate_filler(rng.usize(..500)),
                phrases[rng.usize(..phrases.len())].replace(' ', separator),
                generate_filler(300),
            ];
            let (text, join_mode) = (text.join([" ", ". ", " never "][rng.usize(..3)]), JoinMode::Separate);
            let folded_text = FoldedText::new(&text, std::slice::from_ref(&(0..text.len())), join_mode);
            let all_candidates =
                (0..INJECTION_RULES.patterns.len()).map(|index| (index, 0..folded_text.letter_count)).collect();
            let expected = INJECTION_RULES
                .verify_candidates(&folded_text, all_candidates)
                .into_iter()
                .map(|(rule_index, _)| &INJECTION_RULES.rules[rule_index].id);
            let actual = INJECTION_RULES
                .find_matches(&text, TextVisibility::Concealed)
                .into_iter()
                .map(|rule_match| &rule_match.rule.id);
            assert_eq!(Vec::from_iter(actual), Vec::from_iter(expected), "{text}");
        }
    }
}
