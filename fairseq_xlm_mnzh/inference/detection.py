"""Choosing a direction from a text's script, and from what the user has said."""

from collections import Counter
from collections.abc import Mapping, Sequence

from ..errors import UserError
from ..text.pipeline import Language
from ..text.protecting.literals import LITERAL
from ..text.scripts import main_script, scripts_of


def language_of(text: str, languages: Mapping[str, Language]) -> str | None:
    """The language that was trained in the text's script or, failing that, one that can be written in it."""
    script = main_script(LITERAL.sub(" ", text))
    trained = [code for code, language in languages.items() if script in language.scripts]
    return next(iter(trained or [code for code in languages if script in scripts_of(code)]), None)


def confidence(text: str, code: str, languages: Mapping[str, Language]) -> float:
    """The percentage of the text's letters that are in the language's scripts."""
    letters = Counter(character for character in text if character.isalpha())
    scripts = {*languages[code].scripts, *scripts_of(code)}
    return (
        100 * sum(count for letter, count in letters.items() if main_script(letter) in scripts) / (letters.total() or 1)
    )


def directions_by_source(trained: Sequence[Sequence[str]], source: str | None, target: str | None) -> dict[str, str]:
    """The target for each source that the user's choice leaves open."""
    fitting = [(own, other) for own, other in trained if source in (None, own) and target in (None, other)]
    if not fitting:
        known = ", ".join(f"{own} to {other}" for own, other in trained)
        raise UserError(
            f"The model does not translate {source or 'anything'} to {target or 'anything'}. It knows {known}."
        )
    if len(dict(fitting)) < len(fitting):
        raise UserError(
            f"The model has several target languages. Name one of {', '.join(sorted({t for _, t in fitting}))}."
        )
    return dict(fitting)
