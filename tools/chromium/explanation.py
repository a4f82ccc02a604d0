"""Runs `clearwell explain` on a batch of pages."""

import json
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

PIPELINE_TOML = """extends = "page"
stages = ["visible"]
render.format = "text"
"""

Note = dict[str, str]


@dataclass
class Explanation:
    text: str
    # Whether the record has the label `visibility-estimated`.
    is_labelled: bool
    error_code: str | None
    notes: list[Note]


def build_item(html: str) -> str:
    # Chromium loads no external style sheet. Passing an empty one for each disables the utility-class fallback.
    stylesheets = [""] * len(re.findall(r"(?i)<link\b|@import", html))
    return json.dumps({"content": html, "kind": "html", "stylesheets": stylesheets}) + "\n"


def parse_explanation(line: bytes) -> Explanation:
    explanation = json.loads(line)
    record = explanation["records"][0]
    is_labelled = "visibility-estimated" in record.get("labels", [])
    notes = [note for _, note in explanation["notes"]]
    return Explanation(record.get("text") or "", is_labelled, record.get("error_code"), notes)


def explain_pages(binary: str, pages: list[str]) -> list[Explanation]:
    with tempfile.TemporaryDirectory() as temporary_directory:
        pipeline_path = Path(temporary_directory, "visible.toml")
        pipeline_path.write_text(PIPELINE_TOML)
        command = [binary, "explain", "--ndjson", "--json", "--pipeline", str(pipeline_path)]
        items = "".join(map(build_item, pages)).encode()
        # The exit code is also non-zero if a record is an error.
        process = subprocess.run(command, input=items, stdout=subprocess.PIPE, check=False)
    lines = process.stdout.splitlines()
    if len(lines) != len(pages):
        raise RuntimeError(f"{binary} explained {len(lines)} of {len(pages)} pages, exit code {process.returncode}")
    return [parse_explanation(line) for line in lines]
