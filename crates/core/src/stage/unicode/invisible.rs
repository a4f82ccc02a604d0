//! Distinguishes invisible characters that are functional in their context from those to remove.

use std::ops::Range;

use clearwell_types::{Label, Markup, Report, Text};
use icu_properties::props::{BidiClass, Emoji, EmojiModifier, JoiningType, Math, Script};
use icu_properties::{CodePointMapData, CodePointSetData};

use super::class::{CharClass, find_next_run};
use super::payload::PayloadDecoder;
use crate::stage::chars::{get_char_at, get_char_before};

/// The length of the longest emoji sequence, in characters.
const MAX_EMOJI_CHARS: usize = 10;
/// The maximum distance, in characters, between a direction mark and a right-to-left letter.
const MAX_RTL_DISTANCE: usize = 12;
/// The number of code points that a note lists for a run without a payload.
const MAX_NOTE_CODE_POINTS: usize = 8;

/// The function of a legitimate invisible character.
#[derive(Clone, Copy, PartialEq)]
enum FormatRole {
    Joiner,
    DirectionMark,
    VariationSelector,
}

impl FormatRole {
    /// Returns how many characters with this role a line may contain. Above that limit they are treated as a covert
    /// channel, and all of them are removed.
    fn get_max_per_line(self, visible_char_count: usize) -> usize {
        let (base_count, visible_chars_per_extra) = match self {
            Self::Joiner => (6, 4),
            Self::DirectionMark => (6, 6),
            Self::VariationSelector => (4, 12),
        };
        base_count + visible_char_count / visible_chars_per_extra
    }
}

/// Removes the invisible characters that have no function. Returns whether any were removed.
pub(super) fn remove_nonfunctional_characters(text: &mut Text, report: &mut Report) -> bool {
    let (mut removed_runs, mut functional_runs, mut offset) = (Vec::new(), Vec::new(), 0);
    while let Some(run) = find_next_run(text, offset, CharClass::INVISIBLE) {
        if let Some(end) = find_emoji_end(text, offset, run.start) {
            offset = end;
            continue;
        }
        offset = run.end;
        match find_functional_range(text, run.clone()) {
            Some((kept_range, role)) => {
                removed_runs.extend(
                    [run.start..kept_range.start, kept_range.end..run.end]
                        .into_iter()
                        .filter(|remainder| !remainder.is_empty()),
                );
                functional_runs.push((kept_range, role));
            }
            None => removed_runs.push(run),
        }
    }
    removed_runs.extend(find_excessive_runs(text, &functional_runs));
    removed_runs.sort_unstable_by_key(|run| run.start);

    let mut decoder = PayloadDecoder::default();
    for run in &removed_runs {
        report_run(&text[run.clone()], &mut decoder, report);
    }
    decoder.into_payloads().iter().for_each(|payload| report.append_hidden_text(payload));

    // A link that directly follows a `!` after the removal would become an image, and rendering it sends a request.
    let creates_image = |run: &Range<usize>| {
        text.markup == Markup::Markdown && text[..run.start].ends_with('!') && text[run.end..].starts_with('[')
    };
    let edits: Vec<_> =
        removed_runs.iter().map(|run| (run.clone(), if creates_image(run) { " " } else { "" })).collect();
    text.replace(edits);
    !removed_runs.is_empty()
}

fn report_run(run: &str, decoder: &mut PayloadDecoder, report: &mut Report) {
    let is_bidi_control = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if run.contains(is_bidi_control) {
        report.add_label(Label::BIDI_CONTROL);
    }
    let finding_code = match run.chars().find(|&c| !is_bidi_control(c)).map(u32::from) {
        None => "bidi-control",
        Some(0xe0000..=0xe007f) => "tag-characters",
        Some(0xfe00..=0xfe0f | 0xe0100..=0xe01ef) => "variation-selectors",
        Some(_) => "zero-width",
    };
    if !run.chars().all(is_bidi_control) {
        report.add_label(Label::INVISIBLE_UNICODE);
    }
    report.find(finding_code, run);
    let payloads = decoder.push_run(run);
    report.annotate_last_note(|note| {
        note.reason = match payloads.first() {
            Some(payload) => format!("spells: {payload}"),
            None => run
                .chars()
                .take(MAX_NOTE_CODE_POINTS)
                .map(|c| format!("U+{:04X}", c as u32))
                .collect::<Vec<_>>()
                .join(" "),
        }
    });
}

