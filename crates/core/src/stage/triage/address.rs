//! Email addresses and domains, normalized for comparison.

use serde::Deserialize;

const MAX_DOMAIN_BYTES: usize = 253;

/// A domain in lowercase ASCII, without a trailing dot.
#[derive(Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Domain(pub String);

#[derive(Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Address {
    local_part: String,
    pub domain: Domain,
}

/// Matches one address, or every address of a domain and its subdomains.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) enum SenderPattern {
    Address(Address),
    Domain(Domain),
}

impl Domain {
    /// Accepts the Unicode or Punycode form of an internationalized domain, but not a form that IDNA only maps to it,
    /// such as fullwidth letters.
    pub fn parse(input: &str) -> Option<Self> {
        let input = input.trim().trim_end_matches('.').to_lowercase();
        let is_allowed_byte = |byte: u8| !byte.is_ascii() || byte.is_ascii_alphanumeric() || b"-._".contains(&byte);
        if input.len() > MAX_DOMAIN_BYTES || input.split('.').any(str::is_empty) || !input.bytes().all(is_allowed_byte)
        {
            return None;
        }
        if input.is_ascii() {
            return Some(Self(input));
        }
        idna::domain_to_ascii(&input)
            .ok()
            .filter(|ascii_domain| idna::domain_to_unicode(ascii_domain).0 == input)
            .map(Self)
    }

    /// Returns whether `self` is `other` or one of its subdomains.
    pub fn is_within_domain(&self, other: &Self) -> bool {
        self.0.strip_suffix(&other.0).is_some_and(|prefix| prefix.is_empty() || prefix.ends_with('.'))
    }

    /// Checks DMARC relaxed alignment: `self` and `other` have the same organizational domain.
    /// <https://www.rfc-editor.org/rfc/rfc7489#section-3.1>
    pub fn is_aligned_with(&self, other: &Self) -> bool {
        self == other
            || psl::domain_str(&self.0)
                .is_some_and(|organizational_domain| psl::domain_str(&other.0) == Some(organizational_domain))
    }
}

impl Address {
    pub fn parse(input: &str) -> Option<Self> {
        let (local_part, domain) = input.trim().rsplit_once('@')?;
        Some(Self { local_part: local_part.to_ascii_lowercase(), domain: Domain::parse(domain)? })
    }

    /// Returns whether `other` is this address, optionally with a `+tag` subaddress.
    pub fn matches_with_subaddress(&self, other: &Self) -> bool {
        let tag = other.local_part.strip_prefix(&self.local_part);
        self.domain == other.domain && tag.is_some_and(|tag| tag.is_empty() || tag.starts_with('+'))
    }
}

impl SenderPattern {
    pub fn matches_address(&self, author: &Address) -> bool {
        match self {
            Self::Address(address) => address == author,
            Self::Domain(domain) => author.domain.is_within_domain(domain),
        }
    }
}

impl TryFrom<String> for Domain {
    type Error = String;

    fn try_from(input: String) -> Result<Self, String> {
        Self::parse(&input).ok_or_else(|| format!("`{input}` is not a domain name; expected the form `home.example`"))
    }
}

impl TryFrom<String> for Address {
    type Error = String;

    fn try_from(input: String) -> Result<Self, String> {
        let address = Self::parse(&input).filter(|address| !address.local_part.is_empty());
        address.ok_or_else(|| format!("`{input}` is not an email address; expected the form `name@home.example`"))
    }
}

impl TryFrom<String> for SenderPattern {
    type Error = String;

    fn try_from(input: String) -> Result<Self, String> {
        if input.contains('@') { input.try_into().map(Self::Address) } else { input.try_into().map(Self::Domain) }
    }
}
