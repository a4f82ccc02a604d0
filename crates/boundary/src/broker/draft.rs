//! Generates a draft policy from the calls of a trusted run.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;

use serde_json::Value;

use super::commands::{COMMAND_ARGUMENT_NAMES, split_simple_command};
use super::hosts;
use super::rule::MAX_BUDGET;
use crate::decision::Proposal;
use crate::path_resolver::PathResolver;

const DRAFT_HEADER: &str =
    "# Generated from observed calls. Review it before use: it allows every call that the agent made.\n";
/// The smallest `max_bytes` in a draft, so that short observed values do not cause later calls to be denied.
const MIN_SIZE_LIMIT_BYTES: usize = 256;
const PATH_KEYWORDS: [&str; 6] = ["path", "file", "dir", "folder", "source", "destination"];
const AMOUNT_KEYWORDS: [&str; 4] = ["amount", "cost", "price", "total"];

/// The most restrictive policy of simple rules that allows every recorded call.
#[derive(Debug, Default)]
pub struct PolicyDraft(BTreeMap<String, BTreeMap<String, ToolStats>>);

#[derive(Debug, Default)]
struct ToolStats {
    call_count: usize,
    arguments: BTreeMap<String, ArgumentStats>,
}

/// Statistics on the recorded values of one argument.
#[derive(Debug, Default)]
struct ArgumentStats {
    occurrence_count: usize,
    /// Maps each inferred check to the allowlist entries that it needs to accept the recorded values.
    entries_by_check: BTreeMap<&'static str, BTreeSet<String>>,
    has_list_values: bool,
    has_scalar_values: bool,
    max_value_bytes: usize,
    total_amount: f64,
}

impl PolicyDraft {
    /// Extends the draft to allow `call`.
    pub(super) fn record_call(&mut self, call: &Proposal, path_resolver: &dyn PathResolver) {
        let tool_stats = self.0.entry(call.workflow.clone()).or_default().entry(call.tool.clone()).or_default();
        tool_stats.call_count += 1;
        for (name, value) in &call.args {
            let argument_stats = tool_stats.arguments.entry(name.clone()).or_default();
            let items = value.as_array().filter(|items| !items.is_empty());
            argument_stats.occurrence_count += 1;
            argument_stats.max_value_bytes = argument_stats.max_value_bytes.max(value.to_string().len());
            argument_stats.has_list_values |= items.is_some();
            argument_stats.has_scalar_values |= items.is_none();
            for item in items.map_or(std::slice::from_ref(value), Vec::as_slice) {
                let (check, entry) = infer_check(&name.to_lowercase(), item, path_resolver);
                argument_stats.entries_by_check.entry(check).or_default().extend(entry);
                argument_stats.total_amount += item.as_f64().unwrap_or_default();
            }
        }
    }

    /// Serializes the draft as a policy file.
    pub fn to_toml(&self) -> String {
        let mut toml = format!("{DRAFT_HEADER}[workflows]\n");
        for (workflow, tools) in &self.0 {
            for (tool, tool_stats) in tools {
                let _ = writeln!(toml, "\n[workflows.{}.tools.{}]", format_toml_key(workflow), format_toml_key(tool));
                for (name, argument_stats) in &tool_stats.arguments {
                    let _ = writeln!(
                        toml,
                        "args.{} = {{ {} }}",
                        format_toml_key(name),
                        argument_stats.format_rule(tool_stats.call_count)
                    );
                }
            }
        }
        toml
    }
}

impl ArgumentStats {
    fn format_rule(&self, call_count: usize) -> String {
        let max_bytes_setting =
            format!("max_bytes = {}", (2 * self.max_value_bytes).next_power_of_two().max(MIN_SIZE_LIMIT_BYTES));
        let single_check = self
            .entries_by_check
            .first_key_value()
            .filter(|_| self.entries_by_check.len() == 1 && self.has_list_values != self.has_scalar_values);
        let list_setting = if self.has_list_values { ", list = true" } else { "" };
        let optional_setting = if self.occurrence_count < call_count { ", optional = true" } else { "" };
        match single_check {
            None | Some((&"any", _)) => format!("any = true, {max_bytes_setting}"),
            Some((&"max_bytes", _)) => format!("{max_bytes_setting}{list_setting}"),
            Some((&"budget", _)) => {
                format!("budget = {}{list_setting}{optional_setting}", self.total_amount.ceil().min(MAX_BUDGET))
            }
            Some((check, entries)) => {
                let entries: Vec<_> = entries.iter().map(|entry| format_toml_string(entry)).collect();
                format!("{check} = [{}]{list_setting}{optional_setting}", entries.join(", "))
            }
        }
    }
}

/// Infers the check for an argument from its `name` and `value`, with the allowlist entry that accepts `value`.
fn infer_check(name: &str, value: &Value, path_resolver: &dyn PathResolver) -> (&'static str, Option<String>) {
    let has_keyword = |keywords: &[&str]| keywords.iter().any(|keyword| name.contains(keyword));
    let Some(text) = value.as_str() else {
        let is_amount = has_keyword(&AMOUNT_KEYWORDS) && value.as_f64().is_some_and(|amount| amount >= 0.0);
        return (if is_amount { "budget" } else { "any" }, None);
    };
    if let Some(url) = hosts::parse_unambiguous_url(text) {
        ("hosts", url.host_str().map(str::to_owned))
    } else if COMMAND_ARGUMENT_NAMES.contains(&name) {
        // A command line with shell syntax is allowed only by exact match.
        (
            if split_simple_command(text).is_some() && !text.contains('*') { "commands" } else { "one_of" },
            Some(text.to_owned()),
        )
    } else if has_keyword(&PATH_KEYWORDS) && !text.is_empty() && !text.starts_with('~') && !text.contains(['\n', '\\'])
    {
        let path = Path::new(text);
        let directory =
            path.parent().filter(|directory| !path_resolver.is_directory(path) && directory.file_name().is_some());
        ("under", Some(directory.unwrap_or(path).to_string_lossy().into_owned()))
    } else {
        ("max_bytes", None)
    }
}

fn format_toml_key(name: &str) -> String {
    let is_bare_key =
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    if is_bare_key { name.to_owned() } else { format_toml_string(name) }
}

/// Quotes `text` as a single-line TOML basic string. JSON escape sequences are also valid in TOML.
fn format_toml_string(text: &str) -> String {
    Value::from(text).to_string().replace('\x7f', "\\u007f")
}
