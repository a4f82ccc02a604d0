//! Per-item limits. An item that exceeds one is refused with the corresponding error code.

/// Maximum combined size of an item's content and style sheets.
pub const MAX_ITEM_BYTES: usize = 16 << 20;
/// Maximum size of an NDJSON line. It fits the largest item in base64, or with every second byte escaped.
pub const MAX_LINE_BYTES: usize = 2 * MAX_ITEM_BYTES;
/// Maximum size of an item's `id`.
pub const MAX_ID_BYTES: usize = 4 << 10;
/// Maximum size of an item's `meta`, as JSON.
pub const MAX_META_BYTES: usize = 16 << 10;
/// Maximum element nesting depth. Chromium stops nesting at this depth, so a deeper tree would differ from the
/// browser's.
pub const MAX_DEPTH: usize = 512;
/// Maximum nesting depth of a content tree. An element can add one anonymous node to each level, and the innermost
/// element can contain a few more levels of generated content.
pub const MAX_TREE_DEPTH: usize = 2 * MAX_DEPTH + 8;
/// Maximum number of element, text and comment nodes in a page.
pub const MAX_NODES: usize = 1_500_000;
/// Maximum number of attributes in a tag.
pub const MAX_ATTRIBUTES: usize = 1024;

/// Stack size that a thread needs to run pipelines on input of the maximum depth.
pub const STACK_BYTES: usize = 8 << 20;
