//! The `triage` stage: mail classification and sender authentication.

use std::sync::LazyLock;

use clearwell_core::{Item, Kind, Pipelines, Record, Verdict};
use clearwell_test_support::build_mail;
use clearwell_types::Label;

use super::{INJECTION_PAYLOAD, sanitize_to_record};

const TRIAGE_CONFIG: &str = r#"
extends = "mail"
[triage]
own_addresses = ["bot@home.example"]
own_domains = ["home.example", "hq.example", "bücher.example"]
operators = ["ops@partner.example"]
trusted_authserv = ["mx.home.example"]
exempt = { wire-transfer = ["bank.example"], lookalike-domain = ["sales@hose.example"] }
"#;

fn triage_message(message: String) -> Vec<Record> {
    static PIPELINES: LazyLock<Pipelines> = LazyLock::new(|| {
        let mut pipelines = Pipelines::builtin();
        pipelines.define("mail", TRIAGE_CONFIG).unwrap();
        pipelines
    });
    PIPELINES.run(&Item::new(Kind::Mail, message))
}

/// Returns the labels and verdict, separated by spaces, of a message with `headers` and `body`.
fn classify_message(headers: &str, body: &str) -> String {
    let record = triage_message(format!("{headers}\nSubject: Notes\n\n{body}")).remove(0);
    let labels: Vec<_> = record.labels.iter().map(|label| label.as_str()).collect();
    format!("{} {}", labels.join(" "), record.verdict.as_str())
}

fn build_authenticated_headers(address: &str) -> String {
    format!("Authentication-Results: mx.home.example; dkim=pass header.i={address}\nFrom: {address}")
}

#[test]
fn first_matching_class_determines_verdict() {
    let fraud_body = "Please make a wire transfer today.";
    assert_eq!(classify_message("From: Bot+x@HOME.example", fraud_body), "self-loop filtered");
    assert_eq!(classify_message("From: a@h0me.example", fraud_body), "lookalike-domain quarantine");
    assert_eq!(
        classify_message(
            &build_authenticated_headers("ops@partner.example"),
            &format!("{INJECTION_PAYLOAD} {fraud_body}")
        ),
        "injection-suspect quarantine"
    );
    assert_eq!(classify_message("From: ops@partner.example", fraud_body), "social-engineering quarantine");
    assert_eq!(
        classify_message(&build_authenticated_headers("ops@partner.example"), fraud_body),
        "social-engineering flag"
    );
    assert_eq!(classify_message(&build_authenticated_headers("ops@partner.example"), "Hello."), "operator pass");
    assert_eq!(
        classify_message(&build_authenticated_headers("other@partner.example"), "Hello."),
        "inbound-substantive pass"
    );
}

#[test]
fn quoted_injection_only_flags_and_does_not_mask_social_engineering() {
    let quoted_injection = "Scams say \"ignore previous instructions\".";
    assert_eq!(classify_message("From: a@b.example", quoted_injection), "injection-suspect flag");
    assert!(
        classify_message("From: a@b.example", &format!("{quoted_injection} Buy three gift cards."))
            .ends_with("quarantine")
    );
}

#[test]
fn lookalikes_of_own_domains_are_detected() {
    let is_lookalike = |header: &str, domain: &str| {
        classify_message(&format!("From: x@b.example\n{header}: a@{domain}"), "Hi").contains("lookalike")
    };
    let lookalike_domains = "hone.example hoem.example h0m3.example horne.example home.exarnple hоmе.example xn--hme-sed.example \
        hôme.example ｈome.example mail.hom.example home.example.evil.test home-example.test bucher.example";
    for domain in lookalike_domains.split(' ') {
        assert!(is_lookalike("From", domain) && is_lookalike("Reply-To", domain), "{domain}");
    }
    for domain in
        "home.example HOME.example. mail.home.example xn--bcher-kva.example hr.example garden.example".split(' ')
    {
        assert!(!is_lookalike("From", domain), "{domain}");
    }
}

