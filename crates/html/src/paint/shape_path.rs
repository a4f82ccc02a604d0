//! Non-rectangular areas: SVG path fills, clip paths and rounded corners.

use std::f64::consts::{FRAC_PI_2, PI};
use std::sync::LazyLock;

use euclid::{point2, vec2};
use html5ever::local_name;
use kurbo::{BezPath, PathEl, Shape};
use regex::Regex;

use crate::css::value::shape;
use crate::css::value::shape::{CornerRadius, MIN_CLIPPING_RADIUS};
use crate::dom::Element;
use crate::geometry::{Box2D, Box2DExt, MAX_COORDINATE, Transform2D, Transform2DExt, Vector2D};

/// A larger arc converts to more curve segments, so both the length of the path data and its numbers are bounded.
const MAX_PATH_DATA_BYTES: usize = 256 << 10;
static LARGE_NUMBER_PATTERN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[eE]\+?[0-9]|[^.0-9][0-9]{7}").expect("LARGE_NUMBER_PATTERN is a valid regex"));

/// Maximum error of a curve approximation, in pixels.
const CURVE_TOLERANCE: f64 = 1.0;

/// Where a word is hit-tested, as fractions of its width.
const WORD_SAMPLE_FRACTIONS: [f32; 3] = [0.2, 0.5, 0.8];

/// Budget steps to compute the winding number of one segment at the sample points of a word.
const HIT_TEST_STEPS_PER_SEGMENT: usize = 16;
/// Budget steps to store one segment, which bound the memory of all paths on a page.
const MEMORY_STEPS_PER_SEGMENT: usize = 96;

/// A closed path in page coordinates.
pub struct ShapePath {
    path: BezPath,
    /// A rectangle known to be inside `path`.
    pub inscribed_rect: Box2D,
}

impl ShapePath {
    /// Returns the fill area of a `<path>`, `<polygon>` or `<polyline>`. Invalid or oversized path data could cover any
    /// area, so it is assumed to fill the whole SVG.
    pub fn from_svg_element(element: &Element, transform: Transform2D) -> Option<Self> {
        let Some(path) = parse_path_data(&get_path_data(element)?) else {
            return Some(Self::from_transformed_path(
                &to_kurbo_rect(Box2D::UNBOUNDED).to_path(CURVE_TOLERANCE),
                Transform2D::identity(),
            ));
        };
        Some(Self::from_transformed_path(&path, transform))
    }

    /// Returns the area that a stroke of `stroke_width` paints along the straight segments of `element`.
    pub fn from_svg_stroke(element: &Element, stroke_width: f32, transform: Transform2D) -> Option<Self> {
        let mut outline = BezPath::new();
        for line in parse_path_data(&get_path_data(element)?)?.segments().filter_map(|segment| segment.as_line()) {
            let offset = (line.p1 - line.p0).normalize().turn_90() * f64::from(stroke_width / 2.0);
            if offset.is_finite() {
                outline.move_to(line.p0 + offset);
                [line.p1 + offset, line.p1 - offset, line.p0 - offset]
                    .into_iter()
                    .for_each(|point| outline.line_to(point));
            }
        }
        Some(Self::from_transformed_path(&outline, transform))
    }

    /// Returns `None` if the bounding rectangle of `shape` is sufficient.
    pub fn from_clip_shape(shape: &shape::Shape, reference_box: Box2D, transform: Transform2D) -> Option<Self> {
        let path = match shape {
            shape::Shape::Ellipse { .. } => {
                kurbo::Ellipse::from_rect(to_kurbo_rect(shape.compute_bounds(reference_box)?)).to_path(CURVE_TOLERANCE)
            }
            shape::Shape::Polygon(vertices) => {
                let resolve_vertex = |&vertex: &shape::Position| {
                    (reference_box.min + shape::resolve_position(vertex, reference_box.get_clamped_size())).to_tuple()
                };
                let commands =
                    std::iter::once(PathEl::MoveTo as fn(_) -> _).chain(std::iter::repeat(PathEl::LineTo as _));
                commands
                    .zip(vertices.iter().map(resolve_vertex))
                    .map(|(command, point)| command(point.into()))
                    .collect()
            }
            _ => return None,
        };
        Some(Self::from_transformed_path(&path, transform))
    }

