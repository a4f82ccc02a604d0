//! Parses the selectors that Chromium supports. An unsupported selector invalidates its entire rule.

use std::cell::Cell;
use std::fmt;

use clearwell_types::hash_name;
use cssparser::{ParseError, Parser, ToCss, match_ignore_ascii_case};
use html5ever::LocalName;
use precomputed_hash::PrecomputedHash;
use selectors::attr::{ParsedAttrSelectorOperation, ParsedCaseSensitivity};
use selectors::parser::{Combinator, Component, ParseRelative, SelectorParseErrorKind};

use super::pseudo::{PseudoClass, PseudoElement, has_foreign_prefix};
use super::scan;
use super::truth::Truth;

pub type Selector = selectors::parser::Selector<SelectorTypes>;
pub type SelectorList = selectors::parser::SelectorList<SelectorTypes>;
type SelectorResult<T> = Result<T, ParseError<SelectorParseErrorKind>>;

/// Maximum number of components in one selector after `&` is expanded. Bounds the recursion in matching.
pub const MAX_COMPONENTS: usize = 4096;
/// Chromium saturates each of the three counts of a specificity at this value.
const MAX_SPECIFICITY_COUNT: u32 = 255;
/// Chromium never matches `An+B` if the magnitude of a coefficient exceeds this value.
const MAX_NTH_COEFFICIENT: u32 = i32::MAX as u32 / 2;
/// 2^64 divided by the golden ratio. It spreads the bits of an atom's hash over the upper half of the product.
const FIBONACCI_HASH_MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SelectorTypes;

/// How one matching pass treats a pseudo-class whose result is unknown.
#[derive(Default)]
pub struct UnknownStatePolicy {
    /// Whether such a pseudo-class takes the value that makes the selector fail, rather than match.
    pub is_pessimistic: bool,
    pub has_unknown_result: bool,
}

impl selectors::SelectorImpl for SelectorTypes {
    type ExtraMatchingData<'a> = UnknownStatePolicy;
    type AttrValue = HashedName;
    type Identifier = HashedName;
    type LocalName = SelectorLocalName;
    type NamespaceUrl = HashedName;
    type NamespacePrefix = HashedName;
    type BorrowedNamespaceUrl = HashedName;
    type BorrowedLocalName = SelectorLocalName;
    type NonTSPseudoClass = PseudoClass;
    type PseudoElement = PseudoElement;
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct HashedName {
    pub text: Box<str>,
    pub hash: u32,
}

impl From<&str> for HashedName {
    fn from(text: &str) -> Self {
        Self { text: text.into(), hash: hash_name(text) }
    }
}

impl AsRef<str> for HashedName {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

impl PrecomputedHash for HashedName {
    fn precomputed_hash(&self) -> u32 {
        self.hash
    }
}

/// The local name of an element or attribute.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SelectorLocalName(pub LocalName);

pub fn hash_local_name(name: &LocalName) -> u32 {
    (name.get_hash().wrapping_mul(FIBONACCI_HASH_MULTIPLIER) >> 32) as u32
}

impl From<&str> for SelectorLocalName {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl PrecomputedHash for SelectorLocalName {
    fn precomputed_hash(&self) -> u32 {
        hash_local_name(&self.0)
    }
}

/// The `selectors` crate requires `ToCss` but uses it only for debug output.
macro_rules! impl_to_css_with_debug {
    ($($name:ty),*) => {$(
        impl ToCss for $name {
            fn to_css<W: fmt::Write>(&self, output: &mut W) -> fmt::Result {
                write!(output, "{self:?}")
            }
        }
    )*};
}
impl_to_css_with_debug!(HashedName, SelectorLocalName, PseudoClass, PseudoElement);

/// The (prefix, URL) pairs from a style sheet's `@namespace` rules. The default namespace has an empty prefix.
#[derive(Default)]
pub struct Namespaces(pub Vec<(HashedName, HashedName)>);

/// A parsed selector list, and whether Chromium accepts it.
pub struct ParsedSelectors {
    pub list: Option<SelectorList>,
    pub validity: Truth,
    pub features: SelectorFeatures,
}

bitflags::bitflags! {
    /// The features of a selector list that matching alone does not account for.
    #[derive(Clone, Copy, Default)]
    pub struct SelectorFeatures: u8 {
        /// `:target` or `::target-text`.
        const URL_FRAGMENT = 1;
        const HOST_CONTEXT = 1 << 1;
        const UNRECOGNIZED_NAME = 1 << 2;
        /// A name that Chromium is known to reject.
        const REJECTED_NAME = 1 << 3;
        /// An argument that Chromium validates and this parser does not.
        const UNCHECKED_ARGUMENT = 1 << 4;
    }
}

impl Namespaces {
    /// Returns `None` if `text` is invalid or has an unrecognized name.
    pub fn parse_selector_list(&self, text: &str, relative: ParseRelative) -> Option<SelectorList> {
        let parsed_selectors = self.parse_with_options(text, relative, true);
        parsed_selectors.list.filter(|_| !parsed_selectors.features.contains(SelectorFeatures::UNRECOGNIZED_NAME))
    }

