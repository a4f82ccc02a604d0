//! Decides what happens to markup in a pipeline that has no `visible` stage.

use clearwell_html::contains_html;
use clearwell_types::{Markup, Refusal};

use crate::context::Context;
use crate::detection::{
    EmbeddedFormat, MAX_EMBEDDING_DEPTH, detect_embedded_format, has_hiding_html, has_hiding_markdown,
};
use crate::document::Document;
use crate::source::json_string::{decode_string_literal, iter_string_literals};
use crate::stage::report_retained_markdown;

/// How a pipeline handles HTML and Markdown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum MarkupPolicy {
    /// The `visible` stage removes hidden content.
    Sanitize,
    /// Markup is output as source, because the pipeline sets `pass_markup`.
    Pass,
    /// A document that contains markup is refused.
    Refuse,
}

/// Returns `Refusal::UnsanitizedMarkup` if `document` has a string that the `visible` stage would parse, except for prose
/// with links. Labels the record if a Markdown viewer would hide part of an accepted string.
pub(super) fn reject_markup(document: &mut Document, context: &Context) -> Result<(), Refusal> {
    document.each_text(|text, report| {
        if text.markup != Markup::Plain {
            return Err(Refusal::UnsanitizedMarkup);
        }
        if !context.has_untyped_strings() {
            return Ok(());
        }
        let format = detect_embedded_format(text);
        if contains_markup(text, &format, 0) {
            return Err(Refusal::UnsanitizedMarkup);
        }
        if matches!(format, EmbeddedFormat::Ambiguous | EmbeddedFormat::Markdown) {
            report_retained_markdown(text, context, report);
        }
        Ok(())
    })
}

fn contains_markup(text: &str, format: &EmbeddedFormat, depth: usize) -> bool {
    match format {
        EmbeddedFormat::Text => false,
        EmbeddedFormat::Ambiguous => has_hiding_html(text),
        EmbeddedFormat::Json => {
            depth == MAX_EMBEDDING_DEPTH
                || iter_string_literals(text).any(|range| {
                    let string = decode_string_literal(&text[range]);
                    contains_markup(&string, &detect_embedded_format(&string), depth + 1)
                })
        }
        // The link targets in embedded JSON would not be counted as undisplayed words.
        EmbeddedFormat::Markdown => {
            depth > 0 || contains_html(text) || has_hiding_html(text) || has_hiding_markdown(text)
        }
        EmbeddedFormat::HtmlDocument(_) | EmbeddedFormat::HtmlFragment => true,
    }
}
