//! Document-level values that an engine returns with the nodes.

use serde::{Deserialize, Serialize};
use url::Url;

use super::node::NodeId;

/// The metadata that a document declares. It is untrusted and mostly not rendered, so callers must validate it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Metadata {
    /// The title, with white space collapsed.
    pub title: Option<String>,
    /// A summary of the content.
    pub description: Option<String>,
    /// A BCP 47 language tag.
    pub language: Option<String>,
    /// Unparsed publication dates, most reliable first.
    pub date_candidates: Vec<String>,
    /// The preferred URL of the document.
    pub canonical_url: Option<Url>,
    /// The base for relative links.
    pub base_url: Option<Url>,
    /// Whether the document declares that it is a single article.
    pub is_article: bool,
}

/// A CSS selector for an engine to evaluate. Matching needs the whole DOM, which a content tree does not contain.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SelectorQuery {
    /// A CSS selector list.
    pub selector: String,
    /// The data to return for the matching elements.
    pub projection: Projection,
}

/// The data that a [`SelectorQuery`] returns.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Projection {
    /// The nodes of all matching elements, except those nested in a collapsed region.
    Nodes,
    /// The values of one attribute, including those of hidden elements.
    AttributeValues {
        /// The attribute's name.
        name: String,
        /// The maximum number of values.
        max_count: usize,
    },
}

/// The result of a [`SelectorQuery`], in document order.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SelectorMatches {
    /// The result of [`Projection::Nodes`].
    Nodes(Vec<NodeId>),
    /// The result of [`Projection::AttributeValues`].
    AttributeValues(Vec<String>),
    /// Matching exhausted the work budget.
    TooComplex,
}
