//! Service-level Prometheus metrics, registered alongside the pipeline metrics.

use prometheus::core::Collector;
use prometheus::{HistogramOpts, HistogramVec, IntCounter, IntCounterVec, IntGauge, IntGaugeVec, Opts, Registry};

/// Upper bound of the first duration bucket, in seconds.
const FIRST_BUCKET_SECONDS: f64 = 25e-6;
/// With [`BUCKET_COUNT`], this makes the last bucket end at 26 s.
const BUCKET_GROWTH_FACTOR: f64 = 4.0;
const BUCKET_COUNT: usize = 11;

/// Creates and registers metrics. Metric names are constants, so a registration failure is a bug and panics.
#[derive(Default)]
pub struct MetricsRegistry(pub Registry);

impl MetricsRegistry {
    pub fn register_counter(&self, name: &str, help: &str) -> IntCounter {
        self.register_collector(IntCounter::with_opts(build_metric_options(name, help)))
    }

    pub fn register_counter_vec(&self, name: &str, help: &str, labels: &[&str]) -> IntCounterVec {
        self.register_collector(IntCounterVec::new(build_metric_options(name, help), labels))
    }

    pub fn register_gauge(&self, name: &str, help: &str) -> IntGauge {
        self.register_collector(IntGauge::with_opts(build_metric_options(name, help)))
    }

    pub fn register_gauge_vec(&self, name: &str, help: &str, labels: &[&str]) -> IntGaugeVec {
        self.register_collector(IntGaugeVec::new(build_metric_options(name, help), labels))
    }

    /// Registers a histogram with buckets from 25 µs to 26 s.
    pub fn register_duration_histogram(&self, name: &str, help: &str, labels: &[&str]) -> HistogramVec {
        self.register_collector(
            prometheus::exponential_buckets(FIRST_BUCKET_SECONDS, BUCKET_GROWTH_FACTOR, BUCKET_COUNT).and_then(
                |buckets| {
                    HistogramVec::new(HistogramOpts { common_opts: build_metric_options(name, help), buckets }, labels)
                },
            ),
        )
    }

    fn register_collector<Metric: Collector + Clone + 'static>(&self, collector: prometheus::Result<Metric>) -> Metric {
        let collector = collector.expect("metric name must be valid");
        self.0.register(Box::new(collector.clone())).expect("each metric must be registered only once");
        collector
    }
}

fn build_metric_options(name: &str, help: &str) -> Opts {
    Opts::new(name, help).namespace("clearwell")
}
