//! Decides whether the legibility of the kept text is independent of the errors in layout.
//!
//! It is independent if nothing that is painted can overlap other content, and no kept text can leave its background or
//! its clip. That holds for content in normal flow, flex rows and automatic tables that fits its box in the widest font,
//! and for displaced content that is far outside the page. Everything else is approximate.

mod box_size;
mod content;
mod effects;
mod markers;
mod text_extent;

use euclid::point2;
use html5ever::local_name;

use self::text_extent::{ContentExtent, UNBOUNDED_ERROR};
use super::canvas::{self, TextFragment};
use super::ink_overflow;
use super::legibility::{self, HiddenText};
use super::scene::Scene;
use crate::css::value::box_model::{Display, Overflow, Size};
use crate::css::value::flex::Align;
use crate::css::value::shape::Shape;
use crate::frame::{FrameId, FrameKind, LayoutMode};
use crate::geometry::{Box2D, Box2DExt, VIEWPORT, Vector2D};

/// A user is not expected to scroll further to the right, or across a larger vertical gap between two texts.
const MAX_PAGE_WIDTH: f32 = 10.0 * VIEWPORT.max.x;
const MAX_VERTICAL_GAP: f32 = 4.0 * VIEWPORT.max.y;
/// Paint that extends over text by up to this fraction of its font size leaves it legible.
const MAX_OVERHANG_EM: f32 = 0.3;
/// The decorations and the overhanging glyphs of a font can cover text that is smaller by a larger factor.
const MAX_FONT_SIZE_RATIO: f32 = 6.0;
/// With less contrast, legibility depends on the weight of the font and on antialiasing.
const MIN_CERTAIN_CONTRAST: f32 = 64.0 / 255.0;
/// Chromium saturates coordinates at about twice this many pixels.
const MAX_PAGE_HEIGHT: f32 = 1.6e7;
/// The fraction of its font size that the overhang from above and below must leave uncovered in a line.
const MIN_UNCOVERED_HEIGHT_EM: f32 = 0.5;
/// Each translucent layer adds a rounding error of up to 1/255 to the colors of a word.
const MAX_TRANSLUCENT_LAYERS: usize = 8;
/// The width of a classic scrollbar, in pixels.
const SCROLLBAR_WIDTH: f32 = 15.0;
/// A box with one child, which cannot both precede and contain a displaced box.
const LEAF_BOX_FRAME_COUNT: usize = 2;

/// The legibility of some kept text depends on approximate geometry.
struct ApproximateLayout;

fn require_certainty(is_certain: bool) -> Result<(), ApproximateLayout> {
    if is_certain { Ok(()) } else { Err(ApproximateLayout) }
}

/// What the ancestors of a box imply for it.
#[derive(Clone, Copy)]
struct AncestorState {
    containing_width: f32,
    /// Whether an ancestor has a background or a clip, which overflowing content could leave.
    is_enclosed: bool,
    /// Whether an ancestor is placed beside other boxes, or from the right, so that its position is approximate.
    is_in_row: bool,
    /// Whether the containing block grows with its content.
    is_content_sized: bool,
    /// Whether an ancestor is fully transparent or clipped.
    is_unpainted: bool,
    /// The font size of the outermost inline ancestor with a background, which is only as high as that font.
    inline_background_size: Option<f32>,
    /// Whether the box has a list marker, or could inherit one with `display`.
    has_marker: bool,
    /// The sum of the left margins and paddings, up to the nearest box that is placed beside others.
    left_inset: f32,
    /// The largest font size of an ancestor, which determines the thickness of the text decorations that it propagates.
    max_font_size: f32,
    /// Whether the box has an inline ancestor, whose text decorations stay at the baseline of that ancestor.
    has_inline_ancestor: bool,
    is_in_scroll_container: bool,
    /// An upper bound of the width that scrollbars and their gutters take, which layout ignores.
    gutter_width: f32,
}

