//! Trains the main-content model and cross-validates it by site.
//!
//! `cargo run --release --package clearwell-fit -- OUTPUT_FILE DIRECTORY...`
//!
//! Each directory contains `NAME.html` files and a `truth.json` that maps each name to its `text` and `url`. Training
//! is deterministic.

mod sample;
mod train;

use std::path::Path;

use clearwell_core::{ContentModel, TreeEnsemble};
use sample::Sample;

const FOLD_COUNT: usize = 5;

fn main() -> anyhow::Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [output_path, directories @ ..] = &arguments[..] else { anyhow::bail!("usage: fit OUTPUT_FILE DIRECTORY...") };
    let datasets = directories
        .iter()
        .map(|directory| sample::read_samples(Path::new(directory)))
        .collect::<anyhow::Result<Vec<_>>>()?;
    let get_fold = |sample: &Sample| sample.site_hash % FOLD_COUNT;

    // The last model has no held-out fold.
    let models: Vec<ContentModel> = std::thread::scope(|scope| {
        let spawn_training = |fold: usize| {
            let samples: Vec<_> = datasets
                .iter()
                .flatten()
                .filter(|sample| get_fold(sample) != fold && sample.features.block_count > 0)
                .collect();
            scope.spawn(move || train::train_model(&samples))
        };
        let threads: Vec<_> = (0..=FOLD_COUNT).map(spawn_training).collect();
        threads.into_iter().map(|thread| thread.join().expect("the training thread does not panic")).collect()
    });
    for (directory, samples) in directories.iter().zip(&datasets) {
        let validation_f1 =
            sample::compute_f1_score(samples.iter().map(|sample| sample.evaluate_model(&models[get_fold(sample)])));
        let training_f1 =
            sample::compute_f1_score(samples.iter().map(|sample| sample.evaluate_model(&models[FOLD_COUNT])));
        println!(
            "{directory}: F1 {validation_f1:.3} on held-out sites ({FOLD_COUNT} folds), {training_f1:.3} on the training set"
        );
    }

    let serialize_ensemble =
        |ensemble: &TreeEnsemble| ensemble.0.iter().map(|tree| format!("{tree}\n")).collect::<String>();
    Ok(std::fs::write(
        output_path,
        [serialize_ensemble(&models[FOLD_COUNT].first_stage), serialize_ensemble(&models[FOLD_COUNT].second_stage)]
            .join("\n"),
    )?)
}
