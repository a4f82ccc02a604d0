//! The result type that the decoders share.

use std::ops::Range;

/// A shorter text cannot contain an encoded run.
pub(super) const MIN_RUN_BYTES: usize = 16;
pub(super) const TEXT_PLACEHOLDER: &str = "‹encoded text removed›";
const BINARY_PLACEHOLDER: &str = "‹binary data removed›";

/// A range of text in one encoding.
pub(in crate::stage) struct EncodedRun {
    pub(in crate::stage) range: Range<usize>,
    /// The decoded text, including that of every nested encoding.
    pub(in crate::stage) payload: String,
    /// The finding code.
    pub(super) encoding: &'static str,
    pub(super) content_kind: ContentKind,
}

/// The classification of decoded content.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ContentKind {
    /// Natural-language text.
    Message,
    /// An identifier, such as a pagination cursor or a file name.
    Identifier,
    Binary,
}

impl EncodedRun {
    pub(in crate::stage) fn get_placeholder(&self) -> &'static str {
        if self.content_kind == ContentKind::Binary { BINARY_PLACEHOLDER } else { TEXT_PLACEHOLDER }
    }
}
