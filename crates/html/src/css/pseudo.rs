//! Classifies the pseudo-classes and pseudo-elements that Chromium implements.

use cssparser::match_ignore_ascii_case;

use super::selector::SelectorList;
use crate::certainty::{EffectScopes, Support};

/// Returns whether `name` has the vendor prefix of an engine other than Chromium's.
pub fn has_foreign_prefix(name: &str) -> bool {
    let has_prefix = |prefix: &&str| name.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix));
    ["-moz-", "-ms-", "-o-", "-khtml-", "-apple-"].iter().any(has_prefix)
}

/// A pseudo-class that is not tree-structural.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PseudoClass {
    /// Requires user interaction or a script.
    NeverMatches,
    /// A state that only the parts of a scrollbar have.
    ScrollbarState,
    Hover,
    Link,
    Visited,
    Target,
    Checked,
    Default,
    Disabled,
    Enabled,
    Required,
    Optional,
    ReadOnly,
    ReadWrite,
    PlaceholderShown,
    Valid,
    Invalid,
    InRange,
    OutOfRange,
    Indeterminate,
    Open,
    Defined,
    Focus,
    FocusWithin,
    Language(Box<str>),
    RightToLeft(bool),
    /// `:-webkit-any()`. Unlike `:is()`, it always has the specificity of a class.
    WebkitAny(SelectorList),
    /// A name that is in no table, so a newer Chromium may implement it.
    Unrecognized,
}

impl PseudoClass {
    /// Returns `None` if Chromium rejects `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        Some(match_ignore_ascii_case! { name,
            "link" | "any-link" | "-webkit-any-link" => Self::Link,
            "visited" => Self::Visited,
            "target" => Self::Target,
            "checked" => Self::Checked,
            "default" => Self::Default,
            "disabled" => Self::Disabled,
            "enabled" => Self::Enabled,
            "required" => Self::Required,
            "optional" => Self::Optional,
            "read-only" => Self::ReadOnly,
            "read-write" => Self::ReadWrite,
            "placeholder-shown" => Self::PlaceholderShown,
            "valid" => Self::Valid,
            "invalid" => Self::Invalid,
            "in-range" => Self::InRange,
            "out-of-range" => Self::OutOfRange,
            "indeterminate" => Self::Indeterminate,
            "open" => Self::Open,
            "defined" => Self::Defined,
            "focus" | "focus-visible" => Self::Focus,
            "focus-within" => Self::FocusWithin,
            "hover" => Self::Hover,
            "active" | "autofill" | "-webkit-autofill" | "fullscreen" | "modal" | "-webkit-full-screen"
                | "-webkit-full-screen-ancestor" | "-webkit-full-page-media" | "-webkit-drag" | "popover-open"
                | "picture-in-picture" | "user-valid" | "user-invalid" | "current" | "past" | "future" | "xr-overlay"
                | "active-view-transition" | "interest-source" | "interest-target" | "window-inactive" | "granted"
                | "unbounded" | "-internal-autofill-selected" | "-internal-autofill-previewed"
                | "-internal-dialog-in-top-layer" | "-internal-popover-in-top-layer" => Self::NeverMatches,
            "horizontal" | "vertical" | "decrement" | "increment" | "start" | "end" | "double-button" | "single-button"
                | "no-button" | "corner-present" | "target-current" | "target-before" | "target-after" => Self::ScrollbarState,
            // Common mistakes, and names from abandoned drafts.
            "-webkit-input-placeholder" | "input-placeholder" | "placeholder" | "selection" | "focus-ring" | "first"
                | "last" | "hidden" | "selected" | "full-screen" | "blank" => return None,
            _ => return (!has_foreign_prefix(name)).then_some(Self::Unrecognized),
        })
    }
}

impl selectors::parser::NonTSPseudoClass for PseudoClass {
    fn is_active_or_hover(&self) -> bool {
        false
    }

