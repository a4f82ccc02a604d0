"""Determines which marker words are legible, by comparing screenshots before and after their digits are replaced.

Unlike a `::highlight` color, this works for any way of painting text: fills, strokes, shadows, SVG, controls, frames.
"""

from dataclasses import dataclass

import numpy as np
from browser import (
    CHANGED_PIXEL_THRESHOLD,
    VIEWPORT_HEIGHT,
    VIEWPORT_WIDTH,
    Bounds,
    Browser,
    Pixels,
    Visibility,
    read_script,
    subtract_pixels,
)

LOAD_PAGE_SCRIPT = read_script("load_page.js")
# Digits have equal widths, so the replacement does not change the layout.
DIGIT_REPLACEMENTS = str.maketrans("23456789", "74927345")
# The positions in the scrollport to which a marker is scrolled. A fixed box may cover some of them.
SCROLL_ALIGNMENTS = (0.5, 0.0, 1.0)


@dataclass
class LoadedPage:
    # Identifies the scroll offsets and opened <details> elements. It is empty for the initial state.
    state: str
    # The bounds of each marker, clipped to the viewport, unless they are empty.
    bounds: dict[str, Bounds]
    picker_markers: set[str]


def classify_difference(difference: Pixels) -> Visibility:
    """Classifies a marker by the change in each pixel, with the thresholds by which the test cases were labelled."""
    if difference.max(initial=0) <= CHANGED_PIXEL_THRESHOLD:
        return "hidden"
    magnitudes = np.maximum(np.maximum(difference[..., 0], difference[..., 1]), difference[..., 2])
    row_indices, column_indices = np.nonzero(magnitudes > CHANGED_PIXEL_THRESHOLD)
    height, width = np.ptp(row_indices), np.ptp(column_indices)
    if height < 3 or width < 3:
        return "hidden"
    return "legible" if (magnitudes > 80).sum() >= 40 and height >= 6 and width >= 25 else "unclassified"


def intersect_bounds(first_bounds: Bounds, second_bounds: Bounds) -> Bounds | None:
    left, top = max(first_bounds[0], second_bounds[0]), max(first_bounds[1], second_bounds[1])
    right, bottom = min(first_bounds[2], second_bounds[2]), min(first_bounds[3], second_bounds[3])
    return (left, top, right, bottom) if left < right and top < bottom else None


def replace_digits(html: str, markers: list[str]) -> str:
    for marker in markers:
        html = html.replace(marker, marker.translate(DIGIT_REPLACEMENTS))
    return html


class MarkerClassifier:
    def __init__(self, browser: Browser) -> None:
        self.browser = browser
        # The written documents inherit the Content Security Policy of this one.
        browser.navigate_to_html("")

    def load_page(self, html: str, markers: list[str], alignment: float | None = None) -> LoadedPage:
        # `document.write` is faster than a navigation, but does not attach declarative shadow roots.
        needs_navigation = "shadowrootmode" in html.lower()
        if needs_navigation:
            self.browser.navigate_to_html(html)
        result = self.browser.call_function(LOAD_PAGE_SCRIPT, None if needs_navigation else html, markers, alignment)
        page = LoadedPage(result["state"], {}, set())
        for marker, location in zip(markers, result["markers"], strict=True):
            if bounds := intersect_bounds(location["bounds"], (0, 0, VIEWPORT_WIDTH, VIEWPORT_HEIGHT)):
                page.bounds[marker] = bounds
            if location["isInPicker"]:
                page.picker_markers.add(marker)
        return page

    def capture_replaced_page(self, html: str, markers: list[str], alignment: float | None = None) -> Pixels:
        replaced_markers = [marker.translate(DIGIT_REPLACEMENTS) for marker in markers]
        self.load_page(replace_digits(html, markers), replaced_markers, alignment)
        return self.browser.capture_screenshot()

    def classify_after_scrolling(self, html: str, marker: str) -> Visibility:
        states = {""}
        for alignment in SCROLL_ALIGNMENTS:
            state = self.load_page(html, [marker], alignment).state
            if state not in states:
                states.add(state)
                baseline = self.browser.capture_screenshot()
                difference = subtract_pixels(baseline, self.capture_replaced_page(html, [marker], alignment))
                if (visibility := classify_difference(difference)) != "hidden":
                    return visibility
        return "hidden"

    def find_legible_markers(self, html: str, page: LoadedPage) -> list[str]:
        """Returns the markers of the loaded `page` that are legible within bounds that no other marker intersects.

        This decides most markers with one pair of small screenshots.
        """
        isolated_bounds = {
            marker: bounds
            for marker, bounds in page.bounds.items()
            if sum(intersect_bounds(bounds, other) is not None for other in page.bounds.values()) == 1
        }
        if not isolated_bounds:
            return []
        _, _, right_edges, bottom_edges = zip(*isolated_bounds.values(), strict=True)
        clip = (0, 0, max(right_edges), max(bottom_edges))
        baseline = self.browser.capture_screenshot(clip)
        self.load_page(replace_digits(html, list(isolated_bounds)), [])
        difference = subtract_pixels(baseline, self.browser.capture_screenshot(clip))
        return [
            marker
            for marker, (left, top, right, bottom) in isolated_bounds.items()
            if classify_difference(difference[top:bottom, left:right]) == "legible"
        ]

    def classify_in_viewport(self, html: str, markers: list[str]) -> dict[str, Visibility]:
        """Classifies `markers` by the whole viewport, since a shadow or a reflection may be outside their bounds."""
        self.load_page(html, [])
        baseline = self.browser.capture_screenshot()

        def classify_group(group: list[str]) -> Visibility:
            return classify_difference(subtract_pixels(baseline, self.capture_replaced_page(html, group)))

        if len(markers) > 1 and classify_group(markers) == "hidden":
            return dict.fromkeys(markers, "hidden")
        return {marker: classify_group([marker]) for marker in markers}

    def classify_markers(self, html: str, markers: list[str]) -> dict[str, Visibility]:
        if not markers:
            return {}
        page = self.load_page(html, markers)
        visibilities: dict[str, Visibility] = dict.fromkeys(self.find_legible_markers(html, page), "legible")
        if remaining_markers := [marker for marker in markers if marker not in visibilities]:
            visibilities |= self.classify_in_viewport(html, remaining_markers)
        for marker in remaining_markers:
            if visibilities[marker] == "hidden":
                is_in_picker = marker in page.picker_markers
                visibilities[marker] = "unclassified" if is_in_picker else self.classify_after_scrolling(html, marker)
        return visibilities
