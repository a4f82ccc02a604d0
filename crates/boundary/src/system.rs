//! The standard-library defaults. No other module of this crate accesses the file system, the environment or a clock.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clearwell_core::FileLoader;

use crate::clock::Clock;
use crate::path_resolver::PathResolver;

/// The operating system's wall clock.
#[derive(Clone, Copy, Debug, Default)]
pub struct SystemClock;

impl Clock for SystemClock {
    fn get_unix_seconds(&self) -> i64 {
        chrono::Utc::now().timestamp()
    }
}

/// Resolves paths in this process's file system, working directory and home directory.
#[derive(Clone, Copy, Debug, Default)]
pub struct SystemPathResolver;

impl PathResolver for SystemPathResolver {
    fn make_absolute(&self, path: &Path) -> io::Result<PathBuf> {
        std::path::absolute(path)
    }

    fn read_symlink(&self, path: &Path) -> io::Result<Option<PathBuf>> {
        path.read_link().map(Some).or_else(|error| match error.kind() {
            ErrorKind::InvalidInput | ErrorKind::NotFound | ErrorKind::NotADirectory => Ok(None),
            _ => Err(error),
        })
    }

    fn canonicalize_path(&self, path: &Path) -> io::Result<PathBuf> {
        path.canonicalize()
    }

    #[cfg(unix)]
    fn has_hard_links(&self, path: &Path) -> bool {
        path.metadata().is_ok_and(|metadata| metadata.is_file() && std::os::unix::fs::MetadataExt::nlink(&metadata) > 1)
    }

    #[cfg(not(unix))]
    fn has_hard_links(&self, _: &Path) -> bool {
        false
    }

    fn is_directory(&self, path: &Path) -> bool {
        path.is_dir()
    }

    fn get_home_directory(&self) -> Option<PathBuf> {
        std::env::home_dir()
    }
}

/// Loads configuration files from the file system. Relative paths are resolved against the working directory.
#[derive(Clone, Copy, Debug, Default)]
pub struct FileSystemLoader;

impl FileLoader for FileSystemLoader {
    fn read_file(&self, path: &Path) -> io::Result<Vec<u8>> {
        std::fs::read(path)
    }

    fn has_file(&self, path: &Path) -> bool {
        path.is_file()
    }
}

/// Returns the instant at which `timeout` elapses. `similar` compares its deadline with the monotonic system clock, so
/// a [`Clock`] cannot supply it.
pub(crate) fn compute_deadline(timeout: Duration) -> Instant {
    Instant::now() + timeout
}
