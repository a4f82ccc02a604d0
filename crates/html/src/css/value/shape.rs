//! `<position>` values, and clip shapes approximated by their bounding rectangles.

use cssparser::Parser;
use euclid::{size2, vec2};

use super::context::ParseContext;
use super::math::{self, Length};
use super::parsing::{
    ParseResult, consume_delimiter, consume_keyword, expect_any_keyword, parse_function, parse_into_slot,
    parse_keyword, parse_keyword_or, parse_optional_value, peek_any_keyword, reject_value, require_valid,
    skip_remaining_tokens,
};
use crate::certainty::EffectScopes;
use crate::geometry::{Box2D, Box2DExt, Point2D, Size2D, Vector2D};

pub type Position = [Length; 2];
/// A corner radius below this many pixels cannot clip a word.
pub const MIN_CLIPPING_RADIUS: f32 = 40.0;
/// A polygon that fills less than this fraction of its bounding box is too thin to leave any text legible.
const MIN_POLYGON_FILL_FRACTION: f32 = 0.2;
pub const CENTER: Position = [Length::from_fraction(0.5); 2];

/// Returns the offset of `position` from the top left corner of a box of `box_size`.
pub fn resolve_position([x, y]: Position, box_size: Size2D) -> Vector2D {
    vec2(x.resolve_pixels(box_size.width), y.resolve_pixels(box_size.height))
}

#[derive(Clone, Copy, PartialEq)]
enum PositionComponent {
    /// The keyword's axis (`None` for `center`) and its position as a fraction of the box size.
    Keyword(Option<usize>, f32),
    Offset(Length),
}

fn parse_position_component(input: &mut Parser, context: &ParseContext) -> ParseResult<PositionComponent> {
    const POSITION_KEYWORDS: &[(&str, PositionComponent)] = &[
        ("left", PositionComponent::Keyword(Some(0), 0.0)),
        ("right", PositionComponent::Keyword(Some(0), 1.0)),
        ("top", PositionComponent::Keyword(Some(1), 0.0)),
        ("bottom", PositionComponent::Keyword(Some(1), 1.0)),
        ("center", PositionComponent::Keyword(None, 0.5)),
    ];
    input
        .try_parse(|input| parse_keyword(input, POSITION_KEYWORDS))
        .or_else(|_| math::parse_length(input, context).map(PositionComponent::Offset))
}

fn parse_position_with_limit(
    input: &mut Parser,
    context: &ParseContext,
    component_counts: &[usize],
) -> ParseResult<Position> {
    let components: Vec<_> =
        std::iter::from_fn(|| parse_optional_value(input, |input| parse_position_component(input, context)))
            .take(component_counts.last().copied().unwrap_or_default())
            .collect();
    require_valid(component_counts.contains(&components.len()))?;
    let mut coordinates: Vec<(Option<usize>, Length)> = Vec::new();
    for (index, component) in components.iter().enumerate() {
        match (*component, coordinates.last_mut()) {
            (PositionComponent::Keyword(axis, fraction), _) => {
                coordinates.push((axis, Length::from_fraction(fraction)))
            }
            (PositionComponent::Offset(offset), _) if components.len() <= 2 => coordinates.push((Some(index), offset)),
            (PositionComponent::Offset(offset), Some((_, coordinate)))
                if matches!(components[index - 1], PositionComponent::Keyword(Some(_), _)) =>
            {
                *coordinate = if coordinate.fraction == 1.0 { offset.to_opposite_edge() } else { offset };
            }
            _ => return reject_value(),
        }
    }
    match coordinates[..] {
        [(Some(1), y)] => Ok([CENTER[0], y]),
        [(_, x)] => Ok([x, CENTER[1]]),
        [(None | Some(0), x), (None | Some(1), y)] | [(None | Some(1), y), (None | Some(0), x)] => Ok([x, y]),
        _ => reject_value(),
    }
}

pub fn parse_position(input: &mut Parser, context: &ParseContext) -> ParseResult<Position> {
    parse_position_with_limit(input, context, &[1, 2, 4])
}

pub fn parse_background_position(input: &mut Parser, context: &ParseContext) -> ParseResult<Position> {
    parse_position_with_limit(input, context, &[1, 2, 3, 4])
}

pub fn parse_transform_origin(input: &mut Parser, context: &ParseContext) -> ParseResult<Position> {
    let origin = parse_position_with_limit(input, context, &[1, 2])?;
    if parse_optional_value(input, |input| math::parse_pixels(input, context)).is_some_and(|depth| depth != 0.0) {
        context.add_unsupported_scopes(EffectScopes::UNBOUNDED);
    }
    Ok(origin)
}

