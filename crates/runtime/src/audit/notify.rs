//! Sends notifications through an operator-configured shell command.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::mpsc::{SyncSender, channel, sync_channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};

const COMMAND_TIMEOUT: Duration = Duration::from_secs(30);
/// Maximum number of queued notifications.
const QUEUE_CAPACITY: usize = 10_000;

/// Runs the shell `command` with `input` on its standard input, and waits up to 30 s for it to succeed. Nothing is
/// interpolated into `command`, and its output is redirected to standard error so that it does not mix with records.
pub fn run_notification_command(command: &str, input: &[u8]) -> io::Result<()> {
    let mut shell = Command::new("sh");
    let mut child = shell.args(["-c", command]).stdin(Stdio::piped()).stdout(io::stderr()).process_group(0).spawn()?;
    let (process_group_id, stdin, input) = (Pid::from_child(&child), child.stdin.take(), input.to_vec());
    // Written on a separate thread, because the command may never read its input.
    thread::spawn(move || stdin.map(|mut stdin| stdin.write_all(&input)));
    let (status_sender, status_receiver) = channel();
    thread::spawn(move || status_sender.send(child.wait()));
    let Ok(status) = status_receiver.recv_timeout(COMMAND_TIMEOUT) else {
        kill_process_group(process_group_id, Signal::KILL)?;
        return Err(io::Error::other(format!("timed out after {} s", COMMAND_TIMEOUT.as_secs())));
    };
    status.and_then(|status| if status.success() { Ok(()) } else { Err(io::Error::other(status.to_string())) })
}

/// Runs the command on a background thread, once per batch of the lines that were queued during its previous run.
pub(super) struct Notifier {
    worker: Option<(SyncSender<String>, JoinHandle<()>)>,
    is_overflowing: std::cell::Cell<bool>,
    log_warning: fn(&str),
}

impl Notifier {
    pub(super) fn spawn_worker(command: String, log_warning: fn(&str)) -> Self {
        let (sender, receiver) = sync_channel::<String>(QUEUE_CAPACITY);
        let thread = thread::spawn(move || {
            while let Ok(first_line) = receiver.recv() {
                let input: String =
                    std::iter::once(first_line).chain(receiver.try_iter().take(QUEUE_CAPACITY)).collect();
                if let Err(error) = run_notification_command(&command, input.as_bytes()) {
                    log_warning(&format!("the --on-held command failed: {error}"));
                }
            }
        });
        Self { worker: Some((sender, thread)), is_overflowing: false.into(), log_warning }
    }

    pub(super) fn enqueue_line(&self, line: &str) {
        let is_line_dropped =
            self.worker.as_ref().is_some_and(|(sender, _)| sender.try_send(format!("{line}\n")).is_err());
        if !self.is_overflowing.replace(is_line_dropped) && is_line_dropped {
            (self.log_warning)(
                "the --on-held notification queue is full, so notifications were dropped; see `clearwell audit list`",
            );
        }
    }
}

impl Drop for Notifier {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.worker.take() {
            drop(sender);
            let _ = thread.join();
        }
    }
}
