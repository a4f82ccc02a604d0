//! Benchmarks each input kind through each interface, at three sizes and in two writing systems. The cost per byte must
//! not grow with size.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::Duration;

use clearwell::{Item, Kind, Pipelines};
use clearwell_test_support::{ChildProcess, MessageBroker, Protocol, Service, build_clearwell_command};
use cpu_time::ThreadTime;
use serde_json::json;

const INPUT_SIZES: [usize; 3] = [500, 30_000, 300_000];
const BYTES_PER_MEASUREMENT: usize = 900_000;
const SENTENCES_BY_SCRIPT: [(&str, &str); 2] = [
    ("ASCII", "The harbour office is open daily, from eight until the evening tide. "),
    ("non-Latin", "Контора порта открыта с восьми утра. 港の事務所は毎日開いています。"),
];

fn generate_input(kind: Kind, sentence: &str, input_bytes: usize) -> String {
    let paragraphs = vec![sentence.repeat(3); input_bytes.div_ceil(3 * sentence.len())];
    let (text, html) = (paragraphs.join("\n\n"), format!("<p>{}", paragraphs.join(" <a href=/more>more</a><p>")));
    match kind {
        Kind::Html => format!("<style>p{{margin:1em}}</style><h1>Hours</h1>{html}"),
        Kind::Text => text,
        Kind::Markdown => paragraphs.join(" [more](/more) `code`\n\n"),
        Kind::Issue => json!({"action": "opened", "issue": {"number": 1, "title": "Hours", "body": text}}).to_string(),
        Kind::Feed => {
            format!("<rss><channel><item><description><![CDATA[{html}]]></description></item></channel></rss>")
        }
        Kind::Chat => json!({"type": "message", "user": "U1", "text": text}).to_string(),
        Kind::Mail => format!("From: a@b.example\nSubject: Hours\nContent-Type: text/html; charset=utf-8\n\n{html}"),
        Kind::Tool => json!({"content": [{"type": "text", "text": text}]}).to_string(),
        Kind::Json => json!({"rows": paragraphs}).to_string(),
    }
}

/// Returns the CPU time that `process` uses during `operation`. It is read per thread, because threads start and exit.
async fn measure_cpu_nanoseconds(process: &ChildProcess, operation: impl Future<Output = ()>) -> f64 {
    let read_thread_times = || -> HashMap<_, f64> {
        let threads = std::fs::read_dir(format!("/proc/{}/task", process.0.id())).unwrap().flatten();
        let read_cpu_time =
            |path: std::path::PathBuf| std::fs::read_to_string(path).ok()?.split(' ').next()?.parse().ok();
        threads
            .filter_map(|thread| Some((thread.file_name(), read_cpu_time(thread.path().join("schedstat"))?)))
            .collect()
    };
    let initial_times = read_thread_times();
    operation.await;
    read_thread_times().iter().map(|(thread, cpu_time)| cpu_time - initial_times.get(thread).unwrap_or(&0.0)).sum()
}

/// Returns a closure that writes lines to `process` and waits for the same number of output lines.
fn create_line_exchanger(process: &mut ChildProcess) -> impl FnMut(&[String]) + use<> {
    let (mut stdin, mut stdout) = (process.0.stdin.take().unwrap(), BufReader::new(process.0.stdout.take().unwrap()));
    move |lines| {
        std::thread::scope(|scope| {
            scope.spawn(|| stdin.write_all((lines.join("\n") + "\n").as_bytes()).unwrap());
            assert_eq!((&mut stdout).lines().take(lines.len()).count(), lines.len());
        });
    }
}

/// Runs an MCP server that echoes the `text` argument.
pub fn run_mcp_echo_server() {
    for line in std::io::stdin().lines() {
        let request: serde_json::Value = serde_json::from_str(&line.unwrap()).unwrap();
        let result = json!({"content": [{"type": "text", "text": request["params"]["arguments"]["text"]}]});
        println!("{}", json!({"jsonrpc": "2.0", "id": request["id"], "result": result}));
    }
}

