//! Tests of slow clients, overload and graceful shutdown.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use bytes::Bytes;
use clearwell_test_support::{Service, TEST_TIMEOUT, create_client_builder, wait_until};
use futures_util::future::join_all;
use rustix::process::Signal;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};

use super::http::open_stream;

async fn send_raw_request(service: &Service, bytes: impl AsRef<[u8]>) -> TcpStream {
    let mut socket = TcpStream::connect(&service.address).await.unwrap();
    timeout(TEST_TIMEOUT, socket.write_all(bytes.as_ref())).await.unwrap().unwrap();
    socket
}

/// Uses HTTP/1.0, so that the response is not chunked and ends when the connection closes.
fn format_request_head(path: &str, content_length: usize) -> String {
    format!("POST {path} HTTP/1.0\r\nContent-Length: {content_length}\r\n\r\n")
}

async fn read_response(mut socket: TcpStream) -> String {
    let mut response = Vec::new();
    let _ = timeout(TEST_TIMEOUT, socket.read_to_end(&mut response)).await.unwrap();
    String::from_utf8_lossy(&response).into_owned()
}

async fn wait_for_in_flight_bytes(service: &Service, expected_bytes: f64) {
    let poll_in_flight_bytes =
        async || (service.sum_metric("clearwell_http_in_flight_bytes").await == expected_bytes).then_some(());
    wait_until("the in-flight byte count has the expected value", poll_in_flight_bytes).await;
}

#[tokio::test]
async fn slow_headers_and_bodies_time_out() {
    let service = Service::start_http_server(&["--timeout", "500ms"]);
    for partial_request in ["", "POST /v1/sanitize HTTP/1.1\r\nHost:", "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"] {
        assert!(!read_response(send_raw_request(&service, partial_request).await).await.contains("200 OK"));
    }
    assert!(
        read_response(send_raw_request(&service, format_request_head("/v1/sanitize", 100) + "half").await)
            .await
            .contains("TOO_SLOW")
    );
    let mut slow_socket = send_raw_request(&service, format_request_head("/v1/sanitize", 40)).await;
    for _ in 0..15 {
        let _ = slow_socket.write_all(b"a").await;
        sleep(Duration::from_millis(100)).await;
    }
    assert!(read_response(slow_socket).await.contains("TOO_SLOW"));
    wait_for_in_flight_bytes(&service, 0.0).await;
}

#[tokio::test]
async fn in_flight_limit_refuses_large_requests_and_serves_small_ones() {
    let service = Service::start_http_server(&["--max-in-flight", "1MB", "--timeout", "2m"]);
    let stalled_socket =
        send_raw_request(&service, format_request_head("/v1/sanitize", 1_000_001) + &"a ".repeat(500_000)).await;
    wait_for_in_flight_bytes(&service, 1e6).await;
    let refused_response =
        service.client.post(service.build_url("/v1/sanitize")).body("a ".repeat(2_000_000)).send().await.unwrap();
    assert_eq!(
        (refused_response.status().as_u16(), refused_response.headers()["retry-after"].to_str().unwrap()),
        (503, "1")
    );
    assert_eq!(service.send_post_request("/v1/sanitize", "hello").await.0, 200);
    drop(stalled_socket);
    wait_for_in_flight_bytes(&service, 0.0).await;
    assert_eq!(service.send_post_request("/v1/sanitize", "a ".repeat(100_000)).await.0, 200);
}

#[tokio::test]
async fn only_health_checks_are_served_above_the_connection_limit() {
    let service = Service::start_http_server(&["--max-connections", "1", "--timeout", "2m"]);
    let _idle_socket = send_raw_request(&service, "").await;
    assert_eq!(service.send_post_request("/v1/sanitize", "hello").await.1["error_code"], "OVERLOADED");
    assert_eq!(service.send_get_request("/healthz").await.0, 200);
}

