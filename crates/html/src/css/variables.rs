//! Custom properties and `var()` substitution. A value is resolved only when a property that affects visibility
//! references it.

use std::rc::Rc;

use clearwell_types::Budget;
use cssparser::{Parser, Token};
use smallvec::SmallVec;

use super::block::{CssWideKeyword, DeclarationBlock, get_slice_offset};
use super::scan;
use super::substitution::{self, SubstitutionFunction};
use super::validity::{self, Rejection};
use super::value::{self, ParseContext, ParseResult, color, math};
use crate::Map;

/// Maximum combined depth of variable references and nested brackets.
const MAX_NESTING_DEPTH: usize = 256;
/// Budget steps for each token read and each byte substituted. They bound the exponential growth of nested references.
const STEPS_PER_TOKEN: usize = 8;
const STEPS_PER_BYTE: usize = 8;
/// Budget steps to look up a variable in one declaration block.
const STEPS_PER_LOOKUP: usize = 4;

/// The reason that a substitution failed. The variants are ordered by precedence within one value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum SubstitutionError {
    /// The declaration is invalid at computed-value time, so its property becomes `unset`.
    Undefined,
    Unknown,
    /// The declaration is invalid at parse time and is ignored.
    Malformed,
}

/// The descriptors of an `@property` rule.
pub struct PropertyRegistration<'a> {
    pub syntax: String,
    pub is_inherited: bool,
    pub initial_value: Option<&'a str>,
}

impl PropertyRegistration<'_> {
    pub fn matches_syntax(&self, text: &str) -> bool {
        self.check_syntax(text) != Some(false)
    }

    fn has_universal_syntax(&self) -> bool {
        self.syntax == "*"
    }

    /// Returns `text` in a form that, like its computed value, is valid only as the type that it matches.
    fn compute_value(&self, text: &str) -> Rc<str> {
        let mut components = self.syntax.split('|').map(str::trim);
        let component = components.find(|component| check_syntax_component(component, text) == Some(true));
        match (component, Parser::new(text).next()) {
            (Some("<length>" | "<length-percentage>"), Ok(Token::Number { .. })) => "0px".into(),
            (Some("<color>"), Ok(Token::Ident(name))) if !name.eq_ignore_ascii_case("currentcolor") => {
                format!("light-dark({name},{name})").into()
            }
            _ => text.into(),
        }
    }

    /// Returns whether Chromium certainly accepts the rule. It requires an initial value that is independent of the
    /// element.
    fn is_valid(&self) -> bool {
        self.initial_value.is_none_or(|text| {
            let is_known_component = |component: &str| check_syntax_component(component.trim(), text).is_some();
            CssWideKeyword::from_text(text).is_none()
                && substitution::is_valid_declaration_value(text)
                && !substitution::may_need_substitution(text)
                && (self.has_universal_syntax()
                    || !is_rem_literal(text) && self.syntax.split('|').all(is_known_component))
        })
    }

    /// Returns whether `text` matches the syntax, or `None` if that or its computed value is unknown.
    fn check_syntax(&self, text: &str) -> Option<bool> {
        if self.has_universal_syntax() {
            return Some(true);
        }
        let mut results = self.syntax.split('|').map(|component| check_syntax_component(component.trim(), text));
        results.find(|result| *result != Some(false)).unwrap_or(Some(false))
    }
}

fn check_syntax_component(component: &str, text: &str) -> Option<bool> {
    let parse: fn(&mut Parser, &ParseContext) -> ParseResult<()> = match component {
        "<number>" => |input, context| math::parse_number(input, context).map(drop),
        "<integer>" => |input, context| math::parse_integer(input, context).map(drop),
        "<length>" => |input, context| math::parse_pixels(input, context).map(drop),
        "<percentage>" => |input, context| math::parse_percentage(input, context).map(drop),
        "<length-percentage>" => |input, context| math::parse_length(input, context).map(drop),
        "<angle>" => |input, context| math::parse_degrees(input, context).map(drop),
        "<time>" => |input, context| math::parse_seconds(input, context).map(drop),
        "<color>" => |input, context| color::parse_paint(input, context).map(drop),
        "<custom-ident>" => |input, _| value::parsing::parse_custom_identifier(input, &[]).map(drop),
        _ if !is_plain_keyword(component) => return None,
        keyword => {
            return Some(value::parse_entire_text(text, |input| Ok(**input.expect_ident()? == *keyword)) == Ok(true));
        }
    };
    let context = ParseContext::default();
    if value::parse_entire_text(text, |input| parse(input, &context)).is_err() {
        return (!context.is_unvalidated() && validity::classify_rejection(text) != Rejection::Unsupported)
            .then_some(false);
    }
    // Chromium computes the value where the property is declared, whereas the text is substituted here.
    let depends_on_element = context.is_context_dependent() && !is_rem_literal(text);
    (!depends_on_element && (component != "<integer>" || !text.contains('('))).then_some(true)
}

