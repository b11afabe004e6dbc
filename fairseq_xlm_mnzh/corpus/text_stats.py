"""Counts what one language's side of a corpus is like while it is normalised, for the report."""

from collections import Counter, defaultdict
from typing import Any

from ..text.languages import is_mongolian
from ..text.menksoft.reading import OTHER_PRIVATE_USE
from ..text.normalising import suffixes, traditional
from ..text.normalising.normalize import normalize_with_repairs
from ..text.normalising.rules import LATEST_RULES
from ..text.scripts import CYRILLIC, main_script

MOST_LISTED_LINES = 10_000


class TextStats:
    """The scripts, suffix conventions, repairs and doubts that were found in the lines of one language.

    Attributes:
        scripts: How many lines are in each script.
        conventions: How many suffixes are attached in each way.
        repairs: How many lines each normalising rule changed.
        doubts: How many lines have each kind of text that is left as it is because its right form is in doubt.
        doubtful_lines: The numbers of those lines, up to `MOST_LISTED_LINES` of each kind.
    """

    def __init__(self, language: str, rules: int = LATEST_RULES) -> None:
        self.language = language
        self.rules = rules
        self.scripts: Counter[str] = Counter()
        self.conventions: Counter[str] = Counter()
        self.repairs: Counter[str] = Counter()
        self.doubts: Counter[str] = Counter()
        self.doubtful_lines: dict[str, list[int]] = defaultdict(list)
        self._is_mongolian = is_mongolian(language)

    def normalized(self, raw: str, line: int) -> tuple[str, str | None]:
        """Count what the text of a `line` holds, and return that text normalised, with its main script."""
        text, repairs = normalize_with_repairs(raw, self.language, self.rules)
        script = main_script(text)
        self.scripts[script or "no letters"] += 1
        if repairs:
            self.repairs.update(repairs)
        if self._is_mongolian and script != CYRILLIC:
            self.conventions.update(suffixes.count_conventions(raw))
        if self._is_mongolian:
            for doubt, pattern in traditional.DOUBTS.items():
                if (script != CYRILLIC or pattern is OTHER_PRIVATE_USE) and pattern.search(text):
                    self.doubts[doubt] += 1
                    self._list(doubt, [line])
        return text, script

    def add(self, later: "TextStats") -> None:
        """Add the counts of later lines to these."""
        self.scripts.update(later.scripts)
        self.conventions.update(later.conventions)
        self.repairs.update(later.repairs)
        self.doubts.update(later.doubts)
        for doubt, lines in later.doubtful_lines.items():
            self._list(doubt, lines)

    def _list(self, doubt: str, lines: list[int]) -> None:
        room = MOST_LISTED_LINES - len(self.doubtful_lines[doubt])
        self.doubtful_lines[doubt] += lines[:room]

    def summary(self) -> dict[str, Any]:
        """Return the counts as report.json has them."""
        return {
            "scripts": dict(self.scripts.most_common()),
            "conventions": dict(self.conventions.most_common()),
            "repairs": dict(sorted(self.repairs.items())),
            "left_as_found": {why: {"count": n, "lines": self.doubtful_lines[why]} for why, n in self.doubts.items()},
        }
