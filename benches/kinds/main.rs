//! CPU time for each input kind compared with its parser alone, and the fraction of bytes and tokens saved.
//!
//! `cargo bench --bench kinds -- CORPUS [chat|parsers|savings]...`

mod chat;
mod corpus;
mod parsers;
mod savings;

use std::path::PathBuf;

use corpus::Corpus;

// Same allocator as the binary, so that Clearwell and the baselines are measured alike.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Benchmark = fn(&Corpus) -> anyhow::Result<()>;
const BENCHMARKS: [(&str, Benchmark); 3] =
    [("chat", chat::print_report), ("parsers", parsers::print_report), ("savings", savings::print_report)];

fn main() -> anyhow::Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    let Some((directory, filters)) = arguments.split_first() else {
        eprintln!("usage: cargo bench --bench kinds -- CORPUS [chat|parsers|savings]...");
        return Ok(());
    };
    let corpus = Corpus(PathBuf::from(directory));
    let selected_benchmarks =
        BENCHMARKS.iter().filter(|(name, _)| filters.is_empty() || filters.iter().any(|filter| filter == name));
    selected_benchmarks.into_iter().try_for_each(|(_, run_benchmark)| run_benchmark(&corpus))
}
