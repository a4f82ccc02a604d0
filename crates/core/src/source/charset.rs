//! Decodes bytes to text.

use std::borrow::Cow;
use std::sync::LazyLock;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, X_USER_DEFINED};
use regex::bytes::Regex;

use crate::record::{Content, Item};

/// Number of bytes sampled to detect a legacy charset.
const CHARSET_SAMPLE_BYTES: usize = 256 << 10;
/// Number of bytes before the first non-ASCII byte that the sample includes, because the detector scores adjacent
/// characters.
const ASCII_CONTEXT_BYTES: usize = 8;
/// Number of bytes in which every browser finds a `<meta>` charset declaration.
const STANDARD_PRESCAN_BYTES: usize = 1024;

/// Matches the start of a page through a charset declaration that every prescan algorithm reads alike, and captures
/// its label.
static PLAIN_DECLARATION_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?ix-u) \A
        (?: \s | <!doctype [^<>]* > | <!-- [^<>]* --> | <title> [^<]* </title>
            | <(?:html|head) (?: \x20+ [a-z:-]+ = (?: "[^"<>]*" | '[^'<>]*' | [\w-]+ ) )* \x20* >
            | <meta \x20 (?: name="[\w-]+" | http-equiv="x-ua-compatible" ) \x20 content="[^"<>]*" \x20? /? > )*
        <meta \x20+ (?: charset="([\w-]+)" \x20* /? | charset='([\w-]+)' \x20* /? | charset=([\w-]+) (?: \x20+ /? )?
            | http-equiv="content-type" \x20+ content="text/html; \x20? charset=([\w-]+)" \x20* /? ) >"#,
    )
    .expect("PLAIN_DECLARATION_PATTERN is a valid regex")
});
/// Matches a content type whose only parameter is a charset.
static PLAIN_CONTENT_TYPE_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i-u)\A[\w/+.-]+ *; *charset=(?:[\w-]+|"[\w-]+")[ ;]*\z"#)
        .expect("PLAIN_CONTENT_TYPE_PATTERN is a valid regex")
});
/// Matches the syntax from which a browser may take or detect the encoding of an ASCII page.
static ENCODING_SYNTAX_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)charset|http-equiv|<\?xml|[\x00\x1b]").expect("ENCODING_SYNTAX_PATTERN is a valid regex")
});
static STYLE_PATTERN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("(?i-u)style").expect("STYLE_PATTERN is a valid regex"));

/// Whether a browser may decode the page `item` in a way that changes which text is visible.
pub(super) fn has_ambiguous_page_encoding(item: &Item) -> bool {
    let Content::Bytes(bytes) = &item.content else { return false };
    if Encoding::for_bom(bytes).is_some() {
        return false;
    }
    if let Some(content_type) = item.content_type.as_deref().filter(|value| value.contains(';')) {
        return !PLAIN_CONTENT_TYPE_PATTERN.is_match(content_type.as_bytes())
            || parse_charset_parameter(content_type).is_none();
    }
    match PLAIN_DECLARATION_PATTERN.captures(&bytes[..bytes.len().min(STANDARD_PRESCAN_BYTES)]) {
        Some(captures) => {
            let label = captures.iter().flatten().last();
            label.and_then(|label| Encoding::for_label(label.as_bytes())).is_none_or(|found| found == X_USER_DEFINED)
        }
        // The encoding of other characters decides their widths, and which selectors match.
        None => ENCODING_SYNTAX_PATTERN.is_match(bytes) || !bytes.is_ascii() && STYLE_PATTERN.is_match(bytes),
    }
}

/// Decodes the content of `item` to text. Precedence: byte order mark, content type, then the in-document declaration
/// that `find_declared_encoding` returns.
pub fn decode_content<'a>(
    item: &'a Item,
    find_declared_encoding: impl FnOnce(&[u8]) -> Option<&'static Encoding>,
) -> Cow<'a, str> {
    let bytes = match &item.content {
        Content::Text(text) => return text.strip_prefix('\u{feff}').unwrap_or(text).into(),
        Content::Bytes(bytes) => bytes,
    };
    let declared_encoding =
        item.content_type.as_deref().and_then(parse_charset_parameter).or_else(|| find_declared_encoding(bytes));
    declared_encoding.unwrap_or_else(|| detect_encoding(bytes)).decode(bytes).0
}

/// Returns the encoding named by the `charset` parameter of `content_type`.
pub(super) fn parse_charset_parameter(content_type: &str) -> Option<&'static Encoding> {
    let lowercase_content_type = content_type.to_ascii_lowercase();
    let value = lowercase_content_type.split_once("charset")?.1.trim_start().strip_prefix('=')?;
    Encoding::for_label(value.split(';').next()?.trim().trim_matches(['"', '\'']).as_bytes())
}

/// Returns UTF-8 if `bytes` are valid UTF-8, and otherwise the most probable legacy encoding.
pub(super) fn detect_encoding(bytes: &[u8]) -> &'static Encoding {
    if Encoding::utf8_valid_up_to(bytes) == bytes.len() {
        return UTF_8;
    }
    let sample = &bytes[Encoding::ascii_valid_up_to(bytes).saturating_sub(ASCII_CONTEXT_BYTES)..];
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&sample[..sample.len().min(CHARSET_SAMPLE_BYTES)], false);
    detector.guess(None, Utf8Detection::Allow)
}
