//! Segments a page into text blocks, and groups the blocks by their ancestor elements.

use std::ops::Range;

use clearwell_types::{AttributeName, ContentTree, Display, NodeId, NodeKind, Role, hash_name};
use foldhash::HashMap;

use super::feature_matrix::FeatureMatrix;
use super::text_statistics::TextStatistics;
use super::vocabulary::{self, TopicSet};

/// The cells of a table row form one block, unless a cell has more nodes than this.
const MAX_CELL_NODES: usize = 12;
/// The length of the prefix of a block that is searched for in the title and the description.
const MATCHED_PREFIX_BYTES: usize = 40;
/// Cues are detected only while a block is shorter than this, since they are incidental in longer prose.
const MAX_CUE_BLOCK_LENGTH: u32 = 200;
/// The length of the prefix of each text that contributes to `TextBlock::text_hash`.
const HASHED_PREFIX_BYTES: usize = 24;
/// The multiplier of Fibonacci hashing, a prime near 2^32 divided by the golden ratio.
const HASH_MULTIPLIER: u32 = 0x9e37_79b1;

/// The text blocks of a document and their groups, which are the input of the main-content model.
pub struct BlockSegmentation {
    /// Blocks in document order.
    pub blocks: Vec<TextBlock>,
    /// Groups in post-order. The last group contains the whole page.
    pub groups: Vec<BlockGroup>,
    /// Whether the document declares that it is a single article.
    pub is_article: bool,
    /// Number of distinct `path_id` values.
    pub path_count: usize,
}

/// A run of text between two block boundaries.
#[derive(Clone, Default)]
pub struct TextBlock {
    /// The nodes from the block's first text to its last.
    pub nodes: Range<NodeId>,
    /// Index of the innermost group that contains the block.
    pub group_index: usize,
    pub role: BlockRole,
    /// Topics of the elements that contain only this block, or most of its text.
    pub topics: TopicSet,
    /// Equal for blocks with the same path of tags and classes.
    pub path_id: usize,
    /// Equal for blocks with the same text.
    pub text_hash: u32,
    pub statistics: TextStatistics,
    pub font_size: f32,
    pub cue_flags: u8,
    /// Whether the text matches the page's title.
    pub is_headline: bool,
    /// Whether the text matches the start of the page's description.
    pub is_summary: bool,
    pub has_sentence_terminator: bool,
    pub is_out_of_flow: bool,
    pub is_collapsed: bool,
    /// Number of images since the previous block.
    pub image_count: u32,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum BlockRole {
    #[default]
    Other,
    Paragraph,
    Title,
    Heading,
    Subheading,
    ListItem,
    Code,
    TableRow,
}

pub struct BlockGroup {
    pub blocks: Range<usize>,
    pub parent_index: usize,
    pub topics: TopicSet,
}

/// Properties that a text node inherits from its ancestors.
#[derive(Clone, Copy, Default)]
struct InheritedState {
    role: BlockRole,
    path_hash: u32,
    inline_topics: TopicSet,
    is_linked: bool,
    is_italic: bool,
    is_bold: bool,
    is_code: bool,
    is_out_of_flow: bool,
    is_collapsed: bool,
}

struct SegmentationBuilder<'a> {
    tree: &'a ContentTree,
    segmentation: BlockSegmentation,
    path_ids: HashMap<u32, usize>,
    topic_cache: HashMap<u64, TopicSet>,
    title: &'a str,
    description: &'a str,
    is_block_open: bool,
    pending_image_count: u32,
    /// Indexes of the blocks that are not in a group yet.
    ungrouped_blocks: Vec<usize>,
    /// Indexes of the groups that have no parent yet.
    parentless_groups: Vec<usize>,
}

impl BlockSegmentation {
    /// Segments the text of `tree` that is not hidden.
    pub fn from_tree(tree: &ContentTree) -> Self {
        let metadata = tree.get_metadata();
        let segmentation =
            Self { blocks: Vec::new(), groups: Vec::new(), path_count: 0, is_article: metadata.is_article };
        let title = metadata.title.as_deref().unwrap_or_default();
        let description = metadata.description.as_deref().unwrap_or_default().trim_ascii();
        let mut builder = SegmentationBuilder {
            tree,
            segmentation,
            path_ids: HashMap::default(),
            topic_cache: HashMap::default(),
            title,
            description,
            is_block_open: false,
            pending_image_count: 0,
            ungrouped_blocks: Vec::new(),
            parentless_groups: Vec::new(),
        };
        builder.visit_children(ContentTree::ROOT, InheritedState::default());
        builder.create_group(0, 0);
        Self { path_count: builder.path_ids.len(), ..builder.segmentation }
    }

