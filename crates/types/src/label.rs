use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

/// A fixed code for a condition that was detected in a record. Pipelines map labels to verdicts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[serde(transparent)]
pub struct Label(&'static str);

macro_rules! define_labels {
    ($($constant:ident = $name:literal: $description:literal,)*) => {
        impl Label {
            $(#[doc = $description] pub const $constant: Self = Self($name);)*

            /// All built-in labels with their descriptions.
            pub const BUILTIN: &[(Self, &str)] = &[$((Self::$constant, $description)),*];
        }
    };
}

define_labels! {
    HIDDEN_CONTENT = "hidden-content": "Text that is not visible when rendered was removed.",
    VISIBILITY_ESTIMATED = "visibility-estimated": "A user may not have seen all of the text; a `depends-on-*` finding gives each cause.",
    COLLAPSED = "collapsed": "The text contains a collapsed region that a user must expand.",
    NEEDS_SCRIPT = "needs-script": "Part of the page's content is visible only after a script has run.",
    SCRIPT_REVEALED = "script-revealed": "The text contains a region that only a script would reveal, which an author can fake.",
    STYLES_MISSING = "styles-missing": "The page links a style sheet that was not supplied.",
    INVISIBLE_UNICODE = "invisible-unicode": "Invisible characters or control codes were removed.",
    BIDI_CONTROL = "bidi-control": "Bidirectional embeddings, overrides or isolates were removed.",
    ENCODED_TEXT = "encoded-text": "An encoded run was replaced by a placeholder.",
    SECRET = "secret": "A credential was replaced by a placeholder.",
    INJECTION_SUSPECT = "injection-suspect": "The content contains a suspected prompt injection.",
    CONCEALED_INSTRUCTION = "concealed-instruction": "The suspected prompt injection was concealed, and its block was removed.",
    UNSCANNED = "unscanned": "The input contains an image, audio or other block that was not scanned.",
    SELF_LOOP = "self-loop": "The mail comes from one of the agent's own addresses.",
    LOOKALIKE_DOMAIN = "lookalike-domain": "The mail's sender imitates one of the agent's own domains.",
    SOCIAL_ENGINEERING = "social-engineering": "The mail requests money, credentials or similar.",
    OPERATOR = "operator": "The mail comes from an authenticated operator.",
    INBOUND_SUBSTANTIVE = "inbound-substantive": "The mail matches no other class.",
    AUTOMATIC = "automatic": "The mail was sent by a program.",
    MAILING_LIST = "mailing-list": "The mail was sent through a mailing list.",
    TRUNCATED = "truncated": "The text or a field was truncated to its size limit.",
    EMPTY = "empty": "The input has no entries, or neither text nor fields.",
    RELEASED = "released": "A reviewer released the record from quarantine.",
}

impl Label {
    /// Creates a label for a custom stage.
    pub const fn new(name: &'static str) -> Self {
        Self(name)
    }

    /// Returns the name used in records.
    pub fn as_str(self) -> &'static str {
        self.0
    }
}

/// Accepts only built-in labels, so that deserialized data cannot put arbitrary text in a record.
impl<'de> Deserialize<'de> for Label {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        let builtin_label = Self::BUILTIN.iter().map(|&(label, _)| label).find(|label| label.0 == name);
        builtin_label.ok_or_else(|| serde::de::Error::custom("expected the name of a built-in label"))
    }
}
