//! Field types and value validation.

use std::num::NonZeroUsize;
use std::sync::LazyLock;

use chrono::{NaiveDate, SecondsFormat};
use clearwell_types::{SpanRole, Text, parse_date, resolve_link};
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::FieldOptions;
use crate::document::Field;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum FieldType {
    /// Any text.
    #[default]
    String,
    /// An integer, optionally with commas as thousands separators.
    Integer,
    /// A decimal number, optionally with commas as thousands separators.
    Number,
    /// `true`, `yes`, `on` or `1`; or `false`, `no`, `off` or `0`.
    Boolean,
    /// A date or a timestamp, returned in ISO 8601 format.
    Date,
    /// An `http` or `https` URL, resolved to an absolute URL.
    Url,
    /// An email address without a display name.
    Email,
    /// A semantic version, without any leading `v`.
    Semver,
    /// One of `values`.
    Enum,
    /// A text that matches `pattern`.
    Pattern,
}

/// The default of `max_bytes`.
const DEFAULT_MAX_BYTES: usize = 1024;
/// A smaller year results from parsing a day or a month as the year.
const MIN_YEAR: i32 = 1000;

static GROUPED_NUMBER_REGEX: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^[+-]?[0-9]{1,3}(,[0-9]{3})+(\.[0-9]+)?$").expect("the pattern is valid"));
static EMAIL_REGEX: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^[A-Za-z0-9._%+'-]{1,64}@([A-Za-z0-9-]{1,63}\.)+[A-Za-z][A-Za-z0-9-]{1,62}$")
        .expect("the pattern is valid")
});

impl FieldOptions {
    /// Parses `candidate`, or returns `None` if it fails the field's type or size check. A value that could contain
    /// words remains a `Field::Text`, so that later stages scan it.
    pub(super) fn parse_value(&self, candidate: &Text, base_url: Option<&Url>) -> Option<Field> {
        let text = candidate.trim();
        if text.is_empty() || text.len() > self.max_bytes.map_or(DEFAULT_MAX_BYTES, NonZeroUsize::get) {
            return None;
        }
        let to_verbatim_field = |value: Value| Some(Field::Verbatim(value));
        let to_text_field = |value: &str| {
            let mut value = Text::from_plain(value);
            if !candidate.get_ranges(SpanRole::Concealed).is_empty() {
                value.mark_span(0..value.len(), SpanRole::Concealed);
            }
            Some(Field::Text(value))
        };
        let normalize_number =
            || if GROUPED_NUMBER_REGEX.is_match(text) { text.replace(',', "") } else { text.replace('−', "-") };
        let matches_any_word = |words: [&str; 4]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
        match self.kind {
            FieldType::String => {
                let (mut trimmed_text, start) = (candidate.clone(), candidate.len() - candidate.trim_start().len());
                trimmed_text.retain_range(start..start + text.len());
                Some(Field::Text(trimmed_text))
            }
            FieldType::Integer => to_verbatim_field(normalize_number().parse::<i64>().ok()?.into()),
            FieldType::Number => {
                to_verbatim_field(serde_json::Number::from_f64(normalize_number().parse().ok()?)?.into())
            }
            FieldType::Boolean if matches_any_word(["true", "yes", "on", "1"]) => to_verbatim_field(true.into()),
            FieldType::Boolean if matches_any_word(["false", "no", "off", "0"]) => to_verbatim_field(false.into()),
            FieldType::Boolean => None,
            FieldType::Date => to_verbatim_field(normalize_date(text)?.into()),
            FieldType::Url => {
                let url = Url::options()
                    .base_url(base_url)
                    .parse(text)
                    .ok()
                    .filter(|_| !text.contains(char::is_whitespace))?;
                resolve_link(url.as_str(), None).filter(|_| url.scheme() != "mailto").map(Field::Text)
            }
            FieldType::Email => {
                to_text_field(Some(text.trim_start_matches("mailto:")).filter(|address| EMAIL_REGEX.is_match(address))?)
            }
            FieldType::Semver => {
                to_text_field(&semver::Version::parse(text.strip_prefix(['v', 'V']).unwrap_or(text)).ok()?.to_string())
            }
            FieldType::Enum => to_verbatim_field(
                self.values.iter().find(|value| value.to_lowercase() == text.to_lowercase())?.as_str().into(),
            ),
            FieldType::Pattern => to_text_field(self.pattern.as_ref()?.0.is_match(text).then_some(text)?),
        }
    }
}

fn normalize_date(text: &str) -> Option<String> {
    // An all-numeric date is accepted only with the year first: 03/04 is March or April, depending on the locale.
    let formats = ["%Y-%m-%d", "%Y/%m/%d", "%B %d, %Y", "%B %d %Y", "%d %B %Y"];
    let date = formats
        .iter()
        .filter_map(|format| NaiveDate::parse_from_str(text, format).ok())
        .find(|date| chrono::Datelike::year(date) >= MIN_YEAR);
    let parse_timestamp = || {
        parse_date(text)
            .filter(|_| text.contains(':'))
            .map(|timestamp| timestamp.to_rfc3339_opts(SecondsFormat::Secs, true))
    };
    date.map(|date| date.to_string()).or_else(parse_timestamp)
}
