use std::io::{IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clearwell_core::{Record, Verdict};
use clearwell_runtime::{DeliveryLog, PendingWrite, Sanitizer, UncommittedRecords};
use indicatif::{HumanBytes, ProgressBar, ProgressStyle};

use super::args::{AuditArgs, SanitizerArgs};
use super::inputs::{self, InputTask};
use super::metrics_file::MetricsFile;
use super::output::{OutputFormat, format_record};
use super::parallel;

/// The exit code if a record's verdict matches `--fail-on`.
const FAIL_ON_EXIT_CODE: u8 = 3;
/// Estimated ratio of record size to NDJSON line size, used to preallocate the output buffer.
const OUTPUT_EXPANSION_FACTOR: usize = 4;

/// Sanitize files, directories, URLs or standard input, and print one record per line
///
/// Exits with 0 on success, 1 if a record is an error or the audit store failed, 2 on a usage or configuration error,
/// and 3 if --fail-on matches.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  clearwell run page.html
  clearwell run --pipeline page --output text saved-pages/
  clearwell run --ndjson < items.jsonl > records.jsonl")]
pub struct RunArgs {
    /// Files, directories or URLs; a page is fetched with its style sheets [default: standard input]
    #[arg(value_name = "PATH|URL")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    sanitizer_args: SanitizerArgs,
    /// Parse each line as a JSON item
    #[arg(long)]
    ndjson: bool,
    /// Number of worker threads [default: all cores]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Output format of each record
    #[arg(long, short, value_enum, default_value_t = OutputFormat::Records)]
    output: OutputFormat,
    /// Exit with 3 if a record has this verdict or a more severe one
    #[arg(long, value_enum, value_name = "VERDICT")]
    fail_on: Option<FailureThreshold>,
    /// Skip records printed by an earlier run with this flag and state directory, and the prompts of filtered records
    #[arg(long)]
    only_new: bool,
    /// Write the run's metrics to this file in the Prometheus text format
    #[arg(long, value_name = "FILE")]
    metrics_file: Option<PathBuf>,
    #[command(flatten)]
    audit_args: AuditArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FailureThreshold {
    Flag,
    Quarantine,
}

/// State shared by the worker threads.
struct WorkerContext {
    sanitizer: Sanitizer,
    output_format: OutputFormat,
    should_deduplicate: bool,
}

/// The result of processing one task.
#[derive(Default)]
struct TaskOutput {
    formatted_output: Vec<u8>,
    /// The records that follow `formatted_output`. They await the audit store write or deduplication against earlier
    /// runs.
    pending_records: Vec<Record>,
    pending_write: Option<PendingWrite>,
    stats: RunStats,
}

#[derive(Default)]
struct RunStats {
    input_bytes: u64,
    verdict_counts: [u64; Verdict::ALL.len()],
    has_store_error: bool,
}

impl RunArgs {
    pub fn execute_command(mut self) -> anyhow::Result<ExitCode> {
        let mut sanitizer = Sanitizer::new(self.sanitizer_args.to_config(self.audit_args.to_settings()))?;
        self.paths = inputs::validate_paths(self.paths, self.ndjson)?;
        let metrics =
            self.metrics_file.map(|path| MetricsFile::new(path, sanitizer.get_pipelines_mut())).transpose()?;
        let mut delivery_log =
            self.only_new.then(|| DeliveryLog::open(&self.audit_args.state_args.resolve_directory()?)).transpose()?;
        let Self { paths, ndjson: is_ndjson, output: output_format, only_new: should_deduplicate, .. } = self;
        let worker = Arc::new(WorkerContext { sanitizer, output_format, should_deduplicate });
        let thread_count = self.jobs.map_or_else(std::thread::available_parallelism, Ok)?;
        let task_outputs = parallel::map_tasks_in_order(
            thread_count,
            move |on_task| inputs::for_each_task(&paths, is_ndjson, on_task),
            {
                let worker = worker.clone();
                move |task| worker.process_task(task)
            },
        )?;

        let progress_bar = create_progress_bar()?;
        let mut stdout = std::io::stdout().lock();
        let mut total_stats = RunStats::default();
        let print_result = task_outputs.into_iter().try_for_each(|task_output| {
            let TaskOutput { mut formatted_output, mut pending_records, pending_write, stats } = task_output?;
            total_stats.merge_counts(&stats);
            if let Some(Err(error)) = pending_write.map(PendingWrite::wait_for_commit) {
                // Not fatal, because the user still has the input.
                pending_records.iter_mut().for_each(|record| record.artifact_ref = None);
                if !std::mem::replace(&mut total_stats.has_store_error, true) {
                    eprintln!("clearwell: {error}");
                }
            }
            let mut deliver_records = |records: Vec<Record>| {
                // When polling, each prompt invokes an agent, which is unnecessary for a filtered record.
                let is_unfiltered_record = |record: &&Record| record.verdict != Verdict::Filtered;
                let printable_records = records.iter().filter(|record| {
                    !should_deduplicate || output_format == OutputFormat::Records || is_unfiltered_record(record)
                });
                printable_records.for_each(|record| {
                    total_stats.count_and_format_record(record, output_format, &mut formatted_output)
                });
                progress_bar.set_position(total_stats.verdict_counts.iter().sum());
                progress_bar.set_message(HumanBytes(total_stats.input_bytes).to_string());
                Ok(stdout.write_all(&formatted_output)?)
            };
            match &mut delivery_log {
                Some(delivery_log) => delivery_log.deliver_new_records(pending_records, deliver_records),
                None => deliver_records(pending_records),
            }
        });
        progress_bar.finish_and_clear();
        worker.sanitizer.get_store().flush_and_close();
        print_result?;
        metrics.map(MetricsFile::write_metrics).transpose()?;
        Ok(total_stats.compute_exit_code(self.fail_on))
    }
}

impl WorkerContext {
    fn process_task(&self, task: InputTask) -> TaskOutput {
        let mut task_output = TaskOutput::default();
        if let InputTask::Lines(lines) = &task {
            task_output
                .formatted_output
                .reserve(OUTPUT_EXPANSION_FACTOR * lines.get_byte_count().min(inputs::CHUNK_BYTES));
        }
        let mut audit_entries = Vec::new();
        let first_part_index = task.get_first_part_index();
        task.for_each_item(|input, file_kind| {
            let item = input.as_ref().unwrap_or_else(|parse_error| &parse_error.item);
            task_output.stats.input_bytes += item.get_byte_count() as u64;
            let UncommittedRecords { mut records, audit_entries: item_entries } =
                self.sanitizer.sanitize_without_commit(input, file_kind);
            audit_entries.extend(item_entries);
            records.iter_mut().for_each(|record| record.part += first_part_index);
            match self.should_deduplicate || !audit_entries.is_empty() {
                true => task_output.pending_records.extend(records),
                false => records.iter().for_each(|record| {
                    task_output.stats.count_and_format_record(
                        record,
                        self.output_format,
                        &mut task_output.formatted_output,
                    )
                }),
            }
        });
        task_output.pending_write =
            (!audit_entries.is_empty()).then(|| self.sanitizer.get_store().submit_entries(audit_entries));
        task_output
    }
}

/// Creates the progress bar. It is hidden if standard output is a terminal, where it would interleave with records.
fn create_progress_bar() -> anyhow::Result<ProgressBar> {
    if std::io::stdout().is_terminal() {
        return Ok(ProgressBar::hidden());
    }
    Ok(ProgressBar::new_spinner()
        .with_style(ProgressStyle::with_template("{spinner} {human_pos} records, {msg} in {elapsed}")?))
}

impl RunStats {
    fn count_and_format_record(&mut self, record: &Record, output_format: OutputFormat, buffer: &mut Vec<u8>) {
        self.verdict_counts[record.verdict as usize] += 1;
        format_record(record, output_format, buffer);
    }

    fn merge_counts(&mut self, other: &Self) {
        self.input_bytes += other.input_bytes;
        self.verdict_counts.iter_mut().zip(other.verdict_counts).for_each(|(total, count)| *total += count);
    }

    fn compute_exit_code(&self, fail_on: Option<FailureThreshold>) -> ExitCode {
        let has_verdict = |verdict: Verdict| self.verdict_counts[verdict as usize] > 0;
        ExitCode::from(match fail_on {
            Some(FailureThreshold::Flag) if has_verdict(Verdict::Flag) => FAIL_ON_EXIT_CODE,
            Some(_) if has_verdict(Verdict::Quarantine) => FAIL_ON_EXIT_CODE,
            _ => u8::from(has_verdict(Verdict::Error) || self.has_store_error),
        })
    }
}
