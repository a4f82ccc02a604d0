//! Pipeline configuration and execution.

mod builtin;
mod definition;
mod example;
mod explanation;
mod markup;
mod observer;
mod set;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Instant;

use clearwell_types::{EstimateCause, Label, Refusal, Report, SelectorQuery};
pub use example::Example;
pub use explanation::{Explanation, StageCost};
use markup::MarkupPolicy;
pub use observer::PipelineObserver;
pub use set::Pipelines;

use crate::context::{Context, Options};
use crate::detection::{DetectedKind, KindEvidence, KindHints, detect_kind_with_evidence};
use crate::document::{Document, Part};
use crate::engine::Engines;
use crate::record::{Digest, Item, KeyBuilder, Kind, Provenance, Record, Verdict};
use crate::source;
use crate::stage::{NamedStage, Phase, finalize_document};

/// The stage name under which input parsing is timed and counted.
pub const SOURCE_STAGE_NAME: &str = "source";

/// An ordered list of stages and a mapping from labels to verdicts.
pub struct Pipeline {
    name: Arc<str>,
    description: String,
    kind: Option<Kind>,
    markup_policy: MarkupPolicy,
    operation: Option<String>,
    stages: Vec<NamedStage>,
    verdicts: Vec<(Label, Verdict)>,
    observer: Option<Box<dyn PipelineObserver>>,
    engines: Engines,
    selector_queries: Vec<SelectorQuery>,
}

impl Pipeline {
    /// Returns the name that items and records use for this pipeline.
    pub fn get_name(&self) -> &str {
        &self.name
    }

    /// Returns the `description` from the pipeline's file.
    pub fn get_description(&self) -> &str {
        &self.description
    }

    /// Iterates over the stage names, in execution order.
    pub fn iter_stage_names(&self) -> impl Iterator<Item = &'static str> {
        self.stages.iter().map(|(name, _)| *name)
    }

    /// Runs `item` through the stages. Always returns at least one record; a failure, including a panic, produces an
    /// error record.
    pub fn run(&self, item: &Item, options: Options) -> Vec<Record> {
        PipelineRun::new(self, item, self.detect_item_kind(item), options, false).process_item().records
    }

    /// Like [`Pipeline::run`], but also reports what was removed and why.
    pub fn explain_item(&self, item: &Item, options: Options) -> Explanation {
        PipelineRun::new(self, item, self.detect_item_kind(item), options, true).process_item()
    }

    /// Returns the kind as which this pipeline parses `item`.
    pub fn resolve_kind(&self, item: &Item) -> Kind {
        self.detect_item_kind(item).kind
    }

    fn detect_item_kind(&self, item: &Item) -> DetectedKind {
        let hints = KindHints { pipeline_kind: self.kind, ..KindHints::from_item(item) };
        // Parsing a sniffed mail or feed would change a file that must be output as source.
        let content = hints.content.filter(|_| self.markup_policy != MarkupPolicy::Pass);
        detect_kind_with_evidence(KindHints { content, ..hints })
    }

    fn compute_verdict(&self, report: &Report, options: Options) -> Verdict {
        let verdicts = self.verdicts.iter().filter(|(label, _)| report.has_label(*label));
        let max_verdict = verdicts
            .map(
                |(label, verdict)| {
                    if report.flag_only_labels.contains(label) { Verdict::Flag.min(*verdict) } else { *verdict }
                },
            )
            .max();
        match max_verdict.unwrap_or(Verdict::Pass) {
            Verdict::Flag | Verdict::Quarantine if options.release => Verdict::Flag,
            Verdict::Flag if options.strict => Verdict::Quarantine,
            verdict => verdict,
        }
    }
}

/// The state of one item's run through a pipeline.
struct PipelineRun<'a> {
    pipeline: &'a Pipeline,
    context: Context<'a>,
    provenance: Provenance,
    should_explain: bool,
    explanation: Explanation,
}

impl<'a> PipelineRun<'a> {
    fn new(
        pipeline: &'a Pipeline,
        item: &'a Item,
        detected_kind: DetectedKind,
        options: Options,
        should_explain: bool,
    ) -> Self {
        let mut context =
            Context::new(item, detected_kind.kind, options, &pipeline.engines, &pipeline.selector_queries);
        context.kind_evidence = detected_kind.evidence;
        Self {
            pipeline,
            context,
            provenance: Provenance::from_item(item),
            should_explain,
            explanation: Explanation::default(),
        }
    }

    fn process_item(mut self) -> Explanation {
        let item = self.context.item;
        let start_time = self.start_timing();
        let documents = catch_panic(|| item.check_limits().and_then(|()| source::read_documents(&self.context)));
        if let Some(start_time) = start_time {
            let bytes_out = documents.iter().flatten().map(Document::get_byte_count).sum();
            let refusal = documents.as_ref().err().copied();
            self.record_stage_cost(
                0,
                StageCost {
                    stage: SOURCE_STAGE_NAME,
                    bytes_in: item.get_byte_count(),
                    bytes_out,
                    duration: start_time.elapsed(),
                    refusal,
                },
            );
        }
        match documents {
            Ok(documents) if documents.is_empty() => self.process_document(Document::default()),
            Ok(documents) => {
                self.explanation.records.reserve_exact(documents.len());
                documents.into_iter().for_each(|document| self.process_document(document));
            }
            Err(refusal) => self.emit_record(self.create_empty_record(None).into_error(refusal)),
        }
        self.explanation
    }

