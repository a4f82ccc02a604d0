//! Parses gradients and computes their mean color over a rectangle.

use cssparser::Parser;
use euclid::size2;
use smallvec::SmallVec;

use super::color::{self};
use super::context::ParseContext;
use super::math::{self, Length};
use super::parsing::{
    ParseResult, consume_keyword, expect_any_keyword, parse_into_slot, parse_keyword, parse_optional_value,
    reject_value, require_valid,
};
use super::rgba::Rgba;
use super::shape::{self, Position};
use crate::geometry::{Box2D, Box2DExt, Size2D};

/// The gradient line length, in pixels, that is assumed when the box size is unknown.
const DEFAULT_LINE_LENGTH: f32 = 100.0;
/// Sampling costs time per stop for every word, so a gradient with more stops is approximated by its mean color.
const MAX_COLOR_STOPS: usize = 32;
/// Budget steps for one sample: a fixed part for the geometry, and a part for interpolating each color stop.
const STEPS_PER_SAMPLE: usize = 16;
const STEPS_PER_COLOR_STOP: usize = 8;
/// Where a conic gradient is sampled, as fractions of the width of the sampled rectangle.
const CONIC_SAMPLE_FRACTIONS: [f32; 5] = [0.1, 0.3, 0.5, 0.7, 0.9];
/// Lower bounds that prevent division by zero: a radius in pixels, and a fraction of the gradient line.
const MIN_RADIUS: f32 = 0.01;
const MIN_SAMPLE_WIDTH: f32 = 1e-4;

pub struct Gradient {
    /// The mean color of the entire gradient.
    pub mean_color: Rgba,
    kind: GradientKind,
    stops: Vec<(Rgba, Option<Length>)>,
    is_repeating: bool,
}

enum GradientKind {
    /// The angle in degrees, clockwise from `to top`.
    LinearAngle(f32),
    /// The direction of a side or corner: -1, 0 or 1 on the x and y axes.
    LinearSideOrCorner([f32; 2]),
    Radial {
        center: Position,
        is_circle: bool,
        radial_size: RadialSize,
    },
    /// Starts at `degrees` and proceeds clockwise.
    Conic {
        center: Position,
        degrees: f32,
    },
    Unknown,
}

#[derive(Clone, Copy)]
enum RadialSize {
    Extent { is_farthest: bool, is_corner: bool },
    Radii([Length; 2]),
}

const TO_BOTTOM: GradientKind = GradientKind::LinearSideOrCorner([0.0, 1.0]);
const FARTHEST_CORNER: RadialSize = RadialSize::Extent { is_farthest: true, is_corner: true };

impl Gradient {
    /// Parses the arguments of the gradient function `name`.
    pub fn parse(name: &str, input: &mut Parser, context: &ParseContext) -> ParseResult<Self> {
        let (is_prefixed, name) = name.strip_prefix("-webkit-").map_or((false, name), |name| (true, name));
        let (is_repeating, name) = name.strip_prefix("repeating-").map_or((false, name), |name| (true, name));
        let kind = match name {
            "linear-gradient" => {
                parse_prelude(input, context, |input| parse_linear_direction(input, context, is_prefixed), TO_BOTTOM)
            }
            "radial-gradient" => {
                let default_radial =
                    GradientKind::Radial { center: shape::CENTER, is_circle: false, radial_size: FARTHEST_CORNER };
                parse_prelude(input, context, |input| parse_radial_prelude(input, context), default_radial)
            }
            "conic-gradient" => parse_prelude(
                input,
                context,
                |input| parse_conic_prelude(input, context),
                GradientKind::Conic { center: shape::CENTER, degrees: 0.0 },
            ),
            _ => return reject_value(),
        };
        let mut stops = Vec::new();
        input.parse_comma_separated(|input| {
            let parse_optional_position = |input: &mut Parser| {
                parse_optional_value(input, |input| parse_stop_position(input, context, name == "conic-gradient"))
            };
            let Some(color) = parse_optional_value(input, |input| color::parse_color(input, context)) else {
                // An interpolation hint is ignored.
                context.mark_unvalidated();
                return require_valid(!stops.is_empty() && parse_optional_position(input).is_some());
            };
            stops.push((color, parse_optional_position(input)));
            stops.extend(parse_optional_position(input).map(|end| (color, Some(end))));
            Ok(())
        })?;
        context.mark_approximate_if(stops.len() > MAX_COLOR_STOPS);
        if matches!(kind, GradientKind::Unknown) || is_prefixed {
            context.mark_unvalidated();
        }
        let gradient = Self { mean_color: Rgba::TRANSPARENT, kind, stops, is_repeating };
        Ok(Self { mean_color: gradient.compute_mean_color(0.0, 1.0, DEFAULT_LINE_LENGTH), ..gradient })
    }

