//! Collects the rules that match an element.

use selectors::bloom::BloomFilter;
use selectors::context::{
    MatchingContext, MatchingForInvalidation, MatchingMode, NeedsSelectorFlags, QuirksMode, SelectorCaches,
};
use selectors::matching::{matches_selector, matches_selector_list};
use selectors::parser::Component;
use selectors::{Element as _, OpaqueElement};

use super::block::DeclarationBlock;
use super::element::SelectorSubject;
use super::pseudo::PseudoElement;
use super::rules::{RuleSet, ScopeRoot, SelectorEntry, SelectorMap};
use super::selector::{SelectorList, SelectorTypes, hash_local_name, is_monotonic};
use super::truth::Truth;

/// Budget steps to start matching one selector, excluding its components.
const STEPS_PER_MATCH_ATTEMPT: usize = 4;
/// Budget steps to sort a matched block and add it to the key of the style sharing cache.
const STEPS_PER_MATCHED_BLOCK: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    UserAgent,
    /// Styles that attributes such as `bgcolor` map to.
    PresentationalHint,
    Author,
    Animation,
}

/// The tree of a rule's style sheet, relative to the element. Normal declarations from an outer tree win.
/// <https://drafts.csswg.org/css-cascade-5/#cascade-context>
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ShadowCascadeOrder {
    Host,
    Slotted,
    SameTree,
    Part,
}

/// Priority of normal declarations. The fields are declared in comparison order.
/// <https://drafts.csswg.org/css-cascade-6/#cascade-sort>
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct CascadePriority {
    pub origin: Origin,
    pub shadow_order: ShadowCascadeOrder,
    pub is_inline: bool,
    pub layer_rank: u32,
    pub specificity: u32,
    /// Higher for a closer `@scope` root.
    pub scope_proximity: u16,
    pub source_order: u32,
}

impl CascadePriority {
    pub fn from_origin(origin: Origin) -> Self {
        Self {
            origin,
            shadow_order: ShadowCascadeOrder::SameTree,
            is_inline: false,
            layer_rank: u32::MAX,
            specificity: 0,
            scope_proximity: 0,
            source_order: 0,
        }
    }
}

#[derive(Clone, Copy)]
pub struct MatchedBlock<'a> {
    pub block: &'a DeclarationBlock<'a>,
    pub priority: CascadePriority,
    pub pseudo_element: Option<PseudoElement>,
    /// The enclosing `@container` rule, whose condition must also be true.
    pub container_query: Option<(&'a RuleSet<'a>, usize)>,
    /// Whether the selector and the enclosing conditions are true.
    pub applicability: Truth,
    /// Whether the block is in an `@starting-style` rule.
    pub is_starting_style: bool,
}

impl<'a> MatchedBlock<'a> {
    /// Returns a block that applies unconditionally to the element itself.
    pub fn new(block: &'a DeclarationBlock<'a>, priority: CascadePriority) -> Self {
        Self {
            block,
            priority,
            pseudo_element: None,
            container_query: None,
            applicability: Truth::TRUE,
            is_starting_style: false,
        }
    }
}

/// The rules of one tree, with their cascade position relative to an element.
#[derive(Clone, Copy)]
pub struct RuleSource<'a> {
    pub rules: &'a RuleSet<'a>,
    pub origin: Origin,
    pub shadow_order: ShadowCascadeOrder,
    /// The shadow host of the tree.
    pub host: Option<OpaqueElement>,
}

pub struct Matcher {
    /// Name hashes of the ancestors of the element being matched.
    ancestor_filter: Box<BloomFilter>,
    caches: SelectorCaches,
    quirks_mode: QuirksMode,
}

impl Matcher {
    pub fn new(is_quirks_mode: bool) -> Self {
        let ancestor_filter = Box::new(BloomFilter::new());
        Self {
            ancestor_filter,
            caches: SelectorCaches::default(),
            quirks_mode: if is_quirks_mode { QuirksMode::Quirks } else { QuirksMode::NoQuirks },
        }
    }

    pub fn push_ancestor(&mut self, subject: SelectorSubject) {
        iter_name_hashes(subject).for_each(|hash| self.ancestor_filter.insert_hash(hash));
    }

