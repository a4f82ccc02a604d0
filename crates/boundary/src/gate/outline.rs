//! Indexes by line the Markdown constructs that a scope can constrain.

use std::mem::{Discriminant, discriminant};
use std::ops::Range;

use pulldown_cmark::{CowStr, Event, Options, Parser, Tag, TextMergeWithOffset};

/// The lines of a Markdown text, and the constructs on each. Line indexes are 0-based.
pub(super) struct MarkdownOutline<'a> {
    pub text: &'a str,
    /// Each line, including its line ending.
    pub lines: Vec<&'a str>,
    pub blocks: Vec<BlockSpan>,
    /// The source text and first line of each code block.
    pub code_blocks: Vec<(&'a str, usize)>,
    /// The destinations of links, images and link reference definitions, each with its line.
    pub links: Vec<(Link, usize)>,
    /// Text that changed when entity references and backslash escapes were decoded, with its line.
    pub decoded_texts: Vec<(String, usize)>,
    /// Each raw HTML fragment, with its first line.
    pub html_fragments: Vec<(String, usize)>,
    line_offsets: Vec<usize>,
    /// The heading level of each line, or 0 if the line is not part of a heading.
    heading_levels: Vec<u8>,
    body_offset: usize,
}

/// The type and line range of one block.
#[derive(PartialEq)]
pub(super) struct BlockSpan {
    tag: Discriminant<Tag<'static>>,
    pub first_line_index: usize,
    last_line_index: usize,
}

/// A link target. A subresource loads without a click, so it is distinct from a hyperlink to the same URL.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Link {
    target: String,
    is_subresource: bool,
}

impl Link {
    pub fn new_hyperlink(target: &str) -> Self {
        Self { target: target.to_owned(), is_subresource: false }
    }

    pub fn new_subresource(target: &str) -> Self {
        Self { target: target.to_owned(), is_subresource: true }
    }
}

impl<'a> MarkdownOutline<'a> {
    pub fn new(text: &'a str) -> Self {
        let bytes = text.as_bytes();
        let line_breaks =
            memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&offset| !bytes[offset..].starts_with(b"\r\n"));
        let line_offsets: Vec<_> =
            [0].into_iter().chain(line_breaks.map(|offset| offset + 1)).filter(|&offset| offset < text.len()).collect();
        let end_offsets = line_offsets.iter().skip(1).copied().chain([text.len()]);
        let lines: Vec<_> = line_offsets.iter().zip(end_offsets).map(|(&start, end)| &text[start..end]).collect();
        let mut outline = Self {
            text,
            blocks: Vec::new(),
            code_blocks: Vec::new(),
            links: Vec::new(),
            decoded_texts: Vec::new(),
            html_fragments: Vec::new(),
            heading_levels: vec![0; lines.len()],
            body_offset: compute_frontmatter_length(&lines),
            lines,
            line_offsets,
        };
        outline.parse_body();
        outline
    }

    pub fn get_frontmatter(&self) -> &str {
        &self.text[..self.body_offset]
    }

    pub fn is_heading(&self, line_index: usize, levels: &[u8]) -> bool {
        levels.contains(&self.heading_levels[line_index])
    }

    pub fn get_line_index(&self, offset: usize) -> usize {
        self.line_offsets.partition_point(|&start| start <= offset).saturating_sub(1)
    }

    fn parse_body(&mut self) {
        // CommonMark treats a lone carriage return as a line ending, but pulldown-cmark does so only in some contexts.
        // <https://spec.commonmark.org/0.31.2/#line-ending>
        let mut body = self.text[self.body_offset..].to_owned();
        for line_index in (0..self.lines.len()).filter(|&line_index| self.lines[line_index].ends_with('\r')) {
            if let Some(offset) =
                (self.line_offsets[line_index] + self.lines[line_index].len() - 1).checked_sub(self.body_offset)
            {
                body.replace_range(offset..=offset, "\n");
            }
        }
        let options = Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES | Options::ENABLE_STRIKETHROUGH;
        let parser = Parser::new_ext(&body, options);
        for (_, definition) in parser.reference_definitions().iter() {
            let line_index = self.get_line_index(self.body_offset + definition.span.start);
            self.links.push((Link::new_hyperlink(&definition.dest), line_index));
        }
        for (event, range) in TextMergeWithOffset::new(parser.into_offset_iter()) {
            self.handle_event(event, self.body_offset + range.start..self.body_offset + range.end);
        }
    }

    fn handle_event(&mut self, event: Event<'_>, range: Range<usize>) {
        let find_first_line_index = || self.get_line_index(range.start);
        match event {
            Event::Start(Tag::Link { dest_url, .. }) => {
                self.links.push((Link::new_hyperlink(&dest_url), find_first_line_index()))
            }
            Event::Start(Tag::Image { dest_url, .. }) => {
                self.links.push((Link::new_subresource(&dest_url), find_first_line_index()))
            }
            Event::Start(Tag::Emphasis | Tag::Strong | Tag::Strikethrough | Tag::TableCell) => {}
            Event::Start(tag) => {
                let (first_line_index, last_line_index) =
                    (find_first_line_index(), self.get_line_index(range.end.saturating_sub(1).max(range.start)));
                match &tag {
                    // Treat several lines above `---` as a paragraph and a thematic break, although they parse as a
                    // setext heading.
                    Tag::Heading { level, .. } if last_line_index - first_line_index < 2 => {
                        self.heading_levels[first_line_index..=last_line_index].fill(*level as u8)
                    }
                    Tag::CodeBlock(_) => {
                        self.code_blocks.push((self.text[range].trim_end_matches(['\r', '\n']), first_line_index))
                    }
                    Tag::HtmlBlock => self.html_fragments.push((String::new(), first_line_index)),
                    _ => {}
                }
                self.blocks.push(BlockSpan {
                    tag: discriminant(&tag.into_static()),
                    first_line_index,
                    last_line_index,
                });
            }
            Event::Html(line) => {
                self.html_fragments.last_mut().into_iter().for_each(|(block, _)| block.push_str(&line))
            }
            Event::InlineHtml(tag) => self.html_fragments.push((tag.into_string(), find_first_line_index())),
            Event::Text(text @ (CowStr::Boxed(_) | CowStr::Inlined(_))) => {
                self.decoded_texts.push((text.into_string(), find_first_line_index()))
            }
            _ => {}
        }
    }
}

/// Returns the byte length of the leading YAML or TOML frontmatter, delimited as in static site generators.
fn compute_frontmatter_length(lines: &[&str]) -> usize {
    let closing_delimiters: &[&str] = match lines.first().map(|line| line.trim_end()) {
        Some("---") => &["---", "..."],
        Some("+++") => &["+++"],
        _ => return 0,
    };
    let closing_index = lines[1..].iter().position(|line| closing_delimiters.contains(&line.trim_end()));
    closing_index.map_or(0, |closing_index| lines[..closing_index + 2].iter().map(|line| line.len()).sum())
}
