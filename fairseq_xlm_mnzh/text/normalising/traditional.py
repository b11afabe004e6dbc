"""Repairs to traditional script. Where the right form is in doubt, text is reported and left as it is."""

import re

from ..scripts import MENKSOFT_LETTERS, TRADITIONAL_LETTERS
from . import suffixes
from .rules import replacing, translating
from .suffixes import FINAL_VOWEL, IN_WORD, MVS, NNBSP, SELECTORS, SPACED_SUFFIX, SUFFIX

_LETTER = f"[{TRADITIONAL_LETTERS}]"
_BEARERS = f"{TRADITIONAL_LETTERS}{MENKSOFT_LETTERS}\u180a"  # what a selector can modify
_STARTS_SUFFIX = re.compile(f"{SUFFIX}|{FINAL_VOWEL}").match
_STARTS_FINAL_VOWEL = re.compile(FINAL_VOWEL).match

_PUNCTUATION = dict(
    zip(
        "︐︑︒︓︔︕︖︙︱︵︶︷︸︹︺︻︼︽︾︿﹀﹁﹂﹃﹄﹇﹈？！：；（）",
        ",、。:;!?…—(){}〔〕【】《》〈〉「」『』[]?!:;()",
        strict=True,
    )
)


def _one_connector(match: re.Match[str]) -> str:
    run, text, end = match[0], match.string, match.end()
    if run.endswith(" ") and not _STARTS_SUFFIX(text, end):
        return " "  # a stray connector between two words
    return MVS if MVS in run and _STARTS_FINAL_VOWEL(text, end) else NNBSP


def _joined(match: re.Match[str]) -> str:
    before = match.string[max(0, match.start() - 2) : match.start()]
    return NNBSP + match[1] if suffixes.cannot_be_word(match[1], before) else match[0]


_GAP = f" {NNBSP}{MVS}"
JOINING = replacing("suffixes after a plain space", SPACED_SUFFIX.pattern, _joined)
RULES = (
    translating("vertical or wide punctuation", _PUNCTUATION),
    replacing(
        "orphan or stacked variation selectors",
        f"[{SELECTORS}](?<![{_BEARERS}].)(?<![{_BEARERS}]\u200d.)[{SELECTORS}]*",
        "",
    ),
    replacing("a joiner after a connector", f"([{NNBSP}{MVS}])\u200d+(?={_LETTER})", r"\1"),
    replacing(
        "spaces or connectors doubled before a suffix", f"[{_GAP}](?<![{_GAP}].)[{_GAP}]+(?={_LETTER})", _one_connector
    ),
    replacing("suffixes attached by MVS", f"{MVS}(?={_LETTER})(?!{FINAL_VOWEL})", NNBSP),
    JOINING,
    replacing(
        "a space before a stop",
        f"[ {NNBSP}](?<![ {NNBSP}].)"
        f"(?:[ {NNBSP}]*(?=[\u1801-\u1804\u1808\u1809])|(?<=[{IN_WORD}].)[ {NNBSP}]*(?=[?!]))",
        "",
    ),
)

# What is kept as it is, and reported.
DOUBTS = {
    "Menksoft private-use letters": re.compile(f"[{MENKSOFT_LETTERS}]"),
    "unassigned code points of the Mongolian block": re.compile("[\u181a-\u181f\u1879-\u187f\u18ab-\u18af]"),
    "a suffix or a word, after a plain space": SPACED_SUFFIX,
}
