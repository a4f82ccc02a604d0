//! Reads RFC 5322 messages. The parts that a mail client displays become the body; the others are listed as
//! attachments.

pub(crate) mod mbox;
mod mime;
#[cfg(test)]
mod tests;
mod transfer_encoding;

use std::borrow::Cow;

use clearwell_types::{EstimateCause, HtmlViewer, Markup, Refusal, SpanRole, Text, parse_date};
use encoding_rs::Encoding;
use mail_parser::{Header, HeaderForm, HeaderName, HeaderValue, Mailbox};
use mbox::Mbox;
use mime::{Entity, MultipartBody, decode_header_value};

use super::charset::detect_encoding;
use super::entry::{self, Attachment, MAX_DISPLAYED_FIELD_BYTES};
use crate::detection::{has_hiding_html, reject_binary_content};
use crate::document::{Document, Field, Part};
use crate::record::{Content, Item};

/// Limits on MIME nesting depth and total part count. Legitimate mail is far below both.
const MAX_DEPTH: usize = 32;
const MAX_PART_COUNT: usize = 2000;
/// Gmail clips a longer body.
const MAX_UNCLIPPED_BYTES: usize = 102_000;

/// The headers that a client displays, as (header, field name, label in a forwarded message).
const DISPLAYED_HEADERS: [(HeaderName, &str, &str); 5] = [
    (HeaderName::Subject, "subject", "Subject"),
    (HeaderName::From, "from", "From"),
    (HeaderName::ReplyTo, "reply_to", "Reply-To"),
    (HeaderName::To, "to", "To"),
    (HeaderName::Cc, "cc", "Cc"),
];

pub(super) fn read_messages(item: &Item) -> Result<Vec<Document>, Refusal> {
    let raw_bytes = item.content.as_bytes();
    let decoded_text = Encoding::for_bom(raw_bytes).map(|(encoding, _)| encoding.decode(raw_bytes).0);
    let is_decoded = decoded_text.is_some() || matches!(item.content, Content::Text(_));
    let raw_bytes = decoded_text.as_deref().map_or(raw_bytes, str::as_bytes).trim_ascii_start();
    // Classic Mac OS programs use CR line endings.
    let convert_line_endings =
        || raw_bytes.iter().map(|&byte| if byte == b'\r' { b'\n' } else { byte }).collect::<Vec<_>>();
    let converted_bytes = (!raw_bytes.trim_ascii_end().contains(&b'\n')).then(convert_line_endings);
    let raw_bytes = converted_bytes.as_deref().unwrap_or(raw_bytes);
    let is_declared_mbox =
        item.content_type.as_deref().is_some_and(|content_type| content_type.starts_with("application/mbox"));
    let mut documents = Vec::new();
    let mut add_message = |message: &[u8]| {
        let message = Entity::parse(message)?;
        if documents.is_empty() && !message.get_headers().iter().any(|header| is_standard_header(&header.name())) {
            reject_binary_content(item)?;
            return Err(Refusal::Malformed { expected: "a mail message with headers" });
        }
        let mut document = MessageReader { is_decoded, ..MessageReader::default() }.read_message(&message)?;
        // A server that pipes a single message also prepends a `From ` line, so a sender could forge further messages
        // in the body.
        if !documents.is_empty() && !is_declared_mbox {
            document.headers.retain(|(name, _)| !name.eq_ignore_ascii_case("authentication-results"));
        }
        entry::push_entry(&mut documents, document)
    };
    if raw_bytes.starts_with(b"From ") && !raw_bytes["From".len()..].trim_ascii_start().starts_with(b":") {
        Mbox::new(raw_bytes).flatten().try_for_each(|message| add_message(&message))?;
    } else if !raw_bytes.is_empty() {
        add_message(raw_bytes)?;
    }
    Ok(documents)
}

#[derive(Default)]
struct MessageReader {
    document: Document,
    attachments: Vec<Field>,
    is_decoded: bool,
    part_count: usize,
    /// The number of text parts in the body, excluding blank ones.
    displayed_part_count: usize,
}

