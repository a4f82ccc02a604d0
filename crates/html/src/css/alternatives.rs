//! Evaluates a style that an element may have, but that layout and paint do not use.

use super::pseudo::PseudoElement;
use super::style::Style;
use super::value::box_model::{Position, Size};
use super::value::effect::{Filter, Shadow};
use super::value::math::Length;
use super::value::text::ContentItem;
use super::value::{Rgba, get_list_items};
use crate::certainty::{EffectScopes, Support};
use crate::geometry::Size2D;

/// Bounds within which a value cannot hide text. They are stricter than those of paint, which has the context.
const MIN_ALPHA: f32 = 0.3;
const MIN_FONT_SIZE: f32 = 8.0;
const MIN_SCALE: f32 = 0.5;
const MIN_COLOR_DISTANCE: f32 = 0.2;
const MAX_OFFSET_PIXELS: f32 = 400.0;
/// The size up to which a scrollbar, shadow, outline or spacing is an ordinary decoration.
const MAX_DECORATION_PIXELS: f32 = 40.0;
/// The font size of a large drop cap, relative to that of its paragraph.
const MAX_FIRST_LETTER_SCALE: f32 = 8.0;
const MAX_MARKER_SCALE: f32 = 2.5;
const MAX_MARKER_BYTES: usize = 16;
const DEFAULT_SCROLLBAR_PIXELS: f32 = 15.0;

/// Returns whether `style` could hide text that is legible with `reference`, by itself or on a plain background.
pub fn may_hide_text(style: &Style, reference: &Style) -> bool {
    let is_text_hidden = |style: &Style| {
        style.is_hidden_by_style()
            || style.opacity < MIN_ALPHA
            || style.font_size * style.font_scale * style.zoom < MIN_FONT_SIZE
            || style.has_text_security
            || style.letter_spacing < -0.2 * style.font_size
            || style.is_scroll_container() && [style.width, style.max_width].into_iter().any(is_below_min_size)
    };
    let is_legible_filter = |filter: &Filter| matches!(filter, Filter::DropShadow | Filter::ColorMatrix(_));
    is_text_hidden(style) && !is_text_hidden(reference)
        || may_lose_contrast(style, reference)
        || has_large_displacement(style) && !has_large_displacement(reference)
        || style.clip.is_some() && style.clip != reference.clip
        || style.clip_path.is_some() && style.clip_path != reference.clip_path
        || style.mask.is_some() && reference.mask.is_none()
        || style.blend != reference.blend
        || style.filters != reference.filters && !get_list_items(&style.filters).iter().all(is_legible_filter)
}

fn is_below_min_size(size: Size) -> bool {
    size.resolve_pixels(Some(MAX_OFFSET_PIXELS)).is_some_and(|pixels| pixels < MIN_FONT_SIZE)
}

fn may_lose_contrast(style: &Style, reference: &Style) -> bool {
    let get_colors = |style: &Style| (style.resolve_paint(style.text_fill_color), style.compute_mean_background());
    let ((color, background), (reference_color, reference_background)) = (get_colors(style), get_colors(reference));
    if (color, background) == (reference_color, reference_background) {
        return style.fill != reference.fill || style.fill_opacity < reference.fill_opacity.min(MIN_ALPHA);
    }
    // The backdrop is unknown here. Text that was legible on it is assumed to have had the opposite lightness.
    let is_light_text = reference_color.compute_distance(Rgba::WHITE) < reference_color.compute_distance(Rgba::BLACK);
    let backdrop = background.composite_over(Rgba::get_canvas_color(is_light_text));
    color.alpha < MIN_ALPHA || color.composite_over(backdrop).compute_distance(backdrop) < MIN_COLOR_DISTANCE
}

/// Returns whether `style` exceeds `MAX_OFFSET_PIXELS`, scales below `MIN_SCALE` or mirrors the box.
fn has_large_displacement(style: &Style) -> bool {
    let exceeds_max_offset = |length: Length| length.pixels.abs() > MAX_OFFSET_PIXELS || length.fraction.abs() > 1.0;
    let insets = [style.top, style.right, style.bottom, style.left].into_iter().flatten();
    let margins = [style.margin_top, style.margin_left].into_iter().flatten();
    let transform_lists = [&style.transform, &style.translate, &style.rotate, &style.scale];
    let matrices = transform_lists
        .into_iter()
        .flat_map(get_list_items)
        .map(|operation| operation.resolve_matrix(Size2D::splat(MAX_OFFSET_PIXELS)));
    let matrix = matrices.reduce(|outer, inner| inner.then(&outer));
    insets.filter(|_| style.is_positioned()).chain(margins).chain([style.text_indent]).any(exceeds_max_offset)
        || matrix.is_some_and(|matrix| {
            let area_scale = matrix.m11 * matrix.m22 - matrix.m12 * matrix.m21;
            area_scale < MIN_SCALE * MIN_SCALE || matrix.m41.abs().max(matrix.m42.abs()) > MAX_OFFSET_PIXELS
        })
}

/// Returns whether `style` could paint over other boxes where `reference` does not.
pub fn may_cover_text(style: &Style, reference: &Style) -> bool {
    let is_overlay = |style: &Style| {
        matches!(style.position, Position::Absolute | Position::Fixed)
            && !style.is_hidden_by_style()
            && style.compute_mean_background().alpha > MIN_ALPHA
    };
    is_overlay(style) && !is_overlay(reference) || has_large_ink_overflow(style) && !has_large_ink_overflow(reference)
}