/// Returns the end offset of the emoji sequence, if any, that contains the invisible character at `offset` and starts
/// at or after `min_start`.
fn find_emoji_end(text: &str, min_start: usize, offset: usize) -> Option<usize> {
    let invisible_char =
        get_char_at(text, offset).filter(|c| matches!(c, '\u{200d}' | '\u{fe0e}' | '\u{fe0f}' | '\u{e0067}'))?;
    let mut preceding_chars = text[min_start..offset].char_indices().rev();
    let (previous_offset, previous_char) =
        preceding_chars.next().filter(|&(_, c)| CodePointSetData::new::<Emoji>().contains(c))?;
    let is_skin_tone = CodePointSetData::new::<EmojiModifier>().contains(previous_char);
    let start = min_start
        + preceding_chars.next().filter(|_| is_skin_tone).map_or(previous_offset, |(base_offset, _)| base_offset);
    let candidate_ends = text[start..]
        .char_indices()
        .take(MAX_EMOJI_CHARS)
        .map(|(relative_offset, c)| start + relative_offset + c.len_utf8());
    let known_emoji_end = candidate_ends.filter(|&end| end > offset && emojis::get(&text[start..end]).is_some()).last();
    // Keyboards append a presentation selector even to emoji that need none.
    known_emoji_end.or((matches!(invisible_char, '\u{fe0e}' | '\u{fe0f}') && !previous_char.is_ascii())
        .then_some(offset + invisible_char.len_utf8()))
}

/// Returns the subrange of `run` that is functional, and its role.
fn find_functional_range(text: &str, run: Range<usize>) -> Option<(Range<usize>, FormatRole)> {
    // Users type a joiner twice, or next to a word separator. A longer run is removed entirely.
    let chars = text[run.clone()].char_indices();
    if chars.clone().nth(2).is_some() {
        return None;
    }
    let mut chars = chars.filter(|(_, c)| !matches!(c, '\u{200b}' | '\u{ad}'));
    let (offset, c) = chars.next()?;
    let mut kept_range = run.start + offset..run.start + offset + c.len_utf8();
    let (previous_char, next_char) = (get_char_before(text, run.start), get_char_at(text, run.end));
    let get_script = |c: char| CodePointMapData::<Script>::new().get(c);
    let has_neighbor = |predicate: &dyn Fn(char) -> bool| previous_char.into_iter().chain(next_char).any(predicate);
    match (c, chars.next().map(|(_, second_char)| second_char)) {
        ('\u{180b}'..='\u{180d}' | '\u{180f}', Some('\u{180e}' | '\u{200d}')) => kept_range.end = run.end,
        (_, Some(second_char)) if second_char != c => return None,
        _ => {}
    }
    let role = match c {
        '\u{200c}' | '\u{200d}' => has_neighbor(&is_joining_script).then_some(FormatRole::Joiner),
        '\u{180b}'..='\u{180f}' => has_neighbor(&|c| get_script(c) == Script::Mongolian).then_some(FormatRole::Joiner),
        '\u{13430}'..='\u{1343f}' => {
            has_neighbor(&|c| get_script(c) == Script::EgyptianHieroglyphs).then_some(FormatRole::Joiner)
        }
        '\u{200e}' | '\u{200f}' | '\u{61c}' => {
            let is_near_rtl = has_nearby_rtl_letter(text[..run.start].chars().rev())
                || has_nearby_rtl_letter(text[run.end..].chars());
            is_near_rtl.then_some(FormatRole::DirectionMark)
        }
        _ => is_variation_sequence(previous_char?, c).then_some(FormatRole::VariationSelector),
    };
    Some((kept_range, role?))
}

