//! The route table, and the dispatch of requests to handlers.

use std::sync::Arc;
use std::time::Instant;

use futures_util::future::BoxFuture;
use hyper::{Method, StatusCode};
use prometheus::{Histogram, IntCounter};

use super::access::ListenerConfig;
use super::body::Request;
use super::endpoint::{AccessLevel, Endpoint};
use super::limits::HttpLimits;
use super::problem::{HandlerResult, Problem};
use super::response::Response;
use super::state::{ApiConfig, AppState};
use super::{boundary, monitoring, openapi, playground, sanitize, stream, webhook};
use crate::sanitizer_service::SanitizerService;

/// Checks each request's method and credentials, calls its handler and records its metrics.
pub struct Router {
    pub app: Arc<AppState>,
    routes: Vec<MeteredRoute>,
}

struct Route {
    endpoint: Endpoint,
    handler: for<'a> fn(&'a Arc<AppState>, Request) -> BoxFuture<'a, HandlerResult>,
}

struct MeteredRoute {
    route: &'static Route,
    success_counter: IntCounter,
    duration_histogram: Histogram,
}

macro_rules! route {
    ($method:ident $path:literal, $access_level:ident, $handler:path) => {
        Route {
            endpoint: Endpoint { method: Method::$method, path: $path, access_level: AccessLevel::$access_level },
            handler: |app, request| Box::pin($handler(app, request)),
        }
    };
}

/// The only routes that a queue consumer serves.
static MONITORING_ROUTES: &[Route] = &[
    route!(GET "/healthz", Public, monitoring::handle_health),
    route!(GET "/readyz", Public, monitoring::handle_readiness),
    route!(GET "/metrics", Authenticated, monitoring::handle_metrics),
];

static API_ROUTES: &[Route] = &[
    route!(POST "/v1/sanitize", Authenticated, sanitize::handle_sanitize),
    route!(POST "/v1/stream", Authenticated, stream::handle_stream),
    route!(POST "/v1/gate", Authenticated, boundary::handle_gate),
    route!(POST "/v1/broker", Authenticated, boundary::handle_action_broker),
    // Webhooks are authenticated by their signature.
    route!(POST "/v1/hooks/{name}", Public, webhook::handle_webhook),
    route!(GET "/", Public, playground::serve_index_page),
    route!(GET "/playground/{name}", Public, playground::serve_asset),
    route!(GET "/playground-api/pipelines", Authenticated, playground::list_pipelines),
    route!(POST "/playground-api/explain", Authenticated, playground::handle_explain),
    route!(GET "/openapi.json", Public, openapi::serve_openapi_document),
    route!(GET "/record.schema.json", Public, openapi::serve_record_schema),
];

impl Router {
    /// If `api_config` is `None`, only `MONITORING_ROUTES` are served.
    pub fn new(
        service: Arc<SanitizerService>,
        listener_config: ListenerConfig,
        api_config: Option<ApiConfig>,
    ) -> anyhow::Result<Self> {
        let (api_routes, api_config) = match api_config {
            Some(api_config) => (API_ROUTES, api_config),
            None => (&[][..], ApiConfig { limits: HttpLimits::for_monitoring(), ..ApiConfig::default() }),
        };
        let routes = api_routes.iter().chain(MONITORING_ROUTES);
        let endpoints = routes.clone().map(|route| route.endpoint.clone()).collect();
        let app = Arc::new(AppState::new(service, listener_config, api_config, endpoints)?);
        let duration_histograms = app.service.metrics_registry.register_duration_histogram(
            "http_request_duration_seconds",
            "Time until the response started.",
            &["route"],
        );
        let attach_metrics = |route: &'static Route| MeteredRoute {
            route,
            success_counter: app.request_counters.with_label_values(&[route.endpoint.path, "200"]),
            duration_histogram: duration_histograms.with_label_values(&[route.endpoint.path]),
        };
        Ok(Self { routes: routes.map(attach_metrics).collect(), app })
    }

    /// If `exceeds_connection_limit`, the connection exceeds `max_connections` and its POST requests get status 503.
    pub async fn handle_request(&self, request: Request, exceeds_connection_limit: bool) -> Response {
        let Some(metered_route) =
            self.routes.iter().find(|metered_route| metered_route.route.endpoint.matches_path(request.uri().path()))
        else {
            self.app.request_counters.with_label_values(&["unknown", "404"]).inc();
            return Problem::NOT_FOUND.into();
        };
        let (Route { endpoint, handler }, start_time) = (metered_route.route, Instant::now());
        let response = match self.check_admission(endpoint, &request, exceeds_connection_limit) {
            Ok(()) => handler(&self.app, request).await.unwrap_or_else(Response::from),
            Err(problem) => problem.into(),
        };
        let duration = start_time.elapsed();
        metered_route.duration_histogram.observe(duration.as_secs_f64());
        match response.status() {
            StatusCode::OK => metered_route.success_counter.inc(),
            status => self.app.request_counters.with_label_values(&[endpoint.path, status.as_str()]).inc(),
        }
        tracing::debug!(route = endpoint.path, status = response.status().as_u16(), ?duration, "request handled");
        response
    }

    fn check_admission(
        &self,
        endpoint: &Endpoint,
        request: &Request,
        exceeds_connection_limit: bool,
    ) -> Result<(), Problem> {
        match (&endpoint.method, request.method()) {
            (&Method::GET, &Method::GET | &Method::HEAD) => {}
            (&Method::GET, _) => return Err(Problem::GET_ONLY),
            (_, &Method::POST) if exceeds_connection_limit => return Err(Problem::OVERLOADED),
            (_, &Method::POST) => {}
            _ => return Err(Problem::POST_ONLY),
        }
        if endpoint.access_level == AccessLevel::Authenticated {
            self.app.get_access_control().authorize_request(request)
        } else {
            Ok(())
        }
    }
}
