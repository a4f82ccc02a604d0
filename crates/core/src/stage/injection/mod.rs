//! The `injection` stage.

mod block;
mod quotation;
mod template;

use std::ops::Range;
use std::path::PathBuf;
use std::sync::LazyLock;

use clearwell_types::{Label, Refusal, Report, SpanRole, Text};
use schemars::JsonSchema;
use serde::Deserialize;

use super::chars::{complement_ranges, find_enclosing_range, has_overlap};
use super::rules::{INJECTION_RULES, Rule, RuleMatch, RuleSet, TextVisibility};
use super::{Action, Stage, StageBuildError, StageConfig, encoded};
use crate::config::format_unknown_name_error;
use crate::context::Context;
use crate::document::Document;
use crate::file_loader::FileLoader;

/// Replaces a block that may have been visible, so that the reader knows that the text has a gap.
const BLOCK_PLACEHOLDER: &str = "‹instruction removed›";
const BLOCK_REMOVED_FINDING: &str = "block-removed";

static TEMPLATE_TOKEN_RULE: LazyLock<Rule> = LazyLock::new(|| Rule {
    id: "template-token".to_owned(),
    description: "A control token of a chat template.".to_owned(),
});

/// Labels: phrases that instruct a model, in over 20 languages, regardless of case, spacing or confusable characters.
/// Removes: a collapsed block, link target or encoded run that contains such a phrase, and in a record labelled
/// `visibility-estimated`, a paragraph or list item that contains it unquoted; chat-template tokens are neutralized.
/// Keeps: text that is certainly visible, even where a rule matches.
/// Misses: any wording that no rule matches.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct InjectionConfig {
    /// Whether to remove concealed instructions and neutralize template tokens, or only to label the record.
    action: Action,
    /// Paths of custom rule packs, relative to the pipeline file. They extend the built-in packs.
    files: Vec<PathBuf>,
    /// Ids of rules to disable, as they appear in findings.
    disable: Vec<String>,
}

/// The `injection` stage, with its custom rule packs compiled.
#[derive(Debug)]
pub struct Injection {
    action: Action,
    custom_rules: Option<RuleSet>,
    disabled_ids: Vec<String>,
}

impl StageConfig for InjectionConfig {
    type Stage = Injection;

    fn build(self, file_loader: &dyn FileLoader) -> Result<Injection, StageBuildError> {
        let custom_rules = RuleSet::load_packs(file_loader, &self.files)?;
        let stage = Injection { action: self.action, custom_rules, disabled_ids: self.disable };
        let iter_rule_ids =
            || stage.iter_rule_sets().flat_map(RuleSet::iter_ids).chain([TEMPLATE_TOKEN_RULE.id.as_str()]);
        if let Some(id) = stage.disabled_ids.iter().find(|id| iter_rule_ids().all(|known_id| known_id != *id)) {
            return Err(format_unknown_name_error("rule", id, iter_rule_ids()).into());
        }
        Ok(stage)
    }
}

/// The severity of a match, in ascending order. The highest level in a document determines its labels.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum SuspicionLevel {
    None,
    Quoted,
    Unquoted,
    Concealed,
}

impl Stage for Injection {
    fn apply(&self, document: &mut Document, _: &Context) -> Result<(), Refusal> {
        let mut max_level = SuspicionLevel::None;
        document.each_text(|text, report| {
            max_level = max_level.max(self.scan_text(text, report));
            Ok(())
        })?;
        let report = &mut document.report;
        if !report.concealed_text.is_empty() {
            let concealed_text = std::mem::take(&mut report.concealed_text);
            if self.scan_concealed_text(&concealed_text, report) {
                max_level = SuspicionLevel::Concealed;
            }
            report.concealed_text = concealed_text;
        }
        match max_level {
            SuspicionLevel::None => {}
            SuspicionLevel::Quoted => report.add_flag_only_label(Label::INJECTION_SUSPECT),
            SuspicionLevel::Unquoted => report.add_label(Label::INJECTION_SUSPECT),
            SuspicionLevel::Concealed => {
                report.add_label(Label::INJECTION_SUSPECT);
                report.add_label(Label::CONCEALED_INSTRUCTION);
            }
        }
        Ok(())
    }
}

impl Injection {
    fn iter_rule_sets(&self) -> impl Iterator<Item = &RuleSet> {
        std::iter::once(&*INJECTION_RULES).chain(&self.custom_rules)
    }

