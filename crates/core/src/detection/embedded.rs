//! Detects the format of a string in a tool result or in JSON, where no content type is declared.

use std::sync::LazyLock;

use clearwell_html::{Tag, contains_html};
use regex::{Captures, Regex};
use serde::de::IgnoredAny;

use super::hiding::{has_hiding_html, has_hiding_markdown, has_markdown_link, may_contain_markup};

/// The maximum nesting depth of documents embedded in strings, such as JSON in a JSON string.
pub(crate) const MAX_EMBEDDING_DEPTH: usize = 8;

/// The detected format of a string.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum EmbeddedFormat {
    /// Text without markup.
    Text,
    /// Source code, XML or a log that must stay byte for byte, but of which an HTML or Markdown viewer might hide a part.
    Ambiguous,
    /// JSON or JSON Lines, whose strings may contain any format.
    Json,
    /// A complete HTML document that starts at this byte offset, for example after "HTTP 503: ".
    HtmlDocument(usize),
    /// An HTML fragment.
    HtmlFragment,
    /// Markdown, or prose that contains HTML.
    Markdown,
}

/// Returns the format of `text`.
pub(crate) fn detect_embedded_format(text: &str) -> EmbeddedFormat {
    let trimmed_text = text.trim();
    let has_markup = may_contain_markup(text);
    if (has_markup || text.contains('\\')) && is_json_sequence(text) {
        return EmbeddedFormat::Json;
    }
    if !has_markup {
        return EmbeddedFormat::Text;
    }
    if let Some(start) = text.contains('<').then(|| find_document_start(text)).flatten() {
        // An element that opens before the document can hide all of it.
        return EmbeddedFormat::HtmlDocument(if has_hiding_html(&text[..start]) { 0 } else { start });
    }
    if !contains_html(text) {
        let is_markdown = (has_hiding_markdown(text) || has_markdown_link(text)) && !is_source_code(text);
        return if is_markdown { EmbeddedFormat::Markdown } else { EmbeddedFormat::Ambiguous };
    }
    match parse_root_tag(trimmed_text) {
        Some(tag) if is_xml(tag, trimmed_text) => EmbeddedFormat::Ambiguous,
        None if trimmed_text.starts_with("<?") => EmbeddedFormat::Ambiguous,
        _ if is_source_code(text) => EmbeddedFormat::Ambiguous,
        Some(_) if trimmed_text.ends_with('>') && !has_markdown_blocks(text) => EmbeddedFormat::HtmlFragment,
        _ => EmbeddedFormat::Markdown,
    }
}

/// Returns `text` with its escapes decoded, if it is XML or contains JSON whose strings may have markup. This covers JSON
/// that cannot be parsed, because it is truncated or follows other text.
pub(crate) fn decode_escaped_markup(text: &str) -> Option<String> {
    static ESCAPE_PATTERN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"\\+(?:u00([2-7][0-9A-Fa-f])|(n)|["/])"#).expect("a valid pattern"));
    let decode_escape = |escape: &Captures| match escape.get(1) {
        Some(digits) => char::from(u8::from_str_radix(digits.as_str(), 16).unwrap_or(b' ')).to_string(),
        None if escape.get(2).is_some() => "\n".to_owned(),
        None => escape[0].trim_start_matches('\\').to_owned(),
    };
    let decoded_text = if text.contains('\\') && (text.contains("\":") || text.starts_with('"') || text.contains("[\""))
    {
        ESCAPE_PATTERN.replace_all(text, decode_escape)
    } else if text.trim_start().starts_with('<') && text.contains('&') {
        html_escape::decode_html_entities(text)
    } else {
        return None;
    };
    (decoded_text != text && may_contain_markup(&decoded_text)).then(|| decoded_text.into_owned())
}

/// Whether `text` is a JSON object or array.
pub(crate) fn is_json_container(text: &str) -> bool {
    text.trim_start().starts_with(['{', '[']) && serde_json::from_str::<IgnoredAny>(text).is_ok()
}

/// Whether `text` is a JSON object or array, optionally followed by more values as in JSON Lines.
fn is_json_sequence(text: &str) -> bool {
    text.trim_start().starts_with(['{', '['])
        && serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>().all(|value| value.is_ok())
}

