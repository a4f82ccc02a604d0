//! Writes lines of Markdown or plain text. Markers are deferred until text follows, so an empty element has no output.

use std::borrow::Cow;

use clearwell_types::{Markup, SpanRole, Text, is_blank, is_invisible};

/// Maximum nesting depth of lists and block quotes that adds indentation, since indentation is repeated on every line.
const MAX_INDENT_DEPTH: usize = 12;

pub struct ProseWriter {
    text: Text,
    pub is_markdown: bool,
    /// The first-line prefix and the continuation prefix of each open block.
    indents: Vec<(Cow<'static, str>, &'static str)>,
    /// Number of `indents` whose first line has been written.
    started_indent_count: usize,
    pending_newline_count: u8,
    has_pending_space: bool,
    /// Number of open elements whose content must stay on one line.
    pub single_line_depth: usize,
    /// Number of open lists. Blank lines are omitted inside a list.
    pub tight_list_depth: usize,
    pub is_in_cell: bool,
    link_target: Option<Text>,
    is_in_link: bool,
    is_strikethrough: bool,
    /// Until the current line has a letter, its text could be parsed as a block marker.
    has_letter_on_line: bool,
}

impl ProseWriter {
    pub fn new(is_markdown: bool, capacity: usize) -> Self {
        Self {
            text: Text::new(
                String::with_capacity(capacity),
                if is_markdown { Markup::Markdown } else { Markup::Plain },
            ),
            is_markdown,
            indents: Vec::new(),
            started_indent_count: 0,
            pending_newline_count: 0,
            has_pending_space: false,
            single_line_depth: 0,
            tight_list_depth: 0,
            is_in_cell: false,
            link_target: None,
            is_in_link: false,
            is_strikethrough: false,
            has_letter_on_line: false,
        }
    }

    pub fn finish(mut self) -> Text {
        self.close_inline_markers();
        self.text
    }

    pub fn request_space(&mut self) {
        self.has_pending_space = true;
    }

    /// Requests a new line (`newline_count` of 1) or a blank line (2) before the next text.
    pub fn request_newlines(&mut self, newline_count: u8) {
        match self.single_line_depth {
            0 => {
                self.pending_newline_count =
                    self.pending_newline_count.max(if self.tight_list_depth > 0 { 1 } else { newline_count })
            }
            _ => self.request_space(),
        }
    }

    /// Handles a `<br>`. Two consecutive calls produce a blank line.
    pub fn request_line_break(&mut self) {
        self.request_newlines((self.pending_newline_count + 1).min(2));
    }

    pub fn push_indent(&mut self, first_line_prefix: impl Into<Cow<'static, str>>, continuation_prefix: &'static str) {
        let should_indent = self.single_line_depth == 0 && self.indents.len() < MAX_INDENT_DEPTH;
        self.indents.push(if should_indent {
            (first_line_prefix.into(), continuation_prefix)
        } else {
            ("".into(), "")
        });
    }

    pub fn pop_indent(&mut self) {
        self.indents.pop();
        self.started_indent_count = self.started_indent_count.min(self.indents.len());
    }

    /// Makes subsequent text a link to `target`, until the end of the line or the next call with `None`.
    pub fn set_link_target(&mut self, target: Option<Text>) {
        if self.is_in_link {
            self.close_inline_markers();
        }
        self.link_target = target.filter(|_| self.is_markdown);
    }

    /// Closes open inline markers and returns the current byte offset, at which a removable span can start or end.
    pub fn mark_span_boundary(&mut self) -> usize {
        self.close_inline_markers();
        self.text.len()
    }

    pub fn mark_concealed_span(&mut self, start: usize) {
        let end = self.mark_span_boundary();
        self.text.mark_span(start..end, SpanRole::Concealed);
    }

    fn close_inline_markers(&mut self) {
        self.set_strikethrough(false);
        if std::mem::take(&mut self.is_in_link)
            && let Some(target) = self.link_target.take()
        {
            self.text.push_str("](");
            self.text.push_link_target(&target);
            self.text.push_str(")");
        }
    }

    fn set_strikethrough(&mut self, is_strikethrough: bool) {
        if is_strikethrough != self.is_strikethrough && self.is_markdown {
            self.text.push_str("~~");
            self.is_strikethrough = is_strikethrough;
        }
    }

