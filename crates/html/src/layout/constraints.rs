//! The inputs and outputs of laying out one box.

use super::float_exclusions::FloatExclusions;
use crate::css::Style;

/// The available space and other constraints for laying out a box.
#[derive(Clone, Copy)]
pub struct ConstraintSpace {
    pub width: f32,
    /// The basis for percentage heights, if it is definite.
    pub height: Option<f32>,
    pub width_mode: WidthMode,
    pub height_mode: HeightMode,
    /// The adjacent floats, relative to the border box.
    pub floats: FloatExclusions,
    /// The number of lines that the `line-clamp` of an ancestor still allows.
    pub remaining_lines: Option<i32>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum WidthMode {
    Stretch,
    ShrinkToFit,
    /// A border box width to which `min-width` and `max-width` still apply.
    Fixed(f32),
    /// The final border box width.
    Used(f32),
}

#[derive(Clone, Copy, PartialEq)]
pub enum HeightMode {
    /// The style and the content determine the height.
    Specified,
    /// Only the content does: `height`, `min-height` and `max-height` are ignored.
    Content,
    /// A border box height that the container determines.
    Definite(f32),
    /// The same, but percentages do not resolve against it.
    Indefinite(f32),
}

impl ConstraintSpace {
    pub fn new(width: f32, height: Option<f32>, width_mode: WidthMode) -> Self {
        Self {
            width,
            height,
            width_mode,
            height_mode: HeightMode::Specified,
            floats: FloatExclusions::default(),
            remaining_lines: None,
        }
    }
}

/// A content box, relative to its own border box.
#[derive(Clone, Copy)]
pub struct ContentBox {
    pub left: f32,
    pub top: f32,
    pub width: f32,
    pub height: Option<f32>,
    /// The minimum height, regardless of content.
    pub min_height: f32,
    pub max_height: Option<f32>,
    /// Whether `min_height` is also the maximum height.
    pub has_fixed_height: bool,
    pub remaining_lines: Option<i32>,
    pub floats: FloatExclusions,
}

/// The size, collapsible margins and floats that a box or its content reports to its container.
#[derive(Clone, Copy, Default)]
pub struct LayoutOutput {
    pub width: f32,
    pub height: f32,
    /// The border box height that would contain the content.
    pub overflow_height: f32,
    pub has_percentage_height_child: bool,
    /// The number of lines that `line-clamp` allows after the box.
    pub remaining_lines: Option<i32>,
    pub top_margin: CollapsedMargin,
    pub bottom_margin: CollapsedMargin,
    /// The floats that can extend past the end of the box.
    pub floats: FloatExclusions,
}

/// The edges of a block container at which the margins of its children collapse with its own.
#[derive(Clone, Copy)]
pub struct CollapsibleEdges {
    pub can_collapse_top: bool,
    pub can_collapse_bottom: bool,
}

/// A set of adjoining margins. <https://www.w3.org/TR/CSS22/box.html#collapsing-margins>
#[derive(Clone, Copy, Default)]
pub struct CollapsedMargin {
    max_positive: f32,
    min_negative: f32,
}

impl CollapsedMargin {
    pub fn new(margin: f32) -> Self {
        Self { max_positive: margin.max(0.0), min_negative: margin.min(0.0) }
    }

    pub fn collapse_with(self, other: Self) -> Self {
        Self {
            max_positive: self.max_positive.max(other.max_positive),
            min_negative: self.min_negative.min(other.min_negative),
        }
    }

    pub fn to_pixels(self) -> f32 {
        self.max_positive + self.min_negative
    }
}

/// Returns the fraction of the horizontal free space that `auto` margins put left of a box, or `None` if neither margin
/// is `auto`.
pub fn get_auto_margin_fraction(style: &Style) -> Option<f32> {
    match (style.margin_left, style.margin_right) {
        (None, None) => Some(0.5),
        (None, Some(_)) => Some(1.0),
        (Some(_), None) => Some(0.0),
        (Some(_), Some(_)) => None,
    }
}
