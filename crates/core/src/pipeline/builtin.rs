//! The pipelines that are embedded in the library.

/// The source text of a built-in pipeline.
pub(super) struct BuiltinPipeline {
    pub(super) name: &'static str,
    pub(super) toml: &'static str,
    /// The contents of its `NAME.examples.jsonl`.
    pub(super) examples: &'static str,
}

macro_rules! include_pipelines {
    ($($name:literal),*) => {
        &[$(BuiltinPipeline {
            name: $name,
            toml: include_str!(concat!("../../pipelines/", $name, ".toml")),
            examples: include_str!(concat!("../../pipelines/", $name, ".examples.jsonl")),
        }),*]
    };
}

pub(super) const BUILTIN_PIPELINES: &[BuiltinPipeline] =
    include_pipelines!("text", "page", "web", "release", "issue", "feed", "chat", "mail", "tool", "source");

pub(super) fn find_builtin_pipeline(name: &str) -> Option<&'static BuiltinPipeline> {
    BUILTIN_PIPELINES.iter().find(|builtin| builtin.name == name)
}
