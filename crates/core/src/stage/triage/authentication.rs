//! Evaluates the `Authentication-Results` header. <https://www.rfc-editor.org/rfc/rfc8601>

use super::address::Domain;

/// Returns whether a server in `trusted_servers` authenticated the mail as coming from `author_domain`. Only the
/// topmost trusted header counts: servers prepend headers, so a lower one may be forged by the sender.
pub(super) fn is_sender_authenticated<'a>(
    headers: impl Iterator<Item = &'a str>,
    trusted_servers: &[String],
    author_domain: &Domain,
) -> bool {
    let is_trusted_header = |header: &String| {
        let authserv_id = header.split([';', ' ']).next().unwrap_or_default();
        trusted_servers.iter().any(|name| name.eq_ignore_ascii_case(authserv_id))
    };
    let Some(header) = headers.map(normalize_header).find(is_trusted_header) else { return false };
    let mut has_passed = false;
    for result in header.split(';').skip(1) {
        let mut pairs = result.split(' ').filter_map(|pair| pair.split_once('='));
        let Some((method, outcome)) = pairs.next() else { continue };
        let mut check_alignment = |properties: &[&str]| {
            let (_, value) = pairs.find(|(name, _)| properties.contains(name))?;
            Some(
                value
                    .rsplit('@')
                    .next()
                    .and_then(Domain::parse)
                    .is_some_and(|domain| domain.is_aligned_with(author_domain)),
            )
        };
        has_passed |= match (method.split('/').next().unwrap_or_default(), outcome) {
            ("dmarc", "fail") => return false,
            // DMARC always applies to the From header, even if the result omits `header.from`.
            ("dmarc", "pass") => check_alignment(&["header.from"]).unwrap_or(true),
            ("dkim", "pass") => check_alignment(&["header.d", "header.i"]).unwrap_or(false),
            ("spf", "pass") => check_alignment(&["smtp.mailfrom"]).unwrap_or(false),
            _ => false,
        };
    }
    has_passed
}

/// Returns `header` in lowercase, with single spaces, no spaces around `=`, and no comments. Comments and quoted
/// strings contain sender-controlled text, so nothing in them may act as a result separator.
fn normalize_header(header: &str) -> String {
    let mut normalized_header = String::with_capacity(header.len());
    let (mut comment_depth, mut is_quoted, mut is_escaped) = (0usize, false, false);
    for c in header.chars().map(|c| c.to_ascii_lowercase()) {
        match c {
            _ if std::mem::take(&mut is_escaped) => normalized_header.extend(is_quoted.then_some('_')),
            '\\' if is_quoted || comment_depth > 0 => is_escaped = true,
            '"' if comment_depth == 0 => is_quoted = !is_quoted,
            _ if is_quoted => normalized_header.push(if c.is_whitespace() || matches!(c, ';' | '=') { '_' } else { c }),
            '(' => comment_depth += 1,
            ')' if comment_depth > 1 => comment_depth -= 1,
            _ if comment_depth > 0 && c != ')' => {}
            _ if c.is_whitespace() || c == ')' => {
                comment_depth = 0;
                normalized_header
                    .extend((!normalized_header.is_empty() && !normalized_header.ends_with([' ', '='])).then_some(' '));
            }
            '=' => {
                normalized_header.truncate(normalized_header.trim_end().len());
                normalized_header.push(c);
            }
            _ => normalized_header.push(c),
        }
    }
    normalized_header
}
