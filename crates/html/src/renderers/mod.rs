//! Renders a page again in other environments, and compares which words are legible in them.
//!
//! The default rendering records its [`Dependencies`](crate::environment::Dependencies), so another one runs only if its
//! result can differ. `viewport` checks nearby viewport sizes, and `viewers` checks other mail clients and feed readers.

mod comparison;
mod outlook;
mod rendering;
mod viewers;
mod viewport;

pub use rendering::{Renderer, Rendering};
pub use viewers::check_other_viewers;
pub use viewport::check_nearby_viewports;
