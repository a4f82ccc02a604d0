//! Reads GitHub, GitLab and Jira webhook and API payloads, keeping only the fields that an agent needs.

mod jira;

use clearwell_types::{Markup, Refusal, Text, parse_date};

use super::entry;
use super::json::{self, Json};
use crate::document::Document;

const UNKNOWN_FORMAT: Refusal = Refusal::Malformed { expected: "GitHub, GitLab or Jira JSON" };
/// No stage sanitizes identifiers, so the length of an action name is limited.
const MAX_ACTION_BYTES: usize = 40;

pub(super) fn read_issues(text: &str) -> Result<Vec<Document>, Refusal> {
    if !json::is_payload(text) {
        // Parsed as a Markdown body, such a payload would be treated as code, and its hidden content would be kept.
        let (first_line, remainder) = text.trim_start().split_once('\n').unwrap_or_default();
        if (first_line.starts_with("//") || first_line.starts_with("```")) && json::is_payload(remainder) {
            return Err(Refusal::Malformed {
                expected: "bare JSON: remove the fence or comment, or use the kind `markdown`",
            });
        }
        return Ok(vec![Document::with_body(Text::new(text, Markup::Markdown))]);
    }
    let mut documents = Vec::new();
    json::parse_values::<Json>(&json::replace_lone_surrogates(text))?
        .iter()
        .try_for_each(|payload| collect_documents(payload, &mut documents))?;
    Ok(documents)
}

fn collect_documents(payload: &Json, documents: &mut Vec<Document>) -> Result<(), Refusal> {
    let is_entry = payload.get_first_set(&["title", "body", "key", "object_kind", "sender"]).is_set();
    let list = if is_entry {
        payload
    } else {
        payload.get_first_set(&["items", "issues", "comments", "notes", "nodes"]).or(payload)
    };
    if list.is_array() {
        return list.as_array().iter().try_for_each(|item| collect_documents(item, documents));
    }
    let is_jira = payload.get_first_set(&["webhookEvent", "fields", "updateAuthor"]).is_set()
        || payload["issue"]["fields"].is_object()
        || payload["body"].is_object();
    if is_jira {
        return jira::collect_documents(payload, documents);
    }
    entry::push_entry(documents, parse_github_or_gitlab_payload(payload).ok_or(UNKNOWN_FORMAT)?)
}

/// Parses a GitHub or GitLab `payload`; the two differ mainly in member names. An event has a subject, such as an
/// issue, and optionally a comment.
fn parse_github_or_gitlab_payload(payload: &Json) -> Option<Document> {
    let get_object = |name: &str| Some(&payload[name]).filter(|value| value.is_object());
    let attributes = &payload["object_attributes"];
    let is_resource = payload.get_first_set(&["title", "body", "description"]).is_set();
    let comment = ["comment", "review", "answer"]
        .into_iter()
        .find_map(get_object)
        .or(attributes["note"].is_set().then_some(attributes));
    let subject_keys = [
        "issue",
        "pull_request",
        "merge_request",
        "discussion",
        "release",
        "head_commit",
        "commit",
        "object_attributes",
    ];
    let subject = if is_resource { Some(payload) } else { subject_keys.into_iter().find_map(get_object) };
    if subject.is_none()
        && comment.is_none()
        && !payload.get_first_set(&["sender", "repository", "object_kind", "html_url"]).is_set()
    {
        return None;
    }
    let subject = subject.unwrap_or(&Json::Null);
    let comment_or_subject = comment.unwrap_or(subject);

    let mut document = Document::default();
    document.add_field("title", subject.get_first_set(&["title", "name"]).as_str());
    // The description in a review or note event belongs to the subject, so it is not the event's body.
    document.add_part(Text::new(
        comment_or_subject.get_first_set(&["body", "note", "description"]).as_str(),
        Markup::Markdown,
    ));
    document.add_part(Text::from_plain(comment_or_subject["message"].as_str()));
    // A GitLab event names only the actor, who is the author only of a note or a newly opened subject.
    let is_actor_author = comment.is_some() || attributes["action"].as_str() == "open";
    let author = comment_or_subject.get_first_set(&["user", "author"]).or(if is_actor_author {
        &payload["user"]
    } else {
        &Json::Null
    });
    document.add_field("author", author.get_first_set(&["login", "username", "name"]).as_str());
    document.add_field(
        "author_association",
        comment_or_subject.get_first_set(&["author_association", "authorAssociation"]).as_str(),
    );
    document.add_field("state", subject["state"].as_str());
    document.add_field("review", payload["review"]["state"].as_str());
    document.add_field("path", comment_or_subject["path"].or(&comment_or_subject["position"]["new_path"]).as_str());
    document.add_field("branch", subject["head"]["ref"].or(&subject["source_branch"]).as_str());
    let labels = subject["labels"].or(&payload["labels"]).as_array();
    document.add_list(
        "labels",
        labels.iter().map(|label| Text::from_plain(label.get_first_set(&["name", "title"]).or(label).as_str())),
    );
    let url = comment_or_subject.get_first_set(&["html_url", "web_url", "url"]).as_str();
    if !document.is_unpopulated() {
        document.add_url(url, None);
    }

    let repository_name = payload["repository"]
        .get_first_set(&["full_name", "nameWithOwner"])
        .or(&payload["project"]["path_with_namespace"]);
    let repository = if repository_name.is_set() { repository_name.as_str() } else { parse_repository_path(url) };
    document.set_identifier("repository", repository, b"._-/");
    // `repository` is user-controlled and reaches the prompt without passing through a stage.
    document.report.append_hidden_text(repository);
    if let Some(number) = subject.get_first_set(&["number", "iid"]).or(&comment_or_subject["noteable_iid"]).as_integer()
    {
        document.identifiers.set("number", number);
    }
    set_action(&mut document, payload["action"].or(&attributes["action"]).or(&payload["object_kind"]).as_str());
    document.set_date(parse_date(
        comment_or_subject.get_first_set(&["created_at", "submitted_at", "createdAt", "timestamp"]).as_str(),
    ));
    document.add_date_field();
    if comment_or_subject["id"].is_set() {
        let updated_at = comment_or_subject["updated_at"].as_str();
        document.identity = Some(format!(
            "{repository} {} {} {updated_at}",
            comment_or_subject["id"].to_id_string(),
            payload["action"].as_str()
        ));
    }
    Some(document)
}

fn set_action(document: &mut Document, action: &str) {
    if action.len() <= MAX_ACTION_BYTES && action.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_') {
        document.set_identifier("action", action, b"_");
    }
}

/// Extracts the repository path from the `url` of an issue or pull request.
fn parse_repository_path(url: &str) -> &str {
    let path = url.splitn(4, '/').nth(3).unwrap_or_default();
    let path = path.strip_prefix("repos/").unwrap_or(path);
    let delimiters = ["/-/", "/issues/", "/pull/", "/pulls/", "/discussions/", "/merge_requests/"];
    delimiters.iter().find_map(|delimiter| path.split_once(delimiter)).map_or("", |(repository, _)| repository)
}
