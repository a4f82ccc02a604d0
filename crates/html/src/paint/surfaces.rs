//! Collects the surfaces that each box paints: its background, and any border, outline or shadow thick enough to cover
//! text.

use euclid::{point2, size2};

use super::canvas::{self, Layer, PaintAncestorIds, Surface, SurfaceContent};
use super::embedded_content::UNKNOWN_CONTENT_COLOR;
use super::scene::{PaintState, Scene};
use super::shape_path::ShapePath;
use super::stacking::{PaintOrder, PaintPhase};
use crate::css::Style;
use crate::css::value::Rgba;
use crate::css::value::background::PaintingArea;
use crate::css::value::effect::Filter;
use crate::css::value::get_list_items;
use crate::css::value::inline_image::ImageColors;
use crate::frame::{FrameId, FrameKind, LayoutMode, is_svg_shape};
use crate::geometry::{Box2D, Box2DExt, SideOffsets2D, Transform2DExt};

/// A border, outline or shadow thinner than this many pixels cannot cover text.
const MIN_OCCLUDING_THICKNESS: f32 = 6.0;
/// An inline box lower than this is assumed to occupy one line.
const MAX_SINGLE_LINE_HEIGHT_EM: f32 = 2.0;
/// A `backdrop-filter` makes the text behind it illegible if it blurs by at least this radius, or if it scales the
/// color channels by less than this slope.
const MIN_OBSCURING_BLUR_RADIUS: f32 = 3.0;
const MIN_LEGIBLE_FILTER_SLOPE: f32 = 0.1;
/// Budget steps to composite one word through a layer of uniform color.
const STEPS_PER_LAYER: usize = 2;

