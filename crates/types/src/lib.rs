//! The types that Clearwell's engines and its core share.
//!
//! A [`VisibilityEngine`] parses one document format and returns a [`ContentTree`], which it assembles with a
//! [`TreeBuilder`]. Each [`Node`] of the tree has a [`Role`], a [`Display`] and a [`Visibility`]. The core renders the
//! tree and selects its main content without knowing the format.
//!
//! The rendered result is a [`Text`]: a string with its [`Markup`] and with spans that keep their [`SpanRole`] across
//! edits. Stages edit it, and record what they removed in a [`Report`] as [`Label`]s and [`Finding`]s.
//!
//! Work that can cost more than a linear pass consumes a [`Budget`], and sizes are bounded by limits such as
//! [`MAX_ITEM_BYTES`]. Exceeding either results in a [`Refusal`], an error that cannot contain input.

mod budget;
mod engine;
mod estimate;
mod finding;
mod hash;
mod label;
mod limits;
mod refusal;
mod stylesheet;
mod text;
mod tree;

pub use budget::Budget;
pub use engine::{EngineRequest, VisibilityEngine};
pub use estimate::EstimateCause;
pub use finding::Finding;
pub use hash::hash_name;
pub use label::Label;
pub use limits::{
    MAX_ATTRIBUTES, MAX_DEPTH, MAX_ID_BYTES, MAX_ITEM_BYTES, MAX_LINE_BYTES, MAX_META_BYTES, MAX_NODES, MAX_TREE_DEPTH,
    STACK_BYTES,
};
pub use refusal::Refusal;
pub use stylesheet::Stylesheet;
pub use text::{
    HtmlViewer, Markup, Note, Report, SpanRole, Text, is_blank, is_ignorable, is_invisible, parse_date, resolve_link,
    sanitize_link_target,
};
pub use tree::{
    AttributeName, BoundingBox, ContentTree, DisclosureKind, Display, HiddenCause, HiddenText, Metadata, Node, NodeId,
    NodeKind, Projection, Role, SelectorMatches, SelectorQuery, SourceRange, TreeBuilder, TreeError, Visibility,
};
