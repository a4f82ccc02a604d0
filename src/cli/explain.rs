use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use anyhow::ensure;
use clearwell_core::{Explanation, Record, Verdict};
use clearwell_runtime::{Sanitizer, Settings, escape_line, escape_text};
use clearwell_types::Note;

use super::args::SanitizerArgs;
use super::inputs;

/// Without `--full`, removed text is truncated to this many bytes.
const MAX_EXCERPT_BYTES: usize = 300;

const BOLD_STYLE: Style = Style::new().bold();
const DIM_STYLE: Style = Style::new().dimmed();
const FINDING_CODE_STYLE: Style = AnsiColor::Yellow.on_default();
const REMOVED_TEXT_STYLE: Style = AnsiColor::Red.on_default();

/// Show what was removed or flagged, and why. Do not feed this to an agent
///
/// The output contains the text that Clearwell withholds from the model, including hidden instructions.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  clearwell explain page.html
  clearwell explain --pipeline page --full https://example.com/
  clearwell explain --kind mail < message.eml")]
pub struct ExplainArgs {
    /// A file, directory or URL; a page is fetched with its style sheets [default: standard input]
    #[arg(value_name = "PATH|URL")]
    path: Option<PathBuf>,
    #[command(flatten)]
    sanitizer_args: SanitizerArgs,
    /// Parse each line as a JSON item
    #[arg(long)]
    ndjson: bool,
    /// Show removed text untruncated, followed by the sanitized output
    #[arg(long)]
    full: bool,
    /// Print one line of JSON per input
    #[arg(long, conflicts_with = "full")]
    json: bool,
}

impl ExplainArgs {
    pub fn execute_command(self) -> anyhow::Result<ExitCode> {
        let sanitizer = Sanitizer::new(self.sanitizer_args.to_config(Settings::default()))?;
        let paths = inputs::validate_paths(self.path.iter().cloned().collect(), self.ndjson)?;
        let mut writer = anstream::stdout().lock();
        let (mut write_result, mut has_error_record, mut has_input) = (Ok(()), false, false);
        inputs::for_each_task(&paths, self.ndjson, &mut |task| {
            task.for_each_item(|item, file_kind| {
                let explanation = match item {
                    Ok(mut item) => {
                        sanitizer.apply_defaults(&mut item, file_kind);
                        sanitizer.get_pipelines().explain_item(&item)
                    }
                    Err(parse_error) => {
                        Explanation { records: vec![parse_error.to_record()], ..Explanation::default() }
                    }
                };
                has_input = true;
                has_error_record |= explanation.records.iter().any(|record| record.error.is_some());
                write_result = std::mem::replace(&mut write_result, Ok(()))
                    .and_then(|()| self.print_explanation(&explanation, &mut writer));
            });
            write_result.is_ok()
        });
        write_result?;
        ensure!(has_input, "{:?} contains no input items", paths[0]);
        Ok(ExitCode::from(u8::from(has_error_record)))
    }

    fn print_explanation(&self, explanation: &Explanation, writer: &mut impl Write) -> std::io::Result<()> {
        if self.json {
            return writeln!(writer, "{}", serde_json::to_string(explanation)?);
        }
        for (index, record) in explanation.records.iter().enumerate() {
            print_verdict(record, writer)?;
            let first_note_index = explanation.notes.partition_point(|(part_index, _)| *part_index < index);
            let mut notes =
                explanation.notes[first_note_index..].iter().take_while(|(part_index, _)| *part_index == index);
            notes.try_for_each(|(_, note)| self.print_note(note, writer))?;
            if self.full && record.verdict.is_delivered() {
                writeln!(
                    writer,
                    "\n{BOLD_STYLE}The agent gets{BOLD_STYLE:#}\n{}",
                    escape_text(record.format_content())
                )?;
            }
            writeln!(writer)?;
        }
        writeln!(
            writer,
            "{BOLD_STYLE}{:<12}{:>12}{:>12}{:>12}{BOLD_STYLE:#}",
            "stage", "bytes in", "bytes out", "time"
        )?;
        explanation.sum_costs_by_stage().iter().try_for_each(|stage_totals| {
            let milliseconds = 1e3 * stage_totals.duration.as_secs_f64();
            writeln!(
                writer,
                "{:<12}{:>12}{:>12}{milliseconds:>9.3} ms",
                stage_totals.stage, stage_totals.bytes_in, stage_totals.bytes_out
            )
        })
    }

    fn print_note(&self, note: &Note, writer: &mut impl Write) -> std::io::Result<()> {
        let format_excerpt =
            |text: &str| match text.floor_char_boundary(if self.full { usize::MAX } else { MAX_EXCERPT_BYTES }) {
                end_offset if end_offset < text.len() => {
                    format!("{} … and {} more bytes", escape_line(&text[..end_offset]), text.len() - end_offset)
                }
                _ => escape_line(text),
            };
        writeln!(
            writer,
            "\n  {FINDING_CODE_STYLE}{}{FINDING_CODE_STYLE:#} {DIM_STYLE}({}){DIM_STYLE:#}",
            note.code, note.stage
        )?;
        if !note.text.is_empty() {
            writeln!(writer, "    {REMOVED_TEXT_STYLE}{}{REMOVED_TEXT_STYLE:#}", format_excerpt(&note.text))?;
        }
        let mut details =
            [("at ", &note.location), ("why", &note.reason)].into_iter().filter(|(_, detail)| !detail.is_empty());
        details.try_for_each(|(name, detail)| {
            writeln!(writer, "    {DIM_STYLE}{name}{DIM_STYLE:#} {}", format_excerpt(detail))
        })
    }
}

fn print_verdict(record: &Record, writer: &mut impl Write) -> std::io::Result<()> {
    let color = match record.verdict {
        Verdict::Pass => AnsiColor::Green,
        Verdict::Flag | Verdict::Filtered => AnsiColor::Yellow,
        _ => AnsiColor::Red,
    };
    let (style, name) = (color.on_default().bold(), escape_line(record.id.as_deref().unwrap_or("input")));
    let part_suffix = if record.part > 0 { format!(", part {}", record.part) } else { String::new() };
    write!(writer, "{BOLD_STYLE}{name}{BOLD_STYLE:#}{part_suffix}: {style}{}{style:#}", record.verdict.as_str())?;
    record.labels.iter().try_for_each(|label| write!(writer, " [{}]", label.as_str()))?;
    record.error.iter().try_for_each(|refusal| write!(writer, " {}: {refusal}", refusal.get_code()))?;
    writeln!(writer)
}
