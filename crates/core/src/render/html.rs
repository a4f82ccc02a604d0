//! Renders a content tree as HTML that contains only structural tags.

use std::sync::LazyLock;

use clearwell_types::{ContentTree, Display, Markup, Node, NodeId, NodeKind, Report, Role, SpanRole, Text};

use super::annotation::{label_collapsed_region, resolve_link_target};

const ALLOWED_TAGS: [&str; 29] = [
    "a",
    "blockquote",
    "br",
    "caption",
    "code",
    "dd",
    "del",
    "div",
    "dl",
    "dt",
    "em",
    "h1",
    "h2",
    "h3",
    "h4",
    "h5",
    "h6",
    "li",
    "ol",
    "p",
    "pre",
    "strong",
    "sub",
    "sup",
    "table",
    "td",
    "th",
    "tr",
    "ul",
];

static HTML_SANITIZER: LazyLock<ammonia::Builder<'static>> = LazyLock::new(|| {
    let mut builder = ammonia::Builder::empty();
    builder.add_tags(ALLOWED_TAGS).link_rel(None).url_schemes(["http", "https", "mailto"].into());
    builder.add_tag_attributes("a", ["href"]);
    builder.add_tag_attributes("td", ["colspan", "rowspan"]).add_tag_attributes("th", ["colspan", "rowspan"]);
    builder
});

/// Applies the allowlist with an independent parser, because stages edit the rendered HTML as text.
pub fn sanitize_markup(html: &str) -> String {
    HTML_SANITIZER.clean(html).to_string()
}

pub fn render_html(tree: &ContentTree, report: &mut Report) -> Text {
    let mut output = Text::new(String::new(), Markup::SafeHtml);
    tree.iter_children(ContentTree::ROOT).for_each(|child| render_node(tree, child, &mut output, report));
    output
}

fn render_node(tree: &ContentTree, id: NodeId, output: &mut Text, report: &mut Report) {
    let node = &tree[id];
    // An empty cell is kept, because it determines the columns of the following cells.
    let is_rendered_cell = matches!(node.get_element_role(), Some(Role::Cell { .. })) && node.display != Display::None;
    if node.kind == NodeKind::LineBreak {
        output.push_str("<br>");
    } else if node.is_readable_text() && !node.is_boilerplate {
        let [start_tag, end_tag] = if node.is_strikethrough { ["<del>", "</del>"] } else { [""; 2] };
        [start_tag, &html_escape::encode_text(tree.get_text(id)), end_tag]
            .iter()
            .for_each(|fragment| output.push_str(fragment));
    } else if is_rendered_cell || tree.iter_retained_texts(id).next().is_some() {
        render_container(tree, id, output, report);
    } else if node.is_inline()
        && (node.separates_words || node.kind == NodeKind::Whitespace)
        && !output.ends_with([' ', '>'])
    {
        output.push_str(" ");
    }
}

fn render_container(tree: &ContentTree, id: NodeId, output: &mut Text, report: &mut Report) {
    let (node, start) = (&tree[id], output.len());
    if let Display::Disclosure(disclosure_kind) = node.display
        && let Some(marker) = label_collapsed_region(tree, id, disclosure_kind, report)
    {
        ["<p>", marker, "</p>"].iter().for_each(|fragment| output.push_str(fragment));
    }
    let tag = select_tag(node);
    if let Some(tag) = tag {
        ["<", tag].iter().for_each(|fragment| output.push_str(fragment));
        render_attributes(tree, id, output);
        output.push_str(">");
    }
    let content_start = output.len();
    tree.iter_children(id).for_each(|child| render_node(tree, child, output, report));
    if matches!(tag, Some("pre" | "code")) {
        output.mark_span(content_start..output.len(), SpanRole::Code);
    }
    if let Some(tag) = tag {
        ["</", tag, ">"].iter().for_each(|fragment| output.push_str(fragment));
    }
    if node.is_disclosure() {
        output.mark_span(start..output.len(), SpanRole::Concealed);
    }
}

fn render_attributes(tree: &ContentTree, id: NodeId, output: &mut Text) {
    match tree[id].get_element_role() {
        Some(Role::Link) if let Some(target) = resolve_link_target(tree, id) => {
            output.push_str(" href=\"");
            let start = output.len();
            output.push_str(&html_escape::encode_double_quoted_attribute(&*target));
            output.mark_concealed_span(start..output.len(), SpanRole::LinkTarget);
            output.push_str("\"");
        }
        Some(Role::Cell { column_span, row_span, .. }) => {
            for (name, span) in [("colspan", column_span), ("rowspan", row_span)] {
                if let Some(span) = span {
                    output.push_str(&format!(" {name}=\"{}\"", span.min(Role::MAX_CELL_SPAN)));
                }
            }
        }
        _ => {}
    }
}

/// Returns the entry of `ALLOWED_TAGS` that represents `node`, or `None` if only its children are output.
fn select_tag(node: &Node) -> Option<&'static str> {
    Some(match node.get_element_role().unwrap_or_default() {
        Role::Document | Role::RowGroup | Role::Deletion => return None,
        Role::Division => "div",
        Role::Paragraph => "p",
        Role::Heading { level } => ["h1", "h2", "h3", "h4", "h5", "h6"][usize::from(level.clamp(1, 6)) - 1],
        Role::BlockQuote => "blockquote",
        Role::CodeBlock => "pre",
        Role::UnorderedList => "ul",
        Role::OrderedList { .. } => "ol",
        Role::ListItem { .. } => "li",
        Role::DescriptionList => "dl",
        Role::Term => "dt",
        Role::Description => "dd",
        Role::Table { .. } => "table",
        Role::TableCaption => "caption",
        Role::Row => "tr",
        Role::Cell { is_header: true, .. } => "th",
        Role::Cell { .. } => "td",
        Role::Link => "a",
        Role::Emphasis => "em",
        Role::Strong => "strong",
        Role::Code => "code",
        Role::Subscript => "sub",
        Role::Superscript => "sup",
        _ if node.is_inline() => return None,
        _ => "div",
    })
}
