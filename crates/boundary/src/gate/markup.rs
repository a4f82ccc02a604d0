//! Detects raw HTML that can affect content beyond its own line.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::outline::MarkdownOutline;

/// Matches a tag without attributes that only formats text or is not an HTML element, such as `<T>`.
static INERT_TAG_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^</?((?i-u:b|br|code|em|i|kbd|mark|samp|strong|sub|sup|u|var|wbr)|[CDEFGHJ-ORTV-Z]) ?/?>$")
        .expect("a valid pattern")
});

/// Matches elements and event handler attributes that a browser executes or applies without displaying them.
static ACTIVE_CONTENT_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i-u)<(script|style|link|base|meta|iframe|object|embed)[\s/>]|[\s/"']on[a-z]+\s*="#)
        .expect("a valid pattern")
});

/// Matches exactly one complete comment, `<img>` tag or `<a>` start or end tag.
static SELF_CONTAINED_HTML_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    let value_pattern = r#"("[^"<>]*"|[^\s"'<>]+)"#;
    let tag_pattern =
        format!(r"<!--[^<>]*-->|<img(\s+[a-z]+={value_pattern})*\s*/?>|<a(\s+(href|id|name)={value_pattern})*>|</a>");
    Regex::new(&format!(r"^\s*({tag_pattern})\s*$")).expect("a valid pattern")
});

/// Returns whether no HTML fragment in `outline` can hide content outside itself.
pub(super) fn has_only_self_contained_html(outline: &MarkdownOutline) -> bool {
    collect_structural_html(outline).iter().all(|(html, _)| SELF_CONTAINED_HTML_PATTERN.is_match(html))
}

/// Returns each HTML fragment that is not an inert tag, with its line. One unclosed tag in a heading can hide all
/// subsequent content.
pub(super) fn collect_structural_html<'a>(outline: &'a MarkdownOutline) -> Vec<(&'a str, usize)> {
    outline
        .html_fragments
        .iter()
        .filter(|(html, _)| !INERT_TAG_PATTERN.is_match(html))
        .map(|(html, line_index)| (html.as_str(), *line_index))
        .collect()
}

/// Returns the first line of each HTML fragment in `new` that contains active content and is not in `old`.
pub(super) fn find_new_active_content(old: &MarkdownOutline, new: &MarkdownOutline) -> Vec<usize> {
    let old_fragments: HashSet<_> = old.html_fragments.iter().map(|(html, _)| html).collect();
    new.html_fragments
        .iter()
        .filter(|(html, _)| !old_fragments.contains(html) && ACTIVE_CONTENT_PATTERN.is_match(html))
        .map(|(_, line_index)| *line_index)
        .collect()
}
