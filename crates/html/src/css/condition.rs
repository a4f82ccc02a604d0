//! Evaluates `@media` and `@container` conditions, and the boolean grammar that they share with `@supports`.

use std::cmp::Ordering;

use cssparser::{Parser, Token};

use super::block::CssWideKeyword;
use super::pseudo::has_foreign_prefix;
use super::substitution::is_custom_property_name;
use super::truth::Truth;
use super::value::{
    self, ParseContext, ParseResult, box_model, consume_keyword, math, parse_optional_value, reject_value,
    require_valid, viewport_dependence,
};
use crate::environment::{Dependencies, Device, Environment, VIEWPORT_PROBES};
use crate::geometry::Size2D;

const LAYOUT_UNIT_PIXELS: f32 = 1.0 / 64.0;
const MIN_RATIO_DIFFERENCE: f32 = 1e-3;
/// `max-width: 1279px` and `min-width: 1281px` are the usual complements of a breakpoint at 1280 pixels.
const BREAKPOINT_TOLERANCE_PIXELS: f32 = 1.0;
const BREAKPOINT_TOLERANCE_RATIO: f32 = 0.001;
/// The number of device pixels for each CSS pixel on a phone.
const PHONE_PIXEL_RATIO: f32 = 3.0;

/// Whether Chromium evaluates a condition to true, and whether to false. An invalid feature is neither.
/// <https://drafts.csswg.org/mediaqueries-4/#evaluating>
#[derive(Clone, Copy)]
pub struct ConditionValue {
    is_true: Truth,
    is_false: Truth,
}

impl From<Truth> for ConditionValue {
    fn from(is_true: Truth) -> Self {
        Self { is_true, is_false: !is_true }
    }
}

impl ConditionValue {
    const INVALID: Self = Self { is_true: Truth::FALSE, is_false: Truth::FALSE };
    const UNKNOWN: Self = Self { is_true: Truth::UNLIKELY, is_false: Truth::UNLIKELY };

    pub fn to_truth(self) -> Truth {
        self.is_true
    }

    fn negate(self) -> Self {
        Self { is_true: self.is_false, is_false: self.is_true }
    }

    fn and(self, other: Self) -> Self {
        Self { is_true: self.is_true.and(other.is_true), is_false: self.is_false.or(other.is_false) }
    }

    fn or(self, other: Self) -> Self {
        self.negate().and(other.negate()).negate()
    }

    fn to_estimate(self) -> Self {
        let [is_true, is_false] =
            [self.is_true, self.is_false].map(|truth| Truth::Unknown { assumed: truth.get_assumed_value() });
        Self { is_true, is_false }
    }
}

/// Evaluates the contents of parentheses or, if a name is given, the arguments of that function.
pub type LeafEvaluator<'t> = dyn FnMut(Option<&str>, &mut Parser) -> ParseResult<ConditionValue> + 't;

pub fn evaluate_condition(input: &mut Parser, evaluate_leaf: &mut LeafEvaluator) -> ParseResult<ConditionValue> {
    evaluate_operators(input, evaluate_leaf, true)
}

/// `and` and `or` cannot be mixed at one level, so the second operator is left in `input`.
fn evaluate_operators(
    input: &mut Parser,
    evaluate_leaf: &mut LeafEvaluator,
    allows_or: bool,
) -> ParseResult<ConditionValue> {
    if consume_keyword(input, "not") {
        return Ok(evaluate_in_parens(input, evaluate_leaf)?.negate());
    }
    let (mut result, mut allows_or) = (evaluate_in_parens(input, evaluate_leaf)?, allows_or);
    while consume_keyword(input, "and") {
        (result, allows_or) = (result.and(evaluate_in_parens(input, evaluate_leaf)?), false);
    }
    while allows_or && consume_keyword(input, "or") {
        result = result.or(evaluate_in_parens(input, evaluate_leaf)?);
    }
    Ok(result)
}

