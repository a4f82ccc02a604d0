//! Computes styles and builds the frames in one DOM traversal.

use clearwell_types::{DisclosureKind, EstimateCause, HiddenCause, MAX_DEPTH, Refusal};
use html5ever::local_name;
use html5ever::tendril::StrTendril;

use super::content::{self, RenderedContent};
use super::tree::{Frame, FrameId, FrameKind, Frames, HiddenReason, LayoutMode};
use super::{controls, svg, used_style};
use crate::Map;
use crate::certainty::EffectScopes;
use crate::css::hints::parse_non_negative_integer;
use crate::css::value::box_model::{ContentVisibility, Display, Float, Position, Size};
use crate::css::value::get_list_items;
use crate::css::value::text::{ContentItem, WhiteSpaceCollapse};
use crate::css::{ElementStyles, MatchingTree, SelectorSubject, Style, StyleId, StyleResolver};
use crate::document_index::DocumentIndex;
use crate::dom::{Element, Namespace, NodeData, NodeId};
use crate::geometry::Box2D;

/// The limit that HTML sets for `span` and `colspan`, also applied to the column count of a table.
const MAX_TABLE_COLUMNS: usize = 1000;
/// Budget steps for each byte of generated content. One rule can generate a long text on every element.
const STEPS_PER_GENERATED_BYTE: usize = 32;

/// The text of the summary that Chromium generates for a `<details>` without one.
const DEFAULT_SUMMARY: &str = "Details";

/// Builds the frames of a page. If `should_trust_scripts` is set, content that a script would reveal is `Collapsed`
/// instead of `NotRendered`.
pub fn build_frames<'a>(
    tree: &'a MatchingTree<'a>,
    document_index: &'a DocumentIndex,
    style_resolver: StyleResolver<'a>,
    viewport: Box2D,
    should_trust_scripts: bool,
) -> Result<Frames, Refusal> {
    let pending_segments = if should_trust_scripts { document_index.streamed_segments.clone() } else { Map::default() };
    let frames = Vec::with_capacity(tree.dom.get_node_count());
    let mut builder = FrameBuilder {
        tree,
        document_index,
        style_resolver,
        should_trust_scripts,
        pending_segments,
        inserted_segments: Map::default(),
        frames,
        open_tables: Vec::new(),
        text_paths: Map::default(),
        cover_areas: Map::default(),
    };
    let root_context = ParentContext {
        frame: 0,
        style: StyleId::INITIAL,
        tree_root: NodeId::DOCUMENT,
        depth: 0,
        child_layout: ChildLayout::Flow,
    };
    builder.push_frame(NodeId::DOCUMENT, StyleId::INITIAL, FrameKind::Anonymous, LayoutMode::Block, root_context);
    tree.dom.iter_children(NodeId::DOCUMENT).try_for_each(|child| builder.build_node(child, root_context))?;
    builder.close_frame(0);
    Ok(Frames {
        viewport,
        entries: builder.frames,
        styles: builder.style_resolver.styles,
        text_paths: builder.text_paths,
        cover_areas: builder.cover_areas,
    })
}

pub(super) struct FrameBuilder<'a> {
    pub tree: &'a MatchingTree<'a>,
    pub document_index: &'a DocumentIndex,
    pub style_resolver: StyleResolver<'a>,
    should_trust_scripts: bool,
    /// Streamed segments whose placeholder has not been visited yet. `inserted_segments` contains the others.
    pending_segments: Map<NodeId, NodeId>,
    inserted_segments: Map<NodeId, ()>,
    pub frames: Vec<Frame>,
    pub text_paths: Map<FrameId, NodeId>,
    pub cover_areas: Map<FrameId, Vec<kurbo::BezPath>>,
    open_tables: Vec<OpenTable>,
}

/// A table whose cells are being built.
#[derive(Default)]
struct OpenTable {
    /// The style of each column.
    columns: Vec<StyleId>,
    /// The column index of the next cell.
    next_column_index: usize,
}

