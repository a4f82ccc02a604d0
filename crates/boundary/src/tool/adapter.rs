//! Runs a tool's output through its pipeline, and stores whatever is withheld.

use std::sync::Arc;

use clearwell_core::{Item, Kind, Pipelines, Record};
use clearwell_types::Label;

use super::error::ToolError;
use super::output_config::ToolOutputConfig;
use super::settings::ToolsConfig;
use crate::audit_sink::AuditSink;
use crate::taint::Taint;

/// The pipeline that leaves ordinary source code and HTML unchanged.
const SOURCE_PIPELINE: &str = "source";

/// Sanitizes a tool's output for the agent and converts its failures to typed errors.
pub struct ToolAdapter {
    /// The pipelines that `tools` and `default_config` refer to.
    pub pipelines: Pipelines,
    /// The per-tool settings.
    pub tools: ToolsConfig,
    /// Receives the content that is withheld from the agent.
    pub audit_sink: Arc<dyn AuditSink>,
    /// Applies to tools whose settings specify neither a kind nor a pipeline.
    pub default_config: ToolOutputConfig,
}

impl ToolAdapter {
    /// Resolves the output configuration of `tool`. `is_local_hint` applies only if the tool's settings specify none of
    /// `local`, `kind` and `pipeline`.
    pub fn resolve_output_config(&self, tool: &str, is_local_hint: bool) -> ToolOutputConfig {
        let settings = self.tools.get_settings(tool);
        let has_kind_or_pipeline = settings.kind.is_some() || settings.get_pipeline_name().is_some();
        let is_local = settings.is_local.unwrap_or(is_local_hint && !has_kind_or_pipeline);
        let (kind, pipeline) = match settings.get_pipeline_name().or(is_local.then_some(SOURCE_PIPELINE)) {
            None if !has_kind_or_pipeline => (self.default_config.kind, self.default_config.pipeline.as_deref()),
            pipeline => (settings.kind, pipeline),
        };
        let get_pipeline_kind = || Some(self.pipelines.get(pipeline?)?.resolve_kind(&Item::default()));
        ToolOutputConfig {
            // A plain-text pipeline must not cause HTML to be treated as plain text.
            kind: kind.or_else(|| get_pipeline_kind().filter(|&kind| kind != Kind::Text)),
            pipeline: pipeline.map(str::to_owned),
            operation: self.default_config.operation.clone(),
            is_local,
        }
    }

    /// Sanitizes `item`, and writes it to the audit sink if a non-empty record is withheld.
    pub fn sanitize_item(&self, item: &Item) -> Vec<Record> {
        let mut records = self.pipelines.run(item);
        if records.iter().any(is_withheld) {
            self.audit_sink.store_withheld_item(item, &mut records);
        }
        records
    }

    /// Classifies a tool failure by `status` and `error_text`, and writes `raw_output` to the audit sink. Uses
    /// `fallback_error` if no rule matches.
    pub fn classify_failure(
        &self,
        tool: &str,
        status: Option<i64>,
        error_text: &str,
        fallback_error: ToolError,
        raw_output: Vec<u8>,
    ) -> ToolError {
        let classification = self.tools.match_error_rule(tool, status, error_text);
        let mut error = classification.map_or(fallback_error, |(code, message)| ToolError::new(tool, code, message));
        if let Some(max_bytes) = self.tools.get_settings(tool).detail_bytes {
            let item = Item {
                max_bytes: Some(max_bytes.get()),
                ..ToolOutputConfig::default().create_text_item(error_text, None)
            };
            let mut record = self.pipelines.run(&item).swap_remove(0);
            // `detail` is optional, so it is omitted if it is a suspected injection.
            if record.verdict.is_delivered() && !record.has(Label::INJECTION_SUSPECT) {
                error.taint = Taint::from_record(&record);
                // Drop `fields`: a page title would exceed `detail_bytes`.
                (record.next_offset, record.fields) = (None, Default::default());
                error.detail = Some(record.to_prompt());
            }
        }
        self.store_error_output(error, raw_output)
    }

    /// Writes `raw_output` to the audit sink and sets the `artifact_ref` of `error`.
    pub fn store_error_output(&self, error: ToolError, raw_output: Vec<u8>) -> ToolError {
        let artifact_ref = self.audit_sink.store_error_output(&error.tool, &error.error_code, raw_output);
        ToolError { artifact_ref, ..error }
    }
}

/// Returns whether `record` is withheld. Empty output does not count, since it is not a tool failure.
pub fn is_withheld(record: &Record) -> bool {
    !record.verdict.is_delivered() && !record.has(Label::EMPTY)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fakes::{FAKE_ARTIFACT_REF, FakeAuditSink};

    fn create_adapter(audit_sink: Arc<FakeAuditSink>) -> ToolAdapter {
        ToolAdapter {
            pipelines: Pipelines::builtin(),
            tools: ToolsConfig::default(),
            audit_sink,
            default_config: ToolOutputConfig::default(),
        }
    }

    fn classify_missing_file(adapter: &ToolAdapter) -> ToolError {
        let fallback_error = ToolError::new("cat", "TOOL_FAILED", "the tool exited with status 1");
        adapter.classify_failure("cat", Some(1), "No such file", fallback_error, b"raw output".to_vec())
    }

    #[test]
    fn only_withheld_output_is_written_to_the_audit_sink() {
        let audit_sink = Arc::new(FakeAuditSink::default());
        let adapter = create_adapter(audit_sink.clone());
        adapter.sanitize_item(&Item::new(Kind::Text, "Open daily."));
        assert!(audit_sink.entries.lock().is_empty());

        let records = adapter.sanitize_item(&Item::new(Kind::Text, "Open daily.").through("undefined"));
        assert_eq!(records[0].artifact_ref.as_deref(), Some(FAKE_ARTIFACT_REF));
        assert_eq!(*audit_sink.entries.lock(), ["withheld item"]);
    }

    #[test]
    fn raw_error_output_is_written_only_to_the_audit_sink() {
        let audit_sink = Arc::new(FakeAuditSink::default());
        let error = classify_missing_file(&create_adapter(audit_sink.clone()));
        assert_eq!((error.artifact_ref.as_deref(), error.detail), (Some(FAKE_ARTIFACT_REF), None));
        assert_eq!(*audit_sink.entries.lock(), ["cat NOT_FOUND raw output"]);
    }

    #[test]
    fn error_has_no_artifact_ref_if_the_audit_sink_fails() {
        let adapter = create_adapter(Arc::new(FakeAuditSink { is_failing: true, ..Default::default() }));
        let error = classify_missing_file(&adapter);
        assert_eq!((error.error_code.as_str(), error.artifact_ref), ("NOT_FOUND", None));
    }
}
