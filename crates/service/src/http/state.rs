//! The configuration and state that all handlers share.

use std::sync::Arc;

use clearwell_boundary::Broker;
use clearwell_runtime::Sanitizer;
use parking_lot::RwLock;
use prometheus::IntCounterVec;

use super::access::{AccessControl, ListenerConfig};
use super::budget::ByteBudget;
use super::endpoint::Endpoint;
use super::hooks::HookRegistry;
use super::limits::{HttpLimits, MAX_SPOOL_BYTES};
use crate::sanitizer_service::SanitizerService;

/// Configuration of the `/v1` routes.
#[derive(Default)]
pub struct ApiConfig {
    /// Resource limits for clients.
    pub limits: HttpLimits,
    /// The configured webhooks.
    pub hooks: HookRegistry,
    /// Action broker that authorizes proposed tool calls.
    pub action_broker: Option<Arc<Broker>>,
}

/// State shared by all handlers.
pub struct AppState {
    pub service: Arc<SanitizerService>,
    pub api_config: ApiConfig,
    listener_config: ListenerConfig,
    access_control: RwLock<AccessControl>,
    pub memory_budget: Arc<ByteBudget>,
    pub spool_budget: Arc<ByteBudget>,
    /// The routes that are served, for the OpenAPI document.
    pub endpoints: Vec<Endpoint>,
    pub request_counters: IntCounterVec,
}

impl AppState {
    pub fn new(
        service: Arc<SanitizerService>,
        listener_config: ListenerConfig,
        api_config: ApiConfig,
        endpoints: Vec<Endpoint>,
    ) -> anyhow::Result<Self> {
        let metrics_registry = &service.metrics_registry;
        let request_counters = metrics_registry.register_counter_vec(
            "http_requests_total",
            "HTTP requests handled.",
            &["route", "status"],
        );
        api_config.hooks.validate_pipelines(&service.get_sanitizer())?;
        anyhow::ensure!(!api_config.limits.timeout.is_zero(), "--timeout must be greater than zero");
        let in_flight_gauge =
            metrics_registry.register_gauge("http_in_flight_bytes", "Request and response bytes in memory.");
        let spooled_gauge = metrics_registry
            .register_gauge("http_spooled_bytes", "Response bytes spooled to disk for clients that are not reading.");
        Ok(Self {
            access_control: RwLock::new(listener_config.load_access_control()?),
            memory_budget: ByteBudget::new(api_config.limits.max_in_flight_bytes.try_into()?, in_flight_gauge),
            spool_budget: ByteBudget::new(MAX_SPOOL_BYTES, spooled_gauge),
            service,
            api_config,
            listener_config,
            endpoints,
            request_counters,
        })
    }

    pub fn reload_access_control(&self, sanitizer: &Sanitizer) -> anyhow::Result<()> {
        self.api_config.hooks.validate_pipelines(sanitizer)?;
        let access_control = self.listener_config.load_access_control()?;
        *self.access_control.write() = access_control;
        Ok(())
    }

    pub fn get_access_control(&self) -> parking_lot::RwLockReadGuard<'_, AccessControl> {
        self.access_control.read()
    }
}