#[derive(Clone, Copy)]
struct ParentContext {
    frame: FrameId,
    style: StyleId,
    /// The document or shadow root that contains the children.
    tree_root: NodeId,
    depth: usize,
    child_layout: ChildLayout,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ChildLayout {
    Flow,
    /// Flex items, grid items or table cells: every child is block-level.
    Blockified,
    Svg,
}

impl<'a> FrameBuilder<'a> {
    fn push_frame(
        &mut self,
        node: NodeId,
        style: StyleId,
        kind: FrameKind,
        layout_mode: LayoutMode,
        parent: ParentContext,
    ) -> FrameId {
        let (id, parent) = (self.frames.len(), parent.frame as u32);
        let text = StrTendril::new();
        self.frames.push(Frame {
            node,
            style,
            parent,
            subtree_end: id as u32 + 1,
            kind,
            layout_mode,
            hidden_reason: None,
            unsupported_scopes: EffectScopes::empty(),
            text,
        });
        id
    }

    fn close_frame(&mut self, frame: FrameId) {
        self.frames[frame].subtree_end = self.frames.len() as u32;
    }

    fn push_unrendered_node(&mut self, node: NodeId, style: StyleId, cause: HiddenCause, parent: ParentContext) {
        let is_empty = self.tree.dom[node].first_child.is_none()
            && self.tree.dom.get_element(node).is_some_and(|element| element.fragment.is_none());
        if !is_empty {
            let id = self.push_frame(node, style, FrameKind::Element, LayoutMode::NotRendered, parent);
            self.frames[id].hidden_reason = Some(HiddenReason::new(cause, id));
        }
    }

    fn push_unrendered_children(
        &mut self,
        node: NodeId,
        cause: HiddenCause,
        parent: ParentContext,
        should_skip_child: impl Fn(NodeId) -> bool,
    ) {
        for child in self.tree.dom.iter_children(node).filter(|&child| !should_skip_child(child)) {
            self.push_unrendered_node(child, parent.style, cause, parent);
        }
    }

    fn build_node(&mut self, id: NodeId, parent: ParentContext) -> Result<(), Refusal> {
        match &self.tree.dom[id].data {
            NodeData::Text(text) => self.build_text(id, text, parent),
            NodeData::Element(element) => {
                return self.build_element(SelectorSubject { tree: self.tree, id, element }, parent);
            }
            _ => {}
        }
        Ok(())
    }

    fn build_text(&mut self, node: NodeId, text: &StrTendril, mut parent: ParentContext) {
        let is_blank = text.trim_ascii_start().is_empty();
        if is_blank
            && (parent.child_layout == ChildLayout::Blockified
                || self.style_resolver.styles[parent.style].white_space_collapse == WhiteSpaceCollapse::Collapse)
        {
            let last_frame = &self.frames[self.frames.len() - 1];
            let is_after_block = !last_frame.is_inline_level()
                && !matches!(
                    last_frame.layout_mode,
                    LayoutMode::NotRendered | LayoutMode::Float | LayoutMode::OutOfFlow
                );
            let is_redundant_whitespace =
                last_frame.kind == FrameKind::Whitespace && last_frame.get_parent() == parent.frame;
            if parent.child_layout != ChildLayout::Blockified && !is_after_block && !is_redundant_whitespace {
                self.push_frame(node, parent.style, FrameKind::Whitespace, LayoutMode::Inline, parent);
            }
            return;
        }
        if parent.child_layout == ChildLayout::Blockified {
            let style = self.style_resolver.resolve_anonymous_style(parent.style);
            parent.frame = self.push_frame(node, style, FrameKind::Anonymous, LayoutMode::Block, parent);
            self.frames[parent.frame].subtree_end += 1;
        }
        let id = self.push_frame(node, parent.style, FrameKind::Text, LayoutMode::Inline, parent);
        self.frames[id].text = text.clone();
    }

