//! Heuristics for pages that consist of a single article. The training set has too few examples of these cases.

use super::segmentation::{BlockRole, BlockSegmentation, TextBlock};
use super::vocabulary::{CALL_TO_ACTION_CUE, CAPTION_TOPICS, COMMENT_TOPIC, NAVIGATION_CUE};

/// An article body is a group with at least this prose length, and at least `MIN_BODY_FRACTION` of the expected
/// content.
const MIN_BODY_LENGTH: f32 = 200.0;
const MIN_BODY_FRACTION: f32 = 0.45;

/// Only a block with a higher probability contributes to the prose length of its group.
const MIN_PROSE_PROBABILITY: f32 = 0.7;
/// A teaser is a block above `TEASER_LINK_DENSITY`, or a block that is shorter than `CUED_TEASER_LENGTH_LIMIT`, has a
/// navigation or call-to-action cue, and is above `CUED_TEASER_LINK_DENSITY`.
const TEASER_LINK_DENSITY: f32 = 0.8;
const CUED_TEASER_LINK_DENSITY: f32 = 0.2;
const CUED_TEASER_LENGTH_LIMIT: u32 = 200;

impl BlockSegmentation {
    /// Lowers the `probabilities` of comments, teasers, captions and blocks outside the article body.
    pub(super) fn penalize_non_body_blocks(&self, probabilities: &mut [f32]) {
        if !self.is_article {
            return;
        }
        let (topics, mut prose_length_by_group, mut expected_content_length) =
            (self.compute_block_topics(), vec![0.0; self.groups.len()], 0.0);
        for ((block, probability), _) in
            self.blocks.iter().zip(&*probabilities).zip(&topics).filter(|(_, topics)| *topics & COMMENT_TOPIC == 0)
        {
            expected_content_length += probability * block.get_length();
            prose_length_by_group[block.group_index] +=
                if *probability > MIN_PROSE_PROBABILITY && block.has_sentence_terminator {
                    block.get_prose_length()
                } else {
                    0.0
                };
        }
        let longest_group =
            prose_length_by_group.into_iter().zip(&self.groups).max_by(|left, right| left.0.total_cmp(&right.0));
        let Some((_, body)) = longest_group.filter(|(prose_length, _)| {
            *prose_length >= MIN_BODY_LENGTH.max(MIN_BODY_FRACTION * expected_content_length)
        }) else {
            return;
        };
        for (index, (block, probability)) in self.blocks.iter().zip(probabilities).enumerate() {
            let is_caption = ((topics[index] & !topics[body.blocks.start]) | block.topics) & CAPTION_TOPICS != 0;
            if index >= body.blocks.end && topics[index] & COMMENT_TOPIC != 0 {
                *probability = 0.0;
            } else if !body.blocks.contains(&index) || is_caption || is_teaser(block) {
                *probability /= 2.0;
            }
        }
    }
}

fn is_teaser(block: &TextBlock) -> bool {
    let has_outbound_cue = block.cue_flags & (CALL_TO_ACTION_CUE | NAVIGATION_CUE) != 0
        && block.statistics.text_length < CUED_TEASER_LENGTH_LIMIT;
    block.role != BlockRole::ListItem
        && block.get_link_density() > if has_outbound_cue { CUED_TEASER_LINK_DENSITY } else { TEASER_LINK_DENSITY }
}
