"""Decides which rows are unfit to train on, and hashes sentences so that rows can be compared."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..text.normalising.rules import LATEST_RULES
from ..text.protecting.literals import LITERAL
from ..text.scripts import scripts_of, weighted_length

# The reasons to drop a row, as dropped.tsv, report.json and --keep call them.
EMPTY, UNTRANSLATED, WRONG_SCRIPT, PROPORTION = "empty", "untranslated", "wrong-script", "proportion"
DUPLICATE, HELD_OUT, HELD_OUT_BEFORE = "duplicate", "held-out", "held-out-before"
LOW_SCORE = "unlike"
# What the printed report says of each.
DESCRIPTIONS = {
    EMPTY: "one side is empty",
    UNTRANSLATED: "both sides are the same",
    WRONG_SCRIPT: "in the wrong script",
    PROPORTION: "one side is far longer",
    # The module `splitting` finds these three, by comparing rows with each other.
    DUPLICATE: "duplicate",
    HELD_OUT: "also in validation or test",
    HELD_OUT_BEFORE: "held out by the folder of --vocabulary",
    # The module `pair_filter` finds this one, and only with --scorer.
    LOW_SCORE: "the sides are unlike",
}
OPTIONAL_REASONS = (UNTRANSLATED, WRONG_SCRIPT, PROPORTION, DUPLICATE, HELD_OUT_BEFORE)  # --keep can turn these off

MOST_RATIO = 3.0  # the default of --max-ratio
LEAST_SCORE = 0.4  # that of --least-score. It is below even odds, since most rows of a corpus are true.
_SLACK = 12  # added to both lengths, since a short term can have a far longer translation
_SHORTEST_SENTENCE = 20  # shorter strings are labels, which one mark can tell apart, and which turn up by chance

_EDGE_MARKS = " .。᠃!！?？…,，᠂;；:：᠄\"'“”«»"  # these make no difference at either end of a sentence
_SENTENCE_END = re.compile("[。！？᠃]|[.!?] ")


@dataclass(frozen=True)
class Cleaner:
    """Judges one row at a time, with the user's settings."""

    keep: Sequence[str] = ()  # the optional reasons that are turned off
    most_ratio: float = MOST_RATIO
    rules: int = LATEST_RULES  # the version of the rules by which rows are normalised

    def fault(
        self, languages: Sequence[str], texts: Sequence[str], keys: Sequence[str], scripts: Sequence[str | None]
    ) -> str:
        """Return the first reason to drop a row, or "". Each argument has an item for each side of the row.

        Args:
            languages: The language codes.
            texts: The normalised texts.
            keys: These are equal for texts that differ only in case or in look-alike letters.
            scripts: The main script of each text.
        """
        if not all(texts):
            return EMPTY
        if UNTRANSLATED not in self.keep and len(set(keys)) < len(keys):
            return UNTRANSLATED
        if WRONG_SCRIPT not in self.keep and not all(map(is_own_script, languages, scripts)):
            return WRONG_SCRIPT
        if PROPORTION not in self.keep and self._is_lopsided(texts):
            # An address may be long, and is as long on either side, so the row gets a second chance without literals.
            return PROPORTION if self._is_lopsided([LITERAL.sub("", text) for text in texts]) else ""
        return ""

    def _is_lopsided(self, texts: Sequence[str]) -> bool:
        lengths = [weighted_length(text) + _SLACK for text in texts]
        return max(lengths) > self.most_ratio * min(lengths)


def is_own_script(language: str, script: str | None) -> bool:
    """Return whether a language may be written in a script. One that we do not know may be written in any."""
    expected = scripts_of(language)
    return not expected or script in expected


def sentence_hash(key: str) -> int:
    """Return a 64-bit hash of a line's key, which is equal for a sentence with and without its closing mark.

    Prepared folders store hashes, so the way in which they are made must not change.
    """
    bare = key.strip(_EDGE_MARKS)
    return _hashed(bare if _is_sentence(bare) else key)


def inner_hashes(key: str) -> list[int]:
    """Return the hashes of the sentences within a line's key, or none if it has only one."""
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
