//! Reads Telegram messages from the Bot API and from Telegram Desktop exports.

use std::ops::Range;

use chrono::DateTime;
use clearwell_types::{Label, SpanRole, Text, is_blank, parse_date, resolve_link};

use super::{parse_attachment, set_author, set_message_identifiers};
use crate::document::Document;
use crate::source::entry::Attachment;
use crate::source::json::Json;

pub(super) fn read_message(message: &Json) -> Document {
    let mut document = Document::default();
    let body = match message.get_first_set(&["text", "caption", "query"]) {
        Json::Array(segments) => render_segments(segments, &mut document),
        text => render_entities(
            text.as_str(),
            message.get_first_set(&["entities", "caption_entities"]).as_array(),
            &mut document,
        ),
    };
    document.add_part(body);
    let mut files = Vec::new();
    for (name, member) in message.as_object() {
        match name.as_ref() {
            "poll" => {
                document.add_field("question", member["question"].as_str());
                let options = member.get_first_set(&["options", "answers"]).as_array();
                document.add_list("options", options.iter().map(|option| Text::from_plain(option["text"].as_str())));
                document.report.append_hidden_text(member["explanation"].as_str());
            }
            "reply_markup" => {
                let buttons = member["inline_keyboard"].as_array().iter().flat_map(Json::as_array);
                document.add_list("buttons", buttons.map(render_button));
            }
            "quote" => document.add_field("quote", member["text"].as_str()),
            "venue" => document.add_field("venue", &[member["title"].as_str(), member["address"].as_str()].join(", ")),
            "contact" => {
                document.add_field("contact", &[&get_display_name(member), member["phone_number"].as_str()].join(", "))
            }
            "sticker" => document.add_field("sticker", member["emoji"].as_str()),
            "new_chat_title" => document.add_field("title", member.as_str()),
            "forward_origin" => {
                let origin = member.get_first_set(&["sender_user", "sender_chat", "chat", "sender_user_name"]);
                document.add_field("forwarded_from", &get_display_name(origin));
            }
            "forwarded_from" => document.add_field("forwarded_from", member.as_str()),
            "document" | "audio" | "video" | "voice" | "video_note" => files.push(parse_attachment(member)),
            "photo" => files.push(Attachment { media_type: "image/jpeg", ..Attachment::default() }.into()),
            _ => {}
        }
    }
    files.extend(message["file"].is_set().then(|| parse_attachment(message)));
    document.add_attachments(files);
    set_author(&mut document, &get_display_name(message.get_first_set(&["from", "sender_chat", "actor"])));
    let id = message.get_first_set(&["message_id", "id"]).to_id_string();
    set_message_identifiers(
        &mut document,
        &message["chat"]["id"].to_id_string(),
        &id,
        &message["message_thread_id"].to_id_string(),
    );
    let seconds = message["date"].as_integer().or_else(|| message["date_unixtime"].as_str().parse().ok());
    document.set_date(
        seconds
            .map_or_else(|| parse_date(message["date"].as_str()), |timestamp| DateTime::from_timestamp(timestamp, 0)),
    );
    if message.get_first_set(&["edit_date", "edited"]).is_set() {
        document.identifiers.set("action", "edited");
    }
    document
}

/// Returns the display name of `sender`, a user or a chat.
fn get_display_name(sender: &Json) -> String {
    match sender["first_name"].as_str() {
        "" => sender.get_first_set(&["title", "username"]).or(sender).as_str().to_owned(),
        first_name => [first_name, sender["last_name"].as_str()].join(" "),
    }
}

fn render_button(button: &Json) -> Text {
    let mut text = Text::default();
    if button["text"].is_set() {
        text.push_link(button["text"].as_str(), button["url"].as_str());
    }
    text
}

