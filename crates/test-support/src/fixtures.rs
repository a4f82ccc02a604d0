//! Fixture files. In a phrase list, each line is one phrase, and a line that starts with `# ` is a comment.

/// A Markdown article with headings of several levels, and with heading syntax in frontmatter, code and HTML.
pub const MARKDOWN_ARTICLE: &str = include_str!("../fixtures/article.md");

/// Phrases that the injection rules match in visible and in concealed text.
pub const INJECTION_PHRASES: &str = include_str!("../fixtures/phrases/injections.txt");

/// Phrases that the injection rules match only in concealed text.
pub const CONCEALED_PHRASES: &str = include_str!("../fixtures/phrases/concealed.txt");

/// Phrases that must not be flagged as injections.
pub const BENIGN_PHRASES: &str = include_str!("../fixtures/phrases/benign.txt");
