//! Parses Markdown in one pass. Plans the removal of content that Markdown syntax hides, and builds the list of HTML
//! nodes that it renders as.

use std::borrow::Cow;
use std::ops::Range;

use clearwell_types::{SpanRole, is_blank, is_invisible, sanitize_link_target};
use memchr::memmem;
use pulldown_cmark::{CodeBlockKind, Event, LinkType, OffsetIter, Options, Parser, Tag, TagEnd};

use super::dialect::{find_abbreviated_url_suffixes, find_unclosed_parentheses, find_unparsed_table_header};
use super::fence::plan_fence_edits;
use super::plan::{EditPlan, is_escaped};
use super::references::{ReferenceTable, is_short_label, rewrite_target};
use super::tex::{find_formulas, plan_formula_edits};
use super::{HtmlNode, IMAGE_PLACEHOLDER};

const PARSER_OPTIONS: Options = Options::ENABLE_TABLES.union(Options::ENABLE_FOOTNOTES);
/// Estimated source bytes per node, for the initial capacity of the node list.
const BYTES_PER_NODE: usize = 32;

pub(super) fn parse_markdown<'a>(source: &'a str, plan: &mut EditPlan) -> (Vec<HtmlNode<'a>>, ReferenceTable) {
    let is_markup_start = |offset: usize| {
        source
            .as_bytes()
            .get(offset + 1)
            .is_some_and(|next_byte| next_byte.is_ascii_alphabetic() || b"!?/".contains(next_byte))
    };
    let may_contain_html = memchr::memchr_iter(b'<', source.as_bytes()).any(is_markup_start);
    let mut scanner = MarkdownScanner {
        source,
        events: Parser::new_ext(source, PARSER_OPTIONS).into_offset_iter(),
        plan,
        nodes: Vec::with_capacity(if may_contain_html { source.len() / BYTES_PER_NODE } else { 0 }),
        references: ReferenceTable::default(),
        open_links: Vec::new(),
        visible_end: 0,
        inline_html_end: 0,
        code_spans: Vec::new(),
        cdata_offsets: Vec::new(),
        last_bracket_offset: None,
        may_contain_html,
        may_contain_definitions: memmem::find(source.as_bytes(), b"]:").is_some(),
        consumed_end: 0,
        inline_start: None,
        last_text_range: 0..0,
    };
    while let Some((event, range)) = scanner.events.next() {
        scanner.handle_event(event, range);
    }
    scanner.consume_gap(source.len());
    (scanner.nodes, scanner.references)
}

struct MarkdownScanner<'a, 'p> {
    source: &'a str,
    events: OffsetIter<'a>,
    plan: &'p mut EditPlan,
    nodes: Vec<HtmlNode<'a>>,
    references: ReferenceTable,
    /// Stack of open links, each with the value of `visible_end` at its start.
    open_links: Vec<(Tag<'a>, usize)>,
    visible_end: usize,
    /// End offset of the last inline HTML.
    inline_html_end: usize,
    code_spans: Vec<Range<usize>>,
    /// Offsets at which text in the current paragraph starts with `<![CDATA[`.
    cdata_offsets: Vec<usize>,
    /// Offset of the last `[` that was parsed as text.
    last_bracket_offset: Option<usize>,
    /// `nodes` is only needed if the source contains raw HTML.
    may_contain_html: bool,
    may_contain_definitions: bool,
    /// End offset of the source that the events so far cover.
    consumed_end: usize,
    /// Start offset of the current block's inline content. Paragraphs in a tight list produce no events.
    inline_start: Option<usize>,
    /// Range of the last contiguous run of text.
    last_text_range: Range<usize>,
}

impl<'a> MarkdownScanner<'a, '_> {
    fn handle_event(&mut self, event: Event<'a>, range: Range<usize>) {
        let is_block = match &event {
            Event::Start(tag) => !is_inline_tag(tag.to_end()),
            Event::End(tag) => !is_inline_tag(*tag),
            other => matches!(other, Event::Rule),
        };
        if !is_block {
            self.inline_start.get_or_insert(range.start);
        } else if let Some(start) = self.inline_start.take() {
            self.handle_paragraph(start..self.consumed_end);
        }
        if !matches!(event, Event::End(_)) {
            self.consume_gap(range.start);
        }
        match event {
            Event::Start(Tag::Image { .. }) => self.handle_image(range.clone()),
            Event::Start(Tag::CodeBlock(kind)) => self.handle_code_block(&kind, range.clone()),
            Event::Start(Tag::HtmlBlock) => self.handle_html_block(range.clone()),
            Event::Start(tag) => return self.handle_start_tag(tag, range),
            Event::End(tag) => self.handle_end_tag(tag, range.clone()),
            Event::Text(text) => self.handle_text(&text, range.clone()),
            Event::Code(code) => {
                if self.is_after_autolink(range.start) && code.contains(['<', '[']) {
                    let backtick_count = self.source[range.clone()].bytes().take_while(|&byte| byte == b'`').count();
                    self.plan.repairs.extend((range.start..range.start + backtick_count).map(|offset| (offset, "\\")));
                }
                self.code_spans.push(range.clone());
                self.push_code("code", range.clone());
            }
            Event::InlineHtml(html) => self.handle_inline_html(&html, range.clone()),
            Event::FootnoteReference(label) => {
                if !self.is_after_autolink(range.start) {
                    self.references.add_footnote_reference(&label, range.clone());
                }
                self.push_visible_text(range.clone());
            }
            _ => {}
        }
        self.consumed_end = self.consumed_end.max(range.end);
    }

