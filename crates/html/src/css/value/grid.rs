//! Values for grid tracks, named areas and item placement.

use std::sync::Arc;

use cssparser::{Parser, Token};
use taffy::{GridPlacement, GridTemplateArea, GridTemplateAreas, RepetitionCount};

use super::context::ParseContext;
use super::math::{self, Length};
use super::parsing::{
    ParseResult, consume_delimiter, consume_keyword, expect_any_keyword, look_up_keyword, parse_boolean,
    parse_custom_identifier, parse_function, parse_into_slot, parse_keyword, parse_keyword_or, parse_optional_value,
    parse_space_separated, reject_value, require_valid, skip_remaining_tokens,
};
use super::shared_list::SharedList;
use crate::certainty::EffectScopes;

/// The limit for the length of a track list and for the rows, columns and areas of `grid-template-areas`.
const MAX_LIST_LENGTH: usize = 128;
/// The limit for line numbers, spans and repetition counts.
const MAX_TRACK_COUNT: i32 = 256;

/// The name of a line or an area.
pub type GridName = Arc<str>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TrackBreadth {
    Length(Length),
    Auto,
    MinContent,
    MaxContent,
    FitContent(Length),
    /// A flex factor in `fr` units.
    Fraction(f32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TrackSize {
    pub min: TrackBreadth,
    pub max: TrackBreadth,
}

impl TrackSize {
    const AUTO: Self = Self { min: TrackBreadth::Auto, max: TrackBreadth::Auto };

    fn has_fixed_breadth(&self) -> bool {
        matches!(self.min, TrackBreadth::Length(_)) || matches!(self.max, TrackBreadth::Length(_))
    }
}

pub enum TrackListItem {
    LineName(GridName),
    Track(TrackSize),
    Repeat(RepetitionCount, Vec<TrackListItem>),
}

impl TrackListItem {
    pub fn get_track(&self) -> Option<&TrackSize> {
        if let Self::Track(track) = self { Some(track) } else { None }
    }

    fn is_auto_repeat(&self) -> bool {
        matches!(self, Self::Repeat(RepetitionCount::AutoFill | RepetitionCount::AutoFit, _))
    }

    fn has_fixed_size(&self) -> bool {
        match self {
            Self::LineName(_) => true,
            Self::Track(track) => track.has_fixed_breadth(),
            Self::Repeat(_, items) => items.iter().all(Self::has_fixed_size),
        }
    }
}

fn clamp_track_count(count: i32, context: &ParseContext) -> i16 {
    let clamped_count = count.clamp(-MAX_TRACK_COUNT, MAX_TRACK_COUNT);
    if clamped_count != count {
        context.add_unsupported_scopes(EffectScopes::LAYOUT);
    }
    clamped_count as i16
}

fn truncate_list<T>(mut items: Vec<T>, context: &ParseContext) -> Vec<T> {
    if items.len() > MAX_LIST_LENGTH {
        context.add_unsupported_scopes(EffectScopes::LAYOUT);
        items.truncate(MAX_LIST_LENGTH);
    }
    items
}

fn parse_track_breadth(input: &mut Parser, context: &ParseContext) -> ParseResult<TrackBreadth> {
    use TrackBreadth::{Auto, Fraction, MaxContent, MinContent};
    if let Some(length) = parse_optional_value(input, |input| math::parse_non_negative_length(input, context)) {
        return Ok(TrackBreadth::Length(length));
    }
    match input.next()? {
        Token::Dimension { value, unit, .. } if unit.eq_ignore_ascii_case("fr") && *value >= 0.0 => {
            Ok(Fraction(*value))
        }
        Token::Ident(keyword) => {
            look_up_keyword(keyword, &[("auto", Auto), ("min-content", MinContent), ("max-content", MaxContent)])
        }
        _ => reject_value(),
    }
}

fn parse_track_size(input: &mut Parser, context: &ParseContext) -> ParseResult<TrackSize> {
    if let Some(breadth) = parse_optional_value(input, |input| parse_track_breadth(input, context)) {
        return Ok(TrackSize { min: breadth, max: breadth });
    }
    parse_function(input, |name, input| match name {
        "fit-content" => {
            let limit = math::parse_non_negative_length(input, context)?;
            Ok(TrackSize { max: TrackBreadth::FitContent(limit), ..TrackSize::AUTO })
        }
        "minmax" => {
            let min = parse_track_breadth(input, context)?;
            require_valid(!matches!(min, TrackBreadth::Fraction(_)))?;
            input.expect_comma()?;
            Ok(TrackSize { min, max: parse_track_breadth(input, context)? })
        }
        _ => reject_value(),
    })
}

fn parse_repeat(input: &mut Parser, context: &ParseContext) -> ParseResult<TrackListItem> {
    parse_function(input, |name, input| {
        require_valid(name == "repeat")?;
        let count = match parse_optional_value(input, |input| math::parse_positive_integer(input, context)) {
            Some(count) => RepetitionCount::Count(clamp_track_count(count, context).unsigned_abs()),
            None => parse_keyword(
                input,
                &[("auto-fill", RepetitionCount::AutoFill), ("auto-fit", RepetitionCount::AutoFit)],
            )?,
        };
        input.expect_comma()?;
        Ok(TrackListItem::Repeat(count, parse_track_items(input, context, false)?))
    })
}

fn parse_track_items(
    input: &mut Parser,
    context: &ParseContext,
    allows_repeat: bool,
) -> ParseResult<Vec<TrackListItem>> {
    let parse_item = |input: &mut Parser| match parse_optional_value(input, |input| parse_track_size(input, context)) {
        Some(track) => Ok(TrackListItem::Track(track)),
        None if allows_repeat => parse_repeat(input, context),
        None => reject_value(),
    };
    let mut items = Vec::new();
    consume_line_names(input, &mut items);
    while let Some(item) = parse_optional_value(input, parse_item) {
        items.push(item);
        consume_line_names(input, &mut items);
    }
    let auto_repeat_count = items.iter().filter(|item| item.is_auto_repeat()).count();
    require_valid(
        auto_repeat_count == 0 || (auto_repeat_count == 1 && items.iter().all(TrackListItem::has_fixed_size)),
    )?;
    let items = truncate_list(items, context);
    require_valid(items.iter().any(|item| !matches!(item, TrackListItem::LineName(_))))?;
    Ok(items)
}

fn consume_line_names(input: &mut Parser, items: &mut Vec<TrackListItem>) {
    let parse_names = |input: &mut Parser| {
        input.expect_square_bracket_block()?;
        input.parse_nested_block(|input| {
            let mut names = Vec::new();
            while !input.is_exhausted() {
                names.push(TrackListItem::LineName(parse_custom_identifier(input, &["auto", "span"])?.into()));
            }
            Ok(names)
        })
    };
    items.extend(parse_optional_value(input, parse_names).unwrap_or_default());
}

pub fn parse_track_list(input: &mut Parser, context: &ParseContext) -> ParseResult<SharedList<TrackListItem>> {
    if consume_keyword(input, "subgrid") {
        context.mark_unvalidated();
        context.add_unsupported_scopes(EffectScopes::LAYOUT);
        skip_remaining_tokens(input);
        return Ok(None);
    }
    parse_keyword_or(input, "none", |input| parse_track_items(input, context, true).map(Arc::from))
}

/// `None` for `none`.
pub type TemplateAreas = Option<Arc<GridTemplateAreas<GridName>>>;

pub fn parse_template_areas(input: &mut Parser, context: &ParseContext) -> ParseResult<TemplateAreas> {
    let rows = parse_space_separated(input, |input| Ok(input.expect_string()?.to_string()))?;
    rows.map(|rows| collect_named_areas(&rows, context)).transpose()
}

/// Parses the strings of `grid-template`, each with an optional row size. Returns the areas and the row sizes.
pub fn parse_areas_with_rows(
    input: &mut Parser,
    context: &ParseContext,
) -> ParseResult<(TemplateAreas, SharedList<TrackListItem>)> {
    let parse_row = |input: &mut Parser| {
        let mut items = Vec::new();
        consume_line_names(input, &mut items);
        let names = input.expect_string()?.to_string();
        let size = parse_optional_value(input, |input| parse_track_size(input, context)).unwrap_or(TrackSize::AUTO);
        items.push(TrackListItem::Track(size));
        consume_line_names(input, &mut items);
        Ok((names, items))
    };
    let (rows, items): (Vec<_>, Vec<_>) = std::iter::from_fn(|| parse_optional_value(input, parse_row)).unzip();
    require_valid(!rows.is_empty())?;
    let items = truncate_list(items.into_iter().flatten().collect(), context);
    Ok((Some(collect_named_areas(&rows, context)?), Some(items.into())))
}

fn collect_named_areas(rows: &[String], context: &ParseContext) -> ParseResult<Arc<GridTemplateAreas<GridName>>> {
    let cells: Vec<Vec<_>> =
        rows.iter().map(|names| truncate_list(names.split_ascii_whitespace().collect(), context)).collect();
    let cells = truncate_list(cells, context);
    let mut areas: Vec<GridTemplateArea<GridName>> = Vec::new();
    let mut named_cell_count = 0;
    for (row_number, names) in (1..).zip(&cells) {
        // A run of `.` characters is a cell of its own even without white space around it.
        if names.iter().any(|name| name.contains('.') && !name.trim_matches('.').is_empty()) {
            context.mark_unvalidated();
        }
        require_valid(!names.is_empty() && names.len() == cells[0].len())?;
        for (column_number, &name) in (1..).zip(names).filter(|(_, name)| !name.starts_with('.')) {
            named_cell_count += 1;
            match areas.iter().position(|area| *area.name == *name) {
                Some(area_index) => {
                    let area = &mut areas[area_index];
                    require_valid(column_number >= area.column_start)?;
                    (area.row_end, area.column_end) = (row_number + 1, area.column_end.max(column_number + 1));
                }
                None if areas.len() < MAX_LIST_LENGTH => areas.push(GridTemplateArea {
                    name: name.into(),
                    row_start: row_number,
                    row_end: row_number + 1,
                    column_start: column_number,
                    column_end: column_number + 1,
                }),
                None => context.mark_unvalidated(),
            }
        }
    }
    // Every area must be a rectangle.
    let count_cells = |area: &GridTemplateArea<_>| {
        usize::from((area.row_end - area.row_start) * (area.column_end - area.column_start))
    };
    require_valid(areas.iter().map(count_cells).sum::<usize>() == named_cell_count)?;
    let column_count = cells.first().map_or(0, Vec::len) as u16;
    Ok(Arc::new(GridTemplateAreas { areas, row_count: cells.len() as u16, column_count }))
}

/// A `<grid-line>`: the start or end of a grid item on one axis. `None` for `auto`.
pub type GridLine = Option<Arc<GridPlacement<GridName>>>;

pub fn parse_grid_line(input: &mut Parser, context: &ParseContext) -> ParseResult<GridLine> {
    if consume_keyword(input, "auto") {
        return Ok(None);
    }
    let (has_leading_span, mut number, mut name) = (consume_keyword(input, "span"), None, None);
    while parse_into_slot(&mut number, input, |input| math::parse_integer(input, context))
        || parse_into_slot(&mut name, input, |input| parse_custom_identifier(input, &["auto", "span"]))
    {}
    let is_span = has_leading_span || consume_keyword(input, "span");
    let placement = match (is_span, number.map(|number| clamp_track_count(number, context)), name) {
        (_, Some(0), _) | (true, Some(..0), _) | (_, None, None) => return reject_value(),
        (true, count, Some(name)) => GridPlacement::NamedSpan(name.into(), count.unwrap_or(1).unsigned_abs()),
        (true, Some(count), None) => GridPlacement::Span(count.unsigned_abs()),
        // Taffy represents an omitted number as 0.
        (false, number, Some(name)) => GridPlacement::NamedLine(name.into(), number.unwrap_or(0)),
        (false, Some(number), None) => taffy::style_helpers::line(number),
    };
    Ok(Some(Arc::new(placement)))
}

/// Parses `N` slash-separated grid lines. An omitted line copies the first line (the second, at index 3) if that is a
/// name, and is `auto` otherwise.
pub fn parse_grid_lines<const N: usize>(input: &mut Parser, context: &ParseContext) -> ParseResult<[GridLine; N]> {
    let mut lines = [const { None }; N];
    lines[0] = parse_grid_line(input, context)?;
    for index in 1..N {
        lines[index] = match consume_delimiter(input, '/') {
            true => parse_grid_line(input, context)?,
            false => {
                lines[usize::from(index == 3)].clone().filter(|line| matches!(**line, GridPlacement::NamedLine(_, 0)))
            }
        };
    }
    Ok(lines)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GridAutoFlow {
    pub is_column: bool,
    pub is_dense: bool,
}

impl GridAutoFlow {
    pub const ROW: Self = Self { is_column: false, is_dense: false };

    pub fn parse(input: &mut Parser, _: &ParseContext) -> ParseResult<Self> {
        let (mut is_column, mut dense) = (None, None);
        while parse_into_slot(&mut is_column, input, |input| parse_boolean(input, "row", "column"))
            || parse_into_slot(&mut dense, input, |input| expect_any_keyword(input, &["dense"]))
        {}
        require_valid(is_column.is_some() || dense.is_some())?;
        Ok(Self { is_column: is_column == Some(true), is_dense: dense.is_some() })
    }
}

/// Parses `grid-auto-rows` or `grid-auto-columns`. Returns `None` if all tracks are `auto`.
pub fn parse_implicit_tracks(input: &mut Parser, context: &ParseContext) -> ParseResult<SharedList<TrackSize>> {
    let tracks: Vec<_> =
        std::iter::from_fn(|| parse_optional_value(input, |input| parse_track_size(input, context))).collect();
    require_valid(!tracks.is_empty())?;
    Ok(tracks.iter().any(|track| *track != TrackSize::AUTO).then(|| truncate_list(tracks, context).into()))
}

/// Parses a track list without `repeat()`.
pub fn parse_explicit_tracks(input: &mut Parser, context: &ParseContext) -> ParseResult<SharedList<TrackListItem>> {
    parse_track_items(input, context, false).map(|items| Some(items.into()))
}