    pub fn pop_ancestor(&mut self, subject: SelectorSubject) {
        iter_name_hashes(subject).for_each(|hash| self.ancestor_filter.remove_hash(hash));
    }

    #[inline]
    pub fn collect_matching_rules<'a>(
        &mut self,
        subject: SelectorSubject,
        source: RuleSource<'a>,
        selector_map: &SelectorMap,
        matched_blocks: &mut Vec<MatchedBlock<'a>>,
    ) {
        let attribute_hashes =
            subject.element.attributes.iter().map(|attribute| hash_local_name(&attribute.name.local));
        // The user-agent style sheets have no class or id selectors.
        let name_hashes =
            if source.origin == Origin::UserAgent { &[] } else { subject.tree.names.get_hashes(subject.id) };
        for hash in name_hashes.iter().copied().chain([hash_local_name(&subject.element.name)]).chain(attribute_hashes)
        {
            if let entries @ [_, ..] = selector_map.get_entries(hash) {
                self.match_entries(subject, source, entries, matched_blocks);
            }
        }
        self.match_entries(subject, source, &selector_map.universal_entries, matched_blocks);
    }

    pub fn collect_cross_tree_rules<'a>(
        &mut self,
        subject: SelectorSubject,
        source: RuleSource<'a>,
        matched_blocks: &mut Vec<MatchedBlock<'a>>,
    ) {
        for entry in &source.rules.cross_tree_entries {
            let (is_slotted, is_part) = (entry.selector.is_slotted(), entry.selector.is_part());
            subject.tree.budget.deduct_steps(1);
            if is_slotted == (source.shadow_order == ShadowCascadeOrder::Slotted)
                && is_part == (source.shadow_order == ShadowCascadeOrder::Part)
            {
                self.match_entry(subject, source, entry, matched_blocks);
            }
        }
    }

    #[inline]
    fn match_entries<'a>(
        &mut self,
        subject: SelectorSubject,
        source: RuleSource<'a>,
        entries: &[SelectorEntry],
        matched_blocks: &mut Vec<MatchedBlock<'a>>,
    ) {
        for entry in entries {
            if subject.tree.budget.consume_steps(1).is_err() {
                return;
            }
            let mut required_hashes = entry.ancestor_hashes.iter().take_while(|&&hash| hash != 0);
            if required_hashes.all(|&hash| self.ancestor_filter.might_contain_hash(hash))
                && (entry.class_hash == 0 || subject.tree.names.get_hashes(subject.id).contains(&entry.class_hash))
            {
                self.match_entry(subject, source, entry, matched_blocks);
            }
        }
    }

    fn match_entry<'a>(
        &mut self,
        subject: SelectorSubject,
        source: RuleSource<'a>,
        entry: &SelectorEntry,
        matched_blocks: &mut Vec<MatchedBlock<'a>>,
    ) {
        let rule = &source.rules.rules[entry.rule_index];
        subject.tree.budget.deduct_steps(STEPS_PER_MATCH_ATTEMPT + entry.component_count);
        if rule.block.is_known_not_to_affect_visibility() {
            return;
        }
        let mut applicability = rule.enclosing_at_rules.applicability;
        let scope_proximity = match (
            &entry.selector.iter_raw_match_order().as_slice()[entry.subject_offset..],
            rule.enclosing_at_rules.scope_index,
        ) {
            // Fast path: most matching rules have one of these two forms, which need no `MatchingContext`.
            ([Component::LocalName(tag)], None) if tag.name == tag.lower_name => {
                subject.has_local_name(&tag.name).then_some(0)
            }
            ([Component::Class(class)], None) if source.shadow_order == ShadowCascadeOrder::SameTree => {
                subject.has_class(class, self.quirks_mode.classes_and_ids_case_sensitivity()).then_some(0)
            }
            (_, scope_index) => {
                let mut run_pass = |is_pessimistic: bool| {
                    let mut context = create_matching_context(&mut self.caches, self.quirks_mode);
                    (context.current_host, context.featureless) =
                        (source.host, source.shadow_order == ShadowCascadeOrder::Host);
                    context.extra_data.is_pessimistic = is_pessimistic;
                    let proximity =
                        compute_scope_proximity(subject, source.rules, scope_index, &mut context, &|context| {
                            matches_selector(&entry.selector, entry.subject_offset, None, subject, context)
                        });
                    (proximity, context.extra_data.has_unknown_result)
                };
                match run_pass(false) {
                    (proximity, false) => proximity,
                    // The two passes are the upper and the lower bound of the result.
                    (proximity, true) if scope_index.is_none() && is_monotonic(&entry.selector) => {
                        if proximity.is_some() && run_pass(true).0.is_none() {
                            applicability = applicability.and(Truth::UNLIKELY);
                        }
                        proximity
                    }
                    (proximity, true) => {
                        // The caches now hold results that depend on the assumed value.
                        self.caches = SelectorCaches::default();
                        applicability = applicability.and(Truth::UNLIKELY);
                        proximity.or(Some(u16::MAX))
                    }
                }
            }
        };
        if let Some(scope_proximity) = scope_proximity {
            subject.tree.budget.deduct_steps(STEPS_PER_MATCHED_BLOCK);
            let priority = CascadePriority {
                shadow_order: source.shadow_order,
                layer_rank: source.rules.layers.ranks[rule.enclosing_at_rules.layer_index],
                specificity: entry.selector.specificity(),
                scope_proximity,
                source_order: entry.rule_index as u32 + 1,
                ..CascadePriority::from_origin(source.origin)
            };
            let container_query = rule.enclosing_at_rules.query_index.map(|query_index| (source.rules, query_index));
            matched_blocks.push(MatchedBlock {
                block: &rule.block,
                priority,
                pseudo_element: entry.pseudo_element,
                container_query,
                applicability,
                is_starting_style: rule.enclosing_at_rules.is_starting_style,
            });
        }
    }

    /// Returns whether `subject` certainly matches `list`. Does not depend on `ancestor_filter`.
    pub fn matches_any_selector(&mut self, subject: SelectorSubject, list: &SelectorList) -> bool {
        let mut context = create_matching_context(&mut self.caches, self.quirks_mode);
        context.extra_data.is_pessimistic = true;
        matches_selector_list(list, subject, &mut context)
    }
}