fn is_plain_keyword(text: &str) -> bool {
    text.bytes().all(scan::is_name_byte)
        && value::parse_entire_text(text, |input| value::parsing::parse_custom_identifier(input, &[])).is_ok()
}

fn is_rem_literal(text: &str) -> bool {
    let mut input = Parser::new(text);
    matches!(input.next(), Ok(Token::Dimension { unit, .. }) if unit.eq_ignore_ascii_case("rem"))
        && input.is_exhausted()
}

/// The blocks that declare custom properties on an element, in descending priority.
pub type VariableBlocks<'a> = SmallVec<&'a DeclarationBlock<'a>, 2>;
type SubstitutionResult = Result<Rc<str>, SubstitutionError>;

struct VariableScope<'a> {
    parent_index: Option<u32>,
    blocks: VariableBlocks<'a>,
    resolved_values: Map<Box<str>, SubstitutionResult>,
}

/// An element's variable scope, and whether the element declares that scope rather than inheriting it.
#[derive(Clone, Copy)]
pub struct ScopeRef {
    pub scope_index: Option<u32>,
    pub is_declared_on_element: bool,
}

pub struct VariableResolver<'a> {
    scopes: Vec<VariableScope<'a>>,
    registered_properties: &'a Map<Box<str>, PropertyRegistration<'a>>,
    /// The variables currently being resolved, with their scope indices.
    resolution_stack: Vec<(u32, Box<str>)>,
    /// Index in `resolution_stack` of the first variable in a detected cycle, or `usize::MAX`.
    cycle_start: usize,
    nesting_depth: usize,
    budget: &'a Budget,
}

impl<'a> VariableResolver<'a> {
    pub fn new(registered_properties: &'a Map<Box<str>, PropertyRegistration<'a>>, budget: &'a Budget) -> Self {
        Self {
            scopes: Vec::new(),
            registered_properties,
            resolution_stack: Vec::new(),
            cycle_start: usize::MAX,
            nesting_depth: 0,
            budget,
        }
    }

    pub fn enter_scope(&mut self, parent_index: Option<u32>, blocks: VariableBlocks<'a>) -> ScopeRef {
        let is_declared_on_element = !blocks.is_empty();
        // A `*` rule declares the same variables on every element, so those elements share one scope.
        let has_same_blocks = |parent_index: u32| {
            let parent_blocks = &self.scopes[parent_index as usize].blocks;
            parent_blocks.len() == blocks.len()
                && parent_blocks.iter().zip(&blocks).all(|(parent_block, block)| std::ptr::eq(*parent_block, *block))
        };
        if !is_declared_on_element || parent_index.is_some_and(has_same_blocks) {
            return ScopeRef { scope_index: parent_index, is_declared_on_element };
        }
        self.scopes.push(VariableScope { parent_index, blocks, resolved_values: Map::default() });
        ScopeRef { scope_index: Some(self.scopes.len() as u32 - 1), is_declared_on_element }
    }

    /// Returns `text` with its substitution functions replaced, or `None` if it has none. `should_keep_attr` preserves
    /// `attr()` for properties that parse it. <https://drafts.csswg.org/css-variables-1/#substitute-a-var>
    pub fn substitute_functions(
        &mut self,
        text: &str,
        scope_ref: ScopeRef,
        should_keep_attr: bool,
    ) -> Result<Option<String>, SubstitutionError> {
        let mut state = SubstitutionState {
            text,
            copied_length: 0,
            output: String::new(),
            scope_ref,
            should_keep_attr,
            error: None,
        };
        self.substitute_tokens(&mut Parser::new(text), &mut state);
        match state.error {
            Some(_) if !substitution::is_valid_declaration_value(text) => Err(SubstitutionError::Malformed),
            Some(error) => Err(error),
            None if state.copied_length == 0 => Ok(None),
            None if !substitution::is_valid_declaration_value(text) => Err(SubstitutionError::Malformed),
            None => Ok(Some(state.output + &text[state.copied_length..])),
        }
    }

