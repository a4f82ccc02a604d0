//! Fetches a page and the stylesheets that determine its visibility.

mod address;
mod links;
mod request;

use std::collections::{HashSet, VecDeque};
use std::path::Path;
use std::time::Duration;

pub use address::can_connect;
use clearwell_core::{Item, ItemParseError, Kind, KindHints, decode_content, detect_kind};
use clearwell_types::{MAX_ITEM_BYTES, Refusal, Stylesheet};
use futures_util::StreamExt;
use futures_util::stream::FuturesOrdered;
use request::{ClientPool, Download};
use tokio::time::{Instant, timeout, timeout_at};
use url::Url;

const PAGE_TIMEOUT: Duration = Duration::from_secs(30);
/// Total timeout for all stylesheets of a page.
const STYLESHEETS_TIMEOUT: Duration = Duration::from_secs(15);
const MAX_STYLESHEETS: usize = 128;
const MAX_STYLESHEET_BYTES: usize = 4 << 20;
const MAX_CONCURRENT_STYLESHEETS: usize = 8;

/// A request to fetch one URL.
pub struct Fetch {
    url: Url,
    chooser: Chooser,
    redirect_filter: Box<dyn Fn(&Url) -> bool + Send + Sync>,
}

/// Who supplied the URL, which determines whether its origin may resolve to a private address. No other origin ever
/// may.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chooser {
    /// A user, or an agent that the operator trusts with the local network.
    Person,
    /// An agent.
    Agent,
}

/// A failure to fetch a page. The message quotes neither the URL nor the server's response.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", self.get_code_and_message().1)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant is documented by its error message")]
pub enum FetchError {
    BadUrl,
    PrivateAddress,
    RedirectNotAllowed,
    TooManyRedirects,
    Unreachable,
    Timeout,
    TooLarge,
    Status(u16),
}

impl FetchError {
    /// Returns a fixed error code, such as `PRIVATE_ADDRESS`.
    pub fn get_code(self) -> &'static str {
        self.get_code_and_message().0
    }

    fn get_code_and_message(self) -> (&'static str, &'static str) {
        match self {
            Self::BadUrl => ("BAD_URL", "the address, or a redirect, is not an HTTP or HTTPS URL"),
            Self::PrivateAddress => ("PRIVATE_ADDRESS", "the address, or a redirect, leads to a private network"),
            Self::RedirectNotAllowed => ("HOST_NOT_ALLOWED", "a redirect leads to a host that is not allowed"),
            Self::TooManyRedirects => ("TOO_MANY_REDIRECTS", "there were more than 10 redirects"),
            Self::Unreachable => ("UNREACHABLE", "the host is unknown, or the connection or its TLS failed"),
            Self::Timeout => ("TIMEOUT", "the server did not answer within 30 s"),
            Self::TooLarge => ("TOO_LARGE", "the page exceeds 16 MiB"),
            Self::Status(401 | 403) => ("HTTP_ERROR", "the server refused access (status 401 or 403)"),
            Self::Status(404 | 410) => ("NOT_FOUND", "the server has no such page (status 404 or 410)"),
            Self::Status(429) => ("HTTP_ERROR", "the server asks for fewer requests (status 429)"),
            Self::Status(500..) => ("HTTP_ERROR", "the server failed (status 5xx)"),
            Self::Status(_) => ("HTTP_ERROR", "the server answered with an error status"),
        }
    }
}

impl From<FetchError> for Refusal {
    fn from(error: FetchError) -> Self {
        match error {
            FetchError::TooLarge => Self::TooLarge { limit: MAX_ITEM_BYTES },
            other => Self::ReadFailed { reason: other.get_code_and_message().1 },
        }
    }
}

/// Returns `argument` as a string if it is an HTTP or HTTPS URL rather than a path.
pub fn parse_url_argument(argument: &Path) -> Option<&str> {
    let scheme = argument.to_str()?.split_once("://")?.0.to_ascii_lowercase();
    argument.to_str().filter(|_| matches!(scheme.as_str(), "http" | "https"))
}

/// Fetches a `url` that the user supplied. The item's id is `url` without credentials.
pub fn fetch_user_url(url: &str) -> Result<Item, ItemParseError> {
    let mut parsed_url = Url::parse(url).ok().filter(|parsed_url| parsed_url.authority().contains('@'));
    parsed_url.iter_mut().for_each(strip_credentials);
    let id = Some(parsed_url.map_or_else(|| url.to_owned(), String::from));
    match Fetch::new(url, Chooser::Person).and_then(Fetch::blocking) {
        Ok(item) => Ok(Item { id, ..item }),
        Err(error) => Err(ItemParseError { item: Box::new(Item { id, ..Item::default() }), refusal: error.into() }),
    }
}

fn strip_credentials(url: &mut Url) {
    // The setters fail only for URLs that cannot have credentials.
    let _ = (url.set_username(""), url.set_password(None));
}

/// Returns a client builder with redirects and proxies disabled, so that it connects only to addresses that the caller
/// chose.
pub fn create_client_builder(url: &Url) -> reqwest::ClientBuilder {
    crate::tls::install_crypto_provider();
    let user_agent = concat!("clearwell/", env!("CARGO_PKG_VERSION"));
    let builder =
        reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).user_agent(user_agent);
    // Loading the system certificates takes longer than a request on a local network.
    if url.scheme() == "http" { builder.tls_certs_only([]) } else { builder }
}

