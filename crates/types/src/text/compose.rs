//! Methods with which sources compose a message's Markdown.

use super::{SpanRole, Text, resolve_link};

impl Text {
    /// Precedes text that a user must expand or reveal.
    pub const COLLAPSED_MARKER: &str = "[collapsed]";

    /// Appends `suffix`, which no viewer displays.
    pub fn push_undisplayed(&mut self, suffix: &str) {
        self.push_str(suffix);
        self.mark_concealed_span(self.len() - suffix.len()..self.len(), SpanRole::Undisplayed);
    }

    /// Marks the text after the first `displayed_bytes` as viewer-dependent, because viewers truncate it.
    #[must_use]
    pub fn with_display_limit(mut self, displayed_bytes: usize) -> Self {
        if self.len() > displayed_bytes {
            self.mark_span(self.floor_char_boundary(displayed_bytes)..self.len(), SpanRole::ViewerDependent);
        }
        self
    }

    /// Appends `content`, which a user must expand or reveal, as a concealed span that starts with
    /// [`Self::COLLAPSED_MARKER`] and `separator`.
    pub fn append_collapsed(&mut self, separator: &str, content: Self) {
        let start = self.len();
        self.push_str(Self::COLLAPSED_MARKER);
        self.push_str(separator);
        self.append(content);
        self.mark_span(start..self.len(), SpanRole::Concealed);
    }

    /// Appends `[label](target)`, or only `target` if `label` is empty or equal to it. A disallowed `target` is
    /// omitted.
    pub fn push_link(&mut self, label: &str, target: &str) {
        match resolve_link(target, None) {
            Some(target) if label.is_empty() || label == &*target => self.push_str(&target),
            Some(target) => {
                // A preceding `!` or a bracket in `label` must not create an image or a second link.
                self.push_str(if self.ends_with('!') { " [" } else { "[" });
                self.push_str(&label.replace('[', r"\[").replace(']', r"\]"));
                self.push_str("](");
                self.push_link_target(&target);
                self.push_str(")");
            }
            None => self.push_str(label),
        }
    }

    /// Appends a newline, unless the text is empty or already ends with one.
    pub fn ensure_newline(&mut self) {
        if !self.is_empty() && !self.ends_with('\n') {
            self.push_str("\n");
        }
    }

    /// Returns the text without trailing white space.
    pub fn into_trimmed(mut self) -> Self {
        self.retain_range(0..self.trim_end().len());
        self
    }
}
