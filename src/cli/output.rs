//! Formats records and text for standard output.

use std::io::Write;
use std::process::ExitCode;

use clearwell_core::Record;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum OutputFormat {
    /// The record as one line of JSON
    Records,
    /// Only the text, or the fields if there is no text; nothing for a withheld record
    Text,
    /// The record wrapped for a model; `clearwell contract` prints the matching system prompt
    Prompt,
}

pub fn format_record(record: &Record, output_format: OutputFormat, buffer: &mut Vec<u8>) {
    let mut append_line = |text: &str| {
        buffer.extend_from_slice(text.as_bytes());
        buffer.extend((!text.ends_with('\n')).then_some(b'\n'));
    };
    match (output_format, &record.text) {
        (OutputFormat::Records, _) => record.write_line(buffer),
        (OutputFormat::Prompt, _) => append_line(&record.to_prompt()),
        (OutputFormat::Text, Some(text)) => append_line(text),
        (OutputFormat::Text, None) if record.verdict.is_delivered() => append_line(&record.format_content()),
        (OutputFormat::Text, None) => {
            // The text format has no other way to report why the record was withheld.
            let reason = record.error.map_or_else(|| record.verdict.as_str().to_owned(), |refusal| refusal.to_string());
            eprintln!("clearwell: {:?}: no text: {reason}", record.id.as_deref().unwrap_or_default());
        }
    }
}

pub fn print_text(text: &str) -> anyhow::Result<ExitCode> {
    std::io::stdout().write_all(text.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}
