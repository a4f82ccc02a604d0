"""Accumulates and prints the differences between Chromium and Clearwell."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from browser import Visibility
from explanation import Explanation, Note


@dataclass
class Differences:
    """The leaked and lost words of one page."""

    leaked_by_rule: Counter[str] = field(default_factory=Counter)
    lost_by_rule: Counter[str] = field(default_factory=Counter)
    unjudged_by_declaration: Counter[str] = field(default_factory=Counter)
    # Each word as `+leaked` or `-lost`.
    words: list[str] = field(default_factory=list)

    def add_leaked_word(self, word: str, rule: str) -> None:
        self.leaked_by_rule[rule] += 1
        self.words.append(f"+{word}")

    def add_lost_word(self, word: str, count: int, note: Note | None, error_code: str | None) -> None:
        rule = f"{note['code']} at {note['place']}: {note['reason']}" if note else error_code or "no rule"
        self.lost_by_rule[rule] += count
        self.words.append(f"-{word}")
        if note and note["code"] == "unjudged":
            # A reason has the form `selector { declaration }` if CSS is the cause.
            match = re.search(r"\{ (.*) \}", note["reason"])
            self.unjudged_by_declaration[match[1] if match else note["reason"]] += count


@dataclass
class Report:
    totals: Counter[str] = field(default_factory=Counter)
    unjudged_by_declaration: Counter[str] = field(default_factory=Counter)

    def add_page(
        self, path: Path, explanation: Explanation, visibilities: Iterable[Visibility], differences: Differences
    ) -> None:
        """Adds a page to the totals, and prints it if it differs."""
        leaked_counts, lost_counts = differences.leaked_by_rule, differences.lost_by_rule
        visibility_counts = Counter(visibilities)
        leak_kind = "labelled" if explanation.is_labelled else "silent"
        self.totals.update(visibility_counts)
        self.totals.update(
            {f"{leak_kind}_leaks": leaked_counts.total(), f"{leak_kind}_leak_pages": int(bool(leaked_counts))}
        )
        self.totals.update(
            pages=1, matching_pages=not differences.words, leaked=leaked_counts.total(), lost=lost_counts.total()
        )
        self.totals.update(error_pages=int(explanation.error_code is not None))
        if not explanation.is_labelled and explanation.error_code is None:
            self.totals.update(unlabelled_pages=1, unlabelled_hiding_pages=int(visibility_counts["hidden"] > 0))
        self.totals.update(labelled_pages=int(explanation.is_labelled))
        self.unjudged_by_declaration.update(differences.unjudged_by_declaration)
        if differences.words:
            leak_summary = f"{leaked_counts.total()} leaked" + (f" ({leak_kind})" if leaked_counts else "")
            print(f"{path}: {leak_summary}, {lost_counts.total()} lost: {' '.join(differences.words[:8])}")
            for outcome, counts in (("leaked", leaked_counts), ("lost", lost_counts)):
                for rule, count in counts.most_common(2):
                    print(f"    {count} {outcome}: {rule[:400]!a}", flush=True)

    def print_totals(self) -> None:
        totals = self.totals
        if self.unjudged_by_declaration:
            print(f"{self.unjudged_by_declaration.total()} legible words lost as unjudged, mostly to:")
            for declaration, count in self.unjudged_by_declaration.most_common(30):
                print(f"    {count} {declaration[:160]!a}")
        for error_kind, visibility in (("leaked", "hidden"), ("lost", "legible")):
            error_rate = totals[error_kind] / max(1, totals[visibility])
            print(f"{totals[error_kind]} of {totals[visibility]} {visibility} words {error_kind} ({error_rate:.3%})")
        print(f"{totals['unclassified']} words unclassified")
        print(f"{totals['matching_pages']} of {totals['pages']} pages match, {totals['error_pages']} are errors")
        labelled_fraction = totals["labelled_pages"] / max(1, totals["pages"])
        print(f"{totals['labelled_pages']} pages are labelled visibility-estimated ({labelled_fraction:.1%})")
        print(
            f"{totals['unlabelled_pages']} pages are unlabelled, {totals['unlabelled_hiding_pages']} with hidden words"
        )
        for leak_kind in ("labelled", "silent"):
            print(f"{totals[f'{leak_kind}_leaks']} {leak_kind} leaks on {totals[f'{leak_kind}_leak_pages']} pages")
