//! The file system queries that path checks require.

use std::io;
use std::path::{Path, PathBuf};

/// A read-only view of the file system in which the agent's tools run.
pub trait PathResolver: Send + Sync {
    /// Joins a relative `path` to the working directory, without resolving `..` or symbolic links.
    fn make_absolute(&self, path: &Path) -> io::Result<PathBuf>;

    /// Returns the target of the symbolic link at `path`, or `None` if `path` is not a symbolic link or does not exist.
    /// An error causes the path to be denied.
    fn read_symlink(&self, path: &Path) -> io::Result<Option<PathBuf>>;

    /// Resolves the existing `path` as the kernel does for this process.
    fn canonicalize_path(&self, path: &Path) -> io::Result<PathBuf>;

    /// Returns whether `path` is a file with more than one hard link.
    fn has_hard_links(&self, path: &Path) -> bool;

    /// Returns whether `path` resolves to a directory.
    fn is_directory(&self, path: &Path) -> bool;

    /// Returns the directory that `~` expands to.
    fn get_home_directory(&self) -> Option<PathBuf>;
}
