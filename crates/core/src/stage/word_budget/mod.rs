//! Limits the words that a record contains although no viewer displays them, such as those of link targets.
//!
//! Sources and renderers mark such text with a [`SpanRole`]. This pass splits each span into words, charges them to one
//! [`BudgetTracker`] for the whole record, and shortens the spans that the tracker refuses.

mod link;
mod tracker;
mod words;

use std::ops::Range;

use clearwell_types::{EstimateCause, Label, Refusal, Report, SpanRole, Text, hash_name};
use foldhash::HashSet;
use link::{LinkAnalyzer, decode_target, get_link_text};
use tracker::{BudgetTracker, Charge};
use words::{Word, collect_words};

use super::chars::complement_ranges;
use crate::document::Document;

/// The length to which refused metadata, such as a title, is truncated.
const TRUNCATED_METADATA_BYTES: usize = 60;

/// A span that no viewer displays.
struct UndisplayedSpan {
    /// The index of the span's text in the order of [`Document::each_text`].
    text_index: usize,
    range: Range<usize>,
    role: SpanRole,
    /// Whether the span is a whole field, such as the title. Fields are charged before the body.
    is_field: bool,
    charge: Charge,
    /// The words that remain if `charge` is refused: those of a link's host or of truncated metadata.
    fallback_words: Vec<Word>,
    outcome: Outcome,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Kept,
    Shortened,
    Removed,
}

/// Shortens or removes the undisplayed spans of `document` that exceed its budget, and reports them as hidden text.
pub(super) fn enforce_word_budget(document: &mut Document) -> Result<(), Refusal> {
    let mut spans = collect_spans(document)?;
    if tracker::fits_minimum_budget(spans.iter().map(|span| &span.charge)) {
        return Ok(());
    }
    let mut tracker = BudgetTracker::new(spans.iter().flat_map(|span| &span.charge.words));
    for_each_text(document, &spans, |text, text_spans, _| {
        let ranges: Vec<_> = text_spans.iter().map(|span| span.range.clone()).collect();
        complement_ranges(&ranges, text.len()).into_iter().for_each(|range| tracker.add_displayed_text(&text[range]));
    })?;
    for is_field in [true, false] {
        for span in spans.iter_mut().filter(|span| span.is_field == is_field) {
            if !tracker.try_charge(&span.charge) {
                let is_shortened = !span.charge.is_forbidden && tracker.try_charge_fallback(&span.fallback_words);
                span.outcome = if is_shortened { Outcome::Shortened } else { Outcome::Removed };
            }
        }
    }
    if tracker.is_over_budget() {
        document.report.record_estimate(EstimateCause::Viewer);
    }
    for_each_text(document, &spans, apply_outcomes)
}

/// Returns the undisplayed spans of all texts in `document`, in order and without overlaps.
fn collect_spans(document: &mut Document) -> Result<Vec<UndisplayedSpan>, Refusal> {
    let (mut spans, mut text_index, mut link_analyzer) = (Vec::new(), 0, LinkAnalyzer::default());
    document.each_text(|text, _| {
        for (range, role) in text.get_undisplayed_spans() {
            let (content, is_field) = (&text[range.clone()], range.len() == text.len());
            let (charge, fallback_words) = match role {
                SpanRole::LinkTarget => link_analyzer.analyze_link(content, get_link_text(text, &range)),
                SpanRole::Metadata => {
                    (Charge::new(collect_words(content), true), collect_words(truncate_metadata(content)))
                }
                SpanRole::ViewerDependent => {
                    (Charge::default().with_retained_words(collect_words(&decode_target(content))), Vec::new())
                }
                _ => (Charge::new(collect_words(content), role == SpanRole::ReferenceLabel), Vec::new()),
            };
            let outcome = Outcome::Kept;
            spans.push(UndisplayedSpan { text_index, range, role, is_field, charge, fallback_words, outcome });
        }
        text_index += 1;
        Ok(())
    })?;
    Ok(spans)
}

/// Calls `visit` on each text of `document` with the elements of `spans` that belong to it.
fn for_each_text(
    document: &mut Document,
    mut spans: &[UndisplayedSpan],
    mut visit: impl FnMut(&mut Text, &[UndisplayedSpan], &mut Report),
) -> Result<(), Refusal> {
    let mut text_index = 0;
    document.each_text(|text, report| {
        let (text_spans, remaining_spans) = spans.split_at(spans.partition_point(|span| span.text_index == text_index));
        visit(text, text_spans, report);
        (spans, text_index) = (remaining_spans, text_index + 1);
        Ok(())
    })
}

fn apply_outcomes(text: &mut Text, spans: &[UndisplayedSpan], report: &mut Report) {
    // A reference resolves only if all occurrences of its label are renamed alike.
    let hash_label = |span: &UndisplayedSpan| {
        (span.role == SpanRole::ReferenceLabel).then(|| hash_name(&text[span.range.clone()].to_lowercase()))
    };
    let refused_labels: HashSet<_> =
        spans.iter().filter(|span| span.outcome != Outcome::Kept).filter_map(hash_label).collect();
    let mut edits = Vec::new();
    for span in spans {
        let content = &text[span.range.clone()];
        let (finding_code, replacement) = match (span.role, span.outcome) {
            _ if let Some(hash) = hash_label(span).filter(|hash| refused_labels.contains(hash)) => {
                ("link-label", hash.to_string())
            }
            (_, Outcome::Kept) => continue,
            (SpanRole::LinkTarget, outcome) => {
                let origin = link::get_origin(content).filter(|_| outcome == Outcome::Shortened);
                // An empty destination would invalidate a link reference definition.
                ("link-target", origin.unwrap_or_else(|| if span.is_field { "" } else { "#" }.to_owned()))
            }
            (SpanRole::Metadata, Outcome::Shortened) => ("undisplayed-text", truncate_metadata(content).to_owned()),
            _ => ("undisplayed-text", String::new()),
        };
        if replacement != content {
            report.add_label(Label::HIDDEN_CONTENT);
            report.record_hidden_text(finding_code, content);
            if let std::borrow::Cow::Owned(decoded_content) = decode_target(content) {
                report.append_hidden_text(&decoded_content);
            }
            edits.push((span.range.clone(), replacement));
        }
    }
    text.replace(edits);
}

/// Returns the first words of `metadata`.
fn truncate_metadata(metadata: &str) -> &str {
    let prefix = &metadata[..metadata.floor_char_boundary(TRUNCATED_METADATA_BYTES)];
    prefix.rsplit_once(' ').filter(|_| prefix.len() < metadata.len()).map_or(prefix, |(whole_words, _)| whole_words)
}
