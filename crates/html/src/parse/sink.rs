//! A `TreeSink` that builds the DOM arena and charges the tree builder's work to the budget.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};

use clearwell_types::{Budget, MAX_ATTRIBUTES, MAX_DEPTH, MAX_NODES, Refusal};
use html5ever::interface::{ElementFlags, NodeOrText, QuirksMode, TreeSink};
use html5ever::tendril::StrTendril;
use html5ever::{Attribute, ExpandedName, LocalName, QualName, local_name, ns};

use crate::Map;
use crate::attribute_arena::AttributeArena;
use crate::dom::{Dom, Element, Namespace, NodeData, NodeId, is_custom_element_name};

/// Few pages have more than one node per this many source bytes, so the arena is rarely reallocated. Unused capacity is
/// never written.
const BYTES_PER_NODE: usize = 12;
/// The corresponding ratio for attributes.
const BYTES_PER_ATTRIBUTE: usize = 32;
/// Extra capacity for nodes that have no source text, such as the document and an implied `<html>`.
const IMPLIED_NODE_COUNT: usize = 8;

/// Budget cost of copying and sorting one enclosing formatting element or attribute.
const STEPS_PER_FORMATTING_ENTRY: usize = 8;
/// Budget cost of storing one attribute. Reconstructing the active formatting elements copies their attributes, so a
/// small input could otherwise allocate a large amount of memory.
const STEPS_PER_ATTRIBUTE: usize = 20;
/// Budget cost of moving one node, which the adoption agency algorithm can do repeatedly.
const STEPS_PER_REPARENTED_NODE: usize = 4;

/// A node ID with a cached element name, which is the tree builder's most frequent query.
#[derive(Clone)]
pub struct NodeHandle {
    id: NodeId,
    name: LocalName,
    namespace: html5ever::Namespace,
}

impl From<NodeId> for NodeHandle {
    fn from(id: NodeId) -> Self {
        Self { id, name: local_name!(""), namespace: ns!() }
    }
}

/// Totals over a node's ancestors at insertion time.
#[derive(Clone, Copy, Default)]
struct NestingInfo {
    depth: u16,
    /// Count of enclosing formatting elements and their attributes, which the tree builder copies and sorts for each
    /// new formatting element.
    formatting_cost: u16,
}

pub struct DomSink<'a> {
    dom: RefCell<Dom>,
    attribute_arena: RefCell<AttributeArena>,
    /// The complete attributes of each `<html>` or `<body>` element whose start tag is repeated.
    merged_attributes: RefCell<Map<NodeId, Vec<Attribute>>>,
    /// An emptied vector, which the tokenizer reuses for the attributes of the next tag.
    pub attribute_buffer: Cell<Vec<Attribute>>,
    nesting_by_node: RefCell<Vec<NestingInfo>>,
    refusal: Cell<Option<Refusal>>,
    has_document_mode: Cell<bool>,
    budget: &'a Budget,
}

impl<'a> DomSink<'a> {
    pub fn new(source_bytes: usize, budget: &'a Budget) -> Self {
        let capacity = (source_bytes / BYTES_PER_NODE + IMPLIED_NODE_COUNT).min(MAX_NODES);
        let mut nesting_by_node = Vec::with_capacity(capacity);
        nesting_by_node.push(NestingInfo::default());
        Self {
            dom: Dom::with_capacity(capacity).into(),
            attribute_arena: AttributeArena::with_capacity(source_bytes / BYTES_PER_ATTRIBUTE).into(),
            merged_attributes: RefCell::default(),
            attribute_buffer: Cell::default(),
            nesting_by_node: nesting_by_node.into(),
            refusal: Cell::new(None),
            has_document_mode: Cell::new(false),
            budget,
        }
    }

    #[inline]
    pub fn check_limits(&self) -> Result<(), Refusal> {
        self.refusal.get().map_or_else(|| self.budget.check_remaining_steps(), Err)
    }

    /// Whether the tree builder has selected quirks, limited-quirks or no-quirks mode.
    pub fn has_document_mode(&self) -> bool {
        self.has_document_mode.get()
    }

    pub fn into_dom(self) -> Dom {
        let (mut dom, mut attribute_arena) = (self.dom.into_inner(), self.attribute_arena.into_inner());
        for (id, mut attributes) in self.merged_attributes.into_inner() {
            if let Some(element) = dom.get_element_mut(id) {
                element.attributes = attribute_arena.allocate_list(&mut attributes);
            }
        }
        attribute_arena.freeze_lists();
        dom
    }

    // Inlined, so that `data` is constructed in the arena instead of being copied there.
    #[inline(always)]
    fn create_node(&self, dom: &mut Dom, data: NodeData) -> NodeId {
        if dom.get_node_count() == MAX_NODES {
            self.refusal.set(Some(Refusal::TooManyNodes { limit: MAX_NODES }));
        }
        self.nesting_by_node.borrow_mut().push(NestingInfo::default());
        dom.create_node(data)
    }

