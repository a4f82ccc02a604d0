//! Runs parsing, styling, layout and visibility analysis for one page.

use clearwell_types::{BoundingBox, EngineRequest, EstimateCause, HtmlViewer, Refusal};
use html5ever::local_name;
use url::Url;

use crate::certainty::Estimates;
use crate::document_index::DocumentIndex;
use crate::dom::Dom;
use crate::environment::{CssSupport, Device};
use crate::frame::Frames;
use crate::paint::HiddenSegment;
use crate::renderers::{self, Renderer, Rendering};
use crate::{disclosure, nested_document, parse};

/// Resolving a relative link copies and parses the base URL, which costs about this many steps for each of its bytes.
const STEPS_PER_BASE_URL_BYTE: usize = 8;

/// A parsed page with the computed visibility of each frame.
pub struct Page {
    pub dom: Dom,
    pub document_index: DocumentIndex,
    pub frames: Frames,
    pub hidden_segments: Vec<HiddenSegment>,
    /// The bounds of each text frame, indexed by frame ID.
    pub text_bounds: Vec<Option<BoundingBox>>,
    pub base_url: Option<Url>,
    /// Whether the page has scripts that the viewer would run.
    pub has_scripts: bool,
    pub has_missing_styles: bool,
    pub estimates: Estimates,
    /// The byte count of all text that is not hidden, without surrounding white space.
    pub visible_bytes: usize,
}

impl Page {
    /// Parses `html` with the scripting flag set to `is_scripting_enabled`, and computes the visibility of each frame.
    pub fn from_html(html: &str, is_scripting_enabled: bool, options: &EngineRequest) -> Result<Self, Refusal> {
        let (budget, is_browser) = (options.budget, options.viewer == HtmlViewer::Browser);
        let mut dom = parse::parse_document(html, is_scripting_enabled, budget)?;
        let mut document_index = DocumentIndex::from_dom(&dom);
        if is_browser && !document_index.inline_frames.is_empty() {
            nested_document::attach_nested_documents(&mut dom, document_index.inline_frames, budget)?;
            document_index = DocumentIndex::from_dom(&dom);
        }
        document_index.superseded_details.iter().for_each(|&id| disclosure::set_open_attribute(&mut dom, id, false));
        let base_url = resolve_base_url(&dom, &document_index, options.url.as_ref());
        let base_url_bytes = base_url.as_ref().map_or(0, |base_url| base_url.as_str().len());
        budget.consume_steps(STEPS_PER_BASE_URL_BYTE * base_url_bytes * document_index.link_count)?;

        let estimates = Estimates::default();
        let has_scripts = is_browser && document_index.has_scripts;
        if has_scripts {
            estimates.add_cause(EstimateCause::Script);
        }
        if is_browser {
            document_index.estimate_causes.iter().for_each(|&cause| estimates.add_cause(cause));
        }
        let mut renderer = Renderer {
            dom: &mut dom,
            document_index: &document_index,
            base_url: base_url.as_ref(),
            has_scripts,
            options,
        };
        let mut rendering = renderer.render_page(Device::DEFAULT, CssSupport::Full, &estimates)?;
        renderers::check_nearby_viewports(&mut renderer, &mut rendering, &estimates)?;
        if !is_browser {
            renderers::check_other_viewers(html, &mut renderer, &mut rendering, &estimates)?;
        }
        let Rendering { frames, hidden_segments, text_bounds, has_missing_styles, .. } = rendering;
        let visible_bytes = frames
            .entries
            .iter()
            .filter(|frame| frame.is_visible_text())
            .map(|frame| frame.text.trim_ascii().len())
            .sum();
        Ok(Self {
            dom,
            document_index,
            frames,
            hidden_segments,
            text_bounds,
            base_url,
            has_scripts,
            has_missing_styles,
            estimates,
            visible_bytes,
        })
    }
}

/// <https://html.spec.whatwg.org/multipage/urls-and-fetching.html#document-base-url>
fn resolve_base_url(dom: &Dom, document_index: &DocumentIndex, document_url: Option<&Url>) -> Option<Url> {
    let href = document_index.base.and_then(|id| dom.get_element(id)?.get_attribute(&local_name!("href")));
    href.and_then(|href| Url::options().base_url(document_url).parse(href).ok()).or_else(|| document_url.cloned())
}
