//! Lazily parsed declaration blocks.

use std::ops::Range;
use std::sync::OnceLock;

use cssparser::{Parser, Token};

use super::longhand_set::LonghandSet;
use super::property::{LonghandValues, Property};
use super::scan::{self, Construct, ContentKind};
use super::style::Longhand;
use super::substitution::{is_valid_declaration_value, may_need_substitution};
use super::validity::{self, Rejection};
use super::value::{self, ParseContext, ParseResult, math};
use crate::Map;
use crate::certainty::EffectScopes;

const TIMING_LONGHANDS: LonghandSet = LonghandSet::from_longhands(&[
    Longhand::AnimationDuration,
    Longhand::AnimationDelay,
    Longhand::AnimationIterationCount,
]);

/// Determines which values may omit their unit.
#[derive(Clone, Copy, PartialEq)]
pub enum ParsingMode {
    Standard,
    Quirks,
    SvgAttributes,
}

pub struct DeclarationBlock<'a> {
    pub text: &'a str,
    /// The selector, or a description of the source, for `explain` output.
    pub selector: &'a str,
    pub parsing_mode: ParsingMode,
    declarations: OnceLock<Declarations>,
    variables: OnceLock<Map<Box<str>, RawValue>>,
}

/// Stores offsets rather than slices, so that blocks of `'static` style sheets can be used together with those of a
/// page.
#[derive(Default)]
pub struct Declarations {
    pub entries: Vec<Declaration>,
    /// Union of the longhands that the declarations can set.
    pub longhands: LonghandSet,
    pub has_important: bool,
    pub has_variables: bool,
}

#[derive(Clone)]
pub struct RawValue {
    pub range: Range<usize>,
    pub is_important: bool,
}

pub struct Declaration {
    pub property: &'static Property,
    pub start_offset: usize,
    pub raw_value: RawValue,
    /// Whether the value may contain a substitution function such as `var()`.
    pub may_need_substitution: bool,
    /// The parsed value, if it does not depend on the element.
    pub cached_value: OnceLock<ParsedValue>,
}

#[derive(Clone)]
pub enum DeclaredValue {
    LonghandValues(LonghandValues),
    CssWideKeyword(CssWideKeyword),
    /// A value of an unsupported property that is not neutral.
    Unsupported,
}

/// The result of parsing a declaration's value.
#[derive(Clone)]
pub struct ParsedValue {
    /// `None` if the value is invalid or unknown.
    pub value: Option<DeclaredValue>,
    /// The text that could be hidden because the value is unknown or approximated.
    pub unsupported_scopes: EffectScopes,
}

impl ParsedValue {
    pub fn parse(property: &Property, text: &str, context: &ParseContext, is_right_to_left: bool) -> Self {
        let value = property.parse(text, context, is_right_to_left).ok();
        let unsupported_scopes = match value {
            Some(_) => {
                let longhands = property.get_longhand_set(false);
                // Except in `color`, Chromium resolves `currentcolor` again in each element that inherits the value.
                context
                    .mark_approximate_if(context.has_resolved_current_color() && !longhands.contains(Longhand::Color));
                // Any fraction of an iteration or of a delay selects another keyframe.
                context.mark_approximate_if(longhands.intersects(TIMING_LONGHANDS) && math::has_imprecise_number(text));
                context.get_unsupported_scopes()
            }
            None if !property.is_supported() => EffectScopes::empty(),
            None if context.is_unvalidated() => property.get_unknown_value_scopes(),
            None => match validity::classify_rejection(text) {
                Rejection::Invalid => EffectScopes::empty(),
                Rejection::ProbablyInvalid | Rejection::UnknownKeyword => EffectScopes::UNBOUNDED,
                Rejection::Unsupported => property.get_unknown_value_scopes(),
            },
        };
        Self { value, unsupported_scopes }
    }
}

define_keyword_enum! {
    /// A keyword that every property accepts. <https://drafts.csswg.org/css-values-4/#common-keywords>
    CssWideKeyword {
        Initial = "initial",
        Inherit = "inherit",
        Unset = "unset",
        Revert = "revert",
        RevertLayer = "revert-layer",
        RevertRule = "revert-rule",
    }
}

