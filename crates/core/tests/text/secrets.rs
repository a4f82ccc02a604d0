//! The `secrets` stage: credential redaction.

use clearwell_core::Verdict;
use clearwell_types::Label;
use data_encoding::BASE64;

use super::{get_config_error, get_text, sanitize_annotated_text, sanitize_text, sanitize_with_settings};

/// Replaces each `{N}` in `template` with N alphanumeric characters, so that no source file contains a credential-like
/// string.
fn expand_template(template: &str) -> String {
    let expand_segment = |(index, segment): (usize, &str)| match index % 2 {
        0 => segment.to_owned(),
        _ => "Q7W2E9R4T6Z3U8P5K".chars().cycle().take(segment.parse().unwrap()).collect(),
    };
    template.split(['{', '}']).enumerate().map(expand_segment).collect()
}

#[test]
fn credentials_are_replaced() {
    for template in [
        "AKIA{16}",
        "ghp_{36}",
        "github_pat_{22}_{59}",
        "glpat-{20}",
        "xoxb-1234567890-1234567890123-{24}",
        "sk-{48}",
        "sk-proj-{40}_{30}",
        "sk-ant-api03-{90}-{4}",
        "sk_live_{24}",
        "AIza{35}",
        "npm_{36}",
        "hf_{34}",
        "SG.{22}.{43}",
        "eyJ{20}.eyJ{30}.{43}",
        "-----BEGIN RSA PRIVATE KEY-----\n{64}\n{64}\n{10}==\n-----END RSA PRIVATE KEY-----",
        r"-----BEGIN PRIVATE KEY-----\n{64}\n{64}\n-----END PRIVATE KEY-----",
    ] {
        let record = sanitize_text(&format!("key=\"{}\", thanks", expand_template(template)));
        assert_eq!(get_text(&record), "key=\"‹secret removed›\", thanks", "{template}");
        assert_eq!((&record.labels[..], record.verdict), (&[Label::SECRET][..], Verdict::Flag), "{template}");
    }
}

#[test]
fn context_around_credential_is_preserved() {
    for (prefix, secret, suffix) in [
        ("postgres://app:", "{12}", "@db.example/shop"),
        ("Authorization: Bearer ", "{40}", ""),
        ("authorization: bearer ", "{40}", ""),
        ("aws_secret_access_key = ", "{40}", ""),
        ("https://hooks.slack.com/services/", "T{8}/B{8}/{24}", ""),
    ] {
        let record = sanitize_text(&format!("{prefix}{}{suffix}", expand_template(secret)));
        assert_eq!(get_text(&record), format!("{prefix}‹secret removed›{suffix}"));
    }
}

#[test]
fn identifiers_and_placeholders_are_preserved() {
    for template in [
        "const password = form.fields.password; MAX_TOKEN_COUNT=4096",
        "task-{40} and risk-assessment-for-the-northern-region-2024",
        "sk-learn-is-a-library-for-machine-learning-in-python",
        "ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
        "ASIAPACIFICREGIONALS",
        "npm_config_registry and hf_hub_download",
        "Authorization: Bearer YOUR_ACCESS_TOKEN_GOES_HERE_1",
        "postgres://user:password@localhost/db https://a.example:8080/@me",
        "-----BEGIN PRIVATE KEY----- starts such a file",
    ] {
        let record = sanitize_text(&expand_template(template));
        assert_eq!((get_text(&record), record.labels.len()), (&*expand_template(template), 0));
    }
}

#[test]
fn credentials_are_detected_when_split_encoded_or_in_code() {
    let token = expand_template("ghp_{36}");
    assert_eq!(get_text(&sanitize_text(&token.replace('_', "_\u{200b}"))), "‹secret removed›");
    assert_eq!(get_text(&sanitize_annotated_text(&format!("⟪T={token}⟫"))), "T=‹secret removed›");
    let encoded_token = BASE64.encode(token.as_bytes());
    for record in [sanitize_text(&encoded_token), sanitize_annotated_text(&format!("⟪{encoded_token}⟫"))] {
        assert!(record.has(Label::SECRET) && !get_text(&record).contains(&encoded_token));
    }
}

#[test]
fn public_browser_api_key_in_hidden_text_is_not_flagged() {
    assert_eq!(
        sanitize_annotated_text(&expand_template("Map.⦃https://maps.example/?key=AIza{35}⦄")).verdict,
        Verdict::Pass
    );
    assert!(sanitize_annotated_text(&expand_template("Map.⦃ghp_{36}⦄")).has(Label::SECRET));
}

#[test]
fn secret_kind_can_be_disabled() {
    assert!(
        sanitize_with_settings("[secrets]\ndisable = ['github-token']", &expand_template("ghp_{36}")).labels.is_empty()
    );
    assert!(get_config_error("[secrets]\ndisable = ['github']").starts_with("custom.toml:3"));
}
