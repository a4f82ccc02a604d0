//! `:hover` rules, which apply without any intent of the reader if their element fills the viewport.

use html5ever::local_name;
use selectors::parser::Component;

use super::element::SelectorSubject;
use super::matching::iter_name_hashes;
use super::pseudo::PseudoClass;
use super::rules::{RuleSet, find_most_selective_name};
use super::selector::{Selector, SelectorTypes, has_component, hash_local_name, iter_arguments};
use super::style::Style;
use super::value::box_model::Display;
use crate::dom::NodeData;
use crate::geometry::VIEWPORT;

/// An inline element within these limits covers a small part of the viewport.
const MAX_SMALL_FONT_SIZE: f32 = 40.0;
const MAX_SMALL_TEXT_BYTES: usize = 200;

fn is_hover(component: &Component<SelectorTypes>) -> bool {
    matches!(component, Component::NonTSPseudoClass(PseudoClass::Hover))
}

/// Records in `rules` the elements on which `selector` tests `:hover`. Returns whether `selector` can still match,
/// given that only `<html>` and `<body>` may be hovered during matching.
pub fn register_targets(selector: &Selector, subject_offset: usize, rules: &mut RuleSet) -> bool {
    if !has_component(selector, &is_hover) {
        return true;
    }
    let root_hashes = [local_name!("html"), local_name!("body")].map(|name| hash_local_name(&name));
    let (mut offset, mut can_match) = (subject_offset, true);
    for compound in selector.iter_raw_match_order().as_slice()[subject_offset..].split(Component::is_combinator) {
        if compound.iter().any(is_hover) {
            match find_most_selective_name(selector, offset) {
                Some((_, hash)) => {
                    rules.hover_hashes.insert(hash);
                    can_match &= root_hashes.contains(&hash);
                }
                None => rules.has_unsupported_rule = true,
            }
        }
        offset += compound.len() + 1;
    }
    // The element is not known for `:hover` in an argument, or in a selector that crosses a tree boundary.
    rules.has_unsupported_rule |= selector.is_part()
        || selector
            .iter_raw_match_order()
            .any(|component| iter_arguments(component).any(|argument| has_component(argument, &is_hover)));
    can_match
}

/// Returns whether a selector in `rules` may test `:hover` on `subject`.
#[inline]
pub fn is_hover_target(subject: SelectorSubject, rules: &RuleSet) -> bool {
    let attribute_hashes = subject.element.attributes.iter().map(|attribute| hash_local_name(&attribute.name.local));
    !rules.hover_hashes.is_empty()
        && iter_name_hashes(subject).chain(attribute_hashes).any(|hash| rules.hover_hashes.contains(&hash))
}

/// Returns false only for a short run of inline text, because the size of any other box is unknown before layout.
pub fn may_fill_viewport(subject: SelectorSubject, style: &Style) -> bool {
    let dom = subject.tree.dom;
    let has_short_text = || {
        let mut children = dom.iter_children(subject.id).map(|child| &dom[child].data);
        matches!(children.next(), Some(NodeData::Text(text)) if text.len() <= MAX_SMALL_TEXT_BYTES)
            && children.next().is_none()
    };
    let edges = style.resolve_border_padding(VIEWPORT.width());
    style.display != Display::None
        && !(style.display == Display::Inline
            && style.font_size * style.font_scale * style.zoom + edges.vertical() <= MAX_SMALL_FONT_SIZE
            && has_short_text())
}
