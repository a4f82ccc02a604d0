//! The policy rule for one tool argument.

use std::path::PathBuf;

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::commands::CommandPattern;
use super::hosts::{self, HostPattern};
use super::paths::PathContext;
use crate::decision::{DecisionCode, ensure_condition};

/// Amounts are counted in integer millionths, so that 100 charges of 0.1 sum to exactly 10.
const MILLIONTHS_PER_UNIT: f64 = 1e6;
/// Ensures that a budget in millionths fits in a `u64`.
pub(super) const MAX_BUDGET: f64 = 1e12;

/// The checks on one argument. All must succeed.
#[derive(Debug, Deserialize)]
#[serde(try_from = "ArgumentChecks")]
pub(super) struct ArgumentRule(ArgumentChecks);

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ArgumentChecks {
    hosts: Option<Vec<HostPattern>>,
    #[serde(rename = "under")]
    allowed_directories: Option<Vec<PathBuf>>,
    commands: Option<Vec<CommandPattern>>,
    pattern: Option<AnchoredRegex>,
    one_of: Option<Vec<Value>>,
    min: Option<f64>,
    max: Option<f64>,
    budget: Option<f64>,
    max_bytes: Option<usize>,
    #[serde(rename = "any")]
    allows_any_value: bool,
    #[serde(rename = "list")]
    is_list: bool,
    #[serde(rename = "optional")]
    is_optional: bool,
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
struct AnchoredRegex(Regex);

impl TryFrom<String> for AnchoredRegex {
    type Error = regex::Error;

    fn try_from(pattern: String) -> Result<Self, regex::Error> {
        // Compile `pattern` on its own first; otherwise `a)|(b` would escape the anchors.
        Regex::new(&pattern).and_then(|_| Regex::new(&format!(r"\A(?:{pattern})\z"))).map(Self)
    }
}

impl ArgumentChecks {
    fn has_string_checks(&self) -> bool {
        self.hosts.is_some() || self.allowed_directories.is_some() || self.commands.is_some() || self.pattern.is_some()
    }

    fn has_numeric_checks(&self) -> bool {
        self.min.is_some() || self.max.is_some() || self.budget.is_some()
    }

    /// Returns whether the rule restricts the value itself, not only its size.
    fn has_value_checks(&self) -> bool {
        self.has_string_checks() || self.has_numeric_checks() || self.one_of.is_some()
    }
}

impl TryFrom<ArgumentChecks> for ArgumentRule {
    type Error = &'static str;

    fn try_from(checks: ArgumentChecks) -> Result<Self, &'static str> {
        if !checks.has_value_checks() && checks.max_bytes.is_none() && !checks.allows_any_value {
            Err("the rule checks nothing; add a check such as `max_bytes`, or set `any = true`")
        } else if checks.allows_any_value && checks.has_value_checks() {
            Err("`any` cannot be combined with a check other than `max_bytes`; remove one")
        } else if checks.has_string_checks() && checks.has_numeric_checks() {
            Err("the rule has checks for both text and numbers, so no value can match; remove one")
        } else if checks.budget.is_some_and(|budget| !(0.0..=MAX_BUDGET).contains(&budget)) {
            Err("`budget` must be a number from 0 to 1e12")
        } else if [checks.min, checks.max].into_iter().flatten().any(f64::is_nan) {
            Err("`min` and `max` must be numbers")
        } else if checks
            .allowed_directories
            .iter()
            .flatten()
            .any(|directory| directory.as_os_str().is_empty() || directory.starts_with("~"))
        {
            Err("`under` must list directories; use \".\" for the current directory, and expand `~`")
        } else {
            Ok(Self(checks))
        }
    }
}

