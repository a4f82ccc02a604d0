//! Parses HTML into a DOM with a custom tokenizer and html5ever's tree builder.

mod entity;
#[cfg(any(test, fuzzing))]
pub mod oracle;
mod sink;
#[cfg(test)]
mod tests;
mod token_filter;
mod tokenizer;

use clearwell_types::{Budget, Refusal};
pub use entity::{CharacterReference, ReferenceContext, decode_character_references, decode_terminated_references};
use html5ever::tree_builder::{TreeBuilder, TreeBuilderOpts};
use sink::DomSink;
use token_filter::TokenFilter;

use super::dom::Dom;

/// Parses `html` as a browser would, with the scripting flag set to `is_scripting_enabled`.
/// <https://html.spec.whatwg.org/multipage/parsing.html#parsing>
pub fn parse_document(html: &str, is_scripting_enabled: bool, budget: &Budget) -> Result<Dom, Refusal> {
    let options = TreeBuilderOpts { scripting_enabled: is_scripting_enabled, ..TreeBuilderOpts::default() };
    let builder = TreeBuilder::new(DomSink::new(html.len(), budget), options);
    let filter = TokenFilter::new(&builder);
    tokenizer::tokenize_document(html, &filter, &builder.sink.attribute_buffer, budget, || {
        builder.sink.check_limits().map(|()| true)
    })?;
    builder.sink.check_limits()?;
    let has_approximate_structure = filter.has_approximate_structure.get();
    let mut dom = builder.sink.into_dom();
    dom.has_approximate_structure |= has_approximate_structure;
    dom.is_scripting_enabled = is_scripting_enabled;
    Ok(dom)
}

/// Whether a browser renders `html` in quirks mode. Only the source up to the doctype or the first tag is parsed.
/// <https://html.spec.whatwg.org/multipage/parsing.html#the-initial-insertion-mode>
pub fn is_quirks_mode(html: &str) -> bool {
    let budget = Budget::from_input_size(html.len());
    let builder = TreeBuilder::new(DomSink::new(0, &budget), TreeBuilderOpts::default());
    let should_continue = || builder.sink.check_limits().map(|()| !builder.sink.has_document_mode());
    // A page that exceeds a limit here is also refused by `parse_document`, so its mode has no effect.
    tokenizer::tokenize_document(html, &builder, &builder.sink.attribute_buffer, &budget, should_continue).is_ok()
        && builder.sink.into_dom().is_quirks_mode
}
