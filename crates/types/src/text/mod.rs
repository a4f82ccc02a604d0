//! Output strings with annotated spans, and the report of what the stages removed from them.

mod compose;
mod date;
mod escape;
mod invisible;
mod link;
mod report;

use std::ops::{Deref, Range};

pub use date::parse_date;
pub use invisible::{is_blank, is_ignorable, is_invisible};
pub use link::{resolve_link, sanitize_link_target};
pub use report::{Note, Report};

/// A string that can be output in a record, with its markup and the spans that need special handling.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Text {
    string: String,
    /// The markup language of the string.
    pub markup: Markup,
    spans: Vec<Span>,
    /// Whether an edit may have changed how the [`SpanRole::SanitizedMarkdown`] spans parse.
    is_edited: bool,
}

/// The markup language of a string, which determines what content is hidden.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Markup {
    /// Plain text without markup.
    #[default]
    Plain,
    /// Markdown, either from the input or rendered from a page.
    Markdown,
    /// HTML whose visibility has not been computed.
    Html(HtmlViewer),
    /// HTML rendered from the visible content of a page.
    SafeHtml,
}

/// The kind of application that would display the HTML.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HtmlViewer {
    /// A browser, which runs scripts and loads linked style sheets.
    Browser,
    /// A feed reader, which neither runs scripts nor loads linked style sheets, and may drop all CSS.
    Reader,
    /// A Markdown viewer. It is like a feed reader, but the first style sheet of the HTML is its own.
    MarkdownViewer,
    /// A mail client, which runs no scripts. It may drop style sheets or modern CSS, and may apply conditional comments.
    MailClient,
}

/// An annotated range of a [`Text`]. Spans can nest, and their offsets are adjusted on edits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    /// Byte offsets.
    pub range: Range<usize>,
    /// The kind of content in `range`.
    pub role: SpanRole,
}

/// The kind of content in a span of a [`Text`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SpanRole {
    /// Code, which must be preserved byte for byte.
    Code,
    /// Content that is retained but not directly visible: a collapsed block or a link target. Detectors treat it as
    /// concealed, and removing the whole span leaves well-formed text.
    Concealed,
    /// An encoded run that was retained. Detectors scan its decoded form.
    Encoded,
    /// Page text that could be parsed as Markdown. It is escaped after the text stages, whose removals could form
    /// markup.
    Literal,
    /// Markdown that the `visible` stage has sanitized. It is parsed again if a later stage edits the text.
    SanitizedMarkdown,
    /// The target of a link that displays other text. Past the record's word budget, only its host is kept.
    LinkTarget,
    /// The label of a Markdown link reference or footnote. Past the record's word budget, it is replaced by a number.
    ReferenceLabel,
    /// A description of the document that is not part of its content, such as the title of a page. Past the record's word
    /// budget, it is truncated.
    Metadata,
    /// Other text that no viewer displays, such as a comment in a formula. Past the record's word budget, it is removed.
    Undisplayed,
    /// Text that only some viewers display, such as the end of a long header. It is never changed. Past the record's word
    /// budget, the record is labeled.
    ViewerDependent,
}

impl Text {
    /// Creates a text from `string` in `markup`.
    pub fn new(string: impl Into<String>, markup: Markup) -> Self {
        Self { string: string.into(), markup, spans: Vec::new(), is_edited: false }
    }

    /// Creates a plain text from `string`.
    pub fn from_plain(string: impl Into<String>) -> Self {
        Self::new(string, Markup::Plain)
    }

    /// Returns the string without its markup type and spans.
    pub fn into_string(self) -> String {
        self.string
    }

    /// Adds a span with `role` over `range`, unless `range` is empty.
    pub fn mark_span(&mut self, range: Range<usize>, role: SpanRole) {
        if !range.is_empty() {
            self.spans.push(Span { range, role });
        }
    }

