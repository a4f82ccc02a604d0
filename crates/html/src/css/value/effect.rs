//! Values for opacity, filters, blend modes and shadows, and their effect on a color.

use cssparser::Parser;
use euclid::vec2;

use super::color::{self, Paint};
use super::context::ParseContext;
use super::math;
use super::parsing::{
    ParseResult, consume_keyword, parse_function, parse_into_slot, parse_keyword_or, parse_optional_value,
    parse_space_separated, peek_any_keyword, reject_value, require_valid,
};
use super::rgba::Rgba;
use super::shared_list::SharedList;
use crate::certainty::EffectScopes;
use crate::geometry::Vector2D;

/// Prevents division by zero in `color-dodge` and `color-burn`.
const MIN_BLEND_DIVISOR: f32 = 1e-6;
/// A drop shadow with a larger offset, in pixels, can cover a line of text.
const MAX_NEAR_SHADOW_OFFSET: f32 = 8.0;

pub fn parse_opacity(input: &mut Parser, context: &ParseContext) -> ParseResult<f32> {
    Ok(math::parse_number_or_percentage(input, context)?.clamp(0.0, 1.0))
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Filter {
    Blur(f32),
    Opacity(f32),
    /// The slope and intercept of a linear transfer function for each channel.
    Linear(f32, f32),
    /// The rows of a 3×3 matrix that multiplies the RGB channels.
    ColorMatrix([[f32; 3]; 3]),
    DropShadow,
    /// A reference to an SVG filter, whose effect is arbitrary.
    Unknown,
}

impl Filter {
    pub fn apply_to_color(&self, Rgba { rgb, alpha }: Rgba) -> Rgba {
        let rgb = match *self {
            Self::Opacity(opacity) => return Rgba { rgb, alpha: alpha * opacity },
            Self::Linear(slope, intercept) => rgb.map(|channel| channel * slope + intercept),
            Self::ColorMatrix(rows) => rows.map(|row| (0..3).map(|index| row[index] * rgb[index]).sum()),
            Self::Blur(_) | Self::DropShadow | Self::Unknown => rgb,
        };
        Rgba { rgb: rgb.map(|channel| channel.clamp(0.0, 1.0)), alpha }
    }
}

const GRAYSCALE_MATRIX: [[f32; 3]; 3] = [[0.213, 0.715, 0.072]; 3];
const SEPIA_MATRIX: [[f32; 3]; 3] = [[0.393, 0.769, 0.189], [0.349, 0.686, 0.168], [0.272, 0.534, 0.131]];
const HUE_ROTATE_SINE_MATRIX: [[f32; 3]; 3] = [[-0.213, -0.715, 0.928], [0.143, 0.140, -0.283], [-0.787, 0.715, 0.072]];

/// Interpolates from the identity matrix to `target` by `fraction`, then adds the sine term of `hue-rotate()` scaled by
/// `hue_sine`.
fn interpolate_color_matrix(target: [[f32; 3]; 3], fraction: f32, hue_sine: f32) -> Filter {
    let compute_entry = |row_index: usize, column_index: usize| {
        target[row_index][column_index] * fraction
            + f32::from(row_index == column_index) * (1.0 - fraction)
            + HUE_ROTATE_SINE_MATRIX[row_index][column_index] * hue_sine
    };
    Filter::ColorMatrix(std::array::from_fn(|row_index| {
        std::array::from_fn(|column_index| compute_entry(row_index, column_index))
    }))
}

pub fn parse_filters(input: &mut Parser, context: &ParseContext) -> ParseResult<SharedList<Filter>> {
    parse_space_separated(input, |input| {
        if input.try_parse(Parser::expect_url).is_ok() {
            // An SVG filter can paint anywhere.
            context.add_unsupported_scopes(EffectScopes::UNBOUNDED);
            return Ok(Filter::Unknown);
        }
        parse_function(input, |name, input| {
            let amount = match name {
                "drop-shadow" => {
                    let shadow = parse_shadow(input, context, false)?;
                    context.mark_approximate_if(shadow.offset.length() > MAX_NEAR_SHADOW_OFFSET);
                    return Ok(Filter::DropShadow);
                }
                "blur" => {
                    parse_optional_value(input, |input| math::parse_non_negative(input, context, math::parse_pixels))
                        .unwrap_or(0.0)
                }
                "hue-rotate" => {
                    parse_optional_value(input, |input| math::parse_degrees(input, context)).unwrap_or(0.0).to_radians()
                }
                _ => parse_optional_value(input, |input| {
                    math::parse_non_negative(input, context, math::parse_number_or_percentage)
                })
                .unwrap_or(1.0),
            };
            let clamped_amount = amount.min(1.0);
            Ok(match name {
                "blur" => Filter::Blur(amount),
                "opacity" => Filter::Opacity(clamped_amount),
                "brightness" => Filter::Linear(amount, 0.0),
                "contrast" => Filter::Linear(amount, 0.5 - amount / 2.0),
                "invert" => Filter::Linear(1.0 - 2.0 * clamped_amount, clamped_amount),
                "grayscale" => interpolate_color_matrix(GRAYSCALE_MATRIX, clamped_amount, 0.0),
                "saturate" => interpolate_color_matrix(GRAYSCALE_MATRIX, 1.0 - amount, 0.0),
                "sepia" => interpolate_color_matrix(SEPIA_MATRIX, clamped_amount, 0.0),
                "hue-rotate" => interpolate_color_matrix(GRAYSCALE_MATRIX, 1.0 - amount.cos(), amount.sin()),
                _ => return reject_value(),
            })
        })
    })
}

define_keyword_enum! {
    BlendMode {
        Normal = "normal" | "luminosity",
        Multiply = "multiply",
        Screen = "screen",
        Darken = "darken",
        Lighten = "lighten",
        Difference = "difference" | "exclusion",
        Overlay = "overlay" | "soft-light",
        HardLight = "hard-light",
        ColorDodge = "color-dodge",
        ColorBurn = "color-burn",
        PlusLighter = "plus-lighter",
        PreserveLuminosity = "hue" | "saturation" | "color",
    }
}

pub fn parse_blend_mode(input: &mut Parser, context: &ParseContext) -> ParseResult<BlendMode> {
    // These share the formula of a similar mode.
    context.mark_approximate_if(peek_any_keyword(
        input,
        &["luminosity", "exclusion", "soft-light", "hue", "saturation", "color"],
    ));
    BlendMode::parse(input, context)
}

impl BlendMode {
    /// Returns `source` blended with `backdrop`. <https://drafts.fxtf.org/compositing-1/#blending>
    pub fn blend_colors(self, source: Rgba, backdrop: Rgba) -> Rgba {
        let blend_hard_light = |source_channel: f32, backdrop_channel: f32| {
            if source_channel <= 0.5 {
                2.0 * source_channel * backdrop_channel
            } else {
                1.0 - 2.0 * (1.0 - source_channel) * (1.0 - backdrop_channel)
            }
        };
        let blend_channel = |source_channel: f32, backdrop_channel: f32| match self {
            Self::Normal => source_channel,
            Self::Multiply => source_channel * backdrop_channel,
            Self::Screen => source_channel + backdrop_channel - source_channel * backdrop_channel,
            Self::Darken => source_channel.min(backdrop_channel),
            Self::Lighten => source_channel.max(backdrop_channel),
            Self::Difference => (source_channel - backdrop_channel).abs(),
            Self::Overlay => blend_hard_light(backdrop_channel, source_channel),
            Self::HardLight => blend_hard_light(source_channel, backdrop_channel),
            Self::ColorDodge => backdrop_channel / (1.0 - source_channel).max(MIN_BLEND_DIVISOR),
            Self::ColorBurn => 1.0 - (1.0 - backdrop_channel) / source_channel.max(MIN_BLEND_DIVISOR),
            Self::PlusLighter => source_channel + backdrop_channel,
            // These modes preserve the backdrop's luminosity, which determines legibility.
            Self::PreserveLuminosity => backdrop_channel,
        };
        Rgba {
            rgb: std::array::from_fn(|index| blend_channel(source.rgb[index], backdrop.rgb[index]).clamp(0.0, 1.0)),
            ..source
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shadow {
    pub color: Paint,
    pub offset: Vector2D,
    pub blur_radius: f32,
    pub spread: f32,
    pub is_inset: bool,
}

fn parse_shadow(input: &mut Parser, context: &ParseContext, is_box_shadow: bool) -> ParseResult<Shadow> {
    let (mut color, mut lengths, mut inset) = (None, None, None);
    let parse_lengths = |input: &mut Parser| {
        let offset = vec2(math::parse_pixels(input, context)?, math::parse_pixels(input, context)?);
        let blur_radius =
            parse_optional_value(input, |input| math::parse_non_negative(input, context, math::parse_pixels));
        let spread = blur_radius
            .filter(|_| is_box_shadow)
            .and_then(|_| parse_optional_value(input, |input| math::parse_pixels(input, context)));
        Ok((offset, blur_radius.unwrap_or(0.0), spread.unwrap_or(0.0)))
    };
    while parse_into_slot(&mut lengths, input, parse_lengths)
        || parse_into_slot(&mut color, input, |input| color::parse_paint(input, context))
        || parse_into_slot(&mut inset, input, |input| require_valid(is_box_shadow && consume_keyword(input, "inset")))
    {
    }
    let (offset, blur_radius, spread) = lengths.map_or_else(reject_value, Ok)?;
    Ok(Shadow { color: color.flatten(), offset, blur_radius, spread, is_inset: inset.is_some() })
}

fn parse_shadows(input: &mut Parser, context: &ParseContext, is_box_shadow: bool) -> ParseResult<SharedList<Shadow>> {
    parse_keyword_or(input, "none", |input| {
        Ok(input.parse_comma_separated(|input| parse_shadow(input, context, is_box_shadow))?.into())
    })
}

pub fn parse_text_shadows(input: &mut Parser, context: &ParseContext) -> ParseResult<SharedList<Shadow>> {
    parse_shadows(input, context, false)
}

pub fn parse_box_shadows(input: &mut Parser, context: &ParseContext) -> ParseResult<SharedList<Shadow>> {
    parse_shadows(input, context, true)
}
