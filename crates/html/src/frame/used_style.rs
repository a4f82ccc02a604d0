//! Adjusts computed styles for the elements that Chromium lays out by rules of their own.

use html5ever::local_name;

use super::build::FrameBuilder;
use super::content::RenderedContent;
use super::support::UNKNOWN_PAINTING;
use super::tree::{FrameId, FrameKind};
use super::{controls, svg};
use crate::certainty::EffectScopes;
use crate::css::value::box_model::{Containment, ContentVisibility, Display, Overflow, Position, Size};
use crate::css::value::math::Length;
use crate::css::{SelectorSubject, Style, StyleId};
use crate::dom::{Element, Namespace};
use crate::geometry::Size2D;

/// Budget steps for the time and memory of one copy of a style.
const STEPS_PER_STYLE_COPY: usize = 500;
/// <https://html.spec.whatwg.org/multipage/rendering.html#embedded-content-rendering-rules>
const DEFAULT_FRAME_SIZE: Size2D = Size2D::new(300.0, 150.0);

impl<'a> FrameBuilder<'a> {
    pub(super) fn add_style(&mut self, style: Style, parent: StyleId) -> StyleId {
        self.tree.budget.deduct_steps(STEPS_PER_STYLE_COPY);
        self.style_resolver.styles.add_style(style, parent, None)
    }

    /// Returns the style with which `subject` is laid out, if it differs from the computed `style`.
    #[inline]
    pub(super) fn compute_used_style(
        &self,
        SelectorSubject { element, .. }: SelectorSubject<'a>,
        content: &RenderedContent,
        style: &Style,
    ) -> Option<Style> {
        match (element.namespace, content) {
            (Namespace::Svg, RenderedContent::Replaced) => None,
            (Namespace::Svg, _) => {
                let painted_style = self.apply_gradient_attributes(element, style);
                self.apply_clip_path_attribute(element, painted_style.as_ref().unwrap_or(style)).or(painted_style)
            }
            (_, RenderedContent::NestedDocument(_)) => Some(compute_viewport_style(element, style)),
            (_, RenderedContent::Replaced) => None,
            // A formula is approximated by inline boxes, to which a transform or a clip would not apply.
            (Namespace::MathMl, _) => {
                let requires_box = style.is_transformed()
                    || style.content_visibility == ContentVisibility::Hidden
                    || matches!(style.overflow_x, Overflow::Hidden | Overflow::Clip);
                (requires_box && style.display == Display::Inline)
                    .then(|| Style { display: Display::InlineBlock, ..style.clone() })
            }
            _ if is_named!(element.name, "input" | "select" | "textarea") => {
                let is_list_box = matches!(content, RenderedContent::ChildElements);
                Some(controls::compute_control_style(element, is_list_box, style))
            }
            _ if style.display == Display::Inline
                && is_named!(element.name, "button" | "marquee" | "fieldset" | "legend" | "object") =>
            {
                Some(Style { display: Display::InlineBlock, ..style.clone() })
            }
            _ => None,
        }
    }

    /// Replaces a gradient in a `fill` or `stroke` attribute, which computes to transparent, with its mean color.
    fn apply_gradient_attributes(&self, element: &Element, style: &Style) -> Option<Style> {
        let [fill, stroke] =
            [(local_name!("fill"), style.fill), (local_name!("stroke"), style.stroke)].map(|(name, paint)| {
                let reference =
                    svg::get_paint_reference(element, &name).filter(|_| style.resolve_paint(paint).alpha == 0.0)?;
                Some(self.resolve_gradient_color(reference))
            });
        fill.or(stroke)?;
        let mut style = style.clone();
        (style.inherited.fill, style.inherited.stroke) =
            (fill.flatten().or(style.fill), stroke.flatten().or(style.stroke));
        // Only a shape has an area that bounds a pattern.
        if !svg::is_svg_shape(element) && [fill, stroke].iter().any(|color| matches!(color, Some(None))) {
            style.unsupported_scopes |= UNKNOWN_PAINTING;
        }
        Some(style)
    }

