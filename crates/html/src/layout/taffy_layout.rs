//! Flex and grid layout. Taffy sizes and positions the items of one container, and calls back to measure each of them.

use euclid::{point2, size2};
use smallvec::SmallVec;
use taffy::{AvailableSpace, LayoutInput, LengthPercentageAuto, NodeId, RequestedAxis, RunMode};

use super::constraints::{ContentBox, LayoutOutput};
use super::grid_cost::estimate_grid_work;
use super::state::{IntrinsicWidths, Layout};
use super::taffy_style::{TaffyStyle, convert_container_style, convert_item_style, resolve_calc};
use super::tolerances::MAX_IGNORED_DISPLACEMENT;
use crate::css::Style;
use crate::css::value::grid::GridName;
use crate::frame::{FrameId, FrameKind, LayoutMode};
use crate::geometry::{Box2D, Box2DExt};

/// The work of sizing and positioning one item, relative to one byte of text.
const WORK_UNITS_PER_ITEM: usize = 64;
/// Deeper grids exhaust the budget, because each one needs several times the stack space of another box.
const MAX_GRID_DEPTH: usize = 40;

struct Item {
    id: FrameId,
    style: TaffyStyle,
}

/// One container and its items. The [`NodeId`] of an item is its index, and that of the container is the item count.
struct ContainerTree<'l, 'a> {
    layout: &'l mut Layout<'a>,
    style: TaffyStyle,
    items: Vec<Item>,
    /// The left and top of the content box, relative to the border box.
    origin: (f32, f32),
}

impl<'a> Layout<'a> {
    pub(super) fn lay_out_flex_or_grid(&mut self, id: FrameId, content_box: ContentBox) -> LayoutOutput {
        let fixed_height = content_box.height.or(content_box.has_fixed_height.then_some(content_box.min_height));
        let mut tree = self.build_container_tree(id);
        tree.origin = (content_box.left, content_box.top);
        if fixed_height.is_none() {
            let convert_limit =
                |limit: Option<f32>| limit.map_or(LengthPercentageAuto::auto(), LengthPercentageAuto::length);
            tree.style.min_size.height = convert_limit(Some(content_box.min_height).filter(|&height| height > 0.0));
            tree.style.max_size.height = convert_limit(content_box.max_height);
        }
        let size = taffy::Size { width: Some(content_box.width), height: fixed_height };
        let height = tree
            .compute_layout(LayoutInput {
                run_mode: RunMode::PerformLayout,
                known_dimensions: size,
                known_dimensions_are_definite: taffy::Size { width: true, height: content_box.height.is_some() },
                parent_size: size,
                available_space: size.map(AvailableSpace::from),
                ..LayoutInput::HIDDEN
            })
            .height;

        let (frames, origin) = (self.frames, point2(content_box.left, content_box.top));
        let mut item_ids = SmallVec::<FrameId, 8>::new();
        for child in frames.iter_layout_children(id) {
            match frames[child].layout_mode {
                LayoutMode::Block => item_ids.push(child),
                LayoutMode::Collapsed(_) => self.lay_out_collapsed_box(child, content_box, 0.0),
                _ => self.fragments[child].rect = Box2D::from_origin_and_size(origin, size2(content_box.width, height)),
            }
        }
        if frames.get_style(id).display.is_grid_container() {
            self.mark_overlapping_items(&mut item_ids);
        }
        // The caller detects overflow by comparing this height with its own limit.
        let has_height_limit = fixed_height.is_some() || content_box.max_height.is_some_and(|limit| height >= limit);
        let item_bottoms = item_ids.iter().map(|&item| self.fragments[item].rect.max.y - origin.y);
        let bottom = item_bottoms.fold(height, f32::max);
        self.fragments[id].can_overlap |= bottom > height + MAX_IGNORED_DISPLACEMENT;
        LayoutOutput { height: if has_height_limit { bottom } else { height }, ..LayoutOutput::default() }
    }

    pub(super) fn compute_grid_intrinsic_widths(&mut self, id: FrameId) -> IntrinsicWidths {
        let mut tree = self.build_container_tree(id);
        let [min_content, max_content] = [AvailableSpace::MinContent, AvailableSpace::MaxContent].map(|width| {
            let available_space = taffy::Size { width, height: AvailableSpace::MaxContent };
            let (run_mode, axis) = (RunMode::ComputeSize, RequestedAxis::Horizontal);
            tree.compute_layout(LayoutInput { run_mode, axis, available_space, ..LayoutInput::HIDDEN }).width
        });
        IntrinsicWidths { min_content, max_content }
    }

    fn build_container_tree(&mut self, id: FrameId) -> ContainerTree<'_, 'a> {
        let (frames, style) = (self.frames, self.frames.get_style(id));
        let mut item_ids: SmallVec<FrameId, 8> =
            frames.iter_layout_children(id).filter(|&child| frames[child].layout_mode == LayoutMode::Block).collect();
        item_ids.sort_by_key(|&item| frames.get_style(item).order);
        self.work_units += frames.iter_layout_children(id).count();
        let items = item_ids.iter().map(|&id| Item { id, style: self.build_item_style(id, style) }).collect();
        ContainerTree { layout: self, style: convert_container_style(style), items, origin: (0.0, 0.0) }
    }