    pub fn is_vertical(&self) -> bool {
        matches!(self.kind, GradientKind::LinearSideOrCorner([0.0, _]) | GradientKind::LinearAngle(0.0 | 180.0))
    }

    /// Returns the budget steps that one call to [`Gradient::sample_color`] costs.
    pub fn estimate_sampling_cost(&self) -> usize {
        let sample_count =
            if matches!(self.kind, GradientKind::Conic { .. }) { CONIC_SAMPLE_FRACTIONS.len() } else { 1 };
        (STEPS_PER_SAMPLE + STEPS_PER_COLOR_STOP * self.stops.len().min(MAX_COLOR_STOPS)) * sample_count
    }

    /// Returns the mean color within `sample_rect` when the gradient fills a tile of `tile_size` at the origin.
    pub fn sample_color(&self, tile_size: Size2D, sample_rect: Box2D) -> Rgba {
        let size = size2(tile_size.width.max(1.0), tile_size.height.max(1.0));
        let Size2D { width, height, .. } = size;
        let (direction_x, direction_y) = match self.kind {
            _ if self.stops.len() > MAX_COLOR_STOPS => return self.mean_color,
            GradientKind::LinearAngle(degrees) => (degrees.to_radians().sin(), -degrees.to_radians().cos()),
            GradientKind::LinearSideOrCorner([x, y]) => (x * height, y * width),
            GradientKind::Radial { center, is_circle, radial_size } => {
                let center = shape::resolve_position(center, size);
                let [radius_x, radius_y] = radial_size
                    .resolve_radii(center.to_array(), size.to_array(), is_circle)
                    .map(|radius| radius.max(MIN_RADIUS));
                let Box2D { min, max } = sample_rect.translate(-center);
                let min_distance = (min.x.max(max.x.min(0.0)) / radius_x).hypot(min.y.max(max.y.min(0.0)) / radius_y);
                let max_distance = (max.x.max(-min.x) / radius_x).hypot(max.y.max(-min.y) / radius_y);
                return self.compute_mean_color(min_distance, max_distance, radius_x);
            }
            GradientKind::Conic { center, degrees } => {
                let rect = sample_rect.translate(-shape::resolve_position(center, size));
                let angles = CONIC_SAMPLE_FRACTIONS
                    .map(|fraction| (rect.min.x + fraction * rect.width()).atan2(-rect.center().y).to_degrees());
                let weight = 1.0 / CONIC_SAMPLE_FRACTIONS.len() as f32;
                let positions = angles.map(|angle| (angle - degrees).rem_euclid(360.0) / 360.0);
                return Rgba::compute_weighted_sum(
                    positions
                        .map(|position| (self.compute_mean_color(position, position, DEFAULT_LINE_LENGTH), weight)),
                );
            }
            GradientKind::Unknown => return self.mean_color,
        };
        let project_size = |width: f32, height: f32| (width * direction_x).abs() + (height * direction_y).abs();
        let offset = (sample_rect.min.x + sample_rect.max.x - width) * direction_x
            + (sample_rect.min.y + sample_rect.max.y - height) * direction_y;
        let [start, end] = [-1.0, 1.0].map(|sign| {
            0.5 + (offset + sign * project_size(sample_rect.get_clamped_width(), sample_rect.get_clamped_height()))
                / (2.0 * project_size(width, height))
        });
        self.compute_mean_color(start, end, project_size(width, height) / direction_x.hypot(direction_y))
    }

    /// Returns each stop's color and its position as a fraction of the gradient line `length`.
    /// <https://drafts.csswg.org/css-images-3/#color-stop-fixup>
    fn resolve_stop_positions(&self, length: f32) -> SmallVec<(Rgba, f32), 8> {
        let (mut resolved_stops, mut last_positioned_index) = (SmallVec::<(Rgba, f32), 8>::new(), 0);
        for (index, &(color, position)) in self.stops.iter().enumerate() {
            let default_position = if index == 0 { Some(0.0) } else { (index + 1 == self.stops.len()).then_some(1.0) };
            let position = position.map(|position| position.resolve_pixels(length) / length).or(default_position);
            resolved_stops.push((color, position.unwrap_or_default()));
            if let Some(position) = position {
                let start = resolved_stops[last_positioned_index].1;
                let step = (position - start).max(0.0) / (index - last_positioned_index).max(1) as f32;
                resolved_stops[last_positioned_index..]
                    .iter_mut()
                    .zip(0..)
                    .for_each(|(stop, step_count)| stop.1 = start + step * step_count as f32);
                last_positioned_index = index;
            }
        }
        resolved_stops
    }

