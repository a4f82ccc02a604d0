//! Approximate CSS layout: computes the rectangles of boxes and text runs.
//!
//! No font is loaded, so text is measured with the narrowest common font of its class. A box is therefore no larger
//! than in a browser, and content that overflows here also overflows there.

pub mod attributes;
mod box_layout;
mod column_layout;
mod constraints;
mod float_exclusions;
mod float_layout;
mod flow_layout;
mod grid_cost;
mod intrinsic_size;
mod item_layout;
pub mod line_breaking;
mod positioned_layout;
mod state;
mod svg_layout;
mod table_layout;
mod taffy_layout;
mod taffy_style;
mod text_path;
mod tolerances;

pub use state::{Layout, TextRun};
pub use svg_layout::compute_view_box_transform;
pub use tolerances::MAX_IGNORED_DISPLACEMENT;
