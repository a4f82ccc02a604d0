//! Finds the stylesheets that a page links or imports.

use std::cell::RefCell;

use clearwell_html::{ReferenceContext, decode_character_references, is_quirks_mode};
use cssparser::{Parser, Token};
use lol_html::{HtmlRewriter, Settings, element, text};
use url::Url;

/// Bounds URL resolution. Far higher than the number of stylesheets that are fetched.
const MAX_REFERENCES: usize = 4096;

pub(super) struct StylesheetLinks {
    pub urls: Vec<Url>,
    /// In quirks mode, browsers accept same-origin stylesheets of any content type.
    pub is_quirks_mode: bool,
}

pub(super) fn find_stylesheet_links(html: &str, url: &Url) -> StylesheetLinks {
    let (references, mut base, mut style) = (RefCell::new(Vec::new()), None, String::new());
    let decode_value = |value: String| decode_character_references(&value, ReferenceContext::Attribute).into_owned();
    let settings = Settings::new()
        .with_strict(false)
        .append_element_content_handler(element!("base[href]", |element| {
            base = base.take().or_else(|| element.get_attribute("href").map(decode_value));
            Ok(())
        }))
        .append_element_content_handler(element!("link[rel~='stylesheet' i][href]", |link| {
            references.borrow_mut().extend(link.get_attribute("href").map(decode_value));
            Ok(())
        }))
        .append_element_content_handler(text!("style", |chunk| {
            style.push_str(chunk.as_str());
            if chunk.last_in_text_node() {
                references.borrow_mut().extend(find_import_targets(&std::mem::take(&mut style)));
            }
            Ok(())
        }));
    let mut scanner = HtmlRewriter::new(settings, |_: &[u8]| {});
    // The cascade reports any stylesheet that a failed scan omits as missing.
    let _ = scanner.write(html.as_bytes()).and_then(|()| scanner.end());

    let base = base.and_then(|base| url.join(&base).ok()).unwrap_or_else(|| url.clone());
    let references = references.into_inner().into_iter().filter(|reference| !reference.trim().is_empty());
    let stylesheet_urls = references.take(MAX_REFERENCES).filter_map(|reference| base.join(&reference).ok());
    StylesheetLinks {
        urls: stylesheet_urls.filter(|stylesheet_url| matches!(stylesheet_url.scheme(), "http" | "https")).collect(),
        is_quirks_mode: is_quirks_mode(html),
    }
}

/// Returns the unresolved targets of the `@import` rules in `css`.
pub(super) fn find_import_targets(css: &str) -> Vec<String> {
    let (mut parser, mut targets) = (Parser::new(css), Vec::new());
    while let Ok(token) = parser.next() {
        if matches!(token, Token::AtKeyword(name) if name.eq_ignore_ascii_case("import")) {
            targets.extend(parser.expect_url_or_string().map(|target| target.to_string()));
        }
    }
    targets
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_and_imports_resolve_against_the_base() {
        let page = r#"<base href=/v2/><base href=/no/><LINK REL="preload StyleSheet" href="a.css?x=1&amp;y=2">
            <link rel=icon href=no.ico><!-- <link rel=stylesheet href=no.css> --><link rel=stylesheet href=file:///no>
            <style>/* @import "no.css"; */ @IMPORT url(b.css) screen; @import '../c.css'; p { content: "@import 'no'" }</style>"#;
        let links = find_stylesheet_links(page, &"https://site.example/page".parse().unwrap());
        let paths: Vec<_> = links.urls.iter().map(|url| &url[url::Position::BeforePath..]).collect();
        assert_eq!(paths, ["/v2/a.css?x=1&y=2", "/v2/b.css", "/c.css"]);
    }

    #[test]
    fn references_and_doctypes_are_interpreted_as_by_the_parser() {
        let page = r#"<!DOCTYPE HTML PUBLIC "-//W3C//DTD HTML 3.2//EN"><link rel=stylesheet href="&#97.css?x&copy=1">"#;
        let links = find_stylesheet_links(page, &"https://site.example/".parse().unwrap());
        assert_eq!(links.urls[0].as_str(), "https://site.example/a.css?x&copy=1");
        assert!(links.is_quirks_mode);
    }
}
