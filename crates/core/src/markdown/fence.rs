//! Fenced code blocks: the info string, and the languages that GitHub and GitLab render instead of displaying as code.

use std::ops::Range;

use super::plan::{EditPlan, FENCE_INFO_FINDING};
use super::tex::plan_formula_edits;
use crate::render::find_code_language;

const MAX_LANGUAGE_BYTES: usize = 32;
/// Languages whose blocks become a diagram, a map or a model, which displays an unknown part of the source.
const DIAGRAM_LANGUAGES: [&str; 5] = ["mermaid", "geojson", "topojson", "stl", "plantuml"];
/// Mermaid statements that only screen readers, tooltips or click handlers use.
const UNDISPLAYED_MERMAID_STATEMENTS: [&str; 3] = ["accTitle", "accDescr", "click "];

/// Plans the edits for the fenced code block at `range` in `source`.
pub(super) fn plan_fence_edits(source: &str, range: Range<usize>, plan: &mut EditPlan) {
    let block = &source[range.clone()];
    let line = block.lines().next().unwrap_or_default().trim_ascii_end();
    let fence_line = line.trim_ascii_start();
    let fence_character = if fence_line.starts_with('~') { '~' } else { '`' };
    let info_string = fence_line.trim_start_matches(fence_character).trim_ascii_start();
    let first_word = info_string.split(char::is_whitespace).next();
    let language = first_word.filter(|word| word.len() <= MAX_LANGUAGE_BYTES).unwrap_or_default();
    let (info_start, info_end) = (range.start + line.len() - info_string.len(), range.start + line.len());
    plan.remove_range(info_start + language.len()..info_end, FENCE_INFO_FINDING);

    let content_end = range.start + block.trim_ascii_end().trim_end_matches(fence_character).trim_ascii_end().len();
    let content_range = info_end..content_end.max(info_end);
    if language.eq_ignore_ascii_case("math") {
        plan_formula_edits(source, content_range, plan);
    } else if is_rendered_language(language) {
        plan.is_viewer_dependent = true;
        if language.eq_ignore_ascii_case("mermaid") {
            mark_mermaid_comments(source, content_range, plan);
        }
    } else if find_code_language(language).is_none() {
        plan.mark_undisplayed(info_start..info_start + language.len());
    }
}

/// Returns whether viewers render a block in `language` instead of displaying its source.
pub(super) fn is_rendered_language(language: &str) -> bool {
    DIAGRAM_LANGUAGES.iter().chain(&["math"]).any(|name| name.eq_ignore_ascii_case(language))
}

/// Marks the comments, directives and undisplayed statements of the Mermaid diagram at `range` in `source`.
fn mark_mermaid_comments(source: &str, range: Range<usize>, plan: &mut EditPlan) {
    let mut offset = range.start;
    while offset < range.end {
        let remainder = &source[offset..range.end];
        let line = remainder.split_inclusive('\n').next().unwrap_or(remainder);
        let statement = line.trim_start_matches([' ', '\t', '>']);
        let is_undisplayed = UNDISPLAYED_MERMAID_STATEMENTS.iter().any(|keyword| statement.starts_with(keyword));
        let mut length = line.len();
        if let Some(start) = is_undisplayed.then(|| line.len() - statement.len()).or_else(|| line.find("%%")) {
            // A directive and a description in braces can continue on the following lines.
            let terminator = match &line[start..] {
                text if text.starts_with("%%{") => Some("}%%"),
                text if text.strip_prefix("accDescr").is_some_and(|text| text.trim_start().starts_with('{')) => {
                    Some("}")
                }
                _ => None,
            };
            if let Some(terminator) = terminator {
                length =
                    remainder[start..].find(terminator).map_or(remainder.len(), |end| start + end + terminator.len());
            }
            plan.mark_undisplayed(offset + start..offset + remainder[..length].trim_ascii_end().len());
        }
        offset += length;
    }
}
