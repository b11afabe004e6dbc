"""Parts a message in ICU's MessageFormat into its words and the syntax of its plurals and choices."""

import re
from typing import NamedTuple

_TOKEN = re.compile(
    r"(?P<quoted>''|'[{}][^']*')|(?P<choice>\{\s*\w+\s*,\s*(?:plural|selectordinal|select)\s*,)|(?P<opens>\{)|\}"
)
_MOST_DEPTH = 10
_MOST_REPEATED = 2000  # characters that are copied into the branches of a choice


class _Choice(NamedTuple):
    """A plural or a select. `syntax` is what stands before each of its `branches`, and after the last."""

    syntax: list[str]
    branches: list[list["str | _Choice"]]


def icu_parts(text: str) -> list[str] | None:
    """Return a message as words and syntax in turn, or None if it has no choice or is not well formed.

    The words around a lone choice move into each of its branches, as ICU advises, so that each is a whole sentence.
    """
    if "{" not in text or (message := _parsed(text)) is None or len(message) == 1:
        return None
    return _written(message)


def _parsed(text: str) -> list[str | _Choice] | None:
    """Return the words and the choices of a message, in turn."""
    messages: list[list[str | _Choice]] = [[]]
    choices: list[_Choice] = []  # a choice is open without a message of its own between two of its branches
    start = plain_braces = 0
    for token in _TOKEN.finditer(text):
        is_between_branches = len(choices) == len(messages)
        if token["quoted"]:
            continue
        if is_between_branches:
            if token["choice"] or len(choices) > _MOST_DEPTH:
                return None
            choices[-1].syntax.append(text[start : token.end()])
            start = token.end()
            if token["opens"]:
                messages.append([])
            else:
                messages[-1].append(choices.pop())
        elif token["opens"] or plain_braces:  # as in {name} and {count, number}
            plain_braces += -1 if token[0] == "}" else 1
        elif token["choice"] or choices:
            messages[-1].append(text[start : token.start()])
            start = token.start()
            if token["choice"]:
                choices.append(_Choice([], []))
            else:
                choices[-1].branches.append(messages.pop())
    return None if choices else [*messages[0], text[start:]]


def _written(message: list[str | _Choice]) -> list[str]:
    if len(message) == 3:
        before, choice, after = message
        assert isinstance(before, str) and isinstance(choice, _Choice) and isinstance(after, str)
        around = before + after
        # In a branch, # would stand for another number, and a tag would come more than once.
        if len(around) * len(choice.branches) <= _MOST_REPEATED and not re.search("[#<\n]", around):
            branches = [_joined(_joined([before], branch), [after]) for branch in choice.branches]
            message = ["", _Choice(choice.syntax, branches), ""] if branches else message
    parts: list[str] = []
    for part in message:
        if isinstance(part, str):
            parts.append(part)
            continue
        for syntax, branch in zip(part.syntax, part.branches, strict=False):
            parts += [syntax, *_written(branch)]
        parts.append(part.syntax[-1])
    return parts


def _joined(first: list[str | _Choice], second: list[str | _Choice]) -> list[str | _Choice]:
    """Join two messages, each of which opens and closes with words."""
    return [*first[:-1], f"{first[-1]}{second[0]}", *second[1:]]
