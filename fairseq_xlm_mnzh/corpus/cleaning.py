"""Why a row is not fit to train on."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..text.protecting.literals import LITERAL
from ..text.scripts import MENKSOFT, TRADITIONAL, scripts_of, weighted_length

EMPTY, UNTRANSLATED, WRONG_SCRIPT, PROPORTION = "empty", "untranslated", "wrong-script", "proportion"
DUPLICATE, HELD_OUT, HELD_OUT_BEFORE = "duplicate", "held-out", "held-out-before"
OPTIONAL_REASONS = (DUPLICATE, UNTRANSLATED, WRONG_SCRIPT, PROPORTION, HELD_OUT_BEFORE)
DESCRIPTIONS = {
    EMPTY: "one side is empty",
    UNTRANSLATED: "both sides are the same",
    WRONG_SCRIPT: "in the wrong script",
    PROPORTION: "one side is far longer",
    DUPLICATE: "duplicate",
    HELD_OUT: "also in validation or test",
    HELD_OUT_BEFORE: "held out by the folder of --vocabulary",
}

MOST_RATIO = 3.0
_SLACK = 12  # added to both lengths, since a short term can have a far longer translation
_SHORTEST_SENTENCE = 20  # shorter strings are labels, which one mark can tell apart, and which turn up by chance

_EDGE_MARKS = " .。᠃!！?？…,，᠂;；:：᠄\"'“”«»"
_SENTENCE_END = re.compile("[。！？᠃]|[.!?] ")


@dataclass(frozen=True)
class Cleaner:
    keep: Sequence[str] = ()  # reasons for which no row is dropped
    most_ratio: float = MOST_RATIO

    def fault(
        self, languages: Sequence[str], texts: Sequence[str], keys: Sequence[str], scripts: Sequence[str | None]
    ) -> str:
        """The first reason to drop a normalised row, or "". `scripts` holds each side's main script."""
        if not all(texts):
            return EMPTY
        if len(set(keys)) < len(keys) and UNTRANSLATED not in self.keep:
            return UNTRANSLATED
        if not all(map(is_own_script, languages, scripts)) and WRONG_SCRIPT not in self.keep:
            return WRONG_SCRIPT
        if PROPORTION not in self.keep and self._is_lopsided(texts):
            # An address may be long, and is as long on either side.
            return PROPORTION if self._is_lopsided([LITERAL.sub("", text) for text in texts]) else ""
        return ""

    def _is_lopsided(self, texts: Sequence[str]) -> bool:
        lengths = [weighted_length(text) + _SLACK for text in texts]
        return max(lengths) > self.most_ratio * min(lengths)


def is_own_script(language: str, script: str | None) -> bool:
    expected = scripts_of(language)
    return not expected or (TRADITIONAL if script == MENKSOFT else script) in expected


def identity(key: str) -> int:
    """Equal for the same sentence, with or without its closing mark. Prepared folders store it."""
    bare = key.strip(_EDGE_MARKS)
    return _hashed(bare if _is_sentence(bare) else key)


def inner_identities(key: str) -> list[int]:
    """Those of the sentences of a line that has several."""
    parts = _SENTENCE_END.split(key.strip(_EDGE_MARKS))
    sentences = (part.strip(_EDGE_MARKS) for part in parts) if len(parts) > 1 else ()
    return [_hashed(sentence) for sentence in sentences if _is_sentence(sentence)]


def _hashed(text: str) -> int:
    digest = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


def _is_sentence(text: str) -> bool:
    return len(text) >= _SHORTEST_SENTENCE or weighted_length(text) >= _SHORTEST_SENTENCE
