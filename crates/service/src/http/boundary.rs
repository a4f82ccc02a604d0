//! `POST /v1/gate` and `POST /v1/broker`. Both return status 200 for a rejection too.

use std::sync::Arc;

use clearwell_boundary::{GateRequest, MAX_PROPOSAL_BYTES};
use clearwell_runtime::{Entry, Original, Topic};
use clearwell_types::MAX_LINE_BYTES;

use super::body::Request;
use super::problem::{HandlerResult, Problem};
use super::response::{JSON_CONTENT_TYPE, build_response};
use super::state::AppState;

const INVALID_GATE_REQUEST: Problem = Problem::new_bad_request(
    "send a JSON object with `original`, `candidate` and a valid `scope`; `clearwell gate` reports the errors in a scope",
);
const NO_POLICY: Problem = Problem::new(404, "NO_POLICY", "the service was started without --policy");

pub async fn handle_gate(app: &Arc<AppState>, request: Request) -> HandlerResult {
    let (parts, request_body) = request.into_parts();
    let (body, lease) = request_body.read_to_end(app, &parts.headers, MAX_LINE_BYTES).await?;
    let body_bytes = body.len();
    let evaluate_rewrite = move || {
        let _lease = lease;
        let rewrite: GateRequest = serde_json::from_slice(&body).map_err(|_| INVALID_GATE_REQUEST)?;
        Ok((rewrite.validate_rewrite(), rewrite.candidate))
    };
    // A short scope can contain patterns that are slow to compile, so this is always scheduled as a large task.
    let (ruling, candidate) = app
        .service
        .run_large_blocking_task(body_bytes, evaluate_rewrite)
        .await
        .ok_or(Problem::INTERNAL_ERROR)
        .flatten()?;
    let mut response_json = serde_json::json!(ruling);
    if !ruling.accepted {
        let entry = Entry::new(Topic::Gate, "reject", "/v1/gate").with_details(&response_json);
        let entry = entry.with_original(Original::of_bytes(candidate.into_bytes()));
        response_json["artifact_ref"] = app.service.store.format_artifact_ref(&entry).into();
        app.service.commit_audit_entries(vec![entry]).await.map_err(|_| Problem::AUDIT_FAILED)?;
    }
    Ok(build_response(JSON_CONTENT_TYPE, format!("{response_json}\n")))
}

pub async fn handle_action_broker(app: &Arc<AppState>, request: Request) -> HandlerResult {
    let action_broker = app.api_config.action_broker.clone().ok_or(NO_POLICY)?;
    let (parts, request_body) = request.into_parts();
    let (body, lease) = request_body.read_to_end(app, &parts.headers, MAX_PROPOSAL_BYTES).await?;
    let body_bytes = body.len();
    let evaluate_proposal = move || {
        let _lease = lease;
        action_broker.decide_json(&body)
    };
    let decision = app.service.run_blocking_task(body_bytes, evaluate_proposal).await.ok_or(Problem::INTERNAL_ERROR)?;
    Ok(build_response(JSON_CONTENT_TYPE, format!("{}\n", serde_json::json!(decision))))
}
