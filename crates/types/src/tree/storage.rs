//! The flat representation of a content tree, and the validation of its indexes.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::metadata::{Metadata, SelectorMatches, SelectorQuery};
use super::node::{AttributeName, Display, Node, NodeId, NodeKind};
use super::visibility::HiddenCause;
use crate::estimate::EstimateCause;
use crate::label::Label;
use crate::limits::MAX_TREE_DEPTH;
use crate::refusal::Refusal;

/// The reason that a list of nodes is not a valid [`ContentTree`](crate::ContentTree).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant is documented by its error message")]
pub enum TreeError {
    #[error("the tree nests deeper than {MAX_TREE_DEPTH} levels")]
    TooDeep,
    #[error("the subtree of node {node_id} is not nested in its parent")]
    InvalidSubtree { node_id: NodeId },
    #[error("node {node_id} is more visible than its parent or its display allows")]
    InvalidVisibility { node_id: NodeId },
    #[error("an index or range is out of bounds or not on a character boundary")]
    InvalidIndex,
}

impl From<TreeError> for Refusal {
    fn from(error: TreeError) -> Self {
        if error == TreeError::TooDeep { Self::TooDeep { limit: MAX_TREE_DEPTH } } else { Self::Internal }
    }
}

/// The contents of a tree, without any guarantee that its indexes are valid.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct TreeStorage {
    /// All nodes in pre-order. Index 0 is the root.
    pub entries: Vec<NodeEntry>,
    /// The arena that contains all texts and attribute values.
    pub strings: String,
    pub attributes: Vec<(AttributeName, IndexRange)>,
    pub hidden_texts: Vec<HiddenTextEntry>,
    pub labels: Vec<Label>,
    pub estimate_causes: Vec<EstimateCause>,
    pub metadata: Metadata,
    pub selector_matches: Vec<(SelectorQuery, SelectorMatches)>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct NodeEntry {
    pub node: Node,
    /// The ID of the first node after this node's descendants.
    pub subtree_end: u32,
    /// A range of `strings`.
    pub text: IndexRange,
    /// A range of `attributes`.
    pub attributes: IndexRange,
}

/// A `HiddenText` whose strings are ranges of `strings`.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct HiddenTextEntry {
    pub cause: HiddenCause,
    pub text: IndexRange,
    pub location: IndexRange,
    pub explanation: IndexRange,
}

/// A compact `Range<usize>` that is `Copy`.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct IndexRange {
    pub start: u32,
    pub end: u32,
}

impl IndexRange {
    #[inline]
    pub fn to_range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl TreeStorage {
    /// Checks every invariant that the builder establishes, so that no accessor of the tree can panic.
    pub fn validate_invariants(&self) -> Result<(), TreeError> {
        self.validate_nesting()?;
        let mut string_ranges = (self.entries.iter().map(|entry| entry.text))
            .chain(self.attributes.iter().map(|&(_, value)| value))
            .chain(self.hidden_texts.iter().flat_map(|entry| [entry.text, entry.location, entry.explanation]));
        let has_valid_indexes = string_ranges.all(|range| self.strings.get(range.to_range()).is_some())
            && self.entries.iter().all(|entry| self.attributes.get(entry.attributes.to_range()).is_some())
            && self.has_valid_matches();
        if has_valid_indexes { Ok(()) } else { Err(TreeError::InvalidIndex) }
    }

    pub fn has_valid_matches(&self) -> bool {
        self.selector_matches.iter().all(|(_, matches)| match matches {
            SelectorMatches::Nodes(node_ids) => node_ids.iter().all(|&node_id| node_id < self.entries.len()),
            _ => true,
        })
    }

    fn validate_nesting(&self) -> Result<(), TreeError> {
        let is_valid_root =
            |root: &NodeEntry| root.subtree_end as usize == self.entries.len() && root.node.display == Display::Block;
        if !self.entries.first().is_some_and(is_valid_root) {
            return Err(TreeError::InvalidSubtree { node_id: 0 });
        }
        let mut ancestors: Vec<&NodeEntry> = Vec::new();
        for (node_id, entry @ NodeEntry { node, subtree_end, .. }) in self.entries.iter().enumerate() {
            while ancestors.pop_if(|ancestor| ancestor.subtree_end as usize <= node_id).is_some() {}
            let (parent_end, parent_node) = (ancestors.last())
                .map_or((self.entries.len(), Node::default()), |parent| (parent.subtree_end as usize, parent.node));
            let subtree_end = *subtree_end as usize;
            let max_subtree_end = if node.kind == NodeKind::Text { node_id + 1 } else { parent_end };
            if !(node_id + 1..=max_subtree_end).contains(&subtree_end) {
                return Err(TreeError::InvalidSubtree { node_id });
            }
            if node.resolve_visibility(parent_node.visibility) != node.visibility
                || (parent_node.is_boilerplate && !node.is_boilerplate)
            {
                return Err(TreeError::InvalidVisibility { node_id });
            }
            if ancestors.len() > MAX_TREE_DEPTH {
                return Err(TreeError::TooDeep);
            }
            ancestors.push(entry);
        }
        Ok(())
    }
}
