//! Traverses the frames once and records the page coordinates and paint state of each text and surface.

use clearwell_types::{Budget, HiddenCause, Refusal};
use euclid::{point2, size2};
use html5ever::local_name;

use super::canvas::{self, Canvas, PaintAncestorIds, Scrollport};
use super::ink_overflow;
use super::masks;
use super::shape_path::ShapePath;
use super::stacking::{PaintOrder, PaintPhase};
use super::transforms::{self, BoxTransform};
use super::unsupported;
use crate::Map;
use crate::certainty::Estimates;
use crate::css::Style;
use crate::css::tiling::MAX_LAYERS;
use crate::css::value::Rgba;
use crate::css::value::box_model::{Containment, Display, Overflow, Position, ScrollbarWidth};
use crate::css::value::effect::Filter;
use crate::css::value::flex::FlexDirection;
use crate::css::value::get_list_items;
use crate::css::value::inline_image::ImageColors;
use crate::dom::{Dom, NodeId};
use crate::frame::{FrameId, FrameKind, Frames, HiddenReason, LayoutMode};
use crate::geometry::{Box2D, Box2DExt, MAX_COORDINATE, SideOffsets2D, Size2D, Transform2D, Transform2DExt};
use crate::layout;
use crate::layout::Layout;

/// Minimum size of a scrollport whose content can be read by scrolling.
const MIN_SCROLLPORT_SIZE: Size2D = size2(40.0, 14.0);
/// The pixels by which the content of a collapsed region may extend above the region without being clipped.
const COLLAPSED_REGION_TOP_MARGIN: f32 = 20.0;
/// A box moved up by more than this many pixels counts as off-screen, even if the page is long enough to still contain
/// it.
const MAX_UPWARD_OFFSET: f32 = 1500.0;

pub struct Scene<'a> {
    pub layout: Layout<'a>,
    pub canvas: Canvas,
    pub text_frames: Vec<(FrameId, PaintState)>,
    /// Non-rectangular clips, each with its enclosing clip.
    pub clip_paths: Vec<(ShapePath, Clip)>,
    /// The height of the in-flow content.
    pub page_height: f32,
    pub(super) dom: &'a Dom,
    pub(super) frames: &'a Frames,
    pub(super) budget: &'a Budget,
    /// The frames whose background and overflow propagate to the canvas and the viewport.
    pub(super) canvas_owner: FrameId,
    pub(super) overflow_owner: FrameId,
    /// The part of the page that scrolling can reach.
    pub(super) viewport_clip: Box2D,
    pub(super) estimates: &'a Estimates,
    /// The last frame with an unsupported layout that can move the current frame, or 0.
    pub(super) unsupported_layout_id: FrameId,
    /// Keyed by the address of the image's URL.
    pub(super) decoded_images: Map<usize, ImageColors>,
    /// For each displaced box, in order, the transform from its border box to page coordinates.
    displacements: Vec<(FrameId, Transform2D)>,
    /// The scroll containers that a user can scroll, in order.
    scroller_ids: Vec<FrameId>,
}

/// The accumulated effects of a text's ancestors on its painting.
#[derive(Clone, Copy)]
pub struct PaintState {
    /// Maps layout coordinates to page coordinates.
    pub transform: Transform2D,
    pub clip: Clip,
    pub ancestor_ids: PaintAncestorIds,
    pub paint_group_id: u32,
    pub zoom: f32,
    pub blur_radius: f32,
    /// The background color painted through `background-clip: text`.
    pub text_clip_background: Rgba,
    pub hidden_reason: Option<HiddenReason>,
    pub is_svg_text: bool,
    /// Whether an image with unknown pixels could be the background.
    pub has_unknown_background: bool,
    /// Whether an inset or a transform places the content, so that its overlap with other text is not a layout error.
    pub is_explicitly_placed: bool,
}

impl PaintState {
    /// Hides all content because of frame `source_frame_id`, unless it is hidden already.
    pub fn hide_content(&mut self, cause: HiddenCause, source_frame_id: FrameId) {
        self.hidden_reason.get_or_insert(HiddenReason::new(cause, source_frame_id));
    }
}

#[derive(Clone, Copy)]
pub struct Clip {
    pub rect: Box2D,
    /// The frame that last reduced `rect`, or 0 for the viewport.
    pub source_frame_id: u32,
    /// Index of the innermost clip path in [`Scene::clip_paths`].
    pub clip_path_id: Option<u32>,
    /// The outermost frame that clips its content to a small, bounded size.
    pub tight_clip_id: Option<u32>,
}

