//! Hides the content of a closed `<details>` element whose summary gives a user no reason to expand it.

use clearwell_html::{ReferenceContext, decode_character_references};
use clearwell_types::{HiddenCause, Visibility, is_blank};

use super::HtmlNode;

/// The first code point of the arrows, pictographs and emoji. A summary with one of them is legible.
const FIRST_PICTOGRAPH: char = '\u{2190}';

struct OpenDetails {
    start_index: usize,
    is_in_summary: bool,
    /// `None` without a summary, in which case browsers display the word "Details".
    has_legible_summary: Option<bool>,
}

/// Changes the visibility of collapsed text in `nodes` to hidden if its summary has no letter, digit or pictograph. The
/// engine cannot decide this, because it receives markers instead of the text.
pub(super) fn hide_unlabeled_details(source: &str, nodes: &[HtmlNode], visibilities: &mut [Option<Visibility>]) {
    let (mut open_elements, mut hidden_ranges) = (Vec::<OpenDetails>::new(), Vec::new());
    let mut close_details = |details: OpenDetails, end_index: usize| {
        if details.has_legible_summary == Some(false) {
            // Nested elements close first, and this range includes them.
            while hidden_ranges.pop_if(|range: &mut std::ops::Range<usize>| range.start > details.start_index).is_some()
            {
            }
            hidden_ranges.push(details.start_index..end_index);
        }
    };
    for (index, node) in nodes.iter().enumerate() {
        match (node, open_elements.last_mut()) {
            (HtmlNode::StartTag { name, .. }, _) if name.eq_ignore_ascii_case("details") => {
                open_elements.push(OpenDetails { start_index: index, is_in_summary: false, has_legible_summary: None });
            }
            (HtmlNode::EndTag { name, .. }, Some(_)) if name.eq_ignore_ascii_case("details") => {
                open_elements.pop().into_iter().for_each(|details| close_details(details, index));
            }
            (HtmlNode::StartTag { name, .. }, Some(details)) if name.eq_ignore_ascii_case("summary") => {
                (details.is_in_summary, details.has_legible_summary) =
                    (details.has_legible_summary != Some(false), Some(false));
            }
            (HtmlNode::EndTag { name, .. }, Some(details)) if name.eq_ignore_ascii_case("summary") => {
                details.is_in_summary = false;
            }
            (HtmlNode::Text(range), Some(details))
                if details.is_in_summary && has_legible_character(&source[range.clone()]) =>
            {
                details.has_legible_summary = Some(true);
            }
            _ => {}
        }
    }
    open_elements.into_iter().rev().for_each(|details| close_details(details, nodes.len()));
    for index in hidden_ranges.into_iter().flatten() {
        if visibilities[index] == Some(Visibility::Collapsed) {
            visibilities[index] = Some(Visibility::Hidden(HiddenCause::NoVisibleControl));
        }
    }
}

fn has_legible_character(markdown: &str) -> bool {
    let is_bare_tag = markdown.starts_with('<') && markdown.ends_with('>') && !markdown.contains(' ');
    !is_bare_tag
        && decode_character_references(markdown, ReferenceContext::Text)
            .matches(|c: char| c.is_alphanumeric() || c >= FIRST_PICTOGRAPH)
            .any(|character| !is_blank(character))
}
