//! Separates the main content of a page from boilerplate. It only drops visible text, so it cannot restore hidden text.

mod article;
mod context;
mod feature_matrix;
mod features;
mod model;
mod prefix_sums;
mod segmentation;
mod text_statistics;
mod vocabulary;

use clearwell_types::{Budget, ContentTree, Refusal, Report};
pub use feature_matrix::{BIN_COUNT, FeatureMatrix};
pub use model::{ContentModel, DecisionTree, SCORE_SCALE, TreeEnsemble, compute_sigmoid};
pub use segmentation::BlockSegmentation;
use segmentation::TextBlock;

/// A page with fewer link-dominated blocks than this has almost no boilerplate, unlike the pages in the training set.
const MIN_LINK_BLOCK_COUNT: usize = 8;
/// The threshold depends on the blocks that it retains, so it is found by fixed-point iteration.
const THRESHOLD_ITERATION_COUNT: usize = 4;
/// The cost of extracting the features of one block and evaluating the model on them.
const STEPS_PER_BLOCK: usize = 300;

impl BlockSegmentation {
    /// Returns, for each block, whether it is main content. `blocks` must not be empty.
    pub fn classify_blocks(&self, model: &ContentModel) -> Vec<bool> {
        let mut probabilities = model.predict_probabilities(self, self.extract_features());
        self.penalize_non_body_blocks(&mut probabilities);
        let threshold = self.compute_threshold(&probabilities);
        let predictions = probabilities.into_iter().map(|probability| probability >= threshold);
        if self.blocks.iter().filter(|block| block.get_link_density() > 0.5).count() >= MIN_LINK_BLOCK_COUNT {
            return predictions.collect();
        }
        predictions
            .zip(self.compute_block_topics())
            .map(|(is_content, topics)| {
                topics & vocabulary::BOILERPLATE_ROLES == 0
                    && (is_content || topics & vocabulary::BOILERPLATE_TOPICS == 0)
            })
            .collect()
    }

    /// Returns the minimum probability at which a block is retained: half the expected F1 score. Uncertain
    /// `probabilities` give a lower threshold.
    fn compute_threshold(&self, probabilities: &[f32]) -> f32 {
        let iter_weighted_probabilities = || self.blocks.iter().map(TextBlock::get_length).zip(probabilities);
        let expected_content_length: f32 =
            iter_weighted_probabilities().map(|(length, probability)| length * probability).sum();
        (0..THRESHOLD_ITERATION_COUNT).fold(0.0, |threshold, _| {
            let retained_blocks = iter_weighted_probabilities().filter(|(_, probability)| **probability >= threshold);
            let (true_positive_length, retained_length) =
                retained_blocks.fold((0.0, 0.0), |(true_positive_length, retained_length), (length, probability)| {
                    (true_positive_length + length * probability, retained_length + length)
                });
            true_positive_length / (retained_length + expected_content_length).max(1.0)
        })
    }
}

/// Marks all text of `tree` outside the main content as boilerplate, and adds each contiguous part of it to `report`.
pub(crate) fn retain_main_content(tree: &mut ContentTree, budget: &Budget, report: &mut Report) -> Result<(), Refusal> {
    let segmentation = BlockSegmentation::from_tree(tree);
    budget.consume_steps(STEPS_PER_BLOCK * segmentation.blocks.len())?;
    let is_content =
        if segmentation.blocks.is_empty() { Vec::new() } else { segmentation.classify_blocks(&model::TRAINED_MODEL) };
    if !is_content.contains(&true) {
        return Ok(());
    }
    let mut dropped_text = String::new();
    for (index, block) in segmentation.blocks.iter().enumerate().filter(|&(index, _)| !is_content[index]) {
        for id in block.nodes.clone() {
            if tree[id].is_readable_text() {
                tree.mark_boilerplate(id);
                dropped_text.extend([tree.get_text(id).trim_ascii(), " "]);
            }
        }
        if is_content.get(index + 1) != Some(&false) {
            report.find("boilerplate", dropped_text.trim_ascii_end());
            dropped_text.clear();
        }
    }
    Ok(())
}
