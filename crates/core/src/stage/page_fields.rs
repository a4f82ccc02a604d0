//! The default fields of every page. All except the title come from hidden markup, so their formats exclude prose.

use chrono::{Datelike, SecondsFormat};
use clearwell_types::{ContentTree, SpanRole, Text, parse_date, resolve_link};
use url::Url;

use crate::document::{Document, Field};

/// Excludes placeholder dates, such as the Unix epoch.
const PLAUSIBLE_YEARS: std::ops::Range<i32> = 1990..2200;
/// Bounds the hidden text that a canonical URL can contain.
const MAX_CANONICAL_URL_BYTES: usize = 300;

pub(super) fn set_page_fields(document: &mut Document, tree: &ContentTree, page_url: Option<&Url>) {
    let metadata = tree.get_metadata();
    if let Some(title) = &metadata.title {
        document.set_field("title", Text::from_plain(title).with_role(SpanRole::Metadata));
    }
    // A page without visible text must still count as empty.
    if tree.get_retained_bytes() == 0 {
        return;
    }
    if let Some(language) = metadata.language.as_deref().and_then(normalize_language_tag) {
        document.set_field("language", Field::Verbatim(language.into()));
    }
    if let Some(date) = metadata
        .date_candidates
        .iter()
        .filter_map(|candidate| parse_date(candidate))
        .find(|date| PLAUSIBLE_YEARS.contains(&date.year()))
    {
        document.set_field("date", Field::Verbatim(date.to_rfc3339_opts(SecondsFormat::Secs, true).into()));
    }
    if let Some(url) = metadata.canonical_url.clone().and_then(|url| validate_canonical_url(url, page_url)) {
        document.set_field("canonical", url.with_role(SpanRole::LinkTarget));
    }
}

/// Reduces a BCP 47 `tag` to its language, script and region. Variant and private-use subtags could encode words.
fn normalize_language_tag(tag: &str) -> Option<String> {
    let mut subtags = tag.trim().split(['-', '_']).peekable();
    let mut take_subtag = |lengths: &[usize]| {
        subtags
            .next_if(|subtag| lengths.contains(&subtag.len()) && subtag.bytes().all(|byte| byte.is_ascii_alphabetic()))
    };
    let mut tag = take_subtag(&[2, 3])?.to_ascii_lowercase();
    let known_scripts = ["Hans", "Hant", "Latn", "Cyrl", "Arab"];
    let script = take_subtag(&[4])
        .and_then(|script| known_scripts.into_iter().find(|known_script| known_script.eq_ignore_ascii_case(script)));
    let region = take_subtag(&[2]).map(str::to_ascii_uppercase);
    script.into_iter().chain(region.as_deref()).for_each(|subtag| tag.extend(["-", subtag]));
    Some(tag)
}

/// Returns `url` if it is a short HTTP(S) URL on the same site as `page_url`, when that is known. Detectors scan the
/// result as concealed text.
fn validate_canonical_url(mut url: Url, page_url: Option<&Url>) -> Option<Text> {
    let get_site = |url: &Url| url.host_str().map(|host| psl::domain_str(host).unwrap_or(host).to_owned());
    let is_same_site = page_url.is_none_or(|page_url| get_site(page_url) == get_site(&url));
    url.set_fragment(None);
    let is_plain_http =
        matches!(url.scheme(), "http" | "https") && url.username().is_empty() && url.password().is_none();
    let is_short_url = url.as_str().len() <= MAX_CANONICAL_URL_BYTES && !url.as_str().contains("%20");
    resolve_link(url.as_str(), None).filter(|_| is_same_site && is_plain_http && is_short_url)
}
