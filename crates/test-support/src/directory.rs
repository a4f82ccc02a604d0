//! Temporary directories and the files in them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::command::{CommandOutput, build_clearwell_command, run_to_completion};

/// A temporary working directory with its own state directory. Deleted on drop.
pub struct TestDirectory(TempDir);

impl TestDirectory {
    /// Creates an empty directory.
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Creates a directory that contains `files`, given as pairs of relative path and content.
    pub fn with_files(files: &[(&str, &str)]) -> Self {
        let directory = Self::new();
        files.iter().for_each(|(name, content)| directory.write_file(name, content));
        directory
    }

    /// Returns the absolute path of the directory.
    pub fn get_path(&self) -> &Path {
        self.0.path()
    }

    /// Returns the absolute path of the file `name`.
    pub fn join_path(&self, name: &str) -> PathBuf {
        self.get_path().join(name)
    }

    /// Writes `content` to the file `name`, creating its parent directories.
    pub fn write_file(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.join_path(name).parent().unwrap()).unwrap();
        fs::write(self.join_path(name), content).unwrap();
    }

    /// Reads the file `name` as UTF-8.
    pub fn read_file(&self, name: &str) -> String {
        fs::read_to_string(self.join_path(name)).unwrap()
    }

    /// Builds a `clearwell` command that uses this directory as its working directory.
    pub fn build_command(&self, arguments: &[&str]) -> Command {
        let mut command = build_clearwell_command(arguments);
        command.current_dir(self.get_path()).env("CLEARWELL_STATE", self.join_path("state"));
        command
    }

    /// Runs `clearwell` in this directory with `arguments`, and with `input` on stdin.
    pub fn run_clearwell(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> CommandOutput {
        run_to_completion(&mut self.build_command(arguments), input)
    }

    /// Returns the audit store entry for `reference`, as printed by `audit show`.
    pub fn read_audit_entry(&self, reference: &serde_json::Value) -> String {
        self.run_clearwell(&["audit", "show", reference.as_str().unwrap()], "").stdout
    }
}

impl Default for TestDirectory {
    fn default() -> Self {
        Self::new()
    }
}

/// Converts `path` to a command-line argument. Panics if it is not UTF-8.
pub fn path_to_str(path: &Path) -> &str {
    path.to_str().unwrap()
}

/// Writes `content` to the file `name` in `directory` and returns its path.
pub fn write_file(directory: &TempDir, name: &str, content: impl AsRef<[u8]>) -> String {
    let path = directory.path().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, content).unwrap();
    path_to_str(&path).to_owned()
}
