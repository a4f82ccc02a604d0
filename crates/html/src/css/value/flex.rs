//! Values for flex containers and flex items, and the box alignment values that grid layout also uses.

use cssparser::Parser;
use taffy::FlexWrap;

use super::box_model::{Size, parse_size};
use super::context::ParseContext;
use super::math::{self, Length};
use super::parsing::{
    ParseResult, consume_any_keyword, consume_keyword, expect_any_keyword, parse_into_slot, parse_keyword,
    parse_keyword_or, parse_optional_value, peek_any_keyword, require_valid,
};

define_keyword_enum! {
    FlexDirection {
        Row = "row",
        RowReverse = "row-reverse",
        Column = "column",
        ColumnReverse = "column-reverse",
    }
}

impl FlexDirection {
    pub fn is_column(self) -> bool {
        matches!(self, Self::Column | Self::ColumnReverse)
    }
}

define_keyword_enum! {
    Align {
        Auto = "auto",
        Stretch = "normal" | "stretch",
        Start = "start",
        FlexStart = "flex-start",
        SelfStart = "self-start",
        Left = "left",
        Baseline = "baseline",
        Center = "center",
        End = "end",
        FlexEnd = "flex-end",
        SelfEnd = "self-end",
        Right = "right",
        SpaceBetween = "space-between",
        SpaceAround = "space-around",
        SpaceEvenly = "space-evenly",
    }
}

impl Align {
    /// Returns the fraction of the free space that precedes a single aligned box.
    pub fn get_offset_fraction(self) -> f32 {
        match self {
            Self::Center | Self::SpaceAround | Self::SpaceEvenly => 0.5,
            Self::End | Self::FlexEnd | Self::SelfEnd | Self::Right => 1.0,
            _ => 0.0,
        }
    }

    /// Returns the fraction of the horizontal free space that is left of a single aligned box.
    pub fn get_left_fraction(self, is_right_to_left: bool) -> f32 {
        let fraction = self.to_logical(is_right_to_left).get_offset_fraction();
        if is_right_to_left { 1.0 - fraction } else { fraction }
    }

    /// Converts `left` and `right` to `start` or `end`.
    pub fn to_logical(self, is_right_to_left: bool) -> Self {
        match (self, is_right_to_left) {
            (Self::Left, false) | (Self::Right, true) => Self::Start,
            (Self::Left | Self::Right, _) => Self::End,
            _ => self,
        }
    }

    pub fn resolve_auto(self, container_value: Self) -> Self {
        if self == Self::Auto { container_value } else { self }
    }

    /// Whether a box with this self-alignment is sized by its content instead of being stretched.
    pub fn is_positional(self) -> bool {
        !matches!(self, Self::Auto | Self::Stretch)
    }
}

/// `0%`, which unlike `0px` is `content` in a container of indefinite size. A [`Length`] is a percentage only if its
/// fraction is not zero.
const ZERO_PERCENT: Length = Length::from_fraction(f32::MIN_POSITIVE);

const CONTENT_POSITIONS: &[&str] = &["center", "start", "end", "flex-start", "flex-end"];
const SELF_POSITIONS: &[&str] = &["self-start", "self-end"];
const HORIZONTAL_POSITIONS: &[&str] = &["left", "right"];
const DISTRIBUTIONS: &[&str] = &["space-between", "space-around", "space-evenly"];

/// Parses `normal`, `stretch`, one of `keywords`, or a content position or one of `positions` with an optional overflow
/// keyword. <https://drafts.csswg.org/css-align-3/#alignment-values>
fn parse_alignment(
    input: &mut Parser,
    context: &ParseContext,
    keywords: &[&str],
    positions: &[&[&str]],
) -> ParseResult<Align> {
    context.mark_approximate_if(peek_any_keyword(input, &["safe"]));
    let has_overflow_keyword = consume_any_keyword(input, &["safe", "unsafe"]);
    let is_position = positions.iter().chain([&CONTENT_POSITIONS]).any(|positions| peek_any_keyword(input, positions));
    require_valid(
        is_position
            || (!has_overflow_keyword
                && (peek_any_keyword(input, &["normal", "stretch"]) || peek_any_keyword(input, keywords))),
    )?;
    Align::parse(input, context)
}

