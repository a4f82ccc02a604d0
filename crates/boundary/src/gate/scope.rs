//! The scope of a rewrite: the invariants that the gate enforces.

use std::borrow::Cow;
use std::path::Path;

use clearwell_core::{ConfigError, ConfigFile, FileLoader, format_unknown_name_error};
use regex::{Regex, RegexBuilder};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

const HEADINGS_SCOPE_NAME: &str = "headings";
/// A scope can come from an HTTP request, so the cost of compiling its patterns is bounded.
const MAX_PATTERNS: usize = 100;
/// Maximum size of one compiled pattern.
const MAX_PATTERN_BYTES: usize = 2 << 20;

/// Defines what a rewrite may change. In JSON it is the name of a built-in scope or a [`ScopeInvariants`] object, never
/// a file path.
#[derive(Clone, Debug)]
pub struct Scope {
    pub(super) invariants: ScopeInvariants,
    pub(super) protected_patterns: Vec<Regex>,
}

/// The keys of a scope file. A rewrite must satisfy every key that is set.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Invariants")]
pub struct ScopeInvariants {
    /// Only heading lines of these levels may change, and they must remain headings of these levels.
    pub headings: Option<Vec<u8>>,
    /// The maximum number of lines changed, added or removed.
    pub max_changed_lines: Option<usize>,
    /// The YAML or TOML frontmatter must not be changed, added or removed.
    pub keep_frontmatter: bool,
    /// No code block may be changed, added or removed.
    pub keep_code_blocks: bool,
    /// The number of code blocks must not change.
    pub keep_code_block_count: bool,
    /// Every link, image and bare URL must have a target that occurs in the original.
    pub no_new_links: bool,
    /// No hidden content may be added, such as comments, hidden HTML or invisible characters.
    pub no_new_hidden_content: bool,
    /// Regular expressions whose matches must be unchanged and in the same order. `^` and `$` match at line boundaries.
    pub protected: Vec<String>,
}

impl Scope {
    /// Returns the built-in scope `headings`: H2 and H3 headings may be reworded, without new links or hidden content.
    pub fn headings() -> Self {
        let invariants = ScopeInvariants {
            headings: Some(vec![2, 3]),
            no_new_links: true,
            no_new_hidden_content: true,
            ..ScopeInvariants::default()
        };
        Self { invariants, protected_patterns: Vec::new() }
    }

    /// Resolves `name_or_path`, which is the name of a built-in scope or the path of a TOML file.
    pub fn from_name_or_path(name_or_path: &str, file_loader: &dyn FileLoader) -> Result<Self, ConfigError> {
        let path = Path::new(name_or_path);
        match Self::from_name(name_or_path) {
            Ok(scope) => Ok(scope),
            Err(_) if path.extension().is_some() => ConfigFile::load(file_loader, path)?.parse(),
            Err(_) if let Some(file) = ConfigFile::load_optional_file(file_loader, path)? => file.parse(),
            Err(message) => Err(ConfigError { file: name_or_path.to_owned(), line: None, message }),
        }
    }

    /// Describes the scope as instructions for an agent, one sentence per line.
    pub fn to_instructions(&self) -> String {
        let invariants = &self.invariants;
        let build_sentence = |is_set: bool, text: &str| is_set.then(|| text.to_owned());
        let sentences = [
            invariants.headings.as_ref().map(|levels| {
                let levels: Vec<_> = levels.iter().map(|level| format!("H{level}")).collect();
                format!("Change only the lines of {} headings. Every other byte must stay.", levels.join(" and "))
            }),
            invariants.max_changed_lines.map(|max_lines| format!("Change, add or remove at most {max_lines} lines.")),
            build_sentence(invariants.keep_frontmatter, "Leave the frontmatter as it is."),
            build_sentence(invariants.keep_code_blocks, "Leave every code block as it is."),
            build_sentence(invariants.keep_code_block_count, "Neither add nor remove a code block."),
            build_sentence(invariants.no_new_links, "Add no link, image or address."),
            build_sentence(invariants.no_new_hidden_content, "Add no comment, hidden element or invisible character."),
        ];
        let pattern_sentences =
            invariants.protected.iter().map(|pattern| format!("Leave text that matches /{pattern}/ as it is."));
        sentences.into_iter().flatten().chain(pattern_sentences).collect::<Vec<_>>().join("\n")
    }

    fn from_name(name: &str) -> Result<Self, String> {
        if name == HEADINGS_SCOPE_NAME {
            Ok(Self::headings())
        } else {
            Err(format_unknown_name_error("scope", name, [HEADINGS_SCOPE_NAME]))
        }
    }
}

impl TryFrom<ScopeInvariants> for Scope {
    type Error = String;

    fn try_from(invariants: ScopeInvariants) -> Result<Self, String> {
        if invariants == ScopeInvariants::default() {
            return Err(
                "the scope has no invariants and would accept anything; set a key such as `max_changed_lines`".into()
            );
        }
        if invariants.headings.iter().flatten().any(|level| !(1..=6).contains(level)) {
            return Err("`headings` must contain levels from 1 to 6, such as [2, 3]".into());
        }
        if invariants.protected.len() > MAX_PATTERNS {
            return Err(format!("`protected` contains more than {MAX_PATTERNS} patterns"));
        }
        let compile_pattern = |pattern: &String| {
            let build_result =
                RegexBuilder::new(pattern).multi_line(true).crlf(true).size_limit(MAX_PATTERN_BYTES).build();
            build_result.map_err(|error| format!("`protected` contains an invalid pattern: {error}"))
        };
        let protected_patterns = invariants.protected.iter().map(compile_pattern).collect::<Result<_, _>>()?;
        Ok(Self { invariants, protected_patterns })
    }
}

impl<'de> Deserialize<'de> for Scope {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // An untagged enum would omit the name and line of an unknown key from the error.
        struct ScopeVisitor;

        impl<'de> Visitor<'de> for ScopeVisitor {
            type Value = Scope;

            fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.write_str("\"headings\" or a table of invariants")
            }

            fn visit_str<E: Error>(self, name: &str) -> Result<Scope, E> {
                Scope::from_name(name).map_err(E::custom)
            }

            fn visit_map<A: MapAccess<'de>>(self, access: A) -> Result<Scope, A::Error> {
                ScopeInvariants::deserialize(MapAccessDeserializer::new(access))?.try_into().map_err(A::Error::custom)
            }
        }

        deserializer.deserialize_any(ScopeVisitor)
    }
}

impl JsonSchema for Scope {
    fn schema_name() -> Cow<'static, str> {
        "Scope".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let invariants_schema = generator.subschema_for::<ScopeInvariants>();
        json_schema!({ "oneOf": [{ "type": "string", "enum": [HEADINGS_SCOPE_NAME] }, invariants_schema] })
    }
}
