//! Reads Slack messages: mrkdwn, Block Kit and legacy attachments.

use std::sync::LazyLock;

use chrono::DateTime;
use clearwell_types::{EstimateCause, Label, SpanRole, Text};
use regex::Regex;

use super::slack_members::{ATTACHMENT_MEMBERS, FIELD_MEMBERS, GENERIC_MEMBERS, HIDDEN_MEMBERS, get_displayed_members};
use super::{build_prose_predicate, mark_code_spans, parse_attachment, set_author, set_message_identifiers};
use crate::document::Document;
use crate::source::json::Json;

const MAX_NAME_BYTES: usize = 80;
/// Slack collapses the text of an attachment behind "Show more" if it has this many characters or line breaks.
/// <https://docs.slack.dev/legacy/legacy-messaging/legacy-secondary-message-attachments>
const MIN_COLLAPSED_CHARACTERS: usize = 700;
const MIN_COLLAPSED_LINE_BREAKS: usize = 5;

pub(super) fn read_message(message: &Json) -> Document {
    let mut document = Document::default();
    let mut writer = BlockWriter { output: Text::default(), document: &mut document };
    let (text, blocks) = (&message["text"], message["blocks"].as_array());
    if !blocks.is_empty() {
        blocks.iter().for_each(|block| writer.write_block(block));
    } else if text.is_object() || message.get_first_set(&["elements", "block_id"]).is_set() {
        writer.write_block(message);
    } else {
        writer.write_mrkdwn(text.as_str());
    }
    for attachment in message["attachments"].as_array() {
        writer.output.ensure_newline();
        writer.write_attachment(attachment);
    }
    let body = writer.output.into_trimmed();
    document.add_part(body);
    // If there are `blocks`, `text` is only the notification fallback. Slack's editor sends both with the same content.
    if !blocks.is_empty() {
        let mut writer = BlockWriter { output: Text::default(), document: &mut document };
        writer.write_mrkdwn(text.as_str());
        let fallback = writer.output;
        document.report_unused_alternative("fallback-text", &fallback, 0);
    }
    document.add_attachments(message["files"].as_array().iter().map(parse_attachment).collect());
    let profile = message["user_profile"].get_first_set(&["display_name", "real_name"]);
    set_author(&mut document, profile.or(message.get_first_set(&["username", "user_name", "user", "bot_id"])).as_str());

    let timestamp = message["ts"].as_str();
    set_message_identifiers(&mut document, message["channel"].as_str(), timestamp, message["thread_ts"].as_str());
    let seconds = timestamp.split('.').next().and_then(|seconds| seconds.parse().ok());
    document.set_date(seconds.and_then(|seconds| DateTime::from_timestamp(seconds, 0)));
    if message["edited"].is_object() {
        document.identifiers.set("action", "edited");
    }
    document
}

struct BlockWriter<'a> {
    output: Text,
    document: &'a mut Document,
}