impl Clip {
    fn intersect_rect(&mut self, rect: Box2D, source_frame_id: FrameId) {
        *self =
            Self { rect: rect.intersection_unchecked(&self.rect), source_frame_id: source_frame_id as u32, ..*self };
    }
}

/// A containing block for absolutely positioned boxes.
#[derive(Clone, Copy)]
struct ContainingBlock {
    /// In untransformed page coordinates.
    rect: Box2D,
    clip: Clip,
    scrollport_id: u32,
}

#[derive(Clone, Copy)]
struct TraversalState {
    paint_state: PaintState,
    /// The box that children are positioned relative to, in untransformed page coordinates.
    container: Box2D,
    absolute_containing_block: ContainingBlock,
    fixed_containing_block: ContainingBlock,
    /// The nearest stacking context, in which positioned boxes are ordered.
    stacking_context_id: u32,
    is_back_facing: bool,
    has_projective_transform: bool,
}

impl<'a> Scene<'a> {
    pub fn new(
        dom: &'a Dom,
        frames: &'a Frames,
        layout: Layout<'a>,
        body: Option<NodeId>,
        has_scripts: bool,
        budget: &'a Budget,
        estimates: &'a Estimates,
    ) -> Result<Self, Refusal> {
        let root = frames.iter_children(0).next().unwrap_or(0);
        let body = frames.iter_children(root).find(|&id| Some(frames[id].node) == body).unwrap_or(root);
        let (root_style, page_rect) = (frames.get_style(root), layout.fragments[0].rect);
        // Containment on either element stops the propagation from the body.
        let can_propagate = [root, body].iter().all(|&id| frames.get_style(id).get_containment() == Containment::NONE);
        let canvas_owner = if can_propagate && !ink_overflow::has_background(root_style) { body } else { root };
        let overflow_owner = if can_propagate && root_style.get_used_overflow().is_visible() { body } else { root };
        let mut canvas = Canvas::new(Rgba::get_canvas_color(root_style.is_dark_scheme));
        let page_height =
            layout.fragments.iter().take(body + 1).map(|fragment| fragment.rect.max.y).fold(page_rect.max.y, f32::max)
                + layout.page_overflow_height;
        canvas.max_scroll_offset = (page_height - frames.viewport.height()).max(0.0);
        canvas.scrollports.push(Scrollport { rect: frames.viewport, is_fixed: true });

        // A page with scripts often disables scrolling only while it loads or a dialog is open.
        let overflow = frames.get_style(overflow_owner).get_used_overflow();
        let is_scroll_locked = |overflow: Overflow| matches!(overflow, Overflow::Hidden | Overflow::Clip);
        let right = if is_scroll_locked(overflow.x) { frames.viewport.width() } else { MAX_COORDINATE };
        let bottom =
            if is_scroll_locked(overflow.y) && !has_scripts { frames.viewport.height() } else { MAX_COORDINATE };
        let clip = Clip {
            rect: Box2D::new(frames.viewport.min, point2(right, bottom)),
            source_frame_id: 0,
            clip_path_id: None,
            tight_clip_id: None,
        };
        let (transform, ancestor_ids) = (Transform2D::identity(), PaintAncestorIds::default());
        let paint_state = PaintState {
            transform,
            clip,
            ancestor_ids,
            paint_group_id: 0,
            zoom: 1.0,
            blur_radius: 0.0,
            text_clip_background: Rgba::TRANSPARENT,
            hidden_reason: None,
            is_svg_text: false,
            has_unknown_background: false,
            is_explicitly_placed: false,
        };
        let state = TraversalState {
            paint_state,
            container: page_rect,
            absolute_containing_block: ContainingBlock { rect: frames.viewport, clip, scrollport_id: 0 },
            fixed_containing_block: ContainingBlock {
                rect: frames.viewport,
                clip: Clip { rect: frames.viewport, ..clip },
                scrollport_id: 1,
            },
            stacking_context_id: 0,
            is_back_facing: false,
            has_projective_transform: false,
        };
        let text_frames =
            Vec::with_capacity(frames.entries.iter().filter(|frame| frame.kind == FrameKind::Text).count());
        let mut scene = Self {
            layout,
            canvas,
            text_frames,
            clip_paths: Vec::new(),
            page_height,
            dom,
            frames,
            budget,
            canvas_owner,
            overflow_owner,
            viewport_clip: clip.rect,
            estimates,
            unsupported_layout_id: 0,
            decoded_images: Map::default(),
            displacements: Vec::new(),
            scroller_ids: Vec::new(),
        };
        scene.visit_children(0, &state);
        budget.check_remaining_steps().map(|()| scene)
    }