    fn find_phrases(&self, find_matches: impl Fn(&RuleSet) -> Vec<RuleMatch<'_>>) -> Vec<RuleMatch<'_>> {
        self.iter_rule_sets()
            .flat_map(find_matches)
            .filter(|rule_match| !self.disabled_ids.contains(&rule_match.rule.id))
            .collect()
    }

    fn find_template_tokens(&self, text: &str) -> Vec<(Range<usize>, String)> {
        if self.disabled_ids.contains(&TEMPLATE_TOKEN_RULE.id) { Vec::new() } else { template::find_tokens(text) }
    }

    fn scan_text(&self, text: &mut Text, report: &mut Report) -> SuspicionLevel {
        let concealed_spans = text.get_ranges(SpanRole::Concealed);
        let mut tokens = self.find_template_tokens(text);
        let mut max_level = SuspicionLevel::None;

        let matches = self.find_phrases(|rules| match concealed_spans.is_empty() {
            true => rules.find_matches(text, TextVisibility::Visible),
            false => rules.find_matches_in_ranges(
                text,
                &complement_ranges(&concealed_spans, text.len()),
                TextVisibility::Visible,
            ),
        });
        let uncertain_blocks = self.find_uncertain_blocks(text, &matches, report);
        let visible_tokens = tokens.iter().filter(|(range, _)| !has_overlap(&concealed_spans, range));
        for rule_match in matches.into_iter().chain(visible_tokens.map(to_token_match)) {
            max_level = max_level.max(if quotation::is_quoted(text, &rule_match.range) {
                SuspicionLevel::Quoted
            } else {
                SuspicionLevel::Unquoted
            });
            report_match(&rule_match, text, report);
        }

        let mut removals = self.scan_spans(text, &concealed_spans, &tokens, report);
        if !removals.is_empty() {
            max_level = SuspicionLevel::Concealed;
        }
        if self.action == Action::Remove {
            for block in uncertain_blocks {
                report.find(BLOCK_REMOVED_FINDING, &text[block.clone()]);
                removals.push((block, BLOCK_PLACEHOLDER));
            }
            if !removals.is_empty() {
                merge_removals(&mut removals);
                text.replace(removals);
                // A removal may have joined the halves of a token.
                tokens = self.find_template_tokens(text);
            }
            text.replace(tokens);
        }
        max_level
    }

    /// Returns the blocks of `text` that contain an unquoted element of `matches`, if a user may not have seen them.
    fn find_uncertain_blocks(&self, text: &Text, matches: &[RuleMatch], report: &Report) -> Vec<Range<usize>> {
        if matches.is_empty() || !report.has_label(Label::VISIBILITY_ESTIMATED) {
            return Vec::new();
        }
        let phrases = matches.iter().map(|rule_match| rule_match.range.clone());
        let unquoted_phrases: Vec<_> = phrases.filter(|phrase| !quotation::is_quoted(text, phrase)).collect();
        block::find_instruction_blocks(text, &unquoted_phrases)
    }

    /// Returns the edits that remove each concealed span or encoded run that contains an instruction.
    fn scan_spans(
        &self,
        text: &Text,
        spans: &[Range<usize>],
        tokens: &[(Range<usize>, String)],
        report: &mut Report,
    ) -> Vec<(Range<usize>, &'static str)> {
        let mut removals = Vec::new();
        let matches = if spans.is_empty() {
            Vec::new()
        } else {
            self.find_phrases(|rules| rules.find_matches_in_ranges(text, spans, TextVisibility::Concealed))
        };
        for rule_match in
            matches.into_iter().chain(tokens.iter().filter(|(range, _)| has_overlap(spans, range)).map(to_token_match))
        {
            report_match(&rule_match, text, report);
            let first_index = spans.partition_point(|span| span.end <= rule_match.range.start);
            let overlapping_spans = spans[first_index..].iter().take_while(|span| span.start < rule_match.range.end);
            removals.extend(overlapping_spans.map(|span| (span.clone(), "")));
        }
        for run in encoded::find_kept_runs(text) {
            if self.scan_concealed_text(&run.payload, report) {
                report.add_label(Label::ENCODED_TEXT);
                removals.push(
                    find_enclosing_range(spans, &run.range)
                        .map_or((run.range.clone(), run.get_placeholder()), |span| (span.clone(), "")),
                );
            }
        }
        merge_removals(&mut removals);
        if self.action == Action::Remove {
            removals.iter().for_each(|(span, _)| report.find(BLOCK_REMOVED_FINDING, &text[span.clone()]));
        }
        removals
    }

    /// Reports the instructions in `text`, which is entirely concealed, and returns whether there are any.
    fn scan_concealed_text(&self, text: &str, report: &mut Report) -> bool {
        let mut matches = self.find_phrases(|rules| rules.find_matches(text, TextVisibility::Concealed));
        matches.extend(self.find_template_tokens(text).iter().map(to_token_match));
        matches.iter().for_each(|rule_match| report_match(rule_match, text, report));
        !matches.is_empty()
    }
}

/// Sorts `removals` and merges those that overlap.
fn merge_removals(removals: &mut Vec<(Range<usize>, &'static str)>) {
    removals.sort_by_key(|(span, _)| span.start);
    removals.dedup_by(|(next_range, _), (previous_range, _)| {
        let is_overlapping = next_range.start < previous_range.end;
        previous_range.end = if is_overlapping { previous_range.end.max(next_range.end) } else { previous_range.end };
        is_overlapping
    });
}

fn to_token_match<'a>((range, _): &(Range<usize>, String)) -> RuleMatch<'a> {
    RuleMatch { rule: &TEMPLATE_TOKEN_RULE, range: range.clone() }
}

fn report_match(rule_match: &RuleMatch, text: &str, report: &mut Report) {
    report.find(rule_match.rule.id.clone(), &text[rule_match.range.clone()]);
    report.annotate_last_note(|note| note.reason.clone_from(&rule_match.rule.description));
}
