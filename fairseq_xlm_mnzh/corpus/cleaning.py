"""Lists the filters that drop rows from training, and gives each sentence the identity by which rows are compared.

To add a filter, write its test and add it to `FILTERS`. The report, dropped.tsv and --keep all follow that list.
"""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..text.normalising.rules import LATEST_RULES
from ..text.protecting.literals import LITERAL
from ..text.scripts import scripts_of, weighted_length

# The names of the filters that other modules refer to.
EMPTY, UNTRANSLATED, WRONG_SCRIPT, PROPORTION = "empty", "untranslated", "wrong-script", "proportion"
DUPLICATE, HELD_OUT, HELD_OUT_BEFORE = "duplicate", "held-out", "held-out-before"
UNLIKE = "unlike"

MOST_RATIO = 3.0  # the default of --max-ratio
LEAST_SCORE = 0.4  # that of --least-score. It is below even odds, since most rows of a corpus are true.
_SLACK = 12  # added to both lengths, since a short term can have a far longer translation
_SHORTEST_SENTENCE = 20  # shorter strings are labels, which one mark can tell apart, and which turn up by chance

_EDGE_MARKS = " .。᠃!！?？…,，᠂;；:：᠄\"'“”«»"  # these make no difference at either end of a sentence
_SENTENCE_END = re.compile("[。！？᠃]|[.!?] ")


class NormalizedRow(NamedTuple):
    """What a filter sees of a row. Each field has an item for each side, and monolingual text has one side."""

    languages: Sequence[str]
    texts: Sequence[str]
    keys: Sequence[str]  # equal for texts that differ only in case or in look-alike letters
    scripts: Sequence[str | None]  # the main script of each text


@dataclass(frozen=True)
class Filter:
    """One reason to drop a row from training.

    Attributes:
        name: What dropped.tsv, report.json and --keep call it.
        description: What the printed report says of the rows that it drops.
        optional: Whether --keep may turn it off.
        rejects: Its test of one row, which also gets the cleaner for its settings. A filter that must compare rows
            with each other has none. It runs once all rows are read, and gives its name to `Spool.drop`.
    """

    name: str
    description: str
    optional: bool
    rejects: Callable[[NormalizedRow, "Cleaner"], bool] | None = None


@dataclass(frozen=True)
class Cleaner:
    """Applies the filters that judge one row at a time, with the user's settings."""

    keep: Sequence[str] = ()  # the names of the optional filters that are turned off
    most_ratio: float = MOST_RATIO
    rules: int = LATEST_RULES  # the version by which rows are normalised, before the filters see them

    def fault(
        self, languages: Sequence[str], texts: Sequence[str], keys: Sequence[str], scripts: Sequence[str | None]
    ) -> str:
        """Return the name of the first filter that rejects a row, or "". The arguments are those of `NormalizedRow`."""
        row = NormalizedRow(languages, texts, keys, scripts)
        for name, rejects in self._tests:
            if rejects(row, self):
                return name
        return ""

    @cached_property
    def _tests(self) -> list[tuple[str, Callable[[NormalizedRow, "Cleaner"], bool]]]:
        tests = []
        for row_filter in FILTERS:
            is_off = row_filter.optional and row_filter.name in self.keep
            if row_filter.rejects is not None and not is_off:
                tests.append((row_filter.name, row_filter.rejects))
        return tests


def _has_empty_side(row: NormalizedRow, cleaner: Cleaner) -> bool:
    return not all(row.texts)


def _has_equal_sides(row: NormalizedRow, cleaner: Cleaner) -> bool:
    return len(set(row.keys)) < len(row.keys)


def _has_wrong_script(row: NormalizedRow, cleaner: Cleaner) -> bool:
    return not all(map(is_own_script, row.languages, row.scripts))


def _is_out_of_proportion(row: NormalizedRow, cleaner: Cleaner) -> bool:
    if not _is_lopsided(row.texts, cleaner.most_ratio):
        return False
    # An address may be long, and is as long on either side, so the row gets a second chance without its literals.
    return _is_lopsided([LITERAL.sub("", text) for text in row.texts], cleaner.most_ratio)


def _is_lopsided(texts: Sequence[str], most_ratio: float) -> bool:
    lengths = [weighted_length(text) + _SLACK for text in texts]
    return max(lengths) > most_ratio * min(lengths)


# A row is counted under the first filter that rejects it.
FILTERS = [
    Filter(EMPTY, "one side is empty", optional=False, rejects=_has_empty_side),
    Filter(UNTRANSLATED, "both sides are the same", optional=True, rejects=_has_equal_sides),
    Filter(WRONG_SCRIPT, "in the wrong script", optional=True, rejects=_has_wrong_script),
    Filter(PROPORTION, "one side is far longer", optional=True, rejects=_is_out_of_proportion),
    # These compare rows with each other, in the module `splitting`.
    Filter(DUPLICATE, "duplicate", optional=True),
    Filter(HELD_OUT, "also in validation or test", optional=False),
    Filter(HELD_OUT_BEFORE, "held out by the folder of --vocabulary", optional=True),
    # This runs only with --scorer, in the module `unlike`.
    Filter(UNLIKE, "the sides are unlike", optional=False),
]
OPTIONAL_REASONS = tuple(row_filter.name for row_filter in FILTERS if row_filter.optional)
DESCRIPTIONS = {row_filter.name: row_filter.description for row_filter in FILTERS}


def is_own_script(language: str, script: str | None) -> bool:
    """Return whether a language may be written in a script. One that we do not know may be written in any."""
    expected = scripts_of(language)
    return not expected or script in expected


def identity(key: str) -> int:
    """Return a 64-bit hash of a line's key, which is equal for a sentence with and without its closing mark.

    Prepared folders store identities, so the way in which they are made must not change.
    """
    bare = key.strip(_EDGE_MARKS)
    return _hashed(bare if _is_sentence(bare) else key)


def inner_identities(key: str) -> list[int]:
    """Return the identities of the sentences within a line's key, or none if it has only one."""
    parts = _SENTENCE_END.split(key.strip(_EDGE_MARKS))
    if len(parts) == 1:
        return []
    sentences = [part.strip(_EDGE_MARKS) for part in parts]
    return [_hashed(sentence) for sentence in sentences if _is_sentence(sentence)]


def _hashed(text: str) -> int:
    digest = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


def _is_sentence(text: str) -> bool:
    # The plain length is never the greater, but it is quicker, and it settles most lines.
    return len(text) >= _SHORTEST_SENTENCE or weighted_length(text) >= _SHORTEST_SENTENCE