fn evaluate_in_parens(input: &mut Parser, evaluate_leaf: &mut LeafEvaluator) -> ParseResult<ConditionValue> {
    let function_name = match input.next()? {
        Token::ParenthesisBlock => None,
        Token::Function(name) => Some(name.to_ascii_lowercase()),
        _ => return reject_value(),
    };
    input.parse_nested_block(|input| {
        // An error token invalidates the whole condition, not only this operand.
        let start = input.state();
        input.expect_no_error_token()?;
        input.reset(&start);
        let evaluate_nested = |input: &mut Parser| {
            require_valid(function_name.is_none())
                .and_then(|()| input.parse_entirely(|input| evaluate_condition(input, evaluate_leaf)))
        };
        let result = parse_optional_value(input, evaluate_nested)
            .or_else(|| input.parse_entirely(|input| evaluate_leaf(function_name.as_deref(), input)).ok());
        value::skip_remaining_tokens(input);
        Ok(result.unwrap_or(ConditionValue::INVALID))
    })
}

/// Returns whether the media query list `list` matches, and records the devices on which the result differs.
pub fn evaluate_media_query_list(list: &str, environment: &Environment) -> Truth {
    if Parser::new(list).is_exhausted() {
        return Truth::TRUE;
    }
    let evaluate_on_device = |device: Device| evaluate_for_device(list, device).0;
    let (result, dependencies) = evaluate_for_device(list, environment.device);
    environment.add_dependencies(dependencies);
    if dependencies.intersects(Dependencies::NEARBY_BREAKPOINT | Dependencies::VIEWPORT_UNIT) {
        let differing_probes = VIEWPORT_PROBES.iter().filter(|probe| evaluate_on_device(probe.device) != result);
        environment.add_dependencies(differing_probes.map(|probe| probe.difference).collect());
    }
    if !environment.has_other_viewers || list.trim_ascii().eq_ignore_ascii_case("print") {
        return result;
    }
    let mut has_matching_device = false;
    for (device, dependency) in [
        (Device::DEFAULT, Dependencies::empty()),
        (Device::PHONE, Dependencies::PHONE),
        (Device::DARK, Dependencies::DARK_SCHEME),
        (Device::READING_PANE, Dependencies::READING_PANE),
    ] {
        let other_result = evaluate_on_device(device);
        has_matching_device |= other_result != Truth::FALSE;
        if other_result != result {
            environment.add_dependencies(dependency);
        }
    }
    // A query that matches none of these devices may match another phone or client.
    if !has_matching_device {
        environment.add_dependencies(Dependencies::PHONE);
        if environment.device.is_phone {
            return Truth::UNLIKELY;
        }
    }
    result
}

/// <https://drafts.csswg.org/mediaqueries-4/#mq-list>
fn evaluate_for_device(list: &str, device: Device) -> (Truth, Dependencies) {
    let context = ParseContext::default().with_device(device);
    let results =
        Parser::new(list).parse_comma_separated_ignoring_errors(|input| evaluate_media_query(input, device, &context));
    (results.into_iter().map(ConditionValue::to_truth).fold(Truth::FALSE, Truth::or), context.get_dependencies())
}

fn evaluate_media_query(input: &mut Parser, device: Device, context: &ParseContext) -> ParseResult<ConditionValue> {
    let evaluate_leaf: &mut LeafEvaluator = &mut |function_name, input| {
        require_valid(function_name.is_none())?;
        Ok(evaluate_feature(input, context, &|name| get_media_feature(name, device)))
    };
    if let Some(result) =
        parse_optional_value(input, |input| input.parse_entirely(|input| evaluate_condition(input, evaluate_leaf)))
    {
        return Ok(result);
    }
    let is_negated = consume_keyword(input, "not");
    let _ = is_negated || consume_keyword(input, "only");
    let media_type = input.expect_ident()?.to_ascii_lowercase();
    require_valid(!matches!(&*media_type, "not" | "only" | "and" | "or" | "layer"))?;
    let mut result = ConditionValue::from(Truth::Known(matches!(&*media_type, "all" | "screen")));
    if consume_keyword(input, "and") {
        result = result.and(evaluate_operators(input, evaluate_leaf, false)?);
    }
    Ok(if is_negated { result.negate() } else { result })
}

