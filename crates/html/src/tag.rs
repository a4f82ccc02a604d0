//! Scans tags and comments with the rules of the HTML tokenizer, which also accept the malformed XML that feed readers
//! tolerate.

use std::sync::LazyLock;

use foldhash::HashMap;

const FORMATTING_ELEMENTS: &str = "a abbr acronym address article aside b bdi big blockquote br caption center cite code col colgroup dd del \
    details dfn div dl dt em figcaption figure font footer h1 h2 h3 h4 h5 h6 header hr i ins kbd li main mark \
    nav ol p pre q rt ruby s samp section small span strike strong sub summary sup table tbody td tfoot th thead \
    time tr tt u ul var wbr";
const NON_FORMATTING_ELEMENTS: &str = "applet area audio base basefont bdo body button canvas data datalist dialog dir embed fieldset form frame \
    frameset head hgroup html iframe image img input label legend link listing map marquee math menu meta meter \
    nobr noembed noframes noscript object optgroup option output param picture plaintext progress rb rp rtc \
    script search select slot source style svg template textarea title track video xmp";

/// A start or end tag.
#[derive(Clone, Copy, Debug)]
pub struct Tag<'a> {
    /// The source text of the whole tag, starting at `<`.
    pub source: &'a str,
    /// The tag name, in its original case.
    pub name: &'a str,
    /// Whether the tag starts with `</`.
    pub is_end_tag: bool,
    /// How the tag ends.
    pub termination: TagTermination,
}

/// How a tag is terminated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TagTermination {
    /// By `>`.
    Closed,
    /// By the end of input.
    Unclosed,
    /// By the end of input, inside a quoted attribute value.
    UnclosedInQuotes,
}

/// Iterator over the attribute names and undecoded values of a tag.
pub struct Attributes<'a> {
    unparsed_source: &'a str,
    has_unclosed_quote: bool,
}

impl<'a> Tag<'a> {
    /// Parses the tag at the start of `text`, or returns `None` if there is none.
    pub fn parse(text: &'a str) -> Option<Self> {
        let text_after_bracket = text.strip_prefix('<')?;
        let text_after_slash = text_after_bracket.strip_prefix('/').unwrap_or(text_after_bracket);
        if !text_after_slash.starts_with(|c: char| c.is_ascii_alphabetic()) {
            return None;
        }
        let (name, remaining_source) = split_before_delimiter(text_after_slash, is_name_terminator);
        let mut attributes = Attributes { unparsed_source: remaining_source, has_unclosed_quote: false };
        attributes.by_ref().for_each(drop);
        let (length, termination) = match (attributes.unparsed_source.len(), attributes.has_unclosed_quote) {
            (0, true) => (text.len(), TagTermination::UnclosedInQuotes),
            (0, false) => (text.len(), TagTermination::Unclosed),
            (remaining_length, _) => (text.len() - remaining_length + 1, TagTermination::Closed),
        };
        Some(Self {
            source: &text[..length],
            name,
            is_end_tag: text_after_slash.len() < text_after_bracket.len(),
            termination,
        })
    }

    /// Iterates over the attributes in source order, including duplicates.
    pub fn iter_attributes(&self) -> Attributes<'a> {
        Attributes {
            unparsed_source: &self.source[1 + usize::from(self.is_end_tag) + self.name.len()..],
            has_unclosed_quote: false,
        }
    }

    /// Returns the undecoded value of attribute `name`, or an empty string if it is absent.
    pub fn get_raw_attribute(&self, name: &str) -> &'a str {
        let attribute = self.iter_attributes().find(|(attribute_name, _)| attribute_name.eq_ignore_ascii_case(name));
        attribute.map_or("", |(_, value)| value)
    }

    /// Whether the tag name equals `name`, ignoring ASCII case.
    pub fn has_name(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    /// Whether the tag name equals one of `names`, ignoring ASCII case.
    pub fn has_any_name(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.has_name(name))
    }

    /// Whether the tag ends with `/>`.
    pub fn is_self_closing(&self) -> bool {
        self.source.ends_with("/>")
    }

    /// Whether the tag name is a known HTML element name.
    pub fn is_html_element(&self) -> bool {
        self.lookup_formatting_flag().is_some()
    }

    /// Whether the tag name is in `FORMATTING_ELEMENTS`, which only format their content.
    pub fn is_formatting_element(&self) -> bool {
        self.lookup_formatting_flag() == Some(true)
    }

    fn lookup_formatting_flag(&self) -> Option<bool> {
        static FORMATTING_FLAGS: LazyLock<HashMap<&str, bool>> = LazyLock::new(|| {
            FORMATTING_ELEMENTS
                .split(' ')
                .map(|name| (name, true))
                .chain(NON_FORMATTING_ELEMENTS.split(' ').map(|name| (name, false)))
                .collect()
        });
        FORMATTING_FLAGS.get(self.name.to_ascii_lowercase().as_str()).copied()
    }
}