    /// Returns the indexes of the three nearest groups that contain `block`, innermost first.
    pub(super) fn get_ancestor_groups(&self, block: &TextBlock) -> [usize; 3] {
        let parent_group_index = self.groups[block.group_index].parent_index;
        [block.group_index, parent_group_index, self.groups[parent_group_index].parent_index]
    }

    /// Adds to `matrix` the `group_features` of each block's three nearest groups.
    pub(super) fn add_ancestor_features<const N: usize>(
        &self,
        group_features: &[[f32; N]],
        matrix: &mut FeatureMatrix,
    ) {
        let group_features: Vec<_> =
            group_features.iter().map(|values| values.map(FeatureMatrix::quantize_value)).collect();
        let ancestor_groups: Vec<_> = self.blocks.iter().map(|block| self.get_ancestor_groups(block)).collect();
        for (level, feature_index) in (0..3).flat_map(|level| (0..N).map(move |feature_index| (level, feature_index))) {
            matrix
                .add_zeroed_column()
                .iter_mut()
                .zip(&ancestor_groups)
                .for_each(|(cell, groups)| *cell = group_features[groups[level]][feature_index]);
        }
    }

    /// Returns the topics of each block, including those of its ancestor groups.
    pub(super) fn compute_block_topics(&self) -> Vec<TopicSet> {
        let mut inherited_topics = vec![0; self.groups.len()];
        for (group_index, group) in self.groups.iter().enumerate().rev() {
            inherited_topics[group_index] = group.topics | inherited_topics[group.parent_index];
        }
        self.blocks.iter().map(|block| block.topics | inherited_topics[block.group_index]).collect()
    }
}

impl TextBlock {
    /// Returns the block's text. `tree` must be the tree that was segmented.
    pub fn collect_text(&self, tree: &ContentTree) -> String {
        let get_node_text = |id: NodeId| match &tree[id] {
            node if node.is_readable_text() => tree.get_text(id),
            node if node.kind == NodeKind::Element && node.is_inline() => "",
            _ => " ",
        };
        self.nodes.clone().map(get_node_text).collect()
    }

    /// Returns the number of characters other than white space.
    pub fn get_length(&self) -> f32 {
        self.statistics.text_length as f32
    }

    /// Returns the fraction of the block's length that is inside links.
    pub fn get_link_density(&self) -> f32 {
        self.statistics.link_length as f32 / self.get_length().max(1.0)
    }

    /// Returns an estimate of the length of the block's prose.
    pub fn get_prose_length(&self) -> f32 {
        /// A block up to this length is a label rather than a sentence.
        const MAX_LABEL_LENGTH: u32 = 20;
        const UNPUNCTUATED_TEXT_WEIGHT: f32 = 0.4;

        (self.statistics.text_length - self.statistics.link_length).saturating_sub(MAX_LABEL_LENGTH) as f32
            * if self.statistics.punctuation_count > 0 { 1.0 } else { UNPUNCTUATED_TEXT_WEIGHT }
    }
}

