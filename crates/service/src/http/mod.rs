//! The HTTP interface. To add a route, write its handler, list it in `router.rs` and describe it in `openapi.rs`.

mod access;
mod activity;
mod body;
mod boundary;
mod budget;
mod endpoint;
mod hooks;
mod limits;
mod monitoring;
mod openapi;
mod playground;
mod problem;
mod response;
mod response_buffer;
mod router;
mod sanitize;
mod server;
mod state;
mod stream;
mod webhook;
mod worker_threads;

pub use access::{DEFAULT_LISTEN_ADDRESS, ListenerConfig};
pub use hooks::{HookRegistry, HookSettings};
pub use limits::HttpLimits;
pub use server::{Server, ServerReloader};
pub use state::ApiConfig;
