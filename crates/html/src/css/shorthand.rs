//! Parsers that expand a shorthand into the values of its longhands.

use cssparser::Parser;

use super::property::LonghandValues;
use super::style::{Longhand, Value};
use super::value::compositing::{self, MaskComposite};
use super::value::fragmentation::ListStyleType;
use super::value::parsing::expect_any_keyword;
use super::value::{
    self, ParseContext, ParseResult, animation, background, box_model, color, consume_delimiter, consume_keyword, flex,
    grid, parse_into_slot, parse_optional_value, shape, text,
};

pub fn parse_slash_separated(
    input: &mut Parser,
    context: &ParseContext,
    longhands: &[Longhand],
) -> ParseResult<LonghandValues> {
    let mut values = LonghandValues::from([longhands[0].parse(input, context)?]);
    for longhand in &longhands[1..] {
        if consume_delimiter(input, '/') {
            values.push(longhand.parse(input, context)?);
        }
    }
    Ok(values)
}

pub fn parse_grid_column(input: &mut Parser, context: &ParseContext, _: &[Longhand]) -> ParseResult<LonghandValues> {
    let [start, end] = grid::parse_grid_lines(input, context)?;
    Ok(LonghandValues::from([Value::GridColumn(start), Value::GridColumnEnd(end)]))
}

pub fn parse_grid_area(input: &mut Parser, context: &ParseContext, _: &[Longhand]) -> ParseResult<LonghandValues> {
    let [top, start, bottom, end] = grid::parse_grid_lines(input, context)?;
    Ok(LonghandValues::from([
        Value::GridRow(top),
        Value::GridRowEnd(bottom),
        Value::GridColumn(start),
        Value::GridColumnEnd(end),
    ]))
}

pub fn parse_in_any_order(
    input: &mut Parser,
    context: &ParseContext,
    longhands: &[Longhand],
) -> ParseResult<LonghandValues> {
    let mut slots = vec![None; longhands.len()];
    while slots
        .iter_mut()
        .zip(longhands)
        .any(|(slot, longhand)| parse_into_slot(slot, input, |input| longhand.parse(input, context)))
    {}
    let values: LonghandValues = slots.into_iter().flatten().collect();
    value::require_valid(!values.is_empty()).map(|()| values)
}

pub fn parse_border(input: &mut Parser, context: &ParseContext, _: &[Longhand]) -> ParseResult<LonghandValues> {
    let (mut width, mut is_drawn, mut color) = (None, None, None);
    while parse_into_slot(&mut width, input, |input| box_model::parse_line_width(input, context))
        || parse_into_slot(&mut is_drawn, input, |input| box_model::parse_line_style(input, context))
        || parse_into_slot(&mut color, input, |input| color::parse_paint(input, context))
    {}
    value::require_valid(width.is_some() || is_drawn.is_some() || color.is_some())?;
    // The cascade applies only the sides that are longhands of the property.
    let widths = [Value::BorderTop, Value::BorderRight, Value::BorderBottom, Value::BorderLeft];
    let styles = [Value::BorderTopStyle, Value::BorderRightStyle, Value::BorderBottomStyle, Value::BorderLeftStyle];
    let colors = [Value::BorderTopColor, Value::BorderRightColor, Value::BorderBottomColor, Value::BorderLeftColor];
    let widths = widths.into_iter().filter_map(|side| width.map(side));
    Ok(widths
        .chain(styles.into_iter().filter_map(|side| is_drawn.map(side)))
        .chain(colors.into_iter().filter_map(|side| color.map(side)))
        .collect())
}

pub fn parse_font(input: &mut Parser, context: &ParseContext, _: &[Longhand]) -> ParseResult<LonghandValues> {
    let (size, line_height, font) = text::parse_font_shorthand(input, context)?;
    Ok(LonghandValues::from([Value::FontSize(size), Value::LineHeight(line_height), Value::Font(font)]))
}

pub fn parse_white_space(
    input: &mut Parser,
    context: &ParseContext,
    longhands: &[Longhand],
) -> ParseResult<LonghandValues> {
    match parse_optional_value(input, text::parse_white_space) {
        Some((collapse_mode, can_wrap)) => {
            Ok(LonghandValues::from([Value::WhiteSpaceCollapse(collapse_mode), Value::TextWrap(can_wrap)]))
        }
        None => parse_in_any_order(input, context, longhands),
    }
}

pub fn parse_background(input: &mut Parser, context: &ParseContext, _: &[Longhand]) -> ParseResult<LonghandValues> {
    let layers = background::parse_layers(input, context, false)?;
    Ok(LonghandValues::from([
        Value::BackgroundColor(layers.color),
        Value::BackgroundImage(layers.images),
        Value::BackgroundSize(layers.sizes),
        Value::BackgroundPosition(layers.positions),
        Value::BackgroundRepeat(layers.repeats),
        Value::BackgroundClip(layers.painting_area),
    ]))
}

