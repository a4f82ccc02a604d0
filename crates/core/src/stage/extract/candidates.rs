//! Finds the candidate values of a field.

use clearwell_html::is_valid_selector;
use clearwell_types::{Budget, ContentTree, Projection, Refusal, SelectorMatches, SelectorQuery, SpanRole, Text};
use regex::Regex;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use url::Url;

use super::FieldOptions;
use crate::context::Context;
use crate::document::{Document, Field, Part};
use crate::render::render_plain_text;

/// The cost of rendering a matched element, for each node in its subtree and each byte of output. Matches can nest, so
/// the total is not linear in the input.
const STEPS_PER_RENDERED_NODE: usize = 16;
const STEPS_PER_RENDERED_BYTE: usize = 8;

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct CssSelector(String);

impl TryFrom<String> for CssSelector {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        is_valid_selector(&text)
            .then_some(Self(text))
            .ok_or("invalid CSS selector; expected a selector such as \"h1.title\"")
    }
}

pub type JsonPath = serde_json_path::JsonPath;

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(pub Regex);

impl TryFrom<String> for Pattern {
    type Error = regex::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Regex::new(&text).map(Self)
    }
}

impl Pattern {
    /// Deserializes a pattern and anchors it, so that it must match an entire value.
    pub fn deserialize_anchored_pattern<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Self>, D::Error> {
        let Self(regex) = Self::deserialize(deserializer)?;
        Self::try_from(format!("^(?:{regex})$")).map(Some).map_err(serde::de::Error::custom)
    }
}

impl FieldOptions {
    /// Returns the query that an engine must evaluate for this field, if it has a CSS selector.
    pub(super) fn build_selector_query(&self) -> Option<SelectorQuery> {
        let CssSelector(selector) = self.css.as_ref()?;
        let projection = self.attribute.clone().map_or(Projection::Nodes, |name| Projection::AttributeValues {
            name,
            max_count: self.get_max_match_count(),
        });
        Some(SelectorQuery { selector: selector.clone(), projection })
    }

    /// `regex` may reject any number of selector matches, so with it the limit applies only to the regex's matches.
    fn get_max_match_count(&self) -> usize {
        if self.regex.is_some() { usize::MAX } else { self.get_max_value_count() }
    }

    /// Returns the candidate values, and the base URL for resolving relative URLs.
    pub(super) fn find_candidates(
        &self,
        document: &Document,
        context: &Context,
    ) -> Result<(Vec<Text>, Option<Url>), Refusal> {
        let Document { parts, data, fields, headers, .. } = document;
        let max_count = self.get_max_value_count();
        let (mut candidates, mut base_url) = (Vec::new(), context.item.parse_url());
        if let Some(path) = &self.json {
            let build_field_map =
                || Field::Map(fields.iter().map(|(name, field)| (Text::from_plain(&**name), field.clone())).collect());
            let json = data.clone().unwrap_or_else(build_field_map).into_json();
            let nodes = path
                .query(&json)
                .into_iter()
                .flat_map(|node| node.as_array().map_or(std::slice::from_ref(node), Vec::as_slice));
            candidates.extend(nodes.filter_map(|node| match node {
                Value::String(string) => Some(Text::from_plain(string)),
                Value::Number(_) | Value::Bool(_) => Some(Text::from_plain(node.to_string())),
                _ => None,
            }));
        } else if let Some(name) = &self.header {
            candidates.extend(
                headers
                    .iter()
                    .filter(|(header_name, _)| header_name.eq_ignore_ascii_case(name))
                    .map(|(_, value)| to_concealed_text(value)),
            );
        } else {
            let query = self.build_selector_query();
            for part in parts {
                match (part, &query) {
                    (Part::Tree(tree), Some(query)) => {
                        candidates.extend(collect_matches(tree, query, self.get_max_match_count(), &context.budget)?)
                    }
                    (Part::Tree(tree), None) => candidates.push(render_plain_text(tree, ContentTree::ROOT)),
                    (Part::Text(text), None) => candidates.push(strip_concealed_spans(text)),
                    (Part::Text(_) | Part::Opaque { .. }, _) => {}
                }
                if let Part::Tree(tree) = part {
                    base_url = tree.get_metadata().base_url.clone().or(base_url);
                }
            }
            data.iter()
                .filter(|_| self.css.is_none())
                .for_each(|data| data.for_each_text(&mut |text| candidates.push(strip_concealed_spans(text))));
        }
        if let Some(Pattern(regex)) = &self.regex {
            let is_concealed_source = self.attribute.is_some() || self.header.is_some();
            let matches = candidates
                .iter()
                .flat_map(|text| regex.captures_iter(text))
                .filter_map(|captures| captures.get(1).or(captures.get(0)));
            candidates = matches
                .take(max_count)
                .map(|regex_match| {
                    if is_concealed_source {
                        to_concealed_text(regex_match.as_str())
                    } else {
                        Text::from_plain(regex_match.as_str())
                    }
                })
                .collect();
        }
        candidates.truncate(max_count);
        Ok((candidates, base_url))
    }
}

/// Returns the attribute values that match `query` in `tree`, or the non-empty visible text of up to `max_count`
/// matching elements.
fn collect_matches(
    tree: &ContentTree,
    query: &SelectorQuery,
    max_count: usize,
    budget: &Budget,
) -> Result<Vec<Text>, Refusal> {
    let render_match = |&id| {
        let text = render_plain_text(tree, id);
        let step_count =
            STEPS_PER_RENDERED_NODE * tree.get_subtree_range(id).len() + STEPS_PER_RENDERED_BYTE * text.len();
        budget.consume_steps(step_count).map(|()| Some(text).filter(|text| !text.is_empty())).transpose()
    };
    match tree.get_selector_matches(query) {
        Some(SelectorMatches::Nodes(node_ids)) => node_ids.iter().filter_map(render_match).take(max_count).collect(),
        Some(SelectorMatches::AttributeValues(values)) => {
            Ok(values.iter().map(|value| to_concealed_text(value)).collect())
        }
        Some(SelectorMatches::TooComplex) => Err(Refusal::TooComplex),
        None => Ok(Vec::new()),
    }
}

fn to_concealed_text(value: &str) -> Text {
    let mut text = Text::default();
    text.push_with_role(value, SpanRole::Concealed);
    text
}

fn strip_concealed_spans(text: &Text) -> Text {
    let mut text = text.clone();
    text.replace(text.get_ranges(SpanRole::Concealed).into_iter().map(|range| (range, " ")));
    text
}