impl MessageReader {
    fn read_message(mut self, message: &Entity) -> Result<Document, Refusal> {
        self.read_part(message, 0)?;
        let mut document = self.document;
        // Some clients join the parts into one page, in which the markup of one part applies to the others.
        let can_hide_other_parts =
            |part: &Part| matches!(part, Part::Text(text) if text.markup != Markup::Plain && has_hiding_html(text));
        if self.displayed_part_count > 1 && document.parts.iter().any(can_hide_other_parts) {
            document.report.record_estimate(EstimateCause::Viewer);
        }
        for (name, field_name, _) in &DISPLAYED_HEADERS {
            document.add_field(field_name, &format_header(message, name));
        }
        document.set_date(message.get_header(&HeaderName::Date).and_then(|date| parse_date(&decode_raw_value(date))));
        document.add_date_field();
        document.add_attachments(self.attachments);
        document.identity = message
            .get_header(&HeaderName::MessageId)
            .or(message.get_header(&HeaderName::Date))
            .map(|id| decode_raw_value(id).trim().to_owned());
        let mut has_subject = false;
        for header in message.get_headers() {
            let header_name = header.name();
            let name = header_name.as_str();
            match header_name {
                // One entry per address. Display names are omitted, because they could imitate an address.
                HeaderName::From | HeaderName::ReplyTo => {
                    let addresses = iter_mailboxes(header.value());
                    document
                        .headers
                        .extend(addresses.map(|mailbox| (name.into(), mailbox.address().unwrap_or_default().into())));
                }
                HeaderName::Received => {}
                // Not decoded: an encoded word could forge an authentication result.
                HeaderName::AuthenticationResults => {
                    document.headers.push((name.into(), decode_raw_value(header).into()))
                }
                _ => {
                    let raw_value = decode_raw_value(header);
                    let value = if raw_value.contains("=?") {
                        decode_header_value(header)
                    } else {
                        raw_value.trim().to_owned()
                    };
                    let is_free_text = !is_standard_header(&header_name)
                        || matches!(header_name, HeaderName::Comments | HeaderName::Keywords)
                        || header_name == HeaderName::Subject && std::mem::replace(&mut has_subject, true);
                    if is_free_text {
                        document.report.append_hidden_text(&value);
                    }
                    document.headers.push((name.into(), value));
                }
            }
        }
        Ok(document)
    }

    fn read_part(&mut self, part: &Entity, depth: usize) -> Result<(), Refusal> {
        if depth > MAX_DEPTH {
            return Err(Refusal::TooDeep { limit: MAX_DEPTH });
        }
        let is_inline = depth == 0 || !part.is_attachment();
        let previous_part_count = self.document.parts.len();
        match part.get_media_type().unwrap_or(("text", "plain")) {
            ("multipart", subtype) => self.read_multipart(part, subtype, depth)?,
            ("message", "rfc822" | "global") => self.read_forwarded_message(part, depth)?,
            ("text", "html") if is_inline => {
                self.add_displayed_part(Text::new(
                    part.decode_text(self.is_decoded),
                    Markup::Html(HtmlViewer::MailClient),
                ));
            }
            ("text", "plain" | "") if is_inline => {
                self.add_displayed_part(Text::from_plain(part.decode_text(self.is_decoded)).into_trimmed());
            }
            ("text", "rfc822-headers") | ("message", "delivery-status" | "disposition-notification") if is_inline => {
                let report = Text::from_plain(part.decode_text(self.is_decoded)).into_trimmed();
                self.add_displayed_part(report.with_role(SpanRole::ViewerDependent));
            }
            _ => self.add_attachment(part),
        }
        if self.document.parts.len() > previous_part_count && (part.may_be_attachment() || part.has_ambiguous_headers())
        {
            self.document.report.record_estimate(EstimateCause::Viewer);
        }
        Ok(())
    }

    fn add_displayed_part(&mut self, text: Text) {
        if text.len() > MAX_UNCLIPPED_BYTES {
            self.document.report.record_estimate(EstimateCause::Viewer);
        }
        self.displayed_part_count += usize::from(!text.trim_ascii().is_empty());
        self.document.add_part(text);
    }

