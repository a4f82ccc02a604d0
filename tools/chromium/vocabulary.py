"""Draws names and values that the installed Chromium accepts. Nothing here is derived from Clearwell's tables."""

from random import Random

from browser import Browser, read_script
from candidate_values import (
    FUNCTION_ARGUMENTS,
    FUNCTION_PROPERTIES,
    MAGNITUDES,
    SUBSTITUTION_TEMPLATES,
    VALUES_BY_TYPE,
)
from executable_strings import extract_identifiers, extract_keywords, find_executable, read_constant_data

CSS_WIDE_KEYWORDS = ["inherit", "initial", "revert", "revert-layer", "revert-rule", "unset"]
# The number of random multi-value combinations among which to look for a valid one.
COMBINATION_ATTEMPT_COUNT = 60


class Vocabulary:
    def __init__(self, browser: Browser) -> None:
        self.browser = browser
        # Quirks mode would accept unitless lengths.
        browser.navigate_to_html("<!doctype html>")
        data = read_constant_data(find_executable(browser))
        self.keywords = [keyword for keyword in extract_keywords(data) if keyword not in CSS_WIDE_KEYWORDS]
        names = browser.call_function(read_script("discover_names.js"), extract_identifiers(data), self.keywords)
        if empty_lists := [name for name, entries in names.items() if not entries]:
            raise RuntimeError(f"found no {', '.join(empty_lists)} in Chromium")
        self.properties: list[str] = names["properties"]
        self.pseudo_classes: list[str] = names["pseudo_classes"]
        self.pseudo_elements: list[str] = names["pseudo_elements"]
        self.at_rules: list[str] = names["at_rules"]
        self.media_features: list[str] = names["media_features"]
        self.global_attributes: list[str] = names["global_attributes"]
        # These map each element name to its attributes.
        self.html_elements: dict[str, list[str]] = names["html_elements"]
        self.svg_elements: dict[str, list[str]] = names["svg_elements"]
        self.candidates: list[list[str]] = [
            *VALUES_BY_TYPE.values(),
            self.keywords,
            [magnitude + unit for unit in names["units"] for magnitude in MAGNITUDES],
            self.discover_functions(),
        ]
        browser.call_function("(candidates) => { window.candidates = candidates }", self.candidates)
        self.values_by_property: dict[str, list[list[str]]] = {}

    def discover_functions(self) -> list[str]:
        calls = [f"{keyword}({arguments})" for keyword in self.keywords for arguments in FUNCTION_ARGUMENTS]
        return self.filter_values(FUNCTION_PROPERTIES, calls)

    def filter_values(self, properties: list[str], values: list[str]) -> list[str]:
        """Returns the `values` that one of `properties` accepts."""
        function = "(names, values) => values.filter((value) => names.some((name) => CSS.supports(name, value)))"
        return list(self.browser.call_function(function, properties, values))

    def get_accepted_values(self, property_name: str) -> list[list[str]]:
        """Returns the candidates that `property_name` accepts, in one non-empty list for each type."""
        if property_name not in self.values_by_property:
            function = "(name) => candidates.map((values) => values.filter((value) => CSS.supports(name, value)))"
            groups = [values for values in self.browser.call_function(function, property_name) if values]
            self.values_by_property[property_name] = groups or [CSS_WIDE_KEYWORDS]
        return self.values_by_property[property_name]

    def draw_candidate(self, random: Random) -> str:
        return random.choice(random.choice(self.candidates))

    def draw_value(self, random: Random, property_name: str) -> str:
        """Returns a value that Chromium accepts for `property_name`."""
        groups = self.get_accepted_values(property_name)

        def draw_component() -> str:
            return random.choice(random.choice(groups if random.random() < 0.7 else self.candidates))

        value = random.choice(random.choice(groups))
        variant = random.choices(("single", "combination", "substitution", "css-wide"), (65, 28, 4, 3))[0]
        if variant == "combination":
            combinations = [
                random.choice("    ,/").join(draw_component() for _ in range(random.choice((2, 2, 3, 4))))
                for _ in range(COMBINATION_ATTEMPT_COUNT)
            ]
            return next(iter(self.filter_values([property_name], combinations)), value)
        if variant == "substitution":
            return random.choice(SUBSTITUTION_TEMPLATES).format(value)
        return random.choice(CSS_WIDE_KEYWORDS) if variant == "css-wide" else value

    def draw_declarations(self, random: Random) -> list[str]:
        """Returns one to three valid declarations. They tend to share a word, since related properties interact."""
        names = [random.choice(self.properties)]
        word = names[0].removeprefix("-webkit-").split("-")[0]
        related_names = [name for name in self.properties if word in name]
        for _ in range(random.choice((0, 0, 1, 1, 2))):
            names.append(random.choice(random.choice((related_names, self.properties))))
        return [f"{name}:{self.draw_value(random, name)}" for name in names]
