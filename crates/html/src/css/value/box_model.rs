//! Values for box generation, positioning, sizing and containment.

use cssparser::Parser;

use super::context::ParseContext;
use super::math::{self, Length};
use super::parsing::{
    ParseResult, consume_delimiter, consume_keyword, expect_any_keyword, parse_custom_identifier, parse_into_slot,
    parse_keyword, parse_keyword_or, parse_optional_value, parse_space_separated, peek_any_keyword, reject_value,
    require_valid, skip_remaining_tokens,
};
use super::shared_list::SharedList;
use crate::geometry::Size2D;

/// The initial width of borders and outlines, in pixels.
pub const MEDIUM_LINE_WIDTH: f32 = 3.0;

define_keyword_enum! {
    Display {
        Block = "block" | "flow" | "list-item" | "table-caption",
        None = "none",
        Inline = "inline" | "ruby" | "ruby-text" | "math",
        InlineBlock = "inline-block",
        Flex = "flex" | "-webkit-flex",
        InlineFlex = "inline-flex" | "-webkit-inline-flex",
        Grid = "grid",
        InlineGrid = "inline-grid",
        FlowRoot = "flow-root" | "-webkit-box",
        InlineBox = "-webkit-inline-box",
        Contents = "contents",
        Table = "table",
        InlineTable = "inline-table",
        RowGroup = "table-row-group" | "table-header-group" | "table-footer-group",
        Row = "table-row",
        Cell = "table-cell",
        Column = "table-column" | "table-column-group",
    }
}

impl Display {
    /// Returns the block-level equivalent of this value. <https://drafts.csswg.org/css-display-3/#transformations>
    pub fn blockify(self) -> Self {
        match self {
            Self::Inline | Self::RowGroup | Self::Row | Self::Cell | Self::Column => Self::Block,
            // The specification makes this `block`. A blockified box is a formatting context root in either case.
            Self::InlineBlock | Self::InlineBox => Self::FlowRoot,
            Self::InlineFlex => Self::Flex,
            Self::InlineGrid => Self::Grid,
            Self::InlineTable => Self::Table,
            Self::None | Self::Contents | Self::Block | Self::FlowRoot | Self::Flex | Self::Grid | Self::Table => self,
        }
    }

    pub fn is_flex_or_grid_container(self) -> bool {
        matches!(self, Self::Flex | Self::InlineFlex | Self::Grid | Self::InlineGrid)
    }

    pub fn is_grid_container(self) -> bool {
        matches!(self, Self::Grid | Self::InlineGrid)
    }

    /// Whether the box is a table, row group, row or cell.
    pub fn is_table_or_internal(self) -> bool {
        matches!(self, Self::Table | Self::InlineTable | Self::RowGroup | Self::Row | Self::Cell)
    }
}

/// <https://drafts.csswg.org/css-display-3/#the-display-properties>
pub fn parse_display(input: &mut Parser, context: &ParseContext) -> ParseResult<Display> {
    use Display::{Block, Flex, FlowRoot, Grid, Inline, InlineBlock, InlineFlex, InlineGrid, InlineTable, Table};
    // These are laid out as the nearest simpler type.
    let approximated_keywords = [
        "-webkit-box",
        "-webkit-inline-box",
        "table-header-group",
        "table-footer-group",
        "table-caption",
        "ruby-text",
        "math",
        "list-item",
    ];
    context.mark_approximate_if(peek_any_keyword(input, &approximated_keywords));
    let parse_single_keyword = |input: &mut Parser| input.parse_entirely(|input| Display::parse(input, context));
    if let Some(display) = parse_optional_value(input, parse_single_keyword) {
        return Ok(display);
    }
    // For each inner display type: its block-level value, its inline-level value, and whether it allows `list-item`.
    let inner_types = [
        ("flow", (Block, Inline, true)),
        ("flow-root", (FlowRoot, InlineBlock, true)),
        ("flex", (Flex, InlineFlex, false)),
        ("grid", (Grid, InlineGrid, false)),
        ("table", (Table, InlineTable, false)),
        ("ruby", (Block, Inline, false)),
        ("math", (Block, Inline, false)),
    ];
    let (mut is_inline, mut inner_type, mut list_item) = (None, None, None);
    while parse_into_slot(&mut is_inline, input, |input| parse_keyword(input, &[("block", false), ("inline", true)]))
        || parse_into_slot(&mut inner_type, input, |input| parse_keyword(input, &inner_types))
        || parse_into_slot(&mut list_item, input, |input| expect_any_keyword(input, &["list-item"]))
    {}
    require_valid(is_inline.is_some() || inner_type.is_some())?;
    let (block, inline, can_be_list_item) = inner_type.unwrap_or(inner_types[0].1);
    require_valid(can_be_list_item || list_item.is_none())?;
    context.mark_approximate_if(list_item.is_some());
    Ok(if is_inline == Some(true) { inline } else { block })
}