    /// Returns the mean color from `start` to `end`, which are fractions of the gradient line `length`.
    fn compute_mean_color(&self, mut start: f32, end: f32, length: f32) -> Rgba {
        let stops = self.resolve_stop_positions(length);
        let (first_stop, last_stop, mut width) =
            (stops[0], stops[stops.len() - 1], (end - start).max(MIN_SAMPLE_WIDTH));
        let period = last_stop.1 - first_stop.1;
        let is_repeating = self.is_repeating && period > 0.0;
        if is_repeating {
            (start, width) = (first_stop.1 + (start - first_stop.1).rem_euclid(period), width.min(period));
        }
        let period_offsets = [0.0, period].into_iter().take(1 + usize::from(is_repeating));
        let stops = period_offsets
            .flat_map(|period_offset| stops.iter().map(move |&(color, position)| (color, position + period_offset)));
        let mut previous_stop = (first_stop.0, first_stop.1.min(start));
        Rgba::compute_weighted_sum(stops.chain([(last_stop.0, start + width)]).map(|(color, position)| {
            let (previous_color, previous_position) = std::mem::replace(&mut previous_stop, (color, position));
            let (left, right) = (previous_position.max(start), position.min(start + width));
            if right <= left {
                return (color, 0.0);
            }
            let fraction = ((left + right) / 2.0 - previous_position) / (position - previous_position);
            (Rgba::compute_weighted_sum([(previous_color, 1.0 - fraction), (color, fraction)]), (right - left) / width)
        }))
    }
}

impl RadialSize {
    fn resolve_radii(self, center: [f32; 2], size: [f32; 2], is_circle: bool) -> [f32; 2] {
        let (is_farthest, is_corner) = match self {
            Self::Radii(radii) => return [0, 1].map(|axis| radii[axis].resolve_pixels(size[axis])),
            Self::Extent { is_farthest, is_corner } => (is_farthest, is_corner),
        };
        let select_distance = if is_farthest { f32::max } else { f32::min };
        let [distance_x, distance_y] =
            [0, 1].map(|axis| select_distance(center[axis].abs(), (size[axis] - center[axis]).abs()));
        match (is_circle, is_corner) {
            (true, true) => [distance_x.hypot(distance_y); 2],
            (true, false) => [select_distance(distance_x, distance_y); 2],
            (false, true) => [distance_x, distance_y].map(|distance| distance * std::f32::consts::SQRT_2),
            (false, false) => [distance_x, distance_y],
        }
    }
}

/// Parses the optional arguments before the first color stop. Returns `default` if they specify no geometry.
fn parse_prelude(
    input: &mut Parser,
    context: &ParseContext,
    parse_kind: impl Fn(&mut Parser) -> ParseResult<GradientKind>,
    default: GradientKind,
) -> GradientKind {
    const PRELUDE_KEYWORDS: &[&str] =
        &["at", "from", "left", "right", "top", "bottom", "center", "circle", "ellipse", "cover", "contain"];
    let (mut kind, mut interpolation_method) = (None, None);
    let parsed_prelude = parse_optional_value(input, |input| {
        while parse_into_slot(&mut kind, input, &parse_kind)
            || parse_into_slot(&mut interpolation_method, input, color::parse_interpolation_method)
        {}
        Ok(input.expect_comma()?).and(require_valid(kind.is_some() || interpolation_method.is_some()))
    });
    if parsed_prelude.is_some() {
        // Colors are always interpolated in sRGB.
        context.mark_approximate_if(interpolation_method.is_some());
        return kind.unwrap_or(default);
    }
    let consume_component = |input: &mut Parser| {
        parse_optional_value(input, |input| expect_any_keyword(input, PRELUDE_KEYWORDS)).is_some()
            || parse_optional_value(input, color::parse_interpolation_method).is_some()
            || parse_optional_value(input, |input| math::parse_length(input, context)).is_some()
            || parse_optional_value(input, |input| math::parse_degrees(input, context)).is_some()
    };
    let unsupported_prelude = parse_optional_value(input, |input| {
        require_valid(consume_component(input))?;
        while consume_component(input) {}
        Ok(input.expect_comma()?)
    });
    unsupported_prelude.map_or(default, |()| GradientKind::Unknown)
}

