//! The CSS that all mail clients with style sheets apply, and the selectors that match only in a particular client.

use std::sync::LazyLock;

use cssparser::{Parser, Token};
use regex::Regex;

use super::scan;

/// Matches the wrappers that clients put around a message: those of Gmail, Outlook.com, Apple Mail, Thunderbird and
/// Yahoo. An attribute selector can match any wrapper.
static CLIENT_WRAPPER_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"(?i-u)\[|\bu\s*[+~]|[.#](?:ExternalClass|ReadMsgBody|MessageViewBody|MessageWebViewDiv|Singleton|outlook",
        r"|moz-|apple-|x_|yiv|gmail|a3s|ii\b|gt\b)"
    ))
    .expect("CLIENT_WRAPPER_PATTERN is a valid regex")
});

/// Whether the at-rule is an `@media` rule that tests only the media type and width limits, or cannot affect visibility.
pub fn is_subset_at_rule(name: &str, prelude: &str) -> bool {
    name == "media" && is_subset_media_query(prelude) || matches!(name, "font-face" | "page" | "list")
}

pub fn is_subset_media_query(query: &str) -> bool {
    const FEATURES: [&str; 4] = ["min-width", "max-width", "min-device-width", "max-device-width"];
    query.split('(').skip(1).all(|test| {
        test.split_once(':')
            .is_some_and(|(name, _)| FEATURES.iter().any(|feature| feature.eq_ignore_ascii_case(name.trim_ascii())))
    })
}

/// Whether `selectors` has only type, class and id selectors, with descendant and child combinators.
pub fn is_subset_selector_list(selectors: &str) -> bool {
    !selectors.contains([':', '[', '+', '~', '|', '&', '\\'])
}

/// Whether `value` has no escapes, no recent keyword or color notation, and only functions of CSS 2 and gradients.
pub fn is_subset_value(value: &str) -> bool {
    const FUNCTIONS: [&str; 6] = ["rgb", "rgba", "url", "rect", "linear-gradient", "radial-gradient"];
    const RECENT_KEYWORDS: [&str; 7] =
        ["contents", "flow-root", "grid", "unset", "revert", "revert-layer", "revert-rule"];
    let word = value.trim_ascii();
    let is_hex_color_with_alpha = word.starts_with('#') && matches!(word.len(), 5 | 9) && !word.contains(' ');
    !is_hex_color_with_alpha
        && !RECENT_KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(word))
        && !value.contains('\\')
        && value.match_indices('(').all(|(offset, _)| {
            let name_length = value[..offset].bytes().rev().take_while(|&byte| scan::is_name_byte(byte)).count();
            let name = &value.as_bytes()[offset - name_length..offset];
            FUNCTIONS.iter().any(|function| function.as_bytes().eq_ignore_ascii_case(name))
        })
}

/// Whether `value` has only the units of CSS 2, and none of the later keywords that older mail clients ignore.
pub fn is_legacy_value(value: &str) -> bool {
    const UNITS: [&str; 8] = ["px", "pt", "em", "ex", "pc", "in", "cm", "mm"];
    const LATER_KEYWORDS: [&str; 4] = ["initial", "flex", "inline-flex", "rebeccapurple"];
    let mut input = Parser::new(value);
    std::iter::from_fn(|| input.next().ok().cloned()).all(|token| match token {
        Token::Dimension { unit, .. } => UNITS.iter().any(|legacy_unit| legacy_unit.eq_ignore_ascii_case(&unit)),
        Token::Ident(name) => !LATER_KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(&name)),
        _ => true,
    })
}

/// Returns `selectors` as if every client's wrapper were present, or `None` if no selector requires one.
pub fn assume_client_wrappers(selectors: &str) -> Option<String> {
    let (mut remainder, mut added_selectors) = (selectors, String::new());
    while CLIENT_WRAPPER_PATTERN.is_match(remainder) {
        let end = scan::find_top_level_delimiter(remainder, [b','; 2]).min(remainder.len());
        let selector = remainder[..end].trim_ascii();
        if let Some((ancestors, subject)) = selector.rsplit_once([' ', '\t', '\n', '>', '+', '~'])
            && CLIENT_WRAPPER_PATTERN.is_match(&selector[..=ancestors.len()])
        {
            // `:is()` has the specificity of its most specific argument, and ignores an invalid one.
            added_selectors.extend([",:is(", selector, ",", subject, ")"]);
        }
        remainder = remainder.get(end + 1..).unwrap_or_default();
    }
    (!added_selectors.is_empty()).then(|| format!("{selectors}{added_selectors}"))
}
