//! Nesting limits, count limits and truncated input.

use clearwell_core::Kind;
use clearwell_test_support::{build_mail, build_rss_feed, build_samples, get_error_code};

use super::{sanitize_to_record, sanitize_to_records};

#[test]
fn deep_nesting_is_refused_as_too_deep() {
    let json = format!("{}1{}", "{\"message\":".repeat(200), "}".repeat(200));
    for kind in [Kind::Issue, Kind::Chat, Kind::Feed, Kind::Tool, Kind::Json] {
        assert_eq!(get_error_code(&sanitize_to_record(kind, json.as_str())), "TOO_DEEP");
    }
    let nested_messages = build_mail("Content-Type: message/rfc822\n", "").repeat(40);
    assert_eq!(get_error_code(&sanitize_to_record(Kind::Mail, nested_messages)), "TOO_DEEP");
    assert_eq!(get_error_code(&sanitize_to_record(Kind::Markdown, "<div style=a>".repeat(600) + "a")), "TOO_DEEP");
    let nested_json_strings = (0..12).fold("<b>a</b>".to_owned(), |inner, _| serde_json::json!([inner]).to_string());
    assert_eq!(get_error_code(&sanitize_to_record(Kind::Json, nested_json_strings)), "TOO_DEEP");
}

#[test]
fn part_and_entry_count_errors_state_the_limit() {
    let multipart_mail = build_mail("Content-Type: multipart/mixed; boundary=b\n", &"--b\n\na\n".repeat(2001));
    assert!(sanitize_to_record(Kind::Mail, multipart_mail).error.unwrap().to_string().contains("2,000 parts"));
    assert!(
        sanitize_to_record(Kind::Feed, build_rss_feed(&"<item/>".repeat(100_001)))
            .error
            .unwrap()
            .to_string()
            .contains("100,000 entries")
    );
}

#[test]
fn deep_nesting_is_accepted_where_parsing_is_iterative() {
    assert_eq!(sanitize_to_record(Kind::Markdown, "> ".repeat(20_000) + "a").error, None);
    let elements = format!("<item>{}<title>a</title></item>", "<x>".repeat(20_000));
    assert_eq!(sanitize_to_record(Kind::Feed, build_rss_feed(&elements)).error, None);
}

#[test]
fn truncated_input_never_causes_internal_error() {
    for (kind, sample) in build_samples("é<b>&amp;") {
        for end_offset in (0..sample.len()).step_by(7) {
            let records = sanitize_to_records(kind, &sample.as_bytes()[..end_offset]);
            assert!(
                records.iter().all(|record| get_error_code(record) != "INTERNAL"),
                "{kind:?} truncated at byte {end_offset}"
            );
        }
    }
}