    fn build_element(&mut self, subject: SelectorSubject<'a>, parent: ParentContext) -> Result<(), Refusal> {
        let SelectorSubject { id, element, .. } = subject;
        self.tree.budget.check_remaining_steps()?;
        if parent.depth > MAX_DEPTH {
            return Err(Refusal::TooDeep { limit: MAX_DEPTH });
        }
        if element.is_html_element(&local_name!("template"))
            && let Some(segment) = self.pending_segments.remove(&id).and_then(|segment| self.tree.get_subject(segment))
            && self.inserted_segments.insert(segment.id, ()).is_none()
        {
            return self.build_streamed_segment(segment, parent);
        }
        if !self.inserted_segments.is_empty() && self.inserted_segments.contains_key(&id) {
            return Ok(());
        }
        let mut content = content::classify_content(self.tree.dom, id, element);
        if matches!(content, RenderedContent::NeverRendered) {
            if self.may_render_skipped_element(subject, parent.tree_root, parent.style) {
                self.tree.estimates.add_cause(EstimateCause::UnsupportedFeature);
            }
            self.push_unrendered_node(id, parent.style, HiddenCause::NeverRendered, parent);
            return Ok(());
        }
        let mut element_styles = self.style_resolver.resolve_element_styles(subject, parent.tree_root, parent.style);
        element_styles.element = self.apply_column_style(subject, element_styles.element, parent);
        if parent.frame == 0
            && let Some(style) = used_style::blockify_root(&self.style_resolver.styles[element_styles.element])
        {
            element_styles.element = self.add_style(style, parent.style);
        }
        let style = &self.style_resolver.styles[element_styles.element];
        let mut layout_mode = compute_layout_mode(style, parent.child_layout);
        if self.should_trust_scripts
            && self.document_index.panel_controls.contains_key(&id)
            && style.is_hidden_by_style()
        {
            element_styles.element = self.style_resolver.resolve_expanded_style(element_styles.element, parent.style);
            layout_mode = LayoutMode::Collapsed(DisclosureKind::Panel);
        } else if element.is_html_element(&local_name!("noscript")) && layout_mode != LayoutMode::NotRendered {
            layout_mode = LayoutMode::Collapsed(DisclosureKind::Scripted);
        } else if style.display == Display::None
            && self.document_index.popover_controls.contains_key(&id)
            && !element.has_attribute(&local_name!("hidden"))
        {
            element_styles.element = self.add_style(used_style::compute_open_popover_style(style), parent.style);
            layout_mode = LayoutMode::Collapsed(DisclosureKind::Details);
        } else if layout_mode == LayoutMode::NotRendered
            || layout_mode == LayoutMode::Contents && content::is_removed_by_display_contents(element, &content)
        {
            self.push_unrendered_node(id, element_styles.element, HiddenCause::DisplayNone, parent);
            return Ok(());
        } else if style.is_collapsed() {
            self.push_unrendered_node(id, element_styles.element, HiddenCause::Invisible, parent);
            return Ok(());
        } else if matches!(get_list_items(&style.content), [ContentItem::Image]) {
            content = RenderedContent::Replaced;
        } else if layout_mode == LayoutMode::OutOfFlow
            && matches!(content, RenderedContent::Replaced)
            && svg::is_large_svg(element, style)
        {
            content = RenderedContent::SvgRoot;
        }
        let style = &self.style_resolver.styles[element_styles.element];
        if let Some(used_style) = self.compute_used_style(subject, &content, style) {
            if layout_mode == LayoutMode::Inline && used_style.display == Display::InlineBlock {
                layout_mode = LayoutMode::AtomicInline;
            }
            element_styles.element = self.add_style(used_style, parent.style);
        }

        let kind = match content {
            RenderedContent::Replaced => FrameKind::Replaced,
            RenderedContent::LineBreak => FrameKind::LineBreak,
            RenderedContent::SvgRoot => FrameKind::SvgRoot,
            _ if parent.child_layout == ChildLayout::Svg && element.namespace == Namespace::Svg => FrameKind::SvgChild,
            _ => FrameKind::Element,
        };
        layout_mode = match (kind, layout_mode) {
            (FrameKind::Replaced | FrameKind::SvgRoot, LayoutMode::Inline | LayoutMode::Contents) => {
                LayoutMode::AtomicInline
            }
            (FrameKind::LineBreak, _) => LayoutMode::Inline,
            (FrameKind::SvgChild, _) if svg::is_text_span(element) => LayoutMode::Inline,
            (FrameKind::SvgChild, _) => LayoutMode::Block,
            _ => layout_mode,
        };
        let frame = self.push_frame(id, element_styles.element, kind, layout_mode, parent);
        self.assign_scopes(frame, subject);
        if self.may_render_skipped_content(subject, &content, element_styles) {
            self.frames[frame].unsupported_scopes |= EffectScopes::UNBOUNDED;
        }
        let style = &self.style_resolver.styles[element_styles.element];
        let child_layout = match style.display {
            _ if matches!(kind, FrameKind::SvgRoot | FrameKind::SvgChild)
                && element.name != local_name!("foreignObject") =>
            {
                ChildLayout::Svg
            }
            _ if style.has_blockified_children || style.has_row_layout() => ChildLayout::Blockified,
            Display::Contents => parent.child_layout,
            _ => ChildLayout::Flow,
        };
        let child_context =
            ParentContext { frame, style: element_styles.element, depth: parent.depth + 1, child_layout, ..parent };
        let can_skip_contents = !matches!(layout_mode, LayoutMode::Inline | LayoutMode::Contents)
            && !matches!(style.display, Display::Table | Display::RowGroup | Display::Row);
        if style.content_visibility == ContentVisibility::Hidden && can_skip_contents {
            self.push_unrendered_children(id, HiddenCause::Invisible, child_context, |_| false);
        } else {
            self.build_content(subject, content, element_styles, child_context)?;
        }
        if kind == FrameKind::SvgRoot || element.namespace == Namespace::MathMl && element.name == local_name!("math") {
            self.propagate_scopes_to_root(frame);
        }
        self.close_frame(frame);
        Ok(())
    }

