"""Defines the options of code-switching, which several tasks share, and builds the switchers that they ask for."""

import logging
from dataclasses import dataclass
from typing import Optional

from ..config_fields import option
from ..data.code_switching import CodeSwitcher, code_switchers
from ..errors import UserError
from ..formats.glossaries import read_dictionary
from ..storage.training_history import DICTIONARY
from .base import XlmTask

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


def build_switchers(task: XlmTask, split: str) -> dict[str, CodeSwitcher]:
    """Return a switcher for each of the task's languages that the dictionary of --code-switch has, if that is given.

    Common translations are told from rare ones by the monolingual text of the `split`.
    """
    path, chance = task.cfg.code_switch, task.cfg.code_switch_chance
    if not path:
        return {}
    if not 0 <= chance <= 1:
        raise UserError("--code-switch-chance must lie between 0 and 1.")
    entries = read_dictionary(path, task.languages)
    texts = {code: task.text(task.monolingual(split, code), split, code, "source") for code, _ in entries}
    samples = {code: text.span(0, min(text.token_count, _SAMPLE_TOKENS)).tolist() for code, text in texts.items()}
    found = code_switchers(entries, samples, task.folder.pipeline, chance)
    for language, (_, share) in found.items():
        logger.info(f"--code-switch {path} knows {share:.1%} of the words of the {language} text")
    if not any(share for _, share in found.values()):
        raise UserError(f"{path}: none of its words is in the training text. Check its columns and scripts.")
    if chance:
        task.stage_log.note_file(DICTIONARY, path, list(texts), max(map(len, entries.values())))
    return {language: switcher for language, (switcher, _) in found.items()}
