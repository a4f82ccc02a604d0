//! The `unicode` stage.

mod class;
mod escape;
mod invisible;
mod marks;
mod payload;
mod terminal;

use class::CharClass;
use clearwell_types::{Finding, Label, Refusal, Report, Text};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Action, Phase, Stage};
use crate::context::Context;
use crate::document::Document;

/// One removal can expose another match, such as two short runs of combining marks separated by a zero-width space.
const MAX_PASSES: usize = 8;
/// The UTF-8 length of two zero-width characters. A longer run is considered deliberate.
const MAX_INCIDENTAL_RUN_BYTES: usize = 6;

/// Removes: tag characters, bidirectional controls, zero-width and other ignorable characters, invalid variation
/// selectors, excessive combining marks, control codes, and terminal escape sequences with the text that they hide.
/// Why: a model reads all of these, but none is visible to a user.
/// Keeps: emoji, variation sequences, and single joiners and direction marks adjacent to scripts that use them.
/// Misses: a covert channel of a few bits per line, in the positions of such legitimate characters.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Unicode {
    /// Whether to remove matches, or only to label the record.
    action: Action,
    /// Normalize text outside code to NFC. On by default.
    normalize: bool,
    /// Preserve carriage returns and form feeds that end a line. By default each becomes a line feed.
    keep_line_ends: bool,
    /// Only label a text that contains no smuggled content, just a byte order mark, isolated invisible characters or
    /// color escape sequences. For files that an agent writes back. Off by default.
    keep_strays: bool,
}

impl Default for Unicode {
    fn default() -> Self {
        Self { action: Action::Remove, normalize: true, keep_line_ends: false, keep_strays: false }
    }
}

impl Stage for Unicode {
    fn apply(&self, document: &mut Document, context: &Context) -> Result<(), Refusal> {
        document.each_text(|text, report| match class::classify_text(text) {
            CharClass::PLAIN => Ok(()),
            text_class
                if self.action == Action::Flag
                    || self.keep_strays && !self.has_smuggled_content(text, text_class, context)? =>
            {
                self.sanitize_text(&mut text.clone(), text_class, report, context)
            }
            text_class => self.sanitize_text(text, text_class, report, context),
        })
    }

    fn get_phase(&self) -> Phase {
        Phase::Normalize
    }
}

impl Unicode {
    /// Returns whether sanitizing `text` would remove more than the incidental characters that ordinary files contain.
    fn has_smuggled_content(&self, text: &Text, text_class: CharClass, context: &Context) -> Result<bool, Refusal> {
        let mut dry_run_report = Report::default();
        self.sanitize_text(&mut text.clone(), text_class, &mut dry_run_report, context)?;
        let is_incidental_finding = |finding: &Finding| match &*finding.code {
            "tag-characters" | "combining-flood" => false,
            "zero-width" | "variation-selectors" => finding.bytes <= finding.count * MAX_INCIDENTAL_RUN_BYTES,
            _ => true,
        };
        Ok(dry_run_report.has_label(Label::BIDI_CONTROL)
            || !dry_run_report.concealed_text.trim().is_empty()
            || !dry_run_report.findings.iter().all(is_incidental_finding))
    }

    fn sanitize_text(
        &self,
        text: &mut Text,
        mut text_class: CharClass,
        report: &mut Report,
        context: &Context,
    ) -> Result<(), Refusal> {
        if text_class.has_any_flag(CharClass::CONTROL) {
            terminal::sanitize_text(text, self.keep_line_ends, report, &context.budget)?;
            text_class = class::classify_text(text);
        } else if text_class.has_any_flag(CharClass::CRLF) && !self.keep_line_ends {
            text.normalize_line_endings();
        }
        for _ in 0..MAX_PASSES {
            let has_text_changed = text_class.has_any_flag(CharClass::INVISIBLE)
                && invisible::remove_nonfunctional_characters(text, report)
                || text_class.has_any_flag(CharClass::COMBINING_MARK) && marks::remove_excess_marks(text, report)
                || text_class.has_any_flag(CharClass::NFC_UNSTABLE) && self.normalize && marks::normalize_nfc(text);
            if !has_text_changed {
                return Ok(());
            }
            text_class = class::classify_text(text);
        }
        Err(Refusal::TooComplex)
    }
}

/// Decodes the payloads of the invisible characters in `text`, which is never emitted and therefore not sanitized.
pub(super) fn decode_invisible_payloads(text: &str) -> Vec<String> {
    let (mut decoder, mut offset) = (payload::PayloadDecoder::default(), 0);
    while let Some(run) = class::find_next_run(text, offset, CharClass::INVISIBLE) {
        offset = run.end;
        decoder.push_run(&text[run]);
    }
    decoder.into_payloads()
}
