use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;

use clearwell_service::ListenerConfig;

/// Bind address, authentication and TLS options.
#[derive(Clone, clap::Args)]
pub struct ListenerArgs {
    /// Address to listen on; port 0 selects an unused port [default: 127.0.0.1:8080 for serve, none for consume]
    #[arg(long, value_name = "ADDR", value_parser = parse_listen_address)]
    pub listen: Option<SocketAddr>,
    /// Bearer token that clients must send; prefer the environment variable or --token-file, which `ps` does not show
    #[arg(long, value_name = "TOKEN")]
    token: Vec<String>,
    /// File of bearer tokens, one per line
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// Allow a non-loopback address without a token, behind a proxy that authenticates clients
    #[arg(long)]
    no_auth: bool,
    /// Serve HTTPS with this PEM certificate chain
    #[arg(long, value_name = "FILE")]
    tls_cert: Option<PathBuf>,
    /// PEM private key for --tls-cert
    #[arg(long, value_name = "FILE")]
    tls_key: Option<PathBuf>,
}

impl From<ListenerArgs> for ListenerConfig {
    fn from(args: ListenerArgs) -> Self {
        Self {
            address: args.listen,
            tokens: args.token,
            token_file: args.token_file,
            allows_unauthenticated: args.no_auth,
            tls_certificate_file: args.tls_cert,
            tls_key_file: args.tls_key,
        }
    }
}

/// Parses `HOST:PORT`, preferring IPv4, or a port on the loopback interface.
pub fn parse_listen_address(text: &str) -> Result<SocketAddr, &'static str> {
    let loopback_address = text.parse::<u16>().map(|port| (Ipv4Addr::LOCALHOST, port).into());
    let resolve_hostname = || text.to_socket_addrs().ok()?.min_by_key(SocketAddr::is_ipv6);
    loopback_address.ok().or_else(resolve_hostname).ok_or("expected an address and a port, such as 127.0.0.1:8080")
}
