//! Link reference definitions and footnotes, which are rendered only if visible content refers to them.
//! <https://spec.commonmark.org/0.31.2/#link-reference-definitions>

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use clearwell_types::{SpanRole, sanitize_link_target};

use super::HtmlNode;
use super::plan::{EditPlan, is_escaped};

#[derive(Default)]
pub(super) struct ReferenceTable {
    /// The ranges between blocks that contain link reference definitions, in source order.
    pub definition_ranges: Vec<Range<usize>>,
    /// The definitions that links refer to, keyed by start offset.
    definitions: BTreeMap<usize, LinkDefinition>,
    footnotes: Vec<Footnote>,
    footnote_references: Vec<FootnoteReference>,
    /// Stack of the indexes of the footnotes that are being parsed.
    open_footnotes: Vec<usize>,
}

struct LinkDefinition {
    end: usize,
    /// The replacement target, if the definition has a title or a target that is not allowed unchanged.
    rewritten_target: Option<String>,
    /// Start offsets of the links that refer to this definition.
    link_offsets: Vec<usize>,
    /// Whether the label is also the text of a link.
    is_label_displayed: bool,
}

struct Footnote {
    label: String,
    /// Range of the label, including its brackets.
    label_range: Range<usize>,
    range: Range<usize>,
    nodes: Range<usize>,
}

struct FootnoteReference {
    label: String,
    range: Range<usize>,
    /// Index of the footnote that contains this reference.
    parent_footnote: Option<usize>,
}

/// Returns whether `label`, which is never rendered, is too short to contain a sentence.
pub(super) fn is_short_label(label: &str) -> bool {
    const MAX_LABEL_BYTES: usize = 48;
    const MAX_LABEL_WORDS: usize = 4;
    label.len() <= MAX_LABEL_BYTES && label.split_whitespace().count() <= MAX_LABEL_WORDS
}

/// Returns the allowed part of `target`, escaped so that it parses as exactly one link destination.
pub(super) fn rewrite_target(target: &str) -> String {
    let destination =
        sanitize_link_target(target).unwrap_or_default().replace('<', "%3C").replace('>', "%3E").replace('\\', "%5C");
    if destination.is_empty() || destination.contains(['(', ')']) { format!("<{destination}>") } else { destination }
}

impl ReferenceTable {
    pub fn add_link_reference(
        &mut self,
        link_offset: usize,
        definition_range: &Range<usize>,
        target: &str,
        has_title: bool,
        is_label_displayed: bool,
    ) {
        let create_definition = || {
            let is_unchanged = !has_title && sanitize_link_target(target).unwrap_or_default() == target;
            LinkDefinition {
                end: definition_range.end,
                rewritten_target: (!is_unchanged).then(|| rewrite_target(target)),
                link_offsets: Vec::new(),
                is_label_displayed,
            }
        };
        let definition = self.definitions.entry(definition_range.start).or_insert_with(create_definition);
        definition.link_offsets.push(link_offset);
        definition.is_label_displayed |= is_label_displayed;
    }

    pub fn add_footnote_reference(&mut self, label: &str, range: Range<usize>) {
        self.footnote_references.push(FootnoteReference {
            label: label.to_lowercase(),
            range,
            parent_footnote: self.open_footnotes.last().copied(),
        });
    }

    pub fn open_footnote(&mut self, label: &str, label_range: Range<usize>, range: Range<usize>, node_index: usize) {
        self.open_footnotes.push(self.footnotes.len());
        self.footnotes.push(Footnote {
            label: label.to_lowercase(),
            label_range,
            range,
            nodes: node_index..node_index,
        });
    }

    pub fn close_footnote(&mut self, node_index: usize) {
        if let Some(index) = self.open_footnotes.pop() {
            self.footnotes[index].nodes.end = node_index;
        }
    }

    /// Returns each visible footnote reference with the index of its footnote. If labels are duplicated, the first is
    /// used.
    fn resolve_visible_footnote_references(&self, plan: &EditPlan) -> Vec<(&FootnoteReference, usize)> {
        let is_retained = plan.build_retention_predicate();
        // GitHub parses a label that contains a space as the start of a link reference definition.
        let valid_footnotes =
            self.footnotes.iter().enumerate().rev().filter(|(_, footnote)| !footnote.label.contains(' '));
        let index_by_label: HashMap<_, _> = valid_footnotes.map(|(index, footnote)| (&footnote.label, index)).collect();
        let mut references_by_parent: HashMap<_, Vec<_>> = HashMap::new();
        for reference in self.footnote_references.iter().filter(|reference| is_retained(reference.range.start)) {
            references_by_parent
                .entry(reference.parent_footnote)
                .or_default()
                .extend(index_by_label.get(&reference.label).map(|&footnote_index| (reference, footnote_index)));
        }
        let (mut visible_references, mut next_index) = (references_by_parent.remove(&None).unwrap_or_default(), 0);
        while let Some(&(_, footnote_index)) = visible_references.get(next_index) {
            visible_references.extend(references_by_parent.remove(&Some(footnote_index)).into_iter().flatten());
            next_index += 1;
        }
        visible_references
    }

