//! Block and inline layout in normal flow. <https://www.w3.org/TR/CSS22/visuren.html#normal-flow>

use euclid::{point2, size2};
use html5ever::local_name;
use smallvec::SmallVec;

use super::constraints::{
    CollapsedMargin, CollapsibleEdges, ConstraintSpace, ContentBox, LayoutOutput, WidthMode, get_auto_margin_fraction,
};
use super::float_exclusions::FloatExclusions;
use super::line_breaking::{self, GLYPH_HEIGHT_EM, TextSegment};
use super::state::{Layout, LineItem, TextRun};
use super::tolerances::MAX_IGNORED_DISPLACEMENT;
use crate::css::Style;
use crate::css::value::box_model::{Display, Overflow};
use crate::css::value::fragmentation::{ListStyleType, WordBreak};
use crate::css::value::text::TextAlign;
use crate::frame::{FrameId, FrameKind, LayoutMode};
use crate::geometry::{Box2D, Box2DExt, SideOffsets2D};

/// A collapsed box is laid out at least this wide, because its container may grow when it is expanded.
const MIN_EXPANDED_WIDTH: f32 = 300.0;

/// The pixels by which a word may exceed its line without wrapping, to absorb rounding errors.
const WRAP_TOLERANCE: f32 = 0.5;

/// A word with no space before it does not wrap if it starts this many pixels or more beyond the end of the line.
const MAX_WRAPPABLE_OVERFLOW: f32 = 200.0;

/// The y offset of the lines that `line-clamp` removes, far outside the clip of their container.
const CLAMPED_LINE_OFFSET: f32 = 1e6;

/// A formatting context root with `width: auto` moves below floats that leave it fewer pixels than this.
const MIN_WIDTH_BESIDE_FLOATS: f32 = 40.0;

/// The work of visiting one child and of storing one text run, relative to one byte of text.
const WORK_UNITS_PER_CHILD: usize = 4;
const WORK_UNITS_PER_TEXT_RUN: usize = 12;

/// The smallest width of a bullet or a number, including the space after it.
const MIN_MARKER_WIDTH_EM: f32 = 1.0;

/// The layout state of one block container. Horizontal offsets are measured from its inline-start edge.
pub(super) struct FlowState<'a> {
    style: &'a Style,
    pub content_box: ContentBox,
    y: f32,
    pending_margin: CollapsedMargin,
    /// The child margin that collapses with the container's top margin. `None` until content ends the collapsing.
    top_margin: Option<CollapsedMargin>,
    x: f32,
    pending_space_width: f32,
    /// The start margins, borders and padding of the inline boxes just opened, which wrap together with their first
    /// word.
    inline_start_width: f32,
    line_height: f32,
    /// The extra space that baseline shifts add above and below the line.
    leading_above: f32,
    leading_below: f32,
    /// The index of this line's first item in [`Layout::line_items`].
    line_start_index: usize,
    is_line_empty: bool,
    /// Whether the current line has a soft wrap opportunity.
    has_wrap_opportunity: bool,
    remaining_lines: Option<i32>,
    /// The bottom of the last line that `line-clamp` allows.
    clamped_height: Option<f32>,
    pub floats: FloatExclusions,
    /// A float may not start above an earlier float.
    pub last_float_top: f32,
}

impl FlowState<'_> {
    fn resolve_pending_margin(&mut self) {
        let margin = std::mem::take(&mut self.pending_margin);
        match self.top_margin {
            Some(_) => self.y += margin.to_pixels(),
            None => self.top_margin = Some(margin),
        }
    }

    /// Returns the y offset of the next line or block.
    pub fn get_next_top(&self) -> f32 {
        self.y + self.top_margin.map_or(0.0, |_| self.pending_margin.to_pixels())
    }

    /// Returns the inline-start and inline-end values of `sides`.
    fn get_inline_start_and_end(&self, sides: SideOffsets2D) -> (f32, f32) {
        if self.style.is_right_to_left { (sides.right, sides.left) } else { (sides.left, sides.right) }
    }

    fn get_line_width(&self) -> f32 {
        let [left, right] = self.floats.get_widths_at(self.y);
        self.content_box.width - left - right
    }
}