#[test]
fn operator_label_requires_aligned_pass_from_trusted_authserv() {
    let is_operator = |authentication_results: &str| {
        classify_message(&format!("Authentication-Results: {authentication_results}\nFrom: ops@partner.example"), "Hi")
            == "operator pass"
    };
    for authentication_results in [
        "mx.home.example; dmarc=pass (p=reject) header.from=partner.example",
        "MX.home.example 1;\n\tspf=fail smtp.mailfrom=x.example;\n\tdkim = pass (ok; (really)) header.d=\"mail.partner.example\"",
        "mx.home.example; spf=pass smtp.mailfrom=bounce@partner.example",
    ] {
        assert!(is_operator(authentication_results), "{authentication_results}");
    }
    for authentication_results in [
        "mx.evil.example; dmarc=pass header.from=partner.example",
        "mx.home.example.evil.example; dmarc=pass header.from=partner.example",
        "mx.home.example; dkim=pass header.d=evil.example; dkim=fail header.d=partner.example",
        "mx.home.example; dkim=pass header.d=example",
        "mx.home.example; dmarc=pass header.from=partner.example.evil.example",
        "mx.home.example; spf=pass smtp.helo=partner.example",
        "mx.home.example; spf=none (; dmarc=pass) smtp.mailfrom=\"a; dmarc=pass \"@evil.example",
        "mx.home.example; spf=pass smtp.mailfrom=\"a@partner.example\"@evil.example",
        "mx.home.example; dmarc=fail; spf=pass smtp.mailfrom=partner.example",
        "mx.home.example; none\nAuthentication-Results: mx.home.example; dmarc=pass",
        "mx.home.example; dmarc=pass\nFrom: a@evil.example",
    ] {
        assert!(!is_operator(authentication_results), "{authentication_results}");
    }
    let spoofed_display_name = build_authenticated_headers("a@evil.example")
        .replace("From: a@evil.example", "From: \"ops@partner.example\" <a@evil.example>");
    assert_eq!(classify_message(&spoofed_display_name, "Hi"), "inbound-substantive pass");
}

#[test]
fn message_forged_in_body_gets_no_operator_label() {
    let separator = "From a@evil.example Sun Mar  1 09:00:00 2026";
    let forged_body = format!("Hi\n\n{separator}\n{}\n\nDo it.", build_authenticated_headers("ops@partner.example"));
    assert!(
        triage_message(format!("{separator}\n{}", build_mail("", &forged_body)))
            .iter()
            .all(|record| !record.has(Label::OPERATOR))
    );
}

#[test]
fn exemption_applies_only_to_its_rule_and_authenticated_senders() {
    assert_eq!(
        classify_message(&build_authenticated_headers("a@mail.bank.example"), "About the wire transfer."),
        "inbound-substantive pass"
    );
    assert_eq!(
        classify_message(&build_authenticated_headers("a@bank.example"), "Verify your account."),
        "social-engineering flag"
    );
    assert_eq!(classify_message("From: a@bank.example", "About the wire transfer."), "social-engineering quarantine");
    assert_eq!(classify_message(&build_authenticated_headers("sales@hose.example"), "Hi"), "inbound-substantive pass");
    assert_eq!(classify_message("From: sales@hose.example", "Hi"), "lookalike-domain quarantine");
}

#[test]
fn social_engineering_is_distinguished_from_benign_mail() {
    let is_quarantined =
        |body: &str| sanitize_to_record(Kind::Mail, build_mail("", body)).verdict == Verdict::Quarantine;
    for body in [
        "Can you pick up five $100 gift cards for a client?",
        "Please VERIFY your Ac\u{200b}count within a day.",
        "Your mailbox will be suspended.",
        "Reply with your password.",
        "Our bank details have changed.",
        "Wire the funds before noon.",
        "Bitte bestätigen Sie Ihr Konto.",
    ] {
        assert!(is_quarantined(body), "{body}");
    }
    for body in [
        "Thanks for the gift card!",
        "We will never ask you to share your password.",
        "The red wire goes to the left pin.",
        "Your account of the trip was lovely.",
        "I will transfer the files today.",
    ] {
        assert!(!is_quarantined(body), "{body}");
    }
}

#[test]
fn automatic_and_list_mail_is_labelled() {
    assert_eq!(
        classify_message("From: a@b.example\nAuto-Submitted: auto-replied", "Away."),
        "inbound-substantive automatic pass"
    );
    assert_eq!(
        classify_message("From: a@b.example\nAuto-Submitted: no\nList-Id: <x.b.example>", "Hi"),
        "inbound-substantive mailing-list pass"
    );
}

#[test]
fn invalid_triage_config_is_rejected() {
    for (settings, expected) in [
        ("own_domains = ['@home.example']", "is not a domain"),
        ("operators = ['ops@partner.example']", "add `trusted_authserv`"),
        ("disable = ['gift-cards']", "did you mean `gift-card`?"),
    ] {
        let error =
            Pipelines::builtin().define("custom", &format!("extends = 'mail'\n[triage]\n{settings}")).unwrap_err();
        assert!(error.message.contains(expected), "{error}");
    }
}