/// Whether `text` has a Markdown fence or heading, or Markdown syntax that hides text.
pub(super) fn has_markdown_blocks(text: &str) -> bool {
    text.lines().any(|line| ["```", "~~~", "# ", "## ", "### "].iter().any(|prefix| line.starts_with(prefix)))
        || has_hiding_markdown(text)
}

/// Returns the byte offset of a complete HTML document in `text`, unless it is quoted in code.
fn find_document_start(text: &str) -> Option<usize> {
    static START_PATTERN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i-u)<!doctype\s+html|<html[\s>]").expect("a valid pattern"));
    static END_PATTERN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i-u)</(html|body|head)\s*>").expect("a valid pattern"));
    let start = START_PATTERN.find(text)?.start();
    let prefix = text[..start].trim();
    if prefix.is_empty() || prefix.starts_with("<?xml") && prefix.matches('<').count() == 1 {
        return Some(0);
    }
    let is_quoted = prefix.ends_with(['"', '\'', '`', '(', '=', '\\']) || prefix.matches("```").count() % 2 == 1;
    let is_inside_xml = prefix.starts_with('<') && !prefix.starts_with("<!--");
    (!is_quoted && !is_inside_xml && !is_source_code(prefix) && END_PATTERN.is_match(&text[start..])).then_some(start)
}

/// Parses the tag at the start of `text`, skipping leading comments.
fn parse_root_tag(mut text: &str) -> Option<Tag<'_>> {
    while let Some((_, remainder)) = text.strip_prefix("<!--").and_then(|comment| comment.split_once("-->")) {
        text = remainder.trim_start();
    }
    Tag::parse(text)
}

fn is_xml(root: Tag, text: &str) -> bool {
    // A custom element has a hyphen in its name, and a single-file component starts with `<template>`.
    let is_foreign_element = !root.is_html_element()
        && !root.name.contains('-')
        && root.iter_attributes().all(|(name, _)| name != "hidden" && name != "style");
    is_foreign_element && text.ends_with('>') || root.has_name("template") && text.contains("\n<script")
}

/// Whether `text` is a diff or a script, or at least 20% of its non-empty lines resemble source code. A single such line
/// suffices only if it has markup itself. Fenced blocks, comments, stylesheets and scripts are not counted.
fn is_source_code(text: &str) -> bool {
    static EXCLUDED_BLOCK_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?ms)^```.*?^```|^~~~.*?^~~~|<!--.*?-->|<style\b.*?</style>|<script\b.*?</script>")
            .expect("a valid pattern")
    });
    static CODE_LINE_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        let patterns = [
            // Statements and blocks. A semicolon alone is not enough, because character references end with one.
            r#"[)\]"'`}>]\s*[;{]$|^[})\]]+[;,]?$|=>\s*[({<]|\breturn\s*[(<"'`]"#,
            r#"^(import|export|package|use|using|const|let|var|fn|func|function|def|class|pub|#include|from)\s.*[=;({"'<]"#,
            r#"^[\w.$\[\]]+\s*[+:]?=\s*\w{0,2}["'`(]|^[\w.$]+\(.*\)$|^(echo|printf|assert\w*)\s"#,
            // JSX and template languages.
            r"\s\w+=\{|\sclassName=|\{%.*%\}|<\?php|<%",
        ];
        Regex::new(&format!("(?-u:){}", patterns.join("|")).replace(r"\w", "[0-9A-Za-z_]").replace(r"\b", r"(?-u:\b)"))
            .expect("a valid pattern")
    });
    if ["diff --git ", "--- a/", "@@ -", "#!/"].iter().any(|prefix| text.starts_with(prefix)) {
        return true;
    }
    let remaining_text = EXCLUDED_BLOCK_PATTERN.replace_all(text, "");
    if remaining_text.contains("\ndiff --git ") && remaining_text.contains("\n@@ -") {
        return true;
    }
    let (mut line_count, mut code_line_count, mut has_markup_in_code) = (0, 0, false);
    for line in remaining_text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        line_count += 1;
        if CODE_LINE_PATTERN.is_match(line) {
            code_line_count += 1;
            has_markup_in_code |= may_contain_markup(line);
        }
    }
    (code_line_count > 1 || has_markup_in_code) && code_line_count * 5 >= line_count
}
