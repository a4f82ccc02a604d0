//! Determines which keyframes of a CSS animation apply to an element.

use std::sync::OnceLock;

use cssparser::{Parser, Token};

use super::block::{DeclarationBlock, ParsingMode, get_slice_offset};
use super::scan::{self, Construct, ContentKind};
use super::style::Style;
use super::value::animation::{AnimationDirection, AnimationFillMode, Easing, parse_easing};
use super::value::{self, ParseContext, ParseResult, get_list_items, math, parse_keyword, require_valid};

/// The user may leave before the end of an animation that takes longer than this.
const MAX_WAIT_SECONDS: f32 = 20.0;
/// The longest iteration of a repeating animation, such as a ticker, that a reader is assumed to watch.
const MAX_CYCLE_SECONDS: f32 = 60.0;

/// Body of an `@keyframes` rule, parsed on first use. <https://drafts.csswg.org/css-animations-1/#keyframes>
pub struct Keyframes<'a> {
    body: &'a str,
    parsing_mode: ParsingMode,
    /// Whether the rule is `@-webkit-keyframes`, which does not override `@keyframes`.
    pub is_prefixed: bool,
    pub layer_index: usize,
    frames: OnceLock<Vec<(f32, std::ops::Range<usize>)>>,
}

impl<'a> Keyframes<'a> {
    pub fn new(body: &'a str, parsing_mode: ParsingMode, is_prefixed: bool, layer_index: usize) -> Self {
        Self { body, parsing_mode, is_prefixed, layer_index, frames: OnceLock::new() }
    }

    pub fn get_source_length(&self) -> usize {
        self.body.len()
    }

    fn iter_frames(&self) -> impl Iterator<Item = (f32, &'a str)> {
        let parse_frames = || {
            let mut frames = Vec::new();
            for construct in scan::scan_constructs(self.body, ContentKind::Rules) {
                let Construct::Rule { prelude, body } = construct else { continue };
                let start = get_slice_offset(self.body, body);
                let offsets = parse_keyframe_offsets(prelude).unwrap_or_default();
                frames.extend(offsets.into_iter().map(|offset| (offset, start..start + body.len())));
            }
            frames
        };
        self.frames.get_or_init(parse_frames).iter().map(|(offset, range)| (*offset, &self.body[range.clone()]))
    }

    /// Returns the declaration blocks of the keyframes at `target_offset`, in ascending priority.
    pub fn get_blocks_at(&self, target_offset: f32) -> impl Iterator<Item = DeclarationBlock<'a>> {
        self.iter_frames()
            .filter(move |(offset, _)| *offset == target_offset)
            .map(|(_, text)| DeclarationBlock::new(text, "@keyframes", self.parsing_mode))
    }

    /// Returns the distinct keyframe offsets in ascending order, including 0 and 1.
    pub fn collect_offsets(&self) -> Vec<f32> {
        let mut offsets: Vec<_> = self.iter_frames().map(|(offset, _)| offset).chain([0.0, 1.0]).collect();
        offsets.sort_by(f32::total_cmp);
        offsets.dedup();
        offsets
    }

    /// Iterates over the values that the keyframes declare for a property whose name ends with `suffix`.
    fn iter_declared_values(&self, suffix: &'static str) -> impl Iterator<Item = &'a str> {
        let declarations = self.iter_frames().flat_map(|(_, text)| iter_declarations(text));
        declarations.filter(move |(name, _)| name.ends_with(suffix)).map(|(_, value)| value)
    }

    /// Returns whether every keyframe is certain to have the same offset and declarations in Chromium.
    fn is_supported(&self) -> bool {
        let is_supported_declaration = |construct: Construct| match construct {
            // An animated custom property ignores `!important`, and is invalid in `animation-*` values.
            Construct::Declaration(text) => scan::split_declaration(text)
                .is_none_or(|(name, _)| !name.starts_with("--") && !name.eq_ignore_ascii_case("animation-composition")),
            _ => false,
        };
        scan::scan_constructs(self.body, ContentKind::Rules).all(|construct| {
            let Construct::Rule { prelude, body } = construct else { return false };
            let is_endpoint = |offset: &f32| *offset == 0.0 || *offset == 1.0;
            let has_exact_offsets = parse_keyframe_offsets(prelude)
                .is_ok_and(|offsets| !(offsets.iter().any(is_endpoint) && math::has_imprecise_number(prelude)));
            has_exact_offsets && scan::scan_constructs(body, ContentKind::Declarations).all(is_supported_declaration)
        })
    }

    /// Returns whether keyframes exist at 0% and 100% and all keyframes have identical declarations.
    fn has_constant_keyframes(&self) -> bool {
        let first_text = self.iter_frames().next().map(|(_, text)| text.trim());
        [0.0, 1.0].iter().all(|endpoint| self.iter_frames().any(|(offset, _)| offset == *endpoint))
            && self.iter_frames().all(|(_, text)| Some(text.trim()) == first_text)
    }
}

