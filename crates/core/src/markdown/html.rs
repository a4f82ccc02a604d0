//! Sanitizes raw HTML in Markdown. The result cannot hide content: it has only formatting tags with a few validated
//! attributes, and bare tags such as `<T>`, which are treated as text.

use std::collections::HashSet;
use std::ops::Range;

use clearwell_html::{
    CharacterReference, ReferenceContext, Tag, TagTermination, Token, decode_character_references, find_comment_end,
    read_next_token,
};
use clearwell_types::{SpanRole, is_blank, is_invisible, sanitize_link_target};

use super::fence::is_rendered_language;
use super::plan::EditPlan;
use super::{HtmlNode, IMAGE_PLACEHOLDER};

const MAX_BARE_NAME_BYTES: usize = 32;
/// A tag in prose that may hide more of the following source than this makes the record an estimate.
const MAX_BYTES_AFTER_HIDING_TAG: usize = 200;
/// This many consecutive bare tags could encode a sentence.
const MIN_SUSPICIOUS_TAG_RUN: usize = 3;

/// Elements whose content is raw text and is not rendered. GitHub displays it as text, but other renderers do not.
const NON_RENDERED_ELEMENTS: [&str; 7] = ["script", "style", "title", "iframe", "noembed", "noframes", "noscript"];
/// Elements whose content a browser parses as text and GitHub parses as markup.
const RAW_TEXT_ELEMENTS: [&str; 3] = ["textarea", "xmp", "plaintext"];
/// Other elements that hide their content by default.
const CONTENT_HIDING_ELEMENTS: [&str; 13] = [
    "audio", "canvas", "datalist", "details", "dialog", "math", "meter", "object", "progress", "rp", "svg", "template",
    "video",
];

/// Elements that reduce the font size, so that nesting them makes text illegible.
const FONT_REDUCING_ELEMENTS: [&str; 9] = ["sub", "sup", "small", "ruby", "rt", "code", "kbd", "samp", "tt"];
/// Fewer of [`FONT_REDUCING_ELEMENTS`] leave text legible even if they are nested.
const MIN_ILLEGIBLE_NESTING_DEPTH: usize = 3;

/// The mechanisms by which the raw HTML could hide content.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub(super) enum HidingPotential {
    #[default]
    None,
    /// Only through the default rendering of its elements.
    ByElement,
    ByStyle,
}

/// Tokenizes the raw HTML in `nodes`, and plans the removal of comments, scripts and attributes.
pub(super) fn parse_raw_html<'a>(
    source: &'a str,
    nodes: &'a [HtmlNode<'a>],
    plan: &mut EditPlan,
) -> (Vec<HtmlNode<'a>>, HidingPotential) {
    let mut scanner = RawHtmlScanner {
        source,
        plan,
        output_nodes: Vec::with_capacity(nodes.len()),
        hiding_potential: HidingPotential::None,
        open_construct: None,
        end_tag_names: HashSet::new(),
        bare_tag_run: (0..0, 0),
        font_reduction_count: 0,
    };
    for node in nodes {
        if let HtmlNode::RawHtml { html, .. } = node {
            let names = html
                .split("</")
                .skip(1)
                .filter_map(|remainder| remainder.split(|c: char| !c.is_ascii_alphanumeric()).next());
            scanner.end_tag_names.extend(names.map(str::to_ascii_lowercase));
        }
    }
    for node in nodes {
        let node = match node {
            HtmlNode::RawHtml { start, html, is_inline } => {
                scanner.scan_raw_html(*start, html, *is_inline);
                continue;
            }
            HtmlNode::Text(range) | HtmlNode::HiddenText(range) if scanner.open_construct.is_some() => {
                scanner.append_raw_content(&source[range.clone()]);
                HtmlNode::HiddenText(range.clone())
            }
            other => other.clone(),
        };
        scanner.output_nodes.push(node);
    }
    scanner.close_open_construct();
    (scanner.output_nodes, scanner.hiding_potential)
}

/// A construct that earlier raw HTML left unclosed. The Markdown that follows is rendered inside it.
enum OpenConstruct<'a> {
    Comment,
    /// One of [`NON_RENDERED_ELEMENTS`], with its content so far.
    NonRenderedElement(Tag<'a>, String),
    /// A tag. Its end depends on the quotes that the renderer emits, so all remaining content is treated as hidden.
    Tag,
}

