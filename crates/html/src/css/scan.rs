//! Splits CSS into rules and declarations without tokenizing it.
//!
//! Most rules in a page match no element, so finding where they end dominates the cost. The scanner skips to the next
//! delimiter byte, and delegates escapes and `url(` tokens to cssparser.

use cssparser::{CowRcStr, Parser, Token};
use smallvec::SmallVec;
use wide::u8x16;

use super::substitution::is_custom_property_name;

/// A rule or declaration in a style sheet or block.
#[derive(Debug, PartialEq)]
pub enum Construct<'a> {
    /// `name: value`, not yet validated.
    Declaration(&'a str),
    Rule {
        prelude: &'a str,
        body: &'a str,
    },
    AtRule {
        name: CowRcStr<'a>,
        prelude: &'a str,
        body: Option<&'a str>,
    },
}

/// The constructs that a range of CSS may contain.
#[derive(Clone, Copy, PartialEq)]
pub enum ContentKind {
    /// A top-level style sheet: rules, with optional `<!--` and `-->` tokens between them.
    Sheet,
    Rules,
    /// Declarations and nested rules.
    Declarations,
    /// Declarations without nested style rules, as in a `style` attribute or a list of descriptors.
    DeclarationList,
}

pub fn scan_constructs(css: &str, content_kind: ContentKind) -> impl Iterator<Item = Construct<'_>> {
    let mut remaining_text = css;
    std::iter::from_fn(move || {
        loop {
            remaining_text = skip_trivia(remaining_text);
            let skip_length = match (content_kind, remaining_text.as_bytes()) {
                (_, []) => return None,
                (ContentKind::Declarations | ContentKind::DeclarationList, [b';', ..]) => 1,
                (ContentKind::Sheet, [b'<', b'!', b'-', b'-', ..]) => 4,
                (ContentKind::Sheet, [b'-', b'-', b'>', ..]) => 3,
                _ => return consume_construct(&mut remaining_text, content_kind),
            };
            remaining_text = &remaining_text[skip_length..];
        }
    })
}

fn consume_construct<'a>(remaining_text: &mut &'a str, content_kind: ContentKind) -> Option<Construct<'a>> {
    let at_rule = remaining_text.starts_with('@').then(|| split_at_keyword(remaining_text)).flatten();
    let text = at_rule.as_ref().map_or(*remaining_text, |(_, suffix)| suffix);
    let delimiters = match content_kind {
        _ if at_rule.is_some() => *b"{;",
        ContentKind::Declarations if is_custom_property(text) => [b';'; 2],
        ContentKind::Declarations => *b"{;",
        ContentKind::DeclarationList => [b';'; 2],
        ContentKind::Sheet | ContentKind::Rules => [b'{'; 2],
    };
    let (prelude, suffix) = text.split_at(find_top_level_delimiter(text, delimiters));
    let body =
        suffix.strip_prefix('{').map(|block_text| &block_text[..find_top_level_delimiter(block_text, [b'}'; 2])]);
    *remaining_text = suffix.get(body.map_or(1, |body| body.len() + 2)..).unwrap_or_default();
    match (at_rule, body) {
        (Some((name, _)), body) => Some(Construct::AtRule { name, prelude, body }),
        (None, Some(body)) => Some(Construct::Rule { prelude, body }),
        (None, None) => matches!(content_kind, ContentKind::Declarations | ContentKind::DeclarationList)
            .then_some(Construct::Declaration(prelude)),
    }
}

fn split_at_keyword(text: &str) -> Option<(CowRcStr<'_>, &str)> {
    let mut input = Parser::new(text);
    let Ok(Token::AtKeyword(name)) = input.next().cloned() else { return None };
    Some((name, &text[input.position().byte_index()..]))
}

fn is_custom_property(text: &str) -> bool {
    text.starts_with(['-', '\\']) && split_declaration(text).is_some_and(|(name, _)| is_custom_property_name(&name))
}

