//! The registry of visibility engines.

use std::sync::Arc;

use clearwell_html::HtmlEngine;
use clearwell_types::{ContentTree, EngineRequest, HtmlViewer, Refusal, SelectorQuery, VisibilityEngine};

/// A [`VisibilityEngine`] whose option and error types are erased.
type ErasedEngine = dyn Fn(&[u8], EngineRequest<'_>) -> Result<ContentTree, Refusal> + Send + Sync;

/// The engines that the `visible` stage can call, by media type.
#[derive(Clone)]
pub(crate) struct Engines(Vec<(&'static str, Arc<ErasedEngine>)>);

impl Default for Engines {
    /// Returns a registry of the built-in engines.
    fn default() -> Self {
        let mut engines = Self(Vec::new());
        engines.register_engine(HtmlEngine::MEDIA_TYPE, HtmlEngine);
        engines
    }
}

impl Engines {
    /// Registers `engine` for `media_type`, and replaces any engine for that type.
    pub fn register_engine<E: VisibilityEngine + 'static>(&mut self, media_type: &'static str, engine: E) {
        let erased_engine: Arc<ErasedEngine> =
            Arc::new(move |content, request| engine.compute_visibility(content, &request.into()).map_err(Into::into));
        self.0.retain(|(registered_type, _)| !registered_type.eq_ignore_ascii_case(media_type));
        self.0.push((media_type, erased_engine));
    }

    /// Returns the registered media type that matches the `Content-Type` value `content_type`, unless it is HTML. The
    /// HTML source decodes its input first, whereas every other engine receives the original bytes.
    pub fn find_opaque_media_type(&self, content_type: &str) -> Option<&'static str> {
        let essence = content_type.split(';').next().unwrap_or_default().trim();
        let (media_type, _) =
            self.find_entry(essence).filter(|_| !essence.eq_ignore_ascii_case(HtmlEngine::MEDIA_TYPE))?;
        Some(media_type)
    }

    /// Runs the engine for `media_type` on `content`.
    pub fn run_engine(&self, media_type: &str, content: &[u8], request: EngineRequest) -> Result<ContentTree, Refusal> {
        let (_, engine) = self.find_entry(media_type).ok_or(Refusal::UnsupportedType)?;
        engine(content, request)
    }

    fn find_entry(&self, media_type: &str) -> Option<&(&'static str, Arc<ErasedEngine>)> {
        self.0.iter().find(|(registered_type, _)| registered_type.eq_ignore_ascii_case(media_type))
    }
}

impl std::fmt::Debug for Engines {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_list().entries(self.0.iter().map(|(media_type, _)| media_type)).finish()
    }
}

/// A document for an engine, with the settings that depend on where it occurs in the item.
pub(crate) struct EngineInput<'a> {
    pub media_type: &'a str,
    pub content: &'a [u8],
    pub viewer: HtmlViewer,
    pub selector_queries: &'a [SelectorQuery],
}

impl<'a> EngineInput<'a> {
    /// Creates the input for `html`, without selector queries.
    pub fn from_html(html: &'a str, viewer: HtmlViewer) -> Self {
        Self { media_type: HtmlEngine::MEDIA_TYPE, content: html.as_bytes(), viewer, selector_queries: &[] }
    }
}
