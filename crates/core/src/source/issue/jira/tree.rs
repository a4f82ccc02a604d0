//! Converts the Atlassian Document Format to Markdown.

use clearwell_types::{EstimateCause, Label, SpanRole, Text, resolve_link};

use super::{DEFAULT_TEXT_COLOR, is_illegible, parse_color};
use crate::document::Document;
use crate::source::json::Json;

/// The node types that are known to display their `content`.
const CONTAINER_TYPES: &str = "doc paragraph heading blockquote codeBlock panel bulletList orderedList listItem taskList \
    taskItem decisionList decisionItem table tableRow tableHeader tableCell layoutSection layoutColumn mediaSingle \
    mediaGroup caption";

/// Jira truncates a status at a width of 200 pixels.
const MAX_DISPLAYED_STATUS_BYTES: usize = 32;

pub(super) fn write_node(node: &Json, background: &str, output: &mut Text, document: &mut Document) {
    let (node_type, attributes, start) = (node["type"].as_str(), &node["attrs"], output.len());
    match node_type {
        "text" => return write_text(node, background, output, document),
        "hardBreak" => output.push_str("\n"),
        "status" => {
            output.append(Text::from_plain(attributes["text"].as_str()).with_display_limit(MAX_DISPLAYED_STATUS_BYTES))
        }
        // Jira displays the current name or an image instead.
        "mention" | "emoji" => output.push_undisplayed(attributes.get_first_set(&["text", "shortName"]).as_str()),
        // A card displays the title of its target.
        "inlineCard" | "blockCard" | "embedCard" => output
            .append(resolve_link(attributes["url"].as_str(), None).unwrap_or_default().with_role(SpanRole::LinkTarget)),
        "media" | "mediaInline" => document.report_hidden_text("alt-text", attributes["alt"].as_str()),
        "heading" => {
            output.push_str(&"###### "[6 - attributes["level"].as_integer().unwrap_or(1).clamp(1, 6) as usize..])
        }
        "listItem" | "taskItem" | "decisionItem" => output.push_str("- "),
        "codeBlock" => output.push_str("```\n"),
        "expand" | "nestedExpand" => {
            output.push_str(attributes["title"].as_str());
            output.ensure_newline();
        }
        _ => {}
    }
    let node_background = match node_type {
        "tableCell" | "tableHeader" => attributes["background"].as_str(),
        "panel" if attributes["panelType"].as_str() == "custom" => attributes["panelColor"].as_str(),
        _ => "",
    };
    let (content_start, background) =
        (output.len(), if parse_color(node_background).is_some() { node_background } else { background });
    let children = node["content"].as_array();
    if matches!(node_type, "expand" | "nestedExpand") {
        output.push_str(Text::COLLAPSED_MARKER);
        output.ensure_newline();
    } else if !children.is_empty() && !CONTAINER_TYPES.split(' ').any(|name| name == node_type) {
        document.report.record_estimate(EstimateCause::Viewer);
    }
    children.iter().for_each(|child| write_node(child, background, output, document));
    match node_type {
        "codeBlock" => {
            output.push_str("\n```\n");
            output.mark_span(start..output.len(), SpanRole::Code);
        }
        "expand" | "nestedExpand" => {
            output.mark_span(content_start..output.len(), SpanRole::Concealed);
            document.report.add_label(Label::COLLAPSED);
        }
        "paragraph" | "heading" | "listItem" | "taskItem" | "decisionItem" | "blockCard" => output.ensure_newline(),
        _ => {}
    }
}

fn write_text(node: &Json, background: &str, output: &mut Text, document: &mut Document) {
    let find_mark = |mark_type: &str| node["marks"].as_array().iter().rfind(|mark| mark["type"].as_str() == mark_type);
    let get_mark_attribute =
        |mark_type: &str, name: &str| find_mark(mark_type).map(|mark| mark["attrs"][name].as_str());
    let text = node["text"].as_str();
    let color = get_mark_attribute("textColor", "color").unwrap_or(DEFAULT_TEXT_COLOR);
    if is_illegible(color, get_mark_attribute("backgroundColor", "color").unwrap_or(background)) {
        document.report_hidden_text("low-contrast", text);
    } else if let Some(target) = get_mark_attribute("link", "href") {
        document.report_hidden_text("link-title", get_mark_attribute("link", "title").unwrap_or_default());
        match text {
            "" => document.report_hidden_text("link-target", target),
            _ => output.push_link(text, target),
        }
    } else if find_mark("code").is_some() {
        output.push_with_role(&format!("`{text}`"), SpanRole::Code);
    } else {
        output.push_str(text);
    }
}
