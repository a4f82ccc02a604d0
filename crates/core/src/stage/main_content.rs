use clearwell_types::Refusal;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Phase, Stage};
use crate::context::Context;
use crate::document::{Document, Part};
use crate::main_content::retain_main_content;

/// Removes: navigation, banners, related links, footers and other boilerplate around a page's main content.
/// Why: less text means a smaller attack surface and a lower token cost.
/// Keeps: all but the most obvious boilerplate on a page with few links. Hidden text is never restored.
/// Misses: some content on pages without a distinct main region, such as listings; `page` keeps everything.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MainContent {}

impl Stage for MainContent {
    fn apply(&self, document: &mut Document, context: &Context) -> Result<(), Refusal> {
        document.parts.iter_mut().try_for_each(|part| match part {
            Part::Tree(tree) => retain_main_content(tree, &context.budget, &mut document.report),
            Part::Text(_) | Part::Opaque { .. } => Ok(()),
        })
    }

    fn get_phase(&self) -> Phase {
        Phase::Select
    }
}
