//! Keeps a collapsed region only if a working control expands it, and its text is legible when expanded.

use clearwell_types::{Budget, DisclosureKind, HiddenCause, Refusal, is_blank};
use html5ever::{Attribute, QualName, local_name, ns};

use crate::Map;
use crate::document_index::DocumentIndex;
use crate::dom::{Dom, Element, NodeId};
use crate::frame::{FrameId, FrameKind, Frames, HiddenReason, LayoutMode};

/// Smaller text, in pixels, is not noticed as a control.
const MIN_CONTROL_FONT_SIZE: f32 = 8.0;
const INTERACTIVE_ROLES: [&str; 9] =
    ["button", "tab", "link", "menuitem", "treeitem", "combobox", "switch", "checkbox", "radio"];

pub fn hide_unreachable_regions(
    dom: &Dom,
    document_index: &DocumentIndex,
    frames: &mut Frames,
    budget: &Budget,
) -> Result<(), Refusal> {
    let controls = document_index.panel_controls.values().chain(document_index.popover_controls.values()).flatten();
    let mut control_frames: Map<_, Option<FrameId>> = controls.map(|&control| (control, None)).collect();
    if !control_frames.is_empty() {
        for (id, frame) in frames.entries.iter().enumerate().filter(|(_, frame)| frame.kind == FrameKind::Element) {
            control_frames.entry(frame.node).and_modify(|control_frame| *control_frame = Some(id));
        }
    }
    for id in 0..frames.entries.len() {
        let LayoutMode::Collapsed(disclosure_kind) = frames[id].layout_mode else { continue };
        let checker = ControlChecker { dom, frames, region: id, budget };
        let has_working_control = |controls: &Map<NodeId, Vec<NodeId>>| {
            let mut controls = controls[&frames[id].node].iter().filter_map(|control| control_frames[control]);
            controls.any(|control| checker.is_working_control(control))
        };
        let is_reachable = match disclosure_kind {
            DisclosureKind::Scripted => true,
            DisclosureKind::Details if is_details_content(frames, id) => {
                frames.iter_children(frames[id].get_parent()).any(|child| {
                    // The default summary is an anonymous box of the `<details>`.
                    let is_summary = match frames[child].kind {
                        FrameKind::Anonymous => {
                            frames[child].layout_mode == LayoutMode::Block
                                && frames[child].get_subtree_end() == id
                                && !dom.iter_child_elements(frames[id].node).any(|(_, child)| is_summary_element(child))
                        }
                        _ => dom.get_element(frames[child].node).is_some_and(is_summary_element),
                    };
                    is_summary && checker.is_working_control(child)
                })
            }
            DisclosureKind::Details => has_working_control(&document_index.popover_controls),
            DisclosureKind::Panel => has_working_control(&document_index.panel_controls),
        };
        budget.consume_steps(frames.get_subtree_range(id).len())?;
        if !is_reachable {
            let subtree_range = frames.get_subtree_range(id);
            frames.entries[subtree_range].iter_mut().for_each(|frame| {
                frame.hidden_reason = frame.hidden_reason.or(Some(HiddenReason::new(HiddenCause::NoVisibleControl, id)))
            });
        }
    }
    Ok(())
}

fn is_summary_element(element: &Element) -> bool {
    element.is_html_element(&local_name!("summary"))
}

/// Whether frame `id` is the content of a closed `<details>`.
fn is_details_content(frames: &Frames, id: FrameId) -> bool {
    frames[id].layout_mode == LayoutMode::Collapsed(DisclosureKind::Details) && frames[id].kind == FrameKind::Anonymous
}

/// Returns the content frames of the closed `<details>` elements that have visible text.
pub fn find_closed_details(frames: &Frames, budget: &Budget) -> Vec<FrameId> {
    let has_text = |id: FrameId| {
        frames.get_subtree_range(id).inspect(|_| budget.deduct_steps(1)).any(|id| frames[id].is_visible_text())
    };
    (0..frames.entries.len()).filter(|&id| is_details_content(frames, id) && has_text(id)).collect()
}