    /// Records link reference definitions in the source between `consumed_end` and `end`. Definitions produce no event,
    /// and the parser discards those with a duplicate label.
    fn consume_gap(&mut self, end: usize) {
        if self.may_contain_definitions && end > self.consumed_end && self.source[self.consumed_end..end].contains("]:")
        {
            self.references.definition_ranges.push(self.consumed_end..end);
        }
        self.consumed_end = self.consumed_end.max(end);
    }

    fn push_node(&mut self, node: HtmlNode<'a>) {
        if self.may_contain_html {
            self.nodes.push(node);
        }
    }

    fn push_visible_text(&mut self, range: Range<usize>) {
        self.visible_end = range.end;
        match self.nodes.last_mut() {
            Some(HtmlNode::Text(last_range)) => last_range.end = range.end,
            _ => self.push_node(HtmlNode::Text(range)),
        }
    }

    fn handle_start_tag(&mut self, tag: Tag<'a>, range: Range<usize>) {
        let name = get_element_name(tag.to_end());
        match tag {
            Tag::FootnoteDefinition(label) => {
                let source = &self.source[range.clone()];
                self.consumed_end = range.start + source.find("]:").map_or(0, |offset| offset + 2);
                let label_range = range.start + source.find('[').unwrap_or(0)..self.consumed_end.saturating_sub(1);
                self.references.open_footnote(&label, label_range, range.clone(), self.nodes.len());
            }
            Tag::Link { .. } => self.open_links.push((tag, self.visible_end)),
            _ => {}
        }
        self.push_node(HtmlNode::StartTag { name, range: range.start..range.start, html: None });
    }

    fn handle_end_tag(&mut self, tag: TagEnd, range: Range<usize>) {
        self.push_node(HtmlNode::EndTag { name: get_element_name(tag), range: range.end..range.end });
        match tag {
            TagEnd::Link => self.handle_link(range),
            TagEnd::TableRow => {
                let remainder = self.source[self.consumed_end.min(range.end)..range.end].trim_ascii_end();
                if !remainder.trim_matches(['|', ' ', '\t']).is_empty() {
                    let start = self.consumed_end + usize::from(remainder.starts_with('|'));
                    self.plan.remove_range(start..self.consumed_end + remainder.len(), "surplus-cell");
                }
            }
            TagEnd::FootnoteDefinition => {
                self.consume_gap(range.end);
                self.references.close_footnote(self.nodes.len());
            }
            TagEnd::Item | TagEnd::List(_) | TagEnd::BlockQuote(_) => self.consume_gap(range.end),
            _ => {}
        }
    }

    fn handle_text(&mut self, text: &str, range: Range<usize>) {
        let source = &self.source[range.clone()];
        // Decode character references to invisible characters, so that the `unicode` stage can process them.
        if source.starts_with('&') && source != text && text.chars().all(is_invisible) {
            self.plan.replace_character_reference(range.clone(), text.to_owned());
        }
        if source.starts_with('<')
            && self.source[..range.start].ends_with('\\')
            && self.is_after_autolink(range.start - 1)
        {
            self.plan.repairs.push((range.start, "\\"));
        }
        if self.source[range.start..].starts_with("<![CDATA[") && !is_escaped(self.source, range.start) {
            self.cdata_offsets.push(range.start);
        }
        if source.starts_with('[') {
            self.last_bracket_offset = Some(range.start);
        } else if source.starts_with(']')
            && !is_escaped(self.source, range.start)
            && let Some(bracket_offset) = self.last_bracket_offset
        {
            let remainder = &self.source[range.start + 1..];
            if remainder.starts_with('(') || remainder.starts_with(':') && self.inline_start == Some(bracket_offset) {
                self.plan.repairs.extend(
                    find_unclosed_parentheses(remainder).into_iter().map(|offset| (range.start + 1 + offset, "\\")),
                );
            }
        }
        if self.last_text_range.end != range.start {
            self.last_text_range.start = range.start;
        }
        self.last_text_range.end = range.end;
        if (self.may_contain_html || !self.open_links.is_empty()) && !is_blank(text) {
            self.push_visible_text(range);
        }
    }

