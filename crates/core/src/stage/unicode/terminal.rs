//! Removes control codes, and the text that they make a terminal hide or overwrite.

use std::ops::Range;

use clearwell_types::{Budget, Label, Markup, Refusal, Report, Text};

use super::class::CharClass;
use super::escape::{self, EscapeSequence, SgrState};
use crate::stage::chars::{find_byte, find_run_end, get_char_at, get_char_before};

/// Scanning a segment is only a comparison, so this many of them cost one budget step.
const SEGMENTS_PER_BUDGET_STEP: usize = 8;

/// A range of the input that is still on the screen.
struct Segment {
    range: Range<usize>,
    kind: SegmentKind,
}

#[derive(Clone, Copy, PartialEq)]
enum SegmentKind {
    Text,
    LineEnd,
    /// The cursor returned to the start of the line, so later text may overwrite earlier text.
    CarriageReturn,
}

struct TerminalScreen<'a> {
    text: &'a Text,
    report: &'a mut Report,
    budget: &'a Budget,
    segments: Vec<Segment>,
    /// The index in `segments` at which the cursor's line starts.
    line_start_index: usize,
    sgr_state: SgrState,
    /// The text that `sgr_state` has hidden since the last visible text.
    hidden_text: String,
    /// The text that backspaces have erased, in reading order within each run of backspaces.
    backspaced_text: String,
    /// Whether a carriage return without a line feed ends a line, as in Markdown and in classic Mac OS files.
    is_cr_line_ending: bool,
    last_escape_offset: usize,
}

/// Reduces `text` to what a terminal would display after processing all of it.
pub(super) fn sanitize_text(
    text: &mut Text,
    should_keep_line_ends: bool,
    report: &mut Report,
    budget: &Budget,
) -> Result<(), Refusal> {
    let bytes = text.as_bytes();
    let last_escape_offset = memchr::memrchr(0x1b, bytes);
    let is_cr_line_ending = last_escape_offset.is_none()
        && (text.markup != Markup::Plain || !text.contains('\n') && memchr::memchr_iter(b'\r', bytes).count() > 1);
    let mut screen = TerminalScreen {
        text,
        report,
        budget,
        segments: Vec::new(),
        line_start_index: 0,
        sgr_state: SgrState::default(),
        hidden_text: String::new(),
        backspaced_text: String::new(),
        is_cr_line_ending,
        last_escape_offset: last_escape_offset.unwrap_or(0),
    };
    let mut offset = 0;
    while offset < text.len() {
        let mut control_offset = offset;
        // 0xC2 is the UTF-8 lead byte of both the C1 controls and the printable characters U+00A0 to U+00BF.
        loop {
            control_offset = find_byte(bytes, control_offset, |byte| {
                ((byte < b' ') & (byte != b'\t')) | (byte == 0x7f) | (byte == 0xc2)
            });
            if bytes.get(control_offset) != Some(&0xc2) || bytes[control_offset + 1] < 0xa0 {
                break;
            }
            control_offset += 2;
        }
        screen.print_text(offset..control_offset);
        offset = get_char_at(text, control_offset)
            .map_or(control_offset, |c| screen.execute_control_code(c, control_offset));
        budget.check_remaining_steps()?;
    }
    let (mut edits, mut copied_offset) = (Vec::new(), 0);
    for Segment { range, kind } in screen.into_segments() {
        let segment = &text[range.clone()];
        let should_keep_segment =
            kind == SegmentKind::Text || segment == "\n" || should_keep_line_ends && segment.trim().is_empty();
        if !should_keep_segment {
            // Markdown recognizes only LF and CR as line endings.
            let is_space = text.markup == Markup::Markdown && !segment.contains(['\n', '\r']);
            edits.push((copied_offset..range.end, if is_space { " " } else { "\n" }));
        } else if copied_offset < range.start {
            edits.push((copied_offset..range.start, ""));
        }
        copied_offset = range.end;
    }
    edits.extend((copied_offset < text.len()).then(|| (copied_offset..text.len(), "")));
    text.replace(edits);
    Ok(())
}

