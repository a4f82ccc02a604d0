//! Numeric values, units and math functions such as `calc()`. <https://drafts.csswg.org/css-values-4/#math>

use cssparser::{Parser, ParserState, Token, match_ignore_ascii_case};

use super::context::{NORMAL_LINE_HEIGHT, ParseContext};
use super::parsing::{
    ParseResult, consume_delimiter, look_up_keyword, parse_function, parse_keyword, parse_keyword_or,
    parse_optional_value, reject_value, require_valid,
};
use super::viewport_dependence;
use crate::environment::{Dependencies, Device, VIEWPORT_PROBES};
use crate::geometry::VIEWPORT;

/// Chromium clamps lengths to approximately this magnitude.
const MAX_MAGNITUDE: f32 = 3.3e7;
/// Arithmetic outside this range of magnitudes amplifies the rounding of `f32`, whereas Chromium calculates in `f64`.
const EXACT_MAGNITUDES: std::ops::RangeInclusive<f32> = 1e-4..=1e6;
/// A term of a sum that is smaller than this fraction of another term loses its digits in `f32`.
const MIN_TERM_RATIO: f32 = 1e-4;
/// The number of decimal digits that `f32` distinguishes.
const MAX_EXACT_DIGITS: usize = 7;
pub const PIXELS_PER_INCH: f32 = 96.0;
/// Typical font metrics, used because no font is loaded.
pub const X_HEIGHT_EM: f32 = 0.5;
pub const CAP_HEIGHT_EM: f32 = 0.7;

/// A `<length-percentage>`: `pixels` plus a `fraction` of a percentage basis that is known only during layout.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Length {
    pub pixels: f32,
    pub fraction: f32,
}

impl Length {
    pub const ZERO: Self = Self::from_pixels(0.0);

    pub const fn from_pixels(pixels: f32) -> Self {
        Self { pixels, fraction: 0.0 }
    }

    pub const fn from_fraction(fraction: f32) -> Self {
        Self { pixels: 0.0, fraction }
    }

    pub fn resolve_pixels(self, percentage_basis: f32) -> f32 {
        self.pixels + self.fraction * percentage_basis
    }

    /// Returns the length in pixels, or `None` if it contains a percentage and `percentage_basis` is `None`.
    pub fn try_resolve_pixels(self, percentage_basis: Option<f32>) -> Option<f32> {
        if self.fraction == 0.0 {
            Some(self.pixels)
        } else {
            percentage_basis.map(|percentage_basis| self.resolve_pixels(percentage_basis))
        }
    }

    /// Returns `100% - self`: the same position measured from the opposite edge.
    pub fn to_opposite_edge(self) -> Self {
        Self { pixels: -self.pixels, fraction: 1.0 - self.fraction }
    }
}

/// The exponents of length, angle, time and percentage in a quantity's unit.
type UnitExponents = [i8; 4];
const NUMBER: UnitExponents = [0; 4];
const LENGTH: UnitExponents = [1, 0, 0, 0];
const ANGLE: UnitExponents = [0, 1, 0, 0];
const TIME: UnitExponents = [0, 0, 1, 0];
const PERCENTAGE: UnitExponents = [0, 0, 0, 1];

#[derive(Clone, Copy)]
struct Quantity {
    value: f32,
    fraction: f32,
    unit: UnitExponents,
}

impl Quantity {
    fn new(value: f32, unit: UnitExponents) -> Self {
        Self { value, fraction: 0.0, unit }
    }

    /// Resolves `fraction` against the viewport width. Non-linear functions need this approximation.
    fn estimate_value(self) -> f32 {
        self.value + self.fraction * VIEWPORT.width()
    }

    fn multiply_by(self, other: Self) -> Self {
        let (multiplicand, factor) =
            if other.fraction == 0.0 { (self, other.value) } else { (other, self.estimate_value()) };
        let fraction = if multiplicand.fraction == 0.0 { 0.0 } else { multiplicand.fraction * factor };
        let unit = std::array::from_fn(|index| self.unit[index].saturating_add(other.unit[index]));
        Self { value: multiplicand.value * factor, fraction, unit }
    }
}

#[derive(Clone, Copy)]
enum PercentageMode {
    /// Percentages remain a distinct unit.
    Percentage,
    /// Percentages refer to a length that layout supplies.
    LayoutRelative,
    /// Percentages refer to the font size.
    FontRelative,
}

