//! Finds syntax with which HTML or Markdown can hide text, in a string whose format is unknown.

use std::sync::LazyLock;

use clearwell_html::{Tag, Token, read_next_token};
use clearwell_types::{SpanRole, Text};
use regex::Regex;

/// Attributes that can hide an element's content without a style sheet.
const HIDING_ATTRIBUTES: [&str; 5] = ["hidden", "style", "popover", "color", "bgcolor"];
/// Elements that hide the remaining text if they are never closed.
const UNRENDERED_ELEMENTS: [&str; 3] = ["script", "style", "template"];
/// A tag with more words than this can carry a sentence in its attributes.
const MAX_TAG_WORDS: usize = 8;
/// The length of an XML declaration with a version, an encoding and `standalone`.
const MAX_XML_DECLARATION_BYTES: usize = 64;

/// Whether an HTML viewer could hide part of `text`. Formatting tags, and bare tags as in `Vec<T>`, hide nothing.
pub(crate) fn has_hiding_html(text: &str) -> bool {
    let mut remainder = text;
    while let Some(offset) = memchr::memchr(b'<', remainder.as_bytes()) {
        let (token, length) = read_next_token(&remainder[offset..]);
        let is_hiding_token = match token {
            Token::Text(_) => false,
            Token::Comment { .. } => is_hiding_comment(&remainder[offset..offset + length]),
            Token::Tag(tag) => is_hiding_tag(tag),
        };
        if is_hiding_token {
            return true;
        }
        remainder = &remainder[offset + length..];
    }
    false
}

fn is_hiding_comment(source: &str) -> bool {
    let is_declaration = source.eq_ignore_ascii_case("<!doctype html>")
        || source.starts_with("<?xml version=") && source.len() <= MAX_XML_DECLARATION_BYTES;
    // An unterminated `</3` or `<?` is punctuation in prose.
    source.starts_with("<!--") || source.ends_with('>') && source.contains(char::is_alphabetic) && !is_declaration
}

fn is_hiding_tag(tag: Tag) -> bool {
    // An unterminated `a<b` is a comparison, unless an attribute value has consumed later tags.
    if !tag.source.contains('>') {
        return false;
    }
    tag.has_any_name(&UNRENDERED_ELEMENTS)
        || tag.is_end_tag && tag.is_html_element() && !tag.is_formatting_element()
        || tag
            .iter_attributes()
            .any(|(name, _)| HIDING_ATTRIBUTES.iter().any(|known_name| name.eq_ignore_ascii_case(known_name)))
        || tag.source.split_whitespace().nth(MAX_TAG_WORDS).is_some()
}

/// Whether `text` has hiding syntax that occurs only in Markdown: an image, a link with a title, a link reference
/// definition with a title, or a footnote definition.
pub(crate) fn has_hiding_markdown(text: &str) -> bool {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        let patterns = [
            r"(?:^|[ \t\[(])!\[[^\[\]\n]*\]\(",
            r#"\]\([^ ()\n]+ +["']"#,
            r#"^\[[^\[\]\n]+\]: *(?:#|<>|https?://[^ \n]+) +["'(]"#,
            r"^\[\^[^\[\] \n]+\]: ",
        ];
        Regex::new(&format!("(?m){}", patterns.join("|"))).expect("a valid pattern")
    });
    (text.contains("](") || text.contains("]:")) && PATTERN.is_match(text)
}

/// Whether `text` has a Markdown link whose target is a URL, an absolute path or a fragment.
pub(super) fn has_markdown_link(text: &str) -> bool {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\]\(<?(?:(?i-u:https?://|mailto:)|[/#])").expect("a valid pattern"));
    PATTERN.is_match(text)
}

/// Whether `text` may have a Markdown link, image, definition, table or formula. An HTML viewer displays their source.
pub(crate) fn has_markdown_syntax(text: &str) -> bool {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        let patterns = [
            r"\]\(|(?:^|[^<])!\[",
            r"^[ \t>*+0-9.)-]*\[[^\[\]]+\]:",
            r"^[ \t>|:-]*(?:-[ :]*\||\|[ :]*-|:-|-:)[ \t\r|:-]*$",
            r"\$[^$]*\\[a-z][^$]*\$",
        ];
        Regex::new(&format!("(?m){}", patterns.join("|"))).expect("a valid pattern")
    });
    PATTERN.is_match(text)
}

/// Marks the targets of links in Slack's or Discord's syntax as viewer-dependent.
pub(crate) fn mark_chat_link_targets(text: &mut Text) {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"<(?:[a-z]+:|[@#!])[^ \n<>|]+\||\]\(<?https?://[^ \n]+").expect("a valid pattern")
    });
    let ranges: Vec<_> = PATTERN.find_iter(text).map(|target| target.range()).collect();
    ranges.into_iter().for_each(|range| text.mark_span(range, SpanRole::ViewerDependent));
}

/// Whether `text` may have a tag, a link, a definition, a table, a fence or a formula. Without one, Markdown hides nothing.
pub(super) fn may_contain_markup(text: &str) -> bool {
    let bytes = text.as_bytes();
    let has_inline_markup = memchr::memchr2_iter(b'<', b']', bytes).any(|offset| match bytes[offset..] {
        [b'<', next_byte, ..] => next_byte.is_ascii_alphabetic() || b"!?/".contains(&next_byte),
        [b']', b'(' | b':', ..] => true,
        _ => false,
    });
    let has_block_markup = || {
        memchr::memchr3(b'|', b'`', b'~', bytes).is_some()
            && text.contains('\n')
            && (text.contains('|') && text.contains('-') || text.contains("```") || text.contains("~~~"))
    };
    has_inline_markup || has_block_markup() || text.contains('$') && text.contains(['\\', '%'])
}
