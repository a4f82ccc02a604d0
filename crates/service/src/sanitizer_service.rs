//! A reloadable sanitizer with a worker pool and metrics.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use clearwell_core::{Item, ItemParseError, Record};
use clearwell_runtime::{Entry, PipelineMetrics, Sanitizer, SanitizerConfig, Store, StoreError, UncommittedRecords};
use clearwell_types::Refusal;
use parking_lot::RwLock;
use prometheus::{IntCounter, IntCounterVec, IntGauge};
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use crate::metrics_registry::MetricsRegistry;
use crate::output::Output;

/// Tasks up to this input size have a separate semaphore, so they never queue behind larger tasks.
pub(crate) const MAX_SMALL_TASK_BYTES: usize = 32 << 10;
/// Sanitizing a dense page takes over 30 times its size in memory, so a larger input acquires several permits.
const BYTES_PER_PERMIT: usize = 3 << 20;

/// A [`Sanitizer`] for a long-running process, shared by the HTTP server and the queue consumer. Adds a bounded worker
/// pool, asynchronous audit commits, reloading and metrics.
pub struct SanitizerService {
    /// Cancelled to request a graceful shutdown.
    pub shutdown_token: CancellationToken,
    /// Audit store for withheld records.
    pub store: Arc<Store>,
    pub(crate) metrics_registry: MetricsRegistry,
    pub(crate) job_count: usize,
    /// 1 while the service is ready, otherwise 0.
    pub(crate) ready_gauge: IntGauge,
    /// Records confirmed by the message broker, for the `to` and `held` destinations.
    pub(crate) published_counters: [IntCounter; 2],
    sanitizer: RwLock<Arc<Sanitizer>>,
    pipeline_metrics: PipelineMetrics,
    /// Runtime whose blocking pool runs the sanitization tasks.
    runtime: Handle,
    small_task_semaphore: Arc<Semaphore>,
    large_task_semaphore: Arc<Semaphore>,
    refused_counters: IntCounterVec,
    audit_entry_counter: IntCounter,
    audit_failure_counter: IntCounter,
    is_store_failing: AtomicBool,
    reload_success_gauge: IntGauge,
}

impl SanitizerService {
    /// Loads the pipelines and opens the audit store. Must be called within a Tokio runtime.
    pub fn new(mut config: SanitizerConfig, job_count: NonZeroUsize) -> anyhow::Result<Arc<Self>> {
        let metrics_registry = MetricsRegistry::default();
        let pipeline_metrics = PipelineMetrics::register(&metrics_registry.0)?;
        config.audit.log_warning = |message| tracing::warn!("{message}");
        let mut sanitizer = Sanitizer::new(config)?;
        pipeline_metrics.observe_pipelines(sanitizer.get_pipelines_mut());
        let store = sanitizer.get_store().clone();
        store.ensure_open()?;
        let build_info = metrics_registry.register_gauge_vec("build_info", "Always 1.", &["version", "replica"]);
        build_info.with_label_values(&[env!("CARGO_PKG_VERSION"), store.get_replica_name()]).set(1);
        let published_counters = metrics_registry.register_counter_vec(
            "queue_published_total",
            "Records confirmed by the message broker.",
            &["destination"],
        );
        let service = Self {
            shutdown_token: CancellationToken::new(),
            store,
            job_count: job_count.get(),
            ready_gauge: metrics_registry.register_gauge("ready", "1 while /readyz returns 200."),
            published_counters: ["to", "held"].map(|destination| published_counters.with_label_values(&[destination])),
            sanitizer: RwLock::new(Arc::new(sanitizer)),
            pipeline_metrics,
            runtime: Handle::current(),
            small_task_semaphore: Arc::new(Semaphore::new(job_count.get())),
            large_task_semaphore: Arc::new(Semaphore::new(job_count.get())),
            refused_counters: metrics_registry.register_counter_vec(
                "items_refused_total",
                "Inputs refused before any pipeline ran.",
                &["code"],
            ),
            audit_entry_counter: metrics_registry
                .register_counter("audit_entries_total", "Decisions written to the audit store."),
            audit_failure_counter: metrics_registry
                .register_counter("audit_failures_total", "Writes to the audit store that failed."),
            is_store_failing: AtomicBool::new(false),
            reload_success_gauge: metrics_registry.register_gauge(
                "reload_successful",
                "0 if the last reload failed and the previous settings remain active.",
            ),
            metrics_registry,
        };
        service.reload_success_gauge.set(1);
        // Initialized to 0: a series that first appears at 1 shows no increase, so an alert would miss the first
        // failure.
        service.refused_counters.with_label_values(&[Refusal::TooManyDeliveries.get_code()]);
        Ok(Arc::new(service))
    }

