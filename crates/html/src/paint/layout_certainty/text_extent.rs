//! Upper bounds for the size of content, which hold for every common font.

use crate::css::Style;
use crate::css::value::fragmentation::TabSize;
use crate::css::value::text::{LineHeight, WhiteSpaceCollapse};
use crate::geometry::VIEWPORT;
use crate::paint::ink_overflow::compute_line_height;

/// An error bound that exceeds every tolerance. It is finite, so that arithmetic does not produce NaN.
pub const UNBOUNDED_ERROR: f32 = 1e7;
/// The width assumed for a replaced element with a natural size. It overflows every box but the page.
pub const UNKNOWN_NATURAL_WIDTH: f32 = 2.0 * VIEWPORT.max.x;
/// The most by which `vertical-align: sub` or `super`, which layout ignores, shifts a box.
const MAX_KEYWORD_SHIFT_EM: f32 = 0.4;
/// The most by which a font's `normal` line height exceeds the one that layout assumes.
const NORMAL_LINE_HEIGHT_ERROR_EM: f32 = 0.25;
/// The widest advance of most ASCII characters, in Verdana Bold and in upper case.
const MAX_ASCII_ADVANCE_EM: f32 = 0.85;
/// The widest advance of `M`, `W`, and the other Latin letters and ideographs.
const MAX_LETTER_ADVANCE_EM: f32 = 1.15;
const MAX_SYMBOL_ADVANCE_EM: f32 = 1.9;
/// The widest advance of any character, which U+FDFD has.
const MAX_LIGATURE_ADVANCE_EM: f32 = 12.0;
const TAB_SIZE: f32 = 8.0;

/// Upper bounds for the content of one box. Vertical offsets are relative to its border box.
#[derive(Clone, Copy, Default)]
pub struct ContentExtent {
    /// The width if every soft wrap opportunity is taken.
    pub min_content_width: f32,
    /// The width if none is taken.
    pub max_content_width: f32,
    /// The most by which a browser's vertical offsets differ from those of layout.
    pub height_error: f32,
    /// The bottom of all that is painted, if anything is.
    pub paint_bottom: Option<f32>,
    /// The bottom of the text that was found legible, if any was.
    pub legible_bottom: Option<f32>,
}

impl ContentExtent {
    /// Adds the painted and legible content of `other`, whose origin is at `top`.
    pub fn include_paint(&mut self, other: &Self, top: f32) {
        let include_bottom = |bottom: &mut Option<f32>, other_bottom: Option<f32>| {
            *bottom = other_bottom.map(|offset| offset + top).into_iter().chain(*bottom).reduce(f32::max);
        };
        include_bottom(&mut self.paint_bottom, other.paint_bottom);
        include_bottom(&mut self.legible_bottom, other.legible_bottom);
    }
}

/// Accumulates the [`ContentExtent`] of the lines in a block container.
pub struct LineMeasurer<'a> {
    pub extent: ContentExtent,
    container_style: &'a Style,
    available_width: f32,
    /// The width since the last forced break.
    pub line_width: f32,
    /// The width since the last soft wrap opportunity.
    unbreakable_width: f32,
    line_height: f32,
    /// The number of characters and boxes since the last forced break.
    item_count: usize,
}

impl<'a> LineMeasurer<'a> {
    pub fn new(container_style: &'a Style, available_width: f32) -> Self {
        let indent = container_style.text_indent.resolve_pixels(available_width).max(0.0);
        Self {
            extent: ContentExtent::default(),
            container_style,
            available_width,
            line_width: indent,
            unbreakable_width: indent,
            line_height: compute_line_height(container_style),
            item_count: 0,
        }
    }

    /// Adds `width` to the current line with no soft wrap opportunity before it.
    pub fn add_width(&mut self, width: f32) {
        self.item_count += 1;
        self.line_width += width;
        self.unbreakable_width += width;
        self.extent.min_content_width = self.extent.min_content_width.max(self.unbreakable_width);
    }

    /// Accounts for an inline box. Layout centers it in the line, whereas a browser aligns its baseline.
    pub fn add_inline_box(&mut self, style: &Style) {
        let (line_height, container) = (compute_line_height(style), self.container_style);
        if line_height != compute_line_height(container) || style.font_size != container.font_size {
            self.extent.height_error += line_height.max(style.font_size);
            self.line_height = self.line_height.max(line_height + style.font_size);
        }
        self.extent.height_error += style.baseline_shift.abs().max(MAX_KEYWORD_SHIFT_EM * container.font_size);
    }

