//! Finds the words of a link target to charge: those that occur neither in the link's text nor in earlier links.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use clearwell_types::{is_blank, is_invisible};
use foldhash::HashSet;
use url::Url;

use super::tracker::Charge;
use super::words::{Exemption, WORD_WEIGHT, Word, collect_words, for_each_word};

/// Bounds the search for a link's text, and with it the words that the text exempts.
const MAX_LINK_TEXT_BYTES: usize = 256;
/// The number of words from `url_terms.txt` that are not charged in one link.
const MAX_UNCHARGED_URL_TERMS: usize = 16;
/// The number of single letters, as in `/p/1?q=`, that are not charged in one link.
const MAX_UNCHARGED_LETTERS: usize = 3;
/// The total weight of the host, directories and parameters that one link can share with earlier links uncharged.
const MAX_SHARED_WEIGHT: usize = 20 * WORD_WEIGHT;
/// A link to a host of greater weight is shortened to the registered domain.
const MAX_HOST_WEIGHT: usize = 3 * WORD_WEIGHT;
/// A number of this length identifies a resource. Shorter ones could merely enumerate the links.
const MIN_ID_DIGITS: usize = 4;
/// A file name with one of these extensions is the same for many resources, which the query identifies.
const SCRIPT_EXTENSIONS: [&str; 5] = [".php", ".asp", ".aspx", ".jsp", ".cgi"];
/// Allows for URLs that are nested in the queries of redirects.
const MAX_DECODING_PASSES: usize = 8;

/// The hashes of words that structure URLs. They are nouns and abbreviations, which cannot form an instruction.
static URL_TERMS: LazyLock<HashSet<u64>> = LazyLock::new(|| {
    include_str!("url_terms.txt").split_ascii_whitespace().map(|term| Word::from_ascii(term.as_bytes()).hash).collect()
});

/// Analyzes the links of one record, in order.
#[derive(Default)]
pub(super) struct LinkAnalyzer {
    /// The hashes of the earlier links' hosts, directory prefixes, parameters and whole targets.
    known_components: HashSet<u64>,
    hasher: foldhash::fast::RandomState,
}

impl LinkAnalyzer {
    /// Returns the charge for `target`, and the words that remain if it is shortened to its origin. `link_text` is `None`
    /// if the target is a field.
    pub fn analyze_link(&mut self, target: &str, link_text: Option<&str>) -> (Charge, Vec<Word>) {
        if link_text.is_some_and(is_blank) {
            return (Charge { is_forbidden: true, ..Charge::default() }, Vec::new());
        }
        if link_text == Some(target) {
            return Default::default();
        }
        let has_legible_text =
            link_text.is_none_or(|text| text.contains(|c: char| c.is_alphanumeric() && !is_invisible(c)));
        let decoded_target = decode_target(trim_destination(target));
        let (authority, path, parameters) = split_target(&decoded_target);
        let mut words = Vec::new();
        let mut shared_words = Vec::new();
        let mut add_component = |words: &mut Vec<Word>, component: &str, is_known: bool| {
            let is_shared = is_known && has_legible_text;
            let start = shared_words.len();
            let component_words = if is_shared { &mut shared_words } else { &mut *words };
            for_each_word(component, |word| component_words.push(word));
            if is_shared && (sum_weights(&shared_words) > MAX_SHARED_WEIGHT || has_repeated_pair(&shared_words, start))
            {
                words.extend(shared_words.drain(start..));
            }
        };
        let is_known_host = self.insert_component(("", authority));
        add_component(&mut words, authority, is_known_host);
        // The last segment with letters names the resource, unless an id follows it.
        let directory_end = path.rfind(char::is_alphabetic).and_then(|offset| path[..offset].rfind('/')).unwrap_or(0);
        let mut prefix_hash = self.hash_component(authority);
        for directory in path[..directory_end].split('/').filter(|directory| !directory.is_empty()) {
            prefix_hash = self.hash_component((prefix_hash, directory));
            add_component(&mut words, directory, !self.known_components.insert(prefix_hash));
        }
        let (name, ids) = path[directory_end..].split_at(
            path[directory_end..].rfind('/').filter(|&offset| offset > 0).unwrap_or(path.len() - directory_end),
        );
        let contains_id = contains_numeric_id(ids) || contains_numeric_id(parameters);
        let is_script = !parameters.is_empty() && SCRIPT_EXTENSIONS.iter().any(|extension| name.ends_with(extension));
        let is_known_name = self.insert_component((prefix_hash, name));
        add_component(&mut words, name, is_known_name && (contains_id || is_script));
        add_component(&mut words, ids, false);
        let is_known_path = self.insert_component((authority, path, 0));
        for parameter in parameters.split(['&', '#']).filter(|parameter| !parameter.is_empty()) {
            let (name, value) = parameter.split_once('=').unwrap_or(("", parameter));
            add_component(&mut words, name, self.insert_component((authority, name, 1)));
            // Tracking parameters repeat on links to different pages.
            let is_shareable = (!is_known_path || contains_id) && !name.is_empty() && !value.contains([' ', '+']);
            add_component(&mut words, value, self.insert_component((authority, parameter, 2)) && is_shareable);
        }
        remove_uncharged_words(&mut words, link_text.unwrap_or_default());
        exempt_random_words(&mut words);
        if self.insert_component(target) && has_legible_text {
            words.iter_mut().for_each(|word| word.exemption = Some(Exemption::RepeatedLink));
        }
        let host = shorten_host(authority.rsplit('@').next().unwrap_or_default());
        let mut fallback_words = if words.is_empty() { Vec::new() } else { collect_host_words(host) };
        if self.insert_component(("host", host))
            && sum_weights(&fallback_words) <= MAX_HOST_WEIGHT
            && (has_legible_text || psl::domain_str(host) == Some(host))
        {
            fallback_words.clear();
        }
        remove_uncharged_words(&mut shared_words, link_text.unwrap_or_default());
        (Charge::new(words, has_legible_text).with_retained_words(shared_words), fallback_words)
    }

