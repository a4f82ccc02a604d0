//! In-memory implementations of the I/O traits, for unit tests.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicI64, Ordering};

use clearwell_core::{Item, Record};
use parking_lot::Mutex;

use crate::audit_sink::{AuditSink, StorageError};
use crate::clock::Clock;
use crate::decision::{Decision, Proposal};
use crate::path_resolver::PathResolver;

pub(crate) const FAKE_ARTIFACT_REF: &str = "fake:1";

#[derive(Default)]
pub(crate) struct FakeClock(AtomicI64);

impl FakeClock {
    pub fn advance_seconds(&self, seconds: i64) {
        self.0.fetch_add(seconds, Ordering::Relaxed);
    }
}

impl Clock for FakeClock {
    fn get_unix_seconds(&self) -> i64 {
        self.0.load(Ordering::Relaxed)
    }
}

/// A file system whose working directory is `/project` and whose home directory is `/home/operator`.
#[derive(Default)]
pub(crate) struct FakePathResolver {
    pub symlinks: HashMap<PathBuf, PathBuf>,
    pub hard_linked_files: Vec<PathBuf>,
    pub unreadable_paths: Vec<PathBuf>,
    pub directories: Vec<PathBuf>,
}

impl PathResolver for FakePathResolver {
    fn make_absolute(&self, path: &Path) -> io::Result<PathBuf> {
        Ok(Path::new("/project").join(path))
    }

    fn read_symlink(&self, path: &Path) -> io::Result<Option<PathBuf>> {
        if self.unreadable_paths.iter().any(|unreadable_path| unreadable_path == path) {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        Ok(self.symlinks.get(path).cloned())
    }

    fn canonicalize_path(&self, _: &Path) -> io::Result<PathBuf> {
        Err(io::ErrorKind::NotFound.into())
    }

    fn has_hard_links(&self, path: &Path) -> bool {
        self.hard_linked_files.iter().any(|file| file == path)
    }

    fn is_directory(&self, path: &Path) -> bool {
        self.directories.iter().any(|directory| directory == path)
    }

    fn get_home_directory(&self) -> Option<PathBuf> {
        Some("/home/operator".into())
    }
}

/// Keeps a one-line summary of each write. Rejects every write if `is_failing`.
#[derive(Default)]
pub(crate) struct FakeAuditSink {
    pub entries: Mutex<Vec<String>>,
    pub is_failing: bool,
}

impl FakeAuditSink {
    fn append_entry(&self, entry: String) -> Result<(), StorageError> {
        if self.is_failing {
            return Err("simulated write failure".into());
        }
        self.entries.lock().push(entry);
        Ok(())
    }
}

impl AuditSink for FakeAuditSink {
    fn record_decision(&self, proposal: &Proposal, decision: &Decision) -> Result<(), StorageError> {
        self.append_entry(format!("{} {}", proposal.tool, decision.code.as_str()))
    }

    fn record_invalid_proposal(&self, json: &[u8], decision: &Decision) -> Result<(), StorageError> {
        self.append_entry(format!("{} {}", json.escape_ascii(), decision.code.as_str()))
    }

    fn store_withheld_item(&self, _: &Item, records: &mut [Record]) {
        if self.append_entry("withheld item".to_owned()).is_ok() {
            records.iter_mut().for_each(|record| record.artifact_ref = Some(FAKE_ARTIFACT_REF.to_owned()));
        }
    }

    fn store_error_output(&self, tool: &str, error_code: &str, raw_output: Vec<u8>) -> Option<String> {
        self.append_entry(format!("{tool} {error_code} {}", raw_output.escape_ascii())).ok()?;
        Some(FAKE_ARTIFACT_REF.to_owned())
    }
}
