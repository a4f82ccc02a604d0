//! The parsed DOM tree, stored in one arena.

use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

use html5ever::LocalName;
use html5ever::tendril::StrTendril;

use crate::attribute_arena::AttributeList;

/// One-based index of a node in the arena.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(NonZeroU32);

impl NodeId {
    pub const DOCUMENT: Self = Self(NonZeroU32::MIN);

    pub fn to_index(self) -> usize {
        self.0.get() as usize - 1
    }
}

pub struct Dom {
    nodes: Vec<Node>,
    pub is_quirks_mode: bool,
    /// Whether the document was parsed with the scripting flag enabled.
    pub is_scripting_enabled: bool,
    /// Whether a browser may nest the elements, or resolve their attributes, differently.
    pub has_approximate_structure: bool,
}

pub struct Node {
    pub parent: Option<NodeId>,
    pub first_child: Option<NodeId>,
    pub last_child: Option<NodeId>,
    pub previous_sibling: Option<NodeId>,
    pub next_sibling: Option<NodeId>,
    pub data: NodeData,
}

pub enum NodeData {
    Document,
    /// Template contents or a shadow root. Neither is a child of its host element.
    Fragment {
        shadow_host: Option<NodeId>,
    },
    Element(Element),
    Text(StrTendril),
    Comment(StrTendril),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Namespace {
    Html,
    Svg,
    MathMl,
}

pub struct Element {
    pub name: LocalName,
    pub namespace: Namespace,
    pub attributes: AttributeList,
    /// The template contents of a `<template>`, or the shadow root of any other element.
    pub fragment: Option<NodeId>,
}

impl Element {
    pub fn get_attribute(&self, name: &LocalName) -> Option<&str> {
        self.attributes.iter().find(|attribute| attribute.name.local == *name).map(|attribute| &*attribute.value)
    }

    pub fn has_attribute(&self, name: &LocalName) -> bool {
        self.get_attribute(name).is_some()
    }

    /// Whether attribute `name` equals `expected`, ignoring ASCII case.
    pub fn has_attribute_value(&self, name: &LocalName, expected: &str) -> bool {
        self.get_attribute(name).is_some_and(|actual| actual.eq_ignore_ascii_case(expected))
    }

    /// Whether the space-separated tokens of attribute `name` include `token`, ignoring ASCII case.
    pub fn has_attribute_token(&self, name: &LocalName, token: &str) -> bool {
        self.get_attribute(name).is_some_and(|token_list| {
            token_list.split_ascii_whitespace().any(|candidate| candidate.eq_ignore_ascii_case(token))
        })
    }

    /// Whether this element is in the HTML namespace and has the local name `name`.
    pub fn is_html_element(&self, name: &LocalName) -> bool {
        self.name == *name && self.namespace == Namespace::Html
    }

    pub fn get_shadow_root(&self) -> Option<NodeId> {
        self.fragment.filter(|_| !self.is_html_element(&html5ever::local_name!("template")))
    }
}

impl Dom {
    pub fn with_capacity(capacity: usize) -> Self {
        let mut dom = Self {
            nodes: Vec::with_capacity(capacity),
            is_quirks_mode: false,
            has_approximate_structure: false,
            is_scripting_enabled: true,
        };
        dom.create_node(NodeData::Document);
        dom
    }

    pub fn get_node_count(&self) -> usize {
        self.nodes.len()
    }

    #[inline]
    pub fn create_node(&mut self, data: NodeData) -> NodeId {
        self.nodes.push(Node {
            parent: None,
            first_child: None,
            last_child: None,
            previous_sibling: None,
            next_sibling: None,
            data,
        });
        NodeId(NonZeroU32::new(self.nodes.len() as u32).expect("nodes is non-empty after push"))
    }

    pub fn get_element(&self, id: NodeId) -> Option<&Element> {
        match &self[id].data {
            NodeData::Element(element) => Some(element),
            _ => None,
        }
    }

    /// Iterates over all nodes in creation order.
    pub fn iter_nodes(&self) -> impl Iterator<Item = (NodeId, &Node)> {
        (1..).filter_map(NonZeroU32::new).map(NodeId).zip(&self.nodes)
    }

