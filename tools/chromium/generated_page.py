"""The parts that all page generators share: marker words, and the manifest that lists the pages."""

import re
from dataclasses import dataclass, field
from random import Random

# Maps the name of each generated file in a directory to its `GeneratedPage.features`.
MANIFEST_NAME = "features.json"
MARKER_PATTERN = re.compile(r"mk[2-9]{6}")


@dataclass
class GeneratedPage:
    html: str
    # The randomly drawn declarations, selectors, at-rules and elements.
    features: list[str] = field(default_factory=list)


def generate_marker(random: Random) -> str:
    return "mk" + "".join(random.choices("23456789", k=6))
