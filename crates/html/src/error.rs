//! The errors of the HTML engine.

use clearwell_types::{Refusal, TreeError};
use serde::{Deserialize, Serialize};

/// The reason that [`HtmlEngine`](crate::HtmlEngine) rejected a document. It is `Copy`, so it cannot quote input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant is documented by its error message")]
pub enum HtmlError {
    #[error("the content is not valid UTF-8")]
    InvalidUtf8,
    #[error("`selector_queries` contains an invalid CSS selector")]
    InvalidSelector,
    #[error("elements or CSS rules nest deeper than {limit} levels")]
    TooDeep { limit: usize },
    #[error("a tag has more than {limit} attributes")]
    TooManyAttributes { limit: usize },
    #[error("the document has more than {limit} nodes")]
    TooManyNodes { limit: usize },
    #[error("the work budget is exhausted")]
    TooComplex,
    #[error("an internal invariant of the engine was violated")]
    Internal,
}

/// The engine's modules report exceeded limits as a [`Refusal`], because `Budget` does.
impl From<Refusal> for HtmlError {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::TooDeep { limit } => Self::TooDeep { limit },
            Refusal::TooManyAttributes { limit } => Self::TooManyAttributes { limit },
            Refusal::TooManyNodes { limit } => Self::TooManyNodes { limit },
            Refusal::TooComplex => Self::TooComplex,
            _ => Self::Internal,
        }
    }
}

impl From<TreeError> for HtmlError {
    fn from(error: TreeError) -> Self {
        Refusal::from(error).into()
    }
}

impl From<HtmlError> for Refusal {
    fn from(error: HtmlError) -> Self {
        match error {
            HtmlError::InvalidUtf8 => Self::Malformed { expected: "UTF-8" },
            HtmlError::TooDeep { limit } => Self::TooDeep { limit },
            HtmlError::TooManyAttributes { limit } => Self::TooManyAttributes { limit },
            HtmlError::TooManyNodes { limit } => Self::TooManyNodes { limit },
            HtmlError::TooComplex => Self::TooComplex,
            HtmlError::InvalidSelector | HtmlError::Internal => Self::Internal,
        }
    }
}
