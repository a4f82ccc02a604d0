//! Values for fonts, inline layout and generated content.

use cssparser::{Parser, Token};

use super::background;
use super::box_model;
use super::context::{MEDIUM_FONT_SIZE, NORMAL_LINE_HEIGHT, ParseContext};
use super::font::Font;
use super::math::{self, Length};
use super::parsing::{
    ParseResult, consume_any_keyword, consume_delimiter, consume_keyword, expect_any_keyword, parse_custom_identifier,
    parse_into_slot, parse_keyword, parse_keyword_or, parse_optional_value, parse_space_separated, reject_value,
    require_valid, skip_remaining_tokens,
};
use super::shared_list::SharedList;
use crate::certainty::EffectScopes;

/// Chromium clamps `font-size` to this many pixels.
const MAX_FONT_SIZE: f32 = 10_000.0;
/// The size of system fonts such as `menu` in Chromium, in pixels.
const SYSTEM_FONT_SIZE: f32 = 13.0;
/// In the `font` shorthand, a style, a variant, a weight and a width may precede the size.
const MAX_FONT_MODIFIERS: usize = 4;
/// A text decoration up to this many pixels thick leaves any legible text legible.
const MAX_THIN_DECORATION_PIXELS: f32 = 4.0;

pub fn parse_font_size(input: &mut Parser, context: &ParseContext) -> ParseResult<f32> {
    const ABSOLUTE_SIZES: &[(&str, f32)] = &[
        ("xx-small", 9.0),
        ("x-small", 10.0),
        ("small", 13.0),
        ("medium", MEDIUM_FONT_SIZE),
        ("large", 18.0),
        ("x-large", 24.0),
        ("xx-large", 32.0),
        ("xxx-large", 48.0),
        ("-webkit-xxx-large", 48.0),
    ];
    let parse_relative_size =
        |input: &mut Parser| parse_keyword(input, &[("larger", 1.2), ("smaller", 1.0 / 1.2), ("math", 1.0)]);
    let font_size_pixels =
        parse_optional_value(input, |input| math::parse_non_negative(input, context, math::parse_font_relative_pixels))
            .or_else(|| {
                parse_optional_value(input, parse_relative_size)
                    .map(|factor| factor * context.get_compute_context().font_size)
            });
    Ok(font_size_pixels.map_or_else(|| parse_keyword(input, ABSOLUTE_SIZES), Ok)?.min(MAX_FONT_SIZE))
}

