//! The flags that `exec` and `mcp` share.

use std::path::PathBuf;
use std::sync::Arc;

use clearwell_boundary::ToolAdapter;
use clearwell_runtime::{Sanitizer, Store};

use crate::cli::args::{AuditArgs, SanitizerArgs};

/// Flags that configure the sanitization of tool output and the audit store for withheld content.
#[derive(clap::Args)]
pub struct ToolAdapterArgs {
    /// TOML file with per-tool settings and error rules
    #[arg(long, value_name = "FILE")]
    tools: Option<PathBuf>,
    #[command(flatten)]
    sanitizer_args: SanitizerArgs,
    #[command(flatten)]
    pub audit_args: AuditArgs,
}

impl ToolAdapterArgs {
    /// Returns the tool adapter and the audit store that it writes to.
    pub fn build_adapter(&self) -> anyhow::Result<(ToolAdapter, Arc<Store>)> {
        let sanitizer = Sanitizer::new(self.sanitizer_args.to_config(self.audit_args.to_settings()))?;
        let store = sanitizer.get_store().clone();
        Ok((sanitizer.into_tool_adapter(self.tools.as_deref())?, store))
    }
}
