//! Block features for the first model stage. Any change here requires retraining the model.
//!
//! The numeric literals are feature scales, such as the value that maps to 0.5, and belong to the trained model.

use foldhash::HashMap;

use super::feature_matrix::FeatureMatrix;
use super::prefix_sums::{PrefixSums, encode_bool, scale_to_unit_interval};
use super::segmentation::{BlockGroup, BlockRole, BlockSegmentation, TextBlock};
use super::vocabulary::{
    self, ARTICLE_ROLE, COMMENT_TOPIC, DOCUMENTATION_TOPIC, MAIN_ROLE, POST_TOPIC, PRODUCT_TOPIC, TopicSet,
};

/// Page-level statistics from which block features are computed.
struct FeatureExtractor<'a> {
    segmentation: &'a BlockSegmentation,
    length_sums: PrefixSums,
    prose_sums: PrefixSums,
    /// The topics of each block, including those of its ancestor groups.
    topics: Vec<TopicSet>,
    headline_index: Option<usize>,
}

impl BlockSegmentation {
    /// Returns the first stage's features for each block. `self.blocks` must not be empty.
    pub fn extract_features(&self) -> FeatureMatrix {
        let mut matrix = FeatureMatrix::new(self.blocks.len());
        let (length_sums, prose_sums) = (
            PrefixSums::from_values(self.blocks.iter().map(TextBlock::get_length)),
            PrefixSums::from_values(self.blocks.iter().map(TextBlock::get_prose_length)),
        );
        let extractor = FeatureExtractor {
            segmentation: self,
            length_sums,
            prose_sums,
            topics: self.compute_block_topics(),
            headline_index: self.find_headline(),
        };
        extractor.add_block_features(&mut matrix);
        extractor.add_position_features(&mut matrix);
        extractor.add_group_features(&mut matrix);
        extractor.add_topic_features(&mut matrix);
        extractor.add_page_features(&mut matrix);
        matrix
    }

    /// Returns the index of the block that is most likely the page's headline.
    fn find_headline(&self) -> Option<usize> {
        let score_block = |block: &TextBlock| {
            let heading_score =
                4 * u8::from(block.role == BlockRole::Title) + 2 * u8::from(block.role == BlockRole::Heading);
            heading_score + 4 * u8::from(block.is_headline) + u8::from(block.get_link_density() < 0.5)
        };
        let scores = self.blocks.iter().map(score_block).enumerate().rev();
        scores.max_by_key(|&(_, score)| score).filter(|&(_, score)| score >= 4).map(|(index, _)| index)
    }
}

