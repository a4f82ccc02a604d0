//! Detects styles that paint outside their box or line, or differently at each position inside it.
//! <https://drafts.csswg.org/css-overflow-3/#ink>

use crate::css::Style;
use crate::css::value::background::{Image, PaintingArea};
use crate::css::value::effect::{BlendMode, Filter, Shadow};
use crate::css::value::get_list_items;
use crate::geometry::{Box2D, Box2DExt, SideOffsets2D};

/// Ink that extends up to this many pixels beyond its box or line leaves the adjacent text legible.
pub const MAX_HARMLESS_OVERHANG: f32 = 5.0;
/// Outlines and shadows whose alphas sum to at most this value leave the text under them legible.
pub const MAX_HARMLESS_ALPHA: f32 = 0.5;
/// A border up to this many pixels wide hides no text that overflows onto it.
const MAX_HARMLESS_BORDER_WIDTH: f32 = 2.0;
/// The height of the content area of an inline box.
const CONTENT_AREA_HEIGHT_EM: f32 = 1.2;
/// With less line height, glyphs overlap each other.
const MIN_LINE_HEIGHT_EM: f32 = 0.8;
/// A corner with a radius up to this many pixels excludes less than one glyph.
const MAX_HARMLESS_RADIUS: f32 = 16.0;
/// A rounded corner extends inward along the diagonal by less than this fraction of its radius.
const CORNER_INSET_FRACTION: f32 = 1.0 / 3.0;

pub fn compute_line_height(style: &Style) -> f32 {
    style.line_height.to_pixels(style.font_size)
}

/// Includes the whole blur radius, because stacked shadows are opaque over all of it.
pub fn compute_shadow_reach(shadow: &Shadow) -> f32 {
    shadow.offset.x.abs().max(shadow.offset.y.abs()) + shadow.spread + shadow.blur_radius
}

/// Iterates over the reach in pixels and the alpha of the outline and of each box shadow.
fn iter_box_ink(style: &Style) -> impl Iterator<Item = (f32, f32)> {
    let shadows = get_list_items(&style.box_shadows).iter();
    let shadows = shadows.map(|shadow| (compute_shadow_reach(shadow), shadow.color));
    let outline = style.has_outline.then_some((style.outline_width + style.outline_offset.abs(), style.outline_color));
    shadows.chain(outline).map(|(reach, paint)| (reach, style.resolve_paint(paint).alpha))
}

/// Returns the sum of the alphas of the outline and the box shadows that can reach any text.
pub fn compute_overflowing_alpha(style: &Style) -> f32 {
    iter_box_ink(style).filter(|&(reach, _)| reach > MAX_HARMLESS_OVERHANG).map(|(_, alpha)| alpha).sum()
}

/// Returns the largest reach among the outline and the box shadows that stay near the box.
pub fn compute_ink_overhang(style: &Style) -> f32 {
    iter_box_ink(style).map(|(reach, _)| reach).filter(|&reach| reach <= MAX_HARMLESS_OVERHANG).fold(0.0, f32::max)
}

/// Returns the pixels by which the content area of an inline box and its `vertical_edge` reach the adjacent lines.
/// The line height of the container is no bound, because the box can be aligned to an edge of the line.
pub fn compute_line_overhang(style: &Style, vertical_edge: f32) -> f32 {
    let line_height = compute_line_height(style);
    let font_size = style.font_size * style.font_scale;
    if line_height < MIN_LINE_HEIGHT_EM * font_size {
        return f32::MAX;
    }
    (CONTENT_AREA_HEIGHT_EM * font_size - line_height) / 2.0 + vertical_edge
}

pub fn has_thick_border(style: &Style) -> bool {
    let widths = style.get_border_widths();
    widths.top.max(widths.right).max(widths.bottom).max(widths.left) > MAX_HARMLESS_BORDER_WIDTH
}

pub fn has_background(style: &Style) -> bool {
    style.background_image.is_some() || style.resolve_paint(style.background_color).alpha > 0.0
}

/// Whether the box itself paints anything, apart from its content.
pub fn has_box_decorations(style: &Style) -> bool {
    style.is_visible()
        && (has_background(style)
            || !style.get_border_widths().is_zero()
            || style.has_outline
            || style.box_shadows.is_some()
            || style.backdrop_filters.is_some())
}

/// Whether an effect copies or moves the paint of the box by a distance that is not computed.
pub fn has_spreading_effect(style: &Style) -> bool {
    let is_spreading_filter = |filter: &Filter| match *filter {
        Filter::Blur(radius) => radius > MAX_HARMLESS_OVERHANG,
        Filter::DropShadow | Filter::Unknown => true,
        _ => false,
    };
    style.has_offset_path
        || style.has_thick_decoration
        || get_list_items(&style.filters).iter().any(is_spreading_filter)
}

/// Whether a filter blurs, or amplifies rounding errors and antialiasing, so that the computed contrast is unreliable.
pub fn has_inexact_filter(style: &Style) -> bool {
    get_list_items(&style.filters).iter().any(|filter| match *filter {
        Filter::Blur(radius) => radius > 0.0,
        Filter::Linear(slope, _) => slope.abs() > 1.0,
        Filter::ColorMatrix(rows) => rows.as_flattened().iter().any(|entry| !(0.0..=1.0).contains(entry)),
        _ => false,
    })
}

/// Whether the background or the clip of the box `rect` differs between positions in its content box.
pub fn has_position_dependent_paint(style: &Style, rect: Box2D) -> bool {
    let is_tiled = style.background_sizes.is_some() || style.background_repeats.is_some();
    let is_varying_image = |image: &Image| match image {
        Image::Gradient(_) => true,
        Image::Embedded(..) => is_tiled,
        Image::Unknown => false,
    };
    style.mask.is_some()
        || style.blend != BlendMode::Normal
        || style.clip_path.is_some()
        || style.backdrop_filters.is_some()
        || get_list_items(&style.background_image).iter().any(is_varying_image)
        || (style.background_clip == PaintingArea::Text && has_background(style))
        || (style.background_clip == PaintingArea::ContentBox && style.is_scroll_container() && has_background(style))
        || ((has_background(style) || has_thick_border(style) || !style.get_used_overflow().is_visible())
            && can_corners_reach_content(style, rect))
}

fn can_corners_reach_content(style: &Style, rect: Box2D) -> bool {
    let (size, borders) = (rect.get_clamped_size(), style.get_border_widths());
    let max_side = size.width.max(size.height);
    let corners = [
        style.border_top_left_radius,
        style.border_top_right_radius,
        style.border_bottom_right_radius,
        style.border_bottom_left_radius,
    ];
    let radii = corners.as_flattened().iter().map(|radius| radius.resolve_pixels(max_side));
    let get_min_side = |sides: SideOffsets2D| sides.left.min(sides.right).min(sides.top).min(sides.bottom);
    let inner_radius = radii.fold(0.0, f32::max).min(max_side) - get_min_side(borders);
    let min_padding = get_min_side(style.resolve_border_padding(0.0) - borders);
    // The corners of the content box are rounded too, and the padding does not separate them from the content.
    let inset_fraction = if style.background_clip == PaintingArea::ContentBox { 1.0 } else { CORNER_INSET_FRACTION };
    inner_radius > MAX_HARMLESS_RADIUS + min_padding / inset_fraction
}
