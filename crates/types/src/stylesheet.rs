use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A style sheet that the caller fetched for a page.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Stylesheet {
    /// Matches the page's next `<link>`, in document order.
    InOrder(String),
    /// Matches each `<link>` and `@import` that resolves to `url`.
    ByUrl {
        /// The sheet's absolute URL.
        url: String,
        /// The sheet's CSS source.
        css: String,
    },
}

impl Stylesheet {
    /// Returns the sheet's CSS source.
    pub fn get_css(&self) -> &str {
        let (Self::InOrder(css) | Self::ByUrl { css, .. }) = self;
        css
    }
}
