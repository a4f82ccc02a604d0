//! Styles, lays out and paints a parsed page in one environment.

use clearwell_types::{BoundingBox, EngineRequest, EstimateCause, HiddenCause, HtmlViewer, Refusal};
use typed_arena::Arena;
use url::Url;

use super::comparison::{self, IllegibleText};
use crate::certainty::Estimates;
use crate::css::{self, MatchingTree, StyleResolver};
use crate::disclosure;
use crate::document_index::DocumentIndex;
use crate::dom::Dom;
use crate::environment::{CssSupport, Dependencies, Device, Environment};
use crate::frame::{self, Frames, HiddenReason};
use crate::paint::{self, HiddenSegment, HiddenText, PaintOutput};

/// The inputs that all renderings of a page share.
pub struct Renderer<'a> {
    pub dom: &'a mut Dom,
    pub document_index: &'a DocumentIndex,
    pub base_url: Option<&'a Url>,
    /// Whether the page has scripts that the viewer would run.
    pub has_scripts: bool,
    pub options: &'a EngineRequest<'a>,
}

/// The visibility of a page's text in one environment.
pub struct Rendering {
    pub frames: Frames,
    pub hidden_segments: Vec<HiddenSegment>,
    pub text_bounds: Vec<Option<BoundingBox>>,
    pub has_missing_styles: bool,
    pub dependencies: Dependencies,
}

impl Renderer<'_> {
    /// Renders the page, including the collapsed regions that a user can expand.
    pub fn render_page(
        &mut self,
        device: Device,
        css_support: CssSupport,
        estimates: &Estimates,
    ) -> Result<Rendering, Refusal> {
        let environment = Environment::new(device, css_support, self.options.viewer != HtmlViewer::Browser);
        let budget = self.options.budget;
        let mut rendering = self.render_current_state(&environment, estimates)?;
        disclosure::hide_unreachable_regions(self.dom, self.document_index, &mut rendering.frames, budget)?;
        // Opening a `<details>` changes the matching rules and the layout, so the page is rendered in that state too.
        let frames = &rendering.frames;
        let closed_details = disclosure::find_closed_details(frames, budget);
        if !self.document_index.stylesheets.is_empty()
            && disclosure::has_interdependent_details(self.dom, frames, &closed_details)
        {
            estimates.add_cause(EstimateCause::UnsupportedFeature);
        }
        if !closed_details.is_empty() {
            closed_details.iter().for_each(|&id| disclosure::set_open_attribute(self.dom, frames[id].node, true));
            let expanded_rendering = self.render_current_state(&environment, estimates)?;
            closed_details.iter().for_each(|&id| disclosure::set_open_attribute(self.dom, frames[id].node, false));
            let mut checked_end = 0;
            let content_ids = closed_details.iter().flat_map(|&region| {
                let unchecked_ids = region.max(checked_end)..frames[region].get_subtree_end();
                checked_end = checked_end.max(unchecked_ids.end);
                unchecked_ids
            });
            let illegible_texts = comparison::find_illegible_texts(frames, content_ids, &expanded_rendering.frames);
            rendering.hide_texts(illegible_texts, HiddenCause::Invisible);
            rendering.dependencies = expanded_rendering.dependencies;
        }
        Ok(rendering)
    }

    fn render_current_state(&self, environment: &Environment, estimates: &Estimates) -> Result<Rendering, Refusal> {
        let &Self { document_index, base_url, has_scripts, options, .. } = self;
        let dom = &*self.dom;
        let (mut frames, has_missing_styles) = {
            let tree = MatchingTree::new(dom, document_index, options.budget, estimates);
            let text_arena = Arena::new();
            let supplied_stylesheets = (options.viewer == HtmlViewer::Browser).then_some(options.stylesheets);
            let has_url_fragment = options.url.as_ref().is_some_and(|url| url.fragment().is_some());
            let stylesheets = css::compile_page_sheets(
                &tree,
                document_index,
                supplied_stylesheets,
                base_url,
                has_url_fragment,
                environment,
                &text_arena,
            )?;
            let block_arena = Arena::new();
            let style_resolver =
                StyleResolver::new(&tree, &stylesheets, (&block_arena, &text_arena), options.is_explaining);
            let (viewport, should_trust_scripts) =
                (environment.device.get_layout_viewport(), has_scripts && !options.is_strict);
            (
                frame::build_frames(&tree, document_index, style_resolver, viewport, should_trust_scripts)?,
                stylesheets.has_missing_sheet,
            )
        };
        let PaintOutput { hidden_segments, text_bounds } =
            paint::mark_hidden_text(dom, &mut frames, document_index.body, has_scripts, options.budget, estimates)?;
        let dependencies = environment.get_dependencies();
        Ok(Rendering { frames, hidden_segments, text_bounds, has_missing_styles, dependencies })
    }
}

impl Rendering {
    /// Returns the legible words of this rendering that are not legible in `other`.
    pub(super) fn find_texts_illegible_in(&self, other: &Self) -> Vec<IllegibleText> {
        comparison::find_illegible_texts(&self.frames, 0..self.frames.entries.len(), &other.frames)
    }

    pub(super) fn hide_texts(&mut self, texts: Vec<IllegibleText>, cause: HiddenCause) {
        let hidden_texts = texts.into_iter().map(|text| HiddenText {
            frame: text.frame,
            hidden_reason: HiddenReason::new(cause, self.frames[text.frame].get_parent()),
            byte_ranges: text.has_legible_word.then_some(text.word_ranges),
        });
        let hidden_texts = hidden_texts.collect();
        self.hidden_segments.extend(paint::apply_hidden_texts(&mut self.frames, hidden_texts));
    }
}
