//! The output that every format adds to the visible text: link targets and the markers of collapsed regions.

use clearwell_types::{AttributeName, ContentTree, DisclosureKind, Label, NodeId, Report, Text, resolve_link};

/// Returns the resolved target of link `id`, unless it is a fragment, is not allowed, or equals the link text.
pub fn resolve_link_target(tree: &ContentTree, id: NodeId) -> Option<Text> {
    let href = tree.get_attribute(id, AttributeName::Href).filter(|href| !href.starts_with('#'))?;
    let first_text_id = tree.iter_retained_texts(id).next()?;
    resolve_link(href, tree.get_metadata().base_url.as_ref())
        .filter(|target| tree.get_text(first_text_id).trim_ascii() != &**target)
}

/// Adds the labels for the collapsed region `id` if it contains text, and returns the marker that precedes that text.
pub fn label_collapsed_region(
    tree: &ContentTree,
    id: NodeId,
    disclosure_kind: DisclosureKind,
    report: &mut Report,
) -> Option<&'static str> {
    tree.iter_retained_texts(id).next()?;
    let (labels, marker): (&[Label], _) = match disclosure_kind {
        DisclosureKind::Details => (&[Label::COLLAPSED], Text::COLLAPSED_MARKER),
        DisclosureKind::Panel => (&[Label::COLLAPSED, Label::SCRIPT_REVEALED], Text::COLLAPSED_MARKER),
        DisclosureKind::Scripted => (&[Label::NEEDS_SCRIPT, Label::SCRIPT_REVEALED], "[needs-script]"),
    };
    labels.iter().for_each(|&label| report.add_label(label));
    Some(marker)
}
