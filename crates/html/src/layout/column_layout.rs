//! Multi-column layout: lays out the content in one column, then moves each part of it to the column that it belongs
//! to. <https://drafts.csswg.org/css-multicol-1/>

use euclid::vec2;

use super::constraints::{CollapsibleEdges, ContentBox, LayoutOutput};
use super::state::Layout;
use super::tolerances::FIT_TOLERANCE;
use crate::css::value::box_model::Containment;
use crate::frame::{FrameId, FrameKind, LayoutMode};
use crate::geometry::{Box2DExt, Vector2D};

/// Chromium's limit for `column-count`.
const MAX_COLUMN_COUNT: f32 = 1000.0;
/// The initial value of `orphans` and `widows`.
const MIN_LINES_PER_FRAGMENT: usize = 2;
/// Balancing bisects the column height this many times.
const BALANCING_STEP_COUNT: usize = 16;

/// A line or a monolithic box. Its offsets are relative to the border box of the multi-column container.
#[derive(Clone, Copy)]
struct UnbreakableItem {
    top: f32,
    bottom: f32,
    /// Whether `orphans` or `widows` avoids a break before it.
    avoids_break_before: bool,
}

struct Columns {
    /// The offset at which each column starts in the unfragmented content.
    start_offsets: Vec<f32>,
    /// The horizontal distance from one column to the next.
    stride: f32,
    /// The horizontal offset of the first column.
    first_x: f32,
}

impl Columns {
    fn find_column_index(&self, y: f32) -> usize {
        self.start_offsets.partition_point(|&start| start <= y).saturating_sub(1)
    }

    fn get_translation(&self, index: usize) -> Vector2D {
        vec2(self.first_x + index as f32 * self.stride, self.start_offsets[0] - self.start_offsets[index])
    }
}

