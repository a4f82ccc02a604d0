//! Two stages of gradient-boosted decision trees that predict whether each block is content. `tools/fit` trains them.

use std::sync::LazyLock;

use super::feature_matrix::{FeatureMatrix, LANE_COUNT};
use super::segmentation::BlockSegmentation;

/// Fixed-point scale of scores: this score corresponds to a log-odds of 1.
pub const SCORE_SCALE: f32 = 1024.0;
/// The weights of the two stages' probabilities in the final prediction.
const FIRST_STAGE_WEIGHT: f32 = 0.3;
const SECOND_STAGE_WEIGHT: f32 = 0.7;

pub static TRAINED_MODEL: LazyLock<ContentModel> = LazyLock::new(|| {
    let (first_stage, second_stage) =
        include_str!("trees.txt").split_once("\n\n").expect("trees.txt has two sections separated by a blank line");
    let parse_ensemble = |text: &str| {
        TreeEnsemble(
            text.lines()
                .map(|line| DecisionTree::parse(line).expect("each line of trees.txt is a valid tree"))
                .collect(),
        )
    };
    ContentModel { first_stage: parse_ensemble(first_stage), second_stage: parse_ensemble(second_stage) }
});

/// The main-content classifier.
pub struct ContentModel {
    /// Predicts from the features of each block.
    pub first_stage: TreeEnsemble,
    /// Predicts from those features and from the first stage's predictions for other blocks.
    pub second_stage: TreeEnsemble,
}

/// Decision trees whose scores are summed.
pub struct TreeEnsemble(pub Vec<DecisionTree>);

/// A decision tree of depth 3. Each split is a feature index and the bin that the feature must exceed.
#[derive(Clone, Copy, Default)]
pub struct DecisionTree {
    /// The inner nodes in breadth-first order.
    pub splits: [(usize, i8); 7],
    /// The score of each leaf, scaled by [`SCORE_SCALE`].
    pub leaves: [i16; 8],
}

impl DecisionTree {
    /// Parses the feature index and bin of each of the 7 splits, followed by the 8 leaves.
    fn parse(line: &str) -> Option<Self> {
        let numbers: [i16; 22] =
            line.split(' ').map(|number| number.parse().ok()).collect::<Option<Vec<_>>>()?.try_into().ok()?;
        let splits = std::array::from_fn(|index| (numbers[2 * index] as usize, numbers[2 * index + 1] as i8));
        Some(Self { splits, leaves: numbers[14..].try_into().ok()? })
    }

    /// Adds this tree's score for each row of `matrix` to `scores`, whose length is that of a padded column.
    pub fn accumulate_scores(&self, scores: &mut [i16], matrix: &FeatureMatrix) {
        let columns =
            self.splits.map(|(feature_index, _)| matrix.get_column(feature_index).as_chunks::<LANE_COUNT>().0);
        for (chunk_index, scores) in scores.as_chunks_mut::<LANE_COUNT>().0.iter_mut().enumerate() {
            let cells = columns.map(|column| &column[chunk_index]);
            for (lane_index, score) in scores.iter_mut().enumerate() {
                let select_branch = |split_index: usize, low_score: i16, high_score: i16| {
                    low_score
                        ^ ((low_score ^ high_score)
                            & -i16::from(cells[split_index][lane_index] > self.splits[split_index].1))
                };
                let select_leaf = |pair_index: usize| {
                    select_branch(3 + pair_index, self.leaves[2 * pair_index], self.leaves[2 * pair_index + 1])
                };
                *score = score.saturating_add(select_branch(
                    0,
                    select_branch(1, select_leaf(0), select_leaf(1)),
                    select_branch(2, select_leaf(2), select_leaf(3)),
                ));
            }
        }
    }
}

impl std::fmt::Display for DecisionTree {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.splits
            .iter()
            .try_for_each(|(feature_index, threshold)| write!(formatter, "{feature_index} {threshold} "))?;
        formatter.write_str(&self.leaves.map(|leaf| leaf.to_string()).join(" "))
    }
}

/// Converts the fixed-point `score` to a probability.
pub fn compute_sigmoid(score: f32) -> f32 {
    1.0 / (1.0 + (-score / SCORE_SCALE).exp())
}

impl TreeEnsemble {
    /// Returns the fixed-point log-odds that each row of `matrix` is content.
    pub fn predict_scores(&self, matrix: &FeatureMatrix) -> Vec<i16> {
        let mut scores = vec![0; matrix.get_stride()];
        self.0.iter().for_each(|tree| tree.accumulate_scores(&mut scores, matrix));
        scores.truncate(matrix.block_count);
        scores
    }

    /// Returns the probability that each row of `matrix` is content.
    pub fn predict_probabilities(&self, matrix: &FeatureMatrix) -> Vec<f32> {
        self.predict_scores(matrix).into_iter().map(|score| compute_sigmoid(score.into())).collect()
    }
}

impl ContentModel {
    /// Returns the probability that each block of `segmentation` is content. `matrix` contains the first stage's
    /// features.
    pub fn predict_probabilities(&self, segmentation: &BlockSegmentation, mut matrix: FeatureMatrix) -> Vec<f32> {
        let first_stage = self.first_stage.predict_probabilities(&matrix);
        segmentation.add_context_features(&first_stage, &mut matrix);
        let second_stage = self.second_stage.predict_probabilities(&matrix);
        first_stage
            .into_iter()
            .zip(second_stage)
            .map(|(first_stage, second_stage)| FIRST_STAGE_WEIGHT * first_stage + SECOND_STAGE_WEIGHT * second_stage)
            .collect()
    }
}
