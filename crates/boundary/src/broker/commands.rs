//! Matches command lines against patterns, after shell word splitting.

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::paths::PathContext;
use crate::decision::{DecisionCode, ensure_condition};

/// The subcommands that print concealed text or grant approvals.
const OPERATOR_COMMANDS: [&str; 3] = ["audit", "explain", "approve"];
/// Names of arguments that are treated as command lines even if their rule has no `commands` check.
pub(super) const COMMAND_ARGUMENT_NAMES: [&str; 5] = ["command", "cmd", "script", "argv", "args"];
/// Bounds file system lookups, since each word is resolved as a path.
const MAX_COMMAND_WORDS: usize = 4096;

/// A sequence of words in which `*` matches any characters. A final word `*` matches one or more words.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct CommandPattern {
    words: Vec<WordPattern>,
    has_trailing_wildcard: bool,
}

#[derive(Debug)]
enum WordPattern {
    Exact(String),
    Wildcard { regex: Regex, source: String },
}

impl TryFrom<String> for CommandPattern {
    type Error = String;

    fn try_from(pattern: String) -> Result<Self, String> {
        let words = split_simple_command(&pattern.replace('*', "x")).and_then(|_| shlex::split(&pattern));
        let words =
            words.ok_or_else(|| format!("`{pattern}` is not one simple command; quote or remove its shell syntax"))?;
        let has_trailing_wildcard = words.last().is_some_and(|last_word| last_word == "*");
        let parse_word = |source: String| {
            if !source.contains('*') {
                return Ok(WordPattern::Exact(source));
            }
            let literals: Vec<_> = source.split('*').map(regex::escape).collect();
            let regex = Regex::new(&format!(r"\A{}\z", literals.join(".*"))).map_err(|error| error.to_string())?;
            Ok(WordPattern::Wildcard { regex, source })
        };
        Ok(Self { words: words.into_iter().map(parse_word).collect::<Result<_, String>>()?, has_trailing_wildcard })
    }
}

impl CommandPattern {
    /// Succeeds if `line` matches one of `patterns` and `check_operand` accepts every word that a wildcard matched.
    pub fn check_command(
        patterns: &[Self],
        line: &str,
        path_context: PathContext,
        check_operand: impl Fn(&str) -> Result<(), DecisionCode>,
    ) -> Result<(), DecisionCode> {
        let words = split_simple_command(line).ok_or(DecisionCode::CommandNotAllowed)?;
        let iter_operands = || words.iter().map(|word| get_option_value(word));
        ensure_condition(!is_protected_command(&words, path_context), DecisionCode::Protected)?;
        ensure_condition(
            !iter_operands().any(|operand| path_context.contains_protected_directory(operand)),
            DecisionCode::Protected,
        )?;
        let mut result = Err(DecisionCode::CommandNotAllowed);
        for wildcard_words in patterns.iter().filter_map(|pattern| pattern.match_wildcard_words(&words)) {
            result = result.or_else(|_| wildcard_words.into_iter().try_for_each(&check_operand));
        }
        result
    }

    /// Returns the operands that wildcards matched, or `None` if `words` does not match the pattern.
    fn match_wildcard_words<'a>(&self, words: &'a [String]) -> Option<Vec<&'a str>> {
        if words.len() < self.words.len() || (words.len() > self.words.len() && !self.has_trailing_wildcard) {
            return None;
        }
        let mut wildcard_words = Vec::new();
        for (index, word) in words.iter().enumerate() {
            match &self.words[index.min(self.words.len() - 1)] {
                WordPattern::Exact(expected) if expected == word => {}
                WordPattern::Wildcard { regex, source } if regex.is_match(word) => {
                    // An option changes the program's behavior, and `..` escapes the directory in the pattern.
                    let is_option = source.starts_with('*') && word.starts_with(['-', '+', '@']);
                    let has_parent_segment = source != "*" && word.split(['/', '=']).any(|segment| segment == "..");
                    if is_option || has_parent_segment || word.is_empty() {
                        return None;
                    }
                    let has_literal_host = source.split_once("://").is_some_and(|(scheme, remainder)| {
                        !scheme.contains('*') && remainder.split_once('/').is_some_and(|(host, _)| !host.contains('*'))
                    });
                    wildcard_words.extend((!has_literal_host).then(|| get_option_value(word)));
                }
                _ => return None,
            }
        }
        Some(wildcard_words)
    }
}

