//! Prometheus metrics for pipelines and their stages.

use std::sync::{Arc, Weak};

use clearwell_core::{Pipeline, PipelineObserver, Pipelines, Record, SOURCE_STAGE_NAME, StageCost, Verdict};
use clearwell_types::Refusal;
use parking_lot::Mutex;
use prometheus::core::{Collector, Desc};
use prometheus::local::{LocalHistogram, LocalIntCounter};
use prometheus::proto::MetricFamily;
use prometheus::{HistogramOpts, HistogramVec, IntCounter, IntCounterVec, Opts, Registry};
use thread_local::ThreadLocal;

/// The upper bound of the first duration bucket.
const MIN_DURATION_BUCKET_SECONDS: f64 = 1e-6;
const DURATION_BUCKET_FACTOR: f64 = 4.0;
/// Enough buckets to cover durations from 1 µs to about 4 s.
const DURATION_BUCKET_COUNT: usize = 12;

/// The Prometheus metrics of all pipelines. Label values come from code and configuration, never from content.
#[derive(Clone)]
pub struct PipelineMetrics {
    record_counters: IntCounterVec,
    label_counters: IntCounterVec,
    finding_counters: IntCounterVec,
    finding_byte_counters: IntCounterVec,
    error_counters: IntCounterVec,
    stage_collector: StageCollector,
}

/// The metrics that each stage updates for each document. Contention on shared counters would cost more than processing
/// a short message, so each thread counts locally and the counts are flushed on collection.
#[derive(Clone)]
struct StageCollector {
    /// Document count, input bytes and output bytes.
    counters: [IntCounterVec; 3],
    duration_histogram: HistogramVec,
    local_metrics: Arc<Mutex<Vec<Weak<ThreadLocalMetrics>>>>,
}

/// Per-thread metrics of one pipeline. Index 0 is the source, followed by each stage.
type ThreadLocalMetrics = ThreadLocal<Mutex<Vec<LocalStageMetrics>>>;

struct LocalStageMetrics {
    counters: [LocalIntCounter; 3],
    duration_histogram: LocalHistogram,
}

impl PipelineMetrics {
    /// Registers the metrics in `registry`.
    pub fn register(registry: &Registry) -> prometheus::Result<Self> {
        let create_counter =
            |name: &str, help: &str, labels| IntCounterVec::new(Opts::new(name, help).namespace("clearwell"), labels);
        let register_counter = |name: &str, help: &str, labels| {
            let counter = create_counter(name, help, labels)?;
            registry.register(Box::new(counter.clone())).map(|()| counter)
        };
        let stage_label_names = &["pipeline", "stage"][..];
        let code_label_names = &["pipeline", "stage", "code"][..];
        let duration_options =
            HistogramOpts::new("clearwell_stage_duration_seconds", "Time that a stage took on one document.").buckets(
                prometheus::exponential_buckets(
                    MIN_DURATION_BUCKET_SECONDS,
                    DURATION_BUCKET_FACTOR,
                    DURATION_BUCKET_COUNT,
                )?,
            );
        let stage_collector = StageCollector {
            counters: [
                create_counter("stage_records_total", "Documents that entered a stage.", stage_label_names)?,
                create_counter("stage_input_bytes_total", "Content that entered a stage.", stage_label_names)?,
                create_counter("stage_output_bytes_total", "Content that left a stage.", stage_label_names)?,
            ],
            duration_histogram: HistogramVec::new(duration_options, stage_label_names)?,
            local_metrics: Arc::default(),
        };
        registry.register(Box::new(stage_collector.clone()))?;
        Ok(Self {
            record_counters: register_counter(
                "records_total",
                "Records that a pipeline produced.",
                &["pipeline", "verdict"],
            )?,
            label_counters: register_counter("labels_total", "Records that carried a label.", &["pipeline", "label"])?,
            finding_counters: register_counter(
                "stage_findings_total",
                "Findings that a stage reported.",
                code_label_names,
            )?,
            finding_byte_counters: register_counter(
                "stage_finding_bytes_total",
                "Bytes that a stage removed or flagged.",
                code_label_names,
            )?,
            error_counters: register_counter(
                "stage_errors_total",
                "Documents that a stage refused.",
                code_label_names,
            )?,
            stage_collector,
        })
    }

    /// Records these metrics for every pipeline that is already loaded in `pipelines`.
    pub fn observe_pipelines(&self, pipelines: &mut Pipelines) {
        pipelines.set_observers(|pipeline| PrometheusObserver::new(self, pipeline));
    }
}

impl Collector for StageCollector {
    fn desc(&self) -> Vec<&Desc> {
        self.counters.iter().flat_map(Collector::desc).chain(self.duration_histogram.desc()).collect()
    }

    fn collect(&self) -> Vec<MetricFamily> {
        self.local_metrics.lock().retain(|local_metrics| {
            local_metrics.upgrade().map(|local_metrics| flush_local_metrics(&local_metrics)).is_some()
        });
        self.counters.iter().flat_map(Collector::collect).chain(self.duration_histogram.collect()).collect()
    }
}

