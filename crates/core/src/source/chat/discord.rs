//! Reads Discord messages: content, embeds, components, polls and forwarded messages. Discord's Markdown has no HTML.

use std::sync::LazyLock;

use clearwell_types::{Label, SpanRole, Text, parse_date, sanitize_link_target};
use regex::Regex;

use super::{build_prose_predicate, mark_code_spans, parse_attachment, set_author, set_message_identifiers};
use crate::document::Document;
use crate::render::find_code_language;
use crate::source::json::Json;

pub(super) fn read_message(message: &Json) -> Document {
    let mut document = Document::default();
    let mut output = Text::default();
    write_message(message, &mut output, &mut document);
    for snapshot in message["message_snapshots"].as_array() {
        output.ensure_newline();
        output.push_str("Forwarded:\n");
        write_message(&snapshot["message"], &mut output, &mut document);
    }
    document.add_part(output.into_trimmed());
    let files = message["attachments"].as_array();
    files.iter().for_each(|file| document.report_hidden_text("alt-text", file["description"].as_str()));
    document.add_attachments(files.iter().map(parse_attachment).collect());
    let author = &message["author"];
    set_author(&mut document, author.get_first_set(&["username", "name", "global_name"]).or(author).as_str());
    set_message_identifiers(&mut document, &message["channel_id"].to_id_string(), &message["id"].to_id_string(), "");
    document.set_date(parse_date(message["timestamp"].as_str()));
    if message["edited_timestamp"].is_set() {
        document.identifiers.set("action", "edited");
    }
    document
}

fn write_message(message: &Json, output: &mut Text, document: &mut Document) {
    /// The message flag that hides embeds.
    const SUPPRESS_EMBEDS: i64 = 1 << 2;
    write_line(message["content"].as_str(), output, document);
    if message["flags"].as_integer().is_some_and(|flags| flags & SUPPRESS_EMBEDS != 0) {
        message["embeds"].for_each_string(&mut |text| document.report_hidden_text("suppressed-embed", text));
    } else {
        message["embeds"].as_array().iter().for_each(|embed| write_embed(embed, output, document));
    }
    write_components(&message["components"], output, document);
    let poll = &message["poll"];
    write_line(poll["question"]["text"].as_str(), output, document);
    poll["answers"]
        .as_array()
        .iter()
        .for_each(|answer| write_line(answer["poll_media"]["text"].as_str(), output, document));
}

fn write_embed(embed: &Json, output: &mut Text, document: &mut Document) {
    write_line(embed["author"]["name"].as_str(), output, document);
    write_link(&embed["title"], &embed["url"], output, document);
    write_line(embed["description"].as_str(), output, document);
    for field in embed["fields"].as_array() {
        write_line(&format!("{}: {}", field["name"].as_str(), field["value"].as_str()), output, document);
    }
    write_line(embed["footer"]["text"].as_str(), output, document);
}

fn write_components(components: &Json, output: &mut Text, document: &mut Document) {
    for component in components.as_array().iter().flat_map(|component| [component, &component["accessory"]]) {
        let mut content = Text::default();
        write_component(component, &mut content, document);
        if content.is_empty() {
            continue;
        }
        output.ensure_newline();
        if component["spoiler"].is_true() {
            output.append_collapsed("\n", content);
            document.report.add_label(Label::COLLAPSED);
        } else {
            output.append(content);
        }
    }
}

/// Writes the members that Discord displays for the type of `component`.
/// <https://discord.com/developers/docs/components/reference#component-object-component-types>
fn write_component(component: &Json, output: &mut Text, document: &mut Document) {
    const ACTION_ROW: i64 = 1;
    const BUTTON: i64 = 2;
    const STRING_SELECT: i64 = 3;
    const CHANNEL_SELECT: i64 = 8;
    const SECTION: i64 = 9;
    const TEXT_DISPLAY: i64 = 10;
    const CONTAINER: i64 = 17;
    let displayed_name = match component["type"].as_integer() {
        Some(ACTION_ROW | SECTION | CONTAINER) => "components",
        Some(BUTTON) => "label",
        Some(STRING_SELECT..=CHANNEL_SELECT) => "placeholder",
        Some(TEXT_DISPLAY) => "content",
        _ => "",
    };
    for name in ["content", "placeholder", "label", "components"] {
        match name {
            _ if name != displayed_name => {
                component[name].for_each_string(&mut |text| document.report_hidden_text("undisplayed-text", text))
            }
            "components" => write_components(&component[name], output, document),
            "label" => write_link(&component[name], &component["url"], output, document),
            _ => write_line(component[name].as_str(), output, document),
        }
    }
    component["options"].for_each_string(&mut |text| document.report.append_hidden_text(text));
}

