//! Evaluates pseudo-classes for an element in its initial state. `None` is a result that cannot be determined.

use html5ever::{LocalName, local_name};
use selectors::Element as _;

use super::element::{STEPS_PER_VISITED_NODE, SelectorSubject};
use super::pseudo::PseudoClass;
use crate::dom::{Namespace, is_custom_element_name};

const BUTTON_TYPES: &[&str] = &["button", "submit", "reset", "image"];
const DATE_TYPES: &[&str] = &["date", "month", "week", "time", "datetime-local"];
const OTHER_NON_TEXT_TYPES: &[&str] = &["checkbox", "radio", "file", "hidden", "range", "color"];

/// Returns `Some(false)` if `is_possible` is false, and otherwise the unknown result.
fn get_false_unless_possible(is_possible: bool) -> Option<bool> {
    (!is_possible).then_some(false)
}

impl<'a> SelectorSubject<'a> {
    pub(super) fn evaluate_pseudo_class(&self, pseudo_class: &PseudoClass) -> Option<bool> {
        let has_attribute = |name: LocalName| self.element.has_attribute(&name);
        let is_option = self.element.is_html_element(&local_name!("option"));
        match pseudo_class {
            PseudoClass::NeverMatches | PseudoClass::ScrollbarState | PseudoClass::Target => Some(false),
            PseudoClass::Unrecognized | PseudoClass::WebkitAny(_) => None,
            // The pointer is usually somewhere over the page.
            PseudoClass::Hover => {
                get_false_unless_possible(self.is_html() && is_named!(self.element.name, "html" | "body"))
            }
            PseudoClass::Link => Some(self.is_link()),
            // A link to the page itself is always visited.
            PseudoClass::Visited => get_false_unless_possible(
                self.is_link()
                    && self.get_attribute(&local_name!("href")).is_some_and(|href| href.trim_ascii().is_empty()),
            ),
            PseudoClass::Checked if is_option => self.check_selectedness(),
            PseudoClass::Checked => self.check_checkedness(),
            PseudoClass::Default if is_option => Some(has_attribute(local_name!("selected"))),
            PseudoClass::Default if self.has_input_type(&["checkbox", "radio"]) => {
                Some(has_attribute(local_name!("checked")))
            }
            PseudoClass::Default => get_false_unless_possible(
                self.element.is_html_element(&local_name!("button")) || self.has_input_type(&["submit", "image"]),
            ),
            PseudoClass::Disabled | PseudoClass::Enabled if !self.can_be_disabled() => Some(false),
            PseudoClass::Disabled => self.check_disabled_state(),
            PseudoClass::Enabled => self.check_disabled_state().map(|is_disabled| !is_disabled),
            PseudoClass::Required | PseudoClass::Optional => {
                if self.has_input_type(BUTTON_TYPES) || self.has_input_type(&["hidden", "range", "color"]) {
                    return None;
                }
                let is_required = self.is_form_control() && has_attribute(local_name!("required"));
                let is_control = self.is_form_control() || self.element.is_html_element(&local_name!("button"));
                Some(is_control && is_required == (*pseudo_class == PseudoClass::Required))
            }
            PseudoClass::ReadOnly | PseudoClass::ReadWrite if !self.is_html() => Some(false),
            PseudoClass::ReadOnly => self.check_editable_state().map(|is_editable| !is_editable),
            PseudoClass::ReadWrite => self.check_editable_state(),
            PseudoClass::PlaceholderShown if self.is_text_control() && has_attribute(local_name!("placeholder")) => {
                self.check_empty_value().filter(|_| !self.has_input_type(DATE_TYPES))
            }
            PseudoClass::PlaceholderShown => Some(false),
            PseudoClass::Valid | PseudoClass::Invalid => self.evaluate_validity(*pseudo_class == PseudoClass::Valid),
            PseudoClass::InRange | PseudoClass::OutOfRange => {
                get_false_unless_possible(self.has_input_type(&["number", "range"]) || self.has_input_type(DATE_TYPES))
            }
            PseudoClass::Indeterminate if self.element.is_html_element(&local_name!("progress")) => {
                Some(!has_attribute(local_name!("value")))
            }
            PseudoClass::Indeterminate if self.has_input_type(&["radio"]) => match self.check_checkedness()? {
                true => Some(false),
                false => (!has_attribute(local_name!("name"))).then_some(true),
            },
            PseudoClass::Indeterminate => Some(false),
            PseudoClass::Open
                if self.is_html()
                    && is_named!(self.element.name, "details" | "dialog")
                    && has_attribute(local_name!("open")) =>
            {
                // Only one `<details>` of a named group stays open.
                (!has_attribute(local_name!("name"))).then_some(true)
            }
            PseudoClass::Open => Some(false),
            PseudoClass::Defined => {
                Some(!self.is_html() || !(is_custom_element_name(&self.element.name) || has_attribute("is".into())))
            }
            // Whether `autofocus` takes effect depends on the element's style and on the other candidates.
            PseudoClass::Focus | PseudoClass::FocusWithin if self.tree.focused_id.is_none() => Some(false),
            PseudoClass::Focus => get_false_unless_possible(self.may_have_focus()),
            PseudoClass::FocusWithin => get_false_unless_possible(
                self.may_have_focus()
                    || self.is_html_slot_element()
                    || self
                        .iter_descendant_elements()
                        .any(|subject| subject.may_have_focus() || subject.is_html_slot_element()),
            ),
            PseudoClass::Language(range) => self.check_language(range),
            PseudoClass::RightToLeft(expected) => self.check_right_to_left().map(|actual| actual == *expected),
        }
    }

