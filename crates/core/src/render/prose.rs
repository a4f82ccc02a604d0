//! Renders a content tree as Markdown or plain text.

use clearwell_types::{AttributeName, ContentTree, DisclosureKind, Display, NodeId, NodeKind, Report, Role, Text};

use super::annotation::{label_collapsed_region, resolve_link_target};
use super::writer::ProseWriter;

/// The number of nodes, starting at a code block, whose classes may name its language.
const LANGUAGE_SEARCH_NODE_COUNT: usize = 3;

pub struct ProseRenderer<'a> {
    pub tree: &'a ContentTree,
    pub writer: ProseWriter,
    /// Receives the labels of collapsed regions. If `None`, those regions are omitted.
    report: Option<&'a mut Report>,
    /// Number of the next item of the innermost list, or `None` if that list is unordered.
    next_item_number: Option<u32>,
}

impl<'a> ProseRenderer<'a> {
    pub fn new(tree: &'a ContentTree, writer: ProseWriter, report: Option<&'a mut Report>) -> Self {
        Self { tree, writer, report, next_item_number: None }
    }

    /// Renders the descendants of `root_id` and returns the output.
    pub fn render_subtree(mut self, root_id: NodeId) -> Text {
        self.render_children(root_id);
        self.writer.finish()
    }

    fn render_children(&mut self, id: NodeId) {
        let tree = self.tree;
        tree.iter_children(id).for_each(|child| self.render_node(child));
    }

    pub fn render_node(&mut self, id: NodeId) {
        let (tree, node) = (self.tree, &self.tree[id]);
        match (node.kind, node.display) {
            (_, Display::None) => {}
            (NodeKind::Whitespace, _) => self.writer.request_space(),
            (NodeKind::LineBreak, _) => self.writer.request_line_break(),
            _ if node.is_readable_text() && !node.is_boilerplate => self.render_text(id),
            _ if node.kind == NodeKind::Text || node.is_boilerplate => match node.is_inline() {
                true if node.is_boilerplate || node.separates_words => self.writer.request_space(),
                true => {}
                false => self.writer.request_newlines(1),
            },
            (_, Display::Disclosure(disclosure_kind)) => self.render_collapsed_region(id, disclosure_kind),
            // An out-of-flow box breaks the current line only if it contains text.
            (_, Display::OutOfFlow | Display::Float) if tree.iter_retained_texts(id).next().is_none() => {}
            (_, Display::Float) if self.is_drop_cap(id) => self.render_children(id),
            _ => self.render_box(id),
        }
    }

    fn is_drop_cap(&self, id: NodeId) -> bool {
        self.tree.get_subtree_range(id).len() == 2 && self.tree.get_text(id + 1).chars().nth(1).is_none()
    }

    fn render_text(&mut self, id: NodeId) {
        let (text, node) = (self.tree.get_text(id), &self.tree[id]);
        if !node.preserves_white_space {
            return self.writer.write_text(text, node.is_strikethrough);
        }
        for (index, line) in text.split('\n').enumerate() {
            if index > 0 {
                self.writer.request_line_break();
            }
            self.writer.write_text(line, node.is_strikethrough);
        }
    }

    fn render_collapsed_region(&mut self, id: NodeId, disclosure_kind: DisclosureKind) {
        let Some(report) = &mut self.report else { return };
        let start = self.writer.mark_span_boundary();
        self.writer.request_newlines(1);
        if let Some(marker) = label_collapsed_region(self.tree, id, disclosure_kind, report) {
            self.writer.write_markup(Text::from_plain(marker));
            self.writer.request_newlines(2);
        }
        self.render_box(id);
        self.writer.mark_concealed_span(start);
    }

    fn render_box(&mut self, id: NodeId) {
        let node = &self.tree[id];
        let role = node.get_element_role().unwrap_or_default();
        let request_separator = |writer: &mut ProseWriter| match node.is_inline() {
            true if node.separates_words || matches!(role, Role::ListItem { .. } | Role::RubyText) => {
                writer.request_space()
            }
            true => {}
            false => writer.request_newlines(1 + u8::from(is_separated_by_blank_lines(role))),
        };
        request_separator(&mut self.writer);
        self.render_element(id, role);
        request_separator(&mut self.writer);
    }

    fn render_element(&mut self, id: NodeId, role: Role) {
        match role {
            Role::Link if self.writer.is_markdown => {
                self.writer.set_link_target(resolve_link_target(self.tree, id));
                self.render_children(id);
                self.writer.set_link_target(None);
            }
            Role::CodeBlock | Role::Preformatted => self.render_code(id, true),
            Role::Code | Role::Monospace => self.render_code(id, false),
            _ if self.tree[id].is_inline() => self.render_children(id),
            Role::Heading { level } => self.render_heading(id, level),
            Role::BlockQuote if self.writer.is_markdown => self.render_indented_block(id, "> ".into(), "> "),
            Role::UnorderedList | Role::Menu => self.render_list(id, None),
            Role::OrderedList { start } => self.render_list(id, Some(start)),
            Role::ListItem { number } => self.render_list_item(id, number),
            Role::Table { is_presentational: false } if self.try_render_data_table(id) => {}
            _ => self.render_children(id),
        }
    }

