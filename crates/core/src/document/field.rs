use clearwell_types::{Refusal, Text};
use serde_json::Value;

/// A JSON-like value whose strings pass through the text stages.
#[derive(Clone, Debug)]
pub enum Field {
    /// A number, a boolean, null, or a string whose validated format cannot contain prose. No stage edits it.
    Verbatim(Value),
    /// Free text.
    Text(Text),
    /// An array.
    List(Vec<Field>),
    /// An object. Its keys are also free text.
    Map(Vec<(Text, Field)>),
}

impl Field {
    /// Converts untrusted `json`. `to_text` determines the markup of each string value.
    pub fn from_json(json: Value, to_text: &impl Fn(String) -> Text) -> Self {
        match json {
            Value::String(string) => Self::Text(to_text(string)),
            Value::Array(items) => Self::List(items.into_iter().map(|item| Self::from_json(item, to_text)).collect()),
            Value::Object(members) => Self::Map(
                members
                    .into_iter()
                    .map(|(key, value)| (Text::from_plain(key), Self::from_json(value, to_text)))
                    .collect(),
            ),
            scalar => Self::Verbatim(scalar),
        }
    }

    /// Converts the value to JSON.
    pub fn into_json(self) -> Value {
        match self {
            Self::Verbatim(value) => value,
            Self::Text(text) => Value::String(text.into_string()),
            Self::List(items) => items.into_iter().map(Self::into_json).collect(),
            Self::Map(members) => {
                let mut object = serde_json::Map::with_capacity(members.len());
                for (index, (key, value)) in members.into_iter().enumerate() {
                    // Sanitizing can make two keys equal, and neither value may overwrite the other.
                    let mut key = key.into_string();
                    while object.contains_key(&key) {
                        key = format!("{key}~{index}");
                    }
                    object.insert(key, value.into_json());
                }
                Value::Object(object)
            }
        }
    }

    /// Calls `edit_text` on every free-text string, including keys.
    pub fn for_each_text_mut(
        &mut self,
        edit_text: &mut impl FnMut(&mut Text) -> Result<(), Refusal>,
    ) -> Result<(), Refusal> {
        match self {
            Self::Verbatim(_) => Ok(()),
            Self::Text(text) => edit_text(text),
            Self::List(items) => items.iter_mut().try_for_each(|item| item.for_each_text_mut(edit_text)),
            Self::Map(members) => members.iter_mut().try_for_each(|(key, value)| {
                edit_text(key)?;
                value.for_each_text_mut(edit_text)
            }),
        }
    }

    /// Calls `visit_text` on every free-text string, including keys.
    pub fn for_each_text(&self, visit_text: &mut impl FnMut(&Text)) {
        match self {
            Self::Verbatim(_) => {}
            Self::Text(text) => visit_text(text),
            Self::List(items) => items.iter().for_each(|item| item.for_each_text(visit_text)),
            Self::Map(members) => members.iter().for_each(|(key, value)| {
                visit_text(key);
                value.for_each_text(visit_text);
            }),
        }
    }

    /// Returns the total size of the free-text strings.
    pub fn get_byte_count(&self) -> usize {
        let mut byte_count = 0;
        self.for_each_text(&mut |text| byte_count += text.len());
        byte_count
    }

    /// Returns whether this is a string that contains only white space.
    pub fn is_blank(&self) -> bool {
        matches!(self, Self::Text(text) if text.trim().is_empty())
    }
}

impl From<Text> for Field {
    fn from(text: Text) -> Self {
        Self::Text(text)
    }
}
