"""Measures whether a translator has collapsed, from its input and output alone.

These signals need no reference and, unlike BLEU, they say what went wrong. Each is a ratio of two counts, so the
counts of several batches can be summed first.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rapidfuzz import fuzz

from ..text.pipeline import Language
from ..text.scripts import main_script, weighted_length

COPY_SIMILARITY = 80  # in percent

_TIE_THE_LANGUAGES = "Nothing ties the languages together: add pairs or --code-switch, or start from xlm_tlm."
_NORMAL_AT_FIRST = "That is normal in the first few hundred updates. If it lasts,"


@dataclass(frozen=True)
class Signal:
    """One sign of collapse, whose value is `factor` times the count `numerator` over the count `denominator`.

    A value from `lowest` to `highest` is healthy. Any other is formatted into the `warning`.
    """

    name: str
    numerator: str
    denominator: str
    warning: str
    factor: float = 100
    lowest: float = 0
    highest: float = math.inf


SIGNALS = (
    Signal(
        "wrong_script",
        numerator="wrong_script",
        denominator="outputs",
        highest=30,
        warning="{:.0f}% of the output is in the wrong script. " + _TIE_THE_LANGUAGES,
    ),
    Signal(
        "copy",
        numerator="copies",
        denominator="outputs",
        highest=30,
        warning="{:.0f}% of the output is a copy of the input. " + _TIE_THE_LANGUAGES,
    ),
    Signal(
        "distinct",
        numerator="new_outputs",  # these two count different lines, so the caller must remember earlier batches
        denominator="new_sources",
        lowest=50,
        warning="the model says the same thing for many inputs ({:.0f}% distinct). "
        f"{_NORMAL_AT_FIRST} lower --lr, keep denoising on for longer, or add pairs or --code-switch.",
    ),
    Signal(
        "length_ratio",
        numerator="output_length",
        denominator="source_length",
        factor=1,
        lowest=0.4,
        highest=2.5,
        warning="the output is {:.2f} times as long as the input, so it stops at once or repeats itself. "
        f"{_NORMAL_AT_FIRST} lower --lr, or start from a language model.",
    ),
)


def is_copy(source: str, output: str) -> bool:
    """Return whether a translation is nearly the same text as its source, ignoring case."""
    return fuzz.ratio(source.lower(), output.lower()) >= COPY_SIMILARITY


def is_in_wrong_script(output: str, language: Language) -> bool:
    """Return whether a translation is mainly in a script that its `language` does not use."""
    return main_script(output) not in (None, *language.scripts)


def collapse_counts(sources: Sequence[str], outputs: Sequence[str], target: Language) -> dict[str, int]:
    """Return the counts of all the signals but `distinct`, for `sources` and their translations into `target`."""
    return {
        "outputs": len(outputs),
        "wrong_script": sum(is_in_wrong_script(output, target) for output in outputs),
        "copies": sum(map(is_copy, sources, outputs)),
        "source_length": sum(map(weighted_length, sources)),
        "output_length": sum(map(weighted_length, outputs)),
    }


def collapse_warnings(direction: str, figures: Mapping[str, Any]) -> Iterator[str]:
    """Yield a warning for each signal of a `direction` that is outside its healthy range.

    `figures` holds the signals under the names that validation logs, such as `copy_mn-zh`. It may lack any of them.
    """
    for signal in SIGNALS:
        value = figures.get(f"{signal.name}_{direction}")
        if value is not None and not signal.lowest <= value <= signal.highest:
            yield f"{direction} has collapsed: {signal.warning.format(value)}"
