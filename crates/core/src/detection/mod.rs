//! Decides how content is parsed: the kind of an item, whether it is binary, and the format of a string inside JSON.

mod binary;
mod embedded;
mod hiding;
mod kind;
mod payload;
mod sniff;

pub use binary::detect_utf8_text;
pub(crate) use binary::reject_binary_content;
pub(crate) use embedded::{
    EmbeddedFormat, MAX_EMBEDDING_DEPTH, decode_escaped_markup, detect_embedded_format, is_json_container,
};
pub(crate) use hiding::{has_hiding_html, has_hiding_markdown, has_markdown_syntax, mark_chat_link_targets};
pub(crate) use kind::{DetectedKind, KindEvidence, detect_kind_with_evidence};
pub use kind::{KindHints, detect_kind};
