//! The built-in rule packs, compiled on first use.

use std::sync::LazyLock;

use super::rule_set::RuleSet;
use crate::config::ConfigFile;

macro_rules! include_packs {
    ($($name:literal),*) => {
        [$(ConfigFile {
            name: concat!("rules/", $name, ".toml").to_owned(),
            text: include_str!(concat!("../../../pipelines/rules/", $name, ".toml")).to_owned(),
        }),*]
    };
}

pub(crate) static INJECTION_RULES: LazyLock<RuleSet> = LazyLock::new(|| {
    let packs = include_packs!(
        "en", "ar", "de", "es", "fr", "hi", "id", "it", "ja", "ko", "nl", "pl", "pt", "ru", "tr", "vi", "zh", "other"
    );
    RuleSet::compile(packs).expect("the built-in packs are valid")
});

pub(crate) static SOCIAL_ENGINEERING_RULES: LazyLock<RuleSet> =
    LazyLock::new(|| RuleSet::compile(include_packs!("social-engineering")).expect("the built-in pack is valid"));
