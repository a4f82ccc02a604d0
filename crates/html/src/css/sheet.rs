//! Compiles style sheets into a [`RuleSet`], resolving at-rules, nesting and imports.

use std::sync::LazyLock;

use clearwell_types::{Budget, Refusal};
use cssparser::{Parser, Token};
use selectors::parser::{Component, ParseRelative};
use url::Url;

use super::animation::Keyframes;
use super::at_rule::{get_at_rule_support, is_foreign_at_rule};
use super::block::{DeclarationBlock, ParsingMode, get_slice_offset};
use super::loader::StylesheetLoader;
use super::property::Property;
use super::pseudo::PseudoClass;
use super::rules::{ContainerRule, EnclosingAtRules, Rule, RuleSet, ScopeRoot, ScopeRule};
use super::scan::{self, Construct, ContentKind};
use super::selector::{HashedName, Namespaces, Selector, SelectorList, count_components};
use super::supports::evaluate_supports_condition;
use super::truth::Truth;
use super::value::{self, ParseResult, consume_keyword, consume_remaining_tokens, parse_optional_value};
use super::variables::PropertyRegistration;
use super::{condition, mail_subset, prefilter};
use crate::Map;
use crate::certainty::Support;
use crate::dom::NodeId;
use crate::environment::{CssSupport, Dependencies, Device, Environment};
use crate::name_index::NameIndex;

/// Maximum combined depth of nested rules and imports.
const MAX_NESTING_DEPTH: usize = 64;
/// Budget steps for the time and memory of one parsed selector.
const STEPS_PER_SELECTOR: usize = 100;
/// Budget steps to parse one byte of a selector list or of an at-rule's prelude.
const STEPS_PER_PRELUDE_BYTE: usize = 8;
/// Budget steps for one byte of an `@supports` condition, which searches the list of known properties for each name.
const STEPS_PER_SUPPORTS_BYTE: usize = 500;

/// Chromium's user-agent rules, for standards mode and for quirks mode.
pub static USER_AGENT_RULES: [LazyLock<RuleSet<'static>>; 2] = [
    LazyLock::new(|| StylesheetCompiler::compile_user_agent_sheets(&[include_str!("user_agent.css")])),
    LazyLock::new(|| {
        StylesheetCompiler::compile_user_agent_sheets(&[include_str!("user_agent.css"), include_str!("quirks.css")])
    }),
];

pub struct StylesheetCompiler<'a, 'c> {
    rules: RuleSet<'a>,
    /// The classes and ids in the page. If `None`, every rule is kept.
    names: Option<&'c NameIndex>,
    loader: Option<&'c mut StylesheetLoader<'a>>,
    parsing_mode: ParsingMode,
    budget: &'c Budget,
    import_stack: Vec<Url>,
    /// Results by media query text, which style sheets repeat often.
    media_query_cache: Map<&'a str, Truth>,
    environment: &'c Environment,
}

/// The rules and style sheet that enclose a rule.
#[derive(Clone, Copy)]
struct NestingContext<'a, 'p> {
    enclosing_at_rules: EnclosingAtRules,
    /// The selector list of the parent style rule, parsed and as source text.
    parent_rule: Option<(&'p SelectorList, &'a str)>,
    /// Whether a selector without `&` is relative to the root of an `@scope` rule.
    is_in_scope: bool,
    /// The parent of the style sheet's `<style>` or `<link>` element.
    owner: NodeId,
    namespaces: &'p Namespaces,
    depth: usize,
}

impl NestingContext<'_, '_> {
    /// Returns whether an at-rule that defines a name or a layer certainly takes effect in this context.
    fn can_define_names(&self) -> bool {
        let at_rules = self.enclosing_at_rules;
        self.parent_rule.is_none()
            && at_rules.query_index.is_none()
            && !at_rules.is_starting_style
            && !at_rules.applicability.is_unknown()
    }

