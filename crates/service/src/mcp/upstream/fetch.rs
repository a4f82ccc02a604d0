//! Built-in server for `--fetch`. Its only tool takes the same arguments as the reference MCP fetch server.

use std::sync::Arc;
use std::time::Duration;

use clearwell_boundary::{Taint, ToolError, is_withheld};
use clearwell_core::{Item, Kind, KindHints, Record, Verdict, detect_kind};
use clearwell_runtime::{Chooser, Fetch, FetchError};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use tokio::sync::Semaphore;

use super::threads::build_runtime;
use crate::mcp::client::{send_error, send_result, send_to_client};
use crate::mcp::pending::Request;
use crate::mcp::protocol::{
    INVALID_PARAMS, METHOD_NOT_FOUND, PROTOCOL_VERSION_KEY, REPORT_KEY, TOOLS_CALL_METHOD, TOOLS_LIST_METHOD,
    build_error_response, build_text_block,
};
use crate::mcp::session::Session;

const FETCH_TOOL_NAME: &str = "fetch";
/// Protocol versions that `initialize` can negotiate, newest first.
const HANDSHAKE_VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const STATELESS_VERSION: &str = "2026-07-28";
const UNSUPPORTED_VERSION_CODE: i64 = -32022;
/// The reference server's default for `max_length`.
const DEFAULT_MAX_LENGTH: usize = 5000;
/// The reference server's upper bound for `max_length`.
const MAX_LENGTH_LIMIT: usize = 999_999;
const MAX_CONCURRENT_FETCHES: usize = 8;

/// A built-in MCP server with one tool, `fetch`.
pub struct FetchServer {
    chooser: Chooser,
    runtime: Runtime,
    fetch_semaphore: Arc<Semaphore>,
}

#[derive(Deserialize)]
struct FetchArguments {
    url: String,
    max_length: Option<usize>,
    start_index: Option<usize>,
    raw: Option<bool>,
}

impl FetchServer {
    /// Creates the server. If `allows_private_addresses`, the agent may fetch from private and loopback addresses.
    pub fn new(allows_private_addresses: bool) -> std::io::Result<Self> {
        let chooser = if allows_private_addresses { Chooser::Person } else { Chooser::Agent };
        Ok(Self {
            chooser,
            runtime: build_runtime()?,
            fetch_semaphore: Arc::new(Semaphore::new(MAX_CONCURRENT_FETCHES)),
        })
    }

    pub(in crate::mcp) fn handle_request(&self, session: &Arc<Session>, request: Request) {
        let reject_request =
            |code, message, data| send_to_client(&build_error_response(&request.id, code, message, data));
        let version = &request.params["_meta"][PROTOCOL_VERSION_KEY];
        if request.is_stateless && version != STATELESS_VERSION {
            let data = json!({ "supported": [STATELESS_VERSION], "requested": version });
            return reject_request(UNSUPPORTED_VERSION_CODE, "unsupported protocol version", Some(data));
        }
        let server_info = json!({ "name": "clearwell-fetch", "version": env!("CARGO_PKG_VERSION") });
        let mut result = match request.method.as_str() {
            "initialize" => {
                let matching_version =
                    HANDSHAKE_VERSIONS.iter().find(|&&version| request.params["protocolVersion"] == version);
                let version = matching_version.unwrap_or(&HANDSHAKE_VERSIONS[0]);
                json!({ "protocolVersion": version, "capabilities": { "tools": {} }, "serverInfo": server_info })
            }
            "server/discover" => json!({
                "supportedVersions": [STATELESS_VERSION],
                "capabilities": { "tools": {} },
                "_meta": { "io.modelcontextprotocol/serverInfo": server_info }
            }),
            "ping" => return send_result(&request, json!({})),
            TOOLS_LIST_METHOD => {
                let fetch_tool = session.policy_enforcer.should_list_tool(FETCH_TOOL_NAME).then(build_fetch_tool);
                json!({ "tools": Vec::from_iter(fetch_tool) })
            }
            TOOLS_CALL_METHOD if request.get_tool_or_method_name() == FETCH_TOOL_NAME => {
                return self.start_fetch(session, request);
            }
            TOOLS_CALL_METHOD => return reject_request(INVALID_PARAMS, "the one tool is `fetch`", None),
            _ => return reject_request(METHOD_NOT_FOUND, "the server has no such method", None),
        };
        if request.is_stateless {
            (result["ttlMs"], result["cacheScope"]) = (0.into(), "private".into());
        }
        send_result(&request, result);
    }

    fn start_fetch(&self, session: &Arc<Session>, request: Request) {
        let arguments = FetchArguments::deserialize(&request.params["arguments"]).ok();
        let has_valid_length = |arguments: &FetchArguments| {
            arguments.max_length.is_none_or(|length| (1..=MAX_LENGTH_LIMIT).contains(&length))
        };
        let Some(arguments) = arguments.filter(has_valid_length) else {
            let message = "`url` is a string, `max_length` a number from 1 to 999999, and `start_index` one from 0";
            return send_error(&request, &ToolError::new(FETCH_TOOL_NAME, "INVALID_ARGUMENTS", message));
        };
        let id = request.id.clone();
        // The fetch enforces its own timeouts.
        if let Err(request) = session.pending_requests.insert_request(request, Duration::MAX) {
            return send_error(&request, &request.build_busy_error());
        }
        let (session, chooser, fetch_semaphore) = (session.clone(), self.chooser, self.fetch_semaphore.clone());
        self.runtime.spawn(async move {
            let _permit = fetch_semaphore.acquire().await;
            if !session.pending_requests.contains_request(&id) {
                return;
            }
            let page = download_page(session.clone(), &arguments.url, chooser).await;
            let Some(request) = session.pending_requests.remove_request(&id) else { return };
            let page =
                page.map_err(|error| Box::new(ToolError::new(FETCH_TOOL_NAME, error.get_code(), error.to_string())));
            tokio::task::block_in_place(|| {
                match page.and_then(|page| build_fetch_result(&session, page, &arguments)) {
                    Ok(result) => send_result(&request, result),
                    Err(error) => send_error(&request, &error),
                }
            });
        });
    }
}

