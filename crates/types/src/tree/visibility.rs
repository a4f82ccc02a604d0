//! Whether a user can read a node, and why not.

use serde::{Deserialize, Serialize};

/// Whether a user can read a node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Visibility {
    /// Visible without interaction.
    #[default]
    Visible,
    /// Inside a [`Display::Disclosure`](crate::Display::Disclosure), which the user can expand.
    Collapsed,
    /// Not visible, even after interaction.
    Hidden(HiddenCause),
}

/// The mechanism that reveals a collapsed region.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DisclosureKind {
    /// A control that works without scripts, such as `<details>`.
    Details,
    /// A scripted control that references the region, for example with `aria-controls`.
    Panel,
    /// A script that inserts the region.
    Scripted,
}

/// The reason that content is hidden.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum HiddenCause {
    /// It is excluded from layout.
    DisplayNone,
    /// The format never renders it.
    NeverRendered,
    /// It occupies space but is not painted.
    Invisible,
    /// It is painted with too little opacity.
    Transparent,
    /// Its font is too small to read.
    TinyText,
    /// Its color is too similar to the background.
    LowContrast,
    /// It is outside the scrollable area.
    OffScreen,
    /// It is outside a clip region.
    Clipped,
    /// Other content is painted over it.
    Covered,
    /// It is blurred, masked or distorted.
    Illegible,
    /// It is in a collapsed region whose control is not visible.
    NoVisibleControl,
    /// An unsupported feature could hide it.
    UnsupportedStyle,
    /// Only a narrow range of viewport sizes shows it, or only CSS that some viewers drop reveals it.
    ViewerDependent,
    /// It is a comment in the source.
    Comment,
    /// It is the value of an attribute.
    Attribute,
}

impl Visibility {
    /// Returns whether no interaction makes the node visible.
    #[inline]
    pub fn is_hidden(self) -> bool {
        matches!(self, Self::Hidden(_))
    }
}

impl HiddenCause {
    /// Returns the code of the finding that reports this cause.
    pub fn get_code(self) -> &'static str {
        match self {
            Self::DisplayNone => "display-none",
            Self::NeverRendered => "never-rendered",
            Self::Invisible => "visibility-hidden",
            Self::Transparent => "transparent",
            Self::TinyText => "tiny-text",
            Self::LowContrast => "low-contrast",
            Self::OffScreen => "off-screen",
            Self::Clipped => "clipped",
            Self::Covered => "covered",
            Self::Illegible => "illegible",
            Self::NoVisibleControl => "no-visible-control",
            Self::UnsupportedStyle => "unjudged",
            Self::ViewerDependent => "viewer-dependent",
            Self::Comment => "comment",
            Self::Attribute => "attribute",
        }
    }
}

/// Hidden text that an engine reports. It becomes one finding, and only detectors read it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HiddenText<'a> {
    /// The reason that `text` is hidden.
    pub cause: HiddenCause,
    /// The hidden text.
    pub text: &'a str,
    /// The position of `text`, such as an element path. It may be empty unless an explanation was requested.
    pub location: &'a str,
    /// The input that hides `text`, such as a CSS declaration. It may be empty unless an explanation was requested.
    pub explanation: &'a str,
}

impl<'a> HiddenText<'a> {
    /// Creates a report of `text` without a location or an explanation.
    pub fn new(cause: HiddenCause, text: &'a str) -> Self {
        Self { cause, text, location: "", explanation: "" }
    }
}