/// Iterates over the lowercase name and the value of each declaration in `text`.
fn iter_declarations(text: &str) -> impl Iterator<Item = (String, &str)> {
    scan::scan_constructs(text, ContentKind::Declarations).filter_map(|construct| {
        let Construct::Declaration(text) = construct else { return None };
        scan::split_declaration(text).map(|(name, value)| (name.to_ascii_lowercase(), value))
    })
}

fn parse_keyframe_offsets(prelude: &str) -> ParseResult<Vec<f32>> {
    value::parse_entire_text(prelude, |input| input.parse_comma_separated(parse_keyframe_selector))
}

fn parse_keyframe_selector(input: &mut Parser) -> ParseResult<f32> {
    if let Ok(offset) = input.try_parse(|input| parse_keyword(input, &[("from", 0.0), ("to", 1.0)])) {
        return Ok(offset);
    }
    let offset = input.expect_percentage()?;
    require_valid((0.0..=1.0).contains(&offset)).map(|()| offset)
}

/// The states of an animation that can persist or recur after the page loads.
#[derive(Clone, Copy, PartialEq)]
pub enum SteadyState {
    /// The animation holds its final keyframe or stops applying within `MAX_WAIT_SECONDS`.
    Final,
    /// The animation repeats, so each state recurs.
    Cycle,
    /// Any state, including the one without the animation.
    Any,
}

/// The timing of one animation of an element. <https://drafts.csswg.org/web-animations-1/#timing-model>
pub struct AnimationTiming {
    pub duration: f32,
    /// The easing of every keyframe, or `Irregular` if they differ in kind.
    pub easing: Easing,
    delay: f32,
    iteration_count: f32,
    direction: AnimationDirection,
    fill_mode: AnimationFillMode,
    is_paused: bool,
    /// Whether the animation uses the document timeline and replaces the underlying values.
    is_supported: bool,
}

impl AnimationTiming {
    pub fn from_style(style: &Style, index: usize, keyframes: &Keyframes) -> Self {
        fn get_coordinated_value<T: Copy>(list: &value::SharedList<T>, index: usize, default: T) -> T {
            let items = get_list_items(list);
            items.get(index % items.len().max(1)).copied().unwrap_or(default)
        }
        let keyframe_easings = keyframes.iter_declared_values("animation-timing-function").map(|text| {
            value::parse_entire_text(text, |input| parse_easing(input, &ParseContext::default()))
                .unwrap_or(Easing::Irregular)
        });
        let easing = get_coordinated_value(&style.animation_easings, index, Easing::Gradual);
        Self {
            duration: get_coordinated_value(&style.animation_durations, index, 0.0),
            easing: keyframe_easings.fold(easing, Easing::combine),
            delay: get_coordinated_value(&style.animation_delays, index, 0.0),
            iteration_count: get_coordinated_value(&style.animation_iteration_counts, index, 1.0),
            direction: get_coordinated_value(&style.animation_directions, index, AnimationDirection::Normal),
            fill_mode: get_coordinated_value(&style.animation_fill_modes, index, AnimationFillMode::None),
            is_paused: get_coordinated_value(&style.animation_paused_states, index, false),
            is_supported: !get_coordinated_value(&style.animation_custom_timelines, index, false)
                && !get_coordinated_value(&style.animation_additive_states, index, false)
                && keyframes.is_supported(),
        }
    }