define_keyword_enum! {
    Position {
        Static = "static",
        Relative = "relative",
        Absolute = "absolute",
        Fixed = "fixed",
        Sticky = "sticky",
    }
}

define_keyword_enum! {
    Float {
        None = "none",
        Left = "left" | "inline-start",
        Right = "right" | "inline-end",
    }
}

define_keyword_enum! {
    Overflow {
        Visible = "visible",
        Hidden = "hidden",
        Clip = "clip",
        Scroll = "auto" | "scroll" | "overlay",
    }
}

define_keyword_enum! {
    Visibility {
        Visible = "visible",
        Hidden = "hidden",
        Collapse = "collapse",
    }
}

define_keyword_enum! {
    ContentVisibility {
        Visible = "visible",
        Auto = "auto",
        Hidden = "hidden",
    }
}

/// Returns true unless `clear` is `none`.
pub fn parse_clear(input: &mut Parser, context: &ParseContext) -> ParseResult<bool> {
    Ok(consume_keyword(input, "both") || Float::parse(input, context)? != Float::None)
}

/// Returns true for `border-box`.
pub fn parse_box_sizing(input: &mut Parser, _: &ParseContext) -> ParseResult<bool> {
    parse_keyword(input, &[("border-box", true), ("content-box", false)])
}

/// Returns true for `visible`.
pub fn parse_backface_visibility(input: &mut Parser, _: &ParseContext) -> ParseResult<bool> {
    parse_keyword(input, &[("visible", true), ("hidden", false)])
}

/// Parses a margin or an inset. Returns `None` for `auto`.
pub fn parse_length_or_auto(input: &mut Parser, context: &ParseContext) -> ParseResult<Option<Length>> {
    parse_keyword_or(input, "auto", |input| math::parse_length(input, context))
}

