//! The text and the size of form controls. <https://html.spec.whatwg.org/multipage/rendering.html#form-controls>

use std::borrow::Cow;

use html5ever::{LocalName, local_name};

use super::content::RenderedContent;
use crate::css::Style;
use crate::css::hints::parse_non_negative_integer;
use crate::css::value::box_model::{Containment, Display, Overflow, Size};
use crate::css::value::math::Length;
use crate::css::value::text::WhiteSpaceCollapse;
use crate::dom::{Dom, Element, NodeData, NodeId};

/// The dimensions of controls in Chromium's default fonts.
const INPUT_CHARACTER_WIDTH_EM: f32 = 0.525;
const INPUT_EXTRA_WIDTH_EM: f32 = 2.3;
const TEXTAREA_COLUMN_WIDTH_EM: f32 = 0.6;
const TEXTAREA_ROW_HEIGHT_EM: f32 = 1.125;
const LIST_BOX_ROW_HEIGHT_EM: f32 = 1.275;
const DROP_DOWN_ARROW_WIDTH: f32 = 16.0;

const DEFAULT_COLUMN_COUNT: u32 = 20;
const DEFAULT_TEXTAREA_ROW_COUNT: u32 = 2;
const DEFAULT_LIST_BOX_ROW_COUNT: u32 = 4;

const BUTTON_TYPES: [&str; 3] = ["submit", "button", "reset"];
/// The input types that do not display their value as written. Any unknown type is a text field.
const NON_TEXT_TYPES: [&str; 13] = [
    "password",
    "hidden",
    "checkbox",
    "radio",
    "range",
    "color",
    "file",
    "image",
    "date",
    "datetime-local",
    "month",
    "time",
    "week",
];

fn has_any_type(input: &Element, types: &[&str]) -> bool {
    types.iter().any(|input_type| input.has_attribute_value(&local_name!("type"), input_type))
}

pub fn classify_input(input: &Element) -> RenderedContent<'_> {
    let is_number = |value: &str| value.bytes().all(|byte| byte.is_ascii_digit() || b".-".contains(&byte));
    let value = input.get_attribute(&local_name!("value")).filter(|value| {
        !value.is_empty()
            && !has_any_type(input, &NON_TEXT_TYPES)
            && (!has_any_type(input, &["number"]) || is_number(value) && value.parse::<f64>().is_ok())
    });
    value.map_or(RenderedContent::Replaced, |value| RenderedContent::ControlText {
        text: value.replace(['\n', '\r'], "").into(),
        source: None,
    })
}

/// Returns the value of the `<textarea>` `id`, in which a carriage return from a character reference is a line break.
pub fn read_textarea_value(dom: &Dom, id: NodeId) -> Cow<'_, str> {
    let text = dom.get_child_text(id);
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text }
}

pub fn classify_select<'a>(dom: &'a Dom, id: NodeId, select: &Element) -> RenderedContent<'a> {
    let is_multiple = select.has_attribute(&local_name!("multiple"));
    if parse_count(select, &local_name!("size")).map_or(is_multiple, |row_count| row_count > 1) {
        return RenderedContent::ChildElements;
    }
    // A drop-down box displays the label of one option, in the style of the `<select>`.
    let source = find_selected_option(dom, id).filter(|_| !is_multiple);
    RenderedContent::ControlText {
        text: source.map(|option| read_option_label(dom, option)).unwrap_or_default(),
        source,
    }
}

/// Returns `None` if an option is nested in other elements, which decide whether it belongs to `select`.
fn find_selected_option(dom: &Dom, select: NodeId) -> Option<NodeId> {
    let is_disabled_element = |element: &Element| element.has_attribute(&local_name!("disabled"));
    let (mut last_selected_option, mut first_enabled_option) = (None, None);
    for id in dom.iter_descendants(select) {
        let Some(element) = dom.get_element(id) else { continue };
        let parent_id = dom[id].parent?;
        if element.name == local_name!("button") {
            return None;
        } else if element.is_html_element(&local_name!("option")) {
            let group = dom.get_element(parent_id).filter(|parent| parent.name == local_name!("optgroup"));
            if group.map_or(Some(parent_id), |_| dom[parent_id].parent) != Some(select) {
                return None;
            }
            last_selected_option =
                element.has_attribute(&local_name!("selected")).then_some(id).or(last_selected_option);
            first_enabled_option = first_enabled_option
                .or((!is_disabled_element(element) && !group.is_some_and(is_disabled_element)).then_some(id));
        }
    }
    last_selected_option.or(first_enabled_option)
}

