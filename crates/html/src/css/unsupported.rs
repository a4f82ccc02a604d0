//! The neutral values and the preconditions of unsupported properties.

use cssparser::Parser;

use super::style::Style;
use super::value::background::Image;
use super::value::box_model::{Display, Float, Overflow, Position};
use super::value::parsing::{consume_any_keyword, expect_any_keyword};
use super::value::{self, ParseContext, ParseResult, get_list_items, math, require_valid, shape};
use crate::certainty::EffectScopes;

/// Synthesized small capitals and the `sups` font feature scale glyphs by at least this factor.
const MIN_GLYPH_SCALE: f32 = 0.6;
/// A wider SVG stroke or gap rule can cover a word.
const MAX_THIN_STROKE_WIDTH: f32 = 4.0;
/// A generated string with more characters can displace or cover a word.
const MAX_SHORT_STRING_LENGTH: usize = 3;

/// Returns whether an unsupported property has any effect on an element with the given style.
pub type Precondition = fn(&Style) -> bool;

/// The values of an unsupported property that cannot hide text. Each must be valid in Chromium, because it overrides
/// earlier declarations.
#[derive(Clone, Copy)]
pub enum NeutralValues {
    /// The initial value and these values, separated by `|`.
    Listed(&'static str),
    /// The initial value and the values that the function accepts.
    Parsed(fn(&mut Parser, &ParseContext) -> ParseResult<()>),
    /// Not even the initial value, which overrides part of a supported property or an attribute.
    Never,
}

impl NeutralValues {
    pub fn contains(self, text: &str, context: &ParseContext) -> bool {
        match self {
            Self::Listed(values) => {
                // Substitution separates tokens with empty comments.
                let words = text.split("/**/").flat_map(str::split_ascii_whitespace);
                values.split('|').any(|value| {
                    let mut words = words.clone();
                    value
                        .split(' ')
                        .all(|expected| words.next().is_some_and(|word| word.eq_ignore_ascii_case(expected)))
                        && words.next().is_none()
                })
            }
            Self::Parsed(parse) => value::parse_entire_text(text, |input| parse(input, context)).is_ok(),
            Self::Never => false,
        }
    }
}

pub fn is_long_string(text: &str) -> bool {
    text.chars().nth(MAX_SHORT_STRING_LENGTH).is_some()
}

pub fn parse_short_quotes(input: &mut Parser, _: &ParseContext) -> ParseResult<()> {
    if consume_any_keyword(input, &["auto", "none"]) {
        return Ok(());
    }
    loop {
        for _ in 0..2 {
            require_valid(!is_long_string(input.expect_string()?))?;
        }
        if input.is_exhausted() {
            return Ok(());
        }
    }
}

/// Accepts offsets that keep an underline between its own line and the next.
pub fn parse_small_underline_offset(input: &mut Parser, context: &ParseContext) -> ParseResult<()> {
    if consume_any_keyword(input, &["auto"]) {
        return Ok(());
    }
    let offset = math::parse_font_relative_pixels(input, context)?;
    require_valid((-0.15..=0.6).contains(&(offset / context.get_compute_context().font_size)))
}

pub fn parse_small_baseline_shift(input: &mut Parser, context: &ParseContext) -> ParseResult<()> {
    if consume_any_keyword(input, &["baseline", "sub", "super"]) {
        return Ok(());
    }
    let shift = math::parse_font_relative_pixels(input, context)?;
    require_valid(shift.abs() <= context.get_compute_context().font_size / 2.0)
}

pub fn parse_legible_size_adjustment(input: &mut Parser, context: &ParseContext) -> ParseResult<()> {
    require_valid(consume_any_keyword(input, &["auto", "none"]) || math::parse_percentage(input, context)? >= 0.8)
}

/// Accepts a `perspective-origin` inside the box, which moves the content by a bounded distance.
pub fn parse_inner_origin(input: &mut Parser, context: &ParseContext) -> ParseResult<()> {
    let origin = shape::parse_position(input, context)?;
    if origin != shape::CENTER {
        context.add_unsupported_scopes(EffectScopes::UNBOUNDED);
    }
    require_valid(
        origin.iter().all(|coordinate| coordinate.pixels == 0.0 && (0.0..=1.0).contains(&coordinate.fraction)),
    )
}

/// Accepts the values of `unicode-bidi` that do not reverse left-to-right text.
pub fn parse_bidi_embedding(input: &mut Parser, context: &ParseContext) -> ParseResult<()> {
    if consume_any_keyword(input, &["normal", "embed", "isolate", "-webkit-isolate"]) {
        return Ok(());
    }
    context.add_unsupported_scopes(EffectScopes::UNBOUNDED);
    expect_any_keyword(input, &["plaintext", "-webkit-plaintext"])
}

/// Accepts `none` for a gap rule. A rule wider than `MAX_THIN_STROKE_WIDTH` also adds `EffectScopes::COVER`.
pub fn parse_absent_rule(input: &mut Parser, context: &ParseContext) -> ParseResult<()> {
    if consume_any_keyword(input, &["none"]) {
        return Ok(());
    }
    while !input.is_exhausted() {
        match input.try_parse(|input| math::parse_pixels(input, context)) {
            Ok(width) if width > MAX_THIN_STROKE_WIDTH => context.add_unsupported_scopes(EffectScopes::COVER),
            Ok(_) => {}
            Err(_) => _ = input.next()?,
        }
    }
    value::reject_value()
}

pub fn is_any_element(_: &Style) -> bool {
    true
}

pub fn has_animation(style: &Style) -> bool {
    get_list_items(&style.animation_names).iter().any(|name| !name.is_empty())
}

pub fn has_gradient(style: &Style) -> bool {
    get_list_items(&style.background_image).iter().any(|image| !matches!(image, Image::Unknown))
}

pub fn has_mask(style: &Style) -> bool {
    style.mask.is_some()
}

pub fn has_perspective(style: &Style) -> bool {
    style.perspective.is_some()
}

pub fn has_corner_radius(style: &Style) -> bool {
    style.get_clipping_radii().is_some()
}

pub fn has_small_font(style: &Style) -> bool {
    is_illegible_if_scaled(style.font_size * style.font_scale)
}

/// Returns whether small capitals or superscript glyphs would be too small to read at `font_size`.
pub fn is_illegible_if_scaled(font_size: f32) -> bool {
    font_size * MIN_GLYPH_SCALE < super::style::MIN_FONT_SIZE
}

pub fn has_wide_stroke(style: &Style) -> bool {
    style.stroke_width.fraction > 0.0 || style.stroke_width.pixels > MAX_THIN_STROKE_WIDTH
}

pub fn has_stroke(style: &Style) -> bool {
    style.resolve_paint(style.stroke).alpha > 0.0
}

pub fn has_overflow_clip(style: &Style) -> bool {
    let overflow = style.get_used_overflow();
    overflow.x == Overflow::Clip || overflow.y == Overflow::Clip
}

pub fn is_floated(style: &Style) -> bool {
    style.float != Float::None
}

pub fn is_absolutely_positioned(style: &Style) -> bool {
    matches!(style.position, Position::Absolute | Position::Fixed)
}

/// `-webkit-box` has the same computed value as `flow-root`.
pub fn may_be_legacy_box(style: &Style) -> bool {
    matches!(style.display, Display::FlowRoot | Display::InlineBox)
}

pub fn is_right_to_left(style: &Style) -> bool {
    style.is_right_to_left
}