    fn substitute_tokens(&mut self, input: &mut Parser, state: &mut SubstitutionState) {
        self.nesting_depth += 1;
        if self.nesting_depth > MAX_NESTING_DEPTH {
            self.budget.mark_exhausted();
        }
        while self.budget.consume_steps(STEPS_PER_TOKEN).is_ok() {
            input.skip_whitespace();
            let start = input.position().byte_index();
            let function = match input.next() {
                Ok(Token::Function(name)) => SubstitutionFunction::from_name(name)
                    .filter(|&kind| kind != SubstitutionFunction::Attr || !state.should_keep_attr),
                Ok(Token::ParenthesisBlock | Token::SquareBracketBlock) => None,
                // Whether the declaration is valid at parse time depends on the position of the block.
                Ok(Token::CurlyBracketBlock) => {
                    state.error = state.error.max(Some(SubstitutionError::Unknown));
                    None
                }
                Ok(_) => continue,
                Err(_) => break,
            };
            let replacement: ParseResult<_> = input.parse_nested_block(|input| {
                let replacement = function.map(|function| self.evaluate_function(function, input, state));
                if function.is_none() {
                    self.substitute_tokens(input, state);
                }
                value::skip_remaining_tokens(input);
                Ok(replacement)
            });
            match replacement.unwrap_or(Some(Err(SubstitutionError::Unknown))) {
                None => {}
                Some(Ok(replacement)) => {
                    self.budget.deduct_steps(replacement.len() * STEPS_PER_BYTE);
                    // The empty comments prevent `replacement` from merging with adjacent tokens.
                    state.output.extend([
                        &state.text[state.copied_length..start],
                        "/**/",
                        trim_trivia(&replacement),
                        "/**/",
                    ]);
                    state.copied_length = input.position().byte_index();
                }
                Some(Err(error)) => state.error = state.error.max(Some(error)),
            }
        }
        self.nesting_depth -= 1;
    }

    fn evaluate_function(
        &mut self,
        function: SubstitutionFunction,
        input: &mut Parser,
        state: &SubstitutionState,
    ) -> SubstitutionResult {
        if matches!(function, SubstitutionFunction::Attr | SubstitutionFunction::Unknown) {
            return Err(SubstitutionError::Unknown);
        }
        let name = input.expect_ident_cloned().map_err(|_| SubstitutionError::Malformed)?;
        let mut has_indices = false;
        while function == SubstitutionFunction::Env
            && let Ok(index) = input.try_parse(Parser::expect_integer)
        {
            if index < 0 {
                return Err(SubstitutionError::Malformed);
            }
            has_indices = true;
        }
        let has_fallback = value::consume_delimiter(input, ',');
        if (function == SubstitutionFunction::Var && !substitution::is_custom_property_name(&name))
            || !(has_fallback || input.is_exhausted())
        {
            return Err(SubstitutionError::Malformed);
        }
        let result = match function {
            SubstitutionFunction::Var => self.get_value(&name, state.scope_ref),
            _ if has_indices => Err(SubstitutionError::Undefined),
            _ => get_environment_value(&name),
        };
        if !has_fallback {
            return result;
        }
        // A malformed fallback invalidates the declaration even if it is not used.
        let fallback_start = input.state();
        let validation_result = substitution::validate_fallback(input);
        self.budget.deduct_steps(input.slice_from(fallback_start.position()).len());
        validation_result.map_err(|_| SubstitutionError::Unknown)?;
        if result != Err(SubstitutionError::Undefined) {
            return result;
        }
        input.reset(&fallback_start);
        let fallback = value::consume_remaining_tokens(input);
        Ok(self
            .substitute_functions(fallback, state.scope_ref, state.should_keep_attr)?
            .as_deref()
            .unwrap_or(fallback)
            .into())
    }

