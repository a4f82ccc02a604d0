//! One single-threaded runtime per core, each serving the connections assigned to it.
//!
//! A work-stealing scheduler wakes a second thread for most small requests, which costs more than handling them.

use std::io;

use clearwell_types::STACK_BYTES;
use tokio::runtime::{Builder, Handle};
use tokio_util::sync::{CancellationToken, DropGuard};

/// Dropping this stops the threads.
pub struct WorkerThreads {
    handles: Vec<Handle>,
    current_index: usize,
    _shutdown_guard: DropGuard,
}

impl WorkerThreads {
    pub fn spawn_threads(thread_count: usize) -> io::Result<Self> {
        let shutdown_token = CancellationToken::new();
        let spawn_thread = |_| {
            let (runtime, shutdown_token) =
                (Builder::new_current_thread().enable_all().build()?, shutdown_token.clone());
            let handle = runtime.handle().clone();
            let thread_builder = std::thread::Builder::new().name("http".into()).stack_size(STACK_BYTES);
            thread_builder.spawn(move || runtime.block_on(shutdown_token.cancelled())).map(|_| handle)
        };
        Ok(Self {
            handles: (0..thread_count).map(spawn_thread).collect::<io::Result<_>>()?,
            current_index: 0,
            _shutdown_guard: shutdown_token.drop_guard(),
        })
    }

    /// Returns the runtime for a new connection, in round-robin order.
    pub fn select_next_runtime(&mut self) -> &Handle {
        self.current_index = (self.current_index + 1) % self.handles.len();
        &self.handles[self.current_index]
    }
}
