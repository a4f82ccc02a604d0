use std::io::{BufWriter, IsTerminal, Write};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use chrono::SecondsFormat;
use clearwell_core::Record;
use clearwell_runtime::{
    EntryFilter, ReleaseOutcome, Retention, StoreReader, StoredEntry, Topic, escape_line, escape_text, release_entry,
};

use crate::cli::args::{ByteSize, StateArgs};
use crate::cli::output::{OutputFormat, format_record};

/// Inspect, release or prune withheld content and recorded decisions
///
/// For operators only: `show` prints untrusted content, so never allow an agent to run this command.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  clearwell audit list --outcome quarantine --since 1d
  clearwell audit show REF
  clearwell audit release REF --broker nats://127.0.0.1:4222 --to clean
  clearwell audit prune --older-than 7d")]
#[command(mut_arg("state", |argument| argument.global(true)))]
pub struct AuditCommandArgs {
    #[command(subcommand)]
    action: AuditAction,
    #[command(flatten)]
    state_args: StateArgs,
}

#[derive(clap::Subcommand)]
enum AuditAction {
    /// List entries, newest first
    List {
        #[command(flatten)]
        filter_args: EntryFilterArgs,
        /// Print one JSON object per line
        #[arg(long)]
        json: bool,
    },
    /// Print an entry and its original, with control codes and invisible characters escaped
    Show {
        /// An artifact_ref
        #[arg(value_name = "REF")]
        reference: String,
        /// Write only the original's exact bytes; fails if standard output is a terminal
        #[arg(long)]
        raw: bool,
    },
    /// Sanitize a withheld original again and deliver its record, labelled `released`
    Release(Box<ReleaseArgs>),
    /// Delete old entries and their originals [default: the store's retention settings]
    Prune {
        /// Delete entries older than this, such as 7d
        #[arg(long, value_name = "AGE", value_parser = humantime::parse_duration)]
        older_than: Option<Duration>,
        /// Delete entries until the store is smaller than this, such as 100MB
        #[arg(long, value_name = "SIZE")]
        max_size: Option<ByteSize>,
    },
}

