//! The playground page at `/` and its API. The API returns removed content, so it is for operators and is not part of
//! `/v1`.

use std::sync::Arc;

use clearwell_core::Record;
use hyper::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, HeaderValue, REFERRER_POLICY};
use serde_json::json;

use crate::http::body::Request;
use crate::http::problem::{HandlerResult, Problem};
use crate::http::response::{JSON_CONTENT_TYPE, Response, build_response};
use crate::http::sanitize;
use crate::http::state::AppState;

const CSP_HEADER_VALUE: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";
/// Maximum number of notes or records returned; more would make the page unresponsive.
const MAX_DISPLAYED_ENTRIES: usize = 500;

fn add_security_headers(mut response: Response) -> HandlerResult {
    let headers =
        [(CONTENT_SECURITY_POLICY, CSP_HEADER_VALUE), (REFERRER_POLICY, "no-referrer"), (CACHE_CONTROL, "no-store")];
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    Ok(response)
}

pub async fn serve_index_page(_: &AppState, _: Request) -> HandlerResult {
    add_security_headers(build_response("text/html; charset=utf-8", include_str!("index.html")))
}

pub async fn serve_asset(_: &AppState, request: Request) -> HandlerResult {
    const JAVASCRIPT_CONTENT_TYPE: &str = "text/javascript; charset=utf-8";
    add_security_headers(match request.uri().path().trim_start_matches("/playground/") {
        "main.js" => build_response(JAVASCRIPT_CONTENT_TYPE, include_str!("main.js")),
        "reveal.js" => build_response(JAVASCRIPT_CONTENT_TYPE, include_str!("reveal.js")),
        "samples.js" => build_response(JAVASCRIPT_CONTENT_TYPE, include_str!("samples.js")),
        "style.css" => build_response("text/css; charset=utf-8", include_str!("style.css")),
        "icon.svg" => build_response("image/svg+xml", include_str!("icon.svg")),
        _ => return Err(Problem::NOT_FOUND),
    })
}

pub async fn list_pipelines(app: &AppState, _: Request) -> HandlerResult {
    let sanitizer = app.service.get_sanitizer();
    let summaries = sanitizer
        .get_pipelines()
        .iter()
        .map(|pipeline| json!({ "name": pipeline.get_name(), "description": pipeline.get_description() }));
    add_security_headers(build_response(JSON_CONTENT_TYPE, summaries.collect::<serde_json::Value>().to_string()))
}

/// Writes no audit entries, because playground input is not delivered to an agent.
pub async fn handle_explain(app: &Arc<AppState>, request: Request) -> HandlerResult {
    let sanitizer = app.service.get_sanitizer();
    let (item, _, lease) = sanitize::read_item(app, &sanitizer, request).await?;
    let response_json = app.service.run_blocking_task(item.get_byte_count(), move || {
        let explanation = sanitizer.get_pipelines().explain_item(&item);
        let delivered_records = explanation.records.iter().filter(|record| record.verdict.is_delivered());
        let records = &explanation.records[..explanation.records.len().min(MAX_DISPLAYED_ENTRIES)];
        json!({
            "records": records,
            "prompts": records.iter().map(Record::to_prompt).collect::<Vec<_>>(),
            "notes": explanation.notes.iter().take(MAX_DISPLAYED_ENTRIES).map(|(_, note)| note).collect::<Vec<_>>(),
            "noteCount": explanation.notes.len(),
            "costs": explanation.sum_costs_by_stage(),
            "bytesIn": item.get_byte_count(),
            "bytesOut": delivered_records.map(|record| record.format_content().len()).sum::<usize>(),
        })
        .to_string()
    });
    add_security_headers(build_response(
        JSON_CONTENT_TYPE,
        lease.attach_to_body(response_json.await.ok_or(Problem::INTERNAL_ERROR)?.into_bytes()),
    ))
}
