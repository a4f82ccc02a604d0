//! File access for the gate: reading originals and candidates, and applying an accepted rewrite.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use clearwell_core::Kind;
use clearwell_types::MAX_ITEM_BYTES;
use walkdir::WalkDir;

/// Returns `paths`, with each directory replaced by the non-hidden Markdown files under it, sorted by name.
pub fn collect_markdown_files(paths: &[PathBuf]) -> anyhow::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        ensure!(path.exists(), "{path:?}: no such file or directory");
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let entries = WalkDir::new(path).min_depth(1).sort_by_file_name().into_iter();
        for entry in entries.filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
            let entry = entry.with_context(|| format!("cannot traverse {path:?}"))?;
            // Skip symbolic links, which could redirect the write outside the directory.
            if entry.file_type().is_file() && Kind::from_extension(entry.path()) == Some(Kind::Markdown) {
                files.push(entry.into_path());
            }
        }
    }
    Ok(files)
}

/// Reads at most `MAX_ITEM_BYTES + 1` bytes from `reader`, which is sufficient for the gate to reject oversized input.
pub fn read_gate_input(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(MAX_ITEM_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Reads the file at `path` with the size limit of [`read_gate_input`].
pub fn read_gate_file(path: &Path) -> anyhow::Result<Vec<u8>> {
    File::open(path).and_then(read_gate_input).with_context(|| format!("cannot read {path:?}"))
}

/// Writes `content` to the file that `path` resolves to, preserving its mode. Fails if the file no longer contains
/// `expected_content`.
pub fn replace_file_atomically(path: &Path, expected_content: &[u8], content: &[u8]) -> anyhow::Result<()> {
    let try_replace = || {
        let path = path.canonicalize()?;
        let (directory, metadata) = (path.parent().context("the path is not a file")?, path.metadata()?);
        let mut file = tempfile::Builder::new().prefix(".clearwell-").tempfile_in(directory)?;
        file.write_all(content)?;
        // Best effort: only root can change a file's owner.
        let _ = std::os::unix::fs::fchown(&file, Some(metadata.uid()), Some(metadata.gid()));
        file.as_file().set_permissions(metadata.permissions())?;
        file.as_file().sync_all()?;
        ensure!(read_gate_file(&path)? == expected_content, "the file changed after it was validated");
        file.persist(&path)?;
        Ok(File::open(directory)?.sync_all()?)
    };
    if expected_content == content { Ok(()) } else { try_replace().with_context(|| format!("cannot replace {path:?}")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn directory_traversal_skips_hidden_files_symlinks_and_other_kinds() {
        let directory = tempfile::tempdir().unwrap();
        for name in ["b.md", "a.md", ".hidden.md", "c.txt"] {
            std::fs::write(directory.path().join(name), "").unwrap();
        }
        std::os::unix::fs::symlink("a.md", directory.path().join("link.md")).unwrap();
        let files = collect_markdown_files(&[directory.path().to_owned()]).unwrap();
        assert_eq!(files, ["a.md", "b.md"].map(|name| directory.path().join(name)));
    }

    #[test]
    fn file_is_replaced_only_if_it_has_the_expected_content() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("a.md");
        std::fs::write(&path, "current").unwrap();
        assert!(replace_file_atomically(&path, b"stale", b"new").is_err());
        assert_eq!(read_gate_file(&path).unwrap(), b"current");

        replace_file_atomically(&path, b"current", b"new").unwrap();
        assert_eq!(read_gate_file(&path).unwrap(), b"new");
    }
}
