//! Reads RSS, Atom and JSON Feed, producing one document per entry.

mod xml;

use clearwell_html::{Tag, contains_html, decode_terminated_references};
use clearwell_types::{EstimateCause, HtmlViewer, Markup, Refusal, SpanRole, Text, parse_date, resolve_link};
use encoding_rs::Encoding;
use url::Url;
use xml::{Element, Tokenizer, decode_attribute, get_local_name};

use super::decode_content;
use super::entry::{self, Attachment, MAX_DISPLAYED_FIELD_BYTES};
use super::json::{self, Json};
use crate::document::{Document, Field};
use crate::record::Item;

const UNKNOWN_FORMAT: Refusal = Refusal::Malformed { expected: "an RSS, Atom or JSON feed" };
const HTML_MARKUP: Markup = Markup::Html(HtmlViewer::Reader);
/// The base URL is joined to every entry's links, so a long one would amplify the output.
const MAX_BASE_URL_BYTES: usize = 512;
/// An XML declaration has at most three short attributes.
const MAX_DECLARATION_BYTES: usize = 256;

pub(super) fn read_entries(item: &Item) -> Result<Vec<Document>, Refusal> {
    let text = decode_content(item, find_xml_encoding);
    match text.trim_start().as_bytes().first() {
        None => Ok(Vec::new()),
        Some(b'{') => read_json_feed(&text, item.parse_url()),
        Some(_) => read_xml_feed(&text, item.parse_url()),
    }
}

fn find_xml_encoding(feed: &[u8]) -> Option<&'static Encoding> {
    let prefix = String::from_utf8_lossy(&feed[..feed.len().min(MAX_DECLARATION_BYTES)]).replacen("<?xml", "<xml", 1);
    let declaration = Tag::parse(prefix.trim_start()).filter(|tag| tag.has_name("xml"))?;
    // A declaration that could be read as ASCII is not UTF-16, regardless of its `encoding`.
    Encoding::for_label_no_replacement(declaration.get_raw_attribute("encoding").as_bytes())
        .map(Encoding::output_encoding)
}

fn resolve_base_url(base_url: Option<&Url>, reference: &str) -> Option<Url> {
    let is_valid_reference = !reference.is_empty() && reference.len() <= MAX_BASE_URL_BYTES;
    let resolved_url =
        is_valid_reference.then(|| Url::options().base_url(base_url).parse(reference.trim()).ok()).flatten();
    resolved_url
        .filter(|url| url.scheme().starts_with("http") && url.as_str().len() <= MAX_BASE_URL_BYTES)
        .or_else(|| base_url.cloned())
}

fn read_xml_feed(text: &str, mut base_url: Option<Url>) -> Result<Vec<Document>, Refusal> {
    let mut tokens = Tokenizer(text);
    let mut documents = Vec::new();
    let mut is_feed = false;
    while let Some(tag) = tokens.next_start_tag() {
        match get_local_name(tag.name).to_ascii_lowercase().as_str() {
            "rss" | "feed" | "rdf" | "channel" => {
                is_feed = true;
                base_url = resolve_base_url(base_url.as_ref(), &decode_attribute(tag, "xml:base"));
            }
            // Atom allows a document whose root is a single entry.
            name @ ("item" | "entry") if is_feed || name == "entry" => {
                is_feed = true;
                entry::push_entry(&mut documents, FeedEntry::from_xml(tokens.read_element(tag), base_url.as_ref()))?;
            }
            "html" if !is_feed => break,
            // Feed-level text is not part of any record, and may contain markup that resembles an entry.
            "description" | "subtitle" | "title" => drop(tokens.read_element(tag)),
            _ => {}
        }
    }
    if is_feed { Ok(documents) } else { Err(UNKNOWN_FORMAT) }
}

