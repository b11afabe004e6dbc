"""The options that the translating tasks have for an aligned encoder, and the store and the noise that they ask for."""

from dataclasses import dataclass, fields
from typing import Any, Optional

from ..config_fields import flag, option
from ..errors import UserError
from ..storage.prepared_folder import PreparedFolder
from .noise import MeaningNoise, WordNoise
from .store import StateStore


@dataclass
class AlignedOptions:
    """The options of every translating task, to be mixed into its configuration."""

    aligned_states: Optional[str] = option(None, "read sources through the frozen encoder of this store of mnzh states")
    pair_noise: str = option("0.3:0.8", "with --aligned-states, the norm of the noise on a pair's states: N or MIN:MAX")


@dataclass
class AlignedDenoisingOptions:
    """The further options of xlm_unmt."""

    state_noise: str = option("0.3:1", "with --aligned-states, the norm of denoising's noise on states: N or MIN:MAX")
    reorder: float = option(0.9, "with --aligned-states, the share of noisy sentences in the other language's order")
    word_repeat: float = option(0.05, "with --aligned-states, the share of words that denoising repeats")
    context_noise: float = option(1.0, "with --aligned-states, the greatest share of a word's context that is removed")
    word_swap: float = option(0.4, "with --aligned-states, the share of words that are moved towards a similar word")


def check_options(cfg: Any, options: type) -> None:
    """Refuse any of a class's `options` that is given without a store, and any share that is out of range."""
    for field in fields(options):
        value = getattr(cfg, field.name)
        if not cfg.aligned_states and field.name != "aligned_states" and value != field.default:
            raise UserError(
                f"{flag(field.name)} works on the states of an aligned encoder. Give --aligned-states, or drop it."
            )
        if field.type is float and not 0 <= value <= 1:
            raise UserError(f"{flag(field.name)} must lie between 0 and 1.")


def open_store(cfg: Any, data: PreparedFolder) -> StateStore | None:
    """Open the store of --aligned-states, if that is given."""
    if not getattr(cfg, "aligned_states", None):
        return None
    # These options change a source's subwords, whereas the store has the states of the words as they were.
    for name in ("subword_sampling", "code_switch", "mem_len", "all_subwords"):
        if getattr(cfg, name, None):
            raise UserError(f"An aligned encoder cannot train with {flag(name)}. Drop it, or --aligned-states.")
    return StateStore(cfg.aligned_states, data)


def pair_noise(cfg: Any) -> WordNoise:
    """Return the noise that is added to the sources of training pairs."""
    return WordNoise(blur=_noise_range(cfg, "pair_noise"))


def denoising_noise(cfg: Any, store: StateStore) -> tuple[WordNoise, MeaningNoise]:
    """Return the two kinds of noise that denoising learns to undo."""
    blur = _noise_range(cfg, "state_noise")
    noise = WordNoise(blur, cfg.reorder, cfg.word_shuffle, cfg.word_drop, cfg.word_mask, cfg.word_repeat)
    return noise, MeaningNoise(store.table(), cfg.context_noise, cfg.word_swap)


def _noise_range(cfg: Any, name: str) -> tuple[float, float]:
    """Read an option that is a number, or two with a colon between them."""
    text = str(getattr(cfg, name))
    try:
        least, most = map(float, text.split(":") if ":" in text else (text, text))
    except ValueError:
        least = most = -1.0
    if not 0 <= least <= most <= 10:
        raise UserError(f"{flag(name)} {text}: give a number from 0 to 10, or a range such as 0.5:1.2.")
    return least, most