impl Scene<'_> {
    pub(super) fn add_surfaces(
        &mut self,
        id: FrameId,
        rect: Box2D,
        paint_order: PaintOrder,
        paint_state: &mut PaintState,
    ) {
        let style = self.frames.get_style(id);
        self.add_background(id, rect, paint_order, paint_state);
        if !style.is_visible() || paint_state.hidden_reason.is_some() {
            return;
        }
        if self.frames[id].kind == FrameKind::SvgChild {
            self.add_svg_stroke(id, paint_order, paint_state);
            self.add_svg_covers(id, paint_order, paint_state);
        }
        let mut add_decoration =
            |rect: Box2D, inner_rect: Box2D, color: Rgba, paint_order: PaintOrder, plane_id: u32| {
                let (surface, ancestor_ids) = (
                    self.create_surface(id, rect, color, paint_order, paint_state),
                    PaintAncestorIds { plane_id, ..paint_state.ancestor_ids },
                );
                self.canvas.add_surface(Surface {
                    inner_rect: paint_state.transform.transform_bounds(inner_rect),
                    ancestor_ids,
                    ..surface
                });
            };
        // Outlines and shadows extend outside the box, so they get a separate plane.
        let separate_plane_id = paint_state.ancestor_ids.with_separate_plane(id).plane_id;
        let border_widths = style.get_border_widths();
        let SideOffsets2D { top, right, bottom, left, .. } = border_widths;
        if [top, right, bottom, left].iter().any(|&width| width >= MIN_OCCLUDING_THICKNESS) {
            let (colors, plane_id) = (style.resolve_border_colors(), paint_state.ancestor_ids.plane_id);
            let padding_box = rect.inner_box(border_widths);
            if colors.iter().all(|&color| color == colors[0]) {
                add_decoration(rect, padding_box, colors[0], paint_order, plane_id);
            } else {
                // The corners are left out, since two colors share each of them.
                let sides = [
                    Box2D::new(point2(padding_box.min.x, rect.min.y), point2(padding_box.max.x, padding_box.min.y)),
                    Box2D::new(point2(padding_box.max.x, padding_box.min.y), point2(rect.max.x, padding_box.max.y)),
                    Box2D::new(point2(padding_box.min.x, padding_box.max.y), point2(padding_box.max.x, rect.max.y)),
                    Box2D::new(point2(rect.min.x, padding_box.min.y), point2(padding_box.min.x, padding_box.max.y)),
                ];
                for (side, color) in sides.into_iter().zip(colors) {
                    add_decoration(side, Box2D::EMPTY, color, paint_order, plane_id);
                }
            }
        }
        if style.has_outline && style.outline_width >= MIN_OCCLUDING_THICKNESS {
            let outline_order = PaintOrder::new(paint_state.paint_group_id, 0, PaintPhase::Inlines, u32::MAX as usize);
            let inner_edge = rect.inflate(style.outline_offset, style.outline_offset);
            add_decoration(
                inner_edge.inflate(style.outline_width, style.outline_width),
                inner_edge,
                style.resolve_paint(style.outline_color),
                outline_order,
                separate_plane_id,
            );
        }
        for shadow in get_list_items(&style.box_shadows) {
            let solid_spread = shadow.spread - shadow.blur_radius;
            if shadow.offset.x.abs().max(shadow.offset.y.abs()) + solid_spread >= MIN_OCCLUDING_THICKNESS {
                let outset = if shadow.is_inset { -solid_spread } else { solid_spread };
                let shadow_rect = rect.translate(shadow.offset).inflate(outset, outset);
                let (area, inner_rect) = if shadow.is_inset { (rect, shadow_rect) } else { (shadow_rect, rect) };
                add_decoration(area, inner_rect, style.resolve_paint(shadow.color), paint_order, separate_plane_id);
            }
        }
    }

    fn add_svg_covers(&mut self, id: FrameId, paint_order: PaintOrder, paint_state: &PaintState) {
        for area in self.frames.cover_areas.get(&id).into_iter().flatten() {
            let shape_path = ShapePath::from_transformed_path(area, paint_state.transform);
            self.budget.deduct_steps(shape_path.get_memory_cost());
            let rect = shape_path.compute_bounds().intersection_unchecked(&paint_state.clip.rect);
            let surface = self.create_surface(id, Box2D::EMPTY, UNKNOWN_CONTENT_COLOR, paint_order, paint_state);
            self.canvas.add_surface(Surface {
                rect,
                shape_path: Some(shape_path),
                content: SurfaceContent::Cover,
                ..surface
            });
        }
    }

    fn add_svg_stroke(&mut self, id: FrameId, paint_order: PaintOrder, paint_state: &PaintState) {
        let style = self.frames.get_style(id);
        let color = style.resolve_paint(style.stroke).multiply_alpha(style.stroke_opacity);
        let stroke_width = style.stroke_width.resolve_pixels(0.0);
        if color.alpha > 0.0
            && stroke_width * paint_state.transform.compute_min_scale() >= MIN_OCCLUDING_THICKNESS
            && let Some(element) = self.dom.get_element(self.frames[id].node)
            && let Some(shape_path) = ShapePath::from_svg_stroke(element, stroke_width, paint_state.transform)
        {
            self.budget.deduct_steps(shape_path.get_memory_cost());
            let rect = shape_path.compute_bounds().intersection_unchecked(&paint_state.clip.rect);
            let surface = self.create_surface(id, Box2D::EMPTY, color, paint_order, paint_state);
            self.canvas.add_surface(Surface { rect, shape_path: Some(shape_path), ..surface });
        }
    }

    fn add_background(&mut self, id: FrameId, rect: Box2D, paint_order: PaintOrder, paint_state: &mut PaintState) {
        let (frame, style, is_canvas) = (&self.frames[id], self.frames.get_style(id), id == self.canvas_owner);
        let (mut color, mut content) = (Rgba::TRANSPARENT, SurfaceContent::Known);
        if style.is_visible() || is_canvas {
            color = self.compute_fill_color(id, style);
            self.apply_background_images(style, paint_state);
            match self.find_replaced_content(id, paint_state) {
                Some(ImageColors::Solid(image_color) | ImageColors::Mean(image_color)) => {
                    color = image_color.composite_over(color);
                }
                Some(ImageColors::Unknown) => (color, content) = (UNKNOWN_CONTENT_COLOR, SurfaceContent::Undecoded),
                None => {}
            }
            match self.find_tiled_image(style) {
                Some(ImageColors::Mean(image_color)) => color = image_color.composite_over(color),
                Some(ImageColors::Unknown) if !is_canvas => {
                    (color, content) = (UNKNOWN_CONTENT_COLOR, SurfaceContent::Unsupported);
                }
                _ => {}
            }
        }
        match style.background_clip {
            _ if is_canvas => {}
            PaintingArea::Border => color = Rgba::TRANSPARENT,
            PaintingArea::Text => {
                paint_state.text_clip_background = std::mem::replace(&mut color, Rgba::TRANSPARENT);
            }
            // This background is painted over the one that an ancestor clips to the text.
            _ => paint_state.text_clip_background.alpha *= 1.0 - color.alpha,
        }
        // An inline box paints its gradient across all its line fragments as if they formed one line.
        let has_known_geometry = paint_state.transform.is_axis_aligned()
            && (frame.layout_mode != LayoutMode::Inline
                || rect.get_clamped_height() < MAX_SINGLE_LINE_HEIGHT_EM * style.font_size);
        let area = if is_canvas {
            Box2D::from_size(size2(self.frames.viewport.width(), self.page_height))
        } else {
            paint_state.transform.transform_bounds(rect)
        };
        let cost = style.estimate_shading_cost();
        let gradient_box = (cost > 0 && has_known_geometry).then_some((area, paint_state.ancestor_ids.scrollport_id));
        let has_effects = canvas::has_effects(style);
        // Only the effects of the root element apply to the canvas.
        if is_canvas
            && !(has_effects && frame.get_parent() == 0)
            && gradient_box.is_none()
            && !canvas::has_effects(self.frames.get_style(frame.get_parent()))
        {
            self.canvas.has_author_color = color.alpha > 0.0;
            self.canvas.color = std::mem::replace(&mut color, Rgba::TRANSPARENT).composite_over(self.canvas.color);
        }
        let has_visible_gradient =
            gradient_box.is_some() && style.is_visible() && style.background_clip != PaintingArea::Text;
        let has_background = (color.alpha > 0.0 || has_visible_gradient) && paint_state.hidden_reason.is_none();
        if has_background || has_effects {
            let (parent_id, parent_layer) = (
                paint_state.ancestor_ids.layer_id,
                self.canvas.iter_ancestor_layers(paint_state.ancestor_ids.layer_id).next(),
            );
            let has_cumulative_effects =
                has_effects || parent_layer.is_some_and(|parent_layer| parent_layer.has_cumulative_effects);
            let has_horizontal_gradient = gradient_box.is_some() && style.can_vary_horizontally()
                || parent_layer.is_some_and(|parent_layer| parent_layer.has_horizontal_gradient);
            let cost = STEPS_PER_LAYER + cost + parent_layer.map_or(0, |parent_layer| parent_layer.cost_per_word);
            let background_id = has_background.then_some(self.canvas.surfaces.len() as u32);
            paint_state.ancestor_ids.layer_id = Some(self.canvas.layers.len() as u32);
            self.canvas.layers.push(Layer {
                frame: id,
                parent_id,
                background_id,
                has_effects,
                has_cumulative_effects,
                gradient_box,
                has_horizontal_gradient,
                cost_per_word: cost,
            });
        }
        if has_background {
            let area = match style.background_clip {
                _ if is_canvas => Box2D::UNBOUNDED,
                PaintingArea::ContentBox => rect.inner_box(style.resolve_border_padding(rect.get_clamped_width())),
                _ => rect,
            };
            let mut surface = Surface { content, ..self.create_surface(id, area, color, paint_order, paint_state) };
            if let Some(svg_element) = self.dom.get_element(frame.node).filter(|_| frame.kind == FrameKind::SvgChild)
                && let Some(shape_path) =
                    ShapePath::from_svg_element(svg_element, paint_state.transform.pre_translate(rect.min.to_vector()))
            {
                self.budget.deduct_steps(shape_path.get_memory_cost());
                (surface.rect, surface.shape_path) =
                    (shape_path.compute_bounds().intersection_unchecked(&paint_state.clip.rect), Some(shape_path));
            }
            self.canvas.add_surface(surface);
        }
    }

    pub(super) fn create_surface(
        &self,
        frame: FrameId,
        rect: Box2D,
        color: Rgba,
        paint_order: PaintOrder,
        paint_state: &PaintState,
    ) -> Surface {
        let (rect, is_inline) = (
            paint_state.transform.transform_bounds(rect).intersection_unchecked(&paint_state.clip.rect),
            self.frames[frame].layout_mode == LayoutMode::Inline,
        );
        Surface {
            frame,
            rect,
            inner_rect: Box2D::EMPTY,
            color,
            content: SurfaceContent::Known,
            shape_path: None,
            is_inline,
            paint_order,
            ancestor_ids: paint_state.ancestor_ids,
        }
    }

    /// Returns the fill color of frame `id`.
    fn compute_fill_color(&self, id: FrameId, style: &Style) -> Rgba {
        let frame = &self.frames[id];
        let get_element = || self.dom.get_element(frame.node);
        let is_obscuring_filter = |filter: &Filter| {
            matches!(
                filter,
                Filter::Blur(MIN_OBSCURING_BLUR_RADIUS..)
                    | Filter::Linear(..MIN_LEGIBLE_FILTER_SLOPE, _)
                    | Filter::Unknown
            )
        };
        match frame.kind {
            FrameKind::SvgChild if get_element().is_some_and(is_svg_shape) => {
                style.resolve_paint(style.fill).multiply_alpha(style.fill_opacity)
            }
            FrameKind::SvgChild => Rgba::TRANSPARENT,
            _ if get_list_items(&style.backdrop_filters).iter().any(is_obscuring_filter)
                && frame.get_subtree_end() == id + 1 =>
            {
                style.compute_mean_background().composite_over(self.canvas.color)
            }
            _ => style.compute_mean_background(),
        }
    }
}
