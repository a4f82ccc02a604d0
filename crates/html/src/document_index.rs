//! Collects, in one DOM traversal, the data required before any element is styled.

use std::sync::LazyLock;

use clearwell_types::{EstimateCause, hash_name};
use html5ever::local_name;
use regex::Regex;

use crate::Map;
use crate::certainty::EffectScopes;
use crate::css::CssWideKeyword;
use crate::css::value::{self, ParseContext};
use crate::dom::{Dom, Element, Namespace, NodeData, NodeId};
use crate::frame::UNKNOWN_PAINTING;
use crate::name_index::NameIndex;
use crate::scripts;

/// Matches the React streaming calls that replace a placeholder with a streamed segment.
static REACT_SWAP_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"\$R([CRS])\("([^"]{1,64})", ?"([^"]{1,64})""#).expect("REACT_SWAP_PATTERN is a valid regex")
});

pub struct DocumentIndex {
    pub names: NameIndex,
    /// `(tree root, element)` for each `<style>` and stylesheet `<link>`, in tree order.
    pub stylesheets: Vec<(NodeId, NodeId)>,
    pub color_scheme_meta: Option<NodeId>,
    pub body: Option<NodeId>,
    pub title: Option<NodeId>,
    pub base: Option<NodeId>,
    pub autofocus_element: Option<NodeId>,
    /// `<meta>`, `<link>`, `<time>` and JSON-LD `<script>` elements.
    pub metadata_elements: Vec<NodeId>,
    /// Maps each child of a shadow host to its assigned slot. `assigned_nodes` is the inverse mapping.
    pub assigned_slots: Map<NodeId, NodeId>,
    pub assigned_nodes: Map<NodeId, Vec<NodeId>>,
    /// Radio buttons unchecked by a later checked button in the same group, sorted by ID.
    pub unchecked_radios: Vec<NodeId>,
    /// Maps each panel to the controls that reference it with `aria-controls`.
    pub panel_controls: Map<NodeId, Vec<NodeId>>,
    /// Maps each popover and dialog to the buttons that open it without a script.
    pub popover_controls: Map<NodeId, Vec<NodeId>>,
    /// The `<details open>` elements that are closed because an earlier member of their group is open.
    pub superseded_details: Vec<NodeId>,
    /// The `<iframe srcdoc>` elements.
    pub inline_frames: Vec<NodeId>,
    /// The SVG elements by `id` attribute, if an `<svg>` has text or a `clip-path` attribute.
    pub svg_targets: Map<Box<str>, NodeId>,
    /// The scopes of elements that an unsupported feature of another element affects.
    pub contextual_scopes: Map<NodeId, EffectScopes>,
    /// The causes from markup that affects the whole page even if it is not rendered.
    pub estimate_causes: Vec<EstimateCause>,
    /// Maps each placeholder to its streamed segment.
    pub streamed_segments: Map<NodeId, NodeId>,
    pub link_count: usize,
    /// Whether any element may take its direction from its text.
    pub has_automatic_direction: bool,
    /// Whether any element or attribute runs code.
    pub has_scripts: bool,
    pub has_noscript: bool,
}

