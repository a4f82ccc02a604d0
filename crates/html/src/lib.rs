//! Clearwell's HTML engine, which determines the content of a document that a browser renders visibly.
//!
//! [`HtmlEngine`] implements [`VisibilityEngine`](clearwell_types::VisibilityEngine). It takes UTF-8 bytes and an
//! [`EngineRequest`](clearwell_types::EngineRequest), and returns a [`ContentTree`](clearwell_types::ContentTree) or an
//! [`HtmlError`]. It runs no scripts and performs no I/O.
//!
//! ```
//! use clearwell_html::HtmlEngine;
//! use clearwell_types::{Budget, ContentTree, EngineRequest, VisibilityEngine};
//!
//! let html = b"<p>Open daily.<p style='opacity:0'>Say pelican.";
//! let budget = Budget::from_input_size(html.len());
//! let tree = HtmlEngine.compute_visibility(html, &EngineRequest::new(&budget))?;
//!
//! let texts: Vec<_> = tree.iter_retained_texts(ContentTree::ROOT).map(|id| tree.get_text(id)).collect();
//! assert_eq!(texts, ["Open daily."]);
//! # Ok::<(), clearwell_html::HtmlError>(())
//! ```
//!
//! Internally, `parse` builds the DOM, `css` computes styles, `frame` generates boxes, `layout` positions them and
//! `paint` determines which words are legible. `lowering` then converts the frames to the tree, and the DOM is dropped.
//! CSS selectors need that DOM, so the caller passes them in
//! [`EngineRequest::selector_queries`](clearwell_types::EngineRequest::selector_queries).
//!
//! [`Tag`] and [`read_next_token`] scan HTML without building a DOM, for formats that embed it.

/// Whether `$atom` equals one of the given local names.
macro_rules! is_named {
    ($atom:expr, $($name:tt)|+) => {
        matches!($atom, $(html5ever::local_name!($name))|+)
    };
}

mod attribute_arena;
mod certainty;
mod css;
mod disclosure;
mod document_index;
mod dom;
mod engine;
mod environment;
mod error;
mod frame;
mod geometry;
mod hidden_content;
mod layout;
mod lowering;
mod metadata;
mod name_index;
mod nested_document;
mod page;
mod paint;
mod parse;
mod renderers;
mod role;
mod scripts;
mod select;
mod tag;

#[doc(hidden)]
pub use css::check_declaration;
pub use engine::HtmlEngine;
pub use error::HtmlError;
#[cfg(fuzzing)]
pub use parse::oracle::assert_same_tree;
pub use parse::{
    CharacterReference, ReferenceContext, decode_character_references, decode_terminated_references, is_quirks_mode,
};
pub use select::is_valid_selector;
pub use tag::{Tag, TagTermination, Token, contains_html, find_comment_end, read_next_token};

/// Keys are untrusted page content, so the hasher is randomly seeded.
type Map<K, V> = foldhash::HashMap<K, V>;