fn read_json_feed(text: &str, base_url: Option<Url>) -> Result<Vec<Document>, Refusal> {
    let mut documents = Vec::new();
    for feed in json::parse_values::<Json>(&json::replace_lone_surrogates(text))? {
        if !feed["items"].is_array() {
            return Err(UNKNOWN_FORMAT);
        }
        let base_url = resolve_base_url(base_url.as_ref(), feed["feed_url"].as_str());
        feed["items"]
            .as_array()
            .iter()
            .try_for_each(|item| entry::push_entry(&mut documents, FeedEntry::from_json(item, base_url.as_ref())))?;
    }
    Ok(documents)
}

/// A feed entry, independent of the feed format.
#[derive(Default)]
struct FeedEntry {
    document: Document,
    id: String,
    title: Text,
    url: String,
    authors: Vec<String>,
    published_date: String,
    updated_date: String,
    categories: Vec<String>,
    /// Candidate bodies with their ranks. A feed reader displays the first with the lowest rank.
    bodies: Vec<(u8, Text)>,
    /// The lowest rank of a body that some readers ignore or parse differently.
    min_nonstandard_rank: Option<u8>,
    is_atom: bool,
    attachments: Vec<Field>,
    base_url: Option<Url>,
}

impl FeedEntry {
    fn from_xml(element: Element, base_url: Option<&Url>) -> Document {
        let mut entry = Self {
            base_url: resolve_base_url(base_url, &decode_attribute(element.tag, "xml:base")),
            is_atom: get_local_name(element.tag.name) == "entry",
            ..Self::default()
        };
        for child in element.iter_children() {
            match child.tag.has_name("media:group") {
                true => child
                    .iter_children()
                    .filter(|media| media.tag.name.starts_with("media:"))
                    .for_each(|media| entry.read_element(media)),
                false => entry.read_element(child),
            }
        }
        entry.into_document()
    }

    fn read_element(&mut self, element: Element) {
        let Element { tag, .. } = element;
        let name = tag.name.to_ascii_lowercase();
        match name.strip_prefix("atom:").or(name.strip_prefix("a10:")).unwrap_or(&name) {
            "title" | "dc:title" | "media:title" if self.title.trim().is_empty() => {
                self.title = self.read_text_construct(element, true)
            }
            "content" | "content:encoded" | "xhtml:body" => self.add_body(0, element),
            "description" | "summary" => self.add_body(1, element),
            "dc:description" | "media:description" | "itunes:summary" => self.add_body(2, element),
            "guid" | "id" => self.id = self.extract_text(element),
            "pubdate" | "published" | "issued" | "dc:date" => self.published_date = self.extract_text(element),
            "updated" | "modified" => self.updated_date = self.extract_text(element),
            "author" | "dc:creator" => {
                let name = element.iter_children().find(|child| get_local_name(child.tag.name) == "name");
                let name = self.extract_text(name.unwrap_or(element));
                self.authors.push(name);
            }
            "category" | "dc:subject" => {
                let names =
                    [decode_attribute(tag, "label"), decode_attribute(tag, "term"), self.extract_text(element).into()];
                self.categories.extend(names.into_iter().find(|name| !name.is_empty()).map(String::from));
            }
            "enclosure" => self.add_attachment(
                &decode_attribute(tag, "url"),
                &decode_attribute(tag, "type"),
                decode_attribute(tag, "length").parse().ok(),
            ),
            "link" => match (&*decode_attribute(tag, "rel"), decode_attribute(tag, "href")) {
                ("enclosure", target) => self.add_attachment(
                    &target,
                    &decode_attribute(tag, "type"),
                    decode_attribute(tag, "length").parse().ok(),
                ),
                ("" | "alternate", target) if self.url.is_empty() => {
                    self.url = if target.is_empty() { self.extract_text(element) } else { target.into() };
                }
                _ => {}
            },
            _ => {}
        }
    }

    fn extract_text(&mut self, element: Element) -> String {
        element.extract_text(&mut |comment| self.document.report_hidden_text("comment", comment))
    }