/// Splits a declaration into its name and value.
pub fn split_declaration(text: &str) -> Option<(CowRcStr<'_>, &str)> {
    let name_length = text.bytes().take_while(|&byte| is_name_byte(byte)).count();
    if let Some(value) = text[name_length..].strip_prefix(':') {
        return Some((text[..name_length].into(), value));
    }
    let mut input = Parser::new(text);
    let name = input.expect_ident_cloned().ok()?;
    input.expect_colon().ok()?;
    Some((name, &text[input.position().byte_index()..]))
}

/// Skips leading whitespace and comments.
pub fn skip_trivia(mut text: &str) -> &str {
    loop {
        text = text.trim_ascii_start();
        match text.strip_prefix("/*") {
            Some(comment) => text = &comment[measure_comment(comment.as_bytes())..],
            None => return text,
        }
    }
}

const fn build_byte_set(members: &[u8]) -> [bool; 256] {
    let mut set = [false; 256];
    let mut index = 0;
    while index < members.len() {
        set[members[index] as usize] = true;
        index += 1;
    }
    set
}

/// Returns the offset of the first byte that is in `delimiters` or is a bracket, quote, slash or backslash.
#[inline]
fn find_significant_byte(bytes: &[u8], delimiters: [u8; 2]) -> Option<usize> {
    let find_in_chunk = |chunk: [u8; 16]| {
        let chunk = u8x16::from_array(chunk);
        let compare_lanes = |bytes: u8x16, expected: u8| bytes.simd_eq(u8x16::splat(expected));
        // These pairs differ by one bit: `[` and `{`, `]` and `}`, `(` and `)`, `'` and `/`.
        let [folded_braces, folded_parentheses, folded_slashes] =
            [0x20, 0x01, 0x08].map(|bit| chunk | u8x16::splat(bit));
        let pair_mask = compare_lanes(folded_braces, b'{')
            | compare_lanes(folded_braces, b'}')
            | compare_lanes(folded_parentheses, b')')
            | compare_lanes(folded_slashes, b'/');
        let match_mask = (pair_mask
            | compare_lanes(chunk, b'"')
            | compare_lanes(chunk, b'\\')
            | compare_lanes(chunk, delimiters[0])
            | compare_lanes(chunk, delimiters[1]))
        .to_bitmask();
        (match_mask != 0).then(|| match_mask.trailing_zeros() as usize)
    };
    let (chunks, tail) = bytes.as_chunks();
    chunks.iter().enumerate().find_map(|(index, chunk)| Some(16 * index + find_in_chunk(*chunk)?)).or_else(|| {
        let is_significant = |byte: &u8| {
            matches!(byte, b'{' | b'}' | b'[' | b']' | b'(' | b')' | b'"' | b'\'' | b'/' | b'\\')
                || delimiters.contains(byte)
        };
        Some(16 * chunks.len() + tail.iter().position(is_significant)?)
    })
}

/// Returns the offset of the first of `delimiters` outside strings, comments and brackets, or `text.len()` if there is
/// none.
pub fn find_top_level_delimiter(text: &str, delimiters: [u8; 2]) -> usize {
    let bytes = text.as_bytes();
    let mut closing_brackets = SmallVec::<u8, 16>::new();
    let mut offset = 0;
    while let Some(distance) = find_significant_byte(&bytes[offset..], delimiters) {
        let (search_start, match_offset) = (offset, offset + distance);
        let byte = bytes[match_offset];
        if closing_brackets.is_empty() && delimiters.contains(&byte) {
            return match_offset;
        }
        offset = match_offset + 1;
        match byte {
            b'"' | b'\'' => offset += measure_string(&bytes[offset..], byte),
            b'/' if bytes.get(offset) == Some(&b'*') => offset += 1 + measure_comment(&bytes[offset + 1..]),
            b'\\' | b'(' if byte == b'\\' || has_url_suffix(&bytes[search_start..match_offset]) => {
                let start = search_start + find_token_start(&bytes[search_start..match_offset]);
                let mut input = Parser::new(&text[start..]);
                while start + input.position().byte_index() <= match_offset {
                    if let Ok(Token::Function(_) | Token::ParenthesisBlock) = input.next_including_whitespace() {
                        closing_brackets.push(b')');
                    }
                }
                offset = start + input.position().byte_index();
            }
            b'(' => closing_brackets.push(b')'),
            b'[' => closing_brackets.push(b']'),
            b'{' => closing_brackets.push(b'}'),
            _ if closing_brackets.last() == Some(&byte) => drop(closing_brackets.pop()),
            _ => {}
        }
    }
    bytes.len()
}

