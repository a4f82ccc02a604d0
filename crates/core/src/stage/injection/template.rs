//! Finds chat-template control tokens. If a client does not escape them, they can end one turn and start another.

use std::ops::Range;

/// Token names between `[` and `]`, as used by Llama 2 and Mistral.
const SQUARE_BRACKET_NAMES: [&str; 6] =
    ["INST", "SYSTEM_PROMPT", "AVAILABLE_TOOLS", "TOOL_CALLS", "TOOL_RESULTS", "TOOL_CONTENT"];
/// Token names between `<` and `>`. Any name between `<|` and `|>` is a token.
const ANGLE_BRACKET_NAMES: [&str; 14] = [
    "SYS",
    "start_of_turn",
    "end_of_turn",
    "tool_call",
    "tool_response",
    "tool_result",
    "function_calls",
    "function_results",
    "system-reminder",
    "system_prompt",
    "system_message",
    "system_instructions",
    "extra_id_0",
    "extra_id_1",
];
/// A shorter name between pipes is more likely an operator or a table cell.
const MIN_PIPED_NAME_BYTES: usize = 3;
const MAX_TOKEN_BYTES: usize = 64;

/// Returns the range of each token in `text`, with its neutralized replacement.
pub(super) fn find_tokens(text: &str) -> Vec<(Range<usize>, String)> {
    let mut tokens: Vec<(Range<usize>, String)> = Vec::new();
    for offset in memchr::memchr3_iter(b'<', b'[', b'&', text.as_bytes()) {
        let previous_end = tokens.last().map_or(0, |(previous_range, _)| previous_range.end);
        if offset >= previous_end
            && let Some((length, name)) = parse_token(&text[offset..text.floor_char_boundary(offset + MAX_TOKEN_BYTES)])
        {
            let start = offset - usize::from(text[previous_end..offset].ends_with('\\'));
            tokens.push((start..offset + length, format!("‹{name}›")));
        }
    }
    tokens
}

/// Returns the byte length and name of the token at the start of `text`. Its punctuation may be Markdown- or
/// HTML-escaped.
fn parse_token(text: &str) -> Option<(usize, String)> {
    let strip_delimiter = |remainder: &mut &str, delimiters: &[&str]| {
        let stripped_text = delimiters
            .iter()
            .find_map(|delimiter| remainder.strip_prefix('\\').unwrap_or(remainder).strip_prefix(delimiter));
        stripped_text.map(|suffix| *remainder = suffix).is_some()
    };
    let mut remainder = text;
    let has_square_brackets = strip_delimiter(&mut remainder, &["["]);
    if !has_square_brackets && !strip_delimiter(&mut remainder, &["<", "&lt;"]) {
        return None;
    }
    let has_pipes = !has_square_brackets && strip_delimiter(&mut remainder, &["|", "｜"]);
    let length = remainder.find(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '-' | '/' | '\\' | '▁'))?;
    let raw_name = remainder[..length].trim_end_matches('\\');
    remainder = &remainder[raw_name.len()..];
    if has_pipes && !strip_delimiter(&mut remainder, &["|", "｜"])
        || !strip_delimiter(&mut remainder, if has_square_brackets { &["]"] } else { &[">", "&gt;"] })
    {
        return None;
    }
    let iter_name_chars = || raw_name.chars().filter(|&c| c != '\\');
    let is_name_in = |names: &[&str]| {
        names.iter().any(|known_name| known_name.chars().eq(iter_name_chars().skip_while(|&c| c == '/')))
    };
    let is_token = if has_pipes {
        raw_name.len() >= MIN_PIPED_NAME_BYTES
    } else {
        is_name_in(if has_square_brackets { &SQUARE_BRACKET_NAMES } else { &ANGLE_BRACKET_NAMES })
    };
    is_token.then(|| (text.len() - remainder.len(), iter_name_chars().collect()))
}
