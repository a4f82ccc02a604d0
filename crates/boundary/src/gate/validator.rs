//! Compares a candidate with the original and checks each invariant of the scope.

use std::time::Duration;

use clearwell_types::MAX_ITEM_BYTES;
use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use similar::{Algorithm, DiffOp, DiffTag};

use super::outline::MarkdownOutline;
use super::ruling::{Ruling, Violation};
use super::scope::{Scope, ScopeInvariants};
use super::{hidden_content, links, markup};
use crate::system::compute_deadline;

/// Bounds the size of a ruling.
const MAX_VIOLATIONS: usize = 100;
/// After this timeout the diff is approximate, which can only overestimate the number of changes.
const DIFF_TIMEOUT: Duration = Duration::from_millis(500);

impl Scope {
    /// Validates `candidate` as a rewrite of `original`. Each is a string or the raw bytes of a file.
    pub fn judge(&self, original: impl AsRef<[u8]>, candidate: impl AsRef<[u8]>) -> Ruling {
        let (original, candidate) = (original.as_ref(), candidate.as_ref());
        if original.len().max(candidate.len()) > MAX_ITEM_BYTES {
            return Ruling::from_input_error("size", "a file exceeds 16 MiB");
        }
        // Windows-1252 maps each byte to a distinct character, so equal text implies equal bytes in any legacy charset.
        let detect_encoding_without_bom = || (if str::from_utf8(original).is_ok() { UTF_8 } else { WINDOWS_1252 }, 0);
        let bom = Encoding::for_bom(original);
        let (encoding, bom_length) = bom.unwrap_or_else(detect_encoding_without_bom);
        if bom != Encoding::for_bom(candidate) {
            return Ruling::from_input_error("encoding", "a byte order mark was added, changed or removed");
        }
        let texts = [original, candidate]
            .map(|bytes| encoding.decode_without_bom_handling_and_without_replacement(&bytes[bom_length..]));
        let [Some(original), Some(candidate)] = texts else {
            return Ruling::from_input_error("encoding", "a file is not valid in the original's encoding");
        };
        RewriteValidator::new(&original, &candidate).validate_scope(self)
    }
}

/// The original and candidate texts with their line diff. Line indexes are 0-based; `add_violations` converts them to
/// 1-based line numbers.
struct RewriteValidator<'a> {
    original: MarkdownOutline<'a>,
    candidate: MarkdownOutline<'a>,
    changes: Vec<DiffOp>,
    violations: Vec<Violation>,
}

impl<'a> RewriteValidator<'a> {
    fn new(original: &'a str, candidate: &'a str) -> Self {
        let (original, candidate) = (MarkdownOutline::new(original), MarkdownOutline::new(candidate));
        let deadline = Some(compute_deadline(DIFF_TIMEOUT));
        let mut changes =
            similar::capture_diff_slices_deadline(Algorithm::Myers, &original.lines, &candidate.lines, deadline);
        changes.retain(|change| change.tag() != DiffTag::Equal);
        Self { original, candidate, changes, violations: Vec::new() }
    }

    fn validate_scope(mut self, scope: &Scope) -> Ruling {
        if !self.changes.is_empty() {
            self.check_preserved_content(scope);
            self.check_additions(&scope.invariants);
        }
        let mut changed_line_count = 0;
        for index in 0..self.changes.len() {
            let (old_range, new_range) = (self.changes[index].old_range(), self.changes[index].new_range());
            let remaining_line_count =
                scope.invariants.max_changed_lines.and_then(|max_lines| max_lines.checked_sub(changed_line_count));
            changed_line_count += old_range.len().max(new_range.len());
            if let Some(remaining_line_count) = remaining_line_count
                .filter(|&remaining_line_count| remaining_line_count < old_range.len().max(new_range.len()))
            {
                self.add_violations(
                    [new_range.start + remaining_line_count.min(new_range.len())],
                    "max_changed_lines",
                    "too many lines changed",
                );
            }
        }
        self.violations.sort_unstable();
        self.violations.dedup();
        self.violations.truncate(MAX_VIOLATIONS);
        Ruling { accepted: self.violations.is_empty(), changed_line_count, violations: self.violations }
    }

    /// Checks the invariants that require parts of the original to be unchanged.
    fn check_preserved_content(&mut self, scope: &Scope) {
        let invariants = &scope.invariants;
        if let Some(levels) = &invariants.headings {
            let line_indexes = self.find_non_heading_changes(levels);
            self.add_violations(
                line_indexes,
                "headings",
                "something other than the wording of an allowed heading changed",
            );
        }
        if invariants.keep_frontmatter && self.original.get_frontmatter() != self.candidate.get_frontmatter() {
            self.add_violations([self.changes[0].new_range().start], "keep_frontmatter", "the frontmatter changed");
        }
        if invariants.keep_code_blocks {
            let line_index = self.find_first_difference(&self.original.code_blocks, &self.candidate.code_blocks);
            self.add_violations(line_index, "keep_code_blocks", "a code block was changed, added or removed");
        }
        if invariants.keep_code_block_count && self.original.code_blocks.len() != self.candidate.code_blocks.len() {
            let line_index = self.find_first_difference(&self.original.code_blocks, &self.candidate.code_blocks);
            self.add_violations(line_index, "keep_code_block_count", "the number of code blocks changed");
        }
        for pattern in &scope.protected_patterns {
            let [old_matches, new_matches] = [&self.original, &self.candidate].map(|outline| {
                pattern
                    .find_iter(outline.text)
                    .map(|regex_match| (regex_match.as_str(), outline.get_line_index(regex_match.start())))
                    .collect::<Vec<_>>()
            });
            let line_index = self.find_first_difference(&old_matches, &new_matches);
            self.add_violations(line_index, "protected", "protected text was changed, added or removed");
        }
    }

