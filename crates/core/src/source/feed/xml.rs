//! A lenient XML parser that matches feed readers: it accepts a bare `&`, HTML entities and an unclosed `<br>`.
//! Entities declared by the document are never expanded.

use std::borrow::Cow;

use clearwell_html::{Tag, TagTermination, decode_terminated_references};

/// An XML token.
#[derive(Clone, Copy)]
pub(super) enum Token<'a> {
    /// Character data with its references not yet decoded.
    Text(&'a str),
    CData(&'a str),
    Tag(Tag<'a>),
    /// A comment, a declaration or a processing instruction.
    Misc(&'a str),
}

/// Iterates over XML tokens. The field is the remaining input.
#[derive(Clone)]
pub(super) struct Tokenizer<'a>(pub &'a str);

impl<'a> Iterator for Tokenizer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let text = Some(self.0).filter(|text| !text.is_empty())?;
        let find_next_bracket =
            |start: usize| memchr::memchr(b'<', &text.as_bytes()[start..]).map_or(text.len(), |offset| start + offset);
        let read_until = |start: usize, terminator: &str| {
            let mut candidates = memchr::memchr_iter(terminator.as_bytes()[0], &text.as_bytes()[start..]);
            let terminator_offset = candidates.find(|offset| text[start + offset..].starts_with(terminator));
            terminator_offset.map_or((&text[start..], text.len()), |offset| {
                (&text[start..start + offset], start + offset + terminator.len())
            })
        };
        let (token, length) = if text.starts_with("<![CDATA[") {
            let (data, length) = read_until("<![CDATA[".len(), "]]>");
            (Token::CData(data), length)
        } else if text.starts_with("<!--") {
            let (comment, length) = read_until("<!--".len(), "-->");
            (Token::Misc(comment), length)
        } else if text.starts_with("<?") {
            let (instruction, length) = read_until("<?".len(), if text.starts_with("<?xml") { ">" } else { "?>" });
            (Token::Misc(instruction), length)
        } else if text.starts_with("<!") {
            let length = find_declaration_end(text);
            (Token::Misc(&text[..length]), length)
        } else {
            // A tag cannot contain `<`, so a stray one, as in "a<b", does not consume the following tags.
            let segment = &text[..find_next_bracket(1)];
            match Tag::parse(segment).filter(|tag| tag.termination == TagTermination::Closed) {
                Some(tag) => (Token::Tag(tag), tag.source.len()),
                None => (Token::Text(segment), segment.len()),
            }
        };
        self.0 = &text[length..];
        Some(token)
    }
}

/// Returns the end offset of the declaration at the start of `text`: after an unquoted `>`, or the `[` that opens a
/// DOCTYPE's internal subset.
fn find_declaration_end(text: &str) -> usize {
    let has_literals =
        ["<!DOCTYPE", "<!ENTITY", "<!ATTLIST", "<!NOTATION"].iter().any(|prefix| text.starts_with(prefix));
    let mut quote = None;
    let is_terminator = |byte: u8| {
        if quote == Some(byte) || quote.is_none() && has_literals && matches!(byte, b'"' | b'\'') {
            quote = quote.xor(Some(byte));
        }
        quote.is_none() && (byte == b'>' || has_literals && byte == b'[')
    };
    text.bytes().position(is_terminator).map_or(text.len(), |end| end + 1)
}

/// An element and its undecoded content.
#[derive(Clone, Copy)]
pub(super) struct Element<'a> {
    pub tag: Tag<'a>,
    pub content: &'a str,
}

impl<'a> Tokenizer<'a> {
    /// Returns the next start tag, at any depth.
    pub fn next_start_tag(&mut self) -> Option<Tag<'a>> {
        self.find_map(|token| if let Token::Tag(tag) = token { (!tag.is_end_tag).then_some(tag) } else { None })
    }

    /// Consumes the element that `tag` starts, up to its end tag or the end of the input.
    pub fn read_element(&mut self, tag: Tag<'a>) -> Element<'a> {
        let (content, mut depth) = (self.0, usize::from(!tag.is_self_closing()));
        let mut length = 0;
        while depth > 0 {
            length = content.len() - self.0.len();
            match self.next() {
                Some(Token::Tag(other_tag)) if other_tag.has_name(tag.name) && other_tag.is_end_tag => depth -= 1,
                Some(Token::Tag(other_tag)) if other_tag.has_name(tag.name) && !other_tag.is_self_closing() => {
                    depth += 1
                }
                Some(_) => {}
                None => break,
            }
        }
        Element { tag, content: &content[..length] }
    }
}

impl<'a> Element<'a> {
    pub fn iter_children(&self) -> impl Iterator<Item = Element<'a>> + use<'a> {
        let mut tokens = Tokenizer(self.content);
        std::iter::from_fn(move || {
            let tag = tokens.next_start_tag()?;
            // Authors write these as HTML void elements, without an end tag.
            let is_void = tag.has_any_name(&["br", "img", "hr", "enclosure"])
                || tag.has_name("link") && !tag.get_raw_attribute("href").is_empty();
            Some(if is_void { Element { tag, content: "" } } else { tokens.read_element(tag) })
        })
    }

    /// Returns the content with character references decoded once. Nested tags are kept, because authors often fail to
    /// escape their HTML.
    pub fn extract_text(&self, on_comment: &mut impl FnMut(&str)) -> String {
        let mut text = String::with_capacity(self.content.len());
        for token in Tokenizer(self.content) {
            match token {
                Token::Text(escaped_text) => text.push_str(&decode_terminated_references(escaped_text)),
                Token::CData(data) => text.push_str(data),
                Token::Tag(tag) => text.push_str(tag.source),
                Token::Misc(comment) => on_comment(comment),
            }
        }
        text
    }

    /// Converts XHTML content to equivalent HTML.
    pub fn convert_xhtml_to_html(&self, on_comment: &mut impl FnMut(&str)) -> String {
        let mut html = String::with_capacity(self.content.len());
        for token in Tokenizer(self.content) {
            match token {
                Token::Text(escaped_text) => html.push_str(escaped_text),
                Token::CData(data) => html.push_str(&html_escape::encode_text(data)),
                Token::Tag(tag) => {
                    let name = get_local_name(tag.name);
                    html.push_str(if tag.is_end_tag { "</" } else { "<" });
                    html.push_str(&tag.source[1 + usize::from(tag.is_end_tag) + tag.name.len() - name.len()..]);
                    if tag.is_self_closing() && name != "br" {
                        html.extend(["</", name, ">"]);
                    }
                }
                Token::Misc(comment) => on_comment(comment),
            }
        }
        html
    }
}

pub(super) fn get_local_name(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}

/// Returns the decoded value of attribute `name` of `tag`, or an empty string if it is absent.
pub(super) fn decode_attribute<'a>(tag: Tag<'a>, name: &str) -> Cow<'a, str> {
    decode_terminated_references(tag.get_raw_attribute(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_use_the_html_tables_and_require_a_semicolon() {
        let mut tokens = Tokenizer("<a href='?a&sect_id=1&b&amp;c'>it&#146;s &copy &hellip;</a>");
        let tag = tokens.next_start_tag().unwrap();
        assert_eq!(decode_attribute(tag, "href"), "?a&sect_id=1&b&c");
        assert_eq!(tokens.read_element(tag).extract_text(&mut |_| {}), "it’s &copy …");
    }
}
