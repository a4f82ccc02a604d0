//! Sanitizes Jira wiki markup in place. Removes images, anchors, link tooltips, unrendered macro options and
//! low-contrast text.

use std::ops::Range;
use std::sync::LazyLock;

use clearwell_types::{EstimateCause, Label, SpanRole, Text, sanitize_link_target};
use regex::Regex;

use super::{DEFAULT_BACKGROUND_COLOR, DEFAULT_TEXT_COLOR, is_illegible, parse_color};
use crate::document::Document;
use crate::render::find_code_language;

const COLOR_MACRO_PATTERN: &str = r"\{color:(?<color>[^{}]*)\}";
const PANEL_MACRO_PATTERN: &str = r"(?<panel>\{panel(?::[^{}]*)?\})";
/// Enough for a color or a language name, but not for a sentence.
const MAX_OPTION_VALUE_BYTES: usize = 16;
/// The values of macro options that are neither colors nor languages.
const OPTION_KEYWORDS: [&str; 5] = ["true", "false", "none", "solid", "dashed"];

pub(super) fn sanitize_markup(markup: &str, document: &mut Document) -> Text {
    static CONSTRUCT_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        let constructs = [
            r"(?<code>\{code[^{}]*\}.*?\{code\}|\{noformat[^{}]*\}.*?\{noformat\})",
            r"(?<unclosed>\{(?:cod|noforma)[et_]:[^{}]*\})",
            COLOR_MACRO_PATTERN,
            r"(?<color_end>\{color\})",
            PANEL_MACRO_PATTERN,
            r"(?<anchor>\{anchor:[^{}]*\})",
            r"(?<image>!(?:https?://[^\s!|]+|[^\s!|][^\n!|]*\.(?:png|jpe?g|gif|svg|webp|bmp|tiff?|ico|avif|heic|mov|mp[34]|wm[av]|swf))(?:\|(?<options>[^\n!]*))?!)",
            r"\[[^\[\]|\n]*\|(?<target>[^\[\]|\n]*)(?<tooltip>\|[^\[\]\n]*)?\]",
        ];
        Regex::new(&format!("(?si){}", constructs.join("|"))).expect("a valid pattern")
    });
    static COLOR_CHANGE_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!("(?i){COLOR_MACRO_PATTERN}|{PANEL_MACRO_PATTERN}")).expect("a valid pattern")
    });
    let mut text = Text::from_plain(markup);
    if !markup.contains(['{', '!', '[']) {
        return text;
    }
    if has_unsupported_syntax(markup) {
        document.report.record_estimate(EstimateCause::Viewer);
    }
    // `panel_background` is `Some` while a panel is open.
    let (mut edits, mut offset, mut panel_background) = (Vec::new(), 0, None);
    // An unclosed code block makes each later search scan to the end of the input, so if there are several, code macros
    // are masked.
    let has_unclosed_code = ["{code", "{noformat"].iter().any(|macro_prefix| {
        let last_close_offset = markup.rfind(&format!("{macro_prefix}}}")).unwrap_or(0);
        markup[last_close_offset..].matches(macro_prefix).count() > 1
    });
    let masked_markup = has_unclosed_code.then(|| markup.replace("{code", "{cod_").replace("{noformat", "{noforma_"));
    let haystack = masked_markup.as_deref().unwrap_or(markup);
    while let Some(captures) = CONSTRUCT_PATTERN.captures_at(haystack, offset) {
        let match_range = captures.get_match().range();
        offset = match_range.end;
        if captures.name("code").is_some() {
            edits.extend(plan_option_removals(markup, match_range.start, &mut text, document));
            if find_macro_option(markup, match_range.start, "collapse").is_some_and(|value| value.trim() == "true") {
                text.mark_span(match_range.clone(), SpanRole::Concealed);
                document.report.add_label(Label::COLLAPSED);
            }
            text.mark_span(match_range, SpanRole::Code);
        } else if captures.name("unclosed").is_some() {
            edits.extend(plan_option_removals(markup, match_range.start, &mut text, document));
        } else if captures.name("panel").is_some() {
            let background =
                find_macro_option(markup, match_range.start, "bgColor").unwrap_or(DEFAULT_BACKGROUND_COLOR);
            panel_background =
                (panel_background.is_none() || markup[match_range.clone()].contains(':')).then_some(background);
            edits.extend(plan_option_removals(markup, match_range.start, &mut text, document));
        } else if captures
            .name("color")
            .is_some_and(|color| is_illegible(color.as_str(), panel_background.unwrap_or(DEFAULT_BACKGROUND_COLOR)))
        {
            offset = markup[offset..].find("{color}").map_or(markup.len(), |end| offset + end + "{color}".len());
            document.report_hidden_text("low-contrast", &markup[match_range.start..offset]);
            edits.push((match_range.start..offset, ""));
        } else if let Some(color) = captures.name("color").filter(|color| parse_color(color.as_str()).is_none()) {
            text.mark_concealed_span(color.range(), SpanRole::Undisplayed);
        } else if captures.name("anchor").is_some() {
            document.report_hidden_text("attribute", &markup[match_range.clone()]);
            edits.push((match_range, ""));
        } else if captures.name("image").is_some() {
            document.report.record_hidden_text("image", &markup[match_range.clone()]);
            edits.push((match_range, crate::markdown::IMAGE_PLACEHOLDER));
        } else if let Some(target) = captures.name("target") {
            let kept_end = target.start()
                + sanitize_link_target(target.as_str())
                    .filter(|allowed_target| target.as_str().starts_with(allowed_target))
                    .map_or(0, str::len);
            text.mark_concealed_span(target.start()..kept_end, SpanRole::LinkTarget);
            document.report_hidden_text("link-title", &markup[kept_end..match_range.end - 1]);
            edits.push((kept_end..match_range.end - 1, ""));
        }
        let has_dropped_color = captures.name("color").is_some() && offset > captures.get_match().end();
        let is_default_color_restored =
            has_dropped_color || captures.name("panel").or(captures.name("color_end")).is_some();
        if is_default_color_restored
            && panel_background.is_some_and(|background| is_illegible(DEFAULT_TEXT_COLOR, background))
        {
            let end =
                COLOR_CHANGE_PATTERN.find_at(markup, offset).map_or(markup.len(), |next_match| next_match.start());
            document.report_hidden_text("low-contrast", &markup[offset..end]);
            edits.push((offset..end, ""));
            offset = end;
        }
    }
    text.replace(edits);
    text
}

