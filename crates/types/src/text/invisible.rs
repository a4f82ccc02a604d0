//! Predicates for characters that have no visible glyph.

use icu_properties::CodePointSetData;
use icu_properties::props::{DefaultIgnorableCodePoint, NoncharacterCodePoint};

/// Returns whether `c` is a default-ignorable code point, a noncharacter, or another invisible format or annotation
/// character.
pub fn is_ignorable(c: char) -> bool {
    !c.is_ascii()
        && (CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(c)
            || CodePointSetData::new::<NoncharacterCodePoint>().contains(c)
            || matches!(c, '\u{fff9}'..='\u{fffc}' | '\u{13430}'..='\u{1343f}' | '\u{1d159}' | '\u{16fe4}'))
}

/// Returns whether `c` has no visible glyph and is not white space.
pub fn is_invisible(c: char) -> bool {
    c.is_control() && !c.is_whitespace() || is_ignorable(c)
}

/// Returns whether `text` contains only white space and invisible characters. A link with such text is invisible.
pub fn is_blank(text: &str) -> bool {
    const BRAILLE_PATTERN_BLANK: char = '\u{2800}';
    text.chars().all(|c| c.is_whitespace() || is_invisible(c) || c == BRAILLE_PATTERN_BLANK)
}
