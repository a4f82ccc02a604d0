//! Finds the parts of TeX formulas that MathJax and KaTeX do not display legibly.

use std::ops::Range;
use std::sync::LazyLock;

use clearwell_types::SpanRole;
use foldhash::HashSet;

use super::plan::{EditPlan, is_escaped};

/// Commands that display all of their arguments legibly.
static DISPLAYED_COMMANDS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("tex_commands.txt").split_ascii_whitespace().collect());
/// A color is legible on a light background if one of its sRGB channels, in `0.0..=1.0`, is at most this.
const MAX_DARKEST_CHANNEL: f32 = 0.7;
/// A color with a higher relative luminance, such as yellow, is illegible on a light background.
pub(crate) const MAX_LEGIBLE_LUMINANCE: f32 = 0.85;
/// Shorter runs of letters are usually products of variables, or units.
const MIN_WORD_LETTERS: usize = 4;
/// More negative spaces than this in a row can move text over other text.
const MAX_NEGATIVE_SPACES: usize = 3;
/// The same limit for negative spaces anywhere in a formula.
const MAX_TOTAL_NEGATIVE_SPACES: usize = 16;
/// GitHub decodes character references before it parses TeX, so these can form a command or a comment.
const SYNTAX_REFERENCES: [&str; 3] = ["&#", "&bsol;", "&percnt;"];

/// Returns the ranges of the formulas in `paragraph`, without their `$` or `$$` delimiters.
pub(super) fn find_formulas(paragraph: &str) -> Vec<Range<usize>> {
    let (mut formulas, mut inline_start, mut display_start, mut consumed_end) = (Vec::new(), None, None, 0);
    for offset in memchr::memchr_iter(b'$', paragraph.as_bytes()) {
        if offset < consumed_end || is_escaped(paragraph, offset) {
            continue;
        }
        let (text_before, text_after) = (&paragraph[..offset], &paragraph[offset + 1..]);
        let is_after_word = text_before.ends_with(|c: char| c.is_ascii_alphanumeric());
        if text_after.starts_with('$') {
            (consumed_end, inline_start) = (offset + 2, None);
            match display_start.take() {
                Some(start) => formulas.push(start..offset),
                None => display_start = (!is_after_word).then_some(consumed_end),
            }
        } else if let Some(start) = inline_start.take()
            && !text_after.starts_with(|c: char| c.is_ascii_alphanumeric())
        {
            formulas.push(start..offset);
        } else if !is_after_word && !text_after.starts_with(char::is_whitespace) {
            inline_start = Some(offset + 1);
        }
    }
    formulas
}

/// Plans the removal of the hidden parts of the formula at `range` in `source`. Comments are marked as undisplayed, and
/// so is the whole formula if it has a command whose effect is unknown.
pub(super) fn plan_formula_edits(source: &str, range: Range<usize>, plan: &mut EditPlan) {
    let formula = &source[range.clone()];
    let to_source_range = |start: usize, end: usize| range.start + start..range.start + end;
    let mut is_supported = !formula.contains(&r"\!".repeat(MAX_NEGATIVE_SPACES + 1))
        && formula.matches(r"\!").count() <= MAX_TOTAL_NEGATIVE_SPACES
        && !SYNTAX_REFERENCES.iter().any(|reference| formula.contains(reference));
    let (mut offset, mut escaped_comment_end) = (0, 0);
    // A command that has no words in its scope is kept, and the scope is not searched for words again.
    let mut wordless_end = 0;
    while let Some(distance) = memchr::memchr2(b'\\', b'%', &formula.as_bytes()[offset..]) {
        let start = offset + distance;
        if formula.as_bytes()[start] == b'%' {
            offset = formula[start..].find(['\r', '\n']).map_or(formula.len(), |length| start + length);
            plan.mark_undisplayed(to_source_range(start, offset));
            continue;
        }
        let name = read_command_name(&formula[start + 1..]);
        offset = start + 1 + name.len();
        let (hidden_end, is_always_removed) = match name {
            "phantom" | "hphantom" | "vphantom" => (skip_arguments(formula, offset, 1), true),
            "color" | "textcolor" if has_legible_color(&formula[offset..]) => continue,
            "hspace" | "kern" | "mkern" | "hskip" | "mskip" | "mspace" if is_small_length(&formula[offset..]) => {
                continue;
            }
            // GitHub removes Markdown's backslash escapes first, so `\%` starts a comment.
            "%" if start >= escaped_comment_end => {
                escaped_comment_end = formula[start..].find('\n').map_or(formula.len(), |length| start + length);
                plan.mark_span(to_source_range(start, escaped_comment_end), SpanRole::ViewerDependent);
                continue;
            }
            "\\" if !is_plain_row_break(&formula[offset..]) => (offset, false),
            "begin" if has_valid_columns(&formula[offset..]) => continue,
            _ if DISPLAYED_COMMANDS.contains(name) || !name.starts_with(|c: char| c.is_ascii_alphabetic()) => continue,
            _ if start < wordless_end => (offset, false),
            "textcolor" | "colorbox" => (skip_arguments(formula, offset, 2), false),
            "rlap" | "llap" | "clap" | "mathrlap" | "mathllap" | "mathclap" | "smash" | "label" | "href" => {
                (skip_arguments(formula, offset, 1), false)
            }
            "newcommand" | "renewcommand" | "def" | "gdef" => (skip_arguments(formula, offset, 2), false),
            "color" | "tiny" | "Tiny" | "hspace" | "kern" | "mkern" | "hskip" | "mskip" | "mspace" | "raise"
            | "lower" | "raisebox" | "moveleft" | "moveright" | "style" | "class" | "cssId" | "bbox" | "fcolorbox"
            | "toggle" | "mathtip" | "texttip" | "mathchoice" | "unicode" | "mmlToken" => {
                (find_group_end(formula, offset), false)
            }
            _ => (offset, false),
        };
        if is_always_removed || contains_word(&formula[start..hidden_end]) {
            plan.remove_range(to_source_range(start, hidden_end), "math");
            offset = hidden_end;
        } else {
            (is_supported, wordless_end) = (false, wordless_end.max(hidden_end));
        }
    }
    if !is_supported {
        plan.mark_undisplayed(range);
    }
}

