//! Starts `serve`, `consume` and other servers, and stops them when a test ends.

use std::fs::{self, File};
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

use crate::command::build_clearwell_command;
use crate::directory::write_file;

/// Upper bound on any wait. Much longer than any operation takes, even on a loaded machine.
pub const TEST_TIMEOUT: Duration = Duration::from_secs(120);

/// A child process that is killed on drop.
pub struct ChildProcess(pub Child);

/// A running `clearwell serve` or `clearwell consume`.
pub struct Service {
    /// The service process.
    pub process: ChildProcess,
    /// The listening socket address, such as `127.0.0.1:40123`.
    pub address: String,
    /// An HTTP client that uses no proxy.
    pub client: reqwest::Client,
    directory: TempDir,
}

impl ChildProcess {
    /// Spawns `command` with an empty stdin.
    pub fn spawn_command(command: &mut Command) -> Self {
        let program = command.get_program().to_owned();
        Self(
            command
                .stdin(Stdio::null())
                .spawn()
                .unwrap_or_else(|error| panic!("{program:?}: {error}; use tests/run to install it")),
        )
    }

    /// Sends `signal` to the process.
    pub fn send_signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
    }

    /// Kills the process and reaps it.
    pub fn kill_process(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }

    /// Waits for the process to exit. Returns `None` if a signal terminated it.
    pub async fn wait_for_exit_code(&mut self) -> Option<i32> {
        wait_until("the process exits", async || self.0.try_wait().unwrap()).await.code()
    }

    /// Returns the peak resident set size of the process, in bytes.
    pub fn get_peak_memory_bytes(&self) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0.id())).unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        line.trim().trim_end_matches(" kB").parse::<u64>().unwrap() << 10
    }
}

impl Drop for ChildProcess {
    fn drop(&mut self) {
        self.kill_process();
    }
}

impl Service {
    /// Starts `clearwell serve` with the additional `arguments`.
    pub fn start_http_server(arguments: &[&str]) -> Self {
        Self::start_command(build_clearwell_command(&["serve"]).args(arguments))
    }

    /// Starts `command` on a free port, with a new state directory unless it passes `--state`.
    pub fn start_command(command: &mut Command) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let log_path = directory.path().join("log");
        command.env("CLEARWELL_LISTEN", "127.0.0.1:0").env("CLEARWELL_STATE", directory.path().join("state"));
        let mut process = ChildProcess::spawn_command(command.stderr(File::create(&log_path).unwrap()));
        let start_time = Instant::now();
        let address = loop {
            let log = fs::read_to_string(&log_path).unwrap();
            let mut lines = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
            if let Some(address) = lines.find_map(|line| line["address"].as_str().map(str::to_owned)) {
                break address;
            }
            assert!(
                process.0.try_wait().unwrap().is_none() && start_time.elapsed() < TEST_TIMEOUT,
                "the service did not start: {log}"
            );
            std::thread::sleep(Duration::from_millis(5));
        };
        Self { process, address, client: create_client_builder().build().unwrap(), directory }
    }

    /// Builds the URL of `path` on this service.
    pub fn build_url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    /// Returns the path of the default state directory.
    pub fn get_state_directory(&self) -> PathBuf {
        self.directory.path().join("state")
    }

    /// Reads everything that the service has written to stderr.
    pub fn read_log(&self) -> String {
        fs::read_to_string(self.directory.path().join("log")).unwrap()
    }

    /// Waits until the log contains `text`.
    pub async fn wait_for_log(&self, text: &str) {
        wait_until(text, async || self.read_log().contains(text).then_some(())).await;
    }

    /// Sends a GET request for `path` and returns the status code and the body.
    pub async fn send_get_request(&self, path: &str) -> (u16, String) {
        let response = self.client.get(self.build_url(path)).send().await.unwrap();
        (response.status().as_u16(), response.text().await.unwrap())
    }

    /// Sends `body` in a POST request to `path` and returns the status code and the parsed JSON body.
    pub async fn send_post_request(&self, path: &str, body: impl Into<reqwest::Body>) -> (u16, Value) {
        fetch_json(self.client.post(self.build_url(path)).body(body)).await
    }

    /// Waits until `/readyz` returns `expected_status`.
    pub async fn wait_for_ready_status(&self, expected_status: u16) {
        wait_until("/readyz returns the expected status", async || {
            (self.send_get_request("/readyz").await.0 == expected_status).then_some(())
        })
        .await;
    }

    /// Returns the sum of all series whose lines start with `prefix`.
    pub async fn sum_metric(&self, prefix: &str) -> f64 {
        let text = self.send_get_request("/metrics").await.1;
        let lines = text.lines().filter(|line| line.starts_with(prefix));
        let values: Vec<f64> = lines.map(|line| line.rsplit(' ').next().unwrap().parse().unwrap()).collect();
        assert!(!values.is_empty(), "no metric series starts with {prefix}");
        values.iter().sum()
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("Log of the service at {}:\n{}", self.address, self.read_log());
        }
    }
}

/// Creates an HTTP client builder with no proxy and a read timeout of [`TEST_TIMEOUT`].
pub fn create_client_builder() -> reqwest::ClientBuilder {
    clearwell_runtime::install_crypto_provider();
    reqwest::Client::builder().no_proxy().read_timeout(TEST_TIMEOUT)
}

/// Sends `request` and returns the status code and the parsed JSON body.
pub async fn fetch_json(request: reqwest::RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    (response.status().as_u16(), serde_json::from_slice(&response.bytes().await.unwrap()).unwrap())
}

/// Calls `poll_condition` until it returns `Some`. Panics with `description` after `TEST_TIMEOUT`.
pub async fn wait_until<T>(description: &str, mut poll_condition: impl AsyncFnMut() -> Option<T>) -> T {
    let start_time = Instant::now();
    loop {
        if let Some(value) = poll_condition().await {
            return value;
        }
        assert!(start_time.elapsed() < TEST_TIMEOUT, "timed out waiting for condition: {description}");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

/// Returns a loopback TCP port that is currently unused.
pub fn find_free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// Generates a self-signed certificate for 127.0.0.1 and returns the paths of the certificate and its key.
pub fn generate_certificate(directory: &TempDir) -> (String, String) {
    let [certificate_path, key_path] = ["certificate.pem", "key.pem"].map(|name| write_file(directory, name, ""));
    let arguments = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
    let mut openssl = Command::new("openssl");
    let output =
        openssl.args(arguments.split_whitespace()).args(["-out", &certificate_path, "-keyout", &key_path]).output();
    assert!(output.unwrap().status.success());
    (certificate_path, key_path)
}
