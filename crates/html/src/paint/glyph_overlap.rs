//! Detects text whose glyphs, shadows or strokes can overlap other glyphs.

use icu_properties::CodePointMapData;
use icu_properties::props::GeneralCategory;

use super::ink_overflow::{MAX_HARMLESS_OVERHANG, compute_shadow_reach};
use crate::css::Style;
use crate::css::value::get_list_items;

/// With less letter spacing, glyphs overlap each other.
const MIN_LETTER_SPACING_EM: f32 = -0.1;
/// With less letter and word spacing in total, a space has a negative advance.
const MIN_SPACE_SPACING_EM: f32 = -0.2;
/// More text shadows, a larger shadow reach or a wider stroke can fill the gaps between glyphs.
const MAX_HARMLESS_TEXT_SHADOWS: usize = 4;
const MAX_HARMLESS_SHADOW_REACH_EM: f32 = 0.13;
const MAX_HARMLESS_STROKE_WIDTH_EM: f32 = 0.07;
/// A text shadow with a smaller color distance to the fill thickens the glyphs.
const MIN_DISTINCT_SHADOW_DISTANCE: f32 = 0.5;
/// A line-through, which can be double or wavy, covers most of a font with a smaller size in pixels.
const MIN_LINE_THROUGH_FONT_SIZE: f32 = 11.0;
/// A longer sequence of combining marks can reach the adjacent lines.
const MAX_STACKED_MARKS: usize = 3;

/// Whether the glyphs of `text`, or their shadows, strokes or decorations, can overlap other glyphs.
pub fn can_overlap_glyphs(text: &str, style: &Style) -> bool {
    let font_size = style.font_size * style.font_scale.min(1.0);
    // `fold` has no early exit, so it is vectorized.
    let is_plain_ascii =
        text.bytes().fold(true, |is_plain, byte| is_plain & matches!(byte, b' '..=b'~' | b'\t' | b'\n' | b'\r'));
    style.letter_spacing < MIN_LETTER_SPACING_EM * font_size
        || style.word_spacing + style.letter_spacing < MIN_SPACE_SPACING_EM * font_size
        || (style.propagated_style.has_line_through && font_size < MIN_LINE_THROUGH_FONT_SIZE)
        || ((style.text_stroke_width > 0.0 || style.text_shadows.is_some()) && can_fill_glyph_gaps(style, font_size))
        || (!is_plain_ascii && has_irregular_characters(text, style.letter_spacing < 0.0))
}

/// Whether the stroke and the text shadows in `style` can fill the gaps between glyphs of `font_size` pixels.
fn can_fill_glyph_gaps(style: &Style, font_size: f32) -> bool {
    let (shadows, fill_color) = (get_list_items(&style.text_shadows), style.resolve_paint(style.text_fill_color));
    let max_shadow_reach = (MAX_HARMLESS_SHADOW_REACH_EM * font_size).min(MAX_HARMLESS_OVERHANG);
    let shadow_colors = shadows.iter().map(|shadow| style.resolve_paint(shadow.color));
    let similar_colors =
        shadow_colors.filter(|color| color.compute_distance(fill_color) < MIN_DISTINCT_SHADOW_DISTANCE);
    let thickening_count = usize::from(style.text_stroke_width > 0.0) + similar_colors.count();
    thickening_count > usize::from(style.letter_spacing >= 0.0)
        || style.text_stroke_width > (MAX_HARMLESS_STROKE_WIDTH_EM * font_size).min(MAX_HARMLESS_OVERHANG)
        || (style.text_stroke_width > 0.0 && style.resolve_paint(style.text_stroke_color) != fill_color)
        || shadows.len() > MAX_HARMLESS_TEXT_SHADOWS
        || shadows.iter().any(|shadow| compute_shadow_reach(shadow) > max_shadow_reach)
}

/// Whether `text` has a character that can paint over other characters, or whose advance has no known bounds.
fn has_irregular_characters(text: &str, has_negative_spacing: bool) -> bool {
    use GeneralCategory::{Control, EnclosingMark, Format, NonspacingMark};
    let categories = CodePointMapData::<GeneralCategory>::new();
    // A combining mark without a base letter in `text` paints over the preceding text.
    let mut remaining_mark_count = 0;
    text.chars().any(|character| {
        if has_negative_spacing && !has_regular_advance(character) {
            return true;
        }
        match (character, categories.get(character)) {
            // Variation selectors and the keycap are parts of an emoji.
            ('\u{fe00}'..='\u{fe0f}' | '\u{20e3}', _) | (_, Format) => {}
            // The combining grapheme joiner has no glyph, and pads the preheaders of mail.
            ('\u{34f}', _) => {}
            // Overlays are wider than a narrow base letter.
            ('\u{334}'..='\u{338}' | '\u{20d0}'..='\u{20ff}', _) | (_, EnclosingMark) => return true,
            (_, NonspacingMark) if remaining_mark_count == 0 => return true,
            (_, NonspacingMark) => remaining_mark_count -= 1,
            (_, Control) if !matches!(character, '\t' | '\n' | '\r') => return true,
            _ => remaining_mark_count = if character.is_alphabetic() { MAX_STACKED_MARKS } else { 0 },
        }
        false
    })
}

/// Whether the advance of `character` exceeds the magnitude of `MIN_LETTER_SPACING_EM` in every common font.
fn has_regular_advance(character: char) -> bool {
    matches!(
        character,
        '\0'..='\u{24f}'
            | '\u{391}'..='\u{3ce}'
            | '\u{400}'..='\u{45f}'
            | '\u{1e00}'..='\u{1eff}'
            | '\u{2010}'..='\u{2027}'
            | '€'
            | '™'
            | '\u{3041}'..='\u{3096}'
            | '\u{30a0}'..='\u{30ff}'
            | '\u{4e00}'..='\u{9fff}'
            | '\u{ac00}'..='\u{d7a3}'
    )
}
