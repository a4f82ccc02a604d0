//! The edits that result from one parse of the Markdown.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;

use clearwell_html::{ReferenceContext, decode_character_references};
use clearwell_types::{EstimateCause, Label, Report, SpanRole, Text};

pub(super) const FENCE_INFO_FINDING: &str = "fence-info";

#[derive(Default)]
pub(super) struct EditPlan {
    edits: Vec<Edit>,
    spans: Vec<(Range<usize>, SpanRole)>,
    /// Insertions that make pulldown-cmark parse the text as GitHub does. They are applied before the edits.
    pub repairs: Vec<(usize, &'static str)>,
    pub has_collapsed: bool,
    /// Whether viewers display an unknown part of the source, as in a diagram.
    pub is_viewer_dependent: bool,
}

struct Edit {
    range: Range<usize>,
    replacement: Cow<'static, str>,
    /// `None` if the edit only decodes a character reference.
    finding_code: Option<&'static str>,
    /// The range of a link target in `replacement`. It is empty if there is none.
    target_range: Range<usize>,
}

impl EditPlan {
    pub fn remove_range(&mut self, range: Range<usize>, finding_code: &'static str) {
        self.replace_range(range, "", finding_code);
    }

    pub fn replace_range(
        &mut self,
        range: Range<usize>,
        replacement: impl Into<Cow<'static, str>>,
        finding_code: &'static str,
    ) {
        self.replace_link(range, replacement, 0..0, finding_code);
    }

    /// Replaces `range` with `replacement`, which has a link target at `target_range`.
    pub fn replace_link(
        &mut self,
        range: Range<usize>,
        replacement: impl Into<Cow<'static, str>>,
        target_range: Range<usize>,
        finding_code: &'static str,
    ) {
        if !range.is_empty() {
            let (replacement, finding_code) = (replacement.into(), Some(finding_code));
            self.edits.push(Edit { range, replacement, finding_code, target_range });
        }
    }

    /// Removes `range`, merging it into the last edit if that is adjacent and has the same `finding_code`.
    pub fn extend_removal(&mut self, range: Range<usize>, finding_code: &'static str) {
        match self.edits.last_mut() {
            Some(last_edit) if last_edit.range.end == range.start && last_edit.finding_code == Some(finding_code) => {
                last_edit.range.end = range.end
            }
            _ => self.remove_range(range, finding_code),
        }
    }

    pub fn replace_character_reference(&mut self, range: Range<usize>, replacement: String) {
        self.edits.push(Edit { range, replacement: replacement.into(), finding_code: None, target_range: 0..0 });
    }

    pub fn mark_span(&mut self, range: Range<usize>, role: SpanRole) {
        self.spans.push((range, role));
    }

    /// Adds a span with `role` over `range`, and makes detectors treat it as concealed.
    pub fn mark_concealed_span(&mut self, range: Range<usize>, role: SpanRole) {
        self.spans.extend([(range.clone(), SpanRole::Concealed), (range, role)]);
    }

    pub fn mark_undisplayed(&mut self, range: Range<usize>) {
        self.mark_concealed_span(range, SpanRole::Undisplayed);
    }

    /// Returns a predicate that tests whether the byte at an offset is outside all edits planned so far.
    pub fn build_retention_predicate(&self) -> impl Fn(usize) -> bool + use<> {
        let mut edited_ranges: Vec<_> = self.edits.iter().map(|edit| edit.range.clone()).collect();
        edited_ranges.sort_unstable_by_key(|range| range.start);
        (1..edited_ranges.len())
            .for_each(|index| edited_ranges[index].end = edited_ranges[index].end.max(edited_ranges[index - 1].end));
        move |offset| {
            edited_ranges[..edited_ranges.partition_point(|range| range.start <= offset)]
                .last()
                .is_none_or(|range| range.end <= offset)
        }
    }

    /// Applies the repairs to `text` and returns the edits with adjusted offsets, so that content that is hidden in
    /// either parse is removed.
    pub fn apply_repairs(mut self, text: &mut Text) -> Self {
        self.repairs.sort_unstable();
        self.repairs.dedup();
        let mut shifts = vec![0];
        self.repairs.iter().for_each(|(_, insertion)| shifts.push(shifts[shifts.len() - 1] + insertion.len()));
        let shift_offset = |offset: usize| {
            offset + shifts[self.repairs.partition_point(|(insertion_offset, _)| *insertion_offset < offset)]
        };
        self.edits
            .iter_mut()
            .for_each(|edit| edit.range = shift_offset(edit.range.start)..shift_offset(edit.range.end));
        text.replace(
            self.repairs.iter().map(|&(insertion_offset, insertion)| (insertion_offset..insertion_offset, insertion)),
        );
        Self { edits: self.edits, ..Self::default() }
    }