impl<'a> Layout<'a> {
    /// Lays out the children of the block container `id`.
    pub(super) fn lay_out_flow(
        &mut self,
        id: FrameId,
        content_box: ContentBox,
        collapsible_edges: CollapsibleEdges,
    ) -> LayoutOutput {
        let style = self.frames.get_style(id);
        let is_legacy_box = matches!(style.original_display, Display::FlowRoot | Display::InlineBox);
        let line_clamp = style.line_clamp.filter(|_| is_legacy_box && style.overflow_y != Overflow::Visible);
        let mut flow = FlowState {
            style,
            content_box,
            y: 0.0,
            pending_margin: CollapsedMargin::default(),
            top_margin: (!collapsible_edges.can_collapse_top).then(CollapsedMargin::default),
            x: style.text_indent.resolve_pixels(content_box.width),
            pending_space_width: 0.0,
            inline_start_width: 0.0,
            line_height: 0.0,
            leading_above: 0.0,
            leading_below: 0.0,
            line_start_index: self.line_items.len(),
            is_line_empty: true,
            has_wrap_opportunity: false,
            remaining_lines: line_clamp.or(content_box.remaining_lines),
            clamped_height: content_box.remaining_lines.filter(|&line_count| line_count <= 0).map(|_| 0.0),
            floats: content_box.floats,
            last_float_top: 0.0,
        };
        if style.is_marker_inside {
            flow.x += self.measure_inside_marker(id);
        }
        if matches!(style.display, Display::Table | Display::InlineTable) {
            self.lay_out_children(id, self.sort_table_children(id).into_iter(), &mut flow);
        } else {
            let frames = self.frames;
            self.lay_out_children(id, frames.iter_layout_children(id), &mut flow);
        }
        self.end_line(&mut flow);
        if !collapsible_edges.can_collapse_bottom {
            flow.resolve_pending_margin();
        }
        let height = flow.clamped_height.unwrap_or(flow.y).max(0.0);
        LayoutOutput {
            height,
            top_margin: flow.top_margin.unwrap_or_default(),
            bottom_margin: flow.pending_margin,
            floats: flow.floats,
            remaining_lines: flow.remaining_lines,
            ..LayoutOutput::default()
        }
    }

    /// Returns the width of the marker at the start of frame `id`, or 0 if it is not a list item.
    fn measure_inside_marker(&self, id: FrameId) -> f32 {
        let (frame, style) = (&self.frames[id], self.frames.get_style(id));
        let is_list_item = frame.is_element()
            && style.display == Display::Block
            && self.dom.get_element(frame.node).is_some_and(|element| element.name == local_name!("li"));
        let is_drawn = is_list_item && style.list_style_type != ListStyleType::None;
        if is_drawn { MIN_MARKER_WIDTH_EM * style.font_size } else { 0.0 }
    }

