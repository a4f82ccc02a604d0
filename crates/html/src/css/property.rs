//! Looks up a property of `property_table` by name, and parses its values.

use std::sync::LazyLock;

use smallvec::SmallVec;

use super::block::{CssWideKeyword, DeclaredValue};
use super::longhand_set::LonghandSet;
use super::property_table::Grammar::{self, Custom, NoVisibilityEffect, Sides, SlashSeparated, Unsupported};
use super::property_table::{ANIMATION_LONGHAND_SET, IGNORED_NAME_PREFIXES, PROPERTIES, UNCLASSIFIED_NAME};
use super::shorthand::parse_slash_separated;
use super::style::Longhand::{self, *};
use super::style::{Style, Value};
use super::unsupported::{NeutralValues, Precondition};
use super::validity;
use super::value::{self, ParseContext, ParseResult};
use crate::Map;
use crate::certainty::EffectScopes;

pub type LonghandValues = SmallVec<Value, 1>;

pub struct Property {
    pub name: String,
    longhands: &'static [Longhand],
    /// The bits that the property sets in the cascade, for left-to-right and for right-to-left text.
    longhand_sets: [LonghandSet; 2],
    grammar: Grammar,
    /// Whether quirks mode allows unitless lengths and hex colors without `#`.
    pub has_quirks: bool,
    /// Whether left and right are swapped in right-to-left text.
    pub is_logical: bool,
}

#[derive(Default)]
struct PropertyIndex {
    by_name: Map<String, Property>,
    /// One entry for each bit of a `LonghandSet` after those of `Longhand::ALL`.
    unsupported_effects: Vec<(EffectScopes, Precondition)>,
    inherited_unsupported: LonghandSet,
}

static PROPERTY_INDEX: LazyLock<PropertyIndex> = LazyLock::new(|| {
    let mut index = PropertyIndex::default();
    for &(names, longhands, grammar) in PROPERTIES {
        names.split(' ').for_each(|prefixed_name| index.add_property(prefixed_name, longhands, grammar));
    }
    index
});

impl PropertyIndex {
    fn add_property(&mut self, prefixed_name: &str, longhands: &'static [Longhand], grammar: Grammar) {
        let aliases = prefixed_name.trim_start_matches(['~', '?', '>', '^']);
        let (has_quirks, is_logical) = (prefixed_name.starts_with('?'), prefixed_name.starts_with('>'));
        let longhand_sets = match grammar {
            Unsupported(scopes, _, precondition) => {
                let set = LonghandSet::EMPTY.with_index(Longhand::ALL.len() + self.unsupported_effects.len());
                self.unsupported_effects.push((scopes, precondition));
                if prefixed_name.starts_with('^') {
                    self.inherited_unsupported |= set;
                }
                [set; 2]
            }
            _ if aliases == "all" => [LonghandSet::FULL - LonghandSet::from_longhands(&[Direction]); 2],
            _ => [false, is_logical].map(|is_mirrored| {
                let indices = longhands.iter().map(|longhand| resolve_logical_side(*longhand, is_mirrored) as usize);
                indices.fold(LonghandSet::EMPTY, LonghandSet::with_index)
            }),
        };
        let webkit_alias = prefixed_name.starts_with('~').then(|| format!("-webkit-{aliases}"));
        for name in aliases.split('=').map(str::to_owned).chain(webkit_alias) {
            let property = Property { name: name.clone(), longhands, longhand_sets, grammar, has_quirks, is_logical };
            let duplicate = self.by_name.insert(name, property);
            debug_assert!(duplicate.is_none(), "`{aliases}` is classified twice");
        }
    }
}

/// Returns the members of `unsupported_properties` that are inherited.
pub fn filter_inherited(unsupported_properties: LonghandSet) -> LonghandSet {
    unsupported_properties & PROPERTY_INDEX.inherited_unsupported
}

/// Returns the text that the unsupported properties of `style` could hide.
pub fn find_unsupported_scopes(style: &Style) -> EffectScopes {
    let indices = style.propagated_style.unsupported_properties.iter_indices();
    let effects = indices.map(|index| PROPERTY_INDEX.unsupported_effects[index - Longhand::ALL.len()]);
    effects.filter(|(_, precondition)| precondition(style)).map(|(scopes, _)| scopes).collect()
}

fn resolve_logical_side(longhand: Longhand, is_mirrored: bool) -> Longhand {
    const MIRRORED_PAIRS: &[[Longhand; 2]] = &[
        [Left, Right],
        [MarginLeft, MarginRight],
        [PaddingLeft, PaddingRight],
        [BorderLeft, BorderRight],
        [BorderLeftStyle, BorderRightStyle],
        [BorderLeftColor, BorderRightColor],
        [BorderTopLeftRadius, BorderTopRightRadius],
        [BorderBottomLeftRadius, BorderBottomRightRadius],
    ];
    match is_mirrored.then(|| MIRRORED_PAIRS.iter().find(|pair| pair.contains(&longhand))).flatten() {
        Some(pair) => pair[usize::from(pair[0] == longhand)],
        None => longhand,
    }
}

