//! Text that hides other text: block characters paint like a background, and overlapping lines are both illegible.

use std::ops::Range;

use clearwell_types::HiddenCause;
use euclid::size2;

use super::canvas::Surface;
use super::legibility::{self, HiddenText};
use super::scene::{PaintState, Scene};
use super::stacking::{PaintOrder, PaintPhase};
use crate::css::value::get_list_items;
use crate::css::value::text::ContentItem;
use crate::frame::{FrameId, HiddenReason};
use crate::geometry::{Box2D, Box2DExt, Transform2DExt};

/// The size of a block character in common fonts.
const BLOCK_GLYPH_WIDTH_EM: f32 = 0.6;
const BLOCK_GLYPH_HEIGHT_EM: f32 = 1.15;
/// The fraction of a line's area that other glyphs must overlap to make it illegible.
const MIN_OVERLAP_FRACTION: f32 = 0.6;
/// Text stays legible on glyphs that are this many times larger or smaller, such as a watermark.
const MAX_HEIGHT_RATIO: f32 = 2.0;
/// Text with less alpha leaves the text under it legible.
const MIN_OBSCURING_ALPHA: f32 = 0.5;

/// Returns the number of characters in `text` if all of them fill most of their cell, and 0 otherwise.
fn count_block_glyphs(text: &str) -> usize {
    let is_block_glyph = |character| {
        matches!(character, '\u{2586}'..='\u{258a}' | '\u{2593}' | '\u{25a0}' | '\u{25fc}' | '\u{2b1b}' | '\u{2b1c}')
    };
    let text = text.trim_ascii();
    if text.chars().all(is_block_glyph) { text.chars().count() } else { 0 }
}

impl Scene<'_> {
    /// Adds a surface for each line of the displaced text frame `id` that consists of block characters.
    pub(super) fn add_block_glyph_surfaces(&mut self, id: FrameId, paint_state: &PaintState) {
        let text = &self.frames[id].text;
        if paint_state.ancestor_ids.plane_id == 0 || !text.trim_ascii_start().starts_with(|c: char| !c.is_ascii()) {
            return;
        }
        for index in 0..self.layout.get_text_runs(id).len() {
            let run = &self.layout.get_text_runs(id)[index];
            let glyph_count = count_block_glyphs(&text[run.byte_range.start as usize..run.byte_range.end as usize]);
            self.add_block_glyph_surface(id, run.rect, glyph_count, paint_state);
        }
    }

    /// Adds a surface for the block characters in the `content` of the pseudo-element `id`, which have no text frame.
    pub(super) fn add_generated_glyph_surface(&mut self, id: FrameId, rect: Box2D, paint_state: &PaintState) {
        let style = self.frames.get_style(id);
        if let [ContentItem::Text(text)] = get_list_items(&style.content)
            && paint_state.ancestor_ids.plane_id != 0
        {
            self.budget.deduct_steps(text.len());
            let line = Box2D::from_origin_and_size(rect.min, size2(0.0, style.line_height.to_pixels(style.font_size)));
            self.add_block_glyph_surface(id, line, count_block_glyphs(text), paint_state);
        }
    }

    /// Adds a surface for `glyph_count` block characters that start at the left edge of `line`.
    fn add_block_glyph_surface(&mut self, id: FrameId, line: Box2D, glyph_count: usize, paint_state: &PaintState) {
        let style = self.frames.get_style(id);
        if glyph_count == 0 || !style.is_visible() || paint_state.hidden_reason.is_some() {
            return;
        }
        let size = size2(BLOCK_GLYPH_WIDTH_EM * glyph_count as f32, BLOCK_GLYPH_HEIGHT_EM) * style.font_size;
        let rect = Box2D::from_origin_and_size(euclid::point2(line.min.x, line.center().y - size.height / 2.0), size);
        let paint_order = PaintOrder::new(paint_state.paint_group_id, 0, PaintPhase::Inlines, id);
        let surface =
            self.create_surface(id, rect, style.resolve_paint(style.text_fill_color), paint_order, paint_state);
        self.canvas.add_surface(Surface { is_inline: false, ..surface });
    }
}

struct PaintedLine<'a> {
    frame: FrameId,
    byte_range: Range<usize>,
    rect: Box2D,
    paint_state: &'a PaintState,
}

