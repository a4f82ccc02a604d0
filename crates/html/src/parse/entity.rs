//! Decodes character references. <https://html.spec.whatwg.org/multipage/parsing.html#character-reference-state>

use std::borrow::Cow;

use html5ever::data::{C1_REPLACEMENTS, NAMED_ENTITIES};

const MAX_NAME_LENGTH: usize = 32;
/// Maximum length of a name that is valid without a semicolon, such as `frac12`.
const MAX_LEGACY_NAME_LENGTH: usize = 6;

/// Where a character reference occurs, which determines whether a name without a semicolon is decoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReferenceContext {
    /// In the text of an element.
    Text,
    /// In an attribute value, where `&copy=1` is a query parameter and not a copyright sign.
    Attribute,
}

/// A decoded character reference, such as `&amp;` or `&#x41`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CharacterReference {
    /// The character that the reference represents.
    pub first_character: char,
    /// The second character of the few named references that represent two.
    pub second_character: Option<char>,
    /// The length of the source text in bytes, including `&` and any `;`.
    pub source_length: usize,
}

impl CharacterReference {
    /// Parses the reference at the start of `text`, or returns `None` if there is none.
    #[inline]
    pub fn parse(text: &str, context: ReferenceContext) -> Option<Self> {
        match text.as_bytes() {
            [b'&', b'#', b'x' | b'X', ..] => Self::parse_numeric_reference(text, "&#x".len(), 16),
            [b'&', b'#', ..] => Self::parse_numeric_reference(text, "&#".len(), 10),
            [b'&', ..] => Self::parse_named_reference(&text[1..], context),
            _ => None,
        }
    }

    /// Like [`CharacterReference::parse`], but requires the semicolon, as XML does.
    pub fn parse_terminated_reference(text: &str) -> Option<Self> {
        Self::parse(text, ReferenceContext::Text).filter(|reference| text[..reference.source_length].ends_with(';'))
    }

    /// Iterates over the one or two characters that the reference represents.
    pub fn iter_characters(self) -> impl Iterator<Item = char> {
        std::iter::once(self.first_character).chain(self.second_character)
    }

    fn parse_numeric_reference(text: &str, digits_start: usize, radix: u32) -> Option<Self> {
        /// The first value above the Unicode range. Clamping to it prevents overflow.
        const OUT_OF_RANGE: u32 = char::MAX as u32 + 1;
        let digits = text[digits_start..].bytes().map_while(|byte| char::from(byte).to_digit(radix));
        let (digit_count, code_point) = digits.fold((0, 0u32), |(digit_count, code_point), digit| {
            (digit_count + 1, (code_point * radix + digit).min(OUT_OF_RANGE))
        });
        if digit_count == 0 {
            return None;
        }
        let character = match code_point {
            0 => None,
            0x80..=0x9f => C1_REPLACEMENTS[code_point as usize - 0x80].or(char::from_u32(code_point)),
            _ => char::from_u32(code_point),
        };
        let digits_end = digits_start + digit_count;
        Some(Self {
            first_character: character.unwrap_or(char::REPLACEMENT_CHARACTER),
            second_character: None,
            source_length: digits_end + usize::from(text[digits_end..].starts_with(';')),
        })
    }

    /// Parses the longest name at the start of `text`, which follows the `&`.
    fn parse_named_reference(text: &str, context: ReferenceContext) -> Option<Self> {
        let name_length = text.bytes().take(MAX_NAME_LENGTH).take_while(u8::is_ascii_alphanumeric).count();
        let terminated_length = text[name_length..].starts_with(';').then_some(name_length + 1);
        let is_valid_name_end = |end: &usize| {
            context == ReferenceContext::Text || (*end == name_length && !text[name_length..].starts_with('='))
        };
        let legacy_lengths = (2..=name_length.min(MAX_LEGACY_NAME_LENGTH)).rev().filter(is_valid_name_end);
        terminated_length.into_iter().chain(legacy_lengths).find_map(|end| {
            // Fast path: these names make up about 90% of references, and the hash function of `NAMED_ENTITIES` is
            // slow.
            let (first_code_point, second_code_point) = match &text[..end] {
                "amp;" => (u32::from('&'), 0),
                "quot;" => (u32::from('"'), 0),
                "lt;" => (u32::from('<'), 0),
                "gt;" => (u32::from('>'), 0),
                "nbsp;" => (0xa0, 0),
                name => *NAMED_ENTITIES.get(name)?,
            };
            // `NAMED_ENTITIES` maps each prefix of a name to 0.
            let to_character = |code_point| char::from_u32(code_point).filter(|&character| character != '\0');
            Some(Self {
                first_character: to_character(first_code_point)?,
                second_character: to_character(second_code_point),
                source_length: "&".len() + end,
            })
        })
    }
}

/// Returns `text` with its character references decoded as an HTML parser decodes them in `context`.
pub fn decode_character_references(text: &str, context: ReferenceContext) -> Cow<'_, str> {
    decode_with_parser(text, |remaining_text| CharacterReference::parse(remaining_text, context))
}

/// Like [`decode_character_references`], but decodes only references that end with a semicolon, as XML does.
pub fn decode_terminated_references(text: &str) -> Cow<'_, str> {
    decode_with_parser(text, CharacterReference::parse_terminated_reference)
}

fn decode_with_parser(text: &str, parse_reference: impl Fn(&str) -> Option<CharacterReference>) -> Cow<'_, str> {
    if memchr::memchr(b'&', text.as_bytes()).is_none() {
        return text.into();
    }
    let mut decoded_output = String::with_capacity(text.len());
    append_decoded_text(text, parse_reference, &mut decoded_output);
    decoded_output.into()
}

/// Appends `text` to `output`, decoding each reference that `parse_reference` accepts.
pub(super) fn append_decoded_text(
    mut text: &str,
    parse_reference: impl Fn(&str) -> Option<CharacterReference>,
    output: &mut String,
) {
    while let Some(offset) = memchr::memchr(b'&', text.as_bytes()) {
        output.push_str(&text[..offset]);
        let reference = parse_reference(&text[offset..]);
        output.push(reference.map_or('&', |reference| reference.first_character));
        output.extend(reference.and_then(|reference| reference.second_character));
        text = &text[offset + reference.map_or(1, |reference| reference.source_length)..];
    }
    output.push_str(text);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn context_determines_whether_a_semicolon_is_required() {
        for (source, in_text, in_attribute, terminated_only) in [
            ("a & b &amp;lt;", "a & b &lt;", "a & b &lt;", "a & b &lt;"),
            ("?a&copy=1", "?a©=1", "?a&copy=1", "?a&copy=1"),
            ("&copy &#65b", "© Ab", "© Ab", "&copy &#65b"),
            ("&notit;", "¬it;", "&notit;", "&notit;"),
            ("&#146;&#0;&fjlig;", "’\u{fffd}fj", "’\u{fffd}fj", "’\u{fffd}fj"),
        ] {
            assert_eq!(decode_character_references(source, ReferenceContext::Text), in_text);
            assert_eq!(decode_character_references(source, ReferenceContext::Attribute), in_attribute);
            assert_eq!(decode_terminated_references(source), terminated_only);
        }
    }
}
