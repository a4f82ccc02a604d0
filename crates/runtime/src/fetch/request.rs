//! Performs a GET request and follows its redirects, checking each hop against the address policy.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;

use clearwell_core::Item;
use parking_lot::Mutex;
use reqwest::Client;
use reqwest::header::{ACCEPT, CONTENT_TYPE, LOCATION};
use tokio::sync::OnceCell;
use url::{Host, Origin, Url};

use super::{FetchError, can_connect, create_client_builder, strip_credentials};

const MAX_REDIRECTS: usize = 10;

/// One client per origin, pinned to addresses that passed `can_connect`. Each host is resolved once, which prevents DNS
/// rebinding between the check and the connection.
pub(super) struct ClientPool {
    user_origin: Option<Origin>,
    clients: Mutex<HashMap<Origin, Arc<OnceCell<Client>>>>,
}

pub(super) struct Download {
    /// The final URL, after redirects.
    pub url: Url,
    pub item: Item,
}

impl ClientPool {
    pub fn new(user_origin: Option<Origin>) -> Self {
        Self { user_origin, clients: Mutex::default() }
    }

    pub async fn download_url(
        &self,
        mut url: Url,
        accept: &'static str,
        max_bytes: usize,
        redirect_filter: &(dyn Fn(&Url) -> bool + Sync),
    ) -> Result<Download, FetchError> {
        for _ in 0..=MAX_REDIRECTS {
            let request = self.get_client(&url).await?.get(url.clone()).header(ACCEPT, accept);
            let mut response = request.send().await.map_err(|_| FetchError::Unreachable)?;
            let get_header =
                |name| response.headers().get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned());
            if let Some(location) = get_header(LOCATION).filter(|_| response.status().is_redirection()) {
                url = url.join(&location).map_err(|_| FetchError::BadUrl)?;
                if !redirect_filter(&url) {
                    return Err(FetchError::RedirectNotAllowed);
                }
                continue;
            }
            if !response.status().is_success() {
                return Err(FetchError::Status(response.status().as_u16()));
            }
            let (content_type, mut body) = (get_header(CONTENT_TYPE), Vec::new());
            while let Some(chunk) = response.chunk().await.map_err(|_| FetchError::Unreachable)? {
                if body.len() + chunk.len() > max_bytes {
                    return Err(FetchError::TooLarge);
                }
                body.extend_from_slice(&chunk);
            }
            // Relative links are resolved against `url`, and would copy its credentials into the text.
            strip_credentials(&mut url);
            let item = Item { content: body.into(), url: Some(url.to_string()), content_type, ..Item::default() };
            return Ok(Download { url, item });
        }
        Err(FetchError::TooManyRedirects)
    }

    async fn get_client(&self, url: &Url) -> Result<Client, FetchError> {
        let cell = self.clients.lock().entry(url.origin()).or_default().clone();
        cell.get_or_try_init(|| self.create_client(url)).await.cloned()
    }

    async fn create_client(&self, url: &Url) -> Result<Client, FetchError> {
        let (Some(host), Some(port), "http" | "https") = (url.host(), url.port_or_known_default(), url.scheme()) else {
            return Err(FetchError::BadUrl);
        };
        let mut addresses: Vec<SocketAddr> = match host {
            Host::Ipv4(address) => vec![(address, port).into()],
            Host::Ipv6(address) => vec![(address, port).into()],
            Host::Domain(name) => {
                tokio::net::lookup_host((name, port)).await.map_err(|_| FetchError::Unreachable)?.collect()
            }
        };
        addresses.retain(|address| can_connect(url, address.ip(), self.user_origin.as_ref()));
        if addresses.is_empty() {
            return Err(FetchError::PrivateAddress);
        }
        create_client_builder(url)
            .resolve_to_addrs(&host.to_string(), &addresses)
            .build()
            .map_err(|_| FetchError::Unreachable)
    }
}
