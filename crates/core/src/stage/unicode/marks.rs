//! Removal of excessive combining marks, and NFC normalization.

use clearwell_types::{Label, Report, SpanRole, Text};
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::class::{CharClass, MAX_UNCHECKED_MARKS, classify_text, find_next_run};
use crate::stage::chars::{get_char_before, has_overlap};

/// Sufficient for the longest Tibetan and Burmese clusters.
const MAX_CONSECUTIVE_MARKS: usize = 10;
/// The number of marks that are kept from an excessive run.
const KEPT_MARK_COUNT: usize = 2;

/// Truncates runs of combining marks that are longer than any language uses. Returns whether `text` changed.
pub(super) fn remove_excess_marks(text: &mut Text, report: &mut Report) -> bool {
    let is_generic_diacritic =
        |c: &char| matches!(*c as u32, 0x300..=0x36f | 0x483..=0x489 | 0x1ab0..=0x1aff | 0x1dc0..=0x1dff);
    let (mut edits, mut offset) = (Vec::new(), 0);
    while let Some(run) = find_next_run(text, offset, CharClass::COMBINING_MARK) {
        offset = run.end;
        let marks = text[run.clone()].chars();
        if marks.clone().count() > MAX_CONSECUTIVE_MARKS
            || marks.clone().filter(is_generic_diacritic).count() > MAX_UNCHECKED_MARKS
        {
            let excess_range = run.start + marks.take(KEPT_MARK_COUNT).map(char::len_utf8).sum::<usize>()..run.end;
            report.add_label(Label::INVISIBLE_UNICODE);
            report.find("combining-flood", &text[excess_range.clone()]);
            edits.push((excess_range, ""));
        }
    }
    let has_edits = !edits.is_empty();
    text.replace(edits);
    has_edits
}

/// Normalizes `text` to NFC, except for code spans. Returns whether `text` changed.
pub(super) fn normalize_nfc(text: &mut Text) -> bool {
    let code_ranges = text.get_ranges(SpanRole::Code);
    let (mut edits, mut offset) = (Vec::new(), 0);
    while let Some(run) = find_next_run(text, offset, CharClass::COMBINING_MARK.union(CharClass::NFC_UNSTABLE)) {
        offset = run.end;
        if text[run.clone()]
            .parse()
            .is_ok_and(|single_char| !CharClass::from_char(single_char).has_any_flag(CharClass::NFC_UNSTABLE))
        {
            continue;
        }
        let cluster = run.start - get_char_before(text, run.start).map_or(0, char::len_utf8)..run.end;
        if classify_text(&text[cluster.clone()]).has_any_flag(CharClass::NFC_UNSTABLE)
            && !has_overlap(&code_ranges, &run)
            && !is_nfc(&text[cluster.clone()])
        {
            let composed_text: String = text[cluster.clone()].nfc().collect();
            // The previous character may end a span, which must not extend over `run` unless the two compose.
            edits.push(match composed_text.strip_prefix(&text[cluster.start..run.start]) {
                Some(remainder) => (run, remainder.to_owned()),
                None => (cluster, composed_text),
            });
        }
    }
    let has_edits = !edits.is_empty();
    text.replace(edits);
    has_edits
}