fn write_link(label: &Json, target: &Json, output: &mut Text, document: &mut Document) {
    if label.is_set() && target.is_set() {
        output.ensure_newline();
        output.push_link(label.as_str(), target.as_str());
    } else {
        write_line(label.as_str(), output, document);
    }
}

fn write_line(markdown: &str, output: &mut Text, document: &mut Document) {
    if markdown.is_empty() {
        return;
    }
    let mut text = Text::from_plain(markdown);
    mark_code_spans(&mut text);
    if memchr::memchr2(b'<', b'`', markdown.as_bytes()).is_some() {
        mark_undisplayed_names(markdown, &mut text);
    }
    if memchr::memchr2(b']', b'|', markdown.as_bytes()).is_some() {
        process_spoilers_and_links(markdown, &mut text, document);
    }
    if output.is_empty() {
        *output = text;
    } else {
        output.ensure_newline();
        output.append(text);
    }
}

/// Marks the languages of code blocks and the names of custom emoji, which Discord does not display.
fn mark_undisplayed_names(markdown: &str, text: &mut Text) {
    static EMOJI_PATTERN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"<a?:(\w+):[0-9]+>").expect("a valid pattern"));
    for code_range in text.get_ranges(SpanRole::Code) {
        if let Some((language, _)) =
            markdown[code_range.clone()].strip_prefix("```").and_then(|code| code.split_once('\n'))
            && language.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_+-.#".contains(&byte))
            && find_code_language(language).is_none()
        {
            let start = code_range.start + "```".len();
            text.mark_concealed_span(start..start + language.len(), SpanRole::Undisplayed);
        }
    }
    let is_outside_code = build_prose_predicate(text);
    let names = EMOJI_PATTERN.captures_iter(markdown).filter_map(|emoji| emoji.get(1));
    for name in names.filter(|name| is_outside_code(name.start())) {
        text.mark_concealed_span(name.range(), SpanRole::Undisplayed);
    }
}

/// Marks spoilers and masked link targets as concealed, and removes link titles.
fn process_spoilers_and_links(markdown: &str, text: &mut Text, document: &mut Document) {
    static MASKED_LINK_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        // Discord allows white space inside a target's parentheses, and any quotation marks around and inside a title.
        let target = r"(?i:https?://|mailto:)(?:\([^)]*\)|[^\s()])*?";
        let title = r#"\s+(?:"[^"]*"|'[^']*'|["'](?:[^\]]|\][^(])*?["'])"#;
        Regex::new(&format!(r"(?:(!?)\[[^\[\]]*)?\]\(\s*<?({target})>?({title})?\s*\)")).expect("a valid pattern")
    });
    let is_outside_code = build_prose_predicate(text);
    let mut spoiler_delimiters =
        markdown.match_indices("||").map(|(offset, _)| offset).filter(|&offset| is_outside_code(offset));
    while let (Some(start), Some(end)) = (spoiler_delimiters.next(), spoiler_delimiters.next()) {
        text.mark_span(start..end + 2, SpanRole::Concealed);
        document.report.add_label(Label::COLLAPSED);
    }
    let mut edits = Vec::new();
    for link in MASKED_LINK_PATTERN.captures_iter(markdown) {
        if !is_outside_code(link.get_match().end() - 1) {
            // Discord pairs escaped and repeated backticks differently, so the link may be outside the code.
            let start = link.get(2).map_or(link.get_match().start(), |target| target.start());
            text.mark_span(start..link.get_match().end(), SpanRole::ViewerDependent);
            continue;
        }
        // Discord does not render image syntax, but the client that displays the agent's response might.
        edits.extend(
            link.get(1)
                .filter(|image_marker| !image_marker.is_empty())
                .map(|image_marker| (image_marker.range(), "! ")),
        );
        if let Some(target) = link.get(2) {
            text.mark_concealed_span(target.range(), SpanRole::LinkTarget);
            if sanitize_link_target(target.as_str()).is_none() {
                document.report_hidden_text("link-target", target.as_str());
                edits.push((target.range(), ""));
            }
        }
        if let Some(title) = link.get(3) {
            document.report_hidden_text("link-title", title.as_str());
            edits.push((title.range(), ""));
        }
    }
    text.replace(edits);
}
