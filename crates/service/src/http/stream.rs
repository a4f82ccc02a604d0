//! `POST /v1/stream`: full-duplex NDJSON, with items in the request and records in the response.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use clearwell_core::{Item, LineBatch, LineSplitter, Record};
use clearwell_types::Refusal;
use futures_util::future::Either;
use futures_util::{FutureExt, StreamExt, TryStreamExt, stream};
use hyper::header::{CONTENT_ENCODING, EXPECT};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::activity::ActivityGuard;
use super::body::{ChunkStream, MAX_WINDOW_LOG, Request};
use super::budget::ByteLease;
use super::limits::STREAM_IDLE_TIMEOUT;
use super::problem::{HandlerResult, Problem};
use super::response::{NDJSON_CONTENT_TYPE, Response, set_content_type};
use super::response_buffer::ResponseBuffer;
use super::sanitize::QueryParameters;
use super::state::AppState;

/// Maximum time that a stream may continue after shutdown is requested.
const SHUTDOWN_GRACE_PERIOD: Duration = Duration::from_secs(5);
/// Memory charged per open stream, in addition to its lines.
const STREAM_OVERHEAD_BYTES: usize = 16 << 10;
/// Memory charged instead for a Brotli or zstd stream: half of the maximum window size.
const DECOMPRESSOR_OVERHEAD_BYTES: usize = 1 << (MAX_WINDOW_LOG - 1);
/// The read timeout within a line, as a multiple of `limits.timeout`. A buffering producer can pause in mid-line.
const PARTIAL_LINE_TIMEOUT_FACTOR: u32 = 6;
/// Interval between attempts to reserve memory while the budget is exhausted.
const MEMORY_POLL_INTERVAL: Duration = Duration::from_millis(5);
/// A record is much larger than the shortest input line, so batches are limited by line count as well as chunk size.
const MAX_BATCH_LINES: usize = 512;

const SHUTTING_DOWN: Problem =
    Problem::new(503, "NOT_READY", "the service is stopping; send the remaining items again");

pub async fn handle_stream(app: &Arc<AppState>, request: Request) -> HandlerResult {
    let (parts, request_body) = request.into_parts();
    let parameters = Arc::new(QueryParameters::parse(parts.uri.query(), &app.service.get_sanitizer())?);
    let activity_guard = request_body.clone_activity_guard();
    let mut chunks = request_body.decompress_body(&parts.headers)?;
    let has_large_window = parts.headers.get(CONTENT_ENCODING).is_some_and(|encoding| encoding != "gzip");
    let mut overhead_lease = app.memory_budget.create_lease();
    overhead_lease.try_reserve_bytes(if has_large_window && matches!(chunks, Either::Right(_)) {
        DECOMPRESSOR_OVERHEAD_BYTES
    } else {
        STREAM_OVERHEAD_BYTES
    })?;
    // `100 Continue` is sent only if the body is polled before the response starts.
    let first_chunk = match parts.headers.contains_key(EXPECT) {
        true => timeout(app.api_config.limits.timeout, chunks.next()).await.map_err(|_| Problem::REQUEST_TIMEOUT)?,
        false => None,
    };
    let remaining_chunk = first_chunk.transpose().map_err(|_| Problem::BODY_READ_FAILED)?.unwrap_or_default();
    let reader = LineBatchReader {
        chunks,
        remaining_chunk,
        splitter: LineSplitter::default(),
        partial_line_lease: app.memory_budget.create_lease(),
        shutdown_deadline: None,
        app: app.clone(),
        _overhead_lease: overhead_lease,
    };
    let (response_buffer, body) = ResponseBuffer::new(app.spool_budget.create_lease(), app.api_config.limits.timeout);
    tokio::spawn(process_stream(reader, parameters, response_buffer, activity_guard));
    Ok(set_content_type(NDJSON_CONTENT_TYPE, Response::new(http_body_util::Either::Right(body))))
}

/// On failure, the stream ends with an error record that has no `id`. Items after the last returned record were not
/// processed.
async fn process_stream(
    reader: LineBatchReader,
    parameters: Arc<QueryParameters>,
    mut response_buffer: ResponseBuffer,
    _activity_guard: ActivityGuard,
) {
    let app = reader.app.clone();
    let result = async {
        // Each batch is a separate task, so that none holds a worker permit while this task waits for the client.
        let spawn_batch = |batch| tokio::spawn(sanitize_batch(app.clone(), parameters.clone(), batch));
        let batch_outputs = stream::try_unfold(Some(reader), LineBatchReader::read_next_batch)
            .map(|batch| match batch {
                Ok(batch) => spawn_batch(batch)
                    .map(|batch_output| batch_output.unwrap_or(Err(Problem::INTERNAL_ERROR)))
                    .left_future(),
                Err(problem) => std::future::ready(Err(problem)).right_future(),
            })
            .buffered(app.service.job_count + 1);
        let mut batch_outputs = pin!(batch_outputs);
        while let Some(batch_output) = batch_outputs.try_next().await? {
            response_buffer.write_chunk(batch_output).await?;
        }
        Ok(())
    };
    let last_line = result.await.err().map(|problem: Problem| {
        tracing::warn!(code = problem.error_code, "stream aborted");
        app.request_counters.with_label_values(&["/v1/stream", "aborted"]).inc();
        let mut line = Vec::new();
        Record::from_refusal(&Item::default(), Refusal::ReadFailed { reason: problem.safe_message })
            .write_line(&mut line);
        line.into()
    });
    response_buffer.finish_response(last_line).await;
}

