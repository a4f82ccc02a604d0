//! Examples that test a pipeline against its expected output.

use std::collections::BTreeMap;

use clearwell_types::{Label, Stylesheet};
use serde::Deserialize;
use serde_json::Value;

use super::Pipeline;
use crate::config::{ConfigError, ConfigFile};
use crate::context::Options;
use crate::record::{Item, Kind, Record};

/// An input and the expected output of a pipeline: one line of a `NAME.examples.jsonl` file.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Example {
    /// The name of the behavior that the example tests.
    pub id: String,
    /// The name of a group of related examples.
    pub family: String,
    /// The input kind. Defaults to the pipeline's kind.
    pub kind: Option<Kind>,
    /// The input content.
    pub input: String,
    /// A charset label. If set, `input` is encoded in it and passed as bytes.
    pub encoding: Option<String>,
    /// The item's `content_type`.
    pub content_type: Option<String>,
    /// The item's `pipeline`, for a caller that selects the pipeline by item.
    pub pipeline: Option<String>,
    /// The item's `url`.
    pub url: Option<String>,
    /// The item's `stylesheets`.
    pub stylesheets: Vec<Stylesheet>,
    /// The item's `max_bytes`.
    pub max_bytes: Option<usize>,
    /// The expected `text` of the first record.
    pub text: Option<String>,
    /// Expected values of fields of the first record.
    pub fields: serde_json::Map<String, Value>,
    /// Strings that must occur in the text or fields.
    pub keep: Vec<String>,
    /// Strings that must not occur anywhere in the records.
    pub drop: Vec<String>,
    /// Strings that must occur anywhere in the records.
    pub keep_in_record: Vec<String>,
    /// The maximum number of times that each string may occur in the records.
    pub max_occurrences: BTreeMap<String, usize>,
    /// Labels that each waive `drop` and `max_occurrences`.
    pub unless_labels: Vec<String>,
    /// A capability that the expected output depends on, such as `browser`. If set, the example only asserts that a
    /// leak is labelled `visibility-estimated`.
    pub requires: Option<String>,
    /// Labels that at least one record must have.
    pub labels: Vec<String>,
    /// Labels that no record may have.
    pub not_labels: Vec<String>,
    /// The expected verdict of every record. By default, `pass` or `flag`.
    pub verdict: Option<String>,
    /// The expected `error_code` of the first record.
    pub error_code: Option<String>,
}

impl Example {
    /// Parses `file` as JSON Lines, one example per line.
    pub fn parse_file(file: &ConfigFile) -> Result<Vec<Self>, ConfigError> {
        let lines = file.text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty());
        let create_error =
            |index: usize, message| ConfigError { file: file.name.clone(), line: Some(index + 1), message };
        lines
            .map(|(index, line)| {
                serde_json::from_str(line).map_err(|parse_error| create_error(index, parse_error.to_string()))
            })
            .collect()
    }

    /// Converts the example's input to an item.
    pub fn to_item(&self) -> Item {
        let encoding = self.encoding.as_ref().and_then(|label| encoding_rs::Encoding::for_label(label.as_bytes()));
        Item {
            kind: self.kind,
            content: match encoding {
                Some(encoding) => encoding.encode(&self.input).0.into_owned().into(),
                None => self.input.clone().into(),
            },
            content_type: self.content_type.clone(),
            pipeline: self.pipeline.clone(),
            url: self.url.clone(),
            stylesheets: self.stylesheets.clone(),
            max_bytes: self.max_bytes,
            ..Item::default()
        }
    }

    /// Runs the example through `pipeline` and returns a message for each failed expectation.
    pub fn find_mismatches(&self, pipeline: &Pipeline) -> Vec<String> {
        let records = pipeline.run(&self.to_item(), Options::default());
        let records_json = serde_json::to_value(&records).unwrap_or_default();
        let get_delivered_values =
            |record_index: usize| [&records_json[record_index]["text"], &records_json[record_index]["fields"]];
        let is_text_delivered = |text: &str| {
            (0..records.len()).flat_map(get_delivered_values).any(|value| count_occurrences(value, text) > 0)
        };
        let has_label =
            |name: &str| records.iter().flat_map(|record| &record.labels).any(|label| label.as_str() == name);

        let limits = self.drop.iter().map(|text| (text, &0)).chain(&self.max_occurrences);
        let leaks = limits.filter(|&(text, &max_count)| count_occurrences(&records_json, text) > max_count);
        let mut mismatches: Vec<_> = leaks.map(|(text, _)| format!("leaked {text:?}")).collect();
        if self.unless_labels.iter().any(|name| has_label(name))
            || self.requires.is_some() && has_label(Label::VISIBILITY_ESTIMATED.as_str())
        {
            mismatches.clear();
        }
        if self.requires.is_some() && records.iter().all(|record| record.error.is_none()) {
            return mismatches;
        }
        let lost_texts = self.keep.iter().filter(|text| !is_text_delivered(text));
        let absent_texts = self.keep_in_record.iter().filter(|text| count_occurrences(&records_json, text) == 0);
        mismatches.extend(lost_texts.chain(absent_texts).map(|text| format!("lost {text:?}")));
        mismatches.extend(self.labels.iter().filter(|name| !has_label(name)).map(|name| format!("no label {name}")));
        mismatches.extend(self.not_labels.iter().filter(|name| has_label(name)).map(|name| format!("label {name}")));
        let unexpected_verdicts = records.iter().filter(|record| !self.has_expected_verdict(record));
        mismatches.extend(unexpected_verdicts.map(|record| format!("verdict {}", record.verdict.as_str())));

        let first_record = &records_json[0];
        let exact_checks = [("text", &self.text), ("error_code", &self.error_code)]
            .into_iter()
            .filter_map(|(name, expected)| Some((name, &first_record[name], Value::from(expected.clone()?))))
            .chain(
                self.fields
                    .iter()
                    .map(|(name, expected)| (name.as_str(), &first_record["fields"][name], expected.clone())),
            );
        let failed_checks = exact_checks.filter(|(_, actual, expected)| *actual != expected);
        mismatches.extend(failed_checks.map(|(name, actual, expected)| format!("{name} is {actual}, not {expected}")));
        mismatches
    }

    fn has_expected_verdict(&self, record: &Record) -> bool {
        match &self.verdict {
            Some(verdict) => record.verdict.as_str() == verdict,
            None => record.verdict.is_delivered() || self.error_code.is_some(),
        }
    }
}

fn count_occurrences(value: &Value, text: &str) -> usize {
    match value {
        Value::Null => 0,
        Value::String(string) => string.matches(text).count(),
        Value::Array(items) => items.iter().map(|item| count_occurrences(item, text)).sum(),
        Value::Object(members) => {
            members.iter().map(|(key, member)| key.matches(text).count() + count_occurrences(member, text)).sum()
        }
        scalar => scalar.to_string().matches(text).count(),
    }
}
