//! Applies the keyframes that an element displays, and evaluates those that it may display.

use clearwell_types::EstimateCause;

use super::StyleId;
use super::StyleResolver;
use crate::certainty::EffectScopes;
use crate::css::alternatives::{may_cover_text, may_hide_text};
use crate::css::animation::{AnimationTiming, Keyframes, SteadyState, TransitionDuration};
use crate::css::cascade::CascadeResult;
use crate::css::matching::{CascadePriority, MatchedBlock, Origin};
use crate::css::rules::RuleSet;
use crate::css::style::Style;
use crate::css::value::animation::Easing;
use crate::css::value::box_model::Display;
use crate::css::value::get_list_items;

/// Budget steps for each byte of `@keyframes`, which are parsed again for each use.
const STEPS_PER_KEYFRAMES_BYTE: usize = 16;
/// The number of keyframes of one animation that are evaluated. The record is an estimate in any case.
const MAX_SAMPLED_KEYFRAMES: usize = 12;
/// A repeating animation is legible if it is so for this long in each iteration, or for this fraction of it.
const MIN_LEGIBLE_SECONDS: f32 = 1.0;
const MIN_LEGIBLE_FRACTION: f32 = 0.4;

impl<'a> StyleResolver<'a> {
    pub(super) fn compute_animated_style(
        &mut self,
        matched_blocks: &[MatchedBlock<'a>],
        parent: StyleId,
        rules: &'a RuleSet<'a>,
    ) -> CascadeResult {
        let base_result = self.run_cascade(matched_blocks, parent);
        if base_result.style.animation_names.is_none() || base_result.style.display == Display::None {
            return base_result;
        }
        let (mut final_blocks, mut non_final_animations) = (matched_blocks.to_vec(), Vec::new());
        for (index, name) in get_list_items(&base_result.style.animation_names).iter().enumerate() {
            let Some(keyframes) = rules.keyframes.get(name).or_else(|| self.document_rules.keyframes.get(name)) else {
                // Chromium may find the rule in a position where it was not registered.
                if !name.is_empty() {
                    self.tree.estimates.add_cause(EstimateCause::UnsupportedFeature);
                }
                continue;
            };
            if self.tree.budget.consume_steps(keyframes.get_source_length() * STEPS_PER_KEYFRAMES_BYTE).is_err() {
                break;
            }
            if !rules.keyframes.contains_key(name) {
                // Whether a shadow tree sees the keyframes of the document depends on where the name is declared.
                self.tree.estimates.add_cause(EstimateCause::UnsupportedFeature);
            }
            // A descendant that inherits an animated value starts a transition, which can hold any earlier value.
            if self.tree.estimates.is_empty() && self.find_longest_transition() != TransitionDuration::Short {
                self.tree.estimates.add_cause(EstimateCause::UnsupportedFeature);
            }
            let timing = AnimationTiming::from_style(&base_result.style, index, keyframes);
            if let Some(offset) = timing.get_final_offset(keyframes) {
                self.append_keyframe_blocks(&mut final_blocks, keyframes, offset);
            }
            if timing.get_steady_state() != SteadyState::Final {
                non_final_animations.push((timing, keyframes));
            }
        }
        let final_result = (final_blocks.len() > matched_blocks.len()).then(|| self.run_cascade(&final_blocks, parent));
        let mut scopes = EffectScopes::empty();
        for (timing, keyframes) in non_final_animations {
            self.tree.estimates.add_cause(EstimateCause::UnsupportedFeature);
            let reference = &final_result.as_ref().unwrap_or(&base_result).style;
            let samples = self.sample_keyframes(matched_blocks, parent, keyframes);
            let is_text_hidden = |style: &Style| may_hide_text(style, reference);
            let is_legible = if timing.get_steady_state() == SteadyState::Cycle {
                let fraction = measure_legible_fraction(&samples, timing.easing, is_text_hidden);
                fraction >= MIN_LEGIBLE_FRACTION || fraction * timing.duration >= MIN_LEGIBLE_SECONDS
            } else {
                !is_text_hidden(&base_result.style) && !samples.iter().any(|(_, style)| is_text_hidden(style))
            };
            scopes.set(EffectScopes::SUBTREE, scopes.contains(EffectScopes::SUBTREE) || !is_legible);
            if samples.iter().any(|(_, style)| may_cover_text(style, reference)) {
                scopes |= EffectScopes::COVER;
            }
        }
        let mut result = final_result.unwrap_or(base_result);
        result.style.unsupported_scopes |= scopes;
        result
    }

    fn append_keyframe_blocks(&self, blocks: &mut Vec<MatchedBlock<'a>>, keyframes: &Keyframes<'a>, offset: f32) {
        let priority = CascadePriority::from_origin(Origin::Animation);
        blocks.extend(
            keyframes.get_blocks_at(offset).map(|block| MatchedBlock::new(self.block_arena.alloc(block), priority)),
        );
    }

    /// Returns the style at each keyframe offset. A property that an inner keyframe omits keeps its previous value.
    fn sample_keyframes(
        &mut self,
        matched_blocks: &[MatchedBlock<'a>],
        parent: StyleId,
        keyframes: &Keyframes<'a>,
    ) -> Vec<(f32, Style)> {
        let (mut offsets, mut blocks) = (keyframes.collect_offsets(), matched_blocks.to_vec());
        if offsets.len() > MAX_SAMPLED_KEYFRAMES {
            offsets.drain(MAX_SAMPLED_KEYFRAMES - 1..offsets.len() - 1);
        }
        let compute_sample = |offset: f32| {
            if offset == 1.0 {
                blocks.truncate(matched_blocks.len());
            }
            self.append_keyframe_blocks(&mut blocks, keyframes, offset);
            (offset, self.run_cascade(&blocks, parent).style)
        };
        offsets.into_iter().map(compute_sample).collect()
    }
}

/// Returns the fraction of an iteration in which the text is legible.
fn measure_legible_fraction(samples: &[(f32, Style)], easing: Easing, is_text_hidden: impl Fn(&Style) -> bool) -> f32 {
    let measure_interval = |[(start_offset, start), (end_offset, end)]: &[(f32, Style); 2]| {
        let legible_fraction = match (is_text_hidden(start), is_text_hidden(end)) {
            (false, false) => 1.0,
            (true, true) => 0.0,
            _ if easing == Easing::Gradual => 0.5,
            (false, true) if easing == Easing::HoldStart => 1.0,
            (true, false) if easing == Easing::HoldEnd => 1.0,
            _ => 0.0,
        };
        legible_fraction * (end_offset - start_offset)
    };
    samples.array_windows().map(measure_interval).sum()
}