    /// Records the column styles of the current table. Returns `style_id`, combined with the column style if `subject`
    /// is a cell.
    fn apply_column_style(
        &mut self,
        subject: SelectorSubject<'a>,
        style_id: StyleId,
        parent: ParentContext,
    ) -> StyleId {
        // Layout ignores every column that is not a `<col>` or a `<colgroup>`.
        let style = &self.style_resolver.styles[style_id];
        let is_column_group = subject.element.name == local_name!("colgroup");
        let has_approximate_layout =
            if is_column_group { has_approximate_column_style(style) } else { style.display == Display::Column };
        if has_approximate_layout {
            self.tree.estimates.add_cause(EstimateCause::ApproximateLayout);
        }
        let Some(OpenTable { columns, next_column_index }) = self.open_tables.last_mut() else { return style_id };
        let parse_span = |element: &Element, name| {
            element
                .get_attribute(&name)
                .and_then(parse_non_negative_integer)
                .map_or(1, |span| span as usize)
                .clamp(1, MAX_TABLE_COLUMNS)
        };
        match subject.element.name {
            local_name!("tr") => *next_column_index = 0,
            local_name!("colgroup") => {
                self.style_resolver.matcher.push_ancestor(subject);
                let column_elements = self
                    .tree
                    .dom
                    .iter_child_elements(subject.id)
                    .filter(|_| columns.len() < MAX_TABLE_COLUMNS)
                    .take(MAX_TABLE_COLUMNS)
                    .collect::<Vec<_>>();
                for &(id, element) in &column_elements {
                    let column_style = self
                        .style_resolver
                        .resolve_element_styles(SelectorSubject { id, element, ..subject }, parent.tree_root, style_id)
                        .element;
                    if has_approximate_column_style(&self.style_resolver.styles[column_style]) {
                        self.tree.estimates.add_cause(EstimateCause::ApproximateLayout);
                    }
                    let column_style = if self.style_resolver.styles[column_style].compute_mean_background().alpha
                        == 0.0
                        && !self.style_resolver.styles[column_style].is_collapsed()
                    {
                        style_id
                    } else {
                        column_style
                    };
                    columns.resize(
                        (columns.len() + parse_span(element, local_name!("span"))).min(MAX_TABLE_COLUMNS),
                        column_style,
                    );
                }
                if column_elements.is_empty() {
                    columns.resize(
                        (columns.len() + parse_span(subject.element, local_name!("span"))).min(MAX_TABLE_COLUMNS),
                        style_id,
                    );
                }
                self.style_resolver.matcher.pop_ancestor(subject);
            }
            local_name!("td") | local_name!("th") if !columns.is_empty() => {
                let column_style = columns.get(*next_column_index).copied();
                *next_column_index += parse_span(subject.element, local_name!("colspan"));
                return column_style.map_or(style_id, |column_style| {
                    self.style_resolver.apply_column_style(style_id, column_style, parent.style)
                });
            }
            _ => {}
        }
        style_id
    }