struct CertaintyChecker<'a> {
    scene: &'a Scene<'a>,
    hidden_texts: &'a [HiddenText],
    /// Upper bounds of the paint of displaced boxes, in page coordinates.
    displaced_areas: Vec<Box2D>,
    page_width: f32,
    /// The sums of effects that are harmless only while they are small.
    total_displacement: f32,
    total_overflowing_alpha: f32,
    total_ignored_area: f32,
    /// The largest errors of any box, by which the position of a displaced box can be wrong.
    max_position_error: Vector2D,
    /// The most by which any paint extends over adjacent content, and the smallest legible text that it could reach.
    max_overhang: f32,
    min_font_size: f32,
    /// The smallest height of a legible line that paint may cover.
    min_coverable_height: f32,
    max_font_size: f32,
    /// The lowest contrast between the fill of a legible word and its background.
    min_fill_contrast: f32,
    /// An upper bound of the height that inline boxes add to their lines.
    total_inline_height: f32,
    /// The min-content width of each column of the current table.
    column_widths: Vec<f32>,
    has_scrolled_text: bool,
    has_float: bool,
    has_floated_text: bool,
    has_row_span: bool,
    has_column_span: bool,
}

/// Whether the text that is not in `hidden_texts` is legible for every layout that a browser could produce.
pub fn is_layout_certain(scene: &Scene, hidden_texts: &[HiddenText], min_fill_contrast: f32) -> bool {
    let mut checker = CertaintyChecker {
        scene,
        hidden_texts,
        displaced_areas: Vec::new(),
        page_width: scene.frames.viewport.width(),
        total_displacement: 0.0,
        total_overflowing_alpha: 0.0,
        total_ignored_area: 0.0,
        max_position_error: Vector2D::zero(),
        max_overhang: 0.0,
        min_font_size: f32::MAX,
        min_coverable_height: f32::MAX,
        max_font_size: 0.0,
        min_fill_contrast,
        total_inline_height: 0.0,
        column_widths: Vec::new(),
        has_scrolled_text: false,
        has_float: false,
        has_floated_text: false,
        has_row_span: false,
        has_column_span: false,
    };
    !scene.text_frames.iter().any(|&(id, _)| checker.is_legible_text(id))
        || checker.check_page().and_then(|()| checker.check_legible_lines()).is_ok()
}

