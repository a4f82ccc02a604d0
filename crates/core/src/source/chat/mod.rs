//! Reads Slack, Discord and Telegram messages from events or exports.

mod discord;
mod slack;
mod slack_members;
mod telegram;

use clearwell_types::{EstimateCause, Refusal, SpanRole, Text};

use super::entry::{self, Attachment};
use super::json::{self, Json};
use crate::detection::{has_hiding_html, mark_chat_link_targets};
use crate::document::{Document, Field};

/// Limits on identifiers, which no stage sanitizes. A 64-bit id has at most 20 digits, and a Slack id about 11 bytes.
const MAX_NUMERIC_ID_BYTES: usize = 24;
const MAX_SLACK_ID_BYTES: usize = 16;

pub(super) fn read_messages(text: &str) -> Result<Vec<Document>, Refusal> {
    if !json::is_payload(text) {
        let mut body = Text::from_plain(text);
        mark_chat_link_targets(&mut body);
        let mut document = Document::with_body(body);
        if has_hiding_html(text) {
            document.report.record_estimate(EstimateCause::GuessedContentType);
        }
        return Ok(vec![document]);
    }
    let mut documents = Vec::new();
    json::parse_values::<Json>(&json::replace_lone_surrogates(text))?
        .iter()
        .try_for_each(|value| collect_messages(value, false, &mut documents))?;
    Ok(documents)
}

/// Unwraps the envelopes in `value` and appends each message to `documents`. `is_event` means that an envelope was
/// recognized, so an event without a message, such as a reaction, is empty rather than malformed.
fn collect_messages(value: &Json, mut is_event: bool, documents: &mut Vec<Document>) -> Result<(), Refusal> {
    if value.is_array() {
        return value.as_array().iter().try_for_each(|item| collect_messages(item, is_event, documents));
    }
    let (mut inner_payload, mut message_reader) = (None, None::<fn(&Json) -> Document>);
    for (name, member) in value.as_object() {
        match name.as_ref() {
            "event"
            | "payload"
            | "d"
            | "data"
            | "result"
            | "message"
            | "edited_message"
            | "channel_post"
            | "edited_channel_post"
            | "business_message"
            | "edited_business_message"
            | "callback_query"
            | "inline_query"
            | "view"
            | "chats"
                if member.is_object() =>
            {
                inner_payload = Some(member);
            }
            "messages" | "result" | "matches" | "list" if member.is_array() => inner_payload = Some(member),
            "messages" if member.is_object() => inner_payload = Some(member),
            "message_id" | "text_entities" | "date_unixtime" | "chat" | "query" => {
                message_reader = Some(telegram::read_message)
            }
            "content" | "embeds" => message_reader = Some(discord::read_message),
            "text" | "blocks" | "attachments" | "files" | "elements" | "block_id" => {
                message_reader = message_reader.or(Some(slack::read_message))
            }
            "type" | "update_id" | "op" | "ok" => is_event = true,
            _ => {}
        }
    }
    match (inner_payload, message_reader) {
        // A Slack edit event has `channel` in the envelope, not in the message.
        (Some(inner_payload), _) if inner_payload["ts"].is_set() && value["subtype"].is_set() => {
            let mut document = slack::read_message(inner_payload);
            set_message_identifiers(
                &mut document,
                value["channel"].as_str(),
                inner_payload["ts"].as_str(),
                inner_payload["thread_ts"].as_str(),
            );
            entry::push_entry(documents, document)
        }
        (Some(inner_payload), _) => collect_messages(inner_payload, true, documents),
        (None, Some(message_reader)) => entry::push_entry(documents, message_reader(value)),
        (None, None) if is_event => entry::push_entry(documents, Document::default()),
        (None, None) => Err(Refusal::Malformed { expected: "Slack, Discord or Telegram JSON" }),
    }
}

/// Marks backtick-delimited spans of `text` as code.
fn mark_code_spans(text: &mut Text) {
    let mut offset = 0;
    while let Some(relative_offset) = memchr::memchr(b'`', &text.as_bytes()[offset..]) {
        let start = offset + relative_offset;
        let fence = if text[start..].starts_with("```") { "```" } else { "`" };
        offset = start + fence.len();
        if let Some(length) = text[offset..].find(fence) {
            offset += length + fence.len();
            text.mark_span(start..offset, SpanRole::Code);
        }
    }
}

/// Returns a predicate that tests whether an offset is outside the code spans that `text` has now.
fn build_prose_predicate(text: &Text) -> impl Fn(usize) -> bool + use<> {
    let code_ranges = text.get_ranges(SpanRole::Code);
    move |offset| {
        code_ranges
            .get(code_ranges.partition_point(|range| range.end <= offset))
            .is_none_or(|range| range.start > offset)
    }
}

/// Converts a Slack, Discord or Telegram file object to an attachment field.
fn parse_attachment(file: &Json) -> Field {
    Attachment {
        name: file.get_first_set(&["filename", "file_name", "fileName", "name", "title"]).as_str(),
        media_type: file.get_first_set(&["content_type", "mime_type", "mimetype"]).as_str(),
        byte_count: file.get_first_set(&["size", "file_size", "fileSizeBytes"]).as_integer(),
        url: None,
    }
    .into()
}

/// Adds the field `author`, unless `document` is unpopulated.
fn set_author(document: &mut Document, author: &str) {
    if !document.is_unpopulated() {
        document.add_field("author", author);
    }
}

/// Sets the identifier `name` if `id` is numeric. `-` and `.` are allowed, as in Slack timestamps.
fn set_numeric_identifier(document: &mut Document, name: &'static str, id: &str) {
    if id.len() <= MAX_NUMERIC_ID_BYTES && !id.bytes().any(|byte| byte.is_ascii_alphabetic()) {
        document.set_identifier(name, id, b".-");
    }
}

/// Sets the identifiers `channel`, `message` and `thread`. `channel_id` and `message_id` also form the document's
/// identity, which is stable across deliveries.
fn set_message_identifiers(document: &mut Document, channel_id: &str, message_id: &str, thread_id: &str) {
    let is_slack_id = channel_id.len() <= MAX_SLACK_ID_BYTES
        && channel_id.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
    match is_slack_id {
        true => document.set_identifier("channel", channel_id, b""),
        false => set_numeric_identifier(document, "channel", channel_id),
    }
    set_numeric_identifier(document, "message", message_id);
    set_numeric_identifier(document, "thread", thread_id);
    if !channel_id.is_empty() && !message_id.is_empty() {
        document.identity = Some([channel_id, message_id].join(" "));
    }
}