fn parse_baseline(input: &mut Parser, context: &ParseContext, preferences: &[&str]) -> Option<Align> {
    parse_optional_value(input, |input| {
        context.mark_approximate_if(peek_any_keyword(input, &["last"]));
        consume_any_keyword(input, preferences);
        expect_any_keyword(input, &["baseline"]).map(|()| Align::Baseline)
    })
}

pub fn parse_justify_content(input: &mut Parser, context: &ParseContext) -> ParseResult<Align> {
    parse_alignment(input, context, DISTRIBUTIONS, &[HORIZONTAL_POSITIONS])
}

pub fn parse_align_content(input: &mut Parser, context: &ParseContext) -> ParseResult<Align> {
    parse_baseline(input, context, &["first"]).map_or_else(|| parse_alignment(input, context, DISTRIBUTIONS, &[]), Ok)
}

fn parse_self_alignment(
    input: &mut Parser,
    context: &ParseContext,
    keywords: &[&str],
    positions: &[&str],
) -> ParseResult<Align> {
    parse_baseline(input, context, &["first", "last"])
        .map_or_else(|| parse_alignment(input, context, keywords, &[SELF_POSITIONS, positions]), Ok)
}

pub fn parse_align_items(input: &mut Parser, context: &ParseContext) -> ParseResult<Align> {
    parse_self_alignment(input, context, &[], &[])
}

pub fn parse_align_self(input: &mut Parser, context: &ParseContext) -> ParseResult<Align> {
    parse_self_alignment(input, context, &["auto"], &[])
}

pub fn parse_justify_items(input: &mut Parser, context: &ParseContext) -> ParseResult<Align> {
    if consume_keyword(input, "legacy") {
        let keywords = [("left", Align::Left), ("center", Align::Center), ("right", Align::Right)];
        return Ok(parse_optional_value(input, |input| parse_keyword(input, &keywords)).unwrap_or(Align::Stretch));
    }
    parse_self_alignment(input, context, &[], HORIZONTAL_POSITIONS)
}

pub fn parse_justify_self(input: &mut Parser, context: &ParseContext) -> ParseResult<Align> {
    parse_self_alignment(input, context, &["auto"], HORIZONTAL_POSITIONS)
}

pub fn parse_flex_wrap(input: &mut Parser, _: &ParseContext) -> ParseResult<FlexWrap> {
    use FlexWrap::{Balance, NoWrap, Wrap, WrapReverse};
    parse_keyword(input, &[("nowrap", NoWrap), ("wrap", Wrap), ("wrap-reverse", WrapReverse), ("balance", Balance)])
}

pub fn parse_flex_factor(input: &mut Parser, context: &ParseContext) -> ParseResult<f32> {
    math::parse_non_negative(input, context, math::parse_number)
}

pub fn parse_flex_basis(input: &mut Parser, context: &ParseContext) -> ParseResult<Size> {
    require_valid(!peek_any_keyword(
        input,
        &["-webkit-fill-available", "-webkit-fit-content", "-webkit-max-content", "-webkit-min-content"],
    ))?;
    if consume_keyword(input, "content") {
        return Ok(Size::FitContent);
    }
    let zero_percent = parse_optional_value(input, |input| require_valid(input.expect_percentage()? == 0.0));
    zero_percent.map_or_else(|| parse_size(input, context), |()| Ok(Size::Length(ZERO_PERCENT)))
}

/// Returns `flex-grow`, `flex-shrink` and `flex-basis`.
pub fn parse_flex_shorthand(input: &mut Parser, context: &ParseContext) -> ParseResult<(f32, f32, Size)> {
    if consume_keyword(input, "none") {
        return Ok((0.0, 0.0, Size::Auto));
    }
    let (mut flex_factors, mut flex_basis) = (None, None);
    while parse_into_slot(&mut flex_factors, input, |input| {
        Ok((parse_flex_factor(input, context)?, parse_optional_value(input, |input| parse_flex_factor(input, context))))
    }) || parse_into_slot(&mut flex_basis, input, |input| parse_flex_basis(input, context))
    {}
    require_valid(flex_factors.is_some() || flex_basis.is_some())?;
    let (grow, shrink) = flex_factors.unwrap_or((1.0, None));
    Ok((grow, shrink.unwrap_or(1.0), flex_basis.unwrap_or(Size::Length(ZERO_PERCENT))))
}

/// Returns `None` for `normal`.
pub fn parse_gap(input: &mut Parser, context: &ParseContext) -> ParseResult<Option<Length>> {
    parse_keyword_or(input, "normal", |input| math::parse_non_negative_length(input, context))
}
