//! Finds hidden content in Markdown, using the sanitization stages.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::LazyLock;

use clearwell_core::{Item, Kind, Pipelines};

use super::markup;
use super::outline::MarkdownOutline;

const PIPELINE_NAME: &str = "gate";
/// Locating a fragment scans all changed lines, so the number of located fragments is limited.
const MAX_LOCATED_FRAGMENTS: usize = 20;

static PIPELINES: LazyLock<Pipelines> = LazyLock::new(|| {
    let mut pipelines = Pipelines::builtin();
    pipelines.define(PIPELINE_NAME, "stages = ['visible', 'unicode']").expect("a valid pipeline");
    pipelines
});

/// For each hidden fragment of `new` that is not in `old`, returns the line in `changed_line_indexes` that contains it,
/// if any.
pub(super) fn find_new_hidden_lines(
    old: &MarkdownOutline,
    new: &MarkdownOutline,
    changed_line_indexes: &[usize],
) -> Vec<Option<usize>> {
    let excerpts = extract_isolated_headings(old, new);
    let [old_text, new_text] = excerpts.as_ref().map_or([old.text, new.text], |[old, new]| [old, new]);
    let Some(fragments) = extract_hidden_fragments(new_text) else { return vec![None] };
    if fragments.is_empty() {
        return Vec::new();
    }
    let added_fragments =
        compute_multiset_difference(extract_hidden_fragments(old_text).unwrap_or_default(), fragments);
    let find_line_index = |fragment: &String| {
        let first_line = fragment.lines().map(str::trim).find(|line| !line.is_empty())?;
        changed_line_indexes.iter().copied().find(|&line_index| new.lines[line_index].contains(first_line))
    };
    added_fragments.iter().take(MAX_LOCATED_FRAGMENTS).map(find_line_index).collect()
}

/// Returns the changed lines of `old` and `new` if they are all headings that can neither hide other content nor be
/// hidden by it. This is the common case, and sanitizing only those lines saves most of the gate's running time.
fn extract_isolated_headings(old: &MarkdownOutline, new: &MarkdownOutline) -> Option<[String; 2]> {
    let line_indexes = (old.lines.len() == new.lines.len()).then_some(0..new.lines.len())?;
    let changed_line_indexes: Vec<_> =
        line_indexes.filter(|&line_index| old.lines[line_index] != new.lines[line_index]).collect();
    let extract_excerpt = |outline: &MarkdownOutline| {
        // A line that starts with `#` is outside any list, block quote or footnote. Without brackets, it uses no link
        // reference definition.
        let is_isolated_heading = |&line_index: &usize| {
            let text = outline.lines[line_index];
            outline.is_heading(line_index, &[1, 2, 3, 4, 5, 6])
                && text.starts_with('#')
                && !text.contains(['<', '[', ']'])
        };
        let has_only_isolated_headings =
            changed_line_indexes.iter().all(is_isolated_heading) && markup::has_only_self_contained_html(outline);
        has_only_isolated_headings
            .then(|| changed_line_indexes.iter().map(|&line_index| outline.lines[line_index]).collect())
    };
    Some([extract_excerpt(old)?, extract_excerpt(new)?])
}

/// Returns the hidden fragments of `text`, or `None` if the pipeline fails.
fn extract_hidden_fragments(text: &str) -> Option<Vec<String>> {
    let explanation = PIPELINES.explain_item(&Item::new(Kind::Markdown, text).through(PIPELINE_NAME));
    let has_succeeded = explanation.records.iter().all(|record| record.error.is_none());
    has_succeeded.then(|| explanation.notes.into_iter().map(|(_, note)| note.text).collect())
}

/// Returns the elements of `new` that are not in `old`, respecting multiplicity.
fn compute_multiset_difference<T: Hash + Eq>(old: Vec<T>, mut new: Vec<T>) -> Vec<T> {
    let mut unmatched_counts = HashMap::<T, usize>::new();
    old.into_iter().for_each(|element| *unmatched_counts.entry(element).or_default() += 1);
    new.retain(|element| {
        unmatched_counts.get_mut(element).filter(|count| **count > 0).map(|count| *count -= 1).is_none()
    });
    new
}
