use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::Context;
use clearwell_core::Pipelines;
use clearwell_runtime::PipelineMetrics;
use prometheus::{Encoder, IntGauge, Registry, TextEncoder};
use tempfile::NamedTempFile;

/// Writes a run's metrics for node_exporter's textfile collector. The file is replaced atomically, so that the
/// collector never reads a partial file.
pub struct MetricsFile {
    path: PathBuf,
    registry: Registry,
}

impl MetricsFile {
    pub fn new(path: PathBuf, pipelines: &mut Pipelines) -> anyhow::Result<Self> {
        let file = Self { path, registry: Registry::new() };
        // Report an unwritable `path` before any input is processed.
        file.create_temp_file()?;
        PipelineMetrics::register(&file.registry)?.observe_pipelines(pipelines);
        Ok(file)
    }

    pub fn write_metrics(self) -> anyhow::Result<()> {
        let finish_time_gauge = IntGauge::new("clearwell_run_finished_timestamp_seconds", "When the run ended.")?;
        finish_time_gauge.set(chrono::Utc::now().timestamp());
        self.registry.register(Box::new(finish_time_gauge))?;
        let mut text = Vec::new();
        TextEncoder::new().encode(&self.registry.gather(), &mut text)?;
        let temp_file = self.create_temp_file()?;
        std::fs::write(&temp_file, text)?;
        temp_file.persist(&self.path).with_context(|| format!("cannot write {:?}", self.path))?;
        Ok(())
    }

    fn create_temp_file(&self) -> anyhow::Result<NamedTempFile> {
        // Renaming over a device such as /dev/stdout would replace it.
        anyhow::ensure!(!self.path.exists() || self.path.is_file(), "{:?} is not a regular file", self.path);
        let directory = self.path.parent().unwrap_or(Path::new("."));
        let temp_file = tempfile::Builder::new().permissions(Permissions::from_mode(0o644)).tempfile_in(directory);
        temp_file.with_context(|| format!("cannot write {:?}", self.path))
    }
}