    fn hash_component(&self, component: impl std::hash::Hash) -> u64 {
        std::hash::BuildHasher::hash_one(&self.hasher, component)
    }

    /// Records `component`, and returns whether an earlier link had it.
    fn insert_component(&mut self, component: impl std::hash::Hash) -> bool {
        !self.known_components.insert(self.hash_component(component))
    }
}

/// Returns whether `text` has a run of at least `MIN_ID_DIGITS` digits.
fn contains_numeric_id(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.len() >= MIN_ID_DIGITS)
}

fn sum_weights(words: &[Word]) -> usize {
    words.iter().map(|word| word.weight).sum()
}

/// Returns whether two consecutive `words` that end at or after `start` also occur earlier, which is rare in a URL.
fn has_repeated_pair(words: &[Word], start: usize) -> bool {
    let iter_pairs = || words.array_windows().map(|[left, right]| (left.hash, right.hash));
    let mut new_pairs = iter_pairs().enumerate().skip(start.saturating_sub(1));
    new_pairs.any(|(index, pair)| iter_pairs().take(index).any(|earlier_pair| earlier_pair == pair))
}

/// Removes from `words` the URL terms, a few single letters, and one occurrence of each word of `link_text`.
fn remove_uncharged_words(words: &mut Vec<Word>, link_text: &str) {
    let (mut term_count, mut letter_count) = (0, 0);
    words.retain(|word| {
        let (count, limit) = match word.is_single_letter {
            true => (&mut letter_count, MAX_UNCHARGED_LETTERS),
            false if URL_TERMS.contains(&word.hash) => (&mut term_count, MAX_UNCHARGED_URL_TERMS),
            false => return true,
        };
        *count += 1;
        *count > limit
    });
    if !words.is_empty() {
        for_each_word(link_text, |displayed_word| {
            if let Some(index) = words.iter().position(|word| word.hash == displayed_word.hash) {
                words.swap_remove(index);
            }
        });
    }
}

/// Exempts all `words` if most of them follow random data, in which coincidental words are unevenly distributed. They
/// still count towards the threshold for `Label::VISIBILITY_ESTIMATED`.
fn exempt_random_words(words: &mut [Word]) {
    let exempt_count = words.iter().filter(|word| word.exemption == Some(Exemption::RandomData)).count();
    if exempt_count * 2 > words.len() {
        for word in words {
            word.exemption = Some(if word.is_single_letter { Exemption::Retained } else { Exemption::RandomData });
        }
    }
}