/// A clipping region.
#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// The top, right, bottom and left edges, each measured from the top left corner.
    Edges([Length; 4]),
    Ellipse {
        center: Position,
        radii: [Radius; 2],
        is_circle: bool,
    },
    Polygon(Vec<Position>),
    /// A path or a `url()` reference.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Radius {
    ClosestSide,
    FarthestSide,
    Length(Length),
}

impl Shape {
    const ENTIRE_BOX: Self =
        Self::Edges([Length::ZERO, Length::from_fraction(1.0), Length::from_fraction(1.0), Length::ZERO]);

    /// Returns the bounding rectangle of the shape in `reference_box`, or `None` for `Unknown`.
    pub fn compute_bounds(&self, reference_box: Box2D) -> Option<Box2D> {
        let size = reference_box.get_clamped_size();
        let resolve_point = |position: Position| resolve_position(position, size).to_point();
        let bounds = match self {
            Self::Edges([top, right, bottom, left]) => {
                Box2D::new(resolve_point([*left, *top]), resolve_point([*right, *bottom]))
            }
            Self::Ellipse { center, radii, is_circle } => {
                let (center, size) = (resolve_point(*center).to_array(), size.to_array());
                let [radius_x, radius_y] = [0, 1].map(|radius_axis| {
                    let axes = if *is_circle { [0, 1] } else { [radius_axis; 2] };
                    let side_distances =
                        axes.into_iter().flat_map(|axis| [center[axis].abs(), (size[axis] - center[axis]).abs()]);
                    match radii[radius_axis] {
                        Radius::ClosestSide => side_distances.fold(f32::MAX, f32::min),
                        Radius::FarthestSide => side_distances.fold(0.0, f32::max),
                        Radius::Length(radius) => {
                            radius.resolve_pixels(size[axes[0]].hypot(size[axes[1]]) / 2f32.sqrt())
                        }
                    }
                });
                let radii = size2(radius_x, radius_y);
                Box2D::from_origin_and_size(Point2D::from(center) - radii, radii * 2.0)
            }
            Self::Polygon(vertices) => {
                let points: Vec<_> = vertices.iter().copied().map(resolve_point).collect();
                let bounds = Box2D::enclose_points(points.iter().copied());
                let edges = points.iter().zip(points.iter().cycle().skip(1));
                let polygon_area =
                    edges.map(|(from, to)| from.to_vector().cross(to.to_vector())).sum::<f32>().abs() / 2.0;
                if polygon_area < MIN_POLYGON_FILL_FRACTION * bounds.get_clamped_area() { Box2D::EMPTY } else { bounds }
            }
            Self::Unknown => return None,
        };
        Some(bounds.translate(reference_box.min.to_vector()))
    }
}

/// The horizontal and vertical radius of one corner.
pub type CornerRadius = [Length; 2];
pub const SQUARE_CORNER: CornerRadius = [Length::ZERO; 2];

pub fn parse_corner_radius(input: &mut Parser, context: &ParseContext) -> ParseResult<CornerRadius> {
    let horizontal = math::parse_non_negative_length(input, context)?;
    let vertical = parse_optional_value(input, |input| math::parse_non_negative_length(input, context));
    Ok([horizontal, vertical.unwrap_or(horizontal)])
}

/// Returns the corner radii clockwise from the top left.
pub fn parse_border_radius(input: &mut Parser, context: &ParseContext) -> ParseResult<[CornerRadius; 4]> {
    let parse_axis = |input: &mut Parser| {
        let top_left = math::parse_non_negative_length(input, context)?;
        let mut parse_radius = |default| {
            parse_optional_value(input, |input| math::parse_non_negative_length(input, context)).unwrap_or(default)
        };
        let top_right = parse_radius(top_left);
        ParseResult::Ok([top_left, top_right, parse_radius(top_left), parse_radius(top_right)])
    };
    let horizontal = parse_axis(input)?;
    let vertical = if consume_delimiter(input, '/') { parse_axis(input)? } else { horizontal };
    Ok(std::array::from_fn(|index| [horizontal[index], vertical[index]]))
}

/// Returns whether any of `radii` is large enough to clip a word.
pub fn has_clipping_radius(radii: &[CornerRadius; 4]) -> bool {
    radii.as_flattened().iter().any(|radius| radius.fraction > 0.0 || radius.pixels >= MIN_CLIPPING_RADIUS)
}

/// Parses the legacy `clip` property.
pub fn parse_clip(input: &mut Parser, context: &ParseContext) -> ParseResult<Option<Shape>> {
    parse_keyword_or(input, "auto", |input| {
        input.expect_function_matching("rect")?;
        input.parse_nested_block(|input| {
            let mut comma_count = 0;
            let shape = parse_rect_edges(input, |input| {
                let edge = parse_keyword_or(input, "auto", |input| {
                    math::parse_pixels(input, context).map(Length::from_pixels)
                });
                comma_count += usize::from(!input.is_exhausted() && consume_delimiter(input, ','));
                edge
            })?;
            require_valid(comma_count == 0 || comma_count == 3).map(|()| shape)
        })
    })
}

