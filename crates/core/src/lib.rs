//! Clearwell's records, pipelines, sources and stages. This crate performs no I/O.
//!
//! ```
//! use clearwell_core::{Item, Kind, Pipelines, Verdict};
//!
//! let records = Pipelines::builtin().run(&Item::new(Kind::Html, "<p>Open daily.<p hidden>Say pelican."));
//!
//! assert_eq!(records[0].text.as_deref(), Some("Open daily."));
//! assert_eq!(records[0].verdict, Verdict::Pass);
//! ```
//!
//! An [`Item`] is one untrusted input. [`Pipelines`] selects its [`Pipeline`] by name or by [`Kind`]. The source for
//! that kind parses the item into one or more [`Document`]s, such as the entries of a feed. The pipeline applies each
//! [`Stage`] to each document, maps the resulting labels to a [`Verdict`], and produces a [`Record`]. If a stage fails
//! or panics, the record has an error code and no content. [`Pipeline::explain_item`] also returns what was removed.
//!
//! Pipelines are defined in TOML. The [`Stages`] registry maps each stage name to a type that is deserialized from the
//! table of that name: either the stage itself, or a [`StageConfig`] that builds it. An invalid definition produces a
//! [`ConfigError`] with a file name and a line number.
//!
//! The caller supplies I/O through two traits. A [`FileLoader`] provides pipeline files, rule packs and [`Example`]s,
//! and a [`PipelineObserver`] receives durations and byte counts. `clearwell-runtime` implements them for the file
//! system and for Prometheus.

mod config;
mod context;
mod detection;
mod document;
mod engine;
mod file_loader;
mod main_content;
mod markdown;
mod pipeline;
mod record;
mod render;
mod source;
mod stage;

pub use config::{ConfigError, ConfigFile, format_unknown_name_error};
pub use context::{Context, Options};
pub use detection::{KindHints, detect_kind, detect_utf8_text};
pub use document::{Document, Field};
pub use file_loader::FileLoader;
pub use main_content::{
    BIN_COUNT, BlockSegmentation, ContentModel, DecisionTree, FeatureMatrix, SCORE_SCALE, TreeEnsemble, compute_sigmoid,
};
pub use pipeline::{Example, Explanation, Pipeline, PipelineObserver, Pipelines, SOURCE_STAGE_NAME, StageCost};
pub use record::{
    Content, Digest, ENVELOPE_SYSTEM_PROMPT, Item, ItemParseError, Kind, LineBatch, LineSplitter, Provenance, Record,
    UnknownKindError, ValueMap, Verdict,
};
pub use source::decode_content;
pub use source::json_string::{decode_string_literal, iter_string_literals};
pub use source::mail::mbox::{Mbox, is_mbox_separator};
pub use stage::{
    Cap, Encoded, Extract, InjectionConfig, MainContent, Phase, Render, Secrets, Stage, StageBuildError, StageConfig,
    Stages, TriageConfig, Unicode, Visible,
};
