//! Pipeline files and custom stages.

use std::fs;

use clearwell_core::{Context, Document, Item, Kind, Pipelines, Stage, Stages, Verdict};
use clearwell_types::{Label, Refusal};

fn get_config_error(toml: &str) -> String {
    Pipelines::builtin().with_file_loader(crate::TestFileLoader).define("custom", toml).unwrap_err().to_string()
}

#[test]
fn config_error_reports_file_line_and_fix() {
    for (toml, expected) in [
        ("extends = 'page'\n\nstagse = []", "custom.toml:3: unknown key `stagse`; did you mean `stages`?"),
        ("stages = [\n'visible',\n'visble']", "custom.toml:3: unknown stage `visble`; did you mean `visible`?"),
        ("extends = 'pages'", "custom.toml:1: unknown pipeline `pages`; did you mean `page`?"),
        ("extends = 'page'\n[render]\nfromat = 'text'", "custom.toml:3: unknown field `fromat`, expected `format`"),
        (
            "extends = 'page'\n[verdicts]\nsecrets = 'flag'",
            "custom.toml:3: unknown label `secrets`; did you mean `secret`?",
        ),
        ("stages = ['render',\n'visible']", "custom.toml:2: `visible` must run before `render`; reorder `stages`"),
        ("stages = ['secrets', 'unicode', 'cap']", "custom.toml:1: `unicode` must run before `secrets`; reorder"),
        ("stages = ['encoded', 'unicode']", "custom.toml:1: `unicode` must run before `encoded`; reorder"),
        ("stages = ['injection', 'encoded']", "custom.toml:1: `encoded` must run before `injection`; reorder"),
        ("stages = ['triage', 'injection']", "custom.toml:1: `injection` must run before `triage`; reorder"),
        ("extends = 'page'\nstages = ['cap']", "custom.toml:2: the kind `html` can contain hidden text; add `visible`"),
        ("kind = 'html'", "custom.toml:1: add `extends"),
    ] {
        assert!(get_config_error(toml).starts_with(expected), "{}", get_config_error(toml));
    }
}

#[test]
fn extends_resolves_sibling_file_and_rejects_cycles() {
    let directory = tempfile::tempdir().unwrap();
    let resolve_path = |name: &str| directory.path().join(name);
    fs::write(resolve_path("base.toml"), "extends = 'text'\nverdicts.empty = 'quarantine'").unwrap();
    fs::write(resolve_path("child.toml"), "\u{feff}extends = 'base.toml'\r\n").unwrap();
    fs::write(resolve_path("cyclic.toml"), "extends = 'cyclic.toml'").unwrap();

    let mut pipelines = Pipelines::builtin().with_file_loader(crate::TestFileLoader);
    pipelines.load_file(&resolve_path("child.toml")).unwrap();
    assert_eq!(pipelines.run(&Item::new(Kind::Text, " ").through("child"))[0].verdict, Verdict::Quarantine);
    assert!(pipelines.load_file(&resolve_path("cyclic.toml")).unwrap_err().message.contains("forms a cycle"));
}

#[derive(serde::Deserialize)]
struct PanickingStage {}

const CUSTOM_LABEL: Label = Label::new("exclamation");

impl Stage for PanickingStage {
    fn apply(&self, document: &mut Document, _: &Context) -> Result<(), Refusal> {
        assert!(!document.text.contains("pelican"));
        if document.text.ends_with('!') {
            document.report.add_label(CUSTOM_LABEL);
        }
        Ok(())
    }

    fn get_labels(&self) -> &[Label] {
        &[CUSTOM_LABEL]
    }
}

#[test]
fn custom_stage_adds_labels_and_its_panic_withholds_only_one_record() {
    let mut pipelines = Pipelines::with_stages(Stages::default().with::<PanickingStage>("panicking"));
    pipelines.define("custom", "stages = ['panicking']\nverdicts.exclamation = 'quarantine'").unwrap();
    let sanitize_text = |text: &str| pipelines.run(&Item::new(Kind::Text, text).through("custom")).remove(0);

    let failed_record = sanitize_text("a pelican");
    assert_eq!((failed_record.error, failed_record.text), (Some(Refusal::Internal), None));
    let labelled_record = sanitize_text("hello!");
    assert_eq!((labelled_record.verdict, labelled_record.text), (Verdict::Quarantine, None));
    assert_eq!(sanitize_text("hello").text.as_deref(), Some("hello"));
}

#[test]
fn custom_text_stage_must_follow_normalization() {
    let mut pipelines = Pipelines::with_stages(Stages::default().with::<PanickingStage>("panicking"));
    let error = pipelines.define("custom", "stages = ['panicking', 'unicode']").unwrap_err();
    assert!(error.message.starts_with("`unicode` must run before `panicking`"), "{error}");
}

#[test]
fn pipeline_without_visible_stage_outputs_markup_only_with_pass_markup() {
    let page = "<p>Open.<p hidden>pelican</p>";
    let mut pipelines = Pipelines::builtin();
    pipelines.define("refusing", "stages = ['unicode']").unwrap();
    pipelines.define("passing", "stages = ['unicode']\npass_markup = true").unwrap();
    for item in [
        Item::new(Kind::Html, page),
        Item::new(Kind::Markdown, page),
        Item::new(Kind::Json, serde_json::json!([page]).to_string()),
        Item { content: page.into(), ..Item::default() },
    ] {
        assert_eq!(pipelines.run(&item.clone().through("refusing"))[0].error, Some(Refusal::UnsanitizedMarkup));
        assert!(pipelines.run(&item.through("passing"))[0].format_content().contains(page));
    }
    assert_eq!(pipelines.run(&Item::new(Kind::Json, r#"["Vec<T>"]"#).through("refusing"))[0].verdict, Verdict::Pass);
}