fn has_url_suffix(prefix: &[u8]) -> bool {
    prefix.last_chunk::<3>().is_some_and(|end| end.eq_ignore_ascii_case(b"url"))
}

/// Returns the start offset of the name at the end of `prefix`, including a preceding `#`, `@` or `<!`.
fn find_token_start(prefix: &[u8]) -> usize {
    let start = prefix.iter().rposition(|&byte| !is_name_byte(byte)).map_or(0, |offset| offset + 1);
    match &prefix[..start] {
        [.., b'<', b'!'] => start - 2,
        [.., b'#' | b'@'] => start - 1,
        _ => start,
    }
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | 0 | 0x80..)
}

fn measure_comment(comment_body: &[u8]) -> usize {
    let mut slashes = memchr::memchr_iter(b'/', comment_body);
    slashes.find(|&offset| comment_body[..offset].ends_with(b"*")).map_or(comment_body.len(), |offset| offset + 1)
}

/// Returns the length of a string token after its opening `quote`. The token ends after the closing `quote` or before
/// an unescaped newline.
fn measure_string(bytes: &[u8], quote: u8) -> usize {
    const SPECIAL_BYTES: [bool; 256] = build_byte_set(b"\"'\\\n\r\x0c");
    let mut offset = 0;
    while let Some(distance) = bytes[offset..].iter().position(|&byte| SPECIAL_BYTES[usize::from(byte)]) {
        offset += distance + 1;
        match bytes[offset - 1] {
            b'\\' => {
                // A hexadecimal escape consumes one following whitespace character, including a newline.
                let digit_count = bytes[offset..].iter().take(6).take_while(|byte| byte.is_ascii_hexdigit()).count();
                offset += digit_count;
                offset += match &bytes[offset..] {
                    [b'\r', b'\n', ..] => 2,
                    [next, ..] => usize::from(digit_count == 0 || next.is_ascii_whitespace()),
                    [] => 0,
                };
            }
            byte if byte == quote => return offset,
            b'"' | b'\'' => {}
            _ => return offset - 1,
        }
    }
    bytes.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find_semicolon_with_cssparser(css: &str) -> usize {
        let mut input = Parser::new(css);
        loop {
            match input.next() {
                Ok(Token::Semicolon) => return input.position().byte_index() - 1,
                Ok(_) => {}
                Err(_) => return css.len(),
            }
        }
    }

    #[test]
    fn delimiter_offsets_match_cssparser_on_random_input() {
        let fragments: Vec<_> =
            "{|}|(|)|[|]|;|;|\"|'|/*|*/|/|\\|\\7d|\\75|rl(|url(|URL( |a|1|.|-|#|@|é| |\n|\r\n|\0|,|!|<!--|-->"
                .split('|')
                .collect();
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..100_000 {
            let css: String = (0..rng.usize(1..12)).map(|_| fragments[rng.usize(..fragments.len())]).collect();
            assert_eq!(find_top_level_delimiter(&css, [b';'; 2]), find_semicolon_with_cssparser(&css), "{css:?}");
        }
    }

    #[test]
    fn block_yields_declarations_and_nested_rules() {
        let actual: Vec<_> =
            scan_constructs("a:1; --b:{;} c; d:hover{e:2} @media x{f:3} g:4", ContentKind::Declarations).collect();
        let expected = [
            Construct::Declaration("a:1"),
            Construct::Declaration("--b:{;} c"),
            Construct::Rule { prelude: "d:hover", body: "e:2" },
            Construct::AtRule { name: "media".into(), prelude: " x", body: Some("f:3") },
            Construct::Declaration("g:4"),
        ];
        assert_eq!(actual, expected);
    }
}