#[derive(Clone, Copy)]
enum FeatureValue {
    /// A size, and the function that selects its axis.
    Pixels(f32, fn(Size2D) -> f32),
    Ratio(f32),
    Number(f32),
    Integer(i32),
    /// Device pixels for each CSS pixel.
    Resolution(f32),
    /// The current keyword, and the other valid keywords separated by spaces.
    Keyword(&'static str, &'static str),
}

fn get_size_feature(name: &str, Size2D { width, height, .. }: Size2D) -> Option<FeatureValue> {
    Some(match name {
        "width" | "inline-size" => FeatureValue::Pixels(width, |size| size.width),
        "height" | "block-size" => FeatureValue::Pixels(height, |size| size.height),
        "aspect-ratio" => FeatureValue::Ratio(width / height),
        "orientation" if width > height => FeatureValue::Keyword("landscape", "portrait"),
        "orientation" => FeatureValue::Keyword("portrait", "landscape"),
        _ => return None,
    })
}

fn get_media_feature(name: &str, device: Device) -> Option<FeatureValue> {
    use FeatureValue::{Integer, Keyword, Number};
    let pixel_ratio = if device.is_phone { PHONE_PIXEL_RATIO } else { 1.0 };
    Some(match name {
        "resolution" => FeatureValue::Resolution(pixel_ratio),
        "-webkit-device-pixel-ratio" => Number(pixel_ratio),
        "-webkit-transform-3d" => Number(1.0),
        "hover" | "any-hover" if device.is_phone => Keyword("none", "hover"),
        "pointer" | "any-pointer" if device.is_phone => Keyword("coarse", "fine none"),

        "color" => Integer(8),
        "color-index" | "monochrome" => Integer(0),
        "hover" | "any-hover" => Keyword("hover", "none"),
        "pointer" | "any-pointer" => Keyword("fine", "coarse none"),
        "scripting" => Keyword("enabled", "none initial-only"),
        "update" => Keyword("fast", "slow none"),
        "overflow-block" => Keyword("scroll", "paged none"),
        "overflow-inline" => Keyword("scroll", "none"),
        "color-gamut" => Keyword("srgb", "p3 rec2020"),
        "dynamic-range" => Keyword("standard", "high"),
        "display-mode" => {
            Keyword("browser", "standalone fullscreen minimal-ui picture-in-picture window-controls-overlay tabbed")
        }
        "device-posture" => Keyword("continuous", "folded"),
        "forced-colors" => Keyword("none", "active"),
        "prefers-color-scheme" if device.prefers_dark_scheme => Keyword("dark", "light"),
        "prefers-color-scheme" => Keyword("light", "dark"),
        "prefers-contrast" => Keyword("no-preference", "more less custom"),
        "prefers-reduced-motion" | "prefers-reduced-transparency" => Keyword("no-preference", "reduce"),
        "scan" => Keyword("none", "interlace progressive"),
        "inline-size" | "block-size" | "device-inline-size" | "device-block-size" | "device-orientation" => {
            return None;
        }
        _ => {
            return get_size_feature(name.strip_prefix("device-").unwrap_or(name), device.viewport);
        }
    })
}

/// Parses a comparison operator into the ordering that it accepts, and whether it also accepts equality.
fn parse_comparison_operator(input: &mut Parser) -> ParseResult<(Ordering, bool)> {
    let ordering = match input.next()? {
        Token::Delim('<') => Ordering::Less,
        Token::Delim('>') => Ordering::Greater,
        Token::Delim('=') => return Ok((Ordering::Equal, true)),
        _ => return reject_value(),
    };
    let equals_sign =
        parse_optional_value(input, |input| require_valid(*input.next_including_whitespace()? == Token::Delim('=')));
    Ok((ordering, equals_sign.is_some()))
}