    /// Restricts the enclosed rules to `condition`, and returns whether they can still apply.
    fn add_condition(&mut self, condition: Truth) -> bool {
        self.enclosing_at_rules.applicability = self.enclosing_at_rules.applicability.and(condition);
        condition != Truth::FALSE
    }
}

impl<'a, 'c> StylesheetCompiler<'a, 'c> {
    pub fn new(
        names: &'c NameIndex,
        loader: &'c mut StylesheetLoader<'a>,
        is_quirks_mode: bool,
        environment: &'c Environment,
        budget: &'c Budget,
    ) -> Self {
        let parsing_mode = if is_quirks_mode { ParsingMode::Quirks } else { ParsingMode::Standard };
        Self {
            rules: RuleSet::default(),
            names: Some(names),
            loader: Some(loader),
            parsing_mode,
            budget,
            import_stack: Vec::new(),
            media_query_cache: Map::default(),
            environment,
        }
    }

    fn compile_user_agent_sheets(sheets: &[&'a str]) -> RuleSet<'a> {
        let (budget, parsing_mode) = (&Budget::from_input_size(0), ParsingMode::Standard);
        let environment = &Environment::new(Device::DEFAULT, CssSupport::Full, false);
        let mut compiler = StylesheetCompiler {
            rules: RuleSet::default(),
            names: None,
            loader: None,
            parsing_mode,
            budget,
            import_stack: Vec::new(),
            media_query_cache: Map::default(),
            environment,
        };
        for css in sheets {
            compiler
                .add_sheet(css, None, NodeId::DOCUMENT, Truth::TRUE)
                .expect("user-agent style sheets are within the budget and nesting limits");
        }
        compiler.into_rule_set()
    }

    pub fn into_rule_set(mut self) -> RuleSet<'a> {
        self.rules.layers.compute_ranks();
        self.rules
    }

    /// Adds a style sheet. `url` is `None` for an embedded one. `owner` is the parent of its `<style>` or `<link>`
    /// element.
    pub fn add_sheet(
        &mut self,
        css: &'a str,
        url: Option<&Url>,
        owner: NodeId,
        applicability: Truth,
    ) -> Result<(), Refusal> {
        let namespaces = &Namespaces::default();
        self.compile_sheet(
            css,
            url,
            NestingContext {
                enclosing_at_rules: EnclosingAtRules { applicability, ..EnclosingAtRules::default() },
                parent_rule: None,
                is_in_scope: false,
                owner,
                namespaces,
                depth: 0,
            },
        )
    }

    fn compile_sheet(
        &mut self,
        css: &'a str,
        url: Option<&Url>,
        context: NestingContext<'a, '_>,
    ) -> Result<(), Refusal> {
        let context = self.enter_nested_context(context, css)?;
        let mut namespaces = Namespaces::default();
        let (mut is_in_preamble, mut has_import, mut preceding_preludes) = (true, false, Vec::new());
        let mut has_valid_style_rule = false;
        for construct in scan::scan_constructs(css.strip_prefix('\u{feff}').unwrap_or(css), ContentKind::Sheet) {
            // An invalid style rule is dropped, so it does not end the preamble of `@import` and `@namespace` rules.
            if is_in_preamble && matches!(construct, Construct::AtRule { body: None, .. }) {
                has_valid_style_rule = preceding_preludes
                    .drain(..)
                    .any(|prelude| namespaces.parse_selector_list(prelude, ParseRelative::No).is_some());
                is_in_preamble = !has_valid_style_rule;
            }
            match &construct {
                Construct::AtRule { name, prelude, body: None } if is_in_preamble => {
                    match &*name.to_ascii_lowercase() {
                        "import" if namespaces.0.is_empty() => {
                            has_import = true;
                            self.compile_import(prelude, url, context)?
                        }
                        "layer" => is_in_preamble = !has_import && namespaces.0.is_empty(),
                        "namespace" => namespaces.0.extend(value::parse_entire_text(prelude, parse_namespace_prelude)),
                        _ => {}
                    }
                }
                Construct::Rule { prelude, .. } if is_in_preamble => preceding_preludes.push(*prelude),
                Construct::AtRule { name, .. } => {
                    // Whether an at-rule is valid, and so ends the preamble, is not checked in full.
                    self.rules.has_unsupported_rule |= !is_in_preamble
                        && !has_valid_style_rule
                        && ["import", "namespace"].iter().any(|preamble_name| name.eq_ignore_ascii_case(preamble_name));
                    is_in_preamble = is_in_preamble && get_at_rule_support(&name.to_ascii_lowercase()).is_none();
                }

                _ => {}
            }
            self.compile_construct(construct, NestingContext { namespaces: &namespaces, ..context })?;
        }
        Ok(())
    }

    fn enter_nested_context<'p>(
        &self,
        context: NestingContext<'a, 'p>,
        css: &str,
    ) -> Result<NestingContext<'a, 'p>, Refusal> {
        self.budget.consume_steps(css.len())?;
        if context.depth == MAX_NESTING_DEPTH {
            return Err(Refusal::TooDeep { limit: MAX_NESTING_DEPTH });
        }
        Ok(NestingContext { depth: context.depth + 1, ..context })
    }

