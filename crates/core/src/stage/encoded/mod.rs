//! The `encoded` stage.

mod escapes;
mod plaintext;
mod radix;
mod run;

use std::ops::Range;

use clearwell_types::{Label, Refusal, Report, SpanRole, Text};
use run::{ContentKind, EncodedRun, MIN_RUN_BYTES, TEXT_PLACEHOLDER};
use schemars::JsonSchema;
use serde::Deserialize;

use super::chars::{complement_ranges, find_run_end, has_overlap};
use super::{Action, Phase, Stage, credentials, unicode};
use crate::context::Context;
use crate::document::Document;

/// The maximum number of nested encodings to decode. A run at this depth is a `ContentKind::Message`.
const MAX_DECODING_DEPTH: usize = 8;

/// Removes: base64, base32, hex, binary, percent-encoded and escaped runs that decode to a message, and large binary
/// blobs.
/// Why: a model can decode them while reading, but a user cannot.
/// Keeps: hashes; also ids, URLs and runs in code, unless `secrets` or `injection` matches their decoded text.
/// Misses: ciphers, compressed text, and runs shorter than 16 characters.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Encoded {
    /// Whether to replace runs with a placeholder, or only to label the record.
    action: Action,
    /// The minimum length at which a run of binary data is replaced; 384 by default, which exceeds any hash or common
    /// signature.
    min_blob_bytes: usize,
}

impl Default for Encoded {
    fn default() -> Self {
        Self { action: Action::Remove, min_blob_bytes: 384 }
    }
}

impl Stage for Encoded {
    fn apply(&self, document: &mut Document, _: &Context) -> Result<(), Refusal> {
        let report = &mut document.report;
        if !report.concealed_text.is_empty() {
            let decoded_payloads = find_runs(&report.concealed_text).into_iter().map(|run| run.payload);
            let payloads: Vec<_> =
                decoded_payloads.chain(decode_invisible_payloads(&report.concealed_text, 1)).collect();
            payloads.iter().for_each(|payload| report.append_hidden_text(payload));
        }
        document.each_text(|text, report| {
            let runs = find_runs(text);
            if !runs.is_empty() {
                self.replace_runs(runs, text, report);
            }
            Ok(())
        })
    }

    fn get_phase(&self) -> Phase {
        Phase::Decode
    }
}

impl Encoded {
    fn replace_runs(&self, mut runs: Vec<EncodedRun>, text: &mut Text, report: &mut Report) {
        // Tokens and private keys are left for the `secrets` stage to report.
        let credential_ranges: Vec<_> =
            credentials::find_secrets(text).into_iter().map(|secret| secret.range_with_prefix).collect();
        if !credential_ranges.is_empty() {
            runs = find_runs_in_spans(text, complement_ranges(&credential_ranges, text.len())).collect();
        }
        let (code_ranges, url_ranges) = (text.get_ranges(SpanRole::Code), find_url_ranges(text));
        let mut edits = Vec::new();
        for run in runs {
            let should_remove = match run.content_kind {
                ContentKind::Message => true,
                ContentKind::Identifier => false,
                ContentKind::Binary => {
                    run.range.len() >= self.min_blob_bytes || text[..run.range.start].ends_with(";base64,")
                }
            };
            if should_remove && !has_overlap(&code_ranges, &run.range) && !has_overlap(&url_ranges, &run.range) {
                report.add_label(Label::ENCODED_TEXT);
                report.find(run.encoding, &text[run.range.clone()]);
                report.annotate_last_note(|note| note.reason = format!("decodes to: {}", run.payload));
                report.append_hidden_text(&run.payload);
                edits.push((run.range.clone(), run.get_placeholder()));
            } else if !run.payload.is_empty() {
                text.mark_span(run.range, SpanRole::Encoded);
            }
        }
        if self.action == Action::Remove {
            text.replace(edits);
        }
    }
}