    /// Parses `text` without ignoring the invalid arguments of `:is()` and `:where()`.
    pub fn parse_strict_selector_list(&self, text: &str, relative: ParseRelative) -> ParsedSelectors {
        self.parse_with_options(text, relative, false)
    }

    /// Parses the prelude of a style rule. If the rule may be valid although parsing fails, the result has the
    /// selectors that are valid by themselves.
    pub fn parse_rule_prelude(&self, text: &str, relative: ParseRelative) -> ParsedSelectors {
        let mut parsed_selectors = self.parse_with_options(text, relative, true);
        if parsed_selectors.list.is_none() && parsed_selectors.validity.is_unknown() {
            let (mut selectors, mut remaining_text) = (Vec::new(), Some(text));
            while let Some(text) = remaining_text {
                let length = scan::find_top_level_delimiter(text, [b','; 2]);
                let item = self.parse_with_options(&text[..length], relative, true);
                selectors.extend(item.list.iter().flat_map(|list| list.slice()).cloned());
                parsed_selectors.features |= item.features;
                parsed_selectors.validity = parsed_selectors.validity.and(item.validity);
                remaining_text = text.get(length + 1..);
            }
            let may_be_valid = parsed_selectors.validity != Truth::FALSE && !selectors.is_empty();
            parsed_selectors.list = may_be_valid.then(|| SelectorList::from_iter(selectors.into_iter()));
        }
        parsed_selectors
    }

    fn parse_with_options(&self, text: &str, relative: ParseRelative, is_forgiving: bool) -> ParsedSelectors {
        let parser = SelectorParser { namespaces: self, is_forgiving, features: Cell::default() };
        let list = Parser::new(text).parse_entirely(|input| SelectorList::parse(&parser, input, relative)).ok();
        let features = parser.features.get();
        // Chromium has its own rules for what may follow each pseudo-element.
        let validity = match &list {
            None if text.contains("::") && !features.contains(SelectorFeatures::REJECTED_NAME) => Truth::UNLIKELY,
            None => Truth::FALSE,
            Some(_) if features.contains(SelectorFeatures::UNRECOGNIZED_NAME) => Truth::UNLIKELY,
            Some(_) if features.contains(SelectorFeatures::UNCHECKED_ARGUMENT) => Truth::LIKELY,
            Some(list) if list.slice().iter().any(has_qualified_pseudo_element) => Truth::LIKELY,
            Some(list) if list.slice().iter().any(|selector| may_be_rejected(selector, text)) => Truth::LIKELY,
            Some(_) => Truth::TRUE,
        };
        ParsedSelectors { list, validity, features }
    }
}

pub fn is_pseudo_element_boundary(component: &Component<SelectorTypes>) -> bool {
    matches!(component, Component::Combinator(Combinator::PseudoElement))
}

/// Returns whether a pseudo-class or a second pseudo-element follows a pseudo-element in `selector`.
fn has_qualified_pseudo_element(selector: &Selector) -> bool {
    selector.has_pseudo_element() && selector.iter_raw_match_order().rposition(is_pseudo_element_boundary) > Some(1)
}

/// Iterates over the selectors that are arguments of `component`.
pub fn iter_arguments(component: &Component<SelectorTypes>) -> impl Iterator<Item = &Selector> {
    let (selectors, relatives): (&[Selector], &[selectors::parser::RelativeSelector<SelectorTypes>]) = match component {
        Component::Is(list)
        | Component::Where(list)
        | Component::Negation(list)
        | Component::NonTSPseudoClass(PseudoClass::WebkitAny(list)) => (list.slice(), &[]),
        Component::NthOf(nth) => (nth.selectors(), &[]),
        Component::Host(Some(selector)) | Component::Slotted(selector) => (std::slice::from_ref(selector), &[]),
        Component::Has(relatives) => (&[], relatives),
        _ => (&[], &[]),
    };
    selectors.iter().chain(relatives.iter().map(|relative| &relative.selector))
}

/// Returns whether `predicate` is true for a component of `selector` or of a nested argument.
pub fn has_component(selector: &Selector, predicate: &impl Fn(&Component<SelectorTypes>) -> bool) -> bool {
    selector.iter_raw_match_order().any(|component| {
        predicate(component) || iter_arguments(component).any(|argument| has_component(argument, predicate))
    })
}

/// Returns whether `selector`, which was parsed from `text`, has syntax that only the `selectors` crate accepts.
fn may_be_rejected(selector: &Selector, text: &str) -> bool {
    use ParsedCaseSensitivity::ExplicitCaseSensitive;
    let has_qualified_part = selector.is_part() && selector.iter().count() > 1;
    let has_relative_argument = |component: &Component<SelectorTypes>| {
        iter_arguments(component).any(|argument| has_component(argument, &|inner| matches!(inner, Component::Has(_))))
    };
    // Chromium requires a lowercase `of`.
    let has_uppercase_keyword = || ["OF", "Of", "oF", "\\"].iter().any(|spelling| text.contains(spelling));
    has_qualified_part
        || has_component(selector, &|component| matches!(component, Component::NthOf(_))) && has_uppercase_keyword()
        || has_component(selector, &|component| match component {
            Component::AttributeInNoNamespace { case_sensitivity: ExplicitCaseSensitive, .. } => true,
            Component::AttributeOther(attribute) => matches!(
                attribute.operation,
                ParsedAttrSelectorOperation::WithValue { case_sensitivity: ExplicitCaseSensitive, .. }
            ),
            Component::Host(_) | Component::Slotted(_) | Component::NonTSPseudoClass(_) => {
                has_relative_argument(component)
            }
            _ => false,
        })
}

/// Returns whether Chromium may give `selector` another specificity, or match it against other elements.
pub fn may_match_differently(selector: &Selector) -> bool {
    let has_large_coefficient = |nth: &selectors::parser::NthSelectorData| {
        nth.an_plus_b.0.unsigned_abs().max(nth.an_plus_b.1.unsigned_abs()) > MAX_NTH_COEFFICIENT
    };
    // The `selectors` crate stores each count in 10 bits.
    [0, 10, 20].iter().any(|shift| (selector.specificity() >> shift) & 0x3ff > MAX_SPECIFICITY_COUNT)
        || has_component(selector, &|component| match component {
            Component::Nth(nth) => has_large_coefficient(nth),
            Component::NthOf(nth) => has_large_coefficient(nth.nth_data()),
            // Chromium omits pseudo-elements from the specificity of `&`.
            Component::Is(list) => list.slice().iter().any(Selector::has_pseudo_element),
            _ => false,
        })
}

struct SelectorParser<'a> {
    namespaces: &'a Namespaces,
    is_forgiving: bool,
    features: Cell<SelectorFeatures>,
}

impl SelectorParser<'_> {
    fn add_feature(&self, feature: SelectorFeatures) {
        self.features.set(self.features.get() | feature);
    }

