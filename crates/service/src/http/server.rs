//! Accepts connections, and closes those that are idle or slow.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use clearwell_runtime::Sanitizer;
use hyper::Version;
use hyper::header::{CONNECTION, HeaderValue};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::server::conn::auto;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::access::ListenerConfig;
use super::activity::ActivityGuard;
use super::body::RequestBody;
use super::router::Router;
use super::state::{ApiConfig, AppState};
use super::worker_threads::WorkerThreads;
use crate::sanitizer_service::SanitizerService;

/// Longer than the 60 s idle timeout of common load balancers, so that the load balancer closes first.
const KEEP_ALIVE_TIMEOUT: Duration = Duration::from_secs(75);
/// Buffer size per connection, which also limits the size of request headers.
const CONNECTION_BUFFER_BYTES: usize = 64 << 10;
/// Connections accepted beyond `max_connections` in order to respond with 503.
const MAX_EXCESS_CONNECTIONS: usize = 1000;
const EXCESS_CONNECTION_TIMEOUT: Duration = Duration::from_secs(1);
/// Delay after a failed `accept`, which would otherwise spin while file descriptors are exhausted.
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(100);
/// Linux's default `somaxconn`, which is the largest backlog that it honors.
const LISTEN_BACKLOG: u32 = 4096;
/// RFC 9113 recommends allowing at least 100 concurrent streams.
const HTTP2_MAX_STREAMS: u32 = 128;
/// The flow-control windows bound the request bytes that hyper buffers outside the memory budget.
const HTTP2_STREAM_WINDOW_BYTES: u32 = 256 << 10;
const HTTP2_CONNECTION_WINDOW_BYTES: u32 = 1 << 20;

/// A bound socket and its routes.
pub struct Server {
    router: Arc<Router>,
    listener: TcpListener,
    worker_threads: WorkerThreads,
}

/// Reloads the server's configuration as part of [`SanitizerService::reload_config`].
#[derive(Clone)]
pub struct ServerReloader(Arc<AppState>);

impl Server {
    /// Must be called within a Tokio runtime. If `api_config` is `None`, only health and metrics routes are served.
    pub fn bind_listener(
        service: Arc<SanitizerService>,
        listener_config: ListenerConfig,
        api_config: Option<ApiConfig>,
    ) -> anyhow::Result<Self> {
        let address = listener_config.get_bind_address();
        let worker_threads = WorkerThreads::spawn_threads(if api_config.is_some() { service.job_count } else { 1 })?;
        if api_config.is_some() {
            service.ready_gauge.set(1);
        }
        let router = Arc::new(Router::new(service, listener_config, api_config)?);
        let app = &router.app;
        // The usual soft limit of 1024 file descriptors would be reached before `max_connections`.
        let file_limit = getrlimit(Resource::Nofile);
        let _ = setrlimit(Resource::Nofile, Rlimit { current: file_limit.maximum, ..file_limit });
        let listener = create_listener(address).with_context(|| format!("cannot listen on {address}"))?;
        let (address, scheme) =
            (listener.local_addr()?, if app.get_access_control().tls_acceptor.is_some() { "https" } else { "http" });
        tracing::info!(%address, replica = app.service.store.get_replica_name(), "listening on {scheme}://{address}");
        Ok(Self { router, listener, worker_threads })
    }

    /// Returns a handle that remains valid after [`Server::run_until_shutdown`] consumes the server.
    pub fn create_reloader(&self) -> ServerReloader {
        ServerReloader(self.router.app.clone())
    }

