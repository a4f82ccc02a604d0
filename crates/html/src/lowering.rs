//! Converts the frames of a page, with their elements and styles, to the nodes of a content tree.

use clearwell_types::{AttributeName, Display, HiddenCause, Node, NodeKind, Role, TreeBuilder, Visibility};
use html5ever::local_name;

use crate::css::Style;
use crate::css::value::box_model;
use crate::css::value::text::WhiteSpaceCollapse;
use crate::dom::{Element, Namespace};
use crate::frame::{Frame, FrameId, FrameKind, LayoutMode};
use crate::page::Page;
use crate::role::compute_role;

/// The minimum sum of an inline box's horizontal margins, borders and padding that reads as a space, in pixels.
const MIN_WORD_GAP: f32 = 5.0;

/// Adds one node for each frame, so that the ID of a node equals that of its frame. The hidden words of partially visible
/// texts follow as children of the root.
pub fn lower_frames(page: &Page, builder: &mut TreeBuilder) {
    page.frames.iter_children(0).for_each(|child| lower_frame(page, child, builder));
    for segment in &page.hidden_segments {
        let visibility = Visibility::Hidden(segment.hidden_reason.cause);
        builder.add_unreported_text(Node { display: Display::None, ..Node::new_text(visibility) }, &segment.text);
    }
}

fn lower_frame(page: &Page, id: FrameId, builder: &mut TreeBuilder) {
    let frame = &page.frames[id];
    let element = page.dom.get_element(frame.node);
    let node = create_node(frame, element, page.frames.get_style(id));
    if node.kind == NodeKind::Text {
        builder.add_unreported_text(Node { bounding_box: page.text_bounds[id], ..node }, &frame.text);
        return;
    }
    let node_id = builder.open_node(node);
    debug_assert_eq!(node_id, id);
    if let (NodeKind::Element, Some(element)) = (node.kind, element) {
        add_attributes(element, builder);
    }
    page.frames.iter_children(id).for_each(|child| lower_frame(page, child, builder));
    builder.close_node();
}

fn create_node(frame: &Frame, element: Option<&Element>, style: &Style) -> Node {
    let is_html_element = element.is_some_and(|element| element.namespace == Namespace::Html);
    Node {
        kind: match frame.kind {
            FrameKind::Element if is_html_element => NodeKind::Element,
            FrameKind::Element | FrameKind::Anonymous | FrameKind::SvgRoot | FrameKind::SvgChild => NodeKind::Anonymous,
            FrameKind::Text => NodeKind::Text,
            FrameKind::Whitespace => NodeKind::Whitespace,
            FrameKind::LineBreak => NodeKind::LineBreak,
            FrameKind::Replaced => NodeKind::Replaced,
        },
        role: element.map_or(Role::Generic, compute_role),
        display: match frame.layout_mode {
            LayoutMode::Inline | LayoutMode::AtomicInline | LayoutMode::Contents => Display::Inline,
            LayoutMode::Block => Display::Block,
            LayoutMode::Float => Display::Float,
            LayoutMode::OutOfFlow => Display::OutOfFlow,
            LayoutMode::Collapsed(disclosure_kind) => Display::Disclosure(disclosure_kind),
            LayoutMode::NotRendered => Display::None,
        },
        visibility: frame.hidden_reason.map_or(Visibility::Visible, |reason| Visibility::Hidden(reason.cause)),
        is_boilerplate: false,
        preserves_white_space: style.white_space_collapse != WhiteSpaceCollapse::Collapse,
        separates_words: frame.is_inline_level() && is_word_separator(frame, style),
        is_strikethrough: style.propagated_style.has_line_through,
        has_horizontal_children: matches!(style.original_display, box_model::Display::Flex | box_model::Display::Row),
        font_size: style.font_size,
        bounding_box: None,
        // The tree builder of `html5ever` does not pass on source positions.
        source_range: None,
    }
}

/// Returns whether the inline-level `frame` leaves a gap between the adjacent words.
fn is_word_separator(frame: &Frame, style: &Style) -> bool {
    match frame.kind {
        FrameKind::Text => frame.hidden_reason.is_none_or(|reason| reason.cause != HiddenCause::TinyText),
        FrameKind::Element | FrameKind::Anonymous => {
            let (border_padding, margins) = (style.resolve_border_padding(0.0), style.resolve_margins(0.0));
            border_padding.horizontal() + margins.right + margins.left >= MIN_WORD_GAP
        }
        _ => true,
    }
}

fn add_attributes(element: &Element, builder: &mut TreeBuilder) {
    builder.add_attribute(AttributeName::Tag, &element.name);
    for attribute in &element.attributes {
        let name = match attribute.name.local {
            local_name!("id") => AttributeName::Id,
            local_name!("class") => AttributeName::Class,
            local_name!("role") => AttributeName::AriaRole,
            local_name!("itemprop") => AttributeName::ItemProperty,
            local_name!("href") if element.name == local_name!("a") => AttributeName::Href,
            _ => continue,
        };
        builder.add_attribute(name, &attribute.value);
    }
}
