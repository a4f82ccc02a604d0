//! Resolves linked and imported style sheets against those that the caller supplied. Performs no network I/O.

use clearwell_types::Stylesheet;
use data_url::DataUrl;
use typed_arena::Arena;
use url::Url;

use crate::Map;

pub struct StylesheetLoader<'a> {
    sheets_by_url: Map<Url, &'a str>,
    positional_sheets: std::collections::VecDeque<&'a str>,
    base_url: Option<&'a Url>,
    text_arena: &'a Arena<u8>,
    /// Whether the page references a style sheet that was not supplied.
    pub has_missing_sheet: bool,
}

impl<'a> StylesheetLoader<'a> {
    pub fn new(supplied_sheets: &'a [Stylesheet], base_url: Option<&'a Url>, text_arena: &'a Arena<u8>) -> Self {
        let mut loader = Self {
            sheets_by_url: Map::default(),
            positional_sheets: Default::default(),
            base_url,
            text_arena,
            has_missing_sheet: false,
        };
        for sheet in supplied_sheets {
            match sheet {
                Stylesheet::InOrder(css) => loader.positional_sheets.push_back(css),
                Stylesheet::ByUrl { url, css } => {
                    loader.sheets_by_url.extend(resolve_url(url, base_url).map(|url| (url, &**css)))
                }
            }
        }
        loader
    }

    /// Returns the number of remaining style sheets that were supplied without a URL.
    pub fn count_positional_sheets(&self) -> usize {
        self.positional_sheets.len()
    }

    pub fn pop_positional_sheet(&mut self) -> Option<&'a str> {
        self.positional_sheets.pop_front()
    }

    /// Returns the text and URL of the style sheet at `href`, resolved against `base_url` or else the page's base URL.
    pub fn find_sheet(&self, href: &str, base_url: Option<&Url>) -> Option<(&'a str, Url)> {
        let url = resolve_url(href, base_url.or(self.base_url))?;
        let Ok(data_url) = DataUrl::process(href) else { return Some((self.sheets_by_url.get(&url)?, url)) };
        // A MIME type other than `text/css` applies only in quirks mode, and only UTF-8 is decoded, so any other
        // sheet counts as missing.
        let mime_type = data_url.mime_type();
        let is_utf8 = mime_type.get_parameter("charset").is_none_or(|charset| charset.eq_ignore_ascii_case("utf-8"));
        let (bytes, _) = data_url.decode_to_vec().ok().filter(|_| mime_type.matches("text", "css") && is_utf8)?;
        Some((self.text_arena.alloc_str(str::from_utf8(&bytes).ok()?), url))
    }

    pub fn load_sheet(&mut self, href: &str, base_url: Option<&Url>) -> Option<(&'a str, Url)> {
        let sheet = self.find_sheet(href, base_url);
        self.has_missing_sheet |= sheet.is_none();
        sheet
    }
}

/// Without a `base_url`, uses a placeholder base so that equal relative URLs still compare equal.
fn resolve_url(href: &str, base_url: Option<&Url>) -> Option<Url> {
    let mut url = base_url.map_or_else(|| Url::parse("file:///")?.join(href), |base_url| base_url.join(href)).ok()?;
    url.set_fragment(None);
    Some(url)
}
