//! Training samples: pages with their ground-truth main content.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use clearwell_core::{BlockSegmentation, ContentModel, FeatureMatrix};
use clearwell_html::HtmlEngine;
use clearwell_types::{Budget, ContentTree, EngineRequest, VisibilityEngine};

/// Number of words in a shingle, the unit in which texts are compared.
const SHINGLE_WORD_COUNT: usize = 4;

pub struct Sample {
    /// Hash of the page's registrable domain.
    pub site_hash: usize,
    pub segmentation: BlockSegmentation,
    pub features: FeatureMatrix,
    /// For each block, the fraction of its words that are content, and its weight in the page's score.
    pub targets: Vec<(f32, f32)>,
    block_words: Vec<Vec<u64>>,
    expected_words: Vec<u64>,
}

#[derive(serde::Deserialize)]
struct GroundTruth {
    text: String,
    url: String,
}

pub fn read_samples(directory: &Path) -> anyhow::Result<Vec<Sample>> {
    let ground_truths: BTreeMap<String, GroundTruth> =
        serde_json::from_slice(&std::fs::read(directory.join("truth.json"))?)?;
    let load_sample = |(name, ground_truth): (String, GroundTruth)| {
        let html = String::from_utf8_lossy(&std::fs::read(directory.join(name + ".html"))?).into_owned();
        let budget = Budget::from_input_size(html.len());
        Ok(Sample::new(&HtmlEngine.compute_visibility(html.as_bytes(), &EngineRequest::new(&budget))?, &ground_truth))
    };
    ground_truths.into_iter().map(load_sample).collect()
}

fn hash_words(text: &str) -> Vec<u64> {
    let hash_word = |word: &str| {
        let mut hasher = DefaultHasher::new();
        word.hash(&mut hasher);
        hasher.finish()
    };
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()).map(hash_word).collect()
}

fn count_shingles(words: &[u64]) -> HashMap<&[u64], usize> {
    let mut counts = HashMap::new();
    words.windows(SHINGLE_WORD_COUNT).for_each(|shingle| *counts.entry(shingle).or_default() += 1);
    counts
}

impl Sample {
    fn new(tree: &ContentTree, ground_truth: &GroundTruth) -> Self {
        let segmentation = BlockSegmentation::from_tree(tree);
        let block_words: Vec<_> =
            segmentation.blocks.iter().map(|block| hash_words(&block.collect_text(tree))).collect();
        let (page_words, expected_words) = (block_words.concat(), hash_words(&ground_truth.text));
        let (expected_shingles, page_shingles) = (count_shingles(&expected_words), count_shingles(&page_words));
        // A shingle that occurs twice in the page and once in the ground truth is labelled 0.5 at each occurrence.
        let mut word_labels = vec![0.0f32; page_words.len()];
        for (start, shingle) in page_words.windows(SHINGLE_WORD_COUNT).enumerate() {
            let fraction =
                (*expected_shingles.get(shingle).unwrap_or(&0) as f32 / page_shingles[shingle] as f32).min(1.0);
            word_labels[start..start + SHINGLE_WORD_COUNT].iter_mut().for_each(|label| *label = label.max(fraction));
        }
        let mut word_labels = word_labels.into_iter();
        let compute_target = |words: &Vec<u64>| {
            let word_count = words.len().max(1) as f32;
            (
                word_labels.by_ref().take(words.len()).sum::<f32>() / word_count,
                ((word_count + 1.0) / (expected_words.len() as f32 + 100.0)).min(0.2),
            )
        };
        let targets = block_words.iter().map(compute_target).collect();
        let host = url::Url::parse(&ground_truth.url)
            .ok()
            .and_then(|url| url.host_str().map(str::to_owned))
            .unwrap_or_default();
        let site_hash = psl::domain_str(&host)
            .unwrap_or(&host)
            .bytes()
            .fold(0, |hash, byte| (hash * 31 + usize::from(byte)) % 9973);
        Self {
            site_hash,
            features: if segmentation.blocks.is_empty() {
                FeatureMatrix::new(0)
            } else {
                segmentation.extract_features()
            },
            segmentation,
            targets,
            block_words,
            expected_words,
        }
    }

    /// Returns the precision (`None` if `model` selects nothing) and the recall of `model` on this sample.
    pub fn evaluate_model(&self, model: &ContentModel) -> [Option<f32>; 2] {
        let predictions =
            if self.block_words.is_empty() { Vec::new() } else { self.segmentation.classify_blocks(model) };
        let retained_words: Vec<u64> = self
            .block_words
            .iter()
            .zip(predictions)
            .filter(|(_, is_content)| *is_content)
            .flat_map(|(words, _)| words.clone())
            .collect();
        let (actual_shingles, expected_shingles) =
            (count_shingles(&retained_words), count_shingles(&self.expected_words));
        let true_positive_count: usize = actual_shingles
            .iter()
            .map(|(shingle, count)| *count.min(expected_shingles.get(shingle).unwrap_or(&0)))
            .sum();
        [actual_shingles, expected_shingles].map(|counts| {
            (!counts.is_empty()).then(|| true_positive_count as f32 / counts.values().sum::<usize>() as f32)
        })
    }
}

/// Returns the F1 score of the mean precision and the mean recall in `scores`.
pub fn compute_f1_score(scores: impl Iterator<Item = [Option<f32>; 2]>) -> f32 {
    let scores: Vec<_> = scores.collect();
    let [precision, recall] = [0, 1].map(|index| {
        let values: Vec<f32> = scores.iter().filter_map(|score| score[index]).collect();
        values.iter().sum::<f32>() / values.len() as f32
    });
    2.0 * precision * recall / (precision + recall)
}
