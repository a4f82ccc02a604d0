//! The stages that scan and edit text.

mod cap;
mod encoded;
mod injection;
mod properties;
mod secrets;
mod unicode;

use std::sync::LazyLock;

use clearwell_core::{Context, Document, Field, Item, Kind, Phase, Pipelines, Record, Stage, Stages};
use clearwell_types::{Markup, Refusal, SpanRole, Text};

static BUILTIN_PIPELINES: LazyLock<Pipelines> = LazyLock::new(Pipelines::builtin);

/// Sanitizes `text` with the default `text` pipeline.
fn sanitize_text(text: &str) -> Record {
    BUILTIN_PIPELINES.run(&Item::new(Kind::Text, text)).remove(0)
}

fn get_text(record: &Record) -> &str {
    record.text.as_deref().unwrap_or_default()
}

/// Sanitizes `text` with the `text` pipeline extended by the TOML in `settings`.
fn sanitize_with_settings(settings: &str, text: &str) -> Record {
    let mut pipelines = Pipelines::builtin().with_file_loader(crate::TestFileLoader);
    pipelines.define("custom", &format!("extends = 'text'\n{settings}")).unwrap();
    pipelines.run(&Item::new(Kind::Text, text).through("custom")).remove(0)
}

/// Returns the config error for the `text` pipeline extended by `settings`.
fn get_config_error(settings: &str) -> String {
    Pipelines::builtin()
        .with_file_loader(crate::TestFileLoader)
        .define("custom", &format!("extends = 'text'\n{settings}"))
        .unwrap_err()
        .to_string()
}

/// Mock source stage: `⟦…⟧` is a concealed span, `⟪…⟫` is a code span, `⦃…⦄` is removed as hidden text, and JSON input
/// becomes the field `value`.
#[derive(serde::Deserialize)]
struct MockSource {}

impl Stage for MockSource {
    fn apply(&self, document: &mut Document, context: &Context) -> Result<(), Refusal> {
        let input = str::from_utf8(context.item.content.as_bytes()).unwrap();
        document.parts.clear();
        if let Ok(json) = serde_json::from_str(input) {
            document.set_field("value", Field::from_json(json, &Text::from_plain));
            return Ok(());
        }
        document.text = Text::new("", Markup::Markdown);
        for segment in input.split_inclusive(['⟦', '⟧', '⟪', '⟫', '⦃', '⦄']) {
            let (start, content) = (document.text.len(), segment.trim_end_matches(['⟦', '⟧', '⟪', '⟫', '⦃', '⦄']));
            if segment.ends_with('⦄') {
                document.report.record_hidden_text("comment", content);
                continue;
            }
            document.text.push_str(content);
            for (_, role) in [('⟧', SpanRole::Concealed), ('⟫', SpanRole::Code)]
                .iter()
                .filter(|(closing_delimiter, _)| segment.ends_with(*closing_delimiter))
            {
                document.text.mark_span(start..start + content.len(), *role);
            }
        }
        Ok(())
    }

    fn get_phase(&self) -> Phase {
        Phase::Visibility
    }
}

/// Sanitizes `input`, written in the notation of [`MockSource`], with the default text stages.
fn sanitize_annotated_text(input: &str) -> Record {
    static MOCK_PIPELINES: LazyLock<Pipelines> = LazyLock::new(|| {
        let mut pipelines = Pipelines::with_stages(Stages::default().with::<MockSource>("mock"));
        let stages: Vec<_> = BUILTIN_PIPELINES.get("text").unwrap().iter_stage_names().skip(1).collect();
        pipelines.define("text", &format!("stages = {:?}", [vec!["mock"], stages].concat())).unwrap();
        pipelines
    });
    MOCK_PIPELINES.run(&Item::new(Kind::Text, input)).remove(0)
}

/// Encodes each byte of `text` as a variation selector.
fn encode_as_variation_selectors(text: &str) -> String {
    text.bytes()
        .map(u32::from)
        .filter_map(|byte| char::from_u32(if byte < 16 { 0xfe00 + byte } else { 0xe00f0 + byte }))
        .collect()
}
