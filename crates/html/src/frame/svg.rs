//! The SVG features whose support depends on other elements or on the computed style.

use html5ever::{LocalName, local_name};

use super::content::RenderedContent;
use super::support::UNKNOWN_PAINTING;
use crate::certainty::EffectScopes;
use crate::css::Style;
use crate::css::value::box_model::Position;
use crate::css::value::get_list_items;
use crate::css::value::math::Length;
use crate::css::value::shape::Shape;
use crate::css::value::transform::TransformOperation;
use crate::document_index::DocumentIndex;
use crate::dom::{Dom, Element, Namespace, NodeId};
use crate::geometry::VIEWPORT;
use crate::layout::attributes::parse_svg_length;

/// An `<svg>` up to this many pixels wide is assumed to be an icon.
const MAX_ICON_WIDTH: f32 = 48.0;
/// The mean glyph advances at which `textLength` leaves a text near its natural length.
const NATURAL_ADVANCE_RANGE_EM: std::ops::RangeInclusive<f32> = 0.35..=0.8;

/// Whether `element` is an `<svg>` wide enough to cover text or be its background. Excludes icons, which are numerous.
pub fn is_large_svg(element: &Element, style: &Style) -> bool {
    let width_attribute =
        element.get_attribute(&local_name!("width")).and_then(|width| width.trim_end_matches("px").parse().ok());
    let width = style.width.resolve_pixels(Some(VIEWPORT.width())).or(width_attribute);
    element.namespace == Namespace::Svg
        && element.name == local_name!("svg")
        && width.is_none_or(|width: f32| width > MAX_ICON_WIDTH)
}

/// Whether `element` is an SVG shape with a fillable interior.
pub fn is_svg_shape(element: &Element) -> bool {
    is_named!(element.name, "rect" | "circle" | "ellipse" | "path" | "polygon" | "polyline")
}

/// Whether `element` continues the text of an enclosing `<text>`.
pub fn is_text_span(element: &Element) -> bool {
    is_named!(element.name, "tspan" | "textPath" | "a")
}

fn is_in_text(dom: &Dom, id: NodeId) -> bool {
    let mut ancestors = dom.iter_ancestors(id).skip(1).map_while(|id| dom.get_element(id));
    ancestors.find(|ancestor| !is_text_span(ancestor)).is_some_and(|ancestor| ancestor.name == local_name!("text"))
}

pub fn classify_svg_content<'a>(dom: &'a Dom, id: NodeId, element: &'a Element) -> RenderedContent<'a> {
    let get_svg_element = |id: NodeId| dom.get_element(id).filter(|element| element.namespace == Namespace::Svg);
    let parent = dom[id].parent.and_then(get_svg_element).filter(|parent| parent.name != local_name!("foreignObject"));
    let is_text_container = |element: &Element| is_named!(element.name, "text" | "foreignObject");

    match &*element.name {
        _ if evaluate_conditions(element) == Some(false) => RenderedContent::NeverRendered,
        "svg" if parent.is_none() => {
            match dom.iter_descendants(id).filter_map(get_svg_element).any(is_text_container) {
                true => RenderedContent::SvgRoot,
                false => RenderedContent::Replaced,
            }
        }
        _ if parent.is_none() => RenderedContent::NeverRendered,
        "a" if parent.is_some_and(|parent| parent.name == local_name!("a")) => RenderedContent::NeverRendered,
        "textPath" if parent.is_some_and(|parent| parent.name == local_name!("text")) => RenderedContent::Children,
        "tspan" | "a" if is_in_text(dom, id) => RenderedContent::Children,
        _ if is_in_text(dom, id) => RenderedContent::NeverRendered,
        "text" | "foreignObject" => RenderedContent::Children,
        "svg" | "g" | "a" => RenderedContent::ChildElements,
        "switch" => RenderedContent::SingleNode(
            dom.iter_child_elements(id)
                .filter(|(_, child)| !is_named!(child.name, "title" | "desc" | "metadata"))
                .find(|(_, child)| evaluate_conditions(child) != Some(false))
                .map(|(child, _)| child),
        ),
        "line" | "image" | "use" => RenderedContent::SingleNode(None),
        _ if is_svg_shape(element) => RenderedContent::SingleNode(None),
        _ => RenderedContent::NeverRendered,
    }
}