/// Returns the name at the start of `text`, which follows a backslash: a run of letters, or one other character.
fn read_command_name(text: &str) -> &str {
    let letter_count = text.bytes().take_while(u8::is_ascii_alphabetic).count();
    &text[..text.ceil_char_boundary(letter_count.max(1))]
}

/// Returns the offset of the `}` that closes the group around `start`, or the length of `formula`.
fn find_group_end(formula: &str, start: usize) -> usize {
    let (mut depth, mut bytes) = (0_usize, formula.bytes().enumerate().skip(start));
    while let Some((offset, byte)) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'%' => drop(bytes.find(|&(_, byte)| byte == b'\n')),
            b'{' => depth += 1,
            b'}' if depth == 0 => return offset,
            b'}' => depth -= 1,
            _ => {}
        }
    }
    formula.len()
}

/// Returns the end offset of the `argument_count` arguments at `offset`. If one of them is not delimited by braces, the
/// rest of the group is included.
fn skip_arguments(formula: &str, mut offset: usize, argument_count: usize) -> usize {
    for index in 0..argument_count {
        let argument = formula[offset..].trim_ascii_start();
        offset = formula.len() - argument.len();
        offset = match argument.split_at_checked(1) {
            Some(("{", _)) => (find_group_end(formula, offset + 1) + 1).min(formula.len()),
            Some(("\\", remainder)) if index + 1 < argument_count => offset + 1 + read_command_name(remainder).len(),
            _ => return find_group_end(formula, offset),
        };
    }
    offset
}

/// Splits `text` into the content of its leading `{…}` argument and the remainder, if the argument is not nested.
fn split_argument(text: &str) -> Option<(&str, &str)> {
    let content = text.trim_ascii_start().strip_prefix('{')?;
    let (argument, remainder) = content.split_at(content.find(['{', '}', '\\'])?);
    Some((argument.trim_ascii(), remainder.strip_prefix('}')?))
}

fn has_legible_color(arguments: &str) -> bool {
    let color = split_argument(arguments).and_then(|(name, _)| color::parse_color(name).ok());
    color.is_some_and(|color| {
        let color = color.to_alpha_color::<color::Srgb>();
        let [red, green, blue, alpha] = color.components;
        alpha >= 1.0
            && color.discard_alpha().relative_luminance() <= MAX_LEGIBLE_LUMINANCE
            && red.min(green).min(blue) <= MAX_DARKEST_CHANNEL
    })
}

/// Returns whether `arguments` starts with a positive length that cannot move text out of view.
fn is_small_length(arguments: &str) -> bool {
    let length = arguments.trim_start_matches([' ', '{']);
    let (number, unit) = length.split_at(length.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(0));
    let max_number = if ["pt", "px", "mu", "mm"].iter().any(|name| unit.starts_with(name)) { 50.0 } else { 4.0 };
    number.parse::<f32>().is_ok_and(|number| number <= max_number)
}

/// Returns whether `text`, which follows `\\`, starts with neither a large row spacing nor a name that GitHub would parse
/// as an unsupported command after it has unescaped the backslash.
fn is_plain_row_break(text: &str) -> bool {
    let name = read_command_name(text);
    match text.strip_prefix('[') {
        Some(spacing) => is_small_length(spacing),
        None => name.len() < "def".len() || DISPLAYED_COMMANDS.contains(name),
    }
}

/// Returns whether the arguments of `\begin` have no column specification with other letters than alignments.
fn has_valid_columns(arguments: &str) -> bool {
    split_argument(arguments).is_some_and(|(environment, remainder)| {
        let has_long_option = remainder.trim_ascii_start().starts_with('[')
            && !matches!(remainder.trim_ascii_start().as_bytes(), [b'[', _, b']', ..]);
        !environment.ends_with("array") && (!has_long_option || environment.ends_with("matrix"))
            || split_argument(remainder)
                .is_some_and(|(columns, _)| columns.bytes().all(|byte| b"lcr|: ".contains(&byte)))
    })
}

/// Returns whether `tex` has a run of letters that is not the name of a command.
fn contains_word(tex: &str) -> bool {
    tex.split('\\').skip(1).any(|segment| {
        let mut runs = segment[read_command_name(segment).len()..].split(|c: char| !c.is_alphabetic());
        runs.any(|run| run.len() >= MIN_WORD_LETTERS)
    })
}
