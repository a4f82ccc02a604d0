//! The `--tools` file: per-tool output settings and rules that map failures to error codes.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clearwell_core::{ConfigError, ConfigFile, Kind, Pipelines};
use regex::Regex;
use serde::Deserialize;
use toml::Spanned;

/// Name of the table that applies to every tool without its own table.
const WILDCARD_TOOL_NAME: &str = "*";

/// Error rules for all tools, as `(code, message, lowercase phrases to match)`.
const BUILTIN_ERROR_RULES: [(&str, &str, &[&str]); 4] = [
    ("NOT_FOUND", "the tool did not find what it was asked for", &["no such file", "enoent", "status code 404"]),
    ("PERMISSION_DENIED", "the tool was refused access", &["permission denied", "access denied", "eacces"]),
    ("UNREACHABLE", "the tool could not connect", &["connection refused", "could not resolve host", "econnrefused"]),
    ("INVALID_ARGUMENTS", "the tool refused its arguments", &["validation error", "invalid arguments"]),
];

/// The contents of a `--tools` file.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolsConfig {
    tools: BTreeMap<String, ToolSettings>,
    /// The paths of the pipeline files that the settings reference.
    #[serde(skip)]
    pub pipeline_files: Vec<PathBuf>,
}

/// The settings of one tool.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ToolSettings {
    /// The kind of the tool's output.
    pub kind: Option<Kind>,
    pipeline: Option<Spanned<String>>,
    /// Whether the tool reads local files that the agent may write back.
    #[serde(rename = "local")]
    pub is_local: Option<bool>,
    /// Maximum size of an error's `detail`. If `None`, errors have no `detail`.
    pub detail_bytes: Option<NonZeroUsize>,
    errors: Vec<ErrorRule>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct ErrorRule {
    code: String,
    message: String,
    status: Option<i64>,
    #[serde(rename = "matches")]
    pattern: Option<ErrorPattern>,
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
struct ErrorPattern(Regex);

impl TryFrom<String> for ErrorPattern {
    type Error = regex::Error;

    fn try_from(pattern: String) -> Result<Self, regex::Error> {
        Regex::new(&pattern).map(Self)
    }
}

impl ToolsConfig {
    /// Parses `file`, which was read from `path`, and loads the pipelines that it references into `pipelines`.
    pub fn from_config_file(file: &ConfigFile, path: &Path, pipelines: &mut Pipelines) -> Result<Self, ConfigError> {
        let mut tools: Self = file.parse()?;
        for name in tools.tools.values_mut().filter_map(|settings| settings.pipeline.as_mut()) {
            if pipelines.get(name.get_ref()).is_none() {
                let pipeline_path = path.with_file_name(name.get_ref());
                let loaded_name =
                    pipelines.load_file(&pipeline_path).map_err(|error| file.create_error(Some(name.span()), error))?;
                *name.get_mut() = loaded_name.to_string();
                tools.pipeline_files.push(pipeline_path);
            }
        }
        Ok(tools)
    }

    /// Returns the settings of `tool`, falling back to those of `*` and then to the defaults.
    pub fn get_settings(&self, tool: &str) -> &ToolSettings {
        static DEFAULT_SETTINGS: ToolSettings =
            ToolSettings { kind: None, pipeline: None, is_local: None, detail_bytes: None, errors: Vec::new() };
        self.tools.get(tool).or_else(|| self.tools.get(WILDCARD_TOOL_NAME)).unwrap_or(&DEFAULT_SETTINGS)
    }

    /// Returns the code and message of the first rule that matches `status` and `error_text`. Configured rules take
    /// precedence over built-in rules.
    pub(super) fn match_error_rule(&self, tool: &str, status: Option<i64>, error_text: &str) -> Option<(&str, &str)> {
        let mut configured_rules = [tool, WILDCARD_TOOL_NAME]
            .into_iter()
            .filter_map(|name| self.tools.get(name))
            .flat_map(|tool| &tool.errors);
        let configured_rule = configured_rules.find(|rule| {
            rule.status.is_none_or(|expected| status == Some(expected))
                && rule.pattern.as_ref().is_none_or(|pattern| pattern.0.is_match(error_text))
        });
        configured_rule.map(|rule| (rule.code.as_str(), rule.message.as_str())).or_else(|| {
            let error_text = error_text.to_ascii_lowercase();
            let builtin_rule = BUILTIN_ERROR_RULES
                .iter()
                .find(|(.., phrases)| phrases.iter().any(|phrase| error_text.contains(phrase)));
            builtin_rule.map(|&(code, message, _)| (code, message))
        })
    }
}

impl ToolSettings {
    /// Returns the name of the tool's pipeline, which is already loaded.
    pub fn get_pipeline_name(&self) -> Option<&str> {
        self.pipeline.as_ref().map(|name| name.get_ref().as_str())
    }
}
