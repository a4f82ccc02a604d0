//! Intrinsic widths of boxes and natural sizes of replaced elements. <https://drafts.csswg.org/css-sizing-3/#intrinsic>

use euclid::size2;
use html5ever::local_name;

use super::attributes::{parse_dimension_attribute, parse_view_box};
use super::constraints::{ContentBox, LayoutOutput};
use super::line_breaking::{self, TextSegment};
use super::state::{IntrinsicWidths, Layout};
use crate::css::value::box_model::{Containment, Display, Size};
use crate::frame::{FrameId, FrameKind, LayoutMode};
use crate::geometry::Size2D;

/// The size of a replaced element without natural dimensions.
/// <https://www.w3.org/TR/CSS22/visudet.html#inline-replaced-width>
const DEFAULT_OBJECT_SIZE: Size2D = size2(300.0, 150.0);
/// A lower estimate of the size of a text field.
const INPUT_SIZE: Size2D = size2(100.0, 15.0);
/// An inline image without dimensions is assumed to be an icon.
const INLINE_IMAGE_SIZE: Size2D = size2(16.0, 16.0);

#[derive(Default)]
struct WidthAccumulator {
    widths: IntrinsicWidths,
    line_width: f32,
    /// The width since the last soft wrap opportunity.
    unbreakable_width: f32,
}

impl WidthAccumulator {
    fn add_item(&mut self, IntrinsicWidths { min_content, max_content }: IntrinsicWidths, can_break: bool) {
        self.line_width += max_content;
        self.unbreakable_width = if can_break { min_content } else { self.unbreakable_width + max_content };
        self.widths = IntrinsicWidths {
            min_content: self.widths.min_content.max(self.unbreakable_width),
            max_content: self.widths.max_content.max(self.line_width),
        };
    }

    fn end_line(&mut self) {
        (self.line_width, self.unbreakable_width) = (0.0, 0.0);
    }
}