impl Property {
    /// Returns `None` for a property that Chromium does not have.
    pub fn from_name(name: &str) -> Option<&'static Self> {
        let (by_name, has_uppercase) = (&PROPERTY_INDEX.by_name, name.bytes().any(|byte| byte.is_ascii_uppercase()));
        if has_uppercase { by_name.get(&name.to_ascii_lowercase()) } else { by_name.get(name) }
    }

    /// Returns the property that a declaration of `name` sets in the cascade, or `None` if it cannot hide text.
    pub fn find_visibility_property(name: &str) -> Option<&'static Self> {
        let has_prefix =
            |prefix: &&str| name.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix));
        match Self::from_name(name) {
            Some(property) => (!matches!(property.grammar, NoVisibilityEffect(_))).then_some(property),
            None if IGNORED_NAME_PREFIXES.iter().any(has_prefix) => None,
            None => PROPERTY_INDEX.by_name.get(UNCLASSIFIED_NAME),
        }
    }

    pub fn is_supported(&self) -> bool {
        !self.longhands.is_empty()
    }

    /// Returns the text that a value of this supported property could hide if that value is unknown.
    pub fn get_unknown_value_scopes(&self) -> EffectScopes {
        let get_scopes = |longhand: &Longhand| match longhand {
            _ if ANIMATION_LONGHAND_SET.contains(*longhand) => EffectScopes::UNBOUNDED,
            FlexDirection | FlexWrap | FlexGrow | FlexShrink | JustifyContent | AlignContent | AlignItems
            | JustifyItems | GridColumns | GridRows | GridAreas | GridAutoFlow | GridAutoColumns | GridAutoRows
            | GridRow | GridRowEnd | GridColumn | GridColumnEnd | Order | RowGap | ColumnGap | ColumnCount
            | ColumnWidth | ListStyleType => EffectScopes::LAYOUT,
            BackgroundColor | BackgroundImage | BackgroundSize | BackgroundPosition | BorderImage | BoxShadow
            | BackdropFilter | Content => EffectScopes::SUBTREE | EffectScopes::COVER,
            _ => EffectScopes::SUBTREE | EffectScopes::UNBOUNDED,
        };
        self.longhands.iter().map(get_scopes).collect()
    }

    pub fn get_longhand_set(&self, is_right_to_left: bool) -> LonghandSet {
        self.longhand_sets[usize::from(is_right_to_left)]
    }

    pub fn parse(&self, text: &str, context: &ParseContext, is_right_to_left: bool) -> ParseResult<DeclaredValue> {
        match (self.grammar, CssWideKeyword::from_text(text)) {
            (Unsupported(_, NeutralValues::Never, _), _) => Ok(DeclaredValue::Unsupported),
            (_, Some(keyword)) => Ok(DeclaredValue::CssWideKeyword(keyword)),
            (Unsupported(_, neutral_values, _), _) if neutral_values.contains(text, context) => {
                // Aliases share the neutral values but not always the grammar.
                let is_valid = !self.name.starts_with('-') || validity::check_keyword(&self.name, text) != Some(false);
                value::require_valid(is_valid).map(|()| DeclaredValue::LonghandValues(LonghandValues::new()))
            }
            (Unsupported(..) | NoVisibilityEffect(_), _) => {
                value::require_valid(validity::check_keyword(&self.name, text) != Some(false))
                    .map(|()| DeclaredValue::Unsupported)
            }
            _ => {
                if validity::has_alias_specific_token(&self.name, text) {
                    context.mark_unvalidated();
                }
                self.parse_values(text, context, is_right_to_left).map(DeclaredValue::LonghandValues)
            }
        }
    }

    fn parse_values(&self, text: &str, context: &ParseContext, is_right_to_left: bool) -> ParseResult<LonghandValues> {
        value::parse_entire_text(text, |input| match self.grammar {
            Unsupported(..) | NoVisibilityEffect(_) => value::reject_value(),
            Custom(parse) => parse(input, context, self.longhands),
            SlashSeparated => parse_slash_separated(input, context, self.longhands),
            Sides => {
                let mut start_states = SmallVec::<_, 4>::new();
                let longhands = self
                    .longhands
                    .iter()
                    .map(|longhand| resolve_logical_side(*longhand, self.is_logical && is_right_to_left));
                let values = longhands.enumerate().map(|(index, longhand)| {
                    if index == 0 || !input.is_exhausted() {
                        start_states.push(input.state());
                        return longhand.parse(input, context);
                    }
                    let end_state = input.state();
                    input.reset(start_states.get(index.saturating_sub(2)).unwrap_or(&start_states[0]));
                    let repeated_value = longhand.parse(input, context);
                    input.reset(&end_state);
                    repeated_value
                });
                values.collect()
            }
        })
    }
}