struct MathParser<'a> {
    context: &'a ParseContext,
    percentage_mode: PercentageMode,
    /// The channel keywords of a relative color, with their values.
    channel_keywords: &'a [(&'a str, f32)],
}

/// A number, a percentage as a fraction, or an angle.
#[derive(Clone, Copy)]
pub enum NumericValue {
    Number(f32),
    Percentage(f32),
    Degrees(f32),
}

pub fn parse_numeric_value(
    input: &mut Parser,
    context: &ParseContext,
    channel_keywords: &[(&str, f32)],
) -> ParseResult<NumericValue> {
    let (quantity, _) =
        MathParser { context, percentage_mode: PercentageMode::Percentage, channel_keywords }.parse_quantity(input)?;
    match quantity.unit {
        NUMBER => Ok(NumericValue::Number(quantity.value)),
        PERCENTAGE => Ok(NumericValue::Percentage(quantity.value)),
        ANGLE => Ok(NumericValue::Degrees(quantity.value)),
        _ => reject_value(),
    }
}

fn parse_in_unit(
    input: &mut Parser,
    context: &ParseContext,
    unit: UnitExponents,
    percentage_mode: PercentageMode,
) -> ParseResult<Length> {
    let (quantity, is_literal) =
        MathParser { context, percentage_mode, channel_keywords: &[] }.parse_quantity(input)?;
    let can_omit_unit = matches!(unit, LENGTH | ANGLE) && (quantity.value == 0.0 || context.is_quirks_mode);
    require_valid(quantity.unit == unit || (quantity.unit == NUMBER && is_literal && can_omit_unit))?;
    Ok(Length { pixels: quantity.value, fraction: quantity.fraction })
}

pub fn parse_number(input: &mut Parser, context: &ParseContext) -> ParseResult<f32> {
    Ok(parse_in_unit(input, context, NUMBER, PercentageMode::Percentage)?.pixels)
}

pub fn parse_integer(input: &mut Parser, context: &ParseContext) -> ParseResult<i32> {
    if let Ok(integer) = input.try_parse(Parser::expect_integer) {
        return Ok(integer);
    }
    require_valid(input.try_parse(Parser::expect_number).is_err())?;
    Ok(parse_number(input, context)?.round() as i32)
}

/// Parses a number or a percentage. A percentage is returned as a fraction.
pub fn parse_number_or_percentage(input: &mut Parser, context: &ParseContext) -> ParseResult<f32> {
    match parse_numeric_value(input, context, &[])? {
        NumericValue::Number(factor) | NumericValue::Percentage(factor) => Ok(factor),
        NumericValue::Degrees(_) => reject_value(),
    }
}

pub fn parse_percentage(input: &mut Parser, context: &ParseContext) -> ParseResult<f32> {
    Ok(parse_in_unit(input, context, PERCENTAGE, PercentageMode::Percentage)?.pixels)
}

pub fn parse_pixels(input: &mut Parser, context: &ParseContext) -> ParseResult<f32> {
    Ok(parse_in_unit(input, context, LENGTH, PercentageMode::Percentage)?.pixels)
}

/// Parses a length or a percentage of the font size.
pub fn parse_font_relative_pixels(input: &mut Parser, context: &ParseContext) -> ParseResult<f32> {
    Ok(parse_in_unit(input, context, LENGTH, PercentageMode::FontRelative)?.pixels)
}

pub fn parse_length(input: &mut Parser, context: &ParseContext) -> ParseResult<Length> {
    parse_in_unit(input, context, LENGTH, PercentageMode::LayoutRelative)
}

pub fn parse_degrees(input: &mut Parser, context: &ParseContext) -> ParseResult<f32> {
    Ok(parse_in_unit(input, context, ANGLE, PercentageMode::Percentage)?.pixels)
}

pub fn parse_seconds(input: &mut Parser, context: &ParseContext) -> ParseResult<f32> {
    Ok(parse_in_unit(input, context, TIME, PercentageMode::Percentage)?.pixels)
}

/// A negative literal is invalid, whereas a negative `calc()` result is clamped to zero.
fn reject_negative_literal(input: &mut Parser) -> ParseResult<()> {
    let start = input.state();
    let value = match *input.next()? {
        Token::Number { value, .. } | Token::Dimension { value, .. } => value,
        Token::Percentage { unit_value, .. } => unit_value,
        _ => 0.0,
    };
    input.reset(&start);
    require_valid(value >= 0.0)
}