struct RawHtmlScanner<'a, 'p> {
    source: &'a str,
    plan: &'p mut EditPlan,
    output_nodes: Vec<HtmlNode<'a>>,
    hiding_potential: HidingPotential,
    open_construct: Option<OpenConstruct<'a>>,
    /// Lowercase names of all end tags in the document.
    end_tag_names: HashSet<String>,
    /// The range and the count of the last run of bare tags with no word between them.
    bare_tag_run: (Range<usize>, usize),
    /// The number of start tags of [`FONT_REDUCING_ELEMENTS`] so far.
    font_reduction_count: usize,
}

impl<'a> RawHtmlScanner<'a, '_> {
    fn scan_raw_html(&mut self, start: usize, html: &'a str, is_inline: bool) {
        let mut offset = 0;
        while offset < html.len() {
            let (remainder, source_offset) = (&html[offset..], start + offset);
            if self.open_construct.is_some() {
                offset += self.consume_open_construct(remainder, source_offset);
                continue;
            }
            let (token, length) = read_next_token(remainder);
            let range = source_offset..source_offset + length;
            match token {
                Token::Text(text) => self.handle_text(text, range),
                Token::Comment { is_closed } => {
                    self.plan.remove_range(range, "comment");
                    self.open_construct = (!is_closed).then_some(OpenConstruct::Comment);
                }
                Token::Tag(tag) => self.handle_tag(tag, range, is_inline),
            }
            offset += length;
        }
    }

    /// Removes `html` up to the end of `open_construct`, and returns the number of bytes consumed.
    fn consume_open_construct(&mut self, html: &'a str, start: usize) -> usize {
        let (end, finding_code) = match &self.open_construct {
            Some(OpenConstruct::Comment) => (find_comment_end(html).map(|end| (end, end)), "comment"),
            Some(OpenConstruct::NonRenderedElement(start_tag, _)) => {
                let has_matching_name = |offset: usize| {
                    html.get(offset + 2..offset + 2 + start_tag.name.len()).is_some_and(|name| start_tag.has_name(name))
                };
                let mut end_tag_offsets =
                    html.match_indices("</").map(|(offset, _)| offset).filter(|&offset| has_matching_name(offset));
                let has_name_terminator = |offset: usize| {
                    html[offset + 2 + start_tag.name.len()..].starts_with(['>', '/', ' ', '\t', '\r', '\n'])
                };
                let end = end_tag_offsets.find(|&offset| has_name_terminator(offset));
                (end.map(|offset| (offset, offset + read_next_token(&html[offset..]).1)), "hidden-element")
            }
            _ => (None, "attribute"),
        };
        let (content_length, length) = end.unwrap_or((html.len(), html.len()));
        self.append_raw_content(&html[..content_length]);
        self.plan.extend_removal(start..start + length, finding_code);
        if end.is_some() {
            self.close_open_construct();
        }
        length
    }

    fn append_raw_content(&mut self, text: &str) {
        if let Some(OpenConstruct::NonRenderedElement(_, content)) = &mut self.open_construct {
            content.push_str(text);
        }
    }

    fn close_open_construct(&mut self) {
        let Some(OpenConstruct::NonRenderedElement(tag, content)) = self.open_construct.take() else { return };
        // GitHub parses this content as markup, so an unclosed comment or attribute value in it continues after the
        // element.
        let mut remainder = content.as_str();
        while !remainder.is_empty() {
            let (token, length) = read_next_token(remainder);
            self.open_construct = match token {
                Token::Comment { is_closed: false } => Some(OpenConstruct::Comment),
                Token::Tag(Tag { termination: TagTermination::UnclosedInQuotes, .. }) => Some(OpenConstruct::Tag),
                _ => None,
            };
            remainder = &remainder[length..];
        }
        if tag.has_name("style") {
            self.hiding_potential = HidingPotential::ByStyle;
            self.output_nodes.push(HtmlNode::ContextHtml([tag.source, &content, "</style>"].concat().into()));
        }
    }

    fn handle_text(&mut self, text: &str, range: Range<usize>) {
        for (offset, _) in text.match_indices('&') {
            if let Some(reference) = CharacterReference::parse(&text[offset..], ReferenceContext::Text)
                && reference.iter_characters().all(is_invisible)
            {
                let start = range.start + offset;
                self.plan.replace_character_reference(
                    start..start + reference.source_length,
                    reference.iter_characters().collect(),
                );
            }
        }
        if !is_blank(&decode_character_references(text, ReferenceContext::Text)) {
            let start = range.end - text.trim_ascii_start().len();
            self.output_nodes.push(HtmlNode::Text(start..start + text.trim_ascii().len()));
        }
    }

    fn handle_tag(&mut self, tag: Tag<'a>, range: Range<usize>, is_inline: bool) {
        let is_bare_tag = tag.termination == TagTermination::Closed && tag.iter_attributes().next().is_none();
        let (is_formatting_element, is_html_element) = (tag.is_formatting_element(), tag.is_html_element());
        if is_bare_tag
            && (!is_formatting_element || tag.has_name("details"))
            && is_inline
            && self.is_tag_mention(tag, &range)
        {
            // GitHub displays the following content, but a plain CommonMark renderer may not.
            if tag.has_any_name(&NON_RENDERED_ELEMENTS) || tag.has_any_name(&CONTENT_HIDING_ELEMENTS) {
                self.plan.mark_span(range.end..self.source.len(), SpanRole::Concealed);
            }
            // GitHub keeps some of these elements, and removes others with their content.
            self.plan.is_viewer_dependent |= self.source.len() - range.end > MAX_BYTES_AFTER_HIDING_TAG
                && (tag.has_any_name(&CONTENT_HIDING_ELEMENTS) || tag.has_any_name(&["noscript", "select"]));
            return self.handle_bare_tag(range);
        }
        // GitHub renders `<pre lang=…>` like a fenced block.
        self.plan.is_viewer_dependent |= tag.iter_attributes().any(|(name, value)| {
            name.eq_ignore_ascii_case("lang")
                && is_rendered_language(decode_character_references(value, ReferenceContext::Attribute).trim())
        });
        if tag.termination != TagTermination::Closed {
            // The next tag that the renderer emits terminates this one, unless text comes first.
            let next_line = self.source[range.end..].lines().next().unwrap_or_default();
            if tag.termination == TagTermination::UnclosedInQuotes
                || !next_line.trim_matches([' ', '\t', '>']).is_empty()
            {
                self.open_construct = Some(OpenConstruct::Tag);
            }
        }
        if tag.has_any_name(&NON_RENDERED_ELEMENTS) && !tag.is_end_tag {
            self.open_construct.get_or_insert(OpenConstruct::NonRenderedElement(tag, String::new()));
            return self.plan.remove_range(range, "hidden-element");
        }
        self.push_tag_node(tag, range.clone(), is_formatting_element || !is_html_element);
        if !is_html_element && is_bare_tag && tag.name.len() <= MAX_BARE_NAME_BYTES {
            self.handle_bare_tag(range);
        } else if tag.has_name("img") && !tag.is_end_tag {
            self.plan.replace_range(range.clone(), IMAGE_PLACEHOLDER, "image");
            self.output_nodes.push(HtmlNode::Text(range));
        } else if is_formatting_element && tag.termination == TagTermination::Closed {
            self.strip_attributes(tag, range);
        } else {
            self.plan.remove_range(range.start..range.start + tag.source.trim_ascii_end().len(), "tag");
        }
    }

    /// Returns whether `tag` is mentioned in prose, as in "the `<script>` tag" or `Vec<Option>`, and opens no element.
    fn is_tag_mention(&self, tag: Tag, range: &Range<usize>) -> bool {
        tag.is_html_element()
            && !self.end_tag_names.contains(&tag.name.to_ascii_lowercase())
            && !self.source[range.end..].starts_with(|c: char| c.is_alphanumeric() || c == '<')
    }

    fn handle_bare_tag(&mut self, range: Range<usize>) {
        let (run_range, tag_count) = &mut self.bare_tag_run;
        if self.source.get(run_range.end..range.start).is_none_or(|gap_text| gap_text.contains(char::is_alphanumeric)) {
            (run_range.start, *tag_count) = (range.start, 0);
        }
        (run_range.end, *tag_count) = (range.end, *tag_count + 1);
        if *tag_count >= MIN_SUSPICIOUS_TAG_RUN {
            self.plan.mark_span(run_range.clone(), SpanRole::Concealed);
        }
        self.plan.mark_span(range.clone(), SpanRole::Undisplayed);
        self.output_nodes.push(HtmlNode::Text(range));
    }

    fn push_tag_node(&mut self, tag: Tag<'a>, range: Range<usize>, is_content_visible: bool) {
        const INERT_ATTRIBUTES: [&str; 9] =
            ["href", "name", "id", "title", "align", "open", "colspan", "rowspan", "lang"];
        let has_styling_attribute = || {
            tag.iter_attributes()
                .any(|(name, _)| !INERT_ATTRIBUTES.iter().any(|inert_name| name.eq_ignore_ascii_case(inert_name)))
        };
        self.font_reduction_count += usize::from(!tag.is_end_tag && tag.has_any_name(&FONT_REDUCING_ELEMENTS));
        let can_hide_content =
            !is_content_visible || tag.has_name("details") || self.font_reduction_count >= MIN_ILLEGIBLE_NESTING_DEPTH;
        if tag.has_name("img") {
            return;
        } else if has_styling_attribute() {
            self.hiding_potential = HidingPotential::ByStyle;
        } else if can_hide_content && self.hiding_potential == HidingPotential::None {
            self.hiding_potential = HidingPotential::ByElement;
        }
        if tag.has_any_name(&RAW_TEXT_ELEMENTS) {
            let (tag_opener, remainder) = tag.source.split_at(1 + usize::from(tag.is_end_tag));
            self.output_nodes
                .push(HtmlNode::ContextHtml([tag_opener, "span", &remainder[tag.name.len()..]].concat().into()));
        } else if tag.is_end_tag {
            self.output_nodes.push(HtmlNode::EndTag { name: tag.name, range });
        } else {
            self.output_nodes.push(HtmlNode::StartTag { name: tag.name, range, html: Some(tag.source) });
        }
    }

    fn strip_attributes(&mut self, tag: Tag, range: Range<usize>) {
        let mut rewritten_tag = tag.source[..1 + usize::from(tag.is_end_tag) + tag.name.len()].to_owned();
        let (mut retained_names, mut is_changed) = (Vec::new(), false);
        let mut target_range = 0..0;
        for (name, raw_value) in tag.iter_attributes() {
            let (name, value) =
                (name.to_ascii_lowercase(), decode_character_references(raw_value, ReferenceContext::Attribute));
            let allowed_value = filter_attribute_value(tag, &name, &value)
                .filter(|_| !tag.is_end_tag && !retained_names.contains(&name));
            is_changed |= allowed_value != Some(&value);
            if let Some(allowed_value) = allowed_value {
                let encoded_value = html_escape::encode_double_quoted_attribute(allowed_value);
                rewritten_tag.extend([" ", &name, "=\"", &encoded_value, "\""]);
                if name == "href" {
                    target_range = rewritten_tag.len() - 1 - encoded_value.len()..rewritten_tag.len() - 1;
                    let start = range.start + raw_value.as_ptr().addr() - tag.source.as_ptr().addr();
                    self.plan.mark_concealed_span(start..start + raw_value.len(), SpanRole::LinkTarget);
                }
                retained_names.push(name);
            }
        }
        if is_changed {
            self.plan.replace_link(range, rewritten_tag + ">", target_range, "attribute");
        }
    }
}

/// Returns the allowed part of `value` if attribute `name` sets the layout of visible content or a link target.
fn filter_attribute_value<'v>(tag: Tag, name: &str, value: &'v str) -> Option<&'v str> {
    let is_allowed = match name {
        "href" if tag.has_name("a") => return sanitize_link_target(value),
        "open" => matches!(value, "" | "open" | "true"),
        "align" | "valign" => matches!(value, "left" | "center" | "right" | "justify" | "top" | "middle" | "bottom"),
        "dir" => matches!(value, "ltr" | "rtl" | "auto"),
        "colspan" | "rowspan" | "start" => value.parse::<u16>().is_ok(),
        _ => false,
    };
    is_allowed.then_some(value)
}
