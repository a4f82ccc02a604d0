//! The input of the decision trees.

/// Number of bins into which a feature value from 0 to 1 is quantized.
pub const BIN_COUNT: usize = 32;
/// Number of blocks that are scored together, which lets the compiler vectorize the loop.
pub const LANE_COUNT: usize = 32;
/// The initial capacity in columns, which fits the features of both model stages.
const EXPECTED_FEATURE_COUNT: usize = 160;

/// The quantized features of a page's blocks, with one column per feature.
#[derive(Clone)]
pub struct FeatureMatrix {
    /// The number of rows.
    pub block_count: usize,
    cells: Vec<i8>,
}

impl FeatureMatrix {
    /// Creates a matrix with `block_count` rows and no columns.
    pub fn new(block_count: usize) -> Self {
        Self { block_count, cells: Vec::with_capacity(EXPECTED_FEATURE_COUNT * (block_count + LANE_COUNT)) }
    }

    /// Returns the length of a column, including its padding.
    pub(super) fn get_stride(&self) -> usize {
        self.block_count.next_multiple_of(LANE_COUNT).max(LANE_COUNT)
    }

    /// Returns the number of columns.
    pub fn get_feature_count(&self) -> usize {
        self.cells.len() / self.get_stride()
    }

    /// Adds a feature column. `values` range from 0 to 1.
    pub fn add_column(&mut self, values: impl Iterator<Item = f32>) {
        self.add_zeroed_column().iter_mut().zip(values).for_each(|(cell, value)| *cell = Self::quantize_value(value));
    }

    /// Adds a column of zeros and returns it.
    pub fn add_zeroed_column(&mut self) -> &mut [i8] {
        let start = self.cells.len();
        self.cells.resize(start + self.get_stride(), 0);
        &mut self.cells[start..]
    }

    /// Returns the bin of `value`, which ranges from 0 to 1.
    pub fn quantize_value(value: f32) -> i8 {
        (value * (BIN_COUNT - 1) as f32 + 0.5).clamp(0.0, (BIN_COUNT - 1) as f32) as i8
    }

    /// Returns column `feature_index` for modification.
    pub fn get_column_mut(&mut self, feature_index: usize) -> &mut [i8] {
        let stride = self.get_stride();
        &mut self.cells[feature_index * stride..][..stride]
    }

    /// Returns column `feature_index`, padded to a multiple of the lane count.
    pub fn get_column(&self, feature_index: usize) -> &[i8] {
        &self.cells[feature_index * self.get_stride()..][..self.get_stride()]
    }
}
