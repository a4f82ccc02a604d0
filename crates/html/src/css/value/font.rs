//! Approximate glyph widths. No font is loaded, so each family uses the narrowest common font of its class.

use std::sync::LazyLock;

use cssparser::Parser;

use super::context::ParseContext;
use super::parsing::{ParseResult, expect_any_keyword, parse_optional_value, peek_any_keyword, require_valid};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Font {
    Condensed,
    Serif,
    SansSerif,
    Monospace,
}

/// Advance widths of the printable ASCII characters in Times and Helvetica, in hundredths of an em, rounded down.
const TIMES_WIDTHS: [u8; 95] = [
    25, 33, 40, 50, 50, 83, 77, 18, 33, 33, 50, 56, 25, 33, 25, 27, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 27, 27, 56,
    56, 56, 44, 92, 72, 66, 66, 72, 61, 55, 72, 72, 33, 38, 72, 61, 88, 72, 72, 55, 72, 66, 55, 61, 72, 72, 94, 72, 72,
    61, 33, 27, 33, 46, 50, 33, 44, 50, 44, 50, 44, 33, 50, 50, 27, 27, 50, 27, 77, 50, 50, 50, 50, 33, 38, 27, 50, 50,
    72, 50, 50, 44, 47, 20, 47, 54,
];
const HELVETICA_WIDTHS: [u8; 95] = [
    27, 27, 35, 55, 55, 88, 66, 19, 33, 33, 38, 58, 27, 33, 27, 27, 55, 55, 55, 55, 55, 55, 55, 55, 55, 55, 27, 27, 58,
    58, 58, 55, 101, 66, 66, 72, 72, 66, 61, 77, 72, 27, 50, 66, 55, 83, 72, 77, 66, 77, 72, 66, 61, 72, 66, 94, 66,
    66, 61, 27, 27, 27, 46, 55, 33, 55, 55, 50, 55, 55, 27, 55, 55, 22, 22, 50, 22, 83, 55, 55, 55, 55, 33, 50, 27, 55,
    50, 72, 50, 50, 50, 33, 25, 33, 58,
];
/// The advance width of a non-ASCII character other than an ideograph.
const NON_ASCII_WIDTH: u8 = 42;

/// Substrings of family names that identify each font class, in matching order.
const FAMILY_NAME_PATTERNS: [(Font, &[&str]); 4] = [
    (Font::Condensed, &["cond", "narrow", "compressed", "impact"]),
    (Font::Monospace, &["mono", "courier", "consolas", "menlo"]),
    (Font::SansSerif, &["sans", "arial", "helvetica", "verdana", "tahoma", "system-ui"]),
    (Font::Serif, &["serif", "times", "georgia"]),
];

impl Font {
    /// Parses `font-family`. Returns the class of the first recognized family.
    pub fn parse(input: &mut Parser, _: &ParseContext) -> ParseResult<Self> {
        let mut font = None;
        let mut classify_family = |name: &str| {
            font = font.or_else(|| {
                let name = name.to_ascii_lowercase();
                FAMILY_NAME_PATTERNS
                    .iter()
                    .find(|(_, patterns)| patterns.iter().any(|pattern| name.contains(pattern)))
                    .map(|(font, _)| *font)
            });
        };
        input.parse_comma_separated(|input| {
            if input.try_parse(|input| input.expect_string().map(|name| classify_family(name))).is_err() {
                let reserved_keywords = ["inherit", "initial", "unset", "revert", "default"];
                require_valid(
                    parse_optional_value(input, |input| expect_any_keyword(input, &reserved_keywords)).is_none(),
                )?;
                let generic_families = ["serif", "sans-serif", "monospace", "cursive", "fantasy", "system-ui", "math"];
                let is_generic_family = peek_any_keyword(input, &generic_families);
                classify_family(input.expect_ident()?);
                while !is_generic_family
                    && input.try_parse(|input| input.expect_ident().map(|name| classify_family(name))).is_ok()
                {
                }
            }
            Ok(())
        })?;
        Ok(font.unwrap_or(Self::Serif))
    }

    /// Returns the advance width that each UTF-8 byte value adds to a word, in hundredths of an em.
    pub fn get_advance_widths(self) -> &'static [u8; 256] {
        &ADVANCE_WIDTHS[self as usize]
    }

    /// Returns the same widths for text with `text-transform: uppercase`.
    pub fn get_uppercase_advance_widths(self) -> &'static [u8; 256] {
        static WIDTHS: LazyLock<[[u8; 256]; 4]> = LazyLock::new(|| {
            ADVANCE_WIDTHS
                .map(|widths| std::array::from_fn(|byte| widths[usize::from((byte as u8).to_ascii_uppercase())]))
        });
        &WIDTHS[self as usize]
    }
}

/// Chromium's default font size is 13 pixels for `monospace` and 16 pixels for other families.
static ADVANCE_WIDTHS: [[u8; 256]; 4] = [
    build_width_table(HELVETICA_WIDTHS, 80),
    build_width_table(TIMES_WIDTHS, 100),
    build_width_table(HELVETICA_WIDTHS, 100),
    build_width_table([60; 95], 81),
];

const fn build_width_table(ascii_widths: [u8; 95], scale_percent: usize) -> [u8; 256] {
    let (mut widths, mut byte) = ([0; 256], 0);
    while byte < 256 {
        widths[byte] = match byte {
            0x20..0x7f => (ascii_widths[byte - 0x20] as usize * scale_percent / 100) as u8,
            0xc0.. => NON_ASCII_WIDTH,
            _ => 0,
        };
        byte += 1;
    }
    widths
}