    /// Applies the edits to `text` and returns whether there were any. If `is_original` is false, all remaining text
    /// was visible, so markup formed by an earlier removal is escaped instead of removed.
    pub fn apply_edits(mut self, text: &mut Text, is_original: bool, report: &mut Report) -> bool {
        self.spans.into_iter().for_each(|(range, role)| text.mark_span(range, role));
        if self.has_collapsed {
            report.add_label(Label::COLLAPSED);
        }
        if self.is_viewer_dependent && is_original {
            report.record_estimate(EstimateCause::Viewer);
        }
        self.edits.sort_by_key(|edit| (edit.range.start, Reverse(edit.range.end)));
        self.edits.dedup_by(|next_edit, previous_edit| {
            let is_overlapping = next_edit.range.start < previous_edit.range.end;
            if is_overlapping {
                previous_edit.range.end = previous_edit.range.end.max(next_edit.range.end);
            }
            is_overlapping
        });
        let mut changes: Vec<(Range<usize>, Cow<str>)> = Vec::with_capacity(self.edits.len());
        let mut replaced_targets = Vec::new();
        for (index, Edit { range, replacement, finding_code, target_range }) in self.edits.iter().enumerate() {
            let change_count = changes.len();
            if !is_original && *finding_code == Some(FENCE_INFO_FINDING) {
                changes.push((range.start..range.start, "\n".into()));
            } else if !is_original {
                changes.extend(escape_brackets(text, range.clone()));
            }
            if changes.len() > change_count {
                continue;
            }
            if let Some(finding_code) = finding_code {
                report_hidden_content(finding_code, &text[range.clone()], report);
            }
            let next_edit_start = self.edits.get(index + 1).map_or(text.len(), |next_edit| next_edit.range.start);
            let end =
                if replacement.is_empty() { skip_blank_lines(&text[..next_edit_start], range) } else { range.end };
            replaced_targets.extend((!target_range.is_empty()).then_some((changes.len(), target_range)));
            changes.push((range.start..end, replacement.clone()));
        }
        let replacement_starts = compute_replacement_starts(&changes);
        text.replace(changes);
        for (change_index, target_range) in replaced_targets {
            let start = replacement_starts[change_index];
            text.mark_concealed_span(start + target_range.start..start + target_range.end, SpanRole::LinkTarget);
        }
        !self.edits.is_empty()
    }
}

/// Returns the offset of each replacement after all `changes` are applied.
fn compute_replacement_starts(changes: &[(Range<usize>, Cow<str>)]) -> Vec<usize> {
    let (mut removed_length, mut inserted_length) = (0, 0);
    let compute_start = |(range, replacement): &(Range<usize>, Cow<str>)| {
        let start = range.start - removed_length + inserted_length;
        (removed_length, inserted_length) = (removed_length + range.len(), inserted_length + replacement.len());
        start
    };
    changes.iter().map(compute_start).collect()
}

fn report_hidden_content(finding_code: &'static str, source: &str, report: &mut Report) {
    report.add_label(Label::HIDDEN_CONTENT);
    report.record_hidden_text(finding_code, source);
    if source.contains("&#") {
        report.append_hidden_text(&decode_character_references(source, ReferenceContext::Text));
    }
}

pub(super) fn is_escaped(text: &str, offset: usize) -> bool {
    text[..offset].bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1
}

/// Returns the edits that escape each `<`, `[` and `]` in `range`.
fn escape_brackets(text: &str, range: Range<usize>) -> impl Iterator<Item = (Range<usize>, Cow<'static, str>)> {
    text[range.clone()].match_indices(['<', '[', ']']).filter_map(move |(relative_offset, bracket)| {
        let offset = range.start + relative_offset;
        match bracket {
            // Backslash escapes have no effect in an HTML block.
            "<" => Some((offset..offset + 1, "&lt;".into())),
            _ => (!is_escaped(text, offset)).then(|| (offset..offset, "\\".into())),
        }
    })
}

/// Returns the end offset for removing `range`. If a blank line precedes it, the blank lines after it are included.
fn skip_blank_lines(text: &str, range: &Range<usize>) -> usize {
    let preceding_text = &text[..range.start];
    if !(preceding_text.is_empty() || preceding_text.ends_with("\n\n") || preceding_text.ends_with("\n\r\n")) {
        return range.end;
    }
    let following_text = &text[range.end..];
    range.end
        + following_text[..following_text.len() - following_text.trim_ascii_start().len()]
            .rfind('\n')
            .map_or(0, |offset| offset + 1)
}
