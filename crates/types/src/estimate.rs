//! The reasons that the visibility of kept text is an estimate.

use serde::{Deserialize, Serialize};

/// Something of unbounded scope on which the visibility of kept text depends. A record with one is labeled
/// [`Label::VISIBILITY_ESTIMATED`](crate::Label::VISIBILITY_ESTIMATED).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum EstimateCause {
    /// A script, which is not run.
    Script,
    /// A linked or imported style sheet that was not supplied.
    MissingStylesheet,
    /// A font whose glyphs are unknown.
    Font,
    /// An image, frame or other embedded content that is not loaded or decoded.
    EmbeddedContent,
    /// A position or size that is only approximated.
    ApproximateLayout,
    /// An unsupported feature whose effect is not limited to known text.
    UnsupportedFeature,
    /// The application that displays the content, such as the reader's mail client.
    Viewer,
    /// A content type that was guessed from ambiguous bytes.
    GuessedContentType,
}

impl EstimateCause {
    /// Returns the code of the finding that reports this cause.
    pub fn get_code(self) -> &'static str {
        match self {
            Self::Script => "depends-on-script",
            Self::MissingStylesheet => "depends-on-stylesheet",
            Self::Font => "depends-on-font",
            Self::EmbeddedContent => "depends-on-embedded-content",
            Self::ApproximateLayout => "depends-on-layout",
            Self::UnsupportedFeature => "depends-on-unsupported-feature",
            Self::Viewer => "depends-on-viewer",
            Self::GuessedContentType => "depends-on-content-type",
        }
    }
}
