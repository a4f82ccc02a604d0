//! Buffers the output of a streaming response.
//!
//! A client that reads gets backpressure. A client that sends its whole request before reading would deadlock under
//! backpressure, so output is spooled to an anonymous temporary file while the client is stalled.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::StreamExt;
use http_body_util::StreamBody;
use http_body_util::combinators::UnsyncBoxBody;
use hyper::body::Frame;
use tokio::sync::{mpsc, watch};
use tokio::task::spawn_blocking;
use tokio::time::timeout;
use tokio_stream::wrappers::UnboundedReceiverStream;

use super::budget::ByteLease;
use super::limits::{MAX_SPOOL_BYTES, STREAM_IDLE_TIMEOUT};
use super::problem::Problem;

/// Maximum unread response bytes held in memory.
const MAX_BUFFERED_BYTES: usize = 256 << 10;
/// Minimum size charged per chunk, which bounds the number of chunks.
const MIN_CHUNK_CHARGE_BYTES: usize = 4 << 10;
/// A client that reads nothing for this long is considered stalled.
const STALL_TIMEOUT: Duration = Duration::from_millis(500);

const RESPONSE_BUFFER_FULL: Problem =
    Problem::new(503, "OVERLOADED", "the response buffer is full; read the response while sending the request body");

pub struct ResponseBuffer {
    chunk_sender: mpsc::UnboundedSender<ResponseChunk>,
    enqueued_bytes: usize,
    consumed_bytes: watch::Receiver<usize>,
    is_stalled: bool,
    write_timeout: Duration,
    spool_file: Option<Arc<File>>,
    spooled_bytes: usize,
    spool_lease: ByteLease,
}

enum ResponseChunk {
    InMemory(Bytes),
    Spooled { file: Arc<File>, offset: u64, length: usize },
}

impl ResponseBuffer {
    /// Returns the buffer and the response body that drains it.
    pub fn new(spool_lease: ByteLease, write_timeout: Duration) -> (Self, UnsyncBoxBody<Bytes, io::Error>) {
        let (chunk_sender, chunk_receiver) = mpsc::unbounded_channel();
        let (progress_sender, consumed_bytes) = watch::channel(0);
        let frames = UnboundedReceiverStream::new(chunk_receiver).then(ResponseChunk::read_bytes).map(move |bytes| {
            let bytes = bytes?;
            progress_sender.send_modify(|consumed_bytes| *consumed_bytes += bytes.len().max(MIN_CHUNK_CHARGE_BYTES));
            Ok(Frame::data(bytes))
        });
        let buffer = Self {
            chunk_sender,
            enqueued_bytes: 0,
            consumed_bytes,
            is_stalled: false,
            write_timeout,
            spool_file: None,
            spooled_bytes: 0,
            spool_lease,
        };
        (buffer, UnsyncBoxBody::new(StreamBody::new(frames)))
    }

    pub async fn write_chunk(&mut self, bytes: Bytes) -> Result<(), Problem> {
        if bytes.is_empty() {
            return Ok(());
        }
        let charged_bytes = bytes.len().max(MIN_CHUNK_CHARGE_BYTES);
        while self.get_pending_bytes() > MAX_BUFFERED_BYTES {
            self.is_stalled = self.is_stalled && !self.consumed_bytes.has_changed().unwrap_or(true)
                || !self.wait_for_progress(STALL_TIMEOUT).await?;
            if !self.is_stalled {
                continue;
            }
            if self.spooled_bytes + charged_bytes <= MAX_SPOOL_BYTES
                && self.spool_lease.try_reserve_bytes(charged_bytes).is_ok()
            {
                let chunk = self.spool_chunk(bytes).await.map_err(|_| RESPONSE_BUFFER_FULL)?;
                return self.enqueue_chunk(chunk, charged_bytes);
            }
            if !self.wait_for_progress(self.write_timeout).await? {
                return Err(RESPONSE_BUFFER_FULL);
            }
            self.is_stalled = false;
        }
        if self.spool_file.take().is_some() {
            self.spooled_bytes = 0;
            self.spool_lease.set_leased_bytes(0);
        }
        self.enqueue_chunk(ResponseChunk::InMemory(bytes), charged_bytes)
    }

    /// Ends the response with `final_chunk`, and waits for as long as the client keeps reading.
    pub async fn finish_response(mut self, final_chunk: Option<Bytes>) {
        let _enqueue_result = final_chunk.map(|bytes| self.enqueue_chunk(ResponseChunk::InMemory(bytes), 0));
        let Self { chunk_sender, mut consumed_bytes, .. } = self;
        drop(chunk_sender);
        while let Ok(Ok(())) = timeout(STREAM_IDLE_TIMEOUT, consumed_bytes.changed()).await {}
    }

    fn get_pending_bytes(&self) -> usize {
        self.enqueued_bytes - *self.consumed_bytes.borrow()
    }

    /// Returns whether the client reads any data within `max_wait`.
    async fn wait_for_progress(&mut self, max_wait: Duration) -> Result<bool, Problem> {
        match timeout(max_wait, self.consumed_bytes.changed()).await {
            Ok(change_result) => change_result.map(|()| true).map_err(|_| Problem::BODY_READ_FAILED),
            Err(_) => Ok(false),
        }
    }

    async fn spool_chunk(&mut self, bytes: Bytes) -> io::Result<ResponseChunk> {
        let (file, offset, length) = (self.spool_file.take(), self.spooled_bytes as u64, bytes.len());
        let write_to_file = move || {
            let file = file.map_or_else(|| tempfile::tempfile().map(Arc::new), Ok)?;
            file.write_all_at(&bytes, offset).map(|()| file)
        };
        let file = self.spool_file.insert(spawn_blocking(write_to_file).await??).clone();
        self.spooled_bytes += length.max(MIN_CHUNK_CHARGE_BYTES);
        Ok(ResponseChunk::Spooled { file, offset, length })
    }

    fn enqueue_chunk(&mut self, chunk: ResponseChunk, charged_bytes: usize) -> Result<(), Problem> {
        self.enqueued_bytes += charged_bytes;
        self.chunk_sender.send(chunk).map_err(|_| Problem::BODY_READ_FAILED)
    }
}

impl ResponseChunk {
    async fn read_bytes(self) -> io::Result<Bytes> {
        match self {
            Self::InMemory(bytes) => Ok(bytes),
            Self::Spooled { file, offset, length } => {
                let mut bytes = vec![0; length];
                spawn_blocking(move || file.read_exact_at(&mut bytes, offset).map(|()| bytes.into())).await?
            }
        }
    }
}
