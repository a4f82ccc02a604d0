//! Uses the HTML engine to determine which text nodes raw HTML hides. The engine analyzes a copy of the rendered page
//! in which each text node is a numbered marker, and each number maps back to a source range.

use std::fmt::Write;
use std::ops::Range;

use clearwell_types::{ContentTree, HtmlViewer, Refusal, Report, SpanRole, Visibility};

use super::HtmlNode;
use super::details::hide_unlabeled_details;
use super::html::HidingPotential;
use super::plan::EditPlan;
use crate::context::Context;
use crate::engine::EngineInput;

/// Maximum number of open elements that one end tag can close.
const MAX_UNCLOSED_ELEMENTS: usize = 16;

/// Has the font sizes of a comment on GitHub, which are smaller than a browser's defaults.
const DOCUMENT_START: &str = "<!doctype html><style>body{font-size:14px}sub,sup{font-size:75%}rt{font-size:50%}\
    code,kbd,samp,tt{font-size:85%}</style><body>";

/// The visibility of each text node, indexed by node.
pub(super) type NodeVisibilities = Vec<Option<Visibility>>;

/// Returns the visibility of each text node in `nodes`, or `None` if the HTML cannot hide anything. Adds the causes
/// of an estimate to `report`.
pub(super) fn compute_node_visibilities(
    source: &str,
    nodes: &[HtmlNode],
    hiding_potential: HidingPotential,
    context: &Context,
    report: &mut Report,
) -> Result<Option<NodeVisibilities>, Refusal> {
    if hiding_potential == HidingPotential::None {
        return Ok(None);
    }
    // The marker is random, so the author cannot forge a visible marker for a hidden node.
    let marker = format!("m{:x}n", fastrand::u32(..));
    let mut html = String::from(DOCUMENT_START);
    let blocks =
        if hiding_potential == HidingPotential::ByElement { find_pure_markdown_blocks(nodes) } else { Vec::new() };
    let (mut remaining_nodes, mut remaining_blocks) = (nodes.iter().enumerate(), blocks.iter().peekable());
    while let Some((index, node)) = remaining_nodes.next() {
        match node {
            HtmlNode::StartTag { name, .. }
                if let Some(block) = remaining_blocks.next_if(|block| block.start == index) =>
            {
                let _infallible = write!(html, "<{name}>{marker}{index} </{name}>");
                remaining_nodes.nth(block.len() - 2);
            }
            HtmlNode::StartTag { html: Some(tag), .. } => {
                html.extend([*tag, if tag.ends_with('>') { "" } else { ">" }])
            }
            HtmlNode::StartTag { name: "a", .. } => html.push_str("<a href=#>"),
            HtmlNode::StartTag { name, .. } => html.extend(["<", name, ">"]),
            HtmlNode::EndTag { name, .. } => html.extend(["</", name, ">"]),
            HtmlNode::ContextHtml(context_html) => html.push_str(context_html),
            HtmlNode::Text(range) => {
                // Clipping can depend on the length of the text.
                if hiding_potential == HidingPotential::ByStyle {
                    let _infallible =
                        write!(html, "{marker}{index} {} ", html_escape::encode_text(&source[range.clone()]));
                }
                let _infallible = write!(html, "{marker}{index} ");
            }
            HtmlNode::HiddenText(_) | HtmlNode::RawHtml { .. } => {}
        }
    }
    let mut visibilities = vec![None::<Visibility>; nodes.len()];
    let tree = context.compute_visibility(EngineInput::from_html(&html, HtmlViewer::MarkdownViewer), false)?;
    tree.get_estimate_causes().iter().for_each(|&cause| report.record_estimate(cause));
    for id in tree.get_subtree_range(ContentTree::ROOT) {
        let words = tree.get_text(id).split(' ');
        for index in words.filter_map(|word| word.trim().strip_prefix(&marker)?.parse::<usize>().ok()) {
            // A node is hidden if any of its markers is.
            if let Some(visibility) = visibilities.get_mut(index)
                && !visibility.is_some_and(Visibility::is_hidden)
            {
                *visibility = Some(tree[id].visibility);
            }
        }
    }
    for block in blocks {
        let visibility = visibilities[block.start];
        visibilities[block].fill(visibility);
    }
    hide_unlabeled_details(source, nodes, &mut visibilities);
    Ok(Some(visibilities))
}

