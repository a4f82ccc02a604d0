//! Table layout. Each row sizes its cells independently, so columns are approximate.
//! <https://drafts.csswg.org/css-tables-3/>

use euclid::{point2, size2};
use html5ever::local_name;
use smallvec::SmallVec;

use super::constraints::{ConstraintSpace, ContentBox, LayoutOutput, WidthMode};
use super::state::{IntrinsicWidths, Layout};
use crate::css::Style;
use crate::css::value::box_model::{Display, Overflow, Size};
use crate::frame::{FrameId, LayoutMode};
use crate::geometry::{Box2D, Box2DExt};

/// A cell with a specified width receives free space only if all cells in its row have one.
const SIZED_CELL_GROWTH_FACTOR: f32 = 1e-3;

/// `width` and `min_width` include the margins, which a box in an anonymous cell can have.
struct Cell {
    id: FrameId,
    width: f32,
    min_width: f32,
    growth_factor: f32,
}

/// The parts of a table from top to bottom.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum TablePart {
    TopCaption,
    Header,
    Body,
    Footer,
    BottomCaption,
}

impl Layout<'_> {
    /// Returns the children of the table `id` from top to bottom.
    pub(super) fn sort_table_children(&self, id: FrameId) -> SmallVec<FrameId, 8> {
        let (mut has_header, mut has_footer) = (false, false);
        let classify_child = |child: FrameId| {
            let (frame, style) = (&self.frames[child], self.frames.get_style(child));
            let element = self.dom.get_element(frame.node).filter(|_| frame.is_element());
            let part = match (element.map(|element| &element.name), style.display) {
                (Some(_), Display::Block) if style.is_caption_at_bottom => TablePart::BottomCaption,
                (Some(&local_name!("caption")), Display::Block) => TablePart::TopCaption,
                (Some(&local_name!("thead")), Display::RowGroup) if !std::mem::replace(&mut has_header, true) => {
                    TablePart::Header
                }
                (Some(&local_name!("tfoot")), Display::RowGroup) if !std::mem::replace(&mut has_footer, true) => {
                    TablePart::Footer
                }
                _ => TablePart::Body,
            };
            (part, child)
        };
        let mut children: SmallVec<_, 8> = self.frames.iter_layout_children(id).map(classify_child).collect();
        children.sort_unstable();
        children.into_iter().map(|(_, child)| child).collect()
    }

    pub(super) fn lay_out_table_row(&mut self, id: FrameId, content_box: ContentBox) -> LayoutOutput {
        let (frames, mut cell_ids) = (self.frames, SmallVec::<_, 8>::new());
        for child in frames.iter_layout_children(id) {
            match frames[child].layout_mode {
                LayoutMode::Block => cell_ids.push(child),
                LayoutMode::Collapsed(_) => self.lay_out_collapsed_box(child, content_box, 0.0),
                _ => {
                    let origin = point2(content_box.left, content_box.top);
                    self.fragments[child].rect = Box2D::from_origin_and_size(origin, size2(content_box.width, 0.0));
                }
            }
        }
        let height = self.lay_out_cells(frames.get_style(id), &cell_ids, content_box, true);
        LayoutOutput { height, ..LayoutOutput::default() }
    }

    /// Lays out `cell_ids` side by side in `content_box`, and returns their height. Unless `should_fill` is set, only
    /// percentages make them wider than their content.
    pub(super) fn lay_out_cells(
        &mut self,
        row_style: &Style,
        cell_ids: &[FrameId],
        content_box: ContentBox,
        should_fill: bool,
    ) -> f32 {
        let mut cells: SmallVec<_, 8> = cell_ids.iter().map(|&id| self.measure_cell(id, content_box.width)).collect();
        let gap = if row_style.has_collapsed_borders { 0.0 } else { row_style.border_spacing.width };
        let free_width = content_box.width + gap - cells.iter().map(|cell| cell.width + gap).sum::<f32>();
        let has_percentage = || cell_ids.iter().any(|&id| self.frames.get_style(id).width.has_percentage());
        let free_width = if should_fill || has_percentage() { free_width } else { free_width.min(0.0) };
        let get_factor = |cell: &Cell| if free_width > 0.0 { cell.growth_factor } else { cell.width - cell.min_width };
        let factor_sum = cells.iter().map(get_factor).sum::<f32>().max(SIZED_CELL_GROWTH_FACTOR);
        let mut height = content_box.min_height;
        for cell in &mut cells {
            let margins = self.frames.get_style(cell.id).resolve_margins(content_box.width);
            let width = (cell.width + free_width * get_factor(cell) / factor_sum).max(cell.min_width);
            let width_mode = WidthMode::Fixed(width - margins.horizontal());
            let output =
                self.lay_out_box(cell.id, ConstraintSpace::new(content_box.width, content_box.height, width_mode));
            cell.width = output.width + margins.horizontal();
            height = height.max(output.height + margins.vertical());
        }
        let mut x = 0.0;
        for cell in &cells {
            let (style, mut size) = (self.frames.get_style(cell.id), self.fragments[cell.id].rect.get_clamped_size());
            let margins = style.resolve_margins(content_box.width);
            if style.display == Display::Cell && style.max_height == Size::Auto {
                size.height = height;
            }
            let left = if row_style.is_right_to_left { content_box.width - x - cell.width } else { x };
            let origin = point2(content_box.left + margins.left + left, content_box.top + margins.top);
            self.fragments[cell.id].rect = Box2D::from_origin_and_size(origin, size);
            x += cell.width + gap;
        }
        height
    }

    fn measure_cell(&mut self, id: FrameId, row_width: f32) -> Cell {
        let style = self.frames.get_style(id);
        let IntrinsicWidths { min_content, max_content } = self.compute_outer_widths(id);
        let specified_width = style.width.resolve_pixels(Some(row_width));
        let min_width = if style.overflow_x == Overflow::Visible { min_content } else { 0.0 };
        let width = specified_width.unwrap_or(max_content).max(min_width);
        let growth_factor = if specified_width.is_some() { SIZED_CELL_GROWTH_FACTOR } else { 1.0 + width };
        Cell { id, width, min_width, growth_factor }
    }
}