#[tokio::test]
async fn large_requests_do_not_block_small_ones_on_a_single_core() {
    let service = Service::start_http_server(&["--jobs", "1"]);
    let large_body = "Ünïcödé takes the slow path. ".repeat(400_000);
    let request = format_request_head("/v1/sanitize", large_body.len()) + &large_body;
    let _pending_sockets = [send_raw_request(&service, &request).await, send_raw_request(&service, &request).await];
    wait_for_in_flight_bytes(&service, 2.0 * large_body.len() as f64).await;
    assert_eq!(service.send_post_request("/v1/sanitize?kind=markdown", "hello").await.0, 200);
    assert_eq!(service.send_get_request("/healthz").await.0, 200);
    assert!(
        service.sum_metric("clearwell_http_in_flight_bytes").await >= large_body.len() as f64,
        "the small requests were queued behind the large ones"
    );
}

#[tokio::test]
async fn client_that_sends_all_items_before_reading_receives_every_record() {
    let service = Service::start_http_server(&[]);
    // Each record repeats its `meta`, so the data exceeds the socket buffers in both directions.
    let items: String =
        (0..3000).map(|id| format!("{}\n", json!({"id": id, "content": "a", "meta": "m".repeat(10_000)}))).collect();
    let socket = send_raw_request(&service, format_request_head("/v1/stream", items.len()) + &items).await;
    assert!(service.sum_metric("clearwell_http_spooled_bytes").await > 0.0);
    let response = read_response(socket).await;
    let records =
        response.split_once("\r\n\r\n").unwrap().1.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    assert!(records.map(|record| record["id"].clone()).eq((0..3000).map(|id| json!(id.to_string()))));
}

#[tokio::test]
async fn sigterm_drains_in_flight_requests() {
    let mut service = Service::start_http_server(&["--timeout", "1m"]);
    let mut in_flight_socket = send_raw_request(&service, format_request_head("/v1/sanitize", 11) + "hello").await;
    wait_for_in_flight_bytes(&service, 5.0).await;
    let (_stream_sender, stream) =
        open_stream(&create_client_builder().build().unwrap(), &service.build_url("/v1/stream")).await;
    service.process.send_signal(Signal::TERM);
    service.wait_for_log("stopping").await;
    in_flight_socket.write_all(b" world").await.unwrap();
    assert!(read_response(in_flight_socket).await.contains("hello world"));
    assert!(stream.text().await.unwrap().contains("send the remaining items again"));
    assert_eq!(service.process.wait_for_exit_code().await, Some(0));
}

fn generate_page(paragraph_count: usize) -> Bytes {
    let format_paragraph = |index| {
        format!(
            "<div class='row r{index}'><p>Paragraph {index} has <a href='/{index}'>a link</a> and some plain words.</p><p class=x>Hidden.</p></div>\n"
        )
    };
    format!("<style>.x{{display:none}}</style>{}", (0..paragraph_count).map(format_paragraph).collect::<String>())
        .into()
}

