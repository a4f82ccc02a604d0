//! An HTTP load generator, and the echo server that serves as the baseline.

use std::process::Stdio;
use std::sync::Arc;

use clearwell_test_support::{Service, build_clearwell_command, find_free_port, path_to_str, wait_until, write_file};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

use crate::{ROUND_COUNT, build_chat_message, read_cpu_seconds, spawn_current_executable};

const CHAT_REQUEST_COUNT: usize = 192_000;
const PAGE_BYTES_PER_ROUND: usize = 200_000_000;

pub async fn run_echo_server(address: &str) {
    let listener = TcpListener::bind(address).await.unwrap();
    let echo_body = async |request: hyper::Request<Incoming>| {
        request.collect().await.map(|body| hyper::Response::new(Full::new(body.to_bytes())))
    };
    while let Ok((socket, _)) = listener.accept().await {
        socket.set_nodelay(true).unwrap();
        let builder = hyper::server::conn::http1::Builder::new();
        tokio::spawn(builder.serve_connection(TokioIo::new(socket), hyper::service::service_fn(echo_body)));
    }
}

pub async fn benchmark_chat() -> [f64; 2] {
    let (service, address) = (Service::start_http_server(&[]), format!("127.0.0.1:{}", find_free_port()));
    let echo_server = spawn_current_executable(&["--echo", &address]);
    wait_until("the echo server accepts connections", async || TcpStream::connect(&address).await.ok()).await;
    let requests = build_requests("chat", (0..64).map(|index| build_chat_message(index).into_bytes()));
    let mut best_rates = [0.0_f64; 2];
    for target_index in [0, 1].repeat(ROUND_COUNT) {
        let (address, process) = [(&service.address, &service.process), (&address, &echo_server)][target_index];
        let seconds = generate_load(address, process.0.id(), &requests, CHAT_REQUEST_COUNT, 32).await;
        best_rates[target_index] = best_rates[target_index].max(CHAT_REQUEST_COUNT as f64 / seconds);
    }
    let passed_count = service.sum_metric(r#"clearwell_records_total{pipeline="chat",verdict="pass"}"#).await;
    assert_eq!(passed_count as usize, ROUND_COUNT * CHAT_REQUEST_COUNT);
    best_rates
}

pub async fn benchmark_pages(page_directory: Option<&str>) -> [f64; 2] {
    let generated_directory = tempfile::tempdir().unwrap();
    for index in 1..=40 {
        let paragraph = "<div class=row><p>Some plain words, and <a href='/more'>a link</a> among them.</p></div>\n";
        write_file(&generated_directory, &format!("{index}.html"), paragraph.repeat(index * 100));
    }
    let files = walkdir::WalkDir::new(page_directory.unwrap_or(path_to_str(generated_directory.path())))
        .into_iter()
        .map(|file| file.unwrap().into_path());
    let files: Vec<_> = files.filter(|file| file.extension().is_some_and(|extension| extension == "html")).collect();
    let pages: Vec<_> = files.iter().map(|file| std::fs::read(file).unwrap()).collect();
    let total_bytes: usize = pages.iter().map(Vec::len).sum();
    let (pass_count, requests) =
        (PAGE_BYTES_PER_ROUND.div_ceil(total_bytes), build_requests("html", pages.into_iter()));
    let service = Service::start_http_server(&[]);
    let mut best_rates = [0.0_f64; 2];
    for target_index in [0, 1].repeat(ROUND_COUNT) {
        let seconds = if target_index == 0 {
            generate_load(&service.address, service.process.0.id(), &requests, pass_count * requests.len(), 4).await
        } else {
            let initial_cpu_seconds = read_cpu_seconds(std::process::id());
            let mut command = build_clearwell_command(&["run", "--kind", "html"]);
            command.args(files.iter().cycle().take(pass_count * files.len())).stdout(Stdio::null()).status().unwrap();
            read_cpu_seconds(std::process::id()) - initial_cpu_seconds
        };
        best_rates[target_index] = best_rates[target_index].max((pass_count * total_bytes) as f64 / 1e6 / seconds);
    }
    best_rates
}

fn build_requests(kind: &str, bodies: impl Iterator<Item = Vec<u8>>) -> Arc<[Vec<u8>]> {
    let format_head = |content_length| {
        format!("POST /v1/sanitize?kind={kind} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {content_length}\r\n\r\n")
    };
    bodies.map(|body| [format_head(body.len()).into_bytes(), body].concat()).collect()
}

/// Sends `request_count` requests, one at a time on each connection, and returns the CPU seconds used by `server_pid`.
async fn generate_load(
    address: &str,
    server_pid: u32,
    requests: &Arc<[Vec<u8>]>,
    request_count: usize,
    connection_count: usize,
) -> f64 {
    let (initial_cpu_seconds, mut clients) = (read_cpu_seconds(server_pid), JoinSet::new());
    for connection_index in 0..connection_count {
        let (mut socket, requests) = (BufReader::new(TcpStream::connect(address).await.unwrap()), requests.clone());
        socket.get_ref().set_nodelay(true).unwrap();
        clients.spawn(async move {
            let (mut head, mut body) = (String::new(), Vec::new());
            for index in (connection_index..request_count).step_by(connection_count) {
                socket.write_all(&requests[index % requests.len()]).await.unwrap();
                head.clear();
                while socket.read_line(&mut head).await.unwrap() > 2 {}
                assert!(head.starts_with("HTTP/1.1 200"), "{head}");
                body.resize(
                    head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok()).unwrap(),
                    0,
                );
                socket.read_exact(&mut body).await.unwrap();
            }
        });
    }
    clients.join_all().await;
    read_cpu_seconds(server_pid) - initial_cpu_seconds
}