impl Fetch {
    /// Creates a request. Fails with `BadUrl` if `url` cannot be parsed.
    pub fn new(url: &str, chooser: Chooser) -> Result<Self, FetchError> {
        Ok(Self { url: url.parse().map_err(|_| FetchError::BadUrl)?, chooser, redirect_filter: Box::new(|_| true) })
    }

    /// Follows a redirect of the page only if `redirect_filter` returns `true` for its target.
    #[must_use]
    pub fn with_redirect_filter(self, redirect_filter: impl Fn(&Url) -> bool + Send + Sync + 'static) -> Self {
        Self { redirect_filter: Box::new(redirect_filter), ..self }
    }

    /// Like [`Fetch::fetch_item`], for a thread outside an async runtime.
    pub fn blocking(self) -> Result<Item, FetchError> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|_| FetchError::Unreachable)?;
        let item = runtime.block_on(self.fetch_item());
        // A DNS lookup cannot be cancelled, so shutdown does not wait for it.
        runtime.shutdown_background();
        item
    }

    /// Returns the page as an item with its final URL, content type and stylesheets. A stylesheet that cannot be
    /// fetched within the limits is omitted, which gives the record the label `styles-missing`.
    pub async fn fetch_item(self) -> Result<Item, FetchError> {
        let client_pool = ClientPool::new((self.chooser == Chooser::Person).then(|| self.url.origin()));
        let page_request =
            client_pool.download_url(self.url, "text/html, */*;q=0.8", MAX_ITEM_BYTES, &*self.redirect_filter);
        let Download { url, mut item } =
            timeout(PAGE_TIMEOUT, page_request).await.map_err(|_| FetchError::Timeout)??;
        let kind = detect_kind(KindHints::from_item(&item));
        // A browser also sniffs these types. With any other, the pipeline detects the kind and labels the guess.
        let is_generic_type =
            item.content_type.as_deref().is_none_or(|value| value.to_ascii_lowercase().contains("/xml"));
        if is_generic_type && matches!(kind, Kind::Html | Kind::Feed) {
            set_sniffed_content_type(&mut item, kind);
        }
        if kind == Kind::Html {
            fetch_stylesheets(&mut item, &url, &client_pool).await;
        }
        Ok(item)
    }
}

/// Sets the content type of `item` to that of `sniffed_kind`, a feed or a page. Parameters such as `charset` are kept.
fn set_sniffed_content_type(item: &mut Item, sniffed_kind: Kind) {
    let declared_type = item.content_type.as_deref().unwrap_or_default().to_ascii_lowercase();
    let parameters = declared_type.find(';').map_or("", |offset| &declared_type[offset..]);
    let essence = if sniffed_kind == Kind::Feed { "application/rss+xml" } else { "text/html" };
    item.content_type = Some(format!("{essence}{parameters}"));
}

async fn fetch_stylesheets(page: &mut Item, url: &Url, client_pool: &ClientPool) {
    let deadline = Instant::now() + STYLESHEETS_TIMEOUT;
    let page_links = links::find_stylesheet_links(&decode_content(page, |_| None), url);
    // Each entry is (`cascade_url`, `request_url`). They differ for the imports of a redirected stylesheet.
    let mut queue: VecDeque<_> =
        page_links.urls.into_iter().map(|stylesheet| (stylesheet.clone(), stylesheet)).collect();
    let (mut requested_urls, mut pending_downloads) = (HashSet::new(), FuturesOrdered::new());
    loop {
        while pending_downloads.len() < MAX_CONCURRENT_STYLESHEETS
            && requested_urls.len() < MAX_STYLESHEETS
            && let Some((cascade_url, request_url)) = queue.pop_front()
        {
            if requested_urls.insert(cascade_url.clone()) {
                let download =
                    client_pool.download_url(request_url, "text/css, */*;q=0.1", MAX_STYLESHEET_BYTES, &|_| true);
                pending_downloads.push_back(async move { (cascade_url, timeout_at(deadline, download).await) });
            }
        }
        let Some((cascade_url, result)) = pending_downloads.next().await else { return };
        let Ok(Ok(stylesheet)) = result else { continue };
        // Browsers ignore a stylesheet with another content type, so applying it could reveal content that they hide.
        let is_css = stylesheet
            .item
            .content_type
            .as_deref()
            .is_none_or(|content_type| content_type.to_ascii_lowercase().starts_with("text/css"));
        let css = decode_content(&stylesheet.item, |_| Some(encoding_rs::UTF_8)).into_owned();
        if (is_css || page_links.is_quirks_mode && stylesheet.url.origin() == url.origin())
            && page.get_byte_count() + css.len() <= MAX_ITEM_BYTES
        {
            let imports = links::find_import_targets(&css).into_iter().take(MAX_STYLESHEETS);
            queue.extend(
                imports.filter_map(|import| cascade_url.join(&import).ok().zip(stylesheet.url.join(&import).ok())),
            );
            page.stylesheets.push(Stylesheet::ByUrl { url: cascade_url.into(), css });
        }
    }
}
