use std::io::Write;
use std::process::ExitCode;

use clearwell_core::Pipelines;

/// Validate pipelines and run their examples
///
/// The examples of `NAME.toml` are in `NAME.examples.jsonl`. Exits with 1 if an example fails, and 2 if a pipeline is
/// invalid.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  clearwell check\n  clearwell check release.toml")]
pub struct CheckArgs {
    /// Pipeline names or files [default: every built-in pipeline]
    #[arg(value_name = "PIPELINE")]
    pipelines: Vec<String>,
}

impl CheckArgs {
    pub fn execute_command(mut self) -> anyhow::Result<ExitCode> {
        let mut pipelines = Pipelines::builtin().with_file_loader(clearwell_boundary::FileSystemLoader);
        if self.pipelines.is_empty() {
            self.pipelines = pipelines.iter().map(|pipeline| pipeline.get_name().to_owned()).collect();
        }
        let mut stdout = std::io::stdout().lock();
        let mut have_all_passed = true;
        for name_or_path in &self.pipelines {
            let name = pipelines.resolve_or_load(name_or_path)?;
            let pipeline = pipelines.get(&name).expect("`resolve_or_load` returns the name of a loaded pipeline");
            let examples = pipelines.load_examples(name_or_path)?;
            let mut passed_count = 0;
            for (index, example) in examples.iter().enumerate() {
                match example.find_mismatches(pipeline).as_slice() {
                    [] => passed_count += 1,
                    failures => writeln!(
                        stdout,
                        "{name_or_path}: example {} {:?}: {}",
                        index + 1,
                        example.id,
                        failures.join("; ")
                    )?,
                }
            }
            writeln!(stdout, "{name_or_path}: valid, {passed_count} of {} examples pass", examples.len())?;
            have_all_passed &= passed_count == examples.len();
        }
        Ok(if have_all_passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