    /// Writes the deferred newlines, indentation and inline markers.
    fn flush_pending_markup(&mut self, is_strikethrough: bool, is_blank: bool) {
        let should_open_link = self.link_target.is_some() && !self.is_in_link && !is_blank;
        if self.pending_newline_count > 0
            || self.text.is_empty()
            || self.started_indent_count < self.indents.len() && self.single_line_depth == 0
        {
            self.close_inline_markers();
            self.start_line();
        } else {
            self.set_strikethrough(self.is_strikethrough && is_strikethrough && !should_open_link);
            if self.has_pending_space {
                self.text.push_str(" ");
            }
        }
        (self.pending_newline_count, self.has_pending_space) = (0, false);
        if self.link_target.is_some() && !self.is_in_link && !is_blank {
            self.text.push_str("[");
            self.is_in_link = true;
        }
        self.set_strikethrough(is_strikethrough);
    }

    fn start_line(&mut self) {
        let newline_count = if self.text.is_empty() { 0 } else { self.pending_newline_count.max(1) };
        for remaining_newlines in (0..newline_count).rev() {
            self.text.push_str("\n");
            for (_, continuation_prefix) in &self.indents[..self.started_indent_count] {
                self.text.push_str(if remaining_newlines > 0 {
                    continuation_prefix.trim_ascii_end()
                } else {
                    continuation_prefix
                });
            }
        }
        self.indents[self.started_indent_count..]
            .iter()
            .for_each(|(first_line_prefix, _)| self.text.push_str(first_line_prefix));
        (self.started_indent_count, self.has_letter_on_line) = (self.indents.len(), false);
    }

    /// Writes `text` and collapses its white space.
    pub fn write_text(&mut self, text: &str, is_strikethrough: bool) {
        let trimmed_text = text.trim_matches(is_space);
        self.has_pending_space |= text.starts_with(is_space);
        if trimmed_text.is_empty() {
            return;
        }
        self.flush_pending_markup(is_strikethrough, self.link_target.is_some() && is_blank(trimmed_text));
        let (start, bytes) = (self.text.len(), trimmed_text.as_bytes());
        let mut may_be_markup = !self.has_letter_on_line && !bytes[0].is_ascii_alphabetic();
        let (mut copied_end, mut offset, mut literal_start) = (0, 0, start);
        while let Some(skipped_bytes) = find_special_byte(&bytes[offset..]) {
            offset += skipped_bytes + 1;
            match BYTE_CLASSES[usize::from(bytes[offset - 1])] {
                ByteClass::Space | ByteClass::NbspLeadByte if trimmed_text[offset - 1..].starts_with(is_space) => {
                    self.text.push_str(&trimmed_text[copied_end..offset - 1]);
                    self.text.push_str(" ");
                    offset = trimmed_text.len() - trimmed_text[offset - 1..].trim_start_matches(is_space).len();
                    copied_end = offset;
                }
                // These characters would end the link or table cell, so they are escaped now, not by `escape_literals`.
                ByteClass::Bracket | ByteClass::Pipe
                    if self.is_markdown
                        && if bytes[offset - 1] == b'|' { self.is_in_cell } else { self.is_in_link } =>
                {
                    self.text.push_str(&trimmed_text[copied_end..offset - 1]);
                    self.text.mark_span(literal_start..self.text.len(), SpanRole::Literal);
                    self.text.push_str("\\");
                    self.text.push_str(&trimmed_text[offset - 1..offset]);
                    (copied_end, literal_start) = (offset, self.text.len());
                }
                ByteClass::Bracket | ByteClass::InlineDelimiter => may_be_markup = true,
                _ => {}
            }
        }
        self.text.push_str(&trimmed_text[copied_end..]);
        if self.is_markdown && may_be_markup {
            self.text.mark_span(literal_start..self.text.len(), SpanRole::Literal);
        }
        self.has_letter_on_line = self.has_letter_on_line || bytes.iter().any(u8::is_ascii_alphabetic);
        self.has_pending_space = text.ends_with(is_space);
    }

    /// Writes `markup`, which is already formatted, without escaping.
    pub fn write_markup(&mut self, markup: Text) {
        self.flush_pending_markup(false, false);
        self.text.append(markup);
    }

