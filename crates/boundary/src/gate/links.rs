//! Extracts hyperlinks and subresource URLs from Markdown.

use std::collections::HashSet;
use std::sync::LazyLock;

use lol_html::{RewriteStrSettings, element, rewrite_str};
use regex::Regex;

use super::outline::{Link, MarkdownOutline};

/// Attributes that never contain a URL. The value of any other attribute is treated as a link target.
const INERT_ATTRIBUTES: [&str; 18] = [
    "align", "alt", "class", "color", "colspan", "dir", "height", "hidden", "id", "lang", "name", "open", "rel",
    "rowspan", "start", "target", "title", "width",
];

/// Matches the bare URLs and email addresses that renderers convert to links.
/// <https://github.github.com/gfm/#autolinks-extension->
static AUTOLINK_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?i-u:https?://|ftp://|www\.|mailto:|xmpp:)[^ \t\r\n<>]+|[A-Za-z0-9._+-]+@[A-Za-z0-9_-]+\.[A-Za-z0-9._-]+"#,
    )
    .expect("a valid pattern")
});

/// Returns the lines of `new` that contain a link target that is not in `old`.
pub(super) fn find_new_link_lines(old: &MarkdownOutline, new: &MarkdownOutline) -> Vec<usize> {
    let old_links: HashSet<_> = collect_links(old).into_iter().map(|(link, _)| link).collect();
    collect_links(new)
        .into_iter()
        .filter(|(link, _)| !old_links.contains(link))
        .map(|(_, line_index)| line_index)
        .collect()
}

fn collect_links(outline: &MarkdownOutline) -> Vec<(Link, usize)> {
    let mut links = outline.links.clone();
    let lines = outline.lines.iter().enumerate().map(|(line_index, text)| (*text, line_index));
    let texts = lines.chain(outline.decoded_texts.iter().map(|(text, line_index)| (text.as_str(), *line_index)));
    for (text, line_index) in texts.filter(|(text, _)| can_contain_url(text)) {
        links.extend(
            AUTOLINK_PATTERN
                .find_iter(text)
                .map(|url| (Link::new_hyperlink(trim_trailing_punctuation(url.as_str())), line_index)),
        );
    }
    for (html, line_index) in outline.html_fragments.iter().filter(|(html, _)| html.contains('=')) {
        links.extend(extract_attribute_links(html).into_iter().map(|link| (link, *line_index)));
    }
    links
}

fn can_contain_url(text: &str) -> bool {
    let bytes = text.as_bytes();
    memchr::memchr3_iter(b':', b'@', b'.', bytes).any(|offset| {
        let precedes_non_whitespace = bytes.get(offset + 1).is_some_and(|next_byte| !next_byte.is_ascii_whitespace());
        precedes_non_whitespace
            && (bytes[offset] != b'.' || bytes[offset.saturating_sub(3)..offset].eq_ignore_ascii_case(b"www"))
    })
}

/// Removes trailing punctuation and Markdown delimiters from `url`.
fn trim_trailing_punctuation(url: &str) -> &str {
    url.trim_end_matches(['.', ',', ':', ';', '!', '?', ')', ']', '*', '_', '~', '`', '"', '\''])
}

fn extract_attribute_links(html: &str) -> Vec<Link> {
    let mut links = Vec::new();
    let handler = element!("*", |element| {
        for attribute in element.attributes() {
            let (name, value) = (attribute.name(), attribute.value());
            match name.as_str() {
                "href" if element.tag_name() == "a" => links.push(Link::new_hyperlink(&value)),
                "style" if !value.contains(['(', '&']) => {}
                name if INERT_ATTRIBUTES.contains(&name) => {}
                _ => links.push(Link::new_subresource(&value)),
            }
        }
        Ok(())
    });
    if rewrite_str(html, RewriteStrSettings::new().append_element_content_handler(handler)).is_err() {
        // Unparsable HTML may contain any URL, so the whole fragment is treated as a target and must not change.
        links.push(Link::new_subresource(html));
    }
    links
}
