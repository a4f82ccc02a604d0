//! The `secrets` stage.

use std::ops::Range;

use clearwell_types::{Label, Refusal, Report, Text};
use schemars::JsonSchema;
use serde::Deserialize;

use super::chars::has_overlap;
use super::credentials::{SECRET_PLACEHOLDER, Secret, find_secrets, iter_format_ids};
use super::{Action, Stage, encoded};
use crate::config::format_unknown_name_error;
use crate::context::Context;
use crate::document::Document;

/// Formats that ordinary pages contain in attributes, for maps and signed image URLs. They are not reported in text
/// that was already removed as hidden.
const CLIENT_SIDE_FORMAT_IDS: [&str; 3] = ["google-api-key", "json-web-token", "aws-access-key"];

/// Removes: credentials in known formats, such as API keys, private keys, signed tokens and passwords in URLs.
/// Why: a prompt injection can make an agent disclose a credential that it has read.
/// Keeps: hashes, ids, variable names, and placeholders such as `ghp_xxxxxxxx…`.
/// Misses: passwords, and keys without a recognizable format.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Secrets {
    /// Whether to replace credentials with a placeholder, or only to label the record.
    action: Action,
    /// Credential types to ignore, by finding code.
    #[schemars(with = "Vec<String>")]
    disable: Vec<FormatId>,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
struct FormatId(String);

impl TryFrom<String> for FormatId {
    type Error = String;

    fn try_from(id: String) -> Result<Self, String> {
        if iter_format_ids().any(|known_id| known_id == id) {
            Ok(Self(id))
        } else {
            Err(format_unknown_name_error("credential", &id, iter_format_ids()))
        }
    }
}

impl Stage for Secrets {
    fn apply(&self, document: &mut Document, _: &Context) -> Result<(), Refusal> {
        let report = &mut document.report;
        let concealed_text = std::mem::take(&mut report.concealed_text);
        self.report_secrets(&concealed_text, &CLIENT_SIDE_FORMAT_IDS, report);
        report.concealed_text = concealed_text;
        document.each_text(|text, report| {
            let mut secret_ranges = self.report_secrets(text, &[], report);
            secret_ranges.extend(self.report_encoded_secrets(text, &secret_ranges, report));
            if self.action == Action::Remove {
                secret_ranges.sort_unstable_by_key(|range| range.start);
                text.replace(secret_ranges.into_iter().map(|range| (range, SECRET_PLACEHOLDER)));
            }
            Ok(())
        })
    }
}

impl Secrets {
    /// Reports the credentials in `text`, except those whose format is in `ignored_ids`, and returns their ranges.
    fn report_secrets(&self, text: &str, ignored_ids: &[&str], report: &mut Report) -> Vec<Range<usize>> {
        let is_format_enabled = |secret: &Secret| {
            !ignored_ids.contains(&secret.format_id) && self.disable.iter().all(|id| id.0 != secret.format_id)
        };
        let secrets = find_secrets(text).into_iter().filter(is_format_enabled);
        let report_secret = |Secret { range, format_id, .. }| {
            report.add_label(Label::SECRET);
            report.find(format_id, &text[range.clone()]);
            range
        };
        secrets.map(report_secret).collect()
    }

    /// Reports the credentials in the encoded runs that remain in `text`, and returns the ranges of those runs. Skips
    /// runs that overlap `secret_ranges`.
    fn report_encoded_secrets(
        &self,
        text: &Text,
        secret_ranges: &[Range<usize>],
        report: &mut Report,
    ) -> Vec<Range<usize>> {
        let mut matched_ranges = Vec::new();
        for run in encoded::find_kept_runs(text) {
            if !has_overlap(secret_ranges, &run.range) && !self.report_secrets(&run.payload, &[], report).is_empty() {
                report.add_label(Label::ENCODED_TEXT);
                matched_ranges.push(run.range);
            }
        }
        matched_ranges
    }
}
