//! Estimates the areas in which an SVG element paints what is not computed: a thick stroke, a marker, a paint server,
//! an `<image>` or a `<use>`. Text that is painted earlier in such an area is unjudged.

use html5ever::{LocalName, local_name};
use kurbo::{BezPath, PathEl, Point, Rect, Shape, Vec2};

use super::build::FrameBuilder;
use super::svg;
use crate::css::Style;
use crate::dom::{Element, NodeId};
use crate::geometry::{MAX_COORDINATE, VIEWPORT};
use crate::layout::attributes::{parse_svg_length, parse_svg_transform, parse_view_box};
use crate::paint::shape_path::{get_path_data, parse_path_data};

/// The stroke width, in user units, that can cover a line of text.
const MIN_COVERING_STROKE_WIDTH: f64 = 6.0;
/// A gradient with a lower mean alpha only tints the text under it.
const MIN_COVERING_GRADIENT_ALPHA: f32 = 0.2;
/// The count of straight segments that approximate one curve.
const SEGMENTS_PER_CURVE: u32 = 6;
/// <https://www.w3.org/TR/SVG2/painting.html#MarkerAttributes>
const DEFAULT_MARKER_SIZE: f64 = 3.0;
/// Budget steps to approximate and store one segment or marker.
const STEPS_PER_SEGMENT: usize = 400;
/// Budget steps to estimate the bounds of one referenced element, in addition to one for each byte of its attributes.
const STEPS_PER_REFERENCED_ELEMENT: usize = 20;

const UNBOUNDED_AREA: Rect =
    Rect::new(-MAX_COORDINATE as f64, -MAX_COORDINATE as f64, MAX_COORDINATE as f64, MAX_COORDINATE as f64);

fn convert_to_path(shape: impl Shape) -> BezPath {
    shape.to_path(1.0)
}

/// Returns `default` if the attribute `name` is absent, and `None` if it is relative or invalid.
fn parse_length(element: &Element, name: LocalName, default: Option<f64>) -> Option<f64> {
    element.get_attribute(&name).map_or(default, |value| parse_svg_length(value, f32::NAN, f32::NAN).map(f64::from))
}

fn parse_point(element: &Element, x_name: LocalName, y_name: LocalName) -> Option<Point> {
    Some(Point::new(parse_length(element, x_name, Some(0.0))?, parse_length(element, y_name, Some(0.0))?))
}

fn parse_rect(element: &Element) -> Option<Rect> {
    let size =
        (parse_length(element, local_name!("width"), None)?, parse_length(element, local_name!("height"), None)?);
    Some(Rect::from_origin_size(parse_point(element, local_name!("x"), local_name!("y"))?, size))
}

/// Returns the outline of the shape or `<image>` `element`, or `None` if its attributes do not determine it.
fn parse_outline(element: &Element) -> Option<BezPath> {
    match element.name {
        local_name!("rect") | local_name!("image") => parse_rect(element).map(convert_to_path),
        local_name!("circle") | local_name!("ellipse") => {
            let radius = parse_length(element, local_name!("r"), None);
            let radii =
                (parse_length(element, local_name!("rx"), radius)?, parse_length(element, local_name!("ry"), radius)?);
            let center = parse_point(element, local_name!("cx"), local_name!("cy"))?;
            Some(convert_to_path(kurbo::Ellipse::new(center, radii, 0.0)))
        }
        _ => parse_path_data(&get_path_data(element)?),
    }
}

/// Returns an area that contains the stroke of `outline`, with square caps on every segment.
fn compute_stroke_area(outline: &BezPath, stroke_width: f64) -> BezPath {
    use kurbo::ParamCurve;
    let mut area = BezPath::new();
    for segment in outline.segments() {
        let line_count = if segment.as_line().is_some() { 1 } else { SEGMENTS_PER_CURVE };
        for index in 0..line_count {
            let [start, end] = [index, index + 1].map(|index| segment.eval(f64::from(index) / f64::from(line_count)));
            let tangent_offset = Vec2::from_angle((end - start).atan2()) * stroke_width / 2.0;
            let (start, end, normal_offset) = (start - tangent_offset, end + tangent_offset, tangent_offset.turn_90());
            area.move_to(start + normal_offset);
            area.extend([end + normal_offset, end - normal_offset, start - normal_offset].map(PathEl::LineTo));
        }
    }
    area
}

/// Returns the distance from a vertex within which `marker` is painted.
fn compute_marker_radius(marker: &Element, stroke_width: f64) -> Option<f64> {
    let parse_size = |name| parse_length(marker, name, Some(DEFAULT_MARKER_SIZE));
    let size = parse_size(local_name!("markerWidth"))?.max(parse_size(local_name!("markerHeight"))?);
    let mut offset = parse_point(marker, local_name!("refX"), local_name!("refY"))?.to_vec2();
    if let Some(view_box) = parse_view_box(marker).map(|view_box| view_box.to_f64()) {
        offset = (offset - Vec2::new(view_box.min.x, view_box.min.y)) * size / view_box.width().max(view_box.height());
    }
    let scale =
        if marker.has_attribute_value(&local_name!("markerUnits"), "userSpaceOnUse") { 1.0 } else { stroke_width };
    let is_clipped = !marker.has_attribute(&local_name!("overflow"))
        && marker.get_attribute(&local_name!("style")).is_none_or(|style| !style.contains("overflow"));
    let radius = [offset.x, offset.y, size - offset.x, size - offset.y].map(f64::abs).into_iter().fold(size, f64::max);
    is_clipped.then_some(scale * radius)
}

