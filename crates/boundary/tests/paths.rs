//! Tests of the action broker's path rule against real directories.

use std::os::unix::fs::symlink;

use clearwell_boundary::Broker;
use clearwell_test_support::TestDirectory;
use serde_json::json;

use super::broker::{create_action_broker, get_decision_code};

/// Nested deeply enough that no test path can escape the temporary directory through `..`.
const ROOT_DIRECTORY: &str = "a/b/c/d/e/f/g/h/i/j/k/l/work";

fn create_directory_tree() -> (TestDirectory, Broker) {
    let directory = TestDirectory::new();
    for file in ["notes/file", "notes/deep/er/file", "notes-old/file", "outside/file", "outside/twin"] {
        directory.write_file(&format!("{ROOT_DIRECTORY}/{file}"), "");
    }
    let root = directory.join_path(ROOT_DIRECTORY);
    let links = [
        ("notes/out", "../outside"),
        ("notes/up", ".."),
        ("notes/in", "deep/er"),
        ("notes/dangling", "../outside/new"),
        ("notes/loop", "loop"),
        ("outside/back", "../notes"),
    ];
    links.iter().for_each(|(link, target)| symlink(target, root.join(link)).unwrap());
    std::fs::hard_link(root.join("outside/twin"), root.join("notes/twin")).unwrap();
    let policy = format!("[workflows.w]\nroot = {root:?}\ntools.write.args.path = {{ under = ['notes'] }}");
    (directory, create_action_broker(&policy))
}

#[test]
fn dot_segments_and_links_are_resolved() {
    let (directory, broker) = create_directory_tree();
    let decide_write = |path: &str| get_decision_code(&broker, "write", json!({ "path": path }));
    let absolute_path = directory.join_path(ROOT_DIRECTORY).join("notes/new");
    for path in ["notes/new/er", "./notes//deep/../file", "notes/in/file", "notes/..a", absolute_path.to_str().unwrap()]
    {
        assert_eq!(decide_write(path), "ALLOWED", "{path}");
    }
    let denied_paths = [
        "notes/../outside/file",
        "notes/missing/../../outside/file",
        "notes-old/file",
        "Notes/file",
        "notes/out/file",
        "notes/out/../file",
        "notes/in/../../file",
        "notes/dangling",
        "notes/loop/file",
        "notes/twin",
        "notes/a\0/../../b",
        "notes/..\\outside",
        "~/notes/file",
        "",
    ];
    for path in denied_paths {
        assert_eq!(decide_write(path), "PATH_NOT_ALLOWED", "{path:?}");
    }
}

/// The file system is the oracle: each allowed path is written to, and the resulting file must be inside `notes`.
#[test]
fn no_random_path_outside_the_directory_is_allowed() {
    const PATH_SEGMENTS: [&str; 16] = [
        "notes",
        "notes",
        "notes-old",
        "outside",
        "deep",
        "er",
        "out",
        "up",
        "in",
        "back",
        "dangling",
        "loop",
        "new",
        "..",
        ".",
        "",
    ];
    let (directory, broker) = create_directory_tree();
    let (root, mut rng, mut write_count) =
        (directory.join_path(ROOT_DIRECTORY).canonicalize().unwrap(), fastrand::Rng::with_seed(6), 0);
    for _ in 0..20_000 {
        let segments: Vec<_> = (0..rng.usize(1..7)).map(|_| rng.choice(PATH_SEGMENTS).unwrap()).collect();
        let path = format!("{}/{}", rng.choice(["notes", "outside", "."]).unwrap(), segments.join("/"));
        if get_decision_code(&broker, "write", json!({ "path": path })) == "ALLOWED"
            && std::fs::write(root.join(&path), "").is_ok()
        {
            let file = root.join(&path).canonicalize().unwrap();
            assert!(file.starts_with(root.join("notes")), "{path}");
            std::fs::remove_file(file).unwrap();
            write_count += 1;
        }
    }
    assert!(write_count > 500, "{write_count}");
}