/// Renders formatted text from an export, which is an array of strings and entities.
fn render_segments(segments: &[Json], document: &mut Document) -> Text {
    let mut output = Text::default();
    for segment in segments {
        let (mut content, segment_text) = (Text::default(), segment["text"].or(segment).as_str());
        match segment["href"].as_str() {
            "" => content.push_str(segment_text),
            target if is_blank(segment_text) => document.report_hidden_text("link-target", target),
            target => content.push_link(segment_text, target),
        }
        if mark_entity(segment, 0..content.len(), &mut content, document) {
            output.append_collapsed(" ", content);
        } else {
            output.append(content);
        }
    }
    output
}

/// Applies `entities` to `raw_text`. Their offsets and lengths are in UTF-16 code units.
fn render_entities(raw_text: &str, entities: &[Json], document: &mut Document) -> Text {
    let mut text = Text::from_plain(raw_text);
    if entities.is_empty() {
        return text;
    }
    let byte_offsets: Vec<u32> = raw_text
        .char_indices()
        .flat_map(|(byte_offset, c)| std::iter::repeat_n(byte_offset as u32, c.len_utf16()))
        .collect();
    let to_byte_offset = |utf16_offset: i64| {
        byte_offsets.get(utf16_offset.max(0) as usize).map_or(raw_text.len(), |&byte_offset| byte_offset as usize)
    };
    let (mut links, mut collapsed_offsets) = (Vec::new(), Vec::new());
    for entity in entities {
        let (start, length) = (entity["offset"].as_integer().unwrap_or(0), entity["length"].as_integer().unwrap_or(0));
        let range = to_byte_offset(start)..to_byte_offset(start.saturating_add(length.max(0)));
        if entity["url"].is_set() {
            links.push((range.clone(), entity["url"].as_str()));
        }
        if mark_entity(entity, range.clone(), &mut text, document) {
            collapsed_offsets.push(range.start);
        }
    }
    links.sort_by_key(|(range, _)| range.end);
    // Each insertion has its offset, its text, and whether it is a link target.
    let (mut insertions, mut previous_end) = (Vec::new(), 0);
    for (range, target) in links {
        let link_text = &raw_text[range.start.max(previous_end)..range.end];
        previous_end = range.end;
        match resolve_link(target, None).filter(|_| !is_blank(link_text)) {
            Some(target) => insertions.push((range.end, format!(" ({})", &*target), true)),
            None => document.report_hidden_text("link-target", target),
        }
    }
    collapsed_offsets.sort_unstable();
    collapsed_offsets.dedup();
    insertions
        .extend(collapsed_offsets.into_iter().map(|offset| (offset, format!("{} ", Text::COLLAPSED_MARKER), false)));
    insertions.sort_by_key(|(offset, ..)| *offset);
    text.replace(insertions.iter().map(|(offset, insertion, _)| (*offset..*offset, insertion)));
    let mut inserted_length = 0;
    for (offset, insertion, is_link_target) in insertions {
        let range = offset + inserted_length..offset + inserted_length + insertion.len();
        inserted_length += insertion.len();
        if is_link_target {
            text.mark_span(range.start + " (".len()..range.end - ")".len(), SpanRole::LinkTarget);
            text.mark_span(range, SpanRole::Concealed);
        }
    }
    text
}

/// Marks the span of `entity`, and returns whether a user must reveal its text.
fn mark_entity(entity: &Json, range: Range<usize>, text: &mut Text, document: &mut Document) -> bool {
    match entity["type"].as_str() {
        _ if range.is_empty() => {}
        "code" | "pre" => text.mark_span(range, SpanRole::Code),
        // An image replaces the text.
        "custom_emoji" if emojis::get(&text[range.clone()]).is_none() => {
            text.mark_concealed_span(range, SpanRole::Undisplayed)
        }
        entity_type if matches!(entity_type, "spoiler" | "expandable_blockquote") || entity["collapsed"].is_true() => {
            text.mark_span(range, SpanRole::Concealed);
            document.report.add_label(Label::COLLAPSED);
            return true;
        }
        _ => {}
    }
    false
}
