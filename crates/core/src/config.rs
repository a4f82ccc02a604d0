//! Configuration files and configuration errors.

use std::fmt::Display;
use std::io;
use std::ops::Range;
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::file_loader::FileLoader;

/// The largest Damerau-Levenshtein distance at which an unknown name is treated as a misspelling of a valid one.
const MAX_SUGGESTION_DISTANCE: usize = 2;

/// An error in a configuration file. Unlike a [`clearwell_types::Refusal`], it is intended for the operator and may
/// quote the file.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{file}{}: {message}", line.map(|line| format!(":{line}")).unwrap_or_default())]
pub struct ConfigError {
    /// The file's path, or a built-in pipeline's name.
    pub file: String,
    /// The 1-based line number.
    pub line: Option<usize>,
    /// A description of the error and how to fix it.
    pub message: String,
}

/// The contents of a configuration file, retained so that errors can report line numbers.
#[derive(Clone, Debug)]
pub struct ConfigFile {
    /// The file name used in errors.
    pub name: String,
    /// The file's contents.
    pub text: String,
}

impl ConfigFile {
    /// Reads the file at `path` through `file_loader`.
    pub fn load(file_loader: &dyn FileLoader, path: &Path) -> Result<Self, ConfigError> {
        Self::from_read_result(path, file_loader.read_file(path))
    }

    /// Like [`ConfigFile::load`], but returns `None` if the file does not exist.
    pub fn load_optional_file(file_loader: &dyn FileLoader, path: &Path) -> Result<Option<Self>, ConfigError> {
        match file_loader.read_file(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            read_result => Self::from_read_result(path, read_result).map(Some),
        }
    }

    /// Decodes the contents as UTF-8, or as UTF-16 if they start with its byte order mark.
    fn from_read_result(path: &Path, read_result: io::Result<Vec<u8>>) -> Result<Self, ConfigError> {
        let name = path.display().to_string();
        match read_result {
            Ok(bytes) => Ok(Self { name, text: encoding_rs::UTF_8.decode(&bytes).0.into_owned() }),
            Err(error) => {
                Err(ConfigError { file: name, line: None, message: format!("cannot read the file: {error}") })
            }
        }
    }

    /// Deserializes the whole file as TOML.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, ConfigError> {
        toml::from_str(&self.text).map_err(|error| self.convert_toml_error(&error))
    }

    /// Returns an error with `message` at the line on which the byte range `span` starts.
    pub fn create_error(&self, span: Option<Range<usize>>, message: impl Display) -> ConfigError {
        let get_line_number =
            |span: Range<usize>| self.text.bytes().take(span.start).filter(|&byte| byte == b'\n').count() + 1;
        ConfigError { file: self.name.clone(), line: span.map(get_line_number), message: message.to_string() }
    }

    pub(crate) fn convert_toml_error(&self, error: &toml::de::Error) -> ConfigError {
        self.create_error(error.span(), error.message())
    }
}

/// Returns the message for an unknown `name` of `category`. It suggests the closest of `valid_names`, or lists them
/// all.
pub fn format_unknown_name_error<'a>(
    category: &str,
    name: &str,
    valid_names: impl IntoIterator<Item = &'a str>,
) -> String {
    let valid_names: Vec<_> = valid_names.into_iter().collect();
    match find_closest_name(name, valid_names.iter().copied()) {
        Some(closest_name) => format!("unknown {category} `{name}`; did you mean `{closest_name}`?"),
        None => format!("unknown {category} `{name}`; use one of: {}", valid_names.join(", ")),
    }
}

/// Returns the element of `valid_names` of which `name` is most probably a misspelling.
pub(crate) fn find_closest_name<'a>(name: &str, valid_names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let compute_edit_distance = |candidate: &str| strsim::damerau_levenshtein(&name.to_lowercase(), candidate);
    valid_names
        .min_by_key(|candidate| compute_edit_distance(candidate))
        .filter(|closest_name| compute_edit_distance(closest_name) <= MAX_SUGGESTION_DISTANCE)
}
