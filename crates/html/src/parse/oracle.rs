//! Differential test oracle: compares the custom tokenizer with html5ever's, using the same tree builder.

use std::fmt::Write;

use html5ever::TokenizerResult;
use html5ever::tokenizer::{BufferQueue, Token, TokenSink, TokenSinkResult, Tokenizer};

use super::*;
use crate::dom::{NodeData, NodeId};

/// Drops parse errors. The tree builder treats one as the token after `<pre>`, and then keeps a line feed that browsers
/// drop.
struct ParseErrorFilter<S>(S);

impl<S: TokenSink> TokenSink for ParseErrorFilter<S> {
    type Handle = S::Handle;

    fn process_token(&self, token: Token, line_number: u64) -> TokenSinkResult<S::Handle> {
        if matches!(token, Token::ParseError(_)) {
            TokenSinkResult::Continue
        } else {
            self.0.process_token(token, line_number)
        }
    }

    fn end(&self) {
        self.0.end();
    }

    fn adjusted_current_node_present_but_not_in_html_namespace(&self) -> bool {
        self.0.adjusted_current_node_present_but_not_in_html_namespace()
    }
}

fn serialize_tree(dom: &Dom, id: NodeId, output: &mut String) {
    match &dom[id].data {
        NodeData::Element(element) => {
            write!(output, "<{:?} {:?}", element.namespace, &*element.name).unwrap();
            for attribute in &element.attributes {
                write!(output, " {:?}={:?}", &*attribute.name.local, &*attribute.value).unwrap();
            }
            element.fragment.into_iter().for_each(|fragment| serialize_tree(dom, fragment, output));
        }
        NodeData::Text(text) => write!(output, "<text {:?}", &**text).unwrap(),
        NodeData::Comment(text) => write!(output, "<comment {:?}", &**text).unwrap(),
        NodeData::Document | NodeData::Fragment { .. } => {
            write!(output, "<root quirks={}", dom.is_quirks_mode).unwrap()
        }
    }
    dom.iter_children(id).for_each(|child| serialize_tree(dom, child, output));
    output.push_str(">\n");
}

/// Panics unless both tokenizers produce the same tree for `html`.
pub fn assert_same_tree(html: &str) {
    let budget = Budget::from_input_size(html.len() * 2);
    let actual = match parse_document(html, true, &budget) {
        Err(Refusal::TooDeep { .. } | Refusal::TooComplex) if cfg!(fuzzing) => return,
        actual => actual.unwrap(),
    };
    let builder = TreeBuilder::new(DomSink::new(html.len(), &budget), TreeBuilderOpts::default());
    let filter = ParseErrorFilter(TokenFilter::new(&builder));
    let (reference, input) = (Tokenizer::new(filter, Default::default()), BufferQueue::default());
    input.push_back(html.into());
    while !matches!(reference.feed(&input), TokenizerResult::Done) {}
    reference.end();
    drop(reference);
    let reference = builder.sink.into_dom();
    let [actual, reference] = [actual, reference].map(|dom| {
        let mut output = String::new();
        serialize_tree(&dom, NodeId::DOCUMENT, &mut output);
        output
    });
    let first_difference = actual.lines().zip(reference.lines()).find(|(actual, reference)| actual != reference);
    assert!(actual == reference, "{first_difference:?} in {:?}", &html[..html.floor_char_boundary(400)]);
}