#[derive(clap::Args)]
struct EntryFilterArgs {
    /// Only this topic
    #[arg(long, value_enum, ignore_case = true)]
    topic: Option<TopicArg>,
    /// Only this verdict or decision, such as quarantine or deny
    #[arg(long, visible_alias = "verdict", value_name = "NAME")]
    outcome: Option<String>,
    /// Only entries newer than this age, such as 12h
    #[arg(long, value_name = "AGE", value_parser = humantime::parse_duration)]
    since: Option<Duration>,
    /// At most this many entries
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<u32>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum TopicArg {
    /// A pipeline withheld a record
    Record,
    /// A tool failed
    Tool,
    /// The action broker decided on a proposed call
    Broker,
    /// The gate evaluated a rewrite
    Gate,
}

#[derive(clap::Args)]
#[cfg_attr(feature = "service", command(mut_arg("url", |flag| flag.requires("to"))))]
struct ReleaseArgs {
    /// One or more artifact_refs
    #[arg(value_name = "REF", required = true)]
    references: Vec<String>,
    /// A built-in pipeline or a TOML file [default: the one that withheld the record]
    #[arg(long, short, value_name = "NAME|FILE")]
    pipeline: Option<String>,
    /// Output format of each record
    #[arg(long, short, value_enum, default_value_t = OutputFormat::Records)]
    output: OutputFormat,
    /// Publish to this queue on --broker instead of printing
    #[cfg(feature = "service")]
    #[arg(long, value_name = "NAME")]
    to: Option<String>,
    #[cfg(feature = "service")]
    #[command(flatten, next_help_heading = "Message broker")]
    message_broker_args: crate::cli::args::MessageBrokerArgs,
}

impl From<EntryFilterArgs> for EntryFilter {
    fn from(EntryFilterArgs { topic, outcome, since: max_age, limit }: EntryFilterArgs) -> Self {
        let topic = topic.map(|topic| match topic {
            TopicArg::Record => Topic::Record,
            TopicArg::Tool => Topic::Tool,
            TopicArg::Broker => Topic::Broker,
            TopicArg::Gate => Topic::Gate,
        });
        Self { topic, outcome, max_age, max_entries: limit }
    }
}

impl AuditCommandArgs {
    pub fn execute_command(self) -> anyhow::Result<ExitCode> {
        let state_directory = self.state_args.resolve_directory()?;
        let store = StoreReader::open(&state_directory)?;
        let mut writer = BufWriter::new(std::io::stdout().lock());
        match (self.action, store) {
            (AuditAction::List { .. } | AuditAction::Prune { .. }, None) => {
                eprintln!("clearwell: no audit store exists in {state_directory:?}")
            }
            (_, None) => bail!(
                "no audit store exists in {state_directory:?}; pass the --state directory of the command that wrote the entry"
            ),
            (AuditAction::List { filter_args, json: is_json }, Some(store)) => {
                store.for_each_entry(&filter_args.into(), |entry| print_entry_summary(&entry, is_json, &mut writer))?
            }
            (AuditAction::Show { reference, raw: is_raw }, Some(store)) => {
                print_entry_details(&store, &store.get_entry(&reference)?, is_raw, &mut writer)?
            }
            (AuditAction::Release(release), Some(store)) => return release.execute_command(&store, &mut writer),
            (AuditAction::Prune { older_than, max_size }, Some(mut store)) => {
                writeln!(
                    writer,
                    "pruned {} entries",
                    store.prune_entries(Retention { max_age: older_than, max_bytes: max_size.map(|size| size.0) })?
                )?;
            }
        }
        writer.flush()?;
        Ok(ExitCode::SUCCESS)
    }
}

fn print_entry_summary(entry: &StoredEntry, is_json: bool, writer: &mut impl Write) -> anyhow::Result<()> {
    if is_json {
        return Ok(writeln!(writer, "{}", escape_non_ascii(&serde_json::to_string(entry)?))?);
    }
    let StoredEntry { artifact_ref, topic, outcome, subject, .. } = entry;
    let reasons: Vec<_> =
        entry.reasons.iter().map(String::as_str).chain(entry.release_time.map(|_| "released")).collect();
    let time = entry.time.to_rfc3339_opts(SecondsFormat::Secs, true);
    let line = format!("{artifact_ref}  {time}  {topic:6}  {outcome:10}  {}  {subject}", reasons.join(","));
    Ok(writeln!(writer, "{}", escape_line(line.trim_end()))?)
}

/// Escapes DEL and non-ASCII characters in `json`, so that it is safe to print to a terminal.
fn escape_non_ascii(json: &str) -> String {
    let escape_code_unit = |code_unit: u16| match u8::try_from(code_unit) {
        Ok(byte @ ..0x7f) => char::from(byte).to_string(),
        _ => format!("\\u{code_unit:04x}"),
    };
    json.encode_utf16().map(escape_code_unit).collect()
}

fn print_entry_details(
    store: &StoreReader,
    entry: &StoredEntry,
    is_raw: bool,
    writer: &mut impl Write,
) -> anyhow::Result<()> {
    let original = store.read_original(entry)?;
    if is_raw {
        ensure!(!std::io::stdout().is_terminal(), "--raw is not safe for a terminal; redirect it to a file");
        return Ok(writer.write_all(&original.context("this entry has no original")?)?);
    }
    writeln!(writer, "{}", escape_text(serde_json::to_string_pretty(entry)?))?;
    match original {
        Some(original) => {
            writeln!(writer, "\nOriginal, untrusted, {} bytes:\n{}", original.len(), escape_text(original))?
        }
        None => writeln!(writer, "\nNo original was stored.")?,
    }
    Ok(())
}

impl ReleaseArgs {
    fn execute_command(&self, store: &StoreReader, writer: &mut impl Write) -> anyhow::Result<ExitCode> {
        let mut exit_code = ExitCode::SUCCESS;
        for reference in &self.references {
            let entry = store.get_entry(reference)?;
            let outcome =
                release_entry(store, &entry, self.pipeline.as_deref(), |record| self.emit_record(record, writer))?;
            if let ReleaseOutcome::Withheld { refusal } = outcome {
                let reason = refusal.map_or_else(|| "the record was filtered".into(), |refusal| refusal.to_string());
                eprintln!("clearwell: {} was not released: {reason}", entry.artifact_ref);
                exit_code = ExitCode::FAILURE;
            }
        }
        Ok(exit_code)
    }

    fn emit_record(&self, record: Record, writer: &mut impl Write) -> anyhow::Result<()> {
        #[cfg(feature = "service")]
        if let Some(destination) = &self.to {
            use clearwell_service::{Destinations, Output, Publisher};
            let output_format = match self.output {
                OutputFormat::Records => Output::Records,
                OutputFormat::Prompt => Output::Prompt,
                OutputFormat::Text => bail!("--to requires --output records or prompt"),
            };
            let publisher = Publisher::new(
                &self.message_broker_args.to_config(),
                Destinations::new(destination, Some(destination))?,
                output_format,
            )?;
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            return runtime.block_on(async move { publisher.publish_record(record).await });
        }
        let mut buffer = Vec::new();
        format_record(&record, self.output, &mut buffer);
        Ok(writer.write_all(&buffer).and_then(|()| writer.flush())?)
    }
}
