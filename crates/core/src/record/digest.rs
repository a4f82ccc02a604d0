//! Hash values in records.

use serde::{Serialize, Serializer};

/// A hash that is formatted as lowercase hexadecimal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Digest<const N: usize>(pub [u8; N]);

impl<const N: usize> Digest<N> {
    fn with_hex<T>(&self, callback: impl FnOnce(&str) -> T) -> T {
        callback(data_encoding::HEXLOWER.encode_mut_str(&self.0, &mut [0; 64][..2 * N]))
    }
}

impl<const N: usize> std::fmt::Display for Digest<N> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.with_hex(|hex| formatter.write_str(hex))
    }
}

impl<const N: usize> Serialize for Digest<N> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.with_hex(|hex| serializer.serialize_str(hex))
    }
}