/// An HTML token.
pub enum Token<'a> {
    /// Text with its character references not yet decoded.
    Text(&'a str),
    /// A comment. Includes declarations and processing instructions, which end at the next `>`, even one that
    /// belongs to a tag.
    Comment {
        /// `false` if the input ends inside a `<!--` comment.
        is_closed: bool,
    },
    /// A start or end tag.
    Tag(Tag<'a>),
}

/// Returns the token at the start of `html` and its length in bytes.
pub fn read_next_token(html: &str) -> (Token<'_>, usize) {
    if let Some(tag) = Tag::parse(html) {
        return (Token::Tag(tag), tag.source.len());
    }
    if let Some(comment) = html.strip_prefix("<!--") {
        let empty_comment_length = [">", "->"].into_iter().find(|end| comment.starts_with(end)).map(str::len);
        let end = empty_comment_length.or_else(|| find_comment_end(comment));
        return (Token::Comment { is_closed: end.is_some() }, end.map_or(html.len(), |end| "<!--".len() + end));
    }
    if ["<!", "<?", "</"].iter().any(|prefix| html.starts_with(prefix)) {
        return (Token::Comment { is_closed: true }, html.find('>').map_or(html.len(), |end| end + 1));
    }
    let length = memchr::memchr_iter(b'<', html.as_bytes()).find(|&offset| offset > 0).unwrap_or(html.len());
    (Token::Text(&html[..length]), length)
}

/// Returns the byte offset just past the first `-->` or `--!>` in `html`.
pub fn find_comment_end(html: &str) -> Option<usize> {
    let mut bracket_offsets = memchr::memchr_iter(b'>', html.as_bytes());
    bracket_offsets
        .find(|&offset| html[..offset].ends_with("--") || html[..offset].ends_with("--!"))
        .map(|offset| offset + 1)
}

impl<'a> Iterator for Attributes<'a> {
    type Item = (&'a str, &'a str);

    fn next(&mut self) -> Option<Self::Item> {
        self.unparsed_source =
            split_before_delimiter(self.unparsed_source, |byte| !byte.is_ascii_whitespace() && byte != b'/').1;
        if self.unparsed_source.is_empty() || self.unparsed_source.starts_with('>') {
            return None;
        }
        // A leading `=` is part of the attribute name.
        let prefix_length = usize::from(self.unparsed_source.starts_with('='));
        let length = prefix_length
            + split_before_delimiter(&self.unparsed_source[prefix_length..], |byte| {
                is_name_terminator(byte) || byte == b'='
            })
            .0
            .len();
        let (name, remaining_source) = self.unparsed_source.split_at(length);
        let Some(remaining_source) = remaining_source.trim_ascii_start().strip_prefix('=').map(str::trim_ascii_start)
        else {
            self.unparsed_source = remaining_source;
            return Some((name, ""));
        };
        let value;
        (value, self.unparsed_source) = match remaining_source.chars().next() {
            Some(quote @ ('"' | '\'')) => remaining_source[1..].split_once(quote).unwrap_or_else(|| {
                self.has_unclosed_quote = true;
                (&remaining_source[1..], "")
            }),
            _ => split_before_delimiter(remaining_source, |byte| byte.is_ascii_whitespace() || byte == b'>'),
        };
        Some((name, value))
    }
}

fn is_name_terminator(byte: u8) -> bool {
    byte.is_ascii_whitespace() || matches!(byte, b'/' | b'>')
}

fn split_before_delimiter(text: &str, is_delimiter: impl Fn(u8) -> bool) -> (&str, &str) {
    text.split_at(text.bytes().position(is_delimiter).unwrap_or(text.len()))
}

/// Whether `text` unambiguously contains HTML: a comment, an HTML end tag, an HTML tag with attribute values, or any
/// tag with an attribute that can hide content. A bare `<div>` or `Vec<T>` is treated as prose about code.
pub fn contains_html(text: &str) -> bool {
    let mut offset = 0;
    while let Some(relative_offset) = memchr::memchr(b'<', &text.as_bytes()[offset..]) {
        offset += relative_offset;
        if text[offset..].starts_with("<!--") {
            return true;
        }
        // Parse each tag only up to the next `<`, so that an unterminated tag cannot mask later tags.
        let end = memchr::memchr(b'<', &text.as_bytes()[offset + 1..])
            .map_or(text.len(), |next_offset| offset + 1 + next_offset);
        let is_markup = |tag: Tag| {
            let is_hiding_attribute = |(name, _): (&str, &str)| {
                ["hidden", "style", "popover"].iter().any(|hiding_name| name.eq_ignore_ascii_case(hiding_name))
            };
            let has_values = || tag.iter_attributes().any(|(_, value)| !value.is_empty());
            tag.iter_attributes().any(is_hiding_attribute) && tag.termination == TagTermination::Closed
                || tag.is_html_element()
                    && (tag.is_end_tag || tag.termination != TagTermination::Unclosed && has_values())
        };
        if Tag::parse(&text[offset..end]).is_some_and(is_markup) {
            return true;
        }
        offset = end;
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tag_boundaries_match_the_html_tokenizer() {
        let tag = Tag::parse("<a/b = 'c>d' =e f=g\"h>i\">").unwrap();
        assert_eq!(tag.source, "<a/b = 'c>d' =e f=g\"h>");
        assert_eq!(tag.iter_attributes().collect::<Vec<_>>(), [("b", "c>d"), ("=e", ""), ("f", "g\"h")]);
        assert_eq!(Tag::parse("<a b='c>").unwrap().termination, TagTermination::UnclosedInQuotes);
        assert!(Tag::parse("< a>").is_none());
    }
}