pub fn parse_z_index(input: &mut Parser, context: &ParseContext) -> ParseResult<Option<i32>> {
    parse_keyword_or(input, "auto", |input| math::parse_integer(input, context))
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Size {
    Auto,
    MinContent,
    MaxContent,
    FitContent,
    Length(Length),
}

impl Size {
    pub fn is_intrinsic(self) -> bool {
        matches!(self, Self::MinContent | Self::MaxContent | Self::FitContent)
    }

    pub fn has_percentage(self) -> bool {
        matches!(self, Self::Length(length) if length.fraction != 0.0)
    }

    /// Returns the size in pixels, or `None` if it is indefinite. Percentages resolve against `percentage_basis`.
    pub fn resolve_pixels(self, percentage_basis: Option<f32>) -> Option<f32> {
        match self {
            Self::Length(length) => length.try_resolve_pixels(percentage_basis).map(|pixels| pixels.max(0.0)),
            _ => None,
        }
    }
}

fn parse_size_with_default(input: &mut Parser, context: &ParseContext, default_keyword: &str) -> ParseResult<Size> {
    const INTRINSIC_KEYWORDS: &[(&str, Size)] = &[
        ("min-content", Size::MinContent),
        ("max-content", Size::MaxContent),
        ("fit-content", Size::FitContent),
        ("-webkit-min-content", Size::MinContent),
        ("-webkit-max-content", Size::MaxContent),
        ("-webkit-fit-content", Size::FitContent),
    ];
    if let Some(length) = parse_optional_value(input, |input| math::parse_non_negative_length(input, context)) {
        return Ok(Size::Length(length));
    }
    context.mark_approximate_if(peek_any_keyword(input, &["stretch", "-webkit-fill-available"]));
    if let Some(size) = parse_optional_value(input, |input| parse_keyword(input, INTRINSIC_KEYWORDS)) {
        // These widths depend on the font, and do not adapt to the containing block.
        context.mark_approximate_if(size != Size::FitContent);
        Ok(size)
    } else {
        expect_any_keyword(input, &[default_keyword, "stretch", "-webkit-fill-available"]).map(|()| Size::Auto)
    }
}

pub fn parse_size(input: &mut Parser, context: &ParseContext) -> ParseResult<Size> {
    parse_size_with_default(input, context, "auto")
}

pub fn parse_max_size(input: &mut Parser, context: &ParseContext) -> ParseResult<Size> {
    parse_size_with_default(input, context, "none")
}

/// Parses a `<ratio>` and returns width divided by height.
pub fn parse_ratio(input: &mut Parser, context: &ParseContext) -> ParseResult<f32> {
    let width = math::parse_non_negative(input, context, math::parse_number)?;
    Ok(width
        / if consume_delimiter(input, '/') {
            math::parse_non_negative(input, context, math::parse_number)?
        } else {
            1.0
        })
}

pub fn parse_aspect_ratio(input: &mut Parser, context: &ParseContext) -> ParseResult<Option<f32>> {
    let (mut auto, mut specified_ratio) = (None, None);
    while parse_into_slot(&mut auto, input, |input| expect_any_keyword(input, &["auto"]))
        || parse_into_slot(&mut specified_ratio, input, |input| parse_ratio(input, context))
    {}
    require_valid(auto.is_some() || specified_ratio.is_some())?;
    Ok(specified_ratio.filter(|ratio| ratio.is_normal()))
}

pub fn parse_line_width(input: &mut Parser, context: &ParseContext) -> ParseResult<f32> {
    input
        .try_parse(|input| parse_keyword(input, &[("thin", 1.0), ("medium", MEDIUM_LINE_WIDTH), ("thick", 5.0)]))
        .or_else(|_| math::parse_non_negative(input, context, math::parse_pixels))
}

/// Parses a `<line-style>`. Returns false for `none` and `hidden`.
pub fn parse_line_style(input: &mut Parser, _: &ParseContext) -> ParseResult<bool> {
    const VISIBLE_STYLES: &[&str] = &["solid", "dotted", "dashed", "double", "groove", "ridge", "inset", "outset"];
    match parse_optional_value(input, |input| expect_any_keyword(input, VISIBLE_STYLES)) {
        Some(()) => Ok(true),
        None => expect_any_keyword(input, &["none", "hidden"]).map(|()| false),
    }
}

/// Parses `outline-style`. Returns false for `none`.
pub fn parse_outline_style(input: &mut Parser, context: &ParseContext) -> ParseResult<bool> {
    require_valid(!peek_any_keyword(input, &["hidden"]))?;
    Ok(consume_keyword(input, "auto") || parse_line_style(input, context)?)
}

/// Bit flags for the containment types that `contain` and `container-type` apply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Containment(u8);

impl Containment {
    pub const NONE: Self = Self(0);
    pub const WIDTH: Self = Self(1);
    pub const HEIGHT: Self = Self(2);
    pub const LAYOUT: Self = Self(4);
    pub const PAINT: Self = Self(8);
    const STYLE: Self = Self(16);
    pub const SIZE: Self = Self::WIDTH.union(Self::HEIGHT);
    const CONTENT: Self = Self::LAYOUT.union(Self::PAINT);

    /// Whether `self` has any of the types in `other`.
    pub fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn parse(input: &mut Parser, _: &ParseContext) -> ParseResult<Self> {
        let keywords = [("none", Self::NONE), ("strict", Self::SIZE.union(Self::CONTENT)), ("content", Self::CONTENT)];
        if let Some(containment) = parse_optional_value(input, |input| parse_keyword(input, &keywords)) {
            return Ok(containment);
        }
        let mut containment = Self::NONE;
        let flags = [
            ("size", Self::SIZE),
            ("inline-size", Self::WIDTH),
            ("layout", Self::LAYOUT),
            ("paint", Self::PAINT),
            ("style", Self::STYLE),
        ];
        while let Some(flag) = parse_optional_value(input, |input| parse_keyword(input, &flags)) {
            require_valid(!containment.intersects(flag))?;
            containment = containment.union(flag);
        }
        if containment == Self::NONE { reject_value() } else { Ok(containment) }
    }

    pub fn parse_container_type(input: &mut Parser, _: &ParseContext) -> ParseResult<Self> {
        if consume_keyword(input, "normal") {
            return Ok(Self::NONE);
        }
        let (mut containment, mut scroll_state, mut anchored) = (None, None, None);
        while parse_into_slot(&mut containment, input, |input| {
            parse_keyword(input, &[("size", Self::SIZE), ("inline-size", Self::WIDTH)])
        }) || parse_into_slot(&mut scroll_state, input, |input| expect_any_keyword(input, &["scroll-state"]))
            || parse_into_slot(&mut anchored, input, |input| expect_any_keyword(input, &["anchored"]))
        {}
        require_valid(containment.is_some() || scroll_state.or(anchored).is_some())?;
        Ok(containment.unwrap_or(Self::NONE))
    }
}

pub fn parse_container_names(input: &mut Parser, _: &ParseContext) -> ParseResult<SharedList<Box<str>>> {
    parse_space_separated(input, |input| parse_custom_identifier(input, &["none", "and", "not", "or"]))
}

/// Consumes the value of `offset-path` or `offset`. Returns true unless it is `none`.
pub fn parse_offset_path(input: &mut Parser, context: &ParseContext) -> ParseResult<bool> {
    if parse_optional_value(input, |input| input.parse_entirely(|input| expect_any_keyword(input, &["none"]))).is_some()
    {
        return Ok(false);
    }
    context.mark_unvalidated();
    skip_remaining_tokens(input);
    Ok(true)
}

pub fn parse_zoom(input: &mut Parser, context: &ParseContext) -> ParseResult<f32> {
    let zoom = parse_keyword_or(input, "normal", |input| {
        math::parse_non_negative(input, context, math::parse_number_or_percentage)
    })?;
    Ok(zoom.filter(|zoom| *zoom > 0.0).unwrap_or(1.0))
}

/// Returns true for `fixed`.
pub fn parse_table_layout(input: &mut Parser, _: &ParseContext) -> ParseResult<bool> {
    parse_keyword(input, &[("auto", false), ("fixed", true)])
}

/// Returns the horizontal and vertical spacing between table cells.
pub fn parse_border_spacing(input: &mut Parser, context: &ParseContext) -> ParseResult<Size2D> {
    let parse_gap = |input: &mut Parser| math::parse_non_negative(input, context, math::parse_pixels);
    let horizontal = parse_gap(input)?;
    Ok(Size2D::new(horizontal, parse_optional_value(input, parse_gap).unwrap_or(horizontal)))
}

define_keyword_enum! {
    ScrollbarWidth {
        Auto = "auto",
        Thin = "thin",
        None = "none",
    }
}

/// Parses `contain-intrinsic-width` or `contain-intrinsic-height`. Returns `None` for `none`.
pub fn parse_intrinsic_size(input: &mut Parser, context: &ParseContext) -> ParseResult<Option<f32>> {
    consume_keyword(input, "auto");
    parse_keyword_or(input, "none", |input| math::parse_non_negative(input, context, math::parse_pixels))
}

/// Returns false for `pointer-events: none`.
pub fn parse_pointer_events(input: &mut Parser, _: &ParseContext) -> ParseResult<bool> {
    const KEYWORDS: &[&str] = &[
        "auto",
        "all",
        "visible",
        "visiblepainted",
        "visiblefill",
        "visiblestroke",
        "painted",
        "fill",
        "stroke",
        "bounding-box",
    ];
    if consume_keyword(input, "none") { Ok(false) } else { expect_any_keyword(input, KEYWORDS).map(|()| true) }
}

/// Parses `stroke-width`, whose unit is optional.
pub fn parse_stroke_width(input: &mut Parser, context: &ParseContext) -> ParseResult<Length> {
    match parse_optional_value(input, |input| math::parse_non_negative(input, context, math::parse_number)) {
        Some(pixels) => Ok(Length::from_pixels(pixels)),
        None => math::parse_non_negative_length(input, context),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::css::value::parsing::parse_entire_text;

    #[test]
    fn blockification_keeps_only_the_inner_display_type() {
        let parse = |text| parse_entire_text(text, |input| parse_display(input, &ParseContext::default())).unwrap();
        for (specified, expected) in [
            ("inline", "block"),
            ("inline-flex", "flex"),
            ("inline grid", "grid"),
            ("inline-table", "table"),
            ("table-cell", "block"),
            ("table-column", "block"),
            ("contents", "contents"),
            ("none", "none"),
        ] {
            assert_eq!(parse(specified).blockify(), parse(expected), "{specified}");
        }
    }
}
