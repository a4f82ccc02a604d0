//! How far the engine's result can be trusted: the support status of a feature, and the causes of an estimate.

use std::cell::RefCell;

use clearwell_types::EstimateCause;

/// The engine's support for one CSS or HTML feature. A feature that Chromium implements and that no table classifies is
/// `Unsupported` with [`EffectScopes::UNBOUNDED`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    /// Its effect on visibility is computed.
    Supported,
    /// It cannot hide text, for the given reason.
    NoVisibilityEffect(&'static str),
    /// Its effect is not computed, and can hide text in the given scopes.
    Unsupported(EffectScopes),
}

bitflags::bitflags! {
    /// The text that the unsupported features of an element could hide.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct EffectScopes: u8 {
        /// The text nodes that are children of the element.
        const OWN_TEXT = 1;
        /// All text in the element.
        const SUBTREE = 1 << 1;
        /// Text in and near the element's border box, because the element paints something unknown there.
        const COVER = 1 << 2;
        /// Text that a clip or a cover could hide if the element's content had another position or size.
        const LAYOUT = 1 << 3;
        /// Any text of the page.
        const UNBOUNDED = 1 << 4;
        /// Text that an initial scroll offset moves out of a box that the user cannot scroll.
        const SCROLL = 1 << 5;
    }
}

/// Collects the causes for which the visibility of a page is an estimate.
#[derive(Debug, Default)]
pub struct Estimates(RefCell<Vec<EstimateCause>>);

impl Estimates {
    pub fn add_cause(&self, cause: EstimateCause) {
        if !self.has_cause(cause) {
            self.0.borrow_mut().push(cause);
        }
    }

    pub fn has_cause(&self, cause: EstimateCause) -> bool {
        self.0.borrow().contains(&cause)
    }

    pub fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }

    pub fn get_causes(&self) -> Vec<EstimateCause> {
        self.0.borrow().clone()
    }
}
