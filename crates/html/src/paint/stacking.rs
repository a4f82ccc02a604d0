//! Paint order and stacking contexts. <https://www.w3.org/TR/CSS2/zindex.html>

use crate::frame::FrameId;

/// The paint phases of a stacking context, which order boxes with the same `z-index`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum PaintPhase {
    Blocks,
    Floats,
    Inlines,
    Positioned,
}

/// A position in the paint order of one stacking context.
#[derive(Clone, Copy)]
pub struct PaintOrder {
    context_id: u32,
    /// The `z-index`, the phase, the `order` of a flex or grid item, and the frame ID.
    sort_key: (i32, PaintPhase, i32, u32),
}

impl PaintOrder {
    pub fn new(context_id: u32, z_index: i32, phase: PaintPhase, frame: FrameId) -> Self {
        Self { context_id, sort_key: (z_index, phase, 0, frame as u32) }
    }

    /// Returns this position for a flex or grid item whose `order` property is `item_order`.
    pub fn with_item_order(mut self, item_order: i32) -> Self {
        self.sort_key.2 = item_order;
        self
    }

    /// Returns the position that is painted first in the stacking context `context_id`.
    pub fn from_context_start(context_id: u32) -> Self {
        Self::new(context_id, i32::MIN, PaintPhase::Blocks, 0)
    }
}

/// Stacking contexts and other atomically painted groups.
pub struct StackingContextTree {
    contexts: Vec<StackingContext>,
}

struct StackingContext {
    order_in_parent: PaintOrder,
    depth: u32,
}

impl StackingContextTree {
    pub fn new() -> Self {
        Self { contexts: vec![StackingContext { order_in_parent: PaintOrder::from_context_start(0), depth: 0 }] }
    }

    /// Adds a stacking context and returns its ID.
    pub fn add_context(&mut self, order_in_parent: PaintOrder) -> u32 {
        self.contexts.push(StackingContext { order_in_parent, depth: self.get_depth(order_in_parent) + 1 });
        self.contexts.len() as u32 - 1
    }

    pub fn get_depth(&self, order: PaintOrder) -> u32 {
        self.contexts[order.context_id as usize].depth
    }

    pub fn compare_paint_order(&self, mut first: PaintOrder, mut second: PaintOrder) -> std::cmp::Ordering {
        while first.context_id != second.context_id {
            let deeper_order = if self.get_depth(first) >= self.get_depth(second) { &mut first } else { &mut second };
            *deeper_order = self.contexts[deeper_order.context_id as usize].order_in_parent;
        }
        first.sort_key.cmp(&second.sort_key)
    }
}