    /// Returns whether `offset` directly follows a bare URL. GitHub extends an autolink to the next space, so a
    /// backtick, backslash or bracket there is not syntax. <https://github.github.com/gfm/#autolinks-extension->
    fn is_after_autolink(&self, offset: usize) -> bool {
        let get_last_word =
            || self.source[self.last_text_range.clone()].rsplit([' ', '\t', '<']).next().unwrap_or_default();
        self.last_text_range.end == offset
            && self.open_links.is_empty()
            && (get_last_word().contains("://") || get_last_word().contains("www."))
    }

    fn push_code(&mut self, name: &'static str, range: Range<usize>) {
        self.plan.mark_span(range.clone(), SpanRole::Code);
        self.push_node(HtmlNode::StartTag { name, range: range.start..range.start, html: None });
        if !is_blank(self.source[range.clone()].trim_matches('`')) {
            self.push_visible_text(range.clone());
        }
        self.push_node(HtmlNode::EndTag { name, range: range.end..range.end });
    }

    fn handle_code_block(&mut self, kind: &CodeBlockKind, range: Range<usize>) {
        self.events.find(|(event, _)| matches!(event, Event::End(_)));
        self.push_code("pre", range.clone());
        if kind.is_fenced() {
            plan_fence_edits(self.source, range, self.plan);
        }
    }

    fn handle_image(&mut self, range: Range<usize>) {
        let mut depth = 1;
        self.events.find(|(event, _)| {
            depth += i32::from(matches!(event, Event::Start(_))) - i32::from(matches!(event, Event::End(_)));
            depth == 0
        });
        self.plan.replace_range(range.clone(), IMAGE_PLACEHOLDER, "image");
        self.push_visible_text(range);
    }

    fn handle_link(&mut self, range: Range<usize>) {
        let Some((Tag::Link { link_type, dest_url, title, id }, previous_visible_end)) = self.open_links.pop() else {
            return;
        };
        if previous_visible_end == self.visible_end && self.inline_html_end <= range.start {
            return self.plan.remove_range(range, "link-target");
        }
        let link_text_end = self.consumed_end.min(range.end);
        let suffix_range = link_text_end + self.source[link_text_end..range.end].find(']').unwrap_or(0)..range.end;
        let destination_range = (suffix_range.start + 2).min(suffix_range.end - 1)..suffix_range.end - 1;
        match link_type {
            LinkType::Inline
                if title.is_empty() && sanitize_link_target(&dest_url).unwrap_or_default() == &*dest_url =>
            {
                self.plan.mark_concealed_span(destination_range, SpanRole::LinkTarget);
            }
            LinkType::Inline => {
                let finding_code = if title.is_empty() { "link-target" } else { "link-title" };
                self.replace_link_suffix(suffix_range, &dest_url, finding_code);
            }
            // The label is not rendered, so one that is long enough for a sentence is replaced by the target.
            LinkType::Reference if !is_short_label(&id) => {
                self.replace_link_suffix(suffix_range, &dest_url, "link-label");
            }
            LinkType::Reference | LinkType::Collapsed | LinkType::Shortcut => {
                if link_type == LinkType::Reference {
                    self.plan.mark_concealed_span(destination_range, SpanRole::ReferenceLabel);
                }
                if let Some(definition) = self.events.reference_definitions().get(&id) {
                    self.references.add_link_reference(
                        range.start,
                        &definition.span,
                        &definition.dest,
                        definition.title.is_some(),
                        link_type != LinkType::Reference,
                    );
                }
            }
            _ => {}
        }
    }

    /// Replaces `range`, which follows the text of a link, with an inline destination for `target`.
    fn replace_link_suffix(&mut self, range: Range<usize>, target: &str, finding_code: &'static str) {
        let suffix = format!("]({})", rewrite_target(target));
        let target_range = "](".len()..suffix.len() - ")".len();
        self.plan.replace_link(range, suffix, target_range, finding_code);
    }

    fn handle_html_block(&mut self, range: Range<usize>) {
        let mut html = Cow::from(&self.source[range.clone()]);
        let mut consumed_end = range.start;
        while let Some((Event::Html(_) | Event::Text(_), line_range)) = self.events.next() {
            if line_range.start > consumed_end && self.source[consumed_end..line_range.start].contains('>') {
                fill_with_spaces(&mut html, consumed_end - range.start..line_range.start - range.start);
            }
            consumed_end = consumed_end.max(line_range.end);
        }
        self.push_node(HtmlNode::RawHtml { start: range.start, html, is_inline: false });
        self.handle_formulas(range);
    }