/// Splits `line` into words, or returns `None` unless a shell would parse it as one simple command without expansions.
pub(super) fn split_simple_command(line: &str) -> Option<Vec<String>> {
    let (mut quote, mut previous_character) = (None, ' ');
    for character in line.chars() {
        match (quote, character) {
            (_, control) if control.is_control() && control != '\t' => return None,
            (Some(open_quote), _) if open_quote == character => quote = None,
            (None, '\'' | '"') => quote = Some(character),
            (None | Some('"'), '$' | '`' | '\\' | '!') => return None,
            (None, ';' | '&' | '|' | '<' | '>' | '(' | ')' | '{' | '}' | '[' | ']' | '*' | '?') => return None,
            (None, '#' | '~' | '=') if matches!(previous_character, ' ' | '\t') => return None,
            (None, '~') if matches!(previous_character, '=' | ':') => return None,
            (None, space) if space.is_whitespace() && !space.is_ascii() => return None,
            _ => {}
        }
        previous_character = character;
    }
    shlex::split(line).filter(|words| (1..=MAX_COMMAND_WORDS).contains(&words.len()))
}

/// Returns whether the argument refers to a protected path or an operator command, which no rule can allow.
pub(super) fn is_protected_argument(name: &str, value: &Value, path_context: PathContext) -> bool {
    let mut strings = Vec::new();
    collect_strings(value, &mut strings);
    if COMMAND_ARGUMENT_NAMES.contains(&name) {
        return is_protected_command(&strings, path_context);
    }
    strings.iter().any(|text| !text.contains('\n') && path_context.is_protected_path(text))
}

/// Returns whether `line` contains `clearwell` followed by one of `OPERATOR_COMMANDS`.
pub(super) fn contains_operator_command(line: &str) -> bool {
    let mut words = line.split_whitespace();
    words.any(|word| word.rsplit('/').next().is_some_and(|name| name.eq_ignore_ascii_case("clearwell")))
        && words.any(|word| OPERATOR_COMMANDS.contains(&word))
}

/// Returns whether `words` refer to a protected path or an operator command. Each word is also tokenized, since it may
/// be a script for `sh -c`.
fn is_protected_command(words: &[impl AsRef<str>], path_context: PathContext) -> bool {
    let line = words.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(" ");
    let line =
        line.replace(['\'', '"', '\\'], "").replace([';', '&', '|', '<', '>', '(', ')', '`', '=', '@', ','], " ");
    let short_option_values =
        line.split_whitespace().filter(|token| token.starts_with('-')).filter_map(|option| option.get(2..));
    let mut tokens = words
        .iter()
        .map(|word| get_option_value(word.as_ref()))
        .chain(line.split_whitespace())
        .chain(short_option_values);
    contains_operator_command(&line) || tokens.any(|token| path_context.is_protected_path(token))
}

/// Returns `value` if `word` has the form `--option=value`, otherwise `word`.
fn get_option_value(word: &str) -> &str {
    word.strip_prefix('-').and_then(|option| option.split_once('=')).map_or(word, |(_, value)| value)
}

fn collect_strings<'a>(value: &'a Value, strings: &mut Vec<&'a str>) {
    match value {
        Value::String(text) => strings.push(text),
        Value::Array(items) => items.iter().for_each(|item| collect_strings(item, strings)),
        Value::Object(members) => members.values().for_each(|member| collect_strings(member, strings)),
        _ => {}
    }
}
