//! Sizes a box and dispatches its content to the layout algorithm of its formatting context.
//! <https://www.w3.org/TR/CSS22/visudet.html>

use clearwell_types::Budget;
use euclid::{size2, vec2};

use super::constraints::{
    CollapsedMargin, CollapsibleEdges, ConstraintSpace, ContentBox, HeightMode, LayoutOutput, WidthMode,
};
use super::float_exclusions::FloatExclusions;
use super::state::{BoxFragment, Layout};
use super::tolerances::{MAX_IGNORED_DISPLACEMENT, MAX_IGNORED_OVERFLOW};
use crate::Map;
use crate::css::value::box_model::{Containment, Display, Overflow, Size};
use crate::css::value::flex::Align;
use crate::dom::Dom;
use crate::frame::{FrameId, FrameKind, Frames, LayoutMode};
use crate::geometry::{Box2D, SideOffsets2D};

/// The work of laying out one box, relative to one byte of text.
const WORK_UNITS_PER_BOX: usize = 32;
/// Overflow from a box at least this fraction of the viewport's height extends the scrollable page.
const MIN_PAGE_HEIGHT_FRACTION: f32 = 0.9;

impl<'a> Layout<'a> {
    /// Lays out all frames except absolutely positioned boxes, which need [`Layout::lay_out_positioned_box`].
    pub fn new(dom: &'a Dom, frames: &'a Frames, budget: &'a Budget) -> Self {
        let fragments = vec![BoxFragment::default(); frames.entries.len()];
        let mut layout = Self {
            dom,
            frames,
            fragments,
            text_runs: Vec::with_capacity(frames.entries.len() / 2),
            page_overflow_height: 0.0,
            line_items: Vec::new(),
            item_caches: Map::default(),
            has_percentage_height_child: false,
            grid_depth: 0,
            budget,
            work_units: 0,
        };
        layout.lay_out_box(
            0,
            ConstraintSpace::new(frames.viewport.width(), Some(frames.viewport.height()), WidthMode::Stretch),
        );
        layout
    }

