//! Selector matching interface of an element, in its initial state: no user interaction and no script execution.

use clearwell_types::Budget;
use html5ever::{local_name, ns};
use selectors::attr::{AttrSelectorOperation, CaseSensitivity, NamespaceConstraint};
use selectors::bloom::BloomFilter;
use selectors::context::MatchingContext;
use selectors::matching::{ElementSelectorFlags, matches_selector_list};
use selectors::{Element as _, OpaqueElement};

use super::pseudo::{PseudoClass, PseudoElement};
use super::selector::{HashedName, SelectorLocalName, SelectorTypes};
use crate::Map;
use crate::certainty::Estimates;
use crate::document_index::DocumentIndex;
use crate::dom::{Dom, Element, Namespace, NodeData, NodeId};
use crate::name_index::NameIndex;

pub const XHTML_NAMESPACE: &str = "http://www.w3.org/1999/xhtml";

/// Budget steps to visit one node, which is likely to be a cache miss.
pub const STEPS_PER_VISITED_NODE: usize = 2;
/// The amounts of contiguous data that one budget step scans.
const ATTRIBUTE_BYTES_PER_STEP: usize = 4;
const HASHES_PER_STEP: usize = 8;

/// The document state that selector matching reads.
#[derive(Clone, Copy)]
pub struct MatchingTree<'a> {
    pub dom: &'a Dom,
    pub names: &'a NameIndex,
    pub focused_id: Option<NodeId>,
    /// The assigned slot of each child of a shadow host.
    pub assigned_slots: &'a Map<NodeId, NodeId>,
    /// Sorted ids of the radio buttons that are unchecked despite a `checked` attribute.
    pub unchecked_radios: &'a [NodeId],
    /// Whether a `<meta>` element sets the default language.
    pub has_language_meta: bool,
    pub budget: &'a Budget,
    pub estimates: &'a Estimates,
}

impl<'a> MatchingTree<'a> {
    pub fn new(dom: &'a Dom, document_index: &'a DocumentIndex, budget: &'a Budget, estimates: &'a Estimates) -> Self {
        let DocumentIndex { names, autofocus_element: focused_id, assigned_slots, unchecked_radios, .. } =
            document_index;
        let mut metadata_elements = document_index.metadata_elements.iter().filter_map(|&id| dom.get_element(id));
        let has_language_meta = metadata_elements
            .any(|element| element.has_attribute_value(&local_name!("http-equiv"), "content-language"));
        Self {
            has_language_meta,
            dom,
            names,
            focused_id: *focused_id,
            assigned_slots,
            unchecked_radios,
            budget,
            estimates,
        }
    }

    pub fn get_subject(&self, id: NodeId) -> Option<SelectorSubject<'_>> {
        Some(SelectorSubject { tree: self, id, element: self.dom.get_element(id)? })
    }
}

/// An element that selectors are matched against.
#[derive(Clone, Copy)]
pub struct SelectorSubject<'a> {
    pub tree: &'a MatchingTree<'a>,
    pub id: NodeId,
    pub element: &'a Element,
}

impl std::fmt::Debug for SelectorSubject<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.id.fmt(formatter)
    }
}

impl<'a> SelectorSubject<'a> {
    /// Returns the first element in the sequence that starts at `node` and advances by `get_next`. Each step is charged
    /// to the budget; returns `None` once the budget is exhausted.
    fn find_first_element(
        &self,
        mut node: Option<NodeId>,
        get_next: impl Fn(NodeId) -> Option<NodeId>,
    ) -> Option<Self> {
        loop {
            let id = node.filter(|_| self.tree.budget.consume_steps(STEPS_PER_VISITED_NODE).is_ok())?;
            if let Some(subject) = self.tree.get_subject(id) {
                return Some(subject);
            }
            node = get_next(id);
        }
    }

    pub fn iter_inclusive_ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), Self::parent_element)
    }

    pub(super) fn get_attribute(&self, name: &html5ever::LocalName) -> Option<&'a str> {
        let value = self.element.get_attribute(name);
        self.tree
            .budget
            .deduct_steps(self.element.attributes.len() + value.map_or(0, str::len) / ATTRIBUTE_BYTES_PER_STEP);
        value
    }

    fn has_name_hash(&self, name: &HashedName) -> bool {
        let hashes = self.tree.names.get_hashes(self.id);
        self.tree.budget.deduct_steps(1 + hashes.len() / HASHES_PER_STEP);
        hashes.contains(&name.hash)
    }
}