    /// Reads a title or body in its declared markup. RSS declares none, and feed readers treat a body as HTML.
    /// <https://www.rfc-editor.org/rfc/rfc4287#section-3.1>
    fn read_text_construct(&mut self, element: Element, is_title: bool) -> Text {
        let declared_type = decode_attribute(element.tag, "type");
        if declared_type.contains("xhtml") && decode_attribute(element.tag, "mode") != "escaped"
            || element.tag.has_name("xhtml:body")
        {
            return Text::new(
                element.convert_xhtml_to_html(&mut |comment| self.document.report_hidden_text("comment", comment)),
                HTML_MARKUP,
            );
        }
        let text = self.extract_text(element);
        let is_plain_text = matches!(&*declared_type, "text" | "plain" | "text/plain");
        // Feed readers differ on a body that is declared as text but contains HTML, so content that the HTML would hide
        // is removed.
        let can_be_html = declared_type.contains("html") || !is_plain_text && !is_title;
        if can_be_html && text.contains('<') || contains_html(&text) {
            Text::new(text, HTML_MARKUP)
        } else if is_plain_text {
            Text::from_plain(text.trim())
        } else {
            Text::from_plain(decode_terminated_references(text.trim()))
        }
    }

    fn add_body(&mut self, rank: u8, element: Element) {
        self.base_url = resolve_base_url(self.base_url.as_ref(), &decode_attribute(element.tag, "xml:base"));
        let body = self.read_text_construct(element, false);
        if !body.trim_start().is_empty() && !self.is_standard_body(element.tag) {
            self.min_nonstandard_rank = Some(self.min_nonstandard_rank.map_or(rank, |min_rank| min_rank.min(rank)));
        }
        self.bodies.push((rank, body));
    }

    /// Whether the entry's format defines the element that `tag` starts as an inline body of its declared type.
    fn is_standard_body(&self, tag: Tag) -> bool {
        let declared_type = decode_attribute(tag, "type");
        match tag.name {
            "content" | "summary" | "atom:content" | "atom:summary" => {
                self.is_atom
                    && tag.get_raw_attribute("src").is_empty()
                    && matches!(&*declared_type, "" | "text" | "html" | "xhtml" | "text/plain" | "text/html")
            }
            "description" | "content:encoded" => {
                !self.is_atom
                    && matches!(&*declared_type, "" | "html" | "text/html")
                    && matches!(tag.get_raw_attribute("xmlns:content"), "" | "http://purl.org/rss/1.0/modules/content/")
            }
            name => matches!(name, "dc:description" | "media:description" | "itunes:summary"),
        }
    }

    fn add_attachment(&mut self, target: &str, media_type: &str, byte_count: Option<i64>) {
        // Image URLs are never output, because displaying an image sends a request.
        let url = resolve_link(target, self.base_url.as_ref())
            .filter(|_| !media_type.to_ascii_lowercase().starts_with("image"));
        // Readers do not display the type, so it must be too short for a sentence.
        let media_type =
            media_type.split(';').next().filter(|essence| is_short_media_type(essence)).unwrap_or_default();
        self.attachments.push(Attachment { name: "", media_type, byte_count, url }.into());
    }

    fn from_json(item: &Json, base_url: Option<&Url>) -> Document {
        let authors = item["authors"].as_array().iter().chain([&item["author"]]);
        let get_plain_text = |name: &str| Text::from_plain(item[name].as_str());
        let mut entry = Self {
            id: item["id"].to_id_string().into(),
            title: parse_inline_text(item["title"].as_str()),
            url: item.get_first_set(&["url", "external_url"]).as_str().into(),
            authors: authors.map(|author| author["name"].as_str().into()).collect(),
            published_date: item["date_published"].as_str().into(),
            updated_date: item["date_modified"].as_str().into(),
            categories: item["tags"].as_array().iter().map(|tag| tag.as_str().to_owned()).collect(),
            bodies: vec![
                (0, Text::new(item["content_html"].as_str(), HTML_MARKUP)),
                (1, get_plain_text("content_text")),
                (2, get_plain_text("summary")),
            ],
            base_url: base_url.cloned(),
            ..Self::default()
        };
        for file in item["attachments"].as_array() {
            entry.add_attachment(file["url"].as_str(), file["mime_type"].as_str(), file["size_in_bytes"].as_integer());
        }
        entry.into_document()
    }

