//! Layout of SVG text and basic shapes. All descendants of an `<svg>` are positioned in its user units.

use euclid::{point2, size2, vec2};
use html5ever::local_name;

use super::attributes::{AspectRatioMode, parse_aspect_ratio_mode, parse_svg_length, parse_view_box};
use super::constraints::{ConstraintSpace, HeightMode, WidthMode};
use super::line_breaking::{self, GLYPH_HEIGHT_EM, TextSegment};
use super::state::{Layout, TextRun};
use super::text_path::TextPath;
use crate::css::Style;
use crate::dom::Element;
use crate::frame::{FrameId, FrameKind};
use crate::geometry::{Box2D, MAX_COORDINATE, Point2D, Size2D, Transform2D, Vector2D};

/// An ellipse is approximated by its bounding box, scaled by this factor to about the same area.
const ELLIPSE_BOX_SCALE: f32 = 0.9;

/// The text of a `<text>` element that is being laid out.
#[derive(Default)]
struct TextCursor {
    position: Point2D,
    /// The width of the white space that precedes the next word, or `None` at the start of the element.
    pending_space: Option<f32>,
    /// The first text run of the current chunk, its start, and the fraction of its width by which it is shifted back.
    /// <https://www.w3.org/TR/SVG2/text.html#TermTextChunk>
    chunk_run_index: usize,
    chunk_left: f32,
    chunk_anchor: f32,
}

/// Returns how far the glyphs of `element` are below the alphabetic baseline, in ems, if it specifies a baseline.
fn parse_baseline_offset(element: &Element) -> Option<f32> {
    let baseline =
        element.get_attribute(&local_name!("alignment-baseline")).filter(|_| element.name == local_name!("tspan"));
    Some(match baseline.or_else(|| element.get_attribute(&local_name!("dominant-baseline")))?.trim_ascii() {
        "middle" | "central" | "mathematical" => 0.3,
        "hanging" | "text-before-edge" | "before-edge" => 0.8,
        "ideographic" | "text-after-edge" | "after-edge" => -0.2,
        _ => 0.0,
    })
}

/// Returns the transform from the user units of the `<svg>` `element` to a viewport of `viewport_size`.
pub fn compute_view_box_transform(element: &Element, viewport_size: Size2D) -> Transform2D {
    let Some(view_box) = parse_view_box(element) else { return Transform2D::identity() };
    let (x_scale, y_scale) = (viewport_size.width / view_box.width(), viewport_size.height / view_box.height());
    let mode = element.get_attribute(&local_name!("preserveAspectRatio")).and_then(parse_aspect_ratio_mode);
    let (scale, alignment): (Vector2D, Vector2D) = match mode {
        Some(AspectRatioMode::Stretch) => (vec2(x_scale, y_scale), Vector2D::zero()),
        Some(AspectRatioMode::Preserve { alignment, is_slice: true }) => {
            (Vector2D::splat(x_scale.max(y_scale)), alignment)
        }
        Some(AspectRatioMode::Preserve { alignment, .. }) => (Vector2D::splat(x_scale.min(y_scale)), alignment),
        None => (Vector2D::splat(x_scale.min(y_scale)), Vector2D::splat(0.5)),
    };
    let free_space = viewport_size.to_vector() - view_box.size().to_vector().component_mul(scale);
    let offset = free_space.component_mul(alignment) - view_box.min.to_vector().component_mul(scale);
    Transform2D::new(scale.x, 0.0, 0.0, scale.y, offset.x, offset.y)
}

