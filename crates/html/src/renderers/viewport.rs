//! Removes text that is legible at the default viewport, but at neither a slightly smaller nor a slightly larger one.

use clearwell_types::{EstimateCause, HiddenCause, Refusal};

use super::comparison::intersect_texts;
use super::{Renderer, Rendering};
use crate::certainty::Estimates;
use crate::environment::{CssSupport, Dependencies, VIEWPORT_PROBES};

pub fn check_nearby_viewports(
    renderer: &mut Renderer,
    rendering: &mut Rendering,
    estimates: &Estimates,
) -> Result<(), Refusal> {
    let mut dependencies = rendering.dependencies;
    // A container that is sized in viewport units has breakpoints at any viewport size.
    if dependencies.contains(Dependencies::VIEWPORT_UNIT | Dependencies::CONTAINER_QUERY) {
        dependencies |= Dependencies::IRREGULAR;
    }
    let differences = Dependencies::SMALLER_VIEWPORT | Dependencies::LARGER_VIEWPORT;
    // A change in layout alone can hide marginally legible text. That case needs extra renderings, so it is checked
    // only if `estimates` is empty.
    let can_differ = dependencies.contains(differences)
        || estimates.is_empty()
            && dependencies.intersects(differences | Dependencies::IRREGULAR | Dependencies::VIEWPORT_UNIT);
    if !can_differ {
        return Ok(());
    }
    let mut probes = VIEWPORT_PROBES;
    probes.sort_by_key(|probe| (dependencies.contains(probe.irregularity), dependencies.contains(probe.difference)));
    let mut illegible_texts = Vec::new();
    for (index, probe) in probes.into_iter().enumerate() {
        let probe_rendering = renderer.render_page(probe.device, CssSupport::Full, estimates)?;
        let texts = rendering.find_texts_illegible_in(&probe_rendering);
        let has_confirmed_text = if index == 0 {
            illegible_texts = texts;
            true
        } else {
            intersect_texts(&mut illegible_texts, &texts)
        };
        // The text could be legible at exactly the probed sizes, and at none between them.
        if has_confirmed_text && (dependencies | probe_rendering.dependencies).contains(probe.irregularity) {
            estimates.add_cause(EstimateCause::Viewer);
        }
        if illegible_texts.is_empty() {
            break;
        }
    }
    rendering.hide_texts(illegible_texts, HiddenCause::ViewerDependent);
    Ok(())
}