/// In the `-webkit-` syntax (`is_prefixed`), keywords name the starting side and angles run counterclockwise from the
/// right.
fn parse_linear_direction(input: &mut Parser, context: &ParseContext, is_prefixed: bool) -> ParseResult<GradientKind> {
    if let Some(degrees) = parse_optional_value(input, |input| math::parse_degrees(input, context)) {
        return Ok(GradientKind::LinearAngle(if is_prefixed { 90.0 - degrees } else { degrees }));
    }
    require_valid(is_prefixed || consume_keyword(input, "to"))?;
    let (mut direction_x, mut direction_y) = (None, None);
    while parse_into_slot(&mut direction_x, input, |input| parse_keyword(input, &[("left", -1.0), ("right", 1.0)]))
        || parse_into_slot(&mut direction_y, input, |input| parse_keyword(input, &[("top", -1.0), ("bottom", 1.0)]))
    {
    }
    require_valid(direction_x.or(direction_y).is_some())?;
    Ok(GradientKind::LinearSideOrCorner(
        [direction_x, direction_y].map(|component| component.unwrap_or(0.0) * if is_prefixed { -1.0 } else { 1.0 }),
    ))
}

fn parse_radial_prelude(input: &mut Parser, context: &ParseContext) -> ParseResult<GradientKind> {
    const EXTENT_KEYWORDS: &[(&str, RadialSize)] = &[
        ("closest-side", RadialSize::Extent { is_farthest: false, is_corner: false }),
        ("closest-corner", RadialSize::Extent { is_farthest: false, is_corner: true }),
        ("farthest-side", RadialSize::Extent { is_farthest: true, is_corner: false }),
        ("farthest-corner", FARTHEST_CORNER),
    ];
    // One radius implies a circle, and two an ellipse.
    let mut has_one_radius = None;
    let mut parse_radii = |input: &mut Parser| {
        let radius_x = math::parse_non_negative_length(input, context)?;
        let radius_y = parse_optional_value(input, |input| math::parse_non_negative_length(input, context));
        require_valid(radius_y.is_some() || radius_x.fraction == 0.0)?;
        has_one_radius = Some(radius_y.is_none());
        Ok(RadialSize::Radii([radius_x, radius_y.unwrap_or(radius_x)]))
    };
    let (mut is_circle, mut radial_size) = (None, None);
    while parse_into_slot(&mut is_circle, input, |input| parse_keyword(input, &[("circle", true), ("ellipse", false)]))
        || parse_into_slot(&mut radial_size, input, |input| parse_keyword(input, EXTENT_KEYWORDS))
        || parse_into_slot(&mut radial_size, input, &mut parse_radii)
    {}
    require_valid(is_circle.zip(has_one_radius).is_none_or(|(is_circle, has_one_radius)| is_circle == has_one_radius))?;
    let center = consume_keyword(input, "at").then(|| shape::parse_position(input, context)).transpose()?;
    require_valid(is_circle.is_some() || radial_size.is_some() || center.is_some())?;
    Ok(GradientKind::Radial {
        center: center.unwrap_or(shape::CENTER),
        is_circle: is_circle.unwrap_or(false),
        radial_size: radial_size.unwrap_or(FARTHEST_CORNER),
    })
}

fn parse_conic_prelude(input: &mut Parser, context: &ParseContext) -> ParseResult<GradientKind> {
    let degrees = consume_keyword(input, "from").then(|| math::parse_degrees(input, context)).transpose()?;
    let center = consume_keyword(input, "at").then(|| shape::parse_position(input, context)).transpose()?;
    require_valid(degrees.is_some() || center.is_some())?;
    Ok(GradientKind::Conic { center: center.unwrap_or(shape::CENTER), degrees: degrees.unwrap_or(0.0) })
}

fn parse_stop_position(input: &mut Parser, context: &ParseContext, is_angular: bool) -> ParseResult<Length> {
    if !is_angular {
        return math::parse_length(input, context);
    }
    match parse_optional_value(input, |input| math::parse_percentage(input, context)) {
        Some(fraction) => Ok(Length::from_fraction(fraction)),
        None => Ok(Length::from_fraction(math::parse_degrees(input, context)? / 360.0)),
    }
}
