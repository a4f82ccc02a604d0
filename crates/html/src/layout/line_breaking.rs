//! Splits text into segments at line break opportunities and measures their widths.

use std::ops::Range;

use wide::u8x16;

use crate::css::Style;
use crate::css::value::fragmentation::{OverflowWrap, TabSize, TextTransform, WordBreak};
use crate::css::value::text::WhiteSpaceCollapse;

/// Longer words are split, because styles may allow a break anywhere and a box may clip a word anywhere.
const MAX_WORD_CHARS: u32 = 24;
/// The approximate glyph height, in ems.
pub const GLYPH_HEIGHT_EM: f32 = 0.7;
/// The resolution of the advance width tables.
const UNITS_PER_EM: u32 = 100;

pub enum TextSegment {
    Word {
        byte_range: Range<usize>,
        width: f32,
    },
    /// The width of white space that is removed at line edges and collapses with adjacent white space.
    CollapsibleSpace(f32),
    /// The width of white space that does not collapse.
    PreservedSpace(f32),
    ForcedBreak,
}

pub struct TextSegments<'a> {
    bytes: &'a [u8],
    offset: usize,
    /// The start offset of the last segment.
    segment_start: usize,
    white_space_collapse: WhiteSpaceCollapse,
    advance_widths: &'static [u8; 256],
    /// The size of one unit of `advance_widths`.
    pixels_per_unit: f32,
    letter_spacing: f32,
    space_width: f32,
    tab_size: TabSize,
}

pub fn compute_space_width(style: &Style) -> f32 {
    (style.font_size * f32::from(style.font.get_advance_widths()[usize::from(b' ')]) / UNITS_PER_EM as f32
        + style.letter_spacing
        + style.word_spacing)
        .max(0.0)
}

/// Whether a break between any two letters counts for the min-content width.
pub fn can_break_for_min_content(style: &Style) -> bool {
    style.overflow_wrap == OverflowWrap::Anywhere
        || matches!(style.word_break, WordBreak::BreakAll | WordBreak::BreakWord)
}

/// Whether a word that is wider than its line breaks.
pub fn can_break_words(style: &Style) -> bool {
    style.can_wrap && (style.overflow_wrap == OverflowWrap::BreakWord || can_break_for_min_content(style))
}

pub fn segment_text<'a>(text: &'a str, style: &Style) -> TextSegments<'a> {
    let (pixels_per_unit, letter_spacing, space_width) =
        (style.font_size / UNITS_PER_EM as f32, style.letter_spacing, compute_space_width(style));
    let advance_widths = match style.text_transform {
        TextTransform::Uppercase => style.font.get_uppercase_advance_widths(),
        _ => style.font.get_advance_widths(),
    };
    TextSegments {
        bytes: text.as_bytes(),
        offset: 0,
        segment_start: 0,
        white_space_collapse: style.white_space_collapse,
        advance_widths,
        pixels_per_unit,
        letter_spacing,
        space_width,
        tab_size: style.tab_size,
    }
}