pub fn parse_non_negative(
    input: &mut Parser,
    context: &ParseContext,
    parse: fn(&mut Parser, &ParseContext) -> ParseResult<f32>,
) -> ParseResult<f32> {
    reject_negative_literal(input)?;
    Ok(parse(input, context)?.max(0.0))
}

/// Rejects negative literals. The caller must still clamp the resolved length to zero.
pub fn parse_non_negative_length(input: &mut Parser, context: &ParseContext) -> ParseResult<Length> {
    reject_negative_literal(input)?;
    parse_length(input, context)
}

/// Returns whether `text` has a number that `f32` may round to a different number, such as 0 or 1.
pub fn has_imprecise_number(text: &str) -> bool {
    let mut numbers = text.split(|character: char| !character.is_ascii_digit() && character != '.');
    numbers.any(|number| number.bytes().filter(u8::is_ascii_digit).count() > MAX_EXACT_DIGITS)
        || text.as_bytes().array_windows().any(|bytes| matches!(bytes, [b'0'..=b'9', b'e' | b'E', b'-' | b'0'..=b'9']))
}

/// Returns whether `left + right` in `f32` drops the smaller term, or cancels to a rounding error.
fn is_imprecise_sum(left: f32, right: f32) -> bool {
    let threshold = MIN_TERM_RATIO * left.abs().max(right.abs());
    [left, right].iter().any(|term| *term != 0.0 && term.abs() < threshold)
        || left.fract() != 0.0 && (left + right).abs() < threshold
}

