//! `@font-face` rules, and the font families whose glyphs are unknown.

use cssparser::{Parser, Token};

use super::scan::{self, Construct, ContentKind};
use crate::Map;

/// The range of `size-adjust` and the maximum metric override that fallback fonts use to match a web font.
const TYPICAL_SIZE_ADJUST_RANGE: std::ops::RangeInclusive<f32> = 0.5..=2.0;
const MAX_METRIC_OVERRIDE: f32 = 3.0;
/// An embedded font with a shorter `src` cannot contain the outlines of an alphabet.
const MIN_EMBEDDED_SOURCE_BYTES: usize = 2048;
/// Installed fonts that map letters to pictographs or to empty glyphs.
const SYMBOL_FAMILIES: &[&str] =
    &["wingdings", "webdings", "dingbats", "symbol", "marlett", "blank", "mt extra", "d050000l", "symbols"];
/// The number of words at the end of a `font` value that are tried as a family name.
const MAX_FAMILY_WORDS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum FontRisk {
    /// The font is not loaded, so any glyph could be blank or show another character, or have other metrics.
    UnknownGlyphs,
    Illegible,
}

/// The risk of each family that a page defines, by lowercase name.
#[derive(Default)]
pub struct FontFaces(Map<String, FontRisk>);

impl FontFaces {
    /// Registers the `@font-face` rule with the descriptors in `body`.
    pub fn add_rule(&mut self, body: &str) {
        let (mut families, mut risk, mut is_source_too_short, mut is_subset) = (Vec::new(), None, false, false);
        for construct in scan::scan_constructs(body, ContentKind::DeclarationList) {
            let Construct::Declaration(text) = construct else { continue };
            let Some((name, value)) = scan::split_declaration(text) else { continue };
            let check_percentage = |is_typical_value: fn(f32) -> bool| match Parser::new(value).next() {
                Ok(Token::Percentage { unit_value, .. }) if is_typical_value(*unit_value) => {
                    Some(FontRisk::UnknownGlyphs)
                }
                Ok(Token::Percentage { .. } | Token::Function(_)) => Some(FontRisk::Illegible),
                _ => None,
            };
            match &*name.to_ascii_lowercase() {
                "font-family" => families.extend(parse_family_names(value)),
                "src" => {
                    is_source_too_short |= value.len() < MIN_EMBEDDED_SOURCE_BYTES
                        && value.contains("data:")
                        && value.matches("url(").count() == 1;
                    risk = risk.max((!has_only_local_text_fonts(value)).then_some(FontRisk::UnknownGlyphs));
                }
                "unicode-range" => is_subset = true,
                "size-adjust" => risk = risk.max(check_percentage(|scale| TYPICAL_SIZE_ADJUST_RANGE.contains(&scale))),
                "ascent-override" | "descent-override" | "line-gap-override" => {
                    risk = risk.max(check_percentage(|metric| metric <= MAX_METRIC_OVERRIDE))
                }
                _ => {}
            }
        }
        let Some(risk) = risk.max((is_source_too_short && !is_subset).then_some(FontRisk::Illegible)) else { return };
        for family in families {
            self.0.entry(family).and_modify(|previous_risk| *previous_risk = risk.max(*previous_risk)).or_insert(risk);
        }
    }

    /// Returns the risk of text whose `font` or `font-family` is `value`.
    pub fn assess_font_value(&self, value: &str) -> Option<FontRisk> {
        let assess_family = |(index, name): (usize, &String)| {
            // In the `font` shorthand, keywords such as `bold` and `small` can precede the first family.
            let suffixes = name.rmatch_indices(' ').take(MAX_FAMILY_WORDS).map(|(offset, _)| &name[offset + 1..]);
            let risk =
                suffixes.filter(|_| index == 0).chain([&**name]).filter_map(|name| self.0.get(name).copied()).max();
            match risk {
                // A later family renders only the characters that the earlier ones lack.
                Some(_) if index > 0 => Some(FontRisk::UnknownGlyphs),
                None if is_symbol_family(name) && (index == 0 || !name.contains("symbol")) => {
                    Some(FontRisk::UnknownGlyphs)
                }
                risk => risk,
            }
        };
        parse_family_names(value).iter().enumerate().filter_map(assess_family).max()
    }
}

fn is_symbol_family(name: &str) -> bool {
    SYMBOL_FAMILIES.iter().any(|family| name.contains(family))
}

fn has_only_local_text_fonts(source: &str) -> bool {
    let mut input = Parser::new(source);
    while let Ok(token) = input.next() {
        if !matches!(token, Token::Comma)
            && !matches!(token, Token::Function(name) if name.eq_ignore_ascii_case("local"))
        {
            return false;
        }
    }
    !source.contains('\\') && !is_symbol_family(&source.to_ascii_lowercase())
}

/// Returns the trailing string or identifiers of each comma-separated item of `value`, in lowercase.
fn parse_family_names(value: &str) -> Vec<String> {
    let (mut input, mut names, mut name) = (Parser::new(value), Vec::new(), String::new());
    while let Ok(token) = input.next() {
        match token {
            Token::Comma => names.push(std::mem::take(&mut name).to_lowercase()),
            Token::QuotedString(text) => name = text.to_string(),
            Token::Ident(word) => name.extend([if name.is_empty() { "" } else { " " }, &**word]),
            _ => name.clear(),
        }
    }
    names.push(name.to_lowercase());
    names
}
