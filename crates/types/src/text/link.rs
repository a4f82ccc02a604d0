//! Validates and normalizes link targets for output.

use url::Url;

use super::{SpanRole, Text, is_invisible};

/// Allows for links that contain compressed data, such as those to a playground.
const MAX_URL_BYTES: usize = 32 * 1024;
/// The base URL is repeated in every relative link, so a long one would amplify the output.
const MAX_RESOLVED_URL_BYTES: usize = 2048;

/// Returns the allowed part of `target`, if it is an HTTP or HTTPS URL, a relative URL or a `mailto:` address.
pub fn sanitize_link_target(target: &str) -> Option<&str> {
    let target = target.trim_ascii();
    if target.is_empty()
        || target.len() > MAX_URL_BYTES
        || has_whitespace(target)
        || has_encoded_invisible_characters(target)
    {
        return None;
    }
    let before_path = target.split(['/', '?', '#']).next().unwrap_or_default();
    match before_path.split_once(':').map(|(scheme, _)| scheme.to_ascii_lowercase()).as_deref() {
        None | Some("http" | "https") => Some(target),
        Some("mailto") => target.split(['?', '#']).next(),
        Some(_) => None,
    }
}

fn has_whitespace(target: &str) -> bool {
    // `fold` is vectorized because it has no early exit, and most targets pass this check.
    let is_ascii_graphic = target.bytes().fold(true, |is_graphic, byte| is_graphic & byte.is_ascii_graphic());
    !is_ascii_graphic && target.contains(char::is_whitespace)
}

/// Returns whether percent-encoding in `target` hides invisible characters from the `unicode` stage. Single joiners are
/// allowed, because Persian requires them.
fn has_encoded_invisible_characters(target: &str) -> bool {
    if !target.split('%').skip(1).any(|escape| escape.starts_with(['E', 'e', 'F', 'f'])) {
        return false;
    }
    let has_invisible_payload = |text: &str| {
        let mut pairs = text.chars().zip(text.chars().skip(1).chain([' ']));
        pairs.any(|(c, next_character)| {
            !c.is_ascii() && is_invisible(c) && (is_invisible(next_character) || c > '\u{ffff}')
        })
    };
    let visible_target = target.replace(is_invisible, "");
    has_invisible_payload(&percent_encoding::percent_decode_str(&visible_target).decode_utf8_lossy())
}

/// Resolves `target` against `base` and returns it as a text that detectors treat as concealed.
pub fn resolve_link(target: &str, base: Option<&Url>) -> Option<Text> {
    let target = target.trim().replace(' ', "%20");
    let target = sanitize_link_target(&target)?;
    // An absolute target is left unparsed, because parsing would percent-encode invisible characters and hide them.
    let resolved_url = base.filter(|_| !target.contains("://")).and_then(|base| base.join(target).ok());
    if resolved_url.as_ref().is_some_and(|url| url.as_str().len() > MAX_RESOLVED_URL_BYTES) {
        return None;
    }
    let mut text = Text::from_plain(sanitize_link_target(resolved_url.as_ref().map_or(target, Url::as_str))?);
    text.mark_span(0..text.len(), SpanRole::Concealed);
    Some(text)
}

impl Text {
    /// Appends `target` as a Markdown link destination. Percent-encodes characters that could end a link, cell or code
    /// span.
    pub fn push_link_target(&mut self, target: &str) {
        let start = self.len();
        for segment in target.split_inclusive(['(', ')', '<', '|', '`', '\\']) {
            match segment.as_bytes()[segment.len() - 1] {
                delimiter @ (b'(' | b')' | b'<' | b'|' | b'`' | b'\\') => {
                    self.push_str(&format!("{}%{delimiter:02X}", &segment[..segment.len() - 1]))
                }
                _ => self.push_str(segment),
            }
        }
        self.mark_concealed_span(start..self.len(), SpanRole::LinkTarget);
    }
}
