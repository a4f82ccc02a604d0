//! Values for the `animation-*` properties.

use cssparser::{Parser, Token};

use super::context::ParseContext;
use super::math;
use super::parsing::{
    ParseResult, consume_delimiter, consume_keyword, parse_custom_identifier, parse_function, parse_into_slot,
    parse_keyword, parse_keyword_or, parse_optional_value, reject_value, require_valid,
};
use super::shared_list::SharedList;

define_keyword_enum! {
    AnimationDirection {
        Normal = "normal",
        Reverse = "reverse",
        Alternate = "alternate",
        AlternateReverse = "alternate-reverse",
    }
}

define_keyword_enum! {
    /// Whether an animation applies its first keyframe before it starts, and its last keyframe after it ends.
    AnimationFillMode {
        None = "none",
        Forwards = "forwards",
        Backwards = "backwards",
        Both = "both",
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Animation {
    pub name: Box<str>,
    pub duration: f32,
    pub delay: f32,
    pub iteration_count: f32,
    pub direction: AnimationDirection,
    pub fill_mode: AnimationFillMode,
    pub is_paused: bool,
    pub easing: Easing,
}

/// The kind of an easing function. <https://drafts.csswg.org/css-easing-2/#easing-functions>
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Easing {
    /// Goes from 0 to 1 through intermediate values, with little overshoot.
    Gradual,
    /// Is 0 until the end of the interval.
    HoldStart,
    /// Is 1 for the whole interval.
    HoldEnd,
    /// Ends at 1, but its initial and intermediate outputs are arbitrary.
    ExactEnd,
    Irregular,
}

impl Easing {
    /// Returns the most specific kind that describes both `self` and `other`.
    pub fn combine(self, other: Self) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::Irregular, _) | (_, Self::Irregular) => Self::Irregular,
            _ => Self::ExactEnd,
        }
    }
}

/// The range of the control points of ordinary "back" and "spring" curves.
const TYPICAL_OUTPUT_RANGE: std::ops::RangeInclusive<f32> = -1.0..=2.0;

/// Parses a comma-separated list with one value per animation.
pub fn parse_animation_list<T>(
    input: &mut Parser,
    context: &ParseContext,
    parse: fn(&mut Parser, &ParseContext) -> ParseResult<T>,
) -> ParseResult<SharedList<T>> {
    Ok(Some(input.parse_comma_separated(|input| parse(input, context))?.into()))
}

pub fn parse_animation_name(input: &mut Parser, context: &ParseContext) -> ParseResult<Box<str>> {
    if let Ok(name) = input.try_parse(Parser::expect_string_cloned) {
        // An `@keyframes` rule with a reserved name is valid only if it quotes the name too.
        context.mark_approximate_if(parse_custom_identifier(&mut Parser::new(&name), &["none"]).is_err());
        return Ok(name.as_ref().into());
    }
    Ok(parse_keyword_or(input, "none", |input| parse_custom_identifier(input, &[]))?.unwrap_or_default())
}

pub fn parse_duration(input: &mut Parser, context: &ParseContext) -> ParseResult<f32> {
    if consume_keyword(input, "auto") { Ok(0.0) } else { math::parse_non_negative(input, context, math::parse_seconds) }
}

pub fn parse_iteration_count(input: &mut Parser, context: &ParseContext) -> ParseResult<f32> {
    if consume_keyword(input, "infinite") {
        Ok(f32::INFINITY)
    } else {
        math::parse_non_negative(input, context, math::parse_number)
    }
}

/// Returns true for `paused`.
pub fn parse_play_state(input: &mut Parser, _: &ParseContext) -> ParseResult<bool> {
    parse_keyword(input, &[("running", false), ("paused", true)])
}

pub fn parse_easing(input: &mut Parser, context: &ParseContext) -> ParseResult<Easing> {
    use Easing::{Gradual, HoldEnd, HoldStart};
    const KEYWORDS: &[(&str, Easing)] = &[
        ("linear", Gradual),
        ("ease", Gradual),
        ("ease-in", Gradual),
        ("ease-out", Gradual),
        ("ease-in-out", Gradual),
        ("step-start", HoldEnd),
        ("step-end", HoldStart),
    ];
    if let Some(easing) = parse_optional_value(input, |input| parse_keyword(input, KEYWORDS)) {
        return Ok(easing);
    }
    parse_function(input, |name, input| match name {
        "cubic-bezier" => parse_cubic_bezier(input, context),
        "steps" => parse_steps(input, context),
        "linear" => parse_linear_stops(input, context),
        _ => reject_value(),
    })
}

fn parse_cubic_bezier(input: &mut Parser, context: &ParseContext) -> ParseResult<Easing> {
    let [x1, y1, x2, y2] = input.parse_comma_separated(|input| math::parse_number(input, context))?[..] else {
        return reject_value();
    };
    require_valid([x1, x2].iter().all(|x| (0.0..=1.0).contains(x)))?;
    Ok(if [y1, y2].iter().all(|y| TYPICAL_OUTPUT_RANGE.contains(y)) { Easing::Gradual } else { Easing::ExactEnd })
}

