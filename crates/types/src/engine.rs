//! The interface between the core and the engines that compute visibility.

use serde::Serialize;
use serde::de::DeserializeOwned;
use url::Url;

use crate::budget::Budget;
use crate::refusal::Refusal;
use crate::stylesheet::Stylesheet;
use crate::text::HtmlViewer;
use crate::tree::{ContentTree, SelectorQuery};

/// Parses one document format and determines which of its content a user can see.
///
/// Rendering and main-content selection operate on the resulting [`ContentTree`], so an engine implements neither.
pub trait VisibilityEngine: Send + Sync {
    /// The engine's per-document options: [`EngineRequest`] itself, a subset of it, or `()`. Fixed settings belong in
    /// the engine itself.
    type Options<'a>: From<EngineRequest<'a>>;

    /// The engine's error. It is serializable because an engine may run in a child process. Records contain only the
    /// [`Refusal`] that it converts to, which cannot quote input.
    type Error: std::error::Error + Send + Serialize + DeserializeOwned + Into<Refusal>;

    /// Parses `content` and computes the visibility of each node.
    fn compute_visibility(&self, content: &[u8], options: &Self::Options<'_>) -> Result<ContentTree, Self::Error>;
}

/// The settings that the core offers to an engine for one document. The engine's options take those that apply.
#[derive(Debug)]
pub struct EngineRequest<'a> {
    /// The URL of the document, which is the default base for relative URLs.
    pub url: Option<Url>,
    /// The kind of application that would display the document.
    pub viewer: HtmlViewer,
    /// The style sheets that the caller fetched for the document. Only [`HtmlViewer::Browser`] loads them.
    pub stylesheets: &'a [Stylesheet],
    /// The selectors whose matches the pipeline's stages need.
    pub selector_queries: &'a [SelectorQuery],
    /// Whether content that only a script would reveal counts as hidden.
    pub is_strict: bool,
    /// Whether hidden text must be reported with its location and an explanation.
    pub is_explaining: bool,
    /// The item's remaining work budget.
    pub budget: &'a Budget,
}

impl<'a> EngineRequest<'a> {
    /// Returns a request for a browser, with no URL, style sheets or selectors.
    pub fn new(budget: &'a Budget) -> Self {
        Self {
            url: None,
            viewer: HtmlViewer::Browser,
            stylesheets: &[],
            selector_queries: &[],
            is_strict: false,
            is_explaining: false,
            budget,
        }
    }
}

impl From<EngineRequest<'_>> for () {
    fn from(_: EngineRequest<'_>) {}
}
