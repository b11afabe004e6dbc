"""Gives a source the capitals that the model's training text would have had, whatever capitals it was typed with."""

import functools
import re
from collections.abc import Sequence

import numpy as np

from ..tokenising.subwords import Subwords

_WORD = re.compile(r"[^\W\d_]+")
_TITLE_SHARE = 0.8  # with a capital on so many of its words, a text is a title
_SMOOTHING = 0.1
# A capital must make a word's pieces this much likelier, in nats. A name that training had passes easily, whereas an
# unknown word would by chance become the start of some name.
_LOWER_CASE_LEAD = 4.0


class Casing:
    """Chooses the case of words.

    Args:
        subwords: The vocabulary.
        counts: How often the language's training text used each piece.
        opens_with_capital: Whether its sentences mostly did. Its other capitals then mark names, and are kept.
    """

    def __init__(self, subwords: Subwords, counts: np.ndarray, opens_with_capital: bool) -> None:
        self._subwords = subwords
        self._log_shares = np.log((counts + _SMOOTHING) / (counts.sum() + 1)).tolist()
        self._opens_with_capital = opens_with_capital
        self._likeliest = functools.lru_cache(maxsize=1 << 16)(self._find_likeliest)

    def without_title_case(self, text: str) -> str:
        """Recase a text in capitals or in title case, whose capitals say nothing of its words. Others stay."""
        words = [word for word in re.findall(r"(?<![-\w])[^\W\d_]+", text) if word.lower() != word.upper()]
        capitals = sum(word[0].isupper() for word in words)
        if text.isupper() or (len(words) > 1 and capitals >= _TITLE_SHARE * len(words)):
            return self._recased(text)
        return text

    def as_trained(self, stretches: Sequence[str]) -> list[str]:
        """Recase the stretches of a sentence that lie between its slots, for the encoder to read."""
        if self._opens_with_capital:
            return [with_capital(stretches[0]), *stretches[1:]]
        # Letters straight after a slot are an ending, so a hyphen keeps them from being read as a word.
        return [self._recased(stretches[0]), *(self._recased(f"-{text}")[1:] for text in stretches[1:])]

    def _recased(self, text: str) -> str:
        def recased(word: re.Match[str]) -> str:
            lower = word[0].lower()
            if len(lower) != len(word[0]) or lower == word[0].upper():
                return word[0]
            return lower if text[word.start() - 1 : word.start()] == "-" else self._likeliest(lower)

        return _WORD.sub(recased, text)

    def _find_likeliest(self, lower: str) -> str:
        """Return the form of a lower-case word whose pieces the training text used most."""
        forms = [form for form in (lower, lower.capitalize(), lower.upper()) if len(form) == len(lower)]
        likelihoods = [sum(map(self._log_shares.__getitem__, self._subwords.split(f" {form}"))) for form in forms]
        likelihoods[0] += _LOWER_CASE_LEAD
        return forms[likelihoods.index(max(likelihoods))]


def with_capital(text: str) -> str:
    """Return a text with its first character in upper case."""
    return text[:1].upper() + text[1:]
