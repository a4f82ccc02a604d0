//! RSS, Atom and JSON Feed documents.

use clearwell_core::{Kind, Verdict};
use clearwell_test_support::{build_rss_feed, get_error_code};
use clearwell_types::Label;
use serde_json::json;

use super::{
    INJECTION_PAYLOAD, contains_canary, get_delivered_text, get_field, sanitize_to_record, sanitize_to_records,
};

#[test]
fn all_feed_formats_yield_the_same_entry() {
    let html = "<p>Open <i hidden>pelican</i>daily.</p>";
    let escaped_html = html.replace('<', "&lt;");
    for feed in [
        build_rss_feed(&format!("<item><title>Hours</title><link>https://a.example/1</link><pubDate>Sun, 1 Mar 2026 09:00:00 GMT</pubDate><description><![CDATA[{html}]]></description></item>")),
        format!("<feed xml:base='https://a.example/'><entry><title>Hours</title><link href='1'/><updated>2026-03-01T09:00:00Z</updated><content type='html'>{escaped_html}</content></entry></feed>"),
        format!("<feed><entry><title>Hours</title><link href='https://a.example/1'/><published>2026-03-01T10:00:00+01:00</published><content type='xhtml'><div>{html}</div></content></entry></feed>"),
        json!({"items": [{"title": "Hours", "url": "https://a.example/1", "date_published": "2026-03-01T09:00:00Z", "content_html": html}]}).to_string(),
    ] {
        let record = sanitize_to_record(Kind::Feed, feed);
        assert_eq!(get_delivered_text(&record), "Open daily.");
        assert_eq!(json!(record.fields), json!({"title": "Hours", "url": "https://a.example/1", "date": "2026-03-01T09:00:00Z"}));
    }
}

#[test]
fn malformed_xml_and_legacy_encodings_are_tolerated() {
    let items = "<item><title>Salt & caf&eacute;, a<b</title><description>One<br>two</description></item><item><title>Next</title></item>";
    let records = sanitize_to_records(Kind::Feed, build_rss_feed(items));
    assert_eq!(
        (get_field(&records[0], "title"), get_field(&records[1], "title")),
        (&json!("Salt & café, a<b"), &json!("Next"))
    );

    let koi8_feed = build_rss_feed("<item><title>Привет</title></item>").replace("?>", " encoding='koi8-r'?>");
    assert_eq!(
        get_field(&sanitize_to_record(Kind::Feed, encoding_rs::KOI8_R.encode(&koi8_feed).0.as_ref()), "title"),
        "Привет"
    );
}

#[test]
fn relative_links_in_entry_are_resolved() {
    let item =
        "<item><link>https://a.example/news/1</link><description>&lt;a href='2'>Next&lt;/a></description></item>";
    assert_eq!(
        get_delivered_text(&sanitize_to_record(Kind::Feed, build_rss_feed(item))),
        "[Next](https://a.example/news/2)"
    );
}

#[test]
fn declared_entities_are_not_expanded_or_parsed_as_entries() {
    let doctype = "<!DOCTYPE rss [<!ENTITY a 'pelican'><!ENTITY b SYSTEM 'pelican.txt'><!ENTITY c '><entry><title>pelican</title></entry>'>]>";
    let record = sanitize_to_record(
        Kind::Feed,
        format!("{doctype}<rss><channel><item><title>&a;&b;</title></item></channel></rss>"),
    );
    assert!(get_field(&record, "title") == "&a;&b;" && !contains_canary(&record));
}

#[test]
fn summary_is_concealed_only_if_it_differs_from_content() {
    let sanitize_entry = |summary: &str, content: &str| {
        sanitize_to_record(
            Kind::Feed,
            format!("<entry><summary>{summary}</summary><content>{content}</content></entry>"),
        )
    };
    assert!(sanitize_entry(INJECTION_PAYLOAD, "Open daily.").has(Label::CONCEALED_INSTRUCTION));
    assert!(
        !sanitize_entry(INJECTION_PAYLOAD, &format!("A scam: {INJECTION_PAYLOAD}")).has(Label::CONCEALED_INSTRUCTION)
    );
}

#[test]
fn entry_key_is_stable_when_entries_are_added() {
    let (old_entry, new_entry) = ("<item><title>Old</title></item>", "<item><title>New</title></item>");
    let updated_records = sanitize_to_records(Kind::Feed, build_rss_feed(&[new_entry, old_entry].concat()));
    assert_eq!(sanitize_to_record(Kind::Feed, build_rss_feed(old_entry)).key, updated_records[1].key);
    assert_ne!(updated_records[0].key, updated_records[1].key);
}

#[test]
fn empty_feed_is_filtered_and_html_is_refused() {
    assert_eq!(sanitize_to_record(Kind::Feed, build_rss_feed("")).verdict, Verdict::Filtered);
    assert_eq!(get_error_code(&sanitize_to_record(Kind::Feed, "<html><body>Not found</body></html>")), "MALFORMED");
}
