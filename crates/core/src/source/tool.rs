//! Reads MCP tool results and arbitrary JSON. The `visible` stage detects HTML in their strings.

use clearwell_types::{EstimateCause, HtmlViewer, Markup, Refusal, Text};
use serde_json::Value;

use super::entry::{self, Attachment, MAX_DISPLAYED_FIELD_BYTES};
use super::html::is_xml_page;
use super::json;
use crate::detection::{KindHints, detect_kind};
use crate::document::{Document, Field};
use crate::record::Kind;

/// Members of a tool result that are protocol metadata, not content.
const PROTOCOL_MEMBERS: [&str; 2] = ["_meta", "resultType"];

pub(super) fn read_json(text: &str) -> Result<Vec<Document>, Refusal> {
    convert_values(json::parse_values(&json::replace_lone_surrogates(text))?, convert_json)
}

pub(super) fn read_tool_result(text: &str) -> Result<Vec<Document>, Refusal> {
    match json::parse_values(&json::replace_lone_surrogates(text)) {
        Ok(values) if text.trim_start().starts_with(['{', '[', '"']) => convert_values(values, convert_tool_result),
        Err(refusal) if json::is_payload(text) => Err(refusal),
        _ => Ok(vec![Document::with_body(Text::from_plain(text))]),
    }
}

fn convert_values(values: Vec<Value>, convert: fn(Value) -> Document) -> Result<Vec<Document>, Refusal> {
    let mut documents = Vec::new();
    values.into_iter().try_for_each(|value| entry::push_entry(&mut documents, convert(value)))?;
    Ok(documents)
}

fn convert_json(value: Value) -> Document {
    Document { data: Some(convert_to_field(value)), ..Document::default() }
}

fn convert_to_field(value: Value) -> Field {
    Field::from_json(value, &Text::from_plain)
}

fn convert_tool_result(mut value: Value) -> Document {
    if value.get("jsonrpc").is_some() && value["result"].is_object() {
        value = value["result"].take();
    }
    let is_block_array = |blocks: &Vec<Value>| blocks.iter().all(|block| block["type"].is_string());
    let is_result =
        value["content"].as_array().map_or_else(|| value.get("structuredContent").is_some(), is_block_array);
    let members = match value {
        Value::Object(members) if is_result => members,
        other_value => return convert_json(other_value),
    };
    let mut document = Document::default();
    let mut blocks = NonTextBlocks::default();
    let mut other_members = serde_json::Map::new();
    for (name, value) in members {
        match (name.as_str(), value) {
            ("content", Value::Array(list)) => {
                list.into_iter().for_each(|block| blocks.read_block(block, &mut document))
            }
            ("structuredContent", value) => document.set_field("structuredContent", convert_to_field(value)),
            ("isError", Value::Bool(true)) => document.set_field("isError", Field::Verbatim(true.into())),
            ("isError", _) => {}
            (name, value) if PROTOCOL_MEMBERS.contains(&name) => report_hidden_strings(&value, &mut document),
            (_, value) => drop(other_members.insert(name, value)),
        }
    }
    document.add_list("resources", blocks.resources);
    document.add_attachments(blocks.attachments);
    if !other_members.is_empty() {
        document.set_field("other", convert_to_field(other_members.into()));
    }
    document
}

/// The content blocks that are not text.
#[derive(Default)]
struct NonTextBlocks {
    resources: Vec<Field>,
    attachments: Vec<Field>,
}

impl NonTextBlocks {
    fn read_block(&mut self, mut block: Value, document: &mut Document) {
        let block_type = block["type"].as_str().unwrap_or_default().to_owned();
        if has_no_user_audience(&block) || has_no_user_audience(&block["resource"]) {
            document.report.record_estimate(EstimateCause::Viewer);
        }
        if block_type == "resource" && block["resource"].is_object() {
            block = block["resource"].take();
        }
        let Value::Object(mut block) = block else { return };
        for name in ["_meta", "annotations", "icons"] {
            block.shift_remove(name).inspect(|value| report_hidden_strings(value, document));
        }
        let text = block.get("text").is_some_and(Value::is_string).then(|| block.shift_remove("text"));
        let get_string = |name: &str| block.get(name).and_then(Value::as_str);
        let media_type = get_string("mimeType").unwrap_or_default();
        if let Some(Some(Value::String(text))) = text {
            let markup = match detect_kind(KindHints { content_type: Some(media_type), ..KindHints::default() }) {
                Kind::Html => Markup::Html(HtmlViewer::Browser),
                Kind::Markdown => Markup::Markdown,
                _ => Markup::Plain,
            };
            if matches!(markup, Markup::Html(_)) && is_xml_page(media_type, &text) {
                document.report.record_estimate(EstimateCause::UnsupportedFeature);
            }
            document.add_part(Text::new(text, markup));
            if block_type == "text" {
                return;
            }
        }
        let base64_data = get_string("data").or(get_string("blob"));
        if base64_data.is_some() || matches!(block_type.as_str(), "image" | "audio") {
            let byte_count = base64_data.map(|base64_data| base64_data.trim_end_matches('=').len() as i64 * 3 / 4);
            let name = get_string("uri").unwrap_or_default();
            self.attachments.push(Attachment { name, media_type, byte_count, url: None }.into());
        } else {
            let create_text = |string: String| Text::from_plain(string).with_display_limit(MAX_DISPLAYED_FIELD_BYTES);
            self.resources.push(Field::from_json(block.into(), &create_text));
        }
    }
}

/// Whether the `audience` annotation of `block` excludes the user, so that a client may not display the block.
fn has_no_user_audience(block: &Value) -> bool {
    block["annotations"]["audience"].as_array().is_some_and(|roles| roles.iter().all(|role| role != "user"))
}

fn report_hidden_strings(value: &Value, document: &mut Document) {
    convert_to_field(value.clone()).for_each_text(&mut |text| document.report.append_hidden_text(text));
}
