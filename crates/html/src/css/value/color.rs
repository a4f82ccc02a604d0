//! Parses every CSS color syntax and converts the result to sRGB.

use color::{ColorSpaceTag as ColorSpace, DynamicColor, Flags, HueDirection};
use cssparser::color::{parse_hash_color, parse_named_color};
use cssparser::{Parser, Token, match_ignore_ascii_case};

use super::context::ParseContext;
use super::math::{self, NumericValue};
use super::parsing::{
    ParseResult, consume_any_keyword, consume_delimiter, consume_keyword, look_up_keyword, parse_function,
    parse_keyword, parse_keyword_or, parse_optional_value, reject_value, require_valid,
};
use super::rgba::Rgba;
use crate::certainty::EffectScopes;

/// The relative luminance at which a color has the same WCAG contrast ratio with black as with white.
const EQUAL_CONTRAST_LUMINANCE: f32 = 0.179;
/// Clamping an sRGB channel in this range barely changes a mixed color.
const NEAR_GAMUT_RANGE: std::ops::RangeInclusive<f32> = -0.25..=1.25;
/// A color whose sRGB channels differ by less than this has no reliable hue.
const MIN_CHROMA: f32 = 0.01;

impl Rgba {
    fn to_dynamic(self) -> DynamicColor {
        let [red, green, blue] = self.rgb;
        DynamicColor { cs: ColorSpace::Srgb, flags: Flags::default(), components: [red, green, blue, self.alpha] }
    }

    fn from_dynamic(color: DynamicColor) -> Self {
        let clamp_channel = |channel: f32| if channel.is_nan() { 0.0 } else { channel.clamp(0.0, 1.0) };
        let [red, green, blue, alpha] = color.convert(ColorSpace::Srgb).components.map(clamp_channel);
        Self { rgb: [red, green, blue], alpha }
    }
}

/// A color, or `None` for `currentcolor`, which is inherited unresolved.
pub type Paint = Option<Rgba>;

pub fn parse_paint(input: &mut Parser, context: &ParseContext) -> ParseResult<Paint> {
    parse_keyword_or(input, "currentcolor", |input| parse_color(input, context))
}

/// Parses SVG `fill` or `stroke`. A reference to a gradient or pattern is treated as transparent.
pub fn parse_svg_paint(input: &mut Parser, context: &ParseContext) -> ParseResult<Paint> {
    if input.try_parse(Parser::expect_url).is_ok() {
        context.add_unsupported_scopes(EffectScopes::UNBOUNDED);
        if !consume_keyword(input, "none") {
            parse_optional_value(input, |input| parse_paint(input, context));
        }
    } else if consume_any_keyword(input, &["context-fill", "context-stroke"]) {
        context.add_unsupported_scopes(EffectScopes::UNBOUNDED);
    } else if !consume_keyword(input, "none") {
        return parse_paint(input, context);
    }
    Ok(Some(Rgba::TRANSPARENT))
}

/// <https://drafts.csswg.org/css-color-4/#color-syntax>
pub fn parse_color(input: &mut Parser, context: &ParseContext) -> ParseResult<Rgba> {
    if !context.is_quirks_mode {
        return parse_standard_color(input, context);
    }
    input.try_parse(|input| parse_standard_color(input, context)).or_else(|_| parse_hashless_color(input))
}

/// Parses a color without quirks, which do not apply to the arguments of a function.
fn parse_standard_color(input: &mut Parser, context: &ParseContext) -> ParseResult<Rgba> {
    let start = input.state();
    match input.next()? {
        Token::Hash(digits) | Token::IDHash(digits) => parse_hex_color(digits),
        Token::Ident(name) => resolve_color_keyword(name, context),
        Token::Function(_) => {
            input.reset(&start);
            parse_function(input, |name, input| parse_color_function(name, input, context))
        }
        _ => reject_value(),
    }
}

/// <https://quirks.spec.whatwg.org/#the-hashless-hex-color-quirk>
fn parse_hashless_color(input: &mut Parser) -> ParseResult<Rgba> {
    match input.next()? {
        Token::Ident(digits) if matches!(digits.len(), 3 | 6) => parse_hex_color(digits),
        Token::Number { int_value: Some(number @ 0..=999_999), .. } => parse_hex_color(&format!("{number:06}")),
        Token::Dimension { int_value: Some(number @ 0..), unit, .. } => {
            let digits = format!("{:0>6}", format!("{number}{unit}"));
            require_valid(digits.len() == 6).and_then(|()| parse_hex_color(&digits))
        }
        _ => reject_value(),
    }
}