impl MathParser<'_> {
    /// Marks the value as approximate if `quantity` is NaN or finite with an extreme magnitude.
    fn check_magnitude(&self, quantity: Quantity) -> Quantity {
        let is_exact = |value: f32| value == 0.0 || value.is_infinite() || EXACT_MAGNITUDES.contains(&value.abs());
        self.context.mark_approximate_if(!is_exact(quantity.value) || !is_exact(quantity.fraction));
        quantity
    }

    /// Returns the next quantity and whether it is a literal.
    fn parse_quantity(&self, input: &mut Parser) -> ParseResult<(Quantity, bool)> {
        let (start, previous_unit_count) = (input.state(), self.context.get_viewport_unit_count());
        let (quantity, is_literal) = self.evaluate_quantity(input)?;
        let viewport_unit_count = self.context.get_viewport_unit_count() - previous_unit_count;
        // A percentage of up to 100% scales with its basis, like the rest of the layout.
        if viewport_unit_count > 0 || quantity.fraction != 0.0 && (!is_literal || quantity.fraction.abs() > 1.0) {
            self.record_viewport_dependence(quantity, viewport_unit_count, input, &start);
        }
        Ok((quantity, is_literal))
    }

    /// Evaluates `quantity`, which spans from `start` to the position of `input`, at the nearby viewport sizes.
    fn record_viewport_dependence(
        &self,
        quantity: Quantity,
        viewport_unit_count: usize,
        input: &mut Parser,
        start: &ParserState,
    ) {
        let (end, source) = (input.state(), input.slice_from(start.position()));
        // Such a value can be equal at the probed sizes, and differ between them.
        let has_periodic_function = || {
            ["mod(", "rem(", "sin(", "cos(", "tan(", "\\"].iter().any(|name| source.to_ascii_lowercase().contains(name))
        };
        if viewport_unit_count > 1 || viewport_unit_count == 1 && has_periodic_function() {
            self.context.add_dependencies(Dependencies::IRREGULAR);
        }
        let mut evaluate_on_device = |device: Device| {
            let mut result = quantity;
            if viewport_unit_count > 0 {
                input.reset(start);
                let context = &self.context.with_device(device);
                let parser = MathParser {
                    context,
                    percentage_mode: self.percentage_mode,
                    channel_keywords: self.channel_keywords,
                };
                result = parser.evaluate_quantity(input).map_or(quantity, |(result, _)| result);
            }
            result.value + result.fraction * device.viewport.width
        };
        let default_value = evaluate_on_device(Device::DEFAULT);
        let probed_values = VIEWPORT_PROBES.map(|probe| evaluate_on_device(probe.device));
        input.reset(&end);
        self.context.add_dependencies(viewport_dependence::classify_value(
            default_value,
            probed_values,
            quantity.unit == LENGTH,
        ));
    }

    fn evaluate_quantity(&self, input: &mut Parser) -> ParseResult<(Quantity, bool)> {
        let start = input.state();
        let (quantity, is_literal) = match input.next()? {
            Token::Function(_) => {
                input.reset(&start);
                (self.parse_math_function(input)?, false)
            }
            token => (self.parse_literal(token)?, true),
        };
        let clamp_value = |value: f32| if value.is_nan() { 0.0 } else { value.clamp(-MAX_MAGNITUDE, MAX_MAGNITUDE) };
        Ok((
            Quantity { value: clamp_value(quantity.value), fraction: clamp_value(quantity.fraction), ..quantity },
            is_literal,
        ))
    }

    fn parse_literal(&self, token: &Token) -> ParseResult<Quantity> {
        Ok(match *token {
            Token::Number { value, .. } => Quantity::new(value, NUMBER),
            Token::Percentage { unit_value, .. } => match self.percentage_mode {
                PercentageMode::Percentage => Quantity::new(unit_value, PERCENTAGE),
                PercentageMode::LayoutRelative => Quantity { value: 0.0, fraction: unit_value, unit: LENGTH },
                PercentageMode::FontRelative => {
                    Quantity::new(unit_value * self.context.get_compute_context().font_size, LENGTH)
                }
            },
            Token::Dimension { value, ref unit, .. } => {
                let (unit_scale, unit) = self.resolve_unit(unit)?;
                Quantity::new(value * unit_scale, unit)
            }
            Token::Ident(ref name) => Quantity::new(look_up_keyword(name, self.channel_keywords)?, NUMBER),
            _ => return reject_value(),
        })
    }

    /// Returns the factor that converts the unit `name` to pixels, degrees or seconds, and the unit's exponents.
    fn resolve_unit(&self, name: &str) -> ParseResult<(f32, UnitExponents)> {
        let (get_font_size, get_root_font_size) =
            (|| self.context.get_compute_context().font_size, || self.context.get_compute_context().root_font_size);
        let get_viewport_units = || self.context.resolve_viewport_unit() / 100.0;
        // The size of a query container is estimated without layout.
        self.context.mark_approximate_if(name.get(..2).is_some_and(|prefix| prefix.eq_ignore_ascii_case("cq")));
        let pixels = match_ignore_ascii_case! { name,
            "px" => 1.0,
            "em" | "ic" => get_font_size(),
            "rem" | "ric" => get_root_font_size(),
            "ex" | "ch" => get_font_size() * X_HEIGHT_EM,
            "rex" | "rch" => get_root_font_size() * X_HEIGHT_EM,
            "cap" => get_font_size() * CAP_HEIGHT_EM,
            "rcap" => get_root_font_size() * CAP_HEIGHT_EM,
            "lh" => self.context.get_compute_context().line_height,
            "rlh" => {
                self.context.mark_approximate_if(true);
                get_root_font_size() * NORMAL_LINE_HEIGHT
            },
            "pt" => PIXELS_PER_INCH / 72.0,
            "pc" => PIXELS_PER_INCH / 6.0,
            "in" => PIXELS_PER_INCH,
            "cm" => PIXELS_PER_INCH / 2.54,
            "mm" => PIXELS_PER_INCH / 25.4,
            "q" => PIXELS_PER_INCH / 101.6,
            "vw" | "svw" | "lvw" | "dvw" | "vi" | "svi" | "lvi" | "dvi" => get_viewport_units().width,
            "vh" | "svh" | "lvh" | "dvh" | "vb" | "svb" | "lvb" | "dvb" | "cqh" | "cqb" => get_viewport_units().height,
            "vmax" | "svmax" | "lvmax" | "dvmax" => get_viewport_units().to_array().into_iter().fold(0.0, f32::max),
            "vmin" | "svmin" | "lvmin" | "dvmin" => get_viewport_units().to_array().into_iter().fold(f32::MAX, f32::min),
            "cqw" | "cqi" | "cqmax" => self.context.get_compute_context().container_width / 100.0,
            "cqmin" => self.context.get_compute_context().container_width.min(VIEWPORT.height()) / 100.0,
            "deg" => return Ok((1.0, ANGLE)),
            "grad" => return Ok((0.9, ANGLE)),
            "rad" => return Ok((1f32.to_degrees(), ANGLE)),
            "turn" => return Ok((360.0, ANGLE)),
            "s" => return Ok((1.0, TIME)),
            "ms" => return Ok((0.001, TIME)),
            _ => return reject_value(),
        };
        Ok((pixels, LENGTH))
    }

    fn parse_sum(&self, input: &mut Parser) -> ParseResult<Quantity> {
        let mut total = self.parse_product(input)?;
        // `+` and `-` require white space on both sides.
        let parse_sign = |input: &mut Parser| {
            input.expect_whitespace()?;
            let sign = if consume_delimiter(input, '+') { 1.0 } else { input.expect_delim('-').map(|()| -1.0)? };
            input.expect_whitespace()?;
            Ok(sign)
        };
        while let Some(sign) = parse_optional_value(input, parse_sign) {
            let term = self.parse_product(input)?;
            require_valid(term.unit == total.unit)?;
            self.context.mark_approximate_if(
                is_imprecise_sum(total.value, sign * term.value)
                    || is_imprecise_sum(total.fraction, sign * term.fraction),
            );
            // A difference amplifies the error of an inherited font size, such as the default size of `monospace`.
            self.context.mark_approximate_if(
                matches!(self.percentage_mode, PercentageMode::FontRelative)
                    && self.context.is_context_dependent()
                    && (total.value + sign * term.value).abs() < total.value.abs().max(term.value.abs()) / 2.0,
            );
            (total.value, total.fraction) = (total.value + sign * term.value, total.fraction + sign * term.fraction);
        }
        Ok(total)
    }

    fn parse_product(&self, input: &mut Parser) -> ParseResult<Quantity> {
        let mut product = self.parse_operand(input)?;
        loop {
            self.check_magnitude(product);
            if consume_delimiter(input, '*') {
                product = product.multiply_by(self.check_magnitude(self.parse_operand(input)?));
            } else if consume_delimiter(input, '/') {
                let divisor = self.check_magnitude(self.parse_operand(input)?);
                // A ratio of lengths turns an estimated font size into any number, and zero has an unknown sign.
                self.context.mark_approximate_if(divisor.unit != NUMBER || divisor.value == 0.0);
                product = product
                    .multiply_by(Quantity::new(divisor.estimate_value().recip(), divisor.unit.map(i8::saturating_neg)));
            } else {
                return Ok(product);
            }
        }
    }

    fn parse_operand(&self, input: &mut Parser) -> ParseResult<Quantity> {
        use std::f32::consts::{E, PI};
        const CONSTANTS: &[(&str, f32)] =
            &[("e", E), ("pi", PI), ("infinity", f32::INFINITY), ("-infinity", f32::NEG_INFINITY), ("nan", f32::NAN)];
        let start = input.state();
        match input.next()? {
            Token::ParenthesisBlock => input.parse_nested_block(|input| self.parse_sum(input)),
            Token::Function(_) => {
                input.reset(&start);
                self.parse_math_function(input)
            }
            Token::Ident(name) if let Ok(constant) = look_up_keyword(name, CONSTANTS) => {
                Ok(Quantity::new(constant, NUMBER))
            }
            token => {
                // Arithmetic can amplify the error of an assumed font metric.
                let metric_units = ["ex", "rex", "ch", "rch", "cap", "rcap", "ic", "ric", "lh", "rlh"];
                self.context.mark_approximate_if(matches!(token, Token::Dimension { unit, .. } if metric_units.iter().any(|name| name.eq_ignore_ascii_case(unit))));
                let quantity = self.parse_literal(token);
                self.context.mark_approximate_if(has_imprecise_number(input.slice_from(start.position())));
                quantity
            }
        }
    }

    fn parse_math_function(&self, input: &mut Parser) -> ParseResult<Quantity> {
        parse_function(input, |name, input| {
            if matches!(name, "calc" | "-webkit-calc") {
                return self.parse_sum(input);
            }
            type Rounding = fn(f32) -> f32;
            let strategies: &[(&str, Rounding)] =
                &[("nearest", f32::round), ("up", f32::ceil), ("down", f32::floor), ("to-zero", f32::trunc)];
            let parse_strategy = |input: &mut Parser| {
                require_valid(name == "round")?;
                parse_keyword(input, strategies).and_then(|strategy| Ok(input.expect_comma().map(|()| strategy)?))
            };
            let round_value = parse_optional_value(input, parse_strategy).unwrap_or(f32::round);
            let arguments = input.parse_comma_separated(|input| {
                if name == "clamp" {
                    parse_keyword_or(input, "none", |input| self.parse_sum(input))
                } else {
                    self.parse_sum(input).map(Some)
                }
            })?;
            // A percentage is resolved against the viewport instead of its basis.
            self.context.mark_approximate_if(arguments.iter().flatten().any(|argument| argument.fraction != 0.0));
            let result = evaluate_math_function(name, &arguments, round_value)?;
            // The other functions have discontinuities or asymptotes, where rounding decides the result.
            self.context.mark_approximate_if(!matches!(name, "min" | "max" | "clamp" | "abs"));
            Ok(result)
        })
    }
}

