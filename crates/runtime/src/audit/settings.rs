//! The location, replica name and retention of the audit store.

use std::path::{Path, PathBuf};

use anyhow::Context;
use etcetera::BaseStrategy;
use sha2::{Digest, Sha256};

use super::retention::Retention;

const MAX_REPLICA_NAME_BYTES: usize = 64;
/// Length of the directory hash in a generated replica name, before hex encoding.
const DIRECTORY_HASH_BYTES: usize = 2;

/// Configuration of a [`Store`](crate::Store).
#[derive(Clone, Debug)]
pub struct Settings {
    /// The state directory. If `None`, every write fails.
    pub directory: Option<PathBuf>,
    /// The prefix of each `artifact_ref`. Defaults to the host name and a hash of `directory`.
    pub replica: Option<String>,
    /// Overrides for the retention limits that are persisted in the store.
    pub retention: Retention,
    /// A shell command that receives quarantined and failed records.
    pub on_held_command: Option<String>,
    /// Logs a background failure that no caller waits for.
    pub log_warning: fn(&str),
}

impl Settings {
    /// Returns the default settings with `directory` as the state directory.
    pub fn in_folder(directory: PathBuf) -> Self {
        Self { directory: Some(directory), ..Self::default() }
    }

    /// Returns the state directory, which may not exist yet, or an error if `directory` is `None`.
    pub fn get_directory(&self) -> anyhow::Result<&Path> {
        self.directory.as_deref().context("this user has no home directory; pass --state")
    }

    /// Returns `replica`, or else the host name plus a hash of `directory`, which distinguishes replicas on one host.
    pub(super) fn resolve_replica_name(&self) -> String {
        if let Some(replica) = &self.replica {
            return replica.clone();
        }
        let path = self.directory.as_deref().and_then(|directory| std::path::absolute(directory).ok());
        let path_hash = Sha256::digest(path.unwrap_or_default().as_os_str().as_encoded_bytes());
        let suffix = format!("-{}", data_encoding::HEXLOWER.encode(&path_hash[..DIRECTORY_HASH_BYTES]));
        let system = rustix::system::uname();
        let host_name = system.nodename().to_string_lossy();
        let host_characters = host_name.chars().filter(|&character| is_replica_name_char(character));
        host_characters.take(MAX_REPLICA_NAME_BYTES - suffix.len()).chain(suffix.chars()).collect()
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            directory: get_default_directory(),
            replica: None,
            retention: Retention::default(),
            on_held_command: None,
            log_warning: |message| eprintln!("clearwell: {message}"),
        }
    }
}

/// Validates `name` as a value of [`Settings::replica`].
pub fn parse_replica_name(name: &str) -> Result<String, &'static str> {
    let is_valid_name = (1..=MAX_REPLICA_NAME_BYTES).contains(&name.len())
        && name.chars().all(is_replica_name_char)
        && !name.starts_with('-');
    is_valid_name.then(|| name.to_owned()).ok_or("use up to 64 letters, digits, dots, dashes and underscores")
}

fn is_replica_name_char(character: char) -> bool {
    character.is_ascii_alphanumeric() || "._-".contains(character)
}

fn get_default_directory() -> Option<PathBuf> {
    Some(etcetera::base_strategy::Xdg::new().ok()?.state_dir()?.join("clearwell"))
}