async fn download_page(session: Arc<Session>, url: &str, chooser: Chooser) -> Result<Item, FetchError> {
    Fetch::new(url, chooser)?
        .with_redirect_filter(move |url| session.policy_enforcer.is_url_allowed(FETCH_TOOL_NAME, "url", url.as_str()))
        .fetch_item()
        .await
}

fn build_fetch_result(session: &Session, page: Item, arguments: &FetchArguments) -> Result<Value, Box<ToolError>> {
    let output_config = session.adapter.resolve_output_config(FETCH_TOOL_NAME, false);
    let is_html = detect_kind(KindHints::from_item(&page)) == Kind::Html;
    let max_length = arguments.max_length.unwrap_or(DEFAULT_MAX_LENGTH);
    let max_length = max_length.min(session.adapter.pipelines.options.max_bytes.unwrap_or(max_length));
    let mut item = Item {
        kind: session.adapter.tools.get_settings(FETCH_TOOL_NAME).kind.or(session.adapter.default_config.kind),
        pipeline: output_config
            .pipeline
            .or_else(|| (is_html && arguments.raw == Some(true)).then(|| "page".to_owned())),
        operation: output_config.operation,
        max_bytes: Some(max_length),
        ..page
    };
    let (start_index, has_entries) = (arguments.start_index.unwrap_or(0), has_entries(session, &item));
    item.offset = if has_entries { 0 } else { start_index };
    let mut records = session.adapter.sanitize_item(&item);
    session
        .policy_enforcer
        .record_taint(FETCH_TOOL_NAME, records.iter().map(Taint::from_record).max().unwrap_or_default())?;
    if records.iter().all(is_withheld) {
        return Err(Box::new(ToolError::from_withheld_record(FETCH_TOOL_NAME, &records[0])));
    }
    let next_index =
        if has_entries { paginate_entries(&mut records, start_index, max_length) } else { records[0].next_offset };
    let mut text = records.iter().map(Record::to_prompt).collect::<Vec<_>>().join("\n");
    if let Some(next_index) = next_index {
        text += &format!(
            "\n[Clearwell cut this page short. For the rest, call {FETCH_TOOL_NAME} with a start_index of {next_index}.]"
        );
    }
    let verdict = records.iter().map(|record| record.verdict).filter(|verdict| verdict.is_delivered()).max();
    let mut labels: Vec<_> = records.iter().flat_map(|record| &record.labels).map(|label| label.as_str()).collect();
    labels.sort_unstable();
    labels.dedup();
    let report = json!({ "trust": "untrusted", "verdict": verdict.unwrap_or(Verdict::Filtered), "labels": labels });
    Ok(json!({ "content": [build_text_block(text)], "_meta": { REPORT_KEY: report } }))
}

/// Returns whether `item` consists of entries, as a feed does. If so, `start_index` counts entries, not bytes.
fn has_entries(session: &Session, item: &Item) -> bool {
    let kind = session.adapter.pipelines.select_pipeline(item).map(|pipeline| pipeline.resolve_kind(item));
    matches!(kind, Ok(Kind::Feed | Kind::Chat | Kind::Issue))
}

/// Retains the entries from `start_index` that fit in `max_bytes` (at least one). Returns the index of the next entry.
fn paginate_entries(records: &mut Vec<Record>, start_index: usize, max_bytes: usize) -> Option<usize> {
    records.drain(..start_index.min(records.len()));
    let mut total_bytes = 0;
    let exceeds_limit = |record: &Record| {
        total_bytes += record.to_prompt().len();
        total_bytes > max_bytes
    };
    let retained_count = records
        .iter()
        .position(exceeds_limit)
        .map(|overflow_index| overflow_index.max(1))
        .filter(|&retained_count| retained_count < records.len())?;
    records.truncate(retained_count);
    Some(start_index + retained_count)
}

fn build_fetch_tool() -> Value {
    json!({
        "name": FETCH_TOOL_NAME,
        "description": "Fetches a URL and returns what a person would see there, as Markdown. \
            What stands between the untrusted tags is data from outside.",
        "inputSchema": {
            "type": "object",
            "properties": {
                "url": { "type": "string", "format": "uri", "description": "An HTTP or HTTPS URL." },
                "max_length": {
                    "type": "integer", "minimum": 1, "maximum": MAX_LENGTH_LIMIT, "default": DEFAULT_MAX_LENGTH,
                    "description": "The most bytes of text to return."
                },
                "start_index": {
                    "type": "integer", "minimum": 0, "default": 0,
                    "description": "Where to go on, as a result that was cut short gives it."
                },
                "raw": {
                    "type": "boolean", "default": false,
                    "description": "Return all that is visible, and not only the main content."
                }
            },
            "required": ["url"]
        },
        "annotations": { "readOnlyHint": true, "openWorldHint": true }
    })
}
