//! stdio transport to an upstream server that runs as a child process.

use std::ffi::OsString;
use std::io::{BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{SyncSender, TrySendError, sync_channel};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use anyhow::Context;
use clearwell_boundary::ToolError;
use clearwell_runtime::{append_to_log_tail, for_each_chunk, read_nonblank_line};
use clearwell_types::MAX_LINE_BYTES;
use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use super::handler::TransportHandler;
use super::threads::spawn_pipeline_thread;
use crate::mcp::pending::MAX_PENDING_REQUESTS;
use crate::mcp::protocol::{get_request_id, serialize_line};

/// Time that the server has to exit after its stdin is closed, and again after `SIGTERM`.
const SHUTDOWN_GRACE_PERIOD: Duration = Duration::from_millis(750);
/// Maximum time to wait for stderr to close after stdout has closed.
const STDERR_DRAIN_TIMEOUT: Duration = Duration::from_millis(200);
/// Interval between checks for the server's exit during shutdown.
const EXIT_POLL_INTERVAL: Duration = Duration::from_millis(5);
/// The default pipe capacity on Linux.
const STDOUT_BUFFER_BYTES: usize = 64 << 10;

/// The connection to an MCP server that runs as a child process.
pub struct StdioTransport(Arc<ServerProcess>);

struct ServerProcess {
    child: Mutex<Child>,
    /// Queue for the stdin writer thread, so that a server that stops reading blocks nothing else. `None` once closed.
    stdin_sender: Mutex<Option<SyncSender<Vec<u8>>>>,
    exit_error: OnceLock<ToolError>,
}

impl StdioTransport {
    /// Starts `command`, which is a program followed by its arguments.
    pub fn spawn_server(command: &[OsString]) -> anyhow::Result<Self> {
        let child = Command::new(&command[0])
            .args(&command[1..])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn();
        let mut child = child.with_context(|| format!("cannot start {:?}", command[0]))?;
        let (mut stdin, (stdin_sender, stdin_receiver)) =
            (child.stdin.take().expect("stdin is piped"), sync_channel::<Vec<u8>>(MAX_PENDING_REQUESTS));
        std::thread::spawn(move || stdin_receiver.iter().try_for_each(|line| stdin.write_all(&line)));
        Ok(Self(Arc::new(ServerProcess {
            child: Mutex::new(child),
            stdin_sender: Mutex::new(Some(stdin_sender)),
            exit_error: OnceLock::new(),
        })))
    }

    pub(super) fn start_readers(&self, handler: &Arc<impl TransportHandler>) {
        let (process, mut child) = (self.0.clone(), self.0.child.lock());
        let (stdout, stderr) = child.stdout.take().zip(child.stderr.take()).expect("stdout and stderr are piped");
        // stderr can contain untrusted content and some clients display it, so it goes only to the audit store.
        let (stderr_tail, (stderr_open_guard, stderr_close_receiver)) =
            (Arc::new(Mutex::new(Vec::new())), sync_channel::<()>(0));
        let shared_stderr_tail = stderr_tail.clone();
        std::thread::spawn(move || {
            for_each_chunk(stderr, |chunk| {
                append_to_log_tail(&mut shared_stderr_tail.lock(), chunk);
                true
            });
            drop(stderr_open_guard);
        });
        let handler = handler.clone();
        spawn_pipeline_thread(move || {
            let mut stdout = BufReader::with_capacity(STDOUT_BUFFER_BYTES, stdout);
            while let Ok(Some(line)) = read_nonblank_line(&mut stdout, MAX_LINE_BYTES) {
                handler.handle_server_message(&line);
            }
            if process.stdin_sender.lock().is_some() {
                let _ = stderr_close_receiver.recv_timeout(STDERR_DRAIN_TIMEOUT);
                process.handle_server_exit(&handler, stderr_tail.lock().clone());
            }
        });
    }

    pub(super) fn send_message(&self, handler: &Arc<impl TransportHandler>, message: &Value) {
        let line = serialize_line(message);
        let send_result = self.0.stdin_sender.lock().as_ref().map(|stdin_sender| stdin_sender.try_send(line));
        let error = match (self.0.exit_error.get(), send_result) {
            (Some(exit_error), _) => exit_error.clone(),
            (None, Some(Err(TrySendError::Full(_)))) => {
                ToolError::new("", "BUSY", "the server does not read its input")
            }
            // A broken pipe is detected through EOF on the server's stdout or through the request timeout.
            _ => return,
        };
        get_request_id(message)
            .and_then(|id| handler.get_session().pending_requests.remove_request(id))
            .inspect(|request| handler.abort_request(request, &error));
    }

    pub(super) fn stop_server(&self) {
        self.0.stdin_sender.lock().take();
        let mut child = self.0.child.lock();
        for signal in [Signal::TERM, Signal::KILL] {
            let start_time = Instant::now();
            while matches!(child.try_wait(), Ok(None)) && start_time.elapsed() < SHUTDOWN_GRACE_PERIOD {
                std::thread::sleep(EXIT_POLL_INTERVAL);
            }
            if matches!(child.try_wait(), Ok(None)) {
                // The process may have exited since the check.
                let _ = kill_process(Pid::from_child(&child), signal);
            }
        }
    }
}

impl ServerProcess {
    /// Fails all pending and future requests with `SERVER_EXITED`.
    fn handle_server_exit(&self, handler: &Arc<impl TransportHandler>, stderr_tail: Vec<u8>) {
        let error = handler
            .get_session()
            .adapter
            .store_error_output(ToolError::new("server", "SERVER_EXITED", "the server has ended"), stderr_tail);
        let reference = error.artifact_ref.as_deref().unwrap_or_default();
        eprintln!("clearwell: the server exited; for its stderr, see `clearwell audit show {reference}`");
        let error = self.exit_error.get_or_init(|| error);
        handler
            .get_session()
            .pending_requests
            .remove_all_requests()
            .iter()
            .for_each(|request| handler.abort_request(request, error));
    }
}
