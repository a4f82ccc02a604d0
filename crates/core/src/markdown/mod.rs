//! Sanitizes Markdown in place: removes content that is not rendered and preserves all other bytes.

mod details;
mod dialect;
mod fence;
mod html;
mod plan;
mod references;
mod syntax;
mod tex;
mod visibility;

use std::borrow::Cow;
use std::ops::Range;

use clearwell_types::{Refusal, Report, SpanRole, Text};
use html::HidingPotential;
use plan::EditPlan;
pub(crate) use tex::MAX_LEGIBLE_LUMINANCE;
use visibility::NodeVisibilities;

use crate::context::Context;

/// Replaces an image. Square brackets could combine with the following text into a link or a link reference definition.
pub(crate) const IMAGE_PLACEHOLDER: &str = "(image)";

/// Limit on repair passes and on escape passes. Benign text needs at most one of each.
const MAX_PASSES: usize = 8;

/// A token of the HTML that the Markdown renders as. Ranges are byte offsets in the Markdown source.
#[derive(Clone)]
enum HtmlNode<'a> {
    /// `html` is the tag's source if it is raw HTML, and `None` if Markdown syntax generates it.
    StartTag {
        name: &'a str,
        range: Range<usize>,
        html: Option<&'a str>,
    },
    EndTag {
        name: &'a str,
        range: Range<usize>,
    },
    /// Content that is visible unless the enclosing HTML hides it.
    Text(Range<usize>),
    /// Text inside a comment or a script that was opened in an earlier block.
    HiddenText(Range<usize>),
    /// Raw HTML that is not yet tokenized. Container markers are replaced by spaces, so `html` is as long as its
    /// source.
    RawHtml {
        start: usize,
        html: Cow<'a, str>,
        is_inline: bool,
    },
    /// HTML that only affects the visibility of other content, such as a style sheet.
    ContextHtml(Cow<'a, str>),
}

/// Removes content that is invisible in the rendered `text`, and marks code, link targets and collapsed regions.
pub(crate) fn sanitize_markdown(text: &mut Text, context: &Context, report: &mut Report) -> Result<(), Refusal> {
    normalize_carriage_returns(text);
    mark_front_matter_comments(text);
    let mut previous_plan = EditPlan::default();
    for _ in 0..MAX_PASSES {
        let plan = build_edit_plan(text, previous_plan, |nodes, hiding_potential| {
            visibility::compute_node_visibilities(text, nodes, hiding_potential, context, report)
        })?;
        if plan.repairs.is_empty() {
            if plan.apply_edits(text, true, report) {
                escape_joined_markup(text, report)?;
            }
            text.mark_sanitized_markdown();
            return Ok(());
        }
        previous_plan = plan.apply_repairs(text);
    }
    Err(Refusal::TooComplex)
}

/// Escapes markup that edits by later stages have introduced into sanitized Markdown.
pub(crate) fn revalidate_markdown(text: &mut Text, report: &mut Report) -> Result<(), Refusal> {
    let mut changes = Vec::new();
    for range in text.take_edited_ranges() {
        let mut segment = Text::from_plain(&text[range.clone()]);
        escape_joined_markup(&mut segment, report)?;
        changes.extend((*segment != text[range.clone()]).then(|| (range, segment.into_string())));
    }
    text.replace(changes);
    Ok(())
}

/// Escapes markup that an edit has formed by joining text. Sanitizing leaves no tag that can hide content, so any such
/// tag has that origin.
fn escape_joined_markup(text: &mut Text, report: &mut Report) -> Result<(), Refusal> {
    for _ in 0..MAX_PASSES {
        if !build_edit_plan(text, EditPlan::default(), |_, _| Ok(None))?.apply_edits(text, false, report) {
            return Ok(());
        }
    }
    Err(Refusal::TooComplex)
}

fn build_edit_plan(
    source: &str,
    mut plan: EditPlan,
    mut compute_visibilities: impl FnMut(&[HtmlNode], HidingPotential) -> Result<Option<NodeVisibilities>, Refusal>,
) -> Result<EditPlan, Refusal> {
    let (mut nodes, references) = syntax::parse_markdown(source, &mut plan);
    if nodes.iter().any(|node| matches!(node, HtmlNode::RawHtml { .. })) {
        references.move_footnotes(&mut nodes, &plan);
        let (nodes, hiding_potential) = html::parse_raw_html(source, &nodes, &mut plan);
        visibility::prune_hidden_nodes(&nodes, compute_visibilities(&nodes, hiding_potential)?.as_deref(), &mut plan);
    }
    references.plan_edits(source, &mut plan);
    Ok(plan)
}

/// Replaces each lone CR with LF. A lone CR is a line ending in CommonMark, but pulldown-cmark does not always treat it
/// as one. <https://spec.commonmark.org/0.31.2/#line-ending>
fn normalize_carriage_returns(text: &mut Text) {
    let carriage_returns = memchr::memchr_iter(b'\r', text.as_bytes());
    let lone_offsets: Vec<_> =
        carriage_returns.filter(|offset| text.as_bytes().get(offset + 1) != Some(&b'\n')).collect();
    text.replace(lone_offsets.into_iter().map(|offset| (offset..offset + 1, "\n")));
}

/// Marks the comments in YAML or TOML front matter, which a viewer omits if it renders the front matter as a table.
fn mark_front_matter_comments(text: &mut Text) {
    let mut lines = text.split_inclusive('\n');
    let Some(first_line) = lines.next().filter(|line| matches!(line.trim_end(), "---" | "+++")) else { return };
    let (mut offset, mut comments) = (first_line.len(), Vec::new());
    let is_closed = lines.any(|line| {
        comments.extend(line.find('#').map(|start| offset + start..offset + line.len()));
        offset += line.len();
        [first_line.trim_end(), "..."].contains(&line.trim_end())
    });
    if is_closed {
        comments.into_iter().for_each(|range| text.mark_span(range, SpanRole::ViewerDependent));
    }
}