    fn reject_name<T>(&self) -> SelectorResult<T> {
        self.add_feature(SelectorFeatures::REJECTED_NAME);
        reject_unsupported_pseudo()
    }

    fn accept_pseudo_class(&self, pseudo_class: Option<PseudoClass>) -> SelectorResult<PseudoClass> {
        match pseudo_class {
            Some(PseudoClass::Target) => self.add_feature(SelectorFeatures::URL_FRAGMENT),
            Some(PseudoClass::Unrecognized) => self.add_feature(SelectorFeatures::UNRECOGNIZED_NAME),
            _ => {}
        }
        pseudo_class.map_or_else(|| self.reject_name(), Ok)
    }

    fn accept_pseudo_element(&self, pseudo_element: Option<PseudoElement>) -> SelectorResult<PseudoElement> {
        match pseudo_element {
            Some(PseudoElement::TargetText) => self.add_feature(SelectorFeatures::URL_FRAGMENT),
            Some(PseudoElement::Unrecognized) => self.add_feature(SelectorFeatures::UNRECOGNIZED_NAME),
            _ => {}
        }
        pseudo_element.map_or_else(|| self.reject_name(), Ok)
    }

    fn parse_webkit_any(&self, input: &mut Parser) -> SelectorResult<PseudoClass> {
        let list = SelectorList::parse(self, input, ParseRelative::No)?;
        let is_compound = |selector: &Selector| !selector.iter_raw_match_order().any(Component::is_combinator);
        if list.slice().iter().all(is_compound) {
            Ok(PseudoClass::WebkitAny(list))
        } else {
            reject_unsupported_pseudo()
        }
    }
}

fn reject_unsupported_pseudo<T>() -> SelectorResult<T> {
    Err(ParseError::custom(SelectorParseErrorKind::UnsupportedPseudoClassOrElement))
}

impl<'i> selectors::Parser<'i> for SelectorParser<'_> {
    type Impl = SelectorTypes;
    type Error = SelectorParseErrorKind;

    fn parse_slotted(&self) -> bool {
        true
    }

    fn parse_part(&self) -> bool {
        true
    }

    fn parse_nth_child_of(&self) -> bool {
        true
    }

    fn parse_is_and_where(&self) -> bool {
        true
    }

    fn parse_has(&self) -> bool {
        true
    }