    fn render_heading(&mut self, id: NodeId, level: u8) {
        let marker = &"###### "[6 - usize::from(level.clamp(1, 6))..];
        self.writer.push_indent(if self.writer.is_markdown { marker } else { "" }, "");
        self.writer.single_line_depth += 1;
        self.render_children(id);
        self.writer.single_line_depth -= 1;
        self.writer.pop_indent();
    }

    fn render_list(&mut self, id: NodeId, start_number: Option<u32>) {
        let outer_item_number = std::mem::replace(&mut self.next_item_number, start_number);
        self.writer.tight_list_depth += 1;
        self.render_children(id);
        self.writer.tight_list_depth -= 1;
        self.next_item_number = outer_item_number;
    }

    fn render_list_item(&mut self, id: NodeId, specified_number: Option<u32>) {
        let Some(next_number) = self.next_item_number else { return self.render_indented_block(id, "- ".into(), "  ") };
        let number = specified_number.unwrap_or(next_number) % Role::ITEM_NUMBER_MODULUS;
        let marker = format!("{number}. ");
        let continuation_prefix = &"        "[..marker.len()];
        self.next_item_number = Some(number + 1);
        self.render_indented_block(id, marker.into(), continuation_prefix);
    }

    fn render_indented_block(
        &mut self,
        id: NodeId,
        first_line_prefix: std::borrow::Cow<'static, str>,
        continuation_prefix: &'static str,
    ) {
        self.writer.push_indent(first_line_prefix, continuation_prefix);
        self.render_children(id);
        self.writer.pop_indent();
    }

    fn render_code(&mut self, id: NodeId, is_code_block: bool) {
        let (mut code, mut collapsed_node_ids) = (String::new(), Vec::new());
        self.collect_code(id, &mut code, &mut collapsed_node_ids);
        match is_code_block || code.trim_ascii().contains('\n') {
            true => self.writer.write_code_block(&code, self.detect_code_language(id)),
            false => self.writer.write_code_span(&code, self.tree[id].is_strikethrough),
        }
        collapsed_node_ids.into_iter().for_each(|node_id| self.render_node(node_id));
    }

    fn collect_code(&self, id: NodeId, code: &mut String, collapsed_node_ids: &mut Vec<NodeId>) {
        let tree = self.tree;
        let ensure_terminator = |code: &mut String, terminator: char| {
            if !code.is_empty() && !code.ends_with([terminator, '\n']) {
                code.push(terminator);
            }
        };
        for child in tree.iter_children(id).filter(|&child| !tree[child].is_boilerplate) {
            let (node, text) = (&tree[child], tree.get_text(child));
            match (node.kind, node.display) {
                (NodeKind::Text, _) if node.visibility.is_hidden() => {}
                (NodeKind::Text, _) if node.preserves_white_space => {
                    code.extend(text.chars().map(|c| if c == '\u{a0}' { ' ' } else { c }));
                }
                (NodeKind::Text, _) => text.chars().for_each(|c| match c {
                    '\u{a0}' => code.push(' '),
                    _ if c.is_ascii_whitespace() && !code.ends_with([' ', '\n']) => code.push(' '),
                    _ => code.extend(Some(c).filter(|c| !c.is_ascii_whitespace())),
                }),
                (NodeKind::Whitespace, _) => ensure_terminator(code, ' '),
                (NodeKind::LineBreak, _) => code.push('\n'),
                (_, Display::Disclosure(_)) => collapsed_node_ids.push(child),
                (_, Display::Block) => {
                    let terminator = if tree[id].has_horizontal_children { ' ' } else { '\n' };
                    ensure_terminator(code, terminator);
                    self.collect_code(child, code, collapsed_node_ids);
                    ensure_terminator(code, terminator);
                }
                _ => self.collect_code(child, code, collapsed_node_ids),
            }
        }
    }

    /// Returns the language named by a `class` attribute. Class names are hidden text, so only `LANGUAGES` are
    /// accepted.
    fn detect_code_language(&self, id: NodeId) -> &'static str {
        let node_ids = self.tree.get_subtree_range(id).take(LANGUAGE_SEARCH_NODE_COUNT);
        let mut classes = node_ids
            .filter_map(|node_id| self.tree.get_attribute(node_id, AttributeName::Class))
            .flat_map(str::split_ascii_whitespace);
        classes
            .find_map(|class| find_code_language(class.strip_prefix("language-").or(class.strip_prefix("lang-"))?))
            .unwrap_or_default()
    }
}

fn is_separated_by_blank_lines(role: Role) -> bool {
    matches!(
        role,
        Role::Paragraph
            | Role::Heading { .. }
            | Role::UnorderedList
            | Role::OrderedList { .. }
            | Role::DescriptionList
            | Role::BlockQuote
            | Role::Table { .. }
            | Role::ThematicBreak
            | Role::Figure
            | Role::Section
            | Role::Article
    )
}

/// Returns the entry of `LANGUAGES` that equals `name`, ignoring case.
pub(crate) fn find_code_language(name: &str) -> Option<&'static str> {
    LANGUAGES.split(' ').find(|language| language.eq_ignore_ascii_case(name))
}

const LANGUAGES: &str = "bash c c++ clojure console cpp cs csharp css dart diff docker dockerfile elixir erlang go \
    graphql haskell hcl html http ini java javascript js json jsx julia kotlin lua make markdown md nginx nix ocaml \
    perl php powershell py python r rb ruby rust scala scss sh shell sql swift text toml ts tsx txt typescript \
    xml yaml yml zig";
