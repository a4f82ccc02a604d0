//! CSS cascade for the properties that affect visibility.
//!
//! `sheet` compiles CSS into `rules`, `matching` collects the rules that match an element, and `cascade` computes its
//! `style` with the parsers in `value`. `style_resolver` drives matching and the cascade. Parsing is lazy: a selector
//! is parsed only if the page contains the classes and ids that it requires, and a value only if its declaration wins
//! the cascade.

#[macro_use]
pub mod value;

mod alternatives;
mod animation;
mod at_rule;
mod block;
mod cascade;
mod condition;
mod element;
mod element_state;
mod font_face;
pub mod hints;
mod hover;
mod loader;
mod longhand_set;
mod mail_subset;
mod matching;
mod page_sheets;
mod prefilter;
mod property;
mod property_table;
mod pseudo;
mod rules;
mod scan;
mod selector;
mod sheet;
mod sheet_policy;
mod shorthand;
mod style;
mod style_resolver;
mod substitution;
mod supports;
pub mod tiling;
mod truth;
mod unconsumed;
mod unsupported;
mod utility_classes;
mod validity;
mod variables;

pub use block::CssWideKeyword;
pub use element::{MatchingTree, SelectorSubject};
pub use longhand_set::LonghandSet;
pub use matching::Matcher;
pub use page_sheets::compile_page_sheets;
pub use selector::{Namespaces, SelectorList};
pub use style::{Longhand, MIN_FONT_SIZE, Style};
pub use style_resolver::{ElementStyles, StyleId, StyleResolver, Styles};
pub use validity::check_declaration;
