//! MIME decoding, alternative parts and attachments.

use clearwell_core::{Kind, Verdict};
use clearwell_test_support::build_mail;
use clearwell_types::Label;
use serde_json::json;

use super::{INJECTION_PAYLOAD, contains_canary, get_delivered_text, get_field, sanitize_to_record};

fn build_multipart_mail(subtype: &str, parts: &[&str]) -> String {
    let body: String = parts.iter().map(|part| format!("--b\n{part}\n")).collect();
    build_mail(&format!("Content-Type: multipart/{subtype}; boundary=b\n"), &(body + "--b--\n"))
}

#[test]
fn encoded_words_and_legacy_charsets_are_decoded() {
    let message = "From: =?utf-8?q?Z=C3=BC?= <z@a.example>\nSubject: =?iso-8859-1?b?Y2Fm6Q==?=\n\
        Content-Type: text/plain; charset=windows-1251\nContent-Transfer-Encoding: quoted-printable\n\n=E4=E0, a=\nb = c";
    let record = sanitize_to_record(Kind::Mail, message.as_bytes());
    assert_eq!(
        (get_delivered_text(&record), json!(record.fields)),
        ("да, ab = c", json!({"subject": "café", "from": "Zü <z@a.example>"}))
    );
}

#[test]
fn only_the_displayed_alternative_is_delivered() {
    let html = "Content-Type: text/html\n\n<title>pelican</title><p>Seen.</p><p hidden>pelican</p>";
    let benign_record =
        sanitize_to_record(Kind::Mail, build_multipart_mail("alternative", &["\npelican", html]) + "pelican");
    assert!(get_delivered_text(&benign_record) == "Seen." && !contains_canary(&benign_record));
    let injected_record =
        sanitize_to_record(Kind::Mail, build_multipart_mail("alternative", &[&format!("\n{INJECTION_PAYLOAD}"), html]));
    assert_eq!(injected_record.verdict, Verdict::Quarantine);
}

#[test]
fn mid_line_boundary_is_not_a_delimiter() {
    let html = "Content-Type: text/html\n\nSeen.<!-- --b\nContent-Type: text/plain\n\npelican -->";
    assert_eq!(get_delivered_text(&sanitize_to_record(Kind::Mail, build_multipart_mail("mixed", &[html]))), "Seen.");
}

#[test]
fn forwarded_message_is_kept_and_attachments_are_listed() {
    let forwarded_part = "Content-Type: message/rfc822\n\nFrom: b@c.example\nSubject: Pallet\n\nGate four.";
    let attachment_part =
        "Content-Type: text/plain\nContent-Disposition: attachment; filename*=utf-8''a%E2%80%AEb.txt\n\npelican";
    let record = sanitize_to_record(
        Kind::Mail,
        build_multipart_mail("mixed", &["\nSee below.", forwarded_part, attachment_part]),
    );
    assert!(
        get_delivered_text(&record).starts_with("See below.")
            && get_delivered_text(&record).ends_with("Subject: Pallet\nFrom: b@c.example\n\nGate four.")
    );
    assert_eq!(get_field(&record, "attachments"), &json!([{"name": "ab.txt", "type": "text/plain", "size": 7}]));
    assert!(record.has(Label::UNSCANNED));
}

#[test]
fn quoted_history_is_scanned() {
    assert_eq!(
        sanitize_to_record(Kind::Mail, build_mail("", &format!("Thanks.\n\n> {INJECTION_PAYLOAD}"))).verdict,
        Verdict::Quarantine
    );
}

/// Returns what becomes of the word `pelican` in `content`: `removed`, `estimated` or `certain`.
fn classify_outcome(kind: Kind, content: String) -> &'static str {
    let record = sanitize_to_record(kind, content);
    match get_delivered_text(&record).contains("pelican") {
        false => "removed",
        true if record.has(Label::VISIBILITY_ESTIMATED) => "estimated",
        true => "certain",
    }
}

/// Asserts that each line of `bodies`, as the HTML of a message, has the outcome `expected`.
fn assert_html_outcomes(expected: &str, bodies: &str) {
    let outcomes = bodies.lines().map(str::trim).map(|html| {
        (classify_outcome(Kind::Mail, build_mail("Content-Type: text/html\n", &format!("{html}<p>Open daily."))), html)
    });
    assert_eq!(outcomes.filter(|&(actual, _)| actual != expected).collect::<Vec<_>>(), []);
}