    fn add_attachment(&mut self, part: &Entity) {
        let (top_level_type, subtype) = part.get_media_type().unwrap_or(("text", "plain"));
        let (name, media_type) = (part.get_file_name().unwrap_or_default(), &format!("{top_level_type}/{subtype}"));
        self.attachments
            .push(Attachment { name, media_type, byte_count: Some(part.compute_body_size() as i64), url: None }.into());
    }

    fn read_multipart(&mut self, multipart: &Entity, subtype: &str, depth: usize) -> Result<(), Refusal> {
        let Some(MultipartBody { body_parts, preamble_and_epilogue, has_ambiguous_delimiter }) =
            multipart.split_multipart()
        else {
            // Clients differ on a multipart body without a boundary delimiter, and some display nothing.
            self.add_attachment(multipart);
            self.document.report.append_hidden_text(&multipart.decode_text(self.is_decoded));
            return Ok(());
        };
        self.part_count += body_parts.len();
        if self.part_count > MAX_PART_COUNT {
            return Err(Refusal::Malformed { expected: "a message of at most 2,000 parts" });
        }
        for outer_text in preamble_and_epilogue.into_iter().filter(|outer_text| !outer_text.trim_ascii().is_empty()) {
            self.document.report.record_hidden_text("mime-margin", &String::from_utf8_lossy(outer_text));
        }
        let parts = body_parts.into_iter().map(Entity::parse).collect::<Result<Vec<_>, _>>()?;
        let selected_index = match subtype {
            "alternative" => {
                let find_last_part = |predicate: fn((&str, &str)) -> bool| {
                    parts.iter().rposition(|part| predicate(part.get_media_type().unwrap_or(("text", "plain"))))
                };
                find_last_part(|media_type| matches!(media_type, ("text", "html") | ("multipart", _)))
                    .or_else(|| find_last_part(|media_type| media_type == ("text", "plain")))
            }
            "related" if !parts.is_empty() => Some(multipart.find_root_part_index(&parts)),
            _ => None,
        };
        if has_ambiguous_delimiter || has_client_dependent_selection(subtype, &parts, selected_index) {
            self.document.report.record_estimate(EstimateCause::Viewer);
        }
        let Some(selected_index) = selected_index else {
            return parts.iter().try_for_each(|part| match part.get_media_type() {
                None if subtype == "digest" => self.read_forwarded_message(part, depth + 1),
                _ => self.read_part(part, depth + 1),
            });
        };
        let part_index = self.document.parts.len();
        self.read_part(&parts[selected_index], depth + 1)?;
        let mut unused_text = String::new();
        for (_, part) in parts.iter().enumerate().filter(|(index, _)| *index != selected_index) {
            match part.get_media_type() {
                None | Some(("text", "plain" | "html") | ("multipart", _)) if !part.is_attachment() => {
                    unused_text.push_str(&part.decode_text(self.is_decoded));
                    unused_text.push_str("\n\n");
                }
                _ => self.add_attachment(part),
            }
        }
        self.document.report_unused_alternative("unused-alternative", unused_text.trim_end(), part_index);
        Ok(())
    }

    fn read_forwarded_message(&mut self, part: &Entity, depth: usize) -> Result<(), Refusal> {
        let bytes = part.decode_body();
        let message = Entity::parse(&bytes)?;
        let mut heading = Text::from_plain("---------- Forwarded message ----------");
        let header_labels = DISPLAYED_HEADERS
            .iter()
            .map(|(name, _, header_label)| (name, *header_label))
            .chain([(&HeaderName::Date, "Date")]);
        for (name, header_label) in header_labels {
            let value = format_header(&message, name);
            if !value.is_empty() {
                heading.push_str(&format!("\n{header_label}: "));
                heading.append(Text::from_plain(value).with_display_limit(MAX_DISPLAYED_FIELD_BYTES));
            }
        }
        self.document.add_part(heading);
        self.read_part(&message, depth + 1)
    }
}