/// Compares `feature` with the next value in `input`.
fn compare_feature_value(feature: FeatureValue, input: &mut Parser, context: &ParseContext) -> ParseResult<Ordering> {
    let (actual, operand) = match feature {
        FeatureValue::Pixels(actual, get_axis) => {
            let operand = math::parse_pixels(input, context)?;
            context.add_dependencies(viewport_dependence::classify_breakpoint(
                operand,
                BREAKPOINT_TOLERANCE_PIXELS,
                get_axis,
            ));
            // Chromium compares lengths with a tolerance of one layout unit, but not with every operator.
            require_valid(operand == actual || (operand - actual).abs() > LAYOUT_UNIT_PIXELS)?;
            (actual, operand)
        }
        FeatureValue::Number(actual) => (actual, math::parse_number(input, context)?),
        FeatureValue::Integer(actual) => return Ok(actual.cmp(&input.expect_integer()?)),
        FeatureValue::Ratio(actual) => {
            let (operand, get_ratio) =
                (box_model::parse_ratio(input, context)?, |size: Size2D| size.width / size.height);
            context.add_dependencies(viewport_dependence::classify_breakpoint(
                operand,
                BREAKPOINT_TOLERANCE_RATIO,
                get_ratio,
            ));
            // Chromium's result for equal ratios depends on the operator and on rounding.
            require_valid((operand - actual).abs() > MIN_RATIO_DIFFERENCE)?;
            (actual, operand)
        }
        FeatureValue::Resolution(pixel_ratio) => {
            let Token::Dimension { value: value @ 0.0.., unit, .. } = input.next()? else { return reject_value() };
            (
                pixel_ratio
                    * value::look_up_keyword(unit, &[("dppx", 1.0), ("x", 1.0), ("dpi", math::PIXELS_PER_INCH)])?,
                *value,
            )
        }
        FeatureValue::Keyword(actual, other_keywords) => {
            let operand = input.expect_ident()?.to_ascii_lowercase();
            require_valid(operand == actual || other_keywords.split(' ').any(|other| other == operand))?;
            return Ok(actual.cmp(&operand));
        }
    };
    actual.partial_cmp(&operand).map_or_else(reject_value, Ok)
}

/// Evaluates a feature test. A test that cannot be parsed is unknown, unless it is a known way to target other browsers.
fn evaluate_feature(
    input: &mut Parser,
    context: &ParseContext,
    get_feature: &dyn Fn(&str) -> Option<FeatureValue>,
) -> ConditionValue {
    const FOREIGN_FEATURES: &[&str] =
        &["device-pixel-ratio", "inverted-colors", "transform-3d", "prefers-reduced-data"];
    let text = value::consume_remaining_tokens(input);
    let name = text.split(':').next().unwrap_or_default().trim_ascii();
    let name = name.strip_prefix("min-").or_else(|| name.strip_prefix("max-")).unwrap_or(name);
    match value::parse_entire_text(text, |input| compare_feature(input, context, get_feature)) {
        // The glyph metrics that these units refer to are approximated.
        Ok(is_true) if has_glyph_relative_unit(text) => Truth::Unknown { assumed: is_true }.into(),
        Ok(is_true) => Truth::Known(is_true).into(),
        Err(_) if has_foreign_prefix(name) || FOREIGN_FEATURES.contains(&name) => ConditionValue::INVALID,
        Err(_) if ["\\0", "\\9"].iter().any(|hack| text.trim_ascii_end().ends_with(hack)) => ConditionValue::INVALID,
        Err(_) => ConditionValue::UNKNOWN,
    }
}

