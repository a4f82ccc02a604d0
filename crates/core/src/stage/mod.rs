//! The built-in pipeline stages, and the [`Stage`] trait for custom ones.

mod cap;
mod chars;
mod credentials;
mod encoded;
mod extract;
mod finalize;
mod injection;
mod main_content;
mod page_fields;
mod registry;
mod render;
mod rules;
mod secrets;
mod triage;
mod unicode;
mod visible;
mod word_budget;

pub use cap::Cap;
use clearwell_types::{Label, Refusal, SelectorQuery};
pub use encoded::Encoded;
pub use extract::Extract;
pub(crate) use finalize::finalize_document;
pub use injection::InjectionConfig;
pub use main_content::MainContent;
pub use registry::Stages;
pub(crate) use registry::{NamedStage, RENDER_STAGE_NAME, VISIBLE_STAGE_NAME};
pub use render::Render;
use schemars::JsonSchema;
pub use secrets::Secrets;
use serde::Deserialize;
use serde::de::DeserializeOwned;
pub use triage::TriageConfig;
pub use unicode::Unicode;
pub use visible::Visible;
pub(crate) use visible::report_retained_markdown;

use crate::context::Context;
use crate::document::Document;
use crate::file_loader::FileLoader;

/// One step of a pipeline. The runner measures its duration, counts its findings and withholds the record if it fails.
///
/// Register an implementation with [`Stages::with`], or with [`Stages::with_config`] if it reads files.
pub trait Stage: Send + Sync {
    /// Modifies `document` and records findings in `document.report`.
    fn apply(&self, document: &mut Document, context: &Context) -> Result<(), Refusal>;

    /// Returns the phase that determines the stage's valid positions in a pipeline.
    fn get_phase(&self) -> Phase {
        Phase::Text
    }

    /// Returns the names of the stages whose results this stage reads. A pipeline that lists one of them later is
    /// rejected.
    fn get_dependencies(&self) -> &[&str] {
        &[]
    }

    /// Returns the custom labels that the stage may add, so that a pipeline can map them to verdicts.
    fn get_labels(&self) -> &[Label] {
        &[]
    }

    /// Returns the CSS selectors whose matches the stage reads from content trees. Called once, when the pipeline is
    /// built, because an engine evaluates selectors before it drops the DOM.
    fn build_selector_queries(&self) -> Vec<SelectorQuery> {
        Vec::new()
    }
}

/// The options of a stage that reads files or validates its options when the pipeline is loaded.
pub trait StageConfig: DeserializeOwned {
    /// The stage that these options configure.
    type Stage: Stage + 'static;

    /// Builds the stage. Paths in an option called `files` are already resolved against the pipeline file's directory.
    /// An error is reported with the file name and line number of the stage's table.
    fn build(self, file_loader: &dyn FileLoader) -> Result<Self::Stage, StageBuildError>;
}

/// The error that [`StageConfig::build`] returns. A `String` or a [`crate::ConfigError`] converts to it with `?`.
pub type StageBuildError = Box<dyn std::error::Error + Send + Sync>;

/// The order in which stages run. A pipeline that lists its stages in another order is rejected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// Computes which parts of the markup are hidden.
    Visibility,
    /// Selects content from the body, using the computed visibility.
    Select,
    /// Concatenates the body's parts into one text.
    Render,
    /// Deletes or rewrites characters. That can join the parts of a credential, a phrase or an encoded run, so it
    /// precedes every stage that searches for one.
    Normalize,
    /// Decodes encoded runs, and passes their payloads to the detectors.
    Decode,
    /// Searches every string, and labels the record or replaces the matches.
    Text,
    /// Truncates to the size limits, after detectors have scanned the full text.
    Truncate,
}

/// The action that a stage takes on each match.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    /// Remove or replace the match, and label the record.
    #[default]
    Remove,
    /// Only label the record, and leave the text unchanged. For files that an agent writes back.
    Flag,
}
