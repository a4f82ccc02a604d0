//! Detects the boxes that Chromium may render although no frame represents them. Their text is not output, but they
//! can cover other text.

use html5ever::local_name;

use super::build::FrameBuilder;
use super::content::RenderedContent;
use crate::css::value::box_model::Display;
use crate::css::{ElementStyles, SelectorSubject, StyleId};
use crate::dom::{Namespace, NodeId};

impl<'a> FrameBuilder<'a> {
    /// Whether `subject`, which is classified as never rendered, may have a box.
    pub(super) fn may_render_skipped_element(
        &mut self,
        subject: SelectorSubject<'a>,
        tree_root: NodeId,
        parent: StyleId,
    ) -> bool {
        match subject.element.namespace {
            Namespace::Html if subject.element.name == local_name!("template") => {
                let style = self.style_resolver.resolve_element_styles(subject, tree_root, parent).element;
                self.style_resolver.styles[style].display != Display::None
            }
            Namespace::MathMl => true,
            Namespace::Html | Namespace::Svg => false,
        }
    }

    /// Whether `subject` may have a pseudo-element or a child box that `content` excludes.
    #[inline]
    pub(super) fn may_render_skipped_content(
        &self,
        SelectorSubject { id, element, .. }: SelectorSubject,
        content: &RenderedContent,
        element_styles: ElementStyles,
    ) -> bool {
        let dom = self.tree.dom;
        match (element.namespace, content) {
            (Namespace::Svg, _) | (_, RenderedContent::Children) => false,
            // Only a user-agent rule hides the later children of `<semantics>` and `<maction>`.
            (Namespace::MathMl, RenderedContent::SingleNode(_)) => {
                dom.iter_child_elements(id).skip(1).any(|(_, child)| {
                    !self.document_index.stylesheets.is_empty() || child.has_attribute(&local_name!("style"))
                })
            }
            (Namespace::MathMl, _) => false,
            (Namespace::Html, _) => {
                let mut pseudo_styles = element_styles.before.into_iter().chain(element_styles.after);
                pseudo_styles.any(|style| self.style_resolver.styles[style].content.is_some())
                    || element.name == local_name!("object")
                        && dom.iter_child_elements(id).any(|(_, child)| child.name != local_name!("param"))
            }
        }
    }
}
