"""The options of a call to `Translator`: their types, their defaults and their limits."""

from numbers import Integral
from typing import TypedDict

from ..errors import UserError
from ..search.beams import check_length_penalty

BEAM, MOST_BEAM = 5, 100
BUFFER_LINES = 1000


class CommonOptions(TypedDict, total=False):
    """The options of `TranslationOptions` but `nbest`, which `translate_in_detail` also takes by position."""

    beam: int
    length_penalty: float | None
    memory: bool
    buffer: int
    confidence: bool


class TranslationOptions(CommonOptions, total=False):
    """The keyword arguments of `Translator`'s three ways to translate.

    Attributes:
        beam: The width of the search, from 1 to 100.
        nbest: The number of candidates to return, from 1 to the beam.
        length_penalty: A score is the log-probability over the length to this power. None stands for the model's own.
        memory: Whether a model with document memory uses it.
        buffer: The number of lines that are read ahead, and batched by length.
        confidence: Whether to estimate each translation's confidence, and warn of a low one.
    """

    nbest: int


_DEFAULTS = TranslationOptions(
    beam=BEAM, nbest=1, length_penalty=None, memory=True, buffer=BUFFER_LINES, confidence=True
)


def completed(given: TranslationOptions) -> TranslationOptions:
    """Check the options that a caller has given, and add the defaults of the others."""
    if unknown := given.keys() - _DEFAULTS.keys():
        raise TypeError(f"There is no option '{min(unknown)}'. The options are {', '.join(_DEFAULTS)}.")
    options = _DEFAULTS | given
    beam, nbest, buffer = options["beam"], options["nbest"], options["buffer"]
    are_whole = all(isinstance(number, Integral) for number in (beam, nbest, buffer))
    if not (are_whole and 1 <= nbest <= beam <= MOST_BEAM and buffer >= 1):
        raise UserError(f"Give a beam of 1 to {MOST_BEAM}, an n-best of 1 to the beam, and a buffer of 1 or more.")
    if options["length_penalty"] is not None:
        check_length_penalty(options["length_penalty"], "The length penalty")
    return options
