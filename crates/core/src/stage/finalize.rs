//! The last step before truncation. Ensures that no edit by a text stage has turned literal text into markup.

use clearwell_types::{Markup, Refusal, Report, Text};

use crate::document::Document;
use crate::markdown;
use crate::render::sanitize_markup;

/// Finalizes every string of `document`, and serializes a JSON body into `document.text`.
pub(crate) fn finalize_document(document: &mut Document) -> Result<(), Refusal> {
    document.each_text(finalize_text)?;
    if document.text.markup == Markup::SafeHtml {
        document.text = Text::new(sanitize_markup(&document.text), Markup::SafeHtml);
    }
    if let Some(data) = document.data.take() {
        document.text.append_block(Text::from_plain(data.into_json().to_string()));
    }
    Ok(())
}

pub(super) fn finalize_text(text: &mut Text, report: &mut Report) -> Result<(), Refusal> {
    markdown::revalidate_markdown(text, report)?;
    text.escape_literals();
    Ok(())
}
