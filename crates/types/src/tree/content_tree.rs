//! Read access to a content tree.

use std::ops::{Index, Range};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::metadata::{Metadata, SelectorMatches, SelectorQuery};
use super::node::{AttributeName, BoundingBox, Node, NodeId};
use super::storage::{IndexRange, TreeStorage};
use super::visibility::HiddenText;
use crate::estimate::EstimateCause;
use crate::label::Label;

/// The content of a document with the visibility of each node, as a flat list in pre-order.
///
/// An engine creates it with a [`TreeBuilder`](crate::TreeBuilder). Deserialization validates every index, so a tree
/// from another process cannot cause a panic. Methods that take a [`NodeId`] panic if it is not a node of this tree.
#[derive(Clone, PartialEq)]
pub struct ContentTree {
    storage: TreeStorage,
    retained_bytes: usize,
}

impl ContentTree {
    /// The ID of the root, an anonymous block that contains all other nodes.
    pub const ROOT: NodeId = 0;

    /// Wraps `storage`, whose invariants the caller has established.
    pub(super) fn from_storage(storage: TreeStorage) -> Self {
        let mut tree = Self { storage, retained_bytes: 0 };
        tree.retained_bytes = tree.iter_retained_texts(Self::ROOT).map(|id| tree.get_text(id).trim_ascii().len()).sum();
        tree
    }

    /// Returns the ID range of node `id` and its descendants.
    #[inline]
    pub fn get_subtree_range(&self, id: NodeId) -> Range<NodeId> {
        id..self.storage.entries[id].subtree_end as usize
    }

    /// Returns whether node `id` has a child.
    #[inline]
    pub fn has_children(&self, id: NodeId) -> bool {
        self.get_subtree_range(id).end > id + 1
    }

    /// Iterates over the children of node `id`.
    #[inline]
    pub fn iter_children(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let (mut next_id, subtree_end) = (id + 1, self.get_subtree_range(id).end);
        std::iter::from_fn(move || {
            let child = Some(next_id).filter(|&child| child < subtree_end)?;
            next_id = self.get_subtree_range(child).end;
            Some(child)
        })
    }

    /// Iterates over the text nodes in the subtree of `id` that are neither hidden nor boilerplate.
    #[inline]
    pub fn iter_retained_texts(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        self.get_subtree_range(id).filter(|&text_id| self[text_id].is_readable_text() && !self[text_id].is_boilerplate)
    }

    /// Returns the total size of the texts that are neither hidden nor boilerplate, without surrounding white space.
    pub fn get_retained_bytes(&self) -> usize {
        self.retained_bytes
    }

    /// Returns the text of node `id`, even if it is hidden. It is empty unless the node is a text node.
    #[inline]
    pub fn get_text(&self, id: NodeId) -> &str {
        self.get_string(self.storage.entries[id].text)
    }

    /// Iterates over the attributes of node `id`.
    #[inline]
    pub fn iter_attributes(&self, id: NodeId) -> impl Iterator<Item = (AttributeName, &str)> {
        self.get_attribute_entries(id).iter().map(|&(name, value)| (name, self.get_string(value)))
    }

    /// Returns the value of attribute `name` of node `id`.
    #[inline]
    pub fn get_attribute(&self, id: NodeId, name: AttributeName) -> Option<&str> {
        let (_, value) = self.get_attribute_entries(id).iter().find(|(entry_name, _)| *entry_name == name)?;
        Some(self.get_string(*value))
    }

    /// Returns the union of the known bounding boxes of node `id` and its descendants.
    pub fn compute_bounding_box(&self, id: NodeId) -> Option<BoundingBox> {
        self.get_subtree_range(id).filter_map(|node_id| self[node_id].bounding_box).reduce(BoundingBox::union_with)
    }

    /// Excludes node `id` and its descendants from the main content.
    pub fn mark_boilerplate(&mut self, id: NodeId) {
        for node_id in self.get_subtree_range(id) {
            if self[node_id].is_readable_text() && !self[node_id].is_boilerplate {
                self.retained_bytes -= self.get_text(node_id).trim_ascii().len();
            }
            self.storage.entries[node_id].node.is_boilerplate = true;
        }
    }

    /// Returns the metadata that the document declares.
    pub fn get_metadata(&self) -> &Metadata {
        &self.storage.metadata
    }

    /// Returns the labels that the engine added, such as [`Label::STYLES_MISSING`].
    pub fn get_labels(&self) -> &[Label] {
        &self.storage.labels
    }

    /// Returns the reasons that the visibility of the nodes is an estimate. If there are none, it is certain.
    pub fn get_estimate_causes(&self) -> &[EstimateCause] {
        &self.storage.estimate_causes
    }

    /// Iterates over the hidden texts that the engine reported.
    pub fn iter_hidden_texts(&self) -> impl Iterator<Item = HiddenText<'_>> {
        self.storage.hidden_texts.iter().map(|entry| HiddenText {
            cause: entry.cause,
            text: self.get_string(entry.text),
            location: self.get_string(entry.location),
            explanation: self.get_string(entry.explanation),
        })
    }

    /// Returns the result of `query`, or `None` if the engine did not evaluate it.
    pub fn get_selector_matches(&self, query: &SelectorQuery) -> Option<&SelectorMatches> {
        let mut results = self.storage.selector_matches.iter();
        results.find(|(evaluated_query, _)| evaluated_query == query).map(|(_, matches)| matches)
    }

    #[inline]
    fn get_attribute_entries(&self, id: NodeId) -> &[(AttributeName, IndexRange)] {
        &self.storage.attributes[self.storage.entries[id].attributes.to_range()]
    }

    #[inline]
    fn get_string(&self, range: IndexRange) -> &str {
        &self.storage.strings[range.to_range()]
    }
}

impl Index<NodeId> for ContentTree {
    type Output = Node;

    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        &self.storage.entries[id].node
    }
}

/// Prints only sizes, so that untrusted content cannot be logged by accident.
impl std::fmt::Debug for ContentTree {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "ContentTree({} nodes, {} retained bytes)", self.storage.entries.len(), self.retained_bytes)
    }
}

impl Serialize for ContentTree {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.storage.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for ContentTree {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let storage = TreeStorage::deserialize(deserializer)?;
        storage.validate_invariants().map_err(serde::de::Error::custom)?;
        Ok(Self::from_storage(storage))
    }
}
