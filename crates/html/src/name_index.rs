//! Hashes of the classes and ids in a page, used to reject most rules before parsing their selectors.

use std::ops::Range;

use crate::dom::NodeId;

/// 65,536 bits keep false positives rare for the few thousand names of a large page.
const PAGE_FILTER_WORDS: usize = 1024;

/// Bloom filter with one hash function. Lookups can return false positives.
pub struct BloomFilter<const WORDS: usize>(Box<[u64; WORDS]>);

impl<const WORDS: usize> Default for BloomFilter<WORDS> {
    fn default() -> Self {
        Self(Box::new([0; WORDS]))
    }
}

impl<const WORDS: usize> BloomFilter<WORDS> {
    pub fn insert(&mut self, hash: u32) {
        self.0[(hash / u64::BITS) as usize % WORDS] |= 1 << (hash % u64::BITS);
    }

    pub fn may_contain(&self, hash: u32) -> bool {
        self.0[(hash / u64::BITS) as usize % WORDS] & (1 << (hash % u64::BITS)) != 0
    }
}

/// The hashes of the classes and ids of each element.
pub struct NameIndex {
    hashes: Vec<u32>,
    /// The range of `hashes` for each node.
    ranges_by_node: Vec<Range<u32>>,
    page_filter: BloomFilter<PAGE_FILTER_WORDS>,
}

impl NameIndex {
    pub fn new(node_count: usize) -> Self {
        Self {
            hashes: Vec::with_capacity(node_count),
            ranges_by_node: vec![0..0; node_count],
            page_filter: BloomFilter::default(),
        }
    }

    /// Records the `hashes` of a `class` or `id` attribute. Calls for the same `node` must be consecutive.
    pub fn add_hashes(&mut self, node: NodeId, hashes: impl Iterator<Item = u32>) {
        let range = &mut self.ranges_by_node[node.to_index()];
        if range.end == 0 {
            range.start = self.hashes.len() as u32;
        }
        for hash in hashes {
            self.hashes.push(hash);
            self.page_filter.insert(hash);
        }
        range.end = self.hashes.len() as u32;
    }

    pub fn get_hashes(&self, node: NodeId) -> &[u32] {
        let range = &self.ranges_by_node[node.to_index()];
        &self.hashes[range.start as usize..range.end as usize]
    }

    pub fn may_contain(&self, hash: u32) -> bool {
        self.page_filter.may_contain(hash)
    }
}
