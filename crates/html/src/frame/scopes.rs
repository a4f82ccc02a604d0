//! Computes the unsupported scopes that depend on the ancestors or descendants of an element.

use html5ever::local_name;

use super::build::FrameBuilder;
use super::support;
use super::svg;
use super::tree::{FrameId, FrameKind, LayoutMode};
use crate::certainty::EffectScopes;
use crate::css::SelectorSubject;
use crate::css::value::box_model::{Display, Overflow};
use crate::dom::{Element, Namespace, NodeData};

/// The factor by which each MathML script level scales the font.
const SCRIPT_LEVEL_SCALE: f32 = 0.75;
/// A script with a smaller estimated font size, in pixels, may be illegible.
const MIN_SCRIPT_FONT_SIZE: f32 = 6.5;

impl<'a> FrameBuilder<'a> {
    /// Sets the scopes of `frame`, which represents `subject`, before its descendants are built.
    pub(super) fn assign_scopes(&mut self, frame: FrameId, subject: SelectorSubject<'a>) {
        let SelectorSubject { id, element, .. } = subject;
        let (dom, document_index) = (self.tree.dom, self.document_index);
        let (kind, style) = (self.frames[frame].kind, &self.style_resolver.styles[self.frames[frame].style]);
        let mut scopes = match (element.namespace, kind) {
            // Its content is unknown in any case, but may extend past its box.
            (Namespace::Svg, FrameKind::Replaced) => support::compute_svg_box_scopes(element),
            _ => support::compute_unsupported_scopes(element),
        };
        if !document_index.contextual_scopes.is_empty() {
            scopes |= document_index.contextual_scopes.get(&id).copied().unwrap_or_default();
        }
        match element.namespace {
            Namespace::Html => {
                if document_index.has_automatic_direction && self.has_automatic_rtl_direction(subject) {
                    scopes |= EffectScopes::LAYOUT;
                }
                if self.has_unsupported_style(frame, element) {
                    scopes |= EffectScopes::UNBOUNDED;
                }
            }
            Namespace::Svg => {
                let is_viewport = is_named!(element.name, "svg" | "foreignObject");
                if is_viewport
                    && [style.overflow_x, style.overflow_y].iter().any(|&overflow| overflow != Overflow::Hidden)
                {
                    scopes |= EffectScopes::UNBOUNDED;
                }
                if kind == FrameKind::SvgChild {
                    scopes |= svg::compute_child_scopes(dom, id, element, style);
                    let areas = self.compute_cover_areas(element, style);
                    if !areas.is_empty() {
                        scopes |= EffectScopes::UNBOUNDED;
                        self.cover_areas.insert(frame, areas);
                    }
                }
                if element.name == local_name!("textPath") {
                    match svg::find_text_path(dom, document_index, element) {
                        Some(path) => drop(self.text_paths.insert(frame, path)),
                        None => scopes |= EffectScopes::SUBTREE,
                    }
                }
            }
            Namespace::MathMl => {
                // The box properties of an author do not have the same effect on the inline boxes used here.
                if !document_index.stylesheets.is_empty() || element.has_attribute(&local_name!("style")) {
                    scopes |= EffectScopes::UNBOUNDED;
                }
                if style.font_size * SCRIPT_LEVEL_SCALE.powi(self.count_script_levels(subject)) < MIN_SCRIPT_FONT_SIZE {
                    scopes |= EffectScopes::SUBTREE;
                }
            }
        }
        self.frames[frame].unsupported_scopes |= scopes;
        if document_index.autofocus_element.is_some() && element.has_attribute(&local_name!("autofocus")) {
            self.mark_scrolled_ancestors(frame);
        }
    }

    /// Whether Chromium may treat the style of `frame` differently because it represents the HTML `element`.
    #[inline]
    fn has_unsupported_style(&self, frame: FrameId, element: &Element) -> bool {
        let style = &self.style_resolver.styles[self.frames[frame].style];
        match element.name {
            local_name!("legend") => self.frames[frame].is_inline_level() || style.display.is_table_or_internal(),
            local_name!("button") | local_name!("fieldset") => style.display.is_table_or_internal(),
            // Without keyboard focus it requires a click, which another box may receive.
            local_name!("summary") => {
                style.display == Display::Contents
                    || !style.is_visible()
                    || element.get_attribute(&local_name!("tabindex")).is_some_and(|tab_index| tab_index != "0")
            }
            _ => false,
        }
    }