impl Layout<'_> {
    pub(super) fn compute_intrinsic_widths(&mut self, id: FrameId) -> IntrinsicWidths {
        if let Some(widths) = self.fragments[id].intrinsic_widths {
            return widths;
        }
        let (frames, style) = (self.frames, self.frames.get_style(id));
        let mut accumulator = WidthAccumulator::default();
        let is_row = match style.display {
            Display::Flex | Display::InlineFlex => !style.flex_direction.is_column(),
            _ => style.has_row_layout(),
        };
        if matches!(frames[id].kind, FrameKind::Replaced | FrameKind::SvgRoot) {
            accumulator.widths.max_content = self.estimate_natural_size(id, 0.0).width;
        } else if style.get_containment().intersects(Containment::WIDTH) && !style.display.is_table_or_internal() {
            let width = style.contain_intrinsic_width.unwrap_or(0.0);
            accumulator.widths = IntrinsicWidths { min_content: width, max_content: width };
        } else if style.display.is_grid_container() {
            accumulator.widths = self.compute_grid_intrinsic_widths(id);
        } else if is_row {
            let (item_gap, mut gap) = (style.column_gap.filter(|_| !style.has_row_layout()), 0.0);
            for item in frames.iter_layout_children(id).filter(|&item| frames[item].layout_mode == LayoutMode::Block) {
                let IntrinsicWidths { min_content, max_content } = self.compute_outer_widths(item);
                let min_content = if style.is_multi_line_flex() {
                    min_content.max(accumulator.widths.min_content)
                } else {
                    min_content + gap + accumulator.widths.min_content
                };
                accumulator.widths =
                    IntrinsicWidths { min_content, max_content: accumulator.widths.max_content + gap + max_content };
                gap = item_gap.map_or(0.0, |gap| gap.pixels);
            }
        } else {
            self.accumulate_widths(id, &mut accumulator);
            if style.is_multi_column() {
                let (gap, widths) =
                    (style.column_gap.map_or(style.font_size, |gap| gap.pixels), &mut accumulator.widths);
                let column_width = widths.max_content.max(style.column_width.unwrap_or(0.0));
                widths.max_content = style.column_count.unwrap_or(1) as f32 * (column_width + gap) - gap;
            }
        }
        self.fragments[id].intrinsic_widths = Some(accumulator.widths);
        accumulator.widths
    }

    /// Returns the content width of `id` if `size` is an intrinsic keyword.
    pub(super) fn resolve_intrinsic_width(&mut self, id: FrameId, size: Size, available_width: f32) -> Option<f32> {
        let IntrinsicWidths { min_content, max_content } =
            size.is_intrinsic().then(|| self.compute_intrinsic_widths(id))?;
        Some(match size {
            Size::MinContent if self.frames[id].kind != FrameKind::Replaced => min_content,
            Size::FitContent => available_width.min(max_content).max(min_content),
            _ => max_content,
        })
    }

    /// Returns the intrinsic size contributions of `id`, which include its specified width, borders, padding and
    /// margins.
    pub(super) fn compute_outer_widths(&mut self, id: FrameId) -> IntrinsicWidths {
        let style = self.frames.get_style(id);
        let (edges, margins) = (style.resolve_border_padding(0.0), style.resolve_margins(0.0));
        let edges = edges.horizontal();
        let resolve_border_box_width =
            |size: Size| size.resolve_pixels(None).map(|width| width + if style.is_border_box { 0.0 } else { edges });
        let [min_content, max_content] = match resolve_border_box_width(style.width) {
            Some(width) if !style.display.is_table_or_internal() => [width; 2],
            width => {
                let IntrinsicWidths { min_content, max_content } = self.compute_intrinsic_widths(id);
                let min_content = if style.width == Size::MaxContent || style.min_width == Size::MaxContent {
                    max_content
                } else {
                    min_content
                };
                let max_content =
                    if style.width == Size::MinContent && min_content > 0.0 { min_content } else { max_content };
                [min_content + edges, width.unwrap_or(max_content + edges).max(min_content + edges)]
            }
        };
        let to_margin_box_width = |width: f32| {
            let width = width
                .min(resolve_border_box_width(style.max_width).unwrap_or(f32::MAX))
                .max(resolve_border_box_width(style.min_width).unwrap_or(0.0));
            (width + margins.right + margins.left).max(0.0)
        };
        IntrinsicWidths { min_content: to_margin_box_width(min_content), max_content: to_margin_box_width(max_content) }
    }

    fn accumulate_widths(&mut self, id: FrameId, accumulator: &mut WidthAccumulator) {
        let frames = self.frames;
        let to_fixed_widths = |width: f32| IntrinsicWidths { min_content: width, max_content: width };
        for child in frames.iter_layout_children(id) {
            let (frame, style) = (&frames[child], frames.get_style(child));
            match (frame.kind, frame.layout_mode) {
                (FrameKind::Text, _) => {
                    let mut segments = line_breaking::segment_text(&frame.text, style);
                    let can_break_anywhere = line_breaking::can_break_for_min_content(style);
                    while let Some(segment) = segments.next() {
                        match segment {
                            TextSegment::Word { width, .. } if can_break_anywhere => {
                                let min_content = width.min(style.font_size / 2.0);
                                accumulator
                                    .add_item(IntrinsicWidths { min_content, max_content: width }, style.can_wrap)
                            }
                            TextSegment::Word { width, .. } | TextSegment::PreservedSpace(width) => {
                                let can_break = style.can_wrap && (can_break_anywhere || !segments.is_segment_joined());
                                accumulator.add_item(to_fixed_widths(width), can_break)
                            }
                            TextSegment::CollapsibleSpace(width) => {
                                accumulator.add_item(to_fixed_widths(width), style.can_wrap)
                            }
                            TextSegment::ForcedBreak => accumulator.end_line(),
                        }
                    }
                }
                (FrameKind::Whitespace, _) => {
                    accumulator.add_item(to_fixed_widths(line_breaking::compute_space_width(style)), style.can_wrap)
                }
                (FrameKind::LineBreak, _) => accumulator.end_line(),
                (_, LayoutMode::Inline) => {
                    let (edges, margins) = (style.resolve_border_padding(0.0), style.resolve_margins(0.0));
                    accumulator.add_item(
                        to_fixed_widths((edges.horizontal() + margins.right + margins.left).max(0.0)),
                        style.can_wrap,
                    );
                    self.accumulate_widths(child, accumulator);
                }
                (_, LayoutMode::AtomicInline | LayoutMode::Float) => {
                    accumulator.add_item(self.compute_outer_widths(child), frames.get_style(id).can_wrap)
                }
                (_, LayoutMode::Block) if style.display == Display::Cell => {
                    let widths = self.compute_outer_widths(child);
                    accumulator.add_item(
                        IntrinsicWidths { min_content: accumulator.unbreakable_width + widths.min_content, ..widths },
                        true,
                    );
                }
                (_, LayoutMode::Block) => {
                    accumulator.end_line();
                    accumulator.add_item(self.compute_outer_widths(child), true);
                    accumulator.end_line();
                }
                _ => {}
            }
        }
    }

    /// Returns the size of a replaced element from its attributes. No resource is loaded, so missing dimensions are
    /// estimated.
    pub(super) fn estimate_natural_size(&self, id: FrameId, available_width: f32) -> Size2D {
        let frame = &self.frames[id];
        let Some(element) = self.dom.get_element(frame.node) else { return Size2D::zero() };
        let [width, height] = [local_name!("width"), local_name!("height")]
            .map(|name| parse_dimension_attribute(element, &name, available_width));
        let view_box = parse_view_box(element).filter(|_| frame.kind == FrameKind::SvgRoot);
        let default_size = match element.name {
            _ if let Some(view_box) = view_box => {
                let width = available_width.max(DEFAULT_OBJECT_SIZE.width);
                size2(width, width * view_box.height() / view_box.width())
            }
            local_name!("input") => INPUT_SIZE,
            local_name!("img") | local_name!("svg")
                if frame.kind == FrameKind::Replaced && frame.layout_mode == LayoutMode::AtomicInline =>
            {
                INLINE_IMAGE_SIZE
            }
            _ => DEFAULT_OBJECT_SIZE,
        };
        let scaled_height = width
            .filter(|_| view_box.is_some())
            .map_or(default_size.height, |width| width * default_size.height / default_size.width);
        size2(
            width.unwrap_or(default_size.width),
            height.filter(|&height| height > 0.0 || width.is_none()).unwrap_or(scaled_height),
        )
    }

    pub(super) fn lay_out_replaced_element(&mut self, id: FrameId, content_box: ContentBox) -> LayoutOutput {
        let Size2D { width, height, .. } = self.estimate_natural_size(id, content_box.width);
        let height = if width > 0.0 && content_box.width < width { height * content_box.width / width } else { height };
        if self.frames[id].kind == FrameKind::SvgRoot {
            self.lay_out_svg(id, size2(content_box.width, content_box.height.unwrap_or(height)));
        }
        LayoutOutput { height, ..LayoutOutput::default() }
    }
}
