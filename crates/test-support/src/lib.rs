//! Helpers shared by Clearwell's tests and benchmarks. Every function panics on failure.
//!
//! Library tests use the input generators and sample documents. End-to-end tests run the binary with
//! [`run_clearwell`], or inside a [`TestDirectory`] if it reads or writes files.
//!
//! The `service` feature adds `Service`, a running `clearwell serve` or `clearwell consume`, and `MessageBroker`, a
//! NATS or Redis server; `kafka` adds Kafka. Both are off by default, so that library tests do not depend on tokio.

mod command;
mod directory;
mod fixtures;
mod input;
#[cfg(feature = "service")]
mod message_broker;
mod record;
mod samples;
#[cfg(feature = "service")]
mod service;

pub use command::{CommandOutput, build_clearwell_command, run_clearwell, run_to_completion};
pub use directory::{TestDirectory, path_to_str, write_file};
pub use fixtures::{BENIGN_PHRASES, CONCEALED_PHRASES, INJECTION_PHRASES, MARKDOWN_ARTICLE};
pub use input::{CANARY, encode_as_tag_characters, generate_random_input};
#[cfg(feature = "service")]
pub use message_broker::{MessageBroker, Protocol};
// Re-exported because a dev-dependency cannot be optional, and this one compiles librdkafka.
#[cfg(feature = "kafka")]
pub use rdkafka;
pub use record::get_error_code;
pub use samples::{build_mail, build_rss_feed, build_samples};
#[cfg(feature = "service")]
pub use service::{
    ChildProcess, Service, TEST_TIMEOUT, create_client_builder, fetch_json, find_free_port, generate_certificate,
    wait_until,
};