    /// Moves the unknown painting of any descendant to `root`, an `<svg>` or `<math>`, because its position is unknown.
    pub(super) fn propagate_scopes_to_root(&mut self, root: FrameId) {
        self.tree.budget.deduct_steps(self.frames.len() - root);
        let mut has_unknown_painting = false;
        for frame in self.frames[root..].iter_mut().filter(|frame| frame.is_element()) {
            let mut scopes = frame.unsupported_scopes;
            if frame.kind == FrameKind::SvgChild {
                scopes |= self.style_resolver.styles[frame.style].unsupported_scopes;
            }
            has_unknown_painting |= scopes.contains(EffectScopes::COVER);
            frame.unsupported_scopes -= EffectScopes::COVER;
        }
        if has_unknown_painting {
            let root = &mut self.frames[root];
            let is_out_of_flow = root.layout_mode == LayoutMode::OutOfFlow;
            root.unsupported_scopes |=
                EffectScopes::SUBTREE | if is_out_of_flow { EffectScopes::COVER } else { EffectScopes::UNBOUNDED };
        }
    }

    /// Focusing `frame` scrolls its ancestors, including those that the user cannot scroll back.
    fn mark_scrolled_ancestors(&mut self, mut frame: FrameId) {
        while frame > 0 {
            frame = self.frames[frame].get_parent();
            self.tree.budget.deduct_steps(1);
            let style = &self.style_resolver.styles[self.frames[frame].style];
            if [style.overflow_x, style.overflow_y].contains(&Overflow::Hidden) {
                let has_fixed_height = style.overflow_y == Overflow::Hidden
                    && [style.height, style.max_height].iter().any(|size| size.resolve_pixels(None).is_some());
                self.frames[frame].unsupported_scopes |=
                    if has_fixed_height { EffectScopes::SUBTREE } else { EffectScopes::UNBOUNDED };
            }
        }
    }

    /// Whether `subject` takes its direction from its text, and the first letter may be of a right-to-left script.
    fn has_automatic_rtl_direction(&self, SelectorSubject { id, element, .. }: SelectorSubject) -> bool {
        if element.name != local_name!("bdi") && !element.has_attribute_value(&local_name!("dir"), "auto") {
            return false;
        }
        let (dom, budget) = (self.tree.dom, self.tree.budget);
        let texts = dom.iter_descendants(id).inspect(|_| budget.deduct_steps(1)).filter_map(|id| match &dom[id].data {
            NodeData::Text(text) => Some(&**text),
            _ => None,
        });
        let is_rtl_character = |c: char| {
            matches!(c, '\u{590}'..='\u{8ff}' | '\u{200f}' | '\u{fb1d}'..='\u{fefc}')
                || matches!(c, '\u{10800}'..='\u{10fff}' | '\u{1e800}'..='\u{1efff}')
        };
        let mut characters = element.get_attribute(&local_name!("value")).into_iter().chain(texts).flat_map(str::chars);
        characters
            .find(|&c| budget.consume_steps(1).is_err() || c.is_alphabetic() || is_rtl_character(c))
            .is_some_and(is_rtl_character)
    }

    /// Returns the MathML script level of `subject`. <https://w3c.github.io/mathml-core/#user-agent-stylesheet>
    fn count_script_levels(&self, subject: SelectorSubject) -> i32 {
        let dom = self.tree.dom;
        let levels = dom.iter_ancestors(subject.id).filter_map(|id| {
            self.tree.budget.deduct_steps(4);
            let parent_id = dom[id].parent?;
            let parent = dom.get_element(parent_id).filter(|parent| parent.namespace == Namespace::MathMl)?;
            let is_base = || {
                let mut siblings = std::iter::successors(dom[id].previous_sibling, |&id| dom[id].previous_sibling);
                siblings.all(|id| self.tree.budget.consume_steps(1).is_ok() && dom.get_element(id).is_none())
            };
            match &*parent.name {
                "mfrac" => Some(1),
                "mroot" if !is_base() => Some(2),
                "msub" | "msup" | "msubsup" | "munder" | "mover" | "munderover" | "mmultiscripts" if !is_base() => {
                    Some(1)
                }
                _ => None,
            }
        });
        levels.sum()
    }
}
