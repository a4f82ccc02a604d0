//! Resolves the conditions that depend on computed styles, and the blocks whose applicability stays unknown.

use clearwell_types::EstimateCause;
use smallvec::SmallVec;

use super::{StyleId, StyleResolver};
use crate::certainty::EffectScopes;
use crate::css::alternatives::{may_cover_text, may_hide_text};
use crate::css::animation::{TransitionDuration, classify_transition_duration};
use crate::css::cascade::CascadeResult;
use crate::css::condition;
use crate::css::font_face::FontRisk;
use crate::css::matching::MatchedBlock;
use crate::css::rules::RuleSet;
use crate::css::style::Longhand;
use crate::css::truth::Truth;
use crate::css::value::box_model::Display;
use crate::css::variables::{ScopeRef, SubstitutionError};
use crate::environment::Dependencies;

/// Budget steps for each byte of a container query or a font list, which are parsed again for each use.
const STEPS_PER_PARSED_BYTE: usize = 8;
/// Up to this many unknown blocks of one element are tried in every combination.
const MAX_COMBINED_BLOCKS: usize = 4;
/// Up to this many are tried one at a time and all together. With more, the element's text is removed.
const MAX_UNKNOWN_BLOCKS: usize = 16;

impl<'a> StyleResolver<'a> {
    /// Applies the `@container` and `@starting-style` rules around `entry`, and returns whether it can still apply.
    /// `parent` is the style whose query containers are eligible.
    #[inline]
    pub(super) fn resolve_block_conditions(&mut self, entry: &mut MatchedBlock<'a>, parent: StyleId) -> bool {
        if let Some((rules, query_index)) = entry.container_query {
            entry.applicability = entry.applicability.and(self.evaluate_container_query(rules, query_index, parent));
        }
        if entry.is_starting_style {
            entry.applicability = entry.applicability.and(self.evaluate_starting_style());
        }
        entry.applicability != Truth::FALSE
    }

    fn evaluate_container_query(&mut self, rules: &RuleSet, query_index: usize, parent: StyleId) -> Truth {
        // The root element has no container, even for a style query.
        if parent == StyleId::INITIAL {
            return Truth::FALSE;
        }
        self.sheets.environment.add_dependencies(Dependencies::CONTAINER_QUERY);
        let propagated_style = self.styles[parent].propagated_style;
        let get_container = |index: Option<u32>| index.map(|index| &self.containers[index as usize]);
        let containers = std::iter::successors(get_container(propagated_style.container_index), |container| {
            get_container(container.parent_index)
        });
        let scope_ref = ScopeRef { scope_index: propagated_style.variable_scope, is_declared_on_element: false };
        let mut evaluate_variable = |name: &str, expected: Option<&str>| {
            let result = match self.variables.get_value(name, scope_ref) {
                Ok(actual) => expected.map_or(Truth::TRUE, |expected| {
                    condition::compare_variable_values(&actual.replace("/**/", " "), expected)
                }),
                Err(SubstitutionError::Unknown) => Truth::UNLIKELY,
                Err(_) => Truth::FALSE,
            };
            // A registered property is compared by its computed value.
            let is_registered = self.document_rules.registered_properties.contains_key(name);
            if is_registered { Truth::Unknown { assumed: result.get_assumed_value() } } else { result }
        };
        let queries = std::iter::successors(Some(&rules.container_queries[query_index]), |query| {
            Some(&rules.container_queries[query.parent_index?])
        });
        queries.fold(Truth::TRUE, |result, query| {
            let cost = query.prelude.len() * (STEPS_PER_PARSED_BYTE + containers.clone().count());
            if result == Truth::FALSE || self.tree.budget.consume_steps(cost).is_err() {
                return Truth::FALSE;
            }
            result.and(condition::evaluate_container_condition(
                query.prelude,
                containers.clone(),
                &mut evaluate_variable,
            ))
        })
    }

    /// Transitions are not cascaded, so any in the page counts.
    pub(super) fn find_longest_transition(&mut self) -> TransitionDuration {
        *self.longest_transition.get_or_insert_with(|| {
            let rules = self.sheets.rules_by_root.values().flat_map(|rules| &rules.rules);
            let dom = self.tree.dom;
            let inline_styles = dom
                .iter_nodes()
                .filter_map(|(id, _)| dom.get_element(id)?.get_attribute(&html5ever::local_name!("style")));
            rules
                .map(|rule| rule.block.text)
                .chain(inline_styles)
                .map(classify_transition_duration)
                .max()
                .unwrap_or(TransitionDuration::Short)
        })
    }