    /// Returns the sorted ranges of the spans with `role`, merging nested and overlapping ones.
    pub fn get_ranges(&self, role: SpanRole) -> Vec<Range<usize>> {
        let mut ranges: Vec<_> =
            self.spans.iter().filter(|span| span.role == role).map(|span| span.range.clone()).collect();
        ranges.sort_unstable_by_key(|range| range.start);
        ranges.dedup_by(|next_range, previous_range| merge_overlap(next_range, previous_range));
        ranges
    }

    /// Returns the sorted ranges and roles of the spans that the word budget limits. A span that overlaps an earlier one
    /// is merged into it.
    pub fn get_undisplayed_spans(&self) -> Vec<(Range<usize>, SpanRole)> {
        use SpanRole::{LinkTarget, Metadata, ReferenceLabel, Undisplayed, ViewerDependent};
        let undisplayed_spans = self
            .spans
            .iter()
            .filter(|span| matches!(span.role, LinkTarget | ReferenceLabel | Metadata | Undisplayed | ViewerDependent));
        let mut spans: Vec<_> = undisplayed_spans.map(|span| (span.range.clone(), span.role)).collect();
        spans.sort_by_key(|(range, _)| range.start);
        spans.dedup_by(|(next_range, _), (previous_range, _)| merge_overlap(next_range, previous_range));
        spans
    }

    /// Adds a span with `role` over `range`, and makes detectors treat it as concealed.
    pub fn mark_concealed_span(&mut self, range: Range<usize>, role: SpanRole) {
        self.mark_span(range.clone(), SpanRole::Concealed);
        self.mark_span(range, role);
    }

    /// Returns the text with a span of `role` over all of it.
    #[must_use]
    pub fn with_role(mut self, role: SpanRole) -> Self {
        self.mark_span(0..self.len(), role);
        self
    }

    /// Appends `suffix`.
    pub fn push_str(&mut self, suffix: &str) {
        self.string.push_str(suffix);
    }

    /// Appends `suffix` as a span with `role`.
    pub fn push_with_role(&mut self, suffix: &str, role: SpanRole) {
        self.push_str(suffix);
        self.mark_span(self.len() - suffix.len()..self.len(), role);
    }

    /// Removes all spans with `role` and returns their sorted ranges.
    fn take_ranges(&mut self, role: SpanRole) -> Vec<Range<usize>> {
        let ranges = self.get_ranges(role);
        self.spans.retain(|span| span.role != role);
        ranges
    }

    /// Marks the whole text as Markdown that currently contains no hidden content.
    pub fn mark_sanitized_markdown(&mut self) {
        self.mark_span(0..self.len(), SpanRole::SanitizedMarkdown);
        self.is_edited = false;
    }

    /// Removes all [`SpanRole::SanitizedMarkdown`] spans. Returns their ranges if the text was edited, since they must
    /// then be parsed again.
    pub fn take_edited_ranges(&mut self) -> Vec<Range<usize>> {
        if self.is_edited {
            return self.take_ranges(SpanRole::SanitizedMarkdown);
        }
        self.spans.retain(|span| span.role != SpanRole::SanitizedMarkdown);
        Vec::new()
    }

    /// Replaces each CRLF with LF. Every markup treats the two alike, so this does not count as an edit.
    pub fn normalize_line_endings(&mut self) {
        let crlf_offsets =
            memchr::memchr_iter(b'\r', self.as_bytes()).filter(|&offset| self[offset + 1..].starts_with('\n'));
        let (crlf_offsets, was_edited): (Vec<_>, _) = (crlf_offsets.collect(), self.is_edited);
        self.replace(crlf_offsets.into_iter().map(|offset| (offset..offset + 1, "")));
        self.is_edited = was_edited;
    }

    /// Appends `other` and its spans.
    pub fn append(&mut self, other: Self) {
        let shift = self.len();
        self.string.push_str(&other);
        for Span { range, role } in other.spans {
            self.mark_span(range.start + shift..range.end + shift, role);
        }
    }