/// Open-loop load: requests are sent at a fixed rate, whether or not earlier ones have completed.
#[tokio::test(flavor = "multi_thread")]
#[ignore = "load test; see docs/operations.md"]
async fn load_of_four_times_capacity_for_a_minute() {
    let service = Service::start_http_server(&[]);
    let (typical_body, large_body) = (generate_page(2000), generate_page(40_000));
    let post_page = |index: usize| {
        let body = if index.is_multiple_of(100) { large_body.clone() } else { typical_body.clone() };
        let request = service.client.post(service.build_url("/v1/sanitize?kind=html")).body(body);
        async move {
            let response = request.send().await.unwrap();
            let (status, can_retry) = (response.status(), response.headers().contains_key("retry-after"));
            let body = response.text().await.unwrap();
            assert!(status == 200 && body.contains("Paragraph 0") || status == 503 && can_retry, "{status} {body}");
            status == 200
        }
    };
    let start_time = Instant::now();
    join_all((0..4).map(async |client_index| {
        for index in 0..250 {
            assert!(post_page(client_index * 250 + index).await);
        }
    }))
    .await;
    let capacity_per_second = 1000.0 / start_time.elapsed().as_secs_f64();

    // Runs on a dedicated thread, so that it measures the latency of the service and not of this test's runtime.
    let (is_load_finished, address) = (std::sync::Arc::new(AtomicBool::new(false)), service.address.clone());
    let health_probe = std::thread::spawn({
        let is_load_finished = is_load_finished.clone();
        move || {
            use std::io::{Read, Write};
            let mut latencies = Vec::new();
            while !is_load_finished.load(Relaxed) {
                let (start_time, mut response) = (Instant::now(), String::new());
                let mut socket = std::net::TcpStream::connect(&address).unwrap();
                socket
                    .write_all(b"GET /healthz HTTP/1.0\r\n\r\n")
                    .and_then(|()| socket.read_to_string(&mut response))
                    .unwrap();
                assert!(response.contains("200 OK"));
                latencies.push(start_time.elapsed());
                std::thread::sleep(Duration::from_millis(50));
            }
            latencies
        }
    });
    let (start_time, mut requests) = (tokio::time::Instant::now(), Vec::new());
    for index in 0..(4.0 * capacity_per_second * 60.0) as usize {
        tokio::time::sleep_until(start_time + Duration::from_secs_f64(index as f64 / (4.0 * capacity_per_second)))
            .await;
        requests.push(tokio::spawn(post_page(index)));
    }
    let (sent_count, send_duration) = (requests.len(), start_time.elapsed());
    let served_count = join_all(requests).await.into_iter().filter(|result| *result.as_ref().unwrap()).count();
    is_load_finished.store(true, Relaxed);
    let (mut latencies, peak_bytes) = (health_probe.join().unwrap(), service.process.get_peak_memory_bytes());
    latencies.sort();
    let [median_latency, p99_latency, max_latency] =
        [latencies.len() / 2, latencies.len() * 99 / 100, latencies.len() - 1].map(|index| latencies[index]);
    println!(
        "capacity {capacity_per_second:.0}/s; {sent_count} requests in {send_duration:.1?}: {served_count} served, {} refused",
        sent_count - served_count
    );
    println!(
        "peak memory {} MB; /healthz median {median_latency:.1?}, p99 {p99_latency:.1?}, max {max_latency:.1?}",
        peak_bytes / 1_000_000
    );
    assert!(served_count < sent_count && peak_bytes < 300_000_000);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "load test; see docs/operations.md"]
async fn load_of_a_2_gb_stream() {
    let service = Service::start_http_server(&[]);
    let format_item = |kind: &str, content: &str| format!("{}\n", json!({"kind": kind, "content": content}));
    let chunk = format_item("html", str::from_utf8(&generate_page(1000)).unwrap())
        + &format_item("text", &"A line of plain words. ".repeat(40)).repeat(400);
    let (chunk, start_time) = (Bytes::from(chunk), Instant::now());
    let chunk_count = 2_000_000_000_usize.div_ceil(chunk.len());
    let (sender, mut response) = open_stream(&service.client, &service.build_url("/v1/stream")).await;
    tokio::spawn(async move {
        for _ in 0..chunk_count {
            sender.send(Ok(chunk.clone())).await.unwrap();
        }
    });
    let mut record_count = 0;
    while let Some(bytes) = response.chunk().await.unwrap() {
        record_count += memchr::memchr_iter(b'\n', &bytes).count();
    }
    let peak_bytes = service.process.get_peak_memory_bytes();
    println!("2 GB, {record_count} records in {:.1?}; peak memory {} MB", start_time.elapsed(), peak_bytes / 1_000_000);
    let format_series = |pipeline| format!("clearwell_records_total{{pipeline=\"{pipeline}\",verdict=\"pass\"}}");
    let passed_count =
        service.sum_metric(&format_series("web")).await + service.sum_metric(&format_series("text")).await;
    assert!(record_count == chunk_count * 401 && passed_count == record_count as f64 && peak_bytes < 100_000_000);
}