impl BlockWriter<'_> {
    fn write_attachment(&mut self, attachment: &Json) {
        // A shared message has its blocks here, and its notification fallback in `text`.
        let shared_blocks =
            attachment["message_blocks"].as_array().first().map(|shared_message| &shared_message["message"]["blocks"]);
        for &name in ATTACHMENT_MEMBERS {
            match (name, shared_blocks.filter(|blocks| !blocks.as_array().is_empty())) {
                ("text", Some(blocks)) => self.write_block(blocks),
                ("text", None) => self.write_collapsible_text(attachment["text"].as_str()),
                ("fields", _) => {
                    attachment[name].as_array().iter().for_each(|field| self.write_members(field, FIELD_MEMBERS))
                }
                _ => self.write_member(attachment, name),
            }
        }
        self.report_hidden_members(attachment, ATTACHMENT_MEMBERS);
    }

    /// Writes the `mrkdwn` of an attachment, and marks the lines that Slack collapses.
    fn write_collapsible_text(&mut self, mrkdwn: &str) {
        let mut writer = BlockWriter { output: Text::default(), document: self.document };
        writer.write_mrkdwn(mrkdwn);
        let mut text = writer.output.into_trimmed();
        let line_limit = text.match_indices('\n').nth(MIN_COLLAPSED_LINE_BREAKS - 1).map(|(offset, _)| offset + 1);
        let character_limit = text.char_indices().nth(MIN_COLLAPSED_CHARACTERS).map(|(offset, _)| offset);
        if let Some(limit) = line_limit.into_iter().chain(character_limit).min() {
            // The marker must not split a line or a code block.
            let line_start = text[..limit].rfind('\n').map_or(0, |offset| offset + 1);
            let code_range = text.get_ranges(SpanRole::Code).into_iter().find(|range| range.contains(&line_start));
            let start = code_range.map_or(line_start, |range| range.start);
            text.mark_span(start..text.len(), SpanRole::Concealed);
            text.replace([(start..start, [Text::COLLAPSED_MARKER, "\n"].concat())]);
            self.document.report.add_label(Label::COLLAPSED);
        }
        self.output.append(text);
        self.output.ensure_newline();
    }

    /// Writes a block or an element, or an array of them.
    fn write_block(&mut self, block: &Json) {
        match (block, block["type"].as_str()) {
            (Json::String(text), _) => self.write_mrkdwn(text),
            (Json::Array(items), _) => items.iter().for_each(|item| self.write_block(item)),
            (_, "plain_text" | "raw_text") => self.output.push_str(&unescape_entities(block["text"].as_str())),
            (_, "markdown") => self.write_markdown(block["text"].as_str()),
            (_, "rich_text_section") => self.write_inline_elements(block),
            (_, "rich_text_quote") => {
                self.output.push_str("> ");
                self.write_inline_elements(block);
            }
            (_, "rich_text_preformatted") => {
                let start = self.output.len();
                self.output.push_str("```\n");
                self.write_inline_elements(block);
                self.output.push_str("\n```");
                self.output.mark_span(start..self.output.len(), SpanRole::Code);
            }
            (_, "rich_text_list") => {
                for (index, item) in block["elements"].as_array().iter().enumerate() {
                    let number = (block["style"].as_str() == "ordered").then(|| format!("{}. ", index + 1));
                    self.output.push_str(number.as_deref().unwrap_or("- "));
                    self.write_block(item);
                }
            }
            (Json::Object(_), block_type) if let Some(names) = get_displayed_members(block_type) => {
                self.write_members(block, names)
            }
            (Json::Object(_), _) => {
                let start = self.output.len();
                self.write_members(block, GENERIC_MEMBERS);
                if self.output.len() != start {
                    self.document.report.record_estimate(EstimateCause::Viewer);
                }
            }
            _ => {}
        }
        self.output.ensure_newline();
    }

    /// Writes the members of `block` that are in `displayed_names`, and reports its other text as hidden.
    fn write_members(&mut self, block: &Json, displayed_names: &[&str]) {
        displayed_names.iter().for_each(|name| self.write_member(block, name));
        self.report_hidden_members(block, displayed_names);
    }

    fn write_member(&mut self, block: &Json, name: &str) {
        let member = &block[name];
        let target = if name == "title" { &block["title_link"] } else { &block["url"] };
        if matches!(name, "title" | "text") && target.is_set() && member.is_set() {
            match member["text"].or(member).as_str() {
                "" => self.document.report_hidden_text("link-target", target.as_str()),
                label => self.output.push_link(&unescape_entities(label), target.as_str()),
            }
            self.output.ensure_newline();
        } else if name == "rows" {
            self.write_rows(member);
        } else if member.is_set() {
            self.write_block(member);
        }
    }

    fn write_rows(&mut self, rows: &Json) {
        for row in rows.as_array() {
            for cell in row.as_array() {
                let mut writer = BlockWriter { output: Text::from_plain("| "), document: self.document };
                writer.write_block(cell);
                self.output.append(writer.output.into_trimmed());
                self.output.push_str(" ");
            }
            self.output.push_str("|\n");
        }
    }

    fn report_hidden_members(&mut self, block: &Json, displayed_names: &[&str]) {
        for (name, member) in block.as_object().iter().filter(|(name, _)| !displayed_names.contains(&&**name)) {
            if HIDDEN_MEMBERS.contains(&&**name) {
                member.for_each_string(&mut |text| self.document.report.append_hidden_text(text));
            } else if GENERIC_MEMBERS.contains(&&**name) || name == "value" && !block["type"].is_set() {
                member.for_each_string(&mut |text| self.document.report_hidden_text("undisplayed-text", text));
            }
        }
        self.document.report_hidden_text("alt-text", block["alt_text"].as_str());
        if block["fallback"].is_set() {
            self.document.report.record_hidden_text("fallback-text", block["fallback"].as_str());
        }
    }

    fn write_inline_elements(&mut self, section: &Json) {
        for element in section["elements"].as_array() {
            let get_string = |name: &str| element[name].as_str();
            match get_string("type") {
                "link" => self.output.push_link(get_string("text"), get_string("url")),
                "user" => self.write_identifier("<@", get_string("user_id"), ">"),
                "usergroup" => self.write_identifier("<@", get_string("usergroup_id"), ">"),
                "channel" => self.write_identifier("<#", get_string("channel_id"), ">"),
                "broadcast" => self.write_identifier("@", get_string("range"), ""),
                "emoji" if is_standard_emoji(get_string("name")) => {
                    self.output.push_str(&format!(":{}:", get_string("name")))
                }
                "emoji" => self.output.push_undisplayed(&format!(":{}:", get_string("name"))),
                "date" => self.write_date(element["timestamp"].as_integer(), get_string("fallback")),
                "text" if element["style"]["code"].is_true() => {
                    self.output.push_with_role(&format!("`{}`", get_string("text")), SpanRole::Code)
                }
                "text" => self.output.push_str(get_string("text")),
                _ => self.output.push_undisplayed(get_string("text")),
            }
        }
    }

    /// Writes `id` between `prefix` and `suffix`. Slack displays a name instead, so anything but an id is undisplayed text.
    fn write_identifier(&mut self, prefix: &str, id: &str, suffix: &str) {
        static ID_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new("^(?:[A-Z][A-Z]?[0-9][0-9A-Z]{0,10}|here|channel|everyone)$").expect("a valid pattern")
        });
        self.output.push_str(prefix);
        match ID_PATTERN.is_match(id) {
            true => self.output.push_str(id),
            false => self.output.push_undisplayed(id),
        }
        self.output.push_str(suffix);
    }

    /// Writes the Unix timestamp `seconds` as a date. Slack does the same, so `fallback` is never visible.
    fn write_date(&mut self, seconds: Option<i64>, fallback: &str) {
        self.document.report.append_hidden_text(fallback);
        if let Some(date) = seconds.and_then(|seconds| DateTime::from_timestamp(seconds, 0)) {
            self.output.push_str(&date.to_string());
        }
    }

    /// Adds standard Markdown as a separate part, so that the `visible` stage processes it.
    fn write_markdown(&mut self, text: &str) {
        self.document.add_part(std::mem::take(&mut self.output).into_trimmed());
        self.document.add_part(Text::new(text, clearwell_types::Markup::Markdown));
    }

    fn write_mrkdwn(&mut self, mut text: &str) {
        let preceding_output = std::mem::take(&mut self.output);
        while let Some((prefix, remainder)) = text.split_once('>') {
            text = remainder;
            let Some((prefix, sequence)) = prefix.rsplit_once('<') else {
                self.output.push_str(&unescape_entities(prefix));
                self.output.push_str(">");
                continue;
            };
            self.output.push_str(&unescape_entities(prefix));
            self.write_control_sequence(sequence);
        }
        self.output.push_str(&unescape_entities(text));
        mark_code_spans(&mut self.output);
        mark_custom_emoji(&mut self.output);
        if !preceding_output.is_empty() {
            let converted_text = std::mem::replace(&mut self.output, preceding_output);
            self.output.append(converted_text);
        }
    }

    /// Writes a mention. Slack renders the current name of `target` and ignores `label`, so `label` is kept only if it
    /// has the syntax of a name, and is marked as concealed.
    fn write_mention(&mut self, target: &str, label: &str) {
        let name = label.trim_start_matches(['@', '#']);
        let is_name = name.len() <= MAX_NAME_BYTES
            && name.chars().all(|c| c.is_alphanumeric() && !c.is_uppercase() || "-_.".contains(c));
        let id = target.strip_prefix("!subteam^").unwrap_or(&target[1..]);
        if matches!(target, "!here" | "!channel" | "!everyone") {
            self.output.push_str(&format!("@{id}"));
        } else if is_name && !name.is_empty() {
            self.output.push_str(if target.starts_with('#') { "#" } else { "@" });
            self.output.push_undisplayed(name);
            return self.write_identifier(" (", id, ")");
        } else {
            self.write_identifier(&format!("<{}", &target[..target.len() - id.len()]), id, ">");
        }
        if !label.is_empty() {
            self.document.report.append_hidden_text(label);
        }
    }

    /// Writes `sequence`, the text between angle brackets: a link, a mention or a date.
    fn write_control_sequence(&mut self, sequence: &str) {
        let (target, label) = sequence.split_once('|').unwrap_or((sequence, ""));
        let has_scheme = target.split_once(':').is_some_and(|(scheme, remainder)| {
            scheme.starts_with(|c: char| c.is_ascii_alphabetic())
                && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
                && !remainder.starts_with([':', ' '])
        });
        if let Some(date) = target.strip_prefix("!date^") {
            self.write_date(date.split('^').next().and_then(|seconds| seconds.parse().ok()), label);
        } else if target.starts_with(['@', '#', '!']) && !target.contains(' ') {
            self.write_mention(target, label);
        } else if has_scheme && !label.is_empty() {
            self.document.report.append_hidden_text(target);
            self.output.push_link(&unescape_entities(label), &unescape_entities(target));
        } else if has_scheme {
            self.output.push_str(&unescape_entities(target));
        } else {
            self.output.push_str(&format!("<{}>", unescape_entities(sequence)));
        }
    }
}

fn is_standard_emoji(name: &str) -> bool {
    emojis::get_by_shortcode(name).is_some()
}

/// Marks the names of custom emoji in `text` as undisplayed, because Slack replaces them with images.
fn mark_custom_emoji(text: &mut Text) {
    static EMOJI_PATTERN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r":[\w+'-]+:").expect("a valid pattern"));
    if !text.contains(':') {
        return;
    }
    let is_prose = build_prose_predicate(text);
    let is_custom_emoji = |range: &std::ops::Range<usize>| {
        is_prose(range.start)
            && !text[..range.start].ends_with(|c: char| c.is_ascii_alphanumeric())
            && !is_standard_emoji(text[range.clone()].trim_matches(':'))
    };
    let ranges: Vec<_> = EMOJI_PATTERN.find_iter(text).map(|emoji| emoji.range()).filter(is_custom_emoji).collect();
    ranges.into_iter().for_each(|range| text.mark_span(range, SpanRole::Undisplayed));
}

/// Decodes `&lt;`, `&gt;` and `&amp;`, the only entities that Slack uses.
fn unescape_entities(text: &str) -> std::borrow::Cow<'_, str> {
    match text.contains('&') {
        true => text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&").into(),
        false => text.into(),
    }
}
