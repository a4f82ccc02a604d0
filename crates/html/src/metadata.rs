//! Reads the metadata that the markup declares.

use clearwell_types::Metadata;
use html5ever::local_name;
use url::Url;

use crate::dom::{Element, NodeId};
use crate::page::Page;

/// The names of `<meta>` elements that contain a publication date, most reliable first.
const DATE_META_NAMES: [&str; 5] = ["article:published_time", "datePublished", "date", "dc.date", "pubdate"];

pub fn read_metadata(page: &Page) -> Metadata {
    let meta_index = MetaIndex::from_page(page);
    let description = meta_index.get_content("og:description").or_else(|| meta_index.get_content("description"));
    let meta_dates = DATE_META_NAMES.into_iter().filter_map(|name| meta_index.get_content(name));
    let datetime =
        iter_metadata_elements(page).find_map(|(_, element)| element.get_attribute(&local_name!("datetime")));
    Metadata {
        title: read_title(page),
        description: description.map(str::to_owned),
        language: read_language(page).map(str::to_owned),
        date_candidates: meta_dates.chain(iter_json_ld_dates(page)).chain(datetime).map(str::to_owned).collect(),
        canonical_url: read_canonical_url(page),
        base_url: page.base_url.clone(),
        is_article: meta_index.get_content("og:type") == Some("article"),
    }
}

/// Each `property`, `name` and `itemprop` value with its element, in tree order.
struct MetaIndex<'a>(Vec<(&'a str, &'a Element)>);

impl<'a> MetaIndex<'a> {
    fn from_page(page: &'a Page) -> Self {
        let entries = iter_metadata_elements(page).flat_map(|(_, element)| {
            let attributes = element.attributes.iter();
            attributes
                .filter(|attribute| is_named!(attribute.name.local, "property" | "name" | "itemprop"))
                .map(move |attribute| (&*attribute.value, element))
        });
        Self(entries.collect())
    }

    /// Returns the `content` attribute of the first element called `name`.
    fn get_content(&self, name: &str) -> Option<&'a str> {
        let (_, element) = self.0.iter().find(|(element_name, _)| element_name.eq_ignore_ascii_case(name))?;
        element.get_attribute(&local_name!("content"))
    }
}

fn iter_metadata_elements(page: &Page) -> impl Iterator<Item = (NodeId, &Element)> {
    page.document_index.metadata_elements.iter().filter_map(|&id| Some((id, page.dom.get_element(id)?)))
}

fn read_title(page: &Page) -> Option<String> {
    let title = page.dom.get_child_text(page.document_index.title?);
    Some(title.split_ascii_whitespace().collect::<Vec<_>>().join(" "))
}

fn read_language(page: &Page) -> Option<&str> {
    let (_, root) = page.dom.iter_child_elements(NodeId::DOCUMENT).next()?;
    root.get_attribute(&local_name!("lang"))
}

fn read_canonical_url(page: &Page) -> Option<Url> {
    let (_, link) = iter_metadata_elements(page)
        .find(|(_, element)| element.has_attribute_token(&local_name!("rel"), "canonical"))?;
    Url::options().base_url(page.base_url.as_ref()).parse(link.get_attribute(&local_name!("href"))?).ok()
}

/// Iterates over the first `datePublished` string of each JSON-LD script, without parsing the JSON.
fn iter_json_ld_dates(page: &Page) -> impl Iterator<Item = &str> {
    let scripts = iter_metadata_elements(page).filter(|(_, element)| element.name == local_name!("script"));
    scripts.filter_map(|(id, _)| {
        let std::borrow::Cow::Borrowed(json) = page.dom.get_child_text(id) else { return None };
        // The value follows the third quote: two enclose the key, and one opens the string.
        json[memchr::memmem::find(json.as_bytes(), b"\"datePublished\"")?..].split('"').nth(3)
    })
}
