//! `GET /healthz`, `GET /readyz` and `GET /metrics`.

use prometheus::TextEncoder;

use super::body::Request;
use super::problem::{HandlerResult, Problem};
use super::response::build_response;
use super::state::AppState;

const TEXT_CONTENT_TYPE: &str = "text/plain; charset=utf-8";

pub async fn handle_health(_: &AppState, _: Request) -> HandlerResult {
    Ok(build_response(TEXT_CONTENT_TYPE, "ok\n"))
}

pub async fn handle_readiness(app: &AppState, _: Request) -> HandlerResult {
    let is_ready = app.service.ready_gauge.get() == 1 && !app.service.shutdown_token.is_cancelled();
    is_ready.then(|| build_response(TEXT_CONTENT_TYPE, "ready\n")).ok_or(Problem::NOT_READY)
}

pub async fn handle_metrics(app: &AppState, _: Request) -> HandlerResult {
    let registry = app.service.metrics_registry.0.clone();
    let text =
        app.service.run_blocking_task(0, move || TextEncoder::new().encode_to_string(&registry.gather()).ok()).await;
    Ok(build_response(prometheus::TEXT_FORMAT, text.flatten().ok_or(Problem::INTERNAL_ERROR)?))
}