fn evaluate_math_function(
    name: &str,
    arguments: &[Option<Quantity>],
    round_value: fn(f32) -> f32,
) -> ParseResult<Quantity> {
    let get_arguments = || arguments.iter().flatten().copied();
    let Some(unit) = get_arguments().next().map(|first| first.unit) else { return reject_value() };
    require_valid(get_arguments().all(|argument| argument.unit == unit))?;
    let select_min =
        |left: Quantity, right: Quantity| if right.estimate_value() < left.estimate_value() { right } else { left };
    let select_max =
        |left: Quantity, right: Quantity| if right.estimate_value() > left.estimate_value() { right } else { left };
    match (name, arguments) {
        ("min", _) => return get_arguments().reduce(select_min).map_or_else(reject_value, Ok),
        ("max", _) => return get_arguments().reduce(select_max).map_or_else(reject_value, Ok),
        ("clamp", &[min_value, Some(value), max_value]) => {
            return Ok(min_value.into_iter().fold(max_value.into_iter().fold(value, select_min), select_max));
        }
        _ => {}
    }
    let values: Vec<f32> = get_arguments().map(Quantity::estimate_value).collect();
    let to_radians = |angle: f32| if unit == ANGLE { angle.to_radians() } else { angle };
    let (value, unit) = match (name, values.as_slice(), unit) {
        ("abs", [value], _) => (value.abs(), unit),
        ("sign", [value], _) => (if *value == 0.0 { 0.0 } else { value.signum() }, NUMBER),
        ("round", [value], NUMBER) => (round_value(*value), unit),
        ("round", [value, step], _) => (round_value(value / step.abs()) * step.abs(), unit),
        ("mod", [value, step], _) => (value - step * (value / step).floor(), unit),
        ("rem", [value, step], _) => (value % step, unit),
        ("hypot", _, _) => (values.iter().copied().fold(0.0, f32::hypot), unit),
        ("progress", [value, from, to], _) => (((value - from) / (to - from)).clamp(0.0, 1.0), NUMBER),
        ("sin", [angle], NUMBER | ANGLE) => (to_radians(*angle).sin(), NUMBER),
        ("cos", [angle], NUMBER | ANGLE) => (to_radians(*angle).cos(), NUMBER),
        ("tan", [angle], NUMBER | ANGLE) => (to_radians(*angle).tan(), NUMBER),
        ("asin", [value], NUMBER) => (value.asin().to_degrees(), ANGLE),
        ("acos", [value], NUMBER) => (value.acos().to_degrees(), ANGLE),
        ("atan", [value], NUMBER) => (value.atan().to_degrees(), ANGLE),
        ("atan2", [y, x], _) => (y.atan2(*x).to_degrees(), ANGLE),
        ("pow", [base, exponent], NUMBER) => (base.powf(*exponent), NUMBER),
        ("sqrt", [value], NUMBER) => (value.sqrt(), NUMBER),
        ("exp", [value], NUMBER) => (value.exp(), NUMBER),
        ("log", [value], NUMBER) => (value.ln(), NUMBER),
        ("log", [value, base], NUMBER) => (value.log(*base), NUMBER),
        _ => return reject_value(),
    };
    Ok(Quantity::new(value, unit))
}

/// An integer literal below 1 is invalid, whereas a `calc()` result is clamped to 1.
pub fn parse_positive_integer(input: &mut Parser, context: &ParseContext) -> ParseResult<i32> {
    match input.try_parse(Parser::expect_integer) {
        Ok(integer) => require_valid(integer > 0).map(|()| integer),
        Err(_) => Ok(parse_integer(input, context)?.max(1)),
    }
}
