//! Estimates the work of laying out a grid, because Taffy cannot be interrupted when the budget is exhausted.

use taffy::{GridPlacement, GridTemplateComponent, Line, RepetitionCount, TrackSizingFunction};

use super::taffy_style::{TaffyStyle, resolve_calc};
use crate::css::value::grid::GridName;

/// Taffy's limit for the explicit tracks on one axis.
const MAX_EXPLICIT_TRACKS: f32 = 10_000.0;
/// The work of sizing one track, for itself and for each item that spans it, relative to one byte of text.
const WORK_UNITS_PER_TRACK: f32 = 16.0;

/// The size of a grid on one axis. The counts are floating-point numbers, so that products cannot overflow.
#[derive(Default)]
struct AxisEstimate {
    explicit_track_count: f32,
    name_count: f32,
    max_line: f32,
    max_span: f32,
    span_sum: f32,
}

/// Returns work units for a grid with `style` whose content box has `size`.
pub fn estimate_grid_work<'a>(
    style: &TaffyStyle,
    item_styles: impl ExactSizeIterator<Item = &'a TaffyStyle>,
    size: taffy::Size<Option<f32>>,
) -> usize {
    let resolve_limit = |limit: taffy::LengthPercentageAuto| limit.resolve_to_option(0.0, resolve_calc).unwrap_or(0.0);
    let height = size.height.unwrap_or(resolve_limit(style.min_size.height).max(resolve_limit(style.max_size.height)));
    let mut rows = AxisEstimate::new(&style.grid_template_rows, &style.grid_template_row_names, height);
    let mut columns =
        AxisEstimate::new(&style.grid_template_columns, &style.grid_template_column_names, size.width.unwrap_or(0.0));
    if let Some(template) = &style.grid_template_areas {
        rows.explicit_track_count = rows.explicit_track_count.max(template.row_count.into());
        columns.explicit_track_count = columns.explicit_track_count.max(template.column_count.into());
        rows.name_count += template.areas.len() as f32;
    }
    let (item_count, mut locked_item_count) = (item_styles.len() as f32, 0.0);
    let is_row_flow = style.grid_auto_flow.primary_axis() == taffy::AbsoluteAxis::Horizontal;
    for item_style in item_styles {
        rows.add_item(&item_style.grid_row);
        columns.add_item(&item_style.grid_column);
        let placement = if is_row_flow { &item_style.grid_row } else { &item_style.grid_column };
        locked_item_count += f32::from(placement.is_definite());
    }
    // Auto-placement adds tracks on one axis, and items that are locked to one of those add tracks on the other.
    let (growing_axis, other_axis) = if is_row_flow { (&rows, &columns) } else { (&columns, &rows) };
    let growing_track_count = growing_axis.get_initial_track_count() + growing_axis.span_sum;
    let other_track_count = other_axis.get_initial_track_count();
    let search_count = locked_item_count + if style.grid_auto_flow.is_dense() { item_count } else { 0.0 };
    let placement_work =
        growing_track_count * other_track_count + search_count * (growing_track_count + other_track_count);
    let track_count = growing_track_count + other_track_count + rows.span_sum + columns.span_sum;
    // Spanning items are sized in one batch for each distinct span.
    let batch_work = item_count.min(rows.max_span + columns.max_span) * (growing_track_count + other_track_count);
    (placement_work + batch_work + WORK_UNITS_PER_TRACK * (track_count + rows.name_count + columns.name_count)) as usize
}

impl AxisEstimate {
    fn new(components: &[GridTemplateComponent<GridName>], line_names: &[Vec<GridName>], size: f32) -> Self {
        let count_names = |line_names: &[Vec<GridName>]| line_names.iter().map(Vec::len).sum::<usize>() as f32;
        let resolve_track_size = |track: &TrackSizingFunction| {
            let max = track.max.definite_value(Some(size), resolve_calc);
            max.or(track.min.definite_value(Some(size), resolve_calc)).unwrap_or(0.0)
        };
        let mut estimate = Self { name_count: count_names(line_names), ..Self::default() };
        for component in components {
            let GridTemplateComponent::Repeat(repetition) = component else {
                estimate.explicit_track_count += 1.0;
                continue;
            };
            let repeat_count = match repetition.count {
                RepetitionCount::Count(count) => count.into(),
                _ => 1.0 + size / repetition.tracks.iter().map(resolve_track_size).sum::<f32>().max(f32::EPSILON),
            };
            let repeat_count = repeat_count.min(MAX_EXPLICIT_TRACKS);
            estimate.explicit_track_count += repeat_count * repetition.tracks.len() as f32;
            estimate.name_count += repeat_count * count_names(&repetition.line_names);
        }
        estimate
    }

    fn add_item(&mut self, placement: &Line<GridPlacement<GridName>>) {
        let mut span = 1.0f32;
        for line in [&placement.start, &placement.end] {
            match line {
                GridPlacement::Auto => {}
                GridPlacement::Line(line) => self.max_line = self.max_line.max(f32::from(line.as_i16()).abs()),
                GridPlacement::NamedLine(_, number) => self.max_line = self.max_line.max(f32::from(*number).abs()),
                GridPlacement::Span(count) => span = span.max(f32::from(*count)),
                GridPlacement::NamedSpan(_, count) => span = span.max(f32::from(*count) + self.explicit_track_count),
            }
        }
        if placement.start != GridPlacement::Auto && placement.end != GridPlacement::Auto {
            span = span.max(self.explicit_track_count.max(self.max_line));
        }
        (self.max_span, self.span_sum) = (self.max_span.max(span), self.span_sum + span);
    }

    fn get_initial_track_count(&self) -> f32 {
        self.explicit_track_count + self.max_line + self.max_span
    }
}
