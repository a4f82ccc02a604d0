//! Reads request bodies, with decompression, memory accounting and timeouts.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use async_compression::tokio::bufread::{BrotliDecoder, GzipDecoder, ZstdDecoder};
use async_compression::zstd::DParameter;
use bytes::Bytes;
use futures_util::future::Either;
use futures_util::stream::BoxStream;
use futures_util::{FutureExt, Stream, StreamExt};
use http_body_util::BodyExt;
use hyper::HeaderMap;
use hyper::body::{Body, Incoming};
use hyper::header::{CONTENT_ENCODING, EXPECT};
use tokio::io::AsyncRead;
use tokio::time::{Instant, timeout, timeout_at};
use tokio_util::io::{ReaderStream, StreamReader};

use super::activity::ActivityGuard;
use super::budget::ByteLease;
use super::problem::Problem;
use super::state::AppState;

const DECOMPRESSED_CHUNK_BYTES: usize = 64 << 10;
/// Base-2 logarithm of the maximum zstd window size: 16 MiB, which is also Brotli's maximum.
pub const MAX_WINDOW_LOG: u32 = 24;
/// Minimum transfer rate: each multiple of this many bytes received extends the read deadline by one second.
const MIN_BYTES_PER_SECOND: f64 = 32_768.0;
/// Maximum time spent reading and discarding the remainder of a rejected body.
const DISCARD_TIMEOUT: Duration = Duration::from_secs(30);
/// Discarding stops early if the client sends nothing for this long.
const DISCARD_IDLE_TIMEOUT: Duration = Duration::from_secs(3);

/// A streaming request body.
pub struct RequestBody {
    /// `None` after the end of the body.
    body: Option<Incoming>,
    /// The client sent `Expect: 100-continue`, and sends no data until the body is first polled.
    expects_continue: bool,
    activity_guard: ActivityGuard,
}

pub type Request = hyper::Request<RequestBody>;
pub type ChunkStream = Either<RequestBody, BoxStream<'static, io::Result<Bytes>>>;

impl RequestBody {
    pub fn wrap_request(request: hyper::Request<Incoming>, activity_guard: ActivityGuard) -> Request {
        let expects_continue = request.headers().contains_key(EXPECT);
        request.map(|body| Self { body: Some(body), expects_continue, activity_guard })
    }

    /// Returns a guard that keeps the connection open after the body has ended.
    pub fn clone_activity_guard(&self) -> ActivityGuard {
        self.activity_guard.clone()
    }

    /// Returns the body's chunks, decoded according to `Content-Encoding`.
    pub fn decompress_body(self, headers: &HeaderMap) -> Result<ChunkStream, Problem> {
        let mut encodings = headers.get_all(CONTENT_ENCODING).iter();
        let Some(encoding) = encodings.next() else { return Ok(Either::Left(self)) };
        if encodings.next().is_some() {
            return Err(Problem::UNKNOWN_ENCODING);
        }
        let reader: Pin<Box<dyn AsyncRead + Send>> = match encoding.as_bytes().to_ascii_lowercase().as_slice() {
            b"identity" | b"" => return Ok(Either::Left(self)),
            b"br" => Box::pin(BrotliDecoder::new(StreamReader::new(self))),
            b"gzip" | b"x-gzip" => {
                let mut decoder = GzipDecoder::new(StreamReader::new(self));
                decoder.multiple_members(true);
                Box::pin(decoder)
            }
            b"zstd" => {
                let mut decoder =
                    ZstdDecoder::with_params(StreamReader::new(self), &[DParameter::window_log_max(MAX_WINDOW_LOG)]);
                decoder.multiple_members(true);
                Box::pin(decoder)
            }
            _ => return Err(Problem::UNKNOWN_ENCODING),
        };
        // A highly compressed body never blocks on its socket, so it must yield to other tasks explicitly.
        let chunks = ReaderStream::with_capacity(reader, DECOMPRESSED_CHUNK_BYTES);
        Ok(Either::Right(chunks.then(|chunk| tokio::task::yield_now().map(|()| chunk)).boxed()))
    }

    /// Returns the decompressed body and its memory lease. Fails if the body exceeds `max_bytes`.
    pub async fn read_to_end(
        self,
        app: &AppState,
        headers: &HeaderMap,
        max_bytes: usize,
    ) -> Result<(Vec<u8>, ByteLease), Problem> {
        let declared_length = self.body.as_ref().map_or(0, |body| body.size_hint().lower());
        let declared_length = usize::try_from(declared_length)
            .ok()
            .filter(|&length| length <= max_bytes)
            .ok_or(Problem::BODY_TOO_LARGE)?;
        // Only received bytes count against the budget; otherwise a few idle connections could exhaust it.
        let mut lease = app.memory_budget.create_lease();
        lease.check_capacity(declared_length)?;
        let mut chunks = self.decompress_body(headers)?;
        let (mut bytes, read_timeout, mut first_wait_time) = (Vec::new(), app.api_config.limits.timeout, None);
        loop {
            let next_chunk = match chunks.next().now_or_never() {
                Some(next_chunk) => next_chunk,
                None => {
                    let now = Instant::now();
                    let deadline_extension = Duration::from_secs_f64(bytes.len() as f64 / MIN_BYTES_PER_SECOND);
                    let deadline = now.min(*first_wait_time.get_or_insert(now) + deadline_extension) + read_timeout;
                    timeout_at(deadline, chunks.next()).await.map_err(|_| Problem::REQUEST_TIMEOUT)?
                }
            };
            let Some(chunk) = next_chunk.transpose().map_err(|_| Problem::BODY_READ_FAILED)? else {
                return Ok((bytes, lease));
            };
            if bytes.len() + chunk.len() > max_bytes {
                return Err(Problem::BODY_TOO_LARGE);
            }
            lease.try_reserve_bytes(chunk.len())?;
            bytes.reserve(declared_length.saturating_sub(bytes.len()));
            bytes.extend_from_slice(&chunk);
        }
    }
}

impl Stream for RequestBody {
    type Item = io::Result<Bytes>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.expects_continue = false;
        while let Some(body) = self.body.as_mut().filter(|body| !body.is_end_stream()) {
            match ready!(Pin::new(body).poll_frame(context)).map(|frame| frame.map(|frame| frame.into_data())) {
                Some(Ok(Ok(data))) => return Poll::Ready(Some(Ok(data))),
                Some(Ok(Err(_trailers))) => {}
                Some(Err(error)) => {
                    self.body = None;
                    return Poll::Ready(Some(Err(io::Error::other(error))));
                }
                None => self.body = None,
            }
        }
        Poll::Ready(None)
    }
}

/// Drains the unread body. Most clients read the response only after sending the whole request, so closing early would
/// appear as a connection reset instead of an error response.
impl Drop for RequestBody {
    fn drop(&mut self) {
        if let Some(mut body) = self.body.take().filter(|body| !body.is_end_stream() && !self.expects_continue)
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            let discard_body =
                async move { while let Ok(Some(Ok(_))) = timeout(DISCARD_IDLE_TIMEOUT, body.frame()).await {} };
            runtime.spawn(timeout(DISCARD_TIMEOUT, discard_body));
        }
    }
}
