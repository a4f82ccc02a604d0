//! The intermediate representation of one input entry, which the stages edit.

mod field;

use std::borrow::Cow;

use clearwell_types::{ContentTree, Refusal, Report, Text};
pub use field::Field;

use crate::record::ValueMap;

/// One entry of an input. A source creates it and the stages edit it.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Document {
    /// The parts of the body, each with its own markup. The `render` stage joins them into [`Document::text`] and
    /// leaves this empty.
    pub parts: Vec<Part>,
    /// The body as a single text. Set by the `render` stage.
    pub text: Text,
    /// A JSON body. Its strings are sanitized individually, and it is serialized into `text` just before truncation.
    pub data: Option<Field>,
    /// Named values that are output in the record.
    pub fields: Vec<(Cow<'static, str>, Field)>,
    /// Identifiers for the record's `source`. They bypass all stages, so the source must validate them.
    pub identifiers: ValueMap,
    /// A stable identifier of this entry across inputs, such as a feed's `guid`. Used only to compute the record's
    /// `key`.
    pub identity: Option<String>,
    /// The decoded headers of a message, for stages to read. They are never output.
    pub headers: Vec<(String, String)>,
    /// The offset at which the text continues, if it was truncated.
    pub next_offset: Option<usize>,
    /// The labels, findings and removed text that the stages have reported.
    pub report: Report,
}

/// A part of a document's body.
#[derive(Debug)]
pub enum Part {
    /// Plain text, or markup whose visibility has not been computed yet.
    Text(Text),
    /// Content that only a registered engine can parse. The `visible` stage replaces it with a tree.
    Opaque {
        /// The media type for which the engine is registered.
        media_type: &'static str,
        /// The unmodified bytes.
        content: Vec<u8>,
    },
    /// Content whose visibility the `visible` stage has computed.
    Tree(Box<ContentTree>),
}

impl Document {
    /// Creates a document whose only part is `body`.
    pub fn with_body(body: Text) -> Self {
        Self { parts: vec![Part::Text(body)], ..Self::default() }
    }

    /// Creates a document whose only part is `content`, for the engine that is registered for `media_type`.
    pub(crate) fn with_opaque_body(media_type: &'static str, content: Vec<u8>) -> Self {
        Self { parts: vec![Part::Opaque { media_type, content }], ..Self::default() }
    }

    /// Sets the field `name` to `value`, replacing any existing value.
    pub fn set_field(&mut self, name: impl Into<Cow<'static, str>>, value: impl Into<Field>) {
        let name = name.into();
        self.fields.retain(|(existing_name, _)| *existing_name != name);
        self.fields.push((name, value.into()));
    }

    /// Calls `edit_text` on every string that can be output: the body, the fields, and JSON keys and values.
    pub fn each_text(
        &mut self,
        mut edit_text: impl FnMut(&mut Text, &mut Report) -> Result<(), Refusal>,
    ) -> Result<(), Refusal> {
        let mut edit_text = |text: &mut Text| if text.is_empty() { Ok(()) } else { edit_text(text, &mut self.report) };
        for part in &mut self.parts {
            if let Part::Text(text) = part {
                edit_text(text)?;
            }
        }
        edit_text(&mut self.text)?;
        let fields = self.fields.iter_mut().map(|(_, field)| field);
        self.data.iter_mut().chain(fields).try_for_each(|field| field.for_each_text_mut(&mut edit_text))
    }

    /// Returns the current size of the document's content.
    pub fn get_byte_count(&self) -> usize {
        let part_byte_counts = self.parts.iter().map(|part| match part {
            Part::Text(text) => text.len(),
            Part::Opaque { content, .. } => content.len(),
            Part::Tree(tree) => tree.get_retained_bytes(),
        });
        let fields = self.data.iter().chain(self.fields.iter().map(|(_, field)| field));
        self.text.len() + part_byte_counts.sum::<usize>() + fields.map(Field::get_byte_count).sum::<usize>()
    }
}