    /// Sizes the box `id` and lays out its content. The caller sets its position.
    pub(super) fn lay_out_box(&mut self, id: FrameId, constraints: ConstraintSpace) -> LayoutOutput {
        let (frames, style) = (self.frames, self.frames.get_style(id));
        let (mut edges, margins) =
            (style.resolve_border_padding(constraints.width), style.resolve_margins(constraints.width));
        if matches!(style.display, Display::Table | Display::InlineTable) && !style.has_collapsed_borders {
            let spacing = style.border_spacing;
            edges += SideOffsets2D::new(spacing.height, spacing.width, spacing.height, spacing.width);
        }
        let (horizontal_edges, vertical_edges) = (edges.horizontal(), edges.vertical());
        let width = self.compute_width(id, constraints, horizontal_edges, margins.horizontal());

        // Table boxes grow to fit their content.
        let can_grow = style.display.is_table_or_internal();
        let resolve_content_height = |size: Size| {
            size.resolve_pixels(constraints.height)
                .filter(|_| constraints.height_mode != HeightMode::Content)
                .map(|height| (height - if style.is_border_box { vertical_edges } else { 0.0 }).max(0.0))
        };
        let (min_height, max_height) = (
            resolve_content_height(style.min_height).unwrap_or(0.0),
            resolve_content_height(style.max_height).filter(|_| !can_grow),
        );
        let clamp_height = |height: f32| height.min(max_height.unwrap_or(f32::MAX)).max(min_height);
        let specified_height = match constraints.height_mode {
            HeightMode::Definite(height) | HeightMode::Indefinite(height) => Some((height - vertical_edges).max(0.0)),
            HeightMode::Specified | HeightMode::Content => resolve_content_height(style.height),
        }
        .map(clamp_height);
        let definite_height =
            specified_height.filter(|_| !matches!(constraints.height_mode, HeightMode::Indefinite(_)));
        let aspect_ratio_height =
            style.aspect_ratio.filter(|_| specified_height.is_none()).map(|ratio| match style.is_border_box {
                true => clamp_height(width / ratio - vertical_edges),
                false => clamp_height((width - horizontal_edges) / ratio),
            });
        let has_outer_percentage =
            std::mem::take(&mut self.has_percentage_height_child) || style.has_percentage_height();
        self.work_units += WORK_UNITS_PER_BOX;
        let is_block_in_flow_layout = frames[id].layout_mode == LayoutMode::Block
            && !frames.get_style(frames[id].get_parent()).display.is_flex_or_grid_container();
        // In quirks mode, a percentage height skips block ancestors that have `height: auto`.
        let should_forward_height = id == 0
            || (self.dom.is_quirks_mode && is_block_in_flow_layout && !style.display.is_flex_or_grid_container());
        let content_box = ContentBox {
            left: edges.left,
            top: edges.top,
            width: width - horizontal_edges,
            height: definite_height.or(aspect_ratio_height).or(constraints.height.filter(|_| should_forward_height)),
            min_height: specified_height.or(aspect_ratio_height).unwrap_or(min_height),
            max_height,
            remaining_lines: constraints.remaining_lines,
            has_fixed_height: specified_height.is_some() && !can_grow,
            floats: constraints.floats.to_inset_coordinates(SideOffsets2D {
                right: edges.right + constraints.width - margins.right - margins.left - width,
                ..edges
            }),
        };

        let is_context_root = self.is_formatting_context_root(id);
        let content_output = match (frames[id].kind, style.display) {
            (FrameKind::Replaced | FrameKind::SvgRoot, _) => self.lay_out_replaced_element(id, content_box),
            (_, display) if display.is_flex_or_grid_container() => self.lay_out_flex_or_grid(id, content_box),
            _ if style.has_row_layout() => self.lay_out_table_row(id, content_box),
            _ if style.is_multi_column() => self.lay_out_columns(id, content_box),
            _ => self.lay_out_flow(
                id,
                content_box,
                CollapsibleEdges {
                    can_collapse_top: !is_context_root && edges.top == 0.0,
                    can_collapse_bottom: !is_context_root && edges.bottom == 0.0 && specified_height.is_none(),
                },
            ),
        };
        let has_percentage_height_child = self.has_percentage_height_child;
        self.has_percentage_height_child =
            has_outer_percentage || (should_forward_height && has_percentage_height_child);
        let content_height = if is_context_root {
            content_output.height.max(content_output.floats.get_bottom())
        } else {
            content_output.height
        };
        let height = match specified_height.or(aspect_ratio_height) {
            Some(height) if can_grow || (specified_height.is_none() && style.overflow_y == Overflow::Visible) => {
                height.max(content_height)
            }
            Some(height) => height,
            None if style.get_containment().intersects(Containment::HEIGHT) && !can_grow => {
                clamp_height(style.contain_intrinsic_height.unwrap_or(0.0))
            }
            None => clamp_height(content_height),
        };
        // In a block container, `align-content` is safe: overflowing content stays at the start.
        let align_offset = style.align_content.get_offset_fraction() * (height - content_height);
        if align_offset > 0.0 && !style.display.is_flex_or_grid_container() && frames[id].kind != FrameKind::SvgRoot {
            self.translate_content(id, vec2(0.0, align_offset));
        }
        self.record_overflow(id, height + vertical_edges, content_height + vertical_edges);
        let fragment = &mut self.fragments[id];
        fragment.rect = Box2D::from_size(size2(width, height + vertical_edges));
        fragment.can_overlap |= [margins.top, margins.right, margins.bottom, margins.left]
            .iter()
            .any(|&margin| margin < -MAX_IGNORED_DISPLACEMENT);
        LayoutOutput {
            width,
            height: height + vertical_edges,
            overflow_height: content_height + vertical_edges,
            has_percentage_height_child,
            remaining_lines: content_output.remaining_lines,
            top_margin: content_output.top_margin.collapse_with(CollapsedMargin::new(margins.top)),
            bottom_margin: content_output.bottom_margin.collapse_with(CollapsedMargin::new(margins.bottom)),
            floats: if is_context_root {
                FloatExclusions::default()
            } else {
                content_output.floats.to_inset_coordinates(-edges)
            },
        }
    }

