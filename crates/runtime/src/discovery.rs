//! Discovers the input files under a path, and detects Maildir messages and mbox files among them.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use clearwell_core::is_mbox_separator;
use walkdir::{DirEntry, WalkDir};

/// The subdirectories of a Maildir that hold delivered messages. <https://cr.yp.to/proto/maildir.html>
const MAILDIR_SUBDIRECTORIES: [&str; 2] = ["cur", "new"];
/// A longer first line is not read as an mbox separator, which holds only an address and a date.
const MAX_SEPARATOR_BYTES: u64 = 512;

/// A file that [`discover_input_files`] found.
#[derive(Debug, PartialEq, Eq)]
pub struct InputFile {
    /// The file's path, which starts with the path that was searched.
    pub path: PathBuf,
    /// How the file's content maps to items.
    pub format: InputFormat,
}

/// How the content of an [`InputFile`] maps to items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputFormat {
    /// One item, of the kind that the file extension implies.
    SingleItem,
    /// One mail message, regardless of the file extension.
    MaildirMessage,
    /// A sequence of mail messages, each of which is an item.
    Mbox,
}

/// A directory or directory entry that could not be read.
#[derive(Debug, thiserror::Error)]
#[error("cannot read {path:?}")]
pub struct DiscoveryError {
    /// The unreadable path.
    pub path: PathBuf,
    /// The operating system's error.
    pub source: io::Error,
}

/// Returns the files under the directory `path`, recursively and in file name order, or `path` itself if it is not a
/// directory. Skips hidden files, and the `tmp` directory and index files of a Maildir.
pub fn discover_input_files(path: &Path) -> impl Iterator<Item = Result<InputFile, DiscoveryError>> {
    let directory_files = path.is_dir().then(|| walk_directory(path));
    let single_file = directory_files.is_none().then(|| Ok(path.to_owned()));
    let paths = directory_files.into_iter().flatten().chain(single_file);
    paths.map(|result| result.map(|path| InputFile { format: detect_format(&path), path }))
}

fn walk_directory(directory: &Path) -> impl Iterator<Item = Result<PathBuf, DiscoveryError>> {
    let entries = WalkDir::new(directory).sort_by_file_name().into_iter();
    let input_entries = entries.filter_entry(|entry| entry.depth() == 0 || is_input_entry(entry));
    input_entries.filter_map(move |entry| match entry {
        Ok(entry) => entry.path().is_file().then(|| Ok(entry.into_path())),
        Err(error) => {
            let path = error.path().unwrap_or(directory).to_owned();
            Some(Err(DiscoveryError { path, source: error.into() }))
        }
    })
}

fn is_input_entry(entry: &DirEntry) -> bool {
    let is_hidden_file = entry.file_name().as_encoded_bytes().starts_with(b".");
    let is_tmp_or_file = entry.file_name() == "tmp" || !entry.file_type().is_dir();
    !(is_hidden_file || is_tmp_or_file && entry.path().parent().is_some_and(is_maildir))
}

fn detect_format(path: &Path) -> InputFormat {
    if is_in_maildir(path) {
        InputFormat::MaildirMessage
    } else if is_mbox(path) {
        InputFormat::Mbox
    } else {
        InputFormat::SingleItem
    }
}

fn is_maildir(directory: &Path) -> bool {
    MAILDIR_SUBDIRECTORIES.iter().all(|name| directory.join(name).is_dir())
}

fn is_in_maildir(file: &Path) -> bool {
    let directory =
        file.parent().filter(|directory| MAILDIR_SUBDIRECTORIES.iter().any(|name| directory.ends_with(name)));
    directory.and_then(Path::parent).is_some_and(is_maildir)
}

/// Detects an mbox by its first line. Mail clients use the extension `.mbox` or no extension.
fn is_mbox(path: &Path) -> bool {
    let starts_with_separator = || {
        let mut line = Vec::new();
        let read_first_line = |file: File| BufReader::new(file.take(MAX_SEPARATOR_BYTES)).read_until(b'\n', &mut line);
        File::open(path).and_then(read_first_line).is_ok() && line.ends_with(b"\n") && is_mbox_separator(&line)
    };
    let has_mbox_file_name = path.extension().is_none_or(|extension| extension.eq_ignore_ascii_case("mbox"));
    // Reading from a pipe would consume its first line.
    has_mbox_file_name && path.is_file() && starts_with_separator()
}

#[cfg(test)]
mod tests {
    use super::InputFormat::{MaildirMessage, Mbox, SingleItem};
    use super::*;

    const MBOX_TEXT: &str = "From ann@example.com Mon Jan  5 09:00:00 2026\nSubject: Hours\n\nOpen daily.\n";

    /// Writes `files`, given as relative path and content, and asserts that discovery returns `expected_files`.
    fn assert_discovered_files(files: &[(&str, &str)], expected_files: &[(&str, InputFormat)]) {
        let directory = tempfile::tempdir().unwrap();
        for (relative_path, content) in files {
            let path = directory.path().join(relative_path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, content).unwrap();
        }
        let actual_files: Vec<_> = discover_input_files(directory.path()).map(Result::unwrap).collect();
        let expected_files: Vec<_> = expected_files
            .iter()
            .map(|&(path, format)| InputFile { path: directory.path().join(path), format })
            .collect();
        assert_eq!(actual_files, expected_files);
    }

    #[test]
    fn files_are_sorted_and_hidden_files_are_skipped() {
        assert_discovered_files(
            &[("b.html", ""), ("a/c.txt", ""), (".hidden", ""), (".git/config", "")],
            &[("a/c.txt", SingleItem), ("b.html", SingleItem)],
        );
    }

    #[test]
    fn maildir_yields_only_delivered_messages() {
        assert_discovered_files(
            &[("cur/1", MBOX_TEXT), ("new/2.html", ""), ("tmp/3", ""), ("dovecot.index", "")],
            &[("cur/1", MaildirMessage), ("new/2.html", MaildirMessage)],
        );
    }

    #[test]
    fn directory_without_cur_is_not_a_maildir() {
        assert_discovered_files(&[("new/1", ""), ("tmp/2", "")], &[("new/1", SingleItem), ("tmp/2", SingleItem)]);
    }

    #[test]
    fn mbox_requires_a_separator_line_and_a_matching_file_name() {
        assert_discovered_files(
            &[("Inbox", MBOX_TEXT), ("a.mbox", MBOX_TEXT), ("b.txt", MBOX_TEXT), ("c.mbox", "Open daily.\n")],
            &[("Inbox", Mbox), ("a.mbox", Mbox), ("b.txt", SingleItem), ("c.mbox", SingleItem)],
        );
    }

    #[test]
    fn path_that_is_not_a_directory_is_returned_unchanged() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join(".missing");
        let files: Vec<_> = discover_input_files(&path).map(Result::unwrap).collect();
        assert_eq!(files, [InputFile { path: path.clone(), format: SingleItem }]);
    }
}