pub fn parse_mask(input: &mut Parser, context: &ParseContext, _: &[Longhand]) -> ParseResult<LonghandValues> {
    let layers = background::parse_layers(input, context, true)?;
    Ok(LonghandValues::from([
        Value::MaskImage(layers.images),
        Value::MaskSize(layers.sizes),
        Value::MaskPosition(layers.positions),
        Value::MaskRepeat(layers.repeats),
        Value::MaskComposite(layers.mask_composites),
        Value::MaskMode(layers.mask_modes),
        Value::MaskOrigin(layers.mask_origins),
        Value::MaskClip(layers.mask_clips),
    ]))
}

pub fn parse_flex(input: &mut Parser, context: &ParseContext, _: &[Longhand]) -> ParseResult<LonghandValues> {
    let (grow, shrink, flex_basis) = flex::parse_flex_shorthand(input, context)?;
    Ok(LonghandValues::from([Value::FlexGrow(grow), Value::FlexShrink(shrink), Value::FlexBasis(flex_basis)]))
}

pub fn parse_animation(input: &mut Parser, context: &ParseContext, _: &[Longhand]) -> ParseResult<LonghandValues> {
    let animations = input.parse_comma_separated(|input| animation::parse_animation_shorthand(input, context))?;
    Ok(LonghandValues::from([
        Value::AnimationName(Some(animations.iter().map(|animation| animation.name.clone()).collect())),
        Value::AnimationDuration(Some(animations.iter().map(|animation| animation.duration).collect())),
        Value::AnimationDelay(Some(animations.iter().map(|animation| animation.delay).collect())),
        Value::AnimationIterationCount(Some(animations.iter().map(|animation| animation.iteration_count).collect())),
        Value::AnimationDirection(Some(animations.iter().map(|animation| animation.direction).collect())),
        Value::AnimationFillMode(Some(animations.iter().map(|animation| animation.fill_mode).collect())),
        Value::AnimationPlayState(Some(animations.iter().map(|animation| animation.is_paused).collect())),
        Value::AnimationTimingFunction(Some(animations.iter().map(|animation| animation.easing).collect())),
    ]))
}

pub fn parse_text_decoration(
    input: &mut Parser,
    context: &ParseContext,
    longhands: &[Longhand],
) -> ParseResult<LonghandValues> {
    let (mut line, mut thickness, mut style, mut color) = (None, None, None, None);
    while parse_into_slot(&mut line, input, |input| longhands[0].parse(input, context))
        || parse_into_slot(&mut style, input, |input| {
            expect_any_keyword(input, &["solid", "double", "dotted", "dashed", "wavy"])
        })
        || parse_into_slot(&mut color, input, |input| color::parse_paint(input, context))
        || parse_into_slot(&mut thickness, input, |input| longhands[1].parse(input, context))
    {}
    let values: LonghandValues = line.into_iter().chain(thickness).collect();
    value::require_valid(!values.is_empty() || style.is_some() || color.is_some()).map(|()| values)
}

pub fn parse_text_wrap(input: &mut Parser, context: &ParseContext, _: &[Longhand]) -> ParseResult<LonghandValues> {
    let (mut mode, mut style) = (None, None);
    while parse_into_slot(&mut mode, input, |input| Longhand::TextWrap.parse(input, context))
        || parse_into_slot(&mut style, input, |input| {
            expect_any_keyword(input, &["auto", "balance", "pretty", "stable"])
        })
    {}
    value::require_valid(mode.is_some() || style.is_some()).map(|()| mode.into_iter().collect())
}

pub fn parse_border_radius(input: &mut Parser, context: &ParseContext, _: &[Longhand]) -> ParseResult<LonghandValues> {
    let [top_left, top_right, bottom_right, bottom_left] = shape::parse_border_radius(input, context)?;
    Ok(LonghandValues::from([
        Value::BorderTopLeftRadius(top_left),
        Value::BorderTopRightRadius(top_right),
        Value::BorderBottomRightRadius(bottom_right),
        Value::BorderBottomLeftRadius(bottom_left),
    ]))
}

pub fn parse_prefixed_mask_composite(
    input: &mut Parser,
    context: &ParseContext,
    _: &[Longhand],
) -> ParseResult<LonghandValues> {
    let operators = compositing::parse_layer_list(input, context, MaskComposite::parse_prefixed, MaskComposite::Add)?;
    Ok(LonghandValues::from([Value::MaskComposite(operators)]))
}

