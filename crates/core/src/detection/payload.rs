//! Recognizes the JSON of issue trackers, chat services and JSON Feed. Their sources keep only some members, so other
//! JSON must not match.

use super::kind::{DetectedKind, KindEvidence};
use crate::record::Kind;
use crate::source::json::{self, Json};

/// Members that wrap a list of entries in an API response or an export.
const LIST_MEMBERS: [&str; 6] = ["items", "issues", "comments", "messages", "result", "nodes"];

/// Returns the kind of `text` if it is JSON in which every entry has the members of that kind.
pub(super) fn sniff_payload(text: &str) -> Option<DetectedKind> {
    if !json::is_payload(text) {
        return None;
    }
    classify_list(&json::parse_values::<Json>(&json::replace_lone_surrogates(text)).ok()?)
}

fn classify_list(values: &[Json]) -> Option<DetectedKind> {
    let (first_value, other_values) = values.split_first()?;
    let detected_kind = classify_value(first_value)?;
    other_values
        .iter()
        .all(|value| classify_value(value).is_some_and(|other| other.kind == detected_kind.kind))
        .then_some(detected_kind)
}

fn classify_value(value: &Json) -> Option<DetectedKind> {
    let has_members = |names: &[&str]| names.iter().all(|name| value.as_object().iter().any(|(key, _)| key == name));
    let matches_any_signature = |signatures: &[&[&str]]| signatures.iter().any(|names| has_members(names));
    let subject = value.get_first_set(&["issue", "pull_request", "discussion", "comment", "release"]);
    let (kind, evidence) = if value["version"].as_str().contains("//jsonfeed.org/") && value["items"].is_array() {
        (Kind::Feed, KindEvidence::Signature)
    } else if subject.is_object() && matches_any_signature(&[&["sender"], &["webhookEvent"]])
        || matches_any_signature(ISSUE_SIGNATURES)
    {
        (Kind::Issue, KindEvidence::Signature)
    } else if value["type"].as_str() == "event_callback" && value["event"].is_object()
        || matches_any_signature(CHAT_SIGNATURES)
    {
        (Kind::Chat, KindEvidence::Signature)
    } else if subject["body"].is_set() || has_members(&["number", "title", "body"]) {
        (Kind::Issue, KindEvidence::Guess)
    } else if value["event"]["type"].as_str() == "message" || value["text"].is_set() && value["blocks"].is_array() {
        (Kind::Chat, KindEvidence::Guess)
    } else {
        return classify_list(value.get_first_set(&LIST_MEMBERS).or(value).as_array());
    };
    Some(DetectedKind { kind, evidence })
}

/// Each is a set of members that identifies an object of GitHub, GitLab or Jira.
const ISSUE_SIGNATURES: &[&[&str]] = &[
    &["html_url", "user", "body"],
    &["object_kind", "object_attributes"],
    &["iid", "title", "description"],
    &["noteable_type", "body"],
    &["self", "key", "fields"],
];

/// Each is a set of members that identifies an object of Slack, Discord or Telegram.
const CHAT_SIGNATURES: &[&[&str]] = &[
    &["type", "ts", "text"],
    &["type", "ts", "blocks"],
    &["team_id", "api_app_id", "event"],
    &["envelope_id", "payload"],
    &["channel_id", "author", "content"],
    &["op", "t", "d"],
    &["update_id", "message"],
    &["update_id", "edited_message"],
    &["update_id", "channel_post"],
    &["update_id", "edited_channel_post"],
    &["update_id", "business_message"],
    &["update_id", "callback_query"],
    &["message_id", "chat", "date"],
    &["date_unixtime", "text_entities"],
];
