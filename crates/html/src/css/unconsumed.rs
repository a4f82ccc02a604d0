//! Computed values that layout and paint do not read.

use super::style::{MIN_FONT_SIZE, Style};
use super::unsupported::is_long_string;
use super::value::box_model::{Containment, Overflow, Position, Size};
use super::value::font::Font;
use super::value::fragmentation::{ListStyleType, OverflowWrap, TextTransform, WordBreak};
use crate::certainty::EffectScopes;

/// With less `word-spacing`, adjacent words overlap by more than a letter.
const MIN_WORD_SPACING_EM: f32 = -0.75;
/// The line-through of a larger font is thick enough to cover a descendant's smaller text.
const MAX_LINE_THROUGH_FONT_SIZE: f32 = 64.0;
/// Chromium's default font size for `monospace`, relative to that for other families.
const MONOSPACE_SIZE_RATIO: f32 = 13.0 / 16.0;
/// Scaling an offset up to this size by `MONOSPACE_SIZE_RATIO` moves text by at most two characters.
const MAX_MONOSPACE_OFFSET_PIXELS: f32 = 80.0;

impl Style {
    /// Returns whether the smaller default size of `monospace`, which `em` lengths here ignore, could hide text.
    fn may_depend_on_default_font_size(&self) -> bool {
        let edges = [self.resolve_margins(0.0), self.resolve_border_padding(0.0)];
        let insets = [self.top, self.right, self.bottom, self.left].into_iter().flatten();
        let offsets = insets.chain([self.text_indent]).map(|length| length.pixels);
        let mut lengths =
            edges.into_iter().flat_map(|edge| [edge.top, edge.right, edge.bottom, edge.left]).chain(offsets);
        lengths.any(|pixels| pixels.abs() > MAX_MONOSPACE_OFFSET_PIXELS)
            || self.is_transformed()
            || (MIN_FONT_SIZE..MIN_FONT_SIZE / MONOSPACE_SIZE_RATIO).contains(&self.font_size)
    }

    /// Returns the text that such values could hide. Remove a line once layout or paint reads its value.
    pub fn find_unconsumed_scopes(&self) -> EffectScopes {
        const LAYOUT: EffectScopes = EffectScopes::LAYOUT;
        const UNBOUNDED: EffectScopes = EffectScopes::UNBOUNDED;
        let is_clipping = [self.overflow_x, self.overflow_y]
            .iter()
            .any(|overflow| matches!(overflow, Overflow::Hidden | Overflow::Clip));
        let has_size_containment = self.get_containment().intersects(Containment::SIZE);
        let is_out_of_flow = matches!(self.position, Position::Absolute | Position::Fixed);
        let grid_lines = [&self.grid_row, &self.grid_row_end, &self.grid_column, &self.grid_column_end];
        let entries = [
            (self.font == Font::Monospace && self.may_depend_on_default_font_size(), UNBOUNDED),
            (self.word_break == WordBreak::KeepAll, UNBOUNDED),
            (is_clipping && self.word_break != WordBreak::Normal, UNBOUNDED),
            (is_clipping && self.overflow_wrap != OverflowWrap::Normal, UNBOUNDED),
            (is_clipping && self.text_transform != TextTransform::None, UNBOUNDED),
            (is_clipping && self.has_ellipsis, UNBOUNDED),
            (self.word_spacing < MIN_WORD_SPACING_EM * self.font_size, EffectScopes::OWN_TEXT),
            (self.declares_line_through && self.font_size > MAX_LINE_THROUGH_FONT_SIZE, UNBOUNDED),
            (self.justify_self.is_positional(), UNBOUNDED),
            (self.justify_items.is_positional() && !self.display.is_flex_or_grid_container(), UNBOUNDED),
            (self.min_width.is_intrinsic() || self.max_width.is_intrinsic(), UNBOUNDED),
            (self.height != Size::Auto && (self.min_height.is_intrinsic() || self.max_height.is_intrinsic()), LAYOUT),
            // The grid area would be the containing block.
            (is_out_of_flow && grid_lines.iter().any(|line| line.is_some()), LAYOUT),
            (has_size_containment && self.contain_intrinsic_width.is_some(), UNBOUNDED),
            (matches!(&self.list_style_type, ListStyleType::Text(text) if is_long_string(text)), LAYOUT),
            (self.is_marker_inside && self.has_marker_image, LAYOUT),
        ];
        entries.into_iter().filter(|(is_set, _)| *is_set).map(|(_, scopes)| scopes).collect()
    }
}
