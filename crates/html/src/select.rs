//! Evaluates the caller's CSS selectors against the DOM.

use clearwell_types::{Budget, Projection, SelectorMatches, SelectorQuery};
use selectors::parser::ParseRelative;

use crate::css::{Matcher, MatchingTree, Namespaces, SelectorList};
use crate::dom::{Dom, NodeId};
use crate::error::HtmlError;
use crate::frame::{FrameId, Frames};
use crate::page::Page;

/// Returns whether `selector` is a CSS selector list that the engine can evaluate.
pub fn is_valid_selector(selector: &str) -> bool {
    parse_selector(selector).is_some()
}

fn parse_selector(selector: &str) -> Option<SelectorList> {
    Namespaces::default().parse_selector_list(selector, ParseRelative::No)
}

pub fn evaluate_query(page: &Page, query: &SelectorQuery, budget: &Budget) -> Result<SelectorMatches, HtmlError> {
    let selector_list = parse_selector(&query.selector).ok_or(HtmlError::InvalidSelector)?;
    let tree = MatchingTree::new(&page.dom, &page.document_index, budget, &page.estimates);
    let mut matcher = Matcher::new(page.dom.is_quirks_mode);
    let is_match =
        |id| tree.get_subject(id).is_some_and(|subject| matcher.matches_any_selector(subject, &selector_list));
    let matches = match &query.projection {
        Projection::Nodes => SelectorMatches::Nodes(find_matching_frames(&page.frames, is_match)),
        Projection::AttributeValues { name, max_count } => {
            SelectorMatches::AttributeValues(find_attribute_values(&page.dom, name, *max_count, is_match))
        }
    };
    Ok(if budget.check_remaining_steps().is_ok() { matches } else { SelectorMatches::TooComplex })
}

/// Returns the frames of the matching elements, except those nested in a collapsed region.
fn find_matching_frames(frames: &Frames, mut is_match: impl FnMut(NodeId) -> bool) -> Vec<FrameId> {
    let get_next_id = |&id: &FrameId| {
        let next_id = if frames[id].is_collapsed() { frames[id].get_subtree_end() } else { id + 1 };
        (next_id < frames.entries.len()).then_some(next_id)
    };
    std::iter::successors(Some(0), get_next_id)
        .filter(|&id| frames[id].is_element() && is_match(frames[id].node))
        .collect()
}

/// Returns up to `max_count` values of attribute `name` from the matching elements, including hidden ones.
fn find_attribute_values(
    dom: &Dom,
    name: &str,
    max_count: usize,
    mut is_match: impl FnMut(NodeId) -> bool,
) -> Vec<String> {
    let name = name.to_ascii_lowercase().into();
    let values = dom
        .iter_descendants(NodeId::DOCUMENT)
        .filter_map(|id| dom.get_element(id)?.get_attribute(&name).filter(|_| is_match(id)));
    values.take(max_count).map(str::to_owned).collect()
}