    fn into_document(mut self) -> Document {
        let document = &mut self.document;
        if self.url.trim().is_empty() && self.id.trim_start().starts_with("http") {
            self.url.clone_from(&self.id);
        }
        self.bodies.retain(|(_, body)| !body.trim_start().is_empty());
        self.bodies.sort_by_key(|(rank, _)| *rank);
        if let [(rank, body), other_bodies @ ..] = &self.bodies[..]
            && (self.min_nonstandard_rank == Some(*rank)
                || other_bodies.iter().any(|(other_rank, other_body)| other_rank == rank && **other_body != **body))
        {
            document.report.record_estimate(EstimateCause::Viewer);
        }
        let mut bodies = self.bodies.into_iter().map(|(_, body)| body);
        if let Some(body) = bodies.next() {
            let has_links = body.markup == HTML_MARKUP && body.contains("href");
            let base_url =
                has_links.then(|| self.base_url.clone().or_else(|| resolve_base_url(None, &self.url))).flatten();
            document.add_part(match base_url {
                Some(base_url) => Text::new(
                    format!(
                        "<base href=\"{}\">{}",
                        html_escape::encode_double_quoted_attribute(base_url.as_str()),
                        &*body
                    ),
                    HTML_MARKUP,
                ),
                None => body,
            });
        }
        let unused_bodies: Vec<_> = bodies.map(Text::into_string).collect();
        document.report_unused_alternative("unused-alternative", &unused_bodies.join("\n\n"), 0);

        if !self.title.trim().is_empty() {
            document.set_field("title", self.title.with_display_limit(MAX_DISPLAYED_FIELD_BYTES));
        }
        document.add_url(&self.url, self.base_url.as_ref());
        self.authors.retain(|author| !author.trim().is_empty());
        self.authors.dedup();
        if !self.authors.is_empty() {
            let authors = parse_inline_text(&self.authors.join(", "));
            document.set_field("author", authors.with_display_limit(MAX_DISPLAYED_FIELD_BYTES));
        }
        document.set_date(parse_date(&self.published_date).or_else(|| parse_date(&self.updated_date)));
        document.add_date_field();
        document.add_list("categories", self.categories.iter().map(|name| parse_category(name)));
        document.add_attachments(self.attachments);
        // The record key also hashes the content, which identifies an entry without an id.
        document.identity = Some(self.id.trim().to_owned());
        self.document
    }
}

/// Wraps a short `text` that should be plain. It is treated as HTML if it contains any, as in feed readers.
fn parse_inline_text(text: &str) -> Text {
    Text::new(text.trim(), if contains_html(text) { HTML_MARKUP } else { Markup::Plain })
}

/// Returns the text of a category up to its first tag. Most readers do not display categories.
fn parse_category(name: &str) -> Text {
    let name = if contains_html(name) { name.split('<').next().unwrap_or_default() } else { name };
    Text::from_plain(html_escape::decode_html_entities(name.trim())).with_role(SpanRole::Metadata)
}

/// Returns whether `media_type` has a registered top-level type and a subtype of at most a few words.
fn is_short_media_type(media_type: &str) -> bool {
    const MAX_SUBTYPE_BYTES: usize = 24;
    media_type.trim().to_ascii_lowercase().split_once('/').is_some_and(|(top_level_type, subtype)| {
        matches!(top_level_type, "application" | "audio" | "image" | "text" | "video")
            && subtype.len() <= MAX_SUBTYPE_BYTES
            && !subtype.contains(char::is_whitespace)
    })
}