    fn process_document(&mut self, mut document: Document) {
        let mut record = self.create_empty_record(self.compute_identity_key(&document));
        if self.should_explain {
            document.report.start_explaining();
        }
        if self.context.kind_evidence == KindEvidence::Guess {
            document.report.record_estimate(EstimateCause::GuessedContentType);
        }
        let stage_result = self.apply_stages(&mut document);
        let Document { text, mut fields, identifiers, next_offset, mut report, .. } = document;
        fields.retain(|(_, field)| !field.is_blank());
        // One page of a paginated text may be only white space, and the pages must still concatenate to the full text.
        let is_paginated = next_offset.is_some() || self.context.item.offset > 0;
        let has_text = !if is_paginated { &text } else { text.trim_start() }.is_empty();
        if stage_result.is_ok() && !has_text && fields.is_empty() {
            report.add_label(Label::EMPTY);
        }
        if self.context.options.release {
            report.add_label(Label::RELEASED);
        }
        record.verdict = self.pipeline.compute_verdict(&report, self.context.options);
        if let Err(refusal) = stage_result {
            record = record.into_error(refusal);
        } else if record.verdict.is_delivered() {
            record.text = has_text.then(|| text.into_string());
            record.next_offset = next_offset;
            fields.into_iter().for_each(|(name, field)| record.fields.set(name, field.into_json()));
        }
        record.source.identifiers.extend(identifiers);
        let verdicts = self.pipeline.verdicts.iter();
        record.verdict_labels = verdicts
            .filter_map(|&(label, verdict)| (verdict != Verdict::Pass && report.has_label(label)).then_some(label))
            .collect();
        (record.labels, record.findings) = (report.labels, report.findings);
        self.explanation.notes.extend(report.notes.into_iter().flatten().map(|note| (record.part, note)));
        self.emit_record(record);
    }

    fn apply_stages(&mut self, document: &mut Document) -> Result<(), Refusal> {
        if self.pipeline.markup_policy == MarkupPolicy::Refuse {
            catch_panic(|| markup::reject_markup(document, &self.context))?;
        }
        let mut start_time = self.start_timing();
        let mut bytes_in = if start_time.is_some() { document.get_byte_count() } else { 0 };
        let mut is_finalized = false;
        for (index, (name, stage)) in self.pipeline.stages.iter().enumerate() {
            document.report.stage = name;
            let stage_result = catch_panic(|| {
                if stage.get_phase() == Phase::Truncate && !std::mem::replace(&mut is_finalized, true) {
                    finalize_document(document)?;
                }
                stage.apply(document, &self.context)
            });
            if let Some(start_time) = &mut start_time {
                let (now, bytes_out) =
                    (Instant::now(), if stage_result.is_ok() { document.get_byte_count() } else { 0 });
                let duration = now - std::mem::replace(start_time, now);
                self.record_stage_cost(
                    index + 1,
                    StageCost { stage: name, bytes_in, bytes_out, duration, refusal: stage_result.err() },
                );
                bytes_in = bytes_out;
            }
            stage_result?;
        }
        if is_finalized { Ok(()) } else { catch_panic(|| finalize_document(document)) }
    }

    /// Reads the clock only if an explanation or an observer needs the duration.
    fn start_timing(&self) -> Option<Instant> {
        (self.should_explain || self.pipeline.observer.is_some()).then(Instant::now)
    }

    fn record_stage_cost(&mut self, stage_index: usize, cost: StageCost) {
        if let Some(observer) = &self.pipeline.observer {
            observer.observe_stage(stage_index, &cost);
        }
        if self.should_explain {
            self.explanation.costs.push(cost);
        }
    }

    /// Derives the record key from `document.identity` and the document's content, so that it is stable when other
    /// entries of the input change, as in a feed.
    fn compute_identity_key(&self, document: &Document) -> Option<Digest<16>> {
        let identity = document.identity.as_ref()?;
        let mut key_builder = KeyBuilder::new(self.context.item);
        key_builder.add_component(identity.as_bytes());
        for part in &document.parts {
            if let Part::Text(text) = part {
                key_builder.add_component(text.as_bytes());
            }
        }
        document
            .fields
            .iter()
            .for_each(|(_, field)| field.for_each_text(&mut |text| key_builder.add_component(text.as_bytes())));
        Some(key_builder.finish())
    }

    fn create_empty_record(&self, key: Option<Digest<16>>) -> Record {
        let (item, part_index) = (self.context.item, self.explanation.records.len());
        let key = key.unwrap_or_else(|| self.provenance.compute_part_key(item, part_index));
        let mut record = Record::new_empty(item, self.context.kind, self.provenance.clone(), key);
        (record.part, record.pipeline) = (part_index, Some(self.pipeline.name.clone()));
        record.operation = item.operation.clone().or_else(|| self.pipeline.operation.clone());
        record
    }

    fn emit_record(&mut self, record: Record) {
        if let Some(observer) = &self.pipeline.observer {
            observer.observe_record(&record);
        }
        self.explanation.records.push(record);
    }
}

/// Converts a panic in `operation` to `Refusal::Internal`. The partially edited document is never delivered, so unwind
/// safety is not required.
fn catch_panic<T>(operation: impl FnOnce() -> Result<T, Refusal>) -> Result<T, Refusal> {
    catch_unwind(AssertUnwindSafe(operation)).unwrap_or(Err(Refusal::Internal))
}