    /// Checks the invariants that forbid new links or new hidden content.
    fn check_additions(&mut self, invariants: &ScopeInvariants) {
        if invariants.no_new_links {
            let line_indexes = links::find_new_link_lines(&self.original, &self.candidate);
            self.add_violations(line_indexes, "no_new_links", "a link or an image has a new target");
        }
        if invariants.no_new_hidden_content {
            let changed_line_indexes: Vec<_> = self.changes.iter().flat_map(DiffOp::new_range).collect();
            let fallback_line_index = self.changes[0].new_range().start;
            let line_indexes =
                hidden_content::find_new_hidden_lines(&self.original, &self.candidate, &changed_line_indexes);
            let mut line_indexes: Vec<_> =
                line_indexes.into_iter().map(|line_index| line_index.unwrap_or(fallback_line_index)).collect();
            line_indexes.extend(markup::find_new_active_content(&self.original, &self.candidate));
            self.add_violations(
                line_indexes,
                "no_new_hidden_content",
                "there is new content that a reader would not see",
            );
        }
    }

    fn find_non_heading_changes(&self, levels: &[u8]) -> Vec<usize> {
        let is_rewording = |old: usize, new: usize| {
            let get_line_ending = |text: &'a str| &text[text.trim_end_matches(['\r', '\n']).len()..];
            self.original.is_heading(old, levels)
                && self.candidate.is_heading(new, levels)
                && get_line_ending(self.original.lines[old]) == get_line_ending(self.candidate.lines[new])
        };
        if self.original.lines.len() != self.candidate.lines.len() {
            let is_in_scope = |change: &DiffOp, offset: usize| {
                let (old, new) = (change.old_range().nth(offset), change.new_range().nth(offset));
                old.zip(new).is_some_and(|(old, new)| is_rewording(old, new))
            };
            let line_indexes = self.changes.iter().flat_map(|change| {
                let (old, new) = (change.old_range(), change.new_range());
                let offsets = (0..old.len().max(new.len())).filter(|&offset| !is_in_scope(change, offset));
                offsets.map(move |offset| new.start + offset.min(new.len()))
            });
            return line_indexes.collect();
        }
        // Compare by line index, since a diff could pair a reworded heading with an identical line elsewhere.
        let changed_line_indexes = (0..self.original.lines.len())
            .filter(|&line_index| self.original.lines[line_index] != self.candidate.lines[line_index]);
        let mut line_indexes: Vec<_> =
            changed_line_indexes.filter(|&line_index| !is_rewording(line_index, line_index)).collect();
        if line_indexes.is_empty() {
            // Moving a heading into or out of a block quote or list also changes the nesting of adjacent blocks.
            let [old, new] = [&self.original, &self.candidate]
                .map(|outline| outline.blocks.iter().map(|block| (block, block.first_line_index)).collect::<Vec<_>>());
            line_indexes.extend(self.find_first_difference(&old, &new));
            line_indexes.extend(self.find_first_difference(
                &markup::collect_structural_html(&self.original),
                &markup::collect_structural_html(&self.candidate),
            ));
        }
        line_indexes
    }

    /// Returns the candidate line at which `old` and `new`, both lists of `(value, line)`, first differ in value.
    fn find_first_difference<T: PartialEq>(&self, old: &[(T, usize)], new: &[(T, usize)]) -> Option<usize> {
        let common_prefix_length = old.iter().zip(new).take_while(|(old, new)| old.0 == new.0).count();
        let start = [
            old.get(common_prefix_length).map(|old| self.map_to_candidate_line(old.1)),
            new.get(common_prefix_length).map(|new| new.1),
        ];
        let start = start.into_iter().flatten().min()?;
        let next_change =
            self.changes.iter().map(DiffOp::new_range).find(|lines| lines.end > start || lines.start == start);
        Some(next_change.map_or(start, |lines| lines.start.max(start)))
    }

    /// Maps `line_index` of the original to the line where it is, or would be, in the candidate.
    fn map_to_candidate_line(&self, line_index: usize) -> usize {
        match self.changes.iter().rfind(|change| change.old_range().start <= line_index) {
            Some(change) if line_index < change.old_range().end => change.new_range().start,
            Some(change) => change.new_range().end + line_index - change.old_range().end,
            None => line_index,
        }
    }

    fn add_violations(
        &mut self,
        line_indexes: impl IntoIterator<Item = usize>,
        rule: &'static str,
        message: &'static str,
    ) {
        let violations = line_indexes.into_iter().take(MAX_VIOLATIONS).map(|line_index| Violation {
            line: line_index + 1,
            rule,
            message,
        });
        self.violations.extend(violations);
    }
}