    fn lay_out_children(&mut self, id: FrameId, mut children: impl Iterator<Item = FrameId>, flow: &mut FlowState) {
        let frames = self.frames;
        let mut next_child = children.next();
        while let Some(child) = std::mem::replace(&mut next_child, children.next()) {
            self.work_units += WORK_UNITS_PER_CHILD;
            let style = frames.get_style(child);
            match (frames[child].kind, frames[child].layout_mode) {
                (FrameKind::Text, _) => self.lay_out_text(child, style, flow),
                (FrameKind::Whitespace, _) => flow.pending_space_width = line_breaking::compute_space_width(style),
                (FrameKind::LineBreak, _) => {
                    self.break_line(flow);
                    flow.y = flow.y.max(if style.has_clear { flow.floats.get_bottom() } else { 0.0 });
                }
                (_, LayoutMode::Inline) => {
                    let (edges, margins) = (
                        style.resolve_border_padding(flow.content_box.width),
                        style.resolve_margins(flow.content_box.width),
                    );
                    let (start_margin, end_margin) = flow.get_inline_start_and_end(margins);
                    let (start_edge, end_edge) = flow.get_inline_start_and_end(edges);
                    flow.x += start_margin;
                    flow.leading_above = flow.leading_above.max(style.baseline_shift);
                    flow.leading_below = flow.leading_below.max(-style.baseline_shift);
                    self.record_static_position(child, flow);
                    self.fragments[child].can_overlap =
                        start_margin < -MAX_IGNORED_DISPLACEMENT || edges.top.max(edges.bottom) > style.font_size;
                    flow.x += start_edge;
                    flow.inline_start_width += start_margin + start_edge;
                    self.lay_out_children(child, frames.iter_layout_children(child), flow);
                    flow.inline_start_width = 0.0;
                    flow.x += end_edge + end_margin;
                }
                (_, LayoutMode::AtomicInline) => self.lay_out_atomic_inline(child, frames.get_style(id).can_wrap, flow),
                (_, LayoutMode::Block) if style.display == Display::Cell => {
                    let mut cell_ids = SmallVec::<_, 8>::new();
                    cell_ids.push(child);
                    let is_cell = |id: FrameId| {
                        frames[id].layout_mode == LayoutMode::Block && frames.get_style(id).display == Display::Cell
                    };
                    while let Some(sibling) =
                        next_child.filter(|&id| is_cell(id) || frames[id].kind == FrameKind::Whitespace)
                    {
                        cell_ids.extend(is_cell(sibling).then_some(sibling));
                        next_child = children.next();
                    }
                    self.lay_out_anonymous_row(&cell_ids, flow);
                }
                (_, LayoutMode::Block) => self.lay_out_block_child(child, flow),
                (_, LayoutMode::Float) => self.lay_out_float(child, flow),
                (_, LayoutMode::Collapsed(_)) => {
                    self.lay_out_collapsed_box(child, flow.content_box, flow.y + flow.line_height)
                }
                _ => self.record_static_position(child, flow),
            }
        }
    }

    fn lay_out_anonymous_row(&mut self, cell_ids: &[FrameId], flow: &mut FlowState) {
        self.end_line(flow);
        flow.resolve_pending_margin();
        flow.y = flow.floats.find_available_top(MIN_WIDTH_BESIDE_FLOATS, flow.content_box.width, flow.y);
        let is_in_table = flow.style.display.is_table_or_internal() && flow.style.display != Display::Cell;
        let row_box = ContentBox {
            left: flow.content_box.left + flow.floats.left.get_width_at(flow.y),
            top: flow.content_box.top + flow.y,
            width: flow.get_line_width(),
            min_height: if is_in_table && flow.y == 0.0 { flow.content_box.min_height } else { 0.0 },
            ..flow.content_box
        };
        flow.y += self.lay_out_cells(flow.style, cell_ids, row_box, is_in_table);
        flow.x = 0.0;
    }

    /// Lays out the collapsed box `id` at `y`, as if it were expanded.
    pub(super) fn lay_out_collapsed_box(&mut self, id: FrameId, content_box: ContentBox, y: f32) {
        self.lay_out_box(id, ConstraintSpace::new(content_box.width.max(MIN_EXPANDED_WIDTH), None, WidthMode::Stretch));
        self.move_box_to(id, point2(content_box.left, content_box.top + y));
    }

    /// Records the current flow position for the inline or absolutely positioned frame `id`.
    fn record_static_position(&mut self, id: FrameId, flow: &FlowState) {
        let top = flow.content_box.top + flow.get_next_top() + flow.line_height;
        let is_inline_level = matches!(
            self.frames.get_style(id).original_display,
            Display::Inline | Display::InlineBlock | Display::InlineFlex
        );
        if self.frames[id].layout_mode == LayoutMode::OutOfFlow && (flow.is_line_empty || !is_inline_level) {
            self.fragments[id].rect =
                Box2D::from_origin_and_size(point2(flow.content_box.left, top), size2(flow.content_box.width, 0.0));
        } else {
            self.fragments[id].rect = Box2D::from_origin_and_size(point2(flow.x, 0.0), size2(0.0, 0.0));
            self.line_items.push(LineItem::Box(id));
        }
    }

