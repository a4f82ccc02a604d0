//! Generates `docs/reference.md` from the type definitions. `UPDATE_DOCS=1 tests/run manual` regenerates the file.

use std::fmt::Write;

use clearwell::{Item, Kind, Label, Pipelines, Record};
use clearwell_core::{
    Cap, Encoded, Extract, InjectionConfig, MainContent, Render, Secrets, TriageConfig, Unicode, Visible,
};
use schemars::generate::SchemaSettings;
use serde_json::Value;

fn generate_schema<T: schemars::JsonSchema>() -> Value {
    SchemaSettings::draft2020_12()
        .with(|settings| settings.inline_subschemas = true)
        .into_generator()
        .into_root_schema_for::<T>()
        .into()
}

fn format_description(schema: &Value) -> String {
    schema["description"].as_str().unwrap_or_default().replace('\n', " ").replace('|', "\\|")
}

fn write_property_table(schema: &Value, heading: &str, output: &mut String) {
    let Some(properties) = schema["properties"].as_object().filter(|properties| !properties.is_empty()) else { return };
    writeln!(output, "\n| {heading} | Meaning |\n|---|---|").unwrap();
    for (name, property) in properties {
        let variants = property["oneOf"].as_array().into_iter().flatten();
        let variants: String = variants
            .map(|variant| {
                format!("<br>`{}`: {}", variant["const"].as_str().unwrap_or_default(), format_description(variant))
            })
            .collect();
        writeln!(output, "| `{name}` | {}{variants} |", format_description(property)).unwrap();
    }
    for nested_schema in properties
        .values()
        .map(|property| &property["additionalProperties"])
        .filter(|nested_schema| nested_schema["properties"].is_object())
    {
        writeln!(output, "\n{}", format_description(nested_schema)).unwrap();
        write_property_table(nested_schema, heading, output);
    }
}

fn generate_reference() -> String {
    let mut output =
        "# Reference\n\nGenerated from the definitions in the source by `UPDATE_DOCS=1 tests/run manual`.\n".to_owned();
    output.push_str("\n## Built-in pipelines\n\n| Name | Purpose | Stages |\n|---|---|---|\n");
    for pipeline in Pipelines::builtin().iter() {
        let stages = pipeline.iter_stage_names().collect::<Vec<_>>().join(", ");
        writeln!(output, "| `{}` | {} | {stages} |", pipeline.get_name(), pipeline.get_description()).unwrap();
    }
    output.push_str("\n## Stages\n");
    let section_pattern =
        regex::Regex::new(r"(^| )(Removes|Adds|Why|Keeps|Misses|Leaves out|Cost|Flags|Replaces|Labels):").unwrap();
    for (name, schema) in [
        ("visible", generate_schema::<Visible>()),
        ("extract", generate_schema::<Extract>()),
        ("main", generate_schema::<MainContent>()),
        ("render", generate_schema::<Render>()),
        ("unicode", generate_schema::<Unicode>()),
        ("encoded", generate_schema::<Encoded>()),
        ("secrets", generate_schema::<Secrets>()),
        ("injection", generate_schema::<InjectionConfig>()),
        ("triage", generate_schema::<TriageConfig>()),
        ("cap", generate_schema::<Cap>()),
    ] {
        writeln!(
            output,
            "\n### {name}\n\n{}",
            section_pattern.replace_all(&format_description(&schema), "\n- $2:").trim()
        )
        .unwrap();
        write_property_table(&schema, "Option", &mut output);
    }
    output.push_str("\n## Record\n");
    write_property_table(&generate_schema::<Record>(), "Member", &mut output);
    output.push_str("\n## Labels\n\n| Label | Meaning |\n|---|---|\n");
    Label::BUILTIN
        .iter()
        .for_each(|(label, description)| writeln!(output, "| `{}` | {description} |", label.as_str()).unwrap());
    output
}

#[test]
fn reference_is_up_to_date() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/reference.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, generate_reference()).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == generate_reference(), "run `UPDATE_DOCS=1 tests/run manual`");
}

#[test]
fn readme_example_matches_actual_output() {
    let extract_code_block = |language: &str| {
        include_str!("../../README.md")
            .split(&format!("```{language}\n"))
            .nth(1)
            .unwrap()
            .split("\n```")
            .next()
            .unwrap()
    };
    let record = Pipelines::builtin().run(&Item::new(Kind::Html, extract_code_block("html"))).remove(0);
    assert_eq!(record.to_prompt(), extract_code_block("text"));
}