    /// Records the effects of content that needs `overflow_height` in the box `id` of `height`.
    pub(super) fn record_overflow(&mut self, id: FrameId, height: f32, overflow_height: f32) {
        if height >= MIN_PAGE_HEIGHT_FRACTION * self.frames.viewport.height()
            && self.frames.get_style(id).overflow_y == Overflow::Visible
        {
            self.page_overflow_height = self.page_overflow_height.max(overflow_height - height);
        }
        self.fragments[id].can_overlap |= overflow_height > height + MAX_IGNORED_OVERFLOW;
    }

    /// Returns the border box width. `horizontal_edges` is the sum of the left and right borders and padding.
    fn compute_width(
        &mut self,
        id: FrameId,
        constraints: ConstraintSpace,
        horizontal_edges: f32,
        horizontal_margins: f32,
    ) -> f32 {
        let style = self.frames.get_style(id);
        let available_width = constraints.width - horizontal_margins - horizontal_edges;
        let [specified_width, min_width, max_width] = [style.width, style.min_width, style.max_width].map(|size| {
            let width = size.resolve_pixels(Some(constraints.width));
            width
                .map(|width| width + if style.is_border_box { 0.0 } else { horizontal_edges })
                .or_else(|| Some(self.resolve_intrinsic_width(id, size, available_width)? + horizontal_edges))
        });
        let is_table = matches!(style.display, Display::Table | Display::InlineTable);
        let should_stretch = constraints.width_mode == WidthMode::Stretch && !is_table;
        let width = match (constraints.width_mode, specified_width) {
            (WidthMode::Used(width), _) => return width.max(horizontal_edges),
            (WidthMode::Fixed(width), _) => width,
            (_, Some(width)) if is_table && style.is_fixed_table => width,
            (_, Some(width)) if is_table => width.max(self.compute_intrinsic_widths(id).min_content + horizontal_edges),
            (_, Some(width)) if !style.display.is_table_or_internal() => width,
            _ if matches!(self.frames[id].kind, FrameKind::Replaced | FrameKind::SvgRoot) => {
                self.estimate_natural_size(id, constraints.width).width + horizontal_edges
            }
            _ if let Some((ratio, height)) =
                style.aspect_ratio.zip(style.height.resolve_pixels(constraints.height)) =>
            {
                ratio * height + if style.is_border_box { 0.0 } else { horizontal_edges }
            }
            _ if should_stretch => constraints.width - horizontal_margins,
            _ => {
                let intrinsic_widths = self.compute_intrinsic_widths(id);
                (constraints.width - horizontal_margins)
                    .min(intrinsic_widths.max_content + horizontal_edges)
                    .max(intrinsic_widths.min_content + horizontal_edges)
            }
        };
        let max_width = max_width.filter(|_| !style.display.is_table_or_internal());
        width.min(max_width.unwrap_or(f32::MAX)).max(min_width.unwrap_or(0.0)).max(horizontal_edges)
    }

    /// Returns whether `id` establishes an independent formatting context, which contains its floats and child margins.
    pub(super) fn is_formatting_context_root(&self, id: FrameId) -> bool {
        let (frame, style) = (&self.frames[id], self.frames.get_style(id));
        let parent_display = self.frames.get_style(frame.get_parent()).display;
        frame.layout_mode != LayoutMode::Block
            || frame.get_parent() == 0
            || !matches!(style.display, Display::Block | Display::Inline)
            || parent_display.is_flex_or_grid_container()
            || style.is_scroll_container()
            || style.is_multi_column()
            || style.align_content != Align::Stretch
            || style.get_containment() != Containment::NONE
    }
}