    fn insert_child(&self, parent: NodeId, next_sibling: Option<NodeId>, child: NodeOrText<NodeHandle>) {
        let dom = &mut *self.dom.borrow_mut();
        let child = match child {
            NodeOrText::AppendNode(child) => {
                self.record_nesting(dom, parent, child.id);
                child.id
            }
            NodeOrText::AppendText(text) => {
                if let Some(previous_sibling) = dom.get_child_before(parent, next_sibling)
                    && let NodeData::Text(previous_text) = &mut dom[previous_sibling].data
                {
                    return previous_text.push_tendril(&text);
                }
                self.create_node(dom, NodeData::Text(text))
            }
        };
        dom.insert_child(parent, next_sibling, child);
    }

    fn record_nesting(&self, dom: &Dom, parent: NodeId, child: NodeId) {
        let Some(element) = dom.get_element(child) else { return };
        let nesting_by_node = &mut *self.nesting_by_node.borrow_mut();
        let mut child_nesting = nesting_by_node[parent.to_index()];
        child_nesting.depth += 1;
        if usize::from(child_nesting.depth) > MAX_DEPTH {
            self.refusal.set(Some(Refusal::TooDeep { limit: MAX_DEPTH }));
        }
        if is_formatting_element(&element.name) {
            let attribute_count = self.attribute_arena.borrow().get_attributes(&element.attributes).len();
            child_nesting.formatting_cost = child_nesting.formatting_cost.saturating_add(1 + attribute_count as u16);
            self.budget.deduct_steps(usize::from(child_nesting.formatting_cost) * STEPS_PER_FORMATTING_ENTRY);
        }
        for node in element.fragment.into_iter().chain([child]) {
            nesting_by_node[node.to_index()] = child_nesting;
        }
    }
}

