//! Compares the default rendering with those of other mail clients, feed readers and Markdown viewers.
//!
//! Text that the markup hides and only CSS reveals is removed. Any other text that some viewer does not show, such as
//! the desktop version of a block, is kept and makes the result an estimate.

use clearwell_types::{EstimateCause, HiddenCause, HtmlViewer, Refusal};
use html5ever::local_name;

use super::comparison::{IllegibleText, WordCounts};
use super::{Renderer, Rendering, outlook};
use crate::Map;
use crate::certainty::Estimates;
use crate::css::value::Rgba;
use crate::dom::{Dom, Element, Namespace};
use crate::environment::{CssSupport, Dependencies, Device};
use crate::frame::{FrameId, FrameKind, Frames};

/// A text color within this distance of white is not meant for the default background.
const MAX_BLANK_COLOR_DISTANCE: f32 = 0.1;

/// `html` is the source of the page that `renderer` renders.
pub fn check_other_viewers(
    html: &str,
    renderer: &mut Renderer,
    rendering: &mut Rendering,
    estimates: &Estimates,
) -> Result<(), Refusal> {
    let (mut dependencies, is_mail) = (rendering.dependencies, renderer.options.viewer == HtmlViewer::MailClient);
    // The causes that only another rendering has are reported as a dependence on the viewer.
    let other_estimates = Estimates::default();
    let mut has_disagreement = dependencies.contains(Dependencies::NESTED_QUERY);
    let viewer_sheet_count = usize::from(renderer.options.viewer == HtmlViewer::MarkdownViewer);
    let reduced_support_levels = [
        (CssSupport::StyleAttributes, renderer.document_index.stylesheets.len() > viewer_sheet_count),
        (CssSupport::MailSubset, is_mail && dependencies.contains(Dependencies::NON_SUBSET_CSS)),
        (
            CssSupport::None,
            !is_mail && dependencies.contains(Dependencies::STYLE_ATTRIBUTE) && can_hide_without_css(renderer.dom),
        ),
    ];
    for (css_support, _) in reduced_support_levels.into_iter().filter(|&(_, can_differ)| can_differ) {
        let reduced_rendering = renderer.render_page(Device::DEFAULT, css_support, &other_estimates)?;
        dependencies |= reduced_rendering.dependencies & Dependencies::LEGACY_CLIENT;
        has_disagreement |= hide_revealed_texts(rendering, &reduced_rendering);
    }
    // The remaining renderings remove no text, so they cannot change a result that is already an estimate.
    if has_disagreement
        || estimates.is_empty()
            && (has_stripped_element(renderer.dom, is_mail)
                || !is_legible_on_other_devices(renderer, rendering, &other_estimates)?
                || is_mail
                    && dependencies.contains(Dependencies::LEGACY_CLIENT)
                    && !is_legible_in_legacy_client(renderer, rendering, &other_estimates)?
                || is_mail && !outlook::is_all_text_legible(html, renderer, rendering, &other_estimates)?
                || !other_estimates.is_empty())
    {
        estimates.add_cause(EstimateCause::Viewer);
    }
    Ok(())
}

fn is_legible_in_legacy_client(
    renderer: &mut Renderer,
    rendering: &Rendering,
    estimates: &Estimates,
) -> Result<bool, Refusal> {
    let legacy_rendering = renderer.render_page(Device::DEFAULT, CssSupport::LegacyClient, estimates)?;
    Ok(rendering.find_texts_illegible_in(&legacy_rendering).is_empty())
}

