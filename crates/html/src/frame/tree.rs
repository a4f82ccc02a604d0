//! The frame tree and its traversal.

use std::ops::Range;

use clearwell_types::{DisclosureKind, HiddenCause};
use html5ever::tendril::StrTendril;

use crate::Map;
use crate::certainty::EffectScopes;
use crate::css::{Style, StyleId, Styles};
use crate::dom::NodeId;
use crate::geometry::Box2D;

/// An index into [`Frames::entries`].
pub type FrameId = usize;

pub struct Frames {
    /// All frames in pre-order. Index 0 represents the document.
    pub entries: Vec<Frame>,
    pub styles: Styles,
    /// The initial containing block.
    pub viewport: Box2D,
    /// The `<path>` element of each supported `<textPath>` frame.
    pub text_paths: Map<FrameId, NodeId>,
    /// The areas, in user units, in which an SVG element may cover text with paint that is not computed.
    pub cover_areas: Map<FrameId, Vec<kurbo::BezPath>>,
}

pub struct Frame {
    /// The node that this frame represents, or the element that generated it.
    pub node: NodeId,
    pub style: StyleId,
    pub(super) parent: u32,
    pub(super) subtree_end: u32,
    pub kind: FrameKind,
    pub layout_mode: LayoutMode,
    pub hidden_reason: Option<HiddenReason>,
    /// The scopes of an unsupported element or attribute. Those of CSS features are in the style.
    pub(super) unsupported_scopes: EffectScopes,
    pub text: StrTendril,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameKind {
    Element,
    /// A box without a corresponding element, such as that of `::before`.
    Anonymous,
    Text,
    /// Collapsible white space.
    Whitespace,
    LineBreak,
    /// An image, form control or other replaced element without text.
    Replaced,
    /// An outermost `<svg>` that contains text or may overlap text.
    SvgRoot,
    /// An SVG element inside a [`FrameKind::SvgRoot`].
    SvgChild,
}

/// How a frame participates in its parent's layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LayoutMode {
    Inline,
    /// An atomic inline-level box, such as an inline block.
    AtomicInline,
    Block,
    Float,
    OutOfFlow,
    /// Not visible until expanded. It occupies no space, and its visibility is computed for the expanded state.
    Collapsed(DisclosureKind),
    /// `display: contents`: only its children participate in layout.
    Contents,
    /// Neither the node nor its descendants participate in layout.
    NotRendered,
}

/// Why content is hidden, and the frame whose style hides it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HiddenReason {
    pub cause: HiddenCause,
    pub source_frame_id: u32,
}

impl HiddenReason {
    pub fn new(cause: HiddenCause, source_frame_id: FrameId) -> Self {
        Self { cause, source_frame_id: source_frame_id as u32 }
    }
}

impl Frame {
    pub fn get_parent(&self) -> FrameId {
        self.parent as usize
    }

    /// Returns the ID of the first frame after this frame's descendants.
    pub fn get_subtree_end(&self) -> FrameId {
        self.subtree_end as usize
    }

    pub fn is_visible_text(&self) -> bool {
        self.kind == FrameKind::Text && self.hidden_reason.is_none()
    }

    pub fn is_element(&self) -> bool {
        matches!(self.kind, FrameKind::Element | FrameKind::SvgRoot | FrameKind::SvgChild)
    }

    pub fn is_collapsed(&self) -> bool {
        matches!(self.layout_mode, LayoutMode::Collapsed(_))
    }

    /// Whether the frame shares a line box with the adjacent text.
    pub fn is_inline_level(&self) -> bool {
        matches!(self.layout_mode, LayoutMode::Inline | LayoutMode::AtomicInline | LayoutMode::Contents)
    }
}

impl Frames {
    /// Returns the ID range of frame `id` and its descendants.
    pub fn get_subtree_range(&self, id: FrameId) -> Range<FrameId> {
        id..self.entries[id].get_subtree_end()
    }

    pub fn iter_children(&self, id: FrameId) -> impl Iterator<Item = FrameId> + Clone {
        let subtree_end = self.entries[id].get_subtree_end();
        let filter_subtree_frame = move |child: FrameId| (child < subtree_end).then_some(child);
        std::iter::successors(filter_subtree_frame(id + 1), move |&child| {
            filter_subtree_frame(self.entries[child].get_subtree_end())
        })
    }

    /// Iterates over the children of `id` that participate in layout, replacing each `display: contents` frame with its
    /// children.
    pub fn iter_layout_children(&self, id: FrameId) -> impl Iterator<Item = FrameId> + Clone {
        let (mut next_id, subtree_end) = (id + 1, self.entries[id].get_subtree_end());
        std::iter::from_fn(move || {
            while next_id < subtree_end {
                let (id, frame) = (next_id, &self.entries[next_id]);
                next_id = if frame.layout_mode == LayoutMode::Contents { id + 1 } else { frame.get_subtree_end() };
                if !matches!(frame.layout_mode, LayoutMode::Contents | LayoutMode::NotRendered) {
                    return Some(id);
                }
            }
            None
        })
    }

    /// Iterates over `id` and its ancestors.
    pub fn iter_ancestors(&self, id: FrameId) -> impl Iterator<Item = FrameId> {
        std::iter::successors(Some(id), |&id| (id > 0).then(|| self.entries[id].get_parent()))
    }

    /// Returns the text that the unsupported HTML and CSS features of frame `id` could hide.
    pub fn get_unsupported_scopes(&self, id: FrameId) -> EffectScopes {
        match self.entries[id] {
            // These frames share the style of their parent.
            Frame { kind: FrameKind::Text | FrameKind::Whitespace, unsupported_scopes, .. } => unsupported_scopes,
            Frame { layout_mode: LayoutMode::NotRendered, .. } => EffectScopes::empty(),
            Frame { unsupported_scopes, .. } => unsupported_scopes | self.get_style(id).unsupported_scopes,
        }
    }

    pub fn get_style(&self, id: FrameId) -> &Style {
        &self.styles[self.entries[id].style]
    }
}

impl std::ops::Index<FrameId> for Frames {
    type Output = Frame;

    fn index(&self, id: FrameId) -> &Frame {
        &self.entries[id]
    }
}
