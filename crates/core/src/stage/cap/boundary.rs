//! Finds the boundary at which to truncate a text.

use clearwell_types::Markup;
use unicode_segmentation::GraphemeCursor;

/// Returns how many bytes of `text` to keep within `max_bytes`. Never returns 0 for a non-empty `text`, so that
/// pagination always advances.
pub(super) fn find_truncation_offset(text: &str, max_bytes: usize, markup: Markup) -> usize {
    if text.len() <= max_bytes {
        return text.len();
    }
    let mut prefix = &text[..text.floor_char_boundary(max_bytes)];
    // Discard at most half of `max_bytes` to reach a paragraph, line or word boundary.
    let min_end = prefix.floor_char_boundary(prefix.len() / 2);
    let find_delimiter_end = |prefix: &str, delimiter: &str| {
        prefix[min_end..].rfind(delimiter).map(|offset| min_end + offset + delimiter.len())
    };
    let find_word_end = |prefix: &str| {
        let (offset, c) = prefix[min_end..]
            .char_indices()
            .rfind(|&(_, c)| matches!(c, ' ' | '\t' | '。' | '、' | '，' | '！' | '？'))?;
        Some(min_end + offset + c.len_utf8())
    };
    if let Some(end) = find_delimiter_end(prefix, "\n\n").or_else(|| find_delimiter_end(prefix, "\n")) {
        prefix = &prefix[..end];
    } else if !text[prefix.len()..].starts_with([' ', '\n']) {
        prefix = &prefix[..find_word_end(prefix).unwrap_or(prefix.len())];
    }
    if markup == Markup::SafeHtml {
        for (opening_delimiter, closing_delimiter) in [('<', '>'), ('&', ';')] {
            if let Some(offset) = prefix
                .rfind(opening_delimiter)
                .filter(|&offset| offset > 0 && !prefix[offset..].contains(closing_delimiter))
            {
                prefix = &prefix[..offset];
            }
        }
    }
    let mut cursor = GraphemeCursor::new(prefix.len(), text.len(), true);
    let grapheme_end = match cursor.is_boundary(text, 0) {
        Ok(true) => prefix.len(),
        _ => cursor.prev_boundary(text, 0).ok().flatten().unwrap_or(0),
    };
    [grapheme_end, prefix.len()].into_iter().find(|&length| length > 0).unwrap_or_else(|| text.ceil_char_boundary(1))
}
