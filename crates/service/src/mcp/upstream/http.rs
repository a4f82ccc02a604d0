//! Streamable HTTP transport to the upstream server.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use clearwell_boundary::ToolError;
use clearwell_runtime::create_client_builder;
use clearwell_types::MAX_LINE_BYTES;
use parking_lot::Mutex;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Method, RequestBuilder, Response};
use serde_json::Value;
use tokio::runtime::Runtime;
use tokio::sync::watch;
use url::Url;

use super::event_stream::EventStreamParser;
use super::handler::TransportHandler;
use super::threads::build_runtime;
use crate::mcp::pending::POLL_INTERVAL;
use crate::mcp::protocol::{PROTOCOL_VERSION_KEY, TOOLS_CALL_METHOD, get_request_id, parse_message, serialize_line};
use crate::mcp::session::Session;

const SESSION_ID_HEADER: &str = "mcp-session-id";
const PROTOCOL_VERSION_HEADER: &str = "mcp-protocol-version";
const EVENT_STREAM_MEDIA_TYPE: &str = "text/event-stream";
/// Timeout for sending a message that expects no response.
const NOTIFICATION_TIMEOUT: Duration = Duration::from_secs(5);
/// Delay before reconnecting to an event stream that has no `retry` field.
const DEFAULT_RETRY_DELAY: Duration = Duration::from_secs(1);
/// Timeout for terminating the session, which delays the exit of the process.
const SESSION_CLOSE_TIMEOUT: Duration = Duration::from_secs(1);

/// The connection to an MCP server that uses the Streamable HTTP transport.
pub struct HttpTransport {
    endpoint: Arc<Endpoint>,
    runtime: Runtime,
    /// Closes when the latest notification has been delivered. Later messages wait on it to preserve ordering.
    delivery_barrier: Mutex<watch::Receiver<()>>,
}

struct Endpoint {
    url: Url,
    client: Client,
    /// The session ID and protocol version negotiated by `initialize`.
    session_headers: Mutex<HeaderMap>,
}

