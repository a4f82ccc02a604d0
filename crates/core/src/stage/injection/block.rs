//! Finds the paragraph, list item, table row or JSON string that contains an instruction.

use std::ops::Range;
use std::sync::LazyLock;

use clearwell_types::{Markup, SpanRole, Text};
use regex::Regex;

use super::quotation::find_quotations;
use crate::detection::is_json_container;
use crate::source::json_string::iter_string_literals;
use crate::stage::chars::find_enclosing_range;

/// Returns the sorted ranges of the blocks of `text` that contain one of `phrases` outside quotation marks, a block
/// quote and code. An article about prompt injection presents its examples in those.
pub(super) fn find_instruction_blocks(text: &Text, phrases: &[Range<usize>]) -> Vec<Range<usize>> {
    let blocks = split_blocks(text);
    let code_ranges = text.get_ranges(SpanRole::Code);
    let mut quotations: Vec<Range<usize>> = Vec::new();
    for block in &blocks {
        let shift_range = |range: Range<usize>| block.start + range.start..block.start + range.end;
        quotations.extend(find_quotations(&text[block.clone()]).into_iter().map(shift_range));
    }
    let mut is_selected = vec![false; blocks.len()];
    for phrase in phrases {
        if [&code_ranges, &quotations].iter().all(|ranges| find_enclosing_range(ranges, phrase).is_none()) {
            let first_index = blocks.partition_point(|block| block.end <= phrase.start);
            let end_index = blocks.partition_point(|block| block.start < phrase.end);
            is_selected[first_index..end_index.max(first_index)].fill(true);
        }
    }
    blocks.into_iter().zip(is_selected).filter_map(|(block, is_selected)| is_selected.then_some(block)).collect()
}

/// Returns the content of each block. It excludes the block's delimiters, so replacing it preserves the structure.
fn split_blocks(text: &Text) -> Vec<Range<usize>> {
    static HTML_DELIMITER_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"</?(?:p|li|[uod]l|d[dt]|h[1-6]|t[rdh]|table|caption|pre|blockquote|details|summary|div)(?: [^>]*)?>",
        )
        .expect("a valid pattern")
    });
    // A blank line, a fence, or the marker of a list item, a heading or a table row.
    static LINE_DELIMITER_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^[ \t\r]*$|^[ \t]*(?:```+|~~~+)[A-Za-z0-9]*\r?$|^[ \t]*(?:[-*+|]|[0-9]{1,9}[.)]|#{1,6}) ")
            .expect("a valid pattern")
    });
    if is_json_container(text) {
        return iter_string_literals(text).map(|literal| literal.start + 1..literal.end - 1).collect();
    }
    let pattern = if text.markup == Markup::SafeHtml { &HTML_DELIMITER_PATTERN } else { &LINE_DELIMITER_PATTERN };
    let mut start = 0;
    let delimiters = pattern.find_iter(text).map(|delimiter| delimiter.range());
    let trim_block = |delimiter: Range<usize>| {
        let content = text[start..delimiter.start].trim_ascii_end();
        let end = std::mem::replace(&mut start, delimiter.end) + content.len();
        end - content.trim_ascii_start().len()..end
    };
    delimiters
        .chain(std::iter::once(text.len()..text.len()))
        .map(trim_block)
        .filter(|block| !block.is_empty())
        .collect()
}
