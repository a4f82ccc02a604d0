//! Detects poison messages, which crash the worker.
//!
//! A crash increments the delivery count of a whole batch, so that count does not identify the poison message, and
//! Kafka has no such count. A redelivered message is therefore sanitized in isolation while a marker file in the state
//! directory contains its hash. The file persists after a crash.

use std::fs;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use super::message::InboundMessage;

/// Crashes after which a message is treated as poison. One is insufficient, since any message can be in progress when
/// the process is killed.
const MAX_CRASHES: usize = 2;

pub struct CrashTracker(PathBuf);

/// Crash markers for one batch. If the disk is full, crashes are not counted and only `--max-deliveries` applies.
pub struct BatchCrashMarkers {
    /// Path and message hash of each marker file left by a crash.
    crash_markers: Vec<(PathBuf, Vec<u8>)>,
    active_marker: Option<NamedTempFile>,
}

impl CrashTracker {
    pub fn from_state_directory(directory: &Path) -> std::io::Result<Self> {
        let directory = directory.join("attempts");
        fs::create_dir_all(&directory).map(|()| Self(directory))
    }

    pub fn load_markers(&self) -> BatchCrashMarkers {
        let paths = fs::read_dir(&self.0).into_iter().flatten().flatten().map(|entry| entry.path());
        let crash_markers =
            paths.filter_map(|path| fs::read(&path).ok().map(|message_hash| (path, message_hash))).collect();
        BatchCrashMarkers { crash_markers, active_marker: NamedTempFile::new_in(&self.0).ok() }
    }
}

impl BatchCrashMarkers {
    /// Runs `process_message` while the marker identifies `message`. Its argument is whether `message` has reached
    /// `MAX_CRASHES`.
    pub fn process_message_with_marker<T>(
        &self,
        group: &str,
        message: &InboundMessage,
        process_message: impl FnOnce(bool) -> T,
    ) -> T {
        let message_hash =
            Sha256::new_with_prefix(format!("{group} {} ", message.position)).chain_update(&message.payload).finalize();
        let find_matching_markers =
            || self.crash_markers.iter().filter(|(_, marker_hash)| marker_hash[..] == message_hash[..]);
        if let Some(active_marker) = &self.active_marker {
            let _ = active_marker.as_file().write_all_at(&message_hash, 0);
        }
        let result = process_message(find_matching_markers().count() >= MAX_CRASHES);
        find_matching_markers().for_each(|(path, _)| drop(fs::remove_file(path)));
        result
    }
}