    pub fn write_code_span(&mut self, code: &str, is_strikethrough: bool) {
        self.has_pending_space |= code.starts_with(is_space);
        let trimmed_code = code.trim_matches(is_space).replace('\n', " ");
        if trimmed_code.is_empty() {
            return;
        }
        let trimmed_code =
            if self.is_in_cell && self.is_markdown { trimmed_code.replace('|', "\\|") } else { trimmed_code };
        // Adjacent backtick strings would be parsed as a single one.
        self.has_pending_space |= self.text.trim_end_matches(is_invisible).ends_with('`');
        self.flush_pending_markup(is_strikethrough, is_blank(&trimmed_code));
        let fence = if self.is_markdown { build_code_fence(&trimmed_code, 1) } else { String::new() };
        let padding = if fence.len() > 1 { " " } else { "" };
        [&fence, padding].iter().for_each(|fragment| self.text.push_str(fragment));
        self.text.push_with_role(&trimmed_code, SpanRole::Code);
        [padding, &fence].iter().for_each(|fragment| self.text.push_str(fragment));
        self.has_pending_space = code.ends_with(is_space);
    }

    pub fn write_code_block(&mut self, code: &str, language: &str) {
        let code = code.trim_end().trim_start_matches('\n');
        if self.single_line_depth > 0 || code.is_empty() {
            return self.write_code_span(code, false);
        }
        self.set_link_target(None);
        self.request_newlines(2);
        self.flush_pending_markup(false, true);
        let fence = if self.is_markdown { build_code_fence(code, 3) } else { String::new() };
        let line_start = std::iter::once("\n")
            .chain(self.indents.iter().map(|(_, continuation_prefix)| *continuation_prefix))
            .collect::<String>();
        let code = if line_start.len() > 1 { code.replace('\n', &line_start).into() } else { Cow::from(code) };
        if self.is_markdown {
            [&fence, language, &line_start].iter().for_each(|fragment| self.text.push_str(fragment));
        }
        self.text.push_with_role(&code, SpanRole::Code);
        if self.is_markdown {
            [&line_start, &fence].iter().for_each(|fragment| self.text.push_str(fragment));
        }
        self.request_newlines(2);
    }
}

/// Returns at least `min_length` backticks, and more than the longest run in `code` after invisible characters are
/// removed.
fn build_code_fence(code: &str, min_length: usize) -> String {
    let longest_run = match code.contains('`') {
        false => 0,
        true if code.contains(is_invisible) => code.matches('`').count(),
        true => code.split(|c| c != '`').map(str::len).max().unwrap_or(0),
    };
    "`".repeat(min_length.max(longest_run + 1))
}

fn is_space(c: char) -> bool {
    c.is_ascii_whitespace() || c == '\u{a0}'
}

/// Returns the index of the first byte that is neither `ByteClass::Plain` nor a space before a plain byte. Word
/// boundaries are unpredictable, so the test for a space is branchless.
fn find_special_byte(bytes: &[u8]) -> Option<usize> {
    let is_special_byte = |byte: u8| BYTE_CLASSES[usize::from(byte)] != ByteClass::Plain;
    let special_index = bytes
        .array_windows()
        .position(|&[byte, next_byte]| is_special_byte(if byte == b' ' { next_byte } else { byte }));
    special_index.or_else(|| is_special_byte(*bytes.last()?).then(|| bytes.len() - 1))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ByteClass {
    Plain,
    Space,
    /// The UTF-8 lead byte 0xC2, which starts U+00A0 and other characters.
    NbspLeadByte,
    Bracket,
    Pipe,
    InlineDelimiter,
}

static BYTE_CLASSES: [ByteClass; 256] = {
    let mut classes = [ByteClass::Plain; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b' ' | b'\t' | b'\n' | b'\r' | 0x0c => ByteClass::Space,
            0xc2 => ByteClass::NbspLeadByte,
            b'[' | b']' => ByteClass::Bracket,
            b'|' => ByteClass::Pipe,
            b'\\' | b'`' | b'*' | b'_' | b'~' | b'<' | b'&' | b'!' => ByteClass::InlineDelimiter,
            _ => ByteClass::Plain,
        };
        byte += 1;
    }
    classes
};
