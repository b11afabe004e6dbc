"""Holds the rules that normalise traditional Mongolian script.

Where the right form is in doubt, the text is left as it is, and `DOUBTS` finds it for the report.
"""

import re
from functools import cache, partial

from ..menksoft.reading import OTHER_PRIVATE_USE, from_menksoft
from ..scripts import TRADITIONAL_LETTERS
from . import suffixes
from .rules import LATEST_RULES, Rule, replacing, translating
from .suffixes import FINAL_VOWEL, IN_WORD, MVS, NNBSP, SELECTORS, SPACED_SUFFIX

_LETTER = f"[{TRADITIONAL_LETTERS}]"
_BEARERS = f"{TRADITIONAL_LETTERS}\u180a"  # what a selector can modify
_STARTS_FINAL_VOWEL = re.compile(FINAL_VOWEL).match

_LOOK_AHEAD = 12  # so many characters hold any suffix that follows another
_GAP = f" {NNBSP}{MVS}"
_RUN_OF_GAPS = f"[{_GAP}](?<![{_GAP}].)[{_GAP}]+(?={_LETTER})"  # two or more, matched from the first, before a letter
# Selectors that follow no letter, whether directly or across a joiner.
_ORPHAN_SELECTORS = f"[{SELECTORS}](?<![{_BEARERS}].)(?<![{_BEARERS}]\u200d.)[{SELECTORS}]*"
_SPACE_BEFORE_STOP = (
    f"[ {NNBSP}](?<![ {NNBSP}].)"  # the first space of a run, which is either
    f"(?:[ {NNBSP}]*(?=[\u1801-\u1804\u1808\u1809])"  # before Mongolian punctuation,
    f"|(?<=[{IN_WORD}].)[ {NNBSP}]*(?=[?!]))"  # or between a Mongolian word and ? or !
)

# Vertical and wide marks, and the ordinary ones that replace them.
_PUNCTUATION = dict(
    zip(
        "︐︑︒︓︔︕︖︙︱︵︶︷︸︹︺︻︼︽︾︿﹀﹁﹂﹃﹄﹇﹈？！：；（）",
        ",、。:;!?…—(){}〔〕【】《》〈〉「」『』[]?!:;()",
        strict=True,
    )
)


def _one_connector(match: re.Match[str], rules: int) -> str:
    """Choose the one character that replaces a run of spaces and connectors."""
    run, text, end = match[0], match.string, match.end()
    if run.endswith(" ") and not suffixes.suffix_or_final_vowel(rules).match(text, end):
        return " "  # the connector was a stray one between two words
    if MVS in run and _STARTS_FINAL_VOWEL(text, end):
        return MVS
    return NNBSP


def _joined(match: re.Match[str], rules: int) -> str:
    """Replace the plain space before a suffix with a connector, unless the suffix may be a word."""
    suffix = match[1]
    before = match.string[max(0, match.start() - 2) : match.start()]  # the last letter, which may have a selector
    after = match.string[match.end() : match.end() + _LOOK_AHEAD]
    if suffixes.cannot_be_word(suffix, before, after, rules):
        return NNBSP + suffix
    return match[0]


JOINING_NAME, MENKSOFT_NAME = "suffixes after a plain space", "Menksoft's private-use codes"


@cache
def rules_of_version(rules: int) -> tuple[Rule, ...]:
    """Return the rules for traditional script, in their order."""
    return (
        Rule(MENKSOFT_NAME, from_menksoft),
        translating("vertical or wide punctuation", _PUNCTUATION),
        replacing("orphan or stacked variation selectors", _ORPHAN_SELECTORS, ""),
        replacing("a joiner after a connector", f"([{NNBSP}{MVS}])\u200d+(?={_LETTER})", r"\1"),
        replacing("spaces or connectors doubled before a suffix", _RUN_OF_GAPS, partial(_one_connector, rules=rules)),
        replacing("suffixes attached by MVS", f"{MVS}(?={_LETTER})(?!{FINAL_VOWEL})", NNBSP),
        replacing(JOINING_NAME, suffixes.spaced_suffix(rules).pattern, partial(_joined, rules=rules)),
        replacing("a space before a stop", _SPACE_BEFORE_STOP, ""),
    )


RULES = rules_of_version(LATEST_RULES)

# The patterns of text that is kept as it is but reported, by the names that the report gives them.
DOUBTS = {
    "private-use characters that are not Menksoft's": OTHER_PRIVATE_USE,
    "unassigned code points of the Mongolian block": re.compile("[\u181a-\u181f\u1879-\u187f\u18ab-\u18af]"),
    "a suffix or a word, after a plain space": SPACED_SUFFIX,
}