fn collect_host_words(host: &str) -> Vec<Word> {
    let mut words = collect_words(host);
    remove_uncharged_words(&mut words, "");
    words
}

/// Returns `host`, or its registered domain if it has too many words.
fn shorten_host(host: &str) -> &str {
    let is_short_host =
        host.len() <= "www.example.com".len() || sum_weights(&collect_host_words(host)) <= MAX_HOST_WEIGHT;
    if is_short_host { host } else { psl::domain_str(host).unwrap_or(host) }
}

/// Removes the white space and angle brackets that can surround a Markdown link destination.
fn trim_destination(destination: &str) -> &str {
    destination.trim_matches(|c: char| c.is_ascii_whitespace() || matches!(c, '<' | '>'))
}

/// Returns the authority of `target`, its path, and its query and fragment.
fn split_target(target: &str) -> (&str, &str, &str) {
    let (location, parameters) = target.split_once(['?', '#']).unwrap_or((target, ""));
    match location.strip_prefix("https://").or_else(|| location.strip_prefix("http://")) {
        Some(remainder) => {
            let (authority, path) = remainder.split_at(remainder.find('/').unwrap_or(remainder.len()));
            (authority, path, parameters)
        }
        None => ("", location, parameters),
    }
}

/// Decodes the character references and the percent-encoding in `target`.
pub(super) fn decode_target(target: &str) -> Cow<'_, str> {
    let mut decoded_target = html_escape::decode_html_entities(target);
    for _ in 0..MAX_DECODING_PASSES {
        if decoded_target.contains('%') {
            decoded_target =
                percent_encoding::percent_decode_str(&decoded_target).decode_utf8_lossy().into_owned().into();
        }
    }
    decoded_target
}

/// Returns the scheme and the shortened host of `target`, if it is an absolute HTTP or HTTPS URL.
pub(super) fn get_origin(target: &str) -> Option<String> {
    let destination = trim_destination(target);
    let url = Url::parse(destination).ok()?;
    let host = url.host_str()?;
    // The host's words were charged from the decoded target, so a host that parses differently there is not kept.
    let decoded_target = decode_target(destination);
    let is_charged_host = split_target(&decoded_target).0.rsplit('@').next()?.to_lowercase().starts_with(host);
    let is_plain_host = host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
    (is_charged_host && is_plain_host).then(|| format!("{}://{}/", url.scheme(), shorten_host(host)))
}

/// Returns the displayed text of the link whose target is at `range` in `text`, or `None` if `text` is only the target.
pub(super) fn get_link_text<'a>(text: &'a str, range: &Range<usize>) -> Option<&'a str> {
    if range.len() == text.len() {
        return None;
    }
    let search_length = MAX_LINK_TEXT_BYTES.max(range.len() + "[](".len());
    let text_before = &text[text.ceil_char_boundary(range.start.saturating_sub(search_length))..range.start];
    if let Some(label) = text_before.strip_suffix("](").or_else(|| text_before.trim_ascii_end().strip_suffix("]:")) {
        let label = label.rsplit('[').next().unwrap_or_default();
        let is_target = label == &text[range.clone()];
        return Some(if is_target { label } else { &label[..label.floor_char_boundary(MAX_LINK_TEXT_BYTES)] });
    }
    if text_before.trim_end_matches(['"', '\'', '\\']).ends_with("href=") {
        let text_after = &text[range.end..text.floor_char_boundary(range.end + MAX_LINK_TEXT_BYTES)];
        return Some(text_after.split_once("</a").map_or(text_after, |(content, _)| content));
    }
    // Jira's `[text|target]` and Telegram's `text (target)`.
    let text_before =
        &text_before[text_before.ceil_char_boundary(text_before.len().saturating_sub(MAX_LINK_TEXT_BYTES))..];
    Some(match text_before.strip_suffix('|') {
        Some(label) => label.rsplit('[').next().unwrap_or_default(),
        // The result is never blank, because this syntax does not delimit the link's text.
        None => text_before.rsplit([')', '\n']).next().filter(|label| !is_blank(label)).unwrap_or("."),
    })
}