fn parse_hex_color(digits: &str) -> ParseResult<Rgba> {
    let (red, green, blue, alpha) = parse_hash_color(digits.as_bytes()).or_else(|()| reject_value())?;
    Ok(Rgba::from_bytes(red, green, blue, alpha))
}

fn resolve_color_keyword(name: &str, context: &ParseContext) -> ParseResult<Rgba> {
    if let Ok((red, green, blue)) = parse_named_color(name) {
        return Ok(Rgba::from_bytes(red, green, blue, 1.0));
    }
    // These colors depend on the theme of the operating system.
    let estimate_theme_colors = |light: u32, dark: u32| {
        context.mark_approximate_if(true);
        (light, dark)
    };
    let (light, dark) = match_ignore_ascii_case! { name,
        "transparent" => return Ok(Rgba::TRANSPARENT),
        "currentcolor" => return Ok(context.resolve_current_color()),
        "canvas" | "activecaption" | "appworkspace" | "background" | "inactivecaption" | "infobackground" | "menu"
            | "scrollbar" | "window" => return Ok(Rgba::get_canvas_color(context.get_compute_context().is_dark_scheme)),
        "canvastext" | "fieldtext" | "buttontext" | "buttonborder" | "captiontext" | "infotext" | "menutext"
            | "windowtext" | "activeborder" | "inactiveborder" | "threeddarkshadow" | "threedhighlight"
            | "threedlightshadow" | "threedshadow" | "windowframe" => (0, 0xff_ffff),
        "linktext" | "-webkit-link" => (0x00_00ee, 0x9e_9eff),
        "visitedtext" => (0x55_1a8b, 0xd0_adf0),
        "activetext" | "-webkit-activelink" => (0xff_0000, 0xff_0000),
        "buttonface" | "buttonhighlight" | "buttonshadow" | "threedface" => (0xef_efef, 0x6b_6b6b),
        "field" => (0xff_ffff, 0x3b_3b3b),
        "graytext" | "inactivecaptiontext" => (0x80_8080, 0x80_8080),
        "highlight" | "selecteditem" => estimate_theme_colors(0x19_67d2, 0x99_c8ff),
        "selecteditemtext" => estimate_theme_colors(0xff_ffff, 0x3b_3b3b),
        "accentcolor" => estimate_theme_colors(0x00_75ff, 0x00_75ff),
        "highlighttext" | "accentcolortext" => estimate_theme_colors(0xff_ffff, 0xff_ffff),
        "-webkit-focus-ring-color" => {
            // Valid only for outlines, except in quirks mode.
            context.mark_unvalidated();
            (0x10_1010, 0xff_ffff)
        },
        "mark" => (0xff_ff00, 0xff_ff00),
        "marktext" => (0, 0),
        _ => return reject_value(),
    };
    Ok(Rgba::from_hex(if context.get_compute_context().is_dark_scheme { dark } else { light }))
}

