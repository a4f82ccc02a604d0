//! Recognizes the kind of an input from its bytes.

use std::borrow::Cow;

use clearwell_html::{Tag, Token, read_next_token};
use encoding_rs::Encoding;

use super::binary::{has_binary_signature, has_dense_control_codes};
use super::embedded::{EmbeddedFormat, detect_embedded_format, has_markdown_blocks};
use super::kind::{DetectedKind, KindEvidence};
use super::payload::sniff_payload;
use crate::record::Kind;

/// Number of leading bytes in which a feed is searched for after other output, such as a server's warning.
const MAX_FEED_PREFIX_BYTES: usize = 1024;
/// Headers that mail software writes, and that a person who types a memo does not.
const TRANSPORT_HEADERS: [&str; 6] =
    ["content-transfer-encoding", "delivered-to", "message-id", "mime-version", "received", "return-path"];
const MESSAGE_HEADERS: [&str; 6] = ["cc", "content-type", "date", "from", "subject", "to"];

/// Returns the kind of `content`, or `None` if it is binary or has the signature of no kind.
pub(super) fn sniff_kind(content: &[u8]) -> Option<DetectedKind> {
    let text: Cow<str> = match Encoding::for_bom(content) {
        Some((encoding, _)) => encoding.decode(content).0,
        None if has_binary_signature(content) || has_dense_control_codes(content) => return None,
        // All signatures are ASCII, so the legacy charset is irrelevant.
        None => encoding_rs::UTF_8.decode_without_bom_handling(content).0,
    };
    let text = text.trim_start();
    sniff_payload(text).or_else(|| sniff_mail(text)).or_else(|| sniff_markup(text))
}

fn sniff_mail(text: &str) -> Option<DetectedKind> {
    let (mut header_count, mut has_transport_header, mut has_sender) = (0, false, false);
    for (index, line) in text.lines().take_while(|line| !line.is_empty()).enumerate() {
        if line.starts_with([' ', '\t']) || index == 0 && line.starts_with("From ") {
            continue;
        }
        let name_length =
            line.bytes().take_while(|&byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte)).count();
        let (name, remainder) = line.split_at(name_length);
        let Some(value) = remainder.strip_prefix(':') else { break };
        let is_header_in = |names: &[&str]| names.iter().any(|known_name| name.eq_ignore_ascii_case(known_name));
        has_transport_header |=
            is_header_in(&TRANSPORT_HEADERS) || is_header_in(&["content-type"]) && value.contains("multipart/");
        has_sender |= is_header_in(&["from"]) && value.contains('@');
        header_count += usize::from(is_header_in(&TRANSPORT_HEADERS) || is_header_in(&MESSAGE_HEADERS));
    }
    let evidence = if has_transport_header && has_sender { KindEvidence::Signature } else { KindEvidence::Guess };
    (header_count >= 2 && (has_transport_header || has_sender)).then_some(DetectedKind { kind: Kind::Mail, evidence })
}

fn sniff_markup(text: &str) -> Option<DetectedKind> {
    memchr::memchr(b'<', text.as_bytes())?;
    let (has_html_doctype, root) = parse_prolog(text);
    let (kind, evidence) = match root {
        Some(root) if is_feed_root(root, text) => {
            (Kind::Feed, if has_html_doctype { KindEvidence::Guess } else { KindEvidence::Signature })
        }
        _ if has_html_doctype => (Kind::Html, KindEvidence::Signature),
        Some(root) if root.has_any_name(&["html", "head", "body", "svg"]) => (Kind::Html, KindEvidence::Signature),
        _ if has_feed_after_prefix(text) => (Kind::Feed, KindEvidence::Guess),
        _ => match detect_embedded_format(text) {
            EmbeddedFormat::HtmlDocument(_) | EmbeddedFormat::HtmlFragment => (Kind::Html, KindEvidence::Guess),
            // End tags are optional, so a page may end with text.
            EmbeddedFormat::Markdown
                if root.is_some_and(|root| root.is_html_element()) && !has_markdown_blocks(text) =>
            {
                (Kind::Html, KindEvidence::Guess)
            }
            _ => return None,
        },
    };
    Some(DetectedKind { kind, evidence })
}

/// Skips the white space, comments and declarations at the start of `text`. Returns whether they include an HTML
/// doctype, and the tag that follows them.
fn parse_prolog(mut text: &str) -> (bool, Option<Tag<'_>>) {
    const HTML_DOCTYPE: &str = "<!doctype html";
    let mut has_html_doctype = false;
    loop {
        text = text.trim_start_matches(|c: char| c.is_whitespace() || c.is_control() || c == '\u{feff}');
        if !text.starts_with('<') || text.starts_with("<?php") {
            return (has_html_doctype, None);
        }
        has_html_doctype |=
            text.get(..HTML_DOCTYPE.len()).is_some_and(|start| start.eq_ignore_ascii_case(HTML_DOCTYPE));
        match read_next_token(text) {
            (Token::Comment { .. }, length) => text = &text[length..],
            (Token::Tag(tag), _) => return (has_html_doctype, Some(tag)),
            (Token::Text(_), _) => return (has_html_doctype, None),
        }
    }
}

fn is_feed_root(root: Tag, text: &str) -> bool {
    match root.name.rsplit(':').next().unwrap_or_default().to_ascii_lowercase().as_str() {
        "rss" | "feed" => true,
        "rdf" => text.contains("<channel") || text.contains("purl.org/rss/"),
        "entry" => root.source.contains("www.w3.org/2005/Atom"),
        _ => false,
    }
}

fn has_feed_after_prefix(text: &str) -> bool {
    let declaration_offset = text[..text.floor_char_boundary(MAX_FEED_PREFIX_BYTES)].find("<?xml");
    text.trim_end().ends_with('>')
        && declaration_offset
            .and_then(|offset| parse_prolog(&text[offset..]).1)
            .is_some_and(|root| is_feed_root(root, text))
}