    /// Appends `other` after a blank line.
    pub fn append_block(&mut self, other: Self) {
        if self.is_empty() {
            *self = other;
        } else if !other.is_empty() {
            let trailing_newline_count = self.bytes().rev().take(2).take_while(|&byte| byte == b'\n').count();
            self.push_str(&"\n\n"[trailing_newline_count..]);
            if self.markup == Markup::Plain {
                self.markup = other.markup;
            }
            self.append(other);
        }
    }

    /// Applies `edits` in one pass. Their ranges must be sorted and must not overlap.
    pub fn replace<S: AsRef<str>>(&mut self, edits: impl IntoIterator<Item = (Range<usize>, S)>) {
        let mut edits = edits.into_iter().peekable();
        if edits.peek().is_none() {
            return;
        }
        let mut edited_string = String::with_capacity(self.len());
        let mut range_mappings = Vec::new();
        let mut copied_end = 0;
        for (range, replacement) in edits {
            edited_string.push_str(&self.string[copied_end..range.start]);
            let start = edited_string.len();
            edited_string.push_str(replacement.as_ref());
            copied_end = range.end;
            if !self.spans.is_empty() {
                range_mappings.push((range, start..edited_string.len()));
            }
        }
        edited_string.push_str(&self.string[copied_end..]);
        (self.string, self.is_edited) = (edited_string, true);
        self.spans.retain_mut(|span| {
            span.range = map_offset(&range_mappings, span.range.start)..map_offset(&range_mappings, span.range.end);
            !span.range.is_empty()
        });
    }

    /// Removes all text outside `range`.
    pub fn retain_range(&mut self, range: Range<usize>) {
        if range.len() < self.len() {
            self.replace([(0..range.start, ""), (range.end..self.len(), "")]);
        }
    }
}

/// Extends `previous_range` over `next_range` if they overlap, and returns whether they do.
fn merge_overlap(next_range: &Range<usize>, previous_range: &mut Range<usize>) -> bool {
    let is_overlapping = next_range.start < previous_range.end;
    if is_overlapping {
        previous_range.end = previous_range.end.max(next_range.end);
    }
    is_overlapping
}

/// Maps `offset` to its position after the edits in `range_mappings`, which are pairs of an old and a new range.
fn map_offset(range_mappings: &[(Range<usize>, Range<usize>)], offset: usize) -> usize {
    match range_mappings[..range_mappings.partition_point(|(old_range, _)| old_range.start < offset)].last() {
        Some((old_range, new_range)) => new_range.end + offset.saturating_sub(old_range.end),
        None => offset,
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.string
    }
}

impl std::fmt::Debug for Text {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Text({} bytes, {:?})", self.len(), self.markup)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn get_span_texts(text: &Text, role: SpanRole) -> Vec<&str> {
        text.get_ranges(role).into_iter().map(|range| &text[range]).collect()
    }

    #[test]
    fn span_offsets_are_adjusted_by_edits() {
        let mut text = Text::from_plain("one two three four");
        text.mark_span(4..13, SpanRole::Code);
        text.mark_span(14..18, SpanRole::Concealed);
        text.replace([(0..3, "1"), (8..13, "3"), (14..18, "")]);
        assert_eq!(&*text, "1 two 3 ");
        assert_eq!(get_span_texts(&text, SpanRole::Code), ["two 3"]);
        assert!(text.get_ranges(SpanRole::Concealed).is_empty());
    }

    #[test]
    fn append_block_preserves_spans() {
        let mut second_block = Text::from_plain("run ls");
        second_block.mark_span(4..6, SpanRole::Code);
        let mut text = Text::from_plain("Now\n");
        text.append_block(second_block);
        assert_eq!(&*text, "Now\n\nrun ls");
        assert_eq!(get_span_texts(&text, SpanRole::Code), ["ls"]);
    }
}