fn is_legible_on_other_devices(
    renderer: &mut Renderer,
    rendering: &Rendering,
    estimates: &Estimates,
) -> Result<bool, Refusal> {
    let devices = [
        (Device::PHONE, Dependencies::PHONE | Dependencies::VIEWPORT_UNIT),
        (Device::DARK, Dependencies::DARK_SCHEME),
        (Device::READING_PANE, Dependencies::READING_PANE),
    ];
    for (device, _) in devices.into_iter().filter(|&(_, dependencies)| rendering.dependencies.intersects(dependencies))
    {
        if !rendering.find_texts_illegible_in(&renderer.render_page(device, CssSupport::Full, estimates)?).is_empty() {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Whether `dom` has an element that some viewers remove together with its text.
fn has_stripped_element(dom: &Dom, is_mail: bool) -> bool {
    dom.iter_nodes().filter_map(|(id, _)| dom.get_element(id)).any(|element| {
        element.get_shadow_root().is_some()
            || is_mail
                && is_named!(element.name, "svg" | "math" | "input" | "textarea" | "select" | "object" | "dialog")
    })
}

/// Hides the text of `rendering` that only the CSS that `reduced_rendering` lacks reveals. Returns whether text
/// remains that is not legible in `reduced_rendering`.
fn hide_revealed_texts(rendering: &mut Rendering, reduced_rendering: &Rendering) -> bool {
    let mut texts = rendering.find_texts_illegible_in(reduced_rendering);
    let text_count = texts.len();
    if text_count == 0 {
        return false;
    }
    let reduced_frames =
        reduced_rendering.frames.entries.iter().enumerate().filter(|(_, frame)| frame.kind == FrameKind::Text);
    let reduced_ids: Map<_, _> = reduced_frames.map(|(id, frame)| (frame.node, id)).collect();
    // A mobile-first template reveals the desktop version of a block, and hides a phone version with the same words.
    let replaced_texts = reduced_rendering.find_texts_illegible_in(rendering);
    let mut replaced_words: WordCounts =
        replaced_texts.iter().flat_map(|text| text.iter_words(&reduced_rendering.frames)).collect();
    let frames = &rendering.frames;
    let mut is_variant_text = |text: &IllegibleText| {
        2 * text.iter_words(frames).filter(|word| replaced_words.remove_word(word)).count() >= text.word_ranges.len()
    };
    texts.retain(|text| {
        let reduced_id = reduced_ids.get(&frames[text.frame].node);
        reduced_id
            .is_none_or(|&id| is_hidden_by_markup(&reduced_rendering.frames, id, frames.get_style(text.frame).color))
            && !is_variant_text(text)
    });
    let has_remaining_text = texts.len() < text_count;
    rendering.hide_texts(texts, HiddenCause::ViewerDependent);
    has_remaining_text
}

/// Whether text frame `id` is hidden by more than the loss of a background or a layout. `styled_color` is its color
/// with all CSS.
fn is_hidden_by_markup(frames: &Frames, id: FrameId, styled_color: Rgba) -> bool {
    let color = frames.get_style(id).color;
    match frames[id].hidden_reason.map(|reason| reason.cause) {
        Some(HiddenCause::LowContrast) => {
            color != styled_color
                && color.composite_over(Rgba::WHITE).compute_distance(Rgba::WHITE) <= MAX_BLANK_COLOR_DISTANCE
        }
        None | Some(HiddenCause::Covered | HiddenCause::UnsupportedStyle) => false,
        Some(_) => true,
    }
}

/// Whether an element or attribute could hide text that a `style` attribute makes legible.
fn can_hide_without_css(dom: &Dom) -> bool {
    let can_hide_text = |element: &Element| {
        let is_hidden_by_default = element.namespace != Namespace::Html
            || is_named!(
                element.name,
                "dialog" | "rp" | "datalist" | "head" | "title" | "style" | "script" | "noembed" | "noframes"
            );
        is_hidden_by_default && element.has_attribute(&local_name!("style"))
            || element.attributes.iter().any(|attribute| {
                is_named!(attribute.name.local, "hidden" | "popover" | "color" | "bgcolor" | "text" | "link")
            })
    };
    dom.iter_nodes().filter_map(|(id, _)| dom.get_element(id)).any(can_hide_text)
}