impl SegmentationBuilder<'_> {
    fn visit_children(&mut self, id: NodeId, inherited_state: InheritedState) {
        let tree = self.tree;
        for child in tree.iter_children(id) {
            match &tree[child] {
                node if node.is_readable_text() => self.visit_text(child, inherited_state),
                node if node.kind == NodeKind::Replaced => self.pending_image_count += 1,
                _ if tree.has_children(child) => self.visit_container(child, inherited_state),
                _ => {}
            }
        }
    }

    fn visit_container(&mut self, id: NodeId, mut inherited_state: InheritedState) {
        let (tree, node) = (self.tree, &self.tree[id]);
        let mut is_block = !node.is_inline() && inherited_state.role != BlockRole::Code;
        let topics = node.get_element_role().map_or(0, |role| self.compute_topics(id, role));
        inherited_state.is_out_of_flow |= matches!(node.display, Display::OutOfFlow | Display::Float);
        inherited_state.is_collapsed |= node.is_disclosure();
        if let Some(role) = node.get_element_role() {
            match role {
                _ if inherited_state.role == BlockRole::Code => {}
                Role::Link => inherited_state.is_linked = tree.get_attribute(id, AttributeName::Href).is_some(),
                Role::Emphasis => inherited_state.is_italic = true,
                Role::Strong => inherited_state.is_bold = true,
                Role::Code => inherited_state.is_code = true,
                Role::Paragraph => inherited_state.role = BlockRole::Paragraph,
                Role::Heading { level: ..=1 } => inherited_state.role = BlockRole::Title,
                Role::Heading { level: 2 | 3 } => inherited_state.role = BlockRole::Heading,
                Role::Heading { .. } => inherited_state.role = BlockRole::Subheading,
                Role::ListItem { .. } | Role::Term | Role::Description => inherited_state.role = BlockRole::ListItem,
                Role::CodeBlock => inherited_state.role = BlockRole::Code,
                Role::Cell { .. } if tree.get_subtree_range(id).len() <= MAX_CELL_NODES => {
                    (inherited_state.role, is_block) = (BlockRole::TableRow, false)
                }
                _ => {}
            }
            if is_block {
                let step_hash = self.hash_path_step(id, inherited_state.role);
                inherited_state.path_hash = (inherited_state.path_hash ^ step_hash).wrapping_mul(HASH_MULTIPLIER);
            }
        }
        let first_block_index = self.segmentation.blocks.len();
        if is_block {
            self.is_block_open = false;
            inherited_state.inline_topics = 0;
        } else {
            inherited_state.inline_topics |= topics;
        }
        self.visit_children(id, inherited_state);
        self.is_block_open &= !is_block;
        match &mut self.segmentation.blocks[first_block_index..] {
            [only_block] if is_block => only_block.topics |= topics,
            [] | [_] => {}
            _ => self.create_group(first_block_index, topics),
        }
    }

    /// Returns the topics of element `id`, from its `role` and its attributes.
    fn compute_topics(&mut self, id: NodeId, role: Role) -> TopicSet {
        let tree = self.tree;
        let iter_names = || {
            let attributes = tree.iter_attributes(id);
            attributes
                .filter(|(name, _)| matches!(name, AttributeName::Class | AttributeName::Id))
                .map(|(_, value)| value)
        };
        let (mut topics, mut cache_key) = (vocabulary::get_role_topics(role), 0u64);
        for (name, value) in tree.iter_attributes(id) {
            match name {
                AttributeName::Class | AttributeName::Id => {
                    cache_key = cache_key.rotate_left(u32::BITS) ^ u64::from(hash_name(value))
                }
                AttributeName::AriaRole if value == "main" => {
                    topics |= vocabulary::match_topic_keywords(value) | vocabulary::MAIN_ROLE
                }
                AttributeName::AriaRole | AttributeName::ItemProperty => {
                    topics |= vocabulary::match_topic_keywords(value)
                }
                _ => {}
            }
        }
        if cache_key != 0 {
            // Most elements have the same classes and ID as an earlier element, so their topics are cached.
            let match_names = || iter_names().fold(0, |topics, value| topics | vocabulary::match_topic_keywords(value));
            topics |= *self.topic_cache.entry(cache_key).or_insert_with(match_names);
        }
        if role == Role::Document { 0 } else { topics }
    }

    /// Hashes the tag and the first word of the classes of element `id`. Without a tag, `block_role` replaces it.
    fn hash_path_step(&self, id: NodeId, block_role: BlockRole) -> u32 {
        let tag_hash = self.tree.get_attribute(id, AttributeName::Tag).map_or(block_role as u32 + 1, hash_name);
        let class =
            self.tree.get_attribute(id, AttributeName::Class).and_then(|class| class.split([' ', '-', '_']).next());
        // The rotation prevents a tag and a class with the same name from cancelling out.
        tag_hash.rotate_left(1) ^ class.map_or(0, hash_name)
    }

    /// Creates a group of the blocks from `first_block_index` to the end.
    fn create_group(&mut self, first_block_index: usize, topics: TopicSet) {
        let BlockSegmentation { blocks, groups, .. } = &mut self.segmentation;
        let (new_group_index, range) = (groups.len(), first_block_index..blocks.len());
        if let Some(existing_group) = groups.last_mut().filter(|last_group| last_group.blocks == range) {
            existing_group.topics |= topics;
            return;
        }
        while let Some(block_index) = self.ungrouped_blocks.pop_if(|block_index| *block_index >= first_block_index) {
            blocks[block_index].group_index = new_group_index;
        }
        while let Some(child_group_index) = self
            .parentless_groups
            .pop_if(|child_group_index| groups[*child_group_index].blocks.start >= first_block_index)
        {
            groups[child_group_index].parent_index = new_group_index;
        }
        self.parentless_groups.push(new_group_index);
        groups.push(BlockGroup { blocks: range, parent_index: new_group_index, topics });
    }

    fn visit_text(&mut self, id: NodeId, inherited_state: InheritedState) {
        let text = self.tree.get_text(id).trim_ascii();
        let blocks = &mut self.segmentation.blocks;
        if !self.is_block_open {
            if text.is_empty() {
                return;
            }
            self.ungrouped_blocks.push(blocks.len());
            let InheritedState { role, path_hash, is_out_of_flow, is_collapsed, .. } = inherited_state;
            let next_path_id = self.path_ids.len();
            let path_id = *self.path_ids.entry(path_hash).or_insert(next_path_id);
            let image_count = std::mem::take(&mut self.pending_image_count);
            let prefix = &text[..text.floor_char_boundary(MATCHED_PREFIX_BYTES)];
            let is_headline = is_title_match(text, prefix, self.title);
            let is_summary = prefix.len() >= MATCHED_PREFIX_BYTES / 2 && self.description.starts_with(prefix);
            blocks.push(TextBlock {
                nodes: id..id,
                is_headline,
                is_summary,
                role,
                path_id,
                is_out_of_flow,
                is_collapsed,
                image_count,
                ..TextBlock::default()
            });
            self.is_block_open = true;
        }
        let block = blocks.last_mut().expect("a block is open");
        let (previous_length, length) = (block.statistics.text_length, block.statistics.add_text(text));
        let statistics = &mut block.statistics;
        for (count, has_style) in [
            (&mut statistics.link_length, inherited_state.is_linked),
            (&mut statistics.italic_length, inherited_state.is_italic),
            (&mut statistics.bold_length, inherited_state.is_bold),
            (&mut statistics.code_length, inherited_state.is_code),
        ] {
            *count += length * u32::from(has_style);
        }
        statistics.link_count += u32::from(inherited_state.is_linked);
        if length > previous_length {
            (block.topics, block.font_size) = (inherited_state.inline_topics, self.tree[id].font_size);
        }
        if block.statistics.text_length < MAX_CUE_BLOCK_LENGTH {
            block.cue_flags |= vocabulary::detect_cues(text);
        }
        block.nodes.end = id + 1;
        block.text_hash =
            block.text_hash.rotate_left(7) ^ length ^ hash_name(&text[..text.floor_char_boundary(HASHED_PREFIX_BYTES)]);
        if !text.is_empty() {
            block.has_sentence_terminator = text
                .trim_end_matches(['"', '”', '’', ')', '»', '」'])
                .ends_with(['.', '!', '?', '。', '！', '？', '।', '؟']);
        }
    }
}

/// Returns whether `text` is a substantial part of `title`, judging by its length and by its `prefix`.
fn is_title_match(text: &str, prefix: &str, title: &str) -> bool {
    /// Shorter texts occur in a title by chance.
    const MIN_TEXT_BYTES: usize = 10;
    /// A text of this size is long enough for any title. Otherwise it must cover a third of the title.
    const SUFFICIENT_TEXT_BYTES: usize = 30;
    /// Bounds the cost of the search, which runs for each block.
    const TITLE_BYTES_LIMIT: usize = 400;

    text.len() >= MIN_TEXT_BYTES
        && (text.len() >= SUFFICIENT_TEXT_BYTES || 3 * text.len() >= title.len())
        && title.len() < TITLE_BYTES_LIMIT
        && memchr::memchr_iter(prefix.as_bytes()[0], title.as_bytes())
            .any(|offset| title.as_bytes()[offset..].starts_with(prefix.as_bytes()))
}
