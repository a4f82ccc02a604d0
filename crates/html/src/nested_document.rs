//! Parses the documents of `<iframe srcdoc>` elements into the DOM of their page.
//!
//! A nested document becomes the fragment of its `<iframe>`, like a shadow tree, so that its style sheets are scoped to
//! it and everything that hides the frame hides it too.

use clearwell_types::{Budget, Refusal};
use html5ever::local_name;

use crate::dom::{Dom, NodeData, NodeId};
use crate::parse;

/// Documents in more levels of frames are not parsed, and their text is not output.
const MAX_NESTING_DEPTH: usize = 3;
/// Budget steps to set up the parser, and to parse and store one byte.
const STEPS_PER_DOCUMENT: usize = 4000;
const STEPS_PER_BYTE: usize = 8;

/// Attaches the documents of `frames`, and of the frames in those documents.
pub fn attach_nested_documents(dom: &mut Dom, mut frames: Vec<NodeId>, budget: &Budget) -> Result<(), Refusal> {
    for _ in 0..MAX_NESTING_DEPTH {
        for frame in std::mem::take(&mut frames) {
            let Some(source) = get_frame_source(dom, frame) else { continue };
            budget.consume_steps(STEPS_PER_DOCUMENT + STEPS_PER_BYTE * source.len())?;
            // A `srcdoc` document is never in quirks mode.
            let document =
                parse::parse_document(&format!("<!doctype html>{source}"), dom.is_scripting_enabled, budget)?;
            let nodes = adopt_document(dom, document, frame);
            frames.extend(nodes.into_iter().filter(|&id| get_frame_source(dom, id).is_some()));
        }
    }
    Ok(())
}

/// Returns the `srcdoc` attribute of node `id`, if it is an `<iframe>`.
pub fn get_frame_source(dom: &Dom, id: NodeId) -> Option<&str> {
    let frame = dom.get_element(id).filter(|element| element.is_html_element(&local_name!("iframe")))?;
    frame.get_attribute(&local_name!("srcdoc"))
}

/// Moves all nodes of `document` into `dom` as the fragment of `frame`, and returns their new IDs.
fn adopt_document(dom: &mut Dom, mut document: Dom, frame: NodeId) -> Vec<NodeId> {
    let old_ids: Vec<_> = document.iter_nodes().map(|(id, _)| id).collect();
    let new_ids: Vec<_> = old_ids.iter().map(|_| dom.create_node(NodeData::Document)).collect();
    let get_new_id = |id: NodeId| new_ids[id.to_index()];
    for old_id in old_ids {
        let mut data = std::mem::replace(&mut document[old_id].data, NodeData::Document);
        match &mut data {
            NodeData::Document => data = NodeData::Fragment { shadow_host: Some(frame) },
            NodeData::Fragment { shadow_host } => *shadow_host = shadow_host.map(get_new_id),
            NodeData::Element(element) => element.fragment = element.fragment.map(get_new_id),
            _ => {}
        }
        dom[get_new_id(old_id)].data = data;
        for child in document.iter_children(old_id) {
            dom.insert_child(get_new_id(old_id), None, get_new_id(child));
        }
    }
    if let Some(frame) = dom.get_element_mut(frame) {
        frame.fragment = Some(get_new_id(NodeId::DOCUMENT));
    }
    new_ids
}
