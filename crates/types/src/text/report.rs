use std::borrow::Cow;

use serde::Serialize;

use super::Text;
use crate::estimate::EstimateCause;
use crate::finding::Finding;
use crate::label::Label;

/// The labels, findings and removed text that the stages report for a document.
#[derive(Debug)]
pub struct Report {
    /// All removed hidden text, as blocks separated by a blank line. Only detectors read it.
    pub concealed_text: Text,
    /// The name of the running stage, to which new findings are attributed.
    pub stage: &'static str,
    /// The labels, in the order in which they were added.
    pub labels: Vec<Label>,
    /// Labels that can flag this record but cannot withhold it.
    pub flag_only_labels: Vec<Label>,
    /// One finding for each pair of a stage and a code.
    pub findings: Vec<Finding>,
    /// `Some` only if the user requested an explanation.
    pub notes: Option<Vec<Note>>,
}

/// Describes one removal or detection by a stage. It quotes input, so never pass it to an agent.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Note {
    /// The stage's name.
    pub stage: &'static str,
    /// The finding's code.
    pub code: Cow<'static, str>,
    /// The removed or flagged text.
    pub text: String,
    /// The location of `text`, such as an element path or the preceding words.
    #[serde(rename = "place")]
    pub location: String,
    /// The cause, such as the CSS rule or the decoded payload.
    pub reason: String,
}

impl Default for Report {
    fn default() -> Self {
        Self {
            concealed_text: Text::default(),
            stage: "source",
            labels: Vec::new(),
            flag_only_labels: Vec::new(),
            findings: Vec::new(),
            notes: None,
        }
    }
}

impl Report {
    /// Adds `label` to the record.
    pub fn add_label(&mut self, label: Label) {
        if !self.has_label(label) {
            self.labels.push(label);
        }
    }

    /// Adds `label` to the record, and limits its effect on the verdict to `flag`.
    pub fn add_flag_only_label(&mut self, label: Label) {
        self.add_label(label);
        self.flag_only_labels.push(label);
    }

    /// Returns whether `label` has been added.
    pub fn has_label(&self, label: Label) -> bool {
        self.labels.contains(&label)
    }

    /// Records a finding of `text` under the fixed `code`. `text` is stored only if an explanation was requested.
    pub fn find(&mut self, code: impl Into<Cow<'static, str>>, text: &str) {
        let (stage, code) = (self.stage, code.into());
        if let Some(notes) = &mut self.notes {
            notes.push(Note { stage, code: code.clone(), text: text.to_owned(), ..Note::default() });
        }
        match self.findings.iter_mut().rfind(|finding| finding.code == code && finding.stage == stage) {
            Some(finding) => (finding.count, finding.bytes) = (finding.count + 1, finding.bytes + text.len()),
            None => self.findings.push(Finding { stage, code, count: 1, bytes: text.len() }),
        }
    }

    /// Records a finding for removed hidden `text`, and passes `text` to the detectors.
    pub fn record_hidden_text(&mut self, code: &'static str, text: &str) {
        self.find(code, text);
        self.append_hidden_text(text);
    }

    /// Records that the visibility of the kept text is an estimate, because it depends on `cause`.
    pub fn record_estimate(&mut self, cause: EstimateCause) {
        self.add_label(Label::VISIBILITY_ESTIMATED);
        self.find(cause.get_code(), "");
    }

    /// Passes `text`, such as a decoded payload, to the detectors as concealed text without recording a finding.
    pub fn append_hidden_text(&mut self, text: &str) {
        self.concealed_text.push_str(text);
        self.concealed_text.push_str("\n\n");
    }

    /// Calls `annotate` to set the location and reason of the last note. Does nothing unless an explanation was
    /// requested.
    pub fn annotate_last_note(&mut self, annotate: impl FnOnce(&mut Note)) {
        if let Some(note) = self.notes.as_mut().and_then(|notes| notes.last_mut()) {
            annotate(note);
        }
    }

    /// Records a note for each later finding. Each earlier finding gets a note without text.
    pub fn start_explaining(&mut self) {
        let create_note =
            |finding: &Finding| Note { stage: finding.stage, code: finding.code.clone(), ..Note::default() };
        self.notes.get_or_insert_with(|| self.findings.iter().map(create_note).collect());
    }

    /// Returns whether the user requested an explanation.
    pub fn is_explaining(&self) -> bool {
        self.notes.is_some()
    }
}