/// Returns the node ranges of the outermost Markdown-generated elements that contain text and no raw HTML tag. Without
/// styles, all text in such an element has the same visibility, so one marker is sufficient.
fn find_pure_markdown_blocks(nodes: &[HtmlNode]) -> Vec<Range<usize>> {
    let (mut blocks, mut open_elements, mut last_text_index) = (Vec::<Range<usize>>::new(), Vec::new(), 0);
    for (index, node) in nodes.iter().enumerate() {
        match node {
            HtmlNode::StartTag { html: None, .. } => open_elements.push(index),
            HtmlNode::EndTag { name, range } if range.is_empty() => {
                // Inside SVG, `a`, `td` and `tr` are foreign elements, and their content can break out of them.
                if let Some(start) =
                    open_elements.pop().filter(|&start| start < last_text_index && !matches!(*name, "a" | "td" | "tr"))
                {
                    blocks.truncate(blocks.partition_point(|block| block.start < start));
                    blocks.push(start..index + 1);
                }
            }
            HtmlNode::Text(_) => last_text_index = index,
            _ => open_elements.clear(),
        }
    }
    blocks
}

/// An open element and the visibilities of the text that it contains so far.
struct OpenElement<'a> {
    name: &'a str,
    start_tag_range: Range<usize>,
    is_link: bool,
    contents: ContentVisibilities,
}

/// The visibilities that occur in the text of an element.
#[derive(Clone, Copy, Default)]
struct ContentVisibilities {
    has_visible: bool,
    has_collapsed: bool,
    has_hidden: bool,
}

/// Removes hidden text, elements that contain only hidden text, and links without content. Marks collapsed text.
pub(super) fn prune_hidden_nodes(nodes: &[HtmlNode], visibilities: Option<&[Option<Visibility>]>, plan: &mut EditPlan) {
    let mut open_elements: Vec<OpenElement> = Vec::new();
    let mut collapsed_start = None;
    for (index, node) in nodes.iter().enumerate() {
        match node {
            HtmlNode::StartTag { name, range, html } => {
                let is_link = name.eq_ignore_ascii_case("a") && html.is_none_or(|tag| tag.len() > "<a>".len());
                open_elements.push(OpenElement {
                    name,
                    start_tag_range: range.clone(),
                    is_link,
                    contents: ContentVisibilities::default(),
                });
            }
            HtmlNode::EndTag { name, range } => {
                let mut innermost_elements = open_elements.iter().rev().take(MAX_UNCLOSED_ELEMENTS);
                if let Some(unclosed_count) =
                    innermost_elements.position(|element| element.name.eq_ignore_ascii_case(name))
                {
                    (0..unclosed_count).for_each(|_| close_element(&mut open_elements, None, plan));
                    close_element(&mut open_elements, Some(range.end), plan);
                }
            }
            HtmlNode::Text(range) | HtmlNode::HiddenText(range) => {
                let computed_visibility =
                    visibilities.map_or(Some(Visibility::Visible), |visibilities| visibilities[index]);
                let mut top_level_contents = ContentVisibilities::default();
                let contents = open_elements.last_mut().map_or(&mut top_level_contents, |parent| &mut parent.contents);
                match computed_visibility.filter(|_| matches!(node, HtmlNode::Text(_))) {
                    Some(Visibility::Visible) => (contents.has_visible, collapsed_start) = (true, None),
                    Some(Visibility::Collapsed) => {
                        (contents.has_collapsed, plan.has_collapsed) = (true, true);
                        plan.mark_span(
                            range.start.min(*collapsed_start.get_or_insert(range.start))..range.end,
                            SpanRole::Concealed,
                        );
                    }
                    Some(Visibility::Hidden(_)) | None => {
                        contents.has_hidden = true;
                        plan.remove_range(range.clone(), "hidden-html");
                    }
                }
            }
            HtmlNode::RawHtml { .. } | HtmlNode::ContextHtml(_) => {}
        }
    }
    while !open_elements.is_empty() {
        close_element(&mut open_elements, None, plan);
    }
}

fn close_element(open_elements: &mut Vec<OpenElement>, end: Option<usize>, plan: &mut EditPlan) {
    let Some(OpenElement { name, start_tag_range, is_link, contents }) = open_elements.pop() else { return };
    let ContentVisibilities { has_visible, has_collapsed, has_hidden } = contents;
    if let Some(parent) = open_elements.last_mut() {
        parent.contents.has_visible |= has_visible;
        parent.contents.has_collapsed |= has_collapsed;
        parent.contents.has_hidden |= has_hidden;
    }
    let range = start_tag_range.start..end.unwrap_or(start_tag_range.end);
    if has_visible || matches!(name, "td" | "tr") {
        return;
    }
    if has_collapsed {
        plan.mark_span(range, SpanRole::Concealed);
    } else if has_hidden {
        plan.remove_range(range, "hidden-html");
    } else if is_link {
        plan.remove_range(range, "link-target");
    }
}
