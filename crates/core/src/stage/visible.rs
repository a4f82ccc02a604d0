use clearwell_types::{ContentTree, EstimateCause, HtmlViewer, Label, Markup, Refusal, Report, SpanRole, Text};
use schemars::JsonSchema;
use serde::Deserialize;

use super::finalize::finalize_text;
use super::{Phase, Stage, page_fields};
use crate::context::Context;
use crate::detection::{
    EmbeddedFormat, KindEvidence, MAX_EMBEDDING_DEPTH, decode_escaped_markup, detect_embedded_format, has_hiding_html,
    has_markdown_syntax, mark_chat_link_targets,
};
use crate::document::{Document, Part};
use crate::engine::EngineInput;
use crate::markdown;
use crate::record::Kind;
use crate::render::{Format, render_tree};
use crate::source::{MAX_DISPLAYED_FIELD_BYTES, json_string};

/// Removes: HTML and Markdown content that is not visible when rendered.
/// Why: a model reads hidden text in the same way as visible text.
/// Keeps: everything legible in Chromium at a viewport width of 1280 pixels, and collapsed regions that a user can
/// expand.
/// Misses: text inside images, and the effects of scripts and fonts.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Visible {}

impl Stage for Visible {
    fn apply(&self, document: &mut Document, context: &Context) -> Result<(), Refusal> {
        // Parts of the body remain trees, so that later stages can select from them without parsing again.
        let mut parts = std::mem::take(&mut document.parts);
        for part in &mut parts {
            let Some(input) = create_engine_input(part, context) else { continue };
            let tree = compute_tree(input, context, &mut document.report)?;
            if context.kind == Kind::Html {
                page_fields::set_page_fields(document, &tree, context.item.parse_url().as_ref());
            } else if let Some(title) = &tree.get_metadata().title {
                // Only a browser displays the title, so it is hidden text for every other kind.
                document.report.append_hidden_text(title);
            }
            *part = Part::Tree(Box::new(tree));
        }
        document.parts = parts;
        document.each_text(|text, report| remove_hidden_content(text, context, report, 0))?;
        if context.kind_evidence == KindEvidence::Fallback && document.report.has_label(Label::HIDDEN_CONTENT) {
            document.report.record_estimate(EstimateCause::GuessedContentType);
        }
        Ok(())
    }

    fn get_phase(&self) -> Phase {
        Phase::Visibility
    }
}

/// Returns the engine input for `part`, or `None` if no engine parses it.
fn create_engine_input<'a>(part: &'a Part, context: &'a Context) -> Option<EngineInput<'a>> {
    let selector_queries = context.selector_queries;
    match part {
        Part::Text(text) if let Markup::Html(viewer) = text.markup => {
            Some(EngineInput { selector_queries, ..EngineInput::from_html(text, viewer) })
        }
        Part::Opaque { media_type, content } => {
            Some(EngineInput { media_type, content, viewer: HtmlViewer::Browser, selector_queries })
        }
        Part::Text(_) | Part::Tree(_) => None,
    }
}

/// Computes the content tree of `input`, and adds its hidden text and labels to `report`.
fn compute_tree(input: EngineInput, context: &Context, report: &mut Report) -> Result<ContentTree, Refusal> {
    let tree = context.compute_visibility(input, report.is_explaining())?;
    for hidden_text in tree.iter_hidden_texts() {
        report.add_label(Label::HIDDEN_CONTENT);
        report.record_hidden_text(hidden_text.cause.get_code(), hidden_text.text);
        report.annotate_last_note(|note| {
            (note.location, note.reason) = (hidden_text.location.to_owned(), hidden_text.explanation.to_owned())
        });
    }
    tree.get_labels().iter().for_each(|&label| report.add_label(label));
    tree.get_estimate_causes().iter().for_each(|&cause| report.record_estimate(cause));
    Ok(tree)
}

