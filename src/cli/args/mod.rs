//! Flags that several subcommands share, and their conversion to the libraries' configuration structs.

mod audit;
mod kind_parser;
#[cfg(feature = "service")]
mod listener;
#[cfg(feature = "service")]
mod message_broker;
mod sanitizer;
mod size;

pub use audit::{AuditArgs, StateArgs};
#[cfg(feature = "service")]
pub use listener::{ListenerArgs, parse_listen_address};
#[cfg(feature = "service")]
pub use message_broker::MessageBrokerArgs;
pub use sanitizer::SanitizerArgs;
pub use size::ByteSize;