    /// Returns the transform from the border box of frame `id` to page coordinates, if it is displaced and the
    /// transform is known.
    pub(super) fn find_displacement(&self, id: FrameId) -> Option<Transform2D> {
        let index = self.displacements.binary_search_by_key(&id, |&(frame, _)| frame).ok()?;
        Some(self.displacements[index].1)
    }

    pub(super) fn is_user_scrollable_box(&self, id: FrameId) -> bool {
        self.scroller_ids.binary_search(&id).is_ok()
    }

    fn visit_children(&mut self, id: FrameId, state: &TraversalState) {
        let frames = self.frames;
        for child in frames.iter_layout_children(id) {
            match frames[child].kind {
                FrameKind::Text => {
                    let transform = state.paint_state.transform.pre_translate(state.container.min.to_vector());
                    let mut paint_state = PaintState { transform, ..state.paint_state };
                    if let Some(source_frame_id) = self.find_unsupported_layout_in_clip(&paint_state) {
                        paint_state.hide_content(HiddenCause::UnsupportedStyle, source_frame_id);
                    }
                    self.add_block_glyph_surfaces(child, &paint_state);
                    self.text_frames.push((child, paint_state));
                }
                FrameKind::Whitespace | FrameKind::LineBreak => {}
                _ if self.budget.check_remaining_steps().is_err() => return,
                _ if self.is_plain_inline(child) => self.visit_children(child, state),
                _ => {
                    let preceding_layout_id = self.unsupported_layout_id;
                    self.visit_box(child, *state);
                    if frames[child].layout_mode == LayoutMode::OutOfFlow {
                        self.unsupported_layout_id = preceding_layout_id;
                    }
                }
            }
        }
    }

    fn is_plain_inline(&self, id: FrameId) -> bool {
        let style = self.frames.get_style(id);
        self.frames[id].layout_mode == LayoutMode::Inline
            && !(style.is_positioned()
                || !self.frames.get_unsupported_scopes(id).is_empty()
                || canvas::has_effects(style)
                || style.is_isolated
                || style.will_change.creates_stacking_context
                || self.layout.fragments[id].can_overlap)
            && (style.clip_path.is_none() && style.box_shadows.is_none() && !style.has_outline && style.zoom == 1.0)
            && !ink_overflow::has_background(style)
            && style.baseline_shift == 0.0
            && !self.has_unmeasured_size(id)
            && self.frames[id].kind != FrameKind::SvgChild
    }

    fn visit_box(&mut self, id: FrameId, mut state: TraversalState) {
        let (frame, style) = (&self.frames[id], self.frames.get_style(id));
        let is_inline = frame.layout_mode == LayoutMode::Inline && frame.kind != FrameKind::SvgChild;
        let rect = self.position_box(id, is_inline, &mut state);
        let paint_order = self.assign_paint_order(id, &mut state);
        self.apply_effects(id, rect, &mut state);
        self.add_surfaces(id, rect, paint_order, &mut state.paint_state);
        self.apply_unsupported_scopes(id, rect, paint_order, &mut state.paint_state);
        if frame.get_subtree_end() == id + 1 {
            self.add_generated_glyph_surface(id, rect, &state.paint_state);
            return;
        }
        let padding_box = rect.inner_box(style.get_border_widths());
        if is_inline {
            state.container = state.container.translate(transforms::compute_relative_offset(style, state.container));
        } else {
            state.container = rect;
            self.apply_overflow(id, padding_box, &mut state);
        }
        let is_fixed_containing_block = (!is_inline
            && (has_transform_context(style) || style.will_change.contains_fixed))
            || style.filters.is_some()
            || style.backdrop_filters.is_some()
            || style.get_containment().intersects(Containment::LAYOUT.union(Containment::PAINT))
            || frame.is_collapsed()
            || frame.kind == FrameKind::SvgChild;
        let containing_block = ContainingBlock {
            rect: padding_box,
            clip: state.paint_state.clip,
            scrollport_id: state.paint_state.ancestor_ids.scrollport_id,
        };
        if is_fixed_containing_block {
            state.fixed_containing_block = containing_block;
        }
        if is_fixed_containing_block || style.is_positioned() || style.will_change.contains_absolute {
            state.absolute_containing_block = containing_block;
        }
        self.visit_children(id, &state);
    }

