"""Defines the options of code-switching, which several tasks share, and builds the switchers that they ask for."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Optional

from ..data.code_switching import CodeSwitcher, code_switchers
from ..errors import UserError
from ..formats.glossaries import read_dictionary
from ..models.config import option
from ..storage.prepared_folder import PreparedFolder
from ..storage.token_files import TokenStore
from ..storage.training_history import DICTIONARY
from .stage_log import StageLog

logger = logging.getLogger(__name__)

_SAMPLE_TOKENS = 300_000  # of each language, in which translations are counted


@dataclass
class CodeSwitchingOptions:
    """The options of code-switching, to be mixed into a task's configuration."""

    code_switch: Optional[str] = option(
        None, "a bilingual dictionary, by which words of the training input are swapped for their translations"
    )
    code_switch_chance: float = option(
        0.3, "the chance that a word which the dictionary of --code-switch has is swapped"
    )


def build_switchers(
    cfg: Any,
    folder: PreparedFolder,
    languages: Sequence[str],
    text: Callable[[str], TokenStore],
    log: StageLog | None = None,
) -> dict[str, CodeSwitcher]:
    """Return a switcher for each of the `languages` that the dictionary of --code-switch has, or none without one.

    `cfg` has the `CodeSwitchingOptions`. `text` gives a language's training text, in which common translations are told
    from rare ones. The dictionary is noted in the `log`, for the model's card.
    """
    if not cfg.code_switch:
        return {}
    if not 0 <= cfg.code_switch_chance <= 1:
        raise UserError("--code-switch-chance must lie between 0 and 1.")
    entries = read_dictionary(cfg.code_switch, languages)
    stores = {source: text(source) for source, _ in entries}
    samples = {code: store.span(0, min(store.token_count, _SAMPLE_TOKENS)).tolist() for code, store in stores.items()}
    switchers, known_shares = {}, []
    for language, (switcher, share) in code_switchers(
        entries, samples, folder.pipeline, cfg.code_switch_chance
    ).items():
        switchers[language] = switcher
        known_shares.append(share)
        logger.info(f"--code-switch {cfg.code_switch} knows {share:.1%} of the words of the {language} text")
    if not any(known_shares):
        raise UserError(f"{cfg.code_switch}: none of its words is in the training text. Check its columns and scripts.")
    if log is not None and cfg.code_switch_chance:
        log.note_file(DICTIONARY, cfg.code_switch, list(stores), max(map(len, entries.values())))
    return switchers