/// Returns the ranges of the URLs in `text`, each starting at the colon after its scheme.
fn find_url_ranges(text: &str) -> Vec<Range<usize>> {
    let mut url_ranges: Vec<Range<usize>> = Vec::new();
    for offset in memchr::memchr_iter(b':', text.as_bytes()) {
        let is_scheme = text[offset..].starts_with("://") || text[..offset].ends_with("mailto");
        if is_scheme && url_ranges.last().is_none_or(|previous_range| previous_range.end <= offset) {
            let find_url_end =
                |offset| find_run_end(text, offset, |c| c.is_ascii_graphic() && !matches!(c, '"' | '<' | '>' | '`'));
            let mut end = find_url_end(offset);
            // A URL that was sanitized earlier continues after a placeholder.
            while let Some(placeholder) = [TEXT_PLACEHOLDER, credentials::SECRET_PLACEHOLDER]
                .into_iter()
                .find(|candidate| text[end..].starts_with(candidate))
            {
                end = find_url_end(end + placeholder.len());
            }
            url_ranges.push(offset..end);
        }
    }
    url_ranges
}

/// Returns the runs that this stage kept in `text`, so that a detector can remove those whose payload it matches.
pub(super) fn find_kept_runs(text: &Text) -> impl Iterator<Item = EncodedRun> {
    find_runs_in_spans(text, text.get_ranges(SpanRole::Encoded))
}

fn find_runs_in_spans(text: &str, spans: Vec<Range<usize>>) -> impl Iterator<Item = EncodedRun> {
    spans.into_iter().flat_map(|span| {
        let shift_range = move |run: EncodedRun| EncodedRun {
            range: span.start + run.range.start..span.start + run.range.end,
            ..run
        };
        find_runs(&text[span]).into_iter().map(shift_range)
    })
}

/// Returns the encoded runs of `text`, sorted and disjoint.
fn find_runs(text: &str) -> Vec<EncodedRun> {
    find_runs_at_depth(text, 1)
}

fn find_runs_at_depth(text: &str, depth: usize) -> Vec<EncodedRun> {
    let mut runs = Vec::new();
    if text.len() < MIN_RUN_BYTES {
        return runs;
    }
    radix::find_contiguous_runs(text, &mut runs);
    radix::find_separated_runs(text, &mut runs);
    escapes::find_escaped_runs(text, &mut runs);
    runs.sort_by_key(|run| (run.range.start, std::cmp::Reverse(run.range.end)));
    runs.dedup_by(|next_run, previous_run| {
        let has_run_overlap = next_run.range.start < previous_run.range.end;
        // A run nested in an escaped run is found again in the decoded payload.
        if has_run_overlap && next_run.range.end > previous_run.range.end {
            previous_run.range.end = next_run.range.end;
            previous_run.payload.extend(["\n\n", &next_run.payload]);
        }
        has_run_overlap
    });
    for run in &mut runs {
        if depth == MAX_DECODING_DEPTH {
            run.content_kind = ContentKind::Message;
            continue;
        }
        let nested_runs = find_runs_at_depth(&run.payload, depth + 1);
        let invisible_payloads = decode_invisible_payloads(&run.payload, depth);
        if run.content_kind == ContentKind::Identifier
            && nested_runs.iter().any(|nested_run| nested_run.content_kind == ContentKind::Message)
        {
            run.content_kind = ContentKind::Message;
        }
        for payload in nested_runs.into_iter().map(|nested_run| nested_run.payload).chain(invisible_payloads) {
            run.payload.extend(["\n\n", &payload]);
        }
    }
    runs
}

/// Decodes the invisible characters in `text`, which the `unicode` stage has not processed, and any encoded runs in
/// their payloads.
fn decode_invisible_payloads(text: &str, depth: usize) -> Vec<String> {
    let mut payloads = unicode::decode_invisible_payloads(text);
    let nested_runs: Vec<_> = payloads.iter().flat_map(|payload| find_runs_at_depth(payload, depth + 1)).collect();
    payloads.extend(nested_runs.into_iter().map(|run| run.payload));
    payloads
}
