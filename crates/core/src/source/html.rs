//! Reads a web page, decoding it in its declared charset.

use clearwell_types::{EstimateCause, HtmlViewer, Markup, Text};
use encoding_rs::Encoding;
use lol_html::{HtmlRewriter, Settings, element};

use super::charset::{decode_content, has_ambiguous_page_encoding, parse_charset_parameter};
use crate::document::Document;
use crate::record::Item;

/// Browsers honor a `<meta>` anywhere in `<head>`. This limit allows for large inline styles before it.
const MAX_PRESCAN_BYTES: usize = 64 << 10;

pub(super) fn read_page(item: &Item) -> Document {
    let html = decode_content(item, find_meta_charset);
    // The tokenizer skips a second byte order mark, which puts a browser in quirks mode.
    let is_ambiguous = html.starts_with('\u{feff}') || has_ambiguous_page_encoding(item);
    let is_xml = is_xml_page(item.content_type.as_deref().unwrap_or_default(), &html);
    let mut document = Document::with_body(Text::new(html, Markup::Html(HtmlViewer::Browser)));
    if is_ambiguous {
        document.report.record_estimate(EstimateCause::GuessedContentType);
    }
    if is_xml {
        document.report.record_estimate(EstimateCause::UnsupportedFeature);
    }
    document
}

/// Whether a browser may parse `page` as XML, which yields a different tree than the HTML parser.
pub(super) fn is_xml_page(content_type: &str, page: &str) -> bool {
    let essence = content_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
    let has_xml_prefix = || ["<?xml", "<svg xmlns"].iter().any(|prefix| page.trim_start().starts_with(prefix));
    essence.ends_with("xml") || essence != "text/html" && has_xml_prefix()
}

/// Returns the encoding declared by the first `<meta>` in `page` that names one.
fn find_meta_charset(page: &[u8]) -> Option<&'static Encoding> {
    let mut encoding = None;
    let handler = element!("meta[charset], meta[http-equiv='content-type' i][content]", |meta| {
        encoding = match meta.get_attribute("charset") {
            Some(label) => Encoding::for_label(label.as_bytes()),
            None => meta.get_attribute("content").as_deref().and_then(parse_charset_parameter),
        };
        // A handler stops the scan by returning an error.
        encoding.map_or(Ok(()), |_| Err("found".into()))
    });
    let mut scanner = HtmlRewriter::new(Settings::new().append_element_content_handler(handler), |_: &[u8]| {});
    let _stopped_early = scanner.write(&page[..page.len().min(MAX_PRESCAN_BYTES)]);
    drop(scanner);
    // A page that could be scanned as ASCII is not UTF-16, regardless of its declaration.
    encoding.map(Encoding::output_encoding)
}
