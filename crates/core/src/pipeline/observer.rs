//! The interface through which a pipeline reports measurements.

use super::explanation::StageCost;
use crate::record::Record;

/// Receives the measurements of one pipeline. Install it with [`crate::Pipelines::set_observers`].
///
/// Each pipeline has its own observer, so an implementation can look up its metric series once, when it is created.
/// The methods are called on the thread that processes the item. A pipeline without an observer does not time its
/// stages.
pub trait PipelineObserver: Send + Sync {
    /// Called after a stage has processed or refused a document. `stage_index` is 0 for input parsing, and counts from
    /// 1 in the order of [`crate::Pipeline::iter_stage_names`].
    fn observe_stage(&self, stage_index: usize, cost: &StageCost);

    /// Called once for each record that the pipeline produces, including error records.
    fn observe_record(&self, record: &Record);
}
