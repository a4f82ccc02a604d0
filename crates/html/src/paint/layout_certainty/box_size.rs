//! Checks that content fits its box, or overflows where that is harmless.

use super::text_extent::{ContentExtent, UNBOUNDED_ERROR};
use super::{AncestorState, ApproximateLayout, CertaintyChecker, SCROLLBAR_WIDTH, require_certainty};
use crate::css::Style;
use crate::css::value::box_model::{Containment, Display, Overflow, Size};
use crate::css::value::flex::{Align, FlexDirection};
use crate::frame::FrameId;
use crate::geometry::{Box2DExt, VIEWPORT};

/// The pixels by which content may exceed its box, to absorb rounding errors.
const OVERFLOW_TOLERANCE: f32 = 1.0;
/// A smaller scroll container may have no room for text beside its scrollbars.
const MIN_SCROLLER_HEIGHT: f32 = 36.0;
const MIN_SCROLLER_WIDTH: f32 = 100.0;

impl CertaintyChecker<'_> {
    /// Checks that the content of frame `id` fits its width, and converts the widths in `extent` to its border box.
    pub(super) fn check_width(
        &mut self,
        id: FrameId,
        extent: &mut ContentExtent,
        outer_state: AncestorState,
        state: AncestorState,
    ) -> Result<(), ApproximateLayout> {
        let style = self.scene.frames.get_style(id);
        let width = self.scene.layout.fragments[id].rect.get_clamped_width();
        // Layout does not transfer a height to the width through `aspect-ratio`.
        let has_height = [style.height, style.min_height, style.max_height].iter().any(|&size| size != Size::Auto);
        require_certainty(style.aspect_ratio.is_none() || !has_height || matches!(style.width, Size::Length(_)))?;
        let edge_width = width - state.containing_width;
        // A containing block that is sized by its content can be as narrow as that content.
        let percentage_basis = if outer_state.is_content_sized {
            extent.min_content_width + edge_width
        } else {
            outer_state.containing_width
        };
        let has_cyclic_edges = outer_state.is_content_sized
            && (style.resolve_border_padding(0.0) != style.resolve_border_padding(VIEWPORT.width())
                || style.resolve_margins(0.0) != style.resolve_margins(VIEWPORT.width()));
        let has_cyclic_indent = state.is_content_sized && style.text_indent.fraction != 0.0;
        let resolve_limit = |size: Size| {
            let pixels = size.resolve_pixels(Some(percentage_basis))?;
            Some(if style.is_border_box { pixels - edge_width } else { pixels })
        };
        let specified_width = resolve_limit(style.width).filter(|_| !style.display.is_table_or_internal());
        let can_shrink = match self.is_flex_or_grid_item(id) {
            true => style.min_width != Size::Auto || style.is_scroll_container(),
            false => self.has_float && style.is_scroll_container() && specified_width.is_none(),
        } || (state.is_content_sized && style.get_containment() != Containment::NONE);
        let width_limits = [
            specified_width,
            resolve_limit(style.max_width),
            (!state.is_content_sized).then_some(state.containing_width),
            (can_shrink || has_cyclic_edges || has_cyclic_indent).then_some(0.0),
        ];
        let width_limit = width_limits.into_iter().flatten().fold(f32::MAX, f32::min);
        let overflow = if self.has_overflow_clip(id) { style.get_used_overflow().x } else { Overflow::Visible };
        let gutter_width = if overflow == Overflow::Visible { 0.0 } else { state.gutter_width };
        let overflow_width = extent.min_content_width + gutter_width - width_limit;
        if overflow_width > OVERFLOW_TOLERANCE {
            let has_rightward_overflow = !self.has_float && has_start_alignment(style);
            let is_scrollable = has_rightward_overflow
                && width_limit - gutter_width >= MIN_SCROLLER_WIDTH
                && self.scene.is_user_scrollable_box(id);
            match overflow {
                Overflow::Visible => {
                    require_certainty(
                        extent.paint_bottom.is_none()
                            || (has_rightward_overflow && !state.is_enclosed && !state.is_in_row),
                    )?;
                }
                Overflow::Scroll if is_scrollable => self.has_scrolled_text = true,
                _ => require_certainty(extent.legible_bottom.is_none())?,
            }
            self.max_position_error.x = self.max_position_error.x.max(overflow_width);
        }
        if overflow == Overflow::Visible && extent.legible_bottom.is_some() && !state.is_content_sized {
            self.page_width =
                self.page_width.max(extent.min_content_width + self.scene.frames.viewport.width() - width_limit);
        }
        if overflow != Overflow::Visible && !state.is_content_sized {
            extent.min_content_width = extent.min_content_width.min(width_limit.max(0.0));
        }
        if self.can_have_max_content_width(id) {
            extent.min_content_width = extent.min_content_width.max(extent.max_content_width);
        }
        if style.flex_shrink < 1.0 && self.is_flex_row_item(id) {
            extent.min_content_width = extent.min_content_width.max(resolve_limit(style.flex_basis).unwrap_or(0.0));
        }
        let is_bounded = specified_width.is_some();
        let min_width = if is_bounded { state.containing_width } else { resolve_limit(style.min_width).unwrap_or(0.0) };
        // In quirks mode, the `width` of a cell with `nowrap` is also its minimum.
        let is_width_required = style.display != Display::Cell || (self.scene.dom.is_quirks_mode && !style.can_wrap);
        let table_width = resolve_limit(style.width).filter(|_| is_width_required).unwrap_or(0.0);
        extent.min_content_width = extent.min_content_width.max(min_width).max(table_width) + edge_width;
        extent.max_content_width = (extent.max_content_width + edge_width).max(extent.min_content_width);
        Ok(())
    }

    fn is_flex_row_item(&self, id: FrameId) -> bool {
        let parent_style = self.scene.frames.get_style(self.scene.frames[id].get_parent());
        self.is_flex_or_grid_item(id)
            && matches!(parent_style.flex_direction, FlexDirection::Row | FlexDirection::RowReverse)
    }

    /// Whether the box `id` can keep its max-content width in a narrower container.
    fn can_have_max_content_width(&self, id: FrameId) -> bool {
        let style = self.scene.frames.get_style(id);
        let has_content_basis = style.flex_basis != Size::Auto || style.width.resolve_pixels(None).is_none();
        style.width.is_intrinsic()
            || (style.flex_shrink < 1.0
                && has_content_basis
                && style.flex_basis.resolve_pixels(None).is_none()
                && self.is_flex_row_item(id))
    }

    /// Checks that the content of frame `id` fits its height, and removes from `extent` what the box clips.
    pub(super) fn check_height(
        &mut self,
        id: FrameId,
        extent: &mut ContentExtent,
        state: AncestorState,
    ) -> Result<(), ApproximateLayout> {
        let (frames, style) = (self.scene.frames, self.scene.frames.get_style(id));
        let height = self.scene.layout.fragments[id].rect.get_clamped_height();
        let has_fixed_height = matches!(style.height, Size::Length(_))
            || (style.flex_basis != Size::Auto
                && (style.min_height != Size::Auto || (style.is_scroll_container() && !self.is_flex_row_item(id)))
                && self.is_flex_or_grid_item(id))
            || style.aspect_ratio.is_some()
            || style.line_clamp.is_some()
            || style.get_containment().intersects(Containment::HEIGHT);
        if style.display.is_table_or_internal() || !(has_fixed_height || matches!(style.max_height, Size::Length(_))) {
            return Ok(());
        }
        let max_height = style.max_height.resolve_pixels(None).filter(|_| !has_fixed_height).unwrap_or(0.0);
        let bottom_edge = if self.has_overflow_clip(id) { style.get_border_widths().bottom } else { 0.0 };
        // In a wider font, a line that layout places beside a preceding float moves below it.
        let is_beside_float = self.has_float && !style.is_scroll_container();
        let is_error_bounded = style.align_content == Align::Stretch && !is_beside_float;
        let height_error = if is_error_bounded { extent.height_error } else { UNBOUNDED_ERROR };
        let has_scrollbar = self.has_overflow_clip(id) && style.get_used_overflow().x == Overflow::Scroll;
        let scrollbar_height = if has_scrollbar { SCROLLBAR_WIDTH } else { 0.0 };
        let height_limit = height.max(max_height) - bottom_edge + OVERFLOW_TOLERANCE;
        let is_bottom_contained =
            |bottom: Option<f32>| bottom.is_none_or(|bottom| bottom + height_error <= height_limit);
        let is_text_contained = is_bottom_contained(extent.legible_bottom.map(|bottom| bottom + scrollbar_height));
        let overflow = if self.has_overflow_clip(id) { style.get_used_overflow().y } else { Overflow::Visible };
        // Flex items can overflow upward, where no scrolling reaches them.
        let is_flow = !style.display.is_flex_or_grid_container() && style.align_content == Align::Stretch;
        require_certainty(match overflow {
            Overflow::Visible => {
                let is_last = frames[id].get_subtree_end() == frames.entries.len();
                is_bottom_contained(extent.paint_bottom)
                    || (is_last && is_flow && !state.is_enclosed && !state.is_in_row)
            }
            Overflow::Scroll if is_flow && style.height.resolve_pixels(None).or(Some(max_height)) > Some(0.0) => {
                self.has_scrolled_text = true;
                is_text_contained || (height_limit >= MIN_SCROLLER_HEIGHT && self.scene.is_user_scrollable_box(id))
            }
            _ => is_text_contained,
        })?;
        if overflow != Overflow::Visible {
            let width = self.scene.layout.fragments[id].rect.get_clamped_width().max(extent.min_content_width);
            let is_area_negligible = self.try_ignore_area(height.max(max_height) * width);
            extent.paint_bottom =
                extent.paint_bottom.filter(|_| !is_area_negligible).map(|bottom| bottom.min(height_limit));
            extent.legible_bottom = extent.legible_bottom.map(|bottom| bottom.min(height_limit));
            if style.height.resolve_pixels(None).is_some() || max_height > 0.0 && height >= max_height {
                extent.height_error = 0.0;
            }
            extent.height_error = extent.height_error.min(if has_fixed_height { f32::MAX } else { height_limit });
        } else if style.height.resolve_pixels(None).is_some()
            && is_bottom_contained(extent.paint_bottom)
            && !is_beside_float
        {
            extent.height_error = 0.0;
        }
        Ok(())
    }
}

/// Whether content that is too wide for a box with `style` overflows only to the right.
fn has_start_alignment(style: &Style) -> bool {
    !style.is_right_to_left
        && (!style.display.is_flex_or_grid_container()
            || (style.flex_direction == FlexDirection::Row && style.justify_content.get_offset_fraction() == 0.0))
}
