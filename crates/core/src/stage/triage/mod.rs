//! The `triage` stage, which classifies mail.

mod address;
mod authentication;
mod lookalike;

use std::collections::BTreeMap;
use std::path::PathBuf;

use address::{Address, Domain, SenderPattern};
use clearwell_types::{Label, Refusal, Report};
use lookalike::OwnDomain;
use schemars::JsonSchema;
use serde::Deserialize;

use super::rules::{RuleSet, SOCIAL_ENGINEERING_RULES, TextVisibility};
use super::{Stage, StageBuildError, StageConfig};
use crate::config::format_unknown_name_error;
use crate::context::Context;
use crate::document::Document;
use crate::file_loader::FileLoader;

/// The classes that a sender can be exempt from.
const EXEMPTABLE_CLASSES: [Label; 3] = [Label::LOOKALIKE_DOMAIN, Label::INJECTION_SUSPECT, Label::SOCIAL_ENGINEERING];

/// Labels: mail with the first matching class of `self-loop`, `lookalike-domain`, `injection-suspect`,
/// `social-engineering`, `operator` and `inbound-substantive`; also automatic and mailing-list mail.
/// Why: an agent must not reply to its own mail, and anyone can forge a From header.
/// Misses: fraud in wording that no rule matches, and anything sent from an operator's account.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TriageConfig {
    /// The addresses that the agent sends from.
    #[schemars(with = "Vec<String>")]
    own_addresses: Vec<Address>,
    /// The domains that others might imitate.
    #[schemars(with = "Vec<String>")]
    own_domains: Vec<Domain>,
    /// The addresses whose authenticated mail is labelled `operator`.
    #[schemars(with = "Vec<String>")]
    operators: Vec<Address>,
    /// The `authserv-id` values that start the `Authentication-Results` headers of your mail servers.
    trusted_authserv: Vec<String>,
    /// Maps a class or a rule id to the addresses and domains whose authenticated mail is exempt from it.
    #[schemars(with = "BTreeMap<String, Vec<String>>")]
    #[serde(rename = "exempt")]
    exempt_senders: BTreeMap<String, Vec<SenderPattern>>,
    /// Paths of custom social-engineering rule packs, relative to the pipeline file.
    files: Vec<PathBuf>,
    /// Ids of social-engineering rules to disable.
    disable: Vec<String>,
}

/// The `triage` stage, with its custom rule packs compiled.
#[derive(Debug)]
pub struct Triage {
    config: TriageConfig,
    own_domains: Vec<OwnDomain>,
    custom_rules: Option<RuleSet>,
}

impl StageConfig for TriageConfig {
    type Stage = Triage;

    fn build(self, file_loader: &dyn FileLoader) -> Result<Triage, StageBuildError> {
        if self.trusted_authserv.is_empty() && !(self.operators.is_empty() && self.exempt_senders.is_empty()) {
            return Err("`operators` and `exempt` apply only to authenticated mail; add `trusted_authserv`".into());
        }
        let custom_rules = RuleSet::load_packs(file_loader, &self.files)?;
        let own_domains = self.own_domains.iter().map(OwnDomain::new).collect();
        let stage = Triage { config: self, own_domains, custom_rules };
        let iter_rule_ids = || stage.iter_rule_sets().flat_map(RuleSet::iter_ids);
        let iter_exemptable_names =
            || iter_rule_ids().chain(EXEMPTABLE_CLASSES.iter().map(|class| -> &str { class.as_str() }));
        if let Some(id) = stage.config.disable.iter().find(|id| iter_rule_ids().all(|known_name| known_name != *id)) {
            return Err(format_unknown_name_error("rule", id, iter_rule_ids()).into());
        }
        if let Some(name) = stage
            .config
            .exempt_senders
            .keys()
            .find(|name| iter_exemptable_names().all(|known_name| known_name != *name))
        {
            return Err(format_unknown_name_error("class or rule", name, iter_exemptable_names()).into());
        }
        Ok(stage)
    }
}

/// Returns the values of the `headers` called `name`, topmost first.
fn get_header_values<'a>(headers: &'a [(String, String)], name: &'a str) -> impl Iterator<Item = &'a str> {
    headers
        .iter()
        .filter(move |(header_name, _)| header_name.eq_ignore_ascii_case(name))
        .map(|(_, value)| value.as_str())
}

impl Stage for Triage {
    fn apply(&self, document: &mut Document, _: &Context) -> Result<(), Refusal> {
        if document.headers.is_empty() && document.get_byte_count() == 0 {
            return Ok(());
        }
        let headers = std::mem::take(&mut document.headers);
        let result = self.classify_message(&headers, document);
        label_automatic_and_list_mail(&headers, &mut document.report);
        document.headers = headers;
        result
    }

    fn get_dependencies(&self) -> &[&str] {
        &["injection"]
    }
}

impl Triage {
    fn iter_rule_sets(&self) -> impl Iterator<Item = &RuleSet> {
        std::iter::once(&*SOCIAL_ENGINEERING_RULES).chain(&self.custom_rules)
    }

