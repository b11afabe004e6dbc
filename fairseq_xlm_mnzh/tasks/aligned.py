"""The options and the batches of a translator that reads through an aligned encoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional

from ..aligned.batches import StatePairs
from ..aligned.noise import WordNoise
from ..aligned.store import StateStore
from ..data.pairs import TranslationPairs
from ..errors import UserError
from ..models.config import option
from ..storage.prepared_folder import PreparedFolder

# These options change a source's subwords, whereas the store has the states of the words as they were.
_FOR_SUBWORDS = ("subword_sampling", "code_switch", "mem_len", "all_subwords")


@dataclass
class AlignedOptions:
    """The options for an aligned encoder that every translating task has."""

    aligned_states: Optional[str] = option(None, "read sources through a frozen encoder, from a store of mnzh states")
    pair_noise: str = option("0.3:0.8", "with it, the length of the noise on a pair's states: a number, or LEAST:MOST")


def noise_range(cfg: Any, name: str) -> tuple[float, float]:
    """Read an option that is a number, or two with a colon between them."""
    text = str(getattr(cfg, name))
    try:
        least, most = map(float, text.split(":") if ":" in text else (text, text))
    except ValueError:
        least = most = -1.0
    if not 0 <= least <= most <= 10:
        raise UserError(f"{flag(name)} {text}: give a number from 0 to 10, or a range such as 0.5:1.2.")
    return least, most


def flag(name: str) -> str:
    """Return the option that sets a field of a task's configuration."""
    return "--" + name.replace("_", "-")


def refuse_without_states(cfg: Any, defaults: Any, names: Sequence[str]) -> None:
    """Refuse any of these options that differs from its default, if no store is given."""
    for name in names:
        if not cfg.aligned_states and getattr(cfg, name) != getattr(defaults, name):
            raise UserError(
                f"{flag(name)} works on the states of an aligned encoder. Give --aligned-states, or drop it."
            )


class StateBatches:
    """Opens the store of a task's options, and turns its training pairs into batches of states."""

    def __init__(self, cfg: Any, folder: PreparedFolder) -> None:
        for name in _FOR_SUBWORDS:
            if getattr(cfg, name, None):
                raise UserError(f"An aligned encoder cannot train with {flag(name)}. Drop it, or --aligned-states.")
        self._folder = folder
        self.store = StateStore(cfg.aligned_states, folder)
        self._pair_noise = WordNoise(blur=noise_range(cfg, "pair_noise"))

    def of(self, pairs: TranslationPairs, noise: WordNoise | None = None) -> StatePairs:
        """Return the same pairs with states for sources. By default their noise is that of --pair-noise."""
        folder, source = self._folder, pairs.sides[0]
        files: list[Path] = source.sentences.paths  # type: ignore[union-attr]
        states = self.store.sentences(files, folder.languages[source.language])
        return StatePairs(pairs, states, folder.pipeline.subwords.pieces, folder.languages, noise or self._pair_noise)

    def of_back_translations(self, pairs: TranslationPairs) -> StatePairs:
        """Return tagged pairs. An empty source stands for a sentence that was not back-translated."""
        tagged = self.of(pairs)
        tagged.is_tagged = True
        tagged.keep_rows(pairs.sides[0].sentences.sizes[tagged.rows] > 1)  # type: ignore[union-attr]
        return tagged