    fn parse_parent_selector(&self) -> bool {
        true
    }

    fn parse_host(&self) -> bool {
        true
    }

    fn allow_forgiving_selectors(&self) -> bool {
        self.is_forgiving
    }

    fn parse_non_ts_pseudo_class(&self, name: &str) -> SelectorResult<PseudoClass> {
        self.accept_pseudo_class(PseudoClass::from_name(name))
    }

    fn parse_non_ts_functional_pseudo_class(
        &self,
        name: &str,
        input: &mut Parser<'i>,
        _: bool,
    ) -> SelectorResult<PseudoClass> {
        let pseudo_class = match_ignore_ascii_case! { name,
            "lang" => return Ok(PseudoClass::Language(input.expect_ident()?.to_ascii_lowercase().into())),
            "dir" => return Ok(match_ignore_ascii_case! { input.expect_ident()?,
                "ltr" => PseudoClass::RightToLeft(false),
                "rtl" => PseudoClass::RightToLeft(true),
                _ => PseudoClass::NeverMatches,
            }),
            "-webkit-any" => return self.parse_webkit_any(input),
            "state" => return Ok(input.expect_ident().map(|_| PseudoClass::NeverMatches)?),
            "active-view-transition-type" => {
                self.add_feature(SelectorFeatures::UNCHECKED_ARGUMENT);
                Some(PseudoClass::NeverMatches)
            },
            "host-context" => {
                self.add_feature(SelectorFeatures::UNCHECKED_ARGUMENT | SelectorFeatures::HOST_CONTEXT);
                Some(PseudoClass::NeverMatches)
            },
            // Syntax of preprocessors and script libraries.
            "matches" | "any" | "global" | "deep" | "contains" | "eq" => None,
            _ => (!has_foreign_prefix(name)).then_some(PseudoClass::Unrecognized),
        };
        super::value::skip_remaining_tokens(input);
        self.accept_pseudo_class(pseudo_class)
    }

    fn parse_pseudo_element(&self, name: &str) -> SelectorResult<PseudoElement> {
        self.accept_pseudo_element(PseudoElement::from_name(name))
    }

    fn parse_functional_pseudo_element(&self, name: &str, input: &mut Parser<'i>) -> SelectorResult<PseudoElement> {
        super::value::skip_remaining_tokens(input);
        self.add_feature(SelectorFeatures::UNCHECKED_ARGUMENT);
        self.accept_pseudo_element(PseudoElement::from_function_name(name))
    }

    fn default_namespace(&self) -> Option<HashedName> {
        self.namespace_for_prefix(&HashedName::from(""))
    }

    fn namespace_for_prefix(&self, prefix: &HashedName) -> Option<HashedName> {
        self.namespaces.0.iter().rfind(|(declared_prefix, _)| declared_prefix == prefix).map(|(_, url)| url.clone())
    }
}

/// Returns the number of components in `selector`, including nested lists, or `None` if it exceeds `MAX_COMPONENTS`.
pub fn count_components(selector: &Selector) -> Option<usize> {
    selector.iter_raw_match_order().try_fold(0, |total_count, component| {
        let count_list = |selectors: &mut dyn Iterator<Item = &Selector>| {
            let mut list_count = 0;
            for selector in selectors {
                list_count = Some(list_count + count_components(selector)?)
                    .filter(|list_count| *list_count <= MAX_COMPONENTS)?;
            }
            Some(list_count)
        };
        let nested_count = match component {
            Component::Is(list)
            | Component::Where(list)
            | Component::Negation(list)
            | Component::NonTSPseudoClass(PseudoClass::WebkitAny(list)) => count_list(&mut list.slice().iter())?,
            Component::NthOf(nth) => count_list(&mut nth.selectors().iter())?,
            Component::Has(relatives) => count_list(&mut relatives.iter().map(|relative| &relative.selector))?,
            Component::Host(Some(nested_selector)) | Component::Slotted(nested_selector) => {
                count_components(nested_selector)?
            }
            _ => 0,
        };
        Some(total_count + 1 + nested_count).filter(|total_count| *total_count <= MAX_COMPONENTS)
    })
}

/// Returns whether the result of `selector` is monotonic in each pseudo-class, apart from `:not()`, and uses no cache.
pub fn is_monotonic(selector: &Selector) -> bool {
    selector.iter_raw_match_order().all(|component| match component {
        Component::Is(list)
        | Component::Where(list)
        | Component::Negation(list)
        | Component::NonTSPseudoClass(PseudoClass::WebkitAny(list)) => list.slice().iter().all(is_monotonic),
        Component::Host(Some(nested_selector)) | Component::Slotted(nested_selector) => is_monotonic(nested_selector),
        Component::NthOf(_) | Component::Has(_) => false,
        _ => true,
    })
}