    fn build_content(
        &mut self,
        subject: SelectorSubject<'a>,
        content: RenderedContent,
        element_styles: ElementStyles,
        child_context: ParentContext,
    ) -> Result<(), Refusal> {
        let (dom, id) = (self.tree.dom, subject.id);
        let has_children = dom[id].first_child.is_some() || subject.element.fragment.is_some();
        if has_children {
            self.style_resolver.matcher.push_ancestor(subject);
        }
        match content {
            RenderedContent::Children if subject.element.is_html_element(&local_name!("table")) => {
                self.open_tables.push(OpenTable::default());
                self.build_pseudo_element(subject, element_styles.before, child_context)?;
                self.build_children(subject, element_styles, child_context)?;
                self.build_pseudo_element(subject, element_styles.after, child_context)?;
                self.open_tables.pop();
            }
            RenderedContent::Children if subject.element.namespace == Namespace::Svg => {
                self.build_children(subject, element_styles, child_context)?;
            }
            RenderedContent::Children => {
                self.build_pseudo_element(subject, element_styles.before, child_context)?;
                self.build_children(subject, element_styles, child_context)?;
                self.build_pseudo_element(subject, element_styles.after, child_context)?;
            }
            RenderedContent::ChildElements | RenderedContent::SvgRoot => {
                for child in dom.iter_children(id) {
                    match dom.get_element(child) {
                        Some(_) => self.build_node(child, child_context)?,
                        None => self.push_unrendered_node(
                            child,
                            child_context.style,
                            HiddenCause::NeverRendered,
                            child_context,
                        ),
                    }
                }
            }
            RenderedContent::SingleNode(rendered_child) => {
                rendered_child.into_iter().try_for_each(|child| self.build_node(child, child_context))?;
                self.push_unrendered_children(id, HiddenCause::NeverRendered, child_context, |child| {
                    Some(child) == rendered_child
                });
            }
            RenderedContent::ControlText { text, source } => {
                self.build_control_text(subject, &text, child_context);
                let containing_child = source
                    .filter(|&source| source != id)
                    .and_then(|source| dom.iter_ancestors(source).find(|&ancestor| dom[ancestor].parent == Some(id)));
                let has_label = subject.element.has_attribute(&local_name!("label"));
                self.push_unrendered_children(id, HiddenCause::NeverRendered, child_context, |child| {
                    Some(child) == containing_child
                        || source == Some(id) && !has_label && dom.get_element(child).is_none()
                });
            }
            RenderedContent::NestedDocument(tree_root) => {
                // A nested document inherits no styles, but is invisible if its frame is.
                if !self.style_resolver.styles[child_context.style].is_visible() {
                    self.frames[child_context.frame].unsupported_scopes |= EffectScopes::SUBTREE;
                }
                let root_context = ParentContext { tree_root, style: StyleId::INITIAL, ..child_context };
                dom.iter_children(tree_root).try_for_each(|child| self.build_node(child, root_context))?;
                self.propagate_to_nested_viewport(child_context.frame, child_context.style);
            }
            RenderedContent::Replaced | RenderedContent::LineBreak | RenderedContent::NeverRendered => {
                self.push_unrendered_children(id, HiddenCause::NeverRendered, child_context, |_| false);
            }
        }
        if has_children {
            self.style_resolver.matcher.pop_ancestor(subject);
        }
        Ok(())
    }

