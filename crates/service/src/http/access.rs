//! Listener configuration and access control: bind address, bearer tokens and TLS.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use clearwell_runtime::read_config_file;
use hyper::Request;
use hyper::header::{AUTHORIZATION, HOST, ORIGIN};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use tokio_rustls::TlsAcceptor;

use super::problem::Problem;

/// The address that a server binds if [`ListenerConfig::address`] is `None`.
pub const DEFAULT_LISTEN_ADDRESS: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 8080);

/// The authentication scheme of RFC 6750, with its trailing space.
const BEARER_PREFIX: &[u8] = b"bearer ";

/// The bind address, authentication and TLS of a [`Server`](crate::Server).
#[derive(Clone, Default)]
pub struct ListenerConfig {
    /// The address to bind. Defaults to [`DEFAULT_LISTEN_ADDRESS`]; port 0 selects an unused port.
    pub address: Option<SocketAddr>,
    /// The bearer tokens that clients may send.
    pub tokens: Vec<String>,
    /// A file of additional bearer tokens, one per line. It is read again on reload.
    pub token_file: Option<PathBuf>,
    /// Whether to allow a non-loopback address without a token, behind a proxy that authenticates clients.
    pub allows_unauthenticated: bool,
    /// A PEM certificate chain, which enables HTTPS.
    pub tls_certificate_file: Option<PathBuf>,
    /// The PEM private key for `tls_certificate_file`.
    pub tls_key_file: Option<PathBuf>,
}

pub struct AccessControl {
    /// SHA-256 hashes, so that comparison time is independent of token length.
    token_hashes: Vec<[u8; 32]>,
    allows_any_host: bool,
    pub tls_acceptor: Option<TlsAcceptor>,
}

impl ListenerConfig {
    pub(super) fn get_bind_address(&self) -> SocketAddr {
        self.address.unwrap_or(DEFAULT_LISTEN_ADDRESS)
    }

    pub(super) fn load_access_control(&self) -> anyhow::Result<AccessControl> {
        let mut tokens: Vec<_> = self.tokens.iter().map(|token| token.trim().to_owned()).collect();
        ensure!(!tokens.iter().any(String::is_empty), "--token must not be empty");
        if let Some(path) = &self.token_file {
            let text = read_config_file(path)?.text;
            let lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
            tokens.extend(lines.map(str::to_owned));
            ensure!(tokens.len() > self.tokens.len(), "{path:?} contains no token");
        }
        ensure!(
            !tokens.is_empty()
                || self.allows_unauthenticated
                || self.get_bind_address().ip().to_canonical().is_loopback(),
            "{} is not a loopback address, so a token is required: set CLEARWELL_TOKEN or --token-file, or pass --no-auth",
            self.get_bind_address()
        );
        let tls_acceptor = match (&self.tls_certificate_file, &self.tls_key_file) {
            (Some(certificate_path), Some(key_path)) => Some(build_tls_acceptor(certificate_path, key_path)?),
            (None, None) => None,
            _ => bail!("--tls-cert and --tls-key must be specified together"),
        };
        Ok(AccessControl {
            token_hashes: tokens.iter().map(|token| Sha256::digest(token).into()).collect(),
            allows_any_host: self.allows_unauthenticated,
            tls_acceptor,
        })
    }
}

impl AccessControl {
    pub fn authorize_request(&self, request: &Request<impl Sized>) -> Result<(), Problem> {
        if self.token_hashes.is_empty() {
            return self.is_same_origin(request).then_some(()).ok_or(Problem::FOREIGN_ORIGIN);
        }
        let credentials = request
            .headers()
            .get(AUTHORIZATION)
            .and_then(|value| value.as_bytes().split_at_checked(BEARER_PREFIX.len()));
        let (_, token) = credentials
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case(BEARER_PREFIX))
            .ok_or(Problem::UNAUTHORIZED)?;
        let hash = Sha256::digest(token.trim_ascii());
        self.token_hashes
            .iter()
            .any(|token_hash| token_hash.ct_eq(&hash).into())
            .then_some(())
            .ok_or(Problem::UNAUTHORIZED)
    }

    /// Without a token, any page in the operator's browser could POST to loopback, directly or through DNS rebinding.
    fn is_same_origin(&self, request: &Request<impl Sized>) -> bool {
        let Some(origin) = request.headers().get(ORIGIN) else { return true };
        let Ok(origin) = hyper::Uri::try_from(origin.as_bytes()) else { return false };
        let host = request.headers().get(HOST).and_then(|host| host.as_bytes().try_into().ok());
        let origin_host = origin.host().unwrap_or_default().trim_matches(['[', ']']);
        origin.scheme().is_some()
            && origin.authority() == host.as_ref().or(request.uri().authority())
            && (self.allows_any_host
                || origin_host == "localhost"
                || origin_host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback()))
    }
}

fn build_tls_acceptor(certificate_path: &Path, key_path: &Path) -> anyhow::Result<TlsAcceptor> {
    let chain = CertificateDer::pem_file_iter(certificate_path).and_then(Iterator::collect);
    let chain = chain.with_context(|| format!("cannot read certificates from {certificate_path:?}"))?;
    let private_key = PrivateKeyDer::from_pem_file(key_path)
        .with_context(|| format!("cannot read a private key from {key_path:?}"))?;
    let mut config = rustls::ServerConfig::builder_with_provider(clearwell_runtime::install_crypto_provider())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, private_key)
        .with_context(|| {
            format!("{certificate_path:?} and {key_path:?} are not a matching certificate and private key")
        })?;
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(Arc::new(config).into())
}
