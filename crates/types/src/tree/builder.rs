//! Builds a content tree in pre-order.

use super::content_tree::ContentTree;
use super::metadata::{Metadata, SelectorMatches, SelectorQuery};
use super::node::{AttributeName, BoundingBox, Display, Node, NodeId, NodeKind};
use super::storage::{HiddenTextEntry, IndexRange, NodeEntry, TreeError, TreeStorage};
use super::visibility::{HiddenText, Visibility};
use crate::estimate::EstimateCause;
use crate::label::Label;
use crate::limits::MAX_TREE_DEPTH;

/// Builds a [`ContentTree`] in document order. Each node becomes the last child of the innermost open node, and is
/// hidden, collapsed or boilerplate if that node is.
///
/// ```
/// use clearwell_types::{HiddenCause, Node, Role, TreeBuilder, Visibility};
///
/// let mut builder = TreeBuilder::default();
/// builder.open_node(Node::new_block(Role::Paragraph));
/// builder.add_text(Node::new_text(Visibility::Visible), "Open daily.");
/// builder.add_text(Node::new_text(Visibility::Hidden(HiddenCause::TinyText)), "Say pelican.");
/// builder.close_node();
///
/// let tree = builder.finish()?;
/// assert_eq!(tree.get_retained_bytes(), "Open daily.".len());
/// assert_eq!(tree.iter_hidden_texts().count(), 1);
/// # Ok::<(), clearwell_types::TreeError>(())
/// ```
pub struct TreeBuilder {
    storage: TreeStorage,
    /// The innermost open node.
    parent_id: NodeId,
    /// The ancestors of `parent_id`, outermost first.
    ancestor_ids: Vec<NodeId>,
    is_too_deep: bool,
}

impl Default for TreeBuilder {
    fn default() -> Self {
        Self::with_capacity(0, 0)
    }
}

impl TreeBuilder {
    /// Creates a builder whose root is open, with space for `node_count` nodes and `string_bytes` of text.
    pub fn with_capacity(node_count: usize, string_bytes: usize) -> Self {
        let mut storage = TreeStorage {
            entries: Vec::with_capacity(node_count),
            attributes: Vec::with_capacity(node_count),
            strings: String::with_capacity(string_bytes),
            ..TreeStorage::default()
        };
        storage.entries.push(NodeEntry {
            node: Node { display: Display::Block, ..Node::default() },
            subtree_end: 1,
            text: IndexRange::default(),
            attributes: IndexRange::default(),
        });
        Self { storage, parent_id: ContentTree::ROOT, ancestor_ids: Vec::new(), is_too_deep: false }
    }

    /// Adds `node`, which receives all subsequent nodes until the matching [`TreeBuilder::close_node`].
    ///
    /// # Panics
    ///
    /// Panics if `node` is a text node. Use [`TreeBuilder::add_text`] for those.
    #[inline]
    pub fn open_node(&mut self, node: Node) -> NodeId {
        assert!(node.kind != NodeKind::Text, "`node` must not be a text node");
        let id = self.push_entry(node, IndexRange::default());
        self.ancestor_ids.push(std::mem::replace(&mut self.parent_id, id));
        id
    }

    /// Closes the innermost open node. Does nothing if only the root is open.
    #[inline]
    pub fn close_node(&mut self) {
        self.storage.entries[self.parent_id].subtree_end = to_index(self.storage.entries.len());
        self.parent_id = self.ancestor_ids.pop().unwrap_or(ContentTree::ROOT);
    }

    /// Adds attribute `name` to the most recently added node.
    #[inline]
    pub fn add_attribute(&mut self, name: AttributeName, value: &str) {
        let value = self.push_string(value);
        self.storage.attributes.push((name, value));
        let entry = self.storage.entries.last_mut().expect("the root exists");
        entry.attributes.end = to_index(self.storage.attributes.len());
    }

    /// Adds a text node with the properties of `node`, and reports `text` if it is hidden.
    pub fn add_text(&mut self, node: Node, text: &str) -> NodeId {
        let id = self.add_unreported_text(node, text);
        if let Visibility::Hidden(cause) = self.storage.entries[id].node.visibility
            && !text.trim().is_empty()
        {
            self.report_hidden_text(HiddenText::new(cause, text));
        }
        id
    }

    /// Like [`TreeBuilder::add_text`], but the caller reports hidden text, for example to merge adjacent nodes into one
    /// finding.
    #[inline]
    pub fn add_unreported_text(&mut self, node: Node, text: &str) -> NodeId {
        let text = self.push_string(text);
        self.push_entry(Node { kind: NodeKind::Text, ..node }, text)
    }

    /// Reports `hidden_text`, which does not need to have a node.
    pub fn report_hidden_text(&mut self, hidden_text: HiddenText) {
        let [text, location, explanation] =
            [hidden_text.text, hidden_text.location, hidden_text.explanation].map(|string| self.push_string(string));
        self.storage.hidden_texts.push(HiddenTextEntry { cause: hidden_text.cause, text, location, explanation });
    }

    /// Adds `label` to the document's record. Only a tree with built-in labels can be deserialized.
    pub fn add_label(&mut self, label: Label) {
        self.storage.labels.push(label);
    }

    /// Records that the visibility of the document's text depends on `cause`.
    pub fn add_estimate_cause(&mut self, cause: EstimateCause) {
        self.storage.estimate_causes.push(cause);
    }

    /// Sets the metadata that the document declares.
    pub fn set_metadata(&mut self, metadata: Metadata) {
        self.storage.metadata = metadata;
    }

    /// Stores `matches` as the result of `query`.
    pub fn add_selector_matches(&mut self, query: SelectorQuery, matches: SelectorMatches) {
        self.storage.selector_matches.push((query, matches));
    }

    /// Closes all open nodes and returns the tree. Fails if it is too deep, or if a selector match is not a node.
    pub fn finish(mut self) -> Result<ContentTree, TreeError> {
        (0..=self.ancestor_ids.len()).for_each(|_| self.close_node());
        if self.is_too_deep {
            Err(TreeError::TooDeep)
        } else if !self.storage.has_valid_matches() {
            Err(TreeError::InvalidIndex)
        } else {
            Ok(ContentTree::from_storage(self.storage))
        }
    }

    // Inlined, so that `node` is constructed in `entries` instead of being copied there.
    #[inline(always)]
    fn push_entry(&mut self, mut node: Node, text: IndexRange) -> NodeId {
        let (id, parent) = (self.storage.entries.len(), &self.storage.entries[self.parent_id].node);
        node.visibility = node.resolve_visibility(parent.visibility);
        node.is_boilerplate |= parent.is_boilerplate;
        // JSON cannot represent infinity or NaN.
        node.font_size = if node.font_size > 0.0 { node.font_size.min(f32::MAX) } else { 0.0 };
        node.bounding_box = node.bounding_box.filter(BoundingBox::is_finite);
        self.is_too_deep |= self.ancestor_ids.len() >= MAX_TREE_DEPTH;
        let attribute_count = to_index(self.storage.attributes.len());
        let attributes = IndexRange { start: attribute_count, end: attribute_count };
        self.storage.entries.push(NodeEntry { node, subtree_end: to_index(id + 1), text, attributes });
        id
    }

    #[inline]
    fn push_string(&mut self, string: &str) -> IndexRange {
        let start = to_index(self.storage.strings.len());
        self.storage.strings.push_str(string);
        IndexRange { start, end: to_index(self.storage.strings.len()) }
    }
}

#[inline]
fn to_index(length: usize) -> u32 {
    u32::try_from(length).expect("a tree has fewer than 2^32 nodes and string bytes")
}
