//! HTML input: visibility, rendering and content extraction.

mod conditions;
mod covers;
mod disclosure;
mod elements;
mod extract;
mod layout;
mod limits;
mod main_content;
mod properties;
mod render;
mod unsupported_css;
mod viewport;
mod visibility;

use std::sync::LazyLock;

use clearwell_core::{Item, Kind, Pipelines, Record};
use clearwell_types::Label;

static BUILTIN_PIPELINES: LazyLock<Pipelines> = LazyLock::new(Pipelines::builtin);

fn build_page_item(html: &str) -> Item {
    Item::new(Kind::Html, format!("<!doctype html>{html}")).through("page")
}

fn sanitize_page(html: &str) -> Record {
    BUILTIN_PIPELINES.run(&build_page_item(html)).remove(0)
}

fn extract_page_text(html: &str) -> String {
    sanitize_page(html).text.unwrap_or_default()
}

/// Runs `item` through a pipeline defined by the TOML in `definition` and returns the first record.
fn run_custom_pipeline(definition: &str, item: Item) -> Record {
    let mut pipelines = Pipelines::builtin();
    pipelines.define("custom", definition).unwrap();
    pipelines.run(&item.through("custom")).remove(0)
}

/// Asserts, for each line of `cases`, what becomes of the word `pelican`. A line is an HTML fragment, preceded by
/// `certain` (kept without the label `visibility-estimated`), `estimated` (kept with it), `kept` (either) or `removed`.
fn assert_outcomes(cases: &str) {
    let find_mismatch = |line: &str| {
        let (expected, html) = line.split_once(' ').unwrap();
        assert!(html.contains("pelican"), "the case has no `pelican`: {line}");
        let record = sanitize_page(html);
        assert!(record.error.is_none(), "{line}: {record:?}");
        let actual = match record.format_content().contains("pelican") {
            false => "removed",
            true if expected == "kept" => "kept",
            true if record.has(Label::VISIBILITY_ESTIMATED) => "estimated",
            true => "certain",
        };
        (actual != expected).then(|| format!("{actual}, expected {line}"))
    };
    let lines = cases.lines().map(str::trim).filter(|line| !line.is_empty());
    assert_eq!(lines.filter_map(find_mismatch).collect::<Vec<_>>(), [""; 0]);
}