async fn sanitize_batch(
    app: Arc<AppState>,
    parameters: Arc<QueryParameters>,
    (lines, lease): (LineBatch, ByteLease),
) -> Result<Bytes, Problem> {
    let (service, batch_bytes) = (app.service.clone(), lines.get_byte_count());
    let task = move || {
        let (sanitizer, mut ndjson, mut audit_entries) = (service.get_sanitizer(), Vec::new(), Vec::new());
        for input in lines.parse_items() {
            let sanitized_records = service.sanitize_input(
                &sanitizer,
                input.map(|item| parameters.apply_defaults(item)),
                parameters.output,
            );
            sanitized_records.records.iter().for_each(|record| record.write_line(&mut ndjson));
            audit_entries.extend(sanitized_records.audit_entries);
        }
        (ndjson, audit_entries)
    };
    let (ndjson, audit_entries) =
        app.service.run_blocking_task(batch_bytes, task).await.ok_or(Problem::INTERNAL_ERROR)?;
    app.service.commit_audit_entries(audit_entries).await.map_err(|_| Problem::AUDIT_FAILED)?;
    Ok(lease.attach_to_body(ndjson))
}

struct LineBatchReader {
    app: Arc<AppState>,
    chunks: ChunkStream,
    /// Unprocessed remainder of the last chunk.
    remaining_chunk: Bytes,
    splitter: LineSplitter,
    /// Accounts for the bytes buffered in `splitter`.
    partial_line_lease: ByteLease,
    /// Time at which reading stops, set once shutdown is requested.
    shutdown_deadline: Option<Instant>,
    _overhead_lease: ByteLease,
}

impl LineBatchReader {
    async fn read_next_batch(reader: Option<Self>) -> Result<Option<((LineBatch, ByteLease), Option<Self>)>, Problem> {
        let Some(mut reader) = reader else { return Ok(None) };
        loop {
            if reader.remaining_chunk.is_empty() {
                match reader.receive_chunk().await? {
                    Some(chunk) => reader.remaining_chunk = chunk,
                    None => return Ok(Some(((reader.splitter.finish(), reader.partial_line_lease), None))),
                }
            }
            let end_offset = memchr::memchr_iter(b'\n', &reader.remaining_chunk)
                .nth(MAX_BATCH_LINES)
                .map_or(reader.remaining_chunk.len(), |end_offset| end_offset + 1);
            reader.reserve_memory(end_offset).await?;
            let lines = reader.splitter.push(&reader.remaining_chunk.split_to(end_offset));
            reader.partial_line_lease.set_leased_bytes(reader.splitter.get_buffered_byte_count());
            if let Some(lines) = lines {
                let mut lease = reader.app.memory_budget.create_lease();
                lease.set_leased_bytes(lines.get_byte_count());
                return Ok(Some(((lines, lease), Some(reader))));
            }
        }
    }

    async fn receive_chunk(&mut self) -> Result<Option<Bytes>, Problem> {
        let read_timeout = if self.splitter.get_buffered_byte_count() == 0 {
            STREAM_IDLE_TIMEOUT
        } else {
            self.app.api_config.limits.timeout * PARTIAL_LINE_TIMEOUT_FACTOR
        };
        let wait_for_shutdown_deadline = async {
            self.app.service.shutdown_token.cancelled().await;
            sleep_until(*self.shutdown_deadline.get_or_insert_with(|| Instant::now() + SHUTDOWN_GRACE_PERIOD)).await;
        };
        tokio::select! {
            biased;
            () = wait_for_shutdown_deadline => Err(SHUTTING_DOWN),
            chunk = timeout(read_timeout, self.chunks.next()) => {
                chunk.map_err(|_| Problem::REQUEST_TIMEOUT)?.transpose().map_err(|_| Problem::BODY_READ_FAILED)
            }
        }
    }

    /// Retries until `limits.timeout` elapses, so that an open stream is throttled before it is rejected.
    async fn reserve_memory(&mut self, byte_count: usize) -> Result<(), Problem> {
        let start_time = Instant::now();
        while let Err(problem) = self.partial_line_lease.try_reserve_bytes(byte_count) {
            if start_time.elapsed() > self.app.api_config.limits.timeout {
                return Err(problem);
            }
            sleep(MEMORY_POLL_INTERVAL).await;
        }
        Ok(())
    }
}
