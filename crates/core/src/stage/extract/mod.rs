mod candidates;
mod value;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use candidates::{CssSelector, JsonPath, Pattern};
use clearwell_types::{Refusal, SelectorQuery, Text};
use schemars::JsonSchema;
use serde::Deserialize;
use value::FieldType;

use super::{Phase, Stage};
use crate::context::Context;
use crate::document::{Document, Field};

/// The default of `max_items`.
const DEFAULT_MAX_ITEMS: usize = 100;

/// Adds: named, typed fields, extracted from the visible content.
/// Why: an agent that needs a version number should receive only that value, and no text that could instruct it.
/// Leaves out: a value that fails its type or size check. If the field is required, the record is an error.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Extract {
    /// Emit only these fields: no text, and no default fields.
    #[serde(rename = "only")]
    should_output_fields_only: bool,
    /// The field definitions, by name.
    #[schemars(with = "BTreeMap<String, FieldOptions>")]
    fields: BTreeMap<String, FieldSpec>,
}

/// The validated options of one field.
#[derive(Debug, Deserialize)]
#[serde(try_from = "FieldOptions")]
struct FieldSpec(FieldOptions);

/// One field. It takes one of `css`, `json` and `header`, or `regex`, or one of those three together with `regex`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Field")]
struct FieldOptions {
    /// A CSS selector. The value is the visible text of the matching element.
    #[schemars(with = "Option<String>")]
    css: Option<CssSelector>,
    /// With `css`: extract this attribute instead of the text, even from a hidden element.
    attribute: Option<String>,
    /// A JSONPath query (RFC 9535) on a JSON body, or otherwise on the entry's fields.
    #[schemars(with = "Option<String>")]
    json: Option<JsonPath>,
    /// The name of a mail header.
    header: Option<String>,
    /// A regular expression, applied to the result of `css`, `json` or `header`, or otherwise to the visible text. The
    /// value is its first capture group, or the entire match.
    #[schemars(with = "Option<String>")]
    regex: Option<Pattern>,
    /// The type of the value.
    #[serde(default, rename = "type")]
    kind: FieldType,
    /// The values that an `enum` allows, compared case-insensitively.
    #[serde(default)]
    values: Vec<String>,
    /// The regular expression that the entire value of a `pattern` field must match.
    #[schemars(with = "Option<String>")]
    #[serde(default, deserialize_with = "Pattern::deserialize_anchored_pattern")]
    pattern: Option<Pattern>,
    /// Return every valid value as a list, instead of only the first value.
    #[serde(default, rename = "list")]
    is_list: bool,
    /// Make the record an error if there is no valid value.
    #[serde(default, rename = "required")]
    is_required: bool,
    /// The maximum size of one value in bytes; 1,024 by default.
    max_bytes: Option<NonZeroUsize>,
    /// The maximum number of values in a list; 100 by default.
    max_items: Option<NonZeroUsize>,
}

impl TryFrom<FieldOptions> for FieldSpec {
    type Error = &'static str;

    fn try_from(options: FieldOptions) -> Result<Self, Self::Error> {
        let sources = [options.css.is_some(), options.json.is_some(), options.header.is_some()];
        Err(match sources.into_iter().filter(|&is_source_set| is_source_set).count() {
            0 if options.regex.is_none() => "the field has no source: add `css`, `json`, `header` or `regex`",
            2.. => "the field has multiple sources: keep only one of `css`, `json` and `header`",
            _ if options.attribute.is_some() && options.css.is_none() => "`attribute` requires `css`",
            _ if (options.kind == FieldType::Enum) == options.values.is_empty() => {
                "`type = \"enum\"` and `values` must be set together"
            }
            _ if (options.kind == FieldType::Pattern) != options.pattern.is_some() => {
                "`type = \"pattern\"` and `pattern` must be set together"
            }
            _ => return Ok(Self(options)),
        })
    }
}

impl Stage for Extract {
    fn apply(&self, document: &mut Document, context: &Context) -> Result<(), Refusal> {
        let mut fields = Vec::new();
        for (name, FieldSpec(options)) in &self.fields {
            fields.extend(options.extract_field(document, context)?.map(|field| (name.clone(), field)));
        }
        if self.should_output_fields_only {
            (document.parts, document.text, document.data) = (Vec::new(), Text::default(), None);
            document.fields.clear();
        }
        fields.into_iter().for_each(|(name, field)| document.set_field(name, field));
        Ok(())
    }

    fn get_phase(&self) -> Phase {
        Phase::Select
    }

    fn build_selector_queries(&self) -> Vec<SelectorQuery> {
        self.fields.values().filter_map(|FieldSpec(options)| options.build_selector_query()).collect()
    }
}

impl FieldOptions {
    fn get_max_value_count(&self) -> usize {
        if self.is_list { self.max_items.map_or(DEFAULT_MAX_ITEMS, NonZeroUsize::get) } else { 1 }
    }

    fn extract_field(&self, document: &mut Document, context: &Context) -> Result<Option<Field>, Refusal> {
        let (candidates, base_url) = self.find_candidates(document, context)?;
        let is_field_missing = candidates.is_empty();
        let mut values = Vec::new();
        for text in candidates {
            match self.parse_value(&text, base_url.as_ref()) {
                Some(value) => values.push(value),
                None => document.report.find("invalid-field", &text),
            }
        }
        match values.is_empty() {
            true if self.is_required => {
                Err(if is_field_missing { Refusal::FieldMissing } else { Refusal::FieldInvalid })
            }
            false if self.is_list => Ok(Some(Field::List(values))),
            _ => Ok(values.pop()),
        }
    }
}
