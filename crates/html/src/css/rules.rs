//! The style rules of one tree, indexed so that an element is tested only against rules that can match it.

use selectors::parser::{Combinator, Component};
use smallvec::SmallVec;

use super::animation::Keyframes;
use super::block::DeclarationBlock;
use super::font_face::FontFaces;
use super::hover;
use super::pseudo::PseudoElement;
use super::selector::{
    MAX_COMPONENTS, Selector, SelectorFeatures, SelectorList, SelectorTypes, count_components, hash_local_name,
    is_pseudo_element_boundary, may_match_differently,
};
use super::truth::Truth;
use super::variables::PropertyRegistration;
use crate::Map;
use crate::certainty::Support;
use crate::dom::NodeId;
use crate::name_index::BloomFilter;

/// The number of ancestor names that a selector is prefiltered by.
const ANCESTOR_HASH_COUNT: usize = 6;

#[derive(Default)]
pub struct RuleSet<'a> {
    /// In source order.
    pub rules: Vec<Rule<'a>>,
    pub element_rules: SelectorMap,
    /// `::before` and `::after` rules that do not set `content`. Matched only if another rule may generate the
    /// pseudo-element.
    pub non_generating_rules: SelectorMap,
    /// Rules for scrollbars and the parts of controls. Matched only against elements that can have them.
    pub widget_rules: SelectorMap,
    /// Selectors that cross a shadow tree boundary.
    pub cross_tree_entries: Vec<SelectorEntry>,
    pub layers: CascadeLayers,
    pub scopes: Vec<ScopeRule>,
    pub container_queries: Vec<ContainerRule<'a>>,
    pub keyframes: Map<Box<str>, Keyframes<'a>>,
    pub registered_properties: Map<Box<str>, PropertyRegistration<'a>>,
    pub font_faces: FontFaces,
    /// For each compound selector with `:hover`, the hash of one name that its element must have.
    pub hover_hashes: foldhash::HashSet<u32>,
    pub selector_features: SelectorFeatures,
    /// Whether a rule has an effect that is neither computed nor limited to known elements.
    pub has_unsupported_rule: bool,
}

pub struct Rule<'a> {
    pub block: DeclarationBlock<'a>,
    pub enclosing_at_rules: EnclosingAtRules,
}

/// The at-rules that enclose a style rule.
#[derive(Clone, Copy, Default)]
pub struct EnclosingAtRules {
    pub layer_index: usize,
    pub scope_index: Option<usize>,
    pub query_index: Option<usize>,
    /// Whether the style sheet applies, the conditions are true, and the selectors are valid.
    pub applicability: Truth,
    pub is_starting_style: bool,
}

/// An `@scope` rule. <https://drafts.csswg.org/css-cascade-6/#scoped-styles>
pub struct ScopeRule {
    pub parent_index: Option<usize>,
    pub root: ScopeRoot,
    pub limit: Option<SelectorList>,
}

/// The scoping root of an `@scope` rule.
pub enum ScopeRoot {
    Selectors(SelectorList),
    /// The parent of the style sheet's element, used if the rule has no `<scope-start>`.
    Implicit(NodeId),
}

/// An `@container` rule.
pub struct ContainerRule<'a> {
    pub parent_index: Option<usize>,
    pub prelude: &'a str,
}

/// One selector from the selector list of a rule.
pub struct SelectorEntry {
    pub selector: Selector,
    pub rule_index: usize,
    /// Hashes of names that the element's ancestors must have, padded with 0.
    pub ancestor_hashes: [u32; ANCESTOR_HASH_COUNT],
    /// Hash of a class that the element must have, or 0.
    pub class_hash: u32,
    pub pseudo_element: Option<PseudoElement>,
    /// Index of the first component that applies to the element rather than to its pseudo-element.
    pub subject_offset: usize,
    /// Includes the components of nested selectors.
    pub component_count: usize,
}

/// Selector entries, keyed by the hash of one name that a matching element must have.
#[derive(Default)]
pub struct SelectorMap {
    filter: BloomFilter<64>,
    entries_by_hash: Map<u32, SmallVec<SelectorEntry, 1>>,
    pub universal_entries: Vec<SelectorEntry>,
}

