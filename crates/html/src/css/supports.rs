//! Evaluates `@supports` conditions. <https://drafts.csswg.org/css-conditional-3/#at-supports>

use selectors::parser::ParseRelative;

use super::check_declaration;
use super::condition::{ConditionValue, LeafEvaluator, evaluate_condition};
use super::property::Property;
use super::pseudo::has_foreign_prefix;
use super::scan;
use super::selector::Namespaces;
use super::truth::Truth;
use super::value;

/// The feature tests of common frameworks, with `+` for a space. Chromium supports each one.
const SUPPORTED_DECLARATIONS: &str = "object-fit:cover object-fit:contain appearance:none -webkit-appearance:none \
    mask-image:none -webkit-mask-image:none background-clip:text -webkit-background-clip:text text-wrap:balance \
    text-wrap:pretty hyphens:auto scroll-behavior:smooth scrollbar-width:thin scrollbar-width:none scrollbar-width:auto \
    scrollbar-color:auto scrollbar-gutter:stable font-variation-settings:normal grid-template-columns:subgrid \
    grid-template-rows:subgrid grid-area:auto contain:paint contain-intrinsic-size:1px flex-wrap:wrap \
    -webkit-line-clamp:1 -webkit-line-clamp:2 -webkit-line-clamp:3 animation-timeline:scroll() animation-timeline:view() \
    background-image:linear-gradient(in+lab,red,red) overflow-wrap:anywhere inset-inline-start:0 margin-inline-start:0";

pub fn evaluate_supports_condition(condition: &str) -> Truth {
    let evaluate_leaf: &mut LeafEvaluator = &mut |function_name, input| {
        let text = scan::skip_trivia(value::consume_remaining_tokens(input));
        Ok(ConditionValue::from(match function_name {
            None => evaluate_declaration(text),
            Some("selector") => evaluate_selector(text),
            Some("font-format") if matches!(text, "woff" | "woff2" | "truetype" | "opentype") => Truth::TRUE,
            Some("font-tech" | "font-format" | "at-rule" | "named-feature") => Truth::LIKELY,
            Some(_) => Truth::UNLIKELY,
        }))
    };
    value::parse_entire_text(condition, |input| evaluate_condition(input, evaluate_leaf))
        .map_or(Truth::FALSE, ConditionValue::to_truth)
}

fn evaluate_selector(text: &str) -> Truth {
    let parsed_selectors = Namespaces::default().parse_strict_selector_list(text, ParseRelative::No);
    // Unlike a style rule, `selector()` rejects a `-webkit-` pseudo-element that Chromium does not implement.
    let has_verifiable_syntax = !text.contains('\\') && !text.to_ascii_lowercase().contains("::-webkit-")
        || matches!(text.trim(), "::-webkit-scrollbar" | "::-webkit-scrollbar-thumb");
    match parsed_selectors.list {
        Some(list) if list.len() == 1 && has_verifiable_syntax => parsed_selectors.validity,
        Some(list) if list.len() == 1 => Truth::UNLIKELY,
        Some(_) => Truth::FALSE,
        None => parsed_selectors.validity,
    }
}

fn evaluate_declaration(text: &str) -> Truth {
    let Some((name, value)) = scan::split_declaration(text) else { return Truth::FALSE };
    let (name, value) = (name.to_ascii_lowercase(), value.trim_ascii());
    // The `-webkit-` properties that Chromium lacks are Safari's, and it will not add them.
    let is_foreign_property = has_foreign_prefix(&name)
        || name.starts_with("-webkit-")
        || matches!(&*name, "margin-trim" | "hanging-punctuation");
    if !name.starts_with("--") && !is_foreign_property && Property::from_name(&name).is_none() {
        return Truth::UNLIKELY;
    }
    let compact_declaration = format!("{name}:{}", value.replace(", ", ",").replace(' ', "+"));
    if !value.contains('+')
        && SUPPORTED_DECLARATIONS.split_ascii_whitespace().any(|declaration| declaration == compact_declaration)
    {
        return Truth::TRUE;
    }
    let result = if value.contains('!') { None } else { check_declaration(&name, value) };
    result.map_or(Truth::LIKELY, Truth::Known)
}
