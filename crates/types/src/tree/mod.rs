//! The format-independent output of a visibility engine.

mod builder;
mod content_tree;
mod metadata;
mod node;
mod role;
mod storage;
#[cfg(test)]
mod tests;
mod visibility;

pub use builder::TreeBuilder;
pub use content_tree::ContentTree;
pub use metadata::{Metadata, Projection, SelectorMatches, SelectorQuery};
pub use node::{AttributeName, BoundingBox, Display, Node, NodeId, NodeKind, SourceRange};
pub use role::Role;
pub use storage::TreeError;
pub use visibility::{DisclosureKind, HiddenCause, HiddenText, Visibility};