    /// Returns the value of the custom property `name` in `scope_ref`.
    pub fn get_value(&mut self, name: &str, scope_ref: ScopeRef) -> SubstitutionResult {
        let registration = self.registered_properties.get(name);
        if let Some(descriptors) = registration {
            let cost = descriptors.syntax.len() * descriptors.initial_value.map_or(0, str::len);
            if self.budget.consume_steps(cost).is_err() || !descriptors.is_valid() {
                return Err(SubstitutionError::Unknown);
            }
        }
        let get_initial_value = || {
            registration
                .and_then(|descriptors| Some(descriptors.compute_value(descriptors.initial_value?)))
                .ok_or(SubstitutionError::Undefined)
        };
        let is_inherited = registration.is_none_or(|descriptors| descriptors.is_inherited);
        let mut next_index = scope_ref.scope_index.filter(|_| is_inherited || scope_ref.is_declared_on_element);
        while let Some(scope_index) = next_index {
            let scope = &self.scopes[scope_index as usize];
            self.budget
                .consume_steps(STEPS_PER_LOOKUP * scope.blocks.len() + self.resolution_stack.len())
                .map_err(|_| SubstitutionError::Unknown)?;
            if let Some(cached_result) = scope.resolved_values.get(name) {
                return cached_result.clone();
            }
            let declarations =
                scope.blocks.iter().filter_map(|block| block.get_variable(name).map(|raw_value| (*block, raw_value)));
            // Layers and shadow trees reverse the order of important declarations.
            let mut important_texts = declarations
                .clone()
                .filter(|(_, raw_value)| raw_value.is_important)
                .map(|(block, raw_value)| block.text[raw_value.range.clone()].trim());
            if important_texts.next().is_some_and(|first_text| important_texts.any(|text| text != first_text)) {
                return Err(SubstitutionError::Unknown);
            }
            let winning_declaration = declarations.min_by_key(|(_, raw_value)| !raw_value.is_important);
            next_index = scope.parent_index.filter(|_| is_inherited);
            let Some(text) = winning_declaration.map(|(block, raw_value)| &block.text[raw_value.range.clone()]) else {
                continue;
            };
            match CssWideKeyword::from_text(text) {
                Some(CssWideKeyword::Initial) => break,
                Some(CssWideKeyword::RevertLayer | CssWideKeyword::RevertRule) => {
                    return Err(SubstitutionError::Unknown);
                }
                Some(CssWideKeyword::Inherit) if !is_inherited => return Err(SubstitutionError::Unknown),
                Some(_) => continue,
                None => {}
            }
            let result = match self.resolve_value(scope_index, name, text) {
                // Chromium applies a CSS-wide keyword that results from substitution.
                Ok(text) if CssWideKeyword::from_text(&text).is_some() => Err(SubstitutionError::Unknown),
                Ok(text) if let Some(descriptors) = registration => match descriptors.check_syntax(&text) {
                    Some(true) => Ok(descriptors.compute_value(&text)),
                    Some(false) => continue,
                    None => Err(SubstitutionError::Unknown),
                },
                Err(SubstitutionError::Undefined)
                    if registration.is_some_and(|descriptors| !descriptors.has_universal_syntax()) =>
                {
                    continue;
                }
                // The declaration is ignored, so another one in this scope may win.
                Err(SubstitutionError::Malformed) => Err(SubstitutionError::Unknown),
                result => result,
            };
            if self.cycle_start == usize::MAX {
                self.scopes[scope_index as usize].resolved_values.insert(name.into(), result.clone());
            }
            return result;
        }
        get_initial_value()
    }

    fn resolve_value(&mut self, scope_index: u32, name: &str, text: &str) -> SubstitutionResult {
        self.budget.deduct_steps(text.len());
        if !substitution::may_need_substitution(text) {
            return Ok(text.into());
        }
        if let Some(index) = self
            .resolution_stack
            .iter()
            .position(|(pending_scope, pending_name)| *pending_scope == scope_index && **pending_name == *name)
        {
            self.cycle_start = self.cycle_start.min(index);
            return Err(SubstitutionError::Undefined);
        }
        self.resolution_stack.push((scope_index, name.into()));
        let substitution_result = self.substitute_functions(
            text,
            ScopeRef { scope_index: Some(scope_index), is_declared_on_element: true },
            false,
        );
        self.resolution_stack.pop();
        if self.cycle_start > self.resolution_stack.len() {
            return Ok(substitution_result?.as_deref().unwrap_or(text).into());
        }
        if self.cycle_start == self.resolution_stack.len() {
            self.cycle_start = usize::MAX;
        }
        Err(SubstitutionError::Undefined)
    }
}

/// Removes leading and trailing white space, including that next to comments. It is not part of a substituted value.
fn trim_trivia(text: &str) -> &str {
    let text = scan::skip_trivia(text).trim_ascii_end();
    if !text.ends_with("*/") {
        return text;
    }
    let (mut input, mut end_offset) = (Parser::new(text), None);
    while let Ok(token) = input.next_including_whitespace() {
        end_offset = match token {
            Token::WhiteSpace(white_space) => end_offset.or(Some(get_slice_offset(text, white_space))),
            _ => None,
        };
    }
    &text[..end_offset.unwrap_or(text.len())]
}

/// Returns the value of `env(name)` in a desktop browser window.
fn get_environment_value(name: &str) -> SubstitutionResult {
    match name.rsplit_once('-') {
        Some(("safe-area-inset" | "safe-area-max-inset", "top" | "right" | "bottom" | "left")) => Ok("0px".into()),
        // Whether these are defined depends on the platform.
        Some(("keyboard-inset", _)) => Err(SubstitutionError::Unknown),
        Some(("preferred-text", "scale")) => Ok("1".into()),
        _ => Err(SubstitutionError::Undefined),
    }
}

/// Progress of substituting the functions in `text`.
struct SubstitutionState<'t> {
    text: &'t str,
    copied_length: usize,
    output: String,
    scope_ref: ScopeRef,
    should_keep_attr: bool,
    error: Option<SubstitutionError>,
}
