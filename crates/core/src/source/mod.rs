//! Parses an item's bytes into documents. Each `Kind` has its own module.

mod charset;
mod chat;
mod entry;
mod feed;
mod html;
mod issue;
pub(crate) mod json;
pub(crate) mod json_string;
pub(crate) mod mail;
mod tool;

pub use charset::decode_content;
use clearwell_types::{Markup, Refusal, Text};
pub(crate) use entry::MAX_DISPLAYED_FIELD_BYTES;

use crate::context::Context;
use crate::detection::reject_binary_content;
use crate::document::Document;
use crate::record::Kind;

/// Parses `context.item` into one document per entry, in input order.
pub(crate) fn read_documents(context: &Context) -> Result<Vec<Document>, Refusal> {
    let item = context.item;
    if let Some(media_type) =
        item.content_type.as_deref().and_then(|value| context.engines.find_opaque_media_type(value))
    {
        return Ok(vec![Document::with_opaque_body(media_type, item.content.as_bytes().to_vec())]);
    }
    // Mail attachments may contain arbitrary bytes.
    if context.kind != Kind::Mail {
        reject_binary_content(item)?;
    }
    let decode_text = || decode_content(item, |_| None);
    match context.kind {
        Kind::Html => Ok(vec![html::read_page(item)]),
        Kind::Text => Ok(vec![Document::with_body(Text::from_plain(decode_text()))]),
        Kind::Markdown => Ok(vec![Document::with_body(Text::new(decode_text(), Markup::Markdown))]),
        Kind::Issue => issue::read_issues(&decode_text()),
        Kind::Feed => feed::read_entries(item),
        Kind::Chat => chat::read_messages(&decode_text()),
        Kind::Mail => mail::read_messages(item),
        Kind::Tool => tool::read_tool_result(&decode_text()),
        Kind::Json => tool::read_json(&decode_text()),
    }
}
