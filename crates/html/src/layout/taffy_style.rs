//! Converts computed styles to those of Taffy.

use taffy::{
    AlignContent, AlignItems, BoxSizing, CalcHandle, Dimension, Direction, GridTemplateComponent,
    GridTemplateRepetition, LengthPercentage, LengthPercentageAuto, Line, MaxTrackSizingFunction,
    MinTrackSizingFunction, Overflow, Point, Rect, TrackSizingFunction,
};

use crate::css::Style;
use crate::css::value::box_model::Size;
use crate::css::value::flex::{Align, FlexDirection};
use crate::css::value::get_list_items;
use crate::css::value::grid::{GridLine, GridName, TrackBreadth, TrackListItem, TrackSize};
use crate::css::value::math::Length;

pub type TaffyStyle = taffy::Style<GridName>;

/// Taffy reserves these bits of a [`CalcHandle`].
const CALC_TAG_MASK: u64 = 0b111;

/// Returns the style of the content box of a flex or grid container, without a size.
pub fn convert_container_style(style: &Style) -> TaffyStyle {
    let mut taffy_style = TaffyStyle {
        direction: convert_direction(style),
        overflow: convert_overflow(style),
        gap: taffy::Size {
            width: convert_length(style.column_gap.unwrap_or(Length::ZERO)),
            height: convert_length(style.row_gap.unwrap_or(Length::ZERO)),
        },
        align_items: convert_self_alignment(style.align_items, style),
        align_content: convert_content_alignment(style.align_content, style),
        justify_content: convert_content_alignment(style.justify_content, style),
        ..TaffyStyle::DEFAULT
    };
    if style.display.is_grid_container() {
        set_grid_properties(&mut taffy_style, style);
        return taffy_style;
    }
    taffy_style.flex_wrap = style.flex_wrap;
    taffy_style.flex_direction = match style.flex_direction {
        FlexDirection::Row => taffy::FlexDirection::Row,
        FlexDirection::RowReverse => taffy::FlexDirection::RowReverse,
        FlexDirection::Column => taffy::FlexDirection::Column,
        FlexDirection::ColumnReverse => taffy::FlexDirection::ColumnReverse,
    };
    if style.flex_direction.is_column() && matches!(style.justify_content, Align::Left | Align::Right) {
        taffy_style.justify_content = AlignContent::START;
    }
    taffy_style
}

fn set_grid_properties(taffy_style: &mut TaffyStyle, style: &Style) {
    taffy_style.display = taffy::Display::Grid;
    taffy_style.justify_items = convert_self_alignment(style.justify_items, style);
    (taffy_style.grid_template_rows, taffy_style.grid_template_row_names) =
        convert_track_list(get_list_items(&style.grid_rows));
    (taffy_style.grid_template_columns, taffy_style.grid_template_column_names) =
        convert_track_list(get_list_items(&style.grid_columns));
    [taffy_style.grid_auto_rows, taffy_style.grid_auto_columns] = [&style.grid_auto_rows, &style.grid_auto_columns]
        .map(|tracks| get_list_items(tracks).iter().map(convert_track_size).collect());
    taffy_style.grid_template_areas = style.grid_areas.as_deref().cloned();
    taffy_style.grid_auto_flow = match (style.grid_auto_flow.is_column, style.grid_auto_flow.is_dense) {
        (false, false) => taffy::GridAutoFlow::Row,
        (false, true) => taffy::GridAutoFlow::RowDense,
        (true, false) => taffy::GridAutoFlow::Column,
        (true, true) => taffy::GridAutoFlow::ColumnDense,
    };
}

pub fn convert_item_style(style: &Style, container_style: &Style, is_replaced: bool) -> TaffyStyle {
    let convert_margin =
        |margin: Option<Length>| margin.map_or(LengthPercentageAuto::auto(), |margin| convert_length(margin).into());
    let convert_alignment = |align| (align != Align::Auto).then(|| convert_self_alignment(align, container_style));
    let convert_line = |line: &GridLine| line.as_deref().cloned().unwrap_or_default();
    let border = style.get_border_widths();
    TaffyStyle {
        item_is_replaced: is_replaced,
        box_sizing: if style.is_border_box { BoxSizing::BorderBox } else { BoxSizing::ContentBox },
        direction: convert_direction(style),
        overflow: convert_overflow(style),
        size: taffy::Size { width: convert_size(style.width), height: convert_size(style.height) },
        min_size: taffy::Size { width: convert_limit(style.min_width), height: convert_limit(style.min_height) },
        max_size: taffy::Size { width: convert_limit(style.max_width), height: convert_limit(style.max_height) },
        aspect_ratio: style.aspect_ratio,
        margin: Rect {
            left: convert_margin(style.margin_left),
            right: convert_margin(style.margin_right),
            top: convert_margin(style.margin_top),
            bottom: convert_margin(style.margin_bottom),
        },
        padding: Rect {
            left: convert_length(style.padding_left),
            right: convert_length(style.padding_right),
            top: convert_length(style.padding_top),
            bottom: convert_length(style.padding_bottom),
        },
        border: Rect { left: border.left, right: border.right, top: border.top, bottom: border.bottom }
            .map(LengthPercentage::length),
        align_self: convert_alignment(style.align_self),
        justify_self: convert_alignment(style.justify_self),
        flex_basis: if style.flex_basis == Size::FitContent {
            Dimension::content()
        } else {
            convert_size(style.flex_basis)
        },
        flex_grow: style.flex_grow,
        flex_shrink: style.flex_shrink,
        grid_row: Line { start: convert_line(&style.grid_row), end: convert_line(&style.grid_row_end) },
        grid_column: Line { start: convert_line(&style.grid_column), end: convert_line(&style.grid_column_end) },
        ..TaffyStyle::DEFAULT
    }
}

