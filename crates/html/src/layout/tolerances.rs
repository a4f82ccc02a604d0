//! Tolerances, in pixels, that absorb the error of approximate layout.

/// Floats and flex items that exceed the available width by no more than this still fit on one line.
pub const FIT_TOLERANCE: f32 = 1.0;

/// A negative margin or a relative offset up to this size cannot move a box over other text.
pub const MAX_IGNORED_DISPLACEMENT: f32 = 4.0;

/// Content that overflows its box by no more than this cannot cover the text below it.
pub const MAX_IGNORED_OVERFLOW: f32 = 8.0;
