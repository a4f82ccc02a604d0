//! Renders data tables as rows of cells. Layout tables are rendered as ordinary blocks.

use clearwell_types::{Display, NodeId, NodeKind, Role, Text};

use super::prose::ProseRenderer;
use super::writer::ProseWriter;

/// A cell with this many paragraphs, list items or line breaks indicates a layout table.
const LAYOUT_CELL_LINE_COUNT: usize = 8;
/// Maximum length of a cell whose text is repeated in every slot that it spans.
const MAX_REPEATED_CELL_BYTES: usize = 120;
/// Number of additional slots, per cell of the table, that `colspan` and `rowspan` may create.
const EXTRA_SLOTS_PER_CELL: usize = 8;

impl ProseRenderer<'_> {
    /// Renders table `id` if it is a data table. Otherwise writes nothing and returns `false`.
    pub(super) fn try_render_data_table(&mut self, id: NodeId) -> bool {
        let (mut rows, mut non_row_ids) = (Vec::new(), Vec::new());
        if self.writer.single_line_depth > 0 || !self.has_only_data_cells(id) {
            return false;
        }
        self.collect_rows(id, &mut rows, &mut non_row_ids);
        if rows.len() < 2 || rows.iter().all(|cells| cells.len() < 2) {
            return false;
        }
        non_row_ids.into_iter().for_each(|node_id| self.render_node(node_id));
        self.writer.set_link_target(None);
        self.writer.request_newlines(2);
        let grid = self.build_cell_grid(&rows);
        let column_count = grid.iter().map(Vec::len).max().unwrap_or(0);
        for (index, mut cells) in grid.into_iter().enumerate() {
            let is_header_row = index == 0 && self.writer.is_markdown;
            cells.resize(if is_header_row { column_count } else { cells.len() }, Text::default());
            let mut line = Text::from_plain(if self.writer.is_markdown { "| " } else { "" });
            for (column_index, cell) in cells.into_iter().enumerate() {
                line.push_str(if column_index > 0 { " | " } else { "" });
                line.append(cell);
            }
            line.push_str(if self.writer.is_markdown { " |" } else { "" });
            self.writer.write_markup(line);
            self.writer.request_newlines(1);
            if is_header_row {
                self.writer.write_markup(Text::from_plain("|-".repeat(column_count) + "|"));
                self.writer.request_newlines(1);
            }
        }
        true
    }

    fn has_only_data_cells(&self, id: NodeId) -> bool {
        let mut cell_line_count = 0;
        let descendants = self.tree.get_subtree_range(id).skip(1).map(|descendant_id| &self.tree[descendant_id]);
        descendants.filter(|node| node.display != Display::None).all(|node| {
            match node.role {
                Role::Table { .. } | Role::CodeBlock | Role::BlockQuote | Role::Heading { level: ..=3 } => {
                    return false;
                }
                Role::Cell { .. } => cell_line_count = 0,
                Role::Paragraph | Role::ListItem { .. } | Role::LineBreak => cell_line_count += 1,
                _ => {}
            }
            cell_line_count < LAYOUT_CELL_LINE_COUNT
        })
    }

    fn collect_rows(&self, id: NodeId, rows: &mut Vec<Vec<NodeId>>, non_row_ids: &mut Vec<NodeId>) {
        let tree = self.tree;
        let is_rendered_node = |&id: &NodeId| tree[id].display != Display::None && !tree[id].is_boilerplate;
        let is_cell = |&id: &NodeId| tree.has_children(id) || tree[id].kind == NodeKind::Element;
        for child in tree.iter_children(id).filter(is_rendered_node) {
            match tree[child].get_element_role().filter(|_| !tree[child].is_disclosure()) {
                Some(Role::RowGroup) => self.collect_rows(child, rows, non_row_ids),
                Some(Role::Row) => {
                    rows.push(tree.iter_children(child).filter(is_rendered_node).filter(is_cell).collect())
                }
                _ => non_row_ids.push(child),
            }
        }
    }

    /// Returns the number of `[columns, rows]` that `cell` spans.
    fn get_cell_spans(&self, cell: NodeId) -> [usize; 2] {
        let Some(Role::Cell { column_span, row_span, .. }) = self.tree[cell].get_element_role() else { return [1, 1] };
        [column_span, row_span].map(|span| span.unwrap_or(1).clamp(1, Role::MAX_CELL_SPAN).into())
    }

    /// Returns the text of each slot, omitting empty rows.
    /// <https://html.spec.whatwg.org/multipage/tables.html#forming-a-table>
    fn build_cell_grid(&mut self, rows: &[Vec<NodeId>]) -> Vec<Vec<Text>> {
        let mut slot_budget = EXTRA_SLOTS_PER_CELL * rows.iter().map(Vec::len).sum::<usize>();
        let mut grid: Vec<Vec<Option<Text>>> = vec![Vec::new(); rows.len()];
        for (row_index, cells) in rows.iter().enumerate() {
            let mut column_index = 0;
            for &cell in cells {
                column_index += grid[row_index].iter().skip(column_index).take_while(|slot| slot.is_some()).count();
                let [mut column_span, mut row_span] = self.get_cell_spans(cell);
                row_span = row_span.min(rows.len() - row_index);
                let slot_cost = column_span * row_span + column_index * (row_span - 1) - 1;
                match slot_budget.checked_sub(slot_cost) {
                    Some(remaining_slots) => slot_budget = remaining_slots,
                    None => (column_span, row_span) = (1, 1),
                }
                let text = self.render_cell(cell);
                let is_single_cell_row = cells.len() == 1 && row_span == 1;
                let repeated_text = if text.len() <= MAX_REPEATED_CELL_BYTES && !is_single_cell_row {
                    text.clone()
                } else {
                    Text::default()
                };
                for slots in &mut grid[row_index..row_index + row_span] {
                    slots.resize(slots.len().max(column_index + column_span), None);
                    slots[column_index..column_index + column_span]
                        .iter_mut()
                        .for_each(|slot| _ = slot.get_or_insert_with(|| repeated_text.clone()));
                }
                grid[row_index][column_index] = Some(text);
                column_index += column_span;
            }
        }
        let rows = grid.into_iter().map(|slots| slots.into_iter().map(Option::unwrap_or_default).collect::<Vec<_>>());
        rows.filter(|cells| cells.iter().any(|cell| !cell.is_empty())).collect()
    }

    fn render_cell(&mut self, id: NodeId) -> Text {
        let mut cell_writer = ProseWriter::new(self.writer.is_markdown, 0);
        (cell_writer.single_line_depth, cell_writer.is_in_cell) = (1, true);
        let outer_writer = std::mem::replace(&mut self.writer, cell_writer);
        self.render_node(id);
        std::mem::replace(&mut self.writer, outer_writer).finish()
    }
}
