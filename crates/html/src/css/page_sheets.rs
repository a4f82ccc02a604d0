//! Collects the style sheets that apply to a page, in document order.

use std::borrow::Cow;

use clearwell_types::{EstimateCause, Refusal, Stylesheet};
use html5ever::local_name;
use typed_arena::Arena;
use url::Url;

use super::element::MatchingTree;
use super::loader::StylesheetLoader;
use super::rules::RuleSet;
use super::selector::SelectorFeatures;
use super::sheet::StylesheetCompiler;
use super::sheet_policy::SheetPolicy;
use super::truth::Truth;
use super::value::{self, ParseContext};
use super::{condition, hints, mail_subset};
use crate::Map;
use crate::document_index::DocumentIndex;
use crate::dom::{Element, NodeId};
use crate::environment::{CssSupport, Environment};

/// Budget steps for the memory of an empty rule set. Each shadow root with a style sheet has its own.
const STEPS_PER_RULE_SET: usize = 4000;

/// The compiled style sheets of a page, and its document-wide presentational hints.
pub struct PageSheets<'a> {
    /// The rules of the document and of each shadow root.
    pub rules_by_root: Map<NodeId, RuleSet<'a>>,
    pub has_missing_sheet: bool,
    /// Whether the content security policy lets `style` attributes apply.
    pub style_attribute_applicability: Truth,
    /// Declarations for the root element from `<meta name="color-scheme">`.
    pub root_hint: &'static str,
    /// Declarations for links from `<body link>`.
    pub link_hint: Option<String>,
    pub environment: &'a Environment,
}

