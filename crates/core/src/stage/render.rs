use clearwell_types::Refusal;
use schemars::JsonSchema;
use serde::Deserialize;

use super::word_budget::enforce_word_budget;
use super::{Phase, Stage};
use crate::context::Context;
use crate::document::{Document, Part};
use crate::render::{Format, render_tree};

/// Renders the visible HTML, and concatenates the body's parts into one text. Limits the words that no viewer
/// displays, such as those of link targets. Every pipeline includes this stage, even if `stages` omits it.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Render {
    /// The output format for HTML.
    format: Format,
}

impl Stage for Render {
    fn apply(&self, document: &mut Document, _: &Context) -> Result<(), Refusal> {
        for part in document.parts.drain(..) {
            document.text.append_block(match part {
                Part::Text(text) => text,
                Part::Tree(tree) => render_tree(&tree, self.format, &mut document.report),
                // The pipeline has no `visible` stage, so no engine has parsed the content.
                Part::Opaque { .. } => return Err(Refusal::UnsupportedType),
            });
        }
        enforce_word_budget(document)
    }

    fn get_phase(&self) -> Phase {
        Phase::Render
    }
}
