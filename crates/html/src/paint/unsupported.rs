//! Applies the [`EffectScopes`] of unsupported features to the text that they could hide.

use clearwell_types::{EstimateCause, HiddenCause};

use super::canvas::{PaintAncestorIds, Surface, SurfaceContent};
use super::scene::{PaintState, Scene};
use super::stacking::PaintOrder;
use crate::certainty::{EffectScopes, Estimates};
use crate::css::Style;
use crate::css::value::Rgba;
use crate::css::value::box_model::{Overflow, Size};
use crate::css::value::get_list_items;
use crate::css::value::text::{ContentItem, WhiteSpaceCollapse};
use crate::frame::{FrameId, FrameKind, Frames, HiddenReason, LayoutMode};
use crate::geometry::{Box2D, Size2D, VIEWPORT};

/// The pixels by which unsupported painting is assumed to extend beyond the border box.
const COVER_OUTSET: f32 = 20.0;
/// A clipping box of at least this size is a page wrapper, which is meant to show all its content.
const MIN_WRAPPER_SIZE: Size2D = Size2D::new(0.5 * VIEWPORT.max.x, 0.9 * VIEWPORT.max.y);

/// Marks the text in the scopes `OWN_TEXT` and `SUBTREE` as unjudged, and records an estimate for the other scopes.
pub fn mark_unjudged_text(frames: &mut Frames, estimates: &Estimates) {
    let mut unjudged_subtree = 0..0;
    for id in 0..frames.entries.len() {
        let scopes = frames.get_unsupported_scopes(id);
        if scopes.is_empty() {
            continue;
        }
        if scopes.intersects(EffectScopes::COVER | EffectScopes::LAYOUT | EffectScopes::UNBOUNDED) {
            estimates.add_cause(EstimateCause::UnsupportedFeature);
        }
        if unjudged_subtree.contains(&id) {
            continue;
        }
        let affected_ids = if scopes.contains(EffectScopes::SUBTREE) {
            unjudged_subtree = frames.get_subtree_range(id);
            unjudged_subtree.clone().collect()
        } else if scopes.contains(EffectScopes::OWN_TEXT) {
            list_own_text_candidates(frames, id)
        } else {
            Vec::new()
        };
        for affected_id in affected_ids {
            let frame = &mut frames.entries[affected_id];
            if frame.is_visible_text() {
                frame.hidden_reason = Some(HiddenReason::new(HiddenCause::UnsupportedStyle, id));
            }
        }
    }
}

/// Returns frame `id`, its children, and the children of its anonymous boxes.
fn list_own_text_candidates(frames: &Frames, id: FrameId) -> Vec<FrameId> {
    let anonymous_boxes = frames.iter_children(id).filter(|&child| frames[child].kind == FrameKind::Anonymous);
    anonymous_boxes.chain([id]).flat_map(|parent| frames.iter_children(parent)).chain([id]).collect()
}

/// Whether a box with `style` has a bounded size, and clips what exceeds it with no means to scroll.
pub fn has_tight_overflow_clip(style: &Style) -> bool {
    let is_tight_axis = |overflow: Overflow, sizes: [Size; 2], wrapper_size: f32| {
        matches!(overflow, Overflow::Hidden | Overflow::Clip)
            && sizes.iter().any(|size| size.resolve_pixels(None).is_some_and(|pixels| pixels < wrapper_size))
    };
    let overflow = style.get_used_overflow();
    is_tight_axis(overflow.x, [style.width, style.max_width], MIN_WRAPPER_SIZE.width)
        || is_tight_axis(overflow.y, [style.height, style.max_height], MIN_WRAPPER_SIZE.height)
}

impl Scene<'_> {
    /// Applies the scopes `LAYOUT`, `COVER` and `SCROLL` of frame `id`, whose border box is `rect`.
    pub(super) fn apply_unsupported_scopes(
        &mut self,
        id: FrameId,
        rect: Box2D,
        paint_order: PaintOrder,
        paint_state: &mut PaintState,
    ) {
        let scopes = self.frames.get_unsupported_scopes(id);
        if scopes.contains(EffectScopes::COVER) && self.frames.get_style(id).is_visible() {
            let area = rect.inflate(COVER_OUTSET, COVER_OUTSET);
            let surface = self.create_surface(id, area, Rgba::BLACK, paint_order, paint_state);
            self.canvas.add_surface(Surface {
                content: SurfaceContent::Unsupported,
                ancestor_ids: PaintAncestorIds::with_separate_plane(surface.ancestor_ids, id),
                ..surface
            });
        }
        if scopes.contains(EffectScopes::LAYOUT) {
            self.unsupported_layout_id = id;
            if self.frames[id].layout_mode == LayoutMode::OutOfFlow {
                paint_state.hide_content(HiddenCause::UnsupportedStyle, id);
            }
        } else if self.has_unmeasured_size(id) {
            self.unsupported_layout_id = id;
        }
        if scopes.contains(EffectScopes::SCROLL) {
            self.hide_scrolled_text(id, paint_state);
        }
    }

    /// Whether frame `id` is larger than in layout, which ignores `zoom` and the line breaks in generated content.
    pub(super) fn has_unmeasured_size(&self, id: FrameId) -> bool {
        let style = self.frames.get_style(id);
        let has_line_break = |item: &ContentItem| matches!(item, ContentItem::Text(text) if self.budget.consume_steps(text.len()).is_err() || text.contains('\n'));
        style.zoom > 1.0
            || (self.frames[id].kind == FrameKind::Anonymous
                && matches!(
                    style.white_space_collapse,
                    WhiteSpaceCollapse::Preserve | WhiteSpaceCollapse::PreserveBreaks
                )
                && get_list_items(&style.content).iter().any(has_line_break))
    }

    /// Hides the content of frame `id` if it is a snap container that the user cannot scroll. If it is a scroll target,
    /// hides the preceding text in its clip.
    fn hide_scrolled_text(&mut self, id: FrameId, paint_state: &mut PaintState) {
        let style = self.frames.get_style(id);
        if style.is_scroll_container() {
            if has_tight_overflow_clip(style) && ![style.overflow_x, style.overflow_y].contains(&Overflow::Scroll) {
                paint_state.hide_content(HiddenCause::UnsupportedStyle, id);
            }
        } else if let Some(clip_id) = paint_state.clip.tight_clip_id {
            let preceding_texts = self.text_frames.iter_mut().rev();
            for (_, text_state) in preceding_texts.take_while(|(text_id, _)| *text_id > clip_id as usize) {
                self.budget.deduct_steps(1);
                text_state.hide_content(HiddenCause::UnsupportedStyle, id);
            }
        }
    }

    /// Returns the frame whose unsupported layout could move the current text out of its clip, if any.
    pub(super) fn find_unsupported_layout_in_clip(&self, paint_state: &PaintState) -> Option<FrameId> {
        let tight_clip_id = paint_state.clip.tight_clip_id? as usize;
        (self.unsupported_layout_id >= tight_clip_id).then_some(self.unsupported_layout_id)
    }
}
