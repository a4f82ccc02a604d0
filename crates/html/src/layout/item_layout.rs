//! Measures and lays out flex and grid items.
//!
//! Measuring a height lays out the content of the item, and that layout is kept unless the final size changes it.
//! Without this, each level of nested containers would multiply the work.

use taffy::{AvailableSpace, LayoutInput, RequestedAxis, RunMode, SizingMode};

use super::constraints::{ConstraintSpace, HeightMode, WidthMode};
use super::state::{IntrinsicWidths, Layout};
use crate::css::Style;
use crate::css::value::box_model::Size;
use crate::css::value::flex::Align;
use crate::frame::{FrameId, FrameKind};
use crate::geometry::SideOffsets2D;

/// The inputs that determine the layout of an item.
#[derive(Clone, Copy, PartialEq)]
struct ItemConstraints {
    width: f32,
    edges: SideOffsets2D,
    /// The basis for the item's percentage heights, if it has any and `height_mode` uses them.
    percentage_basis: Option<f32>,
    height_mode: HeightMode,
}

#[derive(Clone, Copy)]
struct ItemLayout {
    constraints: ItemConstraints,
    /// The height of the border box, and the one that would contain all content.
    height: f32,
    overflow_height: f32,
    has_percentage_height_child: bool,
}

#[derive(Clone, Copy, Default)]
pub struct ItemCache {
    /// The last layout that determined the height of the item.
    measurement: Option<ItemLayout>,
    /// The layout that the fragments of the descendants have.
    current_layout: Option<ItemLayout>,
}

impl Layout<'_> {
    /// Returns the border box size of the item `id`, and lays out its content if `input` requests that.
    pub(super) fn compute_item_size(&mut self, id: FrameId, input: &LayoutInput) -> taffy::Size<f32> {
        let style = self.frames.get_style(id);
        let containing_width = input.parent_size.width.unwrap_or(0.0);
        let edges = style.resolve_border_padding(containing_width);
        let width = input.known_dimensions.width.unwrap_or_else(|| self.measure_item_width(id, input, edges));
        let known_height = input.known_dimensions.height;
        if input.run_mode == RunMode::ComputeSize && (known_height.is_some() || input.axis == RequestedAxis::Horizontal)
        {
            return taffy::Size { width, height: known_height.unwrap_or(0.0) };
        }
        let has_percentage_height = style.has_percentage_height();
        self.has_percentage_height_child |= has_percentage_height;
        let has_specified_height = [style.height, style.min_height, style.max_height] != [Size::Auto; 3];
        let height_mode = match known_height {
            Some(height) if input.known_dimensions_are_definite.height => HeightMode::Definite(height),
            Some(height) => HeightMode::Indefinite(height),
            None if input.sizing_mode == SizingMode::ContentSize && has_specified_height => HeightMode::Content,
            None => HeightMode::Specified,
        };
        let percentage_basis =
            input.parent_size.height.filter(|_| has_percentage_height && height_mode == HeightMode::Specified);
        let constraints = ItemConstraints { width, edges, percentage_basis, height_mode };

        let ItemCache { measurement, current_layout } = self.item_caches.get(&id).copied().unwrap_or_default();
        let reusable_layout = match input.run_mode {
            RunMode::ComputeSize => measurement.filter(|layout| layout.constraints == constraints),
            _ => current_layout.filter(|layout| self.can_reuse_layout(id, layout, constraints)),
        };
        let Some(layout) = reusable_layout.or_else(|| self.lay_out_item(id, containing_width, constraints)) else {
            return taffy::Size::ZERO;
        };
        // A definite height of the container can make that of the item definite.
        self.has_percentage_height_child |=
            layout.has_percentage_height_child && matches!(height_mode, HeightMode::Indefinite(_));
        let height = known_height.unwrap_or(layout.height);
        if input.run_mode == RunMode::PerformLayout {
            self.record_overflow(id, height, layout.overflow_height);
        }
        taffy::Size { width, height }
    }

    fn can_reuse_layout(&self, id: FrameId, layout: &ItemLayout, constraints: ItemConstraints) -> bool {
        let (HeightMode::Definite(height) | HeightMode::Indefinite(height)) = constraints.height_mode else {
            return layout.constraints == constraints;
        };
        let is_height_used = layout.has_percentage_height_child
            || (height != layout.height
                && (self.frames[id].kind == FrameKind::SvgRoot || is_content_aligned(self.frames.get_style(id))));
        layout.constraints == constraints
            || (!is_height_used
                && (layout.constraints.width, layout.constraints.edges) == (constraints.width, constraints.edges))
    }

    /// Returns `None` if the budget is exhausted.
    fn lay_out_item(&mut self, id: FrameId, containing_width: f32, constraints: ItemConstraints) -> Option<ItemLayout> {
        self.try_consume_work(0).then_some(())?;
        let ItemConstraints { width, percentage_basis, height_mode, .. } = constraints;
        let space = ConstraintSpace::new(containing_width, percentage_basis, WidthMode::Used(width));
        let output = self.lay_out_box(id, ConstraintSpace { height_mode, ..space });
        let layout = ItemLayout {
            constraints,
            height: output.height,
            overflow_height: output.overflow_height,
            has_percentage_height_child: output.has_percentage_height_child,
        };
        let cache = self.item_caches.entry(id).or_default();
        cache.current_layout = Some(layout);
        if matches!(height_mode, HeightMode::Specified | HeightMode::Content) {
            cache.measurement = Some(layout);
        }
        Some(layout)
    }

    fn measure_item_width(&mut self, id: FrameId, input: &LayoutInput, edges: SideOffsets2D) -> f32 {
        let (style, horizontal_edges) = (self.frames.get_style(id), edges.horizontal());
        let resolve_width = |size: Size| {
            let width = size.resolve_pixels(input.parent_size.width)?;
            Some(if style.is_border_box { width } else { width + horizontal_edges })
        };
        let [width, min_width, max_width] = [style.width, style.min_width, style.max_width]
            .map(|size| resolve_width(size).filter(|_| input.sizing_mode == SizingMode::InherentSize));
        let compute_transferred_width = || Some(input.known_dimensions.height? * style.aspect_ratio?);
        let width = width.or_else(compute_transferred_width).unwrap_or_else(|| {
            let IntrinsicWidths { mut min_content, max_content } = self.compute_intrinsic_widths(id);
            // Only a percentage lets a replaced element shrink. <https://drafts.csswg.org/css-sizing-3/#compressible>
            if matches!(self.frames[id].kind, FrameKind::Replaced | FrameKind::SvgRoot)
                && !style.max_width.has_percentage()
            {
                min_content = style.width.resolve_pixels(None).unwrap_or(0.0);
            }
            horizontal_edges
                + match input.available_space.width {
                    AvailableSpace::MinContent => min_content,
                    AvailableSpace::MaxContent => max_content,
                    AvailableSpace::Definite(width) => (width - horizontal_edges).min(max_content).max(min_content),
                }
        });
        width.min(max_width.unwrap_or(f32::MAX)).max(min_width.unwrap_or(0.0)).max(horizontal_edges)
    }
}

/// Whether the height of a box with `style` affects the positions of its children.
fn is_content_aligned(style: &Style) -> bool {
    style.display.is_flex_or_grid_container()
        || style.has_row_layout()
        || style.is_multi_column()
        || style.align_content != Align::Stretch
}