    /// Returns `None` if all `radii` are negligible.
    /// <https://drafts.csswg.org/css-backgrounds-3/#corner-overlap>
    pub fn from_border_radii(radii: [CornerRadius; 4], reference_box: Box2D, transform: Transform2D) -> Option<Self> {
        let size = reference_box.get_clamped_size().min(Box2D::UNBOUNDED.size());
        let radii @ [top_left, top_right, bottom_right, bottom_left] =
            radii.map(|radius| shape::resolve_position(radius, size).max(Vector2D::zero()));
        let side_ratios = [
            size.width / (top_left.x + top_right.x),
            size.width / (bottom_left.x + bottom_right.x),
            size.height / (top_left.y + bottom_left.y),
            size.height / (top_right.y + bottom_right.y),
        ];
        let scale = side_ratios.into_iter().fold(1.0, f32::min);
        let radii = radii.map(|radius| radius * scale);
        let max_radius = radii.into_iter().fold(Vector2D::zero(), Vector2D::max);
        let is_ellipse = max_radius.x >= size.width / 2.0 && max_radius.y >= size.height / 2.0;
        if max_radius.x.min(max_radius.y) < MIN_CLIPPING_RADIUS && !is_ellipse {
            return None;
        }
        let mut path = BezPath::new();
        let corner_directions: [Vector2D; 4] = [vec2(-1.0, -1.0), vec2(1.0, -1.0), vec2(1.0, 1.0), vec2(-1.0, 1.0)];
        for (index, (radius, direction)) in radii.into_iter().zip(corner_directions).enumerate() {
            let center = reference_box.center() + (size.to_vector() / 2.0 - radius).component_mul(direction);
            let start_angle = PI + FRAC_PI_2 * index as f64;
            let arc = kurbo::Arc::new(center.to_tuple(), radius.to_f64().to_tuple(), start_angle, FRAC_PI_2, 0.0);
            path.extend(arc.path_elements(CURVE_TOLERANCE).map(|command| match command {
                PathEl::MoveTo(point) if index > 0 => PathEl::LineTo(point),
                _ => command,
            }));
        }
        // A rounded corner extends inward along the diagonal by less than a third of its radius on each axis.
        let inscribed_rect = reference_box.inflate(-max_radius.x / 3.0, -max_radius.y / 3.0);
        Some(Self {
            inscribed_rect: if transform.is_axis_aligned() {
                transform.transform_bounds(inscribed_rect)
            } else {
                Box2D::EMPTY
            },
            ..Self::from_transformed_path(&path, transform)
        })
    }

    /// Transforms `path` and closes each open subpath, as filling does.
    pub fn from_transformed_path(path: &BezPath, transform: Transform2D) -> Self {
        let transform = kurbo::Affine::new(transform.to_array().map(f64::from));
        let subpaths = path.elements().chunk_by(|_, next_command| !matches!(next_command, PathEl::MoveTo(_)));
        let commands =
            subpaths.flat_map(|subpath| subpath.iter().map(|&command| transform * command).chain([PathEl::ClosePath]));
        Self { path: commands.collect(), inscribed_rect: Box2D::EMPTY }
    }

    pub fn compute_bounds(&self) -> Box2D {
        let kurbo::Rect { x0, y0, x1, y1 } = self.path.control_box();
        Box2D::new(point2(x0 as f32, y0 as f32), point2(x1 as f32, y1 as f32))
    }

    /// Returns the budget steps for one call to [`ShapePath::contains_word`].
    pub fn get_hit_test_cost(&self) -> usize {
        HIT_TEST_STEPS_PER_SEGMENT * self.path.elements().len()
    }

    /// Returns the budget steps charged for storing the path.
    pub fn get_memory_cost(&self) -> usize {
        MEMORY_STEPS_PER_SEGMENT * self.path.elements().len()
    }

    /// Whether the path contains most of the sample points in `word_rect`.
    pub fn contains_word(&self, word_rect: Box2D) -> bool {
        let y = f64::from(word_rect.center().y);
        let sample_points = WORD_SAMPLE_FRACTIONS.map(|fraction| {
            kurbo::Point::new(f64::from(word_rect.min.x + fraction * word_rect.get_clamped_width()), y)
        });
        sample_points.into_iter().filter(|&point| self.path.contains(point)).count() > WORD_SAMPLE_FRACTIONS.len() / 2
    }
}

pub fn get_path_data(element: &Element) -> Option<String> {
    match element.name {
        local_name!("path") => element.get_attribute(&local_name!("d")).map(str::to_owned),
        local_name!("polygon") | local_name!("polyline") => {
            Some(format!("M{}", element.get_attribute(&local_name!("points"))?))
        }
        local_name!("line") => {
            let names = [local_name!("x1"), local_name!("y1"), local_name!("x2"), local_name!("y2")];
            Some(format!("M{}", names.map(|name| element.get_attribute(&name).unwrap_or("0")).join(" ")))
        }
        _ => None,
    }
}

/// Returns `None` if `path_data` is invalid or oversized.
pub fn parse_path_data(path_data: &str) -> Option<BezPath> {
    let is_within_limits = path_data.len() <= MAX_PATH_DATA_BYTES && !LARGE_NUMBER_PATTERN.is_match(path_data);
    is_within_limits.then(|| BezPath::from_svg(path_data).ok()).flatten()
}

/// Clamps the coordinates of `rect`, since a larger curve converts to more segments.
fn to_kurbo_rect(rect: Box2D) -> kurbo::Rect {
    let [left, top, right, bottom] = [rect.min.x, rect.min.y, rect.max.x, rect.max.y]
        .map(|coordinate| coordinate.clamp(-MAX_COORDINATE, MAX_COORDINATE).into());
    kurbo::Rect::new(left, top, right, bottom)
}