    /// Moves referenced footnotes to the end of `nodes`, where they are rendered, and removes the other footnotes.
    pub fn move_footnotes(&self, nodes: &mut Vec<HtmlNode>, plan: &EditPlan) {
        if self.footnotes.is_empty() {
            return;
        }
        let mut ranks = vec![None; self.footnotes.len()];
        for (rank, (_, footnote_index)) in self.resolve_visible_footnote_references(plan).into_iter().enumerate() {
            ranks[footnote_index].get_or_insert(rank + 1);
        }
        let mut sort_keys = vec![Some(0); nodes.len()];
        self.footnotes.iter().zip(ranks).for_each(|(footnote, rank)| sort_keys[footnote.nodes.clone()].fill(rank));
        let mut keyed_nodes: Vec<_> =
            sort_keys.into_iter().zip(nodes.drain(..)).filter(|(sort_key, _)| sort_key.is_some()).collect();
        keyed_nodes.push((Some(0), HtmlNode::ContextHtml("<section class=footnotes><ol>".into())));
        keyed_nodes.sort_by_key(|(sort_key, _)| *sort_key);
        nodes.extend(keyed_nodes.into_iter().map(|(_, node)| node));
    }

    /// Plans the removal of definitions and footnotes without a visible reference, and of the remaining definitions'
    /// titles.
    pub fn plan_edits(&self, source: &str, plan: &mut EditPlan) {
        if !self.footnotes.is_empty() {
            self.plan_footnote_edits(source, plan);
        }
        if self.definition_ranges.is_empty() {
            return;
        }
        let is_retained = plan.build_retention_predicate();
        for range in &self.definition_ranges {
            let mut offset = range.start;
            let definitions_in_range = self.definitions.range(range.clone());
            for (&start, definition) in definitions_in_range.filter(|(_, definition_entry)| {
                definition_entry.link_offsets.iter().any(|&link_offset| is_retained(link_offset))
            }) {
                remove_definitions(source, offset..start, plan);
                offset = definition.end.min(range.end);
                plan.mark_span(start..offset, SpanRole::Concealed);
                let label_end = start + find_label_end(&source[start..offset]);
                if !definition.is_label_displayed {
                    plan.mark_span(start + 1..label_end, SpanRole::ReferenceLabel);
                }
                if let Some(target) = &definition.rewritten_target {
                    let suffix = format!("]: {target}");
                    let target_range = suffix.len() - target.len()..suffix.len();
                    plan.replace_link(label_end..offset, suffix, target_range, "link-title");
                } else if let Some(destination) = source.get(label_end + "]:".len()..offset) {
                    let destination = destination.trim_start_matches([' ', '\t', '\r', '\n', '>']);
                    plan.mark_span(offset - destination.len()..offset, SpanRole::LinkTarget);
                }
            }
            remove_definitions(source, offset..range.end, plan);
        }
    }

    fn plan_footnote_edits(&self, source: &str, plan: &mut EditPlan) {
        let mut is_referenced = vec![false; self.footnotes.len()];
        for (reference, index) in self.resolve_visible_footnote_references(plan) {
            let definition_label_range =
                (!std::mem::replace(&mut is_referenced[index], true)).then_some(&self.footnotes[index].label_range);
            for label_range in definition_label_range.into_iter().chain([&reference.range]) {
                match is_short_label(&reference.label) {
                    true => {
                        plan.mark_span(label_range.clone(), SpanRole::Concealed);
                        plan.mark_span(label_range.start + "[^".len()..label_range.end - 1, SpanRole::ReferenceLabel);
                    }
                    false => plan.replace_range(label_range.clone(), format!("[^note-{index}]"), "link-label"),
                }
            }
        }
        for (footnote, _) in self.footnotes.iter().zip(is_referenced).filter(|(_, is_referenced)| !is_referenced) {
            let start = footnote.range.start;
            plan.remove_range(start..start + source[footnote.range.clone()].trim_ascii_end().len(), "unused-footnote");
        }
    }
}

/// Returns the offset of the `]` that closes the label of `definition`.
fn find_label_end(definition: &str) -> usize {
    let mut brackets = definition.match_indices(']').map(|(offset, _)| offset);
    brackets.find(|&offset| !is_escaped(definition, offset)).unwrap_or(0)
}

/// Removes the definitions in `range`, which contains only definitions and block quote markers.
fn remove_definitions(source: &str, range: Range<usize>, plan: &mut EditPlan) {
    let Some(segment) = source.get(range.clone()) else { return };
    let Some(start) = segment.find('[') else { return };
    let content_end = segment.trim_end_matches(|c: char| c.is_ascii_whitespace() || matches!(c, '>' | '\\')).len();
    let end = content_end + segment[content_end..].find(['\r', '\n']).unwrap_or(segment.len() - content_end);
    plan.remove_range(range.start + start..range.start + end, "unused-definition");
}