    fn iter_descendant_elements(&self) -> impl Iterator<Item = Self> {
        let tree = self.tree;
        let descendants = tree.dom.iter_descendants(self.id);
        descendants
            .take_while(move |_| tree.budget.consume_steps(STEPS_PER_VISITED_NODE).is_ok())
            .filter_map(move |id| tree.get_subject(id))
    }

    fn iter_shadow_including_ancestors(&self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(*self), |subject| {
            subject.parent_element().or_else(|| subject.containing_shadow_host())
        })
    }

    pub(super) fn is_html(&self) -> bool {
        self.element.namespace == Namespace::Html
    }

    fn may_have_focus(&self) -> bool {
        self.get_attribute(&local_name!("autofocus")).is_some() || self.element.get_shadow_root().is_some()
    }

    fn is_form_control(&self) -> bool {
        self.is_html() && is_named!(self.element.name, "input" | "select" | "textarea")
    }

    fn has_input_type(&self, types: &[&str]) -> bool {
        self.element.is_html_element(&local_name!("input"))
            && types.iter().any(|expected_type| self.element.has_attribute_value(&local_name!("type"), expected_type))
    }

    fn is_text_control(&self) -> bool {
        self.is_html()
            && is_named!(self.element.name, "input" | "textarea")
            && !self.has_input_type(BUTTON_TYPES)
            && !self.has_input_type(OTHER_NON_TEXT_TYPES)
    }

    fn can_be_disabled(&self) -> bool {
        self.is_form_control()
            || self.is_html() && is_named!(self.element.name, "button" | "option" | "optgroup" | "fieldset")
    }

    fn check_empty_value(&self) -> Option<bool> {
        if self.element.name == local_name!("textarea") {
            return Some(self.is_empty());
        }
        // Value sanitization removes white space, and clears a malformed number or date.
        match self.get_attribute(&local_name!("value")).unwrap_or_default() {
            "" => Some(true),
            value => get_false_unless_possible(
                value.trim_ascii().is_empty() || self.has_input_type(&["number"]) || self.has_input_type(DATE_TYPES),
            ),
        }
    }

    fn check_checkedness(&self) -> Option<bool> {
        let is_checked = |input: &Self| {
            input.has_input_type(&["checkbox", "radio"]) && input.element.has_attribute(&local_name!("checked"))
        };
        if !is_checked(self) || self.tree.unchecked_radios.binary_search(&self.id).is_err() {
            return Some(is_checked(self));
        }
        // A later button with the same name unchecks this one only if both have the same form owner and tree.
        let get_group =
            |input: &Self| [local_name!("name"), local_name!("form")].map(|name| input.get_attribute(&name));
        std::iter::successors(self.next_sibling_element(), Self::next_sibling_element)
            .any(|sibling| {
                sibling.has_input_type(&["radio"]) && is_checked(&sibling) && get_group(&sibling) == get_group(self)
            })
            .then_some(false)
    }

    /// <https://html.spec.whatwg.org/#selectedness-setting-algorithm>
    fn check_selectedness(&self) -> Option<bool> {
        let has_selected_attribute = |option: &Self| option.element.has_attribute(&local_name!("selected"));
        let select = self.parent_element().filter(|parent| parent.element.is_html_element(&local_name!("select")))?;
        if select.element.has_attribute(&local_name!("multiple")) {
            return Some(has_selected_attribute(self));
        }
        if has_selected_attribute(self) {
            let last_selected = select.iter_descendant_elements().filter(has_selected_attribute).last()?;
            return (last_selected.id == self.id).then_some(true);
        }
        let follows_enabled_option = self.prev_sibling_element().is_some_and(|sibling| {
            sibling.element.is_html_element(&local_name!("option"))
                && !sibling.element.has_attribute(&local_name!("disabled"))
        });
        get_false_unless_possible(!follows_enabled_option)
    }

    fn check_disabled_state(&self) -> Option<bool> {
        let has_disabled_attribute = |subject: &Self| subject.element.has_attribute(&local_name!("disabled"));
        let mut is_ambiguous = is_named!(self.element.name, "option" | "optgroup");
        for ancestor in self.iter_inclusive_ancestors() {
            is_ambiguous |= ancestor.element.name == local_name!("legend");
            if ancestor.id == self.id && has_disabled_attribute(&ancestor) {
                return Some(true);
            }
            if ancestor.can_be_disabled() && has_disabled_attribute(&ancestor) {
                return (ancestor.element.name == local_name!("fieldset") && !is_ambiguous).then_some(true);
            }
        }
        Some(false)
    }

    /// Evaluates `:valid` if `expected` is true, and otherwise `:invalid`.
    fn evaluate_validity(&self, expected: bool) -> Option<bool> {
        if self.is_html() && is_named!(self.element.name, "form" | "fieldset") {
            // A control elsewhere can name a form as its owner.
            let mut is_exact = !self.element.has_attribute(&local_name!("id"));
            for control in self.iter_descendant_elements().filter(Self::is_form_control) {
                match control.evaluate_validity(false) {
                    Some(true) if !control.element.has_attribute(&local_name!("form")) => return Some(!expected),
                    is_invalid => is_exact &= is_invalid == Some(false),
                }
            }
            return is_exact.then_some(expected);
        }
        if !self.is_form_control() {
            return get_false_unless_possible(expected && self.element.is_html_element(&local_name!("button")));
        }
        if self.check_disabled_state()? {
            return Some(false);
        }
        let has_attribute = |name: LocalName| self.element.has_attribute(&name);
        let is_in_datalist =
            self.iter_inclusive_ancestors().any(|ancestor| ancestor.element.name == local_name!("datalist"));
        if is_in_datalist || has_attribute(local_name!("readonly")) {
            return None;
        }
        let is_required = has_attribute(local_name!("required"));
        let is_valid = if self.has_input_type(&["checkbox"]) {
            !is_required || has_attribute(local_name!("checked"))
        } else if !self.is_text_control() {
            (self.element.name == local_name!("select") && !is_required).then_some(true)?
        } else if self.check_empty_value()? {
            !is_required
        } else {
            (!has_attribute(local_name!("pattern")) && !self.has_input_type(&["email", "url"])).then_some(true)?
        };
        Some(is_valid == expected)
    }

    fn check_editable_state(&self) -> Option<bool> {
        if self.is_text_control() {
            return Some(!self.element.has_attribute(&local_name!("readonly")) && !self.check_disabled_state()?);
        }
        let mut ancestors = self.iter_shadow_including_ancestors();
        match ancestors
            .find_map(|ancestor| Some((ancestor.id, ancestor.get_attribute(&local_name!("contenteditable"))?)))
        {
            None => Some(false),
            Some((id, "" | "true")) if id == self.id && !self.is_form_control() => Some(true),
            Some((_, value)) => get_false_unless_possible(value != "false"),
        }
    }

    fn check_language(&self, range: &str) -> Option<bool> {
        let mut ancestors = self.iter_shadow_including_ancestors();
        let Some(language) = ancestors.find_map(|ancestor| ancestor.get_attribute(&local_name!("lang"))) else {
            return get_false_unless_possible(self.tree.has_language_meta);
        };
        let language = language.to_ascii_lowercase();
        let is_well_formed_tag = |tag: &str| {
            tag.split('-').all(|subtag| {
                (1..=8).contains(&subtag.len()) && subtag.bytes().all(|byte| byte.is_ascii_alphanumeric())
            })
        };
        if !is_well_formed_tag(range) {
            return None;
        }
        if language.strip_prefix(range).is_some_and(|suffix| suffix.is_empty() || suffix.starts_with('-')) {
            return is_well_formed_tag(&language).then_some(true);
        }
        // Extended filtering can skip subtags in the middle of the language.
        get_false_unless_possible(
            language.split('-').next() == range.split('-').next() && language.matches('-').count() > 1,
        )
    }

    fn check_right_to_left(&self) -> Option<bool> {
        for ancestor in self.iter_shadow_including_ancestors() {
            match ancestor.get_attribute(&local_name!("dir")).map(str::to_ascii_lowercase).as_deref() {
                Some(direction @ ("ltr" | "rtl")) => return ancestor.is_html().then_some(direction == "rtl"),
                Some("auto") => return None,
                _ if ancestor.element.name == local_name!("bdi") || ancestor.has_input_type(&["tel"]) => return None,
                _ => {}
            }
        }
        Some(false)
    }
}