fn convert_length(length: Length) -> LengthPercentage {
    match length {
        Length { pixels, fraction: 0.0 } => LengthPercentage::length(pixels),
        Length { pixels: 0.0, fraction } => LengthPercentage::percent(fraction),
        _ => LengthPercentage::calc(encode_calc(length)),
    }
}

/// Stores both terms of `length` in the handle, so that resolving it needs no table.
fn encode_calc(Length { pixels, fraction }: Length) -> CalcHandle {
    let bits = (u64::from(pixels.to_bits()) << u32::BITS | u64::from(fraction.to_bits())) & !CALC_TAG_MASK;
    // A handle must not be zero.
    CalcHandle::from_bits(bits.max(CALC_TAG_MASK + 1))
}

pub fn resolve_calc(handle: CalcHandle, percentage_basis: f32) -> f32 {
    let bits = handle.to_bits() & !CALC_TAG_MASK;
    let length = Length { pixels: f32::from_bits((bits >> u32::BITS) as u32), fraction: f32::from_bits(bits as u32) };
    length.resolve_pixels(percentage_basis)
}

fn convert_size(size: Size) -> Dimension {
    match size {
        Size::Auto => Dimension::auto(),
        Size::MinContent => Dimension::min_content(),
        Size::MaxContent => Dimension::max_content(),
        Size::FitContent => Dimension::fit_content(),
        Size::Length(length) => convert_length(length).into(),
    }
}

fn convert_limit(size: Size) -> LengthPercentageAuto {
    match size {
        Size::Length(length) => convert_length(length).into(),
        _ => LengthPercentageAuto::auto(),
    }
}

fn convert_direction(style: &Style) -> Direction {
    if style.is_right_to_left { Direction::Rtl } else { Direction::Ltr }
}

fn convert_overflow(style: &Style) -> Point<Overflow> {
    let overflow = if style.is_scroll_container() { Overflow::Hidden } else { Overflow::Visible };
    Point { x: overflow, y: overflow }
}

fn convert_self_alignment(align: Align, container_style: &Style) -> AlignItems {
    match align.to_logical(container_style.is_right_to_left) {
        Align::Start => AlignItems::START,
        Align::End => AlignItems::END,
        // Layout computes no baselines.
        Align::FlexStart | Align::Baseline => AlignItems::FLEX_START,
        Align::FlexEnd => AlignItems::FLEX_END,
        Align::SelfStart => AlignItems::SELF_START,
        Align::SelfEnd => AlignItems::SELF_END,
        Align::Center => AlignItems::CENTER,
        _ => AlignItems::NORMAL,
    }
}

fn convert_content_alignment(align: Align, container_style: &Style) -> AlignContent {
    match align.to_logical(container_style.is_right_to_left) {
        Align::Start | Align::Baseline => AlignContent::START,
        Align::End => AlignContent::END,
        Align::FlexStart => AlignContent::FLEX_START,
        Align::FlexEnd => AlignContent::FLEX_END,
        Align::Center => AlignContent::CENTER,
        Align::SpaceBetween => AlignContent::SPACE_BETWEEN,
        Align::SpaceAround => AlignContent::SPACE_AROUND,
        Align::SpaceEvenly => AlignContent::SPACE_EVENLY,
        _ => AlignContent::NORMAL,
    }
}

/// Returns the components of a track list, and the names of the lines before, between and after them.
fn convert_track_list(items: &[TrackListItem]) -> (Vec<GridTemplateComponent<GridName>>, Vec<Vec<GridName>>) {
    let (mut components, mut line_names) = (Vec::new(), Vec::new());
    for item in items {
        match item {
            TrackListItem::LineName(name) => {
                line_names.resize(components.len() + 1, Vec::new());
                line_names[components.len()].push(name.clone());
            }
            TrackListItem::Track(track) => components.push(GridTemplateComponent::Single(convert_track_size(track))),
            TrackListItem::Repeat(count, items) => {
                let (_, repeated_names) = convert_track_list(items);
                // Taffy reads the names in a repetition only if the enclosing list has an entry for its start line.
                if !repeated_names.is_empty() {
                    line_names.resize(components.len() + 1, Vec::new());
                }
                components.push(GridTemplateComponent::Repeat(GridTemplateRepetition {
                    count: *count,
                    tracks: items.iter().filter_map(TrackListItem::get_track).map(convert_track_size).collect(),
                    line_names: repeated_names,
                }));
            }
        }
    }
    if !line_names.is_empty() {
        line_names.resize(components.len() + 1, Vec::new());
    }
    (components, line_names)
}

fn convert_track_size(track: &TrackSize) -> TrackSizingFunction {
    let convert_breadth = |breadth| match breadth {
        TrackBreadth::Length(length) => convert_length(length).into(),
        TrackBreadth::MinContent => MinTrackSizingFunction::min_content(),
        TrackBreadth::MaxContent => MinTrackSizingFunction::max_content(),
        TrackBreadth::Auto | TrackBreadth::Fraction(_) | TrackBreadth::FitContent(_) => MinTrackSizingFunction::auto(),
    };
    let max = match track.max {
        TrackBreadth::Fraction(flex_factor) => MaxTrackSizingFunction::fr(flex_factor),
        TrackBreadth::FitContent(Length { pixels, fraction: 0.0 }) => MaxTrackSizingFunction::fit_content_px(pixels),
        TrackBreadth::FitContent(limit) => MaxTrackSizingFunction::fit_content_calc(encode_calc(limit)),
        breadth => convert_breadth(breadth).into(),
    };
    TrackSizingFunction { min: convert_breadth(track.min), max }
}
