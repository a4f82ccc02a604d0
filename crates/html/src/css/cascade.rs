//! Computes an element's style from its matched declaration blocks.

use std::borrow::Cow;
use std::cmp::Reverse;

use clearwell_types::Budget;
use smallvec::SmallVec;

use super::block::{CssWideKeyword, Declaration, DeclarationBlock, DeclaredValue, ParsedValue, ParsingMode};
use super::longhand_set::LonghandSet;
use super::mail_subset;
use super::matching::{MatchedBlock, Origin};
use super::property::{self, Property};
use super::property_table::ANIMATION_LONGHAND_SET;
use super::style::{Longhand, Style};
use super::value::{ComputeContext, ParseContext, Rgba};
use super::variables::{ScopeRef, SubstitutionError, VariableResolver};
use crate::environment::Environment;

/// Longhands grouped by cascade pass. Each pass can depend on the values computed in earlier passes.
const CASCADE_PASSES: [LonghandSet; 4] = [
    LonghandSet::from_longhands(&[Longhand::ColorScheme, Longhand::Direction]),
    LonghandSet::from_longhands(&[Longhand::FontSize, Longhand::Color]),
    LonghandSet::from_longhands(&[Longhand::LineHeight]),
    LonghandSet::FULL,
];

/// The longhands that keyframes cannot set, apart from those in `ANIMATION_LONGHAND_SET`.
const NON_ANIMATABLE_LONGHANDS: LonghandSet = LonghandSet::from_longhands(&[
    Longhand::Contain,
    Longhand::ContainerName,
    Longhand::ContainerType,
    Longhand::Direction,
    Longhand::WillChange,
]);

/// Budget steps to parse one byte of a value that is not cached.
const STEPS_PER_PARSED_BYTE: usize = 4;

/// Inputs to the cascade other than the matched blocks.
pub struct CascadeInputs<'s> {
    pub parent: &'s Style,
    /// `None` for the root element, whose own font size defines `rem`.
    pub root_font_size: Option<f32>,
    pub container_width: f32,
    pub variable_scope: ScopeRef,
    pub budget: &'s Budget,
    pub environment: &'s Environment,
}

pub struct CascadeResult {
    pub style: Style,
    /// Whether the style explicitly inherits a property that is not inherited by default.
    pub inherits_reset_properties: bool,
    /// The winning declarations, if `should_explain` was set.
    pub winning_declarations: Option<Vec<(LonghandSet, String)>>,
}

/// Runs the cascade. `matched_blocks` must be sorted by ascending priority.
/// <https://drafts.csswg.org/css-cascade-5/#cascade-sort>
pub fn compute_style(
    matched_blocks: &[MatchedBlock],
    inputs: &CascadeInputs,
    variables: &mut VariableResolver,
    should_explain: bool,
) -> CascadeResult {
    let mut style = Style::from_inherited(inputs.parent.inherited.clone());
    let unsupported_properties = &mut style.inherited.propagated_style.unsupported_properties;
    *unsupported_properties = property::filter_inherited(*unsupported_properties);
    let mut result =
        CascadeResult { style, inherits_reset_properties: false, winning_declarations: should_explain.then(Vec::new) };

    let may_be_important = |entry: &&MatchedBlock| {
        entry.block.get_declarations().has_important && entry.priority.origin != Origin::Animation
    };
    let mut cascade_order: SmallVec<(&MatchedBlock, bool), 16> =
        matched_blocks.iter().rev().filter(may_be_important).map(|entry| (entry, true)).collect();
    // For important declarations, the order of origins, shadow trees and layers is reversed.
    cascade_order.sort_by_key(|(entry, _)| {
        (
            entry.priority.origin,
            entry.priority.shadow_order,
            Reverse(entry.priority.is_inline),
            entry.priority.layer_rank,
        )
    });
    cascade_order.extend(matched_blocks.iter().rev().map(|entry| (entry, false)));

    let mut remaining_longhands = matched_blocks.iter().fold(LonghandSet::EMPTY, |declared_longhands, entry| {
        declared_longhands | entry.block.get_declarations().longhands
    });
    for pass in CASCADE_PASSES {
        let pass = pass & remaining_longhands;
        if pass.is_empty() {
            continue;
        }
        remaining_longhands -= pass;
        let mut cascade =
            Cascade { result: &mut result, inputs, unresolved_longhands: pass, reverted_declarations: SmallVec::new() };
        for &(entry, is_important) in &cascade_order {
            cascade.apply_declarations(entry, is_important, variables);
        }
    }
    result
}

/// State of one cascade pass, which visits declarations in descending priority.
struct Cascade<'c, 'm> {
    result: &'c mut CascadeResult,
    inputs: &'c CascadeInputs<'c>,
    unresolved_longhands: LonghandSet,
    /// Longhands rolled back by a `revert*` keyword, with that keyword and the block that declared it.
    reverted_declarations: SmallVec<(LonghandSet, CssWideKeyword, &'m MatchedBlock<'m>), 2>,
}

