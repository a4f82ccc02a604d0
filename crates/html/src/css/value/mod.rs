//! Parsers from CSS property values to computed values.
//!
//! A parser must reject exactly what Chromium rejects. An invalid declaration leaves the previous one in effect, so
//! accepting too much leaks hidden text just as accepting too little does.

/// Defines an enum of CSS keywords and its `parse` function.
macro_rules! define_keyword_enum {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $($keyword:literal)|+,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($variant),+
        }

        impl $name {
            pub fn parse(input: &mut cssparser::Parser, _: &ParseContext) -> ParseResult<Self> {
                $crate::css::value::parsing::parse_keyword(input, &[$($(($keyword, Self::$variant)),+),+])
            }
        }
    };
}

pub mod animation;
pub mod background;
pub mod box_model;
pub mod color;
pub mod compositing;
mod context;
pub mod effect;
pub mod flex;
pub mod font;
pub mod fragmentation;
mod gradient;
pub mod grid;
pub mod inline_image;
pub mod math;
pub(super) mod parsing;
mod rgba;
pub mod shape;
mod shared_list;
pub mod text;
pub mod transform;
pub mod viewport_dependence;

pub use context::{ComputeContext, MEDIUM_FONT_SIZE, ParseContext};
pub use parsing::{
    ParseResult, consume_delimiter, consume_keyword, consume_remaining_tokens, look_up_keyword, parse_entire_text,
    parse_into_slot, parse_keyword, parse_optional_value, reject_value, require_valid, skip_remaining_tokens,
};
pub use rgba::Rgba;
pub use shared_list::{SharedList, get_list_items};
