//! Parser combinators for the CSS value definition syntax. <https://drafts.csswg.org/css-values-4/#value-defs>

use std::sync::Arc;

use cssparser::{ParseError, Parser};

use super::shared_list::SharedList;

pub type ParseResult<T> = Result<T, ParseError<()>>;

/// Returns a parse error.
pub fn reject_value<T>() -> ParseResult<T> {
    Err(ParseError::unexpected_token())
}

/// Returns a parse error unless `condition` is true.
pub fn require_valid(condition: bool) -> ParseResult<()> {
    if condition { Ok(()) } else { reject_value() }
}

/// Runs `parse` on `text`. Fails if any input remains.
pub fn parse_entire_text<T>(text: &str, parse: impl FnOnce(&mut Parser) -> ParseResult<T>) -> ParseResult<T> {
    Parser::new(text).parse_entirely(parse)
}

/// Runs `parse`. On failure, rewinds `input` and returns `None`.
pub fn parse_optional_value<T>(input: &mut Parser, parse: impl FnOnce(&mut Parser) -> ParseResult<T>) -> Option<T> {
    input.try_parse(parse).ok()
}

/// Parses a value into `slot` if it is `None`, and returns whether it did. Implements the `||` grammar combinator,
/// whose components may occur in any order.
pub fn parse_into_slot<T>(
    slot: &mut Option<T>,
    input: &mut Parser,
    parse: impl FnOnce(&mut Parser) -> ParseResult<T>,
) -> bool {
    slot.is_none() && {
        *slot = parse_optional_value(input, parse);
        slot.is_some()
    }
}

/// Parses an identifier and returns its value in `table`.
pub fn parse_keyword<T: Copy>(input: &mut Parser, table: &[(&str, T)]) -> ParseResult<T> {
    look_up_keyword(input.expect_ident()?, table)
}

pub fn look_up_keyword<T: Copy>(keyword: &str, table: &[(&str, T)]) -> ParseResult<T> {
    table
        .iter()
        .find(|(candidate, _)| candidate.eq_ignore_ascii_case(keyword))
        .map_or_else(reject_value, |(_, value)| Ok(*value))
}

/// Consumes an identifier. Fails unless it is in `keywords`.
pub fn expect_any_keyword(input: &mut Parser, keywords: &[&str]) -> ParseResult<()> {
    let keyword = input.expect_ident()?;
    require_valid(keywords.iter().any(|candidate| candidate.eq_ignore_ascii_case(keyword)))
}

/// Consumes the next token if it is `keyword`, and returns whether it did.
pub fn consume_keyword(input: &mut Parser, keyword: &str) -> bool {
    input.try_parse(|input| input.expect_ident_matching(keyword)).is_ok()
}

/// Consumes the next token if it is `delimiter`, and returns whether it did.
pub fn consume_delimiter(input: &mut Parser, delimiter: char) -> bool {
    input.try_parse(|input| if delimiter == ',' { input.expect_comma() } else { input.expect_delim(delimiter) }).is_ok()
}

/// Returns `None` if the next token is `keyword`, otherwise the result of `parse`.
pub fn parse_keyword_or<T>(
    input: &mut Parser,
    keyword: &str,
    parse: impl FnOnce(&mut Parser) -> ParseResult<T>,
) -> ParseResult<Option<T>> {
    if consume_keyword(input, keyword) { Ok(None) } else { parse(input).map(Some) }
}

/// Parses a CSS function. `parse` receives its lowercase name and a parser for its arguments.
pub fn parse_function<T>(
    input: &mut Parser,
    parse: impl FnOnce(&str, &mut Parser) -> ParseResult<T>,
) -> ParseResult<T> {
    let name = input.expect_function()?.clone();
    let lowercase_name = name.bytes().any(|byte| byte.is_ascii_uppercase()).then(|| name.to_ascii_lowercase());
    input.parse_nested_block(|input| parse(lowercase_name.as_deref().unwrap_or(&name), input))
}

/// Parses `none` or a space-separated list.
pub fn parse_space_separated<T>(
    input: &mut Parser,
    parse: impl Fn(&mut Parser) -> ParseResult<T>,
) -> ParseResult<SharedList<T>> {
    parse_keyword_or(input, "none", |input| {
        let items: Arc<[T]> = std::iter::from_fn(|| parse_optional_value(input, &parse)).collect();
        require_valid(!items.is_empty()).map(|()| items)
    })
}

pub fn skip_remaining_tokens(input: &mut Parser) {
    while input.next().is_ok() {}
}

/// Consumes the remaining tokens and returns their source text.
pub fn consume_remaining_tokens<'i>(input: &mut Parser<'i>) -> &'i str {
    let start = input.position();
    skip_remaining_tokens(input);
    input.slice_from(start)
}

/// Parses a `<custom-ident>` that is none of `excluded_keywords`. <https://drafts.csswg.org/css-values-4/#custom-idents>
pub fn parse_custom_identifier(input: &mut Parser, excluded_keywords: &[&str]) -> ParseResult<Box<str>> {
    const RESERVED_KEYWORDS: &[&str] =
        &["initial", "inherit", "unset", "revert", "revert-layer", "revert-rule", "default"];
    let name = input.expect_ident()?;
    require_valid(
        !RESERVED_KEYWORDS.iter().chain(excluded_keywords).any(|keyword| keyword.eq_ignore_ascii_case(name)),
    )?;
    Ok(name.as_ref().into())
}

/// Parses one of two keywords. Returns true for `true_keyword`.
pub fn parse_boolean(input: &mut Parser, false_keyword: &str, true_keyword: &str) -> ParseResult<bool> {
    parse_keyword(input, &[(false_keyword, false), (true_keyword, true)])
}

/// Returns whether the next token is one of `keywords`, without consuming it.
pub fn peek_any_keyword(input: &mut Parser, keywords: &[&str]) -> bool {
    let start = input.state();
    let is_match = expect_any_keyword(input, keywords).is_ok();
    input.reset(&start);
    is_match
}

/// Consumes the next token if it is one of `keywords`, and returns whether it did.
pub fn consume_any_keyword(input: &mut Parser, keywords: &[&str]) -> bool {
    input.try_parse(|input| expect_any_keyword(input, keywords)).is_ok()
}