/// Compiles the embedded and linked style sheets of a page. `supplied_sheets` is `None` if linked style sheets are not
/// loaded.
pub fn compile_page_sheets<'a>(
    tree: &MatchingTree<'a>,
    document_index: &DocumentIndex,
    supplied_sheets: Option<&'a [Stylesheet]>,
    base_url: Option<&'a Url>,
    has_url_fragment: bool,
    environment: &'a Environment,
    text_arena: &'a Arena<u8>,
) -> Result<PageSheets<'a>, Refusal> {
    let dom = tree.dom;
    let mut loader = StylesheetLoader::new(supplied_sheets.unwrap_or_default(), base_url, text_arena);
    let elements = document_index.stylesheets.iter().filter_map(|&(root, id)| Some((root, id, dom.get_element(id)?)));
    let is_link = |element: &Element| element.name == local_name!("link");
    let link_count = elements.clone().filter(|(.., element)| is_link(element)).count();
    // The caller may either omit inapplicable style sheets, such as those for print, or supply one for every `<link>`.
    let has_sheet_per_link = loader.count_positional_sheets() >= link_count;

    let mut sheets_by_root: Map<NodeId, Vec<_>> = Map::default();
    // Supplied style sheets without a matching `<link>` go after the last link, or first if there is none, like a link
    // in `<head>`.
    let mut extra_sheet_index = 0;
    let (mut preferred_set, mut early_alternate_titles) = (None, Vec::new());
    let policy = SheetPolicy::from_document(tree, document_index);
    let applies_sheets =
        matches!(environment.css_support, CssSupport::Full | CssSupport::MailSubset | CssSupport::LegacyClient);
    for (root, id, element) in elements.filter(|_| applies_sheets) {
        let title =
            element.get_attribute(&local_name!("title")).filter(|title| !title.is_empty() && root == NodeId::DOCUMENT);
        let is_alternate = is_link(element) && element.has_attribute_token(&local_name!("rel"), "alternate");
        let is_sheet_enabled = is_sheet_enabled(element);
        preferred_set = preferred_set.or(title.filter(|_| is_sheet_enabled && !is_alternate));
        let is_in_selected_set = match title {
            None => Truth::Known(!is_alternate),
            Some(_) if policy.has_default_style => Truth::Unknown { assumed: title == preferred_set },
            Some(_) if preferred_set.is_none() && is_sheet_enabled => {
                // A later sheet can make this title the preferred one.
                early_alternate_titles.push(title);
                Truth::FALSE
            }
            Some(_) => Truth::Known(title == preferred_set),
        };
        let media = element.get_attribute(&local_name!("media")).unwrap_or_default();
        let is_in_head = || {
            let parent = dom[id].parent.and_then(|parent| dom.get_element(parent));
            parent.is_some_and(|parent| parent.is_html_element(&local_name!("head")))
        };
        let is_dropped = environment.should_drop_css(|| is_in_head() && mail_subset::is_subset_media_query(media));
        let applicability = Truth::Known(is_sheet_enabled && !is_dropped)
            .and(is_in_selected_set)
            .and(condition::evaluate_media_query_list(media, environment))
            .and(policy.evaluate_sheet_element(element));
        let is_applicable = applicability != Truth::FALSE;
        // A browser ignores a sheet that does not have the given hash.
        if is_applicable
            && is_link(element)
            && (supplied_sheets.is_none() || element.has_attribute(&local_name!("integrity")))
        {
            tree.estimates.add_cause(EstimateCause::MissingStylesheet);
        }
        let sheet = if !is_link(element) {
            Some((allocate_css(dom.get_child_text(id), text_arena), None))
        } else if supplied_sheets.is_some() && (is_applicable || has_sheet_per_link) {
            let href = element.get_attribute(&local_name!("href")).unwrap_or_default();
            let sheet = loader
                .find_sheet(href, None)
                .map(|(css, url)| (css, Some(url)))
                .or_else(|| Some((loader.pop_positional_sheet()?, None)));
            loader.has_missing_sheet |= sheet.is_none() && is_applicable;
            sheet
        } else {
            None
        };
        sheet.iter().for_each(|(css, _)| environment.record_nested_queries(media, css));
        let sheets = sheets_by_root.entry(root).or_default();
        sheets.extend(
            sheet.filter(|_| is_applicable).map(|(css, url)| (css, url, dom[id].parent.unwrap_or(root), applicability)),
        );
        if is_link(element) && root == NodeId::DOCUMENT {
            extra_sheet_index = sheets.len();
        }
    }
    let extra_sheets =
        std::iter::from_fn(|| loader.pop_positional_sheet()).map(|css| (css, None, NodeId::DOCUMENT, Truth::TRUE));
    sheets_by_root.entry(NodeId::DOCUMENT).or_default().splice(extra_sheet_index..extra_sheet_index, extra_sheets);

    let mut rules_by_root = Map::default();
    for (root, sheets) in sheets_by_root {
        tree.budget.consume_steps(STEPS_PER_RULE_SET)?;
        let mut compiler =
            StylesheetCompiler::new(tree.names, &mut loader, dom.is_quirks_mode, environment, tree.budget);
        sheets.into_iter().try_for_each(|(css, url, owner, applicability)| {
            compiler.add_sheet(css, url.as_ref(), owner, applicability)
        })?;
        let rules = compiler.into_rule_set();
        let uses_target = rules.selector_features.contains(SelectorFeatures::URL_FRAGMENT)
            && (has_url_fragment || policy.has_refresh);
        let uses_host_context =
            rules.selector_features.contains(SelectorFeatures::HOST_CONTEXT) && root != NodeId::DOCUMENT;
        if rules.has_unsupported_rule || uses_target || uses_host_context {
            tree.estimates.add_cause(EstimateCause::UnsupportedFeature);
        }
        rules_by_root.insert(root, rules);
    }
    if loader.has_missing_sheet || early_alternate_titles.contains(&preferred_set) {
        tree.estimates.add_cause(EstimateCause::MissingStylesheet);
    }
    if policy.restricts_sheets() || policy.restricts_images {
        tree.estimates.add_cause(EstimateCause::UnsupportedFeature);
    }
    let is_dark_scheme = |scheme: &str| {
        let context = ParseContext::default().with_device(environment.device);
        let result = value::parse_entire_text(scheme, |input| value::text::parse_color_scheme(input, &context));
        environment.add_dependencies(context.get_dependencies());
        result == Ok(true)
    };
    let scheme =
        document_index.color_scheme_meta.and_then(|id| dom.get_element(id)?.get_attribute(&local_name!("content")));
    let link_color = document_index
        .body
        .and_then(|id| dom.get_element(id)?.get_attribute(&local_name!("link")))
        .and_then(hints::parse_legacy_color);
    Ok(PageSheets {
        environment,
        rules_by_root,
        has_missing_sheet: loader.has_missing_sheet && supplied_sheets.is_some(),
        style_attribute_applicability: policy.evaluate_style_attributes(),
        root_hint: if scheme.is_some_and(is_dark_scheme) { "color-scheme:dark;" } else { "" },
        link_hint: link_color.map(|color| format!("color:{color};")),
    })
}

fn allocate_css<'a>(css: Cow<'a, str>, text_arena: &'a Arena<u8>) -> &'a str {
    match css {
        Cow::Borrowed(css) => css,
        Cow::Owned(css) => text_arena.alloc_str(&css),
    }
}

fn is_sheet_enabled(element: &Element) -> bool {
    let is_link = element.name == local_name!("link");
    let mime_type = element.get_attribute(&local_name!("type")).unwrap_or_default();
    // Only `<link>` allows parameters and white space in its type.
    let mime_type = if is_link { mime_type.split(';').next().unwrap_or_default().trim_ascii() } else { mime_type };
    (mime_type.is_empty() || mime_type.eq_ignore_ascii_case("text/css"))
        && !(is_link && element.has_attribute(&local_name!("disabled")))
}
