//! Additional features for the second model stage, derived from the first stage's predictions for neighboring blocks.
//!
//! The numeric literals are window sizes and weights that belong to the trained model.

use std::ops::Range;

use super::feature_matrix::FeatureMatrix;
use super::prefix_sums::{PrefixSums, encode_bool};
use super::segmentation::{BlockSegmentation, TextBlock};

impl BlockSegmentation {
    /// Adds context features to `matrix`. `probabilities` are the first stage's predictions that each block is content.
    pub fn add_context_features(&self, probabilities: &[f32], matrix: &mut FeatureMatrix) {
        let (blocks, iter_indexes) = (&self.blocks, || 0..self.blocks.len());
        let length_sums = PrefixSums::from_values(blocks.iter().map(TextBlock::get_length));
        let content_sums = PrefixSums::from_values(
            blocks.iter().zip(probabilities).map(|(block, probability)| probability * block.get_length()),
        );
        let compute_mean_probability =
            |range: &Range<usize>| content_sums.sum_range(range) / length_sums.sum_range(range).max(1.0);
        let compute_content_fraction = |range: &Range<usize>| content_sums.sum_range(range) / content_sums.get_total();
        let score_range = |range: &Range<usize>| content_sums.sum_range(range) - 0.4 * length_sums.sum_range(range);
        let ranges = self.groups.iter().map(|group| &group.blocks);
        let best_group = ranges
            .clone()
            .max_by(|left, right| score_range(left).total_cmp(&score_range(right)))
            .cloned()
            .unwrap_or_default();
        let (mut best_range, mut start) = (0..0, 0);
        for end in 1..=blocks.len() {
            if score_range(&(start..end)) <= 0.0 {
                start = end;
            } else if score_range(&(start..end)) > score_range(&best_range) {
                best_range = start..end;
            }
        }
        let mut path_totals = vec![(0.0, 1.0); self.path_count];
        for (block, probability) in blocks.iter().zip(probabilities) {
            let (content_length, length) = &mut path_totals[block.path_id];
            (*content_length, *length) =
                (*content_length + probability * block.get_length(), *length + block.get_length());
        }
        let max_probability = probabilities.iter().copied().fold(0.01, f32::max);

        matrix.add_column(probabilities.iter().copied());
        matrix.add_column(probabilities.iter().map(|probability| probability / max_probability));
        matrix.add_column([0.0].iter().chain(probabilities).copied().take(blocks.len()));
        matrix.add_column(probabilities.iter().skip(1).copied());
        matrix.add_column(iter_indexes().map(|index| compute_mean_probability(&(index.saturating_sub(5)..index))));
        matrix.add_column(iter_indexes().map(|index| compute_mean_probability(&(index + 1..index + 6))));
        matrix.add_column(iter_indexes().map(|index| encode_bool(best_group.contains(&index))));
        matrix.add_column(iter_indexes().map(|index| encode_bool(best_range.contains(&index))));
        matrix.add_column(iter_indexes().map(|index| compute_content_fraction(&(0..index))));
        matrix.add_zeroed_column().fill(FeatureMatrix::quantize_value(
            compute_mean_probability(&best_group) * compute_content_fraction(&best_group),
        ));
        matrix.add_column(blocks.iter().map(|block| path_totals[block.path_id].0 / path_totals[block.path_id].1));
        matrix.add_column(blocks.iter().map(|block| (path_totals[block.path_id].0 / content_sums.get_total()).sqrt()));
        self.add_ancestor_features(
            &ranges
                .map(|range| [compute_mean_probability(range), compute_content_fraction(range).sqrt()])
                .collect::<Vec<_>>(),
            matrix,
        );
    }
}
