//! Measures the content of a box: its lines, its rows and its child boxes.

use html5ever::local_name;

use super::text_extent::{ContentExtent, LineMeasurer, UNBOUNDED_ERROR, UNKNOWN_NATURAL_WIDTH};
use super::{
    AncestorState, ApproximateLayout, CertaintyChecker, MAX_VERTICAL_GAP, MIN_UNCOVERED_HEIGHT_EM, require_certainty,
};
use crate::css::Style;
use crate::css::value::box_model::{Display, Size};
use crate::css::value::flex::FlexDirection;
use crate::css::value::get_list_items;
use crate::css::value::text::ContentItem;
use crate::dom::NodeData;
use crate::frame::{FrameId, FrameKind, LayoutMode};
use crate::geometry::{Box2DExt, VIEWPORT};
use crate::paint::glyph_overlap::can_overlap_glyphs;
use crate::paint::ink_overflow::{self, compute_line_height};

/// The text decorations of an ancestor can cover text that is smaller by a larger factor.
const MAX_ANCESTOR_FONT_SIZE_RATIO: f32 = 3.0;

impl CertaintyChecker<'_> {
    pub(super) fn measure_content(
        &mut self,
        id: FrameId,
        state: AncestorState,
    ) -> Result<ContentExtent, ApproximateLayout> {
        let (frames, style) = (self.scene.frames, self.scene.frames.get_style(id));
        if matches!(frames[id].kind, FrameKind::Replaced | FrameKind::SvgRoot) {
            require_certainty(!frames.get_subtree_range(id).any(|descendant| self.is_legible_text(descendant)))?;
            let element = self.scene.dom.get_element(frames[id].node);
            let is_svg = element.is_some_and(|element| element.name == local_name!("svg"));
            // A broken image can be rendered as its `alt` text, whatever its `width`.
            let has_alt_text = element
                .and_then(|element| element.get_attribute(&local_name!("alt")))
                .is_some_and(|alt| !alt.is_empty());
            require_certainty(state.is_unpainted || !is_svg || style.is_scroll_container())?;
            let width =
                if matches!(style.width, Size::Length(_)) && !has_alt_text { 0.0 } else { UNKNOWN_NATURAL_WIDTH };
            let (min_content_width, max_content_width) = (width, width);
            let height_error = UNBOUNDED_ERROR;
            return Ok(ContentExtent { min_content_width, max_content_width, height_error, ..Default::default() });
        }
        let is_flex = matches!(style.display, Display::Flex | Display::InlineFlex);
        let is_grid = matches!(style.display, Display::Grid | Display::InlineGrid);
        let is_flex_row = is_flex && matches!(style.flex_direction, FlexDirection::Row | FlexDirection::RowReverse);
        let mut lines = LineMeasurer::new(style, if state.is_content_sized { 0.0 } else { state.containing_width });
        let is_table = matches!(style.display, Display::Table | Display::InlineTable);
        // Layout ignores the collapsed borders of columns, which can move the cells by any distance.
        require_certainty(
            !(is_table && style.has_collapsed_borders && state.is_enclosed && self.has_column_group(id)),
        )?;
        let outer_column_widths = is_table.then(|| std::mem::take(&mut self.column_widths));
        if is_grid || (is_flex_row && !style.is_multi_line_flex()) || style.has_row_layout() {
            self.measure_row(id, state, &mut lines.extent)?;
        } else {
            self.measure_marker(id, state, &mut lines)?;
            self.measure_generated_content(id, state, &mut lines)?;
            self.measure_flow(id, state, &mut lines)?;
            lines.finish_line();
            self.check_text_indent(style, &lines.extent, state)?;
        }
        if let Some(column_widths) = outer_column_widths {
            self.column_widths = column_widths;
        }
        let mut extent = lines.extent;
        // Grid tracks, columns and fixed table columns do not grow with their content.
        let has_tracks =
            is_grid || style.is_fixed_table || style.column_count.is_some() || style.column_width.is_some();
        require_certainty(extent.paint_bottom.is_none() || !has_tracks)?;
        // The tracks of an empty grid still move the following content.
        require_certainty(!is_grid || (style.grid_rows.is_none() && style.grid_columns.is_none()))?;
        if is_flex || has_tracks || style.contain_intrinsic_height.is_some() || style.display.is_table_or_internal() {
            extent.height_error = UNBOUNDED_ERROR;
        }
        Ok(extent)
    }

    fn has_column_group(&self, table_id: FrameId) -> bool {
        let mut children = self.scene.dom.iter_child_elements(self.scene.frames[table_id].node);
        children.any(|(_, element)| element.name == local_name!("colgroup"))
    }

    /// Measures the children of frame `id`, which are side by side.
    fn measure_row(
        &mut self,
        id: FrameId,
        state: AncestorState,
        extent: &mut ContentExtent,
    ) -> Result<(), ApproximateLayout> {
        let (frames, style) = (self.scene.frames, self.scene.frames.get_style(id));
        let gap =
            style.column_gap.map_or(0.0, |gap| gap.resolve_pixels(state.containing_width)) + style.border_spacing.width;
        for (index, item) in frames.iter_layout_children(id).enumerate() {
            let item_extent = self.measure_child_box(item, state, extent)?;
            let width = item_extent.min_content_width + gap;
            extent.min_content_width += width;
            extent.max_content_width += item_extent.max_content_width + gap;
            if style.has_row_layout() {
                self.column_widths.resize(self.column_widths.len().max(index + 1), 0.0);
                // After a spanning cell, the index does not identify the column.
                let has_spans = self.has_row_span || self.has_column_span;
                let column_width = &mut self.column_widths[index];
                *column_width = if has_spans { *column_width + width } else { column_width.max(width) };
            }
        }
        if style.has_row_layout() {
            self.scene.budget.deduct_steps(self.column_widths.len());
            extent.min_content_width = self.column_widths.iter().sum();
        }
        Ok(())
    }

    /// Measures frame `id` and adds its paint to `parent_extent`. Returns the space that it takes in its parent.
    fn measure_child_box(
        &mut self,
        id: FrameId,
        state: AncestorState,
        parent_extent: &mut ContentExtent,
    ) -> Result<ContentExtent, ApproximateLayout> {
        let extent = self.measure_box(id, state)?;
        if self.scene.frames[id].layout_mode == LayoutMode::OutOfFlow {
            return Ok(ContentExtent::default());
        }
        parent_extent.include_paint(&extent, self.scene.layout.fragments[id].rect.min.y);
        Ok(extent)
    }

    fn measure_flow(
        &mut self,
        id: FrameId,
        state: AncestorState,
        lines: &mut LineMeasurer,
    ) -> Result<(), ApproximateLayout> {
        let frames = self.scene.frames;
        for child in frames.iter_layout_children(id) {
            // Text in a `display: contents` element is wrapped in an anonymous inline box.
            if frames[child].get_parent() != id && matches!(frames[child].kind, FrameKind::Text | FrameKind::Whitespace)
            {
                self.add_inline_box(frames.get_style(child), lines)?;
            }
            match (frames[child].kind, frames[child].layout_mode) {
                (FrameKind::Text, _) => {
                    let runs = self.scene.layout.get_text_runs(child);
                    let bottom = runs.last().map_or(0.0, |run| run.rect.max.y);
                    self.measure_text(child, &frames[child].text, bottom, state, lines)?;
                }
                (FrameKind::Whitespace, _) => {
                    let NodeData::Text(text) = &self.scene.dom[frames[child].node].data else {
                        return Err(ApproximateLayout);
                    };
                    require_certainty(!can_overlap_glyphs(text, frames.get_style(child)))?;
                    lines.add_text(" ", frames.get_style(child));
                }
                (FrameKind::LineBreak, _) => {
                    self.add_inline_box(frames.get_style(child), lines)?;
                    lines.break_line();
                }
                (_, LayoutMode::Inline) => self.measure_inline_box(child, state, lines)?,
                (_, LayoutMode::AtomicInline) => {
                    let extent = self.measure_child_box(child, state, &mut lines.extent)?;
                    lines.add_width(extent.min_content_width);
                    lines.line_width += (extent.max_content_width - extent.min_content_width).max(0.0);
                    // Layout centers the box in the line, whereas a browser aligns its baseline.
                    lines.extent.height_error += extent.height_error
                        + self.scene.layout.fragments[child].rect.get_clamped_height()
                        + frames.get_style(child).baseline_shift.abs();
                }
                (_, layout_mode) => {
                    let extent = self.measure_child_box(child, state, &mut lines.extent)?;
                    match layout_mode {
                        LayoutMode::OutOfFlow => {}
                        // Adjacent cells without a row share an anonymous one.
                        LayoutMode::Block if frames.get_style(child).display == Display::Cell => {
                            lines.add_width(extent.min_content_width + 2.0 * frames.get_style(id).border_spacing.width);
                        }
                        LayoutMode::Block => lines.finish_line(),
                        _ => lines.extent.height_error = UNBOUNDED_ERROR,
                    }
                    lines.extent.height_error += extent.height_error;
                    lines.extent.min_content_width = lines.extent.min_content_width.max(extent.min_content_width);
                    lines.extent.max_content_width = lines.extent.max_content_width.max(extent.max_content_width);
                }
            }
        }
        Ok(())
    }

    /// Measures `text`, which has the style of frame `id` and ends at the offset `bottom`.
    fn measure_text(
        &mut self,
        id: FrameId,
        text: &str,
        bottom: f32,
        state: AncestorState,
        lines: &mut LineMeasurer,
    ) -> Result<(), ApproximateLayout> {
        let (style, is_legible) = (self.scene.frames.get_style(id), self.is_legible_text(id));
        lines.add_text(text, style);
        // Layout ignores the font size of `::first-line`, and paint does not determine which words have its color.
        require_certainty(style.propagated_style.first_line.is_none_or(|(font_size, color)| {
            font_size <= style.font_size && color == style.resolve_paint(style.text_fill_color)
        }))?;
        // A line that cannot wrap may stay beside a float, and overflow by the width of that float.
        require_certainty(!(is_legible && self.has_float && state.is_enclosed && !style.can_wrap))?;
        if is_legible || (!state.is_unpainted && style.is_visible() && style.font_size > 0.0) {
            self.add_overhang(ink_overflow::compute_line_overhang(style, 0.0))?;
            self.max_font_size = self.max_font_size.max(style.font_size * style.font_scale);
            if is_legible {
                let font_size = style.font_size * style.font_scale;
                self.min_font_size = self.min_font_size.min(font_size);
                let coverable_height = compute_line_height(style) - MIN_UNCOVERED_HEIGHT_EM * font_size;
                self.min_coverable_height = self.min_coverable_height.min(coverable_height);
                require_certainty(state.inline_background_size.is_none_or(|size| font_size <= size))?;
                require_certainty(state.max_font_size <= MAX_ANCESTOR_FONT_SIZE_RATIO * font_size)?;
            }
            require_certainty(!can_overlap_glyphs(text, style))?;
            let (paint_bottom, legible_bottom) = (Some(bottom), is_legible.then_some(bottom));
            lines.extent.include_paint(&ContentExtent { paint_bottom, legible_bottom, ..Default::default() }, 0.0);
        }
        Ok(())
    }

    /// Measures the `content` of the pseudo-element `id` that has no text frame, such as a symbol or an image.
    fn measure_generated_content(
        &mut self,
        id: FrameId,
        state: AncestorState,
        lines: &mut LineMeasurer,
    ) -> Result<(), ApproximateLayout> {
        let (frame, style) = (&self.scene.frames[id], self.scene.frames.get_style(id));
        if frame.kind != FrameKind::Anonymous {
            return Ok(());
        }
        for item in get_list_items(&style.content) {
            let text = match item {
                ContentItem::Text(_) | ContentItem::Attribute(_) if frame.get_subtree_end() > id + 1 => continue,
                ContentItem::Text(text) if text.is_empty() => continue,
                ContentItem::Text(text) => &**text,
                _ => {
                    lines.add_width(UNKNOWN_NATURAL_WIDTH);
                    "\u{fffc}"
                }
            };
            self.scene.budget.consume_steps(text.len()).map_err(|_| ApproximateLayout)?;
            self.measure_text(id, text, style.font_size, state, lines)?;
            // Layout gave this content no line.
            lines.extent.height_error += compute_line_height(style) * text.len() as f32;
        }
        Ok(())
    }

    /// Adds the height of an inline box with `style` to `lines`. Layout ignores that height if the box has no text.
    fn add_inline_box(&mut self, style: &Style, lines: &mut LineMeasurer) -> Result<(), ApproximateLayout> {
        lines.add_inline_box(style);
        let height = compute_line_height(style) + style.baseline_shift.abs();
        self.total_inline_height += height;
        require_certainty(height <= MAX_VERTICAL_GAP)
    }

    fn measure_inline_box(
        &mut self,
        id: FrameId,
        outer_state: AncestorState,
        lines: &mut LineMeasurer,
    ) -> Result<(), ApproximateLayout> {
        let style = self.scene.frames.get_style(id);
        let inline_background_size = match outer_state.inline_background_size {
            // Any `vertical-align`, including the keywords that layout ignores, can move the box off the background.
            Some(_) => Some(0.0),
            None => ink_overflow::has_background(style).then_some(style.font_size * style.font_scale),
        };
        let is_unpainted = outer_state.is_unpainted || self.is_subtree_unpainted(id);
        let max_font_size = outer_state.max_font_size.max(style.font_size * style.font_scale);
        let state = AncestorState {
            is_unpainted,
            inline_background_size,
            max_font_size,
            has_inline_ancestor: true,
            ..outer_state
        };
        let edges = style.resolve_border_padding(state.containing_width);
        let margins = style.resolve_margins(state.containing_width);
        let preceding_extent = lines.extent;
        (lines.extent.paint_bottom, lines.extent.legible_bottom) = (None, None);
        self.add_inline_box(style, lines)?;
        lines.add_width(edges.left + margins.left.max(0.0));
        self.measure_generated_content(id, state, lines)?;
        self.measure_flow(id, state, lines)?;
        lines.add_width(edges.right + margins.right.max(0.0));
        let is_shifted_in_inline = outer_state.has_inline_ancestor && style.baseline_shift != 0.0;
        require_certainty(lines.extent.legible_bottom.is_none() || !is_shifted_in_inline)?;
        if !state.is_unpainted && ink_overflow::has_box_decorations(style) {
            let vertical_edge = edges.top.max(edges.bottom);
            self.add_overhang(ink_overflow::compute_line_overhang(style, vertical_edge))?;
            let bottom = self.scene.layout.fragments[id].rect.max.y + style.font_size;
            lines.extent.paint_bottom.get_or_insert(bottom);
        }
        let max_content_width = lines.extent.max_content_width.max(lines.line_width);
        let outer_state = AncestorState { is_in_row: true, ..outer_state };
        self.check_effects(id, &ContentExtent { max_content_width, ..lines.extent }, outer_state, state)?;
        lines.extent.include_paint(&preceding_extent, 0.0);
        Ok(())
    }

    /// A negative `text-indent` must stay within the padding and margin, or move the whole line off the page.
    fn check_text_indent(
        &self,
        style: &Style,
        extent: &ContentExtent,
        state: AncestorState,
    ) -> Result<(), ApproximateLayout> {
        let outdent = -style.text_indent.resolve_pixels(state.containing_width);
        let free_width = if state.is_enclosed { 0.0 } else { style.resolve_margins(0.0).left.max(0.0) };
        require_certainty(
            extent.paint_bottom.is_none()
                || outdent <= 0.0
                || (!style.is_right_to_left && outdent <= style.padding_left.resolve_pixels(0.0) + free_width)
                || (extent.legible_bottom.is_none()
                    && !style.is_right_to_left
                    && outdent > extent.max_content_width + VIEWPORT.width()),
        )
    }
}
