//! Checks whether each word is legible at its position.

use std::cell::Cell;
use std::ops::Range;

use clearwell_types::{Budget, EstimateCause, HiddenCause, Refusal};
use euclid::{point2, size2};

use super::canvas::TextFragment;
use super::scene::{Clip, PaintState, Scene};
use super::shape_path::ShapePath;
use crate::css::value::Rgba;
use crate::css::value::get_list_items;
use crate::css::{MIN_FONT_SIZE, Style};
use crate::frame::{FrameId, Frames, HiddenReason};
use crate::geometry::{Box2D, Box2DExt, Size2D, Transform2DExt, VIEWPORT};
use crate::layout::line_breaking::TextSegment;
use crate::layout::{TextRun, line_breaking};

/// Minimum difference, in at least one color channel, between a word and its background.
const MIN_CONTRAST: f32 = 24.0 / 255.0;
/// Glyph shapes are resolved by luma, so a color distance counts only up to this multiple of the luma distance.
const MAX_CONTRAST_PER_LUMA: f32 = 2.0;
/// Glyphs are illegible with a blur radius above `MAX_BLUR_EM` or a letter spacing below `MIN_LETTER_SPACING_EM`.
const MAX_BLUR_EM: f32 = 0.15;
const MIN_LETTER_SPACING_EM: f32 = -0.35;
/// A text stroke of at least this width covers the entire glyph fill.
const STEM_WIDTH_EM: f32 = 0.12;
/// A thinner text stroke, in pixels, is too faint to read.
const MIN_STROKE_WIDTH: f32 = 0.3;
/// A thinner rim of text shadow, in pixels, is too faint to read.
const MIN_SHADOW_OUTSET: f32 = 0.5;
/// Further text shadows are ignored, because each one is composited for every word.
const MAX_TEXT_SHADOWS: usize = 8;
/// Outline and extrusion effects need fewer text shadows. More can paint any picture.
const MAX_UNSAMPLED_TEXT_SHADOWS: usize = 64;
/// With a lower fill alpha, a text shadow is treated as the glyph itself rather than as its background.
const MIN_OPAQUE_FILL_ALPHA: f32 = 0.5;
/// The fraction of its alpha that a heavily blurred text shadow retains next to the glyph.
const BLURRED_SHADOW_ALPHA: f32 = 0.3;
/// Gives a word of zero advance width an area, so that overlap fractions are defined.
const MIN_WORD_WIDTH: f32 = 0.1;
/// Minimum fractions of a word's width and height that must be inside its clip.
const MIN_VISIBLE_WIDTH_FRACTION: f32 = 0.5;
const MIN_VISIBLE_HEIGHT_FRACTION: f32 = 0.4;
/// Maximum empty gap that a user is assumed to scroll across, past the right edge of the viewport and the end of the
/// page.
const MAX_SCROLL_GAP: Size2D = size2(200.0, 2000.0);

/// The hidden part of one text frame.
pub struct HiddenText {
    pub frame: FrameId,
    pub hidden_reason: HiddenReason,
    /// The hidden byte ranges, or `None` if the whole text is hidden.
    pub byte_ranges: Option<Vec<Range<usize>>>,
}

struct LegibilityChecker<'a> {
    scene: &'a Scene<'a>,
    frames: &'a Frames,
    budget: &'a Budget,
    /// The right edge and plane of the last legible word.
    last_word_right: f32,
    last_word_plane_id: u32,
    /// Maximum y coordinate of legible content so far.
    content_bottom: f32,
    min_fill_contrast: Cell<f32>,
}

/// Returns the hidden texts, and the lowest contrast between the fill of a legible word and its background.
pub fn find_hidden_texts(scene: &Scene, frames: &Frames, budget: &Budget) -> Result<(Vec<HiddenText>, f32), Refusal> {
    let mut checker = LegibilityChecker {
        scene,
        frames,
        budget,
        last_word_right: 0.0,
        last_word_plane_id: 0,
        content_bottom: scene.page_height.max(frames.viewport.height()),
        min_fill_contrast: Cell::new(1.0),
    };
    let mut hidden_texts = Vec::new();
    for (frame, paint_state) in &scene.text_frames {
        let hidden_text = match check_style_visibility(*frame, frames, paint_state).or(frames[*frame].hidden_reason) {
            Some(hidden_reason) => Some(HiddenText { frame: *frame, hidden_reason, byte_ranges: None }),
            None => checker.check_text_frame(*frame, paint_state)?,
        };
        if paint_state.has_unknown_background && hidden_text.as_ref().is_none_or(|text| text.byte_ranges.is_some()) {
            scene.estimates.add_cause(EstimateCause::EmbeddedContent);
        }
        hidden_texts.extend(hidden_text);
    }
    budget.check_remaining_steps().map(|()| (hidden_texts, checker.min_fill_contrast.get()))
}