fn is_joining_script(c: char) -> bool {
    // The Brahmic scripts of India, Sri Lanka, Tibet, Myanmar, Cambodia and Indonesia, and Tifinagh.
    let is_complex_script = matches!(c as u32,
        0x600..=0xdff | 0xf00..=0x109f | 0x1780..=0x18af | 0x1900..=0x1cff | 0x2d30..=0x2d7f | 0xa800..=0xabff
        | 0xfb50..=0xfdff | 0xfe70..=0xfefc | 0x11000..=0x11fff);
    let joining_type = CodePointMapData::<JoiningType>::new().get(c);
    is_complex_script && (c.is_alphabetic() || CharClass::from_char(c).has_any_flag(CharClass::COMBINING_MARK))
        || matches!(joining_type, JoiningType::DualJoining | JoiningType::RightJoining)
}

fn has_nearby_rtl_letter(chars: impl Iterator<Item = char>) -> bool {
    let mut nearby_chars = chars.take_while(|&c| c != '\n').take(MAX_RTL_DISTANCE);
    nearby_chars.any(|c| {
        let bidi_class = CodePointMapData::<BidiClass>::new().get(c);
        matches!(bidi_class, BidiClass::RightToLeft | BidiClass::ArabicLetter) && c.is_alphabetic()
    })
}

/// Returns whether Unicode defines variation sequences with `selector` for the category of `base`.
fn is_variation_sequence(base: char, selector: char) -> bool {
    let script = CodePointMapData::<Script>::new().get(base);
    match selector {
        '\u{fe0e}' | '\u{fe0f}' => matches!(base, '0'..='9' | '#' | '*'),
        // No ideograph has more than 32 registered glyphs.
        '\u{e0100}'..='\u{e011f}' => script == Script::Han,
        '\u{fe00}'..='\u{fe06}' if script == Script::EgyptianHieroglyphs => true,
        '\u{fe00}'..='\u{fe02}' => {
            matches!(script, Script::Han | Script::Myanmar | Script::PhagsPa | Script::Manichaean)
                || matches!(base, '0' | '\u{2018}'..='\u{201d}' | '\u{3001}' | '\u{3002}' | '\u{ff01}'..='\u{ff1f}')
                || !base.is_ascii() && CodePointSetData::new::<Math>().contains(base)
        }
        _ => false,
    }
}

/// Returns those of `functional_runs` whose line exceeds the limit for their role.
fn find_excessive_runs(text: &str, mut functional_runs: &[(Range<usize>, FormatRole)]) -> Vec<Range<usize>> {
    let mut excessive_runs = Vec::new();
    while let Some((first_run, _)) = functional_runs.first() {
        let line_end = text[first_run.end..].find('\n').map_or(text.len(), |length| first_run.end + length);
        let line_runs;
        (line_runs, functional_runs) =
            functional_runs.split_at(functional_runs.partition_point(|(run, _)| run.start < line_end));
        if line_runs.len() > FormatRole::VariationSelector.get_max_per_line(0) {
            let line = text[..line_end].rsplit('\n').next().unwrap_or_default();
            let visible_char_count =
                line.chars().filter(|&c| !CharClass::from_char(c).has_any_flag(CharClass::INVISIBLE)).count();
            for role in [FormatRole::Joiner, FormatRole::DirectionMark, FormatRole::VariationSelector] {
                let runs = line_runs.iter().filter(|(_, run_role)| *run_role == role).map(|(run, _)| run.clone());
                if runs.clone().count() > role.get_max_per_line(visible_char_count) {
                    excessive_runs.extend(runs);
                }
            }
        }
    }
    excessive_runs
}
