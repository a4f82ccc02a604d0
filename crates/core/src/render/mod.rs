//! Serializes the visible content of a [`ContentTree`] as Markdown, plain text or HTML.

mod annotation;
mod html;
mod prose;
mod table;
mod writer;

use clearwell_types::{ContentTree, NodeId, Report, Text};
pub(crate) use html::sanitize_markup;
use prose::ProseRenderer;
pub(crate) use prose::find_code_language;
use schemars::JsonSchema;
use serde::Deserialize;
use writer::ProseWriter;

/// Output format of HTML after visibility analysis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Format {
    /// Compact Markdown.
    #[default]
    Markdown,
    /// Plain text.
    Text,
    /// HTML with a few structural tags.
    Html,
}

/// Serializes the retained content of `tree` in `format`. Adds labels to `report` if it includes a collapsed region.
pub(crate) fn render_tree(tree: &ContentTree, format: Format, report: &mut Report) -> Text {
    if format == Format::Html {
        return html::render_html(tree, report);
    }
    // Markup and link targets add about 50% to the text.
    let writer = ProseWriter::new(format == Format::Markdown, tree.get_retained_bytes() * 3 / 2);
    ProseRenderer::new(tree, writer, Some(report)).render_subtree(ContentTree::ROOT)
}

/// Returns the retained text in the subtree of `id`, without markup and without nested collapsed regions.
pub(crate) fn render_plain_text(tree: &ContentTree, id: NodeId) -> Text {
    ProseRenderer::new(tree, ProseWriter::new(false, 0), None).render_subtree(id)
}
