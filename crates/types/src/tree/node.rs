//! The properties of one node of a content tree.

use serde::{Deserialize, Serialize};

use super::role::Role;
use super::visibility::{DisclosureKind, HiddenCause, Visibility};

/// The index of a node in its tree, in pre-order.
pub type NodeId = usize;

/// The properties of one node. Its text and attributes are stored in the [`ContentTree`](crate::ContentTree).
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Node {
    /// The type of the node.
    pub kind: NodeKind,
    /// The semantics of an element. Any other node may have the role of the element that generated it, which does not
    /// affect its markup.
    pub role: Role,
    /// How the node is positioned relative to its siblings.
    pub display: Display,
    /// Whether a user can read the node. It is never more visible than its parent.
    pub visibility: Visibility,
    /// Whether the node is excluded from the main content although it is visible.
    pub is_boilerplate: bool,
    /// Whether newlines and runs of spaces in the text are significant.
    pub preserves_white_space: bool,
    /// Whether this inline element, or this hidden text, leaves a gap between the adjacent words.
    pub separates_words: bool,
    /// Whether the text is struck through.
    pub is_strikethrough: bool,
    /// Whether the block children are laid out side by side.
    pub has_horizontal_children: bool,
    /// The font size in CSS pixels.
    pub font_size: f32,
    /// The area that the node occupies, if known.
    pub bounding_box: Option<BoundingBox>,
    /// The node's position in the engine's input, if known.
    pub source_range: Option<SourceRange>,
}

/// The type of a [`Node`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum NodeKind {
    /// A container that is rendered according to its [`Role`].
    Element,
    /// A container without semantics, such as generated content or an SVG group.
    #[default]
    Anonymous,
    /// A run of text. It has no children.
    Text,
    /// Collapsible white space.
    Whitespace,
    /// A forced line break.
    LineBreak,
    /// An image, a form control or another object without text.
    Replaced,
}

/// How a [`Node`] is positioned relative to its siblings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Display {
    /// On the same line as the adjacent text.
    #[default]
    Inline,
    /// On its own lines.
    Block,
    /// A block that the adjacent text wraps around.
    Float,
    /// A block whose position is independent of the adjacent text.
    OutOfFlow,
    /// A block that is collapsed until the user expands it.
    Disclosure(DisclosureKind),
    /// The node occupies no space. It is always hidden.
    None,
}

/// A rectangle in CSS pixels, relative to the top left corner of the document.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct BoundingBox {
    /// The minimum x coordinate.
    pub left: f32,
    /// The minimum y coordinate.
    pub top: f32,
    /// The maximum x coordinate.
    pub right: f32,
    /// The maximum y coordinate.
    pub bottom: f32,
}

/// A byte range in an engine's input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceRange {
    /// The offset of the first byte.
    pub start: u32,
    /// The offset after the last byte.
    pub end: u32,
}

/// The name of a string that is attached to a [`Node`]. The values are untrusted and are not visible to a user.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum AttributeName {
    /// The unresolved target of a [`Role::Link`].
    Href,
    /// The HTML tag name.
    Tag,
    /// The HTML `id` attribute.
    Id,
    /// The HTML `class` attribute.
    Class,
    /// The HTML `role` attribute.
    AriaRole,
    /// The HTML `itemprop` attribute.
    ItemProperty,
}

/// The initial value of `font-size` in browsers.
const DEFAULT_FONT_SIZE: f32 = 16.0;

impl Node {
    /// Creates a visible block element with `role`.
    pub fn new_block(role: Role) -> Self {
        Self { display: Display::Block, ..Self::new_inline(role) }
    }

    /// Creates a visible inline element with `role`.
    pub fn new_inline(role: Role) -> Self {
        Self { kind: NodeKind::Element, role, font_size: DEFAULT_FONT_SIZE, ..Self::default() }
    }

    /// Creates a text node with `visibility`.
    pub fn new_text(visibility: Visibility) -> Self {
        Self {
            kind: NodeKind::Text,
            visibility,
            separates_words: true,
            font_size: DEFAULT_FONT_SIZE,
            ..Self::default()
        }
    }

    /// Returns the role if the node is an element.
    #[inline]
    pub fn get_element_role(&self) -> Option<Role> {
        (self.kind == NodeKind::Element).then_some(self.role)
    }

    /// Returns whether the node is text that is visible, or becomes visible when a collapsed region is expanded.
    #[inline]
    pub fn is_readable_text(&self) -> bool {
        self.kind == NodeKind::Text && !self.visibility.is_hidden()
    }

    /// Returns whether the node shares a line with the adjacent text.
    #[inline]
    pub fn is_inline(&self) -> bool {
        self.display == Display::Inline
    }

    /// Returns whether the node is the root of a collapsed region.
    #[inline]
    pub fn is_disclosure(&self) -> bool {
        matches!(self.display, Display::Disclosure(_))
    }

    /// Returns `self.visibility`, restricted by `self.display` and by `parent_visibility`.
    #[inline]
    pub(super) fn resolve_visibility(&self, parent_visibility: Visibility) -> Visibility {
        match (self.visibility, parent_visibility, self.display) {
            (hidden_visibility @ Visibility::Hidden(_), ..) | (_, hidden_visibility @ Visibility::Hidden(_), _) => {
                hidden_visibility
            }
            (.., Display::None) => Visibility::Hidden(HiddenCause::DisplayNone),
            (_, Visibility::Collapsed, _) | (.., Display::Disclosure(_)) => Visibility::Collapsed,
            // Only a disclosure is marked in the output, so collapsed text outside one would appear to be visible.
            (Visibility::Collapsed, ..) => Visibility::Hidden(HiddenCause::NoVisibleControl),
            _ => Visibility::Visible,
        }
    }
}

impl BoundingBox {
    /// Returns the smallest box that contains `self` and `other`.
    #[must_use]
    pub fn union_with(self, other: Self) -> Self {
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }

    #[inline]
    pub(super) fn is_finite(&self) -> bool {
        (self.left + self.top + self.right + self.bottom).is_finite()
    }
}