/// Adds to `hidden_texts` the lines that overlap another line because one of them is positioned or transformed.
pub fn hide_overlapping_lines(scene: &Scene, hidden_texts: &mut Vec<HiddenText>) {
    if !scene.text_frames.iter().any(|(_, paint_state)| paint_state.is_explicitly_placed) {
        return;
    }
    let mut lines = collect_painted_lines(scene, hidden_texts);
    lines.sort_by(|first, second| first.rect.min.y.total_cmp(&second.rect.min.y));
    let mut obscuring_frames = vec![None; lines.len()];
    for (index, line) in lines.iter().enumerate() {
        let following_lines = lines.iter().enumerate().skip(index + 1);
        for (other_index, other_line) in
            following_lines.take_while(|(_, other_line)| other_line.rect.min.y < line.rect.max.y)
        {
            if scene.budget.consume_steps(1).is_err() {
                return;
            }
            for (target_index, target, source) in [(index, line, other_line), (other_index, other_line, line)] {
                if is_line_obscured_by(scene, target, source) {
                    obscuring_frames[target_index] = Some(scene.frames[source.frame].get_parent());
                }
            }
        }
    }
    let mut hidden_lines: Vec<_> =
        lines.iter().zip(obscuring_frames).filter_map(|(line, source)| Some((line, source?))).collect();
    hidden_lines.sort_by_key(|(line, _)| (line.frame, line.byte_range.start));
    for frame_lines in hidden_lines.chunk_by(|(first, _), (second, _)| first.frame == second.frame) {
        let (PaintedLine { frame, .. }, source_frame_id) = frame_lines[0];
        let has_legible_line = frame_lines.len() < scene.layout.get_text_runs(*frame).len();
        hidden_texts.push(HiddenText {
            frame: *frame,
            hidden_reason: HiddenReason::new(HiddenCause::Covered, source_frame_id),
            byte_ranges: has_legible_line
                .then(|| frame_lines.iter().map(|(line, _)| line.byte_range.clone()).collect()),
        });
    }
    hidden_texts.sort_by_key(|hidden_text| hidden_text.frame);
}

/// Returns the lines of the opaque, upright text frames that have no hidden word.
fn collect_painted_lines<'a>(scene: &'a Scene, hidden_texts: &[HiddenText]) -> Vec<PaintedLine<'a>> {
    let mut lines = Vec::new();
    for (frame, paint_state) in &scene.text_frames {
        let style = scene.frames.get_style(*frame);
        let layers = scene.canvas.iter_ancestor_layers(paint_state.ancestor_ids.layer_id);
        let opacities = layers
            .take_while(|layer| layer.has_cumulative_effects)
            .map(|layer| scene.frames.get_style(layer.frame).opacity);
        if legibility::find_hidden_text(hidden_texts, *frame).is_some()
            || !paint_state.transform.is_axis_aligned()
            || style.resolve_paint(style.text_fill_color).alpha * opacities.product::<f32>() < MIN_OBSCURING_ALPHA
        {
            continue;
        }
        lines.extend(scene.layout.get_text_runs(*frame).iter().map(|run| PaintedLine {
            frame: *frame,
            byte_range: run.byte_range.start as usize..run.byte_range.end as usize,
            rect: paint_state.transform.transform_bounds(run.rect),
            paint_state,
        }));
    }
    lines
}

fn is_line_obscured_by(scene: &Scene, target: &PaintedLine, source: &PaintedLine) -> bool {
    let [target_ids, source_ids] = [target, source].map(|line| line.paint_state.ancestor_ids);
    let get_text = |line: &PaintedLine| scene.frames[line.frame].text[line.byte_range.clone()].trim_ascii();
    let height_ratio = source.rect.get_clamped_height() / target.rect.get_clamped_height();
    target_ids.plane_id != source_ids.plane_id
        && target_ids.scrollport_id == source_ids.scrollport_id
        && (target.paint_state.is_explicitly_placed || source.paint_state.is_explicitly_placed)
        && (1.0 / MAX_HEIGHT_RATIO..MAX_HEIGHT_RATIO).contains(&height_ratio)
        && target.rect.intersection_unchecked(&source.rect).get_clamped_area()
            > MIN_OVERLAP_FRACTION * target.rect.get_clamped_area()
        // A copy of the same text is a shadow or an outline effect.
        && get_text(target) != get_text(source)
}
