//! The error messages for an item with an unknown member. They are constants, so they cannot quote the input.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;

use crate::config::find_closest_name;

/// A longer name is not a misspelling, and computing its edit distance would be slow.
const MAX_NAME_BYTES: usize = 32;

macro_rules! define_members {
    ($first_name:literal $(, $name:literal)*) => {
        /// Each member's name, and the message that suggests it.
        const MEMBERS: &[(&str, &str)] = &[define_members!(@entry $first_name) $(, define_members!(@entry $name))*];
        const MEMBER_LIST_MESSAGE: &str = concat!(
            "it has an unknown member; put your own data in `meta`, and use only: ", $first_name $(, ", ", $name)*
        );
    };
    (@entry $name:literal) => {
        ($name, concat!("it has an unknown member; did you mean `", $name, "`?"))
    };
}

define_members!(
    "id",
    "kind",
    "content",
    "content_base64",
    "pipeline",
    "url",
    "content_type",
    "stylesheets",
    "offset",
    "max_bytes",
    "operation",
    "meta"
);

/// Returns the message for the first unknown member of the object `json`, if it has one.
pub(super) fn describe_unknown_member(json: &[u8]) -> Option<&'static str> {
    let members: BTreeMap<String, IgnoredAny> = serde_json::from_slice(json).ok()?;
    let find_message = |name: &str| MEMBERS.iter().find(|(known_name, _)| *known_name == name).map(|member| member.1);
    let unknown_name = members.keys().find(|name| find_message(name).is_none())?;
    let closest_name = (unknown_name.len() <= MAX_NAME_BYTES)
        .then(|| find_closest_name(unknown_name, MEMBERS.iter().map(|member| member.0)))
        .flatten();
    Some(closest_name.and_then(find_message).unwrap_or(MEMBER_LIST_MESSAGE))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::Item;

    #[test]
    fn members_match_the_item_schema() {
        let schema = schemars::schema_for!(Item).to_value();
        let schema_names: Vec<_> = schema["properties"].as_object().unwrap().keys().map(String::as_str).collect();
        assert_eq!(schema_names, MEMBERS.iter().map(|member| member.0).collect::<Vec<_>>());
    }
}