impl SelectorMap {
    pub fn get_entries(&self, hash: u32) -> &[SelectorEntry] {
        if self.filter.may_contain(hash) { self.entries_by_hash.get(&hash).map_or(&[], |entries| entries) } else { &[] }
    }

    fn insert(&mut self, entry: SelectorEntry) {
        match find_most_selective_name(&entry.selector, entry.subject_offset) {
            Some((_, hash)) => {
                self.filter.insert(hash);
                self.entries_by_hash.entry(hash).or_default().push(entry);
            }
            None => self.universal_entries.push(entry),
        }
    }
}

/// The kinds of simple selector, from least to most selective.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Selectivity {
    Type,
    Attribute,
    Class,
    Id,
}

/// Returns the selectivity and hash of the most selective name in the rightmost compound of `selector`.
pub fn find_most_selective_name(selector: &Selector, offset: usize) -> Option<(Selectivity, u32)> {
    let names = selector.iter_from(offset).filter_map(|component| match component {
        Component::ID(id) => Some((Selectivity::Id, id.hash)),
        Component::Class(class) => Some((Selectivity::Class, class.hash)),
        Component::AttributeInNoNamespaceExists { local_name, local_name_lower } if local_name == local_name_lower => {
            Some((Selectivity::Attribute, hash_local_name(&local_name.0)))
        }
        Component::AttributeInNoNamespace { local_name, .. } => {
            Some((Selectivity::Attribute, hash_local_name(&local_name.0)))
        }
        Component::LocalName(tag) if tag.name == tag.lower_name => {
            Some((Selectivity::Type, hash_local_name(&tag.name.0)))
        }
        Component::Root => Some((Selectivity::Type, hash_local_name(&html5ever::local_name!("html")))),
        Component::Is(list) | Component::Where(list) if list.len() == 1 => {
            find_most_selective_name(&list.slice()[0], 0)
        }
        _ => None,
    });
    names.max_by_key(|(selectivity, _)| *selectivity)
}

/// Returns the hashes that `selector` requires: ancestor names (classes and ids before tags), and the element's first
/// class.
fn collect_required_hashes(selector: &Selector, offset: usize) -> ([u32; ANCESTOR_HASH_COUNT], u32) {
    let (mut ancestor_hashes, mut tag_hashes, mut class_hash) =
        (SmallVec::<u32, 8>::new(), SmallVec::<u32, 8>::new(), None);
    let mut last_combinator = None;
    for component in &selector.iter_raw_match_order().as_slice()[offset..] {
        match (component, last_combinator) {
            (Component::Combinator(combinator @ (Combinator::Child | Combinator::Descendant)), _) => {
                last_combinator = Some(*combinator)
            }
            (Component::Combinator(sibling), _) if sibling.is_sibling() => last_combinator = Some(*sibling),
            (Component::Combinator(_), _) => break,
            (Component::Class(name), None) => class_hash = class_hash.or(Some(name.hash)),
            (_, Some(Combinator::NextSibling | Combinator::LaterSibling) | None) => {}
            (Component::Class(name) | Component::ID(name), _) => ancestor_hashes.push(name.hash),
            (Component::LocalName(tag), _) if tag.name == tag.lower_name => {
                tag_hashes.push(hash_local_name(&tag.name.0))
            }
            _ => {}
        }
    }
    let mut hashes = ancestor_hashes.into_iter().chain(tag_hashes);
    (std::array::from_fn(|_| hashes.next().unwrap_or(0)), class_hash.unwrap_or(0))
}

