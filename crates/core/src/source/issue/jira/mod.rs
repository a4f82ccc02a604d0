//! Reads Jira payloads. Bodies are wiki markup or, since API version 3, Atlassian Document Format trees.

mod tree;
mod wiki;

use clearwell_types::{Refusal, Text, parse_date};
use color::{AlphaColor, Srgb};

use super::set_action;
use crate::document::Document;
use crate::markdown::MAX_LEGIBLE_LUMINANCE;
use crate::source::entry;
use crate::source::entry::Attachment;
use crate::source::json::Json;

/// The text and background colors that apply if the author sets none.
const DEFAULT_TEXT_COLOR: &str = "#172b4d";
const DEFAULT_BACKGROUND_COLOR: &str = "white";
/// Text is legible if at least one sRGB channel, in `0.0..=1.0`, differs from the background by this much.
const MIN_CHANNEL_DIFFERENCE: f32 = 0.15;
/// No stage sanitizes identifiers, so a project key must be too short for a sentence.
const MAX_PROJECT_KEY_BYTES: usize = 32;

/// Appends one document for the event or issue in `payload`, and one for each comment embedded in an API response.
pub(super) fn collect_documents(payload: &Json, documents: &mut Vec<Document>) -> Result<(), Refusal> {
    let issue = payload["issue"].or(payload);
    let comment = if payload["body"].is_set() { payload } else { &payload["comment"] };
    entry::push_entry(documents, build_document(payload, issue, comment))?;
    let comments = payload["fields"]["comment"]["comments"].as_array();
    comments.iter().try_for_each(|comment| entry::push_entry(documents, build_document(&Json::Null, issue, comment)))
}

fn build_document(event: &Json, issue: &Json, comment: &Json) -> Document {
    let fields = &issue["fields"];
    let comment_or_fields = comment.or(fields);
    let mut document = Document::default();
    let mut body = Text::default();
    match comment_or_fields.get_first_set(&["body", "description"]) {
        Json::String(markup) => body = wiki::sanitize_markup(markup, &mut document),
        node => tree::write_node(node, DEFAULT_BACKGROUND_COLOR, &mut body, &mut document),
    }
    document.add_part(body.into_trimmed());
    // Embedded comments do not repeat the issue's fields, whose size is unbounded.
    if event.is_set() {
        document.add_field("title", fields["summary"].as_str());
        document.add_field("state", fields["status"]["name"].as_str());
        document.add_field("type", fields["issuetype"]["name"].as_str());
        document.add_field("priority", fields["priority"]["name"].as_str());
        document.add_list("labels", fields["labels"].as_array().iter().map(|label| Text::from_plain(label.as_str())));
    }
    document.add_field(
        "author",
        comment_or_fields
            .get_first_set(&["author", "reporter", "creator"])
            .get_first_set(&["displayName", "name"])
            .as_str(),
    );
    let files = comment_or_fields["attachment"].as_array().iter().map(|file| {
        let (name, media_type) = (file["filename"].as_str(), file["mimeType"].as_str());
        Attachment { name, media_type, byte_count: file["size"].as_integer(), url: None }.into()
    });
    document.add_attachments(files.collect());

    if let Some((project, number)) =
        issue["key"].as_str().rsplit_once('-').filter(|(project, _)| project.len() <= MAX_PROJECT_KEY_BYTES)
        && let Ok(number) = number.parse::<u32>()
    {
        document.set_identifier("repository", project, b"_");
        document.identifiers.set("number", number);
    }
    set_action(&mut document, event["webhookEvent"].as_str().trim_start_matches("jira:"));
    document.set_date(parse_date(comment_or_fields["created"].as_str()));
    document.add_date_field();
    document
}

/// Whether text in `color` is indistinguishable from `background`. An invalid `background` is treated as the default.
fn is_illegible(color: &str, background: &str) -> bool {
    let (Some(color), Some(default_background)) = (parse_color(color), parse_color(DEFAULT_BACKGROUND_COLOR)) else {
        return false;
    };
    let background = parse_color(background).unwrap_or(default_background);
    let backdrop = default_background.discard_alpha().lerp_rect(background.discard_alpha(), background.split().1);
    let (opaque_color, alpha) = color.split();
    [opaque_color, backdrop].iter().all(|color| color.relative_luminance() > MAX_LEGIBLE_LUMINANCE)
        || (opaque_color - backdrop)
            .components
            .iter()
            .all(|difference| difference.abs() * alpha < MIN_CHANNEL_DIFFERENCE)
}

fn parse_color(css: &str) -> Option<AlphaColor<Srgb>> {
    color::parse_color(css.trim()).ok().map(|color| color.to_alpha_color())
}
