"""Gives pairs the form of MASSIVE's commands, with no opening capital and no closing stop.

A translator gives its model every sentence in one form. A model that has learned only some of its corpora in that form
translates the text of the others worse.
"""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from fairseq_xlm_mnzh.formats.plain_text import read_lines

_STOPS = ".!?。！？"
_WORD = re.compile(r"\w+")
_INNER_WORD = re.compile(r"(?<=[\w,] )\w+")


def names_in(sentences: Iterable[str]) -> set[str]:
    """Return the words that mostly have a capital where they do not open a sentence."""
    counts = Counter(word for sentence in sentences for word in _INNER_WORD.findall(sentence))
    return {word for word in counts if counts[word] > counts[word.lower()]}


def bare(sentence: str, names: set[str]) -> str:
    """Return a sentence without its closing stop, and without its opening capital unless that is a name's."""
    if sentence.endswith(tuple(_STOPS)):
        sentence = sentence.rstrip(_STOPS).rstrip()
    first = _WORD.match(sentence)
    if first and first[0].istitle() and not sentence[0].isascii() and first[0] not in names:
        return sentence[0].lower() + sentence[1:]
    return sentence


def write_bare_form(files: list[Path], out: Path) -> None:
    """Write each file of pairs again in `out`, under its own name and that of its folder."""
    corpora = {path: [line.split("\t") for line in read_lines(path)] for path in files}
    names = names_in(row[0] for rows in corpora.values() for row in rows)
    for path, rows in corpora.items():
        written = out / path.parent.name / path.name
        written.parent.mkdir(parents=True, exist_ok=True)
        lines = ["\t".join(bare(side, names) for side in row) for row in rows]
        written.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
