//! The state that all layout algorithms share, and the fragments that they produce.

use std::ops::Range;

use clearwell_types::Budget;

use super::item_layout::ItemCache;
use crate::Map;
use crate::dom::Dom;
use crate::frame::{FrameId, FrameKind, Frames, LayoutMode};
use crate::geometry::{Box2D, Box2DExt, Point2D, Vector2D};

/// The distance by which an inline box extends above and below its glyphs, in ems.
const INLINE_BOX_LEADING_EM: f32 = 0.2;

/// The [`Budget`] steps for one unit of [`Layout::work_units`].
const STEPS_PER_WORK_UNIT: usize = 2;

/// The layout of one page.
pub struct Layout<'a> {
    pub(super) dom: &'a Dom,
    pub(super) frames: &'a Frames,
    pub fragments: Vec<BoxFragment>,
    pub text_runs: Vec<TextRun>,
    /// The largest overflow below a box of about the viewport's height. It extends the scrollable page.
    pub page_overflow_height: f32,
    /// The items of the line boxes under construction.
    pub(super) line_items: Vec<LineItem>,
    pub(super) item_caches: Map<FrameId, ItemCache>,
    /// Whether the content of the current box has a percentage height that refers to it.
    pub(super) has_percentage_height_child: bool,
    /// The number of grid containers whose layout is in progress.
    pub(super) grid_depth: usize,
    pub(super) budget: &'a Budget,
    /// The work that has not been deducted from `budget` yet, where one unit is about one byte of text.
    pub(super) work_units: usize,
}

/// The layout result of a frame, relative to the border box of its nearest ancestor that is neither inline nor
/// `display: contents`.
#[derive(Clone, Default)]
pub struct BoxFragment {
    pub rect: Box2D,
    /// For a text frame, its index range in [`Layout::text_runs`].
    pub text_run_range: Range<u32>,
    /// Whether the box or its content may overlap other boxes.
    pub can_overlap: bool,
    pub(super) intrinsic_widths: Option<IntrinsicWidths>,
}

/// The part of a text frame on one line. `rect` bounds its glyphs.
#[derive(Clone)]
pub struct TextRun {
    pub byte_range: Range<u32>,
    pub rect: Box2D,
}

/// An item on a line: an index into [`Layout::text_runs`], or a box.
pub enum LineItem {
    TextRun(usize),
    Box(FrameId),
}

/// The widths of content when every soft wrap opportunity is taken (`min_content`) and when none is (`max_content`).
#[derive(Clone, Copy, Default)]
pub struct IntrinsicWidths {
    pub min_content: f32,
    pub max_content: f32,
}

impl Layout<'_> {
    pub fn get_text_runs(&self, id: FrameId) -> &[TextRun] {
        let Range { start, end } = self.fragments[id].text_run_range;
        &self.text_runs[start as usize..end as usize]
    }

    pub(super) fn get_text_runs_mut(&mut self, id: FrameId) -> &mut [TextRun] {
        let Range { start, end } = self.fragments[id].text_run_range;
        &mut self.text_runs[start as usize..end as usize]
    }

    /// Deducts the work so far and `work_units` from the budget. Returns false if it is exhausted, in which case the
    /// page is refused and the remaining layout may be skipped.
    pub(super) fn try_consume_work(&mut self, work_units: usize) -> bool {
        let work_units = std::mem::take(&mut self.work_units).saturating_add(work_units);
        self.budget.consume_steps(work_units.saturating_mul(STEPS_PER_WORK_UNIT)).is_ok()
    }

    /// Moves the content of frame `id` by `translation`.
    pub(super) fn translate_content(&mut self, id: FrameId, translation: Vector2D) {
        let frames = self.frames;
        for child in frames.iter_layout_children(id) {
            self.get_text_runs_mut(child).iter_mut().for_each(|run| run.rect = run.rect.translate(translation));
            self.fragments[child].rect = self.fragments[child].rect.translate(translation);
            if frames[child].layout_mode == LayoutMode::Inline {
                self.translate_content(child, translation);
            }
        }
    }

    /// Returns the bounding rectangle of the content of the inline frame `id`.
    pub fn compute_inline_bounds(&self, id: FrameId) -> Box2D {
        self.frames.iter_layout_children(id).fold(self.fragments[id].rect, |bounds, child| {
            match self.frames[child].layout_mode {
                _ if self.frames[child].kind == FrameKind::Text => {
                    let leading = INLINE_BOX_LEADING_EM * self.frames.get_style(child).font_size;
                    self.get_text_runs(child)
                        .iter()
                        .fold(bounds, |bounds, run| bounds.union_inclusive(&run.rect.inflate(0.0, leading)))
                }
                _ if matches!(self.frames[child].kind, FrameKind::Whitespace | FrameKind::LineBreak) => bounds,
                LayoutMode::Inline => bounds.union_inclusive(&self.compute_inline_bounds(child)),
                LayoutMode::AtomicInline => bounds.union_inclusive(&self.fragments[child].rect),
                _ => bounds,
            }
        })
    }

    pub(super) fn move_box_to(&mut self, id: FrameId, origin: Point2D) {
        let rect = &mut self.fragments[id].rect;
        *rect = Box2D::from_origin_and_size(origin, rect.get_clamped_size());
    }
}
