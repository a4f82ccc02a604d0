//! The cryptography provider for all TLS connections.

/// Returns the rustls cryptography provider, and installs it as the process default for client libraries.
#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds without CMake")]
pub fn install_crypto_provider() -> std::sync::Arc<rustls::crypto::CryptoProvider> {
    let provider = rustls::crypto::ring::default_provider();
    let _already_installed = provider.clone().install_default();
    provider.into()
}