fn flush_local_metrics(local_metrics: &ThreadLocalMetrics) {
    for thread_metrics in local_metrics {
        for LocalStageMetrics { counters, duration_histogram } in thread_metrics.lock().iter() {
            counters.iter().for_each(LocalIntCounter::flush);
            duration_histogram.flush();
        }
    }
}

/// The metrics of one pipeline, with their label lookups cached.
struct PrometheusObserver {
    shared_metrics: PipelineMetrics,
    pipeline_name: String,
    stage_names: Vec<&'static str>,
    verdict_counters: [IntCounter; Verdict::ALL.len()],
    local_metrics: Arc<ThreadLocalMetrics>,
}

impl PrometheusObserver {
    fn new(shared_metrics: &PipelineMetrics, pipeline: &Pipeline) -> Self {
        let name = pipeline.get_name();
        let observer = Self {
            shared_metrics: shared_metrics.clone(),
            pipeline_name: name.to_owned(),
            stage_names: std::iter::once(SOURCE_STAGE_NAME).chain(pipeline.iter_stage_names()).collect(),
            verdict_counters: Verdict::ALL
                .map(|verdict| shared_metrics.record_counters.with_label_values(&[name, verdict.as_str()])),
            local_metrics: Arc::default(),
        };
        // Starts the series at 0. One that first appears at 1 shows no increase, so an alert would miss the first
        // failure.
        for stage in &observer.stage_names {
            shared_metrics.error_counters.with_label_values(&[name, stage, Refusal::Internal.get_code()]);
        }
        observer.get_thread_metrics();
        shared_metrics.stage_collector.local_metrics.lock().push(Arc::downgrade(&observer.local_metrics));
        observer
    }

    fn get_thread_metrics(&self) -> &Mutex<Vec<LocalStageMetrics>> {
        let StageCollector { counters, duration_histogram, .. } = &self.shared_metrics.stage_collector;
        let create_stage_metrics = |stage: &&str| LocalStageMetrics {
            counters: counters
                .each_ref()
                .map(|series| series.with_label_values(&[&*self.pipeline_name, stage]).local()),
            duration_histogram: duration_histogram.with_label_values(&[&*self.pipeline_name, stage]).local(),
        };
        self.local_metrics.get_or(|| Mutex::new(self.stage_names.iter().map(create_stage_metrics).collect()))
    }
}

impl PipelineObserver for PrometheusObserver {
    fn observe_stage(&self, stage_index: usize, cost: &StageCost) {
        let LocalStageMetrics { counters, duration_histogram } = &self.get_thread_metrics().lock()[stage_index];
        for (counter, amount) in counters.iter().zip([1, cost.bytes_in, cost.bytes_out]) {
            counter.inc_by(amount as u64);
        }
        duration_histogram.observe(cost.duration.as_secs_f64());
        if let Some(refusal) = cost.refusal {
            self.shared_metrics
                .error_counters
                .with_label_values(&[&self.pipeline_name, cost.stage, refusal.get_code()])
                .inc();
        }
    }

    fn observe_record(&self, record: &Record) {
        self.verdict_counters[record.verdict as usize].inc();
        for label in &record.labels {
            self.shared_metrics.label_counters.with_label_values(&[&self.pipeline_name, label.as_str()]).inc();
        }
        for finding in &record.findings {
            let labels = [&self.pipeline_name, finding.stage, &finding.code];
            self.shared_metrics.finding_counters.with_label_values(&labels).inc_by(finding.count as u64);
            self.shared_metrics.finding_byte_counters.with_label_values(&labels).inc_by(finding.bytes as u64);
        }
    }
}

impl Drop for PrometheusObserver {
    fn drop(&mut self) {
        flush_local_metrics(&self.local_metrics);
    }
}

#[cfg(test)]
mod tests {
    use clearwell_core::{Item, Kind};
    use prometheus::TextEncoder;

    use super::*;

    #[test]
    fn collection_includes_the_counts_of_every_thread() {
        let (registry, mut pipelines) = (Registry::new(), Pipelines::builtin());
        PipelineMetrics::register(&registry).unwrap().observe_pipelines(&mut pipelines);
        let run_item = || pipelines.run(&Item::new(Kind::Text, "Open daily."));
        run_item();
        std::thread::scope(|scope| scope.spawn(run_item).join().unwrap());

        let exposition = TextEncoder::new().encode_to_string(&registry.gather()).unwrap();
        for expected in [
            r#"clearwell_records_total{pipeline="text",verdict="pass"} 2"#,
            r#"clearwell_stage_input_bytes_total{pipeline="text",stage="source"} 22"#,
            r#"clearwell_stage_records_total{pipeline="text",stage="cap"} 2"#,
            r#"clearwell_stage_records_total{pipeline="web",stage="cap"} 0"#,
        ] {
            assert!(exposition.lines().any(|line| line == expected), "{expected} is missing from {exposition}");
        }
    }
}