/// Returns the entry for text frame `id` in `hidden_texts`, which is sorted by frame.
pub fn find_hidden_text(hidden_texts: &[HiddenText], id: FrameId) -> Option<&HiddenText> {
    hidden_texts.binary_search_by_key(&id, |hidden_text| hidden_text.frame).ok().map(|index| &hidden_texts[index])
}

/// Returns the reason that text frame `id` is hidden regardless of its position, if any.
fn check_style_visibility(id: FrameId, frames: &Frames, paint_state: &PaintState) -> Option<HiddenReason> {
    let (style, parent) = (frames.get_style(id), frames[id].get_parent());
    let font_size = style.font_size * style.font_scale * paint_state.zoom * paint_state.transform.compute_min_scale();
    let cause = if !style.is_visible() {
        HiddenCause::Invisible
    } else if font_size.is_nan()
        || font_size < MIN_FONT_SIZE
        || style.propagated_style.first_line.is_some_and(|(font_size, _)| font_size < MIN_FONT_SIZE)
    {
        HiddenCause::TinyText
    } else if style.has_text_security
        || style.propagated_style.has_obscuring_line_through
        || paint_state.blur_radius > MAX_BLUR_EM * font_size
        || style.letter_spacing < MIN_LETTER_SPACING_EM * style.font_size
    {
        HiddenCause::Illegible
    } else if get_list_items(&style.text_shadows).len() > MAX_UNSAMPLED_TEXT_SHADOWS {
        HiddenCause::UnsupportedStyle
    } else {
        return paint_state.hidden_reason;
    };
    paint_state.hidden_reason.or(Some(HiddenReason::new(cause, parent)))
}

/// Iterates over the `(text color, shadow color)` pairs with which the text may be painted.
fn iter_text_colors(style: &Style, paint_state: &PaintState) -> impl Iterator<Item = (Rgba, Rgba)> {
    let (fill, stroke, stroke_width) = match paint_state.is_svg_text {
        true => (
            style.resolve_paint(style.fill).multiply_alpha(style.fill_opacity),
            style.resolve_paint(style.stroke).multiply_alpha(style.stroke_opacity),
            style.stroke_width.resolve_pixels(VIEWPORT.width()),
        ),
        false => (
            style.resolve_paint(style.text_fill_color),
            style.resolve_paint(style.text_stroke_color),
            style.text_stroke_width,
        ),
    };
    let stroke = if stroke_width >= MIN_STROKE_WIDTH { stroke } else { Rgba::TRANSPARENT };
    let fill = style
        .propagated_style
        .first_line
        .map_or(fill, |(_, color)| color)
        .composite_over(paint_state.text_clip_background);
    let is_fill_covered_by_stroke = !style.is_stroke_under_fill && stroke_width >= STEM_WIDTH_EM * style.font_size;
    let fill = if is_fill_covered_by_stroke { stroke.composite_over(fill) } else { fill };
    let shadows = get_list_items(&style.text_shadows)
        .iter()
        .take(MAX_TEXT_SHADOWS)
        .filter(|shadow| shadow.offset.x.abs() < style.font_size && shadow.offset.y.abs() < style.font_size);
    let shadows = shadows.filter_map(move |shadow| {
        let (color, is_sharp) =
            (style.resolve_paint(shadow.color), shadow.blur_radius <= 2.0 * MAX_BLUR_EM * style.font_size);
        let is_shadow_visible = shadow.blur_radius.max(shadow.offset.length()) >= MIN_SHADOW_OUTSET;
        match fill.alpha < MIN_OPAQUE_FILL_ALPHA {
            true => is_sharp.then_some((color, Rgba::TRANSPARENT)),
            false => is_shadow_visible
                .then(|| (fill, color.multiply_alpha(if is_sharp { 1.0 } else { BLURRED_SHADOW_ALPHA }))),
        }
    });
    [(fill, Rgba::TRANSPARENT), (stroke, Rgba::TRANSPARENT)]
        .into_iter()
        .filter(|(text_color, _)| text_color.alpha > 0.0)
        .chain(shadows)
}