fn has_large_ink_overflow(style: &Style) -> bool {
    let is_large_shadow =
        |shadow: &Shadow| !shadow.is_inset && shadow.offset.length() + shadow.spread > MAX_DECORATION_PIXELS;
    get_list_items(&style.box_shadows).iter().chain(get_list_items(&style.text_shadows)).any(is_large_shadow)
        || style.has_outline && style.outline_width > MAX_DECORATION_PIXELS
        || style.text_stroke_width > MAX_DECORATION_PIXELS / 4.0
}

/// Returns the largest margin, or sum of border and padding, of any side.
fn measure_largest_edge(style: &Style) -> f32 {
    let edges = [style.resolve_margins(MAX_OFFSET_PIXELS), style.resolve_border_padding(MAX_OFFSET_PIXELS)];
    edges.into_iter().flat_map(|edge| [edge.top, edge.right, edge.bottom, edge.left]).map(f32::abs).fold(0.0, f32::max)
}

/// Returns the scopes in which `pseudo_element`, with `style`, could hide text. `origin` is the style of its element.
pub fn assess_pseudo_element(pseudo_element: PseudoElement, style: &Style, origin: &Style) -> EffectScopes {
    let Support::Unsupported(scopes) = pseudo_element.get_support() else { return EffectScopes::empty() };
    let inherited_style = Style::from_inherited(origin.inherited.clone());
    let exceeds_size = |limit: f32| {
        let sizes = [style.width, style.height, style.min_width, style.min_height];
        sizes.into_iter().any(|size| size.resolve_pixels(Some(limit)).is_some_and(|pixels| pixels > limit))
    };
    let has_large_spacing = [style.letter_spacing, style.word_spacing] != [origin.letter_spacing, origin.word_spacing]
        && style.letter_spacing.abs().max(style.word_spacing.abs()) > MAX_DECORATION_PIXELS;
    let exceeds_decoration_limits = |max_scale: f32| {
        style.font_size > max_scale * origin.font_size
            || style.line_height.to_pixels(style.font_size) > 2.0 * max_scale * origin.font_size
            || style.baseline_shift.abs() > MAX_DECORATION_PIXELS
            || measure_largest_edge(style) > MAX_DECORATION_PIXELS
            || has_large_spacing
            || may_cover_text(style, &inherited_style)
    };
    let has_long_content = || {
        let measure_item = |item: &ContentItem| match item {
            ContentItem::Text(text) => text.len(),
            ContentItem::Attribute(_) | ContentItem::Image => MAX_MARKER_BYTES + 1,
            _ => 1,
        };
        get_list_items(&style.content).iter().map(measure_item).sum::<usize>() > MAX_MARKER_BYTES
    };
    let may_affect_visibility = match pseudo_element {
        PseudoElement::FirstLetter => {
            may_hide_text(style, &inherited_style) || exceeds_decoration_limits(MAX_FIRST_LETTER_SCALE)
        }
        // Paint checks the color and the minimum size of a first line, but not its background.
        PseudoElement::FirstLine => {
            exceeds_decoration_limits(MAX_MARKER_SCALE)
                || style.letter_spacing < origin.letter_spacing.min(-0.2 * style.font_size)
                || style.compute_mean_background().alpha > 0.0 && may_lose_contrast(style, &inherited_style)
        }
        PseudoElement::Marker if has_long_content() => return EffectScopes::LAYOUT,
        PseudoElement::Marker => exceeds_decoration_limits(MAX_MARKER_SCALE),
        PseudoElement::Scrollbar => exceeds_size(MAX_DECORATION_PIXELS),
        PseudoElement::ControlText => {
            may_hide_text(style, &inherited_style) || exceeds_decoration_limits(MAX_MARKER_SCALE)
        }
        PseudoElement::ControlPart | PseudoElement::ScrollControl => {
            exceeds_decoration_limits(MAX_MARKER_SCALE)
                || exceeds_size(MAX_OFFSET_PIXELS / 4.0)
                || has_large_displacement(style) && !has_large_displacement(&inherited_style)
        }
        _ => true,
    };
    let has_unsupported_text_style = style.unsupported_scopes.contains(EffectScopes::SUBTREE)
        && matches!(pseudo_element, PseudoElement::FirstLetter | PseudoElement::FirstLine);
    if may_affect_visibility || has_unsupported_text_style {
        scopes
    } else if !style.unsupported_scopes.is_empty() {
        EffectScopes::UNBOUNDED
    } else if pseudo_element == PseudoElement::FirstLetter
        && (style.font_size > origin.font_size || measure_largest_edge(style) > 0.0)
    {
        EffectScopes::LAYOUT
    } else if has_uncomputed_effect(pseudo_element, style, origin) {
        EffectScopes::UNBOUNDED
    } else {
        EffectScopes::empty()
    }
}

/// Returns whether `pseudo_element` moves or paints anything that layout and paint do not compute.
fn has_uncomputed_effect(pseudo_element: PseudoElement, style: &Style, origin: &Style) -> bool {
    let get_metrics = |style: &Style| {
        let spacing = [style.letter_spacing, style.word_spacing, style.text_stroke_width];
        (style.font, style.font_size * style.font_scale, style.line_height, spacing)
    };
    match pseudo_element {
        // The inline descendants on the first line inherit from it, including custom properties.
        PseudoElement::FirstLine => true,
        PseudoElement::Scrollbar => {
            [style.width, style.height, style.min_width, style.min_height].into_iter().any(|size| {
                size.resolve_pixels(Some(MAX_OFFSET_PIXELS)).is_some_and(|pixels| pixels > DEFAULT_SCROLLBAR_PIXELS)
            })
        }
        _ => {
            get_metrics(style) != get_metrics(origin)
                || style.baseline_shift != 0.0
                || style.box_shadows.is_some()
                || style.has_outline
                || style.text_shadows != origin.text_shadows
                || style.content.is_some()
                || measure_largest_edge(style) > 0.0
        }
    }
}