impl<'m> Cascade<'_, 'm> {
    fn apply_declarations(
        &mut self,
        matched_block: &'m MatchedBlock<'m>,
        is_important: bool,
        variables: &mut VariableResolver,
    ) {
        let (block, is_animation) = (matched_block.block, matched_block.priority.origin == Origin::Animation);
        let declarations = block.get_declarations();
        if !declarations.longhands.intersects(self.unresolved_longhands) {
            return;
        }
        self.inputs.budget.deduct_steps(declarations.entries.len());
        for declaration in
            declarations.entries.iter().rev().filter(|candidate| candidate.raw_value.is_important == is_important)
        {
            let mut target_longhands =
                declaration.property.get_longhand_set(self.result.style.is_right_to_left) & self.unresolved_longhands;
            if is_animation {
                target_longhands -= ANIMATION_LONGHAND_SET | NON_ANIMATABLE_LONGHANDS;
            }
            if !self.reverted_declarations.is_empty() {
                target_longhands -= self.get_reverted_longhands(matched_block);
            }
            // Chromium ignores `all` in a keyframe.
            if target_longhands.is_empty() || is_animation && declaration.property.name == "all" {
                continue;
            }
            let is_in_subset = || {
                matched_block.priority.origin != Origin::Author
                    || mail_subset::is_subset_value(&block.text[declaration.raw_value.range.clone()])
            };
            if self.inputs.environment.should_drop_css(is_in_subset) {
                continue;
            }
            if self.inputs.environment.has_other_viewers
                && matched_block.priority.origin == Origin::Author
                && !mail_subset::is_legacy_value(&block.text[declaration.raw_value.range.clone()])
                && self.inputs.environment.query_legacy_client()
            {
                continue;
            }
            let Some(parsed_value) = self.resolve_value(block, declaration, target_longhands, variables) else {
                continue;
            };
            // User-agent values are chosen to suit the approximations.
            if matched_block.priority.origin != Origin::UserAgent {
                self.result.style.unsupported_scopes |= parsed_value.unsupported_scopes;
            }
            // An unknown value may be invalid, so the declarations under it still apply.
            let Some(declared_value) = &parsed_value.value else { continue };
            // An unsupported property may not be animatable, so a keyframe does not reset it.
            if is_animation && !matches!(declared_value, DeclaredValue::Unsupported) {
                target_longhands = target_longhands & Longhand::COMPUTED;
            }
            if let DeclaredValue::CssWideKeyword(
                keyword @ (CssWideKeyword::Revert | CssWideKeyword::RevertLayer | CssWideKeyword::RevertRule),
            ) = *declared_value
            {
                self.reverted_declarations.push((target_longhands, keyword, matched_block));
                continue;
            }
            self.assign_value(declared_value, target_longhands);
            self.unresolved_longhands -= target_longhands;
            // `display` is the only user-agent declaration that can hide content.
            let should_report =
                matched_block.priority.origin != Origin::UserAgent || target_longhands.contains(Longhand::Display);
            if let Some(winning_declarations) = self.result.winning_declarations.as_mut().filter(|_| should_report) {
                let text = &block.text[declaration.start_offset..declaration.raw_value.range.end];
                winning_declarations
                    .push((target_longhands, format!("{} {{ {} }}", block.selector.trim(), text.trim())));
            }
        }
    }

    fn get_reverted_longhands(&self, matched_block: &MatchedBlock) -> LonghandSet {
        let get_layer_key = |entry: &MatchedBlock| {
            (entry.priority.origin, entry.priority.shadow_order, entry.priority.is_inline, entry.priority.layer_rank)
        };
        let is_reverted = |keyword: CssWideKeyword, reverting_entry: &MatchedBlock| match keyword {
            CssWideKeyword::Revert => matched_block.priority.origin != Origin::UserAgent,
            CssWideKeyword::RevertLayer => get_layer_key(matched_block) >= get_layer_key(reverting_entry),
            _ => std::ptr::eq(matched_block.block, reverting_entry.block),
        };
        self.reverted_declarations
            .iter()
            .filter(|(_, keyword, reverting_entry)| is_reverted(*keyword, reverting_entry))
            .fold(LonghandSet::EMPTY, |reverted_longhands, (longhands, ..)| reverted_longhands | *longhands)
    }

    /// Returns `None` if `declaration` has a malformed substitution function or the budget is exhausted.
    fn resolve_value<'d>(
        &self,
        block: &DeclarationBlock,
        declaration: &'d Declaration,
        target_longhands: LonghandSet,
        variables: &mut VariableResolver,
    ) -> Option<Cow<'d, ParsedValue>> {
        let (property, is_right_to_left) = (declaration.property, self.result.style.is_right_to_left);
        let is_mirrored = is_right_to_left && property.is_logical;
        if let Some(cached_value) = declaration.cached_value.get().filter(|_| !is_mirrored) {
            return Some(Cow::Borrowed(cached_value));
        }
        let text = &block.text[declaration.raw_value.range.clone()];
        self.inputs.budget.consume_steps(text.len() * STEPS_PER_PARSED_BYTE).ok()?;
        if declaration.may_need_substitution {
            let should_keep_attr = target_longhands.contains(Longhand::Content);
            let substituted_text = variables.substitute_functions(text, self.inputs.variable_scope, should_keep_attr);
            if let Some(substituted_text) = substituted_text.transpose() {
                return self.parse_substituted_text(property, substituted_text).map(Cow::Owned);
            }
        }
        let has_quirks = block.parsing_mode == ParsingMode::SvgAttributes
            || (block.parsing_mode == ParsingMode::Quirks && property.has_quirks);
        let context = ParseContext::new(self.build_compute_context(), has_quirks);
        let parsed_value = ParsedValue::parse(property, text, &context, is_right_to_left);
        self.inputs.environment.add_dependencies(context.get_dependencies());
        if context.is_context_dependent() || is_mirrored {
            return Some(Cow::Owned(parsed_value));
        }
        Some(Cow::Borrowed(declaration.cached_value.get_or_init(|| parsed_value)))
    }

    fn parse_substituted_text(
        &self,
        property: &Property,
        text: Result<String, SubstitutionError>,
    ) -> Option<ParsedValue> {
        let context = ParseContext::new(self.build_compute_context(), false);
        let parse_text = |text: &str| ParsedValue::parse(property, text, &context, self.result.style.is_right_to_left);
        let mut parsed_value = match text {
            Ok(text) => parse_text(&text),
            Err(SubstitutionError::Malformed) => return None,
            Err(SubstitutionError::Undefined) => parse_text("unset"),
            Err(SubstitutionError::Unknown) => ParsedValue {
                value: (!property.is_supported()).then_some(DeclaredValue::Unsupported),
                unsupported_scopes: property.get_unknown_value_scopes(),
            },
        };
        self.inputs.environment.add_dependencies(context.get_dependencies());
        // A value that is invalid at computed-value time still overrides the declarations under it.
        parsed_value.value.get_or_insert(DeclaredValue::CssWideKeyword(CssWideKeyword::Unset));
        Some(parsed_value)
    }

    fn build_compute_context(&self) -> ComputeContext {
        // Relative values in `font-size` and `color` resolve against the parent's style.
        let style = &self.result.style;
        let source = if self.unresolved_longhands.intersects(CASCADE_PASSES[1]) { self.inputs.parent } else { style };
        ComputeContext {
            font_size: source.font_size,
            root_font_size: self.inputs.root_font_size.unwrap_or(source.font_size),
            line_height: source.line_height.to_pixels(source.font_size),
            color: source.color,
            is_dark_scheme: style.is_dark_scheme,
            container_width: self.inputs.container_width,
            device: self.inputs.environment.device,
        }
    }

    fn assign_value(&mut self, declared_value: &DeclaredValue, target_longhands: LonghandSet) {
        static INITIAL: Style = Style::INITIAL;
        let style = &mut self.result.style;
        if !(target_longhands - Longhand::COMPUTED).is_empty() {
            let parent_properties = self.inputs.parent.propagated_style.unsupported_properties & target_longhands;
            let properties = &mut style.inherited.propagated_style.unsupported_properties;
            *properties = (*properties - target_longhands)
                | match declared_value {
                    DeclaredValue::Unsupported => target_longhands,
                    DeclaredValue::CssWideKeyword(CssWideKeyword::Inherit) => parent_properties,
                    DeclaredValue::CssWideKeyword(CssWideKeyword::Unset) => {
                        property::filter_inherited(parent_properties)
                    }
                    _ => LonghandSet::EMPTY,
                };
        }
        let target_longhands = target_longhands & Longhand::COMPUTED;
        let mut remaining_longhands = target_longhands;
        let inherited_longhands = match declared_value {
            DeclaredValue::LonghandValues(values) => {
                for value in values.iter().filter(|value| target_longhands.contains(value.get_longhand())) {
                    remaining_longhands.remove(value.get_longhand());
                    style.set_value(value.clone());
                }
                LonghandSet::EMPTY
            }
            DeclaredValue::CssWideKeyword(CssWideKeyword::Initial) | DeclaredValue::Unsupported => LonghandSet::EMPTY,
            DeclaredValue::CssWideKeyword(CssWideKeyword::Inherit) => target_longhands,
            DeclaredValue::CssWideKeyword(_) => target_longhands & Longhand::INHERITED,
        };
        self.result.inherits_reset_properties |= !(inherited_longhands - Longhand::INHERITED).is_empty();
        for longhand in remaining_longhands.iter_longhands() {
            style.copy_longhand(
                longhand,
                if inherited_longhands.contains(longhand) { self.inputs.parent } else { &INITIAL },
            );
        }
        // The initial `color` is the text color of the element's color scheme.
        if style.is_dark_scheme && (remaining_longhands - inherited_longhands).contains(Longhand::Color) {
            style.inherited.color = Rgba::WHITE;
        }
    }
}
