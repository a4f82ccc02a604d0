//! Selects the `Kind` of an input.

use std::path::Path;

use super::sniff::sniff_kind;
use crate::record::{Item, Kind};

/// What is known about the format of an input, in descending order of precedence.
#[derive(Clone, Copy, Debug, Default)]
pub struct KindHints<'a> {
    /// The kind that the caller declared.
    pub declared_kind: Option<Kind>,
    /// The kind that the file's name or directory implies. See [`Kind::from_extension`].
    pub file_kind: Option<Kind>,
    /// The `Content-Type` value.
    pub content_type: Option<&'a str>,
    /// The kind that the selected pipeline expects.
    pub pipeline_kind: Option<Kind>,
    /// The bytes to sniff if the other hints indicate plain text or nothing. `None` disables sniffing.
    pub content: Option<&'a [u8]>,
}

impl<'a> KindHints<'a> {
    /// Returns the kind and the content type that `item` declares, and its content.
    pub fn from_item(item: &'a Item) -> Self {
        Self {
            declared_kind: item.kind,
            content_type: item.content_type.as_deref(),
            content: Some(item.content.as_bytes()),
            ..Self::default()
        }
    }
}

/// A kind and the reason for selecting it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct DetectedKind {
    pub kind: Kind,
    pub evidence: KindEvidence,
}

/// The reason for parsing an input as a kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum KindEvidence {
    /// The caller, the file name, the content type or the pipeline specifies the kind.
    Declaration,
    /// The content has the signature of the kind, and no hint contradicts it.
    Signature,
    /// The content only resembles the kind, or its file name or content type says that it is plain text.
    Guess,
    /// Nothing identifies the content, so it is parsed as text that may contain markup.
    Fallback,
}

/// Returns the kind from the first of `hints` that identifies one, or [`Kind::Text`]. Unless it is the `declared_kind`,
/// generic JSON does not override a later hint that names a specific JSON format, and plain text does not override
/// `content`.
pub fn detect_kind(hints: KindHints<'_>) -> Kind {
    detect_kind_with_evidence(hints).kind
}

/// Like [`detect_kind`], but also returns the reason for the result.
pub(crate) fn detect_kind_with_evidence(hints: KindHints<'_>) -> DetectedKind {
    let declare_kind = |kind| DetectedKind { kind, evidence: KindEvidence::Declaration };
    if let Some(kind) = hints.declared_kind {
        return declare_kind(kind);
    }
    // Every pipeline inherits the kind `text`, so it says nothing about the input.
    let pipeline_kind = hints.pipeline_kind.filter(|&kind| kind != Kind::Text);
    let candidates = [hints.file_kind, hints.content_type.and_then(Kind::from_content_type), pipeline_kind];
    let select_kind = |later_kind, kind| match (kind, later_kind) {
        (Kind::Json, Kind::Issue | Kind::Chat | Kind::Feed | Kind::Tool) => later_kind,
        _ => kind,
    };
    let sniff_content = || sniff_kind(hints.content?);
    match candidates.into_iter().flatten().rev().reduce(select_kind) {
        // Servers and HTTP clients use `text/plain` as a default for any content.
        Some(Kind::Text) => sniff_content().map_or(declare_kind(Kind::Text), |sniffed_kind| DetectedKind {
            evidence: KindEvidence::Guess,
            ..sniffed_kind
        }),
        Some(kind) => declare_kind(kind),
        None => sniff_content().unwrap_or(DetectedKind { kind: Kind::Text, evidence: KindEvidence::Fallback }),
    }
}

impl Kind {
    /// Returns the kind for the `Content-Type` value `content_type`.
    pub fn from_content_type(content_type: &str) -> Option<Self> {
        let essence = content_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
        Some(match essence.as_str() {
            "text/html" | "application/xhtml+xml" | "image/svg+xml" => Self::Html,
            "text/plain" => Self::Text,
            "text/markdown" | "text/x-markdown" => Self::Markdown,
            "application/rss+xml" | "application/atom+xml" | "application/rdf+xml" | "application/feed+json" => {
                Self::Feed
            }
            "message/rfc822" | "application/mbox" => Self::Mail,
            json if json == "application/json" || json.ends_with("+json") => Self::Json,
            _ => return None,
        })
    }

    /// Returns the kind for the extension of `path`.
    pub fn from_extension(path: &Path) -> Option<Self> {
        Some(match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "html" | "htm" | "xhtml" | "svg" => Self::Html,
            "txt" | "log" => Self::Text,
            "md" | "markdown" => Self::Markdown,
            "rss" | "atom" | "rdf" | "xml" => Self::Feed,
            "eml" | "mbox" => Self::Mail,
            "json" => Self::Json,
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hints_apply_in_order_of_precedence() {
        let mut hints = KindHints::default();
        assert_eq!(detect_kind(hints), Kind::Text);
        hints.content = Some(b"<rss>");
        assert_eq!(detect_kind(hints), Kind::Feed);
        hints.pipeline_kind = Some(Kind::Chat);
        assert_eq!(detect_kind(hints), Kind::Chat);
        hints.content_type = Some("Text/HTML; charset=utf-8");
        assert_eq!(detect_kind(hints), Kind::Html);
        hints.file_kind = Kind::from_extension(Path::new("notes.MD"));
        assert_eq!(detect_kind(hints), Kind::Markdown);
        hints.declared_kind = Some(Kind::Json);
        assert_eq!(detect_kind(hints), Kind::Json);
    }

    #[test]
    fn generic_json_does_not_override_a_specific_json_format() {
        let json_hints = [
            KindHints { content_type: Some("application/json"), ..KindHints::default() },
            KindHints { file_kind: Some(Kind::Json), ..KindHints::default() },
        ];
        for hints in json_hints {
            assert_eq!(detect_kind(KindHints { pipeline_kind: Some(Kind::Issue), ..hints }), Kind::Issue);
            assert_eq!(detect_kind(KindHints { pipeline_kind: Some(Kind::Html), ..hints }), Kind::Json);
        }
    }

    #[test]
    fn content_is_sniffed_unless_its_type_names_a_markup_kind() {
        for (content_type, content, expected) in [
            (None, "\u{feff} <p>a</p>", Kind::Html),
            (None, "a <p>", Kind::Text),
            (Some("text/xml"), "<?xml?><feed>", Kind::Feed),
            (Some("text/xml"), "<?xml?><html>", Kind::Html),
            (Some("text/xml"), "<?xml?><project>", Kind::Text),
            (Some("text/csv"), "<html>", Kind::Html),
            (Some("text/markdown"), "<html>", Kind::Markdown),
        ] {
            let hints = KindHints { content_type, content: Some(content.as_bytes()), ..KindHints::default() };
            assert_eq!(detect_kind(hints), expected, "{content_type:?} {content}");
        }
    }
}