impl Layout<'_> {
    pub(super) fn lay_out_svg(&mut self, id: FrameId, size: Size2D) {
        let element = self.dom.get_element(self.frames[id].node);
        let size = element.and_then(parse_view_box).map_or(size, |view_box| view_box.size());
        let baseline_offset = element.and_then(parse_baseline_offset).unwrap_or(0.0);
        self.lay_out_svg_children(id, size, baseline_offset, &mut TextCursor::default());
    }

    fn lay_out_svg_children(&mut self, id: FrameId, size: Size2D, baseline_offset: f32, cursor: &mut TextCursor) {
        let frames = self.frames;
        for child in frames.iter_layout_children(id) {
            let Some(element) = self.dom.get_element(frames[child].node) else {
                self.lay_out_svg_text(child, baseline_offset, cursor);
                continue;
            };
            let style = frames.get_style(child);
            let baseline_offset = parse_baseline_offset(element).unwrap_or(baseline_offset);
            let parse_length = |name, basis| parse_svg_length(element.get_attribute(&name)?, basis, style.font_size);
            let parse_attribute_pair =
                |x_name, y_name| [parse_length(x_name, size.width), parse_length(y_name, size.height)];
            let [x, y] = parse_attribute_pair(local_name!("x"), local_name!("y"));
            let origin = point2(x.unwrap_or(0.0), y.unwrap_or(0.0));
            let [specified_width, specified_height] = parse_attribute_pair(local_name!("width"), local_name!("height"));
            let width = style.width.resolve_pixels(Some(size.width)).or(specified_width);
            let height = style.height.resolve_pixels(Some(size.height)).or(specified_height);
            let (width, height) = (width.unwrap_or(0.0), height.unwrap_or(0.0));
            match element.name {
                local_name!("rect") => {
                    self.fragments[child].rect = Box2D::from_origin_and_size(origin, size2(width, height))
                }
                local_name!("circle") | local_name!("ellipse") => {
                    let [x, y] =
                        parse_attribute_pair(local_name!("cx"), local_name!("cy")).map(Option::unwrap_or_default);
                    let radius = parse_length(local_name!("r"), size.to_vector().length() / std::f32::consts::SQRT_2);
                    let [radius_x, radius_y] = parse_attribute_pair(local_name!("rx"), local_name!("ry"))
                        .map(|axis_radius| ELLIPSE_BOX_SCALE * axis_radius.or(radius).unwrap_or(0.0));
                    self.fragments[child].rect = Box2D::from_origin_and_size(
                        point2(x - radius_x, y - radius_y),
                        size2(2.0 * radius_x, 2.0 * radius_y),
                    );
                }
                local_name!("foreignObject") => {
                    self.lay_out_box(
                        child,
                        ConstraintSpace {
                            height_mode: HeightMode::Definite(height),
                            ..ConstraintSpace::new(width, None, WidthMode::Fixed(width))
                        },
                    );
                    self.move_box_to(child, origin);
                }
                local_name!("svg") => {
                    let size = size2(specified_width.unwrap_or(size.width), specified_height.unwrap_or(size.height));
                    self.fragments[child].rect = Box2D::from_origin_and_size(origin, size);
                    self.lay_out_svg(child, size);
                }
                local_name!("text") | local_name!("tspan") => {
                    let offset = Vector2D::from(
                        parse_attribute_pair(local_name!("dx"), local_name!("dy")).map(Option::unwrap_or_default),
                    );
                    let is_root = element.name == local_name!("text");
                    if is_root {
                        *cursor = TextCursor { chunk_run_index: self.text_runs.len(), ..TextCursor::default() };
                    }
                    if is_root || x.is_some() || y.is_some() {
                        self.finish_text_chunk(cursor);
                        let position = point2(x.unwrap_or(cursor.position.x), y.unwrap_or(cursor.position.y));
                        cursor.start_chunk(position + offset, style);
                    } else {
                        cursor.position += offset;
                    }
                    self.lay_out_svg_children(child, size, baseline_offset, cursor);
                    if is_root {
                        self.finish_text_chunk(cursor);
                    }
                }
                local_name!("textPath") => {
                    let path_element = frames.text_paths.get(&child).and_then(|&path| self.dom.get_element(path));
                    let path = TextPath::parse(
                        path_element.and_then(|path| path.get_attribute(&local_name!("d"))).unwrap_or_default(),
                    );
                    self.finish_text_chunk(cursor);
                    let first_run_index = self.text_runs.len();
                    let start_offset = parse_length(local_name!("startOffset"), path.get_length()).unwrap_or(0.0);
                    cursor.start_chunk(point2(start_offset + cursor.position.x, 0.0), style);
                    self.lay_out_svg_children(child, size, baseline_offset, cursor);
                    self.finish_text_chunk(cursor);
                    // Words that are not on the path, and any text after it, are positioned outside every clip.
                    cursor.start_chunk(point2(-MAX_COORDINATE, -MAX_COORDINATE), style);
                    for run in &mut self.text_runs[first_run_index..] {
                        run.rect =
                            path.position_word(run.rect).unwrap_or(run.rect.translate(cursor.position.to_vector()));
                    }
                }
                _ => self.lay_out_svg_children(child, size, baseline_offset, cursor),
            }
        }
    }

    /// Applies `text-anchor` to the runs of the current chunk.
    fn finish_text_chunk(&mut self, cursor: &mut TextCursor) {
        let shift = vec2(cursor.chunk_anchor * (cursor.chunk_left - cursor.position.x), 0.0);
        self.text_runs[cursor.chunk_run_index..].iter_mut().for_each(|run| run.rect = run.rect.translate(shift));
        cursor.chunk_run_index = self.text_runs.len();
    }

    /// Adds one text run for each word of frame `id`.
    fn lay_out_svg_text(&mut self, id: FrameId, baseline_offset: f32, cursor: &mut TextCursor) {
        let (frame, style) = (&self.frames[id], self.frames.get_style(id));
        let (space_width, height) = (line_breaking::compute_space_width(style), GLYPH_HEIGHT_EM * style.font_size);
        if frame.kind == FrameKind::Whitespace {
            cursor.pending_space = cursor.pending_space.map(|_| space_width);
        }
        let first_run_index = self.text_runs.len() as u32;
        for segment in line_breaking::segment_text(&frame.text, style) {
            match segment {
                TextSegment::Word { byte_range, width } => {
                    cursor.position.x += cursor.pending_space.replace(0.0).unwrap_or(0.0);
                    let origin = cursor.position + vec2(0.0, baseline_offset * style.font_size - height);
                    let rect = Box2D::from_origin_and_size(origin, size2(width, height));
                    self.text_runs.push(TextRun { byte_range: byte_range.start as u32..byte_range.end as u32, rect });
                    cursor.position.x += width;
                }
                TextSegment::CollapsibleSpace(width) => cursor.pending_space = cursor.pending_space.map(|_| width),
                TextSegment::PreservedSpace(width) => cursor.position.x += width,
                TextSegment::ForcedBreak => cursor.position.x += space_width,
            }
        }
        self.fragments[id].text_run_range = first_run_index..self.text_runs.len() as u32;
    }
}

impl TextCursor {
    fn start_chunk(&mut self, position: Point2D, style: &Style) {
        (self.position, self.chunk_left, self.pending_space) = (position, position.x, None);
        self.chunk_anchor = if style.is_right_to_left { 1.0 - style.text_anchor } else { style.text_anchor };
    }
}