    /// Reserves `width` on the current line, or on the next one after wrapping. Returns the x offset and whether the
    /// line is new.
    #[inline]
    fn reserve_inline_space(&mut self, width: f32, can_wrap: bool, flow: &mut FlowState) -> (f32, bool) {
        let can_wrap = can_wrap
            && (flow.pending_space_width > 0.0
                || flow.x - flow.inline_start_width < flow.get_line_width() + MAX_WRAPPABLE_OVERFLOW);
        let should_wrap = can_wrap
            && !flow.is_line_empty
            && flow.x + flow.pending_space_width + width > flow.get_line_width() + WRAP_TOLERANCE;
        let inline_start_width = std::mem::take(&mut flow.inline_start_width);
        if should_wrap {
            self.end_aligned_line(flow.style.text_align, flow);
            flow.x = inline_start_width;
        }
        let is_new_line = flow.is_line_empty;
        flow.has_wrap_opportunity = !is_new_line && (flow.has_wrap_opportunity || can_wrap);
        if is_new_line {
            flow.resolve_pending_margin();
            flow.y = flow.floats.find_available_top(width, flow.content_box.width, flow.y);
            (flow.is_line_empty, flow.pending_space_width) = (false, 0.0);
            flow.line_height = flow.style.line_height.to_pixels(flow.style.font_size);
        }
        let start = flow.x + std::mem::take(&mut flow.pending_space_width);
        flow.x = start + width;
        (start, is_new_line)
    }

    fn lay_out_text(&mut self, id: FrameId, style: &Style, flow: &mut FlowState) {
        let first_run_index = self.text_runs.len();
        self.work_units += self.frames[id].text.len();
        let (line_height, glyph_height) =
            (style.line_height.to_pixels(style.font_size), GLYPH_HEIGHT_EM * style.font_size);
        let mut segments = line_breaking::segment_text(&self.frames[id].text, style);
        let (can_break_words, mut is_after_tab) = (line_breaking::can_break_words(style), false);
        while let Some(segment) = segments.next() {
            // A browser would wrap joined words at the preceding opportunity. Wrapping between them approximates that.
            let can_wrap =
                style.can_wrap && (flow.has_wrap_opportunity || can_break_words || !segments.is_segment_joined());
            match segment {
                TextSegment::CollapsibleSpace(width) => flow.pending_space_width = width,
                TextSegment::PreservedSpace(tab_width) if tab_width > 0.0 && segments.is_after_tab() => {
                    self.reserve_inline_space(tab_width - flow.x.rem_euclid(tab_width), style.can_wrap, flow);
                    is_after_tab = true;
                }
                TextSegment::PreservedSpace(width) => {
                    self.reserve_inline_space(width, can_wrap, flow);
                    flow.line_height = flow.line_height.max(line_height);
                }
                TextSegment::ForcedBreak => self.break_line(flow),
                TextSegment::Word { mut byte_range, mut width } => {
                    if can_break_words {
                        let free_width = flow.get_line_width() - flow.x - flow.pending_space_width;
                        let should_fill_line = style.word_break == WordBreak::BreakAll && free_width >= style.font_size;
                        let available_width = if should_fill_line { free_width } else { flow.get_line_width() };
                        if width > available_width + WRAP_TOLERANCE {
                            (byte_range.end, width) = segments.truncate_word(byte_range.start, available_width);
                        }
                    }
                    // Paint finds the words in a run by their widths, so a run must not contain a tab.
                    let should_start_run =
                        std::mem::take(&mut is_after_tab) || self.line_items.len() == flow.line_start_index;
                    let (x, is_new_line) = self.reserve_inline_space(width, can_wrap, flow);
                    let (end, extra_width) = segments.consume_fitting_words(flow.get_line_width() - flow.x);
                    (byte_range.end, width, flow.x) = (end, width + extra_width, flow.x + extra_width);
                    flow.has_wrap_opportunity |= extra_width > 0.0;
                    let has_run_on_line = matches!(self.line_items.last(), Some(&LineItem::TextRun(run_index)) if run_index >= first_run_index);
                    match self.text_runs.last_mut() {
                        Some(run) if has_run_on_line && !is_new_line && !should_start_run => {
                            (run.byte_range.end, run.rect.max.x) = (byte_range.end as u32, x + width);
                        }
                        _ => {
                            flow.line_height = flow.line_height.max(line_height);
                            self.line_items.push(LineItem::TextRun(self.text_runs.len()));
                            let byte_range = byte_range.start as u32..byte_range.end as u32;
                            self.text_runs.push(TextRun {
                                byte_range,
                                rect: Box2D::from_origin_and_size(point2(x, 0.0), size2(width, glyph_height)),
                            });
                        }
                    }
                }
            }
        }
        self.work_units += WORK_UNITS_PER_TEXT_RUN * (self.text_runs.len() - first_run_index);
        self.fragments[id].text_run_range = first_run_index as u32..self.text_runs.len() as u32;
    }

