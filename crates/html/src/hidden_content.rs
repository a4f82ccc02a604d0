//! Reports the hidden text of a page, including comments and attributes, so that detectors can scan it.

use clearwell_types::{HiddenCause, HiddenText, TreeBuilder};
use html5ever::local_name;

use crate::css::{Longhand, LonghandSet};
use crate::dom::{Dom, Element, NodeData, NodeId};
use crate::frame::{FrameId, FrameKind, Frames, HiddenReason, LayoutMode};
use crate::page::Page;

/// The minimum number of words in a `content` or `value` attribute that counts as prose.
const MIN_VALUE_WORD_COUNT: usize = 3;
/// A `data-*` or `aria-description` attribute counts as prose if it has at least this many bytes and words.
const MIN_DATA_BYTES: usize = 21;
const MIN_DATA_WORD_COUNT: usize = 4;
/// The number of elements in the path that locates a hidden text.
const MAX_PATH_LENGTH: usize = 4;

/// Consecutive hidden text, concatenated so that a phrase split across elements is scanned as one string.
struct HiddenTextRun<'a> {
    page: &'a Page,
    builder: &'a mut TreeBuilder,
    is_explaining: bool,
    text: String,
    first_hidden_frame: Option<(FrameId, HiddenReason)>,
    total_bytes: usize,
}

/// Adds the hidden content of `page` to `builder`. Returns the byte count of hidden text, excluding comments and
/// attributes.
pub fn report_hidden_content(page: &Page, is_explaining: bool, builder: &mut TreeBuilder) -> usize {
    let mut run =
        HiddenTextRun { page, builder, is_explaining, text: String::new(), first_hidden_frame: None, total_bytes: 0 };
    for (id, frame) in page.frames.entries.iter().enumerate() {
        match (frame.kind, frame.hidden_reason) {
            (_, Some(hidden_reason)) if frame.layout_mode == LayoutMode::NotRendered => {
                run.extend_run(id, hidden_reason);
                collect_subtree_text(&page.dom, frame.node, &mut run.text);
            }
            (FrameKind::Text, Some(hidden_reason)) => {
                run.extend_run(id, hidden_reason);
                append_words(&mut run.text, &frame.text);
            }
            (FrameKind::Text, None) => run.flush_run(),
            _ if frame.kind != FrameKind::Element || !frame.is_inline_level() => append_words(&mut run.text, " "),
            _ => {}
        }
    }
    run.flush_run();
    for segment in &page.hidden_segments {
        run.extend_run(segment.frame, segment.hidden_reason);
        append_words(&mut run.text, &segment.text);
        run.flush_run();
    }
    let total_bytes = run.total_bytes;
    report_comments_and_attributes(&page.dom, is_explaining, builder);
    total_bytes
}

impl HiddenTextRun<'_> {
    fn extend_run(&mut self, frame_id: FrameId, hidden_reason: HiddenReason) {
        let has_different_reason =
            |(_, previous_reason): (FrameId, HiddenReason)| previous_reason != hidden_reason && self.is_explaining;
        if self.text.is_empty() {
            self.first_hidden_frame = None;
        } else if self.first_hidden_frame.is_some_and(has_different_reason) && self.text.ends_with(' ') {
            self.flush_run();
        }
        self.first_hidden_frame.get_or_insert((frame_id, hidden_reason));
    }

    fn flush_run(&mut self) {
        if let Some((frame_id, hidden_reason)) = self.first_hidden_frame.take()
            && !self.text.trim().is_empty()
        {
            let Page { dom, frames, .. } = self.page;
            let (location, explanation) = match self.is_explaining {
                true => (format_selector_path(dom, frames[frame_id].node), format_declarations(frames, hidden_reason)),
                false => Default::default(),
            };
            self.total_bytes += self.text.len();
            self.builder.report_hidden_text(HiddenText {
                cause: hidden_reason.cause,
                text: self.text.trim_end(),
                location: &location,
                explanation: &explanation,
            });
        }
        self.text.clear();
    }
}

fn append_words(output: &mut String, text: &str) {
    let append_separator = |output: &mut String| {
        if !output.is_empty() && !output.ends_with(' ') {
            output.push(' ');
        }
    };
    if text.trim_ascii_start().len() < text.len() {
        append_separator(output);
    }
    output.push_str(text.trim_ascii());
    if text.trim_ascii_end().len() < text.len() {
        append_separator(output);
    }
}

/// Appends the text of the frameless subtree at `root` to `output`. Skips scripts and styles, which are not prose, and
/// the title, which is a record field.
fn collect_subtree_text(dom: &Dom, root: NodeId, output: &mut String) {
    let mut next_node = Some(root);
    while let Some(id) = next_node {
        next_node = dom[id].first_child;
        match &dom[id].data {
            NodeData::Text(text) => append_words(output, text),
            NodeData::Element(element) if is_non_prose_element(dom, id, element) => next_node = None,
            NodeData::Element(element) => {
                if !is_named!(element.name, "span" | "b" | "i" | "em" | "strong" | "u" | "font" | "a") {
                    append_words(output, " ");
                }
                element.fragment.into_iter().for_each(|fragment| collect_subtree_text(dom, fragment, output));
            }
            _ => {}
        }
        next_node = next_node.or_else(|| dom.find_node_after_subtree(id, root));
    }
}