    fn build_control_text(&mut self, control: SelectorSubject<'a>, text: &str, mut parent: ParentContext) {
        if !is_named!(control.element.name, "input" | "select") {
            return self.build_text(control.id, &text.into(), parent);
        }
        let style = controls::compute_inner_text_style(control.element, &self.style_resolver.styles[parent.style]);
        parent.style = self.add_style(style, parent.style);
        self.build_anonymous_text(control.id, text, LayoutMode::AtomicInline, parent);
    }

    /// Builds an anonymous box that contains `text` and has the style of `parent`.
    fn build_anonymous_text(&mut self, node: NodeId, text: &str, layout_mode: LayoutMode, parent: ParentContext) {
        let frame = self.push_frame(node, parent.style, FrameKind::Anonymous, layout_mode, parent);
        self.build_text(node, &text.into(), ParentContext { frame, child_layout: ChildLayout::Flow, ..parent });
        self.close_frame(frame);
    }

    fn build_children(
        &mut self,
        subject: SelectorSubject<'a>,
        element_styles: ElementStyles,
        child_context: ParentContext,
    ) -> Result<(), Refusal> {
        let (dom, document_index, SelectorSubject { id, element, .. }) = (self.tree.dom, self.document_index, subject);
        if let Some(tree_root) = element.get_shadow_root() {
            dom.iter_children(tree_root)
                .try_for_each(|child| self.build_node(child, ParentContext { tree_root, ..child_context }))?;
            self.push_unrendered_children(id, HiddenCause::NeverRendered, child_context, |child| {
                document_index.assigned_slots.contains_key(&child)
            });
            Ok(())
        } else if let Some(assigned_nodes) = document_index.assigned_nodes.get(&id) {
            let tree_root = dom.iter_ancestors(assigned_nodes[0]).last().unwrap_or(NodeId::DOCUMENT);
            self.push_unrendered_children(id, HiddenCause::NeverRendered, child_context, |_| false);
            assigned_nodes
                .iter()
                .try_for_each(|&child| self.build_node(child, ParentContext { tree_root, ..child_context }))
        } else if element.is_html_element(&local_name!("details")) {
            self.build_details(subject, element_styles.details_content, child_context)
        } else {
            dom.iter_children(id).try_for_each(|child| self.build_node(child, child_context))
        }
    }