    /// A reference in a `clip-path` attribute is resolved here, because a computed style does not keep URLs.
    fn apply_clip_path_attribute(&self, element: &Element, style: &Style) -> Option<Style> {
        let reference = element.get_attribute(&local_name!("clip-path")).filter(|value| value.starts_with("url("))?;
        if style.clip_path.is_some() {
            return None;
        }
        let mut style = style.clone();
        match svg::resolve_clip_path(self.tree.dom, self.document_index, reference) {
            Some(shape) if is_named!(element.name, "g" | "text") => {
                style.clip_path = Some(shape);
                // The `<clipPath>` is not styled, and the attribute may be overridden.
                if !self.document_index.stylesheets.is_empty() || element.has_attribute(&local_name!("style")) {
                    style.unsupported_scopes |= EffectScopes::UNBOUNDED;
                }
            }
            _ if svg::is_svg_shape(element) => style.unsupported_scopes |= EffectScopes::UNBOUNDED,
            _ => style.unsupported_scopes |= UNKNOWN_PAINTING,
        }
        Some(style)
    }

    /// Propagates the background and the overflow of a nested document to its viewport, the `<iframe>` `frame`.
    pub(super) fn propagate_to_nested_viewport(&mut self, frame: FrameId, parent: StyleId) {
        let styles = &self.style_resolver.styles;
        let is_root_or_body = |id: &FrameId| {
            let element = self.tree.dom.get_element(self.frames[*id].node);
            self.frames[*id].kind == FrameKind::Element
                && element.is_some_and(|element| is_named!(element.name, "html" | "body"))
        };
        let mut style = styles[self.frames[frame].style].clone();
        let sources =
            (frame..self.frames.len()).filter(is_root_or_body).take(2).map(|id| &styles[self.frames[id].style]);
        if let Some(color) = sources.clone().map(Style::compute_mean_background).find(|color| color.alpha > 0.0) {
            style.background_color = Some(color.composite_over(style.compute_mean_background()));
        }
        if sources
            .flat_map(|source| [source.overflow_x, source.overflow_y])
            .any(|overflow| matches!(overflow, Overflow::Hidden | Overflow::Clip))
        {
            (style.overflow_x, style.overflow_y) = (Overflow::Hidden, Overflow::Hidden);
        }
        self.frames[frame].style = self.add_style(style, parent);
    }
}

/// Returns the style of the `<iframe>` `element` as the viewport of its nested document.
fn compute_viewport_style(element: &Element, style: &Style) -> Style {
    let mut style = style.clone();
    for (size, pixels) in [(&mut style.width, DEFAULT_FRAME_SIZE.width), (&mut style.height, DEFAULT_FRAME_SIZE.height)]
    {
        if !matches!(size, Size::Length(_)) {
            *size = Size::Length(Length::from_pixels(pixels));
        }
    }
    let can_scroll =
        !["no", "off", "noscroll"].iter().any(|value| element.has_attribute_value(&local_name!("scrolling"), value));
    let overflow = if can_scroll && !style.is_inert { Overflow::Scroll } else { Overflow::Hidden };
    (style.overflow_x, style.overflow_y) = (overflow, overflow);
    style.contain = Containment::SIZE.union(Containment::LAYOUT).union(Containment::PAINT);
    style.display = controls::get_atomic_display(style.display);
    (style.original_display, style.has_blockified_children) = (style.display, false);
    style
}

/// Returns the style of the root element if its `display` must change. <https://drafts.csswg.org/css-display-3/#root>
pub(super) fn blockify_root(style: &Style) -> Option<Style> {
    let display = if style.display == Display::Contents { Display::Block } else { style.display.blockify() };
    (display != style.display).then(|| Style { display, original_display: display, ..style.clone() })
}

/// Returns the style of a closed popover or dialog with the computed `style` after a button opens it.
pub(super) fn compute_open_popover_style(style: &Style) -> Style {
    Style {
        display: Display::Block,
        original_display: Display::Block,
        position: Position::Static,
        // The rules for the open state are not matched.
        unsupported_scopes: style.unsupported_scopes | EffectScopes::UNBOUNDED,
        ..style.clone()
    }
}