    fn get_end_time(&self) -> f32 {
        self.delay + if self.duration == 0.0 { 0.0 } else { self.duration * self.iteration_count }
    }

    fn has_end(&self) -> bool {
        self.get_end_time().is_finite() && (!self.is_paused || self.get_end_time() <= 0.0)
    }

    fn fills_forwards(&self) -> bool {
        matches!(self.fill_mode, AnimationFillMode::Forwards | AnimationFillMode::Both)
    }

    /// Returns the offset of the keyframe that stays applied indefinitely, if any.
    pub fn get_final_offset(&self, keyframes: &Keyframes) -> Option<f32> {
        use AnimationDirection::{Alternate, AlternateReverse, Reverse};
        let is_start_reversed = matches!(self.direction, Reverse | AlternateReverse);
        let has_started = self.delay <= if self.is_paused { 0.0 } else { MAX_WAIT_SECONDS };
        let is_start_displayed =
            has_started || matches!(self.fill_mode, AnimationFillMode::Backwards | AnimationFillMode::Both);
        let is_paused_before_end = self.is_paused && !self.has_end();
        if is_start_displayed
            && (is_paused_before_end || self.get_end_time() > MAX_WAIT_SECONDS && keyframes.has_constant_keyframes())
        {
            return Some(f32::from(is_start_reversed));
        }
        let is_last_iteration_flipped =
            matches!(self.direction, Alternate | AlternateReverse) && self.iteration_count.ceil() % 2.0 == 0.0;
        (self.has_end() && self.fills_forwards())
            .then(|| f32::from(is_start_reversed == (is_last_iteration_flipped || self.iteration_count == 0.0)))
    }

    pub fn get_steady_state(&self) -> SteadyState {
        // Only the end of a forward iteration is independent of the number and position of steps.
        let has_exact_endpoints = matches!(self.easing, Easing::Gradual | Easing::HoldStart);
        let has_final_state = if !self.is_supported {
            return SteadyState::Any;
        } else if self.has_end() {
            let ends_forwards = self.direction == AnimationDirection::Normal && self.iteration_count > 0.0;
            let has_exact_end = self.iteration_count.fract() == 0.0
                && (has_exact_endpoints || ends_forwards && self.easing != Easing::Irregular);
            self.get_end_time() <= MAX_WAIT_SECONDS && (has_exact_end || !self.fills_forwards())
        } else {
            self.is_paused && self.delay >= 0.0 && has_exact_endpoints
        };
        let is_cycling = !self.is_paused
            && self.delay <= MAX_WAIT_SECONDS
            && self.duration <= MAX_CYCLE_SECONDS
            && self.iteration_count.is_infinite()
            && self.duration > 0.0;
        match (has_final_state, is_cycling) {
            (true, _) => SteadyState::Final,
            (false, true) => SteadyState::Cycle,
            (false, false) => SteadyState::Any,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum TransitionDuration {
    Short,
    /// A time comes from a function.
    Unknown,
    Long,
}

/// Classifies the longest duration or delay in the `transition*` declarations of the block `text`.
pub fn classify_transition_duration(text: &str) -> TransitionDuration {
    let classify_value = |value: &str| {
        let (mut input, mut length) = (Parser::new(value), TransitionDuration::Short);
        while let Ok(token) = input.next() {
            length = length.max(match token {
                Token::Dimension { value, unit, .. } => {
                    let seconds = if unit.eq_ignore_ascii_case("ms") { value / 1000.0 } else { *value };
                    // The duration and the delay add up.
                    if seconds > MAX_WAIT_SECONDS / 2.0 { TransitionDuration::Long } else { TransitionDuration::Short }
                }
                Token::Function(name) if !matches!(&**name, "cubic-bezier" | "steps" | "linear") => {
                    TransitionDuration::Unknown
                }
                _ => TransitionDuration::Short,
            });
        }
        length
    };
    let transitions =
        iter_declarations(text).filter(|(name, _)| name.trim_start_matches("-webkit-").starts_with("transition"));
    transitions.map(|(_, value)| classify_value(value)).max().unwrap_or(TransitionDuration::Short)
}