    /// Returns the most recently loaded sanitizer.
    pub(crate) fn get_sanitizer(&self) -> Arc<Sanitizer> {
        self.sanitizer.read().clone()
    }

    /// Reloads the pipelines. They replace the current ones only if `reload_dependents` also succeeds.
    pub fn reload_config(&self, reload_dependents: impl FnOnce(&Sanitizer) -> anyhow::Result<()>) {
        let load_result = self.get_sanitizer().reload_pipelines().map_err(anyhow::Error::from);
        let load_result = load_result.and_then(|sanitizer| reload_dependents(&sanitizer).map(|()| sanitizer));
        self.reload_success_gauge.set(load_result.is_ok().into());
        match load_result {
            Ok(mut sanitizer) => {
                self.pipeline_metrics.observe_pipelines(sanitizer.get_pipelines_mut());
                *self.sanitizer.write() = Arc::new(sanitizer);
                tracing::info!("reloaded");
            }
            Err(error) => {
                tracing::error!(error = format!("{error:#}"), "reload failed; the previous settings remain active")
            }
        }
    }

    /// Runs `task` on the blocking pool, with permits proportional to `input_bytes`. Returns `None` if it panics.
    pub(crate) async fn run_blocking_task<T: Send + 'static>(
        &self,
        input_bytes: usize,
        task: impl FnOnce() -> T + Send + 'static,
    ) -> Option<T> {
        let semaphore =
            if input_bytes <= MAX_SMALL_TASK_BYTES { &self.small_task_semaphore } else { &self.large_task_semaphore };
        let permit_count = input_bytes.div_ceil(BYTES_PER_PERMIT).clamp(1, self.job_count);
        let permit = semaphore.clone().acquire_many_owned(permit_count as u32).await.ok()?;
        let task = move || {
            let _permit = permit;
            task()
        };
        self.runtime.spawn_blocking(task).await.ok()
    }

    /// Like [`Self::run_blocking_task`], but always schedules `task` as large, for tasks that can be slow on small input.
    pub(crate) async fn run_large_blocking_task<T: Send + 'static>(
        &self,
        input_bytes: usize,
        task: impl FnOnce() -> T + Send + 'static,
    ) -> Option<T> {
        self.run_blocking_task(input_bytes.max(MAX_SMALL_TASK_BYTES + 1), task).await
    }

    /// Runs `input` through its pipeline on the current thread.
    pub(crate) fn sanitize_input(
        &self,
        sanitizer: &Sanitizer,
        input: Result<Item, ItemParseError>,
        output: Output,
    ) -> UncommittedRecords {
        self.finalize_records(sanitizer.sanitize_without_commit(input, None), output)
    }

    /// Like [`Self::sanitize_input`], for error `records` that replace those of the pipeline.
    pub(crate) fn withhold_records(
        &self,
        sanitizer: &Sanitizer,
        item: Item,
        mut records: Vec<Record>,
        output: Output,
    ) -> UncommittedRecords {
        let audit_entries = sanitizer.prepare_audit_entries(item, &mut records);
        self.finalize_records(UncommittedRecords { records, audit_entries }, output)
    }

    /// Counts an input that was refused before any pipeline ran, and converts the records to the `output` format.
    fn finalize_records(&self, mut sanitized_records: UncommittedRecords, output: Output) -> UncommittedRecords {
        if let [Record { pipeline: None, error: Some(refusal), .. }] = sanitized_records.records.as_slice() {
            self.refused_counters.with_label_values(&[refusal.get_code()]).inc();
        }
        if output == Output::Prompt {
            sanitized_records.records = sanitized_records.records.into_iter().map(Record::into_enveloped).collect();
        }
        sanitized_records
    }

    /// Returns once `audit_entries` are on disk.
    pub(crate) async fn commit_audit_entries(&self, audit_entries: Vec<Entry>) -> Result<(), StoreError> {
        if audit_entries.is_empty() {
            return Ok(());
        }
        let entry_count = audit_entries.len() as u64;
        let result = self.store.commit_entries(audit_entries).await;
        let was_store_failing = self.is_store_failing.swap(result.is_err(), Relaxed);
        match &result {
            Ok(()) => self.audit_entry_counter.inc_by(entry_count),
            Err(error) => {
                self.audit_failure_counter.inc();
                if !was_store_failing {
                    tracing::error!(%error, "audit store write failed; records cannot be withheld until it recovers");
                }
            }
        }
        result
    }
}
