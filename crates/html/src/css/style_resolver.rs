//! Resolves the style of each element. Elements with the same matched blocks and inherited values share one style.

mod animated;
mod conditional;

use clearwell_types::EstimateCause;
use html5ever::local_name;
use selectors::Element as _;
use typed_arena::Arena;

use super::animation::TransitionDuration;
use super::block::{DeclarationBlock, ParsingMode};
use super::cascade::{self, CascadeInputs, CascadeResult};
use super::condition::QueryContainer;
use super::element::{MatchingTree, SelectorSubject};
use super::font_face::FontRisk;
use super::longhand_set::LonghandSet;
use super::matching::{CascadePriority, MatchedBlock, Matcher, Origin, RuleSource, ShadowCascadeOrder};
use super::page_sheets::PageSheets;
use super::pseudo::PseudoElement;
use super::rules::RuleSet;
use super::sheet::USER_AGENT_RULES;
use super::style::Style;
use super::value::box_model::{Containment, Display, Size};
use super::value::{MEDIUM_FONT_SIZE, Rgba};
use super::variables::VariableResolver;
use super::{alternatives, hints, hover, property, utility_classes};
use crate::Map;
use crate::certainty::EffectScopes;
use crate::dom::{Namespace, NodeId};
use crate::environment::{CssSupport, Dependencies};
use crate::geometry::Size2D;

/// Budget steps for the time and memory of one style, excluding its declarations.
const STEPS_PER_STYLE: usize = 2000;
/// Budget steps to copy a cell's style. It is lower than `STEPS_PER_STYLE` because no cascade runs.
const STEPS_PER_CELL_STYLE: usize = 500;
/// The specificity of one class selector, as the `selectors` crate encodes it.
const CLASS_SPECIFICITY: u32 = 1 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StyleId(u32);

impl StyleId {
    pub const INITIAL: Self = Self(0);
}

#[derive(Default)]
pub struct Styles {
    styles: Vec<Style>,
    /// For each style, the id of the first style with the same inherited values.
    inheritance_ids: Vec<StyleId>,
    /// For each style, the declarations that won the cascade. Recorded only for `explain` output.
    winning_declarations: Vec<Vec<(LonghandSet, String)>>,
}

impl std::ops::Index<StyleId> for Styles {
    type Output = Style;

    fn index(&self, id: StyleId) -> &Style {
        &self.styles[id.0 as usize]
    }
}

impl Styles {
    pub fn add_style(
        &mut self,
        style: Style,
        parent: StyleId,
        winning_declarations: Option<Vec<(LonghandSet, String)>>,
    ) -> StyleId {
        let id = StyleId(self.styles.len() as u32);
        let has_same_inherited_values =
            self.styles.get(parent.0 as usize).is_some_and(|parent| parent.inherited == style.inherited);
        self.inheritance_ids.push(if has_same_inherited_values { self.inheritance_ids[parent.0 as usize] } else { id });
        self.styles.push(style);
        if let Some(winning_declarations) = winning_declarations {
            self.winning_declarations.resize_with(id.0 as usize, Vec::new);
            self.winning_declarations.push(winning_declarations);
        }
        id
    }

    /// Returns the winning declarations of style `id` that set any of `longhands`.
    pub fn iter_winning_declarations(&self, id: StyleId, longhands: LonghandSet) -> impl Iterator<Item = &str> {
        let winning_declarations = self.winning_declarations.get(id.0 as usize).into_iter().flatten();
        winning_declarations.filter(move |(set, _)| set.intersects(longhands)).map(|(_, declaration)| &**declaration)
    }
}

/// The styles of an element and its pseudo-elements.
#[derive(Clone, Copy)]
pub struct ElementStyles {
    pub element: StyleId,
    pub before: Option<StyleId>,
    pub after: Option<StyleId>,
    pub details_content: Option<StyleId>,
}

/// The part of its parent's style that a shared style depends on.
#[derive(Clone, Copy)]
enum ParentKey {
    /// The inherited values.
    Inheritance,
    /// The inherited values of a parent that blockifies its children.
    BlockifyingInheritance,
    /// All values.
    Exact,
}