    fn build_item_style(&mut self, id: FrameId, container_style: &Style) -> TaffyStyle {
        let style = self.frames.get_style(id);
        let is_replaced = matches!(self.frames[id].kind, FrameKind::Replaced | FrameKind::SvgRoot);
        let mut item_style = convert_item_style(style, container_style, is_replaced);
        // Taffy has no intrinsic keywords for limits.
        for (limit, size) in
            [(&mut item_style.min_size.width, style.min_width), (&mut item_style.max_size.width, style.max_width)]
        {
            if let Some(width) = self.resolve_intrinsic_width(id, size, self.frames.viewport.width()) {
                let edges = if style.is_border_box { style.resolve_border_padding(0.0).horizontal() } else { 0.0 };
                *limit = LengthPercentageAuto::length(width + edges);
            }
        }
        item_style
    }

    /// Sets `can_overlap` on the boxes in `item_ids` that intersect another one.
    fn mark_overlapping_items(&mut self, item_ids: &mut [FrameId]) {
        item_ids.sort_by(|&a, &b| self.fragments[a].rect.min.y.total_cmp(&self.fragments[b].rect.min.y));
        for (index, &id) in item_ids.iter().enumerate() {
            let rect = self.fragments[id].rect;
            for &other_id in &item_ids[index + 1..] {
                let other_rect = self.fragments[other_id].rect;
                if other_rect.min.y >= rect.max.y || !self.try_consume_work(1) {
                    break;
                }
                let overlap = rect.intersection_unchecked(&other_rect).get_clamped_size();
                if overlap.width.min(overlap.height) > MAX_IGNORED_DISPLACEMENT {
                    self.fragments[id].can_overlap = true;
                    self.fragments[other_id].can_overlap = true;
                }
            }
        }
    }
}

impl ContainerTree<'_, '_> {
    /// Returns the size of the content box, which is zero if the budget is exhausted.
    fn compute_layout(&mut self, input: LayoutInput) -> taffy::Size<f32> {
        let (root, is_grid) = (NodeId::from(self.items.len()), self.style.display == taffy::Display::Grid);
        let item_styles = self.items.iter().map(|item| &item.style);
        let grid_work = if is_grid { estimate_grid_work(&self.style, item_styles, input.known_dimensions) } else { 0 };
        if is_grid && self.layout.grid_depth == MAX_GRID_DEPTH {
            self.layout.budget.mark_exhausted();
        }
        if !self.layout.try_consume_work(grid_work.saturating_add(WORK_UNITS_PER_ITEM * self.items.len())) {
            return taffy::Size::ZERO;
        }
        if !is_grid {
            return taffy::compute_flexbox_layout(self, root, input).size;
        }
        self.layout.grid_depth += 1;
        let size = taffy::compute_grid_layout(self, root, input).size;
        self.layout.grid_depth -= 1;
        size
    }

    fn get_style(&self, node: NodeId) -> &TaffyStyle {
        self.items.get(usize::from(node)).map_or(&self.style, |item| &item.style)
    }
}

impl taffy::TraversePartialTree for ContainerTree<'_, '_> {
    type ChildIter<'b>
        = std::iter::Map<std::ops::Range<usize>, fn(usize) -> NodeId>
    where
        Self: 'b;

    fn child_ids(&self, parent: NodeId) -> Self::ChildIter<'_> {
        (0..self.child_count(parent)).map(NodeId::from)
    }

    fn child_count(&self, parent: NodeId) -> usize {
        if usize::from(parent) == self.items.len() { self.items.len() } else { 0 }
    }

    fn get_child_id(&self, _: NodeId, index: usize) -> NodeId {
        NodeId::from(index)
    }
}

impl taffy::LayoutPartialTree for ContainerTree<'_, '_> {
    type CoreContainerStyle<'b>
        = &'b TaffyStyle
    where
        Self: 'b;
    type CustomIdent = GridName;

    fn get_core_container_style(&self, node: NodeId) -> &TaffyStyle {
        self.get_style(node)
    }

    fn resolve_calc_value(&self, handle: taffy::CalcHandle, percentage_basis: f32) -> f32 {
        resolve_calc(handle, percentage_basis)
    }

    fn set_unrounded_layout(&mut self, node: NodeId, &taffy::Layout { location, size, .. }: &taffy::Layout) {
        let origin = point2(self.origin.0 + location.x, self.origin.1 + location.y);
        self.layout.fragments[self.items[usize::from(node)].id].rect =
            Box2D::from_origin_and_size(origin, size2(size.width, size.height));
    }

    fn compute_child_layout(&mut self, node: NodeId, input: LayoutInput) -> taffy::LayoutOutput {
        taffy::LayoutOutput::from_outer_size(self.layout.compute_item_size(self.items[usize::from(node)].id, &input))
    }
}

impl taffy::LayoutFlexboxContainer for ContainerTree<'_, '_> {
    type FlexboxContainerStyle<'b>
        = &'b TaffyStyle
    where
        Self: 'b;
    type FlexboxItemStyle<'b>
        = &'b TaffyStyle
    where
        Self: 'b;

    fn get_flexbox_container_style(&self, node: NodeId) -> &TaffyStyle {
        self.get_style(node)
    }

    fn get_flexbox_child_style(&self, node: NodeId) -> &TaffyStyle {
        self.get_style(node)
    }
}

impl taffy::LayoutGridContainer for ContainerTree<'_, '_> {
    type GridContainerStyle<'b>
        = &'b TaffyStyle
    where
        Self: 'b;
    type GridItemStyle<'b>
        = &'b TaffyStyle
    where
        Self: 'b;

    fn get_grid_container_style(&self, node: NodeId) -> &TaffyStyle {
        self.get_style(node)
    }

    fn get_grid_child_style(&self, node: NodeId) -> &TaffyStyle {
        self.get_style(node)
    }
}
