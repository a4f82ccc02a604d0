//! Loading configuration files from the file system.

use std::path::Path;

use clearwell_boundary::FileSystemLoader;
use clearwell_core::{ConfigError, ConfigFile};

/// Reads the configuration file at `path` from the file system.
pub fn read_config_file(path: &Path) -> Result<ConfigFile, ConfigError> {
    ConfigFile::load(&FileSystemLoader, path)
}
