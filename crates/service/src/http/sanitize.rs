//! `POST /v1/sanitize`: sanitizes one raw request body and returns its records.

use std::sync::Arc;

use clearwell_core::{Item, Kind, Record};
use clearwell_runtime::{Sanitizer, UncommittedRecords};
use clearwell_types::{MAX_ID_BYTES, MAX_ITEM_BYTES};
use hyper::header::CONTENT_TYPE;
use schemars::JsonSchema;

use super::body::Request;
use super::budget::ByteLease;
use super::problem::{HandlerResult, Problem};
use super::response::{JSON_CONTENT_TYPE, build_response};
use super::state::AppState;
use crate::output::{Output, RECORD_OVERHEAD_BYTES};

/// Messages up to this size are sanitized inline, which is faster than dispatching them to another thread.
const MAX_INLINE_BYTES: usize = 4 << 10;
/// Estimated number of text bytes for each byte that JSON escaping adds, used to preallocate the response.
const TEXT_BYTES_PER_ESCAPE: usize = 16;

/// Query parameters, which set defaults for the items of a request.
#[derive(Default, JsonSchema)]
pub struct QueryParameters {
    /// Input format. Defaults to the kind implied by the content type, the pipeline or the content.
    kind: Option<Kind>,
    /// Name of a loaded pipeline. Defaults to the pipeline for `kind`.
    pipeline: Option<String>,
    /// With `prompt`, records contain the prompt envelope instead of text and fields.
    #[schemars(with = "Option<Output>")]
    pub output: Output,
    /// The operation that the agent may perform on the content, stated in the prompt envelope.
    operation: Option<String>,
    /// Source URL of the content, used to resolve links. It is never fetched.
    url: Option<String>,
    /// Caller-defined identifier of the content, copied to its records.
    id: Option<String>,
    /// The `next_offset` of an earlier record.
    offset: Option<usize>,
    /// Maximum size of each record's text, in bytes.
    max_bytes: Option<std::num::NonZeroUsize>,
}

/// One record for each entry of the input.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "only defines the response schema of `handle_sanitize`")]
pub struct Records {
    records: Vec<Record>,
}

impl QueryParameters {
    /// Rejects unknown parameters, so that a misspelled `pipeline` does not silently select the default pipeline.
    pub fn parse(query: Option<&str>, sanitizer: &Sanitizer) -> Result<Self, Problem> {
        const INVALID_KIND: Problem =
            Problem::new_bad_request("`kind` must be html, text, markdown, issue, feed, chat, mail, tool or json");
        const INVALID_OUTPUT: Problem = Problem::new_bad_request("`output` must be records or prompt");
        const INVALID_NUMBER: Problem =
            Problem::new_bad_request("`offset` must be a non-negative integer, and `max_bytes` a positive integer");
        const UNKNOWN_PARAMETER: Problem = Problem::new_bad_request(
            "unknown query parameter; expected one of kind, pipeline, output, operation, url, id, offset or max_bytes",
        );
        let mut parameters = Self::default();
        for (name, value) in url::form_urlencoded::parse(query.unwrap_or_default().as_bytes()) {
            match &*name {
                _ if value.is_empty() => {}
                "kind" => {
                    let kind = Kind::ALL.into_iter().find(|kind| kind.as_str().eq_ignore_ascii_case(&value));
                    parameters.kind = Some(kind.ok_or(INVALID_KIND)?);
                }
                "pipeline" if sanitizer.get_pipelines().get(&value).is_none() => return Err(Problem::UNKNOWN_PIPELINE),
                "pipeline" => parameters.pipeline = Some(value.into_owned()),
                "output" if value.eq_ignore_ascii_case("records") => parameters.output = Output::Records,
                "output" if value.eq_ignore_ascii_case("prompt") => parameters.output = Output::Prompt,
                "output" => return Err(INVALID_OUTPUT),
                "operation" => parameters.operation = Some(value.into_owned()),
                "url" => parameters.url = Some(value.into_owned()),
                "id" if value.len() > MAX_ID_BYTES => return Err(Problem::new_bad_request("`id` exceeds 4 KiB")),
                "id" => parameters.id = Some(value.into_owned()),
                "offset" => parameters.offset = Some(value.parse().map_err(|_| INVALID_NUMBER)?),
                "max_bytes" => parameters.max_bytes = Some(value.parse().map_err(|_| INVALID_NUMBER)?),
                _ => return Err(UNKNOWN_PARAMETER),
            }
        }
        Ok(parameters)
    }