    /// Returns the border box of frame `id` in untransformed page coordinates, and updates `state` with its transform
    /// and plane.
    fn position_box(&mut self, id: FrameId, is_inline: bool, state: &mut TraversalState) -> Box2D {
        let (frame, style) = (&self.frames[id], self.frames.get_style(id));
        let (paint_state, container) = (&mut state.paint_state, state.container);
        if frame.layout_mode == LayoutMode::OutOfFlow {
            let containing_block = if style.position == Position::Fixed {
                state.fixed_containing_block
            } else {
                state.absolute_containing_block
            };
            self.layout.lay_out_positioned_box(id, containing_block.rect.translate(-container.min.to_vector()));
            (paint_state.clip, paint_state.ancestor_ids.scrollport_id) =
                (containing_block.clip, containing_block.scrollport_id);
        }
        let fragment = &self.layout.fragments[id];
        let mut rect = fragment.rect;
        if is_inline {
            self.budget.deduct_steps(frame.get_subtree_end() - id);
            rect = self
                .layout
                .compute_inline_bounds(id)
                .outer_box(style.resolve_border_padding(container.get_clamped_width()));
        }
        let offset = transforms::compute_relative_offset(style, container);
        let mut upward_offset =
            -offset.y - style.resolve_margins(container.get_clamped_width()).top.min(0.0) * f32::from(!is_inline);
        rect = rect.translate(container.min.to_vector() + offset);
        if frame.layout_mode == LayoutMode::OutOfFlow {
            upward_offset = container.min.y.min(state.absolute_containing_block.rect.min.y) - rect.max.y;
        }
        let is_transformed = style.is_transformed() && !is_inline;
        if is_transformed {
            let reference_box =
                if frame.kind == FrameKind::SvgChild { Box2D::new(container.min, container.min) } else { rect };
            let BoxTransform { matrix: transform, is_back_facing, is_projective } = transforms::compute_transform(
                style,
                self.frames.get_style(frame.get_parent()).perspective,
                reference_box,
            );
            upward_offset += rect.max.y - transform.transform_bounds(rect).max.y;
            paint_state.transform = transform.then(&paint_state.transform);
            state.is_back_facing ^= is_back_facing;
            state.has_projective_transform |= is_projective;
        }
        if upward_offset > MAX_UPWARD_OFFSET {
            paint_state.hide_content(HiddenCause::OffScreen, id);
        }
        if state.is_back_facing && !style.is_backface_visible {
            paint_state.hide_content(HiddenCause::Invisible, id);
        }
        if frame.layout_mode == LayoutMode::Block && self.frames[frame.get_parent()].layout_mode == LayoutMode::Inline {
            paint_state.ancestor_ids.block_in_inline_id = id as u32;
        }
        let is_displaced = offset.x.abs() + offset.y.abs() > layout::MAX_IGNORED_DISPLACEMENT
            || is_transformed
            || fragment.can_overlap;
        paint_state.is_explicitly_placed |= is_transformed
            || (frame.layout_mode == LayoutMode::OutOfFlow && (style.top.is_some() || style.bottom.is_some()));
        if is_displaced || frame.layout_mode == LayoutMode::OutOfFlow || frame.kind == FrameKind::SvgChild {
            paint_state.ancestor_ids.plane_id = id as u32;
            if !state.has_projective_transform {
                self.displacements.push((id, paint_state.transform.pre_translate(rect.min.to_vector())));
            }
        }
        rect
    }

