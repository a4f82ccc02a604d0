//! CPU time of the page pipelines, from bytes to JSON, compared with other extractors on the same pages.
//!
//! `cargo bench --bench pages -- DIRECTORY...`

use std::hint::black_box;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use clearwell::{Item, Kind, Pipelines};
use cpu_time::ProcessTime;

// Same allocator as the binary, so that Clearwell and the baselines are measured alike.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const ROUND_COUNT: usize = 7;
const PAGE_URL: &str = "https://pages.example/topics/page";

type Extractor<'a> = (&'a str, &'a dyn Fn(&[u8]));

fn main() -> anyhow::Result<()> {
    let directories: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    if directories.is_empty() {
        eprintln!("usage: cargo bench --bench pages -- DIRECTORY...");
    }
    directories.iter().try_for_each(|directory| benchmark_directory(Path::new(directory)))
}

fn benchmark_directory(directory: &Path) -> anyhow::Result<()> {
    let mut paths: Vec<_> =
        std::fs::read_dir(directory)?.map(|entry| Ok(entry?.path())).collect::<anyhow::Result<_>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "html"));
    let pages = paths.iter().map(std::fs::read).collect::<Result<Vec<_>, _>>()?;
    let megabytes = pages.iter().map(Vec::len).sum::<usize>() as f64 / 1e6;

    // Nothing is cached between pages, so every measurement is cold.
    let pipelines = Pipelines::builtin();
    let sanitize_page = |pipeline: &str, page: &[u8]| {
        let item = Item { url: Some(PAGE_URL.into()), ..Item::new(Kind::Html, page.to_vec()).through(pipeline) };
        black_box(serde_json::to_vec(&pipelines.run(&item)).ok());
    };
    let decode_page = |page: &[u8]| String::from_utf8_lossy(page).into_owned();
    let extractors: [Extractor; 5] = [
        ("dom_smoothie", &|page| {
            black_box(
                dom_smoothie::Readability::new(decode_page(page), Some(PAGE_URL), None)
                    .and_then(|mut readability| readability.parse())
                    .ok(),
            );
        }),
        ("rs-trafilatura", &|page| drop(black_box(rs_trafilatura::extract(&decode_page(page))))),
        ("ammonia", &|page| drop(black_box(ammonia::clean(&decode_page(page))))),
        ("Clearwell `page`", &|page| sanitize_page("page", page)),
        ("Clearwell `web`", &|page| sanitize_page("web", page)),
    ];
    // Interleave the extractors in each round, so that background load affects all of them equally.
    let mut min_cpu_times = [Duration::MAX; 5];
    for _ in 0..ROUND_COUNT {
        for (min_time, (_, extract_page)) in min_cpu_times.iter_mut().zip(extractors) {
            let start_time = ProcessTime::now();
            pages.iter().for_each(|page| extract_page(page));
            *min_time = start_time.elapsed().min(*min_time);
        }
    }
    println!("\n{}: {} pages, {megabytes:.1} MB\n", directory.display(), pages.len());
    println!(
        "| Tool | MB per CPU-second | Speedup over dom_smoothie | Speedup over rs-trafilatura |\n|---|--:|--:|--:|"
    );
    for (cpu_time, (name, _)) in min_cpu_times.iter().zip(extractors) {
        let [smoothie_speedup, trafilatura_speedup] =
            [0, 1].map(|baseline_index| min_cpu_times[baseline_index].div_duration_f64(*cpu_time));
        println!(
            "| {name} | {:.0} | {smoothie_speedup:.2} | {trafilatura_speedup:.1} |",
            megabytes / cpu_time.as_secs_f64()
        );
    }

    let state_directory = tempfile::tempdir()?;
    let mut min_wall_times = [Duration::MAX; 2];
    for job_count in (0..2 * ROUND_COUNT).map(|round_index| 1 + round_index % 2) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_clearwell"));
        command
            .args(["run", "--pipeline", "page", "--jobs", &job_count.to_string(), "--state"])
            .arg(state_directory.path());
        let start_time = Instant::now();
        anyhow::ensure!(
            command.args(paths.iter().cycle().take(4 * paths.len())).stdout(Stdio::null()).status()?.success()
        );
        min_wall_times[job_count - 1] = start_time.elapsed().min(min_wall_times[job_count - 1]);
    }
    println!(
        "\n`run --jobs 2` is {:.2} times as fast as `--jobs 1`.",
        min_wall_times[0].div_duration_f64(min_wall_times[1])
    );
    Ok(())
}
