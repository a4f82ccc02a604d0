//! Finds credentials in text, for the `secrets` and `encoded` stages.

mod formats;
mod prefixes;

use std::ops::Range;
use std::sync::OnceLock;

use formats::SECRET_FORMATS;
use regex::bytes::Regex;

/// The text that replaces a credential.
pub(super) const SECRET_PLACEHOLDER: &str = "‹secret removed›";
/// A shorter text cannot contain a credential.
const MIN_SECRET_BYTES: usize = 16;
/// Exceeds the longest `user:password@` that the `url-password` format matches.
const MAX_USERINFO_BYTES: usize = 330;
/// The minimum length of the bot id that precedes the colon of a Telegram token.
const MIN_TELEGRAM_BOT_ID_DIGITS: usize = 8;
/// A shorter URL password without digits is assumed to be an example.
const MIN_DIGITLESS_PASSWORD_BYTES: usize = 10;
/// An AWS access key id without digits and with this many vowels consists of words, not random letters.
const MIN_PLACEHOLDER_VOWELS: usize = 7;

/// A credential in a text.
pub(super) struct Secret {
    pub(super) range: Range<usize>,
    /// `range`, extended to include the prefix that introduces the credential.
    pub(super) range_with_prefix: Range<usize>,
    pub(super) format_id: &'static str,
}

/// Iterates over the finding codes of the known formats. Several formats may share a code.
pub(super) fn iter_format_ids() -> impl Iterator<Item = &'static str> {
    SECRET_FORMATS.iter().map(|format| format.id)
}

/// Returns the credentials in `text`, sorted and disjoint.
pub(super) fn find_secrets(text: &str) -> Vec<Secret> {
    let mut secrets: Vec<Secret> = Vec::new();
    if text.len() < MIN_SECRET_BYTES {
        return secrets;
    }
    // A format that failed to match is not retried within the same word; otherwise a word of repeated prefixes would
    // take quadratic time.
    let mut retry_offsets = [0; SECRET_FORMATS.len()];
    for (prefix, format_index) in prefixes::find_prefixes(text) {
        if prefix.start < retry_offsets[format_index]
            || secrets.last().is_some_and(|previous_secret| prefix.start < previous_secret.range.end)
        {
            continue;
        }
        match match_secret(text, prefix.clone(), format_index) {
            Some(range) => secrets.push(Secret {
                range_with_prefix: prefix.start..range.end,
                range,
                format_id: SECRET_FORMATS[format_index].id,
            }),
            None if is_word_start(text, prefix.start) => {
                let remainder = text[prefix.end..].bytes();
                retry_offsets[format_index] =
                    prefix.end + remainder.take_while(|&byte| is_word_byte(byte) || byte == b'-').count();
            }
            None => {}
        }
    }
    secrets
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Returns whether a word starts at `offset`. The last character of an escape such as `\n` or `%3D` is not part of a
/// word.
fn is_word_start(text: &str, offset: usize) -> bool {
    match text.as_bytes()[..offset] {
        [.., b'\\', _] | [.., b'%', _, _] | [] => true,
        [.., previous_byte] => !previous_byte.is_ascii_alphanumeric(),
    }
}

/// Returns the range of the credential in format `format_index` that starts with or follows `prefix`.
fn match_secret(text: &str, prefix: Range<usize>, format_index: usize) -> Option<Range<usize>> {
    // Each regex is compiled on first use; most are never used.
    static SUFFIX_REGEXES: [OnceLock<Regex>; SECRET_FORMATS.len()] = [const { OnceLock::new() }; _];
    let (format, remainder) = (&SECRET_FORMATS[format_index], &text.as_bytes()[prefix.end..]);
    let is_candidate = match format.id {
        "url-password" => remainder
            .iter()
            .take(MAX_USERINFO_BYTES)
            .take_while(|&&byte| byte > b' ' && byte != b'/')
            .any(|&byte| byte == b'@'),
        "telegram-token" => text.as_bytes()[..prefix.start]
            .last_chunk::<MIN_TELEGRAM_BOT_ID_DIGITS>()
            .is_some_and(|bot_id| bot_id.iter().all(u8::is_ascii_digit)),
        "private-key" | "basic-credentials" | "discord-webhook" => true,
        _ => is_word_start(text, prefix.start),
    };
    if !is_candidate {
        return None;
    }
    let regex = SUFFIX_REGEXES[format_index].get_or_init(|| {
        Regex::new(&format!("(?-u)^{}", format.suffix_pattern)).expect("the built-in patterns are valid")
    });
    let captures = regex.captures(remainder)?;
    let (body, start) = match captures.get(1) {
        Some(group) => (group, prefix.end + group.start()),
        None => (captures.get_match(), prefix.start),
    };
    let is_at_word_end = remainder.get(body.end()).is_none_or(|byte| !byte.is_ascii_alphanumeric());
    let end = prefix.end + body.end();
    let is_credential =
        format.id == "private-key" || is_at_word_end && !is_placeholder(&text[end - body.len()..end], format.id);
    is_credential.then_some(start..end)
}

/// Returns whether `body` is a placeholder that documentation uses instead of a credential.
fn is_placeholder(body: &str, format_id: &str) -> bool {
    let lowercase_body = body.to_ascii_lowercase();
    let contains_any = |substrings: &[&str]| substrings.iter().any(|substring| lowercase_body.contains(substring));
    let has_no_digits = !body.contains(|c: char| c.is_ascii_digit());
    contains_any(&["xxxxxxxx", "redacted", "placeholder"])
        || match format_id {
            "url-password" => {
                body.starts_with(['$', '%'])
                    || contains_any(&["***", "xxx", "..."])
                    || has_no_digits
                        && (contains_any(&["pass", "pwd", "secret", "token", "key"])
                            || body.len() < MIN_DIGITLESS_PASSWORD_BYTES)
            }
            "aws-access-key" => {
                has_no_digits && lowercase_body.matches(['a', 'e', 'i', 'o']).count() >= MIN_PLACEHOLDER_VOWELS
            }
            "bearer-token" => has_no_digits || contains_any(&["your", "token"]),
            _ => has_no_digits && contains_any(&["your_", "your-", "_here", "-here"]),
        }
}