    /// Assigns frame `id` its position in the paint order, and returns the paint order of its background.
    fn assign_paint_order(&mut self, id: FrameId, state: &mut TraversalState) -> PaintOrder {
        let (frame, style) = (&self.frames[id], self.frames.get_style(id));
        let is_flex_or_grid_item = self.frames.get_style(frame.get_parent()).has_blockified_children;
        let z_index = style.z_index.filter(|_| style.is_positioned() || is_flex_or_grid_item);
        let is_stacking_context = z_index.is_some()
            || matches!(style.position, Position::Fixed | Position::Sticky)
            || canvas::has_effects(style)
            || (has_transform_context(style) && frame.layout_mode != LayoutMode::Inline)
            || style.is_isolated
            || style.will_change.creates_stacking_context
            || style.backdrop_filters.is_some()
            || style.clip_path.is_some()
            || style.get_containment().intersects(Containment::LAYOUT.union(Containment::PAINT));
        // Floats, flex and grid items and atomic inlines are painted atomically, except for their positioned
        // descendants.
        let order_in_parent = match frame.layout_mode {
            _ if frame.kind == FrameKind::SvgChild => {
                return PaintOrder::new(state.paint_state.paint_group_id, 0, PaintPhase::Inlines, id);
            }
            _ if is_stacking_context || style.is_positioned() => {
                PaintOrder::new(state.stacking_context_id, z_index.unwrap_or(0), PaintPhase::Positioned, id)
            }
            LayoutMode::Float => PaintOrder::new(state.paint_state.paint_group_id, 0, PaintPhase::Floats, id),
            LayoutMode::Inline => return PaintOrder::new(state.paint_state.paint_group_id, 0, PaintPhase::Inlines, id),
            layout_mode
                if is_flex_or_grid_item
                    || layout_mode == LayoutMode::AtomicInline
                    || matches!(frame.kind, FrameKind::Replaced | FrameKind::SvgRoot) =>
            {
                PaintOrder::new(state.paint_state.paint_group_id, 0, PaintPhase::Inlines, id)
            }
            _ => return PaintOrder::new(state.paint_state.paint_group_id, 0, PaintPhase::Blocks, id),
        };
        let order_in_parent = if is_flex_or_grid_item && frame.layout_mode != LayoutMode::OutOfFlow {
            order_in_parent.with_item_order(style.order)
        } else {
            order_in_parent
        };
        let paint_group_id = self.canvas.stacking_contexts.add_context(order_in_parent);
        state.paint_state.paint_group_id = paint_group_id;
        if is_stacking_context {
            state.stacking_context_id = paint_group_id;
        }
        PaintOrder::from_context_start(paint_group_id)
    }

    /// Applies the clips, filters and zoom that affect frame `id` and all its descendants, including positioned ones.
    fn apply_effects(&mut self, id: FrameId, rect: Box2D, state: &mut TraversalState) {
        let (style, paint_state) = (self.frames.get_style(id), &mut state.paint_state);
        let has_too_many_layers = get_list_items(&style.background_image).len() > MAX_LAYERS;
        let mut is_unsupported = style.has_offset_path
            || style.has_border_image_fill
            || has_too_many_layers
            || masks::has_unsupported_mask(style);
        let clip = style.clip.as_ref().filter(|_| self.frames[id].layout_mode == LayoutMode::OutOfFlow);
        for shape in clip.into_iter().chain(&style.clip_path) {
            match shape.compute_bounds(rect).map(|bounds| paint_state.transform.transform_bounds(bounds)) {
                Some(bounds) => [
                    &mut paint_state.clip,
                    &mut state.absolute_containing_block.clip,
                    &mut state.fixed_containing_block.clip,
                ]
                .into_iter()
                .for_each(|clip| clip.intersect_rect(bounds, id)),
                None => is_unsupported = true,
            }
            self.push_clip_path(ShapePath::from_clip_shape(shape, rect, paint_state.transform), &mut paint_state.clip);
        }
        for filter in get_list_items(&style.filters) {
            match filter {
                Filter::Blur(radius) => paint_state.blur_radius += radius,
                Filter::Unknown => is_unsupported = true,
                _ => {}
            }
        }
        paint_state.zoom *= style.zoom;
        if is_unsupported {
            paint_state.hide_content(HiddenCause::UnsupportedStyle, id);
        }
    }

    fn push_clip_path(&mut self, shape_path: Option<ShapePath>, clip: &mut Clip) {
        if let Some(shape_path) = shape_path {
            self.budget.deduct_steps(shape_path.get_memory_cost());
            self.clip_paths.push((shape_path, *clip));
            clip.clip_path_id = Some(self.clip_paths.len() as u32 - 1);
        }
    }

