//! Runs a child process with a timeout and an output size limit.

use std::io::{self, IsTerminal, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::{Duration, Instant};

use clearwell_types::MAX_ITEM_BYTES;
use rustix::process::{Pid, Signal, kill_process, kill_process_group};

/// How long the pipes may stay open after the child exits, for example because a daemon inherited them.
const PIPE_DRAIN_TIMEOUT: Duration = Duration::from_secs(2);
/// The size of the standard error tail that is retained for the audit store.
const MAX_STDERR_BYTES: usize = 1 << 20;
/// The default pipe capacity on Linux.
const PIPE_BUFFER_BYTES: usize = 64 << 10;
/// Applies backpressure to a child that writes faster than its output is collected.
const EVENT_QUEUE_CAPACITY: usize = 16;

/// Termination reason and captured output of a child process.
pub struct ProcessOutput {
    pub termination: Termination,
    pub stdout: Vec<u8>,
    /// The tail of standard error; earlier bytes may have been discarded.
    pub stderr: Vec<u8>,
}

pub enum Termination {
    Exited(ExitStatus),
    TimedOut,
    OutputLimitExceeded,
}

enum ProcessEvent {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
    Exited(io::Result<ExitStatus>),
}

/// Runs `command` and kills it after `timeout`. If `input` is `None`, the child inherits standard input.
pub fn run_command(command: &mut Command, input: Option<Vec<u8>>, timeout: Duration) -> io::Result<ProcessOutput> {
    // A process group allows killing the child's descendants too, but does not receive the terminal's SIGINT.
    let uses_process_group = !io::stdin().is_terminal() && !io::stderr().is_terminal();
    if uses_process_group {
        command.process_group(0);
    }
    let stdin = if input.is_some() { Stdio::piped() } else { Stdio::inherit() };
    let mut child = command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let (pid, (sender, receiver)) = (Pid::from_child(&child), sync_channel(EVENT_QUEUE_CAPACITY));
    if let (Some(mut stdin), Some(input)) = (child.stdin.take(), input) {
        // Write errors are ignored: the child is not required to read `input`.
        std::thread::spawn(move || stdin.write_all(&input));
    }
    spawn_pipe_reader(child.stdout.take(), sender.clone(), ProcessEvent::Stdout);
    spawn_pipe_reader(child.stderr.take(), sender.clone(), ProcessEvent::Stderr);
    std::thread::spawn(move || sender.send(ProcessEvent::Exited(child.wait())));

    let mut output = ProcessOutput { termination: Termination::TimedOut, stdout: Vec::new(), stderr: Vec::new() };
    let (mut start_time, mut current_timeout) = (Instant::now(), timeout);
    while let Some(event) = current_timeout
        .checked_sub(start_time.elapsed())
        .and_then(|remaining_time| receiver.recv_timeout(remaining_time).ok())
    {
        match event {
            ProcessEvent::Stdout(chunk) if output.stdout.len() + chunk.len() > MAX_ITEM_BYTES => {
                output.termination = Termination::OutputLimitExceeded;
                break;
            }
            ProcessEvent::Stdout(chunk) => output.stdout.extend(chunk),
            ProcessEvent::Stderr(chunk) => append_to_log_tail(&mut output.stderr, &chunk),
            ProcessEvent::Exited(status) => {
                (output.termination, start_time, current_timeout) =
                    (Termination::Exited(status?), Instant::now(), PIPE_DRAIN_TIMEOUT)
            }
        }
    }
    if !matches!(output.termination, Termination::Exited(_)) {
        // Fails if the child has exited in the meantime.
        let _ =
            if uses_process_group { kill_process_group(pid, Signal::KILL) } else { kill_process(pid, Signal::KILL) };
    }
    Ok(output)
}

/// Appends `chunk` to `log`. Once `log` exceeds twice `MAX_STDERR_BYTES`, only the last `MAX_STDERR_BYTES` are kept.
pub fn append_to_log_tail(log: &mut Vec<u8>, chunk: &[u8]) {
    log.extend_from_slice(chunk);
    if log.len() > 2 * MAX_STDERR_BYTES {
        log.drain(..log.len() - MAX_STDERR_BYTES);
    }
}

/// Calls `on_chunk` with each chunk read from `pipe`, until end of file, a read error, or `on_chunk` returns `false`.
pub fn for_each_chunk(mut pipe: impl Read, mut on_chunk: impl FnMut(&[u8]) -> bool) {
    let mut buffer = vec![0; PIPE_BUFFER_BYTES];
    loop {
        match pipe.read(&mut buffer) {
            Ok(length @ 1..) if on_chunk(&buffer[..length]) => {}
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            _ => return,
        }
    }
}

fn spawn_pipe_reader(
    pipe: Option<impl Read + Send + 'static>,
    sender: SyncSender<ProcessEvent>,
    create_event: fn(Vec<u8>) -> ProcessEvent,
) {
    std::thread::spawn(move || {
        pipe.map(|pipe| for_each_chunk(pipe, |chunk| sender.send(create_event(chunk.to_vec())).is_ok()))
    });
}