impl ParentKey {
    /// Packs `self` and `id` into the first word of a key of the sharing cache.
    fn encode_with(self, id: StyleId) -> usize {
        (id.0 as usize) << 2 | self as usize
    }
}

pub struct StyleResolver<'a> {
    pub styles: Styles,
    pub matcher: Matcher,
    tree: &'a MatchingTree<'a>,
    sheets: &'a PageSheets<'a>,
    user_agent_rules: &'a RuleSet<'a>,
    document_rules: &'a RuleSet<'a>,
    /// Declaration blocks from attributes, keyed by their text and whether they are SVG or MathML hints.
    attribute_blocks: Map<(&'a str, bool), &'a DeclarationBlock<'a>>,
    block_arena: &'a Arena<DeclarationBlock<'a>>,
    text_arena: &'a Arena<u8>,
    variables: VariableResolver<'a>,
    containers: Vec<QueryContainer>,
    /// `None` means that the style inherits reset properties, and must be looked up again with the parent's exact id.
    sharing_cache: Map<Box<[usize]>, Option<StyleId>>,
    /// Copies of a style with the scopes of its unsupported pseudo-elements.
    scoped_styles: Map<(u32, u8), StyleId>,
    /// The result for each `font` and `font-family` value.
    font_risks: Map<Box<str>, Option<FontRisk>>,
    /// Computed when the first `@starting-style` rule or animation applies.
    longest_transition: Option<TransitionDuration>,
    root_font_size: f32,
    /// The text color of `<body>`, in quirks mode only.
    quirks_body_color: Option<Rgba>,
    has_large_hover_target: bool,
    should_explain: bool,
    match_buffer: Vec<MatchedBlock<'a>>,
    cache_key: Vec<usize>,
    hint_buffer: String,
}

