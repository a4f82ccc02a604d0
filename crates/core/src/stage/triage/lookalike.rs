//! Detects domains that imitate one of `own_domains`.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::address::Domain;

/// Only this many trailing bytes of a domain are compared. No mail server would deliver from a longer one.
const MAX_COMPARED_BYTES: usize = 1024;

#[derive(Debug)]
pub(super) struct OwnDomain {
    domain: Domain,
    forms: DomainForms,
    /// The maximum edit distance at which another domain counts as a lookalike.
    max_edit_distance: usize,
}

/// The forms of a domain that are compared for visual similarity.
#[derive(Debug)]
struct DomainForms {
    unicode: String,
    /// The UTS #39 skeleton: equal for any two domains that differ only in confusable characters and accents.
    skeleton: String,
}

impl DomainForms {
    fn from_domain(domain: &str) -> Self {
        let unicode = idna::domain_to_unicode(domain).0;
        let unaccented_domain: String = unicode.nfd().filter(|&c| !is_combining_mark(c)).collect();
        let skeleton = unicode_security::skeleton(&unaccented_domain).filter(|&c| !is_combining_mark(c));
        Self { skeleton: skeleton.flat_map(char::to_lowercase).collect(), unicode }
    }
}

impl OwnDomain {
    pub fn new(domain: &Domain) -> Self {
        let forms = DomainForms::from_domain(&domain.0);
        // Most domains within two edits of a very short domain are unrelated and legitimate.
        let registrable_domain = psl::domain_str(&forms.unicode).unwrap_or(&forms.unicode);
        let max_edit_distance = match registrable_domain.chars().take_while(|&c| c != '.').count() {
            0..=2 => 0,
            3 => 1,
            _ => 2,
        };
        Self { domain: Domain(domain.0.clone()), forms, max_edit_distance }
    }

    fn is_imitated_by(&self, other: &DomainForms) -> bool {
        let has_similar_suffix = |own_form: &str, other: &str| {
            let suffixes = other.match_indices('.').map(|(offset, _)| &other[offset + 1..]).chain([other]);
            let mut candidates = suffixes
                .filter(|suffix| suffix.len().abs_diff(own_form.len()) <= char::MAX_LEN_UTF8 * self.max_edit_distance);
            candidates.any(|suffix| strsim::osa_distance(own_form, suffix) <= self.max_edit_distance)
        };
        // Matches embedded forms such as `home.example.evil.test` and `home-example.test`.
        let delimit_labels = |skeleton: &str| format!(".{}.", skeleton.replace('-', "."));
        has_similar_suffix(&self.forms.unicode, &other.unicode)
            || has_similar_suffix(&self.forms.skeleton, &other.skeleton)
            || delimit_labels(&other.skeleton).contains(&delimit_labels(&self.forms.skeleton))
    }
}

/// Returns whether the domain of `address` resembles one of `own_domains` and is within none of them.
pub(super) fn is_lookalike(address: &str, own_domains: &[OwnDomain]) -> bool {
    let raw_domain = address.rsplit('@').next().unwrap_or_default().trim().trim_end_matches('.');
    if own_domains.is_empty()
        || Domain::parse(raw_domain)
            .is_some_and(|domain| own_domains.iter().any(|own_domain| domain.is_within_domain(&own_domain.domain)))
    {
        return false;
    }
    let forms = DomainForms::from_domain(
        &raw_domain[raw_domain.ceil_char_boundary(raw_domain.len().saturating_sub(MAX_COMPARED_BYTES))..],
    );
    own_domains.iter().any(|own_domain| own_domain.is_imitated_by(&forms))
}