    pub fn get_shadow_host(&self, root: NodeId) -> Option<NodeId> {
        match self[root].data {
            NodeData::Fragment { shadow_host } => shadow_host,
            _ => None,
        }
    }

    pub fn get_element_mut(&mut self, id: NodeId) -> Option<&mut Element> {
        match &mut self[id].data {
            NodeData::Element(element) => Some(element),
            _ => None,
        }
    }

    pub fn iter_children(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(self[id].first_child, |&child| self[child].next_sibling)
    }

    pub fn iter_child_elements(&self, id: NodeId) -> impl Iterator<Item = (NodeId, &Element)> {
        self.iter_children(id).filter_map(|child| Some((child, self.get_element(child)?)))
    }

    /// Iterates over `id` and its ancestors, up to the root of its tree.
    pub fn iter_ancestors(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), |&node| self[node].parent)
    }

    /// Iterates over `root` and its descendants in tree order, excluding template contents and shadow trees.
    pub fn iter_descendants(&self, root: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(root), move |&node| {
            self[node].first_child.or_else(|| self.find_node_after_subtree(node, root))
        })
    }

    /// Returns the first descendant of `root` that follows the subtree of `id` in tree order.
    pub fn find_node_after_subtree(&self, id: NodeId, root: NodeId) -> Option<NodeId> {
        self.iter_ancestors(id).take_while(|&node| node != root).find_map(|node| self[node].next_sibling)
    }

    /// Concatenates the text children of `id`. Intended for raw text elements such as `<style>`.
    /// <https://dom.spec.whatwg.org/#concept-child-text-content>
    pub fn get_child_text(&self, id: NodeId) -> std::borrow::Cow<'_, str> {
        let mut texts = self.iter_children(id).filter_map(|child| match &self[child].data {
            NodeData::Text(text) => Some(&**text),
            _ => None,
        });
        let first_text = texts.next().unwrap_or_default();
        texts.fold(first_text.into(), |joined_text, text| joined_text + text)
    }

    /// Inserts `child` into `parent` before `next_sibling`, or appends it if `next_sibling` is `None`.
    pub fn insert_child(&mut self, parent: NodeId, next_sibling: Option<NodeId>, child: NodeId) {
        self.detach_node(child);
        let previous_sibling = self.get_child_before(parent, next_sibling);
        (self[child].parent, self[child].previous_sibling, self[child].next_sibling) =
            (Some(parent), previous_sibling, next_sibling);
        self.link_siblings(parent, previous_sibling, Some(child));
        self.link_siblings(parent, Some(child), next_sibling);
    }

    /// Returns the child of `parent` that precedes `next_sibling`, or the last child if `next_sibling` is `None`.
    pub fn get_child_before(&self, parent: NodeId, next_sibling: Option<NodeId>) -> Option<NodeId> {
        next_sibling.map_or(self[parent].last_child, |next_sibling| self[next_sibling].previous_sibling)
    }

    pub fn detach_node(&mut self, id: NodeId) {
        if let Some(parent) = self[id].parent.take() {
            let (previous_sibling, next_sibling) = (self[id].previous_sibling.take(), self[id].next_sibling.take());
            self.link_siblings(parent, previous_sibling, next_sibling);
        }
    }

    fn link_siblings(&mut self, parent: NodeId, left: Option<NodeId>, right: Option<NodeId>) {
        match left {
            Some(left) => self[left].next_sibling = right,
            None => self[parent].first_child = right,
        }
        match right {
            Some(right) => self[right].previous_sibling = left,
            None => self[parent].last_child = left,
        }
    }
}

impl Index<NodeId> for Dom {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.to_index()]
    }
}

impl IndexMut<NodeId> for Dom {
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id.to_index()]
    }
}

/// <https://html.spec.whatwg.org/multipage/custom-elements.html#valid-custom-element-name>
pub fn is_custom_element_name(name: &str) -> bool {
    let is_reserved = matches!(name, "annotation-xml" | "color-profile" | "missing-glyph")
        || matches!(name.strip_prefix("font-face"), Some("" | "-src" | "-uri" | "-format" | "-name"));
    name.contains('-') && !is_reserved
}
