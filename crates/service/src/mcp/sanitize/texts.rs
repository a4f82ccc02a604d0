//! Selects the pipeline and the handling for each kind of string in a message.

use clearwell_boundary::{ToolError, ToolOutputConfig, is_withheld};
use clearwell_core::{Item, Kind, Record, Verdict, detect_utf8_text};
use clearwell_types::Label;
use serde_json::{Value, json};

use super::state::{MessageSanitizer, SanitizeResult};

/// Descriptions have a separate limit: `--max-bytes` applies to results, and a tool needs its full description.
const MAX_DESCRIPTION_BYTES: usize = 64 << 10;
/// An alphanumeric word of at most this length cannot contain a sentence, payload or credential.
const MAX_WORD_BYTES: usize = 19;
/// Invisible bytes tolerated in an identifier as accidental: two characters.
const MAX_INCIDENTAL_INVISIBLE_BYTES: usize = 6;
const WITHHELD_PLACEHOLDER: &str = "[withheld by Clearwell]";

impl MessageSanitizer<'_> {
    /// Sanitizes content that the agent requested. It is delivered even if flagged, and a truncated remainder is cached
    /// for `read_more`.
    pub(super) fn sanitize_content(&mut self, text: &mut String, media_type: Option<&str>) -> SanitizeResult<()> {
        if text.trim_ascii().is_empty() {
            return Ok(());
        }
        let item = self.output_config.create_text_item(text, media_type);
        let (sanitized_text, next_offset) = self.sanitize_item(&item)?;
        self.is_file_text_modified |= self.output_config.is_local && next_offset.is_none() && sanitized_text != *text;
        *text = sanitized_text;
        if let Some(offset) = next_offset {
            let cursor = self.session.truncated_texts.insert_text(self.operation_name, item).format_cursor(offset);
            if !self.is_tool_call {
                *text = format!("{text}\n\n{}", self.format_truncation_notice(&cursor));
            }
            self.cursors.push(cursor);
        }
        Ok(())
    }

    /// Returns the sanitized text of `item` and, if it was truncated, the next offset.
    pub(super) fn sanitize_item(&mut self, item: &Item) -> SanitizeResult<(String, Option<usize>)> {
        let records = self.run_pipeline(item)?;
        let uses_envelope = self.session.uses_envelope && self.is_tool_call && !self.output_config.is_local;
        let next_offset = records.iter().filter_map(|record| record.next_offset).min();
        let render_record = |mut record: Record| match uses_envelope || is_withheld(&record) {
            true => {
                record.next_offset = None;
                record.to_prompt()
            }
            false => record.format_content(),
        };
        Ok((records.into_iter().map(render_record).collect::<Vec<_>>().join("\n\n"), next_offset))
    }

    /// Returns `false` if nothing remains of `value`.
    pub(super) fn sanitize_structured_content(&mut self, value: &mut Value) -> SanitizeResult<bool> {
        let output_config = if self.output_config.kind.is_none_or(|kind| kind == Kind::Tool) {
            &self.output_config
        } else {
            &self.get_metadata_config()
        };
        // Wrapped in an array, because a top-level string would be truncated to the length limit for titles.
        let mut wrapper = json!({ "structuredContent": [] });
        wrapper["structuredContent"] = Value::Array(vec![value.take()]);
        let (item, output_config) = (output_config.create_result_item(&wrapper), output_config.clone());
        let record = self.run_pipeline(&item)?.swap_remove(0);
        if record.has(Label::TRUNCATED) {
            self.truncated_structured_content =
                Some(output_config.create_item(Kind::Json, wrapper["structuredContent"][0].to_string().into()));
        }
        let sanitized_value = record.fields.get("structuredContent").and_then(|array| array.get(0));
        Ok(sanitized_value.map(|sanitized_value| *value = sanitized_value.clone()).is_some())
    }

    /// Clients decode and display blobs, so a textual blob is sanitized as text. Returns `false` if `base64_text` is not
    /// valid base64.
    pub(super) fn sanitize_blob(&mut self, base64_text: &mut String, media_type: Option<&str>) -> SanitizeResult<bool> {
        let Ok(bytes) = base64_simd::forgiving_decode_to_vec(base64_text.as_bytes()) else { return Ok(false) };
        let is_declared_text = media_type.is_some_and(|declared_type| {
            declared_type.to_ascii_lowercase().starts_with("text/") || Kind::from_content_type(declared_type).is_some()
        });
        let is_text = is_declared_text || detect_utf8_text(&bytes).is_some();
        let decoded_text = is_text.then(|| encoding_rs::UTF_8.decode(&bytes).0);
        let mut sanitized_text = decoded_text.as_deref().map(str::to_owned);
        match &mut sanitized_text {
            Some(text) => self.sanitize_content(text, media_type)?,
            None => self.add_label(Label::UNSCANNED),
        }
        // Always re-encoded, because forgiving base64 decoding also accepts a plain sentence with spaces.
        let modified_text = sanitized_text.filter(|text| Some(text.as_str()) != decoded_text.as_deref());
        *base64_text =
            base64_simd::STANDARD.encode_to_string(modified_text.as_ref().map_or(&bytes[..], String::as_bytes));
        Ok(true)
    }

    /// Sanitizes server metadata. No user reviews it and it cannot carry a label, so a suspected injection causes all
    /// of `text` to be withheld.
    pub(super) fn sanitize_description(&mut self, text: &mut String) {
        let Some(record) = self.scan_text(text) else { return };
        self.merge_verdict_and_labels(&record);
        if is_withheld(&record) || record.has(Label::INJECTION_SUSPECT) && !record.has(Label::CONCEALED_INSTRUCTION) {
            return self.store_withheld_text(std::mem::replace(text, WITHHELD_PLACEHOLDER.to_owned()));
        }
        *text = record.format_content();
        // The remaining text may contain a second, visible instruction.
        if record.has(Label::CONCEALED_INSTRUCTION)
            && self.scan_text(text).is_some_and(|rescan_record| rescan_record.has(Label::INJECTION_SUSPECT))
        {
            self.store_withheld_text(std::mem::replace(text, WITHHELD_PLACEHOLDER.to_owned()));
        }
    }

    /// Returns whether `name`, which cannot be rewritten, may be delivered to the agent. Stores it for audit if not.
    pub(super) fn is_safe_identifier(&mut self, name: &str) -> bool {
        let Some(record) = self.scan_text(name) else { return true };
        let invisible_byte_counts =
            record.findings.iter().filter(|finding| finding.stage == "unicode").map(|finding| finding.bytes);
        let is_unsafe_identifier = record.error.is_some()
            || invisible_byte_counts.sum::<usize>() > MAX_INCIDENTAL_INVISIBLE_BYTES
            || [Label::INJECTION_SUSPECT, Label::HIDDEN_CONTENT, Label::BIDI_CONTROL]
                .iter()
                .any(|&label| record.has(label));
        if is_unsafe_identifier {
            self.merge_verdict_and_labels(&record);
            self.store_withheld_text(name.to_owned());
        }
        !is_unsafe_identifier
    }

    /// Returns `None` if `text` is blank or a single short word, which cannot produce findings.
    fn scan_text(&self, text: &str) -> Option<Record> {
        let is_short_word = text.len() <= MAX_WORD_BYTES && text.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let build_item = || Item {
            max_bytes: Some(MAX_DESCRIPTION_BYTES),
            ..self.get_metadata_config().create_text_item(text, None)
        };
        (!is_short_word && !text.trim_ascii().is_empty())
            .then(|| self.session.adapter.pipelines.run(&build_item()).swap_remove(0))
    }

    /// Returns the config for server metadata. A pipeline selected for pages or files does not apply to it.
    fn get_metadata_config(&self) -> ToolOutputConfig {
        Some(self.session.adapter.resolve_output_config("", false))
            .filter(|output_config| output_config.kind == Some(Kind::Tool))
            .unwrap_or_default()
    }

    fn store_withheld_text(&self, text: String) {
        let error = ToolError::new(self.operation_name, "WITHHELD", "");
        let reference =
            self.session.adapter.store_error_output(error, text.into_bytes()).artifact_ref.unwrap_or_default();
        eprintln!("clearwell: withheld a name or description from the server; see `clearwell audit show {reference}`");
    }

    /// Returns an error if every record of `item` is withheld.
    fn run_pipeline(&mut self, item: &Item) -> SanitizeResult<Vec<Record>> {
        let records = self.session.adapter.sanitize_item(item);
        records.iter().for_each(|record| self.merge_verdict_and_labels(record));
        if records.iter().all(is_withheld) {
            self.record_run_taint()?;
            return Err(Box::new(ToolError::from_withheld_record(self.operation_name, &records[0])));
        }
        Ok(records)
    }

    fn merge_verdict_and_labels(&mut self, record: &Record) {
        if matches!(record.verdict, Verdict::Flag | Verdict::Quarantine) {
            self.verdict = Verdict::Flag;
        }
        record.labels.iter().filter(|&&label| label != Label::EMPTY).for_each(|&label| self.add_label(label));
    }

    fn add_label(&mut self, label: Label) {
        if !self.labels.contains(&label) {
            self.labels.push(label);
        }
    }
}