fn parse_steps(input: &mut Parser, context: &ParseContext) -> ParseResult<Easing> {
    // For each position: the minimum step count, the easing with one step, and the easing with more.
    const AT_END: (i32, Easing, Easing) = (1, Easing::HoldStart, Easing::Gradual);
    const AT_START: (i32, Easing, Easing) = (1, Easing::HoldEnd, Easing::ExactEnd);
    const POSITIONS: &[(&str, (i32, Easing, Easing))] = &[
        ("end", AT_END),
        ("jump-end", AT_END),
        ("start", AT_START),
        ("jump-start", AT_START),
        ("jump-both", (1, Easing::ExactEnd, Easing::ExactEnd)),
        ("jump-none", (2, Easing::Gradual, Easing::Gradual)),
    ];
    let step_count = math::parse_integer(input, context)?;
    let (min_step_count, single_step, multiple_steps) =
        if consume_delimiter(input, ',') { parse_keyword(input, POSITIONS)? } else { AT_END };
    require_valid(step_count >= min_step_count)?;
    Ok(if step_count == 1 { single_step } else { multiple_steps })
}

fn parse_linear_stops(input: &mut Parser, context: &ParseContext) -> ParseResult<Easing> {
    let stops = input.parse_comma_separated(|input| {
        let parse_inputs = |input: &mut Parser| {
            std::iter::from_fn(|| parse_optional_value(input, |input| math::parse_percentage(input, context)))
                .take(2)
                .collect::<Vec<_>>()
        };
        let leading_inputs = parse_inputs(input);
        let output = math::parse_number(input, context)?;
        Ok((output, if leading_inputs.is_empty() { parse_inputs(input) } else { leading_inputs }))
    })?;
    let [_, .., (last_output, _)] = &stops[..] else { return reject_value() };
    // A last stop before 100% is extrapolated from, and one after it is never reached.
    let ends_at_last_stop =
        stops.last().is_some_and(|(_, inputs)| inputs.last().is_none_or(|progress| *progress == 1.0))
            && stops.iter().flat_map(|(_, inputs)| inputs).all(|progress| *progress <= 1.0);
    Ok(if *last_output == 1.0 && ends_at_last_stop { Easing::ExactEnd } else { Easing::Irregular })
}

/// Parses `animation-timeline`. Returns true for any timeline other than the document timeline.
pub fn parse_timeline(input: &mut Parser, _: &ParseContext) -> ParseResult<bool> {
    match input.next()? {
        Token::Ident(name) if name.eq_ignore_ascii_case("auto") => Ok(false),
        Token::Ident(name) if name.eq_ignore_ascii_case("none") || name.starts_with("--") => Ok(true),
        Token::Function(name) if name.eq_ignore_ascii_case("scroll") || name.eq_ignore_ascii_case("view") => Ok(true),
        _ => reject_value(),
    }
}

/// Parses `animation-composition`. Returns true if the keyframes are combined with the underlying value.
pub fn parse_composition(input: &mut Parser, _: &ParseContext) -> ParseResult<bool> {
    parse_keyword(input, &[("replace", false), ("add", true), ("accumulate", true)])
}

pub fn parse_animation_shorthand(input: &mut Parser, context: &ParseContext) -> ParseResult<Animation> {
    require_valid(!input.is_exhausted())?;
    let (mut duration, mut delay, mut easing, mut iteration_count) = (None, None, None, None);
    let (mut direction, mut fill_mode, mut is_paused, mut name) = (None, None, None, None);
    while parse_into_slot(&mut duration, input, |input| parse_duration(input, context))
        || parse_into_slot(&mut delay, input, |input| math::parse_seconds(input, context))
        || parse_into_slot(&mut easing, input, |input| parse_easing(input, context))
        || parse_into_slot(&mut iteration_count, input, |input| parse_iteration_count(input, context))
        || parse_into_slot(&mut direction, input, |input| AnimationDirection::parse(input, context))
        || parse_into_slot(&mut fill_mode, input, |input| AnimationFillMode::parse(input, context))
        || parse_into_slot(&mut is_paused, input, |input| parse_play_state(input, context))
        || parse_into_slot(&mut name, input, |input| parse_animation_name(input, context))
    {}
    Ok(Animation {
        name: name.unwrap_or_default(),
        duration: duration.unwrap_or(0.0),
        delay: delay.unwrap_or(0.0),
        iteration_count: iteration_count.unwrap_or(1.0),
        direction: direction.unwrap_or(AnimationDirection::Normal),
        fill_mode: fill_mode.unwrap_or(AnimationFillMode::None),
        is_paused: is_paused.unwrap_or(false),
        easing: easing.unwrap_or(Easing::Gradual),
    })
}
