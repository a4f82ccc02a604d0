//! Recognizes the markup that runs code.

use html5ever::{LocalName, local_name};

use crate::dom::{Dom, Element, Namespace, NodeId};

/// Whether the `<script>` `element` has code that a browser runs.
/// <https://html.spec.whatwg.org/multipage/scripting.html#prepare-the-script-element>
pub fn is_executable_script(dom: &Dom, id: NodeId, element: &Element) -> bool {
    let is_html = element.namespace == Namespace::Html;
    let language = element.get_attribute(&local_name!("language")).filter(|language| is_html && !language.is_empty());
    // Chromium also strips white space that is not ASCII.
    let script_type = match element.get_attribute(&local_name!("type")) {
        Some(script_type) => script_type.trim().to_ascii_lowercase(),
        None => language.map(|language| format!("text/{}", language.to_ascii_lowercase())).unwrap_or_default(),
    };
    let is_classic = script_type.is_empty() || is_javascript_mime_type(&script_type);
    let has_code = match element.get_attribute(&if is_html { local_name!("src") } else { local_name!("href") }) {
        Some(url) => !url.trim_ascii().is_empty(),
        None => !dom.get_child_text(id).trim_ascii_start().is_empty(),
    };
    has_code && (script_type == "module" || is_classic && !(is_html && element.has_attribute(&local_name!("nomodule"))))
}

/// <https://mimesniff.spec.whatwg.org/#javascript-mime-type>
fn is_javascript_mime_type(mime_type: &str) -> bool {
    match mime_type.split_once('/') {
        Some(("text" | "application", "javascript" | "ecmascript" | "x-javascript" | "x-ecmascript")) => true,
        Some(("text", subtype)) => matches!(subtype, "jscript" | "livescript") || subtype.starts_with("javascript1."),
        _ => false,
    }
}

/// Whether the attribute `name` with `value` may be an event handler.
#[inline]
pub fn is_event_handler(name: &LocalName, value: &str) -> bool {
    name.len() >= "oncut".len() && name.starts_with("on") && !value.trim_ascii_start().is_empty()
}
