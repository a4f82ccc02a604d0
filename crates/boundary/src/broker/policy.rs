//! The policy file, and the checks on a call that do not depend on run state.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64};
use std::path::{Path, PathBuf};

use clearwell_core::{ConfigError, ConfigFile};
use serde::Deserialize;
use serde_json::json;

use super::commands;
use super::paths::{PathContext, ProtectedPaths};
use super::rule::ArgumentRule;
use crate::decision::{Answer, DecisionCode, Proposal};
use crate::path_resolver::PathResolver;
use crate::taint::Taint;

const DEFAULT_APPROVAL_SECONDS: u32 = 15 * 60;

/// The calls that each workflow may make.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Policy {
    workflows: BTreeMap<String, WorkflowPolicy>,
    #[serde(rename = "notify")]
    notify_command: Option<String>,
    /// The path of the policy file, which tools are denied access to.
    #[serde(skip)]
    pub(super) file: Option<PathBuf>,
    /// Whether unlisted calls are allowed, so that a draft policy can be generated from them.
    #[serde(skip)]
    is_permissive: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct WorkflowPolicy {
    tools: BTreeMap<String, ToolPolicy>,
    /// The directory against which the tools resolve relative paths.
    #[serde(rename = "root")]
    root_directory: PathBuf,
    max_calls: Option<u64>,
    max_denials: Option<NonZeroU64>,
    approval_seconds: Option<NonZeroU32>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ToolPolicy {
    args: BTreeMap<String, ArgumentRule>,
    #[serde(rename = "approval")]
    requires_approval: bool,
    max_calls: Option<u64>,
    #[serde(rename = "taints")]
    taints_run: Option<bool>,
    after_untrusted: Answer,
    after_flagged: Answer,
}

/// The conditions that a run must satisfy to make a call whose arguments are valid.
#[derive(Default)]
pub(super) struct CallRequirements {
    pub charges: Vec<Charge>,
    /// The taint that the run acquires by making the call.
    pub taint: Taint,
    pub approval_seconds: u32,
    base_answer: Answer,
    after_untrusted: Answer,
    after_flagged: Answer,
}

/// An amount to add to one of a run's counters.
pub(super) struct Charge {
    pub counter_key: String,
    pub amount: u64,
    pub limit: u64,
    pub denial_code: DecisionCode,
}

impl CallRequirements {
    /// Returns the answer for a run with `taint`, and whether `taint` makes it stricter than `base_answer`.
    pub fn compute_restriction(&self, taint: Taint) -> (Answer, bool) {
        let taint_answer = match taint {
            Taint::Clean => Answer::Allow,
            Taint::Untrusted => self.after_untrusted,
            Taint::Flagged => self.after_untrusted.max(self.after_flagged),
        };
        (self.base_answer.max(taint_answer), taint_answer > self.base_answer)
    }
}

impl Policy {
    /// Parses `file`, which was read from `path`.
    pub fn from_config_file(file: &ConfigFile, path: &Path) -> Result<Self, ConfigError> {
        Ok(Self { file: Some(path.to_owned()), ..file.parse()? })
    }

    /// Parses a policy from `toml`.
    pub fn from_toml(toml: &str) -> Result<Self, ConfigError> {
        ConfigFile { name: "policy.toml".to_owned(), text: toml.to_owned() }.parse()
    }

    /// Creates a policy that allows every call except those to protected paths and operator commands. Used to observe a
    /// trusted run and generate a draft policy.
    pub fn new_permissive() -> Self {
        Self { workflows: BTreeMap::new(), notify_command: None, file: None, is_permissive: true }
    }

    /// Iterates over the workflow names.
    pub fn iter_workflow_names(&self) -> impl Iterator<Item = &str> {
        self.workflows.keys().map(String::as_str)
    }

    /// Returns the shell command that is run for each new approval request.
    pub fn get_notify_command(&self) -> Option<&str> {
        self.notify_command.as_deref()
    }

    /// Returns whether `workflow` can allow any call to `tool`.
    pub fn has_tool(&self, workflow: &str, tool: &str) -> bool {
        self.is_permissive || self.get_tool_policy(workflow, tool).is_some()
    }

    /// Returns whether the policy sets `taints = false` for `tool`, meaning that its results contain no external
    /// content.
    pub fn has_trusted_results(&self, workflow: &str, tool: &str) -> bool {
        self.get_tool_policy(workflow, tool).is_some_and(|tool| tool.taints_run == Some(false))
    }

    /// Returns whether `url` matches the `hosts` check of `argument`, or `true` if there is none. Used to validate
    /// redirects.
    pub fn is_url_allowed(&self, workflow: &str, tool: &str, argument: &str, url: &str) -> bool {
        self.get_tool_policy(workflow, tool)
            .and_then(|tool| tool.args.get(argument))
            .is_none_or(|rule| rule.is_url_allowed(url))
    }

    pub(super) fn get_max_denials(&self, workflow: &str) -> Option<u64> {
        self.workflows.get(workflow)?.max_denials.map(u64::from)
    }

    /// Validates the arguments of `call`. The error is the denial code and the name of the invalid argument, if any.
    pub(super) fn compute_requirements(
        &self,
        call: &Proposal,
        protected_paths: &ProtectedPaths,
        resolver: &dyn PathResolver,
    ) -> Result<CallRequirements, (DecisionCode, Option<&str>)> {
        let workflow = self.workflows.get(&call.workflow);
        let path_context = PathContext {
            root: workflow.map_or(Path::new(""), |workflow| &workflow.root_directory),
            protected_paths,
            resolver,
        };
        if commands::contains_operator_command(&call.tool.replace(['_', '-', '.'], " "))
            || call.args.iter().any(|(name, value)| commands::is_protected_argument(name, value, path_context))
        {
            return Err((DecisionCode::Protected, None));
        }
        if self.is_permissive {
            return Ok(CallRequirements::default());
        }
        let workflow = workflow.ok_or((DecisionCode::UnknownWorkflow, None))?;
        let tool = workflow.tools.get(&call.tool).ok_or((DecisionCode::ToolNotAllowed, None))?;
        if call.args.keys().any(|name| !tool.args.contains_key(name)) {
            return Err((DecisionCode::ArgumentNotAllowed, None));
        }

        let mut charges = Vec::new();
        for (name, rule) in &tool.args {
            let amount =
                rule.check_argument(call.args.get(name), path_context).map_err(|code| (code, Some(name.as_str())))?;
            charges.extend(rule.get_budget().map(|limit| {
                let counter_key = json!([call.workflow, call.tool, name]).to_string();
                Charge { counter_key, amount, limit, denial_code: DecisionCode::BudgetExceeded }
            }));
        }
        let create_call_charge = |names: &[&String], limit| Charge {
            counter_key: json!(names).to_string(),
            amount: 1,
            limit,
            denial_code: DecisionCode::CallsExceeded,
        };
        charges.extend(workflow.max_calls.map(|limit| create_call_charge(&[&call.workflow], limit)));
        charges.extend(tool.max_calls.map(|limit| create_call_charge(&[&call.workflow, &call.tool], limit)));
        let is_tainting_tool =
            tool.taints_run.unwrap_or_else(|| tool.args.values().any(ArgumentRule::has_host_allowlist));
        Ok(CallRequirements {
            charges,
            taint: if is_tainting_tool { Taint::Untrusted } else { Taint::Clean },
            approval_seconds: workflow.approval_seconds.map_or(DEFAULT_APPROVAL_SECONDS, u32::from),
            base_answer: if tool.requires_approval { Answer::Ask } else { Answer::Allow },
            after_untrusted: tool.after_untrusted,
            after_flagged: tool.after_flagged,
        })
    }

    fn get_tool_policy(&self, workflow: &str, tool: &str) -> Option<&ToolPolicy> {
        self.workflows.get(workflow)?.tools.get(tool)
    }
}