/// Evaluates the conditional processing attributes for an English-language browser. Returns `None` if the result
/// depends on the user's locale or on the browser. <https://www.w3.org/TR/SVG2/struct.html#ConditionalProcessing>
fn evaluate_conditions(element: &Element) -> Option<bool> {
    if element
        .get_attribute(&local_name!("requiredExtensions"))
        .is_some_and(|url| url != "http://www.w3.org/1999/xhtml")
    {
        return None;
    }
    match element.get_attribute(&local_name!("systemLanguage")) {
        Some(languages) if languages.split(',').all(|language| language.trim_ascii() != "en") => {
            (!languages.to_ascii_lowercase().contains("en")).then_some(false)
        }
        _ => Some(true),
    }
}

/// Returns the scopes of the descendant `element` of an `<svg>` that its attributes alone do not determine.
pub fn compute_child_scopes(dom: &Dom, id: NodeId, element: &Element, style: &Style) -> EffectScopes {
    let is_relative_translation = |operation: &TransformOperation| matches!(operation, TransformOperation::Translate(offset, _) if offset.iter().any(|length| length.fraction != 0.0));
    // Chromium ignores offsets and the transform of a span, and resolves percentages against the view box.
    let has_misapplied_style = style.position != Position::Static
        || style.is_transformed()
            && (style.transform_origin.is_some()
                || is_text_span(element) && is_in_text(dom, id)
                || [&style.transform, &style.translate]
                    .into_iter()
                    .flat_map(get_list_items)
                    .any(is_relative_translation));
    let has_unnatural_length = element.get_attribute(&local_name!("textLength")).is_some_and(|text_length| {
        let natural_length = style.font_size * dom.get_child_text(id).trim_ascii().chars().count() as f32;
        dom.iter_child_elements(id).next().is_some()
            || parse_svg_length(text_length, f32::NAN, style.font_size)
                .is_none_or(|length| !NATURAL_ADVANCE_RANGE_EM.contains(&(length / natural_length)))
    });
    if has_misapplied_style || has_unnatural_length || evaluate_conditions(element).is_none() {
        UNKNOWN_PAINTING
    } else if has_only_dashed_outline(element, style) {
        EffectScopes::SUBTREE
    } else if element.has_attribute(&local_name!("textLength")) || style.resolve_paint(style.stroke).alpha > 0.0 {
        // Many thin or scaled strokes can cover a text.
        EffectScopes::UNBOUNDED
    } else {
        EffectScopes::empty()
    }
}

/// Whether `element` has no fill and a dashed stroke, whose gaps can contain whole glyphs.
fn has_only_dashed_outline(element: &Element, style: &Style) -> bool {
    style.resolve_paint(style.fill).alpha == 0.0
        && element.get_attribute(&local_name!("stroke-dasharray")).is_some_and(|dashes| dashes.trim_ascii() != "none")
}

/// Returns the attribute `name`, which is `fill` or `stroke`, if it references a gradient or a pattern.
pub fn get_paint_reference<'a>(element: &'a Element, name: &LocalName) -> Option<&'a str> {
    element.get_attribute(name).filter(|value| is_paint_reference(value))
}

pub fn is_paint_reference(value: &str) -> bool {
    value.as_bytes().windows("url(".len()).any(|bytes| bytes.eq_ignore_ascii_case(b"url("))
}

/// Returns the SVG element that `reference`, such as `#a`, names.
pub fn find_target<'a>(dom: &'a Dom, document_index: &DocumentIndex, reference: &str) -> Option<(NodeId, &'a Element)> {
    let name = reference.strip_prefix('#').filter(|name| !name.contains(['%', '\\']))?;
    let id = *document_index.svg_targets.get(name)?;
    Some((id, dom.get_element(id)?))
}