impl<'a> StyleResolver<'a> {
    pub fn new(
        tree: &'a MatchingTree<'a>,
        sheets: &'a PageSheets<'a>,
        (block_arena, text_arena): (&'a Arena<DeclarationBlock<'a>>, &'a Arena<u8>),
        should_explain: bool,
    ) -> Self {
        let mut styles = Styles::default();
        styles.add_style(Style::INITIAL, StyleId::INITIAL, None);
        let document_rules = &sheets.rules_by_root[&NodeId::DOCUMENT];
        Self {
            styles,
            matcher: Matcher::new(tree.dom.is_quirks_mode),
            tree,
            sheets,
            user_agent_rules: &USER_AGENT_RULES[usize::from(tree.dom.is_quirks_mode)],
            document_rules,
            attribute_blocks: Map::default(),
            block_arena,
            text_arena,
            variables: VariableResolver::new(&document_rules.registered_properties, tree.budget),
            containers: Vec::new(),
            sharing_cache: Map::default(),
            scoped_styles: Map::default(),
            font_risks: Map::default(),
            longest_transition: None,
            root_font_size: MEDIUM_FONT_SIZE,
            quirks_body_color: None,
            has_large_hover_target: false,
            should_explain,
            match_buffer: Vec::new(),
            cache_key: Vec::new(),
            hint_buffer: String::new(),
        }
    }

    /// Resolves the styles of `subject`, an element in the tree rooted at `root`.
    pub fn resolve_element_styles(
        &mut self,
        subject: SelectorSubject<'a>,
        root: NodeId,
        parent: StyleId,
    ) -> ElementStyles {
        let mut matched_blocks = std::mem::take(&mut self.match_buffer);
        matched_blocks.clear();
        let author_source = self.get_rule_source(root, ShadowCascadeOrder::SameTree);
        if subject.element.namespace == Namespace::Html {
            let source = RuleSource {
                rules: self.user_agent_rules,
                origin: Origin::UserAgent,
                shadow_order: ShadowCascadeOrder::SameTree,
                host: None,
            };
            self.matcher.collect_matching_rules(subject, source, &source.rules.element_rules, &mut matched_blocks);
        }
        if let Some(author_source) = author_source {
            self.matcher.collect_matching_rules(
                subject,
                author_source,
                &author_source.rules.element_rules,
                &mut matched_blocks,
            );
        }
        if self.sheets.rules_by_root.len() > 1 || root != NodeId::DOCUMENT {
            self.collect_cross_tree_blocks(subject, root, &mut matched_blocks);
        }
        self.collect_attribute_blocks(subject, &mut matched_blocks);
        if let Some(body_color) = self.quirks_body_color
            && subject.element.is_html_element(&local_name!("table"))
        {
            matched_blocks.extend(self.build_table_color_block(body_color, parent));
        }
        let has_generated_content = matched_blocks
            .iter()
            .any(|entry| matches!(entry.pseudo_element, Some(PseudoElement::Before | PseudoElement::After)));
        if let Some(author_source) = author_source.filter(|_| has_generated_content) {
            self.matcher.collect_matching_rules(
                subject,
                author_source,
                &author_source.rules.non_generating_rules,
                &mut matched_blocks,
            );
        }
        matched_blocks
            .retain_mut(|entry| entry.pseudo_element.is_some() || self.resolve_block_conditions(entry, parent));
        sort_blocks(&mut matched_blocks);

        let rules = author_source.map_or(self.document_rules, |author_source| author_source.rules);
        let element_block_count = matched_blocks.partition_point(|entry| entry.pseudo_element.is_none());
        let style_id = self.get_or_compute_style(&matched_blocks[..element_block_count], parent, rules);
        if subject.is_root() {
            self.root_font_size = self.styles[style_id].font_size;
        }
        if self.tree.dom.is_quirks_mode && subject.element.is_html_element(&local_name!("body")) {
            self.quirks_body_color = Some(self.styles[style_id].color);
        }
        if !self.has_large_hover_target
            && hover::is_hover_target(subject, rules)
            && hover::may_fill_viewport(subject, &self.styles[style_id])
        {
            self.has_large_hover_target = true;
            self.tree.estimates.add_cause(EstimateCause::UnsupportedFeature);
        }
        matched_blocks.drain(..element_block_count);
        if let Some(source) = author_source
            && (self.styles[style_id].is_scroll_container()
                || is_named!(
                    subject.element.name,
                    "html" | "body" | "input" | "select" | "textarea" | "progress" | "meter" | "video" | "audio"
                ))
        {
            self.matcher.collect_matching_rules(subject, source, &source.rules.widget_rules, &mut matched_blocks);
            sort_blocks(&mut matched_blocks);
        }
        matched_blocks.retain_mut(|entry| self.resolve_block_conditions(entry, style_id));
        let element_styles = self.resolve_pseudo_element_styles(&matched_blocks, style_id, rules);
        self.match_buffer = matched_blocks;
        element_styles
    }

    #[inline]
    fn resolve_pseudo_element_styles(
        &mut self,
        matched_blocks: &[MatchedBlock<'a>],
        style_id: StyleId,
        rules: &'a RuleSet<'a>,
    ) -> ElementStyles {
        let mut element_styles = ElementStyles { element: style_id, before: None, after: None, details_content: None };
        let mut scopes = EffectScopes::empty();
        for block_group in matched_blocks.chunk_by(|entry, other| entry.pseudo_element == other.pseudo_element) {
            let style = self.get_or_compute_style(block_group, style_id, rules);
            let Some(pseudo_element) = block_group[0].pseudo_element else { continue };
            match pseudo_element {
                PseudoElement::Before => element_styles.before = Some(style),
                PseudoElement::After => element_styles.after = Some(style),
                PseudoElement::DetailsContent => element_styles.details_content = Some(style),
                _ => {
                    scopes |=
                        alternatives::assess_pseudo_element(pseudo_element, &self.styles[style], &self.styles[style_id])
                }
            }
            if pseudo_element == PseudoElement::FirstLine {
                element_styles.element = self.apply_first_line_style(style_id, style);
            }
        }
        if !scopes.is_empty() {
            let id = element_styles.element;
            element_styles.element = *self.scoped_styles.entry((id.0, scopes.bits())).or_insert_with(|| {
                self.tree.budget.deduct_steps(STEPS_PER_CELL_STYLE);
                let mut style = self.styles[id].clone();
                style.unsupported_scopes |= scopes;
                self.styles.add_style(style, id, None)
            });
        }
        element_styles
    }

    /// Returns the style of an anonymous box, which only inherits from `parent`.
    pub fn resolve_anonymous_style(&mut self, parent: StyleId) -> StyleId {
        self.get_or_compute_style(&[], parent, self.document_rules)
    }

    /// Returns the style of `cell` with the background and `visibility: collapse` of `column` applied.
    pub fn apply_column_style(&mut self, cell: StyleId, column: StyleId, row: StyleId) -> StyleId {
        let [cell_style, column, row_style] = [cell, column, row].map(|id| &self.styles[id]);
        let has_column_background = column.compute_mean_background().alpha > 0.0
            && cell_style.compute_mean_background().alpha == 0.0
            && row_style.compute_mean_background().alpha == 0.0;
        if !column.is_collapsed() && !has_column_background {
            return cell;
        }
        self.tree.budget.deduct_steps(STEPS_PER_CELL_STYLE);
        let mut style = cell_style.clone();
        if has_column_background {
            style.background_color = Some(column.compute_mean_background());
        }
        if column.is_collapsed() {
            style.opacity = 0.0;
        }
        self.styles.add_style(style, row, None)
    }

    /// Returns the style that a collapsed panel would have after a script expands it.
    pub fn resolve_expanded_style(&mut self, style_id: StyleId, parent: StyleId) -> StyleId {
        self.tree.budget.deduct_steps(STEPS_PER_STYLE);
        self.styles.add_style(self.styles[style_id].to_expanded(&self.styles[parent]), parent, None)
    }

    fn get_rule_source(&self, root: NodeId, shadow_order: ShadowCascadeOrder) -> Option<RuleSource<'a>> {
        let rules =
            if root == NodeId::DOCUMENT { self.document_rules } else { self.sheets.rules_by_root.get(&root)? };
        let host =
            self.tree.dom.get_shadow_host(root).and_then(|host| self.tree.get_subject(host)).map(|host| host.opaque());
        (!rules.rules.is_empty()).then_some(RuleSource { rules, origin: Origin::Author, shadow_order, host })
    }

    fn collect_cross_tree_blocks(
        &mut self,
        subject: SelectorSubject<'a>,
        root: NodeId,
        matched_blocks: &mut Vec<MatchedBlock<'a>>,
    ) {
        let dom = self.tree.dom;
        if subject.element.get_shadow_root().is_some() && subject.element.has_attribute(&"exportparts".into()) {
            self.tree.estimates.add_cause(EstimateCause::UnsupportedFeature);
        }
        let find_root = |node: NodeId| dom.iter_ancestors(node).inspect(|_| self.tree.budget.deduct_steps(1)).last();
        let slots = std::iter::successors(subject.assigned_slot(), SelectorSubject::assigned_slot);
        let roots = slots.map(|slot| (find_root(slot.id), ShadowCascadeOrder::Slotted));
        let roots = roots.chain([
            (subject.element.get_shadow_root(), ShadowCascadeOrder::Host),
            (dom.get_shadow_host(root).and_then(find_root), ShadowCascadeOrder::Part),
        ]);
        let sources: Vec<_> =
            roots.filter_map(|(root, shadow_order)| self.get_rule_source(root?, shadow_order)).collect();
        sources.into_iter().for_each(|source| self.matcher.collect_cross_tree_rules(subject, source, matched_blocks));
    }

    fn collect_attribute_blocks(&mut self, subject: SelectorSubject<'a>, matched_blocks: &mut Vec<MatchedBlock<'a>>) {
        let (element, environment) = (subject.element, self.sheets.environment);
        let mut hint = std::mem::take(&mut self.hint_buffer);
        hint.clear();
        hints::write_presentational_hints(element, &mut hint);
        if subject.is_root() {
            hint.push_str(self.sheets.root_hint);
        }
        hint.extend(self.sheets.link_hint.as_deref().filter(|_| subject.is_link()));
        let mut add_block = |text: &str, selector: &'static str, priority: CascadePriority| {
            let is_foreign = priority.origin == Origin::PresentationalHint && element.namespace != Namespace::Html;
            let mut entry = MatchedBlock::new(self.intern_attribute_block(text, selector, is_foreign), priority);
            if priority.is_inline {
                entry.applicability = self.sheets.style_attribute_applicability;
            }
            matched_blocks.push(entry);
        };
        let defaults = hints::get_foreign_defaults(element);
        if !defaults.is_empty() {
            add_block(defaults, "default", CascadePriority::from_origin(Origin::UserAgent));
        }
        if !hint.is_empty() {
            add_block(&hint, "attribute", CascadePriority::from_origin(Origin::PresentationalHint));
        }
        if let Some(inline_style) = element.get_attribute(&local_name!("style"))
            && environment.css_support != CssSupport::None
        {
            environment.add_dependencies(Dependencies::STYLE_ATTRIBUTE);
            add_block(
                inline_style,
                "style attribute",
                CascadePriority { is_inline: true, ..CascadePriority::from_origin(Origin::Author) },
            );
        }
        if self.sheets.has_missing_sheet
            && utility_classes::may_contain_hiding_class(self.tree.names.get_hashes(subject.id))
            && let Some(text) =
                element.get_attribute(&local_name!("class")).and_then(utility_classes::get_fallback_declarations)
        {
            let priority =
                CascadePriority { specificity: CLASS_SPECIFICITY, ..CascadePriority::from_origin(Origin::Author) };
            matched_blocks.push(MatchedBlock::new(self.intern_attribute_block(text, "utility class", false), priority));
        }
        self.hint_buffer = hint;
    }