impl CertaintyChecker<'_> {
    fn is_legible_text(&self, id: FrameId) -> bool {
        self.scene.frames[id].is_visible_text()
            && legibility::find_hidden_text(self.hidden_texts, id).is_none_or(|text| text.byte_ranges.is_some())
    }

    fn check_page(&mut self) -> Result<(), ApproximateLayout> {
        let viewport_clip = self.scene.viewport_clip;
        let state = AncestorState {
            containing_width: self.scene.frames.viewport.width(),
            is_enclosed: viewport_clip.max.x <= self.scene.frames.viewport.max.x,
            is_in_row: false,
            is_content_sized: false,
            is_unpainted: false,
            inline_background_size: None,
            has_marker: false,
            left_inset: 0.0,
            max_font_size: 0.0,
            has_inline_ancestor: false,
            is_in_scroll_container: false,
            gutter_width: 0.0,
        };
        let extent = self.measure_box(0, state)?;
        require_certainty(
            extent.legible_bottom.is_none_or(|bottom| bottom + extent.height_error <= viewport_clip.max.y),
        )?;
        // A cell that spans rows can overlap one that spans columns.
        require_certainty(!(self.has_row_span && self.has_column_span) && self.page_width <= MAX_PAGE_WIDTH)?;
        require_certainty(self.max_overhang + self.total_displacement <= MAX_OVERHANG_EM * self.min_font_size)?;
        require_certainty(2.0 * self.max_overhang + self.total_displacement <= self.min_coverable_height)?;
        require_certainty(self.max_font_size <= MAX_FONT_SIZE_RATIO * self.min_font_size)?;
        // Translucent shadows and outlines can shift a background towards the color of its text.
        require_certainty(self.min_fill_contrast - self.total_overflowing_alpha >= MIN_CERTAIN_CONTRAST)?;
        let page_bottom =
            self.scene.page_height.max(extent.legible_bottom.unwrap_or(0.0)).max(self.scene.frames.viewport.max.y);
        require_certainty(page_bottom + self.total_inline_height <= MAX_PAGE_HEIGHT)?;
        let page_end = if self.has_scrolled_text { Box2D::UNBOUNDED.max } else { point2(self.page_width, page_bottom) };
        let position_error = self.max_position_error;
        let page_area =
            Box2D::new(self.scene.frames.viewport.min, page_end).inflate(position_error.x, position_error.y);
        require_certainty(self.displaced_areas.iter().all(|area| !area.intersects(&page_area)))
    }

    /// Checks that each legible line is near the preceding ones, and was judged on the backgrounds of its ancestors.
    fn check_legible_lines(&self) -> Result<(), ApproximateLayout> {
        let Scene { canvas, frames, budget, .. } = self.scene;
        let mut content_bottom = 0.0f32;
        for (id, paint_state) in self.scene.text_frames.iter().filter(|&&(id, _)| self.is_legible_text(id)) {
            let translucent_layers = canvas.iter_ancestor_layers(paint_state.ancestor_ids.layer_id).filter(|layer| {
                layer.has_effects
                    || layer.background_id.is_some_and(|id| canvas.surfaces[id as usize].color.alpha < 1.0)
            });
            require_certainty(translucent_layers.count() <= MAX_TRANSLUCENT_LAYERS)?;
            for run in self.scene.layout.get_text_runs(*id) {
                let line = TextFragment::from_line(*id, run.rect, paint_state);
                require_certainty(
                    line.rect.min.y - content_bottom <= MAX_VERTICAL_GAP && budget.check_remaining_steps().is_ok(),
                )?;
                content_bottom = content_bottom.max(line.rect.max.y);
                require_certainty(canvas.has_only_ancestor_backgrounds(line, frames, budget))?;
            }
        }
        Ok(())
    }

    /// Returns the extent of the margin box of frame `id`, which is not an inline box.
    fn measure_box(&mut self, id: FrameId, outer_state: AncestorState) -> Result<ContentExtent, ApproximateLayout> {
        let (frame, style) = (&self.scene.frames[id], self.scene.frames.get_style(id));
        let rect = self.scene.layout.fragments[id].rect;
        let edges = style.resolve_border_padding(outer_state.containing_width);
        let state = self.enter_box(id, rect.get_clamped_width() - edges.horizontal(), outer_state);
        let mut extent = self.measure_content(id, state)?;
        self.check_width(id, &mut extent, outer_state, state)?;
        if frame.layout_mode != LayoutMode::OutOfFlow || frame.get_subtree_end() > id + LEAF_BOX_FRAME_COUNT {
            self.max_position_error.y = self.max_position_error.y.max(extent.height_error);
        }
        self.check_height(id, &mut extent, state)?;
        require_certainty(extent.legible_bottom.is_none() || !self.can_leave_background(id, outer_state))?;
        // Cells paint the background of their row, with their own `visibility`.
        require_certainty(
            extent.legible_bottom.is_none() || style.is_visible() || !style.display.is_table_or_internal(),
        )?;
        // The effects of the body do not apply to its background if that propagates to the canvas.
        require_certainty(
            id != self.scene.canvas_owner || !canvas::has_effects(style) || !ink_overflow::has_background(style),
        )?;
        let has_own_paint = matches!(frame.kind, FrameKind::Replaced | FrameKind::SvgRoot) && style.is_visible();
        if !state.is_unpainted && (has_own_paint || ink_overflow::has_box_decorations(style)) {
            extent.paint_bottom = Some(extent.paint_bottom.unwrap_or(0.0).max(rect.get_clamped_height()));
        }
        // The borders and outlines of a block pass behind a preceding float.
        let is_decorated_block = frame.layout_mode == LayoutMode::Block && ink_overflow::has_box_decorations(style);
        require_certainty(!(self.has_floated_text && is_decorated_block && id != self.scene.canvas_owner))?;
        // A fieldset grows to contain its legend, whatever its specified height.
        let parent_style = self.scene.frames.get_style(frame.get_parent());
        require_certainty(
            (parent_style.height == Size::Auto && parent_style.max_height == Size::Auto) || !self.is_legend(id),
        )?;
        if frame.layout_mode == LayoutMode::Float {
            self.has_float = true;
            self.has_floated_text |= extent.legible_bottom.is_some();
            // A float can extend beyond its parent, over the backgrounds of the following blocks.
            let has_backgrounds = outer_state.is_enclosed || !self.scene.canvas.surfaces.is_empty();
            require_certainty(extent.legible_bottom.is_none() || !has_backgrounds)?;
        }
        self.check_effects(id, &extent, outer_state, state)?;
        let margins = style.resolve_margins(outer_state.containing_width);
        let margin_width = margins.left.max(0.0) + margins.right.max(0.0);
        extent.min_content_width += margin_width;
        extent.max_content_width += margin_width;
        Ok(extent)
    }

    /// Whether the box `id` can be outside the background of its parent even though it does not overflow.
    fn can_leave_background(&self, id: FrameId, outer_state: AncestorState) -> bool {
        let (frames, frame) = (self.scene.frames, &self.scene.frames[id]);
        let is_caption = || {
            matches!(frames.get_style(frame.get_parent()).display, Display::Table | Display::InlineTable)
                && !frames.get_style(id).display.is_table_or_internal()
        };
        outer_state.inline_background_size.is_some()
            || (outer_state.is_enclosed && (is_caption() || self.is_legend(id)))
    }

    fn is_legend(&self, id: FrameId) -> bool {
        self.scene
            .dom
            .get_element(self.scene.frames[id].node)
            .is_some_and(|element| element.name == local_name!("legend"))
    }

    /// Returns the state for the children of frame `id`.
    fn enter_box(&mut self, id: FrameId, content_width: f32, outer_state: AncestorState) -> AncestorState {
        let (frame, style) = (&self.scene.frames[id], self.scene.frames.get_style(id));
        if style.display == Display::Cell
            && let Some(cell) = self.scene.dom.get_element(frame.node)
        {
            self.has_row_span |= cell.has_attribute(&local_name!("rowspan"));
            self.has_column_span |= cell.has_attribute(&local_name!("colspan"));
        }
        let is_stretched = frame.layout_mode == LayoutMode::Block
            && !style.display.is_table_or_internal()
            && !style.width.is_intrinsic()
            && matches!(style.justify_self, Align::Auto | Align::Stretch)
            && !self.is_flex_or_grid_item(id);
        let has_fixed_width = style.width.resolve_pixels(None).is_some()
            && !style.display.is_table_or_internal()
            && !self.is_flex_or_grid_item(id);
        let has_background = (id != self.scene.canvas_owner && ink_overflow::has_background(style))
            || ink_overflow::has_thick_border(style);
        let own_inset = style.resolve_margins(0.0).left + style.resolve_border_padding(0.0).left;
        let is_scroll_container = id != self.scene.overflow_owner && style.is_scroll_container();
        // `scrollbar-gutter` can reserve both edges, even with `overflow: hidden`.
        let has_gutters = is_scroll_container
            && (outer_state.is_in_scroll_container || style.get_used_overflow().y == Overflow::Scroll);
        AncestorState {
            max_font_size: outer_state.max_font_size.max(style.font_size * style.font_scale),
            has_inline_ancestor: false,
            is_in_scroll_container: outer_state.is_in_scroll_container || is_scroll_container,
            gutter_width: outer_state.gutter_width + if has_gutters { 2.0 * SCROLLBAR_WIDTH } else { 0.0 },
            has_marker: self.has_marker(id, outer_state),
            left_inset: own_inset + if is_stretched { outer_state.left_inset } else { 0.0 },
            containing_width: content_width,
            is_enclosed: outer_state.is_enclosed || has_background || self.has_overflow_clip(id),
            is_in_row: outer_state.is_in_row || !is_stretched || style.is_right_to_left,
            is_content_sized: !has_fixed_width && (outer_state.is_content_sized || !is_stretched),
            is_unpainted: outer_state.is_unpainted || self.is_subtree_unpainted(id),
            inline_background_size: None,
        }
    }

    fn is_flex_or_grid_item(&self, id: FrameId) -> bool {
        id != 0 && self.scene.frames.get_style(self.scene.frames[id].get_parent()).has_blockified_children
    }

    fn has_overflow_clip(&self, id: FrameId) -> bool {
        id != self.scene.overflow_owner && !self.scene.frames.get_style(id).get_used_overflow().is_visible()
    }

    /// Whether frame `id` and its descendants paint nothing, whatever its size.
    fn is_subtree_unpainted(&self, id: FrameId) -> bool {
        let style = self.scene.frames.get_style(id);
        let clip = style.clip.as_ref().filter(|_| self.scene.frames[id].layout_mode == LayoutMode::OutOfFlow);
        // The edges of a shape are linear in the size of the box, so two sizes represent all those between them.
        let is_empty_shape = |shape: &Shape| {
            let [min_size, max_size] = [0.0, UNBOUNDED_ERROR].map(|size| {
                let bounds = shape.compute_bounds(Box2D::new(point2(0.0, 0.0), point2(size, size)));
                bounds.unwrap_or(Box2D::UNBOUNDED).get_clamped_size()
            });
            min_size.max(max_size).is_empty()
        };
        style.opacity == 0.0 || clip.into_iter().chain(&style.clip_path).any(is_empty_shape)
    }
}
