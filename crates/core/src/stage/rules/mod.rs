//! The phrase matcher that the `injection` and `triage` stages share.
//!
//! A search has three steps: [`anchors`] finds the few windows of a text that may contain a match, [`fold`] normalizes
//! those windows, and [`pattern`] verifies each candidate.

mod anchors;
mod builtin;
mod fold;
mod pattern;
mod rule_set;
mod suffix;

pub(super) use builtin::{INJECTION_RULES, SOCIAL_ENGINEERING_RULES};
pub(super) use rule_set::{Rule, RuleMatch, RuleSet, TextVisibility};
