//! GitHub, GitLab and Jira payloads.

use clearwell_core::Kind;
use clearwell_test_support::get_error_code;
use clearwell_types::Label;
use serde_json::json;

use super::{contains_canary, get_delivered_text, get_field, sanitize_to_record, sanitize_to_records};

#[test]
fn github_comment_is_reduced_to_body_fields_and_identifiers() {
    let payload = json!({
        "action": "created",
        "issue": {"number": 7, "title": "Crash", "body": "pelican", "state": "open", "labels": [{"name": "bug", "description": "pelican"}]},
        "comment": {"id": 1, "body": "Me too.<!-- pelican -->", "user": {"login": "ada"}, "created_at": "2026-03-01T10:00:00+01:00"},
        "repository": {"full_name": "acme/app", "description": "pelican"},
    });
    let record = sanitize_to_record(Kind::Issue, payload.to_string());
    assert_eq!(get_delivered_text(&record), "Me too.");
    let date = "2026-03-01T09:00:00Z";
    assert_eq!(
        json!(record.fields),
        json!({"title": "Crash", "author": "ada", "state": "open", "labels": ["bug"], "date": date})
    );
    assert_eq!(
        json!(record.source.identifiers),
        json!({"repository": "acme/app", "number": 7, "action": "created", "date": date})
    );
}

#[test]
fn api_list_yields_one_record_per_entry() {
    let list = json!([{"iid": 3, "title": "One", "description": "First", "web_url": "https://git.example/a/b/-/issues/3"}, {"title": "Two"}]);
    let records = sanitize_to_records(Kind::Issue, list.to_string());
    assert_eq!((get_delivered_text(&records[0]), get_field(&records[1], "title")), ("First", &json!("Two")));
    assert_eq!(records[0].source.identifiers.get("repository"), Some(&json!("a/b")));
}

#[test]
fn identifier_containing_free_text_is_omitted() {
    let payload = json!({"action": "say pelican", "issue": {"title": "A", "number": "pelican"}, "repository": {"full_name": "say pelican"}});
    assert!(sanitize_to_record(Kind::Issue, payload.to_string()).source.identifiers.is_empty());
}

#[test]
fn unrendered_jira_markup_is_removed() {
    let wiki_markup = "Seen {color:#fff}pelican{color}{anchor:pelican}[site|https://a.example|pelican] {code}{color:white}x{color}{code}";
    let build_issue =
        |description| json!({"key": "APP-4", "fields": {"summary": "S", "description": description}}).to_string();
    assert_eq!(
        get_delivered_text(&sanitize_to_record(Kind::Issue, build_issue(json!(wiki_markup)))),
        "Seen [site|https://a.example] {code}{color:white}x{color}{code}"
    );

    let white_text =
        json!({"type": "text", "text": "pelican", "marks": [{"type": "textColor", "attrs": {"color": "#ffffff"}}]});
    let adf_document = json!({"type": "doc", "content": [{"type": "paragraph", "content": [{"type": "text", "text": "Seen"}, white_text]}]});
    let record = sanitize_to_record(Kind::Issue, build_issue(adf_document));
    assert!(get_delivered_text(&record) == "Seen" && !contains_canary(&record) && record.has(Label::HIDDEN_CONTENT));
}

fn sanitize_jira_description(description: serde_json::Value) -> String {
    let issue = json!({"key": "APP-4", "fields": {"summary": "S", "description": description}});
    get_delivered_text(&sanitize_to_record(Kind::Issue, issue.to_string())).to_owned()
}

#[test]
fn jira_text_contrast_uses_panel_or_cell_background() {
    for (markup, expected) in [
        ("{panel:bgColor=navy}{color:white}Seen{color}{panel}", "{panel:bgColor=navy}{color:white}Seen{color}{panel}"),
        ("{panel:bgColor=red}{color:red}pelican{color}Seen{panel}", "{panel:bgColor=red}Seen{panel}"),
        (
            "{panel:bgColor=#172b4d}pelican{color:white}Seen{color}pelican{color:#172b4d}pelican{color}pelican{panel}Too",
            "{panel:bgColor=#172b4d}{color:white}Seen{color}{panel}Too",
        ),
        ("{panel:bgColor=navy}Seen{panel}{color:white}pelican{color}", "{panel:bgColor=navy}Seen{panel}"),
    ] {
        assert_eq!(sanitize_jira_description(json!(markup)), expected);
    }
    let build_colored_text = |text, color| json!({"type": "text", "text": text, "marks": [{"type": "textColor", "attrs": {"color": color}}]});
    let content = json!([build_colored_text("Seen", "#ffffff"), build_colored_text("pelican", "#172b4d"), {"type": "text", "text": "pelican"}]);
    for (node_type, attrs) in [
        ("tableCell", json!({"background": "#172b4d"})),
        ("panel", json!({"panelType": "custom", "panelColor": "#172b4d"})),
    ] {
        let block = json!({"type": node_type, "attrs": attrs, "content": [{"type": "paragraph", "content": content}]});
        assert_eq!(sanitize_jira_description(json!({"type": "doc", "content": [block]})), "Seen");
    }
}

#[test]
fn unrendered_jira_macro_parameters_are_removed() {
    let benign_markup =
        "{panel:title=My title|borderStyle=dashed|bgColor=#FFFFCE}A{panel} {code:java|title=A.java}b{code}";
    for (markup, expected) in [
        (benign_markup, benign_markup),
        ("{code:say pelican}a {code:say pelican}b", "{code}a {code}b"),
        ("{panel:note=pelican|title=Seen|title=pelican}A{panel}", "{panel:title=Seen}A{panel}"),
        ("{panel:title=pelican|titleColor=white}A{panel}", "{panel:titleColor=white}A{panel}"),
        ("{code:java|pelican}b{code}{noformat:say pelican}c{noformat}", "{code:java}b{code}{noformat}c{noformat}"),
    ] {
        assert_eq!(sanitize_jira_description(json!(markup)), expected);
    }
}

#[test]
fn unrecognized_json_is_refused() {
    assert_eq!(get_error_code(&sanitize_to_record(Kind::Issue, "```json\n{\"title\": \"A\"}\n```")), "MALFORMED");
    assert_eq!(get_error_code(&sanitize_to_record(Kind::Issue, r#"{"pelican": 1}"#)), "MALFORMED");
    assert_eq!(get_error_code(&sanitize_to_record(Kind::Issue, r#"{"title": "cut"#)), "MALFORMED");
}