impl FrameBuilder<'_> {
    /// Returns the areas of `element` in its user units.
    pub(super) fn compute_cover_areas(&self, element: &Element, style: &Style) -> Vec<BezPath> {
        let stroke_width = f64::from(style.stroke_width.resolve_pixels(VIEWPORT.width()));
        let areas = match element.name {
            local_name!("use") => {
                self.compute_use_bounds(element, stroke_width).map(|rect| vec![convert_to_path(rect)])
            }
            local_name!("image") => parse_outline(element).map(|outline| vec![outline]),
            _ if svg::is_svg_shape(element) || element.name == local_name!("line") => {
                self.compute_shape_areas(element, style, stroke_width)
            }
            _ => return Vec::new(),
        };
        areas.unwrap_or_else(|| vec![convert_to_path(UNBOUNDED_AREA)])
    }

    /// Returns `None` if an area is unknown.
    fn compute_shape_areas(&self, shape: &Element, style: &Style, stroke_width: f64) -> Option<Vec<BezPath>> {
        let has_paint_server = |name| {
            svg::get_paint_reference(shape, &name).is_some_and(|reference| {
                self.resolve_gradient_color(reference).is_none_or(|color| color.alpha >= MIN_COVERING_GRADIENT_ALPHA)
            })
        };
        let has_covering_fill = has_paint_server(local_name!("fill"));
        let has_covering_stroke = stroke_width >= MIN_COVERING_STROKE_WIDTH
            && (style.resolve_paint(style.stroke).alpha > 0.0 || has_paint_server(local_name!("stroke")));
        let markers = [local_name!("marker-start"), local_name!("marker-mid"), local_name!("marker-end")]
            .map(|name| shape.get_attribute(&name).filter(|value| value.trim_ascii() != "none"));
        if !has_covering_fill && !has_covering_stroke && markers.iter().all(Option::is_none) {
            return Some(Vec::new());
        }
        let outline = parse_outline(shape)?;
        self.tree.budget.consume_steps(STEPS_PER_SEGMENT * outline.elements().len()).ok()?;
        let vertices: Vec<_> = outline.elements().iter().filter_map(PathEl::end_point).collect();
        let marked_vertices =
            [vertices.get(..1), Some(&vertices[..]), vertices.get(vertices.len().saturating_sub(1)..)];
        let mut areas = Vec::new();
        for (reference, vertices) in markers.into_iter().zip(marked_vertices) {
            let Some((reference, vertices)) = reference.zip(vertices) else { continue };
            let (_, marker) = svg::find_url_target(self.tree.dom, self.document_index, reference)?;
            let diameter = 2.0 * compute_marker_radius(marker, stroke_width)?;
            let squares = vertices.iter().map(|&vertex| Rect::from_center_size(vertex, (diameter, diameter)));
            areas.push(squares.flat_map(convert_to_path).collect());
        }
        areas.extend(has_covering_stroke.then(|| compute_stroke_area(&outline, stroke_width)));
        areas.extend(has_covering_fill.then_some(outline));
        Some(areas)
    }

    fn compute_use_bounds(&self, element: &Element, stroke_width: f64) -> Option<Rect> {
        let reference = element.get_attribute(&local_name!("href"))?;
        match svg::find_target(self.tree.dom, self.document_index, reference) {
            Some((id, target)) if !is_named!(target.name, "symbol" | "svg") => {
                let offset = parse_point(element, local_name!("x"), local_name!("y"))?.to_vec2();
                Some(self.compute_referenced_bounds(id, stroke_width)? + offset)
            }
            _ => parse_rect(element),
        }
    }

    /// Returns the bounds of the shape or group `id`, which inherits `stroke_width`. Style sheets are not applied.
    fn compute_referenced_bounds(&self, id: NodeId, stroke_width: f64) -> Option<Rect> {
        let (dom, element) = (self.tree.dom, self.tree.dom.get_element(id)?);
        let attribute_bytes: usize = element.attributes.iter().map(|attribute| attribute.value.len()).sum();
        self.tree.budget.consume_steps(STEPS_PER_REFERENCED_ELEMENT + attribute_bytes).ok()?;
        let stroke_width = parse_length(element, local_name!("stroke-width"), Some(stroke_width))?;
        let bounds = if element.name == local_name!("g") {
            let mut children = dom
                .iter_children(id)
                .inspect(|_| self.tree.budget.deduct_steps(1))
                .filter(|&child| dom.get_element(child).is_some_and(|child| !is_named!(child.name, "title" | "desc")));
            let first_bounds = self.compute_referenced_bounds(children.next()?, stroke_width)?;
            children.try_fold(first_bounds, |bounds, child| {
                Some(bounds.union(self.compute_referenced_bounds(child, stroke_width)?))
            })?
        } else {
            parse_outline(element)?.control_box().inflate(stroke_width / 2.0, stroke_width / 2.0)
        };
        let transform = parse_svg_transform(element.get_attribute(&local_name!("transform")).unwrap_or_default())?;
        Some(transform.transform_rect_bbox(bounds))
    }
}