    /// Fills the unset fields of `item` from the query parameters.
    pub fn apply_defaults(&self, mut item: Item) -> Item {
        item.kind = item.kind.or(self.kind);
        item.pipeline = item.pipeline.or_else(|| self.pipeline.clone());
        item.operation = item.operation.or_else(|| self.operation.clone());
        item.url = item.url.or_else(|| self.url.clone());
        item.id = item.id.or_else(|| self.id.clone());
        item.max_bytes = item.max_bytes.or(self.max_bytes.map(usize::from));
        if item.offset == 0 {
            item.offset = self.offset.unwrap_or(0);
        }
        item
    }
}

/// Reads the body of `request` into an item. Also returns the output format and the body's memory lease.
pub async fn read_item(
    app: &Arc<AppState>,
    sanitizer: &Sanitizer,
    request: Request,
) -> Result<(Item, Output, ByteLease), Problem> {
    let (parts, request_body) = request.into_parts();
    let parameters = QueryParameters::parse(parts.uri.query(), sanitizer)?;
    let (body, lease) = request_body.read_to_end(app, &parts.headers, MAX_ITEM_BYTES).await?;
    let content_type = parts.headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).map(str::to_owned);
    // Checked after the body is read, because a client that is still sending may not receive the response.
    if content_type.as_deref().is_some_and(|value| value.to_ascii_lowercase().starts_with("multipart/form-data")) {
        return Err(Problem::MULTIPART_FORM);
    }
    let mut item = parameters.apply_defaults(Item { content: body.into(), content_type, ..Item::default() });
    sanitizer.apply_defaults(&mut item, None);
    Ok((item, parameters.output, lease))
}

pub async fn handle_sanitize(app: &Arc<AppState>, request: Request) -> HandlerResult {
    let sanitizer = app.service.get_sanitizer();
    let (item, output, lease) = read_item(app, &sanitizer, request).await?;
    let item_bytes = item.get_byte_count();
    // Even a tiny page can exhaust its work budget, so markup is never sanitized inline.
    let is_message_kind = |kind| matches!(kind, Kind::Text | Kind::Chat);
    let should_run_inline = item_bytes <= MAX_INLINE_BYTES
        && (item.kind.is_some() || !may_contain_tag(item.content.as_bytes()))
        && sanitizer
            .get_pipelines()
            .select_pipeline(&item)
            .is_ok_and(|pipeline| is_message_kind(pipeline.resolve_kind(&item)));
    let sanitize_and_serialize = move |app: &AppState| {
        let UncommittedRecords { records, audit_entries } = app.service.sanitize_input(&sanitizer, Ok(item), output);
        let text_bytes: usize = records.iter().filter_map(|record| record.text.as_ref()).map(String::len).sum();
        let mut json = Vec::with_capacity(text_bytes + text_bytes / TEXT_BYTES_PER_ESCAPE + RECORD_OVERHEAD_BYTES);
        json.extend_from_slice(br#"{"records":["#);
        for record in &records {
            record.write_line(&mut json);
            json.pop();
            json.push(b',');
        }
        json.pop_if(|last_byte| *last_byte == b',');
        json.extend_from_slice(b"]}\n");
        (json, audit_entries, lease)
    };
    let (json, audit_entries, lease) = if should_run_inline {
        sanitize_and_serialize(app)
    } else {
        let task_app = app.clone();
        app.service
            .run_blocking_task(item_bytes, move || sanitize_and_serialize(&task_app))
            .await
            .ok_or(Problem::INTERNAL_ERROR)?
    };
    app.service.commit_audit_entries(audit_entries).await.map_err(|_| Problem::AUDIT_FAILED)?;
    Ok(build_response(JSON_CONTENT_TYPE, lease.attach_to_body(json)))
}

/// Whether `content` has a `<`, literally or as a JSON escape. Text of an undeclared kind is then parsed as markup.
fn may_contain_tag(content: &[u8]) -> bool {
    content.contains(&b'<') || content.windows(2).any(|pair| pair == br"\u")
}