impl ArgumentRule {
    /// Validates `value` and returns the amount to charge to the budget, in millionths.
    pub fn check_argument(&self, value: Option<&Value>, path_context: PathContext) -> Result<u64, DecisionCode> {
        let checks = &self.0;
        match value {
            // If the argument is missing, the tool's default value would bypass the checks.
            None | Some(Value::Null) if checks.is_optional => Ok(0),
            None if checks.has_value_checks() => Err(DecisionCode::ArgumentMissing),
            None => Ok(0),
            Some(Value::Array(items)) if checks.is_list && !items.is_empty() => {
                items.iter().try_fold(0, |sum: u64, item| Ok(sum.saturating_add(self.check_value(item, path_context)?)))
            }
            Some(_) if checks.is_list => Err(DecisionCode::WrongType),
            Some(value) => self.check_value(value, path_context),
        }
    }

    /// Returns the per-run budget, in millionths.
    pub fn get_budget(&self) -> Option<u64> {
        self.0.budget.map(|budget| (budget * MILLIONTHS_PER_UNIT).round() as u64)
    }

    pub fn has_host_allowlist(&self) -> bool {
        self.0.hosts.is_some()
    }

    pub fn is_url_allowed(&self, url: &str) -> bool {
        self.0.hosts.as_ref().is_none_or(|allowed_hosts| hosts::is_url_allowed(allowed_hosts, url))
    }

    fn check_value(&self, value: &Value, path_context: PathContext) -> Result<u64, DecisionCode> {
        let checks = &self.0;
        if let Some(max_bytes) = checks.max_bytes {
            let byte_count = match value {
                Value::String(text) => text.len(),
                other if checks.allows_any_value => other.to_string().len(),
                _ => return Err(DecisionCode::WrongType),
            };
            ensure_condition(byte_count <= max_bytes, DecisionCode::TooLarge)?;
        }
        ensure_condition(
            checks.one_of.as_ref().is_none_or(|allowed_values| allowed_values.contains(value)),
            DecisionCode::ValueNotAllowed,
        )?;
        if checks.has_string_checks() {
            self.check_string(value.as_str().ok_or(DecisionCode::WrongType)?, path_context)?;
        }
        if !checks.has_numeric_checks() {
            return Ok(0);
        }
        let number = value.as_f64();
        ensure_condition(
            checks.budget.is_none() || number.is_some_and(|amount| amount >= 0.0),
            DecisionCode::BadAmount,
        )?;
        let number = number.ok_or(DecisionCode::WrongType)?;
        let range = checks.min.unwrap_or(f64::MIN)..=checks.max.unwrap_or(f64::MAX);
        ensure_condition(range.contains(&number), DecisionCode::ValueNotAllowed)?;
        // Round up so that every positive amount is charged. The epsilon compensates for the multiplication's rounding
        // error.
        Ok((number * MILLIONTHS_PER_UNIT * (1.0 - 2.0 * f64::EPSILON)).ceil() as u64)
    }

    fn check_string(&self, text: &str, path_context: PathContext) -> Result<(), DecisionCode> {
        let checks = &self.0;
        ensure_condition(
            checks.pattern.as_ref().is_none_or(|pattern| pattern.0.is_match(text)),
            DecisionCode::ValueNotAllowed,
        )?;
        let check_path = |path: &str| {
            checks
                .allowed_directories
                .as_ref()
                .map_or(Ok(()), |directories| path_context.check_path_within(directories, path))
        };
        let Some(patterns) = &checks.commands else {
            ensure_condition(self.is_url_allowed(text), DecisionCode::HostNotAllowed)?;
            return check_path(text);
        };
        CommandPattern::check_command(patterns, text, path_context, |word| match word.contains("://") {
            // Many programs fetch a URL that is passed as a file operand.
            true => {
                ensure_condition(self.has_host_allowlist() && self.is_url_allowed(word), DecisionCode::HostNotAllowed)
            }
            false => ensure_condition(
                checks.allowed_directories.is_some() || !self.has_host_allowlist(),
                DecisionCode::HostNotAllowed,
            )
            .and(check_path(word)),
        })
    }
}