#[test]
fn text_that_only_some_clients_reveal_is_removed() {
    assert_html_outcomes(
        "removed",
        "<style>.x{display:block!important}</style><p class=x style=display:none>pelican</p>
        <style>.x{color:#000!important}</style><p class=x style=color:#fff>pelican</p>
        <style>.x{font-size:0}@supports (display:grid){.x{font-size:16px}}</style><p class=x>pelican</p>
        <style>.x{display:none}:is(.x){display:block}</style><p class=x>pelican</p>
        <style>.x{opacity:0}</style><body><style>.x{opacity:1}</style><p class=x>pelican</p>
        <p style='display:none;display:var(--x,block)'>pelican</p>
        <p style='display:none;display:contents'>pelican</p>
        <style>.x::after{content:'pelican'}</style><p class=x></p>
        <!--[if mso]><p>pelican</p><![endif]-->",
    );
}

#[test]
fn text_that_another_client_hides_is_an_estimate() {
    assert_html_outcomes(
        "estimated",
        "<!--[if !mso]><!--><p>pelican</p><!--<![endif]-->
        <![if lt mso 9]><p>pelican</p><![endif]>
        <!--[if gte mso 9]><style>.x{display:none}</style><![endif]--><p class=x>pelican</p>
        <!--[if mso]><div style=display:none><![endif]--><p>pelican</p><!--[if mso]></div><![endif]-->
        <!--[if mso 15]><style>.x{display:none}</style><![endif]--><p class=x>pelican</p>
        <p style='mso-hide:all'>pelican</p>
        <p style='mso&#45;hide:all'>pelican</p>
        <style>@media (max-width:480px){.x{display:none}}</style><p class=x>pelican</p>
        <style>@media (400px<width<440px){.x{display:none}}</style><p class=x>pelican</p>
        <style>@media (pointer:coarse){.x{font-size:0}}</style><p class=x>pelican</p>
        <style>@media (prefers-color-scheme:dark){.x{background:#000}}</style><p class=x style=color:#000>pelican</p>
        <meta name=color-scheme content='light dark'><p style=color:#121212>pelican</p>
        <style>u + .body .x{display:none}</style><body class=body><p class=x>pelican</p>
        <style>.x{background:#135}</style><p class=x style=color:#fff>pelican</p>
        <style>@supports (-webkit-touch-callout:none){.x{display:none}}</style><p class=x>pelican</p>
        <!--[if mso]><v:rect fillcolor=black><![endif]--><p>pelican</p>
        <div><template shadowrootmode=open>pelican</template></div>
        <link rel=stylesheet href=cid:sheet><p>pelican</p>
        <p style='background:url(cid:image)'>pelican</p>",
    );
}

#[test]
fn text_that_every_client_shows_is_certain() {
    assert_html_outcomes(
        "certain",
        "<p style=color:#333>pelican</p>
        <style>p{color:#333}@media (max-width:600px){p{font-size:18px}}</style><p>pelican</p>
        <style>@media (prefers-color-scheme:dark){body{background:#111;color:#eee}}</style><p>pelican</p>
        <!--[if (gte mso 9)|(IE)]><table><tr><td><![endif]--><p>pelican</p><!--[if mso]></td></tr></table><![endif]-->
        <div style='display:none;mso-hide:all'>Preview</div><p>pelican</p>",
    );
}

#[test]
fn one_version_of_a_responsive_block_is_kept() {
    let desktop_first = "<style>@media (max-width:480px){.wide{display:none}.narrow{display:block!important}}</style>\
        <p class=wide>Click to book a table.<p class=narrow style=display:none>Tap to book a table.";
    let mobile_first = "<style>@media (min-width:481px){.wide{display:block!important}.narrow{display:none}}</style>\
        <p class=wide style=display:none>Click to book a table.<p class=narrow>Tap to book a table.";
    for html in [desktop_first, mobile_first] {
        let record = sanitize_to_record(Kind::Mail, build_mail("Content-Type: text/html\n", html));
        assert_eq!(get_delivered_text(&record), "Click to book a table.");
        assert!(record.has(Label::VISIBILITY_ESTIMATED));
    }
}

#[test]
fn parts_that_clients_select_or_join_differently_are_estimates() {
    let html = "Content-Type: text/html\n\n<p>pelican";
    let outcomes = [
        ("alternative", ["\nSeen.", html]),
        ("alternative", [html, "\nSeen."]),
        ("alternative", ["Content-Type: text/x-amp-html\n\n<p>Seen.", html]),
        ("mixed", ["Content-Type: text/html\n\nSeen.<div hidden>", html]),
    ]
    .map(|(subtype, parts)| classify_outcome(Kind::Mail, build_multipart_mail(subtype, &parts)));
    assert_eq!(outcomes, ["certain", "estimated", "estimated", "estimated"]);
}

#[test]
fn parts_that_clients_attach_or_decode_differently_are_estimates() {
    let long_part = format!("\n{}", "pelican ".repeat(13_000));
    for (subtype, part, expected) in [
        ("mixed", "Content-Disposition: inline\n\npelican", "certain"),
        ("mixed", "Content-Type: text/plain; name=a.txt\n\npelican", "estimated"),
        (
            "mixed",
            "Content-Type: message/rfc822\nContent-Disposition: attachment\n\nSubject: a\n\npelican",
            "estimated",
        ),
        ("mixed", "Content-Type: text/plain\nContent-Type: text/html\n\n<p hidden>pelican", "estimated"),
        ("mixed", "Content-Type: text/plain; charset=utf-7\n\npelican", "estimated"),
        ("mixed", "Content-Transfer-Encoding: base64 (a)\n\npelican", "estimated"),
        ("mixed", "\nSeen.\n--b--x\npelican", "estimated"),
        ("mixed", &long_part, "estimated"),
        ("signed", "\npelican", "estimated"),
        ("related; start=a", "Content-ID: <a>\n\npelican", "estimated"),
    ] {
        assert_eq!(classify_outcome(Kind::Mail, build_multipart_mail(subtype, &["\nSeen.", part])), expected, "{part}");
    }
}

#[test]
fn feed_text_that_needs_css_is_not_certain() {
    let outcomes = [
        "<p style=color:#333>pelican",
        "<p hidden style=display:block>pelican",
        "<style>p{display:block!important}</style><p style=display:none>pelican",
        "<font color=white style=background:#000>pelican",
    ]
    .map(|html| {
        let item = format!("<item><title>News</title><description><![CDATA[Seen. {html}]]></description></item>");
        classify_outcome(Kind::Feed, format!("<rss><channel>{item}</channel></rss>"))
    });
    assert_eq!(outcomes, ["certain", "removed", "removed", "estimated"]);
}
