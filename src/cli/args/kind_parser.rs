//! The value parser for `--kind`.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clearwell_core::Kind;

/// Creates a parser that lists the kinds in help text and shell completions. Set `ignore_case` on the argument to
/// accept uppercase names.
pub fn create_kind_parser() -> impl TypedValueParser<Value = Kind> {
    PossibleValuesParser::new(Kind::ALL.map(|kind| PossibleValue::new(kind.as_str()).help(get_help_text(kind))))
        .try_map(|name| name.parse::<Kind>())
}

fn get_help_text(kind: Kind) -> &'static str {
    match kind {
        Kind::Html => "A web page",
        Kind::Text => "Plain text",
        Kind::Markdown => "A Markdown body",
        Kind::Issue => "GitHub, GitLab or Jira JSON",
        Kind::Feed => "RSS, Atom or JSON Feed",
        Kind::Chat => "Slack, Discord or Telegram JSON",
        Kind::Mail => "An RFC 5322 message",
        Kind::Tool => "An MCP tool result",
        Kind::Json => "Any JSON",
    }
}

#[cfg(test)]
mod tests {
    use clap::{Arg, Command};

    use super::*;

    fn parse_kind(value: &str) -> Result<Kind, clap::Error> {
        let argument = Arg::new("kind").long("kind").ignore_case(true).value_parser(create_kind_parser());
        let matches = Command::new("test").arg(argument).try_get_matches_from(["test", "--kind", value])?;
        Ok(*matches.get_one("kind").unwrap())
    }

    #[test]
    fn every_kind_is_parsed_in_either_case() {
        for kind in Kind::ALL {
            assert_eq!(parse_kind(kind.as_str()).unwrap(), kind);
            assert_eq!(parse_kind(&kind.as_str().to_uppercase()).unwrap(), kind);
        }
    }

    #[test]
    fn unknown_kind_error_lists_the_valid_values() {
        assert!(parse_kind("unknown").unwrap_err().to_string().contains("html, text, markdown"));
    }
}
