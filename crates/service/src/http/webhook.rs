//! `POST /v1/hooks/NAME`: verifies a signed webhook and publishes its records to a queue.

use std::sync::Arc;
use std::time::Duration;

use clearwell_runtime::StoreError;
use clearwell_types::MAX_ITEM_BYTES;
use hmac::Mac;
use hyper::StatusCode;
use serde_json::json;

use super::body::Request;
use super::hooks::WebhookEvent;
use super::problem::{HandlerResult, Problem};
use super::response::{JSON_CONTENT_TYPE, build_response};
use super::state::AppState;

/// GitHub times out after 10 s.
const PUBLISH_TIMEOUT: Duration = Duration::from_secs(8);

pub async fn handle_webhook(app: &Arc<AppState>, request: Request) -> HandlerResult {
    let (parts, request_body) = request.into_parts();
    let name = parts.uri.path().strip_prefix("/v1/hooks/").unwrap_or_default();
    let hook = app.api_config.hooks.get_hook(name).ok_or(Problem::NOT_FOUND)?;
    // Checked before the body is read, so that unsigned requests are cheap to reject.
    let (hmac, signature) = hook.prepare_signature_check(&parts.headers).ok_or(Problem::BAD_SIGNATURE)?;
    let (body, _lease) = request_body.read_to_end(app, &parts.headers, MAX_ITEM_BYTES).await?;
    let (body_bytes, task_hook) = (body.len(), hook.clone());
    let verify_and_parse_event =
        move || hmac.chain_update(&body).verify_slice(&signature).map(|()| task_hook.parse_event(&parts.headers, body));
    let event = app
        .service
        .run_blocking_task(body_bytes, verify_and_parse_event)
        .await
        .ok_or(Problem::INTERNAL_ERROR)?
        .map_err(|_| Problem::BAD_SIGNATURE)?;
    let item = match event {
        WebhookEvent::Handshake(response_json) => {
            return Ok(build_response(JSON_CONTENT_TYPE, response_json.to_string()));
        }
        WebhookEvent::Content(item) => item,
    };
    let publish_result =
        tokio::time::timeout(PUBLISH_TIMEOUT, hook.publisher.sanitize_and_publish_item(&app.service, *item)).await;
    let record_count = publish_result
        .unwrap_or_else(|_| Err(anyhow::anyhow!("timed out waiting for the publish confirmation")))
        .map_err(|error| {
            tracing::warn!(hook = hook.name, error = format!("{error:#}"), "webhook delivery failed");
            if error.is::<StoreError>() { Problem::AUDIT_FAILED } else { Problem::MESSAGE_BROKER_FAILED }
        })?;
    let mut response = build_response(JSON_CONTENT_TYPE, json!({ "published": record_count }).to_string());
    *response.status_mut() = StatusCode::ACCEPTED;
    Ok(response)
}
