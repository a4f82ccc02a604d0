//! Chat lines through `clearwell run --ndjson`, compared with a loop that only parses and reserializes them.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};
use cpu_time::ProcessTime;
use serde_json::{Value, json};

use crate::corpus::Corpus;

const LINE_COUNT: usize = 400_000;
const ROUND_COUNT: usize = 5;
/// Duration of a clock tick, the unit of CPU time in `/proc/self/stat`.
const SECONDS_PER_TICK: f64 = 0.01;

pub fn print_report(corpus: &Corpus) -> anyhow::Result<()> {
    let texts = corpus.load_column("chat/lines.jsonl", "text")?;
    let directory = tempfile::tempdir()?;
    let path = directory.path().join("items.jsonl");
    println!(
        "\n| Chat lines | Lines per CPU second | Time relative to the serde_json loop (target: at most 5) |\n|---|--:|--:|"
    );
    for (name, is_slack_event) in [("as plain text", false), ("as Slack events", true)] {
        let format_item = |(id, text): (usize, &String)| {
            let build_event = || json!({"type": "message", "channel": "C024BE91L", "user": "U2147483697", "text": text, "ts": format!("{}.000200", 1_700_000_000 + id)});
            let content = if is_slack_event { build_event().to_string() } else { text.clone() };
            json!({"id": id.to_string(), "kind": "chat", "content": content}).to_string() + "\n"
        };
        fs::write(&path, texts.iter().cycle().take(LINE_COUNT).enumerate().map(format_item).collect::<String>())?;
        let (mut clearwell_seconds, mut baseline_seconds) = (f64::MAX, f64::MAX);
        for _ in 0..ROUND_COUNT {
            (clearwell_seconds, baseline_seconds) = (
                clearwell_seconds.min(measure_clearwell(&path, directory.path())?),
                baseline_seconds.min(measure_reserialization(&path)?),
            );
        }
        println!(
            "| {name} | {:.0} | {:.1} |",
            LINE_COUNT as f64 / clearwell_seconds,
            clearwell_seconds / baseline_seconds
        );
    }
    Ok(())
}

fn measure_clearwell(items_path: &Path, state_directory: &Path) -> anyhow::Result<f64> {
    let initial_seconds = read_child_cpu_seconds()?;
    let mut command = Command::new(env!("CARGO_BIN_EXE_clearwell"));
    command
        .args(["run", "--ndjson", "--jobs", "1", "--state"])
        .args([state_directory, items_path])
        .stdout(Stdio::null());
    ensure!(command.status()?.success(), "`clearwell run` failed");
    Ok(read_child_cpu_seconds()? - initial_seconds)
}

/// Returns the user plus system CPU time, in seconds, of all terminated child processes.
fn read_child_cpu_seconds() -> anyhow::Result<f64> {
    let stat_line = fs::read_to_string("/proc/self/stat")
        .context("cannot read /proc/self/stat; the `chat` benchmark requires Linux")?;
    let fields = stat_line.rsplit(") ").next().unwrap_or_default().split(' ');
    Ok(fields.skip(13).take(2).map(str::parse::<f64>).sum::<Result<f64, _>>()? * SECONDS_PER_TICK)
}

fn measure_reserialization(items_path: &Path) -> anyhow::Result<f64> {
    let start_time = ProcessTime::now();
    let (mut reader, mut line) = (BufReader::new(File::open(items_path)?), String::new());
    let mut writer = BufWriter::new(File::create("/dev/null")?);
    while reader.read_line(&mut line)? > 0 {
        serde_json::to_writer(&mut writer, &serde_json::from_str::<Value>(&line)?)?;
        writer.write_all(b"\n")?;
        line.clear();
    }
    writer.flush()?;
    Ok(start_time.elapsed().as_secs_f64())
}
