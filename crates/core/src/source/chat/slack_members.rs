//! The members of Slack blocks, elements and attachments that Slack displays.

/// The members of a legacy attachment, in rendering order.
pub(super) const ATTACHMENT_MEMBERS: &[&str] =
    &["pretext", "author_name", "title", "text", "fields", "blocks", "actions", "footer"];
/// The members of an element of an attachment's `fields`.
pub(super) const FIELD_MEMBERS: &[&str] = &["title", "value"];
/// The members that any known type displays. They are an estimate for a type that is not known.
pub(super) const GENERIC_MEMBERS: &[&str] = &[
    "pretext",
    "author_name",
    "label",
    "title",
    "subtitle",
    "text",
    "description",
    "body",
    "details",
    "output",
    "fields",
    "elements",
    "element",
    "accessory",
    "placeholder",
    "hint",
    "sources",
    "tasks",
    "blocks",
    "actions",
    "footer",
    "rows",
];
/// The members that Slack exposes only to screen readers, in a dialog or in an open menu.
pub(super) const HIDDEN_MEMBERS: [&str; 5] = ["alt_text", "accessibility_label", "confirm", "options", "option_groups"];

/// Returns the displayed members of a block or element of `block_type` in rendering order, if the type is known.
/// <https://docs.slack.dev/reference/block-kit/blocks>
pub(super) fn get_displayed_members(block_type: &str) -> Option<&'static [&'static str]> {
    Some(match block_type {
        "section" => &["text", "fields", "accessory"],
        "mrkdwn" | "header" | "alert" | "button" | "workflow_button" | "url" => &["text"],
        "actions" | "context" | "context_actions" | "rich_text" | "carousel" => &["elements"],
        "image" => &["title"],
        "input" => &["label", "element", "hint"],
        "video" => &["author_name", "title", "description"],
        "table" => &["rows"],
        "card" => &["title", "subtitle", "body", "actions"],
        "container" => &["title", "subtitle", "child_blocks"],
        "plan" => &["title", "tasks"],
        "task_card" => &["title", "details", "output", "sources"],
        "divider" | "file" | "overflow" | "checkboxes" | "radio_buttons" | "icon_button" | "feedback_buttons" => &[],
        _ if ["select", "picker", "_input"].iter().any(|suffix| block_type.ends_with(suffix)) => &["placeholder"],
        _ => return None,
    })
}
