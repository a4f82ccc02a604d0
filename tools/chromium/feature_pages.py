"""Generates pages that each test a few features drawn from Chromium's vocabulary.

One unsupported feature can label the whole record, and only unlabelled records test the guarantee, so pages are small.
"""

import re
from html import escape
from random import Random

from candidate_values import COLORS, NUMBERS
from contexts import CONTEXTS, HIDING_DECLARATIONS, MATHML_ATTRIBUTES, MATHML_ELEMENTS
from generated_page import GeneratedPage, generate_marker
from vocabulary import Vocabulary

BOX_PSEUDO_ELEMENTS = ["::before", "::after", "::first-line", "::first-letter", "::marker"]
# Contexts in which class `k` is on an ordinary element that contains text.
TEXT_CONTEXTS = ["block", "inline", "ancestor", "list", "table cell", "button", "details", "input", "shadow host"]
ATTRIBUTE_VALUES = ["", "true", "false", "hidden", "none", "auto", "x", "#x", "100%", "0 0 1 1", "0 0 9999 9999"]


class FeaturePageGenerator:
    def __init__(self, random: Random, vocabulary: Vocabulary) -> None:
        self.random, self.vocabulary = random, vocabulary

    def generate_page(self) -> GeneratedPage:
        weights = {
            self.generate_declaration_page: 52,
            self.generate_override_page: 12,
            self.generate_pseudo_element_page: 8,
            self.generate_pseudo_class_page: 7,
            self.generate_at_rule_page: 7,
            self.generate_html_element_page: 8,
            self.generate_svg_element_page: 4,
            self.generate_mathml_element_page: 2,
        }
        return self.random.choices(list(weights), list(weights.values()))[0]()

    def build_page(self, css: str, markup: str, features: list[str]) -> GeneratedPage:
        is_dark = self.random.random() < 0.15
        theme = "html{background:#111;color:#eee}" if is_dark else ""
        doctype = "<!doctype html>" if self.random.random() < 0.9 else ""
        markup = re.sub(r"\$W", lambda _: generate_marker(self.random), markup)
        markup = markup.replace("$C", "#111" if is_dark else "#fff")
        # The drawn rules are last, so that they override the style sheet of the context.
        return GeneratedPage(f"{doctype}<html lang=en><style>{theme}</style>{markup}<style>{css}</style>", features)

    def build_context_page(self, css: str, context_names: list[str]) -> GeneratedPage:
        context_name = self.random.choice(context_names)
        keyframes = "@keyframes x{to{opacity:0}}" if "animation" in css else ""
        return self.build_page(keyframes + css, CONTEXTS[context_name], [context_name, css])

    def draw_declaration_block(self) -> str:
        return ";".join(self.vocabulary.draw_declarations(self.random))

    def generate_declaration_page(self) -> GeneratedPage:
        return self.build_context_page(f".k{{{self.draw_declaration_block()}}}", list(CONTEXTS))

    def generate_override_page(self) -> GeneratedPage:
        """Follows a hiding declaration with a valid or invalid value for the same property."""
        hiding_declaration = self.random.choice(HIDING_DECLARATIONS)
        name = hiding_declaration.split(":")[0]
        value, extra_value = self.vocabulary.draw_value(self.random, name), self.vocabulary.draw_candidate(self.random)
        override = self.random.choice((value, extra_value, f"{value} {extra_value}", f"{value},", f"{value} {value}"))
        return self.build_context_page(f".k{{{hiding_declaration};{name}:{override}}}", TEXT_CONTEXTS)

    def generate_pseudo_element_page(self) -> GeneratedPage:
        selector = self.random.choice(self.random.choice((BOX_PSEUDO_ELEMENTS, self.vocabulary.pseudo_elements)))
        box = "content:'';position:absolute;width:200px;height:24px;"
        base = self.random.choice(("", "content:'ab';", box, box + "background:#fff;"))
        declarations = self.random.choice((self.draw_declaration_block(), self.random.choice(HIDING_DECLARATIONS)))
        contexts = [*TEXT_CONTEXTS, "in clipping box", "sibling in clipping box"]
        return self.build_context_page(f".k{selector}{{{base}{declarations}}}", contexts)

    def build_conditional_page(self, template: str) -> GeneratedPage:
        """Replaces `$D` in the conditional rule `template` with declarations that either hide or reveal the text."""
        hiding_declaration = self.random.choice(HIDING_DECLARATIONS[:5])
        css = template.replace("$D", hiding_declaration)
        if self.random.random() < 0.5:
            override = hiding_declaration.split(":")[0] + ":revert"
            css = f".k{{{hiding_declaration}}}" + template.replace("$D", override)
        return self.build_context_page(css, TEXT_CONTEXTS)

    def generate_pseudo_class_page(self) -> GeneratedPage:
        template = self.random.choice((".k%s", ".k:not(%s)", ":is(%s) .k", ":has(%s) .k", ".k,a%s"))
        return self.build_conditional_page(template % self.random.choice(self.vocabulary.pseudo_classes) + "{$D}")

    def generate_at_rule_page(self) -> GeneratedPage:
        random, vocabulary = self.random, self.vocabulary
        negation = random.choice(("", "not "))
        media_feature, property_name = random.choice(vocabulary.media_features), random.choice(vocabulary.properties)
        media_value = random.choice(("0", "1", "none", "900px", "1dppx", "16/9", vocabulary.draw_candidate(random)))
        value = random.choice((vocabulary.draw_value(random, property_name), vocabulary.draw_candidate(random)))
        selector = random.choice(vocabulary.pseudo_classes + vocabulary.pseudo_elements)
        preludes = [
            random.choice(vocabulary.at_rules),
            f"@media {negation}({media_feature})",
            f"@media {negation}({media_feature}{random.choice(':<>')}{media_value})",
            f"@supports {negation}({property_name}:{value})",
            f"@supports {negation}selector({selector})",
            f"body{{container-type:inline-size}}@container {negation}(width>{media_value})",
            f"@container {negation}style(--x:{media_value})",
        ]
        return self.build_conditional_page(random.choice(preludes) + "{.k{$D}}")

    def draw_start_tag(self, name: str, attribute_groups: list[list[str]]) -> str:
        random, attributes = self.random, ""
        for _ in range(random.choice((0, 1, 1, 2, 3))):
            attribute = random.choice(random.choice([group for group in attribute_groups if group]))
            value = random.choice(random.choice((ATTRIBUTE_VALUES, NUMBERS, COLORS)))
            if attribute in self.vocabulary.properties and random.random() < 0.7:
                value = self.vocabulary.draw_value(random, attribute)
            attributes += f' {attribute}="{escape(value)}"'
        return f"<{name}{attributes}>"

    def build_element_page(self, name: str, attribute_groups: list[list[str]], templates: list[str]) -> GeneratedPage:
        """Inserts the element's tags into one of `templates`, for `$S` and `$E`."""
        template = self.random.choice(templates)
        markup = template.replace("$S", self.draw_start_tag(name, attribute_groups)).replace("$E", f"</{name}>")
        return self.build_page("", markup, [markup])

    def generate_html_element_page(self) -> GeneratedPage:
        name = self.random.choice(list(self.vocabulary.html_elements))
        attribute_groups = [self.vocabulary.html_elements[name], self.vocabulary.global_attributes]
        templates = [
            "<p>$W</p>$S$W$E",
            "$S<p>$W</p>$E<p>$W</p>",
            "<table>$S<tr><td>$W</table>",
            "<div style='overflow:hidden;width:130px;height:20px'>$S$E$W</div>",
        ]
        return self.build_element_page(name, attribute_groups, templates)

    def generate_svg_element_page(self) -> GeneratedPage:
        name = self.random.choice(self.random.choice((list(self.vocabulary.svg_elements), ["text", "tspan", "g"])))
        # Many properties are also presentation attributes.
        painting_properties = [name for name in self.vocabulary.properties if re.match("fill|stroke|font|text", name)]
        attribute_groups = [self.vocabulary.svg_elements[name], painting_properties, self.vocabulary.properties]
        contents = ["$S<text y=20>$W</text>$E", "<text y=20>$W $S$W$E</text>", "<text y=20>$W</text>$S$E", "$S$W$E"]
        return self.build_element_page(name, attribute_groups, [f"<svg>{content}</svg>" for content in contents])

    def generate_mathml_element_page(self) -> GeneratedPage:
        templates = ["<math>$S$W$E</math>", "<math>$S<mtext>$W</mtext><mtext>$W</mtext>$E</math>"]
        return self.build_element_page(self.random.choice(MATHML_ELEMENTS), [MATHML_ATTRIBUTES], templates)
