//! Classifies the at-rules that Chromium implements.

use super::pseudo::has_foreign_prefix;
use crate::certainty::{EffectScopes, Support};

/// Returns the support for the at-rule with the lowercase `name`, or `None` if Chromium 156 has no such rule.
pub fn get_at_rule_support(name: &str) -> Option<Support> {
    Some(match name {
        "media" | "supports" | "container" | "scope" | "layer" | "import" | "namespace" | "keyframes"
        | "-webkit-keyframes" | "property" | "font-face" | "starting-style" => Support::Supported,
        "charset" => Support::NoVisibilityEffect("style sheets are supplied as decoded text"),
        "page" => Support::NoVisibilityEffect("it applies only to printing"),
        "view-transition" => Support::NoVisibilityEffect("it applies only during a navigation"),
        "function" | "position-try" | "font-feature-values" | "font-palette-values" => {
            Support::NoVisibilityEffect("it applies only through a declaration, which has its own classification")
        }
        // A marker of any length can displace the text of its list item.
        "counter-style" => Support::Unsupported(EffectScopes::UNBOUNDED),
        _ => return None,
    })
}

/// Returns whether `name` belongs to another engine or to an abandoned draft, so that no Chromium will implement it.
pub fn is_foreign_at_rule(name: &str) -> bool {
    has_foreign_prefix(name) || matches!(name, "viewport" | "-webkit-viewport" | "document" | "list")
}