impl LegibilityChecker<'_> {
    fn check_text_frame(&mut self, id: FrameId, paint_state: &PaintState) -> Result<Option<HiddenText>, Refusal> {
        let (text, style) = (&*self.frames[id].text, self.frames.get_style(id));
        let (mut hidden_ranges, mut first_reason, mut has_visible_word) = (Vec::<Range<usize>>::new(), None, false);
        let mut is_previous_hidden = false;
        for TextRun { byte_range, rect } in self.scene.layout.get_text_runs(id) {
            self.budget.check_remaining_steps()?;
            let line = TextFragment::from_line(id, *rect, paint_state);
            let surface_ids = self.scene.canvas.find_intersecting_surfaces(line, self.frames, self.budget);
            let mut record_result = |byte_range: Range<usize>, word_reason: Option<HiddenReason>| {
                match (word_reason, hidden_ranges.last_mut()) {
                    (None, _) => has_visible_word = true,
                    (Some(_), Some(last_range)) if is_previous_hidden => last_range.end = byte_range.end,
                    (Some(_), _) => hidden_ranges.push(byte_range),
                }
                (first_reason, is_previous_hidden) = (first_reason.or(word_reason), word_reason.is_some());
            };
            let byte_range = byte_range.start as usize..byte_range.end as usize;
            if surface_ids.is_empty()
                && self.is_line_unclipped_and_reachable(line, paint_state)
                && self.has_contrast_at_line_ends(line, paint_state)
            {
                self.record_legible_fragment(line);
                record_result(byte_range, None);
                continue;
            }
            let (mut x, mut pending_space_width) = (0.0, 0.0);
            for segment in line_breaking::segment_text(&text[byte_range.clone()], style) {
                match segment {
                    TextSegment::Word { byte_range: word_range, width } => {
                        self.budget.check_remaining_steps()?;
                        x += std::mem::take(&mut pending_space_width);
                        let left = if style.is_right_to_left { rect.max.x - x - width } else { rect.min.x + x };
                        let fragment = TextFragment {
                            rect: paint_state.transform.transform_bounds(Box2D::new(
                                point2(left, rect.min.y),
                                point2(left + width.max(MIN_WORD_WIDTH), rect.max.y),
                            )),
                            ..line
                        };
                        let word_reason = self
                            .check_geometric_visibility(fragment, paint_state)
                            .or_else(|| self.check_color_contrast(fragment, paint_state, &surface_ids));
                        if word_reason.is_none() {
                            self.record_legible_fragment(fragment);
                        }
                        record_result(
                            byte_range.start + word_range.start..byte_range.start + word_range.end,
                            word_reason,
                        );
                        x += width;
                    }
                    TextSegment::CollapsibleSpace(width) => pending_space_width = width,
                    TextSegment::PreservedSpace(width) => x += width,
                    TextSegment::ForcedBreak => {}
                }
            }
        }
        Ok(first_reason.map(|hidden_reason| HiddenText {
            frame: id,
            hidden_reason,
            byte_ranges: has_visible_word.then_some(hidden_ranges),
        }))
    }

    fn record_legible_fragment(&mut self, fragment: TextFragment) {
        (self.last_word_right, self.last_word_plane_id) = (fragment.rect.max.x, fragment.ancestor_ids.plane_id);
        self.content_bottom = self.content_bottom.max(fragment.rect.max.y);
    }

    fn is_line_unclipped_and_reachable(&self, line: TextFragment, paint_state: &PaintState) -> bool {
        self.iter_boundary_clip_paths(line.rect, paint_state).next().is_none()
            && paint_state.clip.rect.contains_edges(&line.rect)
            && line.rect.max.x <= self.frames.viewport.width()
            && line.rect.min.y <= self.content_bottom
    }

    /// Iterates over the non-rectangular clips whose `inscribed_rect` does not contain `rect`.
    fn iter_boundary_clip_paths(
        &self,
        rect: Box2D,
        paint_state: &PaintState,
    ) -> impl Iterator<Item = &(ShapePath, Clip)> {
        let get_clip_path = |clip: Clip| clip.clip_path_id.map(|index| &self.scene.clip_paths[index as usize]);
        let clip_paths =
            std::iter::successors(get_clip_path(paint_state.clip), move |(_, outer_clip)| get_clip_path(*outer_clip));
        clip_paths
            .inspect(|_| self.budget.deduct_steps(1))
            .filter(move |(shape_path, _)| !shape_path.inscribed_rect.contains_edges(&rect))
    }

    /// Checks only the ends of `line`, since a line can extend past its background only there. Returns `false` for a
    /// horizontal gradient, which can vary anywhere.
    fn has_contrast_at_line_ends(&self, line: TextFragment, paint_state: &PaintState) -> bool {
        if self
            .scene
            .canvas
            .iter_ancestor_layers(paint_state.ancestor_ids.layer_id)
            .next()
            .is_some_and(|layer| layer.has_horizontal_gradient)
        {
            return false;
        }
        let line_ends = line.get_line_ends();
        let sample_count = if paint_state.ancestor_ids.layer_id.is_some() { 2 } else { 1 };
        line_ends[..sample_count]
            .iter()
            .all(|&line_end| self.check_color_contrast(line_end, paint_state, &[]).is_none())
    }

    fn check_geometric_visibility(&self, fragment: TextFragment, paint_state: &PaintState) -> Option<HiddenReason> {
        let (rect, visible_rect) = (fragment.rect, fragment.rect.intersection_unchecked(&paint_state.clip.rect));
        let is_sufficiently_visible = visible_rect.get_clamped_width()
            >= MIN_VISIBLE_WIDTH_FRACTION * rect.get_clamped_width()
            && visible_rect.get_clamped_height() >= MIN_VISIBLE_HEIGHT_FRACTION * rect.get_clamped_height();
        let source_frame_id = if fragment.ancestor_ids.plane_id == 0 {
            self.frames[fragment.frame].get_parent()
        } else {
            fragment.ancestor_ids.plane_id as usize
        };
        if !is_sufficiently_visible || visible_rect.get_clamped_area() == 0.0 {
            return Some(if paint_state.clip.source_frame_id == 0 {
                HiddenReason::new(HiddenCause::OffScreen, source_frame_id)
            } else {
                HiddenReason::new(HiddenCause::Clipped, paint_state.clip.source_frame_id as usize)
            });
        }
        for (shape_path, clip) in self.iter_boundary_clip_paths(rect, paint_state) {
            if self.budget.consume_steps(shape_path.get_hit_test_cost()).is_err() || !shape_path.contains_word(rect) {
                return Some(HiddenReason::new(HiddenCause::Clipped, clip.source_frame_id as usize));
            }
        }
        // Users scroll past the viewport edge to follow a long line or a wide table, but not to reach isolated text.
        let is_continuation = self.last_word_plane_id == fragment.ancestor_ids.plane_id
            && rect.min.x <= self.last_word_right + MAX_SCROLL_GAP.width;
        let is_beyond_viewport_right = rect.center().x > self.frames.viewport.width() && !is_continuation;
        let is_below_content = fragment.ancestor_ids.plane_id != 0
            && fragment.ancestor_ids.scrollport_id == 0
            && rect.min.y > self.content_bottom + MAX_SCROLL_GAP.height;
        (is_beyond_viewport_right || is_below_content)
            .then(|| HiddenReason::new(HiddenCause::OffScreen, source_frame_id))
    }

    fn check_color_contrast(
        &self,
        fragment: TextFragment,
        paint_state: &PaintState,
        surface_ids: &[u32],
    ) -> Option<HiddenReason> {
        let (canvas, mut occluder, mut unknown_surface) = (&self.scene.canvas, None, None);
        let style = self.frames.get_style(fragment.frame);
        for (index, (text_color, shadow_color)) in iter_text_colors(style, paint_state).enumerate() {
            self.budget.deduct_steps(canvas.compute_contrast_cost(fragment, surface_ids));
            let contrast = canvas.compute_contrast(text_color, shadow_color, fragment, surface_ids, self.frames);
            if contrast.color_distance >= MIN_CONTRAST {
                let is_fill = index == 0 && style.resolve_paint(style.text_fill_color).alpha > 0.0;
                let perceived_contrast = contrast.color_distance.min(MAX_CONTRAST_PER_LUMA * contrast.luma_distance);
                let fill_contrast = if is_fill { perceived_contrast } else { 0.0 };
                self.min_fill_contrast.update(|min_contrast| min_contrast.min(fill_contrast));
                return None;
            }
            occluder = occluder.or(contrast.occluder);
            unknown_surface = unknown_surface.or(contrast.unknown_surface);
        }
        if let Some(frame) = unknown_surface {
            return Some(HiddenReason::new(HiddenCause::UnsupportedStyle, frame));
        }
        let effect_layer = canvas.iter_ancestor_layers(fragment.ancestor_ids.layer_id).find(|layer| layer.has_effects);
        Some(match (occluder, effect_layer) {
            (Some(occluder), _) => HiddenReason::new(HiddenCause::Covered, occluder),
            (None, Some(layer)) => HiddenReason::new(HiddenCause::Transparent, layer.frame),
            (None, None) => HiddenReason::new(HiddenCause::LowContrast, self.frames[fragment.frame].get_parent()),
        })
    }
}