    pub fn add_text(&mut self, text: &str, style: &Style) {
        let font_size = style.font_size * style.font_scale.max(1.0);
        let letter_spacing = style.letter_spacing.max(0.0);
        let space_width = MAX_ASCII_ADVANCE_EM * font_size + letter_spacing + style.word_spacing.max(0.0);
        let (mut characters, mut is_after_space) = (text.chars(), false);
        loop {
            // Fast path: a run of printable ASCII has no soft wrap opportunity, so it is added as one width.
            let remainder = characters.as_str();
            let (length, advance_em) = measure_ascii_prefix(remainder);
            if length > 0 {
                self.add_width(advance_em * font_size + length as f32 * letter_spacing);
                self.item_count += length - 1;
                (characters, is_after_space) = (remainder[length..].chars(), false);
            }
            let Some(character) = characters.next() else { break };
            match (character, style.white_space_collapse) {
                ('\n', WhiteSpaceCollapse::Preserve | WhiteSpaceCollapse::PreserveBreaks) => self.break_line(),
                ('\t', WhiteSpaceCollapse::Preserve) if style.tab_size.is_larger_than(TabSize::INITIAL, font_size) => {
                    self.add_width(UNBOUNDED_ERROR);
                }
                ('\t', WhiteSpaceCollapse::Preserve) => self.add_width(TAB_SIZE * space_width),
                (' ', WhiteSpaceCollapse::Preserve) | ('\u{a0}', _) => self.add_width(space_width),
                _ if !character.is_ascii_whitespace() => {
                    self.add_width(get_max_advance_em(character) * font_size + letter_spacing);
                }
                _ if is_after_space => {}
                _ => self.add_width(space_width),
            }
            is_after_space = character.is_ascii_whitespace();
            if is_after_space && style.can_wrap {
                self.unbreakable_width = 0.0;
            }
        }
    }

    /// Ends the current line, even if it is empty.
    pub fn break_line(&mut self) {
        let style = self.container_style;
        // Any two consecutive lines are together wider than the available width.
        let soft_break_count = if self.line_width > self.available_width {
            (2.0 * self.line_width / self.available_width.max(1.0)).ceil().min(self.item_count as f32)
        } else {
            0.0
        };
        let is_font_dependent = style.line_height == LineHeight::NORMAL;
        let error_per_line = if is_font_dependent { NORMAL_LINE_HEIGHT_ERROR_EM * style.font_size } else { 0.0 };
        self.extent.height_error += error_per_line + soft_break_count * (self.line_height + error_per_line);
        self.extent.max_content_width = self.extent.max_content_width.max(self.line_width);
        (self.line_width, self.unbreakable_width, self.item_count) = (0.0, 0.0, 0);
    }

    /// Ends the current line, unless it is empty.
    pub fn finish_line(&mut self) {
        if self.line_width > 0.0 {
            self.break_line();
        }
    }
}

/// Returns the length and the maximum advance, in ems, of the printable ASCII characters at the start of `text`.
fn measure_ascii_prefix(text: &str) -> (usize, f32) {
    static ADVANCES_EM: [f32; 128] = {
        let (mut advances, mut byte) = ([0.0; 128], 0u8);
        while byte.is_ascii() {
            advances[byte as usize] = get_max_advance_em(byte as char);
            byte += 1;
        }
        advances
    };
    let prefix = text.bytes().take_while(u8::is_ascii_graphic);
    prefix.fold((0, 0.0), |(length, advance_em), byte| (length + 1, advance_em + ADVANCES_EM[usize::from(byte)]))
}

const fn get_max_advance_em(character: char) -> f32 {
    match character {
        'm' | 'w' | 'M' | 'W' | '@' | '%' => MAX_LETTER_ADVANCE_EM,
        ..='\u{7f}' => MAX_ASCII_ADVANCE_EM,
        // These ranges have digraphs, wide letters, or letters that `text-transform` expands, such as `ß`.
        'ß' | '\u{149}'..='\u{153}' | '\u{1c4}'..='\u{1fd}' | '\u{390}'..='\u{7ff}' => MAX_SYMBOL_ADVANCE_EM,
        '\u{80}'..='\u{38f}' | '\u{3000}'..='\u{9fff}' | '\u{ac00}'..='\u{d7ff}' | '\u{ff00}'..='\u{ffef}' => {
            MAX_LETTER_ADVANCE_EM
        }
        '\u{800}'..='\u{aff}' | '\u{e00}'..='\u{eff}' | '\u{1e00}'..='\u{27bf}' | '\u{1f000}'..='\u{1faff}' => {
            MAX_SYMBOL_ADVANCE_EM
        }
        _ => MAX_LIGATURE_ADVANCE_EM,
    }
}
