//! Float layout: positions floats. <https://www.w3.org/TR/CSS22/visuren.html#floats>

use euclid::point2;

use super::constraints::{ConstraintSpace, WidthMode};
use super::flow_layout::FlowState;
use super::state::Layout;
use crate::css::value::box_model::Float;
use crate::frame::FrameId;

impl Layout<'_> {
    /// Lays out the float `id` and adds it to `flow.floats`. <https://www.w3.org/TR/CSS22/visuren.html#float-position>
    pub(super) fn lay_out_float(&mut self, id: FrameId, flow: &mut FlowState) {
        let (style, content_box) = (self.frames.get_style(id), flow.content_box);
        let margins = style.resolve_margins(content_box.width);
        let output =
            self.lay_out_box(id, ConstraintSpace::new(content_box.width, content_box.height, WidthMode::ShrinkToFit));
        let (width, is_right) = (margins.left + output.width + margins.right, style.float == Float::Right);
        let min_top = flow.get_next_top().max(flow.last_float_top).max(if style.has_clear {
            flow.floats.get_bottom()
        } else {
            0.0
        });
        let top = flow.floats.find_available_top(width, content_box.width, min_top);
        let area = if is_right { &mut flow.floats.right } else { &mut flow.floats.left };
        let occupied_width = area.get_width_at(top);
        let x = if is_right { content_box.width - occupied_width - width } else { occupied_width };
        area.width = occupied_width + width.max(0.0);
        area.bottom = area.bottom.max(top + margins.top + output.height + margins.bottom);
        flow.last_float_top = top;
        self.move_box_to(id, point2(content_box.left + x + margins.left, content_box.top + top + margins.top));
        // A float can overlap the blocks that follow it.
        self.fragments[id].can_overlap = true;
    }
}