/// A channel's keyword in relative color syntax, and the value of 100% (0 for a hue).
type Channel = (&'static str, f32);

const RGB_CHANNELS: [Channel; 3] = [("r", 1.0), ("g", 1.0), ("b", 1.0)];
const XYZ_CHANNELS: [Channel; 3] = [("x", 1.0), ("y", 1.0), ("z", 1.0)];

const PREDEFINED_COLOR_SPACES: &[(&str, ColorSpace)] = &[
    ("srgb", ColorSpace::Srgb),
    ("srgb-linear", ColorSpace::LinearSrgb),
    ("display-p3", ColorSpace::DisplayP3),
    ("a98-rgb", ColorSpace::A98Rgb),
    ("prophoto-rgb", ColorSpace::ProphotoRgb),
    ("rec2020", ColorSpace::Rec2020),
    ("xyz", ColorSpace::XyzD65),
    ("xyz-d65", ColorSpace::XyzD65),
    ("xyz-d50", ColorSpace::XyzD50),
];

fn look_up_color_model(name: &str) -> Option<(ColorSpace, [Channel; 3])> {
    Some(match name {
        "hsl" | "hsla" => (ColorSpace::Hsl, [("h", 0.0), ("s", 100.0), ("l", 100.0)]),
        "hwb" => (ColorSpace::Hwb, [("h", 0.0), ("w", 100.0), ("b", 100.0)]),
        "lab" => (ColorSpace::Lab, [("l", 100.0), ("a", 125.0), ("b", 125.0)]),
        "lch" => (ColorSpace::Lch, [("l", 100.0), ("c", 150.0), ("h", 0.0)]),
        "oklab" => (ColorSpace::Oklab, [("l", 1.0), ("a", 0.4), ("b", 0.4)]),
        "oklch" => (ColorSpace::Oklch, [("l", 1.0), ("c", 0.4), ("h", 0.0)]),
        _ => return None,
    })
}

fn is_polar(color_space: ColorSpace) -> bool {
    matches!(color_space, ColorSpace::Hsl | ColorSpace::Hwb | ColorSpace::Lch | ColorSpace::Oklch)
}

fn parse_color_function(name: &str, input: &mut Parser, context: &ParseContext) -> ParseResult<Rgba> {
    match name {
        "color-mix" => parse_color_mix(input, context),
        "light-dark" => match input.parse_comma_separated(|input| parse_standard_color(input, context))?[..] {
            [light, dark] => Ok(if context.get_compute_context().is_dark_scheme { dark } else { light }),
            _ => reject_value(),
        },
        "contrast-color" => {
            let is_light_color =
                parse_standard_color(input, context)?.to_dynamic().relative_luminance() > EQUAL_CONTRAST_LUMINANCE;
            Ok(if is_light_color { Rgba::BLACK } else { Rgba::WHITE })
        }
        "alpha" => {
            input.expect_ident_matching("from")?;
            let origin = parse_standard_color(input, context)?;
            let channel_keywords = [("alpha", origin.alpha)];
            input.expect_delim('/')?;
            let (alpha, _) = parse_channel(input, context, 1.0, &channel_keywords)?;
            Ok(Rgba { alpha: alpha.clamp(0.0, 1.0), ..origin })
        }
        _ => parse_color_channels(name, input, context),
    }
}

fn parse_color_channels(name: &str, input: &mut Parser, context: &ParseContext) -> ParseResult<Rgba> {
    let origin = if consume_keyword(input, "from") { Some(parse_standard_color(input, context)?) } else { None };
    let scale = if matches!(name, "rgb" | "rgba") { 255.0 } else { 1.0 };
    let (color_space, channels) = match name {
        "rgb" | "rgba" => (ColorSpace::Srgb, RGB_CHANNELS.map(|(name, _)| (name, scale))),
        "color" => match parse_keyword(input, PREDEFINED_COLOR_SPACES)? {
            color_space @ (ColorSpace::XyzD50 | ColorSpace::XyzD65) => (color_space, XYZ_CHANNELS),
            color_space => (color_space, RGB_CHANNELS),
        },
        _ => look_up_color_model(name).map_or_else(reject_value, Ok)?,
    };
    let channel_keywords = origin.map(|origin| {
        let values = origin.to_dynamic().convert(color_space).components;
        let get_channel_keyword = |index: usize| (channels[index].0, values[index] * scale);
        [get_channel_keyword(0), get_channel_keyword(1), get_channel_keyword(2), ("alpha", origin.alpha)]
    });
    let channel_keywords = channel_keywords.as_ref().map_or(&[][..], |channel_keywords| channel_keywords);

    let channels_start = input.position();
    let first_channel = parse_channel(input, context, channels[0].1, channel_keywords)?;
    let has_commas =
        origin.is_none() && (scale > 1.0 || color_space == ColorSpace::Hsl) && consume_delimiter(input, ',');
    let second_channel = parse_channel(input, context, channels[1].1, channel_keywords)?;
    require_valid(!has_commas || consume_delimiter(input, ','))?;
    let third_channel = parse_channel(input, context, channels[2].1, channel_keywords)?;
    if has_commas {
        let is_percentage = [first_channel, second_channel, third_channel].map(|(_, is_percentage)| is_percentage);
        let is_uniform = is_percentage == [Some(true); 3] || is_percentage == [Some(false); 3];
        require_valid(if scale > 1.0 { is_uniform } else { is_percentage == [Some(false), Some(true), Some(true)] })?;
    }
    let alpha = if consume_delimiter(input, if has_commas { ',' } else { '/' }) {
        let (alpha, is_percentage) = parse_channel(input, context, 1.0, channel_keywords)?;
        require_valid(!has_commas || is_percentage.is_some()).map(|()| alpha)?
    } else {
        origin.map_or(1.0, |origin| origin.alpha)
    };
    // The origin was converted to sRGB, which loses the hue of a gray and any channel beyond the gamut.
    context.mark_approximate_if(
        origin.is_some() && (is_polar(color_space) || input.slice_from(channels_start).contains('(')),
    );
    let mut components = [first_channel.0 / scale, second_channel.0 / scale, third_channel.0 / scale, alpha];
    for (value, (name, reference_range)) in components.iter_mut().zip(channels) {
        match name {
            "l" | "s" => *value = value.clamp(0.0, reference_range),
            "c" => *value = value.max(0.0),
            _ => {}
        }
    }
    let color = DynamicColor { cs: color_space, flags: Flags::default(), components }.convert(ColorSpace::Srgb);
    // Chromium mixes and derives colors before it clamps them to the gamut.
    let is_clamped = scale > 1.0 && origin.is_none();
    context.mark_approximate_if(
        !is_clamped && color.components[..3].iter().any(|channel| !NEAR_GAMUT_RANGE.contains(channel)),
    );
    Ok(Rgba::from_dynamic(color))
}

/// Returns the channel value and whether it was a percentage (`None` for the keyword `none`). `reference_range` is the
/// value of 100%, or 0 for a hue.
fn parse_channel(
    input: &mut Parser,
    context: &ParseContext,
    reference_range: f32,
    channel_keywords: &[(&str, f32)],
) -> ParseResult<(f32, Option<bool>)> {
    match parse_keyword_or(input, "none", |input| math::parse_numeric_value(input, context, channel_keywords))? {
        None => {
            // Interpolation replaces a missing channel with that of the other color.
            context.add_unsupported_scopes(EffectScopes::UNBOUNDED);
            Ok((0.0, None))
        }
        Some(NumericValue::Number(value)) => Ok((value, Some(false))),
        Some(NumericValue::Degrees(hue)) if reference_range == 0.0 => Ok((hue, Some(false))),
        Some(NumericValue::Percentage(fraction)) if reference_range != 0.0 => {
            Ok((fraction * reference_range, Some(true)))
        }
        Some(_) => reject_value(),
    }
}

/// Parses the `<color-interpolation-method>` of `color-mix()` or a gradient, such as `in oklch longer hue`.
pub fn parse_interpolation_method(input: &mut Parser) -> ParseResult<(ColorSpace, HueDirection)> {
    input.expect_ident_matching("in")?;
    let name = input.expect_ident()?.to_ascii_lowercase();
    require_valid(name != "hsla")?;
    let color_space = look_up_keyword(&name, PREDEFINED_COLOR_SPACES)
        .or_else(|error| look_up_color_model(&name).map(|(color_space, _)| color_space).ok_or(error))?;
    let direction = parse_optional_value(input, |input| {
        use HueDirection::{Decreasing, Increasing, Longer, Shorter};
        let directions =
            [("shorter", Shorter), ("longer", Longer), ("increasing", Increasing), ("decreasing", Decreasing)];
        let direction = parse_keyword(input, &directions)?;
        require_valid(consume_keyword(input, "hue") && is_polar(color_space))?;
        Ok(direction)
    });
    Ok((color_space, direction.unwrap_or_default()))
}

/// <https://drafts.csswg.org/css-color-5/#color-mix>
fn parse_color_mix(input: &mut Parser, context: &ParseContext) -> ParseResult<Rgba> {
    let method = parse_optional_value(input, parse_interpolation_method);
    require_valid(method.is_none() || consume_delimiter(input, ','))?;
    let (color_space, direction) = method.unwrap_or((ColorSpace::Oklab, HueDirection::Shorter));
    let weighted_colors = input.parse_comma_separated(|input| {
        let parse_weight =
            |input: &mut Parser| parse_optional_value(input, |input| math::parse_percentage(input, context));
        let (leading_weight, color) = (parse_weight(input), parse_standard_color(input, context)?);
        let weight = leading_weight.or_else(|| parse_weight(input));
        require_valid(weight.is_none_or(|weight| (0.0..=1.0).contains(&weight))).map(|()| (color, weight))
    })?;
    let [(first_color, first_weight), (second_color, second_weight)] = weighted_colors[..] else {
        context.mark_unvalidated();
        return reject_value();
    };
    // The operands were converted to sRGB, which loses the hue of a gray.
    let is_achromatic = |color: Rgba| color.compute_distance(Rgba { rgb: [color.rgb[0]; 3], ..color }) < MIN_CHROMA;
    context.mark_approximate_if(is_polar(color_space) && (is_achromatic(first_color) || is_achromatic(second_color)));
    let first_weight = first_weight.or(second_weight.map(|weight| 1.0 - weight)).unwrap_or(0.5);
    let second_weight = second_weight.unwrap_or(1.0 - first_weight);
    let total_weight = first_weight + second_weight;
    let mixed_color = first_color
        .to_dynamic()
        .interpolate(second_color.to_dynamic(), color_space, direction)
        .eval(second_weight / total_weight);
    Ok(Rgba::from_dynamic(mixed_color).multiply_alpha(total_weight.min(1.0)))
}