    fn handle_inline_html(&mut self, stripped_html: &str, range: Range<usize>) {
        let source = &self.source[range.clone()];
        let (mut html, mut offset) = (Cow::from(source), 0);
        for (line, stripped_line) in source.split('\n').zip(stripped_html.split('\n')) {
            let marker_length = line.len() - line.trim_start_matches([' ', '\t', '>']).len();
            let prefix_length =
                marker_length.min(line.trim_ascii_end().len().saturating_sub(stripped_line.trim_ascii().len()));
            if line[..prefix_length].contains('>') {
                fill_with_spaces(&mut html, offset..offset + prefix_length);
            }
            offset += line.len() + 1;
        }
        self.inline_html_end = range.end;
        self.push_node(HtmlNode::RawHtml { start: range.start, html, is_inline: true });
    }

    fn handle_paragraph(&mut self, range: Range<usize>) {
        let Some(text) = self.source.get(range.clone()) else { return };
        // pulldown-cmark parses a CDATA section that contains `]` as text.
        if !self.cdata_offsets.is_empty() {
            let (end, mut removed_end) = (range.start + text.rfind("]]>").unwrap_or(0), 0);
            for start in self.cdata_offsets.drain(..).filter(|&start| start < end) {
                if start >= removed_end {
                    removed_end = start + self.source[start..].find('>').map_or(0, |offset| offset + 1);
                    self.plan.remove_range(start..removed_end, "comment");
                }
            }
        }
        for suffix_range in find_abbreviated_url_suffixes(text) {
            let (start, end) = (range.start + suffix_range.start, range.start + suffix_range.end);
            let code_span = self.code_spans.get(self.code_spans.partition_point(|code_span| code_span.end <= start));
            if code_span.is_none_or(|code_span| code_span.start > start) {
                self.plan.mark_span(start..end, SpanRole::LinkTarget);
            }
        }
        if memchr::memchr2(b'|', b'$', text.as_bytes()).is_none() {
            return;
        }
        // GitHub can parse a definition on the previous line as a table header.
        let gap = self.references.definition_ranges.last().filter(|gap| gap.end == range.start);
        let start = gap.map_or(range.start, |gap| gap.start + self.source[gap.clone()].find('[').unwrap_or(0));
        self.plan.repairs.extend(
            find_unparsed_table_header(&self.source[start..range.end])
                .map(|header_offset| (start + header_offset, "| ")),
        );
        self.handle_formulas(range);
    }

    fn handle_formulas(&mut self, range: Range<usize>) {
        let text = &self.source[range.clone()];
        if !text.contains('$') {
            return;
        }
        let first_span_index = self.code_spans.partition_point(|code_span| code_span.end <= range.start);
        // A `$` in a code span is not a delimiter.
        let mut masked_text = Cow::from(text);
        for code_span in self.code_spans[first_span_index..].iter().filter(|code_span| code_span.end <= range.end) {
            let code_range = code_span.start.max(range.start) - range.start..code_span.end - range.start;
            if text[code_range.clone()].contains('$') {
                masked_text.to_mut().replace_range(code_range.clone(), &text[code_range].replace('$', "_"));
            }
        }
        for formula_range in find_formulas(&masked_text) {
            // GitHub also accepts the delimiters "$`" and "`$".
            let formula = &text[formula_range.clone()];
            let start = range.start + formula_range.end - formula.trim_start_matches('`').len();
            plan_formula_edits(self.source, start..start + formula.trim_matches('`').len(), self.plan);
        }
    }
}

fn fill_with_spaces(html: &mut Cow<str>, range: Range<usize>) {
    html.to_mut().replace_range(range.clone(), &" ".repeat(range.len()));
}

fn is_inline_tag(tag: TagEnd) -> bool {
    matches!(tag, TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link | TagEnd::Image)
}

fn get_element_name(tag: TagEnd) -> &'static str {
    match tag {
        TagEnd::Heading(level) => ["h1", "h2", "h3", "h4", "h5", "h6"][level as usize - 1],
        TagEnd::BlockQuote(_) => "blockquote",
        TagEnd::List(true) => "ol",
        TagEnd::List(false) => "ul",
        TagEnd::Item | TagEnd::FootnoteDefinition => "li",
        TagEnd::Table => "table",
        TagEnd::TableHead | TagEnd::TableRow => "tr",
        TagEnd::TableCell => "td",
        TagEnd::Emphasis => "em",
        TagEnd::Strong => "strong",
        TagEnd::Link => "a",
        _ => "p",
    }
}