impl<'a> RuleSet<'a> {
    /// Adds `rule`, indexing the selectors in `list` for which `can_match` returns true.
    pub fn add_rule(&mut self, list: &SelectorList, rule: Rule<'a>, can_match: impl Fn(&Selector) -> bool) {
        for selector in list.slice().iter().filter(|selector| can_match(selector)) {
            let (pseudo_element, subject_offset) = split_pseudo_element(selector);
            if !hover::register_targets(selector, subject_offset, self) {
                continue;
            }
            self.has_unsupported_rule |= may_match_differently(selector);
            let component_count = count_components(selector).unwrap_or(MAX_COMPONENTS);
            let (ancestor_hashes, class_hash) = collect_required_hashes(selector, subject_offset);
            let entry = SelectorEntry {
                selector: selector.clone(),
                rule_index: self.rules.len(),
                ancestor_hashes,
                class_hash,
                pseudo_element,
                subject_offset,
                component_count,
            };
            let can_match_host = selector.iter_from(subject_offset).any(has_host_selector);
            match pseudo_element {
                Some(pseudo_element) if matches!(pseudo_element.get_support(), Support::NoVisibilityEffect(_)) => {}
                _ if can_match_host || selector.is_slotted() || selector.is_part() => {
                    self.cross_tree_entries.push(SelectorEntry { selector: selector.clone(), ..entry });
                    // `:is(:host, p)` also matches inside the tree.
                    if can_match_host {
                        self.element_rules.insert(entry);
                    }
                }
                Some(PseudoElement::Before | PseudoElement::After) if !may_generate_content(rule.block.text) => {
                    self.non_generating_rules.insert(entry)
                }
                Some(PseudoElement::Scrollbar | PseudoElement::ControlText | PseudoElement::ControlPart) => {
                    self.widget_rules.insert(entry)
                }
                _ => self.element_rules.insert(entry),
            }
        }
        self.rules.push(rule);
    }
}

/// Returns the pseudo-element of `selector`, and the index of the first component that applies to its element.
fn split_pseudo_element(selector: &Selector) -> (Option<PseudoElement>, usize) {
    let components = selector.iter_raw_match_order().as_slice();
    let Some(index) =
        selector.has_pseudo_element().then(|| components.iter().rposition(is_pseudo_element_boundary)).flatten()
    else {
        return (None, 0);
    };
    let pseudo_element = match components[..index] {
        [Component::PseudoElement(pseudo_element)] => pseudo_element,
        [
            Component::PseudoElement(
                pseudo_element @ (PseudoElement::Scrollbar
                | PseudoElement::ScrollbarPart
                | PseudoElement::ControlPart
                | PseudoElement::Interactive),
            ),
            ..,
        ] => pseudo_element,
        _ => PseudoElement::Unrecognized,
    };
    (Some(pseudo_element), index + 1)
}

fn has_host_selector(component: &Component<SelectorTypes>) -> bool {
    match component {
        Component::Is(list) | Component::Where(list) => {
            list.slice().iter().any(|inner| inner.iter().any(has_host_selector))
        }
        _ => component.is_host(),
    }
}

fn may_generate_content(declarations: &str) -> bool {
    declarations.contains('\\')
        || declarations.as_bytes().windows("content".len()).any(|window| window.eq_ignore_ascii_case(b"content"))
}

/// Tree of cascade layers. Index 0 is the implicit outer layer.
pub struct CascadeLayers {
    children: Vec<Vec<usize>>,
    indices_by_name: Map<(usize, String), usize>,
    /// The priority of each layer, set by `compute_ranks`.
    pub ranks: Vec<u32>,
}

impl Default for CascadeLayers {
    fn default() -> Self {
        Self { children: vec![Vec::new()], indices_by_name: Map::default(), ranks: Vec::new() }
    }
}

impl CascadeLayers {
    pub fn has_sublayers(&self) -> bool {
        self.children.len() > 1
    }

    pub fn add_anonymous_layer(&mut self, parent_index: usize) -> usize {
        let layer_index = self.children.len();
        self.children.push(Vec::new());
        self.children[parent_index].push(layer_index);
        layer_index
    }

    pub fn get_or_add_named_layer(&mut self, parent_index: usize, name: String) -> usize {
        let key = (parent_index, name);
        self.indices_by_name.get(&key).copied().unwrap_or_else(|| {
            let layer_index = self.add_anonymous_layer(parent_index);
            self.indices_by_name.insert(key, layer_index);
            layer_index
        })
    }

    /// Ranks each layer above its sublayers and above the layers declared before it.
    /// <https://drafts.csswg.org/css-cascade-5/#layer-ordering>
    pub fn compute_ranks(&mut self) {
        self.ranks = vec![0; self.children.len()];
        let (mut stack, mut rank) = (vec![0], u32::MAX);
        while let Some(layer_index) = stack.pop() {
            (self.ranks[layer_index], rank) = (rank, rank - 1);
            stack.extend(&self.children[layer_index]);
        }
    }
}
