"""Signs that a translator has collapsed. They need no reference, and unlike BLEU they say what went wrong."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch
from rapidfuzz import fuzz

from ...criterions import tally
from ...text.pipeline import Language
from ...text.scripts import main_script, weighted_length

COPY_SIMILARITY = 80  # percent
_FIGURES = {  # each a factor times one count over another
    "wrong_script": (100, "wrong_script", "outputs"),
    "copy": (100, "copies", "outputs"),
    "distinct": (100, "new_outputs", "new_sources"),
    "length_ratio": (1, "output_length", "source_length"),
}
_TIE_THE_LANGUAGES = "Nothing ties the languages together: add pairs or --code-switch, or start from xlm_tlm."
_EARLY = "That is normal in the first few hundred updates. If it lasts,"
_WARNINGS = [  # a figure, its healthy range, and what to say outside it
    ("wrong_script", 0, 30, f"{{:.0f}}% of the output is in the wrong script. {_TIE_THE_LANGUAGES}"),
    ("copy", 0, 30, f"{{:.0f}}% of the output is a copy of the input. {_TIE_THE_LANGUAGES}"),
    (
        "distinct",
        50,
        float("inf"),
        f"the model says the same thing for many inputs ({{:.0f}}% distinct). {_EARLY} lower --lr, keep denoising "
        "on for longer, or add pairs or --code-switch.",
    ),
    (
        "length_ratio",
        0.4,
        2.5,
        f"the output is {{:.2f}} times as long as the input, so it stops at once or repeats itself. {_EARLY} "
        "lower --lr, or start from a language model.",
    ),
]


def is_copy(source: str, output: str) -> bool:
    return fuzz.ratio(source.lower(), output.lower()) >= COPY_SIMILARITY


def is_in_wrong_script(output: str, language: Language) -> bool:
    return main_script(output) not in (None, *language.scripts)


class CollapseSignals:
    def __init__(self, target_languages: Mapping[str, Language]) -> None:
        """`target_languages` has that of each direction."""
        self._targets = target_languages
        self._seen: dict[tuple[str, str], set[str]] = defaultdict(set)

    def start(self) -> None:
        self._seen.clear()

    def logging_output(self, direction: str, sources: Sequence[str], outputs: Sequence[str]) -> dict[str, int]:
        """Every device calls this together."""
        counts = {
            "outputs": len(outputs),
            "wrong_script": sum(is_in_wrong_script(output, self._targets[direction]) for output in outputs),
            "copies": sum(map(is_copy, sources, outputs)),
            "source_length": sum(map(weighted_length, sources)),
            "output_length": sum(map(weighted_length, outputs)),
            **self._count_new(direction, {"new_sources": set(sources), "new_outputs": set(outputs)}),
        }
        return tally.spread(counts, direction, self._targets)

    def _count_new(self, direction: str, lines: dict[str, set[str]]) -> dict[str, int]:
        """The lines that no earlier batch held, and no device before this one."""
        each: list[Any] = [(direction, lines)]
        rank = torch.distributed.get_rank() if torch.distributed.is_initialized() else 0
        if torch.distributed.is_initialized():
            each *= torch.distributed.get_world_size()
            torch.distributed.all_gather_object(each, (direction, lines))
        counts = {}
        for device, (its_direction, its_lines) in enumerate(each):
            for name, found in its_lines.items():
                if device == rank:
                    counts[name] = len(found - self._seen[direction, name])
                self._seen[its_direction, name] |= found
        return counts

    def log(self, directions: Sequence[str]) -> None:
        for name, (factor, top, bottom) in _FIGURES.items():
            for direction in directions:
                tally.log_figure(f"{name}_{direction}", [direction], tally.ratio(top, bottom, factor), priority=25)

    def warnings(self, figures: Mapping[str, Any]) -> Iterator[str]:
        for direction in self._targets:
            for name, lowest, highest, message in _WARNINGS:
                value = figures.get(f"{name}_{direction}")
                if value is not None and not lowest <= value <= highest:
                    yield f"{direction} has collapsed: {message.format(value)}"