    fn compile_import(
        &mut self,
        prelude: &str,
        base_url: Option<&Url>,
        mut context: NestingContext<'a, '_>,
    ) -> Result<(), Refusal> {
        let mut input = Parser::new(prelude);
        let Ok(href) = input.expect_url_or_string() else { return Ok(()) };
        if self.environment.should_drop_css(|| !href.trim_start().to_ascii_lowercase().starts_with("data:")) {
            return Ok(());
        }
        let parse_function_argument = |input: &mut Parser, name: &str| {
            parse_optional_value(input, |input| {
                input.expect_function_matching(name)?;
                input.parse_nested_block(|input| Ok(consume_remaining_tokens(input).to_owned()))
            })
        };
        let layer = if consume_keyword(&mut input, "layer") {
            Some(String::new())
        } else {
            match parse_function_argument(&mut input, "layer") {
                Some(name) if Parser::new(&name).is_exhausted() => return Ok(()),
                name => name,
            }
        };
        let is_supported = parse_function_argument(&mut input, "supports")
            .map_or(Truth::TRUE, |condition| evaluate_supports_condition(&format!("({condition})")));
        let matches_media =
            condition::evaluate_media_query_list(consume_remaining_tokens(&mut input), self.environment);
        if !context.add_condition(is_supported.and(matches_media)) {
            return Ok(());
        }
        if let Some(name) = layer {
            let Some(layer_index) = self.resolve_layer(&name, context.enclosing_at_rules.layer_index) else {
                return Ok(());
            };
            context.enclosing_at_rules.layer_index = layer_index;
        }
        let imported_sheet = self.loader.as_mut().and_then(|loader| loader.load_sheet(&href, base_url));
        if let Some((css, url)) = imported_sheet.filter(|(_, url)| !self.import_stack.contains(url)) {
            self.import_stack.push(url.clone());
            self.compile_sheet(css, Some(&url), context)?;
            self.import_stack.pop();
        }
        Ok(())
    }

