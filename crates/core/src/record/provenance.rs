//! The origin of a record, and its deduplication key.

use schemars::JsonSchema;
use serde::Serialize;
use sha2::{Digest as _, Sha256};

use super::digest::Digest;
use super::item::Item;
use super::value_map::ValueMap;

/// The maximum length of a DNS name.
const MAX_HOST_BYTES: usize = 253;

/// The origin of a record.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Provenance {
    /// The size of the whole input in bytes.
    pub bytes: usize,
    /// The SHA-256 of the whole input.
    #[schemars(with = "String")]
    pub sha256: Digest<32>,
    /// Validated identifiers, such as repository, issue number, action and date.
    #[serde(flatten)]
    pub identifiers: ValueMap,
}

impl Provenance {
    /// Hashes the content of `item`, and records the host of its URL.
    pub fn from_item(item: &Item) -> Self {
        let bytes = item.content.as_bytes();
        let mut identifiers = ValueMap::default();
        if let Some(host) =
            item.parse_url().as_ref().and_then(|url| url.host_str()).filter(|host| host.len() <= MAX_HOST_BYTES)
        {
            identifiers.set("host", host);
        }
        Self { bytes: bytes.len(), sha256: Digest(Sha256::digest(bytes).into()), identifiers }
    }

    /// Returns the key of an entry that has no `identity`. It includes the item's `id`, so that identical messages from
    /// two senders are not treated as duplicates.
    pub(crate) fn compute_part_key(&self, item: &Item, part_index: usize) -> Digest<16> {
        let mut key_builder = KeyBuilder::new(item);
        key_builder.add_component(item.id.as_deref().unwrap_or_default().as_bytes());
        key_builder.add_component(&(part_index as u32).to_le_bytes());
        key_builder.add_component(&self.sha256.0[..16]);
        key_builder.finish()
    }
}

/// Hashes the components of a key with length prefixes, so that different component lists cannot collide.
pub(crate) struct KeyBuilder(Sha256);

impl KeyBuilder {
    pub(crate) fn new(item: &Item) -> Self {
        let mut key_builder = Self(Sha256::new_with_prefix((item.offset as u32).to_le_bytes()));
        key_builder.add_component(item.url.as_deref().unwrap_or_default().as_bytes());
        key_builder
    }

    pub(crate) fn add_component(&mut self, component: &[u8]) {
        self.0.update((component.len() as u32).to_le_bytes());
        self.0.update(component);
    }

    pub(crate) fn finish(self) -> Digest<16> {
        let hash = self.0.finalize();
        Digest(std::array::from_fn(|index| hash[index]))
    }
}
