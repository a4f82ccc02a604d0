//! Detects syntax that GitHub and GitLab recognize in a paragraph and pulldown-cmark does not.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::plan::is_escaped;

/// Returns the offset of a table header row that pulldown-cmark parses as text because it has no leading pipe.
/// <https://github.github.com/gfm/#tables-extension->
pub(super) fn find_unparsed_table_header(paragraph: &str) -> Option<usize> {
    if !paragraph.contains('\n') || !paragraph.contains('|') {
        return None;
    }
    let count_cells = |row: &str| row.replace("\\|", "").trim_matches('|').split('|').count();
    let (mut header_row, mut header_offset, mut offset) = ("", 0, 0);
    for line in paragraph.split_inclusive('\n') {
        let line_content = line.trim_start_matches([' ', '\t', '>']);
        let row = line_content.trim_ascii_end();
        let is_delimiter_row =
            row.contains('-') && row.contains(['|', ':']) && row.bytes().all(|byte| b"-:| \t".contains(&byte));
        if is_delimiter_row
            && !header_row.is_empty()
            && !header_row.starts_with('|')
            && count_cells(header_row) == count_cells(row)
        {
            return Some(header_offset);
        }
        (header_row, header_offset) = (row, offset + line.len() - line_content.len());
        offset += line.len();
    }
    None
}

/// Returns the offsets of unclosed parentheses in a link destination, which GitHub accepts. `remainder` starts with the
/// `(` of a link or the `:` of a definition.
pub(super) fn find_unclosed_parentheses(remainder: &str) -> Vec<usize> {
    const MAX_PARENTHESIS_DEPTH: usize = 32;
    static TERMINATOR_PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        let compile_pattern =
            |terminator| Regex::new(&format!(r#"^(?:\s+(?:"[^"]*"|'[^']*'|\([^()]*\)))?{terminator}"#));
        [r"\s*\)", r"[ \t\r]*(?:\n|$)"].map(|terminator| compile_pattern(terminator).expect("a valid pattern"))
    });
    let is_definition = remainder.starts_with(':');
    let (mut open_offsets, start) = (Vec::new(), remainder.len() - remainder[1..].trim_ascii_start().len());
    for (offset, byte) in remainder.bytes().chain(*b"\n").enumerate().skip(start) {
        match byte {
            b'(' | b')' if is_escaped(remainder, offset) => {}
            b'(' if open_offsets.len() < MAX_PARENTHESIS_DEPTH => open_offsets.push(offset),
            b')' if open_offsets.pop().is_some() => {}
            b'(' | b')' => break,
            _ if !byte.is_ascii_whitespace() => {}
            _ if !open_offsets.is_empty()
                && TERMINATOR_PATTERNS[usize::from(is_definition)].is_match(&remainder[offset..]) =>
            {
                return open_offsets;
            }
            _ => break,
        }
    }
    Vec::new()
}

/// Returns the ranges of the queries and fragments of the URLs in `paragraph` that GitHub or GitLab abbreviates, as in `#12`.
pub(super) fn find_abbreviated_url_suffixes(paragraph: &str) -> impl Iterator<Item = Range<usize>> {
    static ABBREVIATED_URL_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        let url = r"//(?i:(?:www\.)?git(?:hub|lab)\.com)/[\w./-]+?/(?:issues|pull|merge_requests|discussions|commit|compare)/[\w./-]+";
        Regex::new(&format!(r#"(?-u:{url})([?#](?:[^\s<>()\[\]"'`|]|\([^\s<>()\[\]"'`|]*\))+)"#))
            .expect("a valid pattern")
    });
    let has_url = paragraph.contains("://");
    let urls = has_url.then(|| ABBREVIATED_URL_PATTERN.captures_iter(paragraph)).into_iter().flatten();
    urls.filter_map(|url| Some(url.get(1)?.range()))
}
