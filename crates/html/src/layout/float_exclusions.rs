//! Tracks the space that floats exclude from line boxes.
//!
//! All floats on one side are approximated by a single rectangle that encloses them.

use super::tolerances::FIT_TOLERANCE;
use crate::geometry::SideOffsets2D;

/// The floats on one side of a block.
#[derive(Clone, Copy, Default)]
pub struct FloatArea {
    pub width: f32,
    pub bottom: f32,
}

impl FloatArea {
    pub fn get_width_at(self, y: f32) -> f32 {
        if y < self.bottom { self.width } else { 0.0 }
    }

    fn to_inset_coordinates(self, side_inset: f32, top_inset: f32) -> Self {
        Self {
            width: if self.width > 0.0 { (self.width - side_inset).max(0.0) } else { 0.0 },
            bottom: if self.bottom > 0.0 { self.bottom - top_inset } else { 0.0 },
        }
    }
}

/// The areas that floats exclude from the line boxes of a block.
#[derive(Clone, Copy, Default)]
pub struct FloatExclusions {
    pub left: FloatArea,
    pub right: FloatArea,
}

impl FloatExclusions {
    pub fn get_bottom(self) -> f32 {
        self.left.bottom.max(self.right.bottom)
    }

    /// Returns the widths of the left and right floats at `y`.
    pub fn get_widths_at(self, y: f32) -> [f32; 2] {
        [self.left.get_width_at(y), self.right.get_width_at(y)]
    }

    /// Returns the first offset at or below `y` where `width` fits beside the floats in a block of `container_width`.
    pub fn find_available_top(self, width: f32, container_width: f32, y: f32) -> f32 {
        let has_space_at = |&y: &f32| {
            let [left, right] = self.get_widths_at(y);
            left + right + width <= container_width + FIT_TOLERANCE || (left == 0.0 && right == 0.0)
        };
        [y, y.max(self.left.bottom.min(self.right.bottom))]
            .into_iter()
            .find(has_space_at)
            .unwrap_or(y.max(self.get_bottom()))
    }

    /// Converts to the coordinates of a box that is inset by `insets`.
    pub fn to_inset_coordinates(self, insets: SideOffsets2D) -> Self {
        Self {
            left: self.left.to_inset_coordinates(insets.left, insets.top),
            right: self.right.to_inset_coordinates(insets.right, insets.top),
        }
    }

    /// Merges the floats in `other` that extend below `y`, the bottom of the block that contains them.
    pub fn merge_overhanging_floats(&mut self, other: Self, y: f32) {
        for (area, other_area) in [(&mut self.left, other.left), (&mut self.right, other.right)] {
            if other_area.bottom > y && other_area.width > 0.0 {
                *area = FloatArea {
                    width: area.get_width_at(y).max(other_area.width),
                    bottom: area.bottom.max(other_area.bottom),
                };
            }
        }
    }
}