fn is_non_prose_element(dom: &Dom, id: NodeId, element: &Element) -> bool {
    match element.name {
        local_name!("title") => element.is_html_element(&local_name!("title")),
        // The content is unparsed markup, usually a tracking pixel.
        local_name!("noscript") => dom
            .get_child_text(id)
            .split('<')
            .all(|fragment| fragment.trim_ascii_end().ends_with('>') || fragment.trim_ascii().is_empty()),
        _ => is_named!(element.name, "script" | "style"),
    }
}

/// Reports comments and prose attributes as hidden text.
fn report_comments_and_attributes(dom: &Dom, is_explaining: bool, builder: &mut TreeBuilder) {
    let mut report_hidden_text = |cause, node: NodeId, text: &str, explanation: &str| {
        let location = if is_explaining { format_selector_path(dom, node) } else { String::new() };
        builder.report_hidden_text(HiddenText { cause, text, location: &location, explanation });
    };
    for (id, node) in dom.iter_nodes() {
        match &node.data {
            NodeData::Comment(text) if text.contains(|c: char| c.is_alphabetic() || !c.is_ascii()) => {
                report_hidden_text(HiddenCause::Comment, id, text.trim_ascii(), "")
            }
            NodeData::Element(element) => {
                for attribute in &element.attributes {
                    if is_prose_attribute(element, &attribute.name.local, &attribute.value) {
                        report_hidden_text(HiddenCause::Attribute, id, &attribute.value, &attribute.name.local);
                    }
                }
            }
            _ => {}
        }
    }
}

fn is_prose_attribute(element: &Element, name: &html5ever::LocalName, value: &str) -> bool {
    let has_min_words = |min_word_count: usize| {
        memchr::memchr_iter(b' ', value.as_bytes()).nth(min_word_count - 2).is_some() || !value.is_ascii()
    };
    match *name {
        _ if value.len() < 2 => false,
        local_name!("class") | local_name!("href") | local_name!("id") | local_name!("src") => false,
        local_name!("alt") | local_name!("title") | local_name!("aria-label") | local_name!("placeholder") => true,
        local_name!("content") => {
            has_min_words(MIN_VALUE_WORD_COUNT) && !element.has_attribute_value(&local_name!("name"), "viewport")
        }
        local_name!("value") => has_min_words(MIN_VALUE_WORD_COUNT),
        _ => {
            value.len() >= MIN_DATA_BYTES
                && (name.starts_with("data-") || &**name == "aria-description")
                && !value.starts_with(['{', '[', '/'])
                && !value.starts_with("http")
                && has_min_words(MIN_DATA_WORD_COUNT)
        }
    }
}

/// Formats the innermost elements on the path to `node` as a CSS selector.
fn format_selector_path(dom: &Dom, node: NodeId) -> String {
    let format_compound_selector = |element: &Element| match (
        element.get_attribute(&local_name!("id")),
        element.get_attribute(&local_name!("class")),
    ) {
        (Some(id), _) => format!("{}#{id}", element.name),
        (_, Some(class)) if let Some(class) = class.split_ascii_whitespace().next() => {
            format!("{}.{class}", element.name)
        }
        _ => element.name.to_string(),
    };
    let mut compound_selectors: Vec<_> = dom
        .iter_ancestors(node)
        .filter_map(|id| dom.get_element(id))
        .take(MAX_PATH_LENGTH)
        .map(format_compound_selector)
        .collect();
    compound_selectors.reverse();
    compound_selectors.join(" > ")
}

/// Formats the declarations that can cause `hidden_reason`, from the innermost frame that has any.
fn format_declarations(frames: &Frames, hidden_reason: HiddenReason) -> String {
    let longhands = get_causing_longhands(hidden_reason.cause);
    let mut declaration_lists = frames
        .iter_ancestors(hidden_reason.source_frame_id as usize)
        .map(|id| frames.styles.iter_winning_declarations(frames[id].style, longhands).collect::<Vec<_>>());
    declaration_lists.find(|declarations| !declarations.is_empty()).unwrap_or_default().join("; ")
}

/// Returns the CSS longhands that can produce `cause`.
fn get_causing_longhands(cause: HiddenCause) -> LonghandSet {
    use Longhand::*;
    let longhands: &[Longhand] = match cause {
        HiddenCause::DisplayNone => &[Display],
        HiddenCause::Invisible => &[Visibility, ContentVisibility, BackfaceVisibility],
        HiddenCause::Transparent => &[Opacity, Filter, MaskImage, BlendMode],
        HiddenCause::TinyText => &[FontSize, FontSizeAdjust, Zoom, Transform, Scale, Rotate],
        HiddenCause::LowContrast => &[Color, TextFillColor, Fill, FillOpacity, BackgroundColor, BackgroundImage],
        HiddenCause::OffScreen => &[Top, Right, Bottom, Left, MarginLeft, MarginTop, TextIndent, Transform, Translate],
        HiddenCause::Clipped => &[Clip, ClipPath, OverflowY, Width, Height, MaxWidth, MaxHeight, Contain, LineClamp],
        HiddenCause::Covered => &[Position, ZIndex, BackgroundColor, BackgroundImage, BoxShadow],
        HiddenCause::Illegible => &[Filter, TextSecurity, LetterSpacing],
        HiddenCause::UnsupportedStyle => &[Filter, ClipPath, OffsetPath],
        _ => &[],
    };
    LonghandSet::from_longhands(longhands)
}
