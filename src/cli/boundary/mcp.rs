//! `clearwell mcp`.

use std::ffi::OsString;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{anyhow, ensure};
use clearwell_boundary::Broker;
use clearwell_core::format_unknown_name_error;
use clearwell_runtime::{SqliteLedger, Store};
use clearwell_service::{
    FetchServer, HttpTransport, PolicyEnforcer, ProxySettings, StdioTransport, Upstream, run_proxy,
};

use super::adapter_args::ToolAdapterArgs;
use super::broker::BrokerArgs;
use super::duration::parse_duration;

/// Proxy an MCP server, or run an MCP server that fetches pages
///
/// Uses the MCP stdio transport. All server messages are sanitized and errors are typed. With --policy, the action
/// broker authorizes each call first.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("upstream").args(["server", "url", "fetch"]).required(true))]
#[command(after_help = "Examples:
  clearwell mcp -- npx -y @modelcontextprotocol/server-filesystem notes
  clearwell mcp --url https://tools.example/mcp
  clearwell mcp --fetch --policy policy.toml --workflow research --run job-42")]
pub struct McpArgs {
    /// Run a built-in server with one tool, `fetch`
    #[arg(long)]
    fetch: bool,
    /// Allow the agent to fetch from private and loopback addresses
    #[arg(long, alias = "allow-private-ips", conflicts_with_all = ["server", "url"])]
    allow_private: bool,
    /// URL of a server that uses the Streamable HTTP transport
    #[arg(long, value_name = "URL")]
    url: Option<String>,
    /// An HTTP header to send to that server, as `Name: value`
    #[arg(long, env = "CLEARWELL_MCP_HEADER", hide_env_values = true, value_name = "HEADER")]
    header: Vec<String>,
    #[command(flatten)]
    broker_args: BrokerArgs,
    /// The policy workflow to apply [default: the only workflow]
    #[arg(long, value_name = "NAME", requires = "rules")]
    workflow: Option<String>,
    /// Processes with the same run and state directory share taint and budgets [default: a unique run]
    #[arg(long, env = "CLEARWELL_RUN", value_name = "ID")]
    run: Option<String>,
    /// Wrap the text of tool results in the format of `run --output prompt`
    #[arg(long)]
    envelope: bool,
    /// Fail a request after this long without a response or progress notification
    // Slightly below the 60-second timeout of common clients, so that the agent receives the typed error.
    #[arg(long, value_name = "TIME", default_value = "55s", value_parser = parse_duration)]
    timeout: Duration,
    #[command(flatten)]
    adapter_args: ToolAdapterArgs,
    /// The server's program and arguments; not interpreted by a shell
    #[arg(last = true, value_name = "SERVER")]
    server: Vec<OsString>,
}

impl McpArgs {
    pub fn execute_command(self) -> anyhow::Result<ExitCode> {
        let (adapter, store) = self.adapter_args.build_adapter()?;
        let policy_enforcer = self.build_policy_enforcer(store)?;
        let url = match &self.server[..] {
            [argument] => clearwell_runtime::parse_url_argument(argument.as_ref()),
            _ => self.url.as_deref(),
        };
        let upstream = match url {
            Some(url) => Upstream::Http(HttpTransport::new(url, &self.header)?),
            None if self.fetch => Upstream::Fetch(FetchServer::new(self.allow_private)?),
            None => Upstream::Stdio(StdioTransport::spawn_server(&self.server)?),
        };
        run_proxy(ProxySettings {
            adapter,
            policy_enforcer,
            upstream,
            timeout: self.timeout,
            uses_envelope: self.envelope,
        })?;
        Ok(ExitCode::SUCCESS)
    }

    fn build_policy_enforcer(&self, store: Arc<Store>) -> anyhow::Result<PolicyEnforcer> {
        let state_args = &self.adapter_args.audit_args.state_args;
        let broker = self.broker_args.open_action_broker(state_args, store)?;
        if broker.is_none() && self.run.is_none() {
            return Ok(PolicyEnforcer::default());
        }
        let workflow = broker.as_ref().map(|broker| self.resolve_workflow(broker)).transpose()?.unwrap_or_default();
        let run_name = self.run.clone().unwrap_or_else(|| format!("mcp-{:016x}", fastrand::u64(..)));
        Ok(PolicyEnforcer::new(broker, SqliteLedger::open(&state_args.resolve_directory()?)?, workflow, run_name))
    }

    fn resolve_workflow(&self, broker: &Broker) -> anyhow::Result<String> {
        let workflow_names: Vec<_> = broker.get_policy().iter_workflow_names().collect();
        let Some(name) = &self.workflow else {
            ensure!(
                workflow_names.len() <= 1,
                "the policy has several workflows; select one with --workflow: {}",
                workflow_names.join(", ")
            );
            return Ok(workflow_names.first().unwrap_or(&"default").to_string());
        };
        let is_known_workflow = workflow_names.is_empty() || workflow_names.contains(&name.as_str());
        is_known_workflow
            .then(|| name.clone())
            .ok_or_else(|| anyhow!(format_unknown_name_error("workflow", name, workflow_names)))
    }
}
