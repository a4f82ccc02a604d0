use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The format that an input is parsed as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A web page.
    Html,
    /// Plain text.
    Text,
    /// A Markdown body.
    Markdown,
    /// GitHub, GitLab or Jira JSON.
    Issue,
    /// RSS, Atom or JSON Feed.
    Feed,
    /// Slack, Discord or Telegram JSON.
    Chat,
    /// An RFC 5322 message.
    Mail,
    /// An MCP tool result.
    Tool,
    /// Any JSON.
    Json,
}

/// The error for a string that is not the name of a [`Kind`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown kind; use one of: {}", Kind::ALL.map(Kind::as_str).join(", "))]
pub struct UnknownKindError;

impl FromStr for Kind {
    type Err = UnknownKindError;

    /// Parses the name of a kind, ignoring ASCII case.
    fn from_str(name: &str) -> Result<Self, UnknownKindError> {
        Self::ALL.into_iter().find(|kind| kind.as_str().eq_ignore_ascii_case(name)).ok_or(UnknownKindError)
    }
}

impl Kind {
    /// All kinds.
    pub const ALL: [Self; 9] = [
        Self::Html,
        Self::Text,
        Self::Markdown,
        Self::Issue,
        Self::Feed,
        Self::Chat,
        Self::Mail,
        Self::Tool,
        Self::Json,
    ];

    /// Returns the name used in items and records.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Html => "html",
            Self::Text => "text",
            Self::Markdown => "markdown",
            Self::Issue => "issue",
            Self::Feed => "feed",
            Self::Chat => "chat",
            Self::Mail => "mail",
            Self::Tool => "tool",
            Self::Json => "json",
        }
    }

    /// Returns the built-in pipeline that runs when an item specifies none.
    pub fn get_default_pipeline(self) -> &'static str {
        match self {
            Self::Html => "web",
            Self::Markdown => "issue",
            Self::Json => "tool",
            other => other.as_str(),
        }
    }
}