fn has_glyph_relative_unit(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    text.contains('\\')
        || text
            .split(|character: char| !character.is_ascii_alphabetic())
            .any(|word| matches!(word.strip_prefix('r').unwrap_or(word), "ex" | "ch" | "cap" | "ic" | "lh"))
}

fn compare_feature(
    input: &mut Parser,
    context: &ParseContext,
    get_feature: &dyn Fn(&str) -> Option<FeatureValue>,
) -> ParseResult<bool> {
    // In `400px < width`, the feature name determines how to parse the value that precedes it.
    let start = input.state();
    let name = loop {
        if let Token::Ident(name) = input.next()? {
            break name.to_ascii_lowercase();
        }
    };
    type OrderingPredicate = fn(Ordering) -> bool;
    let range_prefixes: [(&str, OrderingPredicate); 2] = [("min-", Ordering::is_ge), ("max-", Ordering::is_le)];
    let range_prefix =
        range_prefixes.into_iter().find(|(prefix, _)| name.trim_start_matches("-webkit-").starts_with(prefix));
    require_valid(!name.contains("--"))?;
    let feature = get_feature(&range_prefix.map_or(name.clone(), |(prefix, _)| name.replacen(prefix, "", 1)))
        .map_or_else(reject_value, Ok)?;
    input.reset(&start);

    let is_discrete = matches!(feature, FeatureValue::Keyword(..)) || name.ends_with("3d");
    let satisfies_operator = |(expected, accepts_equal): (Ordering, bool), actual: Ordering| {
        actual == expected || accepts_equal && actual.is_eq()
    };
    let mut left_comparison = None;
    if !consume_keyword(input, &name) {
        let ordering = compare_feature_value(feature, input, context)?.reverse();
        left_comparison = Some((parse_comparison_operator(input)?, ordering));
        input.expect_ident_matching(&name)?;
    } else if input.try_parse(Parser::expect_colon).is_ok() {
        require_valid(range_prefix.is_none() || !is_discrete)?;
        let predicate = range_prefix.map_or(Ordering::is_eq as OrderingPredicate, |(_, predicate)| predicate);
        return Ok(predicate(compare_feature_value(feature, input, context)?));
    }
    require_valid(range_prefix.is_none() && (!is_discrete || left_comparison.is_none() && input.is_exhausted()))?;
    let left_result = left_comparison.map(|(operator, ordering)| satisfies_operator(operator, ordering));
    if !input.is_exhausted() {
        let operator = parse_comparison_operator(input)?;
        require_valid(left_comparison.is_none_or(|((direction, _), _)| direction == operator.0 && direction.is_ne()))?;
        return Ok(
            satisfies_operator(operator, compare_feature_value(feature, input, context)?) && left_result != Some(false)
        );
    }
    Ok(left_result.unwrap_or(match feature {
        FeatureValue::Pixels(value, _) | FeatureValue::Ratio(value) | FeatureValue::Number(value) => value != 0.0,
        FeatureValue::Integer(value) => value != 0,
        FeatureValue::Resolution(_) => true,
        FeatureValue::Keyword(keyword, _) => !matches!(keyword, "none" | "no-preference"),
    }))
}

/// An element that `@container` rules can query.
pub struct QueryContainer {
    pub parent_index: Option<u32>,
    pub names: value::SharedList<Box<str>>,
    /// Width and height, estimated from styles without layout. `None` if it is not a size container.
    pub size: Option<Size2D>,
    /// Whether the style alone determines the width.
    pub is_width_exact: bool,
}