    fn compile_construct(&mut self, construct: Construct<'a>, context: NestingContext<'a, '_>) -> Result<(), Refusal> {
        match construct {
            Construct::Rule { prelude, body } => self.compile_style_rule(prelude, body, context),
            Construct::AtRule { name, prelude, body: Some(body) } => {
                self.compile_at_rule(&name.to_ascii_lowercase(), prelude, body, context)
            }
            Construct::AtRule { name, prelude, body: None } if name.eq_ignore_ascii_case("layer") => {
                self.budget.consume_steps(prelude.len() * STEPS_PER_SELECTOR)?;
                self.rules.has_unsupported_rule |= !context.can_define_names();
                let names = value::parse_entire_text(prelude, |input| input.parse_comma_separated(parse_layer_name));
                for segments in names.unwrap_or_default() {
                    self.get_or_add_layer(segments, context.enclosing_at_rules.layer_index);
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn compile_style_rule(
        &mut self,
        prelude: &'a str,
        body: &'a str,
        mut context: NestingContext<'a, '_>,
    ) -> Result<(), Refusal> {
        // The rendering for a phone also covers the rules that target a particular client.
        let client_selectors =
            self.environment.has_other_viewers.then(|| mail_subset::assume_client_wrappers(prelude)).flatten();
        if client_selectors.is_some() {
            self.environment.add_dependencies(Dependencies::PHONE);
        }
        let selectors = client_selectors.as_deref().filter(|_| self.environment.device.is_phone).unwrap_or(prelude);
        // A nested rule can match even if its parent cannot, as with `:not(&)`.
        let may_have_nested_rules = || body.contains('{');
        if self.names.is_some_and(|names| !prefilter::may_match_selector_list(names, selectors))
            && !may_have_nested_rules()
        {
            return Ok(());
        }
        if self
            .environment
            .should_drop_css(|| context.parent_rule.is_none() && mail_subset::is_subset_selector_list(prelude))
        {
            return Ok(());
        }
        let Some((list, validity)) = self.parse_selectors(selectors, context)? else { return Ok(()) };
        context.add_condition(validity);
        let context = NestingContext { parent_rule: Some((&list, prelude)), is_in_scope: false, ..context };
        if may_have_nested_rules() {
            self.compile_block_contents(body, context)
        } else {
            self.add_declarations(body, context)
        }
    }

    /// Returns the selectors in `text`, and whether Chromium accepts them.
    fn parse_selectors(
        &mut self,
        text: &str,
        context: NestingContext<'a, '_>,
    ) -> Result<Option<(SelectorList, Truth)>, Refusal> {
        self.budget.consume_steps(text.len() * STEPS_PER_PRELUDE_BYTE)?;
        let (relative, parent) = match context.parent_rule {
            Some((parent, _)) if context.is_in_scope => (ParseRelative::ForScope, Some(parent)),
            Some((parent, _)) => (ParseRelative::ForNesting, Some(parent)),
            None => (ParseRelative::No, None),
        };
        let parsed_selectors = context.namespaces.parse_rule_prelude(text, relative);
        self.rules.selector_features |= parsed_selectors.features;
        let Some(list) = parsed_selectors.list else {
            // Chromium may accept a combination of pseudo-elements that cannot be parsed here.
            self.rules.has_unsupported_rule |= parsed_selectors.validity.is_unknown() && text.matches("::").count() > 1;
            return Ok(None);
        };
        let list = parent.map_or_else(|| list.clone(), |parent| list.replace_parent_selector(parent));
        for selector in list.slice() {
            self.budget.consume_steps(count_components(selector).ok_or(Refusal::TooComplex)?)?;
        }
        Ok(Some((list, parsed_selectors.validity)))
    }

    /// Compiles the `body` of a rule: nested rules and, inside a style rule or `@scope`, declarations.
    fn compile_block_contents(&mut self, body: &'a str, context: NestingContext<'a, '_>) -> Result<(), Refusal> {
        let context = self.enter_nested_context(context, body)?;
        let mut declaration_range = 0..0;
        for construct in scan::scan_constructs(
            body,
            if context.parent_rule.is_some() { ContentKind::Declarations } else { ContentKind::Rules },
        ) {
            if let Construct::Declaration(text) = construct {
                let start = get_slice_offset(body, text);
                declaration_range =
                    if declaration_range.is_empty() { start } else { declaration_range.start }..start + text.len();
            } else {
                // `color: {var(--x)}` is a declaration, although it has the form of a nested rule.
                self.rules.has_unsupported_rule |= context.parent_rule.is_some()
                    && matches!(construct, Construct::Rule { prelude, .. } if starts_with_property_name(prelude));
                self.add_declarations(&body[std::mem::take(&mut declaration_range)], context)?;
                self.compile_construct(construct, context)?;
            }
        }
        self.add_declarations(&body[declaration_range], context)
    }

    fn add_declarations(&mut self, text: &'a str, context: NestingContext<'a, '_>) -> Result<(), Refusal> {
        let Some((list, selector)) = context.parent_rule.filter(|_| !text.is_empty()) else { return Ok(()) };
        self.budget.consume_steps(list.len() * STEPS_PER_SELECTOR)?;

        let rule = Rule {
            block: DeclarationBlock::new(text, selector, self.parsing_mode),
            enclosing_at_rules: context.enclosing_at_rules,
        };
        self.rules.add_rule(list, rule, |selector| {
            selector.iter_raw_match_order().all(|component| match component {
                Component::Class(name) | Component::ID(name) => {
                    self.names.is_none_or(|names| names.may_contain(name.hash))
                }
                Component::NonTSPseudoClass(pseudo_class) => {
                    !matches!(pseudo_class, PseudoClass::NeverMatches | PseudoClass::Target)
                }
                _ => true,
            })
        });
        Ok(())
    }

    fn compile_at_rule(
        &mut self,
        name: &str,
        prelude: &'a str,
        body: &'a str,
        mut context: NestingContext<'a, '_>,
    ) -> Result<(), Refusal> {
        let steps_per_byte = if name == "supports" { STEPS_PER_SUPPORTS_BYTE } else { STEPS_PER_PRELUDE_BYTE };
        self.budget.consume_steps(STEPS_PER_SELECTOR + prelude.len() * steps_per_byte)?;
        if self
            .environment
            .should_drop_css(|| context.parent_rule.is_none() && mail_subset::is_subset_at_rule(name, prelude))
        {
            return Ok(());
        }
        // These rules define names or an order for the whole tree, so no single element carries their uncertainty.
        self.rules.has_unsupported_rule |=
            !context.can_define_names() && matches!(name, "layer" | "property" | "keyframes" | "-webkit-keyframes");
        // Directly inside `@scope`, Chromium parses the body of a group rule as a list of rules without declarations.
        self.rules.has_unsupported_rule |= context.is_in_scope && name != "scope" && has_declaration_syntax(body);
        match name {
            "media" | "supports" => {
                let result = if name == "media" {
                    self.environment.record_nested_queries(prelude, body);
                    *self
                        .media_query_cache
                        .entry(prelude)
                        .or_insert_with(|| condition::evaluate_media_query_list(prelude, self.environment))
                } else if self.environment.has_other_viewers {
                    // The rendering for a phone also covers the clients with another engine.
                    self.environment.add_dependencies(Dependencies::PHONE);
                    let other_engine_result =
                        if self.environment.device.is_phone { Truth::UNLIKELY } else { Truth::FALSE };
                    evaluate_supports_condition(prelude).or(other_engine_result)
                } else {
                    evaluate_supports_condition(prelude)
                };
                if !context.add_condition(result) {
                    return Ok(());
                }
            }
            "starting-style" if Parser::new(prelude).is_exhausted() => {
                context.enclosing_at_rules.is_starting_style = true
            }
            "font-face" => {
                self.rules.font_faces.add_rule(body);
                return Ok(());
            }
            "layer" if let Some(layer_index) = self.resolve_layer(prelude, context.enclosing_at_rules.layer_index) => {
                context.enclosing_at_rules.layer_index = layer_index
            }
            "container" => {
                self.rules
                    .container_queries
                    .push(ContainerRule { parent_index: context.enclosing_at_rules.query_index, prelude });
                context.enclosing_at_rules.query_index = Some(self.rules.container_queries.len() - 1);
            }
            "scope" => return self.compile_scope_rule(prelude, body, context),
            "keyframes" | "-webkit-keyframes" if context.parent_rule.is_none() => {
                self.register_keyframes(prelude, body, name != "keyframes", context.enclosing_at_rules.layer_index);
                return Ok(());
            }
            "property" => {
                if context.parent_rule.is_none() || context.is_in_scope {
                    self.register_property(prelude, body);
                }
                return Ok(());
            }
            _ => match get_at_rule_support(name) {
                // A newer Chromium may apply the enclosed rules.
                None if !is_foreign_at_rule(name) => _ = context.add_condition(Truth::UNLIKELY),
                support => {
                    self.rules.has_unsupported_rule |= matches!(support, Some(Support::Unsupported(_)));
                    return Ok(());
                }
            },
        }
        self.compile_block_contents(body, context)
    }

    /// Returns the index of the sublayer of `layer_index` with the dot-separated `name`, creating it if needed. An
    /// empty `name` creates an anonymous layer.
    fn resolve_layer(&mut self, name: &str, layer_index: usize) -> Option<usize> {
        if Parser::new(name).is_exhausted() {
            return Some(self.rules.layers.add_anonymous_layer(layer_index));
        }
        Some(self.get_or_add_layer(value::parse_entire_text(name, parse_layer_name).ok()?, layer_index))
    }

    fn get_or_add_layer(&mut self, segments: Vec<String>, parent_index: usize) -> usize {
        segments
            .into_iter()
            .fold(parent_index, |index, segment| self.rules.layers.get_or_add_named_layer(index, segment))
    }

    fn compile_scope_rule(
        &mut self,
        prelude: &str,
        body: &'a str,
        outer_context: NestingContext<'a, '_>,
    ) -> Result<(), Refusal> {
        let parse_parenthesized = |input: &mut Parser| {
            input.expect_parenthesis_block()?;
            input.parse_nested_block(|input| Ok(consume_remaining_tokens(input).to_owned()))
        };
        let parse_boundaries = |input: &mut Parser| {
            Ok((
                parse_optional_value(input, parse_parenthesized),
                consume_keyword(input, "to").then(|| parse_parenthesized(input)).transpose()?,
            ))
        };
        let Ok((root, limit)) = value::parse_entire_text(prelude, parse_boundaries) else { return Ok(()) };
        let implicit_scope = SelectorList::implicit_scope();
        let mut context =
            NestingContext { parent_rule: Some((&implicit_scope, "@scope")), is_in_scope: true, ..outer_context };
        let root = root.map(|root| self.parse_selectors(&root, outer_context)).transpose()?;
        let limit = limit.map(|limit| self.parse_selectors(&limit, context)).transpose()?;
        if matches!(root, Some(None)) || matches!(limit, Some(None)) {
            return Ok(());
        }
        let [root, limit] = [root, limit].map(|boundary| {
            let (list, validity) = boundary.flatten()?;
            if list.slice().iter().any(Selector::has_pseudo_element) {
                context.add_condition(Truth::UNLIKELY);
            }
            context.add_condition(validity);
            Some(list)
        });
        self.rules.scopes.push(ScopeRule {
            parent_index: context.enclosing_at_rules.scope_index,
            root: root.map_or(ScopeRoot::Implicit(context.owner), ScopeRoot::Selectors),
            limit,
        });
        context.enclosing_at_rules.scope_index = Some(self.rules.scopes.len() - 1);
        self.compile_block_contents(body, context)
    }

    fn register_keyframes(&mut self, prelude: &str, body: &'a str, is_prefixed: bool, layer_index: usize) {
        let Ok(name) = value::parse_entire_text(prelude, |input| Ok(Box::from(&**input.expect_ident_or_string()?)))
        else {
            return;
        };
        let previous_keyframes = self.rules.keyframes.get(&name);
        // The order of layers, which decides between the two rules, is not known yet.
        self.rules.has_unsupported_rule |=
            previous_keyframes.is_some_and(|previous_keyframes| previous_keyframes.layer_index != layer_index);
        if !name.is_empty()
            && (!is_prefixed || previous_keyframes.is_none_or(|previous_keyframes| previous_keyframes.is_prefixed))
        {
            self.rules.keyframes.insert(name, Keyframes::new(body, self.parsing_mode, is_prefixed, layer_index));
        }
    }

    fn register_property(&mut self, prelude: &str, body: &'a str) {
        let (mut syntax, mut inherits, mut initial_value) = (None, None, None);
        for construct in scan::scan_constructs(body, ContentKind::DeclarationList) {
            let Construct::Declaration(text) = construct else { continue };
            let Some((name, text)) = scan::split_declaration(text) else { continue };
            // A duplicate descriptor wins only if it is valid, which is not checked in full.
            self.rules.has_unsupported_rule |= match &*name.to_ascii_lowercase() {
                "syntax" => syntax.replace(text).is_some(),
                "inherits" => inherits.replace(text).is_some(),
                "initial-value" => initial_value.replace(text).is_some(),
                _ => false,
            };
        }
        let syntax = syntax.and_then(|text| {
            value::parse_entire_text(text, |input| Ok(input.expect_string()?.trim_ascii().to_owned())).ok()
        });
        let is_inherited = inherits.and_then(|text| {
            value::parse_entire_text(text, |input| value::parsing::parse_boolean(input, "false", "true")).ok()
        });
        let name = value::parse_entire_text(prelude, |input| Ok(Box::from(&**input.expect_ident()?)));
        if let (Ok(name), Some(syntax), Some(is_inherited)) = (name, syntax, is_inherited) {
            let registration = PropertyRegistration { syntax, is_inherited, initial_value };
            if initial_value
                .map_or(registration.syntax == "*", |initial_value| registration.matches_syntax(initial_value))
            {
                // Chromium rejects an initial value that depends on the element, and ranks duplicates by layer.
                let depends_on_element = |text: &str| text.contains("var(") || text.trim_ascii_end().ends_with("em");
                let is_duplicate = self.rules.registered_properties.insert(name, registration).is_some();
                self.rules.has_unsupported_rule |=
                    initial_value.is_some_and(depends_on_element) || is_duplicate && self.rules.layers.has_sublayers();
            }
        }
    }
}

fn parse_namespace_prelude(input: &mut Parser) -> ParseResult<(HashedName, HashedName)> {
    let prefix = parse_optional_value(input, |input| Ok(input.expect_ident()?.to_string())).unwrap_or_default();
    Ok((prefix.as_str().into(), input.expect_url_or_string()?.as_ref().into()))
}

/// Parses the segments of a `<layer-name>`, which has no white space around its periods.
fn parse_layer_name(input: &mut Parser) -> ParseResult<Vec<String>> {
    let mut segments = vec![input.expect_ident()?.to_string()];
    let parse_segment = |input: &mut Parser| {
        value::require_valid(*input.next_including_whitespace()? == Token::Delim('.'))?;
        let Token::Ident(segment) = input.next_including_whitespace()? else { return value::reject_value() };
        Ok(segment.to_string())
    };
    segments.extend(std::iter::from_fn(|| parse_optional_value(input, parse_segment)));
    Ok(segments)
}

fn starts_with_property_name(prelude: &str) -> bool {
    scan::split_declaration(prelude).is_some_and(|(name, _)| Property::from_name(&name).is_some())
}

/// Returns whether the block `body` has a top-level declaration or semicolon.
fn has_declaration_syntax(body: &str) -> bool {
    scan::find_top_level_delimiter(body, [b';'; 2]) < body.len()
        || scan::scan_constructs(body, ContentKind::Declarations)
            .any(|construct| !matches!(construct, Construct::Rule { .. }))
}
