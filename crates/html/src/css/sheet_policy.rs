//! The `<meta http-equiv>` directives that decide which style sheets and `style` attributes apply.

use html5ever::local_name;

use super::element::MatchingTree;
use super::truth::Truth;
use crate::document_index::DocumentIndex;
use crate::dom::Element;

/// Later policies are not read. Their presence makes every style unknown.
const MAX_POLICY_BYTES: usize = 1 << 16;

#[derive(Default)]
pub struct SheetPolicy {
    pub has_default_style: bool,
    /// Whether the page may navigate to one of its own fragments.
    pub has_refresh: bool,
    /// The source list that governs sheets, for each content security policy that has one.
    sheet_sources: Vec<String>,
    blocks_style_attributes: bool,
    /// Whether a policy could block an image, including a `data:` URL.
    pub restricts_images: bool,
    is_truncated: bool,
}

impl SheetPolicy {
    pub fn from_document(tree: &MatchingTree, document_index: &DocumentIndex) -> Self {
        let (dom, mut policy, mut byte_count) = (tree.dom, Self::default(), 0);
        for &id in &document_index.metadata_elements {
            let Some(meta) = dom.get_element(id) else { continue };
            let Some(name) = meta.get_attribute(&local_name!("http-equiv")) else { continue };
            let content = meta.get_attribute(&local_name!("content")).unwrap_or_default();
            policy.has_default_style |= name.eq_ignore_ascii_case("default-style");
            policy.has_refresh |= name.eq_ignore_ascii_case("refresh") && content.contains('#');
            let is_in_head = || {
                dom.iter_ancestors(id).any(|ancestor| {
                    dom.get_element(ancestor).is_some_and(|element| element.is_html_element(&local_name!("head")))
                })
            };
            if name.eq_ignore_ascii_case("content-security-policy") && is_in_head() {
                byte_count += content.len();
                policy.is_truncated = byte_count > MAX_POLICY_BYTES;
                content
                    .split(',')
                    .filter(|_| byte_count <= MAX_POLICY_BYTES)
                    .for_each(|text| policy.add_security_policy(text));
            }
        }
        tree.budget.deduct_steps(
            policy.sheet_sources.iter().map(String::len).sum::<usize>() * document_index.stylesheets.len(),
        );
        policy
    }

    /// <https://w3c.github.io/webappsec-csp/#directive-fallback-list>
    fn add_security_policy(&mut self, text: &str) {
        let find_directive = |expected_name: &str| {
            text.split(';').find(|directive| {
                directive.split_ascii_whitespace().next().is_some_and(|name| name.eq_ignore_ascii_case(expected_name))
            })
        };
        let find_sources = |name: &str| [name, "style-src", "default-src"].into_iter().find_map(find_directive);
        self.sheet_sources.extend(find_sources("style-src-elem").map(str::to_owned));
        self.restricts_images |= ["img-src", "default-src"].into_iter().find_map(find_directive).is_some();
        self.blocks_style_attributes |=
            find_sources("style-src-attr").is_some_and(|sources| !allows_all_inline(sources));
    }

    /// Returns whether a policy could block a linked, imported or embedded sheet. URLs and hashes are not compared.
    pub fn restricts_sheets(&self) -> bool {
        !self.sheet_sources.is_empty()
    }

    pub fn evaluate_style_attributes(&self) -> Truth {
        if self.blocks_style_attributes || self.is_truncated { Truth::LIKELY } else { Truth::TRUE }
    }

    /// Returns whether the policies allow a `<style>` or `<link>` element. A policy does not affect earlier elements,
    /// so a blocked one is unknown rather than ignored.
    pub fn evaluate_sheet_element(&self, element: &Element) -> Truth {
        let may_allow_element = |sources: &String| {
            let has_nonce = element
                .get_attribute(&local_name!("nonce"))
                .is_some_and(|nonce| sources.contains(&format!("'nonce-{nonce}'")));
            has_nonce
                || match element.name {
                    local_name!("link") => !sources.contains("'none'"),
                    _ => allows_all_inline(sources) || sources.contains("'sha"),
                }
        };
        if !self.is_truncated && self.sheet_sources.iter().all(may_allow_element) { Truth::TRUE } else { Truth::LIKELY }
    }
}

/// A nonce or a hash disables `'unsafe-inline'`.
fn allows_all_inline(sources: &str) -> bool {
    let sources = sources.to_ascii_lowercase();
    sources.split_ascii_whitespace().any(|source| source == "'unsafe-inline'")
        && !sources.contains("'nonce-")
        && !sources.contains("'sha")
}
