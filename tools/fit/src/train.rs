//! Histogram-based gradient boosting.

use clearwell_core::{
    BIN_COUNT, ContentModel, DecisionTree, FeatureMatrix, SCORE_SCALE, TreeEnsemble, compute_sigmoid,
};

use crate::sample::Sample;

/// Number of trees in the first and the second stage.
const TREE_COUNTS: [usize; 2] = [260, 100];
const LEARNING_RATE: f32 = 0.1;
/// Shrinks the values of leaves with few samples. The content of one page has a total weight of about 1.
const L2_REGULARIZATION: f32 = 0.5;
/// Fraction of the features that is sampled for each tree level.
const FEATURE_SAMPLE_FRACTION: f32 = 0.25;
/// Fraction of the pages that is sampled for each tree.
const PAGE_SAMPLE_FRACTION: f32 = 0.5;
const INNER_FOLD_COUNT: usize = 3;

pub fn train_model(samples: &[&Sample]) -> ContentModel {
    let train_first_stage = |samples: &mut dyn Iterator<Item = &&Sample>| {
        train_ensemble(&samples.map(|sample| (&sample.features, *sample)).collect::<Vec<_>>(), TREE_COUNTS[0])
    };
    // The second stage must be trained on out-of-fold predictions of the first stage.
    let get_fold = |sample: &Sample| sample.site_hash / crate::FOLD_COUNT % INNER_FOLD_COUNT;
    let fold_ensembles: Vec<_> = (0..INNER_FOLD_COUNT)
        .map(|fold| train_first_stage(&mut samples.iter().filter(|sample| get_fold(sample) != fold)))
        .collect();
    let build_context_features = |sample: &&Sample| {
        let mut matrix = sample.features.clone();
        sample
            .segmentation
            .add_context_features(&fold_ensembles[get_fold(sample)].predict_probabilities(&matrix), &mut matrix);
        matrix
    };
    let matrices: Vec<_> = samples.iter().map(build_context_features).collect();
    let second_stage =
        train_ensemble(&matrices.iter().zip(samples.iter().copied()).collect::<Vec<_>>(), TREE_COUNTS[1]);
    ContentModel { first_stage: train_first_stage(&mut samples.iter()), second_stage }
}

/// The negative gradient and the Hessian of the loss, summed over a set of blocks.
type GradientPair = [f32; 2];

fn train_ensemble(pages: &[(&FeatureMatrix, &Sample)], tree_count: usize) -> TreeEnsemble {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut scores: Vec<_> = pages.iter().map(|(matrix, _)| vec![0; matrix.get_column(0).len()]).collect();
    let compute_gain = |[gradient, hessian]: GradientPair| gradient * gradient / (hessian + L2_REGULARIZATION);
    let mut train_tree = |_| {
        // Each tree is trained on a sample of the pages. Each block has its gradient pair and its current tree node.
        let mut sampled_pages = Vec::new();
        for ((matrix, sample), scores) in pages.iter().zip(&scores).filter(|_| rng.f32() < PAGE_SAMPLE_FRACTION) {
            let compute_gradient_pair = |(&(target, weight), &score): (&(f32, f32), &i16)| {
                let probability = compute_sigmoid(score.into());
                ([weight * (target - probability), weight * probability * (1.0 - probability)], 0)
            };
            sampled_pages.push((
                *matrix,
                sample.targets.iter().zip(scores).map(compute_gradient_pair).collect::<Vec<(GradientPair, usize)>>(),
            ));
        }
        let mut tree = DecisionTree::default();
        for node_indexes in [0..1, 1..3, 3..7] {
            let mut best_splits = [(f32::MIN, [[0.0; 2]; 2]); 7];
            for feature in (0..pages[0].0.get_feature_count()).filter(|_| rng.f32() < FEATURE_SAMPLE_FRACTION) {
                let mut histograms = [[[0.0; 2]; BIN_COUNT]; 7];
                for (&(gradient_pair, node_index), &bin_index) in
                    sampled_pages.iter().flat_map(|(matrix, blocks)| blocks.iter().zip(matrix.get_column(feature)))
                {
                    histograms[node_index][bin_index as usize] =
                        add_gradient_pairs(histograms[node_index][bin_index as usize], gradient_pair);
                }
                for node_index in node_indexes.clone() {
                    let (total_sum, mut left_sum) =
                        (histograms[node_index].into_iter().fold([0.0; 2], add_gradient_pairs), [0.0; 2]);
                    for (bin_index, bin) in histograms[node_index].into_iter().enumerate() {
                        left_sum = add_gradient_pairs(left_sum, bin);
                        let right_sum = add_gradient_pairs(total_sum, left_sum.map(|component| -component));
                        if compute_gain(left_sum) + compute_gain(right_sum) > best_splits[node_index].0 {
                            (best_splits[node_index], tree.splits[node_index]) = (
                                (compute_gain(left_sum) + compute_gain(right_sum), [left_sum, right_sum]),
                                (feature, bin_index as i8),
                            );
                        }
                    }
                }
            }
            for (matrix, blocks) in &mut sampled_pages {
                for (index, (_, node_index)) in blocks.iter_mut().enumerate() {
                    let (feature, threshold) = tree.splits[*node_index];
                    *node_index = 2 * *node_index + 1 + usize::from(matrix.get_column(feature)[index] > threshold);
                }
            }
            tree.leaves = std::array::from_fn(|leaf_index| {
                let [gradient, hessian] = best_splits[3 + leaf_index / 2].1[leaf_index % 2];
                (SCORE_SCALE * LEARNING_RATE * gradient / (hessian + L2_REGULARIZATION)).round() as i16
            });
        }
        pages.iter().zip(&mut scores).for_each(|((matrix, _), scores)| tree.accumulate_scores(scores, matrix));
        tree
    };
    TreeEnsemble((0..tree_count).map(&mut train_tree).collect())
}

fn add_gradient_pairs(left: GradientPair, right: GradientPair) -> GradientPair {
    [left[0] + right[0], left[1] + right[1]]
}