/// Returns the SVG element that `url`, such as `url(#a)`, names.
pub fn find_url_target<'a>(dom: &'a Dom, document_index: &DocumentIndex, url: &str) -> Option<(NodeId, &'a Element)> {
    find_target(dom, document_index, parse_url_function(url)?)
}

fn parse_url_function(url: &str) -> Option<&str> {
    let argument = url.trim_ascii().strip_prefix("url(")?.strip_suffix(')')?;
    let strip_quotes = |quote| argument.strip_prefix(quote)?.strip_suffix(quote);
    Some(['"', '\''].into_iter().find_map(strip_quotes).unwrap_or(argument))
}

/// Returns the element that `reference`, such as `#a`, names, if it is an SVG `name` that is not animated and has only
/// `allowed_attributes`.
fn find_plain_element<'a>(
    dom: &'a Dom,
    document_index: &DocumentIndex,
    reference: &str,
    (name, allowed_attributes): (&str, fn(&str) -> bool),
) -> Option<(NodeId, &'a Element)> {
    let (id, element) = find_target(dom, document_index, reference).filter(|(_, element)| &*element.name == name)?;
    is_plain_element(document_index, id, element, allowed_attributes).then_some((id, element))
}

fn is_plain_element(
    document_index: &DocumentIndex,
    id: NodeId,
    element: &Element,
    is_allowed_attribute: fn(&str) -> bool,
) -> bool {
    !document_index.contextual_scopes.contains_key(&id)
        && element.attributes.iter().all(|attribute| is_allowed_attribute(&attribute.name.local))
}

/// Returns the `<path>` of the `<textPath>` `element`, if its `d` attribute alone determines its geometry.
pub fn find_text_path(dom: &Dom, document_index: &DocumentIndex, element: &Element) -> Option<NodeId> {
    let is_allowed_attribute = |name: &str| matches!(name, "id" | "d" | "fill" | "stroke" | "stroke-width");
    let mut references = element.attributes.iter().filter(|attribute| attribute.name.local == local_name!("href"));
    let reference = references.next().filter(|_| references.next().is_none())?;
    find_plain_element(dom, document_index, &reference.value, ("path", is_allowed_attribute)).map(|(id, _)| id)
}

/// Resolves `clip_path`, such as `url(#a)`, to a rectangle in user units, if the `<clipPath>` has one `<rect>` or
/// `<circle>`. A circle is reduced to its inscribed square.
pub fn resolve_clip_path(dom: &Dom, document_index: &DocumentIndex, clip_path: &str) -> Option<Shape> {
    let reference = parse_url_function(clip_path)?;
    let (id, _) = find_plain_element(dom, document_index, reference, ("clipPath", |name| name == "id"))?;
    // Only the neighbors of a shape are checked, because many elements can refer to one `<clipPath>`.
    let nodes: Vec<_> = dom.iter_children(id).take(4).collect();
    let mut children = nodes.iter().filter_map(|&child| Some((child, dom.get_element(child)?)));
    let (shape_id, shape) = children.next().filter(|_| nodes.len() < 4 && children.next().is_none())?;
    let is_allowed_attribute =
        |name: &str| matches!(name, "id" | "x" | "y" | "width" | "height" | "cx" | "cy" | "r" | "rx" | "ry" | "fill");
    let parse_length =
        |name| shape.get_attribute(&name).map_or(Some(0.0), |value| parse_svg_length(value, f32::NAN, f32::NAN));
    let edges = match shape.name {
        _ if !is_plain_element(document_index, shape_id, shape, is_allowed_attribute) => return None,
        local_name!("rect") => {
            let (left, top) = (parse_length(local_name!("x"))?, parse_length(local_name!("y"))?);
            [top, left + parse_length(local_name!("width"))?, top + parse_length(local_name!("height"))?, left]
        }
        local_name!("circle") => {
            let (x, y) = (parse_length(local_name!("cx"))?, parse_length(local_name!("cy"))?);
            let half_side = parse_length(local_name!("r"))? * std::f32::consts::FRAC_1_SQRT_2;
            [y - half_side, x + half_side, y + half_side, x - half_side]
        }
        _ => return None,
    };
    Some(Shape::Edges(edges.map(Length::from_pixels)))
}