    fn is_user_action_state(&self) -> bool {
        matches!(self, Self::NeverMatches | Self::Hover | Self::ScrollbarState | Self::Focus | Self::FocusWithin)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PseudoElement {
    Before,
    After,
    DetailsContent,
    FirstLine,
    FirstLetter,
    Marker,
    Scrollbar,
    /// A thumb, track, button or corner.
    ScrollbarPart,
    /// A part of a form control that contains the control's text.
    ControlText,
    /// Any other part of a form control or media element.
    ControlPart,
    /// A box that is generated for a scroll container or a column.
    ScrollControl,
    /// `::target-text`, which requires a URL fragment.
    TargetText,
    /// A highlight or a top-layer box that exists only after user interaction or a script call.
    Interactive,
    /// A pseudo-element of a pseudo-element, one with a state, or a name that is in no table.
    Unrecognized,
}

impl PseudoElement {
    /// Returns `None` if Chromium rejects `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        Some(match &*name.to_ascii_lowercase() {
            "before" => Self::Before,
            "after" => Self::After,
            "details-content" => Self::DetailsContent,
            "first-line" => Self::FirstLine,
            "first-letter" => Self::FirstLetter,
            "marker" => Self::Marker,
            "target-text" => Self::TargetText,
            "select-listbox" | "-webkit-textfield-decoration-container" | "-webkit-date-and-time-value" => {
                Self::ControlText
            }
            "placeholder" | "file-selector-button" | "picker-icon" | "checkmark" | "permission-icon" | "cue" => {
                Self::ControlPart
            }
            "scroll-marker" | "scroll-marker-group" | "column" | "interest-button" => Self::ScrollControl,
            "selection" | "backdrop" | "search-text" | "spelling-error" | "grammar-error" | "view-transition" => {
                Self::Interactive
            }
            "input-placeholder" => return None,
            "-webkit-scrollbar" => Self::Scrollbar,
            name if name.starts_with("-webkit-scrollbar") => Self::ScrollbarPart,
            name if name.starts_with("-webkit-datetime-edit") => Self::ControlText,
            name if name.starts_with("-webkit-") => Self::ControlPart,
            name if has_foreign_prefix(name) => return None,
            _ => Self::Unrecognized,
        })
    }

    /// Returns `None` if Chromium rejects a functional pseudo-element called `name`.
    pub fn from_function_name(name: &str) -> Option<Self> {
        Some(match_ignore_ascii_case! { name,
            "highlight" | "picker" | "view-transition-group" | "view-transition-group-children" | "view-transition-old"
                | "view-transition-new" | "view-transition-image-pair" => Self::Interactive,
            "cue" => Self::ControlPart,
            "scroll-button" => Self::ScrollControl,
            _ => return (!has_foreign_prefix(name)).then_some(Self::Unrecognized),
        })
    }

    /// The scopes of an unsupported pseudo-element apply only if its style could hide text.
    pub fn get_support(self) -> Support {
        match self {
            Self::Before | Self::After | Self::DetailsContent => Support::Supported,
            Self::ScrollbarPart => Support::NoVisibilityEffect("it is painted inside its scrollbar"),
            Self::TargetText => {
                Support::NoVisibilityEffect("it requires a URL fragment, which is reported for the whole page")
            }
            Self::Interactive => Support::NoVisibilityEffect("it is not rendered when the page loads"),
            Self::FirstLine | Self::FirstLetter | Self::Marker | Self::Scrollbar | Self::ControlText => {
                Support::Unsupported(EffectScopes::SUBTREE | EffectScopes::UNBOUNDED)
            }
            Self::ControlPart | Self::ScrollControl => Support::Unsupported(EffectScopes::COVER),
            Self::Unrecognized => Support::Unsupported(EffectScopes::UNBOUNDED),
        }
    }
}

impl selectors::parser::PseudoElement for PseudoElement {
    fn accepts_state_pseudo_classes(&self) -> bool {
        !matches!(self, Self::Before | Self::After | Self::FirstLine | Self::FirstLetter | Self::Marker)
    }

    fn parses_as_element_backed(&self) -> bool {
        matches!(self, Self::DetailsContent | Self::ScrollControl)
    }

    fn valid_after_slotted(&self) -> bool {
        self.is_before_or_after() || *self == Self::Marker
    }

    fn valid_after_before_or_after(&self) -> bool {
        *self == Self::Marker
    }

    fn is_before_or_after(&self) -> bool {
        matches!(self, Self::Before | Self::After)
    }
}