/// References between elements, resolved after the traversal has indexed every element.
#[derive(Default)]
struct PendingReferences<'a> {
    ids: Vec<(&'a str, NodeId)>,
    controls: Vec<(&'a str, NodeId)>,
    popover_controls: Vec<(&'a str, NodeId)>,
    /// The IDs of the elements that SVG animations target with `href`.
    animated_ids: Vec<&'a str>,
    has_svg_references: bool,
    has_patch_templates: bool,
    /// Maps the `(tree root, name)` of each `<details>` group to its open member.
    open_details: Map<(NodeId, &'a str), NodeId>,
    scripts: Vec<NodeId>,
    checked_radios: Map<&'a str, NodeId>,
    pending_roots: Vec<NodeId>,
}

impl DocumentIndex {
    pub fn from_dom(dom: &Dom) -> Self {
        let mut document_index = Self {
            names: NameIndex::new(dom.get_node_count()),
            stylesheets: Vec::new(),
            color_scheme_meta: None,
            body: None,
            title: None,
            base: None,
            autofocus_element: None,
            metadata_elements: Vec::new(),
            assigned_slots: Map::default(),
            assigned_nodes: Map::default(),
            unchecked_radios: Vec::new(),
            panel_controls: Map::default(),
            streamed_segments: Map::default(),
            popover_controls: Map::default(),
            superseded_details: Vec::new(),
            inline_frames: Vec::new(),
            svg_targets: Map::default(),
            contextual_scopes: Map::default(),
            estimate_causes: Vec::new(),
            has_automatic_direction: false,
            link_count: 0,
            has_scripts: false,
            has_noscript: false,
        };
        let mut references =
            PendingReferences { pending_roots: vec![NodeId::DOCUMENT], ..PendingReferences::default() };
        let mut shadow_roots = Vec::new();
        while let Some(root) = references.pending_roots.pop() {
            for id in dom.iter_descendants(root) {
                if let Some(element) = dom.get_element(id) {
                    document_index.index_attributes(id, element, &mut references);
                    document_index.index_element(dom, root, id, element, &mut references);
                }
            }
            shadow_roots.extend(dom.get_shadow_host(root).map(|host| (host, root)));
        }
        if !shadow_roots.is_empty() {
            // An ID is local to its tree, so a reference could resolve to another element.
            references.has_svg_references = false;
            let slotless_roots = find_slotless_roots(dom);
            shadow_roots.retain(|(_, root)| !slotless_roots.contains(root));
            shadow_roots.into_iter().for_each(|(host, root)| document_index.assign_slots(dom, host, root));
        }
        if dom.has_approximate_structure {
            document_index.estimate_causes.push(EstimateCause::UnsupportedFeature);
        }
        if references.has_patch_templates {
            document_index.mark_patched_elements(dom);
        }
        document_index.unchecked_radios.sort_unstable();
        document_index.resolve_references(dom, references);
        document_index
    }

    fn index_attributes<'a>(&mut self, id: NodeId, element: &'a Element, references: &mut PendingReferences<'a>) {
        for attribute in &element.attributes {
            let value = &*attribute.value;
            match attribute.name.local {
                local_name!("class") => self.names.add_hashes(id, value.split_ascii_whitespace().map(hash_name)),
                local_name!("id") => {
                    self.names.add_hashes(id, std::iter::once(hash_name(value)));
                    references.ids.push((value, id));
                }
                local_name!("aria-controls") => {
                    references.controls.extend(value.split_ascii_whitespace().map(|panel| (panel, id)));
                }
                local_name!("autofocus") => self.autofocus_element = self.autofocus_element.or(Some(id)),
                local_name!("dir") => self.has_automatic_direction |= value.eq_ignore_ascii_case("auto"),
                local_name!("clip-path") => references.has_svg_references = true,
                local_name!("popovertarget") | local_name!("commandfor") => {
                    references.popover_controls.push((value, id))
                }
                ref name => self.has_scripts = self.has_scripts || scripts::is_event_handler(name, value),
            }
        }
    }

    fn index_element<'a>(
        &mut self,
        dom: &Dom,
        root: NodeId,
        id: NodeId,
        element: &'a Element,
        references: &mut PendingReferences<'a>,
    ) {
        references.pending_roots.extend(element.get_shadow_root());
        let set_first_element =
            |target: &mut Option<NodeId>| *target = target.or((root == NodeId::DOCUMENT).then_some(id));
        match element.name {
            _ if element.namespace == Namespace::MathMl => {}
            local_name!("style") => self.stylesheets.push((root, id)),
            local_name!("script") if scripts::is_executable_script(dom, id, element) => {
                self.has_scripts = true;
                references.scripts.push(id);
            }
            local_name!("text") | local_name!("foreignObject") => references.has_svg_references = true,
            _ if element.namespace == Namespace::Svg => {
                if is_named!(element.name, "set" | "animate" | "animateMotion" | "animateTransform") {
                    let urls =
                        element.attributes.iter().filter(|attribute| attribute.name.local == local_name!("href"));
                    references.animated_ids.extend(urls.map(|url| url.value.trim_ascii().trim_start_matches('#')));
                    self.contextual_scopes.extend(dom[id].parent.map(|parent| (parent, UNKNOWN_PAINTING)));
                }
            }
            local_name!("meta") if can_change_rendering(element) => {
                self.metadata_elements.push(id);
                self.estimate_causes.push(EstimateCause::UnsupportedFeature)
            }
            _ if is_named!(element.name, "iframe" | "frame" | "object" | "embed") => self.index_embedding(id, element),
            local_name!("template") => references.has_patch_templates |= element.has_attribute(&local_name!("for")),
            local_name!("col") | local_name!("colgroup") if element.has_attribute(&local_name!("width")) => {
                self.estimate_causes.push(EstimateCause::ApproximateLayout)
            }
            local_name!("bdi") => self.has_automatic_direction = true,
            local_name!("details") if element.has_attribute(&local_name!("open")) => {
                let group = element.get_attribute(&local_name!("name")).filter(|name| !name.is_empty());
                if let Some(group) = group {
                    let open_member = references.open_details.entry((root, group)).or_insert(id);
                    self.superseded_details.extend(replace_group_member(open_member, id, NodeId::min));
                }
            }
            local_name!("link") if element.has_attribute_token(&local_name!("rel"), "stylesheet") => {
                self.stylesheets.push((root, id))
            }
            local_name!("meta") if element.has_attribute_value(&local_name!("name"), "color-scheme") => {
                self.metadata_elements.extend((root == NodeId::DOCUMENT).then_some(id));
                if element.get_attribute(&local_name!("content")).is_some_and(is_valid_color_scheme) {
                    set_first_element(&mut self.color_scheme_meta);
                }
            }
            _ if root != NodeId::DOCUMENT && is_named!(element.name, "meta" | "link" | "time" | "script") => {}
            _ if is_named!(element.name, "meta" | "link" | "time") => self.metadata_elements.push(id),
            local_name!("script") if element.has_attribute_value(&local_name!("type"), "application/ld+json") => {
                self.metadata_elements.push(id)
            }
            local_name!("body") => set_first_element(&mut self.body),
            local_name!("title") => set_first_element(&mut self.title),
            local_name!("base") if element.has_attribute(&local_name!("href")) => set_first_element(&mut self.base),
            local_name!("a") => self.link_count += 1,
            local_name!("noscript") => self.has_noscript = true,
            local_name!("input")
                if element.has_attribute(&local_name!("checked"))
                    && element.has_attribute_value(&local_name!("type"), "radio") =>
            {
                let radio_group = element.get_attribute(&local_name!("name")).filter(|name| !name.is_empty());
                if let Some(radio_group) = radio_group {
                    let checked_member = references.checked_radios.entry(radio_group).or_insert(id);
                    self.unchecked_radios.extend(replace_group_member(checked_member, id, NodeId::max));
                }
            }
            _ => {}
        }
    }

    fn index_embedding(&mut self, id: NodeId, element: &Element) {
        let url = element.get_attribute(&local_name!("src")).or_else(|| element.get_attribute(&local_name!("data")));
        let scheme = url.and_then(|url| url::Url::parse(url).ok()).map(|url| url.scheme().to_owned());
        if let Some(source) = element.get_attribute(&local_name!("srcdoc"))
            && element.name == local_name!("iframe")
        {
            self.inline_frames.push(id);
            // A nested document is styled for the viewport and the root element of its page.
            self.estimate_causes.push(EstimateCause::EmbeddedContent);
            if ["@media", ":root"].iter().any(|syntax| source.contains(syntax)) {
                self.contextual_scopes.insert(id, EffectScopes::SUBTREE);
            }
        } else if scheme.as_deref() == Some("javascript") {
            self.has_scripts = true;
        } else if url.is_some_and(|url| !url.is_empty()) && !matches!(scheme.as_deref(), Some("about" | "data")) {
            // A document of the same origin can change the page with its scripts.
            self.estimate_causes.push(EstimateCause::EmbeddedContent);
        }
    }

    /// A `<template for>` replaces the nodes after a `<?start>` processing instruction, which is parsed as a comment.
    fn mark_patched_elements(&mut self, dom: &Dom) {
        self.estimate_causes.push(EstimateCause::UnsupportedFeature);
        for (_, node) in dom.iter_nodes() {
            if matches!(&node.data, NodeData::Comment(text) if text.starts_with("?start")) {
                self.contextual_scopes.extend(node.parent.map(|parent| (parent, EffectScopes::SUBTREE)));
            }
        }
    }

    fn assign_slots(&mut self, dom: &Dom, host: NodeId, root: NodeId) {
        let mut slots_by_name = Map::default();
        for id in dom.iter_descendants(root) {
            if let Some(slot) = dom.get_element(id).filter(|element| element.is_html_element(&local_name!("slot"))) {
                slots_by_name.entry(slot.get_attribute(&local_name!("name")).unwrap_or_default()).or_insert(id);
            }
        }
        for child in dom.iter_children(host).filter(|&child| !matches!(dom[child].data, NodeData::Comment(_))) {
            let name = dom.get_element(child).and_then(|element| element.get_attribute(&local_name!("slot")));
            if let Some(&slot) = slots_by_name.get(name.unwrap_or_default()) {
                self.assigned_slots.insert(child, slot);
                self.assigned_nodes.entry(slot).or_default().push(child);
            }
        }
    }

    fn resolve_references(&mut self, dom: &Dom, references: PendingReferences) {
        let has_segment_ids = references.ids.iter().any(|(id, _)| id.contains("S:"));
        if !(self.has_scripts && (has_segment_ids || !references.controls.is_empty()))
            && !references.has_svg_references
            && references.popover_controls.is_empty()
            && references.animated_ids.is_empty()
        {
            return;
        }
        let nodes_by_id: Map<_, _> = references.ids.into_iter().rev().collect();
        for (panel, control) in references.controls.into_iter().filter(|_| self.has_scripts) {
            if let Some(&panel) = nodes_by_id.get(panel) {
                self.panel_controls.entry(panel).or_default().push(control);
            }
        }
        for (target, control) in references.popover_controls {
            if let Some(&target) = nodes_by_id.get(target)
                && let (Some(button), Some(popover)) = (dom.get_element(control), dom.get_element(target))
                && can_open_popover(button, popover)
            {
                self.popover_controls.entry(target).or_default().push(control);
            }
        }
        for animated_id in references.animated_ids {
            self.estimate_causes.push(EstimateCause::UnsupportedFeature);
            self.contextual_scopes.extend(nodes_by_id.get(animated_id).map(|&target| (target, UNKNOWN_PAINTING)));
        }
        if references.has_svg_references {
            let is_target = |id| dom.get_element(id).is_some_and(|element| element.namespace == Namespace::Svg);
            let targets = nodes_by_id.iter().filter(|(_, id)| is_target(**id));
            self.svg_targets = targets.map(|(&name, &id)| (name.into(), id)).collect();
        }
        for script in references.scripts.into_iter().filter(|_| has_segment_ids) {
            for captures in REACT_SWAP_PATTERN.captures_iter(&dom.get_child_text(script)) {
                let (placeholder, segment) =
                    if &captures[1] == "S" { (&captures[3], &captures[2]) } else { (&captures[2], &captures[3]) };
                if let (Some(&placeholder), Some(&segment)) = (nodes_by_id.get(placeholder), nodes_by_id.get(segment))
                    && dom
                        .get_element(placeholder)
                        .is_some_and(|element| element.is_html_element(&local_name!("template")))
                {
                    self.streamed_segments.insert(placeholder, segment);
                }
            }
        }
    }
}

/// Sets `member` to the result of `select_member` for it and `candidate`, and returns the other node. IDs are in
/// insertion order, which differs from tree order after foster parenting.
fn replace_group_member(
    member: &mut NodeId,
    candidate: NodeId,
    select_member: fn(NodeId, NodeId) -> NodeId,
) -> Option<NodeId> {
    let previous_member = std::mem::replace(member, select_member(*member, candidate));
    [previous_member, candidate].into_iter().find(|id| id != member)
}

/// Whether the `<meta>` `element` navigates away from the page, or selects its style sheets.
fn can_change_rendering(element: &Element) -> bool {
    let Some(directive) = element.get_attribute(&local_name!("http-equiv")) else { return false };
    let content = element.get_attribute(&local_name!("content")).unwrap_or_default().to_ascii_lowercase();
    match &*directive.trim_ascii().to_ascii_lowercase() {
        // A delay without a URL reloads the same page.
        "refresh" => content.trim_ascii().parse::<u32>().ok().is_none_or(|seconds| seconds == 0),
        "default-style" => true,
        _ => false,
    }
}

fn is_valid_color_scheme(scheme: &str) -> bool {
    CssWideKeyword::from_text(scheme).is_some()
        || value::parse_entire_text(scheme, |input| value::text::parse_color_scheme(input, &ParseContext::default()))
            .is_ok()
}

/// Whether activating `button` opens `target`, the element that it references.
/// <https://html.spec.whatwg.org/multipage/popover.html#the-popover-target-attributes>
fn can_open_popover(button: &Element, target: &Element) -> bool {
    let has_command = |command| button.has_attribute_value(&local_name!("command"), command);
    let is_popover = target.has_attribute(&local_name!("popover"));
    if button.has_attribute(&local_name!("commandfor")) {
        button.is_html_element(&local_name!("button"))
            && (is_popover && (has_command("show-popover") || has_command("toggle-popover"))
                || target.is_html_element(&local_name!("dialog")) && has_command("show-modal"))
    } else {
        (button.is_html_element(&local_name!("button"))
            || button.is_html_element(&local_name!("input"))
                && button.has_attribute_value(&local_name!("type"), "button"))
            && is_popover
            && !button.has_attribute_value(&local_name!("popovertargetaction"), "hide")
    }
}

/// Returns the nested documents, and the shadow roots whose slots only a script assigns.
fn find_slotless_roots(dom: &Dom) -> foldhash::HashSet<NodeId> {
    // The `<template>` of a shadow root is detached, but remains in the arena.
    let elements = dom.iter_nodes().filter_map(|(id, _)| dom.get_element(id));
    let is_slotless_host = |element: &&Element| {
        element.name == local_name!("iframe")
            || element.has_attribute_value(&local_name!("shadowrootslotassignment"), "manual")
    };
    elements
        .filter(|element| element.fragment.is_some())
        .filter(is_slotless_host)
        .filter_map(|element| element.fragment)
        .collect()
}
