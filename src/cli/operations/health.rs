use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::process::ExitCode;
use std::time::Duration;

use clearwell_runtime::read_config_file;
use clearwell_service::DEFAULT_LISTEN_ADDRESS;
use serde::Deserialize;

use crate::cli::args::parse_listen_address;

/// Timeout for each of the two requests, over HTTP and HTTPS.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(2);

/// Exit with 0 if the local service responds to /healthz, otherwise 1; for container health checks
#[derive(clap::Args)]
pub struct HealthArgs {
    /// The service's listen address [default: as in --config, else 127.0.0.1:8080]
    #[arg(long, env = "CLEARWELL_LISTEN", value_name = "ADDR")]
    listen: Option<String>,
    /// The service's configuration file
    #[arg(long, env = "CLEARWELL_CONFIG", value_name = "FILE")]
    config: Option<std::path::PathBuf>,
}

impl HealthArgs {
    pub fn execute_command(self) -> anyhow::Result<ExitCode> {
        #[derive(Deserialize)]
        struct ListenSettings {
            listen: Option<String>,
        }
        let settings = self.config.map(|path| read_config_file(&path)?.parse::<ListenSettings>()).transpose()?;
        let listen_address = self.listen.or(settings.and_then(|settings| settings.listen));
        let mut address = listen_address
            .as_deref()
            .map_or(Ok(DEFAULT_LISTEN_ADDRESS), parse_listen_address)
            .map_err(anyhow::Error::msg)?;
        match address.ip() {
            IpAddr::V4(Ipv4Addr::UNSPECIFIED) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
            IpAddr::V6(Ipv6Addr::UNSPECIFIED) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
            _ => {}
        }
        clearwell_runtime::install_crypto_provider();
        // Skip verification: the certificate is issued for the service's public name, and the request contains no
        // secrets.
        let client = reqwest::Client::builder().no_proxy().tls_danger_accept_invalid_certs(true);
        let client = client.timeout(REQUEST_TIMEOUT).build()?;
        let check_health = async |scheme| {
            let response = client.get(format!("{scheme}://{address}/healthz")).send().await;
            response.is_ok_and(|response| response.status().is_success())
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        if runtime.block_on(async { check_health("http").await || check_health("https").await }) {
            return Ok(ExitCode::SUCCESS);
        }
        eprintln!("clearwell: no healthy service at {address}");
        Ok(ExitCode::FAILURE)
    }
}