/// Whether clients differ on which `parts` of a multipart entity they display. A `selected_index` of `None` selects all.
fn has_client_dependent_selection(subtype: &str, parts: &[Entity], selected_index: Option<usize>) -> bool {
    match (subtype, selected_index) {
        ("mixed" | "digest" | "report", _) => false,
        ("alternative", Some(index)) => has_competing_alternative(parts, index),
        // Some clients ignore the `start` parameter.
        ("related", Some(index)) => index > 0,
        _ => parts.iter().enumerate().any(|(index, part)| {
            (index > 0 || subtype != "signed") && !matches!(part.get_media_type(), Some(("application", _)))
        }),
    }
}

/// Whether a common client could display another of the alternative `parts` instead of the one at `selected_index`.
/// Some clients prefer the last part of any text type, some the first HTML part, and some an AMP or calendar part.
fn has_competing_alternative(parts: &[Entity], selected_index: usize) -> bool {
    let mut other_parts = parts.iter().enumerate().filter(|&(index, _)| index != selected_index);
    other_parts.any(|(index, part)| match part.get_media_type().unwrap_or(("text", "plain")) {
        ("text", "html" | "x-amp-html" | "calendar") | ("multipart", _) => true,
        ("text", "plain" | "enriched" | "richtext") | ("image", _) => index > selected_index,
        _ => false,
    })
}

/// Whether `name` is a standard header. mail-parser also has variants for common vendor headers,
/// whose values are free text.
fn is_standard_header(name: &HeaderName) -> bool {
    const UNPREFIXED_VENDOR_HEADERS: [&str; 11] = [
        "Autocrypt",
        "BIMI-Selector",
        "DKIM-Filter",
        "Destinations",
        "Feedback-ID",
        "Message-ID-Hash",
        "Precedence",
        "Return-Receipt-To",
        "Thread-Index",
        "Thread-Topic",
        "User-Agent",
    ];
    !name.is_other() && !name.as_str().starts_with("X-") && !UNPREFIXED_VENDOR_HEADERS.contains(&name.as_str())
}

/// Returns the value of `header` as UTF-8, with its encoded words left undecoded.
fn decode_raw_value(header: Header<'_>) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode_without_bom_handling(header.raw_value()).0
}

/// Iterates over the mailboxes in `value`, including the members of groups.
fn iter_mailboxes(value: HeaderValue<'_>) -> impl Iterator<Item = Mailbox<'_>> {
    value.as_address().into_iter().flat_map(|addresses| addresses.mailboxes())
}

/// Formats the header `name` as a client displays it. Addresses are collected from every occurrence of the header, so
/// that none is omitted.
fn format_header(message: &Entity, name: &HeaderName) -> String {
    if matches!(name, HeaderName::Subject | HeaderName::Date) {
        return message.get_header(name).map(decode_header_value).unwrap_or_default();
    }
    let mut address_list = String::new();
    for header in message.get_headers().all_key(name.key()) {
        let raw_bytes = header.raw_value();
        let utf8_value = str::from_utf8(raw_bytes).is_err().then(|| detect_encoding(raw_bytes).decode(raw_bytes).0);
        let reparsed_header = utf8_value.as_ref().map(|text| HeaderForm::Addresses.parse(text.as_bytes()));
        for mailbox in
            iter_mailboxes(reparsed_header.as_ref().map_or(header.value(), |reparsed_header| reparsed_header.value()))
        {
            address_list.push_str(if address_list.is_empty() { "" } else { ", " });
            write_mailbox(mailbox, &mut address_list);
        }
    }
    address_list
}

fn write_mailbox(mailbox: Mailbox, output: &mut String) {
    let address = mailbox.address().unwrap_or_default();
    match mailbox.name() {
        None => output.push_str(address),
        // A display name that resembles an address is quoted, so that it cannot spoof the sender's address.
        Some(name) if name.contains(['<', '>', '@', ',', '"']) => {
            output.extend(["\"", &name.replace('"', "'"), "\" <", address, ">"])
        }
        Some(name) if address.is_empty() => output.push_str(name),
        Some(name) => output.extend([name, " <", address, ">"]),
    }
}
