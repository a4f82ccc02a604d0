//! Compares the service with minimal baselines: `cargo bench --features kafka --bench service [PAGES]`.
//!
//! Each result is the best of `ROUND_COUNT` rounds that alternate between the service and the baseline. `PAGES` is a
//! directory of HTML files; without it, pages are generated. `ONLY=chat`, `pages`, `sizes`, `nats`, `redis` or `kafka`
//! runs one comparison.

mod http;
mod relay;
mod sizes;

use std::process::Command;
use std::time::{Duration, Instant};

use clearwell_test_support::{ChildProcess, MessageBroker, Protocol};
use serde_json::json;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const ROUND_COUNT: usize = 3;
const MESSAGE_COUNT: usize = 150_000;
/// Duration of a clock tick, the unit of CPU time in `/proc/PID/stat`.
const SECONDS_PER_TICK: f64 = 0.01;

/// The progress of a consumer at one instant.
struct ProgressSample {
    time: Instant,
    record_count: usize,
    worker_cpu_seconds: f64,
    server_cpu_seconds: f64,
}

#[tokio::main]
async fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["--echo", address] => http::run_echo_server(address).await,
        ["--mcp"] => sizes::run_mcp_echo_server(),
        ["--relay", url] => relay::run_relay(url).await,
        ref positional_arguments => run_comparisons(positional_arguments.first().copied()).await,
    }
}

async fn run_comparisons(page_directory: Option<&str>) {
    let is_comparison_selected =
        |name: &str| std::env::var("ONLY").map_or(true, |selected_name| selected_name.eq_ignore_ascii_case(name));
    if is_comparison_selected("chat") {
        print_comparison("chat over HTTP, requests per CPU-second", "hyper echo", http::benchmark_chat().await);
    }
    if is_comparison_selected("pages") {
        print_comparison(
            "pages over HTTP, MB per CPU-second",
            "clearwell run",
            http::benchmark_pages(page_directory).await,
        );
    }
    let protocols = [
        Protocol::Nats,
        Protocol::Redis,
        #[cfg(feature = "kafka")]
        Protocol::Kafka,
    ];
    if is_comparison_selected("sizes") {
        sizes::benchmark_sizes(&protocols).await;
    }
    for protocol in protocols.into_iter().filter(|protocol| is_comparison_selected(&format!("{protocol:?}"))) {
        let mut best_rates = [[0.0_f64; 2]; 3];
        for target_index in [0, 1].repeat(ROUND_COUNT) {
            for (best_pair, rate) in best_rates.iter_mut().zip(measure_drain_rates(protocol, target_index == 0).await) {
                best_pair[target_index] = best_pair[target_index].max(rate);
            }
        }
        let units = ["second", "CPU-second of consumer and message broker", "CPU-second of the consumer alone"];
        for (unit, rates) in units.iter().zip(best_rates) {
            print_comparison(&format!("{protocol:?}, messages per {unit}"), "baseline relay", rates);
        }
    }
}

fn print_comparison(description: &str, baseline_name: &str, [clearwell_rate, baseline_rate]: [f64; 2]) {
    println!(
        "{description}: {clearwell_rate:.0}, {baseline_name} {baseline_rate:.0}: {:.0}%",
        100.0 * clearwell_rate / baseline_rate
    );
}

/// Measures the rates at which a full queue is drained. Timing starts at the first published record, to exclude the
/// time to join the consumer group.
async fn measure_drain_rates(protocol: Protocol, uses_clearwell: bool) -> [f64; 3] {
    let broker = MessageBroker::start_server(protocol).await;
    let format_item = |id| json!({"id": id, "kind": "chat", "content": build_chat_message(id)}).to_string();
    broker.publish_messages(&(0..MESSAGE_COUNT).map(format_item).collect::<Vec<_>>()).await;
    let consumer = uses_clearwell.then(|| broker.start_consumer(&[]));
    let relay = (!uses_clearwell).then(|| spawn_current_executable(&["--relay", &broker.get_url()]));
    let worker_pid = consumer.as_ref().map(|consumer| &consumer.process).or(relay.as_ref()).unwrap().0.id();
    // The Kafka mock cluster runs inside this process.
    let server_pid = broker.server.as_ref().map_or(std::process::id(), |server| server.0.id());
    let wait_for_count = async |min_count: usize| loop {
        let record_count = broker.count_messages("clean").await;
        if record_count >= min_count {
            break ProgressSample {
                time: Instant::now(),
                record_count,
                worker_cpu_seconds: read_cpu_seconds(worker_pid),
                server_cpu_seconds: read_cpu_seconds(server_pid),
            };
        }
        tokio::time::sleep(Duration::from_millis(40)).await;
    };
    let (start, end) = (wait_for_count(1).await, wait_for_count(MESSAGE_COUNT).await);
    let worker_seconds = end.worker_cpu_seconds - start.worker_cpu_seconds;
    let server_seconds = end.server_cpu_seconds - start.server_cpu_seconds;
    [(end.time - start.time).as_secs_f64(), worker_seconds + server_seconds, worker_seconds]
        .map(|seconds| (end.record_count - start.record_count) as f64 / seconds)
}

/// Builds a Slack message of typical length.
fn build_chat_message(index: usize) -> String {
    let texts = [
        "Can someone look at the deploy before lunch? It has been stuck on the migration step since nine.",
        "thanks, that fixed it :tada:",
        "The new build is at <https://ci.example/builds/4821|build 4821>, and <@U024BE7LH> has the release notes.",
        "I’d rather we moved the meeting to Thursday — half the team is away tomorrow.",
    ];
    let (text, timestamp) = (texts[index % texts.len()], format!("1700000000.{index:06}"));
    json!({"type": "message", "channel": "C024BE91L", "user": "U024BE7LH", "text": text, "ts": timestamp}).to_string()
}

fn spawn_current_executable(arguments: &[&str]) -> ChildProcess {
    ChildProcess::spawn_command(Command::new(std::env::current_exe().unwrap()).args(arguments))
}

/// Returns the user and kernel CPU time of the process `pid` and of the children that it has waited for.
fn read_cpu_seconds(pid: u32) -> f64 {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    let fields = stat.rsplit_once(") ").unwrap().1.split(' ');
    fields.skip(11).take(4).map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>() * SECONDS_PER_TICK
}