fn create_matching_context(caches: &mut SelectorCaches, quirks_mode: QuirksMode) -> MatchingContext<'_, SelectorTypes> {
    MatchingContext::new(
        MatchingMode::Normal,
        None,
        caches,
        quirks_mode,
        NeedsSelectorFlags::No,
        MatchingForInvalidation::No,
    )
}

pub fn iter_name_hashes(subject: SelectorSubject<'_>) -> impl Iterator<Item = u32> {
    subject.tree.names.get_hashes(subject.id).iter().copied().chain([hash_local_name(&subject.element.name)])
}

/// Returns the proximity of the closest root of the scope at `scope_index` for which `matches_subject` is true.
fn compute_scope_proximity(
    subject: SelectorSubject,
    rules: &RuleSet,
    scope_index: Option<usize>,
    context: &mut MatchingContext<SelectorTypes>,
    matches_subject: &dyn Fn(&mut MatchingContext<SelectorTypes>) -> bool,
) -> Option<u16> {
    let Some(scope) = scope_index.map(|index| &rules.scopes[index]) else {
        return matches_subject(context).then_some(0);
    };
    let matches_list = |list: &SelectorList, subject: SelectorSubject, context: &mut MatchingContext<SelectorTypes>| {
        subject.tree.budget.deduct_steps(STEPS_PER_MATCH_ATTEMPT * list.len());
        matches_selector_list(list, subject, context)
    };
    let distance = subject.iter_inclusive_ancestors().enumerate().position(|(distance, root)| {
        let is_root = |context: &mut MatchingContext<SelectorTypes>| match &scope.root {
            ScopeRoot::Selectors(list) => matches_list(list, root, context),
            ScopeRoot::Implicit(owner) => root.id == *owner,
        };
        compute_scope_proximity(subject, rules, scope.parent_index, context, &is_root).is_some()
            && context.nest_for_scope(Some(root.opaque()), |context| {
                let mut path_to_root = subject.iter_inclusive_ancestors().take(distance + 1);
                matches_subject(context)
                    && scope
                        .limit
                        .as_ref()
                        .is_none_or(|limit| !path_to_root.any(|ancestor| matches_list(limit, ancestor, context)))
            })
    })?;
    Some(u16::MAX - distance as u16)
}
