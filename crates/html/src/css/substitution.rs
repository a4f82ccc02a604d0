//! Recognizes substitution functions such as `var()`. <https://drafts.csswg.org/css-values-5/#arbitrary-substitution>

use cssparser::{Parser, Token, match_ignore_ascii_case};

use super::scan;
use super::value::{self, ParseResult, require_valid};

/// A fallback with more deeply nested brackets is not validated.
const MAX_FALLBACK_DEPTH: usize = 32;

/// A function that is substituted before its declaration is parsed.
#[derive(Clone, Copy, PartialEq)]
pub enum SubstitutionFunction {
    Var,
    Env,
    Attr,
    /// A function that cannot be evaluated without layout or other unavailable state.
    Unknown,
}

impl SubstitutionFunction {
    pub fn from_name(name: &str) -> Option<Self> {
        match_ignore_ascii_case! { name,
            "var" => Some(Self::Var),
            "env" => Some(Self::Env),
            "attr" => Some(Self::Attr),
            "if" | "inherit" | "ident" | "random" | "random-item" | "first-valid" | "anchor" | "anchor-size" | "calc-size" | "sibling-index" | "sibling-count" => {
                Some(Self::Unknown)
            },
            _ => name.starts_with("--").then_some(Self::Unknown),
        }
    }
}

/// Returns whether `value` is valid for a custom property.
/// <https://drafts.csswg.org/css-syntax-3/#typedef-declaration-value>
pub fn is_valid_declaration_value(value: &str) -> bool {
    let has_top_level_exclamation_mark = || {
        let mut input = Parser::new(value);
        std::iter::from_fn(|| input.next().ok().map(|token| *token == Token::Delim('!')))
            .any(|is_exclamation_mark| is_exclamation_mark)
    };
    let has_no_special_characters = !value.contains(['!', '"', '\'', ')', ']', '}']);
    has_no_special_characters
        || (Parser::new(value).expect_no_error_token().is_ok() && !has_top_level_exclamation_mark())
}

/// Returns whether `value` contains a substitution function, or an escape that could spell one.
pub fn may_need_substitution(value: &str) -> bool {
    memchr::memchr2_iter(b'(', b'\\', value.as_bytes()).any(|offset| {
        let name_start = value.as_bytes()[..offset]
            .iter()
            .rposition(|&byte| !scan::is_name_byte(byte))
            .map_or(0, |delimiter_offset| delimiter_offset + 1);
        value[offset..].starts_with('\\') || SubstitutionFunction::from_name(&value[name_start..offset]).is_some()
    })
}

pub fn is_custom_property_name(name: &str) -> bool {
    name.starts_with("--") && name.len() > 2
}

/// Consumes the fallback of a substitution function. Fails unless Chromium certainly accepts it.
pub fn validate_fallback(input: &mut Parser) -> ParseResult<()> {
    validate_tokens(input, 0)
}

fn validate_tokens(input: &mut Parser, depth: usize) -> ParseResult<()> {
    require_valid(depth < MAX_FALLBACK_DEPTH)?;
    while let Ok(token) = input.next() {
        let function = match token {
            Token::Delim('!') | Token::Semicolon => return value::reject_value(),
            Token::Function(name) => SubstitutionFunction::from_name(name),
            Token::ParenthesisBlock | Token::SquareBracketBlock | Token::CurlyBracketBlock => None,
            _ => continue,
        };
        input.parse_nested_block(|input| {
            if let Some(function) = function {
                let is_custom_name = is_custom_property_name(input.expect_ident()?);
                require_valid(
                    function == SubstitutionFunction::Env || function == SubstitutionFunction::Var && is_custom_name,
                )?;
                require_valid(input.is_exhausted() || value::consume_delimiter(input, ','))?;
            }
            validate_tokens(input, depth + 1)
        })?;
    }
    Ok(())
}