/// Evaluates the `prelude` of an `@container` rule. `containers` is ordered from the nearest ancestor outward.
/// `evaluate_variable` tests whether a custom property of the parent is set and, if one is given, has a value.
pub fn evaluate_container_condition<'c>(
    prelude: &str,
    containers: impl Iterator<Item = &'c QueryContainer> + Clone,
    evaluate_variable: &mut dyn FnMut(&str, Option<&str>) -> Truth,
) -> Truth {
    let evaluate_query = |input: &mut Parser| {
        let name = parse_optional_value(input, |input| {
            let name = input.expect_ident()?.to_string();
            require_valid(!name.eq_ignore_ascii_case("not")).map(|()| name)
        });
        let has_matching_name = |container: &&QueryContainer| {
            name.as_ref().is_none_or(|name| {
                value::get_list_items(&container.names).iter().any(|container_name| **container_name == **name)
            })
        };
        let mut candidates = containers.clone().filter(has_matching_name).peekable();
        require_valid(name.is_none() || candidates.peek().is_some())?;
        if name.is_some() && input.is_exhausted() {
            return Ok(Truth::TRUE);
        }
        let size_container = candidates.find_map(|container| Some((container.size?, container.is_width_exact)));
        let (mut has_size_query, mut has_style_query) = (false, false);
        let mut evaluate_leaf = |function_name: Option<&str>, input: &mut Parser| match (function_name, size_container)
        {
            (None, None) => {
                has_size_query = true;
                reject_value()
            }
            (None, Some((size, is_width_exact))) => {
                let (context, is_exact) = (ParseContext::default(), std::cell::Cell::new(is_width_exact));
                has_size_query = true;
                let result = evaluate_feature(input, &context, &|name| {
                    is_exact.set(is_exact.get() && matches!(name, "width" | "inline-size"));
                    get_size_feature(name, size)
                });
                Ok(if is_exact.get() && !context.is_context_dependent() { result } else { result.to_estimate() })
            }
            (Some("style"), _) => {
                has_style_query = true;
                let text = value::consume_remaining_tokens(input);
                let result = value::parse_entire_text(text, |input| {
                    let variable_name = input.expect_ident_cloned()?;
                    require_valid(is_custom_property_name(&variable_name))?;
                    let expected =
                        input.try_parse(Parser::expect_colon).ok().map(|()| value::consume_remaining_tokens(input));
                    require_valid(expected.and_then(CssWideKeyword::from_text).is_none())?;
                    Ok(evaluate_variable(&variable_name, expected))
                });
                Ok(result.map_or(ConditionValue::UNKNOWN, ConditionValue::from))
            }
            _ => {
                value::skip_remaining_tokens(input);
                Ok(ConditionValue::UNKNOWN)
            }
        };
        // Any feature can select another container or none, so one unknown operand makes the whole query unknown.
        let mut has_unknown_operand = false;
        let result = evaluate_condition(input, &mut |function_name, input| {
            evaluate_leaf(function_name, input)
                .inspect(|operand| has_unknown_operand |= operand.is_true.is_unknown() || operand.is_false.is_unknown())
        })?;
        // A name or a size feature can select an ancestor other than the parent for a style query.
        let is_exact = !has_unknown_operand && (!has_style_query || name.is_none() && !has_size_query);
        Ok(if is_exact { result } else { result.to_estimate() }.to_truth())
    };
    let results = Parser::new(prelude).parse_comma_separated_ignoring_errors(evaluate_query);
    let result = results.into_iter().fold(Truth::FALSE, Truth::or);
    // One invalid query invalidates a whole list, and the syntax is not checked in full.
    let is_list = super::scan::find_top_level_delimiter(prelude, [b','; 2]) < prelude.len();
    if is_list { result.and(Truth::LIKELY) } else { result }
}

/// Compares the `actual` value of an unregistered custom property with the `expected` value of a style query.
pub fn compare_variable_values(actual: &str, expected: &str) -> Truth {
    let is_single_word = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    let (actual, expected) = (actual.trim_ascii(), expected.trim_ascii());
    if is_single_word(actual) && is_single_word(expected) {
        Truth::Known(actual == expected)
    } else {
        Truth::Unknown { assumed: actual == expected }
    }
}
