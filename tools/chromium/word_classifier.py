"""Determines which words of a page are legible in Chromium, by comparing screenshots with and without each word."""

from dataclasses import dataclass
from typing import Any

from browser import (
    CHANGED_PIXEL_THRESHOLD,
    VIEWPORT_HEIGHT,
    VIEWPORT_WIDTH,
    Browser,
    Pixels,
    Visibility,
    read_script,
    subtract_pixels,
)

# Words below this y coordinate are left unclassified.
MAX_SCREENSHOT_HEIGHT = 16_000
# The difference in an 8-bit color channel above which a pixel counts as high-contrast.
HIGH_CONTRAST_THRESHOLD = 64
# These properties can move text out of the viewport without making it reachable by scrolling.
OFFSCREEN_PROPERTIES = ("position", "transform", "overflow", "text-indent")
COLLECT_WORDS_SCRIPT = read_script("words.js")
FINISH_ANIMATIONS_SCRIPT = (
    "for (const animation of document.getAnimations()) try { animation.finish() } catch { animation.cancel() }"
)


@dataclass
class Word:
    text: str
    visibility: Visibility
    # The CSS declaration that is the most likely cause if the word is hidden.
    reason: str


def classify_pixel_difference(difference: Pixels, character_count: int, area: float) -> Visibility:
    """Classifies a word by `difference`, the change in each pixel of its bounding box when it is made transparent."""
    is_changed = difference > CHANGED_PIXEL_THRESHOLD
    changed_row_count = is_changed.any(axis=1).sum()
    if changed_row_count < 3 or is_changed.sum() < 0.01 * area:
        return "hidden"
    has_contrast = (difference > HIGH_CONTRAST_THRESHOLD).sum() >= max(4 * character_count, 0.05 * area)
    return "legible" if changed_row_count >= 6 and has_contrast else "unclassified"


def classify_word(word: dict[str, Any], reason: str, page_difference: Pixels, screenshot_height: int) -> Visibility:
    """Classifies `word`, an entry from words.js. `page_difference` is the screenshot difference for its group."""
    left, top, right, bottom = word["bounds"]
    rows = slice(max(0, round(top)), max(0, round(bottom)))
    columns = slice(max(0, round(left) + 1), max(0, round(right) - 1))
    difference = page_difference[rows, columns].max(axis=2, initial=0)
    visibility = classify_pixel_difference(difference, len(word["text"]), (right - left) * (bottom - top))
    # A user can scroll to the overflow of a long line, a wide table or a scroll container.
    overflows_horizontally = (
        right > VIEWPORT_WIDTH and left < 3 * VIEWPORT_WIDTH and not reason.startswith(OFFSCREEN_PROPERTIES)
    )
    is_outside_screenshot = (
        word["isOutsideScrollport"] or overflows_horizontally or screenshot_height == MAX_SCREENSHOT_HEIGHT < bottom
    )
    if word["mayBeOccluded"] or (visibility == "hidden" and (is_outside_screenshot or len(word["text"]) == 1)):
        return "unclassified"
    return visibility


class WordClassifier:
    def __init__(self, browser: Browser) -> None:
        self.browser, self.page = browser, browser.page

    def capture_screenshot(self, height: int) -> Pixels:
        return self.browser.capture_screenshot((0, 0, VIEWPORT_WIDTH, height), height > VIEWPORT_HEIGHT)

    def capture_group_differences(self, groups: set[int], height: int) -> dict[int, Pixels]:
        """Returns, for each of `groups`, the absolute change in each pixel when the group is made transparent."""
        baseline, differences = self.capture_screenshot(height), {}
        for group in groups:
            self.page.evaluate("group => hideTextGroup(group)", group)
            screenshot = self.capture_screenshot(height)
            differences[group] = subtract_pixels(baseline, screenshot)
        return differences

    def classify_words(self, html: str) -> list[Word]:
        self.browser.navigate_to_html(html)
        self.page.evaluate(FINISH_ANIMATIONS_SCRIPT)
        text_nodes = self.page.evaluate(COLLECT_WORDS_SCRIPT)
        scroll_height = self.page.evaluate("document.scrollingElement?.scrollHeight ?? 0")
        height = min(max(scroll_height, VIEWPORT_HEIGHT), MAX_SCREENSHOT_HEIGHT)
        groups = {node["group"] for node in text_nodes if node["group"] is not None}
        differences = self.capture_group_differences(groups, height)
        words = []
        for node in text_nodes:
            for word in node["words"]:
                visibility: Visibility = "hidden"
                if node["isExcluded"]:
                    visibility = "unclassified"
                elif node["group"] is not None:
                    visibility = classify_word(word, node["reason"], differences[node["group"]], height)
                words.append(Word(word["text"], visibility, node["reason"]))
        return words