impl FeatureExtractor<'_> {
    fn add_block_features(&self, matrix: &mut FeatureMatrix) {
        let blocks = &self.segmentation.blocks;
        let to_length_fraction = |count: u32, block: &TextBlock| count as f32 / block.get_length().max(1.0);
        matrix.add_column(blocks.iter().map(|block| scale_to_unit_interval(block.get_length(), 50.0)));
        matrix.add_column(blocks.iter().map(TextBlock::get_link_density));
        matrix.add_column(blocks.iter().map(|block| scale_to_unit_interval(block.statistics.link_count as f32, 3.0)));
        matrix.add_column(
            blocks.iter().map(|block| scale_to_unit_interval(block.statistics.punctuation_count as f32, 3.0)),
        );
        matrix.add_column(blocks.iter().map(|block| encode_bool(block.has_sentence_terminator)));
        matrix.add_column(blocks.iter().map(|block| to_length_fraction(2 * block.statistics.digit_count, block)));
        matrix.add_column(blocks.iter().map(|block| to_length_fraction(2 * block.statistics.uppercase_count, block)));
        matrix.add_column(blocks.iter().map(|block| encode_bool(block.statistics.currency_symbol_count > 0)));
        matrix.add_column(blocks.iter().map(|block| encode_bool(block.statistics.separator_count > 0)));
        matrix.add_column(blocks.iter().map(|block| to_length_fraction(block.statistics.italic_length, block)));
        matrix.add_column(blocks.iter().map(|block| to_length_fraction(block.statistics.bold_length, block)));
        matrix.add_column(blocks.iter().map(|block| encode_bool(block.statistics.code_length > 0)));
        matrix.add_column(blocks.iter().map(|block| (block.font_size - 8.0) / 24.0));
        matrix.add_column(blocks.iter().map(|block| encode_bool(block.is_out_of_flow)));
        matrix.add_column(blocks.iter().map(|block| encode_bool(block.is_collapsed)));
        matrix.add_column(blocks.iter().map(|block| encode_bool(block.image_count > 0)));
        matrix.add_column(blocks.iter().map(|block| encode_bool(block.is_headline)));
        for role in [
            BlockRole::Paragraph,
            BlockRole::Title,
            BlockRole::Heading,
            BlockRole::Subheading,
            BlockRole::ListItem,
            BlockRole::Code,
            BlockRole::TableRow,
        ] {
            matrix.add_column(blocks.iter().map(|block| encode_bool(block.role == role)));
        }
        for cue in [vocabulary::CALL_TO_ACTION_CUE, vocabulary::NAVIGATION_CUE, vocabulary::ATTRIBUTION_CUE] {
            matrix.add_column(blocks.iter().map(|block| encode_bool(block.cue_flags & cue != 0)));
        }
        for compute_feature in
            [|block: &TextBlock| scale_to_unit_interval(block.get_prose_length(), 60.0), TextBlock::get_link_density]
        {
            matrix.add_column([0.0].into_iter().chain(blocks.iter().map(compute_feature)).take(blocks.len()));
            matrix.add_column(blocks.iter().skip(1).map(compute_feature));
        }
        let mut duplicate_counts = HashMap::<u32, f32>::with_capacity_and_hasher(blocks.len(), Default::default());
        blocks.iter().for_each(|block| *duplicate_counts.entry(block.text_hash).or_insert(-1.0) += 1.0);
        matrix.add_column(blocks.iter().map(|block| scale_to_unit_interval(duplicate_counts[&block.text_hash], 2.0)));
    }

    /// Returns the index and the score of the group with the highest concentration of prose.
    fn find_densest_group(&self) -> (usize, f32) {
        let BlockSegmentation { blocks, groups, .. } = self.segmentation;
        let mut scores = vec![0.0; groups.len()];
        for (block, topics) in blocks.iter().zip(&self.topics) {
            let block_score = block.get_prose_length()
                * if topics & COMMENT_TOPIC != 0 {
                    0.1
                } else if block.role == BlockRole::Paragraph {
                    1.0
                } else {
                    0.7
                };
            self.segmentation
                .get_ancestor_groups(block)
                .into_iter()
                .zip([1.0, 0.5, 0.2])
                .for_each(|(group_index, weight)| scores[group_index] += weight * block_score);
        }
        // Main content usually starts soon after the headline.
        let score_proximity = |BlockGroup { blocks, .. }: &BlockGroup| match self.headline_index {
            Some(headline_index) if headline_index >= blocks.end => 0.3,
            Some(headline_index) => {
                1.0 - 0.8
                    * scale_to_unit_interval(
                        self.length_sums.sum_range(&(headline_index.min(blocks.start)..blocks.start)),
                        2500.0,
                    )
            }
            None => 1.0,
        };
        let weighted_scores = scores.into_iter().zip(groups).map(|(score, group)| score * score_proximity(group));
        weighted_scores.enumerate().max_by(|left, right| left.1.total_cmp(&right.1)).unwrap_or_default()
    }

    /// Adds each block's position in the page, its distances from the headline and the densest group, and statistics of
    /// the blocks with the same path.
    fn add_position_features(&self, matrix: &mut FeatureMatrix) {
        let Self {
            segmentation: BlockSegmentation { blocks, groups, path_count, .. }, length_sums, prose_sums, ..
        } = self;
        let (iter_indexes, (densest_group_index, density)) = (|| 0..blocks.len(), self.find_densest_group());
        let densest_group_range = &groups[densest_group_index].blocks;
        let scale_distance = |sums: &PrefixSums, from_index: usize, to_index: usize, midpoint: f32| {
            let distance =
                scale_to_unit_interval(sums.sum_range(&(from_index.min(to_index)..from_index.max(to_index))), midpoint);
            if to_index < from_index { 0.47 - 0.47 * distance } else { 0.5 + 0.5 * distance }
        };
        matrix.add_column(iter_indexes().map(|index| length_sums.sum_range(&(0..index)) / length_sums.get_total()));
        matrix.add_column(iter_indexes().map(|index| prose_sums.sum_range(&(0..index)) / prose_sums.get_total()));
        matrix.add_column(iter_indexes().map(|index| {
            self.headline_index.map_or(0.6, |headline_index| scale_distance(length_sums, headline_index, index, 3000.0))
        }));
        matrix.add_column(iter_indexes().map(|index| {
            scale_distance(length_sums, index.clamp(densest_group_range.start, densest_group_range.end), index, 800.0)
        }));
        matrix.add_column(iter_indexes().map(|index| encode_bool(densest_group_range.contains(&index))));
        matrix.add_column(iter_indexes().map(|index| {
            if densest_group_range.contains(&index) {
                1.0 - scale_to_unit_interval(length_sums.sum_range(&(index + 1..densest_group_range.end)), 200.0)
            } else {
                0.0
            }
        }));
        matrix.add_column(blocks.iter().map(|block| encode_bool(block.group_index == densest_group_index)));
        matrix.add_column(iter_indexes().map(|_| density / prose_sums.get_total()));

        let mut path_totals = vec![(0.0, 0.0); *path_count];
        blocks.iter().for_each(|block| {
            path_totals[block.path_id] =
                (path_totals[block.path_id].0 + 1.0, path_totals[block.path_id].1 + block.get_prose_length())
        });
        let densest_group_path_id = blocks[densest_group_range.clone()]
            .iter()
            .map(|block| block.path_id)
            .max_by(|&left_path, &right_path| f32::total_cmp(&path_totals[left_path].1, &path_totals[right_path].1));
        let summary_path_id = blocks.iter().rfind(|block| block.is_summary).map(|block| block.path_id);
        matrix.add_column(blocks.iter().map(|block| scale_to_unit_interval(path_totals[block.path_id].0 - 1.0, 6.0)));
        matrix.add_column(blocks.iter().map(|block| (path_totals[block.path_id].1 / prose_sums.get_total()).sqrt()));
        for path in [densest_group_path_id, summary_path_id] {
            matrix.add_column(blocks.iter().map(|block| encode_bool(path == Some(block.path_id))));
        }
        let is_comment =
            |index: usize| self.topics[index] & COMMENT_TOPIC != 0 && blocks[index].statistics.text_length > 60;
        let first_comment_index = iter_indexes()
            .skip(densest_group_range.start)
            .find(|&index| is_comment(index))
            .filter(|&comment_start| comment_start >= densest_group_range.end);
        matrix.add_column(
            iter_indexes()
                .map(|index| encode_bool(first_comment_index.is_some_and(|comment_start| index >= comment_start))),
        );
    }

    fn add_group_features(&self, matrix: &mut FeatureMatrix) {
        let Self {
            segmentation: segmentation @ BlockSegmentation { blocks, groups, .. }, length_sums, prose_sums, ..
        } = self;
        let link_length_sums = PrefixSums::from_values(blocks.iter().map(|block| block.statistics.link_length as f32));
        let image_sums = PrefixSums::from_values(blocks.iter().map(|block| block.image_count.min(2) as f32));
        let compute_group_features = |BlockGroup { blocks: range, .. }: &BlockGroup| {
            let (block_count, length) = (range.len() as f32, length_sums.sum_range(range).max(1.0));
            let (first_block, last_block) = (&blocks[range.start], &blocks[range.end - 1]);
            [
                link_length_sums.sum_range(range) / length,
                scale_to_unit_interval(length / block_count, 50.0),
                (prose_sums.sum_range(range) / prose_sums.get_total()).sqrt(),
                scale_to_unit_interval(block_count, 12.0),
                scale_to_unit_interval(image_sums.sum_range(range), block_count / 4.0),
                scale_to_unit_interval((last_block.nodes.end - first_block.nodes.start) as f32, length / 8.0),
                encode_bool(self.headline_index.is_some_and(|headline_index| range.contains(&headline_index))),
                encode_bool(
                    first_block.statistics.text_length < 40 && first_block.cue_flags & vocabulary::NAVIGATION_CUE != 0,
                ),
            ]
        };
        segmentation.add_ancestor_features(&groups.iter().map(compute_group_features).collect::<Vec<_>>(), matrix);
    }

    /// Adds the weight of each topic for each block. The larger the fraction of the page that a group covers, the lower
    /// the weight of its topics.
    fn add_topic_features(&self, matrix: &mut FeatureMatrix) {
        let BlockSegmentation { blocks, groups, .. } = self.segmentation;
        let compute_topic_weight = |group: &BlockGroup| {
            (1.0 - self.length_sums.sum_range(&group.blocks) / self.length_sums.get_total()).max(0.0).sqrt()
        };
        for topic_index in 0..vocabulary::TOPIC_COUNT {
            let column = matrix.add_zeroed_column();
            for group in groups.iter().rev().filter(|group| group.topics >> topic_index & 1 != 0) {
                column[group.blocks.clone()].fill(FeatureMatrix::quantize_value(0.9 * compute_topic_weight(group)));
            }
        }
        let first_topic_column = matrix.get_feature_count() - vocabulary::TOPIC_COUNT;
        for (index, block) in blocks.iter().enumerate() {
            let mut topics = block.topics;
            while topics != 0 {
                matrix.get_column_mut(first_topic_column + topics.trailing_zeros() as usize)[index] =
                    FeatureMatrix::quantize_value(1.0);
                topics &= topics - 1;
            }
        }
        let has_main_role = self.topics.iter().any(|topics| topics & MAIN_ROLE != 0);
        matrix.add_column(
            self.topics.iter().map(|topics| if has_main_role { encode_bool(topics & MAIN_ROLE != 0) } else { 0.5 }),
        );
    }

    fn add_page_features(&self, matrix: &mut FeatureMatrix) {
        let blocks = &self.segmentation.blocks;
        let compute_topic_fraction = |topic_mask: TopicSet| {
            let matching_blocks = blocks.iter().zip(&self.topics).filter(|(_, topics)| *topics & topic_mask != 0);
            matching_blocks.map(|(block, _)| block.get_length()).sum::<f32>() / self.length_sums.get_total()
        };
        let price_block_count = blocks
            .iter()
            .filter(|block| block.statistics.currency_symbol_count > 0 && block.statistics.text_length < 40)
            .count();
        let other_features = [
            encode_bool(self.segmentation.is_article),
            scale_to_unit_interval(self.prose_sums.get_total(), 6000.0),
            scale_to_unit_interval(price_block_count as f32, 8.0),
        ];
        for value in [COMMENT_TOPIC, POST_TOPIC, PRODUCT_TOPIC, DOCUMENTATION_TOPIC, ARTICLE_ROLE]
            .map(compute_topic_fraction)
            .into_iter()
            .chain(other_features)
        {
            // Quantized coarsely, because the trees would otherwise overfit to individual pages.
            matrix.add_zeroed_column().fill(FeatureMatrix::quantize_value((value * 4.0).round() / 4.0));
        }
    }
}
