//! The interface through which the caller supplies configuration files.

use std::io;
use std::path::Path;

/// Supplies the contents of pipeline files, their examples and rule packs.
///
/// Paths come from configuration, never from content. A relative path in a pipeline file has already been joined to
/// that file's directory.
pub trait FileLoader: Send + Sync {
    /// Returns the contents of the file at `path`, or [`io::ErrorKind::NotFound`] if it does not exist.
    fn read_file(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// Returns whether `path` is a regular file. The default implementation tries to read it.
    fn has_file(&self, path: &Path) -> bool {
        self.read_file(path).is_ok()
    }
}

/// The default loader. It has no files, and its error explains how to set another loader.
pub(crate) struct NullFileLoader;

impl FileLoader for NullFileLoader {
    fn read_file(&self, _: &Path) -> io::Result<Vec<u8>> {
        Err(io::Error::new(
            io::ErrorKind::NotFound,
            "no file loader is set; call `.with_file_loader(clearwell::FileSystemLoader)` on the `Pipelines` first",
        ))
    }
}
