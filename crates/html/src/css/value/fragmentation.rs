//! Values for line breaking, columns and list markers.

use cssparser::Parser;

use super::context::ParseContext;
use super::math;
use super::parsing::{
    ParseResult, consume_keyword, parse_custom_identifier, parse_keyword, parse_keyword_or, parse_optional_value,
};

define_keyword_enum! {
    WordBreak {
        Normal = "normal" | "auto-phrase",
        BreakAll = "break-all",
        KeepAll = "keep-all",
        BreakWord = "break-word",
    }
}

define_keyword_enum! {
    OverflowWrap {
        Normal = "normal",
        BreakWord = "break-word",
        Anywhere = "anywhere",
    }
}

define_keyword_enum! {
    TextTransform {
        None = "none" | "math-auto",
        Capitalize = "capitalize",
        Uppercase = "uppercase",
        Lowercase = "lowercase",
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TabSize {
    Spaces(f32),
    Pixels(f32),
}

impl TabSize {
    pub const INITIAL: Self = Self::Spaces(8.0);

    pub fn is_larger_than(self, other: Self, font_size: f32) -> bool {
        let to_pixels = |size| match size {
            Self::Spaces(space_count) => space_count * font_size * math::X_HEIGHT_EM,
            Self::Pixels(pixels) => pixels,
        };
        to_pixels(self) > to_pixels(other)
    }

    pub fn parse(input: &mut Parser, context: &ParseContext) -> ParseResult<Self> {
        match parse_optional_value(input, |input| math::parse_non_negative(input, context, math::parse_number)) {
            Some(space_count) => Ok(Self::Spaces(space_count)),
            None => math::parse_non_negative(input, context, math::parse_pixels).map(Self::Pixels),
        }
    }
}

/// Returns true unless `text-overflow` is `clip`.
pub fn parse_text_overflow(input: &mut Parser, _: &ParseContext) -> ParseResult<bool> {
    parse_keyword(input, &[("clip", false), ("ellipsis", true)])
}

/// Returns `None` for `auto`.
pub fn parse_column_count(input: &mut Parser, context: &ParseContext) -> ParseResult<Option<i32>> {
    parse_keyword_or(input, "auto", |input| math::parse_positive_integer(input, context))
}

/// Returns `None` for `auto`.
pub fn parse_column_width(input: &mut Parser, context: &ParseContext) -> ParseResult<Option<f32>> {
    parse_keyword_or(input, "auto", |input| math::parse_non_negative(input, context, math::parse_pixels))
}

#[derive(Clone, Debug, PartialEq)]
pub enum ListStyleType {
    None,
    /// `disc`, `circle`, `square` or a disclosure triangle.
    Bullet,
    /// The name of any other counter style.
    Counter(std::sync::Arc<str>),
    Text(std::sync::Arc<str>),
}

impl ListStyleType {
    pub fn parse(input: &mut Parser, _: &ParseContext) -> ParseResult<Self> {
        const BULLETS: [&str; 5] = ["disc", "circle", "square", "disclosure-open", "disclosure-closed"];
        if consume_keyword(input, "none") {
            return Ok(Self::None);
        }
        if let Some(name) = parse_optional_value(input, |input| parse_custom_identifier(input, &[])) {
            let is_bullet = BULLETS.iter().any(|bullet| bullet.eq_ignore_ascii_case(&name));
            return Ok(if is_bullet { Self::Bullet } else { Self::Counter(name.into()) });
        }
        Ok(Self::Text(input.expect_string()?.as_ref().into()))
    }
}