impl CssWideKeyword {
    pub fn from_text(text: &str) -> Option<Self> {
        let may_be_keyword = scan::skip_trivia(text).starts_with(['i', 'u', 'r', 'I', 'U', 'R', '\\']);
        may_be_keyword
            .then(|| value::parse_entire_text(text, |input| Self::parse(input, &ParseContext::default())).ok())
            .flatten()
    }
}

impl<'a> DeclarationBlock<'a> {
    pub fn new(text: &'a str, selector: &'a str, parsing_mode: ParsingMode) -> Self {
        Self { text, selector, parsing_mode, declarations: OnceLock::new(), variables: OnceLock::new() }
    }

    pub fn get_declarations(&self) -> &Declarations {
        self.declarations.get_or_init(|| {
            let mut declarations = Declarations::default();
            for (start_offset, name, value) in self.scan_declarations() {
                declarations.has_variables |= name.starts_with("--");
                let Some(property) = Property::find_visibility_property(&name) else { continue };
                let raw_value = self.parse_raw_value(value);
                declarations.longhands |= property.get_longhand_set(false) | property.get_longhand_set(true);
                declarations.has_important |= raw_value.is_important;
                let may_need_substitution = may_need_substitution(value);
                declarations.entries.push(Declaration {
                    property,
                    start_offset,
                    raw_value,
                    may_need_substitution,
                    cached_value: OnceLock::new(),
                });
            }
            declarations
        })
    }

    /// Returns whether the block sets a custom property or a longhand that affects visibility.
    pub fn affects_visibility(&self) -> bool {
        !self.get_declarations().longhands.is_empty() || self.get_declarations().has_variables
    }

    pub fn is_known_not_to_affect_visibility(&self) -> bool {
        self.declarations.get().is_some() && !self.affects_visibility()
    }

    /// Returns the value that the block declares for the custom property `name`.
    pub fn get_variable(&self, name: &str) -> Option<&RawValue> {
        let parse_variables = || {
            let mut variables = Map::<Box<str>, RawValue>::default();
            for (_, name, value) in self.scan_declarations().filter(|(_, name, _)| name.starts_with("--")) {
                let raw_value = self.parse_raw_value(value);
                let is_overridden = !raw_value.is_important
                    && variables.get(&*name).is_some_and(|previous_value| previous_value.is_important);
                if !is_overridden && is_valid_declaration_value(&self.text[raw_value.range.clone()]) {
                    variables.insert(name.as_ref().into(), raw_value);
                }
            }
            variables
        };
        self.variables.get_or_init(parse_variables).get(name)
    }

    fn scan_declarations(&self) -> impl Iterator<Item = (usize, cssparser::CowRcStr<'a>, &'a str)> {
        scan::scan_constructs(self.text, ContentKind::DeclarationList).filter_map(|construct| {
            let Construct::Declaration(text) = construct else { return None };
            scan::split_declaration(text).map(|(name, value)| (get_slice_offset(self.text, text), name, value))
        })
    }

    fn parse_raw_value(&self, value: &str) -> RawValue {
        let start = get_slice_offset(self.text, value);
        let flag_offset = value.contains('!').then(|| find_important_flag(value)).flatten();
        RawValue { range: start..start + flag_offset.unwrap_or(value.len()), is_important: flag_offset.is_some() }
    }
}

/// Returns the byte offset of `slice` within `text`.
pub fn get_slice_offset(text: &str, slice: &str) -> usize {
    slice.as_ptr().addr() - text.as_ptr().addr()
}

/// Returns the byte offset of a trailing `!important` in `value`.
fn find_important_flag(value: &str) -> Option<usize> {
    let mut input = Parser::new(value);
    while *input.next().ok()? != Token::Delim('!') {}
    let flag_offset = input.position().byte_index() - 1;
    (value::consume_keyword(&mut input, "important") && input.is_exhausted()).then_some(flag_offset)
}