impl TextSegments<'_> {
    fn compute_width(&self, advance_units: u32, char_count: u32) -> f32 {
        (advance_units as f32 * self.pixels_per_unit + char_count as f32 * self.letter_spacing).max(0.0)
    }

    /// Returns the distance between two tab stops.
    fn get_tab_width(&self) -> f32 {
        match self.tab_size {
            TabSize::Spaces(space_count) => space_count * self.space_width,
            TabSize::Pixels(pixels) => pixels,
        }
    }

    /// Whether a no-break space joins the last segment to the previous one.
    #[inline]
    pub fn is_segment_joined(&self) -> bool {
        matches!(
            self.bytes.split_at(self.segment_start),
            ([.., 0xc2, 0xa0], _) | ([.., b'!'..=u8::MAX], [0xc2, 0xa0, ..])
        )
    }

    /// Whether the last segment was a tab.
    pub fn is_after_tab(&self) -> bool {
        self.bytes[..self.offset].ends_with(b"\t")
    }

    /// Shortens the last word, which starts at `start`, to the characters that fit in `available_width`, at least one.
    /// Returns its new end offset and width.
    pub fn truncate_word(&mut self, start: usize, available_width: f32) -> (usize, f32) {
        let mut width = 0.0;
        let bytes = self.bytes;
        for offset in (start..self.offset).filter(|&offset| !matches!(bytes[offset], 0x80..=0xbf)) {
            let advance = self.compute_width(self.advance_widths[usize::from(self.bytes[offset])].into(), 1);
            if offset > start && width + advance > available_width {
                self.offset = offset;
                break;
            }
            width += advance;
        }
        (self.offset, width)
    }

    /// Consumes the ASCII words after the current word that are certain to fit in `available_width`, 16 bytes at a
    /// time. Returns their end offset and their width, including the preceding spaces.
    #[inline]
    pub fn consume_fitting_words(&mut self, available_width: f32) -> (usize, f32) {
        let mut consumed_width = 0.0;
        while self.white_space_collapse == WhiteSpaceCollapse::Collapse
            && let Some(&bytes @ [..=b' ', ..]) = self.bytes[self.offset..].first_chunk::<16>()
        {
            let chunk = u8x16::from_array(bytes);
            let space_mask = chunk.min(u8x16::splat(b' ')).simd_eq(chunk).to_bitmask();
            let ascii_mask = (1 << (chunk.to_bitmask() as u16).trailing_zeros()) - 1;
            let word_end_mask = space_mask & (!space_mask << 1) & ascii_mask;
            let Some(byte_count) = word_end_mask.checked_ilog2() else { break };
            let letter_mask = !space_mask & ((1 << byte_count) - 1);
            let advance_units = (0..16)
                .map(|index| u32::from(self.advance_widths[usize::from(bytes[index])]) * (letter_mask >> index & 1))
                .sum();
            let width = consumed_width
                + self.compute_width(advance_units, letter_mask.count_ones())
                + word_end_mask.count_ones() as f32 * self.space_width;
            if width > available_width {
                break;
            }
            (self.offset, consumed_width) = (self.offset + byte_count as usize, width);
        }
        (self.offset, consumed_width)
    }
}

impl Iterator for TextSegments<'_> {
    type Item = TextSegment;

    #[inline]
    fn next(&mut self) -> Option<TextSegment> {
        let start = self.offset;
        let first_byte = *self.bytes.get(start)?;
        (self.segment_start, self.offset) = (start, start + 1);
        Some(match (first_byte, self.white_space_collapse) {
            (b'\n', WhiteSpaceCollapse::Preserve | WhiteSpaceCollapse::PreserveBreaks) => TextSegment::ForcedBreak,
            (b'\t', WhiteSpaceCollapse::Preserve) => TextSegment::PreservedSpace(self.get_tab_width()),
            (..=b' ', WhiteSpaceCollapse::Preserve) => TextSegment::PreservedSpace(self.space_width),
            (..=b' ', _) => TextSegment::CollapsibleSpace(self.space_width),
            (0xc2, _) if self.bytes[self.offset] == 0xa0 => {
                self.offset += 1;
                TextSegment::PreservedSpace(self.space_width)
            }
            // The leading UTF-8 bytes of U+3000 to U+DFFF, which include Chinese, Japanese and Korean.
            (0xe3..=0xed, _) => {
                self.offset += 2;
                TextSegment::Word { byte_range: start..self.offset, width: self.compute_width(UNITS_PER_EM, 1) }
            }
            _ => {
                let (mut char_count, mut advance_units) = (1, u32::from(self.advance_widths[usize::from(first_byte)]));
                while let Some(&byte) = self.bytes.get(self.offset) {
                    match byte {
                        0x80..=0xbf => {}
                        ..=b' ' | 0xe3..=0xed => break,
                        _ if char_count == MAX_WORD_CHARS => break,
                        0xc2 if self.bytes[self.offset + 1] == 0xa0 => break,
                        _ => char_count += 1,
                    }
                    advance_units += u32::from(self.advance_widths[usize::from(byte)]);
                    self.offset += 1;
                }
                TextSegment::Word {
                    byte_range: start..self.offset,
                    width: self.compute_width(advance_units, char_count),
                }
            }
        })
    }
}
