//! Parses the HTML and SVG attributes that specify geometry.

use euclid::{point2, size2, vec2};
use html5ever::{LocalName, local_name};
use kurbo::Affine;

use crate::css::value::MEDIUM_FONT_SIZE;
use crate::css::value::math::{PIXELS_PER_INCH, X_HEIGHT_EM};
use crate::dom::{Element, Namespace};
use crate::geometry::{Box2D, Vector2D};

/// Bounds the number in an attribute, so that sums and products of dimensions stay finite.
const MAX_DIMENSION: f32 = 1e7;
/// A `viewBox` with a shorter side is treated as invalid, which prevents division by zero.
const MIN_VIEW_BOX_LENGTH: f32 = 1e-6;

/// The value of `preserveAspectRatio`. <https://www.w3.org/TR/SVG2/coords.html#PreserveAspectRatioAttribute>
#[derive(Clone, Copy)]
pub enum AspectRatioMode {
    Stretch,
    /// `alignment` is the fraction of the free space that precedes the view box on each axis.
    Preserve {
        alignment: Vector2D,
        is_slice: bool,
    },
}

/// Parses the attribute `name` as a length in pixels. Percentages resolve against `percentage_basis`.
pub fn parse_dimension_attribute(element: &Element, name: &LocalName, percentage_basis: f32) -> Option<f32> {
    let value = element.get_attribute(name)?;
    if element.namespace == Namespace::Svg {
        return parse_svg_length(value, percentage_basis, MEDIUM_FONT_SIZE);
    }
    let (number, is_percentage) = parse_html_dimension(value)?;
    Some(if is_percentage { number * percentage_basis / 100.0 } else { number })
}

/// Returns the number in `value`, and whether it is a percentage.
/// <https://html.spec.whatwg.org/multipage/common-microsyntaxes.html#rules-for-parsing-dimension-values>
pub fn parse_html_dimension(value: &str) -> Option<(f32, bool)> {
    let value = value.trim_ascii_start();
    let count_digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
    let integer_length = Some(count_digits(value)).filter(|&length| length > 0)?;
    let fraction_length = value[integer_length..].strip_prefix('.').map_or(0, |fraction| 1 + count_digits(fraction));
    let (number, suffix) = value.split_at(integer_length + fraction_length);
    Some((number.parse::<f32>().ok()?.min(MAX_DIMENSION), suffix.starts_with('%')))
}

fn parse_svg_number(text: &str) -> Option<f32> {
    let is_well_formed = text.split('.').skip(1).all(|fraction| fraction.starts_with(|c: char| c.is_ascii_digit()));
    text.parse().ok().filter(|number: &f32| is_well_formed && number.abs() <= MAX_DIMENSION)
}

/// Parses numbers separated by white space and at most one comma.
pub fn parse_svg_numbers(list: &str) -> Option<Vec<f32>> {
    let tokens = list.split(',').flat_map(|list_item| {
        list_item.split_ascii_whitespace().chain(list_item.trim_ascii().is_empty().then_some(""))
    });
    tokens.map(parse_svg_number).collect()
}

/// Parses a transform list, such as `translate(1 2), rotate(3 4 5)`. Returns `None` if it is invalid or omits the
/// separator between two numbers.
pub fn parse_svg_transform(list: &str) -> Option<Affine> {
    let transform =
        list.split_inclusive(')').enumerate().try_fold(Affine::IDENTITY, |transform, (index, function)| {
            let (name, arguments) = function.strip_suffix(')')?.split_once('(')?;
            let name = name.trim_ascii();
            let name = name.strip_prefix(',').filter(|_| index > 0).unwrap_or(name).trim_ascii();
            let arguments: Vec<_> = parse_svg_numbers(arguments)?.into_iter().map(f64::from).collect();
            let operation = match (name, &arguments[..]) {
                ("matrix", &[a, b, c, d, e, f]) => Affine::new([a, b, c, d, e, f]),
                ("translate", &[x]) => Affine::translate((x, 0.0)),
                ("translate", &[x, y]) => Affine::translate((x, y)),
                ("scale", &[factor]) => Affine::scale(factor),
                ("scale", &[x, y]) => Affine::scale_non_uniform(x, y),
                ("rotate", &[angle]) => Affine::rotate(angle.to_radians()),
                ("rotate", &[angle, x, y]) => Affine::rotate_about(angle.to_radians(), kurbo::Point::new(x, y)),
                ("skewX", &[angle]) => Affine::skew(angle.to_radians().tan(), 0.0),
                ("skewY", &[angle]) => Affine::skew(0.0, angle.to_radians().tan()),
                _ => return None,
            };
            Some(transform * operation)
        })?;
    transform.as_coeffs().iter().all(|&coefficient| (coefficient as f32).is_finite()).then_some(transform)
}

/// Parses one length in user units. Returns `None` for a list, a function, an unsupported unit or an infinite result.
pub fn parse_svg_length(value: &str, percentage_basis: f32, font_size: f32) -> Option<f32> {
    let value = value.trim_ascii();
    let number = value.trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '%');
    let unit_scale = match &value[number.len()..] {
        "" | "px" => 1.0,
        "%" => percentage_basis / 100.0,
        "em" => font_size,
        "ex" => X_HEIGHT_EM * font_size,
        "in" => PIXELS_PER_INCH,
        "cm" => PIXELS_PER_INCH / 2.54,
        "mm" => PIXELS_PER_INCH / 25.4,
        "pt" => PIXELS_PER_INCH / 72.0,
        "pc" => PIXELS_PER_INCH / 6.0,
        _ => return None,
    };
    Some(parse_svg_number(number)? * unit_scale).filter(|length| length.is_finite())
}

/// <https://www.w3.org/TR/SVG2/coords.html#ViewBoxAttribute>
pub fn parse_view_box(element: &Element) -> Option<Box2D> {
    let [left, top, width, height] = parse_svg_numbers(element.get_attribute(&local_name!("viewBox"))?)?[..] else {
        return None;
    };
    (width.min(height) >= MIN_VIEW_BOX_LENGTH)
        .then(|| Box2D::from_origin_and_size(point2(left, top), size2(width, height)))
}

pub fn parse_aspect_ratio_mode(value: &str) -> Option<AspectRatioMode> {
    let (alignment, is_slice) = match value.split_ascii_whitespace().collect::<Vec<_>>()[..] {
        [alignment] | [alignment, "meet"] => (alignment, false),
        [alignment, "slice"] => (alignment, true),
        _ => return None,
    };
    if alignment == "none" {
        return Some(AspectRatioMode::Stretch);
    }
    let parse_fraction = |name| Some(["Min", "Mid", "Max"].iter().position(|&other| other == name)? as f32 / 2.0);
    let (x, y) = alignment.strip_prefix('x')?.split_once('Y')?;
    Some(AspectRatioMode::Preserve { alignment: vec2(parse_fraction(x)?, parse_fraction(y)?), is_slice })
}