    fn build_details(
        &mut self,
        subject: SelectorSubject<'a>,
        style: Option<StyleId>,
        child_context: ParentContext,
    ) -> Result<(), Refusal> {
        let (dom, id) = (self.tree.dom, subject.id);
        let summary = dom
            .iter_child_elements(id)
            .find(|(_, child)| child.is_html_element(&local_name!("summary")))
            .map(|(id, _)| id);
        match summary {
            Some(summary) => self.build_node(summary, child_context)?,
            None => {
                let style = self.style_resolver.resolve_anonymous_style(child_context.style);
                self.build_anonymous_text(
                    id,
                    DEFAULT_SUMMARY,
                    LayoutMode::Block,
                    ParentContext { style, ..child_context },
                );
            }
        }
        let style = style.unwrap_or_else(|| self.style_resolver.resolve_anonymous_style(child_context.style));
        let content_style = &self.style_resolver.styles[style];
        if content_style.display == Display::None || content_style.content_visibility == ContentVisibility::Hidden {
            self.push_unrendered_children(id, HiddenCause::DisplayNone, child_context, |child| Some(child) == summary);
            return Ok(());
        }
        let layout_mode = if subject.element.has_attribute(&local_name!("open")) {
            LayoutMode::Block
        } else {
            LayoutMode::Collapsed(DisclosureKind::Details)
        };
        let frame = self.push_frame(id, style, FrameKind::Anonymous, layout_mode, child_context);
        let child_context = ParentContext { frame, style, child_layout: ChildLayout::Flow, ..child_context };
        dom.iter_children(id)
            .filter(|&child| Some(child) != summary)
            .try_for_each(|child| self.build_node(child, child_context))?;
        self.close_frame(frame);
        Ok(())
    }

    fn build_streamed_segment(&mut self, segment: SelectorSubject<'a>, parent: ParentContext) -> Result<(), Refusal> {
        let style = self.style_resolver.resolve_anonymous_style(parent.style);
        let frame = self.push_frame(
            segment.id,
            style,
            FrameKind::Anonymous,
            LayoutMode::Collapsed(DisclosureKind::Scripted),
            parent,
        );
        let child_context =
            ParentContext { frame, style, depth: parent.depth + 1, child_layout: ChildLayout::Flow, ..parent };
        self.style_resolver.matcher.push_ancestor(segment);
        self.tree.dom.iter_children(segment.id).try_for_each(|child| self.build_node(child, child_context))?;
        self.style_resolver.matcher.pop_ancestor(segment);
        self.close_frame(frame);
        Ok(())
    }

    fn build_pseudo_element(
        &mut self,
        originating_element: SelectorSubject<'a>,
        style: Option<StyleId>,
        parent: ParentContext,
    ) -> Result<(), Refusal> {
        let Some(style_id) = style else { return Ok(()) };
        let style = &self.style_resolver.styles[style_id];
        let layout_mode = compute_layout_mode(style, parent.child_layout);
        if style.content.is_none() || layout_mode == LayoutMode::NotRendered {
            return Ok(());
        }
        let text = content::resolve_generated_text(style, originating_element.element);
        let frame = self.push_frame(originating_element.id, style_id, FrameKind::Anonymous, layout_mode, parent);
        if let Some(text) = text {
            self.tree.budget.consume_steps(text.len() * STEPS_PER_GENERATED_BYTE)?;
            self.build_text(
                originating_element.id,
                &text.into(),
                ParentContext { frame, style: style_id, child_layout: ChildLayout::Flow, ..parent },
            );
        }
        self.close_frame(frame);
        Ok(())
    }
}

/// Layout ignores the `min-width` of a column, and assigns cells to columns without regard to `rowspan` and `display`.
fn has_approximate_column_style(style: &Style) -> bool {
    style.min_width != Size::Auto || style.is_collapsed() || style.compute_mean_background().alpha > 0.0
}

fn compute_layout_mode(style: &Style, child_layout: ChildLayout) -> LayoutMode {
    match style.display {
        Display::None | Display::Column => LayoutMode::NotRendered,
        Display::Contents => LayoutMode::Contents,
        _ if matches!(style.position, Position::Absolute | Position::Fixed) => LayoutMode::OutOfFlow,
        _ if child_layout == ChildLayout::Blockified => LayoutMode::Block,
        _ if style.float != Float::None => LayoutMode::Float,
        Display::Inline => LayoutMode::Inline,
        Display::InlineBlock
        | Display::InlineFlex
        | Display::InlineGrid
        | Display::InlineBox
        | Display::InlineTable => LayoutMode::AtomicInline,
        _ => LayoutMode::Block,
    }
}
