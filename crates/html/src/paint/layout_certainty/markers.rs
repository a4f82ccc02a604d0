//! Bounds the size and the paint of list markers, which layout ignores.

use html5ever::local_name;

use super::text_extent::{ContentExtent, LineMeasurer, UNKNOWN_NATURAL_WIDTH};
use super::{AncestorState, ApproximateLayout, CertaintyChecker, require_certainty};
use crate::css::value::box_model::Display;
use crate::css::value::fragmentation::ListStyleType;
use crate::frame::{FrameId, FrameKind, LayoutMode};
use crate::paint::ink_overflow::{self, compute_line_height};

const MAX_MARKER_WIDTH_EM: f32 = 4.0;
const MAX_BULLET_WIDTH_EM: f32 = 1.25;

impl CertaintyChecker<'_> {
    /// Whether frame `id` is a list item, or a block that could inherit `display: list-item`.
    pub(super) fn has_marker(&self, id: FrameId, outer_state: AncestorState) -> bool {
        let (frame, style) = (&self.scene.frames[id], self.scene.frames.get_style(id));
        let element = self.scene.dom.get_element(frame.node).filter(|_| frame.kind == FrameKind::Element);
        style.display == Display::Block
            && (outer_state.has_marker || element.is_some_and(|element| is_named!(element.name, "li" | "summary")))
    }

    /// Adds the marker of frame `id`, if it has one, to the first of its `lines`.
    pub(super) fn measure_marker(
        &mut self,
        id: FrameId,
        state: AncestorState,
        lines: &mut LineMeasurer,
    ) -> Result<(), ApproximateLayout> {
        let (frames, style) = (self.scene.frames, self.scene.frames.get_style(id));
        let is_custom = style.has_marker_image || matches!(style.list_style_type, ListStyleType::Text(_));
        if !state.has_marker || (style.list_style_type == ListStyleType::None && !is_custom) {
            return Ok(());
        }
        let has_attribute = |id: FrameId, name| {
            self.scene.dom.get_element(frames[id].node).is_some_and(|element| element.has_attribute(&name))
        };
        let has_unknown_width = is_custom
            || has_attribute(id, local_name!("value"))
            || has_attribute(frames[id].get_parent(), local_name!("start"));
        // The area of an out-of-flow box is extended to both sides by the width of its content.
        if style.is_marker_inside || frames[id].layout_mode == LayoutMode::OutOfFlow {
            lines.add_width(if has_unknown_width {
                UNKNOWN_NATURAL_WIDTH
            } else {
                MAX_MARKER_WIDTH_EM * style.font_size
            });
        } else if state.is_in_row || self.has_float {
            // An outside marker could cover the content beside its item.
            require_certainty(!has_unknown_width && state.left_inset >= MAX_BULLET_WIDTH_EM * style.font_size)?;
        }
        let line_height = compute_line_height(style);
        // The marker creates a line even in an item without text.
        if frames.iter_layout_children(id).next().is_none_or(|child| frames[child].kind != FrameKind::Text) {
            lines.extent.height_error += line_height;
        }
        if !state.is_unpainted && style.is_visible() {
            self.add_overhang(ink_overflow::compute_line_overhang(style, 0.0))?;
            lines.extent.include_paint(&ContentExtent { paint_bottom: Some(line_height), ..Default::default() }, 0.0);
        }
        Ok(())
    }
}
