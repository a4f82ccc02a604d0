//! Escapes untrusted bytes for terminal output, making invisible characters visible.

use std::fmt::Write;

use clearwell_types::is_ignorable;
use icu_properties::CodePointMapData;
use icu_properties::props::GeneralCategory;

/// Escapes control codes, invisible characters and invalid UTF-8 in `text`. Line feeds and tabs are kept.
pub fn escape_text(text: impl AsRef<[u8]>) -> String {
    escape_bytes(text.as_ref(), &['\n', '\t'])
}

/// Like [`escape_text`], but also escapes line feeds and tabs.
pub fn escape_line(text: impl AsRef<[u8]>) -> String {
    escape_bytes(text.as_ref(), &[])
}

fn escape_bytes(bytes: &[u8], allowed_characters: &[char]) -> String {
    let mut escaped_text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match is_invisible_character(character) && !allowed_characters.contains(&character) {
                true => escaped_text.extend(character.escape_default()),
                false => escaped_text.push(character),
            }
        }
        for byte in chunk.invalid() {
            let _ = write!(escaped_text, "\\x{byte:02x}");
        }
    }
    escaped_text
}

fn is_invisible_character(character: char) -> bool {
    use GeneralCategory::{Format, LineSeparator, ParagraphSeparator, PrivateUse, Unassigned};
    character.is_control()
        || !character.is_ascii()
            && (is_ignorable(character)
                || matches!(
                    CodePointMapData::<GeneralCategory>::new().get(character),
                    Format | LineSeparator | ParagraphSeparator | PrivateUse | Unassigned
                ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_invisible_characters_are_escaped() {
        assert_eq!(
            escape_text("é\x1b[2J\r\n\u{9b}\u{202e}\u{e0041}語"),
            "é\\u{1b}[2J\\r\n\\u{9b}\\u{202e}\\u{e0041}語"
        );
        assert_eq!(escape_line(b"a\n\xff"), "a\\n\\xff");
    }
}