impl Layout<'_> {
    pub(super) fn lay_out_columns(&mut self, id: FrameId, content_box: ContentBox) -> LayoutOutput {
        let style = self.frames.get_style(id);
        let gap = style.column_gap.map_or(style.font_size, |gap| gap.resolve_pixels(content_box.width));
        let fitting_column_count = style.column_width.map(|width| (content_box.width + gap) / (width.max(1.0) + gap));
        let counts = style.column_count.map(|count| count as f32).into_iter().chain(fitting_column_count);
        let column_count = counts.fold(MAX_COLUMN_COUNT, f32::min).floor().max(1.0);
        let width = ((content_box.width + gap) / column_count - gap).max(0.0);
        let edges = CollapsibleEdges { can_collapse_top: false, can_collapse_bottom: false };
        let output = self.lay_out_flow(id, ContentBox { width, ..content_box }, edges);
        let total_height = output.height.max(output.floats.get_bottom());

        let mut items = Vec::new();
        self.collect_unbreakable_items(id, 0.0, &mut items, &mut 0);
        self.work_units += BALANCING_STEP_COUNT * items.len();
        let max_height =
            if content_box.has_fixed_height { Some(content_box.min_height) } else { content_box.max_height };
        let mut height = total_height;
        if style.has_balanced_columns {
            let mut insufficient_height = total_height / column_count - FIT_TOLERANCE;
            for _ in 0..BALANCING_STEP_COUNT {
                let candidate_height = insufficient_height.midpoint(height);
                let (start_offsets, has_violation) = find_column_breaks(&items, content_box.top, candidate_height);
                let is_sufficient = !has_violation && start_offsets.len() as f32 <= column_count;
                *(if is_sufficient { &mut height } else { &mut insufficient_height }) = candidate_height;
            }
        }
        let height = (height + FIT_TOLERANCE).min(total_height).min(max_height.unwrap_or(f32::MAX));
        let columns = Columns {
            start_offsets: find_column_breaks(&items, content_box.top, height).0,
            stride: if style.is_right_to_left { -width - gap } else { width + gap },
            first_x: if style.is_right_to_left { content_box.width - width } else { 0.0 },
        };
        self.fragments[id].can_overlap |= columns.start_offsets.len() as f32 > column_count;
        self.move_content_to_columns(id, 0.0, Vector2D::zero(), &columns);
        LayoutOutput { height, ..LayoutOutput::default() }
    }

    /// Whether the content of the box `id` can continue in another column.
    fn is_breakable_box(&self, id: FrameId) -> bool {
        let (frame, style) = (&self.frames[id], self.frames.get_style(id));
        frame.layout_mode == LayoutMode::Block
            && matches!(frame.kind, FrameKind::Element | FrameKind::Anonymous)
            && frame.get_subtree_end() > id + 1
            && !(style.display.is_flex_or_grid_container() || style.has_row_layout() || style.is_multi_column())
            && !(style.is_scroll_container() || style.get_containment() != Containment::NONE)
            // A fragment has one rectangle, so it cannot paint a background in two columns.
            && style.compute_mean_background().alpha == 0.0
    }

    /// Appends the items in frame `id`, whose nearest box is at `top`. `first_line_index` is the index of the first
    /// line of the current paragraph.
    fn collect_unbreakable_items(
        &self,
        id: FrameId,
        top: f32,
        items: &mut Vec<UnbreakableItem>,
        first_line_index: &mut usize,
    ) {
        for child in self.frames.iter_layout_children(id) {
            let (frame, rect) = (&self.frames[child], self.fragments[child].rect);
            match frame.layout_mode {
                _ if frame.kind == FrameKind::Text => {
                    let style = self.frames.get_style(child);
                    let half_height = style.line_height.to_pixels(style.font_size) / 2.0;
                    for center in self.get_text_runs(child).iter().map(|run| top + run.rect.center().y) {
                        add_range_to_line(items, *first_line_index, center - half_height, center + half_height);
                    }
                }
                LayoutMode::Inline => self.collect_unbreakable_items(child, top, items, first_line_index),
                LayoutMode::AtomicInline => {
                    add_range_to_line(items, *first_line_index, top + rect.min.y, top + rect.max.y)
                }
                LayoutMode::Block | LayoutMode::Float => {
                    *first_line_index = items.len();
                    if self.is_breakable_box(child) {
                        self.collect_unbreakable_items(child, top + rect.min.y, items, first_line_index);
                    } else {
                        add_range_to_line(items, items.len(), top + rect.min.y, top + rect.max.y);
                    }
                    *first_line_index = items.len();
                }
                _ => {}
            }
        }
    }

    /// Moves the content of frame `id`, whose nearest box was at `top` and has moved by `box_translation`.
    fn move_content_to_columns(&mut self, id: FrameId, top: f32, box_translation: Vector2D, columns: &Columns) {
        let frames = self.frames;
        let find_translation = |y: f32| columns.get_translation(columns.find_column_index(top + y)) - box_translation;
        for child in frames.iter_layout_children(id) {
            for run in self.get_text_runs_mut(child) {
                run.rect = run.rect.translate(find_translation(run.rect.center().y));
            }
            let rect = self.fragments[child].rect;
            let translation = find_translation(rect.min.y + FIT_TOLERANCE);
            self.fragments[child].rect = rect.translate(translation);
            if frames[child].layout_mode == LayoutMode::Inline {
                self.move_content_to_columns(child, top, box_translation, columns);
            } else if self.is_breakable_box(child) && find_translation(rect.max.y - FIT_TOLERANCE) != translation {
                self.fragments[child].can_overlap |= rect.get_clamped_height() > 0.0;
                self.move_content_to_columns(child, top + rect.min.y, box_translation + translation, columns);
            }
        }
    }
}

/// Adds the range from `top` to `bottom` to the last item if they overlap, and otherwise appends a line to the paragraph
/// that starts at `first_line_index`.
fn add_range_to_line(items: &mut Vec<UnbreakableItem>, first_line_index: usize, top: f32, bottom: f32) {
    let line_index = items.len() - first_line_index;
    match items.last_mut() {
        Some(last_item) if top.midpoint(bottom) < last_item.bottom => last_item.bottom = last_item.bottom.max(bottom),
        last_item => {
            // The previous line is no longer the last one, which `widows` applies to.
            if let Some(last_item) = last_item.filter(|_| line_index > MIN_LINES_PER_FRAGMENT) {
                last_item.avoids_break_before = false;
            }
            let top = items.last().map_or(top, |last_item| top.max(last_item.top));
            items.push(UnbreakableItem { top, bottom, avoids_break_before: line_index > 0 });
        }
    }
}

/// Returns the start offset of each column of `height`, and whether an item overflows or an avoided break is taken.
fn find_column_breaks(items: &[UnbreakableItem], top: f32, height: f32) -> (Vec<f32>, bool) {
    let (mut start_offsets, mut start, mut has_violation) = (vec![top], top, false);
    let mut preferred_break = None;
    for item in items {
        if !item.avoids_break_before && item.top > start + FIT_TOLERANCE {
            preferred_break = Some(item.top);
        }
        while item.bottom > start + height + FIT_TOLERANCE {
            has_violation |= preferred_break.is_none();
            if item.top <= start + FIT_TOLERANCE {
                break;
            }
            start = preferred_break.take().unwrap_or(item.top);
            start_offsets.push(start);
        }
    }
    (start_offsets, has_violation)
}
