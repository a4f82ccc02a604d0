//! Checks that a box neither paints over other content nor moves towards it.

use euclid::point2;

use super::text_extent::ContentExtent;
use super::{AncestorState, ApproximateLayout, CertaintyChecker, require_certainty};
use crate::css::Style;
use crate::css::value::box_model::{Position, Size};
use crate::frame::{FrameId, LayoutMode};
use crate::geometry::{Box2D, Box2DExt, Transform2DExt, VIEWPORT};
use crate::layout::MAX_IGNORED_DISPLACEMENT;
use crate::paint::{ink_overflow, transforms};

/// Paint that is confined to this many square pixels in total hides less than one glyph.
const MAX_HARMLESS_AREA: f32 = 32.0;

impl CertaintyChecker<'_> {
    /// Checks the effects and the displacement of frame `id`. `extent` is that of its border box.
    pub(super) fn check_effects(
        &mut self,
        id: FrameId,
        extent: &ContentExtent,
        outer_state: AncestorState,
        state: AncestorState,
    ) -> Result<(), ApproximateLayout> {
        let (frame, style) = (&self.scene.frames[id], self.scene.frames.get_style(id));
        let rect = self.scene.layout.fragments[id].rect;
        let (is_inline, is_out_of_flow) =
            (frame.layout_mode == LayoutMode::Inline, frame.layout_mode == LayoutMode::OutOfFlow);
        let has_legible_text = extent.legible_bottom.is_some();
        require_certainty(!(has_legible_text && ink_overflow::has_position_dependent_paint(style, rect)))?;
        require_certainty(!(has_legible_text && ink_overflow::has_inexact_filter(style)))?;
        // Whether an ancestor's background covers this text depends on which ancestors are stacking contexts.
        require_certainty(!(has_legible_text && style.z_index.is_some_and(|z_index| z_index < 0)))?;
        self.max_font_size = self.max_font_size.max(style.font_size * style.font_scale);
        // Layout ignores `zoom`.
        require_certainty(style.zoom <= 1.0 && (style.zoom == 1.0 || !has_legible_text))?;

        let margins = style.resolve_margins(outer_state.containing_width);
        let horizontal_overhang = -margins.left.min(0.0) - margins.right.min(0.0);
        let vertical_overhang = if is_inline { 0.0 } else { -margins.top.min(0.0) - margins.bottom.min(0.0) };
        // These negative margins also move the following content.
        let is_beside_others = frame.layout_mode != LayoutMode::Block || self.is_flex_or_grid_item(id);
        if !is_out_of_flow {
            self.add_displacement(vertical_overhang + if is_beside_others { horizontal_overhang } else { 0.0 })?;
        }
        if extent.paint_bottom.is_none() {
            return Ok(());
        }
        if !state.is_unpainted && style.is_visible() {
            self.total_overflowing_alpha += ink_overflow::compute_overflowing_alpha(style);
            self.add_overhang(ink_overflow::compute_ink_overhang(style))?;
        }
        require_certainty(
            self.total_overflowing_alpha <= ink_overflow::MAX_HARMLESS_ALPHA
                && !ink_overflow::has_spreading_effect(style),
        )?;

        // Scrolling moves a sticky box, even from outside the page.
        require_certainty(style.position != Position::Sticky && !has_amplifying_size(style))?;

        // A percentage offset is linear in the size of the container, so it is largest at one of these sizes.
        let [min_size_offset, max_size_offset] =
            [Box2D::zero(), VIEWPORT].map(|container| transforms::compute_position_offset(style, container).abs());
        let offset = min_size_offset.max(max_size_offset);
        let displacement = offset.x + offset.y + if is_beside_others { 0.0 } else { horizontal_overhang };
        let is_displaced =
            is_out_of_flow || (style.is_transformed() && !is_inline) || displacement > MAX_IGNORED_DISPLACEMENT;
        if !is_displaced {
            return self.add_displacement(displacement);
        }
        require_certainty(!has_legible_text && (state.is_unpainted || !has_amplifying_position(style)))?;
        let transform = self.scene.find_displacement(id).ok_or(ApproximateLayout)?;
        let paint_bottom = rect.get_clamped_height().max(extent.paint_bottom.unwrap_or(0.0));
        let local_area = Box2D::new(point2(0.0, 0.0), point2(rect.get_clamped_width(), paint_bottom))
            .inflate(extent.max_content_width + self.max_overhang, extent.height_error + self.max_overhang);
        let area = transform.transform_bounds(local_area);
        if !self.try_ignore_area(area.get_clamped_area()) {
            let has_static_position = is_out_of_flow && style.left.is_none() && style.right.is_none();
            self.displaced_areas.push(
                area.inflate(if outer_state.is_in_row || has_static_position { VIEWPORT.width() } else { 0.0 }, 0.0),
            );
        }
        Ok(())
    }

    pub(super) fn add_overhang(&mut self, overhang: f32) -> Result<(), ApproximateLayout> {
        self.max_overhang = self.max_overhang.max(overhang);
        require_certainty(overhang <= ink_overflow::MAX_HARMLESS_OVERHANG)
    }

    /// Whether paint that is confined to `area` square pixels is too little to hide text.
    pub(super) fn try_ignore_area(&mut self, area: f32) -> bool {
        let is_harmless = self.total_ignored_area + area <= MAX_HARMLESS_AREA;
        if is_harmless {
            self.total_ignored_area += area;
        }
        is_harmless
    }

    fn add_displacement(&mut self, distance: f32) -> Result<(), ApproximateLayout> {
        self.total_displacement += distance;
        require_certainty(self.total_displacement <= MAX_IGNORED_DISPLACEMENT)
    }
}

/// Whether a size in `style` has a percentage outside 0% to 100%, which multiplies the error of the containing block.
fn has_amplifying_size(style: &Style) -> bool {
    [style.width, style.min_width, style.max_width, style.height, style.min_height, style.max_height]
        .iter()
        .any(|size| matches!(size, Size::Length(length) if !(0.0..=1.0).contains(&length.fraction)))
}

/// Whether the insets, margins, paddings or transform in `style` multiply the error of an approximate size.
fn has_amplifying_position(style: &Style) -> bool {
    let insets = [style.left, style.right, style.top, style.bottom];
    let [min_size_matrix, max_size_matrix] =
        [Box2D::zero(), VIEWPORT].map(|rect| transforms::compute_transform(style, None, rect).matrix);
    let [scale_x, skew_y, skew_x, scale_y, ..] = max_size_matrix.to_array().map(f32::abs);
    insets.iter().flatten().any(|inset| inset.fraction.abs() > 1.0)
        || style.resolve_margins(0.0) != style.resolve_margins(VIEWPORT.width())
        || style.resolve_border_padding(0.0) != style.resolve_border_padding(VIEWPORT.width())
        || (scale_x + skew_x).max(scale_y + skew_y) > 1.0
        || (max_size_matrix.m31 - min_size_matrix.m31).abs() > VIEWPORT.width()
        || (max_size_matrix.m32 - min_size_matrix.m32).abs() > VIEWPORT.height()
}
