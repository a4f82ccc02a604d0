//! Tool adapter: sanitizes a tool's output for the agent and converts its failures to typed errors.

mod adapter;
mod error;
mod output_config;
mod settings;

pub use adapter::{ToolAdapter, is_withheld};
pub use error::{ToolError, sanitize_tool_name};
pub use output_config::ToolOutputConfig;
pub use settings::{ToolSettings, ToolsConfig};
