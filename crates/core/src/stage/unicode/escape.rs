//! Parses ECMA-48 terminal escape sequences.

use crate::stage::chars::find_run_end;

/// Text is unreadable if no RGB channel differs from the background by more than this.
const MAX_HIDDEN_CHANNEL_DIFFERENCE: u8 = 12;

/// One escape sequence.
pub(super) enum EscapeSequence<'a> {
    /// A control sequence: its parameters and its final byte.
    ControlSequence(&'a str, u8),
    /// The content of an OSC, DCS, APC, PM or SOS string, such as a window title or a link's target.
    ControlString(&'a str),
    Other,
}

/// Parses the sequence whose introducer ends at `body_start`, and returns it with its end offset. `introducer` is the
/// byte that follows ESC.
pub(super) fn parse_sequence(text: &str, introducer: u8, body_start: usize) -> (EscapeSequence<'_>, usize) {
    match introducer {
        b'[' => {
            let end = find_run_end(text, body_start, |c| matches!(c, ' '..='?'));
            match text.as_bytes().get(end) {
                Some(&final_byte @ b'@'..=b'~') => {
                    (EscapeSequence::ControlSequence(&text[body_start..end], final_byte), end + 1)
                }
                _ => (EscapeSequence::Other, end),
            }
        }
        b']' | b'P' | b'_' | b'^' | b'X' => {
            let end = find_run_end(text, body_start, |c| {
                !matches!(c, '\x07' | '\x18' | '\x1a' | '\x1b' | '\u{80}'..='\u{9f}')
            });
            match ["\x07", "\x1b\\", "\u{9c}"].iter().find(|terminator| text[end..].starts_with(**terminator)) {
                Some(terminator) => (EscapeSequence::ControlString(&text[body_start..end]), end + terminator.len()),
                // An unterminated control string must not remove the remainder of the text.
                None => {
                    let end = text[body_start..end].find('\n').map_or(end, |length| body_start + length);
                    (EscapeSequence::ControlString(&text[body_start..end]), end)
                }
            }
        }
        b' '..=b'/' => {
            let end = find_run_end(text, body_start, |c| matches!(c, '!'..='/'));
            let has_final_byte = introducer != b' ' && matches!(text.as_bytes().get(end), Some(b'0'..=b'~'));
            (EscapeSequence::Other, if has_final_byte { end + 1 } else { body_start - 1 })
        }
        _ => (EscapeSequence::Other, body_start),
    }
}

/// The Select Graphic Rendition (SGR) attributes that can hide text.
#[derive(Clone, Copy, Default)]
pub(super) struct SgrState {
    is_concealed: bool,
    foreground: Option<[u8; 3]>,
    background: Option<[u8; 3]>,
}

impl SgrState {
    pub(super) fn is_text_hidden(self) -> bool {
        let are_colors_similar = |(foreground, background): ([u8; 3], [u8; 3])| {
            foreground.iter().zip(background).all(|(a, b)| a.abs_diff(b) <= MAX_HIDDEN_CHANNEL_DIFFERENCE)
        };
        self.is_concealed || self.foreground.zip(self.background).is_some_and(are_colors_similar)
    }

    /// Applies the `parameters` of an SGR sequence.
    pub(super) fn apply_parameters(&mut self, parameters: &str) {
        let parse_number = |digits: &str| if digits.is_empty() { 0 } else { digits.parse().unwrap_or(u8::MAX) };
        let mut groups = parameters.split(';');
        while let Some(group) = groups.next() {
            let mut subparameters = group.split(':');
            match parse_number(subparameters.next().unwrap_or_default()) {
                0 => *self = Self::default(),
                8 => self.is_concealed = true,
                28 => self.is_concealed = false,
                code @ (30..=37 | 90..=97) => self.foreground = Some(get_palette_color(code % 10 + code / 90 * 8)),
                code @ (40..=47 | 100..=107) => self.background = Some(get_palette_color(code % 10 + code / 100 * 8)),
                39 => self.foreground = None,
                49 => self.background = None,
                code @ (38 | 48 | 58) => {
                    let color = match group.contains(':') {
                        true => parse_color(
                            &mut subparameters.filter(|subparameter| !subparameter.is_empty()).map(parse_number),
                        ),
                        false => parse_color(&mut groups.by_ref().map(parse_number)),
                    };
                    match code {
                        38 => self.foreground = color,
                        48 => self.background = color,
                        _ => {}
                    }
                }
                _ => {}
            }
        }
    }
}

fn parse_color(numbers: &mut impl Iterator<Item = u8>) -> Option<[u8; 3]> {
    match numbers.next()? {
        5 => numbers.next().map(get_palette_color),
        2 => Some([numbers.next()?, numbers.next()?, numbers.next()?]),
        _ => None,
    }
}

/// Returns the RGB value of `index` in the xterm 256-color palette.
fn get_palette_color(index: u8) -> [u8; 3] {
    match index {
        8 => [127; 3],
        0..16 => [1, 2, 4].map(|bit| u8::from(index & bit != 0) * if index < 8 { 205 } else { 255 }),
        16..232 => [36, 6, 1].map(|divisor| [0, 95, 135, 175, 215, 255][usize::from((index - 16) / divisor % 6)]),
        _ => [8 + 10 * (index - 232); 3],
    }
}