impl TreeSink for DomSink<'_> {
    type Handle = NodeHandle;
    type Output = Self;
    type ElemName<'a>
        = ExpandedName<'a>
    where
        Self: 'a;

    fn finish(self) -> Self {
        self
    }

    fn parse_error(&self, _: Cow<'static, str>) {}

    fn get_document(&self) -> NodeHandle {
        NodeId::DOCUMENT.into()
    }

    #[inline]
    fn elem_name<'a>(&'a self, target: &'a NodeHandle) -> ExpandedName<'a> {
        // Every search of the stack of open elements calls this method, so charging here bounds the quadratic cost.
        self.budget.deduct_steps(1);
        ExpandedName { ns: &target.namespace, local: &target.name }
    }

    fn same_node(&self, first: &NodeHandle, second: &NodeHandle) -> bool {
        self.budget.deduct_steps(1);
        first.id == second.id
    }

    fn create_element(&self, name: QualName, mut attribute_buffer: Vec<Attribute>, flags: ElementFlags) -> NodeHandle {
        self.budget.deduct_steps(STEPS_PER_ATTRIBUTE * attribute_buffer.len());
        if name.ns != ns!(html) && has_ambiguous_prefix(&name.local, &attribute_buffer) {
            self.dom.borrow_mut().has_approximate_structure = true;
        }
        let attributes = self.attribute_arena.borrow_mut().allocate_list(&mut attribute_buffer);
        if attribute_buffer.capacity() > 0 {
            self.attribute_buffer.set(attribute_buffer);
        }
        let dom = &mut *self.dom.borrow_mut();
        let namespace = match name.ns {
            ns!(svg) => Namespace::Svg,
            ns!(mathml) => Namespace::MathMl,
            _ => Namespace::Html,
        };
        let fragment = flags.template.then(|| self.create_node(dom, NodeData::Fragment { shadow_host: None }));
        let id = self
            .create_node(dom, NodeData::Element(Element { name: name.local.clone(), namespace, attributes, fragment }));
        NodeHandle { id, name: name.local, namespace: name.ns }
    }

    fn create_comment(&self, text: StrTendril) -> NodeHandle {
        self.create_node(&mut self.dom.borrow_mut(), NodeData::Comment(text)).into()
    }

    fn create_pi(&self, _target: StrTendril, data: StrTendril) -> NodeHandle {
        self.create_comment(data)
    }

    fn append(&self, parent: &NodeHandle, child: NodeOrText<NodeHandle>) {
        self.insert_child(parent.id, None, child);
    }

    fn append_before_sibling(&self, sibling: &NodeHandle, child: NodeOrText<NodeHandle>) {
        let parent = self.dom.borrow()[sibling.id].parent;
        if let Some(parent) = parent {
            self.insert_child(parent, Some(sibling.id), child);
        }
    }

    fn append_based_on_parent_node(
        &self,
        element: &NodeHandle,
        previous_element: &NodeHandle,
        child: NodeOrText<NodeHandle>,
    ) {
        let has_parent = self.dom.borrow()[element.id].parent.is_some();
        if has_parent { self.append_before_sibling(element, child) } else { self.append(previous_element, child) }
    }

    fn append_doctype_to_document(&self, _name: StrTendril, _public_id: StrTendril, _system_id: StrTendril) {}

    fn get_template_contents(&self, template: &NodeHandle) -> NodeHandle {
        self.dom.borrow().get_element(template.id).and_then(|element| element.fragment).unwrap_or(template.id).into()
    }

    fn set_quirks_mode(&self, mode: QuirksMode) {
        self.has_document_mode.set(true);
        self.dom.borrow_mut().is_quirks_mode = mode == QuirksMode::Quirks;
    }

    fn add_attrs_if_missing(&self, target: &NodeHandle, attributes: Vec<Attribute>) {
        let (dom, mut merged_attributes) = (self.dom.borrow(), self.merged_attributes.borrow_mut());
        let Some(element) = dom.get_element(target.id) else { return };
        let target_attributes = merged_attributes
            .entry(target.id)
            .or_insert_with(|| self.attribute_arena.borrow().get_attributes(&element.attributes).to_vec());
        for attribute in attributes {
            self.budget.deduct_steps(target_attributes.len());
            if !target_attributes.iter().any(|existing_attribute| existing_attribute.name.local == attribute.name.local)
            {
                target_attributes.push(attribute);
            }
        }
        if target_attributes.len() > MAX_ATTRIBUTES {
            self.refusal.set(Some(Refusal::TooManyAttributes { limit: MAX_ATTRIBUTES }));
        }
    }

    fn remove_from_parent(&self, target: &NodeHandle) {
        self.dom.borrow_mut().detach_node(target.id);
    }

    fn reparent_children(&self, node: &NodeHandle, new_parent: &NodeHandle) {
        let mut dom = self.dom.borrow_mut();
        while let Some(child) = dom[node.id].first_child {
            self.budget.deduct_steps(STEPS_PER_REPARENTED_NODE);
            dom.insert_child(new_parent.id, None, child);
        }
    }

    fn is_mathml_annotation_xml_integration_point(&self, handle: &NodeHandle) -> bool {
        let is_html_encoding = |attribute: &Attribute| {
            attribute.name.local == local_name!("encoding")
                && ["text/html", "application/xhtml+xml"]
                    .iter()
                    .any(|media_type| attribute.value.eq_ignore_ascii_case(media_type))
        };
        self.dom.borrow().get_element(handle.id).is_some_and(|element| {
            self.attribute_arena.borrow().get_attributes(&element.attributes).iter().any(is_html_encoding)
        })
    }

    fn attach_declarative_shadow(&self, host: &NodeHandle, template: &NodeHandle, _: &[Attribute]) -> bool {
        let root = self.get_template_contents(template).id;
        let mut dom = self.dom.borrow_mut();
        let Some(element) = dom.get_element_mut(host.id).filter(|element| can_host_shadow(element)) else {
            return false;
        };
        element.fragment = Some(root);
        dom[root].data = NodeData::Fragment { shadow_host: Some(host.id) };
        let mut nesting_by_node = self.nesting_by_node.borrow_mut();
        nesting_by_node[root.to_index()] = nesting_by_node[host.id.to_index()];
        true
    }
}

/// Whether a prefixed attribute of the foreign element `name`, such as `xlink:type`, could be mistaken for the
/// attribute without a prefix. Attributes are looked up by local name.
fn has_ambiguous_prefix(name: &LocalName, attributes: &[Attribute]) -> bool {
    attributes.iter().filter(|attribute| attribute.name.ns != ns!()).any(|prefixed| {
        is_named!(*name, "script" | "style")
            || attributes.iter().any(|other| other.name.ns == ns!() && other.name.local == prefixed.name.local)
    })
}

fn is_formatting_element(name: &LocalName) -> bool {
    is_named!(
        *name,
        "a" | "b" | "big" | "code" | "em" | "font" | "i" | "nobr" | "s" | "small" | "strike" | "strong" | "tt" | "u"
    )
}

fn can_host_shadow(element: &Element) -> bool {
    let is_valid_host_name = is_named!(
        element.name,
        "article"
            | "aside"
            | "blockquote"
            | "body"
            | "div"
            | "footer"
            | "h1"
            | "h2"
            | "h3"
            | "h4"
            | "h5"
            | "h6"
            | "header"
            | "main"
            | "nav"
            | "p"
            | "section"
            | "span"
    );
    element.namespace == Namespace::Html
        && element.fragment.is_none()
        && (is_valid_host_name || is_custom_element_name(&element.name))
}
