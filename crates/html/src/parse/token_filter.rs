//! Corrects or detects the tags for which html5ever's tree builder differs from the specification.

use std::cell::Cell;

use html5ever::tokenizer::{Tag, TagKind, Token, TokenSink, TokenSinkResult};
use html5ever::{LocalName, local_name};

pub struct TokenFilter<'a, S> {
    sink: &'a S,
    /// The name of the previous tag, if it opened an integration point.
    open_integration_point: Cell<Option<LocalName>>,
    /// Whether there is a `<frameset>`, or a tag in an SVG or MathML integration point. html5ever omits those elements
    /// from the special category, so such a tag can close ancestors that a browser leaves open.
    /// <https://html.spec.whatwg.org/multipage/parsing.html#special>
    pub has_approximate_structure: Cell<bool>,
}

impl<'a, S: TokenSink> TokenFilter<'a, S> {
    pub fn new(sink: &'a S) -> Self {
        Self { sink, open_integration_point: Cell::new(None), has_approximate_structure: Cell::new(false) }
    }

    #[inline]
    fn filter_tag(&self, tag: &mut Tag) {
        if self.open_integration_point.take().is_some_and(|name| tag.kind == TagKind::StartTag || tag.name != name) {
            self.has_approximate_structure.set(true);
        }
        if tag.name == local_name!("template") {
            // html5ever compares this enumerated attribute case-sensitively.
            for mode in tag.attrs.iter_mut().filter(|attribute| attribute.name.local == local_name!("shadowrootmode")) {
                mode.value = mode.value.to_ascii_lowercase().into();
            }
        } else if tag.name == local_name!("frameset") {
            // Chromium lets it replace a body whose text is U+FFFD.
            self.has_approximate_structure.set(true);
        } else if is_integration_point(&tag.name)
            && tag.kind == TagKind::StartTag
            && !tag.self_closing
            && self.sink.adjusted_current_node_present_but_not_in_html_namespace()
        {
            self.open_integration_point.set(Some(tag.name.clone()));
        }
    }
}

fn is_integration_point(name: &LocalName) -> bool {
    is_named!(*name, "mi" | "mo" | "mn" | "ms" | "mtext" | "annotation-xml" | "foreignobject" | "desc" | "title")
}

impl<S: TokenSink> TokenSink for TokenFilter<'_, S> {
    type Handle = S::Handle;

    #[inline]
    fn process_token(&self, mut token: Token, line_number: u64) -> TokenSinkResult<S::Handle> {
        if let Token::TagToken(tag) = &mut token {
            self.filter_tag(tag);
        }
        self.sink.process_token(token, line_number)
    }

    fn end(&self) {
        self.sink.end();
    }

    fn adjusted_current_node_present_but_not_in_html_namespace(&self) -> bool {
        self.sink.adjusted_current_node_present_but_not_in_html_namespace()
    }
}
