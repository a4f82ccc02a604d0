//! Layout of absolutely positioned boxes. <https://drafts.csswg.org/css-position-3/#abspos-layout>

use euclid::point2;

use super::constraints::{ConstraintSpace, HeightMode, WidthMode};
use super::state::Layout;
use crate::css::value::box_model::Size;
use crate::css::value::flex::{Align, FlexDirection};
use crate::frame::{FrameId, FrameKind, LayoutMode};
use crate::geometry::{Box2D, Box2DExt};

impl Layout<'_> {
    /// Lays out the absolutely positioned box `id`. `containing_block` is in the same coordinates as the box's
    /// fragment.
    pub fn lay_out_positioned_box(&mut self, id: FrameId, containing_block: Box2D) {
        let (style, static_rect) = (self.frames.get_style(id), self.fragments[id].rect);
        let [left, right] = [style.left, style.right]
            .map(|inset| inset.map(|inset| inset.resolve_pixels(containing_block.get_clamped_width())));
        let [top, bottom] = [style.top, style.bottom]
            .map(|inset| inset.map(|inset| inset.resolve_pixels(containing_block.get_clamped_height())));
        let margins = style.resolve_margins(containing_block.get_clamped_width());
        let compute_stretch_size = |start: Option<f32>, end: Option<f32>, containing_size: f32, margin_sum: f32| {
            (self.frames[id].kind != FrameKind::Replaced).then_some(containing_size - start? - end? - margin_sum)
        };
        let width = compute_stretch_size(left, right, containing_block.get_clamped_width(), margins.horizontal())
            .filter(|_| style.width == Size::Auto && !style.justify_self.is_positional());
        let height = compute_stretch_size(top, bottom, containing_block.get_clamped_height(), margins.vertical())
            .filter(|_| style.height == Size::Auto && !style.align_self.is_positional());
        let constraints = ConstraintSpace::new(
            containing_block.get_clamped_width(),
            Some(containing_block.get_clamped_height()),
            width.map_or(WidthMode::ShrinkToFit, WidthMode::Fixed),
        );
        let height_mode = height.map_or(HeightMode::Specified, HeightMode::Definite);
        let output = self.lay_out_box(id, ConstraintSpace { height_mode, ..constraints });
        let (static_x_fraction, static_y_fraction) = self.get_static_alignment(id);

        let x = match (
            left.map(|left| containing_block.min.x + left),
            right.map(|right| containing_block.max.x - right - output.width),
        ) {
            (Some(start), Some(end)) if style.margin_left.is_none() && style.margin_right.is_none() => {
                start.max((start + end) / 2.0)
            }
            (Some(start), Some(end)) => {
                let fraction = style.justify_self.get_left_fraction(style.is_right_to_left);
                start + margins.left + fraction * (end - start - margins.horizontal())
            }
            (Some(start), None) => start + margins.left,
            (None, Some(end)) => end - margins.right,
            (None, None) => {
                let free_width = static_rect.get_clamped_width() - output.width - margins.horizontal();
                static_rect.min.x + margins.left + static_x_fraction * free_width
            }
        };
        let y = match (
            top.map(|top| containing_block.min.y + top),
            bottom.map(|bottom| containing_block.max.y - bottom - output.height),
        ) {
            (Some(start), Some(end)) if style.margin_top.is_none() && style.margin_bottom.is_none() => {
                (start + end) / 2.0
            }
            (Some(start), Some(end)) => {
                start + margins.top + style.align_self.get_offset_fraction() * (end - start - margins.vertical())
            }
            (Some(start), None) => start + margins.top,
            (None, Some(end)) => end - margins.bottom,
            (None, None) => {
                let free_height = static_rect.get_clamped_height() - output.height - margins.vertical();
                static_rect.min.y + margins.top + static_y_fraction * free_height
            }
        };
        self.move_box_to(id, point2(x, y));
    }

    /// Returns the fractions of the free space in the static position rectangle that are left of and above the box `id`.
    fn get_static_alignment(&self, id: FrameId) -> (f32, f32) {
        let (frames, style) = (self.frames, self.frames.get_style(id));
        let parent = frames.iter_ancestors(id).skip(1).find(|&id| frames[id].layout_mode != LayoutMode::Contents);
        let parent_style = frames.get_style(parent.unwrap_or(0));
        let is_right_to_left = parent_style.is_right_to_left;
        if !parent_style.display.is_flex_or_grid_container() {
            return (style.justify_self.get_left_fraction(is_right_to_left), style.align_self.get_offset_fraction());
        }
        let align = style.align_self.resolve_auto(parent_style.align_items);
        if parent_style.display.is_grid_container() {
            let justify = style.justify_self.resolve_auto(parent_style.justify_items);
            return (justify.get_left_fraction(is_right_to_left), align.get_offset_fraction());
        }
        let is_reversed =
            matches!(parent_style.flex_direction, FlexDirection::RowReverse | FlexDirection::ColumnReverse);
        let justify = match parent_style.justify_content {
            Align::FlexEnd if is_reversed => Align::Start,
            Align::Stretch | Align::FlexStart | Align::SpaceBetween if is_reversed => Align::End,
            justify => justify,
        };
        match parent_style.flex_direction.is_column() {
            true => (align.get_left_fraction(is_right_to_left), justify.get_offset_fraction()),
            false => (justify.get_left_fraction(is_right_to_left), align.get_offset_fraction()),
        }
    }
}
