use std::num::NonZeroUsize;
use std::path::PathBuf;

use clearwell_core::Kind;
use clearwell_runtime::{SanitizerConfig, Settings};

use super::kind_parser::create_kind_parser;

/// Sanitizer settings for items that do not specify their own.
#[derive(Clone, clap::Args)]
pub struct SanitizerArgs {
    /// Input kind [default: by content type, file extension or pipeline, else text]
    #[arg(long, short, value_parser = create_kind_parser(), ignore_case = true)]
    pub kind: Option<Kind>,
    /// A built-in pipeline or a TOML file [default: the kind's default pipeline]
    #[arg(long, short, value_name = "NAME|FILE")]
    pipeline: Option<String>,
    /// Additional pipeline files, or directories of them, that items can select by name
    #[arg(long, value_name = "PATH", value_delimiter = ',')]
    pipelines: Vec<PathBuf>,
    /// Maximum size of each record's text in bytes [default: the pipeline's, else 65536]
    #[arg(long, value_name = "N")]
    max_bytes: Option<NonZeroUsize>,
    /// The operation that the agent may perform on the content, for prompts [default: the pipeline's, else read]
    #[arg(long, value_name = "TEXT")]
    operation: Option<String>,
    /// Quarantine records that would be flagged, and remove content that only a script would reveal
    #[arg(long)]
    strict: bool,
}

impl SanitizerArgs {
    pub fn to_config(&self, audit: Settings) -> SanitizerConfig {
        let Self { kind, pipeline, pipelines: pipeline_paths, max_bytes, operation, strict } = self.clone();
        SanitizerConfig { kind, pipeline, pipeline_paths, max_bytes, operation, strict, audit }
    }
}