impl selectors::Element for SelectorSubject<'_> {
    type Impl = SelectorTypes;

    fn opaque(&self) -> OpaqueElement {
        OpaqueElement::new(self.element)
    }

    fn parent_element(&self) -> Option<Self> {
        self.find_first_element(self.tree.dom[self.id].parent, |_| None)
    }

    fn parent_node_is_shadow_root(&self) -> bool {
        self.tree.dom[self.id].parent.is_some_and(|parent| self.tree.dom.get_shadow_host(parent).is_some())
    }

    fn containing_shadow_host(&self) -> Option<Self> {
        let dom = self.tree.dom;
        self.tree.get_subject(dom.get_shadow_host(dom[self.iter_inclusive_ancestors().last()?.id].parent?)?)
    }

    fn is_pseudo_element(&self) -> bool {
        false
    }

    fn prev_sibling_element(&self) -> Option<Self> {
        self.find_first_element(self.tree.dom[self.id].previous_sibling, |id| self.tree.dom[id].previous_sibling)
    }

    fn next_sibling_element(&self) -> Option<Self> {
        self.find_first_element(self.tree.dom[self.id].next_sibling, |id| self.tree.dom[id].next_sibling)
    }

    fn first_element_child(&self) -> Option<Self> {
        self.find_first_element(self.tree.dom[self.id].first_child, |id| self.tree.dom[id].next_sibling)
    }

    /// `:host:has()` searches the shadow tree of the host, not its children.
    fn first_element_child_in_shadow_tree(&self) -> Option<Self> {
        self.find_first_element(self.tree.dom[self.element.get_shadow_root()?].first_child, |id| {
            self.tree.dom[id].next_sibling
        })
    }

    fn is_html_element_in_html_document(&self) -> bool {
        self.is_html()
    }

    fn has_local_name(&self, name: &SelectorLocalName) -> bool {
        self.element.name == name.0
    }

    fn has_namespace(&self, url: &HashedName) -> bool {
        *url.text
            == *match self.element.namespace {
                Namespace::Html => XHTML_NAMESPACE,
                Namespace::Svg => "http://www.w3.org/2000/svg",
                Namespace::MathMl => "http://www.w3.org/1998/Math/MathML",
            }
    }

    fn is_same_type(&self, other: &Self) -> bool {
        self.element.name == other.element.name && self.element.namespace == other.element.namespace
    }

    fn attr_matches(
        &self,
        namespace: &NamespaceConstraint<&HashedName>,
        name: &SelectorLocalName,
        operation: &AttrSelectorOperation<&HashedName>,
    ) -> bool {
        self.tree.budget.deduct_steps(self.element.attributes.len());
        self.element.attributes.iter().filter(|attribute| attribute.name.local == name.0).any(|attribute| {
            self.tree.budget.deduct_steps(attribute.value.len() / ATTRIBUTE_BYTES_PER_STEP);
            let is_in_namespace = match namespace {
                NamespaceConstraint::Any => true,
                NamespaceConstraint::Specific(url) if url.text.is_empty() => attribute.name.ns == ns!(),
                NamespaceConstraint::Specific(url) => *url.text == *attribute.name.ns,
            };
            is_in_namespace && operation.eval_str(&attribute.value)
        })
    }

    fn match_non_ts_pseudo_class(
        &self,
        pseudo_class: &PseudoClass,
        context: &mut MatchingContext<SelectorTypes>,
    ) -> bool {
        if let PseudoClass::WebkitAny(list) = pseudo_class {
            return context.nest(|context| matches_selector_list(list, *self, context));
        }
        self.evaluate_pseudo_class(pseudo_class).unwrap_or_else(|| {
            context.extra_data.has_unknown_result = true;
            context.extra_data.is_pessimistic == context.in_negation()
        })
    }

    fn match_pseudo_element(&self, _: &PseudoElement, _: &mut MatchingContext<SelectorTypes>) -> bool {
        false
    }

    fn apply_selector_flags(&self, _: ElementSelectorFlags) {}

    fn is_link(&self) -> bool {
        let is_link_element = match self.element.namespace {
            Namespace::Html => is_named!(self.element.name, "a" | "area"),
            Namespace::Svg => self.element.name == local_name!("a"),
            Namespace::MathMl => false,
        };
        is_link_element && self.element.has_attribute(&local_name!("href"))
    }

    fn is_html_slot_element(&self) -> bool {
        self.element.is_html_element(&local_name!("slot"))
    }

    fn assigned_slot(&self) -> Option<Self> {
        self.tree.get_subject(*self.tree.assigned_slots.get(&self.id)?)
    }

    fn has_id(&self, id: &HashedName, case_sensitivity: CaseSensitivity) -> bool {
        self.has_name_hash(id)
            && self
                .get_attribute(&local_name!("id"))
                .is_some_and(|element_id| case_sensitivity.eq(element_id.as_bytes(), id.text.as_bytes()))
    }

    fn has_class(&self, class: &HashedName, case_sensitivity: CaseSensitivity) -> bool {
        let contains_class = |class_list: &str| {
            class_list
                .split_ascii_whitespace()
                .any(|token| case_sensitivity.eq(token.as_bytes(), class.text.as_bytes()))
        };
        self.has_name_hash(class) && self.get_attribute(&local_name!("class")).is_some_and(contains_class)
    }

    fn has_custom_state(&self, _: &HashedName) -> bool {
        false
    }

    fn imported_part(&self, _: &HashedName) -> Option<HashedName> {
        None
    }

    fn is_part(&self, name: &HashedName) -> bool {
        self.get_attribute(&"part".into())
            .is_some_and(|part_list| part_list.split_ascii_whitespace().any(|token| *token == *name.text))
    }

    fn is_empty(&self) -> bool {
        let mut children =
            self.tree.dom.iter_children(self.id).take_while(|_| self.tree.budget.consume_steps(1).is_ok());
        children.all(|child| matches!(self.tree.dom[child].data, NodeData::Comment(_)))
    }

    fn is_root(&self) -> bool {
        self.tree.dom[self.id].parent == Some(NodeId::DOCUMENT)
    }

    fn add_element_unique_hashes(&self, _: &mut BloomFilter) -> bool {
        false
    }
}