    /// A starting style lasts only as long as a transition.
    fn evaluate_starting_style(&mut self) -> Truth {
        let longest_transition = self.find_longest_transition();
        if longest_transition == TransitionDuration::Unknown {
            self.tree.estimates.add_cause(EstimateCause::UnsupportedFeature);
        }
        if longest_transition == TransitionDuration::Long { Truth::UNLIKELY } else { Truth::FALSE }
    }

    /// Computes the style with the assumed value of each unknown block, and adds the scopes in which the other values
    /// could hide text.
    pub(super) fn compute_conditional_style(
        &mut self,
        matched_blocks: &[MatchedBlock<'a>],
        parent: StyleId,
        rules: &'a RuleSet<'a>,
    ) -> CascadeResult {
        let is_unknown = |entry: &MatchedBlock| entry.applicability.is_unknown() && entry.block.affects_visibility();
        let unknown_count = matched_blocks.iter().filter(|entry| is_unknown(entry)).count();
        if unknown_count == 0 {
            return self.compute_animated_style(matched_blocks, parent, rules);
        }
        // Bit `n` of `flipped_mask` gives the unknown block at index `n` the value that is not assumed.
        let mut compute_variant = |flipped_mask: u32| {
            let mut flips = (0..).map(|index| flipped_mask.unbounded_shr(index) & 1 == 1);
            let is_block_applied = |entry: &&MatchedBlock| {
                entry.applicability.get_assumed_value() != (is_unknown(entry) && flips.next() == Some(true))
            };
            let blocks: SmallVec<MatchedBlock, 16> = matched_blocks.iter().filter(is_block_applied).copied().collect();
            self.compute_animated_style(&blocks, parent, rules)
        };
        let mut result = compute_variant(0);
        let (mut scopes, mut is_rendered) = (EffectScopes::LAYOUT, result.style.display != Display::None);
        let flipped_masks: Vec<u32> = if unknown_count <= MAX_COMBINED_BLOCKS {
            (1..1 << unknown_count).collect()
        } else if unknown_count <= MAX_UNKNOWN_BLOCKS {
            (0..unknown_count).map(|index| 1 << index).chain([u32::MAX]).collect()
        } else {
            (scopes, is_rendered) = (EffectScopes::SUBTREE, true);
            Vec::new()
        };
        for flipped_mask in flipped_masks {
            let variant = compute_variant(flipped_mask);
            result.inherits_reset_properties |= variant.inherits_reset_properties;
            is_rendered |= variant.style.display != Display::None;
            scopes |= variant.style.unsupported_scopes;
            if may_hide_text(&variant.style, &result.style) {
                scopes |= EffectScopes::SUBTREE;
            }
            if may_cover_text(&variant.style, &result.style) {
                scopes |= EffectScopes::COVER;
            }
        }
        // The other values also reach descendants, through inheritance and custom properties, and move other boxes.
        if is_rendered {
            self.tree.estimates.add_cause(EstimateCause::UnsupportedFeature);
        }
        result.style.unsupported_scopes |= scopes;
        result
    }

    /// Returns the scopes in which a font that `matched_blocks` selects makes text illegible, and reports unknown glyphs.
    pub(super) fn assess_fonts(
        &mut self,
        matched_blocks: &[MatchedBlock<'a>],
        variable_scope: ScopeRef,
    ) -> EffectScopes {
        let (mut scopes, mut is_overridden) = (EffectScopes::empty(), false);
        for block in matched_blocks.iter().rev().map(|entry| entry.block) {
            let declarations = block.get_declarations();
            let entries = if declarations.longhands.contains(Longhand::Font) { &declarations.entries[..] } else { &[] };
            for declaration in
                entries.iter().rev().filter(|entry| entry.property.get_longhand_set(false).contains(Longhand::Font))
            {
                let text = &block.text[declaration.raw_value.range.clone()];
                let substituted_text = declaration
                    .may_need_substitution
                    .then(|| self.variables.substitute_functions(text, variable_scope, false).ok()?)
                    .flatten();
                let text = substituted_text.as_deref().unwrap_or(text);
                let risk = self.font_risks.get(text).copied().unwrap_or_else(|| {
                    self.tree.budget.deduct_steps(text.len() * STEPS_PER_PARSED_BYTE);
                    let risk = self.document_rules.font_faces.assess_font_value(text);
                    self.font_risks.insert(text.into(), risk);
                    risk
                });
                // An overridden declaration still counts as an estimate, because the one above it may be invalid.
                if risk.is_some() {
                    self.tree.estimates.add_cause(EstimateCause::Font);
                }
                if risk == Some(FontRisk::Illegible) && (!is_overridden || declaration.raw_value.is_important) {
                    scopes = EffectScopes::SUBTREE;
                }
                is_overridden = true;
            }
        }
        scopes
    }
}
