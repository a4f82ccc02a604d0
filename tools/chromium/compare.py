#!/usr/bin/env python3
"""Compares the words that are legible in Chromium with the output of the `page` pipeline.

A hidden word in the output is "leaked", and a legible word missing from the output is "lost". A leak is "silent" if
the record lacks the label `visibility-estimated`. Prints each page that differs, with the probable causes, and then
the totals. On pages from generate.py, only the marker words are compared.
"""

import argparse
import json
import sys
from collections.abc import Iterable
from pathlib import Path

from browser import Visibility, launch_browser
from explanation import Explanation, explain_pages
from generated_page import MANIFEST_NAME, MARKER_PATTERN
from marker_classifier import MarkerClassifier
from report import Differences, Report
from word_classifier import WordClassifier
from word_comparison import classify_words_with_cache, find_differences


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", nargs="+", type=Path, help="directories to search for .html files")
    parser.add_argument("--binary", default="clearwell", help="path of the Clearwell executable")
    parser.add_argument("--cache", type=Path, help="directory in which to cache Chromium's results for real pages")
    parser.add_argument(
        "--markers",
        choices=("all", "unlabelled", "kept"),
        default="all",
        help="markers of generated pages to classify: all, those on unlabelled pages, or only those that an "
        "unlabelled record contains, which is the fastest way to find every silent leak",
    )
    parser.add_argument("--fail-on-silent-leak", action="store_true", help="exit with 1 if there is a silent leak")
    parser.add_argument("--totals-file", type=Path, help="file to which to write the totals as JSON")
    return parser.parse_args()


def read_manifests(directories: list[Path]) -> dict[Path, list[str]]:
    """Returns the features of each generated page in `directories`."""
    return {
        manifest_path.with_name(file_name): features
        for directory in directories
        for manifest_path in directory.rglob(MANIFEST_NAME)
        for file_name, features in json.loads(manifest_path.read_text()).items()
    }


def select_markers(html: str, explanation: Explanation, selection: str) -> list[str]:
    if selection != "all" and explanation.is_labelled:
        return []
    markers = dict.fromkeys(MARKER_PATTERN.findall(html))
    return [marker for marker in markers if selection != "kept" or is_marker_kept(marker, explanation.text)]


def is_marker_kept(marker: str, text: str) -> bool:
    # `text-transform` may change the case of the prefix.
    return marker in text.lower()


def compare_markers(visibilities: dict[str, Visibility], explanation: Explanation, features: list[str]) -> Differences:
    differences = Differences()
    for marker, visibility in visibilities.items():
        is_kept = is_marker_kept(marker, explanation.text)
        if visibility == "hidden" and is_kept:
            differences.add_leaked_word(marker, " | ".join(features))
        elif visibility == "legible" and not is_kept:
            note = next((note for note in explanation.notes if marker in note["text"]), None)
            differences.add_lost_word(marker, 1, note, explanation.error_code)
    return differences


def main() -> None:
    arguments = parse_arguments()
    paths = sorted(path for directory in arguments.directories for path in directory.rglob("*.html"))
    pages = [path.read_bytes().decode(errors="replace") for path in paths]
    features_by_path = read_manifests(arguments.directories)
    explanations = explain_pages(arguments.binary, pages)
    report = Report()
    with launch_browser() as browser:
        marker_classifier, word_classifier = MarkerClassifier(browser), WordClassifier(browser)
        for path, html, explanation in zip(paths, pages, explanations, strict=True):
            visibilities: Iterable[Visibility]
            if path in features_by_path:
                markers = marker_classifier.classify_markers(html, select_markers(html, explanation, arguments.markers))
                visibilities = markers.values()
                differences = compare_markers(markers, explanation, features_by_path[path])
            else:
                words = classify_words_with_cache(word_classifier, html, arguments.cache)
                visibilities = [word.visibility for word in words]
                differences = find_differences(html, words, explanation)
            report.add_page(path, explanation, visibilities, differences)
    report.print_totals()
    if arguments.totals_file:
        arguments.totals_file.write_text(json.dumps(report.totals))
    if arguments.fail_on_silent_leak and report.totals["silent_leaks"]:
        sys.exit(1)


if __name__ == "__main__":
    main()
