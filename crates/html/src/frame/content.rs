//! Determines the rendered content of an element, which is not always its children.

use std::borrow::Cow;

use html5ever::local_name;

use super::{controls, support, svg};
use crate::css::Style;
use crate::css::value::get_list_items;
use crate::css::value::text::ContentItem;
use crate::dom::{Dom, Element, Namespace, NodeId};

pub enum RenderedContent<'a> {
    Children,
    /// The child elements, excluding the text between them.
    ChildElements,
    /// Only this child, if any.
    SingleNode(Option<NodeId>),
    /// The text that a form control displays instead of its children. `source` is the node that contains it.
    ControlText {
        text: Cow<'a, str>,
        source: Option<NodeId>,
    },
    /// The document of an `<iframe srcdoc>`, which is the fragment of the element.
    NestedDocument(NodeId),
    /// An image, or a form control without text.
    Replaced,
    LineBreak,
    SvgRoot,
    /// The element is never rendered.
    NeverRendered,
}

pub fn classify_content<'a>(dom: &'a Dom, id: NodeId, element: &'a Element) -> RenderedContent<'a> {
    match element.namespace {
        Namespace::Html => classify_html_content(dom, id, element),
        Namespace::Svg => svg::classify_svg_content(dom, id, element),
        Namespace::MathMl => match &*element.name {
            "mi" | "mn" | "mo" | "ms" | "mtext" => RenderedContent::Children,
            "semantics" | "maction" => {
                RenderedContent::SingleNode(dom.iter_child_elements(id).next().map(|(child, _)| child))
            }
            "annotation" | "annotation-xml" => RenderedContent::NeverRendered,
            "mspace" | "mprescripts" | "none" => RenderedContent::SingleNode(None),
            _ => RenderedContent::ChildElements,
        },
    }
}

fn classify_html_content<'a>(dom: &'a Dom, id: NodeId, element: &'a Element) -> RenderedContent<'a> {
    match element.name {
        local_name!("div") | local_name!("a") | local_name!("span") | local_name!("li") => RenderedContent::Children,
        local_name!("br") => RenderedContent::LineBreak,
        local_name!("noscript") if dom.is_scripting_enabled => RenderedContent::NeverRendered,
        _ if is_named!(element.name, "template" | "frameset" | "noembed") => RenderedContent::NeverRendered,
        local_name!("wbr") => RenderedContent::SingleNode(None),
        local_name!("object")
            if !element.has_attribute(&local_name!("data")) && !element.has_attribute(&local_name!("type")) =>
        {
            RenderedContent::Children
        }
        local_name!("input") => controls::classify_input(element),
        local_name!("select") => controls::classify_select(dom, id, element),
        local_name!("textarea") => {
            RenderedContent::ControlText { text: controls::read_textarea_value(dom, id), source: Some(id) }
        }
        local_name!("optgroup") => RenderedContent::ChildElements,
        local_name!("option") => {
            RenderedContent::ControlText { text: controls::read_option_label(dom, id), source: Some(id) }
        }
        local_name!("iframe") if let Some(root) = element.fragment => RenderedContent::NestedDocument(root),
        _ if is_named!(
            element.name,
            "img" | "video" | "audio" | "canvas" | "iframe" | "embed" | "object" | "progress" | "meter"
        ) || support::is_browser_widget(&element.name) =>
        {
            RenderedContent::Replaced
        }
        _ => RenderedContent::Children,
    }
}

/// Whether `display: contents` computes to `none` for `element`. <https://drafts.csswg.org/css-display-3/#unbox>
pub fn is_removed_by_display_contents(element: &Element, content: &RenderedContent) -> bool {
    match (element.namespace, content) {
        (_, RenderedContent::Replaced | RenderedContent::SvgRoot) | (Namespace::MathMl, _) => true,
        (Namespace::Svg, _) => !is_named!(element.name, "g" | "svg" | "tspan" | "use"),
        (Namespace::Html, _) => is_named!(element.name, "br" | "input" | "select" | "textarea" | "iframe" | "object"),
    }
}

/// Returns the text of a pseudo-element if it has at least two alphanumeric characters. Anything shorter is a
/// decoration or an icon font glyph.
pub fn resolve_generated_text(style: &Style, originating_element: &Element) -> Option<String> {
    let item_texts = get_list_items(&style.content).iter().filter_map(|item| match item {
        ContentItem::Text(text) => Some(&**text),
        ContentItem::Attribute(name) => originating_element.get_attribute(&name.to_ascii_lowercase().into()),
        ContentItem::Image | ContentItem::CounterOrQuote => None,
    });
    Some(item_texts.collect::<String>()).filter(|text| text.chars().filter(|c| c.is_alphanumeric()).nth(1).is_some())
}
