//! Determines which words are legible: `scene` computes page coordinates, `surfaces` collects the painted areas,
//! `canvas` composites the colors around a word, and `legibility` checks each word. `layout_certainty` then
//! decides whether the result depends on approximate geometry.

mod canvas;
mod embedded_content;
mod glyph_overlap;
mod ink_overflow;
mod layout_certainty;
mod legibility;
mod masks;
mod scene;
pub mod shape_path;
mod stacking;
mod surfaces;
mod text_overlap;
mod transforms;
mod unsupported;

use clearwell_types::{BoundingBox, Budget, EstimateCause, Refusal};
pub use legibility::HiddenText;

use super::layout::Layout;
use crate::certainty::Estimates;
use crate::dom::{Dom, NodeId};
use crate::frame::{FrameId, Frames, HiddenReason};
use crate::geometry::{Box2D, Box2DExt, Transform2DExt};

/// The hidden part of a partially visible text.
pub struct HiddenSegment {
    pub frame: FrameId,
    pub text: String,
    pub hidden_reason: HiddenReason,
}

/// The results of painting that are not stored in the frames.
pub struct PaintOutput {
    pub hidden_segments: Vec<HiddenSegment>,
    /// For each frame, the bounds of its glyphs in page coordinates, if it is a text frame that was laid out.
    pub text_bounds: Vec<Option<BoundingBox>>,
}

/// Marks fully hidden text frames, and moves the hidden words of partially visible ones to the output.
pub fn mark_hidden_text(
    dom: &Dom,
    frames: &mut Frames,
    body: Option<NodeId>,
    has_scripts: bool,
    budget: &Budget,
    estimates: &Estimates,
) -> Result<PaintOutput, Refusal> {
    unsupported::mark_unjudged_text(frames, estimates);
    let scene = scene::Scene::new(dom, frames, Layout::new(dom, frames, budget), body, has_scripts, budget, estimates)?;
    let (mut hidden_texts, min_fill_contrast) = legibility::find_hidden_texts(&scene, frames, budget)?;
    // Scripts commonly move or hide boxes that are stacked in the source, such as slides.
    if !has_scripts {
        text_overlap::hide_overlapping_lines(&scene, &mut hidden_texts);
    }
    let text_bounds = compute_text_bounds(&scene, frames.entries.len());
    if !estimates.has_cause(EstimateCause::ApproximateLayout)
        && !layout_certainty::is_layout_certain(&scene, &hidden_texts, min_fill_contrast)
    {
        estimates.add_cause(EstimateCause::ApproximateLayout);
    }
    budget.check_remaining_steps()?;
    Ok(PaintOutput { hidden_segments: apply_hidden_texts(frames, hidden_texts), text_bounds })
}

/// Marks the frames of fully hidden texts. Removes and returns the hidden words of the others.
pub fn apply_hidden_texts(frames: &mut Frames, hidden_texts: Vec<HiddenText>) -> Vec<HiddenSegment> {
    let mut hidden_segments = Vec::new();
    for HiddenText { frame, hidden_reason, byte_ranges } in hidden_texts {
        let text_frame = &mut frames.entries[frame];
        let Some(byte_ranges) = byte_ranges else {
            text_frame.hidden_reason = Some(hidden_reason);
            continue;
        };
        let (mut visible_text, mut hidden_text, mut copied_offset) = (String::new(), String::new(), 0);
        for range in byte_ranges {
            visible_text.extend([&text_frame.text[copied_offset..range.start], " "]);
            hidden_text.extend([&text_frame.text[range.clone()], " "]);
            copied_offset = range.end;
        }
        visible_text.push_str(&text_frame.text[copied_offset..]);
        text_frame.text = visible_text.into();
        hidden_segments.push(HiddenSegment { frame, text: hidden_text, hidden_reason });
    }
    hidden_segments
}

fn compute_text_bounds(scene: &scene::Scene, frame_count: usize) -> Vec<Option<BoundingBox>> {
    let mut text_bounds = vec![None; frame_count];
    for (id, paint_state) in &scene.text_frames {
        let run_rects = scene.layout.get_text_runs(*id).iter().map(|run| run.rect);
        text_bounds[*id] = run_rects.reduce(|bounds, rect| bounds.union_inclusive(&rect)).map(|bounds| {
            let Box2D { min, max } = paint_state.transform.transform_bounds(bounds);
            BoundingBox { left: min.x, top: min.y, right: max.x, bottom: max.y }
        });
    }
    text_bounds
}
