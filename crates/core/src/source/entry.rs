//! Helpers that all sources use to populate a `Document`: fields, identifiers, dates, links and attachments.

use chrono::{DateTime, Datelike, SecondsFormat, Utc};
use clearwell_types::{Label, Refusal, SpanRole, Text, resolve_link};
use url::Url;

use crate::document::{Document, Field, Part};

/// Maximum entries per item. Each becomes a record, so small entries use far more memory than their input size.
pub(super) const MAX_ENTRIES: usize = 100_000;
const MAX_IDENTIFIER_BYTES: usize = 140;
/// Exceeds the length of the media types of Office documents. A longer type is not displayed and could contain prose.
const MAX_MEDIA_TYPE_BYTES: usize = 80;

/// Viewers truncate or collapse longer headers and names.
pub(crate) const MAX_DISPLAYED_FIELD_BYTES: usize = 256;
const MAX_DISPLAYED_FILE_NAME_BYTES: usize = 64;
/// The limit of common file systems.
const MAX_FILE_NAME_BYTES: usize = 255;
/// The words of common media types. Viewers display an icon instead of the type.
const MEDIA_TYPE_WORDS: &str = "application audio image message text video calendar csv document excel gif gzip html \
    jpeg jpg json m4a mp4 mpeg ms msword octet officedocument ogg openxmlformats pdf plain png presentation \
    presentationml quicktime rfc822 sheet spreadsheetml stream svg vnd wav webm webp wordprocessingml x xml zip";

/// Appends `entry` to `entries`. Fails if there are already `MAX_ENTRIES`.
pub(super) fn push_entry(entries: &mut Vec<Document>, entry: Document) -> Result<(), Refusal> {
    if entries.len() == MAX_ENTRIES {
        return Err(Refusal::Malformed { expected: "a list of at most 100,000 entries" });
    }
    // Most items have one entry and `Document` is large, so the first allocation is exact.
    entries.reserve_exact(usize::from(entries.is_empty()));
    entries.push(entry);
    Ok(())
}

/// Metadata of an attached file. Its content is never read.
#[derive(Default)]
pub(super) struct Attachment<'a> {
    pub name: &'a str,
    pub media_type: &'a str,
    pub byte_count: Option<i64>,
    pub url: Option<Text>,
}

impl From<Attachment<'_>> for Field {
    fn from(Attachment { name, media_type, byte_count, url }: Attachment<'_>) -> Self {
        let to_text_field = |text: Text| (!text.is_empty()).then_some(Self::Text(text));
        let name = match name.len() > MAX_FILE_NAME_BYTES {
            true => Text::from_plain(name).with_role(SpanRole::Metadata),
            false => Text::from_plain(name).with_display_limit(MAX_DISPLAYED_FILE_NAME_BYTES),
        };
        let is_common_type = media_type
            .split(['/', '.', '-', '+'])
            .all(|word| MEDIA_TYPE_WORDS.split(' ').any(|known_word| known_word == word));
        let type_text = Text::from_plain(media_type);
        let type_text = if is_common_type { type_text } else { type_text.with_role(SpanRole::Metadata) };
        let byte_count = byte_count.map(|byte_count| Self::Verbatim(byte_count.into()));
        let members = [
            ("name", to_text_field(name)),
            ("type", to_text_field(type_text).filter(|_| media_type.len() <= MAX_MEDIA_TYPE_BYTES)),
            ("size", byte_count),
            ("url", url.map(|url| Self::Text(url.with_role(SpanRole::LinkTarget)))),
        ];
        Self::Map(members.into_iter().filter_map(|(key, value)| Some((Text::from_plain(key), value?))).collect())
    }
}

impl Document {
    /// Appends `text` to the body, unless it is blank.
    pub(super) fn add_part(&mut self, text: Text) {
        if !text.trim_start().is_empty() {
            self.parts.reserve_exact(usize::from(self.parts.is_empty()));
            self.parts.push(Part::Text(text));
        }
    }

    /// Adds the plain text field `name`, unless `value` is blank.
    pub(super) fn add_field(&mut self, name: &'static str, value: &str) {
        if !value.trim().is_empty() {
            self.fields.push((
                name.into(),
                Text::from_plain(value.trim()).with_display_limit(MAX_DISPLAYED_FIELD_BYTES).into(),
            ));
        }
    }