/// Whether a user may be unable to open all of the closed `<details>` in `regions` at once: opening one can hide the
/// summary of another, or close a member of its group.
pub fn has_interdependent_details(dom: &Dom, frames: &Frames, regions: &[FrameId]) -> bool {
    let is_group_member = |&id: &FrameId| {
        dom.get_element(frames[id].node).is_some_and(|details| details.has_attribute(&local_name!("name")))
    };
    regions.len() > 1 || regions.iter().any(is_group_member)
}

pub fn set_open_attribute(dom: &mut Dom, id: NodeId, is_open: bool) {
    let Some(element) = dom.get_element_mut(id) else { return };
    let open_attribute = Attribute { name: QualName::new(None, ns!(), local_name!("open")), value: Default::default() };
    let other_attributes = element.attributes.iter().filter(|attribute| attribute.name != open_attribute.name);
    element.attributes = other_attributes.chain(is_open.then_some(&open_attribute)).cloned().collect();
}

/// Checks the controls of one collapsed region.
struct ControlChecker<'a> {
    dom: &'a Dom,
    frames: &'a Frames,
    region: FrameId,
    budget: &'a Budget,
}

impl ControlChecker<'_> {
    fn is_working_control(&self, control: FrameId) -> bool {
        let Some(element) = self.dom.get_element(self.frames[control].node) else { return false };
        let is_focusable = match element.get_attribute(&local_name!("tabindex")) {
            Some(tab_index) => tab_index.trim_ascii().parse::<u16>().is_ok(),
            None => {
                is_named!(element.name, "button" | "input" | "select" | "summary" | "details")
                    || element.name == local_name!("a") && element.has_attribute(&local_name!("href"))
            }
        } && self.frames.get_style(control).is_visible()
            && self.frames[control].layout_mode != LayoutMode::Contents;
        let can_activate_control = |text: FrameId| is_focusable || self.frames.get_style(text).has_pointer_events;
        (is_focusable || is_interactive_element(element))
            && !self.is_disabled_control(control, element)
            && self
                .frames
                .get_subtree_range(control)
                .any(|text| self.is_legible_text(text) && can_activate_control(text))
    }

    fn is_disabled_control(&self, control: FrameId, element: &Element) -> bool {
        let is_form_control = is_named!(element.name, "button" | "input" | "select");
        element.has_attribute_value(&local_name!("aria-disabled"), "true")
            || is_form_control && element.has_attribute(&local_name!("disabled"))
            || self.frames.iter_ancestors(control).inspect(|_| self.budget.deduct_steps(1)).any(|id| {
                self.frames.get_style(id).is_inert
                    || self.dom.get_element(self.frames[id].node).is_some_and(|ancestor| {
                        ancestor.has_attribute(&local_name!("inert"))
                            || ancestor.has_attribute(&local_name!("disabled"))
                                && (ancestor.name == local_name!("button")
                                    || is_form_control && ancestor.name == local_name!("fieldset"))
                    })
            })
    }

    /// Whether frame `id` has legible letters or digits outside the region and all later collapsed regions, which may
    /// still be marked hidden.
    fn is_legible_text(&self, id: FrameId) -> bool {
        let (frames, frame) = (self.frames, &self.frames[id]);
        let is_unresolved_region = |ancestor: FrameId| ancestor >= self.region && frames[ancestor].is_collapsed();
        self.budget.consume_steps(1 + frame.text.len()).is_ok()
            && frame.is_visible_text()
            && frames.get_style(id).font_size >= MIN_CONTROL_FONT_SIZE
            && frame.text.matches(char::is_alphanumeric).any(|character| !is_blank(character))
            && !frames.iter_ancestors(id).inspect(|_| self.budget.deduct_steps(1)).any(is_unresolved_region)
    }
}

/// Whether the markup of `element` declares that it responds to a click.
fn is_interactive_element(element: &Element) -> bool {
    is_named!(element.name, "a" | "button" | "input" | "label" | "summary")
        || INTERACTIVE_ROLES.iter().any(|role| element.has_attribute_token(&local_name!("role"), role))
        || element
            .attributes
            .iter()
            .any(|attribute| is_named!(attribute.name.local, "onclick" | "aria-expanded" | "aria-selected"))
}