/// Returns the factor by which `font-size-adjust` scales glyphs.
pub fn parse_font_size_adjust(input: &mut Parser, context: &ParseContext) -> ParseResult<f32> {
    if consume_keyword(input, "none") {
        return Ok(1.0);
    }
    let metrics = [
        ("ex-height", math::X_HEIGHT_EM),
        ("cap-height", math::CAP_HEIGHT_EM),
        ("ch-width", math::X_HEIGHT_EM),
        ("ic-width", 1.0),
        ("ic-height", 1.0),
    ];
    let metric_em = parse_optional_value(input, |input| parse_keyword(input, &metrics)).unwrap_or(math::X_HEIGHT_EM);
    if consume_keyword(input, "from-font") {
        return Ok(1.0);
    }
    Ok(math::parse_non_negative(input, context, math::parse_number)? / metric_em)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LineHeight {
    Factor(f32),
    Pixels(f32),
}

impl LineHeight {
    pub const NORMAL: Self = Self::Factor(NORMAL_LINE_HEIGHT);

    pub fn to_pixels(self, font_size: f32) -> f32 {
        match self {
            Self::Factor(factor) => factor * font_size,
            Self::Pixels(pixels) => pixels,
        }
    }

    pub fn parse(input: &mut Parser, context: &ParseContext) -> ParseResult<Self> {
        if consume_keyword(input, "normal") {
            return Ok(Self::NORMAL);
        }
        match parse_optional_value(input, |input| math::parse_non_negative(input, context, math::parse_number)) {
            Some(factor) => Ok(Self::Factor(factor)),
            None => math::parse_non_negative(input, context, math::parse_font_relative_pixels).map(Self::Pixels),
        }
    }
}

/// Returns the font size, line height and font family of the `font` shorthand.
pub fn parse_font_shorthand(input: &mut Parser, context: &ParseContext) -> ParseResult<(f32, LineHeight, Font)> {
    const SYSTEM_FONTS: &[&str] = &[
        "caption",
        "icon",
        "menu",
        "message-box",
        "small-caption",
        "status-bar",
        "-webkit-control",
        "-webkit-mini-control",
        "-webkit-small-control",
    ];
    const FONT_WIDTHS: &[&str] = &[
        "condensed",
        "expanded",
        "semi-condensed",
        "semi-expanded",
        "extra-condensed",
        "extra-expanded",
        "ultra-condensed",
        "ultra-expanded",
    ];
    if consume_any_keyword(input, SYSTEM_FONTS) {
        // The size depends on the operating system.
        context.mark_approximate_if(true);
        return Ok((SYSTEM_FONT_SIZE, LineHeight::NORMAL, Font::SansSerif));
    }
    let parse_style = |input: &mut Parser| {
        if consume_keyword(input, "oblique") {
            let start = input.state();
            let is_angle = matches!(input.next(), Ok(Token::Dimension { value, unit, .. }) if unit.eq_ignore_ascii_case("deg") && value.abs() <= 90.0);
            if !is_angle {
                input.reset(&start);
            }
            return Ok(());
        }
        expect_any_keyword(input, &["italic"])
    };
    let parse_weight = |input: &mut Parser| {
        require_valid(
            consume_any_keyword(input, &["bold", "bolder", "lighter"])
                || (1.0..=1000.0).contains(&math::parse_number(input, context)?),
        )
    };
    let (mut style, mut small_caps, mut weight, mut width) = (None, None, None, None);
    for _ in 0..MAX_FONT_MODIFIERS {
        let is_modifier = consume_keyword(input, "normal")
            || parse_into_slot(&mut style, input, parse_style)
            || parse_into_slot(&mut small_caps, input, |input| expect_any_keyword(input, &["small-caps"]))
            || parse_into_slot(&mut weight, input, parse_weight)
            || parse_into_slot(&mut width, input, |input| expect_any_keyword(input, FONT_WIDTHS));
        if !is_modifier {
            break;
        }
    }
    let font_size_pixels = parse_font_size(input, context)?;
    if small_caps.is_some() && crate::css::unsupported::is_illegible_if_scaled(font_size_pixels) {
        context.add_unsupported_scopes(EffectScopes::SUBTREE);
    }
    let line_height =
        if consume_delimiter(input, '/') { LineHeight::parse(input, context)? } else { LineHeight::NORMAL };
    Ok((font_size_pixels, line_height, Font::parse(input, context)?))
}

/// Returns true if `paint-order` paints the stroke before the fill.
pub fn parse_paint_order(input: &mut Parser, _: &ParseContext) -> ParseResult<bool> {
    if consume_keyword(input, "normal") {
        return Ok(false);
    }
    let keywords = ["fill", "stroke", "markers"].map(|keyword| (keyword, keyword));
    let mut operations = Vec::new();
    while let Some(operation) = parse_optional_value(input, |input| parse_keyword(input, &keywords)) {
        require_valid(!operations.contains(&operation))?;
        operations.push(operation);
    }
    require_valid(!operations.is_empty())?;
    Ok(operations.into_iter().find(|operation| *operation != "markers") == Some("stroke"))
}

/// Parses `letter-spacing` or `word-spacing`.
pub fn parse_spacing(input: &mut Parser, context: &ParseContext) -> ParseResult<f32> {
    Ok(parse_keyword_or(input, "normal", |input| math::parse_font_relative_pixels(input, context))?.unwrap_or(0.0))
}

pub fn parse_text_indent(input: &mut Parser, context: &ParseContext) -> ParseResult<Length> {
    let indent = math::parse_length(input, context)?;
    context.mark_approximate_if(consume_keyword(input, "each-line"));
    Ok(indent)
}

define_keyword_enum! {
    TextAlign {
        Start = "start" | "justify" | "-webkit-match-parent" | "-webkit-auto",
        End = "end",
        Left = "left" | "-webkit-left",
        Right = "right",
        LegacyRight = "-webkit-right",
        Center = "center",
        LegacyCenter = "-webkit-center",
    }
}

define_keyword_enum! {
    /// The `white-space-collapse` property.
    WhiteSpaceCollapse {
        Collapse = "collapse",
        PreserveBreaks = "preserve-breaks",
        Preserve = "preserve" | "break-spaces",
    }
}

/// Returns true for `wrap`.
pub fn parse_text_wrap_mode(input: &mut Parser, _: &ParseContext) -> ParseResult<bool> {
    parse_keyword(input, &[("wrap", true), ("nowrap", false)])
}

/// Parses a `white-space` keyword that sets both `white-space-collapse` and `text-wrap-mode`.
pub fn parse_white_space(input: &mut Parser) -> ParseResult<(WhiteSpaceCollapse, bool)> {
    let longhand_values = [
        ("normal", (WhiteSpaceCollapse::Collapse, true)),
        ("pre", (WhiteSpaceCollapse::Preserve, false)),
        ("pre-wrap", (WhiteSpaceCollapse::Preserve, true)),
        ("pre-line", (WhiteSpaceCollapse::PreserveBreaks, true)),
    ];
    parse_keyword(input, &longhand_values)
}

/// Returns true for `rtl`.
pub fn parse_direction(input: &mut Parser, _: &ParseContext) -> ParseResult<bool> {
    parse_keyword(input, &[("ltr", false), ("rtl", true)])
}

/// Returns true if `-webkit-text-security` replaces every character with a bullet.
pub fn parse_text_security(input: &mut Parser, _: &ParseContext) -> ParseResult<bool> {
    parse_keyword(input, &[("none", false), ("disc", true), ("circle", true), ("square", true)])
}

/// Returns the fraction of an SVG text's width that precedes its anchor point.
pub fn parse_text_anchor(input: &mut Parser, _: &ParseContext) -> ParseResult<f32> {
    parse_keyword(input, &[("start", 0.0), ("middle", 0.5), ("end", 1.0)])
}

/// Returns true if `color-scheme` selects the dark scheme.
pub fn parse_color_scheme(input: &mut Parser, context: &ParseContext) -> ParseResult<bool> {
    if consume_keyword(input, "normal") {
        return Ok(false);
    }
    let has_leading_only = consume_keyword(input, "only");
    let parse_scheme = |input: &mut Parser| parse_custom_identifier(input, &["normal", "only"]);
    let schemes: Vec<_> = std::iter::from_fn(|| parse_optional_value(input, parse_scheme)).collect();
    require_valid(!schemes.is_empty() && !(consume_keyword(input, "only") && has_leading_only))?;
    let has_scheme = |name: &str| schemes.iter().any(|scheme| scheme.eq_ignore_ascii_case(name));
    Ok(has_scheme("dark") && (!has_scheme("light") || context.query_dark_scheme_preference()))
}

/// Returns true if the value contains `line-through`.
pub fn parse_text_decoration_line(input: &mut Parser, _: &ParseContext) -> ParseResult<bool> {
    if consume_any_keyword(input, &["none", "spelling-error", "grammar-error"]) {
        return Ok(false);
    }
    let mut slots = [None; 4];
    while slots
        .iter_mut()
        .zip(["line-through", "underline", "overline", "blink"])
        .any(|(slot, keyword)| parse_into_slot(slot, input, |input| expect_any_keyword(input, &[keyword])))
    {}
    require_valid(slots.iter().any(Option::is_some)).map(|()| slots[0].is_some())
}

/// Returns true if the thickness of a text decoration exceeds half the font size.
pub fn parse_text_decoration_thickness(input: &mut Parser, context: &ParseContext) -> ParseResult<bool> {
    if consume_any_keyword(input, &["auto", "from-font"]) {
        return Ok(false);
    }
    let thickness = math::parse_font_relative_pixels(input, context)?;
    let font_size = context.get_compute_context().font_size;
    let is_thick_decoration = thickness > 0.5 * font_size;
    if is_thick_decoration {
        context.add_unsupported_scopes(EffectScopes::SUBTREE | EffectScopes::COVER);
    }
    // A double or wavy line is three times as high, and descendants may have a smaller font.
    context.mark_approximate_if(thickness > (0.2 * font_size).min(MAX_THIN_DECORATION_PIXELS));
    Ok(is_thick_decoration)
}

/// Returns the baseline shift in pixels. Keywords yield 0, because they keep the box within its line.
pub fn parse_vertical_align(input: &mut Parser, context: &ParseContext) -> ParseResult<f32> {
    if parse_optional_value(input, |input| {
        expect_any_keyword(
            input,
            &[
                "baseline",
                "sub",
                "super",
                "text-top",
                "text-bottom",
                "middle",
                "top",
                "bottom",
                "-webkit-baseline-middle",
            ],
        )
    })
    .is_some()
    {
        return Ok(0.0);
    }
    let length = box_model::parse_length_or_auto(input, context)?;
    length.map_or_else(reject_value, |length| {
        Ok(if length.fraction == 0.0 {
            length.pixels
        } else {
            length.resolve_pixels(context.get_compute_context().line_height)
        })
    })
}

pub fn parse_line_clamp(input: &mut Parser, context: &ParseContext) -> ParseResult<Option<i32>> {
    parse_keyword_or(input, "none", |input| math::parse_positive_integer(input, context))
}

/// One component of the `content` property.
#[derive(Clone, Debug, PartialEq)]
pub enum ContentItem {
    Text(Box<str>),
    Attribute(Box<str>),
    Image,
    /// A counter or a quotation mark.
    CounterOrQuote,
}

pub fn parse_content(input: &mut Parser, context: &ParseContext) -> ParseResult<SharedList<ContentItem>> {
    if consume_keyword(input, "normal") {
        return Ok(None);
    }
    let content_items = parse_space_separated(input, |input| {
        if let Some(Some(_)) = parse_optional_value(input, |input| background::parse_image(input, context)) {
            return Ok(ContentItem::Image);
        }
        match input.next()?.clone() {
            Token::QuotedString(text) => Ok(ContentItem::Text(text.as_ref().into())),
            Token::Ident(keyword) => {
                let quotes = ["open-quote", "close-quote", "no-open-quote", "no-close-quote"];
                require_valid(quotes.iter().any(|quote| quote.eq_ignore_ascii_case(&keyword)))
                    .map(|()| ContentItem::CounterOrQuote)
            }
            Token::Function(name) => input.parse_nested_block(|input| {
                let argument = input.expect_ident()?.to_ascii_lowercase();
                // A fallback, a separator or a counter style can have any width.
                if !input.is_exhausted() {
                    context.mark_unvalidated();
                }
                skip_remaining_tokens(input);
                match &*name.to_ascii_lowercase() {
                    "attr" => Ok(ContentItem::Attribute(argument.into())),
                    "counter" | "counters" => Ok(ContentItem::CounterOrQuote),
                    _ => reject_value(),
                }
            }),
            _ => reject_value(),
        }
    })?;
    // The value after `/` is alternative text for screen readers.
    if content_items.is_some() && consume_delimiter(input, '/') {
        input.expect_string()?;
        while input.try_parse(|input| input.expect_string().map(drop)).is_ok() {}
    }
    Ok(content_items)
}

/// Returns `None` for `auto`.
pub fn parse_text_align_last(input: &mut Parser, _: &ParseContext) -> ParseResult<Option<TextAlign>> {
    use TextAlign::{Center, End, Left, Right, Start};
    let keywords =
        [("start", Start), ("justify", Start), ("end", End), ("left", Left), ("right", Right), ("center", Center)];
    parse_keyword_or(input, "auto", |input| parse_keyword(input, &keywords))
}