    /// Serves until shutdown is requested and all in-flight requests have completed.
    pub async fn run_until_shutdown(self) {
        let Self { router, listener, mut worker_threads } = self;
        let app = &router.app;
        let connection_gauge = app.service.metrics_registry.register_gauge("http_connections", "Open connections.");
        let max_connections = app.api_config.limits.max_connections as usize;
        let mut connections = JoinSet::new();
        loop {
            tokio::select! {
                biased;
                () = app.service.shutdown_token.cancelled() => break,
                Some(_) = connections.join_next() => {}
                accept_result = accept_connection(&listener), if connections.len() < max_connections + MAX_EXCESS_CONNECTIONS => match accept_result {
                    Ok(socket) => {
                        connections.spawn_on(accept_tls(router.clone(), socket, connections.len() >= max_connections), worker_threads.select_next_runtime());
                    }
                    Err(error) => {
                        tracing::warn!(%error, "cannot accept a connection");
                        sleep(ACCEPT_RETRY_DELAY).await;
                    }
                },
            }
            connection_gauge.set(connections.len() as i64);
        }
        drop(listener);
        while connections.join_next().await.is_some() {}
    }
}

impl ServerReloader {
    /// Reloads tokens and certificates. Fails if `sanitizer` lacks a pipeline that a webhook uses.
    pub fn reload_access_control(&self, sanitizer: &Sanitizer) -> anyhow::Result<()> {
        self.0.reload_access_control(sanitizer)
    }
}

fn create_listener(address: SocketAddr) -> std::io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(LISTEN_BACKLOG)
}

/// Returns a socket that is not registered with any runtime, so that a worker thread can register it.
async fn accept_connection(listener: &TcpListener) -> std::io::Result<std::net::TcpStream> {
    listener.accept().await?.0.into_std()
}

async fn accept_tls(router: Arc<Router>, socket: std::net::TcpStream, exceeds_connection_limit: bool) {
    let Ok(socket) = TcpStream::from_std(socket) else { return };
    let _ = socket.set_nodelay(true);
    let read_timeout =
        if exceeds_connection_limit { EXCESS_CONNECTION_TIMEOUT } else { router.app.api_config.limits.timeout };
    let tls_acceptor = router.app.get_access_control().tls_acceptor.clone();
    let Some(tls_acceptor) = tls_acceptor else {
        return serve_connection(router, socket, read_timeout, exceeds_connection_limit).await;
    };
    if let Ok(Ok(socket)) = timeout(read_timeout, tls_acceptor.accept(socket)).await {
        serve_connection(router, socket, read_timeout, exceeds_connection_limit).await;
    }
}

async fn serve_connection(
    router: Arc<Router>,
    socket: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    read_timeout: Duration,
    exceeds_connection_limit: bool,
) {
    let activity_guard = ActivityGuard::default();
    let request_handler = hyper::service::service_fn(|request| {
        activity_guard.record_request_start();
        let (router, activity_guard) = (router.clone(), activity_guard.clone());
        async move {
            let should_close = exceeds_connection_limit && request.version() <= Version::HTTP_11;
            let mut response = router
                .handle_request(RequestBody::wrap_request(request, activity_guard.clone()), exceeds_connection_limit)
                .await;
            if should_close {
                response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
            }
            Ok::<_, Infallible>(response)
        }
    });
    let mut builder = auto::Builder::new(TokioExecutor::new());
    // hyper's header timeout covers neither HTTP/2 nor a client that sends nothing; `wait_until_idle` covers all cases.
    builder.http1().header_read_timeout(None).max_buf_size(CONNECTION_BUFFER_BYTES).half_close(true);
    builder
        .http2()
        .timer(TokioTimer::new())
        .keep_alive_interval(KEEP_ALIVE_TIMEOUT)
        .max_concurrent_streams(HTTP2_MAX_STREAMS)
        .initial_stream_window_size(HTTP2_STREAM_WINDOW_BYTES)
        .initial_connection_window_size(HTTP2_CONNECTION_WINDOW_BYTES);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(socket), request_handler));
    let shutdown_token = router.app.service.shutdown_token.child_token();
    tokio::select! {
        biased;
        _ = connection.as_mut() => return,
        () = activity_guard.wait_until_idle(read_timeout, if exceeds_connection_limit { read_timeout } else { KEEP_ALIVE_TIMEOUT }) => {}
        () = shutdown_token.cancelled() => {}
    }
    connection.as_mut().graceful_shutdown();
    tokio::select! {
        _ = connection => {}
        () = activity_guard.wait_until_idle(read_timeout, read_timeout) => {}
    }
}