/// Parses values of `longhands` in any order. Also returns the count of `keyword`, which several of them accept.
fn parse_with_shared_keyword(
    input: &mut Parser,
    context: &ParseContext,
    longhands: &[Longhand],
    keyword: &str,
) -> ParseResult<(LonghandValues, usize)> {
    let (mut slots, mut keyword_count) = (vec![None; longhands.len()], 0);
    while !input.is_exhausted() {
        if consume_keyword(input, keyword) {
            keyword_count += 1;
        } else {
            let mut candidates = slots.iter_mut().zip(longhands);
            value::require_valid(
                candidates.any(|(slot, longhand)| parse_into_slot(slot, input, |input| longhand.parse(input, context))),
            )?;
        }
    }
    let values: LonghandValues = slots.into_iter().flatten().collect();
    value::require_valid(values.len() + keyword_count > 0).map(|()| (values, keyword_count))
}

pub fn parse_columns(
    input: &mut Parser,
    context: &ParseContext,
    longhands: &[Longhand],
) -> ParseResult<LonghandValues> {
    let (values, auto_count) = parse_with_shared_keyword(input, context, longhands, "auto")?;
    value::require_valid(values.len() + auto_count <= longhands.len()).map(|()| values)
}

pub fn parse_list_style(
    input: &mut Parser,
    context: &ParseContext,
    longhands: &[Longhand],
) -> ParseResult<LonghandValues> {
    let (mut values, none_count) = parse_with_shared_keyword(input, context, longhands, "none")?;
    let [has_image, has_type] = [Longhand::ListStyleImage, Longhand::ListStyleType]
        .map(|longhand| values.iter().any(|value| value.get_longhand() == longhand));
    value::require_valid(none_count <= usize::from(!has_image) + usize::from(!has_type))?;
    values.extend((none_count > 0 && !has_type).then_some(Value::ListStyleType(ListStyleType::None)));
    Ok(values)
}

pub fn parse_grid_row(input: &mut Parser, context: &ParseContext, _: &[Longhand]) -> ParseResult<LonghandValues> {
    let [start, end] = grid::parse_grid_lines(input, context)?;
    Ok(LonghandValues::from([Value::GridRow(start), Value::GridRowEnd(end)]))
}

pub fn parse_grid_template(input: &mut Parser, context: &ParseContext, _: &[Longhand]) -> ParseResult<LonghandValues> {
    if let Some((areas, rows)) = parse_optional_value(input, |input| grid::parse_areas_with_rows(input, context)) {
        let columns = if consume_delimiter(input, '/') { grid::parse_explicit_tracks(input, context)? } else { None };
        return Ok(LonghandValues::from([Value::GridAreas(areas), Value::GridRows(rows), Value::GridColumns(columns)]));
    }
    let rows = grid::parse_track_list(input, context)?;
    if rows.is_none() && input.is_exhausted() {
        return Ok(LonghandValues::new());
    }
    input.expect_delim('/')?;
    Ok(LonghandValues::from([Value::GridRows(rows), Value::GridColumns(grid::parse_track_list(input, context)?)]))
}

pub fn parse_grid(input: &mut Parser, context: &ParseContext, longhands: &[Longhand]) -> ParseResult<LonghandValues> {
    let parse_auto_flow = |input: &mut Parser, is_column: bool| {
        let has_leading_dense = consume_keyword(input, "dense");
        input.expect_ident_matching("auto-flow")?;
        let is_dense = has_leading_dense || consume_keyword(input, "dense");
        let tracks = parse_optional_value(input, |input| grid::parse_implicit_tracks(input, context)).flatten();
        ParseResult::Ok((Value::GridAutoFlow(grid::GridAutoFlow { is_column, is_dense }), tracks))
    };
    if let Some(values) = parse_optional_value(input, |input| parse_grid_template(input, context, longhands)) {
        return Ok(values);
    }
    if let Some((auto_flow, rows)) = parse_optional_value(input, |input| parse_auto_flow(input, false)) {
        input.expect_delim('/')?;
        let columns = grid::parse_track_list(input, context)?;
        return Ok(LonghandValues::from([auto_flow, Value::GridAutoRows(rows), Value::GridColumns(columns)]));
    }
    let rows = grid::parse_track_list(input, context)?;
    input.expect_delim('/')?;
    let (auto_flow, columns) = parse_auto_flow(input, true)?;
    Ok(LonghandValues::from([auto_flow, Value::GridRows(rows), Value::GridAutoColumns(columns)]))
}

pub fn parse_place_content(input: &mut Parser, context: &ParseContext, _: &[Longhand]) -> ParseResult<LonghandValues> {
    let align = flex::parse_align_content(input, context)?;
    let justify = if input.is_exhausted() { align } else { flex::parse_justify_content(input, context)? };
    Ok(LonghandValues::from([Value::AlignContent(align), Value::JustifyContent(justify)]))
}

/// Unlike the prefixed property, `mask-position` has no syntax with three components.
pub fn parse_mask_position(input: &mut Parser, context: &ParseContext, _: &[Longhand]) -> ParseResult<LonghandValues> {
    let positions = compositing::parse_layer_list(input, context, shape::parse_position, background::TOP_LEFT)?;
    Ok(LonghandValues::from([Value::MaskPosition(positions)]))
}
