"""Compares the words of a real page in Chromium with those in Clearwell's output."""

import hashlib
import json
import re
import unicodedata
from collections import Counter
from html.parser import HTMLParser
from pathlib import Path

from explanation import Explanation
from report import Differences
from word_classifier import Word, WordClassifier


def split_words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFC", text))


def classify_words_with_cache(classifier: WordClassifier, html: str, cache_directory: Path | None) -> list[Word]:
    if cache_directory is None:
        return classifier.classify_words(html)
    cache_path = cache_directory / hashlib.sha256(html.encode()).hexdigest()
    if not cache_path.exists():
        cache_directory.mkdir(parents=True, exist_ok=True)
        cache_path.write_text(json.dumps([vars(word) for word in classifier.classify_words(html)]))
    return [Word(**fields) for fields in json.loads(cache_path.read_text())]


class UnhighlightableTextParser(HTMLParser):
    """Collects form values, `srcdoc` documents and SVG text, which `::highlight` cannot make transparent."""

    def __init__(self) -> None:
        super().__init__()
        self.words: Counter[str] = Counter()
        self.is_in_svg_text = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.is_in_svg_text |= tag == "text"
        attributes = dict(attrs)
        if tag in ("input", "textarea", "iframe") and attributes.get("type") != "hidden":
            for name in ("value", "placeholder", "srcdoc"):
                self.words.update(split_words(attributes.get(name) or ""))

    def handle_endtag(self, tag: str) -> None:
        self.is_in_svg_text &= tag not in ("text", "svg")

    def handle_data(self, data: str) -> None:
        if self.is_in_svg_text:
            self.words.update(split_words(data))


def collect_unhighlightable_words(html: str) -> Counter[str]:
    parser = UnhighlightableTextParser()
    parser.feed(html)
    return parser.words


def find_differences(html: str, words: list[Word], explanation: Explanation) -> Differences:
    output_words = Counter(split_words(explanation.text))
    allowed_words = [word.text for word in words if word.visibility != "hidden"]
    extra_words = output_words - Counter(allowed_words)
    missing_words = Counter(word.text for word in words if word.visibility == "legible") - output_words
    differences = Differences()
    # A word that spans several text nodes is several words in Chromium and one word in the output.
    for fragment_count in (2, 3):
        for start_index in range(len(allowed_words) - fragment_count + 1):
            fragments = allowed_words[start_index : start_index + fragment_count]
            if extra_words["".join(fragments)] > 0 and any(missing_words[fragment] > 0 for fragment in fragments):
                extra_words -= Counter(["".join(fragments)])
                missing_words -= Counter(fragments)
    extra_text = " ".join((+extra_words).elements())
    extra_words -= collect_unhighlightable_words(html)
    for word in words:
        # A number in the output may be a list marker.
        if word.visibility == "hidden" and extra_words[word.text] > 0 and not word.text.isdigit():
            extra_words[word.text] -= 1
            differences.add_leaked_word(word.text, word.reason)
    notes = [
        (note, set(split_words(note["text"])))
        for note in explanation.notes
        if note["code"] not in ("attribute", "comment")
    ]
    # A lost word is attributed to the note whose text best matches the missing words.
    notes.sort(key=lambda entry: -(len(entry[1] & missing_words.keys()) ** 2) / (len(entry[1]) + 1))
    for text, count in missing_words.items():
        if text not in extra_text:
            note = next((note for note, note_words in notes if text in note_words), None)
            # An `@import` sheet still counts as missing, so the utility-class fallback applies by design.
            if note is None or "utility class" not in note["reason"]:
                differences.add_lost_word(text, count, note, explanation.error_code)
    return differences