    fn lay_out_atomic_inline(&mut self, id: FrameId, can_wrap: bool, flow: &mut FlowState) {
        let margins = self.frames.get_style(id).resolve_margins(flow.content_box.width);
        let output = self.lay_out_box(
            id,
            ConstraintSpace::new(flow.content_box.width, flow.content_box.height, WidthMode::ShrinkToFit),
        );
        let (x, _) = self.reserve_inline_space(margins.left + output.width + margins.right, can_wrap, flow);
        flow.line_height = flow.line_height.max(margins.top + output.height + margins.bottom);
        let (start_margin, _) = flow.get_inline_start_and_end(margins);
        self.move_box_to(id, point2(x + start_margin, (margins.top - margins.bottom) / 2.0));
        self.line_items.push(LineItem::Box(id));
    }

    fn break_line(&mut self, flow: &mut FlowState) {
        self.reserve_inline_space(0.0, false, flow);
        self.end_line(flow);
    }

    /// Ends the last line of a paragraph.
    fn end_line(&mut self, flow: &mut FlowState) {
        self.end_aligned_line(flow.style.text_align_last.unwrap_or(flow.style.text_align), flow);
    }

    /// Applies `text_align` to the items of the current line and centers them vertically in the line box.
    fn end_aligned_line(&mut self, text_align: TextAlign, flow: &mut FlowState) {
        if flow.is_line_empty && self.line_items.len() == flow.line_start_index {
            return;
        }
        let (is_right_to_left, width) = (flow.style.is_right_to_left, flow.get_line_width());
        let fraction = match (text_align, is_right_to_left) {
            (TextAlign::Start, _) | (TextAlign::Left, false) | (TextAlign::Right | TextAlign::LegacyRight, true) => 0.0,
            (TextAlign::Center | TextAlign::LegacyCenter, _) => 0.5,
            _ => 1.0,
        };
        let align_offset = fraction * (width - flow.x).max(0.0);
        let left = flow.content_box.left + flow.floats.left.get_width_at(flow.y);
        let pending_margin =
            if flow.is_line_empty && flow.top_margin.is_some() { flow.pending_margin.to_pixels() } else { 0.0 };
        let center_y = flow.clamped_height.map_or(
            flow.content_box.top + flow.y + pending_margin + flow.leading_above + flow.line_height / 2.0,
            |_| CLAMPED_LINE_OFFSET,
        );
        for line_item in self.line_items.drain(flow.line_start_index..) {
            let rect = match line_item {
                LineItem::TextRun(run_index) => &mut self.text_runs[run_index].rect,
                LineItem::Box(id) => &mut self.fragments[id].rect,
            };
            let x = if is_right_to_left { width - align_offset - rect.max.x } else { align_offset + rect.min.x };
            let y = if rect.get_clamped_area() == 0.0 && rect.get_clamped_height() == 0.0 {
                -flow.line_height / 2.0
            } else {
                -rect.get_clamped_height() / 2.0
            };
            *rect = Box2D::from_origin_and_size(point2(left + x, center_y + y + rect.min.y), rect.get_clamped_size());
        }
        if !flow.is_line_empty {
            flow.y += flow.line_height + (flow.leading_above + flow.leading_below);
            (flow.leading_above, flow.leading_below) = (0.0, 0.0);
            flow.remaining_lines = flow.remaining_lines.map(|line_count| line_count - 1);
            flow.clamped_height = flow.clamped_height.or((flow.remaining_lines == Some(0)).then_some(flow.y));
            flow.x = 0.0;
        }
        (flow.is_line_empty, flow.line_height) = (true, 0.0);
    }