    fn classify_message(&self, headers: &[(String, String)], document: &mut Document) -> Result<(), Refusal> {
        let TriageConfig { own_addresses, operators, trusted_authserv, exempt_senders, .. } = &self.config;
        let authors: Vec<_> = get_header_values(headers, "from").map(Address::parse).collect();
        // With multiple authors, mail clients and servers may disagree on which one is the sender.
        let sole_author = if let [Some(author)] = &authors[..] { Some(author) } else { None };
        let authentication_results = get_header_values(headers, "authentication-results");
        let authenticated_author = sole_author.filter(|author| {
            authentication::is_sender_authenticated(authentication_results, trusted_authserv, &author.domain)
        });
        let is_sender_exempt = |name: &str| {
            authenticated_author
                .zip(exempt_senders.get(name))
                .is_some_and(|(author, senders)| senders.iter().any(|sender| sender.matches_address(author)))
        };
        let report = &mut document.report;
        if authenticated_author.is_some() {
            document.identifiers.set("authenticated", true);
        }

        if authors
            .iter()
            .flatten()
            .any(|author| own_addresses.iter().any(|own_address| own_address.matches_with_subaddress(author)))
        {
            report.add_label(Label::SELF_LOOP);
            return Ok(());
        }
        let mut senders = get_header_values(headers, "from").chain(get_header_values(headers, "reply-to"));
        if !is_sender_exempt(Label::LOOKALIKE_DOMAIN.as_str())
            && let Some(address) = senders.find(|address| lookalike::is_lookalike(address, &self.own_domains))
        {
            report.add_label(Label::LOOKALIKE_DOMAIN);
            report.find("lookalike-domain", address);
            return Ok(());
        }
        let is_injection_suspect = report.has_label(Label::INJECTION_SUSPECT);
        if is_injection_suspect && is_sender_exempt(Label::INJECTION_SUSPECT.as_str()) {
            report.flag_only_labels.extend([Label::INJECTION_SUSPECT, Label::CONCEALED_INSTRUCTION]);
        }
        // An injection suspicion that only flags must not bypass the `social-engineering` class, which withholds the
        // record.
        if is_injection_suspect && !report.flag_only_labels.contains(&Label::INJECTION_SUSPECT) {
            return Ok(());
        }
        if !is_sender_exempt(Label::SOCIAL_ENGINEERING.as_str())
            && self.detect_social_engineering(document, is_sender_exempt)?
        {
            match authenticated_author {
                Some(_) => document.report.add_flag_only_label(Label::SOCIAL_ENGINEERING),
                None => document.report.add_label(Label::SOCIAL_ENGINEERING),
            }
        } else if !is_injection_suspect {
            let is_operator = authenticated_author.is_some_and(|author| operators.contains(author));
            document.report.add_label(if is_operator { Label::OPERATOR } else { Label::INBOUND_SUBSTANTIVE });
        }
        Ok(())
    }

    fn detect_social_engineering(
        &self,
        document: &mut Document,
        is_sender_exempt: impl Fn(&str) -> bool,
    ) -> Result<bool, Refusal> {
        let mut has_match = false;
        document.each_text(|text, report| {
            let matches = self.iter_rule_sets().flat_map(|rules| rules.find_matches(text, TextVisibility::Visible));
            for rule_match in matches.filter(|rule_match| {
                !self.config.disable.contains(&rule_match.rule.id) && !is_sender_exempt(&rule_match.rule.id)
            }) {
                has_match = true;
                report.find(rule_match.rule.id.clone(), &text[rule_match.range]);
                report.annotate_last_note(|note| note.reason.clone_from(&rule_match.rule.description));
            }
            Ok(())
        })?;
        Ok(has_match)
    }
}

/// Labels mail that was sent automatically (RFC 3834) or through a mailing list (RFC 2369 and RFC 2919).
fn label_automatic_and_list_mail(headers: &[(String, String)], report: &mut Report) {
    for (name, value) in headers {
        let has_name = |names: &[&str]| names.iter().any(|candidate| name.eq_ignore_ascii_case(candidate));
        let keyword = value.split([';', '(', '@']).next().unwrap_or_default().trim();
        let has_keyword = |words: &[&str]| words.iter().any(|word| keyword.eq_ignore_ascii_case(word));
        if has_name(&["list-id", "list-post", "list-unsubscribe", "mailing-list"])
            || has_name(&["precedence"]) && has_keyword(&["list"])
        {
            report.add_label(Label::MAILING_LIST);
        }
        if has_name(&["auto-submitted"]) && !has_keyword(&["no"])
            || has_name(&["x-autoreply", "x-autorespond", "x-failed-recipients"])
            || has_name(&["precedence"]) && has_keyword(&["bulk", "junk", "auto_reply"])
            || has_name(&["return-path"]) && has_keyword(&["<>"])
            || has_name(&["content-type"]) && has_keyword(&["multipart/report"])
            || has_name(&["from"])
                && has_keyword(&["mailer-daemon", "noreply", "no-reply", "donotreply", "do-not-reply"])
        {
            report.add_label(Label::AUTOMATIC);
        }
    }
}
