//! Renders a message with the conditional comments and `mso-` properties that Outlook for Windows applies.

use std::sync::LazyLock;

use clearwell_types::Refusal;
use html5ever::local_name;
use regex::Regex;

use super::{Renderer, Rendering};
use crate::certainty::Estimates;
use crate::document_index::DocumentIndex;
use crate::dom::{Dom, Element};
use crate::environment::{CssSupport, Device};
use crate::parse;

/// The version of Office that Outlook 2016 and later report.
const OFFICE_VERSION: u32 = 16;

/// Matches the start or end marker of a conditional comment, or a property that only Outlook applies.
static OUTLOOK_SYNTAX_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"(?i-u)<!(?:--)?\s*\[\s*if(?<condition>[ -\\^-~\s]{0,200})\](?:--)?>",
        r"|(?<end>(?:<!--\s*)?<!(?:--)?\s*\[\s*endif\s*\](?:--)?>)",
        r"|(?<hide>mso-hide\s*:\s*(?:all|screen)(?:\s*!important)?)",
        r"|(?<font_size>mso-ansi-font-size)|mso-color-alt|mso-style-textfill-fill-color",
    ))
    .expect("OUTLOOK_SYNTAX_PATTERN is a valid regex")
});

/// Matches the syntax that can hide text in Outlook and that `resolve_outlook_syntax` leaves in place.
static UNRESOLVED_PROPERTY_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)mso-(?:hide\s*(?:/|:\s*[a-mo-z/\\&])|element\s*:\s*comment|style-textfill-fill-alpha\s*:\s*0)")
        .expect("UNRESOLVED_PROPERTY_PATTERN is a valid regex")
});

/// Whether Outlook shows all visible text of `rendering`, the default rendering of `html`.
pub fn is_all_text_legible(
    html: &str,
    renderer: &Renderer,
    rendering: &Rendering,
    estimates: &Estimates,
) -> Result<bool, Refusal> {
    let Some(outlook_html) = resolve_outlook_syntax(html) else { return Ok(false) };
    if outlook_html == html {
        return Ok(!has_unresolved_syntax(renderer.dom));
    }
    let mut dom = parse::parse_document(&outlook_html, true, renderer.options.budget)?;
    if has_unresolved_syntax(&dom) {
        return Ok(false);
    }
    let document_index = &DocumentIndex::from_dom(&dom);
    let &Renderer { base_url, has_scripts, options, .. } = renderer;
    let outlook_rendering = Renderer { dom: &mut dom, document_index, base_url, has_scripts, options }.render_page(
        Device::DEFAULT,
        CssSupport::Full,
        estimates,
    )?;
    // The two DOMs have different nodes, so words are matched by their order.
    let mut outlook_words = iter_visible_words(&outlook_rendering);
    Ok(iter_visible_words(rendering).all(|word| outlook_words.any(|outlook_word| outlook_word == word)))
}

fn iter_visible_words(rendering: &Rendering) -> impl Iterator<Item = &str> {
    let texts = rendering.frames.entries.iter().filter(|frame| frame.is_visible_text());
    texts.flat_map(|frame| frame.text.split_whitespace())
}

fn has_unresolved_syntax(dom: &Dom) -> bool {
    dom.iter_nodes().any(|(id, _)| {
        dom.get_element(id).is_some_and(|element| {
            element.get_attribute(&local_name!("style")).is_some_and(|css| UNRESOLVED_PROPERTY_PATTERN.is_match(css))
                || is_painted_vml_shape(element)
                || element.name == local_name!("style") && UNRESOLVED_PROPERTY_PATTERN.is_match(&dom.get_child_text(id))
        })
    })
}

/// Whether `element` is a VML shape that could cover text or be its background.
fn is_painted_vml_shape(element: &Element) -> bool {
    let has_position_property = |css: &str| css.to_ascii_lowercase().contains("position");
    element.name.starts_with("v:")
        && (&*element.name == "v:fill"
            || element.attributes.iter().any(|attribute| &*attribute.name.local == "fillcolor")
            || element.get_attribute(&local_name!("style")).is_some_and(has_position_property))
}

/// Returns standard HTML that renders as `html` does in Outlook, or `None` if a condition depends on Outlook's version
/// or is unknown.
fn resolve_outlook_syntax(html: &str) -> Option<String> {
    let (mut output, mut copied_offset) = (String::with_capacity(html.len()), 0);
    // The number of open conditions, from the outermost false one inwards.
    let mut skipped_depth = 0usize;
    for captures in OUTLOOK_SYNTAX_PATTERN.captures_iter(html) {
        let (range, is_copying) = (captures.get_match().range(), skipped_depth == 0);
        let replacement = if let Some(condition) = captures.name("condition") {
            skipped_depth += usize::from(!is_copying || !evaluate_condition(condition.as_str())?);
            ""
        } else if captures.name("end").is_some() {
            skipped_depth = skipped_depth.saturating_sub(1);
            ""
        } else if captures.name("hide").is_some() {
            "display:none!important"
        } else if captures.name("font_size").is_some() {
            "font-size"
        } else {
            "color"
        };
        if is_copying {
            output.extend([&html[copied_offset..range.start], replacement]);
        }
        copied_offset = range.end;
    }
    output.extend((skipped_depth == 0).then(|| &html[copied_offset..]));
    Some(output)
}

/// Evaluates a condition such as `(gte mso 9)|(IE)`. Negated groups and mixed operators are not supported.
fn evaluate_condition(condition: &str) -> Option<bool> {
    let condition = condition.to_ascii_lowercase();
    let is_conjunction = condition.contains('&');
    if condition.contains('|') && is_conjunction || condition.contains(['&', '|']) && has_negated_group(&condition) {
        return None;
    }
    condition.split(['&', '|']).try_fold(is_conjunction, |result, term| {
        let value = evaluate_term(term)?;
        Some(if is_conjunction { result && value } else { result || value })
    })
}

fn has_negated_group(condition: &str) -> bool {
    condition.split('!').skip(1).any(|operand| operand.trim_ascii_start().starts_with('('))
}

fn evaluate_term(term: &str) -> Option<bool> {
    /// Outlook 2007 was the first to render with Word.
    const OLDEST_OFFICE_VERSION: u32 = 12;
    let words: Vec<_> = term.split(['(', ')', '!', ' ']).filter(|word| !word.is_empty()).collect();
    let value = match words[..] {
        ["mso" | "vml" | "true"] | ["gte", "vml", "1"] => true,
        ["false" | "ie"] | ["ie", _] | [_, "ie", _] => false,
        [feature] if feature.starts_with("support") => true,
        [operator, "mso", version] => {
            let version: u32 = version.parse().ok()?;
            let compare_version = |actual: u32| match operator {
                "gte" => Some(actual >= version),
                "gt" => Some(actual > version),
                "lte" => Some(actual <= version),
                "lt" => Some(actual < version),
                _ => None,
            };
            compare_version(OFFICE_VERSION).filter(|&result| compare_version(OLDEST_OFFICE_VERSION) == Some(result))?
        }
        _ => return None,
    };
    Some(value == term.matches('!').count().is_multiple_of(2))
}
