//! Enumerates the input items in files, directories and standard input.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind, IsTerminal, Read};
use std::path::{Path, PathBuf};

use anyhow::ensure;
use clearwell_core::{Item, ItemParseError, Kind, LineBatch, LineSplitter, Mbox};
use clearwell_runtime::{DiscoveryError, InputFile, InputFormat, discover_input_files};
use clearwell_types::{MAX_ITEM_BYTES, Refusal};
use encoding_rs_io::DecodeReaderBytesBuilder;

pub const STDIN_PATH: &str = "-";
/// The size of each read from an NDJSON or mbox input. An NDJSON chunk is one task.
pub const CHUNK_BYTES: usize = 128 << 10;

/// A unit of input that one worker thread processes.
pub enum InputTask {
    /// A file, or standard input, that is one item. The worker reads it, so that queued tasks hold no content in
    /// memory.
    File(InputFile),
    Lines(LineBatch),
    /// An mbox message and its 0-based index.
    Message(Box<Item>, usize),
    ReadError(ItemParseError),
}

impl InputTask {
    /// Returns the `part` index of the task's first record.
    pub fn get_first_part_index(&self) -> usize {
        if let Self::Message(_, message_index) = self { *message_index } else { 0 }
    }

    /// Calls `on_item` with each item and the kind inferred from its path.
    pub fn for_each_item(self, mut on_item: impl FnMut(Result<Item, ItemParseError>, Option<Kind>)) {
        match self {
            #[cfg(feature = "service")]
            Self::File(InputFile { ref path, .. }) if let Some(url) = clearwell_runtime::parse_url_argument(path) => {
                on_item(clearwell_runtime::fetch_user_url(url), None)
            }
            Self::File(InputFile { path, format: InputFormat::MaildirMessage }) => {
                on_item(read_item(&path), Some(Kind::Mail))
            }
            Self::File(InputFile { path, .. }) => on_item(read_item(&path), Kind::from_extension(&path)),
            Self::Message(item, _) => on_item(Ok(*item), Some(Kind::Mail)),
            Self::Lines(lines) => lines.parse_items().for_each(|item| on_item(item, None)),
            Self::ReadError(read_error) => on_item(Err(read_error), None),
        }
    }
}

/// Returns `paths`, or an error if one does not exist. An empty list selects standard input.
pub fn validate_paths(
    mut paths: Vec<PathBuf>,
    #[cfg_attr(not(feature = "service"), expect(unused_variables, reason = "only URLs conflict with it"))]
    is_ndjson: bool,
) -> anyhow::Result<Vec<PathBuf>> {
    if paths.is_empty() {
        ensure!(
            !io::stdin().is_terminal(),
            "specify a file, directory or URL, or pipe content to standard input; see --help"
        );
        paths.push(STDIN_PATH.into());
    }
    for path in paths.iter().filter(|path| *path != STDIN_PATH) {
        #[cfg(feature = "service")]
        if clearwell_runtime::parse_url_argument(path).is_some() {
            ensure!(!is_ndjson, "--ndjson reads files and standard input; omit it to fetch a URL");
            continue;
        }
        ensure!(path.exists(), "{path:?}: no such file or directory");
    }
    Ok(paths)
}

/// Calls `on_task` with each task in input order until it returns `false`.
pub fn for_each_task(paths: &[PathBuf], is_ndjson: bool, on_task: &mut dyn FnMut(InputTask) -> bool) {
    for file in paths.iter().flat_map(|path| discover_input_files(path)) {
        let (path, result) = match file {
            Ok(InputFile { path, .. }) if is_ndjson => {
                let result = for_each_line_batch(&path, on_task);
                (path, result)
            }
            Ok(InputFile { path, format: InputFormat::Mbox }) if path != Path::new(STDIN_PATH) => {
                let result = for_each_message(&path, on_task);
                (path, result)
            }
            Ok(file) => match on_task(InputTask::File(file)) {
                true => continue,
                false => return,
            },
            Err(DiscoveryError { path, source }) => (path, Err(source)),
        };
        if !result.unwrap_or_else(|error| on_task(InputTask::ReadError(create_read_error(&path, &error)))) {
            return;
        }
    }
}

/// Each message is a separate item, so the mailbox size is unlimited and a malformed message does not affect the
/// others.
fn for_each_message(path: &Path, on_task: &mut dyn FnMut(InputTask) -> bool) -> io::Result<bool> {
    for (message_index, message) in Mbox::new(BufReader::with_capacity(CHUNK_BYTES, File::open(path)?)).enumerate() {
        if !on_task(InputTask::Message(
            Box::new(Item { content: message?.into(), ..create_empty_item(path) }),
            message_index,
        )) {
            return Ok(false);
        }
    }
    Ok(true)
}

fn for_each_line_batch(path: &Path, on_task: &mut dyn FnMut(InputTask) -> bool) -> io::Result<bool> {
    let mut reader = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(open_input(path)?);
    let mut splitter = LineSplitter::default();
    let mut chunk = vec![0; CHUNK_BYTES];
    loop {
        match reader.read(&mut chunk) {
            Ok(0) => return Ok(on_task(InputTask::Lines(splitter.finish()))),
            Ok(byte_count)
                if splitter.push(&chunk[..byte_count]).is_some_and(|lines| !on_task(InputTask::Lines(lines))) =>
            {
                return Ok(false);
            }
            Err(error) if error.kind() != ErrorKind::Interrupted => return Err(error),
            _ => {}
        }
    }
}

fn read_item(path: &Path) -> Result<Item, ItemParseError> {
    let read_limit = MAX_ITEM_BYTES as u64 + 1;
    let mut bytes = Vec::with_capacity(path.metadata().map_or(0, |metadata| metadata.len().min(read_limit)) as usize);
    // Reading `MAX_ITEM_BYTES + 1` bytes is sufficient for the pipeline to reject an oversized item.
    open_input(path)
        .and_then(|file| file.take(read_limit).read_to_end(&mut bytes))
        .map_err(|error| create_read_error(path, &error))?;
    let content_type = get_xml_media_type(path).map(String::from);
    Ok(Item { content: bytes.into(), content_type, ..create_empty_item(path) })
}

/// Returns the media type of `path` if a browser would parse that file as XML instead of HTML.
fn get_xml_media_type(path: &Path) -> Option<&'static str> {
    match path.extension()?.to_ascii_lowercase().to_str()? {
        "xhtml" => Some("application/xhtml+xml"),
        "svg" => Some("image/svg+xml"),
        _ => None,
    }
}

fn open_input(path: &Path) -> io::Result<Box<dyn Read>> {
    Ok(if path == STDIN_PATH { Box::new(io::stdin()) } else { Box::new(File::open(path)?) })
}

fn create_empty_item(path: &Path) -> Item {
    Item { id: Some(path.to_string_lossy().into_owned()), ..Item::default() }
}

fn create_read_error(path: &Path, error: &io::Error) -> ItemParseError {
    let reason = match error.kind() {
        ErrorKind::NotFound => "no such file",
        ErrorKind::PermissionDenied => "permission denied",
        _ => "the system reported an error",
    };
    ItemParseError { item: Box::new(create_empty_item(path)), refusal: Refusal::ReadFailed { reason } }
}