impl TerminalScreen<'_> {
    fn print_text(&mut self, range: Range<usize>) {
        if self.sgr_state.is_text_hidden() {
            self.hidden_text.push_str(&self.text[range]);
        } else if !range.is_empty() {
            self.flush_hidden_text();
            self.segments.push(Segment { range, kind: SegmentKind::Text });
        }
    }

    /// Executes the control code `c` at `offset`, and returns the offset at which printing resumes.
    fn execute_control_code(&mut self, c: char, offset: usize) -> usize {
        let (text, next_offset) = (self.text, offset + c.len_utf8());
        // UTF-8 that was decoded as Latin-1 contains many C1 codes, but always after another non-ASCII character.
        let is_valid_c1_context = || {
            get_char_before(text, offset)
                .is_none_or(|previous_char| previous_char.is_ascii() || previous_char == '\u{9c}')
        };
        match c {
            '\n' | '\x0b' | '\x0c' => self.end_line(offset..next_offset),
            '\u{85}' if is_valid_c1_context() => self.end_line(offset..next_offset),
            '\r' if self.is_cr_line_ending
                && !text[next_offset..].starts_with('\n')
                && !text[next_offset..].starts_with("\r\n") =>
            {
                self.end_line(offset..next_offset)
            }
            '\r' => match find_run_end(text, offset, |c| c == '\r') {
                end if text[end..].starts_with('\n') => self.end_line(offset..end + 1),
                end => self.move_to_line_start(offset..end),
            },
            '\x08' => {
                let end = find_run_end(text, offset, |c| c == '\x08');
                self.report_control_code("control-code", offset..end);
                self.erase_characters(end - offset);
                end
            }
            '\x1b' if matches!(text.as_bytes().get(next_offset), Some(b' '..=b'~')) => {
                self.execute_escape_sequence(offset, text.as_bytes()[next_offset], next_offset + 1)
            }
            '\u{90}' | '\u{98}' | '\u{9b}' | '\u{9d}'..='\u{9f}' if is_valid_c1_context() => {
                self.execute_escape_sequence(offset, c as u8 - 0x40, next_offset)
            }
            _ => {
                self.report_control_code("control-code", offset..next_offset);
                next_offset
            }
        }
    }

    fn execute_escape_sequence(&mut self, offset: usize, introducer: u8, body_start: usize) -> usize {
        let (sequence, end) = escape::parse_sequence(self.text, introducer, body_start);
        self.report_control_code("terminal-escape", offset..end);
        match sequence {
            EscapeSequence::ControlString(content) => self.report.append_hidden_text(content),
            EscapeSequence::ControlSequence(parameters, b'm') => self.sgr_state.apply_parameters(parameters),
            EscapeSequence::ControlSequence(parameters, final_byte) => {
                match (final_byte, parameters.parse().unwrap_or(0)) {
                    (b'G' | b'`', 0 | 1) => _ = self.move_to_line_start(offset..end),
                    (b'D', count) => self.erase_characters(count.max(1)),
                    (b'A' | b'F', count) => self.move_cursor_up(count.max(1)),
                    (b'K' | b'J', 0) => self.erase_from_cursor(),
                    (b'K', _) => self.erase_line_until(self.segments.len()),
                    _ => {}
                }
            }
            EscapeSequence::Other => {}
        }
        end
    }

    fn report_control_code(&mut self, finding_code: &'static str, range: Range<usize>) {
        self.report.add_label(Label::INVISIBLE_UNICODE);
        self.report.find(finding_code, &self.text[range]);
    }

    fn end_line(&mut self, range: Range<usize>) -> usize {
        let end = range.end;
        self.resolve_overwrites();
        if self.sgr_state.is_text_hidden() {
            self.hidden_text.push('\n');
            // A browser displays such text, so one accidental SGR code in a comment must not hide the remainder of a
            // page.
            if self.text.markup != Markup::Plain && end > self.last_escape_offset {
                self.sgr_state = SgrState::default();
            }
        }
        self.segments.push(Segment { range, kind: SegmentKind::LineEnd });
        self.line_start_index = self.segments.len();
        end
    }

    fn move_to_line_start(&mut self, range: Range<usize>) -> usize {
        let end = range.end;
        if self.segments.last().is_some_and(|segment| segment.kind == SegmentKind::Text) {
            self.segments.push(Segment { range, kind: SegmentKind::CarriageReturn });
        }
        end
    }

    /// Merges the previous `line_count` lines into the cursor's line, since later text overwrites them.
    fn move_cursor_up(&mut self, line_count: usize) {
        for _ in 0..line_count.min(self.line_start_index) {
            let Some(line_end_index) = self.line_start_index.checked_sub(1) else { return };
            self.segments[line_end_index].kind = SegmentKind::CarriageReturn;
            self.line_start_index = self.segments[..line_end_index]
                .iter()
                .rposition(|segment| segment.kind == SegmentKind::LineEnd)
                .map_or(0, |index| index + 1);
            _ = self.budget.consume_steps(line_end_index - self.line_start_index + 1);
        }
    }

    fn erase_characters(&mut self, mut char_count: usize) {
        let mut erased_chars = Vec::new();
        while char_count > 0
            && let Some(Segment { range, kind: SegmentKind::Text }) = self.segments.last_mut()
        {
            let last_char = get_char_before(self.text, range.end).unwrap_or_default();
            erased_chars.push(last_char);
            range.end -= last_char.len_utf8();
            char_count -= usize::from(!CharClass::from_char(last_char).has_any_flag(CharClass::INVISIBLE));
            if range.start == range.end {
                self.segments.pop();
            }
        }
        self.backspaced_text.extend(erased_chars.iter().rev());
    }

    /// Erases from the cursor to the end of the line: everything written before the last carriage return.
    fn erase_from_cursor(&mut self) {
        let line_segments = &self.segments[self.line_start_index..];
        let return_index = line_segments.iter().rposition(|segment| segment.kind == SegmentKind::CarriageReturn);
        _ = self.budget.consume_steps((line_segments.len() - return_index.unwrap_or(0)) / SEGMENTS_PER_BUDGET_STEP);
        if let Some(return_index) = return_index {
            self.erase_line_until(self.line_start_index + return_index + 1);
        }
    }

    /// Erases the cursor's line up to the segment at `end_index`.
    fn erase_line_until(&mut self, end_index: usize) {
        let erased_text = concatenate_segments(self.text, &self.segments[self.line_start_index..end_index]);
        self.segments.drain(self.line_start_index..end_index);
        self.report_hidden_text("overwritten", &erased_text);
    }

    /// Splits the cursor's line into layers at carriage returns. Drops each layer that a later one fully overwrites,
    /// and puts each remaining layer on its own line.
    fn resolve_overwrites(&mut self) {
        if self.segments[self.line_start_index..].iter().all(|segment| segment.kind == SegmentKind::Text) {
            return;
        }
        let line_segments = self.segments.split_off(self.line_start_index);
        let (mut overwritten_width, mut visible_layers, mut overwritten_texts) = (0, Vec::new(), Vec::new());
        for layer in line_segments.split_inclusive(|segment| segment.kind == SegmentKind::CarriageReturn).rev() {
            let content = concatenate_segments(self.text, layer);
            _ = self.budget.consume_steps(content.len());
            let measure_width = |content: &str| {
                content
                    .chars()
                    .filter(|&c| c != '\n' && !CharClass::from_char(c).has_any_flag(CharClass::INVISIBLE))
                    .count()
            };
            let (trimmed_width, full_width) = (measure_width(content.trim_end()), measure_width(&content));
            match overwritten_width > 0 && trimmed_width <= overwritten_width {
                true => overwritten_texts.push(content),
                false => visible_layers.push(layer),
            }
            overwritten_width = overwritten_width.max(full_width);
        }
        overwritten_texts.iter().rev().for_each(|content| self.report_hidden_text("overwritten", content));
        self.segments.extend(visible_layers.into_iter().rev().flatten().map(|Segment { range, kind }| Segment {
            range: range.clone(),
            kind: if *kind == SegmentKind::CarriageReturn { SegmentKind::LineEnd } else { *kind },
        }));
    }

    fn flush_hidden_text(&mut self) {
        if !self.hidden_text.is_empty() {
            let hidden_text = std::mem::take(&mut self.hidden_text);
            self.report_hidden_text("terminal-concealed", &hidden_text);
        }
    }

    fn report_hidden_text(&mut self, finding_code: &'static str, content: &str) {
        if !content.trim().is_empty() {
            self.report.add_label(Label::INVISIBLE_UNICODE);
            self.report.add_label(Label::HIDDEN_CONTENT);
            self.report.record_hidden_text(finding_code, content.trim());
        }
    }

    fn into_segments(mut self) -> Vec<Segment> {
        self.resolve_overwrites();
        self.flush_hidden_text();
        let backspaced_text = std::mem::take(&mut self.backspaced_text);
        self.report_hidden_text("overwritten", &backspaced_text);
        self.segments
    }
}

fn concatenate_segments(text: &str, segments: &[Segment]) -> String {
    segments
        .iter()
        .map(|segment| if segment.kind == SegmentKind::Text { &text[segment.range.clone()] } else { "\n" })
        .collect()
}
