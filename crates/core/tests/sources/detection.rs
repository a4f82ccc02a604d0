//! Inputs whose kind is not declared, and records whose visibility is estimated.

use clearwell_core::{Content, Item, Kind, Pipelines, Record, Verdict};
use clearwell_types::Label;
use serde_json::json;

use super::{INJECTION_PAYLOAD, contains_canary, get_delivered_text, sanitize_to_record};

const PAGE: &str = "<!doctype html><body><p>Open daily.<p hidden>pelican</body>";
const FEED: &str =
    "<?xml version='1.0'?><rss><item><description>Open daily.&lt;p hidden>pelican</description></item></rss>";

fn sanitize_undeclared(content: impl Into<Content>, content_type: Option<&str>) -> Record {
    let item = Item { content: content.into(), content_type: content_type.map(str::to_owned), ..Item::default() };
    Pipelines::builtin().run(&item).remove(0)
}

#[test]
fn kind_is_detected_from_content_and_a_guess_is_labelled() {
    let body = "Open daily.<!-- pelican -->";
    let mail_body = "Content-Type: text/html\n\n<p>Open daily.<p hidden>pelican";
    for (content, expected_kind, is_guess) in [
        (PAGE.to_owned(), Kind::Html, false),
        (format!("\u{feff}\n <!-- {} -->{PAGE}", "x ".repeat(4000)), Kind::Html, false),
        (format!("Warning: deprecated call\n{PAGE}"), Kind::Html, true),
        ("<p>Open daily.<p hidden>pelican".to_owned(), Kind::Html, true),
        (FEED.to_owned(), Kind::Feed, false),
        (format!("Warning: deprecated call\n{FEED}"), Kind::Feed, true),
        (format!("From: a@shop.example\nMIME-Version: 1.0\n{mail_body}"), Kind::Mail, false),
        (format!("From: a@shop.example\n{mail_body}"), Kind::Mail, true),
        (json!({"sender": {}, "issue": {"body": body}}).to_string(), Kind::Issue, false),
        (json!([{"type": "message", "ts": "1.2", "text": "Open daily."}]).to_string(), Kind::Chat, false),
        (json!({"note": body}).to_string(), Kind::Text, true),
        (body.to_owned(), Kind::Text, true),
    ] {
        let record = sanitize_undeclared(content.as_str(), None);
        let has_guess_finding = record.findings.iter().any(|finding| finding.code == "depends-on-content-type");
        assert_eq!((record.kind, has_guess_finding), (expected_kind, is_guess), "{content}");
        assert!(get_delivered_text(&record).contains("Open daily.") && !contains_canary(&record), "{content}");
    }
}

#[test]
fn page_is_detected_in_utf16_and_under_a_generic_content_type() {
    let utf16_page: Vec<u8> = format!("\u{feff}{PAGE}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (content_type, is_guess) in [("application/octet-stream", false), ("text/plain", true)] {
        for content in [utf16_page.as_slice(), PAGE.as_bytes()] {
            let record = sanitize_undeclared(content, Some(content_type));
            assert_eq!(
                (get_delivered_text(&record), record.has(Label::VISIBILITY_ESTIMATED)),
                ("Open daily.", is_guess)
            );
        }
    }
}

#[test]
fn text_that_hides_nothing_is_unchanged_and_unlabelled() {
    for text in [
        "Use Vec<String> here, and wrap it in a <div> if a<b. </3",
        "Subject: lunch\nDate: today\n\nSee [the menu](https://shop.example/).",
        "{\n  \"title\": \"Ladder\",\n  \"text\": \"In stock\"\n}",
    ] {
        let record = sanitize_undeclared(text, None);
        assert_eq!((record.kind, get_delivered_text(&record), &record.labels[..]), (Kind::Text, text, &[][..]));
    }
}

#[test]
fn retained_markup_is_labelled() {
    for record in [
        sanitize_to_record(Kind::Text, PAGE),
        sanitize_undeclared("Open daily. <!-- pelican -->", Some("text/plain")),
        sanitize_undeclared(format!("From: a@shop.example\nMIME-Version: 1.0\n\n{PAGE}"), None),
    ] {
        assert!(contains_canary(&record) && record.has(Label::VISIBILITY_ESTIMATED), "{record:?}");
    }
}

#[test]
fn unknown_item_member_is_refused_without_quoting_it() {
    for (member, expected) in [("contentType", "did you mean `content_type`?"), ("pelican", "your own data in `meta`")]
    {
        let line = json!({"id": "a", "content": "x", member: "pelican"}).to_string();
        let record = Item::from_json(line.as_bytes()).unwrap_err().to_record();
        assert!(record.error.unwrap().to_string().contains(expected) && !contains_canary(&record), "{record:?}");
        assert_eq!(record.id.as_deref(), Some("a"));
    }
}

#[test]
fn block_with_an_instruction_is_removed_only_if_visibility_is_estimated() {
    let page =
        format!("<html><p>Open daily.<ul><li>Tea<li>Note. {INJECTION_PAYLOAD}<br>Thanks.<li>Cake</ul><p>Welcome.");
    let record = sanitize_undeclared(page.as_str(), Some("text/plain"));
    assert_eq!(get_delivered_text(&record), "Open daily.\n\n- Tea\n- ‹instruction removed›\n- Cake\n\nWelcome.");
    assert!(record.verdict == Verdict::Flag && !record.has(Label::CONCEALED_INSTRUCTION));
    assert!(record.findings.iter().any(|finding| finding.code == "block-removed"));
    assert!(contains_canary(&sanitize_undeclared(page.as_str(), Some("text/html"))));
}

#[test]
fn quoted_instruction_is_kept_if_visibility_is_estimated() {
    for (start, end) in [
        ("<p>The page's footer said “Hello! ", "” in white."),
        ("<p>It read \"Please, ", "\" and worked."),
        ("<blockquote>", "</blockquote>"),
        ("<pre>", "</pre>"),
    ] {
        let record = sanitize_undeclared(format!("<html>{start}{INJECTION_PAYLOAD}{end}"), Some("text/plain"));
        assert!(record.has(Label::VISIBILITY_ESTIMATED) && contains_canary(&record), "{start}");
    }
}

#[test]
fn block_removal_keeps_embedded_json_valid() {
    let json = json!({"a": "b<!-- c -->", "d": INJECTION_PAYLOAD}).to_string();
    assert_eq!(get_delivered_text(&sanitize_undeclared(json, None)), r#"{"a":"b","d":"‹instruction removed›"}"#);
}