    /// In quirks mode, a table has `body_color` instead of the color of `parent`. Most mail clients embed a message in a
    /// document in standards mode. <https://quirks.spec.whatwg.org/#the-tables-inherit-color-from-body-quirk>
    fn build_table_color_block(&mut self, body_color: Rgba, parent: StyleId) -> Option<MatchedBlock<'a>> {
        let environment = self.sheets.environment;
        if self.styles[parent].color == body_color
            || environment.has_other_viewers && !environment.query_legacy_client()
        {
            return None;
        }
        let Rgba { rgb: [red, green, blue], alpha } = body_color;
        let text = format!("color:color(srgb {red} {green} {blue}/{alpha})");
        let block = self.intern_attribute_block(&text, "quirks mode", false);
        Some(MatchedBlock::new(block, CascadePriority::from_origin(Origin::UserAgent)))
    }

    fn intern_attribute_block(
        &mut self,
        text: &str,
        selector: &'static str,
        is_foreign: bool,
    ) -> &'a DeclarationBlock<'a> {
        let cache: &Map<(&str, bool), &'a DeclarationBlock<'a>> = &self.attribute_blocks;
        if let Some(block) = cache.get(&(text, is_foreign)) {
            return block;
        }
        let parsing_mode = match (is_foreign, self.tree.dom.is_quirks_mode) {
            (true, _) => ParsingMode::SvgAttributes,
            (false, true) => ParsingMode::Quirks,
            (false, false) => ParsingMode::Standard,
        };
        let text = &*self.text_arena.alloc_str(text);
        let block = &*self.block_arena.alloc(DeclarationBlock::new(text, selector, parsing_mode));
        self.attribute_blocks.insert((text, is_foreign), block);
        block
    }

    fn get_or_compute_style(
        &mut self,
        matched_blocks: &[MatchedBlock<'a>],
        parent: StyleId,
        rules: &'a RuleSet<'a>,
    ) -> StyleId {
        self.cache_key.clear();
        let inheritance_id = self.styles.inheritance_ids[parent.0 as usize];
        let parent_key = if self.styles[parent].has_blockified_children {
            ParentKey::BlockifyingInheritance
        } else {
            ParentKey::Inheritance
        };
        self.cache_key.push(parent_key.encode_with(inheritance_id));
        for entry in matched_blocks.iter().filter(|entry| entry.block.affects_visibility()) {
            let CascadePriority { origin, shadow_order, is_inline, .. } = entry.priority;
            self.cache_key.extend([
                std::ptr::from_ref(entry.block).addr(),
                origin as usize
                    | (shadow_order as usize) << 2
                    | usize::from(is_inline) << 4
                    | usize::from(entry.applicability.is_unknown()) << 5
                    | usize::from(entry.applicability.get_assumed_value()) << 6,
            ]);
        }
        let exact_parent_key = ParentKey::Exact.encode_with(parent);
        let mut cached_entry = self.sharing_cache.get(&*self.cache_key).copied();
        if cached_entry == Some(None) {
            self.cache_key[0] = exact_parent_key;
            cached_entry = self.sharing_cache.get(&*self.cache_key).copied();
        }
        if let Some(Some(id)) = cached_entry {
            return id;
        }
        let result = self.compute_conditional_style(matched_blocks, parent, rules);
        if result.inherits_reset_properties && self.cache_key[0] != exact_parent_key {
            self.sharing_cache.insert(self.cache_key.as_slice().into(), None);
            self.cache_key[0] = exact_parent_key;
        }
        let id = self.styles.add_style(result.style, parent, result.winning_declarations);
        self.sharing_cache.insert(self.cache_key.as_slice().into(), Some(id));
        id
    }

    fn run_cascade(&mut self, matched_blocks: &[MatchedBlock<'a>], parent: StyleId) -> CascadeResult {
        self.tree.budget.deduct_steps(STEPS_PER_STYLE);
        let root_font_size = (parent != StyleId::INITIAL).then_some(self.root_font_size);
        let parent = &self.styles[parent];
        let variable_blocks =
            matched_blocks.iter().rev().map(|entry| entry.block).filter(|block| block.get_declarations().has_variables);
        let variable_scope =
            self.variables.enter_scope(parent.propagated_style.variable_scope, variable_blocks.collect());
        let container_width = parent
            .propagated_style
            .container_index
            .and_then(|index| self.containers[index as usize].size)
            .map_or(self.sheets.environment.device.viewport.width, |size| size.width);
        let inputs = CascadeInputs {
            parent,
            root_font_size,
            container_width,
            variable_scope,
            budget: self.tree.budget,
            environment: self.sheets.environment,
        };
        let mut result = cascade::compute_style(matched_blocks, &inputs, &mut self.variables, self.should_explain);

        let style = &mut result.style;
        style.compute_display(parent);
        style.unsupported_scopes |= style.find_unconsumed_scopes() | property::find_unsupported_scopes(style);
        if style.container_type != Containment::NONE || style.container_names.is_some() {
            let resolve_size = |size: Size| size.resolve_pixels(Some(container_width));
            let width = resolve_size(style.width)
                .unwrap_or(container_width)
                .min(resolve_size(style.max_width).unwrap_or(f32::MAX));
            let size = (style.container_type != Containment::NONE)
                .then_some(Size2D::new(width, style.height.resolve_pixels(None).unwrap_or(0.0)));
            let is_width_exact = style.width.resolve_pixels(None).is_some()
                && [style.min_width, style.max_width] == [Size::Auto; 2]
                && matches!(style.display, Display::Block | Display::FlowRoot | Display::InlineBlock)
                && !(parent.has_blockified_children || style.is_scroll_container())
                && !(style.is_border_box && style.resolve_border_padding(container_width).horizontal() > 0.0);
            self.containers.push(QueryContainer {
                is_width_exact,
                parent_index: style.propagated_style.container_index,
                names: style.container_names.clone(),
                size,
            });
            style.inherited.propagated_style.container_index = Some(self.containers.len() as u32 - 1);
        }
        style.inherited.propagated_style.variable_scope = variable_scope.scope_index;
        style.inherited.propagated_style.has_line_through |= style.declares_line_through;
        style.inherited.propagated_style.has_obscuring_line_through |=
            style.declares_line_through && style.has_thick_decoration;
        result.style.unsupported_scopes |= self.assess_fonts(matched_blocks, variable_scope);
        result
    }

    fn apply_first_line_style(&mut self, style_id: StyleId, first_line_id: StyleId) -> StyleId {
        self.tree.budget.deduct_steps(STEPS_PER_STYLE);
        let (mut style, first_line_style) = (self.styles[style_id].clone(), &self.styles[first_line_id]);
        style.inherited.propagated_style.first_line = Some((
            first_line_style.font_size * first_line_style.font_scale,
            first_line_style.resolve_paint(first_line_style.text_fill_color).multiply_alpha(first_line_style.opacity),
        ));
        self.styles.add_style(style, style_id, None)
    }
}

/// Groups `blocks` by pseudo-element, with the element's own first, and sorts each group by ascending priority.
fn sort_blocks(blocks: &mut [MatchedBlock]) {
    blocks.sort_unstable_by_key(|entry| {
        (entry.pseudo_element.map(|pseudo_element| pseudo_element as u8), entry.priority)
    });
}