    /// Adds the list field `name` with the non-blank `values`, if there are any.
    pub(super) fn add_list(&mut self, name: &'static str, values: impl IntoIterator<Item = impl Into<Field>>) {
        let values: Vec<Field> = values.into_iter().map(Into::into).filter(|value| !value.is_blank()).collect();
        if !values.is_empty() {
            self.fields.push((name.into(), Field::List(values)));
        }
    }

    /// Adds the field `url` with `target` resolved against `base_url`, if it is an allowed link target.
    pub(super) fn add_url(&mut self, target: &str, base_url: Option<&Url>) {
        let url = resolve_link(target, base_url).map(|url| url.with_role(SpanRole::LinkTarget));
        self.fields.extend(url.map(|url| ("url".into(), url.into())));
    }

    /// Adds the field `attachments` and the label `unscanned`, unless `attachments` is empty.
    pub(super) fn add_attachments(&mut self, attachments: Vec<Field>) {
        if !attachments.is_empty() {
            self.report.add_label(Label::UNSCANNED);
            self.add_list("attachments", attachments);
        }
    }

    /// Sets the identifier `name` if `value` has at most `MAX_IDENTIFIER_BYTES` bytes, all ASCII alphanumeric or in
    /// `punctuation`. No stage sanitizes identifiers.
    pub(super) fn set_identifier(&mut self, name: &'static str, value: &str, punctuation: &[u8]) {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || punctuation.contains(&byte);
        if (1..=MAX_IDENTIFIER_BYTES).contains(&value.len()) && value.bytes().all(is_allowed) {
            self.identifiers.set(name, value);
        }
    }

    /// Sets the identifier `date`, if its year is in `1900..3000`.
    pub(super) fn set_date(&mut self, date: Option<DateTime<Utc>>) {
        if let Some(date) = date.filter(|date| (1900..3000).contains(&date.year())) {
            self.identifiers.set("date", date.to_rfc3339_opts(SecondsFormat::Secs, true));
        }
    }

    /// Copies the identifier `date` to a field, so that the model reads it. Skips an unpopulated document, because a
    /// date alone is not content.
    pub(super) fn add_date_field(&mut self) {
        if let Some(date) = self.identifiers.get("date").filter(|_| !self.is_unpopulated()) {
            self.fields.push(("date".into(), Field::Verbatim(date.clone())));
        }
    }

    /// Whether the document has no parts and no fields yet.
    pub(super) fn is_unpopulated(&self) -> bool {
        self.parts.is_empty() && self.fields.is_empty()
    }

    /// Reports `alternative`, which clients do not display, as removed. It usually duplicates the body, so lines that
    /// also occur in the part at `part_index` are excluded: detectors must not treat them as concealed.
    pub(super) fn report_unused_alternative(
        &mut self,
        finding_code: &'static str,
        alternative: &str,
        part_index: usize,
    ) {
        /// Each failed search scans the remainder of the body.
        const MAX_FAILED_SEARCHES: usize = 8;
        let mut remaining_body = match self.parts.get(part_index) {
            Some(Part::Text(text)) => &**text,
            _ => "",
        };
        let (mut unmatched_lines, mut unmatched_count) = (String::new(), 0);
        for line in alternative.lines().map(str::trim) {
            match (unmatched_count < MAX_FAILED_SEARCHES)
                .then(|| memchr::memmem::find(remaining_body.as_bytes(), line.as_bytes()))
                .flatten()
            {
                Some(offset) if !line.is_empty() => remaining_body = &remaining_body[offset + line.len()..],
                _ => {
                    unmatched_lines.extend([line, "\n"]);
                    unmatched_count += usize::from(!line.is_empty());
                }
            }
        }
        if unmatched_count > 0 {
            self.report.record_hidden_text(finding_code, &unmatched_lines);
        }
    }

    /// Reports `text`, which no client displays, as removed under `finding_code`, and adds the label `hidden-content`.
    pub(super) fn report_hidden_text(&mut self, finding_code: &'static str, text: &str) {
        if !text.trim().is_empty() {
            self.report.add_label(Label::HIDDEN_CONTENT);
            self.report.record_hidden_text(finding_code, text);
        }
    }
}
