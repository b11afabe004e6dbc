"""Choosing a direction from a text's script, and from what the user has said."""

import functools
from collections import Counter
from collections.abc import Mapping, Sequence

from ..errors import UserError
from ..text.pipeline import Language
from ..text.protecting.literals import LITERAL
from ..text.scripts import main_script, scripts_of

_script_of_letter = functools.lru_cache(maxsize=1 << 14)(main_script)


def language_of(text: str, languages: Mapping[str, Language]) -> str | None:
    """Return the language that was trained in the text's script or, failing that, one that can be written in it."""
    script = main_script(LITERAL.sub(" ", text))
    trained = [code for code, language in languages.items() if script in language.scripts]
    possible = [code for code in languages if script in scripts_of(code)]
    return next(iter(trained + possible), None)


def confidence(text: str, code: str, languages: Mapping[str, Language]) -> float:
    """Return the percentage of the text's letters that are in the scripts of the language `code`."""
    letters = Counter(filter(str.isalpha, text))
    scripts = {*languages[code].scripts, *scripts_of(code)}
    in_scripts = sum(count for letter, count in letters.items() if _script_of_letter(letter) in scripts)
    return 100 * in_scripts / max(1, letters.total())


def directions_by_source(trained: Sequence[Sequence[str]], source: str | None, target: str | None) -> dict[str, str]:
    """Return the target language for each source language that the user's `source` and `target` leave open."""
    fitting = [(own, other) for own, other in trained if source in (None, own) and target in (None, other)]
    if not fitting:
        known = ", ".join(f"{own} to {other}" for own, other in trained)
        raise UserError(
            f"The model does not translate {source or 'anything'} to {target or 'anything'}. It knows {known}."
        )
    target_of = dict(fitting)
    if len(target_of) < len(fitting):
        targets = ", ".join(sorted({other for _, other in fitting}))
        raise UserError(f"The model has several target languages. Name one of {targets}.")
    return target_of