fn remove_hidden_content(text: &mut Text, context: &Context, report: &mut Report, depth: usize) -> Result<(), Refusal> {
    let render_html = |html: &str, viewer, format, report: &mut Report| {
        compute_tree(EngineInput::from_html(html, viewer), context, report)
            .map(|tree| render_tree(&tree, format, report))
    };
    match text.markup {
        // Only a field, such as a title, still has HTML markup at this point.
        Markup::Html(viewer) => {
            *text = render_html(text, viewer, Format::Text, report)?.with_display_limit(MAX_DISPLAYED_FIELD_BYTES)
        }
        Markup::Markdown => markdown::sanitize_markdown(text, context, report)?,
        Markup::Plain if context.has_untyped_strings() => match detect_embedded_format(text) {
            EmbeddedFormat::Text => report_escaped_markup(text, context, report),
            EmbeddedFormat::Ambiguous => {
                mark_chat_link_targets(text);
                report_escaped_markup(text, context, report);
                report_retained_html(text, context, report);
                report_retained_markdown(text, context, report);
            }
            EmbeddedFormat::Markdown => {
                text.markup = Markup::Markdown;
                markdown::sanitize_markdown(text, context, report)?;
                // An HTML viewer does not recognize Markdown's code syntax, and hides the markup inside it.
                let code_ranges = text.get_ranges(SpanRole::Code);
                let code: Vec<_> = code_ranges.into_iter().map(|range| &text[range]).collect();
                report_retained_html(&code.join("\n"), context, report);
                report_escaped_markup(text, context, report);
            }
            EmbeddedFormat::HtmlFragment => {
                if has_markdown_syntax(text) {
                    report.record_estimate(EstimateCause::GuessedContentType);
                }
                *text = render_html(text, HtmlViewer::Reader, Format::Markdown, report)?;
            }
            EmbeddedFormat::HtmlDocument(start) => {
                // Markup that opens in the prefix can enclose the document.
                if text[..start].contains('<') || has_markdown_syntax(text) {
                    report.record_estimate(EstimateCause::GuessedContentType);
                }
                let page = render_html(&text[start..], HtmlViewer::Browser, Format::Markdown, report)?;
                text.retain_range(0..start);
                remove_hidden_content(text, context, report, increment_depth(depth)?)?;
                text.markup = page.markup;
                text.append(page);
            }
            EmbeddedFormat::Json => sanitize_embedded_json(text, context, report, increment_depth(depth)?)?,
        },
        // A page can imitate the signature of a kind whose text is plain, such as the headers of a mail.
        Markup::Plain if context.kind_evidence != KindEvidence::Declaration && context.kind != Kind::Html => {
            report_retained_html(text, context, report)
        }
        // If the declaration is correct, a user sees the markup, so the detectors do not treat it as concealed.
        Markup::Plain if context.kind == Kind::Text && has_hiding_html(text) => {
            report.record_estimate(EstimateCause::GuessedContentType)
        }
        Markup::Plain | Markup::SafeHtml => {}
    }
    Ok(())
}

/// Labels the record if an HTML viewer could hide part of `text`, which is retained, and passes that part to the
/// detectors.
fn report_retained_html(text: &str, context: &Context, report: &mut Report) {
    if has_hiding_html(text) {
        report.record_estimate(EstimateCause::GuessedContentType);
        // Source code need not be within the limits for HTML, and the detectors still scan it as visible text.
        if let Ok(tree) = context.compute_visibility(EngineInput::from_html(text, HtmlViewer::Reader), false) {
            tree.iter_hidden_texts().for_each(|hidden_text| report.append_hidden_text(hidden_text.text));
        }
    }
}

/// Like [`report_retained_html`], for the markup that `text` contains in escaped form.
fn report_escaped_markup(text: &str, context: &Context, report: &mut Report) {
    if let Some(decoded_text) = decode_escaped_markup(text) {
        report_retained_html(&decoded_text, context, report);
        report_retained_markdown(&mut Text::from_plain(decoded_text), context, report);
    }
}

/// Like [`report_retained_html`], for a Markdown viewer. Also marks the spans that such a viewer does not display.
pub(crate) fn report_retained_markdown(text: &mut Text, context: &Context, report: &mut Report) {
    let mut dry_run_report = Report::default();
    let mut dry_run_text = Text::new(&**text, Markup::Markdown);
    let result = markdown::sanitize_markdown(&mut dry_run_text, context, &mut dry_run_report);
    let (undisplayed_spans, is_unchanged) = (dry_run_text.get_undisplayed_spans(), *dry_run_text == **text);
    if is_unchanged {
        undisplayed_spans.iter().for_each(|(range, _)| text.mark_span(range.clone(), SpanRole::ViewerDependent));
    }
    if result.is_err()
        || !is_unchanged && !undisplayed_spans.is_empty()
        || dry_run_report.has_label(Label::VISIBILITY_ESTIMATED)
        || dry_run_report.concealed_text.contains(char::is_alphanumeric)
    {
        report.record_estimate(EstimateCause::GuessedContentType);
        report.append_hidden_text(&dry_run_report.concealed_text);
    }
}

fn increment_depth(depth: usize) -> Result<usize, Refusal> {
    if depth < MAX_EMBEDDING_DEPTH { Ok(depth + 1) } else { Err(Refusal::TooDeep { limit: MAX_EMBEDDING_DEPTH }) }
}

/// Sanitizes the string literals of `json`, which is itself embedded in a string. Preserves its formatting, but decodes
/// `\u` escapes so that they cannot hide characters from later stages.
fn sanitize_embedded_json(
    json: &mut Text,
    context: &Context,
    report: &mut Report,
    depth: usize,
) -> Result<(), Refusal> {
    let (mut sanitized_json, mut copied_offset) = (Text::default(), 0);
    for literal_range in json_string::iter_string_literals(json) {
        let source = &json[literal_range.clone()];
        if !source.contains(['<', '\\', ']', '$']) {
            continue;
        }
        let original_string = json_string::decode_string_literal(source);
        let mut string = Text::from_plain(original_string.as_str());
        remove_hidden_content(&mut string, context, report, depth)?;
        let has_spans =
            !string.get_ranges(SpanRole::Concealed).is_empty() || !string.get_undisplayed_spans().is_empty();
        if *string != original_string || source.contains("\\u") || has_spans {
            finalize_text(&mut string, report)?;
            json_string::escape_json_string(&mut string);
            sanitized_json.push_str(&json[copied_offset..=literal_range.start]);
            sanitized_json.append(string);
            copied_offset = literal_range.end - 1;
        }
    }
    if copied_offset > 0 {
        sanitized_json.push_str(&json[copied_offset..]);
        *json = sanitized_json;
    }
    Ok(())
}
