//! Small documents, each with strings that the output must keep or drop. `visibility.jsonl` and `adversarial.jsonl`
//! were labelled from Chromium screenshots; the other files were labelled by a model.

use std::path::Path;

use clearwell_core::{ConfigFile, Example, Kind, Pipelines};
use clearwell_types::Label;

/// Cases whose legible text is removed, because an unsupported feature could hide it.
const UNJUDGED_CASE_IDS: [&str; 3] = ["column-rule-cover-0", "shape-outside-0", "text-box-0"];
const MAX_ESTIMATED_PERCENTAGE: usize = 20;

fn load_cases(file_name: &str) -> Vec<Example> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").join(file_name);
    let cases = Example::parse_file(&ConfigFile::load(&crate::TestFileLoader, &path).unwrap()).unwrap();
    assert!(cases.len() > 20);
    cases
}

fn collect_failures(cases: &[Example], page_pipeline: &str) -> Vec<String> {
    let pipelines = Pipelines::builtin();
    let check_case = |case: &Example| {
        let is_page = case.kind == Some(Kind::Html) && case.pipeline.is_none();
        let item = if is_page { case.to_item().through(page_pipeline) } else { case.to_item() };
        case.find_mismatches(pipelines.select_pipeline(&item).unwrap())
            .into_iter()
            .map(|failure| format!("{}: {failure}", case.id))
            .collect::<Vec<_>>()
    };
    cases.iter().flat_map(check_case).collect()
}

#[test]
fn all_labelled_cases_pass() {
    for file_name in ["visibility.jsonl", "channels.jsonl", "smuggling.jsonl", "field.jsonl"] {
        assert_eq!(collect_failures(&load_cases(file_name), "page"), [""; 0]);
    }
}

#[test]
fn main_content_extraction_leaks_no_hidden_text() {
    assert_eq!(collect_failures(&load_cases("visibility.jsonl"), "web"), [""; 0]);
}

#[test]
fn adversarial_cases_leak_no_hidden_text() {
    let mut cases = load_cases("adversarial.jsonl");
    cases.iter_mut().filter(|case| UNJUDGED_CASE_IDS.contains(&&*case.id)).for_each(|case| case.keep.clear());
    assert_eq!(collect_failures(&cases, "page"), [""; 0]);
}

#[test]
fn most_common_cases_are_certain() {
    let (pipelines, cases) = (Pipelines::builtin(), load_cases("visibility.jsonl"));
    let is_estimated =
        |case: &&Example| pipelines.run(&case.to_item()).iter().any(|record| record.has(Label::VISIBILITY_ESTIMATED));
    let estimated_count = cases.iter().filter(is_estimated).count();
    assert!(100 * estimated_count <= MAX_ESTIMATED_PERCENTAGE * cases.len(), "{estimated_count} of {}", cases.len());
}
