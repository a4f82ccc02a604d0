//! Decides whether Chromium accepts a declaration that the engine cannot parse.

use std::sync::LazyLock;

use cssparser::{Parser, Token, match_ignore_ascii_case};

use super::block::{CssWideKeyword, DeclaredValue};
use super::property::Property;
use super::pseudo::has_foreign_prefix;
use super::scan;
use super::substitution::{self, SubstitutionFunction};
use super::value::{self, ParseContext, ParseResult};
use crate::Map;

/// Functions nested more deeply are not inspected, so their value is unsupported.
const MAX_NESTING_DEPTH: usize = 16;

/// The keywords that are a complete value of each property without a parser.
static KEYWORDS_BY_PROPERTY: LazyLock<Map<&str, &str>> = LazyLock::new(|| {
    let rows = include_str!("property_keywords.txt").lines().filter_map(|line| line.split_once(':'));
    rows.flat_map(|(names, keywords)| names.split(' ').map(move |name| (name, keywords))).collect()
});

/// What a parse error implies. The variants are ordered by precedence within one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rejection {
    /// Chromium very probably rejects the value too. A newer version, or a gap in a parser, could make it valid.
    ProbablyInvalid,
    /// The value has a feature that Chromium implements and the engine does not.
    Unsupported,
    /// The value is one keyword that Chromium 156 rejects too, and that a newer version could accept.
    UnknownKeyword,
    /// Chromium rejects the value too.
    Invalid,
}

/// Classifies a value that the parser of a supported property rejected.
pub fn classify_rejection(text: &str) -> Rejection {
    let mut input = Parser::new(text);
    // A test compares the parsers with Chromium on every keyword and every kind of literal.
    let literal_rejection = match input.next() {
        Ok(Token::Ident(keyword)) if has_foreign_prefix(keyword) || keyword.contains(['\t', '\u{fffd}']) => {
            Some(Rejection::Invalid)
        }
        Ok(Token::Ident(keyword)) => {
            (classify_keyword(keyword) == Rejection::ProbablyInvalid).then_some(Rejection::UnknownKeyword)
        }
        Ok(Token::Function(_) | Token::UnquotedUrl(_) | Token::QuotedString(_)) => None,
        _ => Some(Rejection::Invalid),
    };
    literal_rejection.filter(|_| input.is_exhausted()).unwrap_or_else(|| classify_tokens(&mut Parser::new(text), 0))
}

fn classify_tokens(input: &mut Parser, depth: usize) -> Rejection {
    let mut rejection = Rejection::ProbablyInvalid;
    while let Ok(token) = input.next() {
        let (token_rejection, is_block) = match token {
            Token::Ident(keyword) => (classify_keyword(keyword), false),
            Token::Function(name) => (classify_function(name), true),
            Token::ParenthesisBlock => (Rejection::ProbablyInvalid, true),
            // Internet Explorer's `\9` and `\0` suffixes.
            Token::Dimension { unit, .. } if unit.contains(['\t', '\u{fffd}']) => (Rejection::Invalid, false),
            Token::Delim('!' | '=') | Token::Colon | Token::BadUrl(_) | Token::BadString(_) => {
                (Rejection::Invalid, false)
            }
            _ => (Rejection::ProbablyInvalid, false),
        };
        rejection = rejection.max(token_rejection);
        if is_block {
            let nested_rejection: ParseResult<_> = input.parse_nested_block(|input| {
                value::require_valid(depth < MAX_NESTING_DEPTH).map(|()| classify_tokens(input, depth + 1))
            });
            rejection = rejection.max(nested_rejection.unwrap_or(Rejection::Unsupported));
        }
    }
    rejection
}

fn classify_keyword(keyword: &str) -> Rejection {
    match_ignore_ascii_case! { keyword,
        "anchor-center" | "flow-start" | "flow-end" | "hanging" | "display-p3-linear" => Rejection::Unsupported,
        _ => Rejection::ProbablyInvalid,
    }
}

fn classify_function(name: &str) -> Rejection {
    match_ignore_ascii_case! { name,
        "image" | "light-dark" | "polygon" | "circle" | "ellipse" => Rejection::Unsupported,
        "expression" => Rejection::Invalid,
        _ => {
            let has_foreign_prefix = ["-moz-", "-ms-", "-o-"].iter().any(|prefix| name.starts_with(prefix));
            if has_foreign_prefix { Rejection::Invalid } else { Rejection::ProbablyInvalid }
        },
    }
}

/// Returns whether Chromium accepts `text` for the property `name`, which has no parser. Returns `None` unless `text`
/// is one keyword and the keywords of the property are listed.
pub fn check_keyword(name: &str, text: &str) -> Option<bool> {
    let mut input = Parser::new(text);
    if input.is_exhausted() {
        return Some(false);
    }
    let keyword =
        input.expect_ident_cloned().ok().filter(|keyword| input.is_exhausted() && !keyword.starts_with("--"))?;
    Some(KEYWORDS_BY_PROPERTY.get(name)?.split(' ').any(|candidate| candidate.eq_ignore_ascii_case(&keyword)))
}

/// Returns whether `text` has a token that the `-webkit-` property `name` treats differently from the standard property
/// whose parser it shares.
pub fn has_alias_specific_token(name: &str, text: &str) -> bool {
    let keywords: &[&str] = match name {
        "-webkit-mask" | "-webkit-mask-clip" | "-webkit-mask-origin" => {
            &["border", "padding", "content", "text", "fill-box", "stroke-box", "view-box", "no-clip"]
        }
        "-webkit-background-clip" => &["border-area"],
        "-webkit-perspective" => return Parser::new(text).expect_number().is_ok(),
        _ => return false,
    };
    let mut input = Parser::new(text);
    while !input.is_exhausted() {
        if value::parsing::expect_any_keyword(&mut input, keywords).is_ok() {
            return true;
        }
    }
    false
}

/// Returns whether Chromium accepts the declaration `name: text`, or `None` if that is unknown. `text` has no
/// `!important`.
pub fn check_declaration(name: &str, text: &str) -> Option<bool> {
    if !substitution::is_valid_declaration_value(text) {
        return Some(false);
    }
    if name.starts_with("--") {
        return Some(name.len() > 2);
    }
    let Some(property) = Property::from_name(name) else { return Some(false) };
    if substitution::may_need_substitution(text) {
        return is_variable_reference(text).then_some(true);
    }
    if CssWideKeyword::from_text(text).is_some() {
        return Some(true);
    }
    let context = ParseContext::default();
    match property.parse(text, &context, false) {
        _ if context.is_unvalidated() => None,
        Ok(DeclaredValue::Unsupported) => check_keyword(&property.name, text),
        Ok(_) => Some(true),
        Err(_) => (!property.is_supported() || classify_rejection(text) >= Rejection::UnknownKeyword).then_some(false),
    }
}

/// Returns whether `text` is exactly `var(--name)` or `env(name)`, which is valid for every property.
fn is_variable_reference(text: &str) -> bool {
    let parse_reference = |input: &mut Parser| {
        let function = SubstitutionFunction::from_name(input.expect_function()?);
        let name = input.parse_nested_block(|input| Ok(input.expect_ident_cloned()?))?;
        value::require_valid(match function {
            Some(SubstitutionFunction::Var) => name.starts_with("--") && name.len() > 2,
            function => function == Some(SubstitutionFunction::Env),
        })
    };
    value::parse_entire_text(scan::skip_trivia(text), parse_reference).is_ok()
}