pub async fn benchmark_sizes(protocols: &[Protocol]) {
    let (pipelines, service) = (Pipelines::builtin(), Service::start_http_server(&[]));
    let spawn_piped = |arguments: &[&str]| {
        ChildProcess(build_clearwell_command(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap())
    };
    let executable_path = std::env::current_exe().unwrap();
    let (mut run_process, mut proxy_process) =
        (spawn_piped(&["run", "--ndjson"]), spawn_piped(&["mcp", "--", executable_path.to_str().unwrap(), "--mcp"]));
    let (mut send_to_run, mut send_to_proxy) =
        (create_line_exchanger(&mut run_process), create_line_exchanger(&mut proxy_process));
    let mut queues = Vec::new();
    for &protocol in protocols {
        let broker = MessageBroker::start_server(protocol).await;
        queues.push((broker.start_consumer(&[]), broker));
    }
    println!("\nCPU nanoseconds per byte, at {INPUT_SIZES:?} bytes\n");
    println!("kind | script | library | run | sanitize | stream | MCP | {protocols:?}");
    // The first round is a warm-up and is not printed.
    for (round_index, kind) in [Kind::Html].into_iter().chain(Kind::ALL).enumerate() {
        for (script, sentence) in SENTENCES_BY_SCRIPT {
            let mut costs_by_size = Vec::new();
            for input_bytes in INPUT_SIZES {
                let (content, item_count) =
                    (generate_input(kind, sentence, input_bytes), (BYTES_PER_MEASUREMENT / input_bytes).min(300));
                let items: Vec<_> = (0..item_count)
                    .map(|id| {
                        json!({"id": format!("{round_index}{script}{input_bytes}-{id}"), "kind": kind, "content": content})
                            .to_string()
                    })
                    .collect();
                let build_call = |id| json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": "echo", "arguments": {"text": content}}});
                let calls: Vec<_> = (0..item_count).map(|id| build_call(id).to_string()).collect();
                let (item, start_time) = (Item::new(kind, content.as_str()), ThreadTime::now());
                (0..item_count).for_each(|_| assert!(pipelines.run(&item)[0].verdict.is_delivered()));
                let mut costs = vec![
                    start_time.elapsed().as_nanos() as f64,
                    measure_cpu_nanoseconds(&run_process, async { send_to_run(&items) }).await,
                ];
                let single_bodies = vec![content.clone(); item_count];
                for (path, bodies) in [
                    (format!("/v1/sanitize?kind={}", kind.as_str()), single_bodies),
                    ("/v1/stream".into(), vec![items.join("\n")]),
                ] {
                    let post_bodies = async {
                        for body in bodies {
                            service
                                .client
                                .post(service.build_url(&path))
                                .body(body)
                                .send()
                                .await
                                .unwrap()
                                .error_for_status()
                                .unwrap()
                                .bytes()
                                .await
                                .unwrap();
                        }
                    };
                    costs.push(measure_cpu_nanoseconds(&service.process, post_bodies).await);
                }
                costs.push(
                    measure_cpu_nanoseconds(&proxy_process, async { calls.chunks(1).for_each(&mut send_to_proxy) })
                        .await,
                );
                for (consumer, broker) in &queues {
                    let drain_queue = async {
                        let expected_count = broker.count_messages("clean").await + item_count;
                        broker.publish_messages(&items).await;
                        while broker.count_messages("clean").await < expected_count {
                            tokio::time::sleep(Duration::from_millis(5)).await;
                        }
                    };
                    costs.push(measure_cpu_nanoseconds(&consumer.process, drain_queue).await);
                }
                costs_by_size.push(
                    costs
                        .into_iter()
                        .map(|cost| format!("{:.0}", cost / (item_count * content.len()) as f64))
                        .collect::<Vec<_>>(),
                );
            }
            let cells = (0..costs_by_size[0].len()).map(|interface_index| {
                costs_by_size.iter().map(|costs| &*costs[interface_index]).collect::<Vec<_>>().join(" ")
            });
            if round_index > 0 {
                println!("{} | {script} | {}", kind.as_str(), cells.collect::<Vec<_>>().join(" | "));
            }
        }
    }
}