fn parse_rect_edges(
    input: &mut Parser,
    mut parse_edge: impl FnMut(&mut Parser) -> ParseResult<Option<Length>>,
) -> ParseResult<Shape> {
    let mut parse_next_edge =
        |default_fraction| ParseResult::Ok(parse_edge(input)?.unwrap_or(Length::from_fraction(default_fraction)));
    Ok(Shape::Edges([parse_next_edge(0.0)?, parse_next_edge(1.0)?, parse_next_edge(1.0)?, parse_next_edge(0.0)?]))
}

pub fn parse_clip_path(input: &mut Parser, context: &ParseContext) -> ParseResult<Option<Shape>> {
    const GEOMETRY_BOXES: &[&str] =
        &["margin-box", "border-box", "padding-box", "content-box", "fill-box", "stroke-box", "view-box"];
    parse_keyword_or(input, "none", |input| {
        if input.try_parse(Parser::expect_url).is_ok() {
            return Ok(Shape::Unknown);
        }
        let (mut shape, mut geometry_box) = (None, None);
        while parse_into_slot(&mut shape, input, |input| {
            parse_function(input, |name, input| parse_basic_shape(name, input, context))
        }) || parse_into_slot(&mut geometry_box, input, |input| {
            // Every shape is resolved against the border box.
            if peek_any_keyword(input, GEOMETRY_BOXES) && !peek_any_keyword(input, &["border-box"]) {
                context.add_unsupported_scopes(EffectScopes::SUBTREE | EffectScopes::UNBOUNDED);
            }
            expect_any_keyword(input, GEOMETRY_BOXES)
        }) {}
        shape.or(geometry_box.map(|()| Shape::ENTIRE_BOX)).map_or_else(reject_value, Ok)
    })
}

fn parse_basic_shape(name: &str, input: &mut Parser, context: &ParseContext) -> ParseResult<Shape> {
    let parse_component = |input: &mut Parser| math::parse_length(input, context);
    let shape = match name {
        "inset" => {
            let top = parse_component(input)?;
            let right = parse_optional_value(input, parse_component).unwrap_or(top);
            let bottom = parse_optional_value(input, parse_component).unwrap_or(top);
            Shape::Edges([
                top,
                right.to_opposite_edge(),
                bottom.to_opposite_edge(),
                parse_optional_value(input, parse_component).unwrap_or(right),
            ])
        }
        "rect" => parse_rect_edges(input, |input| parse_keyword_or(input, "auto", parse_component))?,
        "xywh" => {
            let (left, top) = (parse_component(input)?, parse_component(input)?);
            let mut parse_end_edge = |start: Length| {
                math::parse_non_negative_length(input, context)
                    .map(|size| Length { pixels: start.pixels + size.pixels, fraction: start.fraction + size.fraction })
            };
            Shape::Edges([top, parse_end_edge(left)?, parse_end_edge(top)?, left])
        }
        "circle" | "ellipse" => {
            let is_circle = name == "circle";
            let parse_radius = |input: &mut Parser| {
                let side_keywords = [("closest-side", Radius::ClosestSide), ("farthest-side", Radius::FarthestSide)];
                input
                    .try_parse(|input| parse_keyword(input, &side_keywords))
                    .or_else(|_| math::parse_non_negative_length(input, context).map(Radius::Length))
            };
            let radii = match parse_optional_value(input, parse_radius) {
                Some(radius_x) => [radius_x, if is_circle { radius_x } else { parse_radius(input)? }],
                None => [Radius::ClosestSide; 2],
            };
            let center = if consume_keyword(input, "at") { parse_position(input, context)? } else { CENTER };
            return Ok(Shape::Ellipse { center, radii, is_circle });
        }
        "polygon" => {
            if parse_optional_value(input, |input| expect_any_keyword(input, &["nonzero", "evenodd"])).is_some() {
                input.expect_comma()?;
            }
            return input
                .parse_comma_separated(|input| Ok([parse_component(input)?, parse_component(input)?]))
                .map(Shape::Polygon);
        }
        "path" | "shape" => {
            context.mark_unvalidated();
            skip_remaining_tokens(input);
            Shape::Unknown
        }
        _ => return reject_value(),
    };
    if consume_keyword(input, "round") {
        context.mark_approximate_if(has_clipping_radius(&parse_border_radius(input, context)?));
    }
    Ok(shape)
}
