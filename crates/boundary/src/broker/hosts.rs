//! Matches URLs against host patterns, by parsed host.

use serde::Deserialize;
use url::{Host, Url};

/// `vendor.example`, or `*.vendor.example` for its subdomains, with an optional port.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct HostPattern {
    host: String,
    matches_subdomains: bool,
    port: Option<u16>,
}

impl TryFrom<String> for HostPattern {
    type Error = String;

    fn try_from(pattern: String) -> Result<Self, String> {
        let parent_domain = pattern.strip_prefix("*.");
        let (host, port) = split_port(parent_domain.unwrap_or(&pattern));
        match Host::parse(host) {
            Ok(parsed_host)
                if !host.contains('*') && (parent_domain.is_none() || matches!(parsed_host, Host::Domain(_))) =>
            {
                Ok(Self { host: parsed_host.to_string(), matches_subdomains: parent_domain.is_some(), port })
            }
            _ => Err(format!(
                "`{pattern}` is not a host pattern; use `vendor.example`, `*.vendor.example` or `vendor.example:8443`"
            )),
        }
    }
}

pub(super) fn is_url_allowed(patterns: &[HostPattern], raw_url: &str) -> bool {
    let Some(url) = parse_unambiguous_url(raw_url) else { return false };
    let host = url.host_str().unwrap_or_default();
    patterns.iter().any(|pattern| {
        let is_host_match = match host.strip_suffix(&pattern.host) {
            Some(prefix) if pattern.matches_subdomains => prefix.len() > 1 && prefix.ends_with('.'),
            prefix => prefix == Some(""),
        };
        is_host_match && pattern.port.is_none_or(|port| url.port_or_known_default() == Some(port))
    })
}

/// Parses `raw_url` if it is an HTTP or HTTPS URL on which all parsers agree. The tool may use a different parser, so
/// anything that the `url` crate would normalize is rejected: credentials, backslashes, whitespace, missing slashes and
/// a non-canonical host.
pub(super) fn parse_unambiguous_url(raw_url: &str) -> Option<Url> {
    if raw_url.contains(|character: char| character.is_control() || character.is_whitespace() || character == '\\') {
        return None;
    }
    let url = Url::parse(raw_url).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    let authority = raw_url.split_once(':')?.1.strip_prefix("//")?.split(['/', '?', '#']).next()?;
    let (raw_host, host) = (split_port(authority).0, url.host_str()?);
    // IDNA2003 and IDNA2008 map these four deviation characters differently.
    // <https://www.unicode.org/reports/tr46/#Deviations>
    let is_canonical_idn =
        || !raw_host.contains(['ß', 'ς', '\u{200c}', '\u{200d}']) && idna::domain_to_unicode(host).0 == raw_host;
    (raw_host.eq_ignore_ascii_case(host) || is_canonical_idn()).then_some(url)
}

fn split_port(authority: &str) -> (&str, Option<u16>) {
    let host_and_port = authority.rsplit_once(':').and_then(|(host, port)| Some((host, Some(port.parse().ok()?))));
    host_and_port.unwrap_or((authority, None))
}