/// Returns the `label` attribute of `option`, or else its text without that of child elements.
pub fn read_option_label(dom: &Dom, option: NodeId) -> Cow<'_, str> {
    let label = dom.get_element(option).and_then(|option| option.get_attribute(&local_name!("label")));
    if let Some(label) = label.filter(|label| !label.is_empty()) {
        return label.into();
    }
    // A child element would displace the text after it by an unknown width.
    let leading_texts = dom.iter_children(option).map_while(|child| match &dom[child].data {
        NodeData::Text(text) => Some(&**text),
        NodeData::Comment(_) => Some(""),
        _ => None,
    });
    leading_texts.collect::<String>().into()
}

fn parse_count(element: &Element, name: &LocalName) -> Option<u32> {
    parse_non_negative_integer(element.get_attribute(name)?).filter(|&count| count > 0)
}

/// Returns `style` with the size and the clipping of the control `element`, which do not depend on its text.
pub fn compute_control_style(element: &Element, is_list_box: bool, style: &Style) -> Style {
    let get_count = |name, default_count| parse_count(element, &name).unwrap_or(default_count) as f32;
    let is_text_input = element.name == local_name!("input") && !has_any_type(element, &BUTTON_TYPES);
    let (width_em, height_em) = match element.name {
        local_name!("textarea") => (
            Some(TEXTAREA_COLUMN_WIDTH_EM * get_count(local_name!("cols"), DEFAULT_COLUMN_COUNT)),
            Some(TEXTAREA_ROW_HEIGHT_EM * get_count(local_name!("rows"), DEFAULT_TEXTAREA_ROW_COUNT)),
        ),
        _ if is_text_input => {
            let character_count = get_count(local_name!("size"), DEFAULT_COLUMN_COUNT);
            (Some(INPUT_CHARACTER_WIDTH_EM * character_count + INPUT_EXTRA_WIDTH_EM), None)
        }
        _ if is_list_box => {
            (None, Some(LIST_BOX_ROW_HEIGHT_EM * get_count(local_name!("size"), DEFAULT_LIST_BOX_ROW_COUNT)))
        }
        _ => (None, None),
    };
    let mut control_style = style.clone();
    let edges = style.resolve_border_padding(0.0);
    for (size, natural_size_em, edge_sum, containment) in [
        (&mut control_style.width, width_em, edges.horizontal(), Containment::WIDTH),
        (&mut control_style.height, height_em, edges.vertical(), Containment::HEIGHT),
    ] {
        let Some(natural_size_em) = natural_size_em else { continue };
        control_style.contain = control_style.contain.union(containment);
        if !matches!(size, Size::Length(_)) {
            let pixels = natural_size_em * style.font_size + if style.is_border_box { edge_sum } else { 0.0 };
            *size = Size::Length(Length::from_pixels(pixels));
        }
    }
    let can_scroll = is_list_box || element.name == local_name!("textarea");
    for overflow in [&mut control_style.overflow_x, &mut control_style.overflow_y] {
        *overflow = match *overflow {
            Overflow::Visible | Overflow::Scroll if can_scroll => Overflow::Scroll,
            _ => Overflow::Clip,
        };
    }
    if is_list_box {
        control_style.overflow_x = Overflow::Hidden;
    }
    // A text control displays its value as written, whatever `white-space` specifies.
    let white_space_collapse = &mut control_style.inherited.white_space_collapse;
    if is_text_input {
        *white_space_collapse = WhiteSpaceCollapse::Preserve;
    } else if element.name == local_name!("textarea") && *white_space_collapse == WhiteSpaceCollapse::Collapse {
        *white_space_collapse = WhiteSpaceCollapse::PreserveBreaks;
    }
    control_style.display = get_atomic_display(style.display);
    control_style.original_display = control_style.display;
    control_style.has_blockified_children = false;
    control_style
}

/// Returns the used `display` of an element whose inner layout is fixed.
pub fn get_atomic_display(display: Display) -> Display {
    match display {
        Display::Inline
        | Display::InlineBlock
        | Display::InlineFlex
        | Display::InlineGrid
        | Display::InlineBox
        | Display::InlineTable => Display::InlineBlock,
        _ => Display::FlowRoot,
    }
}

/// Returns the style of the box that clips the text of the single-line control `element` to its content box.
pub fn compute_inner_text_style(element: &Element, control_style: &Style) -> Style {
    let mut style = Style::from_inherited(control_style.inherited.clone());
    (style.display, style.overflow_x, style.inherited.can_wrap) = (Display::InlineBlock, Overflow::Clip, false);
    let arrow_width = if element.name == local_name!("select") { DROP_DOWN_ARROW_WIDTH } else { 0.0 };
    style.margin_right = Some(Length::from_pixels(arrow_width));
    style.max_width = Size::Length(Length { pixels: -arrow_width, fraction: 1.0 });
    style
}