/// Returns whether `markup` has syntax that can hide text and that `sanitize_markup` may parse differently from Jira.
fn has_unsupported_syntax(markup: &str) -> bool {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        let patterns = [
            // An escaped macro, and a macro whose name only starts like that of a code block.
            r"\\\{(?:color|code|noformat|panel)|\{(?:code|noformat)[^:{}]",
            // A color with further declarations, and options that no viewer displays.
            r"\{color:[^{};]*;|\{quote:",
            // A link whose text has a color or an escaped bracket.
            r"\[[^\[\]\n]*(?:\{color:|\\[\[\]])[^\[\]\n]*\|",
        ];
        Regex::new(&format!("(?i){}", patterns.join("|"))).expect("a valid pattern")
    });
    PATTERN.is_match(markup)
}

/// Returns the options of the macro that opens at `start`. Each range includes the preceding `:` or `|`.
fn iter_macro_options(markup: &str, start: usize) -> impl Iterator<Item = (Range<usize>, &str)> {
    let opening_tag = markup[start..].split('}').next().unwrap_or_default();
    let (name, option_list) = opening_tag.split_once(':').unwrap_or((opening_tag, ""));
    option_list.split_terminator('|').scan(start + name.len(), |offset, option| {
        let option_start = std::mem::replace(offset, *offset + 1 + option.len());
        Some((option_start..*offset, option))
    })
}

fn find_macro_option<'a>(markup: &'a str, start: usize, option_name: &str) -> Option<&'a str> {
    let name_value_pairs = iter_macro_options(markup, start).filter_map(|(_, option)| option.split_once('='));
    name_value_pairs.filter(|(name, _)| name.trim().eq_ignore_ascii_case(option_name)).last().map(|(_, value)| value)
}

/// Returns edits that remove the unrendered options of the macro at `start`. Only the title is rendered; the language
/// and one word for each of `KNOWN_OPTIONS` are also kept.
fn plan_option_removals(
    markup: &str,
    start: usize,
    text: &mut Text,
    document: &mut Document,
) -> Vec<(Range<usize>, &'static str)> {
    const KNOWN_OPTIONS: &str =
        "title language borderStyle borderColor borderWidth bgColor titleBGColor titleColor linenumbers collapse";
    let get_color = |name| find_macro_option(markup, start, name);
    let is_title_legible = !is_illegible(
        get_color("titleColor").unwrap_or(DEFAULT_TEXT_COLOR),
        get_color("titleBGColor").unwrap_or(DEFAULT_BACKGROUND_COLOR),
    );
    let mut unused_names: Vec<_> = KNOWN_OPTIONS.split(' ').collect();
    let (mut edits, mut is_first_kept_option) = (Vec::new(), true);
    for (range, option) in iter_macro_options(markup, start) {
        let (name, value) = option.split_once('=').unwrap_or(("language", option));
        let name_index = unused_names.iter().position(|known_name| known_name.eq_ignore_ascii_case(name.trim()));
        let known_name = name_index.map(|index| unused_names.swap_remove(index));
        let is_option_kept = match known_name {
            Some("title") => is_title_legible,
            Some(_) => value.len() <= MAX_OPTION_VALUE_BYTES && !value.trim().contains(char::is_whitespace),
            None => false,
        };
        let is_keyword =
            parse_color(value).is_some() || find_code_language(value).is_some() || OPTION_KEYWORDS.contains(&value);
        if is_option_kept && known_name != Some("title") && !is_keyword {
            text.mark_span(range.end - value.len()..range.end, SpanRole::Undisplayed);
        }
        if !is_option_kept {
            document.report_hidden_text("attribute", option);
            edits.push((range, ""));
        } else if std::mem::take(&mut is_first_kept_option) && !edits.is_empty() {
            edits.push((range.start..range.start + 1, ":"));
        }
    }
    edits
}
