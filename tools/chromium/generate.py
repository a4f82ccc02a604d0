#!/usr/bin/env python3
"""Generates small HTML pages for compare.py.

By default, the pages use properties, values, selectors, at-rules, elements and attributes that are drawn from the
installed Chromium. The same seed gives the same pages on the same Chromium.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from random import Random

from browser import launch_browser
from cascade_pages import find_hiding_classes, generate_cascade_page, generate_class_page
from feature_pages import FeaturePageGenerator
from generated_page import MANIFEST_NAME, GeneratedPage
from nested_pages import generate_nested_page
from vocabulary import Vocabulary


def generate_pages(arguments: argparse.Namespace) -> Iterator[GeneratedPage]:
    random, indices = Random(arguments.seed), range(arguments.count)
    if arguments.nested:
        yield from (generate_nested_page(random) for _ in indices)
    elif arguments.cascade:
        yield from (generate_cascade_page(random) for _ in indices)
    elif arguments.css:
        stylesheet = arguments.css.read_text()
        class_names = find_hiding_classes(stylesheet)
        yield from (generate_class_page(random, stylesheet, class_names) for _ in indices)
    else:
        with launch_browser() as browser:
            generator = FeaturePageGenerator(random, Vocabulary(browser))
            yield from (generator.generate_page() for _ in indices)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("--seed", type=int, default=1, help="seed of the random number generator")
    parser.add_argument("--count", type=int, default=2000, help="number of pages")
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument("--cascade", action="store_true", help="combine known hiding declarations with invalid markup")
    modes.add_argument("--css", type=Path, help="use the classes of this style sheet")
    modes.add_argument("--nested", action="store_true", help="generate nested boxes, which test layout")
    arguments = parser.parse_args()
    arguments.output_directory.mkdir(parents=True, exist_ok=True)
    manifest = {}
    for index, page in enumerate(generate_pages(arguments)):
        file_name = f"{index:04}.html"
        (arguments.output_directory / file_name).write_text(page.html)
        manifest[file_name] = page.features
    (arguments.output_directory / MANIFEST_NAME).write_text(json.dumps(manifest, indent=1))


if __name__ == "__main__":
    main()