    /// Clips the content of frame `id`, or creates a scrollport for it.
    fn apply_overflow(&mut self, id: FrameId, padding_box: Box2D, state: &mut TraversalState) {
        let (frame, style, paint_state) = (&self.frames[id], self.frames.get_style(id), &mut state.paint_state);
        let overflow_rect = paint_state.transform.transform_bounds(padding_box);
        if let LayoutMode::Collapsed(_) = frame.layout_mode {
            paint_state.clip = Clip {
                rect: Box2D::new(
                    point2(overflow_rect.min.x.min(0.0), overflow_rect.min.y - COLLAPSED_REGION_TOP_MARGIN),
                    Box2D::UNBOUNDED.max,
                ),
                source_frame_id: id as u32,
                clip_path_id: None,
                tight_clip_id: None,
            };
            paint_state.ancestor_ids.scrollport_id = self.canvas.scrollports.len() as u32;
            return self.canvas.scrollports.push(Scrollport { rect: Box2D::EMPTY, is_fixed: false });
        }
        if let Some(element) =
            self.dom.get_element(frame.node).filter(|_| matches!(frame.kind, FrameKind::SvgRoot | FrameKind::SvgChild))
        {
            paint_state.is_svg_text = element.name != local_name!("foreignObject");
            if is_named!(element.name, "svg" | "foreignObject") {
                paint_state.clip.intersect_rect(overflow_rect, id);
            }
            if element.name == local_name!("svg") {
                let view_box_transform = layout::compute_view_box_transform(element, padding_box.get_clamped_size());
                paint_state.transform =
                    view_box_transform.then(&paint_state.transform.pre_translate(padding_box.min.to_vector()));
                state.container = Box2D::zero();
            }
            return;
        }
        let overflow = style.get_used_overflow();
        if overflow.is_visible()
            || id == self.overflow_owner
            || matches!(style.display, Display::Row | Display::RowGroup)
        {
            return;
        }
        let get_clip_margin = |overflow: Overflow| if overflow == Overflow::Visible { MAX_COORDINATE } else { 0.0 };
        paint_state
            .clip
            .intersect_rect(overflow_rect.inflate(get_clip_margin(overflow.x), get_clip_margin(overflow.y)), id);
        if unsupported::has_tight_overflow_clip(style) {
            paint_state.clip.tight_clip_id.get_or_insert(id as u32);
        }
        self.push_clip_path(
            style
                .get_clipping_radii()
                .and_then(|radii| ShapePath::from_border_radii(radii, padding_box, paint_state.transform)),
            &mut paint_state.clip,
        );
        let visible_rect = paint_state.clip.rect;
        let is_large_enough = visible_rect.get_clamped_width() >= MIN_SCROLLPORT_SIZE.width
            && visible_rect.get_clamped_height() >= MIN_SCROLLPORT_SIZE.height;
        if is_large_enough
            && (overflow.x == Overflow::Scroll || overflow.y == Overflow::Scroll)
            && accepts_scroll_input(style)
        {
            let get_scroll_range = |overflow: Overflow| if overflow == Overflow::Scroll { MAX_COORDINATE } else { 0.0 };
            // Scrolling starts at the edge where the content starts, and cannot go beyond that edge.
            let get_side_ranges = |overflow: Overflow, is_reversed: bool| match is_reversed {
                true => (get_scroll_range(overflow), 0.0),
                false => (0.0, get_scroll_range(overflow)),
            };
            let direction =
                matches!(style.display, Display::Flex | Display::InlineFlex).then_some(style.flex_direction);
            let (left, right) =
                get_side_ranges(overflow.x, style.is_right_to_left != (direction == Some(FlexDirection::RowReverse)));
            let (top, bottom) = get_side_ranges(overflow.y, direction == Some(FlexDirection::ColumnReverse));
            paint_state.clip.rect = visible_rect.outer_box(SideOffsets2D::new(top, right, bottom, left));
            self.scroller_ids.push(id);
            paint_state.clip.clip_path_id = None;
            paint_state.ancestor_ids.scrollport_id = self.canvas.scrollports.len() as u32;
            self.canvas.scrollports.push(Scrollport { rect: visible_rect, is_fixed: false });
        }
    }
}

/// Whether a transform-related property makes the box a stacking context and a containing block.
fn has_transform_context(style: &Style) -> bool {
    style.is_transformed() || style.perspective.is_some() || style.preserves_3d
}

/// Whether a user can scroll a scroll container with `style`.
fn accepts_scroll_input(style: &Style) -> bool {
    !style.is_inert && (style.has_pointer_events || style.scrollbar_width != ScrollbarWidth::None)
}
