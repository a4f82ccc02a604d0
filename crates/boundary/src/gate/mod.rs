//! The gate: accepts an agent's rewrite of a Markdown file only if all changes are within a declared scope.

mod hidden_content;
mod links;
mod markup;
mod outline;
mod ruling;
mod scope;
mod validator;

pub use ruling::{Ruling, Violation};
use schemars::JsonSchema;
pub use scope::{Scope, ScopeInvariants};
use serde::Deserialize;

/// A rewrite to validate, with its scope.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GateRequest {
    /// `"headings"`, or an object with the keys of a scope file.
    pub scope: Scope,
    /// The text that the agent received.
    pub original: String,
    /// The text that the agent returned.
    pub candidate: String,
}

impl GateRequest {
    /// Validates `candidate` as a rewrite of `original` under `scope`.
    pub fn validate_rewrite(&self) -> Ruling {
        self.scope.judge(&self.original, &self.candidate)
    }
}
