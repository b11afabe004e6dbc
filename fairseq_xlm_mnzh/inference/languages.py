"""Tells what a text's script and a user's codes mean to a model. It needs none of the model's weights."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..text.pipeline import Language
from .detection import directions_by_source, language_of
from .scripts import named_source, named_target


class Choice(NamedTuple):
    """What the codes of a source and a target mean to a model."""

    target_of: dict[str, str]  # the target of each language that a text may be in
    written_as: str = ""  # the code of a script into which translations are converted
    finished: str | None = None  # a text in this language needs no translation


class ModelLanguages:
    """A model's `languages`, by their codes, and the (source, target) `directions` that it translates."""

    def __init__(self, languages: Mapping[str, Language], directions: Sequence[tuple[str, str]]) -> None:
        self.languages, self.directions = languages, list(directions)

    def detect(self, text: str) -> str | None:
        """Return the model's language that the text's script points to, or None if there is none."""
        return language_of(text, self.languages)

    def chosen(self, source: str | None, target: str | None) -> Choice:
        """Return the directions that a user's codes leave open, and refuse codes that leave none."""
        own_source = named_source(source, self.languages)
        own_target, written_as = named_target(target, self.languages)
        target_of = directions_by_source(self.directions, own_source, own_target)
        return Choice(target_of, written_as, own_target if own_source is None else None)