/// Error code, error message and raw body of an exchange that produced no response.
struct ExchangeFailure(&'static str, String, Vec<u8>);

impl HttpTransport {
    /// Creates a transport to `url`. Each element of `headers` has the format `Name: value`.
    pub fn new(url: &str, headers: &[String]) -> anyhow::Result<Self> {
        let url = Url::parse(url).context("--url is not a URL")?;
        ensure!(matches!(url.scheme(), "http" | "https"), "--url must start with http:// or https://");
        let parse_header = |header: &String| {
            let (name, value) = header.split_once(':')?;
            Some((HeaderName::try_from(name.trim()).ok()?, HeaderValue::try_from(value.trim()).ok()?))
        };
        let headers = headers
            .iter()
            .map(parse_header)
            .collect::<Option<_>>()
            .context("each --header must have the format `Name: value`")?;
        let client = create_client_builder(&url).default_headers(headers).build()?;
        let endpoint = Arc::new(Endpoint { url, client, session_headers: Mutex::default() });
        Ok(Self { endpoint, runtime: build_runtime()?, delivery_barrier: Mutex::new(watch::channel(()).1) })
    }

    pub(super) fn send_message(&self, handler: &Arc<impl TransportHandler>, message: Value) {
        let (endpoint, handler, mut previous_barrier) =
            (self.endpoint.clone(), handler.clone(), self.delivery_barrier.lock());
        let Some(id) = get_request_id(&message).cloned() else {
            let (in_flight_guard, next_barrier) = watch::channel(());
            let mut previous_barrier = std::mem::replace(&mut *previous_barrier, next_barrier);
            self.runtime.spawn(async move {
                let _ = previous_barrier.changed().await;
                let _ = endpoint
                    .build_post_request(handler.get_session(), &message)
                    .timeout(NOTIFICATION_TIMEOUT)
                    .send()
                    .await;
                drop(in_flight_guard);
                if message["method"] == "notifications/initialized" {
                    endpoint.listen_for_server_messages(&handler).await;
                }
            });
            return;
        };
        let mut previous_barrier = previous_barrier.clone();
        self.runtime.spawn(async move {
            let _ = previous_barrier.changed().await;
            let request_completion = async {
                while handler.get_session().pending_requests.contains_request(&id) {
                    tokio::time::sleep(POLL_INTERVAL).await;
                }
            };
            // Dropping the future closes its stream, which is how the stateless protocol cancels a request.
            let ExchangeFailure(code, reason, raw_body) = tokio::select! {
                failure = endpoint.exchange_messages(&handler, &message, &id) => failure,
                () = request_completion => return,
            };
            let Some(request) = handler.get_session().pending_requests.remove_request(&id) else { return };
            let error = ToolError::new(request.get_tool_or_method_name(), code, reason);
            handler.abort_request(
                &request,
                &if raw_body.is_empty() {
                    error
                } else {
                    handler.get_session().adapter.store_error_output(error, raw_body)
                },
            );
        });
    }

    pub(super) fn close_session(&self) {
        let mut previous_barrier = self.delivery_barrier.lock().clone();
        self.runtime.block_on(async {
            let _ = previous_barrier.changed().await;
            if self.endpoint.session_headers.lock().contains_key(SESSION_ID_HEADER) {
                // Errors are ignored, since an unterminated session expires.
                let _ = self.endpoint.build_request(Method::DELETE).timeout(SESSION_CLOSE_TIMEOUT).send().await;
            }
        });
    }
}

impl Endpoint {
    fn build_request(&self, method: Method) -> RequestBuilder {
        let request = self.client.request(method, self.url.clone()).headers(self.session_headers.lock().clone());
        request.header(ACCEPT, "application/json, text/event-stream")
    }

    fn build_post_request(&self, session: &Session, message: &Value) -> RequestBuilder {
        if message["method"] == "initialize" {
            self.session_headers.lock().clear();
        }
        let request = self.build_request(Method::POST).header(CONTENT_TYPE, "application/json");
        request.headers(build_routing_headers(session, message)).body(serialize_line(message))
    }

    /// Posts `message` and passes every reply to `handler`. The returned failure applies only if request `id` is still
    /// pending afterwards.
    async fn exchange_messages(
        &self,
        handler: &Arc<impl TransportHandler>,
        message: &Value,
        id: &Value,
    ) -> ExchangeFailure {
        let Ok(mut response) = self.build_post_request(handler.get_session(), message).send().await else {
            return ExchangeFailure("UNREACHABLE", "the server could not be reached".into(), Vec::new());
        };
        let is_initialize_request = message["method"] == "initialize";
        if let Some(session_id) = response.headers().get(SESSION_ID_HEADER).filter(|_| is_initialize_request) {
            self.session_headers.lock().insert(SESSION_ID_HEADER, session_id.clone());
        }
        let handle_message = |data: &[u8]| {
            let reply = is_initialize_request.then(|| parse_message(data)).flatten().unwrap_or_default();
            if let Some(Ok(version)) = reply["result"]["protocolVersion"].as_str().map(HeaderValue::try_from) {
                self.session_headers.lock().insert(PROTOCOL_VERSION_HEADER, version);
            }
            handler.handle_server_message(data);
        };
        let build_no_response_failure =
            |raw_body| ExchangeFailure("BAD_RESPONSE", "the server's response holds no answer".into(), raw_body);

        if is_event_stream(&response) {
            let mut parser = EventStreamParser::default();
            while read_events(response, &mut parser, handle_message).await.is_some()
                && parser.last_event_id.is_some()
                && handler.get_session().pending_requests.contains_request(id)
            {
                let Some(resumed_response) = self.open_event_stream(&mut parser).await else { break };
                response = resumed_response;
            }
            return build_no_response_failure(Vec::new());
        }
        let mut body = Vec::new();
        while body.len() <= MAX_LINE_BYTES
            && let Ok(Some(chunk)) = response.chunk().await
        {
            body.extend_from_slice(&chunk);
        }
        match parse_message(&body) {
            // A server that rejects a request before parsing it returns no ID.
            Some(mut reply) if reply["error"]["code"].is_i64() => {
                reply["id"] = id.clone();
                handle_message(&serialize_line(&reply));
            }
            _ if !response.status().is_success() => {
                let reason = format!("the server answered with status {}", response.status().as_u16());
                return ExchangeFailure("HTTP_ERROR", reason, body);
            }
            Some(_) => handle_message(&body),
            None => {}
        }
        build_no_response_failure(body)
    }

    /// Receives server-initiated messages for as long as the server provides a GET event stream.
    async fn listen_for_server_messages(&self, handler: &Arc<impl TransportHandler>) {
        let mut parser = EventStreamParser::default();
        parser.retry_delay = Some(Duration::ZERO);
        while let Some(response) = self.open_event_stream(&mut parser).await {
            parser.retry_delay = parser.retry_delay.filter(|delay| !delay.is_zero());
            read_events(response, &mut parser, |data| handler.handle_server_message(data)).await;
        }
    }

    async fn open_event_stream(&self, parser: &mut EventStreamParser) -> Option<Response> {
        tokio::time::sleep(parser.retry_delay.unwrap_or(DEFAULT_RETRY_DELAY)).await;
        parser.discard_partial_event();
        let request = parser
            .last_event_id
            .iter()
            .fold(self.build_request(Method::GET), |request, id| request.header("last-event-id", id));
        request.send().await.ok().filter(is_event_stream)
    }
}

fn is_event_stream(response: &Response) -> bool {
    let content_type = response.headers().get(CONTENT_TYPE).map_or(&b""[..], HeaderValue::as_bytes);
    response.status().is_success() && content_type.to_ascii_lowercase().starts_with(EVENT_STREAM_MEDIA_TYPE.as_bytes())
}

/// Passes each event's data to `handle_message`. Returns `None` if an event exceeds `MAX_LINE_BYTES`.
async fn read_events(
    mut response: Response,
    parser: &mut EventStreamParser,
    handle_message: impl Fn(&[u8]),
) -> Option<()> {
    while let Ok(Some(chunk)) = response.chunk().await {
        parser.parse_chunk(&chunk)?.iter().for_each(|data| handle_message(data));
    }
    Some(())
}

/// Returns the headers in which the stateless protocol mirrors fields of `message`.
fn build_routing_headers(session: &Session, message: &Value) -> HeaderMap {
    let params = &message["params"];
    let version = &params["_meta"][PROTOCOL_VERSION_KEY];
    if !version.is_string() {
        return HeaderMap::new();
    }
    let mut header_fields =
        vec![(PROTOCOL_VERSION_HEADER.to_owned(), version), ("mcp-method".to_owned(), &message["method"])];
    match message["method"].as_str() {
        Some("tools/call" | "prompts/get") => header_fields.push(("mcp-name".to_owned(), &params["name"])),
        Some("resources/read") => header_fields.push(("mcp-name".to_owned(), &params["uri"])),
        _ => {}
    }
    if let Some(tool_name) = params["name"].as_str().filter(|_| message["method"] == TOOLS_CALL_METHOD) {
        for (pointer, name) in session.catalog.lock().get_header_mappings(tool_name) {
            header_fields
                .extend(params["arguments"].pointer(pointer).map(|value| (format!("mcp-param-{name}"), value)));
        }
    }
    header_fields
        .into_iter()
        .filter_map(|(name, value)| Some((name.try_into().ok()?, encode_header_value(value)?)))
        .collect()
}

fn encode_header_value(value: &Value) -> Option<HeaderValue> {
    let text = match value {
        Value::String(text) => text.clone(),
        Value::Bool(_) | Value::Number(_) => value.to_string(),
        _ => return None,
    };
    let is_header_safe =
        text.trim() == text && !text.starts_with("=?") && text.bytes().all(|byte| matches!(byte, b' '..=b'~'));
    let text =
        if is_header_safe { text } else { format!("=?base64?{}?=", base64_simd::STANDARD.encode_to_string(text)) };
    text.try_into().ok()
}
