//! The per-item context that sources and stages receive.

use clearwell_types::{Budget, ContentTree, EngineRequest, Refusal, SelectorQuery};

use crate::detection::KindEvidence;
use crate::engine::{EngineInput, Engines};
use crate::record::{Item, Kind};

/// Settings that apply to every item of a run, regardless of its pipeline.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Maximum size of each record's text. Overrides the pipeline's limit.
    pub max_bytes: Option<usize>,
    /// Quarantines records that would be flagged, and removes content that only a script would reveal.
    pub strict: bool,
    /// Delivers records that would be quarantined, with the label `released`. For use after a reviewer has approved
    /// them.
    pub release: bool,
}

/// Information about the item that a source or a stage is processing.
#[derive(Debug)]
#[non_exhaustive]
pub struct Context<'a> {
    /// The unmodified input item.
    pub item: &'a Item,
    /// The kind that the item is parsed as.
    pub kind: Kind,
    /// The run's settings.
    pub options: Options,
    /// The item's remaining work budget.
    pub budget: Budget,
    pub(crate) kind_evidence: KindEvidence,
    pub(crate) engines: &'a Engines,
    /// The selector queries of all stages of the pipeline.
    pub(crate) selector_queries: &'a [SelectorQuery],
}

impl<'a> Context<'a> {
    /// Creates the context for one run of `item`.
    pub(crate) fn new(
        item: &'a Item,
        kind: Kind,
        options: Options,
        engines: &'a Engines,
        selector_queries: &'a [SelectorQuery],
    ) -> Self {
        Self {
            item,
            kind,
            kind_evidence: KindEvidence::Declaration,
            options,
            budget: Budget::from_input_size(item.get_byte_count()),
            engines,
            selector_queries,
        }
    }

    /// Whether nothing declares the format of the item's plain strings, so that each may contain any markup.
    pub(crate) fn has_untyped_strings(&self) -> bool {
        matches!(self.kind, Kind::Tool | Kind::Json) || self.kind_evidence == KindEvidence::Fallback
    }

    /// Runs the registered engine on `input`, with this item's URL, style sheets and budget.
    pub(crate) fn compute_visibility(&self, input: EngineInput, is_explaining: bool) -> Result<ContentTree, Refusal> {
        let request = EngineRequest {
            url: self.item.parse_url(),
            viewer: input.viewer,
            stylesheets: &self.item.stylesheets,
            selector_queries: input.selector_queries,
            is_strict: self.options.strict,
            is_explaining,
            budget: &self.budget,
        };
        self.engines.run_engine(input.media_type, input.content, request)
    }
}