    fn lay_out_block_child(&mut self, id: FrameId, flow: &mut FlowState) {
        self.end_line(flow);
        let style = self.frames.get_style(id);
        let (margins, is_context_root) =
            (style.resolve_margins(flow.content_box.width), self.is_formatting_context_root(id));
        let min_top = match style.width.resolve_pixels(Some(flow.content_box.width)) {
            _ if style.has_clear && flow.floats.get_bottom() > 0.0 => flow.floats.get_bottom(),
            width if is_context_root => flow.floats.find_available_top(
                width.unwrap_or(MIN_WIDTH_BESIDE_FLOATS),
                flow.content_box.width,
                flow.get_next_top(),
            ),
            _ => flow.get_next_top(),
        };
        if min_top > flow.get_next_top() {
            flow.resolve_pending_margin();
            flow.y = flow.y.max(min_top);
        }
        let y = flow.y
            + flow
                .top_margin
                .map_or(0.0, |_| flow.pending_margin.collapse_with(CollapsedMargin::new(margins.top)).to_pixels());
        let floats = flow.floats.to_inset_coordinates(SideOffsets2D { top: y, ..margins });
        let [left, right] = if is_context_root { floats.get_widths_at(0.0) } else { [0.0; 2] };
        let width = flow.content_box.width - left - right;
        let justify = style.justify_self.resolve_auto(flow.style.justify_items);
        let width_mode = if justify.is_positional() { WidthMode::ShrinkToFit } else { WidthMode::Stretch };
        let constraints = ConstraintSpace::new(width, flow.content_box.height, width_mode);
        let output = self.lay_out_box(
            id,
            if is_context_root {
                constraints
            } else {
                ConstraintSpace { floats, remaining_lines: flow.remaining_lines, ..constraints }
            },
        );

        flow.pending_margin = flow.pending_margin.collapse_with(output.top_margin);
        let mut top = flow.get_next_top();
        if output.height > 0.0 {
            flow.resolve_pending_margin();
            top = flow.y;
            flow.y += output.height;
        }
        if !is_context_root && let Some(line_count) = output.remaining_lines {
            flow.remaining_lines = Some(line_count);
            flow.clamped_height = flow.clamped_height.or((line_count <= 0).then_some(flow.y));
        }
        flow.pending_margin = flow.pending_margin.collapse_with(output.bottom_margin);
        flow.x = 0.0;
        flow.floats
            .merge_overhanging_floats(output.floats.to_inset_coordinates(-SideOffsets2D { top, ..margins }), flow.y);
        let free_width = width - output.width - margins.right - margins.left;
        let offset_x = match get_auto_margin_fraction(style) {
            Some(fraction) if free_width > 0.0 => fraction * free_width,
            Some(_) => f32::from(flow.style.is_right_to_left) * free_width,
            None if flow.style.text_align == TextAlign::LegacyCenter && free_width > 0.0 => free_width / 2.0,
            None if flow.style.text_align == TextAlign::LegacyRight && free_width > 0.0 => free_width,
            None => justify.get_left_fraction(flow.style.is_right_to_left) * free_width,
        };
        self.move_box_to(
            id,
            point2(flow.content_box.left + left + margins.left + offset_x, flow.content_box.top + top),
        );
    }
}
