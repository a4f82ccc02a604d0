use serde_json::{Value, json};

use super::*;
use crate::{Label, MAX_TREE_DEPTH};

const HIDDEN_VISIBILITY: Visibility = Visibility::Hidden(HiddenCause::Covered);

/// Builds the nodes: 0 root, 1 link, 2 visible text, 3 hidden paragraph, 4 its text, 5 disclosure, 6 its text.
fn build_sample_tree() -> ContentTree {
    let mut builder = TreeBuilder::default();
    let link_id = builder.open_node(Node::new_inline(Role::Link));
    builder.add_attribute(AttributeName::Href, "/menu");
    let bounding_box = Some(BoundingBox { left: 8.0, top: 8.0, right: 40.0, bottom: 24.0 });
    let source_range = Some(SourceRange { start: 3, end: 9 });
    builder.add_text(Node { bounding_box, source_range, ..Node::new_text(Visibility::Visible) }, "Café ");
    builder.close_node();
    builder.open_node(Node { visibility: HIDDEN_VISIBILITY, font_size: f32::NAN, ..Node::new_block(Role::Paragraph) });
    builder.add_text(Node::new_text(Visibility::Visible), "pelican");
    builder.close_node();
    builder.open_node(Node { display: Display::Disclosure(DisclosureKind::Details), ..Node::default() });
    builder.add_text(Node::new_text(Visibility::Visible), "More");
    builder.add_label(Label::STYLES_MISSING);
    builder.set_metadata(Metadata { base_url: "https://a.example/".parse().ok(), ..Metadata::default() });
    let query = SelectorQuery { selector: "a".into(), projection: Projection::Nodes };
    builder.add_selector_matches(query, SelectorMatches::Nodes(vec![link_id]));
    builder.finish().unwrap()
}

fn build_nested_tree(depth: usize) -> Result<ContentTree, TreeError> {
    let mut builder = TreeBuilder::default();
    (0..depth).for_each(|_| _ = builder.open_node(Node::default()));
    builder.finish()
}

#[test]
fn builder_preserves_structure_text_and_attributes() {
    let tree = build_sample_tree();
    assert_eq!(tree.iter_children(ContentTree::ROOT).collect::<Vec<_>>(), [1, 3, 5]);
    assert_eq!((tree.get_text(2), tree.get_attribute(1, AttributeName::Href)), ("Café ", Some("/menu")));
    assert_eq!(tree.get_attribute(2, AttributeName::Href), None);
    assert_eq!(tree.compute_bounding_box(ContentTree::ROOT), tree[2].bounding_box);
}

#[test]
fn descendants_inherit_visibility_and_hidden_text_is_reported() {
    let tree = build_sample_tree();
    assert_eq!(
        [2, 4, 6].map(|id| tree[id].visibility),
        [Visibility::Visible, HIDDEN_VISIBILITY, Visibility::Collapsed]
    );
    assert_eq!(tree.iter_hidden_texts().collect::<Vec<_>>(), [HiddenText::new(HiddenCause::Covered, "pelican")]);
}

#[test]
fn boilerplate_is_excluded_from_retained_text() {
    let mut tree = build_sample_tree();
    assert_eq!(tree.get_retained_bytes(), "CaféMore".len());
    tree.mark_boilerplate(1);
    tree.mark_boilerplate(2);
    assert_eq!(tree.iter_retained_texts(ContentTree::ROOT).collect::<Vec<_>>(), [6]);
    assert_eq!(tree.get_retained_bytes(), "More".len());
}

#[test]
fn tree_can_be_sent_to_another_thread() {
    let tree = build_sample_tree();
    assert_eq!(std::thread::spawn(move || tree).join().unwrap(), build_sample_tree());
}

#[test]
fn serde_round_trip_preserves_tree() {
    for tree in [build_sample_tree(), build_nested_tree(MAX_TREE_DEPTH).unwrap()] {
        assert_eq!(serde_json::from_str::<ContentTree>(&json!(tree).to_string()).unwrap(), tree);
    }
}

#[test]
fn deserialization_rejects_invalid_trees() {
    let offset_inside_character = "/menuCaf".len() + 1;
    for (pointer, value, expected_message) in [
        ("/entries", json!([]), "subtree of node 0"),
        ("/entries/0/subtree_end", json!(3), "subtree of node 0"),
        ("/entries/1/subtree_end", json!(1), "subtree of node 1"),
        ("/entries/5/subtree_end", json!(99), "subtree of node 5"),
        ("/entries/1/node/kind", json!("Text"), "subtree of node 1"),
        ("/entries/4/node/visibility", json!("Visible"), "node 4 is more visible"),
        ("/entries/2/text/end", json!(999), "out of bounds"),
        ("/entries/2/text/end", json!(offset_inside_character), "character boundary"),
        ("/entries/1/attributes/end", json!(2), "out of bounds"),
        ("/attributes/0/1/start", json!(999), "out of bounds"),
        ("/hidden_texts/0/location/end", json!(999), "out of bounds"),
        ("/selector_matches/0/1/Nodes/0", json!(7), "out of bounds"),
        ("/labels/0", json!("say pelican"), "built-in label"),
    ] {
        let mut serialized_tree: Value = json!(build_sample_tree());
        *serialized_tree.pointer_mut(pointer).unwrap() = value;
        let message = serde_json::from_value::<ContentTree>(serialized_tree).unwrap_err().to_string();
        assert!(message.contains(expected_message), "{pointer}: {message}");
    }
}

#[test]
fn tree_deeper_than_limit_is_rejected() {
    assert_eq!(build_nested_tree(MAX_TREE_DEPTH + 1), Err(TreeError::TooDeep));

    let mut serialized_tree = json!(build_nested_tree(MAX_TREE_DEPTH).unwrap());
    let entries = serialized_tree["entries"].as_array_mut().unwrap();
    entries.push(entries[1].clone());
    entries.iter_mut().for_each(|entry| entry["subtree_end"] = json!(MAX_TREE_DEPTH + 2));
    assert!(serde_json::from_value::<ContentTree>(serialized_tree).unwrap_err().to_string().contains("nests deeper"));
}
