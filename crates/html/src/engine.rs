//! The [`VisibilityEngine`] for HTML.

use clearwell_types::{ContentTree, EngineRequest, Label, TreeBuilder, VisibilityEngine};

use crate::error::HtmlError;
use crate::page::Page;
use crate::{hidden_content, lowering, metadata, select};

/// A page with scripts is labeled `NEEDS_SCRIPT` if it has fewer than `MIN_VISIBLE_BYTES` of visible text and more than
/// `MAX_HIDDEN_TO_VISIBLE_RATIO` times as much hidden text.
const MIN_VISIBLE_BYTES: usize = 1000;
const MAX_HIDDEN_TO_VISIBLE_RATIO: usize = 4;

/// Computes the visibility of UTF-8 HTML as Chromium would render it at a viewport width of 1280 pixels, without
/// running scripts or fetching anything.
#[derive(Clone, Copy, Debug, Default)]
pub struct HtmlEngine;

impl HtmlEngine {
    /// The media type for which the core registers this engine.
    pub const MEDIA_TYPE: &str = "text/html";
}

impl VisibilityEngine for HtmlEngine {
    type Options<'a> = EngineRequest<'a>;
    type Error = HtmlError;

    fn compute_visibility(&self, content: &[u8], options: &EngineRequest) -> Result<ContentTree, HtmlError> {
        let html = simdutf8::basic::from_utf8(content).map_err(|_| HtmlError::InvalidUtf8)?;
        let mut page = Page::from_html(html, true, options)?;
        // Measured before any `<noscript>` content replaces that of the page.
        let (has_scripts, visible_bytes) = (page.has_scripts, page.visible_bytes);
        let uses_noscript = has_scripts && visible_bytes == 0 && page.document_index.has_noscript && !options.is_strict;
        if uses_noscript {
            page = Page::from_html(html, false, options)?;
        }

        let mut builder =
            TreeBuilder::with_capacity(page.frames.entries.len() + page.hidden_segments.len(), html.len() / 2);
        lowering::lower_frames(&page, &mut builder);
        let hidden_bytes = hidden_content::report_hidden_content(&page, options.is_explaining, &mut builder);
        let is_mostly_hidden =
            visible_bytes < MIN_VISIBLE_BYTES && hidden_bytes > MAX_HIDDEN_TO_VISIBLE_RATIO * visible_bytes;
        if has_scripts && (visible_bytes == 0 || is_mostly_hidden) {
            builder.add_label(Label::NEEDS_SCRIPT);
        }
        // The parser moves the content of a `<noscript>` in `<head>` to `<body>`, where no region labels it.
        if uses_noscript && page.visible_bytes > 0 {
            builder.add_label(Label::SCRIPT_REVEALED);
            builder.add_estimate_cause(clearwell_types::EstimateCause::Script);
        }
        if page.has_missing_styles {
            builder.add_label(Label::STYLES_MISSING);
        }
        page.estimates.get_causes().into_iter().for_each(|cause| builder.add_estimate_cause(cause));
        for query in options.selector_queries {
            builder.add_selector_matches(query.clone(), select::evaluate_query(&page, query, options.budget)?);
        }
        builder.set_metadata(metadata::read_metadata(&page));
        Ok(builder.finish()?)
    }
}

#[cfg(test)]
mod tests {
    use clearwell_types::{
        AttributeName, Budget, HiddenCause, MAX_DEPTH, Projection, Role, SelectorMatches, SelectorQuery, Visibility,
    };

    use super::*;

    fn compute_tree(html: impl AsRef<[u8]>, selector_queries: &[SelectorQuery]) -> Result<ContentTree, HtmlError> {
        let budget = Budget::from_input_size(html.as_ref().len());
        HtmlEngine.compute_visibility(html.as_ref(), &EngineRequest { selector_queries, ..EngineRequest::new(&budget) })
    }

    fn find_text_node(tree: &ContentTree, text: &str) -> usize {
        tree.get_subtree_range(ContentTree::ROOT).find(|&id| tree.get_text(id) == text).unwrap()
    }

    #[test]
    fn nodes_have_roles_attributes_and_visibility() {
        let html = "<h2 id=a class='b c'>Menu</h2><p style='opacity:0'>pelican<details><summary>More</summary>Soup";
        let tree = compute_tree(html, &[]).unwrap();
        let text_id = find_text_node(&tree, "Menu");
        assert_eq!((tree[text_id - 1].role, tree[text_id].font_size), (Role::Heading { level: 2 }, 24.0));
        assert_eq!(
            tree.iter_attributes(text_id - 1).collect::<Vec<_>>(),
            [(AttributeName::Tag, "h2"), (AttributeName::Id, "a"), (AttributeName::Class, "b c")]
        );
        assert_eq!(
            ["Menu", "pelican", "Soup"].map(|text| tree[find_text_node(&tree, text)].visibility),
            [Visibility::Visible, Visibility::Hidden(HiddenCause::Transparent), Visibility::Collapsed]
        );
        assert_eq!(tree.compute_bounding_box(text_id - 1).map(|bounds| bounds.left), Some(8.0));
        assert_eq!(tree.iter_hidden_texts().map(|hidden_text| hidden_text.text).collect::<Vec<_>>(), ["pelican"]);
    }

    #[test]
    fn selector_queries_return_nodes_and_attribute_values() {
        let queries = [Projection::Nodes, Projection::AttributeValues { name: "LANG".into(), max_count: 1 }]
            .map(|projection| SelectorQuery { selector: "p.price".into(), projection });
        let tree = compute_tree("<p lang=de>1<p class=price lang=en>2", &queries).unwrap();
        assert_eq!(
            queries.each_ref().map(|query| tree.get_selector_matches(query).unwrap().clone()),
            [
                SelectorMatches::Nodes(vec![find_text_node(&tree, "2") - 1]),
                SelectorMatches::AttributeValues(vec!["en".into()])
            ]
        );
    }

    #[test]
    fn invalid_input_returns_error() {
        let query = SelectorQuery { selector: "p >".into(), projection: Projection::Nodes };
        assert_eq!(compute_tree("<p>", &[query]), Err(HtmlError::InvalidSelector));
        assert_eq!(compute_tree(b"<p>\xff", &[]), Err(HtmlError::InvalidUtf8));
        assert_eq!(compute_tree("<div>".repeat(2 * MAX_DEPTH), &[]), Err(HtmlError::TooDeep { limit: MAX_DEPTH }));
    }
}
