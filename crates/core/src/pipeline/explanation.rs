//! The trace of a pipeline run.

use std::time::Duration;

use clearwell_types::{Note, Refusal};
use serde::Serialize;

use crate::record::Record;

/// Byte counts and duration of one stage on one document.
#[derive(Clone, Debug, Serialize)]
pub struct StageCost {
    /// The stage's name, or `source` for input parsing.
    pub stage: &'static str,
    /// Content size before the stage, in bytes.
    pub bytes_in: usize,
    /// Content size after the stage, in bytes.
    pub bytes_out: usize,
    /// The stage's elapsed time.
    pub duration: Duration,
    /// The error, if the stage failed.
    pub refusal: Option<Refusal>,
}

/// Per-stage trace of one run. Contains removed text, so never pass it to an agent.
#[derive(Debug, Default, Serialize)]
pub struct Explanation {
    /// The records that the run produced.
    pub records: Vec<Record>,
    /// A note for each removal or detection, with the `part` index of its record.
    pub notes: Vec<(usize, Note)>,
    /// Each stage's cost on each document, in execution order.
    pub costs: Vec<StageCost>,
}

impl Explanation {
    /// Returns each stage's cost, summed over all documents.
    pub fn sum_costs_by_stage(&self) -> Vec<StageCost> {
        let mut totals: Vec<StageCost> = Vec::new();
        for cost in &self.costs {
            match totals.iter_mut().find(|total| total.stage == cost.stage) {
                Some(total) => {
                    (total.bytes_in, total.bytes_out) =
                        (total.bytes_in + cost.bytes_in, total.bytes_out + cost.bytes_out);
                    (total.duration, total.refusal) = (total.duration + cost.duration, total.refusal.or(cost.refusal));
                }
                None => totals.push(cost.clone()),
            }
        }
        totals
    }
}
